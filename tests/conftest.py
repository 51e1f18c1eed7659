from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres import Postgres

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

REAL_TABLES = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_tables():
    """The folder of real tables, which carry their own licences and live outside the project."""
    if not REAL_TABLES.is_dir():
        pytest.skip("the real tables are not in ../shared/data")
    return REAL_TABLES


@pytest.fixture(scope="session")
def postgres():
    """One server for the tests that leave it running, each with `new_database()`."""
    with Postgres() as running:
        yield running

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres import Postgres

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

TESTS = Path(__file__).resolve().parent
REAL_TABLES = TESTS.parents[1] / "shared" / "data"

# The folders and files that `make check` leaves out. They run first, in this order, which is
# roughly from the longest down, so that no core is left with a long file at the end.
SLOW = (
    "test_install.py",
    "faults",
    "web",
    "selection",
    "curves",
    "service/test_projects.py",
    "service/test_workers.py",
    "service/test_errors.py",
    "service/test_distributed.py",
    "fitting/test_evidence.py",
    "service/test_cases.py",
    "model/test_methods.py",
    "decisions/test_every_kind.py",
    "cli/test_manuals.py",
    "cli/test_methods.py",
    "cli/test_outputs.py",
    "cli/test_decisions.py",
    "inference/test_sparse.py",
    "fitting/test_mcmc.py",
    "likelihoods/test_calibration.py",
    "diagnostics/test_study.py",
    "service/test_generated_clients.py",
    "service/test_track_record.py",
    "service/test_keys.py",
    "service/test_logs.py",
    "service/test_docs.py",
    "service/test_files.py",
    "service/test_settings.py",
    "service/test_middleware.py",
    "inference/test_pathwise.py",
    "decisions/test_own_ranges.py",
)


def pytest_configure():
    # For xdist's processes, which start later: idle BLAS threads would spin on each other's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark the slow tests before `-m` selects, and put them first once pytest has set its order."""
    ranks = {
        path: next(
            (k for k, name in enumerate(SLOW) if path.is_relative_to(TESTS / name)), len(SLOW)
        )
        for path in {item.path for item in items}
    }
    for item in items:
        if ranks[item.path] < len(SLOW) or {"postgres", "real_tables"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    yield
    items.sort(key=lambda item: ranks[item.path])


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

import pytest

import gpengine
from tests.curves.simulated import plates


@pytest.fixture(scope="session")
def screen():
    return gpengine.fit(plates(), "signal")

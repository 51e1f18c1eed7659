import pytest

from gpengine.client import Client
from tests.client.assay import ASSAY, QUICK
from tests.client.proxy import FaultyProxy
from tests.service.harness import Server

_SERVICE = pytest.StashKey[Server]()


@pytest.fixture(scope="session")
def service(pytestconfig, tmp_path_factory):
    """Stashed, since pytest makes a fixture anew for each folder that imports it."""
    if _SERVICE not in pytestconfig.stash:
        running = pytestconfig.stash[_SERVICE] = Server(tmp_path_factory.mktemp("service"))
        pytestconfig.add_cleanup(running.__exit__)
        running.fit(ASSAY, "signal", name="assay", units={"temp": "degC"}, **QUICK)
    yield (running := pytestconfig.stash[_SERVICE])
    assert "Traceback" not in running.log, running.log


@pytest.fixture
def assay(service):
    """The name of a model that no test changes."""
    return "assay"


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    for name in ("GPENGINE_URL", "GPENGINE_API_KEY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def client(service):
    with Client(service.url) as connected:
        yield connected


@pytest.fixture
def proxy(service):
    with FaultyProxy(service) as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts, recorded and not taken."""
    taken = []
    monkeypatch.setattr("gpengine.client.transport.sleep", taken.append)
    return taken

import pytest

from tests.service.harness import Server
from tests.web.browsing import chromium, visiting


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture
def page(browser, server, request):
    refusals = getattr(request.node.get_closest_marker("provokes"), "args", ())
    with visiting(browser, server.url, refusals) as opened:
        yield opened

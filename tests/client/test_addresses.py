"""Which way a key travels. Nothing here connects to anything but the tests' own servers."""

import httpx
import pytest

from gpengine.client import Client


@pytest.fixture
def sent(monkeypatch):
    """The requests that were made, which never reach a socket."""
    requests = []

    def send(_, request):
        requests.append(request)
        return httpx.Response(200, json={"items": [], "next": None}, request=request)

    monkeypatch.setattr(httpx.Client, "send", send)
    return requests


@pytest.mark.parametrize(
    ("url", "key", "used"),
    [
        ("gp.lab.invalid", "k", "https://gp.lab.invalid"),
        ("gp.lab.invalid:80/gp", "k", "https://gp.lab.invalid:80/gp"),
        ("localhost.lab.invalid", "k", "https://localhost.lab.invalid"),
        ("192.0.2.1:8000", "k", "https://192.0.2.1:8000"),
        ("ann:secret@gp.lab.invalid", None, "https://ann:secret@gp.lab.invalid"),
        ("gp.lab.invalid:8000", None, "http://gp.lab.invalid:8000"),
        ("http://gp.lab.invalid", "k", "http://gp.lab.invalid"),
        ("LOCALHOST:8000", "k", "http://localhost:8000"),
        ("127.0.0.1:8000", "k", "http://127.0.0.1:8000"),
        ("[::1]:8000", "k", "http://[::1]:8000"),
    ],
)
def test_a_secret_leaves_the_machine_by_https_unless_http_is_named(sent, url, key, used):
    with Client(url, api_key=key) as client:
        client.list_models()
    assert [str(request.url) for request in sent] == [f"{used}/models?limit=500"]


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_a_service_on_this_machine_is_reached_past_the_proxy(service, proxy, monkeypatch, variable):
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, proxy.url)
    with Client(service.url) as client:
        assert client.list_models("assay")
    assert proxy.requests == []

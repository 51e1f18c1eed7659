"""The service under a prefix behind nginx, and for pages of other origins."""

import mimetypes
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from gpengine.client import Client
from gpengine_service.api.routes.page import add_page
from gpengine_service.api.schemas import examples
from tests.service.harness import Server, until
from tests.service.keyed import ADMIN_KEY, bearer
from tests.web.browsing import visiting

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d;
        location /lab/gp/ { proxy_pass %s; proxy_set_header Host $http_host; }
    }
}
"""


@contextmanager
def nginx(folder, upstream):
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        (pytest.fail if os.environ.get("REQUIRE_NGINX") else pytest.skip)("needs nginx")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(CONFIGURATION % (port, upstream))
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(httpx.ConnectError):
            return httpx.get(url, trust_env=False)

    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(answers)
            yield url
        finally:
            process.terminate()


@pytest.mark.parametrize("ending", ["/", ""], ids=["stripped", "kept"])
def test_everything_works_under_a_prefix(browser, tmp_path, ending):
    with (
        Server(tmp_path, root_path="/lab/gp/") as server,
        nginx(tmp_path, server.url + ending) as site,
        httpx.Client(base_url=site, trust_env=False, timeout=60) as http,
    ):
        made = [http.post("/lab/gp/models", json=examples.FIT) for _ in range(2)]
        assert http.get(made[1].headers["Location"]).json()["version"] == 2
        for route in ("models", "audit"):
            assert (
                len(http.get(http.get(f"/lab/gp/{route}?limit=1").json()["next"]).json()["items"])
                == 1
            )
        assert http.get("/lab/gp/models/", follow_redirects=True).is_success
        with Client(f"{site}/lab/gp") as client:
            assert len(client.list_models()) == 2
        with visiting(browser, f"{site}/lab/gp/") as page:
            page.get_by_role("link", name="Models", exact=True).click()
            expect(page.get_by_role("link", name="demo").first).to_be_visible()
            page.get_by_role("link", name="API", exact=True).click()
            expect(page.get_by_text("/predict", exact=True).first).to_be_visible()
        assert http.get("/lab/gp/openapi.json").json()["servers"] == [{"url": "/lab/gp"}]


def test_a_listed_origin_needs_no_key_for_its_preflight(tmp_path, server):
    ours, asked = "https://lims.example", {"Access-Control-Request-Method": "POST"}
    allowed = "access-control-allow-origin"
    assert allowed not in server.options("/predict", headers={"Origin": ours} | asked).headers
    with Server(tmp_path, cors_origins=ours, api_key=ADMIN_KEY, root_path="/gp") as keyed:
        before = keyed.options("/predict", headers={"Origin": ours} | asked)
        assert (before.status_code, before.headers[allowed]) == (200, ours)
        for path in ("/models", "/gp/models"):
            refused = keyed.get(path, headers={"Origin": ours})
            assert (refused.status_code, refused.headers[allowed]) == (401, ours)
        other = keyed.get("/models", headers={"Origin": "https://else.example"} | bearer(ADMIN_KEY))
        assert allowed not in other.headers


def test_scripts_are_javascript_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    add_page(FastAPI())
    assert mimetypes.guess_type("main.js")[0] == "text/javascript"

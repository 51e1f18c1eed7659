"""Installed outside the checkout, from a wheel or a git URL, `gpengine serve` does the main job."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.service.harness import PROJECT, VIABILITY, Server, environment
from tests.web.browsing import chromium, visiting
from tests.web.journey import whole_journey

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not shutil.which("curl"), reason="needs a POSIX shell and curl"
)


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, env=environment(), capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pip(venv, *arguments):
    return run(venv / "bin" / "pip", "--disable-pip-version-check", *arguments, cwd=venv)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Empty, so that an undeclared dependency is missed. The tests share the declared ones."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    try:
        pip(folder, "download", "--no-deps", "--retries=0", "--timeout=20", "hatchling")
    except AssertionError:
        pytest.skip("pip can't reach a package index")
    return folder


def from_a_wheel(venv, folder):
    pip(venv, "wheel", "--no-deps", "--wheel-dir", folder, PROJECT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def from_a_git_url(_venv, _folder):
    if not (shutil.which("git") and (PROJECT / ".git").exists()):
        pytest.skip("needs git, and the project in a git checkout")
    return f"git+{PROJECT.as_uri()}"


@pytest.fixture(scope="module")
def installed(request, venv, tmp_path_factory):
    """The `gpengine` command, installed from the source that the test names."""
    pip(venv, "uninstall", "--yes", "gpengine")
    pip(venv, "install", "--no-compile", request.param(venv, tmp_path_factory.mktemp("wheel")))
    listed = pip(venv, "show", "--files", "gpengine").partition("Files:")[2].split()
    tops = {name.split("/")[0] for name in listed if name.endswith(".py")}
    assert tops == {"gpengine", "gpengine_service"}  # so none can clash with a user's own
    return [venv / "bin" / "gpengine"]


@pytest.mark.parametrize("installed", [from_a_wheel], indirect=True)
def test_the_page_works_from_the_wheel(installed, tmp_path):
    with (
        chromium() as browser,
        Server(tmp_path, installed) as server,
        visiting(browser, server.url) as page,
    ):
        whole_journey(page, server)


@pytest.mark.parametrize("installed", [from_a_wheel, from_a_git_url], indirect=True)
def test_an_installed_service_does_the_main_job(installed, tmp_path):
    with Server(tmp_path, installed) as server:
        printed = [line for line in server.log.splitlines() if line.startswith("curl ")]
        model, forecast = (json.loads(run("sh", "-c", line, cwd=tmp_path)) for line in printed)
        assert model["status"] == "ready"
        assert 0 < forecast["predictions"][0]["mean"] < 1

        table = {"file": VIABILITY.read_bytes()}
        model = server.post("/models", files=table, data={"target": "viability"}).json()
        rows = [{"lab": "A", "temp_c": 37, "dmso_pct": 1}]
        assert 0 < server.predict(model, rows)[0]["mean"] < 1
        assert len(server.sample(model, rows, n_samples=3)["samples"]) == 3
        assert server.get("/docs").is_success

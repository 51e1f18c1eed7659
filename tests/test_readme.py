"""The README's commands work as they are written."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.service.harness import PROJECT, UNFORKED, Server, environment

README = (PROJECT / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


def commands(program):
    lines = "".join(blocks("sh")).replace("\\\n", "").splitlines()
    return [line.partition(" #")[0] for line in lines if line.startswith(f"{program} ")]


def output(command, cwd=PROJECT):
    shell = isinstance(command, str)
    return subprocess.check_output(command, shell=shell, cwd=cwd, env=environment(), text=True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_commands_give_the_forecast_shown(tmp_path):
    # Checked first, so that no command goes anywhere but to this test's server.
    assert all(" localhost:8000/" in command for command in commands("curl"))
    with Server(tmp_path, UNFORKED) as server:
        model, forecast = (
            json.loads(output(command.replace("localhost:8000", server.url)))
            for command in commands("curl")
        )
    assert model["status"] == "ready"
    (shown,) = json.loads(blocks("json")[0])["predictions"]
    (given,) = forecast["predictions"]
    assert shown.pop("warnings") == given.pop("warnings")
    # Each figure is right to the digits shown, give or take one in the last.
    for name, digits in re.findall(r'"(\w+)": \d\.(\d+)', blocks("json")[0]):
        assert shown.pop(name) == pytest.approx(given[name], abs=10 ** -len(digits)), name
    assert shown == {}


@pytest.mark.slow
def test_the_python_example_runs(tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    (example,) = blocks("python")
    assert "viability" in output([sys.executable, "-W", "error", "-c", example], cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_make_commands_start_the_service_and_the_tests():
    run, check, test, lowest = (output(f"{command} --dry-run") for command in commands("make"))
    assert "pins.txt" in lowest
    assert "gpengine serve" in run
    assert all(words in check for words in ("ruff", "mypy", "pytest", "not slow"))
    assert ("pytest" in test, "not slow" in test) == (True, False)

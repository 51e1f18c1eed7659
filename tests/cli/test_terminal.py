"""Exit codes, and what reaches the terminal."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import gpengine as library
from tests.cli.conftest import QUICKLY, as_json, gpengine
from tests.client.proxy import Page
from tests.service.harness import GPENGINE, UNFORKED, environment


@pytest.mark.parametrize(
    ("line", "exit_code", "code"),
    [
        ("fit assay.csv", 2, "invalid_usage"),
        ("fit assay.csv -t signal --units temp", 2, "invalid_usage"),
        ("fit assay.csv -t signal --no-wait", 2, "invalid_usage"),
        ("predict m.zip", 2, "invalid_usage"),
        ("predict m.zip plate.csv --quantiles low", 2, "invalid_usage"),
        ("models promote assay@1", 2, "invalid_usage"),
        ("fit absent.csv -t signal", 3, "unreadable_file"),
        ("fit absent.csv -t signal --url {url}", 3, "unreadable_file"),
        ("fit assay.csv -t signal --kind ratio", 3, "invalid_field"),
        ("fit assay.csv -t signal -o absent/m.zip", 3, "unwritable_file"),
        ("fit assay.csv -t signal -o .", 3, "unwritable_file"),
        ("predict assay plate.csv", 3, "unreadable_file"),
        ("predict plate.csv plate.csv", 3, "invalid_model_file"),
        ("predict absent plate.csv --url {url}", 5, "unknown_model"),
        (f"fit assay.csv -t signal {QUICKLY} --timeout 0 --url {{url}}", 7, "timed_out"),
    ],
)
def test_a_failure_has_its_exit_code(service, line, exit_code, code):
    line = line.format(url=service.url)
    assert as_json(line, exit_code)["code"] == code
    result = gpengine(line, exit_code)
    assert (result.stdout, "Error" in result.stderr) == ("", True)
    assert len(list(Path().iterdir())) == 3


def test_a_failed_fit_exits_with_4(monkeypatch):
    def fail(*arguments, **fields):
        raise library.FitError("It diverged.")

    monkeypatch.setattr(library, "fit", fail)
    assert gpengine("fit assay.csv -t signal", 4).stderr == "Error: It diverged. [fit_failed]\n"


def test_an_unavailable_service_exits_with_6_and_gets_the_key(proxy, pauses):
    proxy.faults = [Page(503)] * 5
    gpengine(f"models list --url {proxy.url}", 6, env={"GPENGINE_API_KEY": "secret"})
    assert [headers["Authorization"] for _, headers in proxy.requests] == ["Bearer secret"] * 5


def test_users_text_is_neither_markup_nor_an_escape():
    table = Path("assay.csv").read_text().replace(",A,", ",[/red]:smile:,")
    Path("odd.csv").write_text(table.replace(",B,", ",\x1b[2Jb,").replace("temp", "[b]t"))
    fitted = gpengine(f"fit odd.csv -t signal {QUICKLY}")
    refused = gpengine("predict odd.model.zip --at lab=Z --at [b]t=33", code=3)
    for text in (fitted.stdout, refused.stderr):
        assert "[/red]:smile:" in text
        assert "\\x1b[2Jb" in text
        assert "\x1b" not in text
    assert "[b]t" in fitted.stdout


def test_the_command_works_beside_a_users_own_service_module():
    Path("service.py").write_text("raise SystemExit('The wrong module was imported.')")
    env = environment() | {"PYTHONPATH": str(Path.cwd())}
    done = subprocess.run([*UNFORKED, "--help"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "serve" in done.stdout


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_on_stderr():
    near, far = os.openpty()
    command = [*GPENGINE, "fit", "assay.csv", "-t", "signal", *QUICKLY.split(), "--json"]
    env = environment() | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=far, env=env) as process:
        os.close(far)
        drawn = b""
        with open(near, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends with EIO
            while chunk := terminal.read(4096):
                drawn += chunk
        assert process.stdout.read().startswith(b'{"file": "assay.model.zip"')
    assert b"Fitting" in drawn
    assert b"100%" in drawn

"""The manual's examples that need a service run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.service.harness import PROJECT, Server, environment

ADDRESS = "http://localhost:8000"

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not shutil.which("curl"), reason="needs a POSIX shell and curl"
)


def run(page, language, server, *command):
    text = (PROJECT / "docs" / page).read_text("utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    code = "".join(block for block in blocks if language == "sh" or "gpengine.client" in block)
    # Checked first, so that nothing goes anywhere but to this test's server.
    assert re.findall(r"\w+://[\w.:]+|localhost", code) == [ADDRESS]
    shutil.copytree(PROJECT / "examples", "examples", dirs_exist_ok=True)
    env = environment() | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.check_output(
        [*command, code.replace(ADDRESS, server.url)], env=env, text=True
    )


def test_the_lims_guide(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lims")) as server:  # its version numbers start from 1
        run("lims.md", "sh", server, "sh", "-ec")
        versions = server.get("/models").json()["items"]
    assert [(v["version"], v["aliases"]) for v in versions] == [
        (3, []),
        (2, []),
        (1, ["production"]),
    ]
    assert versions[0]["n_retracted"] == 1

    forecasts = pd.read_csv("forecasts.csv", dtype={"sample_id": str}, index_col="sample_id")
    assert forecasts["pred_errors"].notna().to_dict() == {"007": False, "008": True, "009": False}
    assert forecasts.loc["009", "pred_warnings"].startswith("extrapolation")
    assert set(forecasts["pred_model"]) == {"cells@1"}
    converted = pd.read_csv("converted.csv")
    assert converted["pred_mean"][0] == pytest.approx(forecasts.loc["007", "pred_mean"])
    training = pd.read_csv("training.csv", index_col="sample_id")
    assert (len(training), training.loc["S-001", "viability"]) == (241, 0.771)


def test_the_python_example(service):
    assert "007" in run("python.md", "python", service, sys.executable, "-W", "error", "-c")


def test_the_commands(service):
    assert "pred_errors" in run("python.md", "sh", service, "sh", "-ec")
    assert pd.read_csv("draws.csv").shape == (240, 101)
    assert len(pd.read_excel("forecasts.xlsx")["pred_mean"]) == 240

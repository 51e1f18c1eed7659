import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.harness import environment
from tests.tables.shorthand import dataset, roles, warned

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def test_the_generator_reproduces_the_viability_table():
    simulate = runpy.run_path(str(EXAMPLES / "simulate_viability.py"))["simulate"]
    assert simulate() == (EXAMPLES / "viability.csv").read_text()
    assert (
        simulate() == (EXAMPLES.parent / "service/gpengine_service/web" / "example.csv").read_text()
    )


def test_the_viability_table_needs_only_its_target():
    made = dataset(EXAMPLES / "viability.csv", "viability")
    lab, temp, dmso = made.schema.features
    assert (made.schema.target.kind, len(made.y)) == ("fraction", 240)
    assert roles(made) == {"lab": "group", "temp_c": "numeric", "dmso_pct": "numeric"}
    assert (lab.levels, temp.min, temp.max, dmso.min) == (("A", "B", "C"), 30, 41, 0)
    assert warned(made) == [("column_ignored", "sample_id")]


def test_the_olympic_table_runs_from_1896_to_2012():
    made = dataset(EXAMPLES / "olympic_100m.csv", "time_s")
    assert (len(made.y), made.warnings) == (28, ())
    assert (made.x[[0, -1], 0].tolist(), made.y[[0, -1]].tolist()) == ([1896, 2012], [12, 9.63])


@pytest.mark.slow
def test_the_three_fit_methods_agree_about_the_olympics(tmp_path):
    command = [sys.executable, EXAMPLES / "compare_fit_methods.py", tmp_path / "plot.png"]
    lines = subprocess.check_output(command, env=environment(), text=True).splitlines()
    assert [line.partition(":")[0] for line in lines] == ["map", "cv", "mcmc"]
    assert all(9.3 < float(line.split()[1]) < 10.1 for line in lines)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")

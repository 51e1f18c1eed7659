import io
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.conftest import PLATE, as_json, gpengine


@pytest.mark.parametrize(
    "line",
    [
        "predict {} plate.csv --quantiles 0.1,0.9 --threshold 6 --keep sample_id",
        "predict {} typo.csv --on-error report --quantiles 0.5 --keep sample_id",
        "predict {} typo.csv --allow-new-groups-in lab --no-include-noise --coverage 0.5",
        "predict {} --at temp=96.8 --units temp=degF --average-over lab",
        "sample {} typo.csv -n 10 --seed 1 --allow-new-groups",
        "models diagnostics {}",
        "models data {} -o -",
    ],
)
def test_a_file_and_a_service_print_the_same(local, remote, line):
    here, there = gpengine(line.format(local)), gpengine(line.format(remote))
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
    assert len(here.stdout.splitlines()) > 2


def test_the_readable_table_shows_the_figures_of_the_json(model):
    first, second = as_json(f"predict {model} plate.csv")["predictions"]
    assert first["mean"] == pytest.approx(5.8, abs=0.3)
    assert second["warnings"][0]["code"] == "extrapolation"
    result = gpengine(f"predict {model} plate.csv --keep sample_id")
    header, _, row, _ = (line.split() for line in result.stdout.splitlines())
    assert header == ["row", "sample_id", "mean", "sd", "lower", "upper"]
    assert row[:3] == ["1", "007", f"{first['mean']:.3f}"]
    assert result.stderr.startswith("Warning at row 2")


def test_a_table_goes_from_a_pipe_to_a_pipe_or_a_workbook(model):
    piped = gpengine(f"predict {model} - --format tsv --prefix gp_", input=PLATE).stdout
    table = pd.read_table(io.StringIO(piped), dtype={"sample_id": str})
    assert as_json(f"predict {model} plate.csv -o out.xlsx")["file"] == "out.xlsx"
    workbook = pd.read_excel("out.xlsx", dtype={"sample_id": str})
    assert table["sample_id"].tolist() == workbook["sample_id"].tolist() == ["007", "008"]
    assert table["gp_mean"].tolist() == pytest.approx(workbook["pred_mean"].tolist())


def test_draws_are_written_a_column_each(model):
    reply = as_json(f"sample {model} plate.csv -n 3")
    gpengine(f"sample {model} plate.csv -n 3 --seed {reply['seed']} -o draws.csv")
    table = pd.read_csv("draws.csv", index_col="row")
    assert table.index.tolist() == [1, 2]
    assert table["draw_3"].tolist() == pytest.approx(reply["samples"][2])


def test_a_bad_row_is_located_and_no_file_is_touched(model):
    Path("out.csv").write_text("earlier")
    before = set(Path().iterdir())
    result = gpengine(f"predict {model} typo.csv -o out.csv", code=3)
    assert result.stderr.startswith("Error at row 2, line 3, column lab: Unknown lab 'Z'.")
    assert gpengine(f"predict {model} typo.csv --format csv", code=3).stdout == ""
    assert "is the input too" in gpengine(f"predict {model} plate.csv -o plate.csv", code=3).stderr
    assert (set(Path().iterdir()), Path("out.csv").read_text()) == (before, "earlier")
    (error,) = as_json(f"predict {model} typo.csv", code=3)["errors"]
    assert (error["code"], error["row"], error["column"]) == ("unknown_label", 2, "lab")


@pytest.mark.parametrize("line", ["predict {} plate.csv", "sample {} plate.csv", "models data {}"])
def test_a_table_is_never_written_over_the_saved_model(local, line):
    saved = Path(local).read_bytes()
    assert "is the input too" in gpengine(f"{line.format(local)} -o {local}", 3).stderr
    assert Path(local).read_bytes() == saved

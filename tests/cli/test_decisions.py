from pathlib import Path

import pandas as pd
import pytest

from tests.cli.conftest import as_json, gpengine


@pytest.fixture(autouse=True)
def _results(_folder):
    Path("results.csv").write_text("lab,temp,signal\nA,36,5.8\nA,36,0\nB,36,\n")
    Path("offer.csv").write_text("id;lab;temp\n007;A;30,5\n008;A;36,5\n009;B;39,5\n")


@pytest.mark.parametrize(
    "line",
    [
        "suggest {} -n 2 --goal 5 --bounds temp=31,45 --pending plate.csv",
        "suggest {} -n 3 --goal explore --candidates offer.csv --format csv",
        "solve {} --column temp --value 6.5 --by lab --units temp=K",
        "compare {} -a lab=A -b lab=Z --fixed temp=36 --allow-new-groups",
        "predict {} results.csv --check",
    ],
)
def test_a_file_and_a_service_print_the_same(local, remote, line):
    here, there = gpengine(line.format(local)), gpengine(line.format(remote))
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
    assert len(here.stdout.splitlines()) > 2


def test_a_sheet_of_suggestions_comes_back_as_observations(local):
    gpengine(f"suggest {local} -n 3 --bounds lab=A,B -o next.xlsx")
    sheet = pd.read_excel("next.xlsx")
    assert (sheet["lab"][0], sheet["temp"][0]) == ("B", pytest.approx(36, abs=1))
    sheet.assign(signal=sheet["pred_mean"]).to_excel("done.xlsx", index=False)
    assert as_json(f"models add-observations {local} done.xlsx -o next.zip")["n_rows"] == 15


def test_a_value_that_is_never_reached_is_blank_and_explained(model):
    result = gpengine(f"solve {model} --column temp --value 6.5 --by lab --format csv")
    assert result.stdout.splitlines()[1].startswith("A,,,,0")
    assert "[not_reached]" in result.stderr
    _, reached = as_json(f"solve {model} --column temp --value 6.5 --by lab")["solutions"]
    assert 34 < reached["median"] < 36


def test_check_reports_its_counts(model):
    line = f"predict {model} results.csv --check -o checked.csv"
    assert "1 of 2 results flagged. Chance alone would flag about 0.1." in gpengine(line).stderr
    assert as_json(line)["check"]["flagged"] == 1
    assert pd.read_csv("checked.csv")["pred_outside_interval"].tolist()[:2] == [False, True]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("suggest {} --goal best", 3, "goal"),
        ("suggest {} --goal nan", 3, "finite"),
        ("suggest {} --bounds temp=30", 3, "[lowest, highest]"),
        ("suggest {} --bounds temp", 2, "COLUMN=VALUE"),
        ("suggest {} --candidates absent.csv", 3, "In `candidates`"),
        ("suggest {} --pending typo.csv", 3, "row 2"),
        ("suggest {} --candidates offer.csv -o offer.csv", 3, "is the input too"),
        ("solve {} --column temp --value 5", 3, "`by`"),
        ("compare {} -a lab=A -b lab=B", 3, "In `b`"),
    ],
)
def test_a_refusal_says_what_is_wrong(model, line, code, words):
    result = gpengine(line.format(model), code)
    assert (words in result.stderr, result.stdout) == (True, "")


def test_a_campaign_from_a_design():
    total = """--sums '{"columns": ["a", "b"], "equals": 10}'"""
    gpengine(f"design --bounds a=0,10 --bounds b=0,10 --bounds salt=K,Na -n 9 {total} -o first.csv")
    first = pd.read_csv("first.csv")
    assert (first.a + first.b).tolist() == pytest.approx([10] * 9)
    first.assign(y=first.a**0.5 + first.index % 2 / 9, z=first.a**2 + first.index % 3 / 2).to_csv(
        "done.csv", index=False
    )
    gpengine("fit done.csv --targets y --targets z --levels salt=K,Na,Li -o m.zip")
    (best,) = as_json("best m.zip --require z=,20 --steps a=2,4,6 --fixed salt=K")["conditions"]
    assert best["row"] == {"a": 4, "b": 6, "salt": "K"}
    line = "suggest m.zip -n 2 --objectives y=maximize --objectives z=minimize --fixed salt=Li"
    assert "z_mean" in gpengine(line).stdout
    assert as_json("predict m.zip done.csv --target z")["target"]["column"] == "z"
    assert "not valid JSON" in gpengine("suggest m.zip --sums a+b", 2).stderr

import json

import pytest

from gpengine.tables import TableOptions, inspect, read_table
from tests.tables.shorthand import LIMITS, dataset, warned


def described(source, target="y", **options):
    report = inspect(read_table(source, LIMITS), TableOptions(target=target, **options), LIMITS)
    return json.loads(json.dumps(report.describe(), allow_nan=False))


def test_roles_are_reported_in_spite_of_problems():
    report = described(b"id,lab,x,y\na,A,1,0.5\nb,,warm,0.2\nc,B,3,0.05?\n")
    assert (report["valid"], report["n_rows"], report["total"]) == (False, 3, 3)
    assert report["columns"] == ["id", "lab", "x", "y"]
    assert report["target"]["kind"] == "fraction"
    lab, x = report["features"]
    assert (lab["levels"], x["min"], x["max"]) == (["A", "B"], 1, 3)
    assert [(e["code"], e["line"]) for e in report["errors"]] == [
        ("missing_value", 3),
        ("not_a_number", 3),
        ("not_a_number", 4),
    ]
    assert [warning["code"] for warning in report["warnings"]] == ["column_ignored"]


@pytest.mark.parametrize(
    ("content", "options", "codes", "features"),
    [
        (b"x,y\n1,2\n2,3\n", {}, [], ["x"]),
        (b"x,z\n1,2\n2,3\n", {}, ["unknown_column"], ["x", "z"]),
        (b"x,y\n1,2\n", {}, ["too_few_rows"], ["x"]),
        (b"x,y\n1,\n", {}, ["too_few_rows"], []),
        (b"x,y\n", {}, ["too_few_rows"], []),
        (b"x,y\n1,a\n2,b\n", {}, ["not_a_number"] * 2, ["x"]),
        (b"x,y\n1,2\n2,3\n", {"kind": "successes"}, ["trials_required"], ["x"]),
        (b"x,y\n1,2\n2,3\n", {"trials": "y"}, ["conflicting_options"], ["x"]),
        (b"x,y\n1,2\n2,3\n", {"id_column": "y"}, ["conflicting_options"], ["x"]),
    ],
)
def test_no_fault_of_content_raises(content, options, codes, features):
    report = described(content, **options)
    assert [error["code"] for error in report["errors"]] == codes
    assert [feature["column"] for feature in report["features"]] == features
    assert report["valid"] == (not codes)


def test_slips_of_typing_are_mended_or_pointed_out():
    drugs = ["DMSO", "DMSO", "ＤＭＳＯ", "THF"]
    made = dataset({"drug": drugs, "date": [45352, 45353, "４５３５４", 45355], "y": [1, 2, 3, 4]})
    assert made.x.tolist() == [[0, 45352], [0, 45353], [0, 45354], [1, 45355]]
    assert [code for code, _ in warned(made)] == ["labels_merged", "looks_like_date"]

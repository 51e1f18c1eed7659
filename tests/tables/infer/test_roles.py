import pytest

from gpengine.errors import LimitError
from gpengine.limits import Limits
from tests.tables.shorthand import dataset, located, refusal, roles, warned

BASE = {"x": [1, 2, 3, 4], "y": [2.5, 3, 5, 4]}
WHOLE, WORDS = [1, 1, 2, 3], ["a", "a", "b", "c"]


@pytest.mark.parametrize(
    ("header", "cells", "role"),
    [
        ("lab", WHOLE, "group"),
        ("Plate no.", WHOLE, "group"),
        ("batch_id", WORDS, "group"),
        ("DonorID", ["1", "2", "3", "3b"], "group"),
        ("lot", ["2026-01-05", "2026-01-05", "2026-02-01", "2026-02-01"], "group"),
        ("site", ["NA", "NA", "ND", "ND"], "group"),
        ("run", [0.5, 1, 1.5, 2], "numeric"),
        ("run_time", WHOLE, "numeric"),
        ("batch size", WHOLE, "numeric"),
        ("cells_per_well", WHOLE, "numeric"),
        ("cells/plate", WHOLE, "numeric"),
        ("n_replicates", WHOLE, "numeric"),
        ("refractive index", [1.3, 1.4, 1.5, 1.6], "numeric"),
        ("passage number", WHOLE, "numeric"),
        ("acid", WHOLE, "numeric"),
        ("date", [20260105, 20260106, 20260107, 20260108], "numeric"),
        ("drug", WORDS, "categorical"),
        ("sample", WORDS, "categorical"),
        ("serum", ["+", "-", "+", "-"], "categorical"),
        ("dilution", ["1:10", "1:10", "1:20", "1:20"], "categorical"),
        ("line", ["HeLa", "HeLa", "CHO", "293"], "categorical"),
        ("id", WHOLE, None),
        ("Sample ID", WORDS, None),
        ("sample", [1, 2, 3, 4], None),
        ("well", WORDS, None),
        ("replicate", WHOLE, None),
        ("", [0, 1, 2, 3], None),
        ("thawed", ["3/21/2022 16:56", "3/21/2022 16:56", "21.03.2022", "21-Mar-22"], None),
        ("notes", ["cloudy", "cloudy", None, None], None),
        ("seen", ["a bubble at the rim", None, None, None], None),
        ("name", ["p", "q", "r", "s"], None),
        ("spare", [None, "", "NA", None], None),
    ],
)
def test_a_columns_role_is_inferred(header, cells, role):
    made = dataset({header: cells} | BASE)
    name = header or "Unnamed: 0"
    assert roles(made).get(name) == role
    assert warned(made) == ([] if role else [("column_ignored", name)])


def test_the_request_overrides_inference():
    table = {"lab": WHOLE, "dose": WHOLE, "well": WORDS, "replicate": WHOLE} | BASE
    made = dataset(table, numeric="LAB ", categorical=["dose"], groups="well", ignore="x")
    assert roles(made) == {"lab": "numeric", "dose": "categorical", "well": "group"}
    made = dataset(table, features=["replicate", "well", "dose"], groups="dose")
    assert roles(made) == {"dose": "group", "well": "categorical", "replicate": "numeric"}
    assert made.warnings == ()


def test_headers_that_differ_only_in_case_stay_apart():
    made = dataset({"T": WHOLE, "t": WHOLE, "y": BASE["y"]}, categorical="t")
    assert roles(made) == {"T": "numeric", "t": "categorical"}


@pytest.mark.parametrize(
    ("cells", "rows"),
    [([1, 2, "warm", 4], [3]), ([1, 2, True, 4], [3]), (["control", "control", 1, 10], [1, 2])],
)
def test_a_stray_word_among_numbers_is_an_error_and_never_labels(cells, rows):
    error = refusal(dataset, BASE | {"x": cells})
    assert located(error) == [("not_a_number", row, "x") for row in rows]
    assert "`categorical`" in error.errors[0].message


def test_one_lab_has_one_label_however_it_is_written():
    made = dataset({"lab": [1, 1.0, "1", " 1.0", "007", 7], "y": range(6)})
    assert made.schema.features[0].levels == ("007", "1", "7")
    assert made.x[:, 0].tolist() == [1, 1, 1, 1, 0, 2]


def test_labels_that_differ_in_case_are_merged_under_the_commonest_spelling():
    made = dataset(BASE | {"lab": ["oslo", "Oslo ", "Oslo", "Bern"]})
    assert made.schema.features[1].levels == ("Bern", "Oslo")
    assert warned(made) == [("labels_merged", "lab")]
    assert "oslo as Oslo" in made.warnings[0].message


def test_amounts_among_labels_are_labels_with_a_warning():
    made = dataset({"dose": ["5 mM", "10 mM", "vehicle"] * 2, "y": [2, 3, 4] * 2})
    assert (roles(made), warned(made)) == ({"dose": "categorical"}, [("numbers_as_labels", "dose")])


def test_a_table_with_no_usable_feature_says_what_was_left_out():
    error = refusal(dataset, {"id": [1, 2], "y": [2, 3]})
    assert located(error) == [("no_features", None, None)]
    assert "'id'" in str(error)
    assert located(refusal(dataset, {"y": [2, 3]})) == [("no_features", None, None)]


def test_too_many_levels_is_a_limit():
    error = refusal(dataset, BASE | {"lab": WORDS}, limits=Limits(max_levels=2))
    assert isinstance(error, LimitError)
    assert located(error) == [("too_many_levels", None, "lab")]
    assert dataset(BASE | {"lab": WORDS}, limits=Limits(max_levels=3)).x.shape == (4, 2)

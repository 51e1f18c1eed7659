import datetime
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest

from gpengine.errors import MOST_PROBLEMS, LimitError
from gpengine.limits import Limits
from gpengine.tables import RowEncoder
from tests.tables.shorthand import LIMITS, dataset, located, refusal

TRAINING = b"""lab,plate,drug,dose,temp,total,y
Oslo,1,aspirin,1,37,10,9
Oslo,1,aspirin,4,37,10,5
Oslo,1,codeine,2,37,10,8
Oslo,1,codeine,8,37,10,1
Bern,2,aspirin,1,37,10,7
Bern,2,aspirin,16,37,10,2
Bern,1,aspirin,1,37,10,8
Oslo,2,aspirin,1,37,10,6
"""
ENCODER = pickle.loads(pickle.dumps(RowEncoder(dataset(TRAINING), positive=["dose"])))
ROW = {"lab": "Oslo", "plate": 1, "drug": "aspirin", "dose": 2, "temp": 37}


def encode(rows, **options):
    return ENCODER.encode(rows, limits=LIMITS, **options)


def without(column):
    return {name: cell for name, cell in ROW.items() if name != column}


@pytest.mark.parametrize(
    "rows",
    [
        ROW,
        [ROW],
        [ROW | {"y": "unused", "other": [1]}],
        [without("temp")],
        [ROW | {"temp": None}],
        [{" LAB": " oslo ", "Plate": 1.0, "drug": "ASPIRIN", "dose": "2"}],
        {name: np.array([cell]) for name, cell in ROW.items()},
        pd.DataFrame([ROW]),
        b"dose;drug;plate;lab\n2,0;aspirin;1;Oslo\n",
    ],
)
def test_every_form_of_a_row_is_encoded_alike(rows):
    query = encode(rows)
    assert query.x.tolist() == [[1, 0, 0, 2, 37]]
    assert query.x.dtype == np.float64
    assert np.isnan(query.trials).tolist() == [True]
    assert (query.warnings, query.keep) == ({}, None)


def test_a_row_alone_is_encoded_as_it_is_in_a_large_batch():
    row = ROW | {"dose": 6, "total": 20, "id": "007"}
    alone, batch = encode([row], keep=["id"]), encode([row] + [ROW | {"dose": 1e9}] * 99, keep="id")
    assert alone.x[0].tolist() == batch.x[0].tolist()
    assert alone.trials[0] == batch.trials[0] == 20
    assert alone.warnings[0] == batch.warnings[0]
    assert alone.keep == batch.keep[:1] == [{"id": "007"}]


def test_trials_are_optional_row_by_row():
    trials = encode([ROW | {"Total": 20}, ROW]).trials
    np.testing.assert_array_equal(trials, [20, np.nan])
    assert (
        RowEncoder(dataset(TRAINING, kind="real", ignore="total")).encode(ROW, limits=LIMITS).trials
        is None
    )


@pytest.mark.parametrize(
    ("column", "cell", "code", "advice"),
    [
        ("dose", math.nan, "missing_value", "every row"),
        ("dose", math.inf, "number_too_large", "finite"),
        ("dose", True, "not_a_number", "needs a number"),
        ("dose", "warm", "not_a_number", "'warm'"),
        ("dose", 0, "not_positive", "`auto`"),
        ("lab", "Olso", "unknown_label", "Did you mean 'Oslo'? The model knows: Bern, Oslo."),
        ("lab", "Rome", "unknown_label", "allow_new_groups"),
        ("lab", "", "missing_value", "average_over"),
        ("lab", {}, "not_a_label", "needs a name"),
        ("plate", True, "unknown_label", "'true'"),
        ("total", 0, "invalid_trials", "1 or more"),
        ("total", 2.5, "invalid_trials", "whole number"),
    ],
)
def test_a_bad_cell_is_located(column, cell, code, advice):
    error = refusal(encode, [ROW, ROW | {column: cell}])
    assert located(error) == [(code, 2, column)]
    assert advice in str(error)
    json.dumps(error.errors[0].to_dict(), allow_nan=False)


def test_an_absent_column_is_each_rows_problem_but_a_files_only_once():
    error = refusal(encode, [without("plate")] * 2)
    assert located(error) == [("missing_value", 1, "plate"), ("missing_value", 2, "plate")]
    assert "average_over" in str(error)
    error = refusal(encode, b"lab,plate,drug,dos\nOslo,1,aspirin,2\nOslo,1,aspirin,3\n")
    assert located(error) == [("missing_column", None, "dose")]
    assert "unused columns are dos" in str(error)


def test_rows_that_share_an_unseen_group_share_its_code():
    rows = [ROW | {"lab": lab} for lab in ("Rome", "Oslo", "Graz", " rome")]
    query = encode(rows, allow_new_groups=True)
    assert query.x[:, :2].tolist() == [[2, 0], [1, 0], [3, 0], [2, 0]]
    found = {i: [(w.code, w.row, w.column) for w in each] for i, each in query.warnings.items()}
    assert found == {i: [("new_group", i + 1, "lab")] for i in (0, 2, 3)}


def test_new_groups_are_allowed_by_column_and_new_factor_levels_never():
    assert encode(ROW | {"plate": 9}, allow_new_groups=["Plate"]).x[0, :2].tolist() == [1, 2]
    error = refusal(encode, ROW | {"lab": "Rome", "plate": 9}, allow_new_groups=["plate"])
    assert located(error) == [("unknown_label", 1, "lab")]
    error = refusal(encode, ROW | {"drug": "opium"}, allow_new_groups=True)
    assert located(error) == [("unknown_label", 1, "drug")]
    assert "allow_new_groups" not in str(error)


def test_average_over_lets_a_row_leave_a_group_out():
    query = encode([without("plate"), ROW], average_over=["plate"])
    assert (query.x[:, 1].tolist(), query.warnings) == ([-1, 0], {})
    assert encode(without("plate"), average_over=["plate"]).x[0, 1] == -1


@pytest.mark.parametrize("field", ["average_over", "allow_new_groups"])
def test_only_a_group_can_be_new_or_averaged(field):
    assert located(refusal(encode, ROW, **{field: ["drug"]})) == [("not_a_group", None, "drug")]


def test_a_constant_label_is_optional_but_cannot_change():
    encoder = RowEncoder(dataset(b"medium,x,y\nM9,1,2\nM9,2,3\n"))
    assert encoder.encode({"x": 1}, limits=LIMITS).x.tolist() == [[0, 1]]
    error = refusal(encoder.encode, {"x": 1, "medium": "LB"}, limits=LIMITS)
    assert located(error) == [("unknown_label", 1, "medium")]


def test_a_label_that_is_a_decimal_matches_the_number():
    encoder = RowEncoder(dataset(b"dose,y\n0.50,2\n1.00,3\n", categorical="dose"))
    assert encoder.encode({"dose": [0.5, 1, "0.50"]}, limits=LIMITS).x[:, 0].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("change", "expected", "scope"),
    [
        ({"dose": 20}, ("dose", 20, 1, 16), "covers (1 to 16)"),
        ({"temp": 38}, ("temp", 38, 37, 37), "(only 37)"),
        ({"dose": 10}, ("dose", 10, 1, 8), "for lab 'Oslo' ("),
        ({"dose": 6}, ("dose", 6, 1, 4), "lab 'Oslo' and plate '1' and drug 'aspirin'"),
        ({"lab": "Bern", "plate": 2, "drug": "codeine", "dose": 1}, ("dose", 1, 2, 8), "'codeine'"),
        ({"plate": None, "dose": 10}, ("dose", 10, 1, 8), "for lab 'Oslo' ("),
    ],
)
def test_extrapolation_overall_and_within_the_rows_own_levels(change, expected, scope):
    warnings = encode([ROW, ROW | change], average_over=["plate"]).warnings
    assert list(warnings) == [1]
    [warning] = warnings[1]
    assert (warning.code, warning.row) == ("extrapolation", 2)
    assert (warning.column, warning.value, warning.min, warning.max) == expected
    assert scope in warning.message


def test_a_bound_reached_by_rounding_is_no_extrapolation():
    encoder = RowEncoder(dataset({"x": [0, 0.3], "y": [2, 3]}))
    assert encoder.encode({"x": 0.1 + 0.2}, limits=LIMITS).warnings == {}


def test_kept_cells_come_back_as_given_and_fit_json():
    given = ["007", 7, None, np.int64(3), math.nan, datetime.date(2026, 1, 5), [1], "\ud800"]
    kept = encode([ROW | {"id": cell} for cell in given], keep=["id"]).keep
    expected = ["007", 7, None, 3, None, "2026-01-05", [1], "?"]
    assert json.loads(json.dumps(kept, allow_nan=False)) == [{"id": cell} for cell in expected]
    assert located(refusal(encode, ROW, keep=["id"])) == [("unknown_column", None, "id")]


def test_no_rows_and_too_many_rows():
    assert located(refusal(encode, [])) == [("no_rows", None, None)]
    assert isinstance(refusal(ENCODER.encode, [ROW] * 3, limits=Limits(max_rows=2)), LimitError)


def test_a_request_of_mistakes_is_counted_but_not_all_worded():
    error = refusal(encode, [ROW | {"lab": f"Oslo{i}", "dose": "?"} for i in range(5000)])
    assert (len(error.errors), error.total) == (MOST_PROBLEMS, 10_000)


def test_rows_to_predict_get_the_checks_that_training_rows_get():
    encoder = RowEncoder(dataset(b"t,dmso,y\n30,5%,1\n40,2%,2\n", units={"t": "degC"}))
    error = refusal(encoder.encode, [{"t": -999, "dmso": 3}], limits=LIMITS)
    assert located(error) == [("below_absolute_zero", 1, "t")]
    error = refusal(encoder.encode, b"t,dmso\n35,5%\n35,0.05\n", limits=LIMITS)
    assert located(error) == [("mixed_percent", 2, "dmso")]


def test_an_extrapolation_names_the_models_unit():
    encoder = RowEncoder(dataset(b"t,y\n30,1\n40,2\n", units={"t": "degC"}))
    (warning,) = encoder.encode({"t": 35}, limits=LIMITS, units={"t": "degF"}).warnings[0]
    assert "(30 to 40 degC)" in warning.message


def test_a_header_under_a_line_as_wide_is_pointed_out():
    error = refusal(encode, b"Run,by Ann,in May,Oslo\nlab,plate,drug,dose\nOslo,1,aspirin,2\n")
    assert error.errors[0].code == "missing_column"
    assert "a cell on line 2" in error.errors[0].message

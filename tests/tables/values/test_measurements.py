"""Cells with a unit, an error or a limit, and durations and dates."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import gpengine
from tests.tables.ambiguities.sheets import question, readings
from tests.tables.shorthand import added, dataset, located, refusal, roles, warned

Y = [3.1, 4.7, 2.2, 5.9]


def column(cells, header="x", **fields):
    made = dataset({header: cells, "y": Y[: len(cells)]}, **fields)
    return made.x[:, 0].tolist(), made.schema.features[0].unit


@pytest.mark.parametrize(
    ("header", "cells", "values", "unit"),
    [
        ("x", ["76 °C", "80°C", "85 ºC", "176 °F"], [76, 80, 85, 80], "°C"),
        ("temp", ["30C", "37 C", "42 C"], [30, 37, 42], "°C"),
        ("x", ["3 uM", "300 nM", "30nM", "0"], [3000, 300, 30, 0], "nM"),
        ("Conc (uM)", ["3", "300 nM", "10"], [3, 0.3, 10], "uM"),
        ("x", ["1,5 mg/mL", "2,25 mg/mL", "500 µg/mL"], [1.5, 2.25, 0.5], "mg/mL"),
        ("x", ["2 wk", "7 d", "4 wk"], [2, 1, 4], "wk"),
        ("x", ["2.5 x 10^6 CFU/mL", "1×10⁵ CFU/mL"], [2.5e6, 1e5], "CFU/mL"),
        ("x", ["37 ± 0.5 °C", "25 ± 0.5 °C"], [37, 25], "°C"),
        *(("x", [f"1 {u}", f"20{u}"], [1, 20], u) for u in ("IU/mL", "U/mL", "PFU/mL", "ppb")),
        *(("x", [f"1 {u}", f"20 {u}"], [1, 20], u) for u in ("wt%", "mol%", "%RH", "Torr")),
        ("Time", ["0:00:00", "0:30:00", "25:15:00", "1.02:00:00"], [0, 0.5, 25.25, 26], "h"),
        ("Time (min)", ["0:00:30", "1:30", "1 h 30 min"], [0.5, 1.5, 90], "min"),
        ("x", [dt.time(0), dt.time(0, 30), dt.datetime(1900, 1, 1, 2)], [0, 0.5, 26], "h"),
        ("x", pd.to_timedelta([9, 10, 12], "h"), [9, 10, 12], "h"),
        ("x", np.array([30, 90], "m8[m]"), [0.5, 1.5], "h"),
    ],
)
def test_amounts_are_numbers_in_one_unit(header, cells, values, unit):
    assert column(cells, header) == (values, unit)


def test_the_request_chooses_the_unit():
    assert column(["3 uM", "300 nM", 20], units={"x": "uM"}) == ([3, 0.3, 20], "uM")


@pytest.mark.parametrize(
    ("cells", "code", "row"),
    [
        (["3 uM", "300 nM", "30", "1 nM"], "no_unit", 3),
        (["3 uM", "1 uM", "2 mg/mL", "9 uM"], "incompatible_units", 3),
        (["3 uM", "1 uM", "2 uN?", "9 uM"], "not_a_number", 3),
        (["3 uM", "1 uM", "<2 uM", "9 uM"], "censored_number", 3),
    ],
)
def test_a_cell_that_does_not_fit_its_column_is_located(cells, code, row):
    assert located(refusal(column, cells)) == [(code, row, "x")]


@pytest.mark.parametrize(
    "labels",
    [
        ["1A", "2A"],
        ["3a", "3d", "3g", "3h"],
        ["1:10", "1:20"],
        ["3T3", "4T1"],
        ["10 mM", "none"],
        ["4g", "5g", "6g"],
        ["1d", "2d"],
        ["2K", "5K"],
        ["5 mg", "10 mg", "20 mg", "placebo"],
    ],
)
def test_labels_that_look_like_amounts_stay_labels(labels):
    made = dataset({"x": labels * 3, "y": np.arange(3 * len(labels)) % 5 + 2})
    assert roles(made) == {"x": "categorical"}


def test_amounts_stay_labels_if_the_request_says_so():
    made = dataset({"x": ["5 mM", "10 mM"] * 2, "y": Y}, categorical=["x"])
    assert made.schema.features[0].levels == ("10 mM", "5 mM")


def test_a_thousands_mark_beside_a_unit_is_asked_about():
    thousands, decimals = readings({"x": ["800 rpm", "1,200 rpm", "900 rpm", "1,500 rpm"], "y": Y})
    assert (thousands.x[1, 0], decimals.x[1, 0]) == (1200, 1.2)


def test_later_rows_are_converted_to_the_unit_of_the_model():
    table = {"dose": ["1 uM", "3 uM", "300 nM", "9 uM"], "y": ["5 mg", "4 mg", "6 mg", "2 mg"]}
    grown = added(dataset(table), {"dose": ["500 nM"], "y": ["0.0055 ± 0.0002 g"]})
    assert (grown.x[-1, 0], grown.y[-1], grown.errors[-1]) == pytest.approx((0.5, 5.5, 0.2))
    model = gpengine.fit(table, "y")
    means = [model.predict({"dose": dose}).mean[0] for dose in (2, "2 µM", "2000nM")]
    assert means == [means[0]] * 3
    assert model.predict({"dose": "2 uM"}, units={"dose": "nM"}).mean[0] == means[0]
    assert located(refusal(model.predict, {"dose": "2 mg"})) == [("incompatible_units", 1, "dose")]


def test_a_unit_is_not_dropped_for_a_model_that_has_none():
    first = {"dose": [1, 2, 3, 4], "y": Y}
    for call in (gpengine.fit(first, "y").predict, lambda rows: added(dataset(first), rows)):
        assert refusal(call, {"dose": ["2 nM"], "y": [4]}).errors[0].code == "no_unit"
    headed = dataset({"dose (uM)": [1, 2, 3, 4], "y": Y})
    assert added(headed, {"dose (uM)": ["2500 nM"], "y": [4]}).x[-1, 0] == 2.5


def test_times_of_day_are_no_durations():
    made = dataset(
        {"x": [1, 2, 1, 2], "at": ["09:10:00", "11:00:00", "14:20:05", "16:00:00"], "y": Y}
    )
    assert (list(roles(made)), warned(made)) == (["x"], [("column_ignored", "at")])


def test_a_time_in_two_parts_is_asked_about():
    hours, minutes = readings({"Time": ["0:00", "0:30", "1:00", "1:30"], "y": Y})
    assert [(each.x[-1, 0], each.schema.features[0].unit) for each in (hours, minutes)] == [
        (1.5, "h"),
        (1.5, "min"),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-03-15"],
        ["2024/2/1", "2024-03-15T01:00:00+01:00"],
        ["01.02.2024", "15.03.24"],
        ["01/02/2024", "15/03/2024"],
        ["2/1/24", "3/15/24 12:00 AM"],
        ["1-Feb-24", "March 15, 2024"],
        [dt.date(2024, 2, 1), dt.datetime(2024, 3, 15)],
        pd.to_datetime(["2024-02-01", "2024-03-15"]),
        np.array(["2024-02-01", "2024-03-15"], "M8[ns]"),
    ],
)
def test_dates_are_a_time_axis_when_named(cells):
    made = dataset({"on": cells, "y": Y[:2]}, numeric=["on"])
    feature = made.schema.features[0].describe()
    assert (np.ptp(made.x), feature["min"], feature["max"]) == (43, "2024-02-01", "2024-03-15")


def test_the_order_of_day_and_month_is_asked_about_and_kept():
    table = {"on": ["01/02/2024", "01/03/2024", "01/04/2024"], "y": Y[:3]}
    months, days = readings(table, numeric=["on"])
    assert (np.ptp(months.x), np.ptp(days.x)) == (60, 2)
    grown = added(months, {"on": ["01/05/2024"], "y": [4]}, {"numeric": ["on"]})
    assert grown.schema.features[0].describe()["max"] == "2024-05-01"


@pytest.mark.parametrize("cell", ["2024-02-30", "soon", 45352])
def test_a_cell_that_is_no_date_is_located(cell):
    table = {"on": ["2024-02-01", cell, "2024-03-01"], "y": Y[:3]}
    assert located(refusal(dataset, table, numeric=["on"])) == [("not_a_date", 2, "on")]


def test_questions_about_dates_are_asked_and_answered_in_dates():
    days = np.arange(0, 720, 60)
    on = (np.datetime64("2024-01-15") + days).astype(str).tolist()
    table = {"on": on, "y": 100 - 0.01 * days + np.random.default_rng(0).normal(0, 0.1, 12)}
    assert question(table).choices[0].fields == {"numeric": ["on"]}
    model = gpengine.load(gpengine.fit(table, "y", numeric=["on"]).to_bytes())
    (crossing,) = model.solve("on", 96)
    assert crossing.lower < "2025-02-18" < crossing.upper
    (best,) = model.suggest(1, bounds={"on": ["2024-06-01", "2025-01-01"]})
    assert "2024-06-01" <= best.row["on"] < "2024-07"
    (warning,) = model.predict({"on": dt.date(2026, 6, 1)}).warnings
    assert (warning.value, warning.max) == ("2026-06-01", on[-1])
    first, *_, last = model.plot().layout.xaxis.ticktext
    assert on[0] < first < on[3] < on[-4] < last < on[-1]
    assert on[0] in model.summary()


def test_a_growth_curve_follows_its_clock():
    hours = np.arange(0, 12, 0.5)
    clock = [f"{int(h)}:{int(60 * (h % 1)):02}:00" for h in hours]
    density = 1.2 / (1 + np.exp(6 - hours)) + np.random.default_rng(0).normal(0.05, 0.005, 24)
    model = gpengine.fit({"Time": clock, "OD600": density}, "OD600")
    means = model.predict({"Time": ["2:15:00", "6:00:00", 11]}).mean
    assert means == pytest.approx(1.2 / (1 + np.exp([3.75, 0, -5])) + 0.05, abs=0.02)


@pytest.mark.parametrize(
    ("cells", "y", "sides", "errors"),
    [
        (["12.3 ± 2.0", "8+/-1", "5"], [12.3, 8, 5], None, [2, 1, np.nan]),
        (["12,3 ± 2,0", "8,5 ± 0,125", "5 ± 1"], [12.3, 8.5, 5], None, [2, 0.125, 1]),
        (["(12 ± 2) mg", "8 mg ± 1 mg", "<500 ug"], [12, 8, 0.5], [0, 0, -1], [2, 1, np.nan]),
        (["80 ± 2%", "50%", "≥ 99.5 %"], [80, 50, 99.5], [0, 0, 1], [2, np.nan, np.nan]),
        (
            ["(52 ± 2)E-03", "BLQ (<0.01)", "0.1"],
            [0.052, 0.01, 0.1],
            [0, -1, 0],
            [0.002, np.nan, np.nan],
        ),
        (["752 ± 5%", "100 ± 10%", "20 ± 1"], [752, 100, 20], None, [37.6, 10, 1]),
        (["0:30:00", ">1:00:00", "-0:15:00"], [0.5, 1, -0.25], [0, 1, 0], None),
        (["<=-2", 3, 4], [-2, 3, 4], [-1, 0, 0], None),
    ],
)
def test_results_keep_their_errors_and_limits(cells, y, sides, errors):
    made = dataset({"x": [1, 2, 3], "y": cells})
    np.testing.assert_equal((made.y, made.sides, made.errors), (y, sides, errors))


def test_a_result_past_100_percent_has_no_bound():
    made = dataset({"x": [1, 2, 3], "y": ["40%", "70%", ">100%"]})
    assert made.schema.target.kind == "real"


@pytest.mark.parametrize(("word", "y", "side"), [("BLQ", 2.2, -1), ("TNTC", 5.9, 1)])
def test_a_word_for_a_limit_is_asked_about(word, y, side):
    (made,) = readings({"x": range(5), "y": [*Y, word]})
    assert (made.y[-1], made.sides[-1]) == (y, side)


def test_nd_beside_a_stated_limit_is_offered_as_that():
    below, absent = readings({"x": range(6), "y": [*Y, "<0.5", "ND"]})
    assert (below.y[-1], below.sides[-1], len(absent.y)) == (0.5, -1, 5)


@pytest.mark.parametrize("limits", [[1], [5, 1], ["low", None], [float("nan"), 1], "1"])
def test_detection_limits_are_two_ends_in_order(limits):
    error = refusal(gpengine.fit, {"x": range(4), "y": Y}, "y", detection_limits=limits)
    assert error.errors[0].code == "invalid_field"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("NPK", ["10:10:10", "15:30:15"]),
        ("photoperiod (h)", ["12:12", "14:10"]),
        ("time", ["3M", "6M"]),
    ],
)
def test_a_header_that_does_not_suit_the_cells_leaves_them_no_numbers(header, cells):
    made = dataset({"x": [1, 2, 3, 5], header: cells * 2, "y": Y})
    assert roles(made).get(header) != "numeric"


def test_cells_do_not_overrule_the_unit_of_their_header():
    table = {"x": range(5), "y (ug/L)": [9.8, 7.1, 5.2, "0.5 U", "0.5 U"]}
    assert located(refusal(dataset, table, "y (ug/L)"))[0] == ("incompatible_units", 4, "y (ug/L)")


def test_a_detection_limit_is_no_guess_among_several_units():
    table = {"x": range(4), "y": ["9.8 ng/mL", "4 ng/mL", "310 pg/mL", "BLQ"]}
    assert located(refusal(dataset, table, detection_limits=[200, None])) == [("no_unit", 4, "y")]
    fields = {"detection_limits": [0.2, 50], "units": {"y": "ng/mL"}}
    more = {"x": [5, 6], "y": ["BLQ", "ALQ"]}
    first = dataset(table, **fields)
    assert added(first, more, fields, units={"y": "pg/mL"}).y[-2:].tolist() == [0.2, 50]
    assert added(first, more, fields, detection_limits=[0.1, None]).y[-2:].tolist() == [0.1, 50]


def test_results_above_a_limit_do_not_show_a_bound():
    table = {"x": range(4), "y": [0.2, 0.5, 0.8, ">0.95"]}
    assert dataset(table).schema.target.kind == "amount"


def test_a_column_of_objects_is_refused():
    table = {"on": [{"a": k} for k in range(4)], "y": Y}
    assert refusal(dataset, table, numeric=["on"]).errors[0].code == "not_a_number"

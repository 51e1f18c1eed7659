"""Replicates side by side, columns of errors, a row of units, and runs still to come."""

import numpy as np
import pytest

import gpengine
from gpengine.tables import training_table
from gpengine.tables.export import download_table
from tests.tables.ambiguities.sheets import DOSES, question, readings
from tests.tables.shorthand import added, dataset, located, refusal, roles, warned


def wide(names=("rep 1", "rep 2", "rep 3"), seed=0):
    curve = 100 / (1 + np.array(DOSES) / 3)
    each = np.random.default_rng(seed).normal(curve, 4, (len(names), len(DOSES))).round(1)
    return {"dose": DOSES, **dict(zip(names, each.tolist(), strict=True))}, each


WIDE, EACH = wide()
LONG = dataset({"dose": np.repeat(DOSES, 3), "y": EACH.T.ravel()})
MEAN = {"y": EACH.mean(axis=0).round(1)}


@pytest.mark.parametrize(
    ("table", "fields"),
    [
        (WIDE | MEAN, {}),
        (MEAN | WIDE | {"Streuung": EACH.std(axis=0, ddof=1).round(2), "n": [3] * 8}, {}),
        (wide(["甲", "乙", "丙"])[0] | MEAN, {}),
        (wide(["y_1", "y_2", "y_3"])[0], {}),
        (wide(["Y rep A", "Y rep B", "Y rep C"])[0], {}),
        (WIDE, {"replicate_columns": ["rep 1", "rep 2", "rep 3"]}),
        (WIDE | {"avg": MEAN["y"]}, {"replicate_columns": ["REP 3", "rep 1", "rep 2"]}),
    ],
)
def test_replicates_side_by_side_read_as_the_long_table(table, fields):
    made = dataset(table, **fields)
    assert made.sha256 == LONG.sha256
    assert made.rows.tolist() == np.repeat(np.arange(1, 9), 3).tolist()
    assert gpengine.validate(table, "y", **fields)["n_rows"] == 24


def test_the_means_can_be_fitted_alone():
    (back,) = dataset(WIDE | MEAN).warnings[0].choices
    assert dataset(WIDE | MEAN, **back.fields).y.tolist() == MEAN["y"].tolist()


def test_a_mean_that_leaves_out_a_replicate_is_asked_about():
    table = WIDE | MEAN | {"rep 2": [*WIDE["rep 2"][:-1], 55.0]}
    assert "row 8" in question(table).message
    assert [len(each.y) for each in readings(table)] == [24, 8]


def test_the_factors_of_a_design_are_no_replicates():
    a, b = np.repeat([1.0, 2, 4, 8], 4), np.tile([1.0, 3, 5, 9], 4)
    report = gpengine.validate({"c": [0, 1] * 8, "a": a, "b": b, "y": (a + b) / 2}, "y")
    assert report["n_rows"] == 16


def test_each_replicate_is_read_and_blamed_as_its_own_cell():
    fields = {"replicate_columns": ["a", "b"]}
    table = {"x": [1, 2, 3, 4], "a": [5, None, "<2", None], "b": [6, 4, 2.5, "PENDING"]}
    made = dataset(table, **fields)
    assert (made.y.tolist(), made.sides.tolist()) == ([5, 6, 4, 2, 2.5], [0, 0, 0, -1, 0])
    assert made.untried == ((4.0, None),)
    error = refusal(dataset, table | {"x": [None, 2, 3, 4], "b": [6, "oops", 3, 1]}, **fields)
    assert located(error) == [("missing_value", 1, "x"), ("not_a_number", 2, "b")]
    nothing, _ = readings(table | {"a": ["ND", 4, 3, 2], "b": [6, "ND", 3, 1]}, **fields)
    assert nothing.y[:4].tolist() == [0, 6, 4, 0]


def test_counts_side_by_side_share_their_total():
    table = {"x": [1, 2, 3], "total": [20] * 3, "y 1": [20, 11, 2], "y 2": [20, 9, 3]}
    made = dataset(table)
    assert (made.schema.target.kind, made.trials.tolist()) == ("successes", [20] * 6)


@pytest.mark.parametrize("header", ["dose,y,y,y", "dose,y,,"])
def test_replicates_under_one_header_are_offered(header):
    body = "".join(f"\n{dose},{a},{b},{c}" for dose, a, b, c in zip(DOSES, *EACH, strict=True))
    source = (header + body).encode()
    assert dataset(source, **question(source).choices[0].fields).sha256 == LONG.sha256


def test_added_rows_may_be_wide_or_long_and_are_not_taken_twice():
    first, (more, each) = dataset(WIDE | MEAN), wide(seed=1)
    assert added(first, more).y[24:].tolist() == each.T.ravel().tolist()
    assert added(LONG, more | {"y": each.mean(axis=0)}).sha256 == added(first, more).sha256
    assert len(added(first, {"dose": [5], "y": [40]}).y) == 25
    again = added(first, WIDE | MEAN)
    assert (len(again.y), warned(again)[0][0]) == (24, "duplicate_rows")


def test_a_row_sent_again_replaces_all_its_replicates():
    fields = {"id_column": "id"}
    first = dataset({"id": list("abcdefgh")} | WIDE | MEAN, **fields)
    row = {"id": "b", "dose": 0.1, "rep 1": 90, "rep 2": None, "rep 3": 92}
    grown = added(first, [row], fields)
    assert (grown.y[3:6].tolist(), grown.ids[3:6]) == ([90, 92, EACH[0, 2]], ("b", "b", "c"))


def test_percents_past_their_bounds_are_fitted_as_they_stand():
    table = {"x": range(6), "y %": [-3.2, 8, 50, 98, 106.5, 99]}
    made = dataset(table, "y %")
    assert (made.schema.target.kind, made.y.tolist()) == ("real", table["y %"])
    assert dataset(table, "y %", out_of_range="clip").y.max() == 100
    inside = dataset({"x": range(4), "y %": [8, 50, 98, 99]}, "y %")
    assert added(inside, {"x": [4], "y %": [104]}).schema.target.kind == "real"
    assert question(table | {"y %": [3, 8, 50, 98, 870, 99]}, target="y %").row == 5


ERRORS = [2.1, 1.8, 3.0, 2.2, 14.0, 2.5, 0.9, 1.1]


@pytest.mark.parametrize("header", ["SD", "y SEM", "std. dev.", "±"])
def test_a_column_of_errors_weights_the_rows(header):
    made = dataset({"dose": DOSES} | MEAN | {header: ERRORS, "n": [3, 4] * 4})
    assert (list(roles(made)), made.errors.tolist()) == (["dose"], ERRORS)
    assert dataset(training_table(made)).sha256 == made.sha256
    grown = added(made, [{"dose": 5, "y": 40, header: 3}, {"dose": 6, "y": 35}])
    np.testing.assert_equal(grown.errors[-2:], [3, np.nan])


@pytest.mark.parametrize("header", ["CV %", "dose SD", "variance"])
def test_another_spread_gives_no_weights(header):
    assert dataset({"dose": DOSES} | MEAN | {header: ERRORS}).errors is None


def test_errors_are_checked_and_converted():
    table = {"x": [1, 2, 3], "y": [4, 5, 6], "u": ["200 ug", "0.1 mg", None]}
    made = dataset(table, standard_error="u", units={"y": "mg"})
    np.testing.assert_equal(made.errors, [0.2, 0.1, np.nan])
    error = refusal(dataset, table | {"u": [1, -1, "x"]}, standard_error="u")
    assert located(error) == [("out_of_range", 2, "u"), ("not_a_number", 3, "u")]


BODY = "A,30,6.5,4.1\nA,37,7,6.3\nB,42,7.5,5.2\nB,33,7,4.9\n"


@pytest.mark.parametrize("units", [",°C,-,µmol/min", "-,[°C],,(µmol/min)", "name,C,n/a,µmol/min"])
def test_a_row_of_units_gives_the_columns_theirs(units):
    made = dataset(f"lab,temp,acidity,y\n{units}\n{BODY}".encode())
    assert [each.unit for each in made.schema.by_name.values()] == ["µmol/min", None, "°C", None]
    assert made.sha256 == dataset(f"lab,temp,acidity,y\n{BODY}".encode()).sha256
    grown = added(made, b"lab,temp,acidity,y\n,K,,nmol/min\nA,308.15,7,5500\n")
    assert (grown.x[-1, 1], grown.y[-1]) == (35, 5.5)


def test_a_first_row_of_words_is_not_taken_for_units():
    error = refusal(dataset, f"lab,temp,acidity,y\nA,warm,high,lost\n{BODY}".encode())
    assert {problem.line for problem in error.errors} == {2}


PLAN = {"drug": ["A", "A", "B", "B", "C", "A"], "dose": [1, 2, 1, 2, 1, 3]}
PLAN |= {"y": [5, 3, "PENDING", 4, " tbd", None]}


def test_runs_still_to_come_are_kept_until_their_results_arrive():
    model = gpengine.load(gpengine.fit(PLAN, "y").to_bytes())
    assert (model.describe()["n_rows"], model.describe()["n_untried"]) == (3, 3)
    assert [tuple(row.values()) for row in model.untried] == [("B", 1), ("C", 1), ("A", 3)]
    rows = {"drug": ["C", "D", "B"], "dose": [1, 1, 1], "y": [7, "planned", None]}
    assert [row["drug"] for row in model.update(rows).untried] == ["B", "A", "D"]


def test_an_untried_run_is_known_by_its_id():
    fields = {"id_column": "id"}
    first = dataset(PLAN | {"id": list("abcdef")}, **fields)
    rows = [{"id": "c", "drug": "B", "dose": 1.5, "y": 4}, {"id": "f", "drug": "A", "dose": 4}]
    assert added(first, rows, fields).untried == (("C", 1, "e"), ("A", 4, "f"))


def test_a_lost_result_is_no_untried_run():
    assert dataset(PLAN | {"y": [5, 3, "NA", 4, 2, 1]}).untried == ()


def test_replicates_are_stacked_in_one_unit():
    table = {"x": [1, 2, 3], "y 1": [4000, 3000, 900], "y 2": [4.1, 3.2, "<1"]}
    made = dataset(table, units={"y 1": "ng/mL", "y 2": "ug/mL"})
    assert (made.y.tolist(), made.schema.target.unit) == (
        [4000, 4100, 3000, 3200, 900, 1000],
        "ng/mL",
    )
    grown = added(made, {"x": [4], "y 1": [0.5], "y 2": [0.6]}, units={"y": "ug/mL"})
    assert grown.y[-2:].tolist() == [500, 600]


@pytest.mark.parametrize(
    ("table", "errors"),
    [
        ({"y": ["50 nM", "40 nM", "0.03 uM"], "u": [2, 1, 0.003]}, [2, 1, 3]),
        ({"y": [800, 400, 200], "u": ["5%", "5%", "10%"]}, [40, 20, 20]),
        ({"y": ["80%", "40%", "20%"], "u": ["5%", "5%", "10%"]}, [5, 5, 10]),
    ],
)
def test_an_error_is_on_the_scale_of_its_result(table, errors):
    assert dataset({"x": [1, 2, 3]} | table, standard_error="u").errors == pytest.approx(errors)


def test_replicates_that_share_an_id_can_be_downloaded_and_read_again():
    made = dataset({"id": list("abcdefgh")} | WIDE | MEAN, id_column="id")
    assert dataset(download_table(made), id_column="id").sha256 == made.sha256


def test_untried_rows_are_read_with_the_rest_of_their_table():
    fields = {"numeric": ["on"]}
    first = dataset({"on": ["13/01/2026", "14/01/2026"], "y": [1, 2]}, **fields)
    grown = added(first, {"on": ["01/02/2026", "04/25/2026"], "y": [3, "PENDING"]}, fields)
    assert (grown.x[0, 0] - grown.x[-1, 0], grown.untried[0][0] - grown.x[-1, 0]) == (11, 113)
    planned = added(first, {"on": ["2026-05-01"], "y": ["PENDING"]}, fields)
    assert (len(planned.y), len(planned.untried)) == (2, 1)


@pytest.mark.parametrize("has_mean", [False, True])
def test_reads_at_several_times_are_not_stacked_unasked(has_mean):
    reads = ((EACH + 30).T * [1, 2, 4]).T.round(1)
    table = {"dose": DOSES, **dict(zip(["y 24", "y 48", "y 72"], reads, strict=True))}
    table |= {"y": reads.mean(axis=0).round(2)} if has_mean else {}
    alone, *_, stack = question(table).choices
    assert [len(dataset(table, **each.fields).y) for each in (alone, stack)] == [8, 24]


def test_numbered_factors_are_no_replicates_of_their_mean():
    x1, x2, x3 = (own.ravel() for own in np.meshgrid([1, 2, 3], [1, 2, 3], [0, 5]))
    assert list(roles(dataset({"x1": x1, "x2": x2, "x3": x3, "y": (x1 + x2) / 2}))) == [
        "x1",
        "x2",
        "x3",
    ]


@pytest.mark.parametrize("second", [",1,2,3", ",Rep 1,Rep 2,Rep 3"])
def test_a_row_that_numbers_the_replicates_is_no_result(second):
    rows = (",".join(map(str, row)) for row in zip(DOSES, *EACH.tolist(), strict=True))
    content = "\n".join(["dose,y,,", second, *rows]).encode()
    assert dataset(content, **question(content).choices[0].fields).sha256 == LONG.sha256


def test_the_mean_is_never_one_of_its_own_replicates():
    table = wide(["y 1", "y 2", "y 3"])[0]
    assert dataset(table, replicate_columns=["y"]).sha256 == LONG.sha256


@pytest.mark.parametrize("names", [["y 1", "y 2", "y 3", "y 4"], list("abcd")])
def test_added_rows_may_have_more_replicates(names):
    first = dataset(wide(names[:3])[0] | MEAN)
    more, each = wide(names, seed=1)
    assert len(added(first, more | {"y": each.mean(axis=0).round(1)}).y) == 24 + 32


def test_a_mean_without_its_replicates_is_no_untried_run():
    more = {"dose": [5], "rep 1": [None], "rep 2": [None], "rep 3": [None], "y": [37.5]}
    assert located(refusal(added, dataset(WIDE | MEAN), more))[0][:2] == ("missing_value", 1)

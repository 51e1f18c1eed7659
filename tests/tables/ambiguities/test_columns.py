import numpy as np
import pytest

from tests.tables.ambiguities.sheets import brought_back, columns, doses, question, readings, screen
from tests.tables.shorthand import dataset, roles, warned

SERIES, SCREEN = columns(doses(drugs="AB")), screen()


def noise(sd, count=48):
    return np.random.default_rng(1).normal(0, sd, count)


@pytest.mark.parametrize(
    ("header", "role"),
    [("Compound ID", "categorical"), ("mouse_id", "group"), ("Sample", "group"), ("ID", "group")],
)
def test_ids_that_repeat_are_a_factor_or_a_group(header, role):
    table = {header: np.repeat([1, 2, 3, 4], 12), "dose": SERIES["dose"], "y": SERIES["y"]}
    assert roles(dataset(table))[header] == role


def test_an_id_beside_its_name_is_left_out():
    made = dataset({"Compound no. id": np.repeat(["C1", "C2"], 24)} | SERIES)
    assert len(roles(made)) == 2
    assert [code for code, _ in warned(made)] == ["derived_column"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Rep", [1, 2, 3] * 16),
        ("notes", ["old stock", None, None] * 16),
        ("on", ["2026-01-05", "2026-01-06", "2026-01-07"] * 16),
    ],
)
def test_a_column_that_explains_the_target_is_not_left_out_unasked(header, cells):
    table = SERIES | {header: cells}
    assert header not in roles(dataset(table))
    *used, unused = readings(table | {"y": SERIES["y"] + np.tile([400, 0, 0], 16)})
    are_used = [header in each.schema.by_name for each in (*used, unused)]  # as time, too
    assert are_used == [True] * len(used) + [False]


@pytest.mark.parametrize("header", ["RunOrder", "Run", "Lauf", "Test no."])
def test_a_row_counter_is_no_input(header):
    table = SCREEN | {header: np.random.default_rng(0).permutation(24) + 1}
    assert list(roles(dataset(table))) == ["temp", "pH"]
    assert header in roles(brought_back(table, "column_ignored"))


def test_a_drift_along_the_run_order_is_asked_about():
    order = np.random.default_rng(0).permutation(24) + 1
    assert question(SCREEN | {"RunOrder": order, "y": SCREEN["y"] + 2 * order}).column == "RunOrder"


@pytest.mark.parametrize(("header", "effect"), [("day", 0), ("Tag", 40)])
def test_days_run_from_one_to_n_too(header, effect):
    days = np.arange(1, 25)
    assert header in roles(
        dataset(SCREEN | {header: days, "y": SCREEN["y"] + effect * np.sin(days / 2)})
    )


@pytest.mark.parametrize(
    "copy",
    [
        lambda y: (2.43 * y).round(1),
        lambda y: 150 - y,
        lambda y: np.log10(y).round(3),
        lambda y: (1000 / y).round(2),
    ],
)
def test_a_column_that_restates_the_target(copy):
    table = SCREEN | {"Menge": copy(SCREEN["y"])}
    assert warned(dataset(table)) == [("result_column", "Menge")]
    assert "Menge" in roles(brought_back(table, "result_column"))


def test_a_reading_that_each_plate_scales_its_own_way():
    plate = np.tile([1, 2, 3], 16)
    raw = (SERIES["y"] * np.array([0, 9.1, 15.3, 4.4])[plate] + 50 * plate).round()
    assert warned(dataset(SERIES | {"plate": plate, "roh": raw})) == [("result_column", "roh")]


@pytest.mark.parametrize("second", ["tot", "all"])
def test_the_parts_of_a_share(second):
    rng = np.random.default_rng(0)
    total = rng.integers(180, 260, 48)
    live = rng.binomial(total, SERIES["y"] / 1100)
    table = SERIES | {"lebend": live, second: total if second == "all" else total - live}
    assert list(roles(dataset(table | {"y": (100 * live / total).round(1)}))) == ["drug", "dose"]


def test_the_setting_in_a_formula_stays():
    loading = np.random.default_rng(2).uniform(1, 2, 24).round(3)
    made = dataset(SCREEN | {"loading": loading, "per_mol": (SCREEN["y"] / loading).round(1)})
    assert list(roles(made)) == ["temp", "pH", "loading"]


def test_the_readings_of_a_mean():
    each = {name: (SERIES["y"] + np.roll(noise(20), k)).round(1) for k, name in enumerate("uvw")}
    table = SERIES | each | {"y": np.mean(list(each.values()), axis=0).round(1)}
    assert list(roles(dataset(table))) == ["drug", "dose"]


def test_the_count_of_failures():
    alive = np.random.default_rng(0).binomial(20, SERIES["y"] / 1100)
    made = dataset(SERIES | {"y": alive, "total": [20] * 48, "tot": 20 - alive})
    assert list(roles(made)) == ["drug", "dose"]


def test_a_label_that_restates_the_target():
    verdicts = np.where(SERIES["y"] > 500, "hoch", "tief")
    assert question(SERIES | {"Klasse": verdicts}).column == "Klasse"
    made = dataset(SERIES | {"Klasse": verdicts, "y": (SERIES["y"] > 500) * 1})
    assert warned(made) == [("result_column", "Klasse")]


def test_the_target_at_another_time():
    table = {"drug": SERIES["drug"], "dose": SERIES["dose"], "size_48h": SERIES["y"]}
    earlier = (SERIES["y"] + noise(60)).round(1)
    assert warned(dataset(table | {"size_24h": earlier}, "size_48h")) == [
        ("result_column", "size_24h")
    ]
    assert question(table | {"size_0h": noise(9) + 90}, target="size_48h").column == "size_0h"


@pytest.mark.parametrize("table", [SERIES, SCREEN])
def test_another_readout(table):
    second = (3 * table["y"] + noise(0.6 * table["y"].std(), len(table["y"]))).round(1)
    without, used = readings(table | {"glow": second})
    assert ("glow" in roles(without), "glow" in roles(used)) == (False, True)
    assert warned(dataset(table | {"luminescence": second})) == [("result_column", "luminescence")]
    assert "glow" in roles(dataset(table | {"glow": second}, features="glow"))


def test_a_covariate_and_a_standard_curves_concentration_stay():
    assert dataset(SERIES | {"body weight": (25 + noise(2)).round(1)}).warnings == ()
    run = np.tile([1, 2, 3], 16)
    line = (0.02 * SERIES["dose"] * (1 + run / 10) + 0.05 + noise(0.002)).round(3)
    assert list(roles(dataset({"run": run, "dose": SERIES["dose"], "A450": line}, "A450"))) == [
        "run",
        "dose",
    ]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("log dose", np.log10(SERIES["dose"].clip(1e-9)).round(2) * (SERIES["dose"] > 0)),
        ("dose_nM", SERIES["dose"] * 1000),
        ("label", [f"{dose:g} uM" for dose in SERIES["dose"]]),
    ],
)
def test_an_input_that_restates_another(header, cells):
    table = SERIES | {header: cells}
    assert warned(dataset(table)) == [("derived_column", header)]
    assert header in roles(brought_back(table, "derived_column"))


def test_a_product_of_inputs_is_derived_but_a_mixtures_parts_are_not():
    hours = np.tile([2, 6, 24], 16)
    made = dataset(SERIES | {"exposure": SERIES["dose"] * hours, "hours": hours})
    assert warned(made) == [("derived_column", "exposure")]
    parts = (100 * np.random.default_rng(0).dirichlet([1, 1, 1], 24)).round(1)
    blend = dict(zip("abc", parts.T, strict=True)) | {"y": parts @ [3, 1, 2] + noise(9, 24)}
    assert dataset(blend).warnings == ()


def test_a_total_that_may_be_a_setting():
    table = {"total_lipid": [50, 100, 200, 400], "size": [10, 17, 25, 33]}
    table |= {"temp": [20, 30, 30, 20]}
    kinds = [made.schema.target.kind for made in readings(table, target="size")]
    assert kinds == ["amount", "successes"]


def test_a_total_under_any_name_is_asked_about_if_counts_reach_it():
    table = {"x": range(5), "eingesetzt": [20, 20, 25, 20, 25], "y": [20, 20, 19, 7, 2]}
    assert readings(table)[1].schema.target.trials == "eingesetzt"


def test_one_count_above_its_total():
    table = {"x": range(5), "total": [5, 6, 8, 8, 6], "y": [2, 30, 4, 5, 1]}
    assert question(table).row == 2
    counts, amounts = readings(table)
    assert (counts.trials.tolist(), amounts.trials) == ([5, 8, 8, 6], None)


def test_a_percent_that_never_passes_one():
    table = {"x": range(3), "Viability %": [0.98, 0.6, 0.2]}
    kinds = [made.schema.target.kind for made in readings(table, target="Viability %")]
    assert kinds == ["fraction", "percent"]

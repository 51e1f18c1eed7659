"""Every row that is suggested or designed meets the constraints, checked by plain arithmetic."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import gpengine
from gpengine.tables.mixtures import constant_sums
from tests.campaigns.simulated import PARTS, PLAIN, blends


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(blends(), "y", **PLAIN)


def refusal(call, *given, **fields):
    with pytest.raises(gpengine.InputError) as raised:
        call(*given, **fields)
    return raised.value.errors[0]


@pytest.mark.parametrize("goal", ["maximize", "minimize", "explore", 60])
def test_whole_numbers_and_the_sum_are_inferred(model, goal):
    batch = model.suggest(12, goal=goal)
    rows = pd.DataFrame(batch.rows)
    assert (rows[PARTS].sum(axis=1) == 100).all()
    assert not (rows[[*PARTS, "cycles", "stirred"]] % 1).any(axis=None)
    assert (rows.ph == rows.ph.round(2)).all()
    assert not rows.duplicated().any()
    inferred = [w.column or w.value for w in batch.warnings if w.code == "constraint_inferred"]
    assert inferred == [100, *PARTS, "cycles", "stirred"]


def test_what_is_inferred_can_be_lifted(model):
    rows = pd.DataFrame(model.suggest(6, goal="explore", sums=[], steps={"cycles": 0}).rows)
    assert (rows[PARTS].sum(axis=1) != 100).any()
    assert (rows.cycles % 1).any()


def test_the_best_blend_is_found(model):
    (best,) = model.best().conditions
    assert (best.row["a"], best.row["c"]) == pytest.approx((30, 70), abs=12)
    assert (best.row["cycles"], best.row["stirred"]) == (3, 1)
    assert best.mean == model.predict(best.row).mean[0]


@pytest.mark.parametrize("goal", ["maximize", "explore"])
def test_every_kind_of_constraint_at_once(model, goal):
    batch = model.suggest(
        10,
        goal=goal,
        steps=dict.fromkeys(PARTS, 5) | {"ph": [6, 7.4]},
        sums=[{"weights": {"a": 2, "c": 1}, "max": 110}],
        at_most=[{"columns": PARTS, "nonzero": 3}],
        exclude=[{"solvent": "THF", "cycles": [3, None]}],
        same_in_batch=["ph", "stirred"],
    )
    rows = pd.DataFrame(batch.rows)
    assert len(rows.drop_duplicates()) == 10
    assert (rows[PARTS].sum(axis=1) == 100).all()
    assert not (rows[PARTS] % 5).any(axis=None)
    assert (2 * rows.a + rows.c <= 110).all()
    assert (rows[PARTS] == 0).any(axis=1).all()
    assert not ((rows.solvent == "THF") & (rows.cycles >= 3)).any()
    assert set(rows.ph) in ({6}, {7.4})
    assert rows.stirred.nunique() == 1


def test_candidates_are_held_to_the_stated_constraints(model):
    offered = blends(40, seed=1).drop(columns="y")
    batch = model.suggest(
        4, candidates=offered, exclude=[{"stirred": 1}], same_in_batch=["solvent"]
    )
    chosen = offered.iloc[[each.candidate - 1 for each in batch]]
    assert (set(chosen.stirred), chosen.solvent.nunique()) == ({0}, 1)


def test_constraints_in_conflict_are_named_and_no_others(model):
    sums = [{"columns": ["a"], "min": 40}, {"columns": ["cycles"], "max": 4}]
    sums.append({"columns": ["a", "b"], "max": 30})
    found = refusal(model.suggest, sums=sums)
    assert found.code == "infeasible"
    assert [f"number {k}" in found.message for k in (1, 2, 3)] == [True, False, True]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"steps": {"solvent": 1}}, "invalid_field"),
        ({"steps": {"ph": -1}}, "invalid_field"),
        ({"steps": {"ph": 20}}, "infeasible"),
        ({"sums": [{"columns": ["a", "b"]}]}, "invalid_field"),
        ({"sums": [{"columns": ["a", "e"], "equals": 1}]}, "unknown_column"),
        ({"sums": [{"columns": ["a"], "max": 50}] * 101}, "too_many_constraints"),
        ({"at_most": [{"columns": PARTS, "nonzero": 0}]}, "infeasible"),
        ({"exclude": [{"solvent": "water"}]}, "unknown_label"),
        ({"exclude": [{"solvent": ["THF", "DMF"]}]}, "infeasible"),
        ({"fixed": {"a": 70, "b": 70}}, "infeasible"),
        ({"candidates": "untried"}, "too_few_candidates"),
    ],
)
def test_a_faulty_constraint_is_refused(model, fields, code):
    assert refusal(model.suggest, **fields).code == code


def test_a_sum_is_found_among_other_columns_and_not_by_chance():
    rng = np.random.default_rng(0)
    parts, others = (100 * rng.dirichlet(np.ones(3), 20)).round(1), rng.uniform(0, 50, (20, 2))
    x = np.column_stack([parts[:, 0], others[:, 0], parts[:, 1:], others[:, 1]])
    assert [(own.tolist(), total) for own, total in constant_sums(x)] == [([0, 2, 3], 100)]
    assert not any(list(constant_sums(rng.uniform(90, 100, (6, 5)))) for _ in range(200))


@pytest.mark.parametrize("seed", range(12))
def test_a_design_exists_just_when_some_row_of_the_grid_meets_the_constraints(seed):
    rng, grid = np.random.default_rng(seed), np.array(list(product(range(9), repeat=4)))
    weights, total, most = rng.integers(2, 12, 4), int(rng.integers(20, 150)), 1 + seed % 3
    allowed = grid[(grid @ weights == total) & (np.count_nonzero(grid, axis=1) <= most)].tolist()
    asked = {
        "steps": dict.fromkeys(PARTS, 1),
        "sums": [{"weights": dict(zip(PARTS, weights, strict=True)), "equals": total}],
        "at_most": [{"columns": PARTS, "nonzero": most}],
    }
    bounds = dict.fromkeys(PARTS, (0, 8))
    if allowed:
        assert list(gpengine.design(bounds, 1, **asked)[0].values()) in allowed
    else:
        assert refusal(gpengine.design, bounds, 1, **asked).code == "infeasible"


def test_a_design_fills_the_space_as_a_whole_and_each_column():
    x = pd.DataFrame(gpengine.design(dict.fromkeys(PARTS, (0, 1)), 16)).to_numpy()
    cubes = [qmc.LatinHypercube(4, seed=seed).random(16) for seed in range(20)]
    assert qmc.geometric_discrepancy(x) > np.median(list(map(qmc.geometric_discrepancy, cubes)))
    assert np.diff(np.sort(x, axis=0), axis=0).max() < 3 / 16


def test_a_design_balances_labels_and_spreads_a_wide_range_by_its_log():
    bounds = {"dose": [0.01, 100], "medium": ["A", "B", "C"], "hours": [1, 4, 24]}
    rows = pd.DataFrame(gpengine.design(bounds, 12, fixed={"lab": "X"}))
    assert rows.medium.value_counts().between(3, 5).all()
    assert (set(rows.hours), set(rows.lab)) == ({1, 4, 24}, {"X"})
    assert 4 <= (rows.dose < 1).sum() <= 8
    assert refusal(gpengine.design, {"medium": ["A", "B"]}, 3).code == "too_few_candidates"


@pytest.mark.parametrize("seed", range(4))
def test_exploring_works_from_two_rows(seed):
    model = gpengine.fit({"a": [1, 5.5], "b": [2.5, 3], "y": [1, 2.2]}, "y")
    rows = pd.DataFrame(model.suggest(4, goal="explore", bounds={"a": [0, 10]}, seed=seed).rows)
    assert np.ptp(rows.a) > 5


def test_a_run_is_no_near_copy_and_a_repeat_says_so():
    x = np.linspace(0, 1, 9)
    model = gpengine.fit({"x": x, "y": 10 * x + np.random.default_rng(0).normal(0, 1, 9)}, "y")
    batch = model.suggest(4, pending={"x": [0.96]})
    for each in batch:
        gap = np.abs(x - each.row["x"]).min()
        assert [w.code for w in each.warnings] == ["repeat"] * int(gap == 0)
        assert gap == 0 or gap > 0.015
    assert np.diff(sorted([0.96, *(row["x"] for row in batch.rows)])).min() > 0.015


def test_the_sheet_of_blends_gets_blends(real_tables):
    model = gpengine.fit(real_tables.parent / "sheets" / "blend.csv", "recovery")
    rows = pd.DataFrame(model.suggest(5).rows)
    assert (rows.filter(like="medium").sum(axis=1) == 100).all()
    assert set(rows.cycles) <= set(range(9))
    assert set(rows.stirred) <= {0, 1}


@pytest.mark.parametrize(
    ("own", "total"),
    [
        ({"weights": {"a": 1, "b": -2}, "equals": 0}, 100),
        ({"columns": ["a", "b"], "equals": 40}, 100),
        ({"columns": PARTS, "equals": 90}, 90),
    ],
)
def test_only_another_total_replaces_the_inferred_one(model, own, total):
    assert (pd.DataFrame(model.suggest(3, sums=[own]).rows)[PARTS].sum(axis=1) == total).all()


def test_a_batch_shares_values_that_leave_room_for_it(model):
    fixed, few = {"ph": 7, "solvent": "THF", "stirred": 1}, [{"columns": PARTS, "nonzero": 2}]
    assert len(model.suggest(4, fixed=fixed, at_most=few, same_in_batch=["cycles", "a"])) == 4


def test_a_design_keeps_codes_and_refuses_a_list_for_a_name():
    bounds = dict.fromkeys("ab", (0, 100))
    assert gpengine.design(bounds, 1, fixed={"lot": "007"})[0]["lot"] == "007"
    faulty = [{"columns": [["a"], "b"], "weights": [1, 2], "equals": 100}]
    assert refusal(gpengine.design, bounds, 3, sums=faulty).code == "invalid_field"


def test_a_design_has_a_blank_column_for_each_result():
    rows = gpengine.design({"temp": [30, 40]}, 3, results=["grams"])
    assert [(list(row), row["grams"]) for row in rows] == [(["temp", "grams"], None)] * 3
    with pytest.raises(gpengine.InputError, match="once"):
        gpengine.design({"temp": [30, 40]}, 3, results=["Temp"])

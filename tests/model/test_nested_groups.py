"""Simulated plates within runs within labs, through every kind of question."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from gpengine.tables import row_model

PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant", "kind": "real"}
FULL = {"lab": "C", "run": "r4", "plate": "p09", "dose": 2}


def plates():
    rng = np.random.default_rng(0)
    plate, dose = np.repeat(np.arange(12), 5), np.tile(np.arange(5.0), 12)
    y = 3 * (plate // 4) + rng.normal(0, 0.3, 6)[plate // 2] - dose + rng.normal(0, 0.1, 60)
    names = {
        "lab": ["ABC"[p // 4] for p in plate],
        "run": [f"r{p // 2}" for p in plate],
        "plate": [f"p{p:02}" for p in plate],
    }
    return pd.DataFrame(names | {"dose": dose, "y": y})


def fit(table, **fields):
    groups = [name for name in table if name not in ("dose", "y")]
    return gpengine.fit(table, "y", groups=groups, **PLAIN | fields)


def nested_in(model):
    return {f["column"]: f["nested_in"] for f in model.describe()["features"] if "nested_in" in f}


@pytest.fixture(scope="module")
def model():
    return gpengine.load(fit(plates()).to_bytes())


def test_each_group_names_the_finest_around_it_until_added_rows_cross_them(model):
    assert nested_in(model) == {"run": "lab", "plate": "run"}
    crossed = model.update([FULL | {"lab": "A", "y": 0}], include_rows=[1])
    assert nested_in(crossed) == {"plate": "run"}
    assert row_model(model.schema).model_json_schema()["required"] == ["plate", "dose"]


@pytest.mark.parametrize("asked", [{}, {"average_over": ["lab", "run"]}])
@pytest.mark.parametrize("rows", [{"plate": "p09", "dose": 2}, b"plate,dose\np09,2\n"])
def test_the_inner_level_brings_the_outer_ones(model, rows, asked):
    assert model.predict(rows, **asked).to_rows() == model.predict(FULL).to_rows()
    draws = model.sample(rows, 3, seed=0, **asked).samples
    assert draws.tolist() == model.sample(FULL, 3, seed=0).samples.tolist()


def test_a_new_inner_level_brings_none(model):
    with pytest.raises(gpengine.InputError, match="'run' has no value"):
        model.predict({"plate": "new", "dose": 2}, allow_new_groups=True)


@pytest.mark.parametrize(
    "row", [FULL | {"run": "r0", "lab": "A"}, FULL | {"run": "r0", "lab": None}]
)
def test_a_pair_that_contradicts_the_table_is_an_error_or_a_new_level(model, row):
    with pytest.raises(gpengine.InputError, match="'p09' belongs to run 'r4'") as refusal:
        model.predict(row)
    assert [(e.code, e.row, e.column) for e in refusal.value.errors] == [
        ("wrong_group", 1, "plate")
    ]
    renewed, new = (
        model.predict(each, allow_new_groups=["plate"]) for each in (row, row | {"plate": "new"})
    )
    assert (renewed.mean, renewed.sd) == (new.mean, new.sd)
    assert [warning.code for warning in renewed.warnings] == ["new_group"]


def test_solve_and_compare_follow_the_inner_level(model):
    (whole,) = model.solve("dose", 4, fixed={"lab": "C", "run": "r4", "plate": "p09"})
    (alone,) = model.solve("dose", 4, fixed={"plate": "p09"}, average_over=["lab"])
    each = model.solve("dose", 4, by=["plate"], fixed={"lab": "C"})
    assert [found.row["plate"] for found in each] == ["p08", "p09", "p10", "p11"]
    assert whole.median == alone.median == each[1].median == pytest.approx(2, abs=0.6)
    gap = model.compare({"plate": "p09"}, {"plate": "p00"}, fixed={"dose": 2})
    assert gap.mean == pytest.approx(6, abs=0.8)


def test_suggestions_keep_to_pairs_that_exist(model):
    known = set(plates()[["lab", "run"]].itertuples(index=False, name=None))
    runs = {"run": ["r0", "r3", "r5"]}
    for asked in (
        {"fixed": {"run": "r3"}},
        {"bounds": runs},
        {"bounds": runs | {"lab": ["A", "B"]}},
        {"bounds": runs, "fixed": {"lab": "A"}, "goal": "explore"},
        {"candidates": runs | {"dose": [1, 1, 1]}},
    ):
        batch = model.suggest(3, **asked)
        assert {(row["lab"], row["run"]) for row in batch.rows} <= known
        assert [
            warning.column for warning in batch.warnings if warning.code == "averaged_over"
        ] == ["plate"]
    with pytest.raises(gpengine.InputError, match="No 'run' in `bounds`"):
        model.suggest(bounds={"run": ["r0"]}, fixed={"lab": "C"})


def heights(figure):
    return [trace.y for trace in figure.data if trace.mode == "lines"]


def test_plots_draw_each_run_in_its_own_lab(model):
    alone, whole = (model.plot(fixed=f) for f in ({"run": "r4"}, {"run": "r4", "lab": "C"}))
    assert alone.to_json() == whole.to_json()
    within = model.plot(by="run", fixed={"lab": "C"})
    assert set(heights(within)) < set(heights(model.plot(by="run")))
    assert [note.text for note in within.layout.annotations[:2]] == [
        "<b>run r4</b>",
        "<b>run r5</b>",
    ]
    with pytest.raises(gpengine.InputError, match="nested"):
        model.plot("surface", column="lab", second="run")


def test_a_group_with_one_level_is_never_averaged_over():
    model = fit(plates().query("lab == 'C'").drop(columns="plate"))
    row = {"run": "r4", "dose": 2}
    assert model.predict(row, average_over=["lab"]).to_rows() == model.predict(row).to_rows()
    assert model.plot().layout.meta["fixed"] == {"lab": "C"}
    with pytest.raises(gpengine.InputError, match="'lab' is 'C' in every training row"):
        model.compare({"lab": "C"}, {"lab": "D"}, fixed=row, allow_new_groups=True)


def test_groups_that_pair_one_to_one_each_bring_the_other():
    model = fit(plates().query("run in ('r0', 'r2', 'r4')").drop(columns="plate"))
    assert nested_in(model) == {"run": "lab"}
    rows = [{"lab": "C", "run": "r4"}, {"lab": "C"}, {"run": "r4"}, {"lab": "C", "run": "next"}]
    forecast = model.predict([row | {"dose": 2} for row in rows], allow_new_groups=True)
    assert forecast.mean[:3] == pytest.approx([forecast.mean[0]] * 3)
    assert [(w.row, w.column) for w in forecast.warnings] == [(4, "run")]


def test_an_imputed_level_never_overrides_or_contradicts_a_given_one():
    model = fit(plates(), missing="impute")
    assert model.predict({"plate": "p09", "dose": 2}).to_rows() == model.predict(FULL).to_rows()
    with pytest.raises(gpengine.InputError, match="'plate' has no value"):
        model.predict(FULL | {"plate": None})


def test_valproates_experiment_needs_no_lab(real_tables):
    model = gpengine.fit(real_tables / "valproate_six_labs.csv", "viability", **PLAIN)
    fixed = {"experiment": "exp_13"}
    (found,) = model.solve("conc", 0.5, relative=True, fixed=fixed, average_over=["lab"])
    assert found.median == pytest.approx(0.004, rel=0.3)

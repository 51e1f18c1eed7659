"""Levels that have no result yet."""

import pandas as pd
import pytest

import gpengine
from tests.campaigns.simulated import SIZES, ligands
from tests.curves.simulated import left, series

TABLE = ligands()
TRIED, BEST = TABLE[TABLE.ligand != "L3"], TABLE[TABLE.ligand == "L3"]
DESCRIPTORS = {"ligand": {name: {"size": size} for name, size in SIZES.items()}}


def test_a_declared_level_gets_a_wide_forecast_and_any_other_is_refused():
    model = gpengine.fit(TRIED, "y", levels={"ligand": list(SIZES)})
    found = model.predict([{"ligand": name, "temp": 60} for name in ("L3", "L4")])
    assert [(w.code, w.row) for w in found.warnings] == [("untried_level", 1)]
    assert found.sd[0] > 5 * found.sd[1]
    assert model.suggest()[0].row["ligand"] == "L3"
    with pytest.raises(gpengine.InputError, match="Unknown ligand"):
        model.predict({"ligand": "L9", "temp": 60})
    assert model.update(BEST).predict(BEST).warnings == ()


def in_a_column():
    table = TABLE.assign(size=TABLE.ligand.map(SIZES), y=TABLE.y.where(TABLE.ligand != "L3"))
    return gpengine.fit(table, "y")


@pytest.mark.parametrize(
    "fit", [in_a_column, lambda: gpengine.fit(TRIED, "y", descriptors=DESCRIPTORS)]
)
def test_descriptors_inform_an_untried_level(fit):
    model = gpengine.load(fit().to_bytes())
    found, bare = (
        own.predict(BEST) for own in (model, gpengine.fit(TRIED, "y", levels={"ligand": ["L3"]}))
    )
    assert (abs(found.mean - BEST.y) < abs(bare.mean - BEST.y) / 2).all()
    assert ((found.lower < BEST.y) & (found.upper > BEST.y)).all()
    assert model.suggest()[0].row["ligand"] == "L3"
    assert model.update(BEST.assign(size=4.5)).predict(BEST).warnings == ()


def test_a_suggestion_has_its_levels_own_descriptor():
    model = in_a_column()
    assert all(row["size"] == SIZES[row["ligand"]] for row in model.suggest(8, goal="explore").rows)
    assert all(row["size"] <= 3 for row in model.suggest(3, bounds={"size": [0, 3]}).rows)
    assert model.suggest(candidates="untried")[0].row == model.untried[2]


def test_a_level_with_no_descriptor_is_warned_of():
    some = {"ligand": dict(list(DESCRIPTORS["ligand"].items())[:-1])}
    (warning,) = gpengine.validate(TRIED, "y", descriptors=some)["warnings"]
    assert (warning["code"], "'L7'" in warning["message"]) == ("descriptors_missing", True)
    alike = {"ligand": {name: {"size": 1} for name in SIZES}}
    assert "alike" in gpengine.validate(TRIED, "y", descriptors=alike)["warnings"][0]["message"]


def test_the_sheet_of_a_campaign_under_way(real_tables):
    model = gpengine.fit(real_tables.parent / "sheets" / "pending_campaign.csv", "yield")
    near, far = model.predict(
        {"ligand": ["P5", "P8"], "solvent": ["DMF"] * 2, "temp_c": [100] * 2}
    ).mean
    assert near > far
    assert model.suggest(candidates="untried")[0].row["ligand"] == "P5"


def test_a_descriptor_outlasts_a_slip_and_a_level_that_lacks_it():
    table = TABLE.assign(size=TABLE.ligand.map(SIZES))
    model = gpengine.fit(table, "y", levels={"ligand": ["L9"]})
    model = model.update({"ligand": ["L0"], "temp": [50], "size": [1.1], "y": [12]})
    assert {"descriptors_missing", "descriptor_differs"} <= {w.code for w in model.warnings}
    rows = model.suggest(8, goal="explore", bounds={"ligand": list(SIZES)}).rows
    assert all(row["size"] == SIZES[row["ligand"]] for row in rows)
    assert (
        model.plot(column="temp", fixed={"ligand": "L1"}).layout.meta["fixed"].get("size", 2) == 2
    )


def test_an_untried_drug_of_a_screen_can_be_explained():
    table = pd.concat(
        series(lambda d, k=k: left(d, 40 * k), seed=k).assign(drug=f"D{k}") for k in (1, 2, 3)
    )
    model = gpengine.fit(table, "y", levels={"drug": ["D4"]})
    assert model.describe()["fit"]["curves"]
    assert not any(run.weight for run in model.explain({"drug": "D4", "dose": 50}).runs)

"""Which tables get curves, and that a model of curves does all that another does."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from tests.curves.simulated import DOSES, holds, left, plates, series

ROW = {"plate": "P0", "drug": "K-101", "dose": 40}


def has_curves(table, **fields):
    return gpengine.fit(table, "y", **fields).describe()["fit"]["curves"]


def test_the_evidence_or_the_request_can_choose_a_gaussian_process():
    falling = series(lambda dose: left(dose, 100))
    assert has_curves(falling)
    assert not has_curves(falling, monotone={"dose": "none"})
    assert not has_curves(falling.rename(columns={"dose": "hours"}))
    assert not has_curves(series(np.sin, np.linspace(0, 20, 40), 1))
    assert not has_curves(series(lambda dose: 2 * dose, np.arange(8), 2))
    assert not has_curves(series(lambda dose: np.sin(2 * np.log(dose)), np.logspace(0, 5, 40), 1))


def test_the_controls_are_inferred_with_a_way_back(screen):
    dose = screen.describe()["dose"]
    assert (dose["vehicle"], dose["blank"]) == ({"drug": "DMSO"}, {"drug": "blank"})
    (warning,) = [each for each in screen.warnings if each.code == "vehicle_inferred"]
    found = gpengine.validate(plates(), "signal", **warning.choices[0].fields)
    assert [each["code"] for each in found["warnings"]] == ["blank_inferred"]


@pytest.mark.parametrize(
    "respelled",
    [
        lambda t: t.replace({"DMSO": "Lösemittel", "blank": "Medium only"}),
        lambda t: t.assign(dose=t.dose.where(t.dose > 0)),
        lambda t: t.assign(dose=t.dose.where(t.drug != "DMSO", 0.1)),
        lambda t: t.assign(dose=t.dose.astype(object).where(t.dose > 0, "Control")),
    ],
)
def test_controls_are_found_however_they_are_written(respelled):
    found = gpengine.validate(respelled(plates()), "signal")
    assert found["valid"]
    assert {"vehicle_inferred", "blank_inferred"} <= {each["code"] for each in found["warnings"]}


def test_a_positive_control_is_no_vehicle():
    table = plates().query("drug != 'DMSO'").replace({"blank": "pos control"})
    assert "vehicle_inferred" not in str(gpengine.validate(table, "signal")["warnings"])


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"vehicle": {"drug": "DMS"}}, "unknown_label"),
        ({"vehicle": {"plate": "P0"}}, "unknown_column"),
        ({"vehicle": {"drug": "DMSO"}, "blank": {"drug": "dmso"}}, "conflicting_options"),
        ({"monotone": {"drug": "decreasing"}}, "unknown_column"),
        ({"mean": "hill", "ignore": ["dose"]}, "conflicting_options"),
    ],
)
def test_fields_that_do_not_suit_the_table_are_refused(fields, code):
    assert gpengine.validate(plates(), "signal", **fields)["errors"][0]["code"] == code


def test_no_dose_of_any_drug_is_the_vehicle_on_that_plate(screen):
    rows = {"plate": ["P1"] * 2, "drug": ["DMSO", "K-101"], "dose": [0, 0]}
    vehicle, drug = screen.sample(rows, n_samples=20, seed=0).samples.T
    np.testing.assert_allclose(vehicle, drug)


def test_forecasts_agree_with_draws(screen):
    for row in (ROW, ROW | {"plate": "new"}):
        found = screen.predict(row, allow_new_groups=True, coverage=0.8, threshold=14_000)
        asked = {"include_noise": True, "seed": 0, "allow_new_groups": True}
        draws = screen.sample(row, n_samples=8_000, **asked).samples[:, 0]
        assert np.mean((draws > found.lower) & (draws < found.upper)) == pytest.approx(
            0.8, abs=0.03
        )
        assert np.mean(draws >= 14_000) == pytest.approx(found.p_at_least[0], abs=0.03)


def test_new_results_fall_within_their_intervals(screen):
    check = screen.predict(plates(seed=1), check=True, coverage=0.8).check
    assert 0.1 < check.flagged / check.checked < 0.3


def test_it_is_saved_whole_and_takes_more_rows(screen):
    loaded = gpengine.load(screen.to_bytes())
    assert loaded.potency() == screen.potency()
    more = plates(gains=[0.6], seed=2).assign(plate="P2")
    (found,) = loaded.update(more).potency(fixed={"drug": "K-207", "plate": "P2"})
    assert holds(found.ic, 350)
    assert holds(found.baseline, 16_000)


def test_the_other_questions_are_answered(screen):
    gap = screen.compare({"drug": "K-330"}, {"drug": "K-101"}, fixed={"plate": "P0", "dose": 300})
    assert gap.lower < 20_000 * (left(300, 2_200) - left(300, 40)) < gap.upper
    (best,) = screen.suggest(1, goal=14_000, fixed={"plate": "P0", "drug": "K-330"})
    assert best.row["dose"] == pytest.approx(2_200, rel=0.3)
    assert screen.explain(ROW).runs[0].row["drug"] == "K-101"


def test_the_diagnostics_hold_out_doses_and_find_a_wild_well(tmp_path):
    table = plates()
    table.loc[20, "signal"] += 9_000
    model = gpengine.fit(table, "signal")
    found = model.diagnostics()
    assert [each["row"] for each in found.outliers] == [21]
    assert 0.8 < found.cross_validation["coverage"] < 0.98
    assert found.cross_validation["crps"] < found.baselines["linear"]["crps"] / 3
    model.save_report(tmp_path / "report.html")
    assert "<h2>Potency</h2>" in (tmp_path / "report.html").read_text("utf-8")


def test_each_panel_has_its_own_plates_controls_and_its_ic50(screen):
    figure = screen.plot()
    titles = [each.text for each in figure.layout.annotations]
    assert titles[:2] == ["<b>K-101, plate P0</b>", "<b>K-207, plate P1</b>"]
    second = {each.name: each for each in figure.data if each.xaxis == "x2"}
    assert np.mean(second["Vehicle"].y) == pytest.approx(40_000, rel=0.02)
    assert np.mean(second["Blank"].y) == pytest.approx(4_000, rel=0.2)
    assert second["IC50"].x[0] == pytest.approx(350, rel=0.15)
    assert second["Forecast"].y[0] == pytest.approx(40_000, rel=0.02)


def test_labs_that_differ_in_potency_each_get_their_own():
    ic50s = {"A": 60, "B": 100, "C": 400, "D": 150}
    table = pd.concat(
        series(lambda dose, own=own: left(dose, own), DOSES, 2, seed=own).assign(lab=lab)
        for lab, own in ic50s.items()
    )
    model = gpengine.fit(table, "y")
    assert all(holds(each.ic, ic50s[each.row["lab"]]) for each in model.potency(coverage=0.99))
    (new,) = model.potency(fixed={"lab": "E"}, allow_new_groups=True)
    assert new.ic.lower < 60 < 400 < new.ic.upper


def test_valproates_curves_do_not_wiggle(real_tables):
    table = pd.read_csv(real_tables / "valproate_six_labs.csv")
    model = gpengine.fit(table, "viability")
    for name, own in table.groupby("experiment"):
        doses = np.geomspace(own.conc[own.conc > 0].min(), own.conc.max(), 60)
        means = model.predict({"experiment": [name] * 60, "conc": doses}).mean
        assert (means - np.minimum.accumulate(means)).max() < 0.01


def test_all_or_nothing_counts_beside_another_number_get_real_intervals_too():
    doses = np.repeat([0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2], 3)
    table = pd.concat(
        pd.DataFrame({"dose": doses, "hours": hours, "total": 10, "y": 10 * (doses < lethal)})
        for hours, lethal in ((24, 1), (48, 0.5))
    )
    rows = {"dose": [0, 3.2], "hours": [48, 48]}
    found = gpengine.fit(table, "y").predict(rows, include_noise=False)
    assert 0.75 < found.lower[0] < 0.99
    assert 0.01 < found.upper[1] < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_two_steep_steps_that_plates_share_are_found(seed):
    rng, doses = np.random.default_rng(seed), np.append(0, np.logspace(-2, 2.5, 10))
    shifted = doses / np.exp(rng.normal(0, 0.12, (6, 1)))
    truth = (0.6 * left(shifted, 2, 3) + 0.4 * left(shifted, 20, 3)).ravel()
    at = {"plate": np.repeat(list("ABCDEF"), len(doses)), "dose": np.tile(doses, 6)}
    slipped = (truth * (1 + rng.normal(0, 0.02, len(truth)))).repeat(4)
    y = slipped + (0.015 + 0.05 * slipped) * rng.standard_normal(len(slipped))
    table = {name: own.repeat(4) for name, own in at.items()} | {"y": y}
    found = gpengine.fit(table, "y", mean="hill", kind="real").predict(at, include_noise=False)
    assert np.sqrt(np.mean((found.mean - truth) ** 2)) < 0.02

"""`potency` on simulated tables, against the figures of their true curves."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from gpengine.model.answer_tables import answer_table
from gpengine.model.questions import QUESTIONS
from tests.curves.simulated import DOSES, IC50S, SLOPE, codes, holds, left, series


def potency(table, **fields):
    return gpengine.fit(table, "y", **fields).potency()[0]


def test_raw_signals_on_plates_of_different_brightness_give_the_true_figures(screen):
    found = {
        each.row["drug"]: each
        for each in screen.potency(reference={"drug": "K-207"}, coverage=0.99)
    }
    assert set(found) == {*IC50S, "inert"}
    for drug, ic50 in IC50S.items():
        own = found[drug]
        assert (own.direction, own.p_reached) == ("falling", 1)
        assert holds(own.ic, ic50)
        assert own.ic.upper < 1.4 * own.ic.lower
        assert holds(own.baseline, {"P0": 24_000, "P1": 40_000}[own.row["plate"]])
        assert own.slope.median == pytest.approx(SLOPE, rel=0.15)
        area = left(np.geomspace(DOSES.min(), DOSES.max(), 999), ic50).mean()
        assert own.auc.median == pytest.approx(area, abs=0.02)
    assert codes(found["K-101"]) == ["no_reference"]  # which was on the other plate


def test_relative_potency_is_the_references_ec_over_each(screen):
    first, second, *_ = screen.potency(average_over=["plate"], reference={"drug": "K-207"})
    assert holds(first.relative_potency, 350 / 40)
    assert second.relative_potency == gpengine.Estimate(median=1, lower=1, upper=1)


def test_an_inactive_compound_says_so_and_gives_no_dose(screen):
    (found,) = screen.potency(fixed={"drug": "inert"})
    assert (found.direction, codes(found)) == ("flat", ["inactive"])
    assert (found.ic, found.ec, found.slope, found.p_reached) == (None, None, None, 0)


def test_another_effect(screen):
    (found,) = screen.potency(fixed={"drug": "K-101"}, effect=0.9)
    assert holds(found.ic, 40 * 9 ** (1 / SLOPE))


def test_the_table_has_the_same_columns_whatever_is_null(screen):
    curves = [each.to_dict() for each in screen.potency(fixed={"drug": "inert"})]
    columns = answer_table(QUESTIONS["potency"], {"curves": curves}, screen.describe).columns
    assert list(columns["pred_ic_median"]) == list(columns["pred_relative_potency_upper"]) == [None]
    assert columns["pred_baseline_lower"][0] > 30_000


def test_a_rising_inhibition_past_100_has_an_ic50_and_a_raw_signal_only_an_ec50():
    table = series(lambda dose: 100 - 100 * left(dose, 350), noise=3)
    (found,) = gpengine.fit(table.rename(columns={"y": "inhibition"}), "inhibition").potency()
    assert found.direction == "rising"
    assert holds(found.ic, 350)
    raw = potency(table)
    assert (raw.ic, codes(raw)) == (None, ["no_complete_effect"])
    assert holds(raw.ec, 350)


def test_a_partial_effect_has_an_ec50_and_no_ic50():
    found = potency(series(lambda dose: 0.7 + 0.3 * left(dose, 100), noise=0.02), kind="real")
    assert holds(found.ec, 100)
    assert holds(found.emax, 0.7)
    assert (found.ic, codes(found)) == (None, ["not_reached"])


def test_a_hormetic_curve_is_found():
    def curve(dose):
        return (1.4 - 0.4 * left(dose, 20, 2)) * left(dose, 2_000, 2)

    model = gpengine.fit(series(curve), "y")
    (found,) = model.potency()
    assert found.direction == "biphasic"
    assert holds(found.ic, 2_000 * 1.8**0.5)
    assert model.predict({"dose": 200}).mean[0] == pytest.approx(curve(200), abs=0.07)


def test_a_plateau_that_was_not_reached_widens_the_answer():
    doses = 10 * 2.0 ** np.arange(9)  # the lowest is 13% inhibited
    model = gpengine.fit(series(lambda dose: left(dose, 67, 1), doses, noise=0.02), "y")
    (found,), (solved,) = model.potency(), model.solve("dose", 0.5, relative=True)
    assert holds(found.ic, 67)
    assert holds(solved, 67)
    assert "plateau_not_reached" in codes(found)


def test_all_or_nothing_counts_get_the_width_that_30_animals_allow():
    doses = np.repeat([0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2], 3)
    model = gpengine.fit({"dose": doses, "total": [10] * 21, "y": 10 * (doses < 0.5)}, "y")
    (found,) = model.potency()
    assert 0.4 < found.ec.lower < 0.5 < 0.65 < found.ec.upper < 0.8
    rates = model.predict({"dose": [0, 3.2]}, include_noise=False)
    assert 0.9 < rates.lower[0] < 0.99
    assert 0.01 < rates.upper[1] < 0.1
    counts = model.predict({"dose": [0, 3.2], "total": [10, 10]})
    assert (counts.upper > counts.lower).all()


def test_results_past_a_limit_and_one_wild_well_leave_the_ic50():
    table = series(lambda dose: left(dose, 350)).astype({"y": object})
    table.loc[table.y < 0.1, "y"] = "<0.1"
    table.loc[30, "y"] = 0.2
    assert holds(potency(table, kind="real").ic, 350)


def test_a_gaussian_process_answers_too_with_the_vehicle_as_its_zero_dose():
    table = pd.concat(
        series(lambda dose, k=k: left(dose, 100 * k), DOSES[2:7], 2, seed=k).assign(hours=24 * k)
        for k in (1, 2, 3)
    ).assign(drug="K-1")
    controls = pd.DataFrame({"drug": "DMSO", "dose": 0, "hours": [24, 48, 72] * 3})
    noise = np.random.default_rng(0).normal(0, 0.03, 9)
    model = gpengine.fit(pd.concat([table, controls.assign(y=1 + noise)]), "y", kind="real")
    assert not model.describe()["fit"]["curves"]
    (found,) = model.potency(fixed={"hours": 24})
    assert holds(found.baseline, 1)
    assert holds(found.ic, 100)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"effect": 50}, "effect"),
        ({"column": "drug"}, "column"),
        ({"reference": {"drug": "DMSO"}}, "reference"),
        ({"reference": {"drug": "K-9"}}, "reference"),
        ({"reference": {"dose": 1}}, "reference"),
    ],
)
def test_a_refusal_names_the_field(screen, fields, field):
    with pytest.raises(gpengine.InputError) as raised:
        screen.potency(**fields)
    assert raised.value.errors[0].field == field


def screen_of(curves, controls, noise=0.02):
    """`curves` are by drug, and `controls` give each level's response at no dose."""
    each = [
        series(own, DOSES, 2, noise, k).assign(drug=n) for k, (n, own) in enumerate(curves.items())
    ]
    for k, (name, level) in enumerate(controls.items()):
        each.append(series(lambda dose, y=level: dose + y, [0], 6, noise, 50 + k).assign(drug=name))
    return pd.concat(each, ignore_index=True)


TWO = {"A": lambda dose: left(dose, 40), "B": lambda dose: left(dose, 300)}


def test_cell_lines_whose_signals_differ_many_times():
    table = screen_of(TWO | {"inert": lambda dose: 1 + 0 * dose}, {"DMSO": 1})
    lines = (table.assign(line=name, y=gain * table.y) for name, gain in (("H", 5e4), ("L", 6e3)))
    found = gpengine.fit(pd.concat(lines), "y").potency(by=["drug", "line"])
    assert [each.direction for each in found] == ["falling"] * 4 + ["flat"] * 2
    assert [each.ic.median for each in found[:4]] == pytest.approx([40, 40, 300, 300], rel=0.12)


def test_a_wild_well_or_a_strong_inducer_leaves_the_others_active():
    table = screen_of(TWO | {"up": lambda dose: 40 - 39 * left(dose, 500)}, {"DMSO": 1})
    table.loc[18, "y"] *= 100
    first, second, third = gpengine.fit(table, "y").potency()
    assert [first.ic.median, second.ic.median, third.ec.median] == pytest.approx(
        [40, 300, 500], rel=0.15
    )


def test_a_kill_control_named_for_a_solvent_is_no_vehicle():
    model = gpengine.fit(screen_of(TWO, {"Neg": 1, "10% DMSO": 0.03}), "y")
    assert model.schema.dose.vehicle == {"drug": "Neg"}


def test_with_two_vehicles_each_curve_finds_its_own_baseline():
    curves = TWO | {"A": lambda dose: 0.7 * left(dose, 400)}
    model = gpengine.fit(screen_of(curves, {"DMSO": 0.7, "water": 1}), "y", kind="real")
    assert "several_vehicles" in codes(model)
    assert [each.ic.median for each in model.potency()] == pytest.approx([400, 300], rel=0.15)


def test_a_stimulator_leaves_an_inhibition_its_bound_and_a_potent_compound_says_so():
    curves = {"A": lambda d: 1 - left(d, 40), "potent": lambda d: 1 - left(d, 0.01)}
    table = screen_of(curves | {"up": lambda d: 0.3 * left(d, 99) - 0.3}, {"DMSO": 0})
    table["inhibition"] = 100 * table.pop("y")
    first, potent, _ = gpengine.fit(table, "inhibition").potency()
    assert first.ic.median == pytest.approx(40, rel=0.12)
    assert (potent.ic, potent.p_reached) == (None, 1)
    assert "lies below the doses" in potent.warnings[0].message


def test_the_slope_of_a_curve_that_is_cut_off_is_its_own():
    found = potency(series(lambda dose: left(dose, 15_000, 1.5), replicates=6, noise=0.005))
    assert found.slope.median == pytest.approx(1.5, rel=0.1)


def test_a_standard_curve_that_starts_near_0_has_no_area():
    conc = np.repeat([0, *2.0 ** np.arange(-3, 5)], 3)
    od = 0.02 + 2 * conc / (conc + 3) + np.random.default_rng(0).normal(0, 0.003, len(conc))
    (curve,) = gpengine.fit({"conc": conc, "od": od}, "od").potency()
    assert curve.baseline.lower > 0
    assert (curve.direction, curve.auc) == ("rising", None)


def test_the_report_marks_a_curve_with_no_plateau(tmp_path):
    conc = np.repeat([0, *2.0 ** np.arange(8)], 3)
    signal = 900 / (1 + conc / 400) + np.random.default_rng(0).normal(0, 5, len(conc))
    gpengine.fit({"conc": conc, "signal": signal}, "signal").save_report(tmp_path / "r.html")
    assert "<small>no plateau</small>" in (tmp_path / "r.html").read_text("utf-8")

"""Crossings of curves whose answer is known."""

import numpy as np
import pytest

import gpengine
from gpengine.decisions.crossing import first_crossing, first_dose

LEVELS = np.array([0.5, 0.1, 0.9])
PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant"}
DRUGS = {"strong": (0.3, 10), "weak": (3, 100), "cut short": (30, 3)}
"""The true IC50, and the highest dose tested."""


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    rows = [
        {"drug": drug, "dose": dose, "y": 2 / (1 + dose / middle) + rng.normal(0, 0.03)}
        for drug, (middle, top) in DRUGS.items()
        for dose in np.repeat([0, *np.geomspace(top / 1000, top, 7)], 3)
    ]
    return gpengine.fit(rows, "y", **PLAIN)


def test_each_drug_gets_its_ic50_only_within_its_own_range(model):
    solutions = model.solve("dose", 0.5, relative=True, by=["drug"], coverage=0.998)
    found = {each.row["drug"]: each for each in solutions}
    for drug in ("strong", "weak"):
        assert found[drug].lower < DRUGS[drug][0] < found[drug].upper < 1.5 * found[drug].lower
    short = found["cut short"]
    assert (short.median, short.lower, short.upper, short.max) == (None, None, None, 3)
    assert short.p_reached < 0.01
    assert "stays above" in short.warnings[0].message


def test_a_percentage_in_place_of_a_share_is_explained(model):
    (found,) = model.solve("dose", 50, relative=True, fixed={"drug": "weak"})
    assert "stays below" in found.warnings[0].message
    assert "0.5 for 50%" in found.warnings[0].message


def test_a_reading_off_a_straight_line_has_the_noise_over_the_slope():
    x = np.linspace(0, 10, 200)
    y = 2 * x + np.random.default_rng(0).normal(0, 0.4, len(x))
    line = gpengine.fit({"x": x, "y": y}, "y", **PLAIN | {"mean": "linear"})
    (found,) = line.solve("x", 8, include_noise=True)
    assert (found.lower, found.upper) == pytest.approx(4 + np.array([-1.96, 1.96]) * 0.2, abs=0.06)


def test_curves_that_never_cross_count_as_beyond_either_end():
    grid, roots = np.linspace(0, 1, 11), np.linspace(-0.15, 1.25, 141)
    found = first_crossing(grid, roots[:, None] - grid, LEVELS, 0)
    assert found.quantiles == pytest.approx([0.55, -np.inf, np.inf])
    assert found.p_reached == pytest.approx(1 / 1.4, abs=0.01)


def test_a_level_curve_that_seldom_crosses_has_no_median():
    gaps = np.array([[1, 1]] * 2 + [[-1, -1]] * 2 + [[1, -1]])
    assert np.isinf(first_crossing(np.arange(2.0), gaps, LEVELS, 0).quantiles).all()


def test_a_dip_below_the_first_dose_counts_only_if_it_lasts():
    grid = np.array([0, 0.5, 1, 10, 100])
    dose = first_dose(np.array([0, 1, 10, 100]))
    passing, lasting = np.array([[1, -1, 1, 1, -1]]), np.array([[1, -1, -1, -1, -1]])
    assert first_crossing(grid, passing, LEVELS, dose).quantiles[0] == 55
    assert first_crossing(grid, lasting, LEVELS, dose).quantiles[0] == 0.25
    assert first_dose(np.array([0, 25, 50, 75, 100])) == 0

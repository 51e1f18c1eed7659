"""Suggestions keep each drug to its own doses, and leave a random design its whole range."""

import numpy as np
import pytest

import gpengine
from gpengine.decisions.level_ranges import level_ranges
from gpengine.inference.replicates import Replicates

PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant", "kind": "real"}
DOSES = {"strong": np.geomspace(0.01, 1, 5), "weak": np.geomspace(0.1, 10, 5), "vehicle": [0]}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    rows = [
        {"drug": drug, "dose": dose, "temp": 37, "y": np.log1p(gain * dose) + rng.normal(0, 0.02)}
        for (drug, doses), gain in zip(DOSES.items(), (9, 0.5, 0), strict=True)
        for dose in doses
    ]
    return gpengine.fit(rows, "y", categorical=["drug"], numeric=["dose", "temp"], **PLAIN)


@pytest.mark.parametrize("goal", ["maximize", "minimize", "explore", 2.8])
@pytest.mark.parametrize("fixed", [{}, {"drug": "strong"}])
def test_each_drug_stays_within_its_own_doses(model, goal, fixed):
    batch = model.suggest(6, goal=goal, fixed=fixed)
    assert len(batch) == 6
    for each in batch:
        doses = DOSES[each.row["drug"]]
        assert min(doses) <= each.row["dose"] <= max(doses)
        assert {warning.code for warning in each.warnings} <= {"repeat"}


def test_bounds_lift_that(model):
    (best,) = model.suggest(bounds={"dose": [0, 10]}, fixed={"drug": "strong"})
    assert best.row["dose"] > 1


@pytest.mark.parametrize(
    ("draw", "columns"),
    [
        (lambda rng, shape: rng.uniform(0, 10, shape), 1),
        (lambda rng, shape: rng.uniform(0, 10, shape), 3),
        (lambda rng, shape: rng.choice([20.0, 40, 60, 80], shape), 3),
    ],
)
def test_levels_that_merely_sampled_different_points_share_the_range(draw, columns):
    rng, narrowed = np.random.default_rng(0), 0
    for _ in range(100):
        x = np.column_stack([np.arange(24) % 4, draw(rng, (24, columns))])
        narrowed += level_ranges(Replicates.find(x), 1, 0) is not None
    assert narrowed <= 2


def test_a_level_kept_low_in_a_random_design_is_noticed():
    x = np.column_stack([np.arange(60) % 3, np.random.default_rng(0).uniform(0, 10, (60, 3))])
    x[::3, 1] /= 2
    scales = level_ranges(Replicates.find(x), 1, 0).at(np.arange(3))
    assert scales.high.tolist() == [x[::3, 1].max(), x[:, 1].max(), x[:, 1].max()]


def test_no_question_ranges_over_a_column_that_never_varied(model):
    row = {"drug": "weak", "dose": 1}
    for ask in (
        lambda: model.compare({"temp": 30}, {"temp": 42}, fixed=row),
        lambda: model.compare(row | {"temp": 30}, row | {"dose": 3}),
        lambda: model.suggest(bounds={"temp": [30, 42]}),
    ):
        with pytest.raises(gpengine.InputError, match="'temp' is 37 in every training row"):
            ask()
    assert model.compare(row | {"temp": 37}, row | {"dose": 3}).mean < 0


def test_two_doses_of_a_far_stronger_drug_are_a_range_of_its_own():
    x = np.array([[0, 0.01], [0, 0.7], [1, 3], [1, 40], [1, 100], [2, 11], [2, 90]])
    assert level_ranges(Replicates.find(x), 1, 0).at(np.arange(3)).high.tolist() == [0.7, 100, 100]


def test_a_fixed_dose_offers_only_the_drugs_tested_that_high(model):
    assert model.suggest(fixed={"dose": 8})[0].row["drug"] == "weak"


def test_a_named_group_keeps_to_its_own_doses():
    doses = [*DOSES["strong"], *DOSES["weak"]]
    table = {"sample": ["a"] * 5 + ["b"] * 5, "dose": doses, "y": np.log1p(doses)}
    model = gpengine.fit(table, "y", groups=["sample"], **PLAIN)
    assert model.suggest(fixed={"sample": "a"})[0].row["dose"] <= 1
    assert model.suggest()[0].row["dose"] > 1

"""Tables simulated from a known truth, ten seeds each."""

import numpy as np
import pytest
from scipy.special import expit

import gpengine
from gpengine.diagnostics.groups import describe_groups


def labs(alike, rng):
    x, lab = rng.uniform(0, 10, 96), np.arange(96) % 4
    prior = gpengine.Prior("matern52(lengthscale=2.5)")
    curves = prior.sample(x, 4, seed=int(rng.integers(2**31))).samples
    y = curves[0 if alike else lab, np.arange(96)] + rng.normal(0, 0.15, 96)
    return {"lab": lab, "x": x, "y": y}


def doses(logged, rng):
    """Half a dilution series and half a grid, so that the design gives nothing away."""
    dose = np.concatenate([np.geomspace(0.01, 100, 30), np.linspace(3, 100, 30)])
    effect = expit(-1.2 * np.log(dose)) if logged else expit((50 - dose) / 12)
    return {"dose": dose, "y": 10 + 5 * effect + rng.normal(0, 0.2, 60)}


def scatter(on_logit, rng):
    """A random curve on that scale, from 0.06 to 0.94, with even noise on the same scale."""
    x = rng.uniform(0, 10, 150)
    curve = gpengine.Prior("rbf(lengthscale=2)").sample(x, seed=int(rng.integers(2**31))).samples[0]
    z = 2 * (curve - curve.min()) / np.ptp(curve) - 1 + rng.normal(0, 0.035, 150)
    return {"x": x, "y": expit(2.75 * z) if on_logit else 0.5 + 0.44 * z}


def labs_are_alike(model):
    groups = describe_groups(model._fitted.ensemble, model._fitted.data)
    return groups["columns"][0]["similarity"] > 0.75


def dose_is_logged(model):
    fit = model.describe()["fit"]
    is_warped = fit["hyperparameters"].get("warp_offset[dose]", np.inf) < 0.05
    return is_warped or fit["input_transforms"].get("dose") == "log"


def noise_is_on_logit(model):
    return {"logit": True, "identity": False}.get(model.describe()["fit"]["output_transform"])


@pytest.mark.parametrize("truth", [True, False])
@pytest.mark.parametrize(
    ("simulate", "verdict"),
    [(labs, labs_are_alike), (doses, dose_is_logged), (scatter, noise_is_on_logit)],
)
def test_the_truth_is_recovered_in_nine_of_ten(simulate, verdict, truth):
    tables = (simulate(truth, np.random.default_rng(seed)) for seed in range(10))
    assert [verdict(gpengine.fit(table, "y")) for table in tables].count(truth) >= 9

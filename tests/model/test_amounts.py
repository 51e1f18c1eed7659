"""No figure of an amount is negative, however it is fitted or asked about."""

import numpy as np
import pytest

import gpengine
from gpengine.fitting import mcmc

HOURS = np.tile(np.arange(10.0), 3)
TITRE = np.maximum(900 * (HOURS - 4) + np.random.default_rng(0).normal(0, 500, 30), 0)
TABLE = {"hours": HOURS, "titre": TITRE}
ASKED = {"hours": [-5, 0, 3, 9, 40]}
PLAIN = {"kernel": "matern52", "mean": "linear", "output_transform": "identity"}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"output_transform": "log"},
        PLAIN | {"likelihood": "student_t"},
        PLAIN | {"noise": 500},
        PLAIN | {"fit_method": "cv"},
        PLAIN | {"fit_method": "mcmc", "noise": "constant"},
        PLAIN | {"inference": "sparse"},
    ],
    ids=str,
)
def test_figures_and_draws_are_never_negative(fields, monkeypatch):
    for name, value in {"MOST_CHAINS": 4, "DRAWS": 40, "WARM_UP": (16, 4), "MOST_LEAPS": 4}.items():
        monkeypatch.setattr(mcmc, name, value)
    model = gpengine.load(gpengine.fit(TABLE, "titre", kind="amount", **fields).to_bytes())
    for noisy in (False, True):
        forecast = model.predict(ASKED, quantiles=[1e-6], include_noise=noisy)
        draws = model.sample(ASKED, 4000, seed=0, include_noise=noisy).samples
        assert min(forecast.quantiles.min(), forecast.mean.min(), draws.min()) >= 0
        assert forecast.p_zero == pytest.approx((draws == 0).mean(axis=0), abs=0.03)
    assert forecast.p_zero[1] > 0.1  # so the floor is reached
    assert forecast.median[3] == pytest.approx(4500, rel=0.25)
    assert model.sample(ASKED, 100, seed=0, prior=True).samples.min() >= 0


def test_diagnostics_and_checks_take_an_amount():
    model = gpengine.fit(TABLE, "titre", kind="amount", **PLAIN)
    assert min(row["lower"] for row in model.diagnostics("log").cross_validation["rows"]) == 0
    assert model.predict({"hours": 0, "titre": -3}, check=True).percentile[0] == 0
    with pytest.raises(gpengine.InputError, match="never negative"):
        model.suggest(goal=-1)

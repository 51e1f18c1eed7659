"""A poor local optimum is a wrong answer, so the optimiser faces many-start L-BFGS."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import gpengine
from gpengine.fitting.evidence import LogPosterior, most_probable
from gpengine.numerics.threads import blas_threads
from tests.simulated import assay, curve, gp_of

REAL = {
    "acrylamide_plates": {"target": "viability", "features": ["plate", "conc_mm"]},
    "alfalfa_salt_germination": {"target": "germination", "groups": ["genotype"]},
    "bt20_live_dead": {"target": "live", "trials": "total"},
    "codling_moth": {"target": "alive", "trials": "total", "numeric": ["conc_time_sum"]},
    "daphnia_mixture": {"target": "immobile", "trials": "total"},
    "direct_arylation": {"target": "yield_fraction"},
    "dnase": {"target": "optical_density"},
    "gasoline_yield": {"target": "yield_fraction"},
    "mauna_loa_co2": {"target": "co2_ppm"},
    "mcycle": {"target": "accel_g"},
    "msc_cryo_viability": {"target": "viability"},
    "olympic_100m_men": {"target": "time_s", "numeric": ["year"]},
    "snails": {"target": "alive", "trials": "total"},
    "uci_concrete": {"target": "strength_mpa"},
    "uci_power_plant": {"target": "power_mw"},
    "valproate_six_labs": {"target": "viability"},
}


def shortfall(gp, starts=8):
    objective, parameters = LogPosterior(gp), gp.parameters
    rng = np.random.default_rng(0)
    ours = most_probable(gp, seed=0).peak.value

    def negated(point):
        value, finish = objective(point)
        return -value, -finish().gradient

    def from_anywhere():
        start = parameters.start()[parameters.free] + rng.normal(0, 1.5, len(parameters.free))
        bounds = np.transpose(parameters.bounds)
        return -minimize(negated, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).fun

    with blas_threads(0):
        return max(from_anywhere() for _ in range(starts)) - ours


@pytest.mark.parametrize("name", REAL)
def test_reaches_the_best_peak_on_real_tables(real_tables, name):
    table = pd.read_csv(real_tables / f"{name}.csv")
    table = table.sample(min(len(table), 330), random_state=0)
    assert shortfall(gp_of(table, REAL[name])) < 0.5


@pytest.mark.parametrize("table", [assay(), curve(12), curve(noise=1)])
def test_reaches_the_best_peak_on_simulated_tables(table):
    assert shortfall(gp_of(table)) < 0.1


def test_a_large_table_keeps_the_fine_structure_that_a_subset_misses():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 900)
    table = {"x": x, "y": x / 10 + 0.4 * np.sin(2 * np.pi * x) + rng.normal(0, 0.05, len(x))}
    assert shortfall(gp_of(table), starts=3) < 0.5


def test_recovers_the_hyperparameters_of_simulated_data():
    x = np.linspace(0, 200, 400)
    truth = gpengine.Prior("matern32(lengthscale=5, variance=9)").sample(x, seed=0).samples[0]
    table = {"x": x, "y": truth + np.random.default_rng(1).normal(0, 0.5, len(x))}
    fields = {"kernel": "matern32", "noise": "constant", "input_transforms": {"x": "identity"}}
    found = gpengine.fit(table, "y", **fields).describe()["fit"]["hyperparameters"]
    assert found["lengthscale[x]"] == pytest.approx(5, rel=0.3)
    assert found["variance"] == pytest.approx(9, rel=0.5)
    assert found["noise_variance"] == pytest.approx(0.25, rel=0.2)


@pytest.mark.parametrize("period", [0.7, 3.1, 11])
def test_finds_a_period_that_was_not_given(period):
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 40, 200)
    table = {"t": t, "y": t / 5 + np.sin(2 * np.pi * t / period) + rng.normal(0, 0.2, len(t))}
    found = gpengine.fit(table, "y", kernel="rbf + periodic").describe()["fit"]["hyperparameters"]
    assert found["periodic_2.period[t]"] == pytest.approx(period, rel=0.01)

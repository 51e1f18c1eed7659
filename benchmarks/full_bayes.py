"""Our sampler on the same model and priors as PyMC's: do the means agree, and who samples faster?

    python -m benchmarks.full_bayes [--data ../shared/data] [--seeds 3]

The model is Matérn 5/2 with an unknown constant mean. Each side runs its default chains and lengths
on one thread. Times include warm-up, and leave out PyMC's compiling. ArviZ
measures both sides, and the least effective size among the log hyperparameters counts.
"""

import argparse
import logging
import warnings
from pathlib import Path
from time import perf_counter

import arviz
import numpy as np
import pymc as pm

from benchmarks.friedman import FIELDS
from gpengine import Limits
from gpengine.fitting import mcmc
from gpengine.fitting.evidence import most_probable
from gpengine.gp.gp import GP
from gpengine.numerics.threads import limit_threads
from gpengine.options import FitOptions
from gpengine.training import plan

TABLES = {"olympic_100m_men": ("year", "time_s"), "mcycle": ("time_ms", "accel_g")}
CONSTANT_VARIANCE = 4.0  # of the mean's prior, on the standardised scale


def gp_of(file: Path, column: str, target: str) -> GP:
    fields = FIELDS | {"features": [column], "input_transforms": {column: "identity"}}
    space = plan(file, FitOptions(target=target, **fields), Limits()).space
    return GP(space.first_recipe(), space.data)


def ours(gp: GP, seed: int) -> tuple[np.ndarray, float]:
    """Draws by chain, step and hyperparameter, and the seconds that they took."""
    start = perf_counter()
    chains = mcmc.sample(
        most_probable(gp, seed), mcmc.chain_count(len(gp.data.replicates)), seed, lambda: None
    )
    return chains.theta[:, :, gp.parameters.free], perf_counter() - start


def pymc(gp: GP, seed: int) -> tuple[np.ndarray, float]:
    x, y = gp.data.x, gp.likelihood.values
    entries = [gp.parameters.entries[slot] for slot in gp.parameters.free]
    with pm.Model():
        values = {}
        for entry in entries:
            prior = entry.prior
            log = pm.Uniform(entry.role, prior.lower, prior.upper, initval=prior.centre)
            student = pm.StudentT.dist(prior.degrees, mu=prior.centre, sigma=prior.scale)
            pm.Potential(f"prior of {entry.role}", pm.logp(student, log))
            values[entry.role] = pm.math.exp(log)
        shape = values["signal"] * pm.gp.cov.Matern52(1, ls=values["length"])
        process = pm.gp.Marginal(cov_func=shape + pm.gp.cov.Constant(CONSTANT_VARIANCE))
        process.marginal_likelihood("y", x / np.ptp(x), y, pm.math.sqrt(values["noise"]), jitter=0)
        trace = pm.sample(
            chains=4,
            cores=1,
            blas_cores=1,
            random_seed=seed,
            nuts_sampler="pymc",
            progressbar=False,
            compute_convergence_checks=False,
        )
    draws = np.stack([trace.posterior[entry.role] for entry in entries], axis=2)
    return draws, trace.posterior.attrs["sampling_time"]


def measured(draws: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The means, their Monte Carlo errors, and the effective draws a second."""
    each = np.moveaxis(draws, 2, 0)
    errors = np.array([np.squeeze(arviz.mcse(chains)) for chains in each])
    least = min(float(arviz.ess(chains)) for chains in each)
    return each.mean(axis=(1, 2)), errors, least / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("pymc").setLevel(logging.ERROR)
    limit_threads(1)
    print("Effective draws a second, and the widest gap between means in Monte Carlo errors.")
    print(f"{'':18}{'seed':>5}{'gpengine':>10}{'PyMC':>8}{'ratio':>7}{'gap':>6}")
    for name, columns in TABLES.items():
        gp = gp_of(asked.data / f"{name}.csv", *columns)
        for seed in range(asked.seeds):
            sides = (measured(*side(gp, seed)) for side in (ours, pymc))
            means, errors, (own, peer) = zip(*sides, strict=True)
            gap = np.max(np.abs(np.subtract(*means)) / np.hypot(*errors))
            print(f"{name:18}{seed:5}{own:10.0f}{peer:8.0f}{own / peer:7.1f}{gap:6.1f}", flush=True)


if __name__ == "__main__":
    main()

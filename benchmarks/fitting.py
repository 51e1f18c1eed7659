"""The speed, accuracy and memory of one fit, beside scikit-learn's and GPBoost's.

    python -m benchmarks.fitting [--seeds 5] [--cap SECONDS]

Every fit runs in a fresh process, on all cores, with imports left out of the time. Each seed
is another table. Through HTTP, the time runs from the upload to a ready model, on a warm server.
"""

import argparse
import multiprocessing
import resource
import sys
import warnings
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.friedman import FIELDS, as_table, friedman

Predictor = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Fitter = Callable[[np.ndarray, np.ndarray], Predictor]


def ours() -> Fitter:
    import gpengine

    def fit(x: np.ndarray, y: np.ndarray) -> Predictor:
        model = gpengine.fit(as_table(x, y), "y", **FIELDS)

        def predict(new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            forecast = model.predict(as_table(new, new[:, 0]))
            return forecast.mean, forecast.variance

        return predict

    return fit


def scikit_learn() -> Fitter:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    def fit(x: np.ndarray, y: np.ndarray) -> Predictor:
        kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(0.1)
        model = GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y)

        def predict(new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            mean, sd = model.predict(new, return_std=True)
            return mean, sd**2

        return predict

    return fit


def gpboost(**settings: str) -> Fitter:
    from gpboost import GPModel

    def fit(x: np.ndarray, y: np.ndarray) -> Predictor:
        model = GPModel(gp_coords=x, cov_function="matern_ard", cov_fct_shape=2.5, **settings)
        model.fit(y=y, X=np.ones((len(y), 1)))

        def predict(new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            found = model.predict(
                gp_coords_pred=new, X_pred=np.ones((len(new), 1)), predict_var=True
            )
            return found["mu"], found["var"]

        return predict

    return fit


class Result(NamedTuple):
    seconds: float
    log_density: float | None = None
    """None if the fit was stopped at the cap."""
    rmse: float | None = None
    megabytes: float | None = None

    def __str__(self) -> str:
        if self.log_density is None:
            return f"stopped at {self.seconds:g} s"
        return "{:8.3f} s  log density {:.4f}  RMSE {:.4f}  {:4.0f} MB".format(*self)


def measure(library: Callable[[], Fitter], rows: int, seed: int, replicates: int) -> Result:
    """The median of up to five fits, as many as start within two seconds."""
    warnings.simplefilter("ignore")
    fit, (x, y), times = library(), friedman(rows, seed, replicates), []
    while len(times) < 5 and sum(times) < 2:
        predict = None  # so that the last model's memory isn't counted
        start = perf_counter()
        predict = fit(x, y)
        times.append(perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    new, observed = friedman(2_000, 1_000)
    mean, variance = predict(new)
    density = -0.5 * np.mean(np.log(2 * np.pi * variance) + (observed - mean) ** 2 / variance)
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Result(median(times), density, np.sqrt(np.mean((observed - mean) ** 2)), megabytes)


def in_fresh_process(
    library: Callable[[], Fitter], rows: int, seed: int, cap: float, replicates: int = 1
) -> Result:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:  # the margin covers imports and the forecast, so a stopped fit took at least `cap`
            return pool.apply_async(measure, (library, rows, seed, replicates)).get(cap + 20)
        except multiprocessing.TimeoutError:
            return Result(cap)


def step_over_lapack(rows: int) -> float:
    from scipy.linalg import lapack

    from gpengine import Limits
    from gpengine.gp.gp import GP
    from gpengine.numerics.threads import blas_threads
    from gpengine.options import FitOptions
    from gpengine.training import plan

    space = plan(as_table(*friedman(rows, 0)), FitOptions(target="y", **FIELDS), Limits()).space
    gp = GP(space.first_recipe(), space.data)
    theta, steps, floors = gp.parameters.start(), [], []
    matrix = gp.process.project(theta, space.data.x).joint[1] + 0.1 * np.eye(rows)
    with blas_threads(rows):
        for _ in range(9):
            work = np.array(matrix, order="F")
            start = perf_counter()
            factor, _ = lapack.dpotrf(work, lower=1, clean=0, overwrite_a=1)
            lapack.dpotri(factor, lower=1, overwrite_c=1)
            middle = perf_counter()
            gp.summarise(gp.condition(theta))
            floors.append(middle - start)
            steps.append(perf_counter() - middle)
    return median(steps) / median(floors)


def through_http(url: str, rows: int, seed: int) -> float:
    from gpengine.client import Client

    table, times = as_table(*friedman(rows, seed)), []
    with Client(url) as client:
        for _ in range(3):
            start = perf_counter()
            client.fit(table, "y", **FIELDS)
            times.append(perf_counter() - start)
    return median(times)


def compare(url: str, rows: int, seeds: int, cap: float) -> None:
    """After the first seed only the faster peer is run, since both are slow."""
    peers, ratios = [scikit_learn, gpboost], []
    for seed in range(seeds):
        mine, served = in_fresh_process(ours, rows, seed, cap), through_http(url, rows, seed)
        results = {peer: in_fresh_process(peer, rows, seed, cap) for peer in peers}
        for library, result in {ours: mine, **results}.items():
            print(f"{rows:5} rows  seed {seed}  {library.__name__:13}{result}", flush=True)
        peers = [min(results, key=lambda peer: results[peer].seconds)]
        ratios.append(results[peers[0]].seconds / np.array([mine.seconds, served]))
    direct, http = np.median(ratios, axis=0)
    print(f"  {direct:.0f} times as fast as {peers[0].__name__}, and {http:.0f} through HTTP")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cap", type=float, default=150, help="seconds allowed to each fit")
    asked = parser.parse_args()
    small, many = (in_fresh_process(ours, 500, 0, asked.cap, each).seconds for each in (1, 20))
    print(f"10,000 rows at 500 conditions: {many / small:.2f} times 500 rows")
    from benchmarks.deployments import HOST, running  # here, so that fresh processes stay small

    with running(workers=1) as service:
        for rows in (500, 2_000):
            compare(f"http://{HOST}:{service.port}", rows, asked.seeds, asked.cap)
    # Last, since a fresh process inherits the peak memory of this one.
    print(f"one evidence and gradient: {step_over_lapack(2_000):.2f} times dpotrf plus dpotri")


if __name__ == "__main__":
    main()

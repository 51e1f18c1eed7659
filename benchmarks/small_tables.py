"""Whether intervals are honest on a handful of rows, where the truth is known.

    python -m benchmarks.small_tables [--tables 200] [--rows 5 8 12] [--fit-method auto]

Each simulated table has one or two inputs, drawn evenly from 0 to 10. A smooth truth is a sum of
three waves, with noise of a tenth to a half of its spread. Pure noise has no response at all.
`covered` is the share of new measurements, inside the tested ranges, that lie in their 95%
intervals. `alarms` is how often `compare` finds a difference between two conditions of pure noise.
"""

import argparse
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

import gpengine
from gpengine.predictive.scores import crps, even_levels

NEW_ROWS, LEVELS = 40, even_levels(20)

Truth = tuple[Callable[[np.ndarray], np.ndarray], float]
"""A response, and the sd of the noise."""


def smooth(rng: np.random.Generator, columns: int) -> Truth:
    speeds, phases = rng.normal(0, 0.4, (columns, 3)), rng.uniform(0, 2 * np.pi, 3)

    def response(x: np.ndarray) -> np.ndarray:
        return 50 + 4 * np.sin(x @ speeds + phases).sum(axis=1)

    return response, rng.uniform(0.1, 0.5) * response(rng.uniform(0, 10, (200, columns))).std()


def pure_noise(_rng: np.random.Generator, _columns: int) -> Truth:
    return lambda x: np.full(len(x), 50.0), 2.0


def trial(make: Callable[..., Truth], rows: int, seed: int, method: str) -> list[float]:
    """The coverage, the CRPS over the noise's sd, whether `compare` was sure, and the seconds."""
    rng, columns = np.random.default_rng([seed, rows]), "ab"[: 1 + seed % 2]
    response, sd = make(rng, len(columns))
    x = rng.uniform(0, 10, (rows, len(columns)))
    new = rng.uniform(x.min(axis=0), x.max(axis=0), (NEW_ROWS, len(columns)))
    y, measured = (response(each) + rng.normal(0, sd, len(each)) for each in (x, new))
    table = dict(zip(columns, x.T, strict=True)) | {"y": y}
    model = gpengine.fit(table, "y", numeric=list(columns), fit_method=method)
    asked = [dict(zip(columns, row, strict=True)) for row in new]
    forecast, gap = model.predict(asked, quantiles=LEVELS), model.compare(*asked[:2])
    return [
        np.mean((forecast.lower <= measured) & (measured <= forecast.upper)),
        crps(measured, forecast.quantiles).mean() / sd,
        gap.lower * gap.upper > 0,
        model.describe()["fit"]["seconds"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=[5, 8, 12])
    parser.add_argument("--fit-method", default="auto")
    asked = parser.parse_args()
    print(f"{'truth':12}{'rows':>5}{'covered':>9}{'crps':>7}{'alarms':>8}{'fit s':>7}")
    for make in (smooth, pure_noise):
        for rows in asked.rows:
            jobs = (delayed(trial)(make, rows, k, asked.fit_method) for k in range(asked.tables))
            covered, score, sure, seconds = np.mean(Parallel(-1)(jobs), axis=0)
            alarms = f"{sure:.1%}" if make is pure_noise else ""
            figures = f"{covered:9.3f}{score:7.3f}{alarms:>8}{seconds:7.2f}"
            print(f"{make.__name__:12}{rows:5}{figures}", flush=True)


if __name__ == "__main__":
    main()

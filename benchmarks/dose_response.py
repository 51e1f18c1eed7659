"""`solve` on simulated dose-response tables, beside a four-parameter logistic fit.

    python -m benchmarks.dose_response [--tables 200] [--seed 0]

A table has a control and 8 doses in half-log steps, each in triplicate, with normal noise of 3 to
8% of the control. The question is the dose at which the response is 0.5. Half of the curves are
logistic. The rest are in turn biphasic, hormetic, Weibull and a threshold followed by a straight
fall. The error is the root mean square of log10(estimate / truth). A method that gives no figure
is scored at the highest dose.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import brentq, least_squares

import gpengine

DOSES = np.repeat([0, *10 ** np.arange(-2, 2, 0.5)], 3)
VALUE = 0.5

Curve = Callable[[np.ndarray], np.ndarray]


def falling(dose: np.ndarray, middle: float, slope: float) -> np.ndarray:
    return 1 / (1 + (dose / middle) ** slope)


def logistic(rng: np.random.Generator, middle: float) -> Curve:
    slope = rng.uniform(0.7, 2.5)
    return lambda dose: falling(dose, middle, slope)


def biphasic(rng: np.random.Generator, middle: float) -> Curve:
    share, apart, slope = rng.uniform(0.25, 0.75), rng.uniform(4, 10), rng.uniform(1.5, 3)
    return lambda dose: (
        share * falling(dose, middle / apart, slope)
        + (1 - share) * falling(dose, middle * apart, slope)
    )


def hormetic(rng: np.random.Generator, middle: float) -> Curve:
    """Low doses stimulate."""
    rise, slope = rng.uniform(0.2, 0.5), rng.uniform(1.2, 2.5)
    return lambda dose: (
        (1 + rise - rise * falling(dose, middle / 10, 1.5)) * falling(dose, middle, slope)
    )


def weibull(rng: np.random.Generator, middle: float) -> Curve:
    shape = rng.uniform(0.5, 2)
    return lambda dose: 0.5 ** ((dose / middle) ** shape)


def threshold(rng: np.random.Generator, middle: float) -> Curve:
    """No effect below some dose, and then a straight fall to none left."""
    start = middle * rng.uniform(0.1, 0.5)
    return lambda dose: np.clip(1 - 0.5 * (dose - start) / (middle - start), 0, 1)


OTHERS = (biphasic, hormetic, weibull, threshold)


def simulated(number: int, seed: int) -> tuple[str, np.ndarray, float]:
    """The curve's kind, the readings, and the true dose."""
    rng = np.random.default_rng([seed, number])
    kind = OTHERS[number // 2 % len(OTHERS)] if number % 2 else logistic
    shape = kind(rng, 10 ** rng.uniform(-1, 0.5))
    top, bottom = rng.uniform(0.9, 1.1), rng.uniform(0, 0.2)

    def curve(dose: np.ndarray) -> np.ndarray:
        return bottom + (top - bottom) * shape(dose)

    readings = curve(DOSES) + rng.uniform(0.03, 0.08) * rng.standard_normal(len(DOSES))
    return kind.__name__, readings, brentq(lambda dose: curve(dose) - VALUE, 0, DOSES[-1])


def by_logistic_fit(readings: np.ndarray) -> float:
    def curve(p: np.ndarray, dose: np.ndarray) -> np.ndarray:
        return p[0] + (p[1] - p[0]) * falling(dose, 10 ** p[2], p[3])

    bounds = ([-1, 0, -4, 0.1], [1, 2, 4, 10])
    fits = (
        least_squares(lambda p: curve(p, DOSES) - readings, [0.1, 1, start, 1], bounds=bounds)
        for start in (-1, 0, 1)
    )
    best = min(fits, key=lambda fit: fit.cost).x
    if not curve(best, DOSES[-1]) < VALUE < curve(best, 0):
        return DOSES[-1]
    return brentq(lambda dose: curve(best, dose) - VALUE, 0, DOSES[-1])


def trial(number: int, seed: int) -> tuple[str, bool, float, float]:
    """The kind, whether the interval covers the truth, our error and the logistic fit's."""
    warnings.simplefilter("ignore")
    kind, readings, truth = simulated(number, seed)
    (found,) = gpengine.fit({"dose": DOSES, "response": readings}, "response").solve("dose", VALUE)
    covers = (found.lower or 0) <= truth <= (found.upper or np.inf)
    errors = np.log10(np.array([found.median or DOSES[-1], by_logistic_fit(readings)]) / truth)
    return kind, covers, *errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    asked = parser.parse_args()
    trials = Parallel(asked.jobs)(delayed(trial)(k, asked.seed) for k in range(asked.tables))
    kinds, covers, ours, peer = map(np.array, zip(*trials, strict=True))
    parts = {kind.__name__: (kinds == kind.__name__, "") for kind in OTHERS}
    parts["not logistic"] = kinds != "logistic", "ratio below 1"
    parts["logistic"] = kinds == "logistic", "ratio at most 1.2"
    parts["all"] = kinds != "", "covers 90 to 99%"
    print(f"{'':13}{'tables':>7}{'covers':>8}{'error':>8}{'4PL':>8}{'ratio':>7}  target")
    for name, (rows, target) in parts.items():
        own, other = (np.sqrt(np.mean(errors[rows] ** 2)) for errors in (ours, peer))
        figures = f"{covers[rows].mean():8.1%}{own:8.4f}{other:8.4f}{own / other:7.2f}"
        print(f"{name:13}{rows.sum():7}{figures}  {target}")


if __name__ == "__main__":
    main()

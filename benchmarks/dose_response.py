"""`potency` on simulated dose-response tables, beside a four-parameter logistic (4PL) fit.

    python -m benchmarks.dose_response [--tables 200] [--seed 0] [--only logistic,screen]

A table has a control and 5 to 10 doses over three to four decades, 1 to 4 replicates, and normal
noise of 3 to 8% of the effect. Half of the curves rise. Both methods' EC50 is the dose half way
from the control to the highest dose. The error is the root mean square of log10(estimate / truth),
and a method that gives no figure is scored at the highest dose.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import least_squares

import gpengine

Curve = Callable[[np.ndarray], np.ndarray]
Shape = Callable[[np.random.Generator, float], Curve]
"""Gives the share of the effect at each dose, for a curve about this middle."""

SCREEN = 20


def hill(dose: np.ndarray, middle: float, slope: float) -> np.ndarray:
    return (1 + np.tanh(slope / 2 * np.log(np.maximum(dose, 1e-300) / middle))) / 2


def logistic(rng: np.random.Generator, middle: float) -> Curve:
    slope = np.exp(rng.uniform(np.log(0.7), np.log(3)))
    return lambda dose: hill(dose, middle, slope)


def biphasic(rng: np.random.Generator, middle: float) -> Curve:
    share, apart, slope = rng.uniform(0.25, 0.75), rng.uniform(4, 10), rng.uniform(1.5, 3)
    return lambda dose: (
        share * hill(dose, middle / apart, slope) + (1 - share) * hill(dose, middle * apart, slope)
    )


def hormetic(rng: np.random.Generator, middle: float) -> Curve:
    """Low doses act the other way."""
    rise, slope = rng.uniform(0.2, 0.5), rng.uniform(1.2, 2.5)
    return lambda dose: (
        1 - (1 + rise * hill(dose, middle / 10, 1.5)) * (1 - hill(dose, middle, slope))
    )


def threshold(rng: np.random.Generator, middle: float) -> Curve:
    """No effect below some dose, and then a straight line to the whole of it."""
    start = middle * rng.uniform(0.1, 0.5)
    return lambda dose: np.clip(0.5 * (dose - start) / (middle - start), 0, 1)


def inactive(rng: np.random.Generator, middle: float) -> Curve:
    return np.zeros_like


def ec50_of(curve: Curve, top: float) -> float:
    grid = np.geomspace(top * 1e-7, top, 8_000)
    heights = np.append(curve(np.zeros(1)), curve(grid))
    if heights[-1] == heights[0]:
        return top
    return float(grid[np.argmax((heights[1:] - heights[0]) / (heights[-1] - heights[0]) >= 0.5)])


def logistic_fit(doses: np.ndarray, readings: np.ndarray) -> Curve:
    """The best of three starts, with the plateaus begun at the ends' results."""
    logs, ends = (
        np.log(doses[doses > 0]),
        [readings[doses == d].mean() for d in (doses.min(), doses.max())],
    )
    reach, (low, high) = 2 * np.ptp(readings) + 1e-9, (logs.min(), logs.max())
    bounds = (
        [readings.min() - reach, readings.min() - reach, low - 3, 0.1],
        [readings.max() + reach, readings.max() + reach, high + 3, 10],
    )

    def curve(p: np.ndarray, dose: np.ndarray) -> np.ndarray:
        return p[0] + (p[1] - p[0]) * hill(dose, np.exp(p[2]), p[3])

    fits = (
        least_squares(lambda p: curve(p, doses) - readings, [*ends, start, 1], bounds=bounds)
        for start in np.linspace(low, high, 5)[1:-1]
    )
    best = min(fits, key=lambda fit: fit.cost).x
    return lambda dose: curve(best, dose)


class Table(NamedTuple):
    rows: pd.DataFrame
    curves: dict[str, Curve]


def simulated(rng: np.random.Generator, shapes: list[Shape], doses=None, replicates=None) -> Table:
    """A curve of each shape, with their design, their baseline and their noise in common."""
    span = rng.uniform(3, 4)
    series = np.append(0, np.logspace(0, span, doses or rng.integers(5, 11)))
    series = series.repeat(replicates or rng.integers(1, 5))
    rises, noise, offset = rng.random() < 0.5, rng.uniform(0.03, 0.08), rng.uniform(-0.1, 0.1)

    def scaled(shape: Curve, size: float) -> Curve:
        return lambda dose: offset + (size * shape(dose) if rises else 1 - size * shape(dose))

    middles = 10 ** (span * rng.uniform(0.3, 0.7, len(shapes)))
    curves = {
        f"C{k:04}": scaled(shape(rng, middle), rng.uniform(0.7, 1))
        for k, (shape, middle) in enumerate(zip(shapes, middles, strict=True))
    }
    exact = np.concatenate([curve(series) for curve in curves.values()])
    columns = {
        "compound": np.repeat(list(curves), len(series)),
        "dose": np.tile(series, len(curves)),
    }
    rows = pd.DataFrame(columns | {"response": exact + noise * rng.standard_normal(len(exact))})
    return Table(rows, curves)


def potencies(table: Table, **asked) -> list[gpengine.Potency]:
    rows = table.rows.drop(columns=[] if len(table.curves) > 1 else ["compound"])
    return gpengine.fit(rows, "response", kind="real").potency(**asked)


def covers(found: gpengine.Estimate | None, truth: float) -> bool:
    if found is None:
        return False
    return (found.lower is None or found.lower <= truth) and (
        found.upper is None or truth <= found.upper
    )


def trial(shapes: list[Shape], seed: list[int]) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    table = simulated(np.random.default_rng(seed), shapes)
    top, (first, *_) = table.rows.dose.max(), table.curves.items()
    reference = {"compound": first[0]} if len(shapes) > 1 else None
    scored, each = [], zip(table.curves.items(), potencies(table, reference=reference), strict=True)
    for (name, curve), found in each:
        own, truth = table.rows[table.rows.compound == name], ec50_of(curve, top)
        peer = ec50_of(logistic_fit(own.dose.to_numpy(), own.response.to_numpy()), top)
        ratio = covers(found.relative_potency, ec50_of(first[1], top) / truth)
        scored.append(
            {
                "is_active": bool(np.ptp(curve(np.array([0, top])))),
                "ours": np.log10((found.ec.median if found.ec else top) / truth),
                "4PL": np.log10(peer / truth),
                "ec": covers(found.ec, truth),
                "emax": covers(found.emax, curve(np.array([top]))[0]),
                "relative": np.nan if name == first[0] else float(ratio),
                "has_ic": found.ic is not None,
                "has_ec": found.ec is not None,
            }
        )
    return pd.DataFrame(scored)


OTHERS = (biphasic, hormetic, threshold)
FAMILIES: dict[str, list[Shape]] = {
    "logistic": [logistic],
    "screen": [logistic] * SCREEN,
    **{shape.__name__: [shape] for shape in OTHERS},
    **{f"{shape.__name__} pair": [shape] * 2 for shape in (logistic, *OTHERS)},
    "inactive": [inactive],
    "half inactive": [logistic, inactive] * (SCREEN // 2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", default=",".join(FAMILIES))
    asked = parser.parse_args()
    print(f"{'':15}{'error':>7}{'4PL':>7}{'ratio':>7}{'median':>7}   covers: EC50, Emax, relative")
    for name in asked.only.split(","):
        seeds = ([asked.seed, list(FAMILIES).index(name), k] for k in range(asked.tables))
        found = pd.concat(Parallel(asked.jobs)(delayed(trial)(FAMILIES[name], s) for s in seeds))
        active, idle = found[found.is_active], found[~found.is_active]
        if len(active):
            errors = active[["ours", "4PL"]].abs()
            (ours, peer), medians = np.sqrt((errors**2).mean()), errors.median()
            covered = "".join(f"{active[each].mean():8.1%}" for each in ("ec", "emax", "relative"))
            ratios = f"{ours / peer:7.2f}{medians['ours'] / medians['4PL']:7.2f}"
            print(f"{name:15}{ours:7.3f}{peer:7.3f}{ratios}{covered}", flush=True)
        if len(idle):
            given = f"an IC50: {idle.has_ic.mean():.1%}, and an EC50: {idle.has_ec.mean():.1%}"
            print(f"{name:15}inactive compounds given {given}", flush=True)


if __name__ == "__main__":
    main()

"""Forecasts from tables with 40% of the results past a limit, beside the two usual shortcuts.

    python -m benchmarks.censoring [--tables 20]

Each simulated table is fitted three times at the defaults: with its limits, without those rows,
and with a number in their place (half a lower limit, or an upper one itself). The CRPS is that of
the response against the true one, at 200 points all over the tested ranges. The coverage is that
of the 95% intervals, for the true response and for new results that nothing censors.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import gpengine
from gpengine.predictive.scores import crps, even_levels

Array = NDArray[np.float64]
CENSORED, POINTS = 0.4, 200
LEVELS = even_levels(100)


class Truth(NamedTuple):
    columns: int
    rows: int
    response: Callable[[Array], Array]
    noise: float
    is_relative: bool
    """Whether the noise is a share of the response."""
    side: str = "<"

    def measure(self, x: Array, rng: np.random.Generator) -> Array:
        errors = rng.normal(0, self.noise, len(x))
        return self.response(x) * np.exp(errors) if self.is_relative else self.response(x) + errors


TRUTHS = {
    "decay": Truth(1, 30, lambda x: 12 * np.exp(-6 * x[:, 0]), 0.15, True),
    "peak": Truth(1, 40, lambda x: 30 * (x[:, 0] + 0.02) * np.exp(-6 * x[:, 0]), 0.2, True),
    "wave": Truth(1, 40, lambda x: 10 + 3 * np.sin(9 * x[:, 0]), 0.5, False),
    "surface": Truth(2, 60, lambda x: 8 + 4 * x[:, 0] + 2 * np.sin(5 * x[:, 1]), 0.4, False),
    "screen": Truth(3, 90, lambda x: np.exp(2 * x[:, 0] - 3 * x[:, 1] * x[:, 2]), 0.2, True),
    "saturated": Truth(2, 50, lambda x: 20 + 90 * x[:, 0] + 30 * x[:, 1] ** 2, 4.0, False, ">"),
}


def named(x: Array) -> dict[str, Array]:
    return {f"x{k}": column for k, column in enumerate(x.T)}


def one_table(truth: Truth, seed: int) -> list[float]:
    """The CRPS of each of the three ways, and then the first one's two coverages."""
    rng = np.random.default_rng(seed)
    x, new = (
        rng.uniform(size=(truth.rows, truth.columns)),
        rng.uniform(size=(POINTS, truth.columns)),
    )
    y, is_below = truth.measure(x, rng), truth.side == "<"
    limit = float(np.quantile(y, CENSORED if is_below else 1 - CENSORED))
    past = y < limit if is_below else y > limit
    tables = [
        named(x) | {"y": np.where(past, f"{truth.side}{limit}", y.astype(str)).tolist()},
        named(x[~past]) | {"y": y[~past]},
        named(x) | {"y": np.where(past, limit / 2 if is_below else limit, y)},
    ]
    models = [gpengine.fit(table, "y", numeric=list(named(x))) for table in tables]
    real, results = truth.response(new), truth.measure(new, rng)
    each = [model.predict(named(new), quantiles=LEVELS, include_noise=False) for model in models]
    noisy = models[0].predict(named(new))
    return [
        *(float(crps(real, np.asarray(forecast.quantiles)).mean()) for forecast in each),
        float(np.mean((each[0].lower <= real) & (real <= each[0].upper))),
        float(np.mean((noisy.lower <= results) & (results <= noisy.upper))),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="of each truth")
    seeds, found = range(parser.parse_args().tables), []
    line = "{:12}{:14.2f}{:18.2f}{:12.3f}{:12.3f}"
    print(f"{'':12}{'over dropping':>14}{'over substituting':>18}{'response':>12}{'results':>12}")
    for name, truth in TRUTHS.items():
        own, dropped, substituted, *covered = np.mean([one_table(truth, s) for s in seeds], axis=0)
        found.append([own / dropped, own / substituted, *covered])
        print(line.format(name, *found[-1]), flush=True)
    print(line.format("on average", *np.mean(found, axis=0)))
    print("Targets: both ratios below 1, and coverage of 0.90 to 0.98.")


if __name__ == "__main__":
    main()

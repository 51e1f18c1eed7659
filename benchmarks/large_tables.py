"""Sparse fits: a real table at the defaults, Friedman's function beside GPBoost, and growth.

    python -m benchmarks.large_tables [--data ../shared/data] [--cap SECONDS]

Friedman's function is fitted with Matérn 5/2, as in `benchmarks.fitting`, and GPBoost uses its
Vecchia approximation at its defaults. Every fit runs in a fresh process, on all cores.
"""

import argparse
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import gpengine
from benchmarks.fitting import Result, gpboost, in_fresh_process, ours

POWER_PLANT = "uci_power_plant, {}: RMSE {:.2f}, 90% intervals cover {:.3f}, {:.0f} s"


def power_plant(file: Path) -> None:
    """Five disjoint tenths are held out in turn, since one gives coverage only to about 0.02."""
    table, found = pd.read_csv(file).sample(frac=1, random_state=0), []
    for held_out in np.array_split(table.index, 10)[:5]:
        test, start = table.loc[held_out], perf_counter()
        model = gpengine.fit(table.drop(held_out), "power_mw")
        seconds, forecast = perf_counter() - start, model.predict(test, coverage=0.9)
        error = np.sqrt(np.mean((forecast.mean - test.power_mw) ** 2))
        found.append((error, test.power_mw.between(forecast.lower, forecast.upper).mean(), seconds))
        print(POWER_PLANT.format("one split", *found[-1]), flush=True)
    print(POWER_PLANT.format("on average", *np.mean(found, axis=0)))


def shown(name: str, rows: int, result: Result) -> Result:
    print(f"{rows:7,} rows  {name:9}{result}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cap", type=float, default=900, help="seconds allowed to each fit")
    asked = parser.parse_args()
    small, own, large = (
        shown("gpengine", rows, in_fresh_process(ours, rows, 0, asked.cap))
        for rows in (10_000, 20_000, 100_000)
    )
    print(f"  ten times the rows take {large.seconds / small.seconds:.1f} times as long")
    vecchia = partial(gpboost, gp_approx="vecchia")
    peer = shown("GPBoost", 20_000, in_fresh_process(vecchia, 20_000, 0, asked.cap))
    bound = "at least " if peer.log_density is None else ""
    print(f"  {bound}{peer.seconds / own.seconds:.1f} times as fast as GPBoost")
    # Last, because a child's peak memory starts from its parent's.
    power_plant(asked.data / "uci_power_plant.csv")


if __name__ == "__main__":
    main()

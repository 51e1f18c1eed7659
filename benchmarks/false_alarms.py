"""`compare` and `check` on simulated tables with no real difference.

    python -m benchmarks.false_alarms [--tables 120] [--seed 0]

A table has three labs that are alike, two media that are alike, a temperature with no effect, and a
dose that has one. Tables take turns at four kinds of target. `compare` is asked about the labs, the
media and the temperature, and an alarm is a 95% interval that leaves out 0. `check` gets 200 fresh
results from the same process.
"""

import argparse
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import special

import gpengine

KINDS = ("real", "fraction", "successes", "count")
PAIRS = {"lab": ("A", "B"), "medium": ("old", "new"), "temp": (30, 37)}
DOSES = [0, 0.3, 1, 3, 10, 30]
FRESH = 200


def simulated(kind: str, rows: int, rng: np.random.Generator) -> dict[str, Any]:
    dose = rng.choice(DOSES, rows)
    table = {
        "lab": rng.permutation(np.resize(["A", "B", "C"], rows)),
        "medium": rng.permutation(np.resize(PAIRS["medium"], rows)),
        "temp": rng.choice([30, 33, 37], rows),
        "dose": dose,
    }
    level, noise = 2 - np.log1p(dose), 0.3 * rng.standard_normal(rows)
    if kind == "successes":
        total = rng.integers(20, 60, rows)
        return table | {"total": total, "y": rng.binomial(total, special.expit(level + noise))}
    if kind == "count":
        return table | {"y": rng.poisson(np.exp(2 + level / 2))}
    return table | {"y": level + noise if kind == "real" else special.expit(level + noise)}


def trial(number: int, seed: int) -> list[float]:
    """The share of alarms for each pair, and for `check`."""
    rng, kind = np.random.default_rng([seed, number]), KINDS[number % len(KINDS)]
    fields = {"kind": kind, "trials": "total" if kind == "successes" else None}
    model = gpengine.fit(simulated(kind, rng.integers(30, 91), rng), "y", **fields)
    alarms = []
    for column, (a, b) in PAIRS.items():
        found = [
            model.compare({column: a}, {column: b}, fixed=shared)
            for shared in ({"lab": "C", "medium": "old", "temp": 33, "dose": d} for d in DOSES)
        ]
        alarms.append(np.mean([not each.lower <= 0 <= each.upper for each in found]))
    return [*alarms, model.predict(simulated(kind, FRESH, rng), check=True).check.flagged / FRESH]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    asked = parser.parse_args()
    jobs = (delayed(trial)(number, asked.seed) for number in range(asked.tables))
    alarms = np.array(Parallel(asked.jobs)(jobs))
    print(f"{'false alarms':12}" + "".join(f"{name:>8}" for name in (*PAIRS, "check")))
    for k, kind in enumerate(KINDS):
        shares = alarms[k :: len(KINDS)].mean(axis=0)
        print(f"{kind:12}" + "".join(f"{share:8.1%}" for share in shares))
    print(f"compare: {alarms[:, :-1].mean():.1%} (target: at most 7%)")
    print(f"check: {alarms[:, -1].mean():.1%} (target: at most 7%)")


if __name__ == "__main__":
    main()

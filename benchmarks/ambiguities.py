"""How often a clean table is asked about, or loses a row or a true input.

python -m benchmarks.ambiguities [TABLES]
"""

import sys
from collections import Counter
from itertools import product

import numpy as np

import gpengine

LOSSES = ("summary_row", "rows_flagged", "result_column", "derived_column")


def dilution(rng):
    doses = [0, *np.round(0.1 * 3.0 ** np.arange(rng.integers(4, 9)), 2)]
    drugs = ["A", "B", "C", "control"][: rng.integers(1, 5)]
    runs = list(product(drugs, doses, range(1, rng.integers(2, 5))))
    potency = dict(zip(drugs, 10 ** rng.uniform(-0.5, 1.5, 4), strict=False))
    mean = np.array([1 / (1 + dose / potency[drug]) for drug, dose, _ in runs])
    table = dict(zip(("drug", "dose", "rep"), zip(*runs, strict=True), strict=True))
    if rng.random() < 0.4:
        return table | {"total": [20] * len(runs), "y": rng.binomial(20, mean)}
    return table | {"y": 100 * mean + rng.normal(0, 4, len(runs))}


def factorial(rng):
    factors = rng.integers(2, 5)
    x = np.array([*product([-1, 1], repeat=factors), *[[0] * factors] * rng.integers(0, 4)])
    y = 50 + x @ rng.normal(0, 6, factors) + rng.normal(0, 3) * x[:, 0] * x[:, 1]
    table = {f"factor {name}": 30 + 10 * x[:, k] for k, name in enumerate("ABCD"[:factors])}
    return table | {"y": y + rng.normal(0, 1.5, len(x))}


def random_design(rng):
    rows, columns = rng.integers(8, 60), rng.integers(2, 7)
    x = rng.uniform(0, 10, (rows, columns)).round(2)
    y = 60 + x @ rng.normal(0, 2, columns) + 5 * np.sin(x[:, 0]) + rng.normal(0, 1, rows)
    table = {f"factor {name}": x[:, k] for k, name in enumerate("ABCDEF"[:columns])}
    return table | {"lab": rng.choice(["A", "B", "C"], rows), "y": y}


def main(tables=500):
    rng = np.random.default_rng(0)
    print(f"{'simulated design':16}{'asked':>8}{'lost':>8}")
    for design in (dilution, factorial, random_design):
        counts = Counter()
        for _ in range(tables):
            table = design(rng)
            table["y"] = np.round(table["y"], rng.integers(0, 3))
            table["sample"] = [f"S{k}" for k in range(len(table["y"]))]
            report = gpengine.validate(table, "y")
            counts["asked"] += not report["valid"]
            counts["lost"] += any(warning["code"] in LOSSES for warning in report["warnings"])
        print(f"{design.__name__:16}{counts['asked'] / tables:8.1%}{counts['lost'] / tables:8.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Simulated campaigns, with their true responses."""

import numpy as np
import pandas as pd

PARTS = ["a", "b", "c", "d"]
SIZES = {f"L{k}": size for k, size in enumerate([1.0, 2.0, 3.0, 4.5, 5.0, 6.0, 7.0, 8.0])}
PLAIN = {"kernel": "matern52", "fit_method": "map"}


def blends(rows=30, seed=0):
    """Whole percents that sum to 100. The best is 30 of a and 70 of c, at 3 cycles, stirred."""
    rng = np.random.default_rng(seed)
    parts = [rng.multinomial(100, shares) for shares in rng.dirichlet(np.ones(4), rows)]
    table = pd.DataFrame(parts, columns=PARTS)
    table = table.assign(cycles=rng.integers(1, 7, rows), stirred=rng.integers(2, size=rows))
    table["solvent"], table["ph"] = (
        rng.choice(["THF", "DMF"], rows),
        rng.uniform(5, 9, rows).round(2),
    )
    away = ((table.a - 30) ** 2 + (table.c - 70) ** 2) / 200 + (table.cycles - 3) ** 2
    return table.assign(y=80 - away + 4 * table.stirred + rng.normal(0, 1, rows))


def product(temp, hours):
    return 10 * temp * np.exp(-((hours - 0.6) ** 2) / 0.2)


def waste(temp, hours):
    return 4 * temp**2 + hours


def reactions(rows=40, seed=0, together=0.0):
    """Heat gives more product and more waste. `together` is the correlation of their errors."""
    rng = np.random.default_rng(seed)
    temp, hours = rng.random((2, rows)).round(3)
    errors = rng.multivariate_normal([0, 0], [[1, together], [together, 1]], rows).T
    results = {"product": product(temp, hours) + 0.3 * errors[0]}
    results["waste"] = waste(temp, hours) + 0.15 * errors[1]
    return pd.DataFrame({"temp": temp, "hours": hours} | results)


def ligands(seed=0):
    """Every ligand at three temperatures. The best size is 4.5."""
    table = pd.DataFrame([(n, t) for n in SIZES for t in (40, 60, 80)], columns=["ligand", "temp"])
    truth = 50 * np.exp(-(((table.ligand.map(SIZES) - 4.5) / 2.5) ** 2)) + table.temp / 10
    return table.assign(y=truth + np.random.default_rng(seed).normal(0, 1, len(table)))

"""Small simulated tables, and the engine's view of them."""

import numpy as np
from scipy.special import expit

from gpengine import Limits
from gpengine.gp.gp import GP
from gpengine.options import FitOptions
from gpengine.training import plan


def space_of(table, target="y", **fields):
    return plan(table, FitOptions(target=target, **fields), Limits()).space


def gp_of(table, fields=None, **choices):
    space = space_of(table, **(fields or {}))
    return GP(space.first_recipe().but(**{"placed": ()} | choices), space.data)


def curve(rows=30, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 10, rows), rng.uniform(-300, 200, rows)
    return {"a": a, "b": b, "y": 5 + 2 * np.sin(a) + b / 200 + noise * rng.standard_normal(rows)}


def assay(rows=60, seed=0):
    """Three labs, two drugs, a dilution series with controls, and replicates."""
    rng = np.random.default_rng(seed)
    lab, drug = rng.integers(3, size=rows), rng.integers(2, size=rows)
    dose, temp = rng.choice([0, 0.1, 1, 10, 100], rows), rng.choice([30.0, 34, 37], rows)
    logit = 2 - (0.6 + 0.4 * drug) * np.log1p(dose) + 0.4 * lab + 0.05 * (temp - 34)
    return {
        "lab": np.array(list("ABC"))[lab].tolist(),
        "drug": np.array(["x", "z"])[drug].tolist(),
        "dose": dose,
        "temp": temp,
        "y": expit(logit + 0.3 * rng.standard_normal(rows)),
    }


def counted_assay(rows=60, seed=0):
    table, rng = assay(rows, seed), np.random.default_rng(seed + 1)
    total = rng.integers(5, 60, rows)
    return table | {"y": rng.binomial(total, table["y"]), "total": total}


def central_differences(function, point, step=1e-5):
    nudges = step * np.eye(len(point))
    return np.array([(function(point + h) - function(point - h)) / (2 * step) for h in nudges])

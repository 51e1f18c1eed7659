"""Friedman's first function: a simulated table whose sixth input doesn't matter."""

import numpy as np

COLUMNS = [f"x{k}" for k in range(1, 7)]
FIELDS = {
    "kernel": "matern52",
    "mean": "constant",
    "noise": "constant",
    "input_transforms": dict.fromkeys(COLUMNS, "identity"),
    "output_transform": "identity",
    "likelihood": "gaussian",
}


def friedman(n: int, seed: int, replicates: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """`n` conditions, each measured `replicates` times with a noise sd of 1."""
    rng = np.random.default_rng(seed)
    x = np.tile(rng.random((n, len(COLUMNS))), (replicates, 1))
    a, b, c, d, e = x.T[:5]
    response = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return x, response + rng.standard_normal(len(x))


def as_table(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(COLUMNS, x.T, strict=True)) | {"y": y}

"""Example requests for the docs page and the start-up message. They run in order, as they are."""

from typing import Any

NAME = "demo"

_SIMULATED_VIABILITY = {"A": (0.55, 0.91, 0.62), "B": (0.48, 0.85, 0.51)}

FIT: dict[str, Any] = {
    "name": NAME,
    "target": "viability",
    "rows": [
        {"lab": lab, "temp_c": temp_c, "viability": viability}
        for lab, readings in _SIMULATED_VIABILITY.items()
        for temp_c, viability in zip((32, 37, 41), readings, strict=True)
    ],
}

PREDICT: dict[str, Any] = {"model": NAME, "rows": [{"lab": "A", "temp_c": 36}], "threshold": 0.7}

SAMPLES: dict[str, Any] = {
    "model": NAME,
    "rows": [{"lab": "A", "temp_c": 36}, {"lab": "A", "temp_c": 37}],
    "n_samples": 3,
    "seed": 1,
}

SUGGEST: dict[str, Any] = {"model": NAME, "n": 2, "goal": "maximize", "fixed": {"lab": "A"}}

SOLVE: dict[str, Any] = {"model": NAME, "column": "temp_c", "value": 0.7, "by": ["lab"]}

COMPARE: dict[str, Any] = {
    "model": NAME,
    "a": {"lab": "A", "temp_c": 37},
    "b": {"lab": "B", "temp_c": 37},
}

PLOT: dict[str, Any] = {"model": NAME, "kind": "curves", "column": "temp_c", "by": "lab"}

OBSERVATIONS: dict[str, Any] = {
    "rows": [
        {"lab": "C", "temp_c": 33, "viability": 0.64},
        {"lab": "C", "temp_c": 38, "viability": 0.87},
    ]
}

ALIAS: dict[str, Any] = {"version": 2}

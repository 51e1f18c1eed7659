"""Example requests for the docs page and the start-up message. They run in order, as they are."""

from typing import Any

from gpengine.model.questions import QUESTIONS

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

PLOT: dict[str, Any] = {"model": NAME, "kind": "curves", "column": "temp_c", "by": "lab"}

OBSERVATIONS: dict[str, Any] = {
    "rows": [
        {"lab": "C", "temp_c": 33, "viability": 0.64},
        {"lab": "C", "temp_c": 38, "viability": 0.87},
    ]
}

EVALUATE: dict[str, Any] = {
    "models": [f"{NAME}@1", f"{NAME}@2"],
    "by": ["lab"],
    "rows": [
        {"lab": "A", "temp_c": 35, "viability": 0.80},
        {"lab": "B", "temp_c": 39, "viability": 0.73},
    ],
}

DESIGN: dict[str, Any] = {"bounds": {"temp_c": [30, 42], "medium": ["DMEM", "RPMI"]}, "n": 6}

ALIAS: dict[str, Any] = {"version": 2}


def of(question: str) -> dict[str, Any]:
    """The example request for a question."""
    return {"model": NAME, **QUESTIONS[question].example}

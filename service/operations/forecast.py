"""Forecasts and draws from a loaded model, as the bodies of their replies."""

from typing import Any

from gpengine import Model
from service.operations.creation import Table
from service.store import Identity


def predict(
    identity: Identity, model: Model, rows: Table, arguments: dict[str, Any]
) -> dict[str, Any]:
    return _heading(identity, model) | {"predictions": model.predict(rows, **arguments).to_rows()}


def sample(
    identity: Identity, model: Model, rows: Table, arguments: dict[str, Any]
) -> dict[str, Any]:
    draws = model.sample(rows, **arguments)
    return _heading(identity, model) | {
        "seed": draws.seed,
        "samples": draws.samples.tolist(),
        "warnings": [warning.to_dict() for warning in draws.warnings],
    }


def _heading(identity: Identity, model: Model) -> dict[str, Any]:
    target = model.schema.target
    return {
        "model": identity.label,
        "target": {"column": target.column, "kind": target.kind},
    }

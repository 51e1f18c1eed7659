"""Forecasts and draws from a loaded model, as the bodies of their replies."""

from typing import Any

from gpengine import Model
from gpengine_service.operations.creation import Table
from gpengine_service.store import Identity


def predict(
    identity: Identity, model: Model, rows: Table, arguments: dict[str, Any]
) -> dict[str, Any]:
    forecast = model.predict(rows, **arguments)
    check = {"check": forecast.check.to_dict()} if forecast.check else {}
    return heading(identity, model) | check | {"predictions": forecast.to_rows()}


def sample(
    identity: Identity, model: Model, rows: Table, arguments: dict[str, Any]
) -> dict[str, Any]:
    draws = model.sample(rows, **arguments)
    return heading(identity, model) | {
        "seed": draws.seed,
        "samples": draws.samples.tolist(),
        "warnings": [warning.to_dict() for warning in draws.warnings],
    }


def heading(identity: Identity, model: Model) -> dict[str, Any]:
    target = model.schema.target
    return {
        "model": identity.label,
        "target": {"column": target.column, "kind": target.kind},
    }

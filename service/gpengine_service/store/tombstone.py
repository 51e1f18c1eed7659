"""What is kept of a deleted model, for whoever polls it or retries the request that made it."""

from typing import Any

DELETED = "This version was deleted."


def description(living: dict[str, Any]) -> dict[str, Any]:
    """A deleted model's description: the usual shape, with no header, label or cell in it."""
    return {
        "n_rows": living.get("n_rows"),
        "data_sha256": living.get("data_sha256"),
        "target": {"column": "", "kind": living.get("target", {}).get("kind"), "reason": DELETED},
        "features": [],
        "warnings": [{"code": "model_deleted", "message": DELETED}],
    }


def record(living: dict[str, Any]) -> dict[str, Any]:
    """A deleted model's `ModelRecord`, from and to JSON."""
    error = living["error"] and {"code": living["error"]["code"], "message": DELETED}
    return living | {
        "description": description(living["description"]),
        "error": error,
        "unchanged_by": None,
    }

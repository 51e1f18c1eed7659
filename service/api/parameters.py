"""What several routes take."""

from typing import Annotated

from fastapi import Path, Request

from service.api import examples
from service.operations.backend import Backend

Reference = Annotated[
    str,
    Path(
        description="An id, `name` for its newest ready version, or `name@3`.",
        openapi_examples={"name": {"value": examples.NAME}},
    ),
]
ExactReference = Annotated[
    str,
    Path(
        description="An id, or a version such as `name@3`.",
        openapi_examples={"version": {"value": f"{examples.NAME}@1"}},
    ),
]


def backend_of(request: Request) -> Backend:
    """Not a FastAPI dependency, whose resolution would be a fair part of a one-row forecast."""
    return request.app.state.backend

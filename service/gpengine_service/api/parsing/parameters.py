"""The parameters that several routes share, and the application's state."""

from typing import Annotated

from fastapi import Header, Path, Query, Request

from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.requests import LONGEST_WAIT_SECONDS, REF_FORMS
from gpengine_service.operations.access import Access
from gpengine_service.operations.backend import Backend
from gpengine_service.store import ALIAS_RULE

DEFAULT_WAIT_SECONDS = 30

Reference = Annotated[
    str,
    Path(
        description=REF_FORMS,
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
ModelName = Annotated[str, Path(openapi_examples={"name": {"value": examples.NAME}})]
Alias = Annotated[
    str, Path(description=ALIAS_RULE, openapi_examples={"alias": {"value": "production"}})
]
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=LONGEST_WAIT_SECONDS,
        allow_inf_nan=False,
        description="The most seconds to wait, up to 3,600. The reply comes once the work ends.",
    ),
]
Preview = Annotated[
    int,
    Query(
        ge=0,
        le=100,
        description="In a check, show this many rows as read, and those with problems.",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="Unique text of up to 255 bytes. A retry with it gets the first reply again.",
    ),
]


def backend_of(request: Request) -> Backend:
    return request.app.state.backend


def access_of(request: Request) -> Access:
    return request.app.state.access

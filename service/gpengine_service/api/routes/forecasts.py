"""/predict and /samples."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from io import BufferedIOBase
from typing import Any, BinaryIO, cast

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from gpengine import Check, Model
from gpengine_service.api.downloads import attachment, spooled_reply
from gpengine_service.api.parsing.negotiation import MEDIA_TYPES, VARY, preferred_format
from gpengine_service.api.parsing.parameters import access_of, backend_of
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import AS_FILES, problems, table_body
from gpengine_service.api.schemas.replies import JSONReply, PredictReply, SamplesReply
from gpengine_service.api.schemas.requests import (
    PredictForm,
    PredictRequest,
    SamplesForm,
    SamplesRequest,
)
from gpengine_service.caller import current_caller
from gpengine_service.operations import catalogue, forecast
from gpengine_service.operations.creation import Table
from gpengine_service.store import Identity
from gpengine_service.store.audit import Action

router = APIRouter(tags=["Forecasts"], responses=problems(404, 409, 413, 415, 422))

# Within these, a forecast takes about a millisecond, and a trip to a thread would be much of it.
QUICK_FIGURES = 64
QUICK_BYTES_READ = 16 * 2**20

Recorder = Callable[[str], None]
"""Puts a forecast in the audit trail, given the SHA-256 of its reply."""


@router.post(
    "/predict",
    response_model=PredictReply,
    responses=AS_FILES | problems(406),
    openapi_extra=table_body(PredictRequest, PredictForm, examples.PREDICT),
)
async def predict(request: Request) -> Response:
    """The mean, spread and interval at each row, on the target's own scale.

    If `Accept` prefers CSV, TSV or XLSX, the reply is the same table with these as added columns.
    """
    format = preferred_format(request, "json")
    rows, asked = await read_upload(request, PredictRequest, PredictForm)
    identity, model = await catalogue.open_ready(backend_of(request), asked.model)
    record = recorder(request, Action.PREDICT, identity, asked.model)

    def answer() -> Response:
        if format == "json":
            return recorded_reply(
                forecast.predict(identity, model, rows, asked.arguments()), record, VARY
            )
        fill = partial(
            model.predict_file,
            rows,
            format=format,
            prefix=asked.prefix,
            model_name=f"{identity.name}@{identity.version}",
            **asked.arguments(),
        )
        headers = VARY | attachment(identity, f"-predictions.{format}")
        return _file_reply(fill, record, MEDIA_TYPES[format], headers)

    if format == "json" and not record and _is_quick(rows, asked, model):
        return answer()
    return await to_thread.run_sync(answer)


def _is_quick(rows: Table, asked: PredictForm, model: Model) -> bool:
    if isinstance(rows, bytes) or asked.units:  # the first conversion loads Pint's definitions
        return False
    figures = len(rows) * (1 + len(asked.quantiles or ()) + len(asked.keep))
    # Each row's variance is one pass over the model's Cholesky factor.
    return figures <= QUICK_FIGURES and len(rows) * model.nbytes <= QUICK_BYTES_READ


@router.post(
    "/samples",
    response_model=SamplesReply,
    openapi_extra=table_body(SamplesRequest, SamplesForm, examples.SAMPLES),
)
async def draw_samples(request: Request) -> Response:
    """Whole functions, each drawn jointly over all the rows."""
    rows, asked = await read_upload(request, SamplesRequest, SamplesForm)
    identity, model = await catalogue.open_ready(backend_of(request), asked.model)
    record = recorder(request, Action.SAMPLE, identity, asked.model)
    return await to_thread.run_sync(
        lambda: recorded_reply(forecast.sample(identity, model, rows, asked.arguments()), record)
    )


def recorder(request: Request, action: Action, model: Identity, ref: str) -> Recorder | None:
    """It is called before the reply is sent, so no forecast leaves unrecorded."""
    access = access_of(request)
    if not access.audit_predictions:
        return None
    return lambda digest: access.trail.add(action, model, {"ref": ref, "reply_sha256": digest})


def recorded_reply(
    body: dict[str, Any], record: Recorder | None, headers: dict[str, str] | None = None
) -> Response:
    body["request_id"] = current_caller().request_id
    reply = JSONReply(body, headers=headers)
    if record:
        record(hashlib.sha256(reply.body).hexdigest())
    return reply


def _file_reply(
    fill: Callable[[BinaryIO], Check | None],
    record: Recorder | None,
    media_type: str,
    headers: dict[str, str],
) -> Response:
    counts: dict[str, str] = {}

    def write(out: BinaryIO) -> None:
        if check := fill(out):
            counts["X-Check"] = json.dumps(check.to_dict())
        if record:
            out.seek(0)
            record(hashlib.file_digest(cast(BufferedIOBase, out), "sha256").hexdigest())

    reply = spooled_reply(write, media_type, headers)
    reply.headers.update(counts)
    return reply

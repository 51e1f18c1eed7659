"""/plot and /models/{ref}/report."""

import json
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from gpengine import Model
from gpengine.model.model import plotter_of
from gpengine.model.plotting import Kind, Plotter
from gpengine.model.questions.fields import Columns, Row
from gpengine.plots.checks import CHECKS
from gpengine.report import security_policy
from gpengine_service.api.parsing.parameters import (
    DEFAULT_WAIT_SECONDS,
    Reference,
    Wait,
    backend_of,
)
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.routes.diagnostics import COMPUTING, computing
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import json_body, problems
from gpengine_service.api.schemas.replies import JSONReply, ModelIdentity, ModelReply
from gpengine_service.api.schemas.requests import REF_FORMS
from gpengine_service.operations import diagnose, registry, track_record
from gpengine_service.operations.backend import Backend
from gpengine_service.store import Identity

router = APIRouter(
    tags=["Plots"], responses=COMPUTING | problems(404, 409, 422), route_class=JSONRoute
)

REPORT_WAIT_SECONDS = 300


class PlotRequest(BaseModel):
    """Only `model` is required. A column that isn't named is chosen by how much it matters."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    model: str = Field(description=REF_FORMS)
    kind: Kind = Field(default="curves", description="The last four draw the diagnostics.")
    column: str | None = Field(default=None, description="The horizontal axis.")
    second: str | None = Field(default=None, description="The vertical axis of a `surface`.")
    by: str | None = Field(default=None, description="Labels that each get a panel of `curves`.")
    fixed: Row | None = Field(default=None, description="Values at which to hold other columns.")
    average_over: Columns = Field(default_factory=list, description="Groups to keep out of panels.")
    draws: int = Field(default=0, description="How many posterior curves to add.")
    per_row: int = Field(default=3, description="Panels side by side.")


class PlotReply(BaseModel):
    model: ModelIdentity
    figure: dict[str, Any] = Field(description="Plotly's `data` and `layout`.")
    view: dict[str, Any] | None = Field(description="The columns shown, and where the rest were.")


@router.post("/plot", response_model=PlotReply, responses=problems(413, 415))
async def plot(
    request: Request, asked: Annotated[PlotRequest, json_body(examples.PLOT)]
) -> Response:
    """The response or the diagnostics, as a figure for Plotly to draw."""
    backend, found = backend_of(request), None
    identity, model = await registry.open_ready(backend, asked.model)
    if asked.kind in CHECKS:
        found = await diagnose.report(backend, identity.id, "identity", DEFAULT_WAIT_SECONDS)
        if found is None:
            return computing()

    def reply() -> Response:
        fields: dict[str, Any] = dict(asked) | {"found": json.loads(found) if found else None}
        del fields["model"]
        return JSONReply(
            {"model": identity.label} | _plotter(backend, identity, model).plot(**fields)
        )

    return await to_thread.run_sync(reply)


@router.get("/models/{ref}/report", response_class=HTMLResponse)
async def read_the_report(
    request: Request, ref: Reference, wait: Wait = REPORT_WAIT_SECONDS
) -> Response:
    """One HTML file to keep or print: the data's hash, the choices, the checks and the plots."""
    backend = backend_of(request)
    identity, model = await registry.open_ready(backend, ref)
    if (found := await diagnose.report(backend, identity.id, "identity", wait)) is None:
        return computing()

    def reply() -> Response:
        record = ModelReply.of(registry.find(backend.store, identity.id))
        naming = record.model_dump(mode="json", include={"id", "name", "version", "created_at"})
        page = _plotter(backend, identity, model).report(naming, json.loads(found))
        return HTMLResponse(page, headers={"Content-Security-Policy": security_policy()})

    return await to_thread.run_sync(reply)


def _plotter(backend: Backend, identity: Identity, model: Model) -> Plotter:
    record = track_record.read_record(backend.scores, registry.find(backend.store, identity.id))
    return plotter_of(model, record)

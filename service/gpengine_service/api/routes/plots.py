"""/plot and /models/{ref}/report."""

import json
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from gpengine.model.forecaster import named
from gpengine.model.plotting import Kind
from gpengine.model.questions.fields import Columns, Require, Row, Target
from gpengine.plots.checks import CHECKS
from gpengine.report import security_policy
from gpengine_service.api.answers import answered
from gpengine_service.api.parsing.parameters import (
    DEFAULT_WAIT_SECONDS,
    Reference,
    Wait,
    access_of,
    backend_of,
)
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.routes.diagnostics import COMPUTING, computing
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import json_body, problems
from gpengine_service.api.schemas.replies import ModelIdentity, ModelReply
from gpengine_service.api.schemas.requests import REF_FORMS
from gpengine_service.operations import diagnose, registry, track_record
from gpengine_service.questions import work

router = APIRouter(
    tags=["Plots"], responses=COMPUTING | problems(404, 409, 422, 429), route_class=JSONRoute
)

REPORT_WAIT_SECONDS = 300


class PlotRequest(BaseModel):
    """Only `model` is required. A column that isn't named is chosen by how much it matters."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    model: str = Field(description=REF_FORMS)
    kind: Kind = Field(default="curves", description="The last four draw the diagnostics.")
    column: str | None = Field(default=None, description="The horizontal axis.")
    second: str | None = Field(default=None, description="The vertical axis of a map.")
    by: str | None = Field(default=None, description="Labels that each get a panel of `curves`.")
    fixed: Row | None = Field(default=None, description="Values at which to hold other columns.")
    average_over: Columns = Field(default_factory=list, description="Groups to keep out of panels.")
    draws: int = Field(default=0, description="How many posterior curves to add.")
    per_row: int = Field(default=3, description="Panels side by side.")
    target: Target = None
    require: Require = None
    page: int = Field(default=1, description="Which 60 levels of `by` to draw, in their order.")


class PlotReply(BaseModel):
    model: ModelIdentity
    figure: dict[str, Any] = Field(description="Plotly's `data` and `layout`.")
    notes: list[str] = Field(description="What is held, and what isn't drawn. Show them with it.")
    view: dict[str, Any] | None = Field(description="The columns shown, and where the rest were.")


@router.post("/plot", response_model=PlotReply, responses=problems(413, 415))
async def plot(
    request: Request, asked: Annotated[PlotRequest, json_body(examples.PLOT)]
) -> Response:
    """The response or the diagnostics, as a figure for Plotly to draw.

    `curves` is the median response along `column`, with 95% bands and the data. `surface` is a heat
    map of it over `column` and `second`, and `design_space` maps the chance of meeting `require`.
    `performance` draws the track record. A figure's traces may change between releases, so draw it
    rather than parse it.

    Columns that aren't shown or `fixed` are held at the commonest condition, and groups at their
    average. A figure has at most 20 `draws`, 8 panels in a row and 4,000 measured points.
    """
    backend, found = backend_of(request), None
    model = await to_thread.run_sync(registry.find_ready, backend.store, asked.model)
    target = named(asked.target, model.targets)
    if asked.kind in CHECKS:
        found = await diagnose.report(backend, model.id, "identity", DEFAULT_WAIT_SECONDS, target)
        if found is None:
            return computing()
    fields = asked.model_dump(exclude={"model", "target"}) | {"found": found and json.loads(found)}
    record = await to_thread.run_sync(track_record.read_record, backend.scores, model, target)
    drawn = partial(work.plot, fields, model.label, target, record)
    return await answered(request, "plot", drawn, [model], {"Content-Type": "application/json"})


@router.get("/models/{ref}/report", response_class=HTMLResponse)
async def read_the_report(
    request: Request, ref: Reference, wait: Wait = REPORT_WAIT_SECONDS
) -> Response:
    """One HTML file to keep or print: the data's hash, the choices, the checks and the plots.

    It has any potency table too, is about 5 MB, and loads nothing else. Its plots need JavaScript,
    so print it to PDF for an archive that strips scripts.
    """
    backend = backend_of(request)
    model, each = await to_thread.run_sync(registry.find_ready, backend.store, ref), {}
    for target in model.targets:
        if (found := await diagnose.report(backend, model.id, "identity", wait, target)) is None:
            return computing()
        record = await to_thread.run_sync(track_record.read_record, backend.scores, model, target)
        each[target] = json.loads(found), record
    naming = ModelReply.of(model).model_dump(mode="json", include={*model.label, "created_at"})
    headers = {
        "Content-Type": "text/html; charset=utf-8",
        "Content-Security-Policy": security_policy(),
    }

    def audit(_digest: object) -> None:
        access_of(request).record_download("report", model)

    return await answered(
        request, "report", partial(work.report, naming, each), [model], headers, audit
    )

"""Adding rows, downloading the table, and aliases."""

from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from gpengine import training
from gpengine.tables.export import json_rows
from gpengine.tables.field_types import FreeText
from gpengine_service.api.downloads import table_reply
from gpengine_service.api.new_models import STILL_FITTING, create_and_reply
from gpengine_service.api.parsing.negotiation import VARY, preferred_format
from gpengine_service.api.parsing.parameters import (
    DEFAULT_WAIT_SECONDS,
    Alias,
    IdempotencyKey,
    ModelName,
    Preview,
    Reference,
    Wait,
    access_of,
    backend_of,
)
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import file_or_json, json_body, problems, table_body
from gpengine_service.api.schemas.replies import DataReply, JSONReply, ModelReply, ValidationReply
from gpengine_service.api.schemas.requests import (
    REASON,
    AliasRequest,
    ObservationsForm,
    ObservationsRequest,
)
from gpengine_service.operations import aliases, observe, registry

router = APIRouter(tags=["Versions"], route_class=JSONRoute)

CHECKED: dict[int | str, dict[str, object]] = {
    200: {
        "model": ValidationReply | ModelReply,
        "description": "The report of a `dry_run`, or the newest version if nothing changed.",
    }
}


@router.post(
    "/models/{ref}/observations",
    status_code=201,
    response_model=ModelReply,
    response_description="The next version is ready.",
    responses=CHECKED | STILL_FITTING | problems(404, 409, 413, 415, 422, 429),
    openapi_extra=table_body(ObservationsRequest, ObservationsForm, examples.OBSERVATIONS),
)
async def add_observations(
    request: Request,
    ref: Reference,
    wait: Wait = DEFAULT_WAIT_SECONDS,
    key: IdempotencyKey = None,
    preview: Preview = 0,
    # A field too, and documented as one. As a parameter it also works beside a JSON body.
    dry_run: Annotated[bool, Query(include_in_schema=False)] = False,
) -> Response:
    """Add rows to the name's newest table, or retract some, and fit its next version.

    The new version has its parent's kind, roles, units and settings, and reads the rows by the
    answers that settled the first table. They may bring a new lab, and may lack a column that was
    constant. A row with a known id replaces the old one, and an inferred kind gives way to a result
    past its bounds. `retract` needs an `id_column`. A saved model still holds the retracted rows,
    for `restore`.

    The parent is the name's newest version, even if that is still fitting or is a batch that
    failed. Calls that overlap make one version each, and the last has every row. No alias moves.
    These are the other cases:

    - If `ref` is older than a new upload under the name, the reply is 409 `version_superseded`.
    - If the newest upload failed and an earlier one works, the rows go to the earlier one, with the
      warning `version_skipped`. Give the failed version as `ref` to build on it.
    - The rows of a version that was deleted before the call stay out. That takes back a batch.
    - A batch whose fit failed is kept, so don't send it again. Post no rows to that version to try
      its fit again, or download its table to fit it with other settings.
    """
    own = ["wait", "preview", "dry_run"]
    table, fields = await read_upload(request, ObservationsRequest, ObservationsForm, own)
    batch = backend_of(request), ref, table, fields.reading()
    if dry_run or fields.dry_run:
        return JSONReply(await to_thread.run_sync(observe.check, *batch, preview))
    add = partial(observe.add_rows, *batch)
    return await create_and_reply(request, add, table, fields, key, wait)


@router.get(
    "/models/{ref}/data",
    response_class=Response,
    responses=file_or_json(DataReply) | problems(404, 406, 409, 422),
)
def download_the_table(
    request: Request,
    ref: Reference,
    untried: Annotated[bool, Query(description="Give the rows that have no result yet.")] = False,
) -> Response:
    """The training table: CSV, unless `Accept` prefers TSV, XLSX or JSON.

    It has the rows and columns that were used, with imputed cells blank. Fitted with the same
    fields, less those that place rows and columns in a file, it has the same `data_sha256`. A
    version that is unfinished or failed has one too.
    """
    format, backend = preferred_format(request, "csv"), backend_of(request)
    model = registry.find(backend.store, ref)
    if (stored := backend.store.artifact_or_plan(model.id)) is None:
        raise registry.not_ready(model)
    table = training.stored_table(stored, backend.limits, untried)
    access_of(request).record_download("data", model)
    if format == "json":
        return JSONReply({"model": model.label, "rows": json_rows(table)}, headers=VARY)
    return table_reply(table, format, model)


@router.put(
    "/models/{name}/aliases/{alias}",
    response_model_exclude_unset=True,
    responses=problems(404, 409, 413, 415, 422),
)
def point_an_alias(
    request: Request,
    name: ModelName,
    alias: Alias,
    asked: Annotated[AliasRequest, json_body(examples.ALIAS)],
) -> ModelReply:
    """Make `name@alias` mean this ready version, for every request from now on."""
    return ModelReply.of(
        aliases.point(backend_of(request), name, alias, asked.version, asked.reason)
    )


@router.delete("/models/{name}/aliases/{alias}", status_code=204, responses=problems(404, 422))
def remove_an_alias(
    request: Request,
    name: ModelName,
    alias: Alias,
    reason: Annotated[FreeText, Query(description=REASON)] = None,
) -> None:
    """Remove an alias. The version that it pointed to stays."""
    aliases.remove(backend_of(request), name, alias, reason)

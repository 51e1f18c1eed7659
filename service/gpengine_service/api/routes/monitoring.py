"""/audit and /metrics."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from gpengine.model.questions import QUESTIONS
from gpengine_service.api.middleware.access import REQUEST_ID_PATTERN
from gpengine_service.api.middleware.prefix import public_path
from gpengine_service.api.parsing.parameters import access_of
from gpengine_service.api.schemas.openapi import problems
from gpengine_service.api.schemas.replies import ModelIdentity
from gpengine_service.api.schemas.requests import Name
from gpengine_service.store.audit import Action, Entry

router = APIRouter(tags=["Monitoring"])

PROMETHEUS_TEXT = "text/plain; version=0.0.4"


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except OverflowError:
        raise ValueError("it must fall in the years 1 to 9999") from None


Time = Annotated[datetime, AfterValidator(_in_utc)]


class AuditQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=50, ge=1, le=500, description="The most entries on a page.")
    cursor: int | None = Field(default=None, ge=0, lt=2**53, description="Set by `next`.")
    action: Literal[(*map(str, Action), *QUESTIONS, "evaluate")] | None = None  # type: ignore[valid-type]
    actor: str | None = Field(
        default=None, pattern=r"^[^\x00]{1,100}$", description="Such as `key:lims`."
    )
    name: Name | None = Field(default=None, description="A model's name.")
    version: int | None = Field(default=None, ge=1, lt=2**31)
    model_id: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    request_id: str | None = Field(default=None, pattern=f"^{REQUEST_ID_PATTERN}$")
    since: Time | None = Field(
        default=None, description="From this time, in UTC if it has no zone."
    )
    until: Time | None = Field(default=None, description="Before this time.")


class AuditEntry(BaseModel):
    id: int = Field(description="Later entries have greater ids.")
    time: datetime
    actor: str = Field(
        description="`key:` and a key's name, `env:GPENGINE_API_KEY`, `anonymous` while there was "
        "no key, `shell:` and the user who ran `gpengine keys`, or `service`."
    )
    action: str
    model: ModelIdentity | None = Field(description="It may have been deleted since.")
    request_id: str | None
    details: dict[str, Any]

    @classmethod
    def of(cls, entry: Entry) -> Self:
        model = {"id": entry.model_id, "name": entry.name, "version": entry.version}
        own = {"id": entry.position, "model": model if entry.model_id else None}
        return cls.model_validate(vars(entry) | own)


class AuditPage(BaseModel):
    items: list[AuditEntry]
    next: str | None = Field(description="The path of the next page, or null on the last.")


@router.get("/audit", responses=problems(422))
def read_the_audit_trail(request: Request, query: Annotated[AuditQuery, Query()]) -> AuditPage:
    """Who trained, imported, promoted or deleted what, newest first. No entry ever changes.

    A fit is recorded when it is accepted. Refused requests, replayed retries, diagnostics and plots
    leave no entry. Each entry's `details` depend on its `action`:

    - `train` and `import` have `n_rows` and `data_sha256`.
    - `add_rows` has those of the whole new table, `parent_version`, any `reason`, and the ids that
      were `replaced`, `retracted`, `restored` or `withdrawn` for failing QC.
    - `promote` and `remove_alias` have the `alias` and any `reason`, and `promote` has the
      `previous_version`.
    - `delete` has the model's `status`, and `download` has `what` held the training rows.
    - `create_key` and `revoke_key` have the name of the `key`, and the first has its `scope`.
    - A question has the `ref` that was asked for, and `reply_sha256`, the hash of the reply's body.
    """
    filters = query.model_dump(exclude_none=True, exclude={"limit", "cursor"})
    found = access_of(request).trail.newest(query.limit + 1, query.cursor, **filters)
    page, following = found[: query.limit], None
    if len(found) > len(page):
        onwards = query.model_dump(mode="json", exclude_none=True) | {"cursor": page[-1].position}
        following = public_path(request.scope, f"/audit?{urlencode(onwards)}")
    return AuditPage(items=[AuditEntry.of(entry) for entry in page], next=following)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def read_metrics(request: Request) -> Response:
    """For Prometheus. Any one process gives the figures of all that share its database.

    A key gets its own project's figures, and an `admin` key with no project gets those of all. A
    process stores its counts every 2 seconds, so one that is killed loses only those. The metrics
    are:

    - `gpengine_requests_total` and `gpengine_request_duration_seconds`, by `method` and the
      `route`'s template. Probes and static files aren't counted.
    - `gpengine_fits_total` by `outcome`, which is `ready`, `failed` or `crashed`, and
      `gpengine_fit_duration_seconds`.
    - `gpengine_models` by `status`, and `gpengine_oldest_queued_seconds`, which grows if no worker
      runs.
    - `gpengine_alarm`, which is 1 for each alarm, by `project`, `model`, `version`, `alias`,
      `target`, `code`, `column` and `level`.
    - `gpengine_build_info`, with the release of the process that answered.
    """
    return Response(await access_of(request).metrics.report(), media_type=PROMETHEUS_TEXT)

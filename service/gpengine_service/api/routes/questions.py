"""A route for each of the library's questions: /predict, /samples, /suggest and the rest."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Annotated, Any, BinaryIO, Self, cast

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from gpengine import Model
from gpengine.model.answer_tables import answer_table
from gpengine.model.model import reply_to
from gpengine.model.questions import QUESTIONS
from gpengine.model.questions.question import Question
from gpengine_service.api.downloads import attachment, spooled_reply, table_reply
from gpengine_service.api.parsing.negotiation import MEDIA_TYPES, VARY, Format, preferred_format
from gpengine_service.api.parsing.parameters import access_of, backend_of
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.route_classes import ConcurrencyLimitedRoute
from gpengine_service.api.schemas import examples, openapi
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.replies import JSONReply
from gpengine_service.caller import current_caller
from gpengine_service.operations import registry
from gpengine_service.operations.access import Access
from gpengine_service.store import Identity

router = APIRouter(responses=openapi.AS_FILES | openapi.problems(404, 406, 409, 413, 415, 422))


@dataclass(frozen=True)
class Asked:
    """A question that a request asks, with its fields and the model that it names."""

    question: Question[..., Any]
    fields: dict[str, Any]
    ref: str
    identity: Identity
    model: Model
    access: Access

    @classmethod
    async def of(
        cls, request: Request, question: Question[..., Any], body: BaseModel, **table: Any
    ) -> Self:
        """Look up the model that a validated body names."""
        fields = {name: getattr(body, name) for name in body.model_fields_set} | table
        ref = fields.pop("model")
        identity, model = await registry.open_ready(backend_of(request), ref)
        return cls(question, fields, ref, identity, model, access_of(request))

    @classmethod
    async def with_rows(cls, request: Request, question: Question[..., Any]) -> Self:
        """Read a request that brings a table, and look up its model."""
        shapes = SHAPES[question.name]
        rows, body = await read_upload(request, shapes.request, shapes.form)
        return await cls.of(request, question, body, rows=rows)

    def reply(self, format: Format) -> Response:
        """Work out the answer, and record it. This is the slow part, for a thread."""
        target, found = self.model.schema.target, reply_to(self.question, self.model, self.fields)
        if format == "json":
            head = {
                "model": self.identity.label,
                "target": {"column": target.column, "kind": target.kind},
            }
            reply: Response = JSONReply(
                head | found | {"request_id": current_caller().request_id}, headers=VARY
            )
        else:
            table = answer_table(self.question, found)
            reply = table_reply(table, format, self.identity, f"-{self.question.path[1:]}")
        self.record(lambda: hashlib.sha256(reply.body))
        return reply

    def record(self, digest: Callable[[], Any]) -> None:
        self.access.record_answer(self.question.name, self.identity, self.ref, digest)


async def predict(request: Request) -> Response:
    """If `Accept` prefers CSV, TSV or XLSX, the reply is the same table with these as columns."""
    format = preferred_format(request, "json")
    asked = await Asked.with_rows(request, QUESTIONS["predict"])
    if format != "json":
        return await to_thread.run_sync(_table_reply, asked, format)
    asked.fields.pop("prefix", None)
    return await to_thread.run_sync(asked.reply, format)


def _table_reply(asked: Asked, format: Any) -> Response:
    identity = asked.identity
    headers = VARY | attachment(identity, f"-predictions.{format}")

    def write(out: BinaryIO) -> None:
        name = f"{identity.name}@{identity.version}"
        if check := asked.model.predict_file(
            out=out, format=format, model_name=name, **asked.fields
        ):
            headers["X-Check"] = json.dumps(check.to_dict())
        out.seek(0)
        asked.record(lambda: hashlib.file_digest(cast(BufferedIOBase, out), "sha256"))

    return spooled_reply(write, MEDIA_TYPES[format], headers)


def _add_route(question: Question[..., Any], **own: Any) -> None:
    """Add a question's route. `own` overrides the arguments of `add_api_route`."""
    shapes, example = SHAPES[question.name], examples.of(question.name)
    json_body = Annotated[shapes.request, openapi.json_body(example)]  # type: ignore[name-defined]

    async def from_json(request: Request, body: json_body) -> Response:
        format = preferred_format(request, "json")
        return await to_thread.run_sync((await Asked.of(request, question, body)).reply, format)

    async def from_table(request: Request) -> Response:
        format = preferred_format(request, "json")
        return await to_thread.run_sync((await Asked.with_rows(request, question)).reply, format)

    route: dict[str, Any] = {"endpoint": from_json, "tags": ["Decisions"]}
    if question.takes_rows:
        body = openapi.table_body(shapes.request, shapes.form, example)
        route = {"endpoint": from_table, "tags": ["Forecasts"], "openapi_extra": body}
    route |= {"name": question.name, "route_class_override": ConcurrencyLimitedRoute} | own
    router.add_api_route(
        question.path,
        methods=["POST"],
        description="\n\n".join(filter(None, [question.summary, route["endpoint"].__doc__])),
        response_model=shapes.reply,
        **route,
    )


_OWN: dict[str, Any] = {
    "predict": {
        "endpoint": predict,
        "route_class_override": None,  # no concurrency limit
    },
    "sample": {"name": "draw_samples"},  # its operationId, which generated clients use
}
for _question in QUESTIONS.values():
    _add_route(_question, **_OWN.get(_question.name, {}))

"""Turning exceptions into RFC 9457 problem replies."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gpengine.errors import MOST_PROBLEMS, InputError, LimitError
from gpengine_service.api.parsing.field_errors import FieldError, locate
from gpengine_service.api.schemas.replies import JSONReply
from gpengine_service.errors import InternalError, ServiceError

MEDIA_TYPE = "application/problem+json"
# Python renames some status phrases between releases, and a title should not follow it.
TITLES = {413: "Content Too Large", 422: "Invalid Request"}
RETRY_AFTER_SECONDS = 5
_RETRY = {"Retry-After": str(RETRY_AFTER_SECONDS)}
_ADVICE = {401: {"WWW-Authenticate": 'Bearer realm="gpengine"'}, 429: _RETRY, 503: _RETRY}
# Anything else is a bug, which `AccessMiddleware` logs and answers with a 500.
EXPECTED = (
    ServiceError,
    InputError,
    FieldError,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
)


def problem(
    status: int,
    errors: Sequence[Mapping[str, Any]],
    total: int | None = None,
    headers: Mapping[str, str] | None = None,
) -> JSONReply:
    """A problem reply that lists these errors, out of `total`."""
    total = total or len(errors)
    first = errors[0]
    detail = f"Row {first['row']}: {first['message']}" if "row" in first else first["message"]
    body = {
        "type": f"urn:gpengine:problem:{status}",
        "title": TITLES.get(status) or HTTPStatus(status).phrase,
        "status": status,
        "detail": detail if total == 1 else f"{total} problems. The first: {detail}",
        "code": first["code"],
        "errors": errors[:MOST_PROBLEMS],
        "total": total,
    }
    return JSONReply(body, status, headers, MEDIA_TYPE)


def problem_for(error: Exception, request: Request) -> JSONReply:
    """The problem reply for any exception. One that isn't expected is a 500."""
    match error:
        case ServiceError():
            return problem(error.status, [error.notice.to_dict()], None, _ADVICE.get(error.status))
        case InputError():
            status = 413 if isinstance(error, LimitError) else 422
            return problem(status, [notice.to_dict() for notice in error.errors], error.total)
        case FieldError():
            return problem(422, error.errors, error.total)
        case RequestValidationError():  # a location here starts with "query" or "path"
            return problem(422, [locate(e | {"loc": e["loc"][1:]}) for e in error.errors()])
        case HTTPException():
            return _from_framework(error, request)
        case ClientDisconnect():
            return _plain(400, "invalid_body", "The body ended early.")
        case _:
            return problem_for(InternalError(), request)


def _from_framework(error: HTTPException, request: Request) -> JSONReply:
    match error.status_code:
        case 400:  # only the multipart parser raises it
            return _plain(422, "invalid_form", error.detail)
        case 404:
            return _plain(404, "unknown_route", "There is no such route. /docs lists them.")
        case 405:
            message = f"This route doesn't take {request.method}. /docs lists what it takes."
            return _plain(405, "method_not_allowed", message, error.headers)
        case status:
            return _plain(status, "invalid_request", error.detail, error.headers)


def _plain(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONReply:
    return problem(status, [{"code": code, "message": message}], headers=headers)


def answer_errors_as_problems(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> JSONReply:
        return problem_for(error, request)

    for kind in EXPECTED:
        app.add_exception_handler(kind, handle)

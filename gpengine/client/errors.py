"""The client's exceptions, and which one each error reply raises."""

from collections.abc import Iterable
from typing import Self

import httpx

from gpengine.client.replies import ModelInfo, notices
from gpengine.errors import FitError, FormatError, GPEngineError, InputError, LimitError, Notice

FORMAT_CODES = ("invalid_model_file", "unsupported_format")


class ServiceError(GPEngineError):
    """The service didn't answer, or refused for a reason other than the input.

    `status` is the HTTP status, or None if there was no reply.
    """

    def __init__(self, status: int | None, errors: Iterable[Notice]) -> None:
        self.status, self.errors = status, tuple(errors)
        super().__init__(self.status, self.errors)

    @classmethod
    def of(cls, status: int | None, code: str, message: str) -> Self:
        return cls(status, [Notice(code, message)])

    @property
    def code(self) -> str:
        return self.errors[0].code

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


class WaitTimeoutError(GPEngineError, TimeoutError):
    """A wait ran out while the service was still working. `model` is its last known state."""

    def __init__(self, message: str, model: ModelInfo) -> None:
        super().__init__(message)
        self.model = model

    def __reduce__(self) -> tuple[type[Self], tuple[str, ModelInfo]]:
        return type(self), (str(self), self.model)


def error_for(reply: httpx.Response) -> GPEngineError:
    """The exception for an error reply: the library's own, wherever it means the same."""
    status = reply.status_code
    try:
        problem = reply.json()
        errors, total = notices(problem["errors"]), problem.get("total")
        code = errors[0].code
    except (ValueError, LookupError, TypeError):
        if status == 413:
            return LimitError.of("body_too_large", "A proxy refused the request as too large.")
        return unexpected(reply)
    if status == 413:
        return LimitError(errors, total)
    if status != 422:
        return ServiceError(status, errors)
    if code in ("fit_failed", "diagnostics_failed"):
        return FitError(errors[0].message)
    return (FormatError if code in FORMAT_CODES else InputError)(errors, total)


def unexpected(reply: httpx.Response) -> ServiceError:
    """The exception for a reply that the service didn't write, such as a proxy's page."""
    message = (
        f"{reply.url.netloc.decode()} answered {reply.status_code} {reply.reason_phrase}, "
        "but not as gpengine does. Check the URL, and any proxy in between."
    )
    return ServiceError.of(reply.status_code, "unexpected_reply", message)

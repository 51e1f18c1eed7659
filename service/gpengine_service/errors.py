"""The service's own exceptions. Those about tables and rows come from `gpengine.errors`."""

from typing import Any, ClassVar

from gpengine.errors import Notice


class ServiceError(Exception):
    """A refused request, with its error code and HTTP status."""

    status: ClassVar[int]

    def __init__(self, code: str, message: str, **where: Any) -> None:
        super().__init__(message)
        self.notice = Notice(code, message, **where)


class UnauthorizedError(ServiceError):
    status = 401


class ForbiddenError(ServiceError):
    status = 403


class NotFoundError(ServiceError):
    status = 404


class NotAcceptableError(ServiceError):
    status = 406


class ConflictError(ServiceError):
    status = 409


class TooLargeError(ServiceError):
    status = 413


class MediaTypeError(ServiceError):
    status = 415


class RequestError(ServiceError):
    status = 422


class TooManyRequestsError(ServiceError):
    status = 429


class InternalError(ServiceError):
    """A bug, whose cause is in the log already."""

    status = 500

    def __init__(self) -> None:
        message = "The service failed. Its log has the cause, under this reply's X-Request-ID."
        super().__init__("internal_error", message)


class UnavailableError(ServiceError):
    status = 503


class SetupError(Exception):
    """The service won't start with these settings. The message says what to change."""

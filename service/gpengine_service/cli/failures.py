"""From an exception to a message and an exit code, in one place for every command."""

from enum import IntEnum
from typing import Any

import typer
from typer.core import TyperGroup

from gpengine import FitError, InputError
from gpengine.client import ServiceError, WaitTimeoutError
from gpengine_service.cli import terminal


class ExitCode(IntEnum):
    """The command's exit codes. 1 is left to Python, for a bug."""

    USAGE = 2
    INPUT = 3
    FIT_FAILED = 4
    REFUSED = 5
    UNAVAILABLE = 6
    TIMED_OUT = 7


class ReportingGroup(TyperGroup):
    """The group of commands, which turns each expected error into a message and an exit code."""

    def invoke(self, ctx: Any) -> Any:
        as_json = "--json" in ctx.args  # known even if the options can't be parsed
        try:
            return super().invoke(ctx)
        except Exception as error:
            if (failure := _explain(error, as_json)) is None:
                raise
            code, errors = failure
            total = getattr(error, "total", len(errors))
            if as_json:
                terminal.print_json({"code": errors[0]["code"], "errors": errors, "total": total})
            else:
                terminal.print_notices("Error", errors, total)
            raise typer.Exit(code) from None


def _explain(error: Exception, as_json: bool) -> tuple[ExitCode, list[dict[str, Any]]] | None:
    def single(code: str, message: object) -> list[dict[str, Any]]:
        return [{"code": code, "message": str(message)}]

    if isinstance(error, typer.Exit | typer.Abort | BrokenPipeError):
        return None
    # Typer's releases keep the base class of usage errors in different private places.
    if describe := getattr(error, "format_message", None):
        return (ExitCode.USAGE, single("invalid_usage", describe())) if as_json else None

    match error:
        case InputError():
            return ExitCode.INPUT, [notice.to_dict() for notice in error.errors]
        case FitError():
            return ExitCode.FIT_FAILED, single("fit_failed", error)
        case WaitTimeoutError():
            return ExitCode.TIMED_OUT, single("timed_out", error)
        case ServiceError():
            is_passing = error.status is None or error.status == 429 or error.status >= 500
            code = ExitCode.UNAVAILABLE if is_passing else ExitCode.REFUSED
            return code, [notice.to_dict() for notice in error.errors]
        case OSError():  # a file that can't be read is an InputError
            where = f"'{error.filename}'" if error.filename else "the output"
            return ExitCode.INPUT, single(
                "unwritable_file", f"Can't write {where}: {error.strerror}."
            )
    return None

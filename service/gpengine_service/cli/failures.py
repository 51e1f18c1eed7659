"""From an exception to a message and an exit code, in one place for every command."""

from enum import IntEnum
from typing import Any

import typer
from typer.core import TyperGroup

from gpengine import FitError, InputError
from gpengine.client import ServiceError, WaitTimeoutError
from gpengine_service.cli import terminal


class ExitCode(IntEnum):
    """Success is 0, even if some rows have errors. A bug or a closed pipe is 1, and Ctrl-C 130."""

    USAGE = 2
    """The command line or a setting is wrong, or the store can't be used."""
    INPUT = 3
    """A table, field or saved model can't be used, or a file can't be read or written."""
    FIT_FAILED = 4
    """The fit failed."""
    REFUSED = 5
    """The service refused, as it does for an unknown model, a conflict or too narrow a key."""
    UNAVAILABLE = 6
    """The service didn't answer, or failed, even after retries."""
    TIMED_OUT = 7
    """`--timeout` ran out. The work goes on."""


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

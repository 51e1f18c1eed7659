"""One log format for the server and its workers. It holds no table data and no key."""

import json
import logging
import traceback
import warnings
from datetime import UTC, datetime
from typing import Any

from gpengine_service.caller import current_caller

# Other libraries' lesser messages can quote what they were handed.
_FOLLOW_THE_LEVEL = ("gpengine_service", "uvicorn")


def configure_logging(level: str, format: str | None = None) -> None:
    """Log to standard error. With no `format`, a terminal gets text and anything else JSON."""
    wanted = logging.getLevelNamesMapping()[level.upper()]
    handler = logging.StreamHandler()
    as_text = format == "text" or (format is None and handler.stream.isatty())
    handler.setFormatter(TextLines() if as_text else JSONLines())
    logging.basicConfig(level=max(wanted, logging.WARNING), handlers=[handler])
    for name in _FOLLOW_THE_LEVEL:
        logging.getLogger(name).setLevel(wanted)
    # It quotes bytes of a malformed form, and the client is told anyway.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    warnings.showwarning = _log_warning  # type: ignore[assignment]


class JSONLines(logging.Formatter):
    """Formats a record as one JSON object, which includes its `extra={"fields": {…}}`."""

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class TextLines(logging.Formatter):
    """Formats a record as its time, level and message, and then `name=value` pairs."""

    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        trace = entry.pop("exception", None)
        words = [entry.pop("time"), entry.pop("level").upper(), entry.pop("message")]
        del entry["logger"]
        words += [f"{name}={json.dumps(value, default=str)}" for name, value in entry.items()]
        return " ".join(words) + (f"\n{trace}" if trace else "")


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage().rstrip(),
    }
    if (caller := current_caller()).request_id:
        entry |= {"request_id": caller.request_id, "actor": caller.actor}
    if record.exc_info and record.exc_info[1]:
        entry["exception"] = _trace(record.exc_info[1])
    return entry | getattr(record, "fields", {})


def _trace(error: BaseException) -> str:
    """The frames and types of an exception and its causes. Their messages may quote cells."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\n\n".join(
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(link.__traceback__))
        + type(link).__qualname__
        + (f": errno {link.errno}" if isinstance(link, OSError) and link.errno else "")
        for link in reversed(chain)
    )


def _log_warning(_text: object, kind: type[Warning], file: str, line: int, *_rest: object) -> None:
    """Log a warning's type and place, but not its text: openpyxl's warnings quote cells."""
    logging.getLogger("py.warnings").warning("%s at %s:%d", kind.__name__, file, line)

"""A request's fields as options, quoted so that a POSIX shell passes them on unchanged."""

import json
import shlex
from collections.abc import Callable, Mapping
from typing import Any

Shows = Callable[[str], bool]
"""Whether the terminal would show this text as it is."""


def flag_of(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def as_flags(fields: Mapping[str, Any], shows: Shows) -> str:
    return " ".join(
        f"{flag_of(field)} {_quoted(argument, shows)}"
        for field, value in fields.items()
        for argument in _arguments(value, shows)
    )


def _arguments(value: Any, shows: Shows) -> list[str]:
    """A field's value as arguments, one for each time that its option is given."""
    if isinstance(value, Mapping):
        if all(_is_pair(name, each) for name, each in value.items()):
            return [f"{name}={each}" for name, each in value.items()]
        readable = json.dumps(value, ensure_ascii=False)
        return [readable if shows(readable) else json.dumps(value)]
    if not isinstance(value, list | tuple):
        return [str(value)]
    if value and all(isinstance(each, int) for each in value):
        return [",".join(map(str, value))]
    return list(map(str, value))


def _is_pair(name: str, value: Any) -> bool:
    return isinstance(value, str) and "=" not in name and not name.startswith("{")


def _quoted(text: str, shows: Shows) -> str:
    if not shows(text):
        octal = (c if shows(c) and c != "\\" else _in_octal(c) for c in text)
        return f'"$(printf %b {shlex.quote("".join(octal))})"'
    quoted = shlex.quote(text)
    return f"'{text}'" if quoted.startswith("=") else quoted  # zsh would look up a command


def _in_octal(character: str) -> str:
    return "".join(f"\\0{byte:03o}" for byte in character.encode(errors="surrogatepass"))

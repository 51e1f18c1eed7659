"""The reference page of the `gpengine` command."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from docs.generate.markdown import attribute_docstrings, page, table
from gpengine_service.cli.commands import app
from gpengine_service.cli.failures import ExitCode


def commands() -> str:
    meanings = attribute_docstrings(ExitCode)
    codes = ([str(code.value), meanings[code.name]] for code in ExitCode)
    parts = [
        "`--help` shows the same for any command, and says more of how a question is answered.",
        *_described("gpengine", get_command(app)),
        "## Exit codes",
        inspect.getdoc(ExitCode) or "",
        table(["code", "meaning"], codes),
    ]
    return page("Commands", parts)


def _described(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for own, each in command.commands.items():
            yield from _described(f"{name} {own}", each)
        return
    yield from (f"## {name}", inspect.cleandoc(command.help).partition("\n\n")[0])
    rows = ([_spelled(each), _meaning(each)] for each in command.params if not each.hidden)
    yield table(["argument", "meaning"], rows)


def _spelled(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.name.upper()}`"
    value = f" {parameter.metavar}" if parameter.metavar else ""
    return ", ".join(f"`{each}{value}`" for each in (*parameter.opts, *parameter.secondary_opts))


def _meaning(parameter: Any) -> str:
    text, default = parameter.help or "", parameter.default
    if (choices := getattr(parameter.type, "choices", None)) and "Choices:" not in text:
        text += f" Choices: {', '.join(choices)}."
    if default and isinstance(default, str | int | float):
        text += f" The default is `{default}`."
    return text + " Required." * parameter.required

"""A command's options, made from the JSON Schema of a request's fields."""

import csv
import inspect
import json
import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from functools import partial, wraps
from typing import Annotated, Any, NamedTuple

import typer
from pydantic import BaseModel
from pydantic_core import from_json

from gpengine.model.questions.rules import ENTRY
from gpengine_service.cli.flags import flag_of
from gpengine_service.cli.options import given, numbers, option, pairs, source

Command = Callable[..., None]
Schema = dict[str, Any]

SHORT = {"n": "-n", "n_samples": "-n", "a": "-a", "b": "-b", "target": "-t"}
METAVARS = {
    **dict.fromkeys(("target", "trials", "id_column", "column", "standard_error"), "COLUMN"),
    **{"time": "COLUMN", "dilution": "COLUMN", "retract": "ID", "restore": "ID"},
    **{"detection_limits": "LOWEST,HIGHEST", "sheet_columns": "A:C", "date_order": "COLUMN=ORDER"},
    **dict.fromkeys(("thousands_mark", "decimal_mark"), "COLUMN=MARK"),
    **{"read_as": "JSON", "descriptors": "JSON", "rename": "OLD=NEW", "units": "COLUMN=UNIT"},
}
REPEATABLE = "Repeatable."


class Form(NamedTuple):
    """How a value of some JSON type is typed in a shell."""

    type: Any
    metavar: str | None = None
    hint: str = ""
    parse: Callable[[str, Any], Any] = lambda flag, typed: typed


def with_fields(
    shape: type[BaseModel], panels: Mapping[type[BaseModel], str] = {}, hidden: Container[str] = ()
) -> Callable[[Command], Command]:
    """Give a command an option for each field. Those that are given reach it as `fields`.

    A field is listed in the panel of the first class in `panels` that has it. The command's own
    parameters in `hidden` keep their defaults.
    """
    schema = shape.model_json_schema()
    tables = [name for name, node in schema["properties"].items() if _is_table(node)]
    added, readers = [], {}
    for field, node in schema["properties"].items():
        panel = next((title for own, title in panels.items() if field in own.model_fields), None)
        default = ... if field in schema.get("required", ()) else None
        for name, flag, form, help in _options(field, node):
            help = for_a_shell(help, shape.model_fields)
            short = [SHORT[name]] if name in SHORT else []
            described = option(flag, *short, help=help, metavar=form.metavar, panel=panel)
            annotation: Any = Annotated[form.type | None, described]
            kind = inspect.Parameter.KEYWORD_ONLY
            added.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
            readers[name] = field, partial(form.parse, flag)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**typed: Any) -> None:
            own = given(**{name: typed.pop(name) for name in readers})
            if [own.get(name) for name in tables].count("-") > 1:
                raise typer.BadParameter("only one table can be standard input.")
            fields = {readers[name][0]: readers[name][1](value) for name, value in own.items()}
            command(fields=fields, **typed)

        kept = [p for p in inspect.signature(command).parameters.values() if p.name not in hidden]
        at = [each.name for each in kept].index("fields")
        vars(run)["__signature__"] = inspect.Signature([*kept[:at], *added, *kept[at + 1 :]])
        return run

    return decorate


def for_a_shell(text: str, fields: Container[str]) -> str:
    """The API's description, with its JSON examples and its fields as they are typed in a shell."""

    def typed(found: re.Match[str]) -> str:
        if found["name"]:
            return flag_of(found["name"]) if found["name"] in fields else found["name"]
        ((name, value),) = json.loads(found["json"]).items()
        if isinstance(value, dict):
            return f"'{found['json']}'"
        listed = ",".join(map(str, value)) if isinstance(value, list) else value
        return f"'{name}={listed}'"

    unwrapped = "\n\n".join(paragraph.replace("\n", " ") for paragraph in text.split("\n\n"))
    return re.sub(r'`?(?P<json>\{".*\})`?|`(?P<name>[^`]+)`', typed, unwrapped)


def _options(field: str, node: Schema) -> Iterator[tuple[str, str, Form, str]]:
    """The parameter's name, the flag, the form and the help text of each."""
    flag, ways, help = flag_of(field), _by_type(node), node.get("description", "")
    values = ways.get("object", {}).get("additionalProperties")
    listing = [*node.get("anyOf", [node]), *([values] if isinstance(values, dict) else [])]
    if choices := [word for way in listing for word in way.get("enum", ()) if word[1:]]:
        help += f" Choices: {', '.join(choices)}."
    if type(default := node.get("default")) in (int, float, str) and default != "auto":
        help += f" The default is {default}."
    if "boolean" in ways and "array" in ways:
        yield field, flag, Form(bool), help
        yield f"{field}_in", f"{flag}-in", _form(node), f"The same, in one column. {REPEATABLE}"
    elif "boolean" in ways:
        can_deny = default or field == "include_noise"  # whose default differs by command
        yield field, f"{flag}/--no-{flag[2:]}" if can_deny else flag, Form(bool), help
    else:
        form = _form(node)._replace(parse=_steps) if field == "steps" else _form(node)
        form = form._replace(metavar=METAVARS.get(field, form.metavar))
        yield field, flag, form, f"{help} {form.hint}".strip()


def _by_type(node: Schema) -> dict[str, Schema]:
    return {way.get("type", "string"): way for way in node.get("anyOf", [node])}


def _items(node: Schema) -> Schema:
    return _by_type(node).get("array", {}).get("items", {})


def _is_table(node: Schema) -> bool:
    return _items(node).get("type") == "object" and _items(node) != ENTRY


def _form(node: Schema) -> Form:
    ways = _by_type(node)
    if _is_table(node):
        return Form(str, "TABLE", parse=lambda _, path: source(path))
    if _items(node) == ENTRY:
        return Form(list[str], "JSON", REPEATABLE, _entries)
    if "array" in ways and "object" not in ways:
        if (kind := ways["array"]["items"].get("type")) == "integer":
            return Form(list[str], "NUMBERS", "Such as 4-8,17.")
        if kind == "number":
            return Form(list[str], "NUMBERS", "Put commas between, or repeat it.", numbers)
        return Form(list[str], "COLUMN", REPEATABLE)
    if "object" in ways:
        values = ways["object"].get("additionalProperties")
        if isinstance(values, dict) and values.get("type") == "array":
            return Form(list[str], "COLUMN=A,B", REPEATABLE, _lists)
        return Form(list[str], "COLUMN=VALUE", REPEATABLE, pairs)
    if "string" in ways:
        return Form(str, "TEXT", parse=_word_or_number) if "number" in ways else Form(str, "TEXT")
    return Form(int if "integer" in ways else float)


def _word_or_number(_flag: str, text: str) -> str | float:
    with suppress(ValueError):
        return float(text)
    return text


def _entries(flag: str, texts: list[str]) -> list[Any]:
    """Parse JSON objects, or lists of them."""
    try:
        each = list(map(from_json, texts))
    except ValueError as error:
        raise typer.BadParameter(f"it is not valid JSON: {error}.", param_hint=flag) from None
    return [entry for own in each for entry in (own if isinstance(own, list) else [own])]


def _steps(flag: str, texts: list[str]) -> dict[str, Any]:
    """Parse COLUMN=STEP, or COLUMN=A,B for the allowed values."""
    each = pairs(flag, texts).items()
    return {k: own.split(",") if isinstance(own, str) and "," in own else own for k, own in each}


def _lists(flag: str, texts: list[str]) -> dict[str, Any]:
    """Parse COLUMN=A,B. A label with a comma in it goes in double quotes, as in a CSV file."""
    return {
        name: next(csv.reader(items.splitlines() or [""])) if isinstance(items, str) else items
        for name, items in pairs(flag, texts).items()
    }

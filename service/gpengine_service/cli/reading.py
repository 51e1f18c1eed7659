"""The options that say how to read a table. `fit` and `add-observations` both take them all."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

from gpengine_service.cli.flags import flag_of
from gpengine_service.cli.options import given, numbers, option, pairs

PANEL = "Reading the table"


class Flag(NamedTuple):
    metavar: str
    help: str
    parse: Callable[[str, Any], Any] = lambda flag, texts: texts
    repeatable: bool = True


_rows = partial(numbers, kind=int)

FLAGS = {
    "sheet": Flag("NAME", "The sheet of a workbook.", repeatable=False),
    "units": Flag("COLUMN=UNIT", "A column's unit, as in temp=degC.", pairs),
    "ignore": Flag("COLUMN", "Leave this out."),
    "rename": Flag("OLD=NEW", "Another name for a column. Other options use the new one.", pairs),
    "exclude_rows": Flag("ROWS", "Rows to leave out, counted from 1, as in 3,17.", _rows),
    "exclude_lines": Flag("LINES", "Rows to leave out, as a spreadsheet numbers them.", _rows),
    "include_rows": Flag("ROWS", "Rows to use, though they look like totals or slips.", _rows),
    "hidden_rows": Flag("CHOICE", "For hidden or filtered rows: use, exclude", repeatable=False),
    "flagged_rows": Flag("CHOICE", "For rows that failed QC: use, exclude", repeatable=False),
    "read_as": Flag("JSON", 'What cells stand for: {"yield": {"ND": 0, "-999": null}}.', pairs),
    "fill_down": Flag("COLUMN", "A blank here repeats the cell above it."),
    "headings_in": Flag("COLUMN", "A cell alone on its row here names the rows under it."),
    "thousands_mark": Flag("COLUMN=MARK", "As in 'cells=,' where 3,199 is 3199.", pairs),
    "decimal_mark": Flag("COLUMN=MARK", "As in 'od=,' where 3,199 is 3.199.", pairs),
    "case_sensitive": Flag("COLUMN", "Its labels differ by case, as Aa and aa do."),
}


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each of the flags in place of the command's `**reading`."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    added = [_parameter(name, flag) for name, flag in FLAGS.items()]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *added])
    return command


def reading_fields(reading: dict[str, Any]) -> dict[str, Any]:
    return given(**{name: FLAGS[name].parse(flag_of(name), reading[name]) for name in reading})


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    help = f"{flag.help} Repeatable." if flag.repeatable else flag.help
    described = option(flag_of(name), help=help, metavar=flag.metavar, panel=PANEL)
    annotation: Any = (
        Annotated[list[str] | None, described]
        if flag.repeatable
        else Annotated[str | None, described]
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )

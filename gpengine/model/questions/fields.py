"""The fields that questions share. Python takes any sequence or table where JSON has a list."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from gpengine.model.results import about, sent_as
from gpengine.tables.field_types import FEW_ENTRIES

_ANY_ROW = {"type": "object", "additionalProperties": True}
# Left as they came, so that errors can name the row and column of a bad cell.
JsonRows = Annotated[list[Any], WithJsonSchema({"type": "array", "items": _ANY_ROW})]
AS_TABLE = sent_as(JsonRows | None)

OtherTable = Annotated[Any, AS_TABLE]
Row = Annotated[Mapping[str, Any], sent_as(dict[str, Any]), FEW_ENTRIES]
Columns = Annotated[
    Sequence[str], sent_as(Annotated[list[str], Field(fail_fast=True)]), FEW_ENTRIES
]

Lists = Annotated[
    Mapping[str, Sequence[Any]],
    sent_as(Row),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "array", "items": {}}}),
]

Target = Annotated[str | None, about("Which of the model's targets. By default, its first.")]
Targets = Annotated[Columns, about("Adds `by_target`, with the same for each of these targets.")]
Require = Annotated[
    Lists | None, about('Limits on targets, which add `p_pass`: `{"impurity": [null, 0.5]}`.')
]
Fixed = Annotated[Row | None, about('Values to hold: `{"lab": "A"}`.')]
Coverage = Annotated[float, about("The probability from `lower` to `upper`.")]
Seed = Annotated[int, about("The same seed gives the same answer.")]
NewGroups = Annotated[
    bool | Columns,
    about("Take an unseen label in a group column as a new group."),
]
AverageOver = Annotated[Columns, about("Group columns that the rows may leave out.")]
Units = Annotated[
    Mapping[str, str] | None,
    sent_as(dict[str, str] | None),
    FEW_ENTRIES,
    about('The units of these rows, where not the model\'s: `{"temp": "degF"}`.'),
]
Sheet = Annotated[str | None, about("Which sheet of a workbook holds the table.")]
SheetColumns = Annotated[
    str | None, about("The columns that hold the table, like E:G, if several stand side by side.")
]
Encoding = Annotated[str | None, about("A text file's code page, like cp1251.")]


def is_untried(table: Any) -> bool:
    """Whether a table is given as the word for the model's own untried rows."""
    return isinstance(table, str) and table == "untried"

"""What a request says about its table. Whatever it leaves unsaid is inferred."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, FailFast, Field

from gpengine.tables.schema import Kind

MOST_ENTRIES = 10_000


def _as_tuple(value: object) -> object:
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int) else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("needs row numbers, not true or false")
    return value


def _not_a_swarm(value: object) -> object:
    """pydantic would make an error of each wrong entry, at hundreds of bytes apiece.

    Matching a name to a column costs nearly as much.
    """
    if isinstance(value, dict | list | tuple) and len(value) > MOST_ENTRIES:
        raise ValueError(f"may have at most {MOST_ENTRIES:,} entries")
    return value


FEW_ENTRIES = BeforeValidator(_not_a_swarm)
Columns = Annotated[tuple[str, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
RowNumber = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_not_a_flag)]
RowNumbers = Annotated[tuple[RowNumber, ...], FailFast(), BeforeValidator(_as_tuple)]
Units = Annotated[
    dict[str, str], FEW_ENTRIES, BeforeValidator(lambda value: {} if value is None else value)
]


class TableOptions(BaseModel):
    """Which column to forecast, and what the other columns mean."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    target: str = Field(min_length=1, description="The column to forecast.")
    kind: Literal["auto", Kind] = Field(
        default="auto",
        description="What the target is: a `fraction` (0 to 1), a `percent` (0 to 100), any "
        "`real` number, `successes` out of `trials`, `binary` (0 or 1) or a `count`.",
    )
    trials: str | None = Field(
        default=None,
        description="The column of totals that the target counts out of. Implies `successes`.",
    )
    groups: Columns = Field(
        default=(),
        description="Columns like lab, batch or plate: their levels are related, "
        "and new ones may come.",
    )
    categorical: Columns = Field(
        default=(),
        description="Designed factors like drug or medium: a level never seen is an error.",
    )
    numeric: Columns = Field(default=(), description="Columns of numbers.")
    features: Columns = Field(
        default=(), description="Use only these columns. Empty means every usable column."
    )
    ignore: Columns = Field(default=(), description="Leave these columns out.")
    out_of_range: Literal["error", "clip"] = Field(
        default="error",
        description="What to do with a fraction or percent outside its range: refuse the table, "
        "or move the value to the nearest bound.",
    )
    missing: Literal["error", "drop", "impute"] = Field(
        default="error",
        description="What to do with a blank feature: refuse the table, leave the row out, or "
        "fill in the column's median or its commonest label.",
    )
    units: Units = Field(
        default_factory=dict,
        description='The units of numeric columns, like {"temp": "degC"}. '
        "Later rows may then come in other units.",
    )
    sheet: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="The name of a workbook's sheet, if several hold a table.",
    )
    exclude_rows: RowNumbers = Field(
        default=(), description="Rows to leave out, counted from 1 as errors and warnings do."
    )
    id_column: str | None = Field(
        default=None,
        description="The column that identifies a row. A row sent again replaces the old one.",
    )

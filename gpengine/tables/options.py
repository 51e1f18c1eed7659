"""What a request says about its table. Whatever it leaves unsaid is inferred."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from gpengine.errors import Choice, InputError, Notice
from gpengine.tables.field_types import (
    FEW_ENTRIES,
    OR_EMPTY,
    Columns,
    DetectionLimits,
    Direction,
    Encoding,
    FreeText,
    Ids,
    Label,
    Labels,
    Marks,
    Meanings,
    OneLevel,
    RowNumbers,
    Size,
    Units,
    few_descriptors,
)
from gpengine.tables.schema import Kind
from gpengine.tables.table import match_columns

ONE_FILE = (
    "source",
    "sheet",
    "sheet_columns",
    "encoding",
    "exclude_rows",
    "exclude_lines",
    "include_rows",
)
"""The fields that describe one file, so that added rows don't inherit them.

A model does keep its `encoding`, for later files that are not Unicode.
"""


class ReadingOptions(BaseModel):
    """How to read a table's rows and cells. Added rows take these too."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: Annotated[str, Field(max_length=255, pattern=r"^[^\x00]*$")] | None = Field(
        default=None,
        description="A name for this table, such as its file's. Outliers and plots then say which "
        "table each row came from.",
    )
    sheet: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="The name of a workbook's sheet, if several hold a table.",
    )
    sheet_columns: str | None = Field(
        default=None,
        pattern="^[A-Za-z]{1,3}:[A-Za-z]{1,3}$",
        description="The columns that hold the table, like E:G, if several stand side by side.",
    )
    encoding: Encoding | None = Field(
        default=None,
        description="A text file's code page, like cp1251, if it isn't Unicode or Windows-1252.",
    )
    replicate_columns: Columns = Field(
        default=(),
        description="Columns that each hold one measurement of the target. They are stacked.",
    )
    standard_error: str | None = Field(
        default=None,
        description="The column of each result's error, in the target's units. Rows are weighted "
        "by it. A common factor is learned, so standard deviations serve too.",
    )
    detection_limits: DetectionLimits = Field(
        default=None,
        description="The lowest and the highest result that the assay reports, which words like "
        "BLQ, ND and TNTC stand for. Either may be null.",
    )
    date_order: Annotated[dict[str, Literal["dmy", "mdy"]], FEW_ENTRIES, OR_EMPTY] = Field(
        default_factory=dict,
        description='By column, whether the day or the month comes first: with {"day": "dmy"}, '
        "01/02/2024 is in February.",
    )
    units: Units = Field(
        default_factory=dict,
        description='The units of numeric columns, like {"temp": "degC"}. '
        "Later rows may come in other units than the first table's.",
    )
    ignore: Columns = Field(default=(), description="Leave these columns out.")
    rename: Annotated[dict[str, str], FEW_ENTRIES, OR_EMPTY] = Field(
        default_factory=dict,
        description='Other names for columns, like {"Temp (C)": "temp"}. '
        "Every other field uses the new name.",
    )
    exclude_rows: RowNumbers = Field(
        default=(), description="Rows to leave out, counted from 1 as errors and warnings do."
    )
    exclude_lines: RowNumbers = Field(
        default=(), description="Rows to leave out, by the numbers that a spreadsheet shows."
    )
    include_rows: RowNumbers = Field(
        default=(),
        description="Rows to use as they are, though they look like totals, repeats or slips.",
    )
    hidden_rows: Literal["auto", "use", "exclude"] = Field(
        default="auto",
        description="What to do with a workbook's hidden and filtered rows. `auto` asks. "
        "`exclude` covers struck-out rows too.",
    )
    flagged_rows: Literal["auto", "use", "exclude"] = Field(
        default="auto",
        description="What to do with rows that failed QC. `auto` leaves them out where the flags "
        "are plain, and asks otherwise.",
    )
    read_as: Annotated[dict[str, Meanings], FEW_ENTRIES, OR_EMPTY] = Field(
        default_factory=dict,
        description='What cells stand for, by column, like {"yield": {"ND": 0, "-999": null}}. '
        "null is a blank.",
    )
    fill_down: Columns = Field(
        default=(), description="Columns in which a blank cell repeats the one above it."
    )
    headings_in: Columns = Field(
        default=(),
        description="Columns in which a cell alone on its row is a heading for the rows under it. "
        "The headings become a column, like `dose heading`.",
    )
    thousands_mark: Marks = Field(
        default_factory=dict,
        description='By column, the mark between thousands: with {"cells": ","}, 3,199 is 3199.',
    )
    decimal_mark: Marks = Field(
        default_factory=dict,
        description='By column, the decimal mark: with {"od": ","}, 3,199 is 3.199.',
    )
    case_sensitive: Columns = Field(
        default=(), description="Columns whose labels differ by case, as Aa and aa do."
    )

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problems = ((".".join(map(str, e["loc"])), e["msg"]) for e in error.errors())
            raise InputError(
                Notice("invalid_field", f"{field}: {message.removeprefix('Value error, ')}.")
                for field, message in problems
            ) from None


class Revision(ReadingOptions):
    """How to read the rows that a new version adds, and what else it changes."""

    retract: Ids = Field(
        default=(),
        description="The ids of results to take out. They stay out if they are sent again.",
    )
    restore: Ids = Field(default=(), description="The ids of retracted results to bring back.")
    reason: FreeText = Field(default=None, description="Why, for the audit trail.")
    description: FreeText = Field(default=None, description="Free text, kept with the version.")


class ReadingFields(TypedDict, total=False):
    """`ReadingOptions` as keyword arguments, for editors. A test holds the two together."""

    source: str | None
    sheet: str | None
    sheet_columns: str | None
    encoding: str | None
    replicate_columns: Sequence[str]
    standard_error: str | None
    detection_limits: Sequence[float | None] | None
    date_order: Mapping[str, Literal["dmy", "mdy"]]
    units: Mapping[str, str] | None
    ignore: Sequence[str]
    rename: Mapping[str, str]
    exclude_rows: Iterable[int] | None
    exclude_lines: Iterable[int]
    include_rows: Iterable[int]
    hidden_rows: Literal["auto", "use", "exclude"]
    flagged_rows: Literal["auto", "use", "exclude"]
    read_as: Mapping[str, Mapping[str, str | float | None]]
    fill_down: Sequence[str]
    headings_in: Sequence[str]
    thousands_mark: Mapping[str, Literal[".", ","]]
    decimal_mark: Mapping[str, Literal[".", ","]]
    case_sensitive: Sequence[str]


class RevisionFields(ReadingFields, total=False):
    """`Revision` as keyword arguments."""

    retract: Iterable[str | int]
    restore: Iterable[str | int]
    reason: str | None
    description: str | None


class TableOptions(ReadingOptions):
    """Which column to forecast, and what the other columns mean."""

    target: str = Field(min_length=1, description="The column to forecast.")
    kind: Literal["auto", Kind] = Field(
        default="auto",
        description="What the target is: a `fraction` (0 to 1), a `percent` (0 to 100), an "
        "`amount` (0 or more), any `real` number, `successes` out of `trials`, `binary` (0 or 1) "
        "or a `count`.",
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
    numeric: Columns = Field(
        default=(),
        description="Columns of numbers, with or without units, or of durations or dates.",
    )
    features: Columns = Field(
        default=(), description="Use only these columns. Empty means every usable column."
    )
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
    id_column: str | None = Field(
        default=None,
        description="The column that identifies a row. A row sent again replaces the old one.",
    )
    time: str | None = Field(
        default=None,
        description="The column of dates or numbers that says when each result was measured, so "
        "that the model can follow a drift. Without it, time is the order of the added batches.",
    )
    levels: Annotated[dict[str, Labels], FEW_ENTRIES, OR_EMPTY] = Field(
        default_factory=dict,
        description='Levels that exist, tried or not, like {"ligand": ["P1", "P2"]}.',
    )
    descriptors: Annotated[
        dict[str, dict[Label, dict[str, Size | None]]], BeforeValidator(few_descriptors)
    ] = Field(
        default_factory=dict,
        description='Numbers that describe each level, like {"ligand": {"P1": {"angle": 128}}}.',
    )
    vehicle: OneLevel | None = Field(
        default=None,
        description='The level that is every other level\'s zero dose, like {"drug": "DMSO"}. '
        "An empty object says that there is none.",
    )
    blank: OneLevel | None = Field(
        default=None,
        description='The level that holds the background alone, like {"drug": "no cells"}.',
    )
    monotone: Annotated[dict[str, Direction], Field(max_length=1), FEW_ENTRIES, OR_EMPTY] = Field(
        default_factory=dict,
        description='The way that the response must go along one column, like {"dose": '
        '"decreasing"}. `none` expects no dose-response curve there, and `auto` lets the data say.',
    )
    description: FreeText = Field(default=None, description="Free text, kept with the version.")


Options = TypeVar("Options", bound=TableOptions)


def with_answers(options: Options, given: ReadingOptions) -> Options:
    """A model's fields after rows are added: less what was about one file, plus the new answers."""
    answers = given.model_dump(
        exclude_unset=True, exclude={*ONE_FILE, "units", "retract", "restore", "reason"}
    )
    kept = options.model_dump(
        exclude_defaults=True, exclude={*ONE_FILE, "description"} - {"encoding"}
    )
    limits = answers.pop("detection_limits", None)
    if limits and not match_columns([options.target], given.units):  # else not in the model's unit
        kept["detection_limits"] = with_limits(options.detection_limits, limits)
    return options.checked(Choice("", answers).added_to(kept))


def with_limits(
    old: tuple[float | None, ...] | None, new: tuple[float | None, ...] | None
) -> tuple[float | None, ...]:
    """Detection limits, where an end that the new ones leave null stays if it still can."""
    pairs = zip(old or (None, None), new or (None, None), strict=True)
    low, high = (before if now is None else now for before, now in pairs)
    return (new or ()) if low is not None and high is not None and low >= high else (low, high)

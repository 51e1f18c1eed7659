"""What a request says about its table. Whatever it leaves unsaid is inferred."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    FiniteFloat,
    ValidationError,
)

from gpengine.errors import Choice, InputError, Notice
from gpengine.tables.cells import LARGEST
from gpengine.tables.schema import Kind
from gpengine.tables.table import match_columns
from gpengine.tables.values.labels import read_id, read_label

MOST_ENTRIES = 10_000
MOST_DESCRIPTORS = 20_000
MOST_ROW_NUMBERS = 200_000
NO_CODE_PAGES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7", "undefined")


def _as_tuple(value: object) -> object:
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int) else value


def _with_ranges(value: object) -> object:
    """Row numbers, where a text such as `4-8, 17` gives several."""
    if not isinstance(each := _as_tuple(value), list | tuple):
        return each
    found: list[object] = []
    for item in each:
        if not isinstance(item, str):
            found.append(item)
            continue
        for part in re.sub(r" ?[-–] ?", "-", " ".join(re.split(r"[\s,;]+", item))).split():
            if not (ends := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
                raise ValueError("needs row numbers or ranges, like 4-8, 17")
            first, last = sorted(map(int, ends.groups(ends[1])))
            if len(found) + last - first >= MOST_ROW_NUMBERS:
                raise ValueError(f"may name at most {MOST_ROW_NUMBERS:,} rows")
            found += range(first, last + 1)
    return found


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("needs row numbers, not true or false")
    return value


def _a_codec(name: str) -> str:
    try:
        codec = codecs.lookup(name)
    except (LookupError, ValueError):
        codec = None
    if codec is None or not codec._is_text_encoding or codec.name in NO_CODE_PAGES:
        raise ValueError("needs the name of a text encoding, like cp1251, shift_jis or utf-8")
    return name


def _two_limits(value: object) -> object:
    """Take the ends as a list or, from a form or a shell, as text like `0.2,null`."""
    ends = value if isinstance(value, list | tuple) else [value]
    if len(ends) == 1 and isinstance(ends[0], str):
        ends = ends[0].strip("[] ").split(",", 2)
    if value is not None and len(ends) != 2:
        raise ValueError("needs [lowest, highest], where either may be null")
    return value and tuple(_limit(end) for end in ends)


def _limit(end: object) -> object:
    if isinstance(end, str):
        return None if end.strip().lower() in ("", "null", "none") else float(end)
    return end


def _in_order(ends: tuple[float | None, ...] | None) -> tuple[float | None, ...] | None:
    known = [end for end in ends or () if end is not None]
    if (len(known) == 2 and known[0] >= known[1]) or any(abs(end) > LARGEST for end in known):
        raise ValueError(f"the lowest must be below the highest, and both within ±{LARGEST:g}")
    return ends


def _not_a_swarm(value: object) -> object:
    """Refuse a huge list or mapping, since pydantic would make an error of each wrong entry.

    Matching a name to a column costs nearly as much.
    """
    if isinstance(value, dict | list | tuple) and len(value) > MOST_ENTRIES:
        raise ValueError(f"may have at most {MOST_ENTRIES:,} entries")
    return value


def _few_descriptors(value: Any) -> Any:
    def size(node: Any) -> int:
        return 6 + sum(map(size, node.values())) if isinstance(node, dict) else 1

    if size(value) > MOST_DESCRIPTORS:
        raise ValueError(f"may hold about {MOST_DESCRIPTORS:,} numbers in all")
    return value or {}


FEW_ENTRIES = BeforeValidator(_not_a_swarm)
Columns = Annotated[tuple[str, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
RowNumber = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_not_a_flag)]
RowNumbers = Annotated[tuple[RowNumber, ...], FailFast(), BeforeValidator(_with_ranges)]
OR_EMPTY = BeforeValidator(lambda value: {} if value is None else value)
Units = Annotated[dict[str, str], FEW_ENTRIES, OR_EMPTY]
Marks = Annotated[dict[str, Literal[".", ","]], FEW_ENTRIES, OR_EMPTY]
Meanings = Annotated[dict[str, str | int | FiniteFloat | None], FEW_ENTRIES]
Id = Annotated[
    str, BeforeValidator(lambda cell: read_id(cell) if type(cell) in (str, int) else cell)
]
Ids = Annotated[tuple[Id, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
Label = Annotated[str, Field(min_length=1), BeforeValidator(lambda cell: read_label(cell) or None)]
Labels = Annotated[tuple[Label, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
Size = Annotated[FiniteFloat, Field(ge=-LARGEST, le=LARGEST)]
OneLevel = Annotated[dict[str, Label], Field(max_length=1), FEW_ENTRIES]
Direction = Literal["auto", "increasing", "decreasing", "none"]
FreeText = Annotated[str, Field(max_length=2_000, pattern=r"^[^\x00]*$")] | None
Encoding = Annotated[str, Field(max_length=40), AfterValidator(_a_codec)]
DetectionLimits = Annotated[
    tuple[FiniteFloat | None, ...] | None, BeforeValidator(_two_limits), AfterValidator(_in_order)
]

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
        dict[str, dict[Label, dict[str, Size | None]]], BeforeValidator(_few_descriptors)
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

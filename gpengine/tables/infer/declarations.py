"""Matches the columns that a request names to those of its table."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from gpengine.errors import Notice
from gpengine.tables.cells import as_text, fold, listing, quote, shorten, suggestion
from gpengine.tables.infer.measurements import ResultColumns
from gpengine.tables.options import ReadingOptions, TableOptions
from gpengine.tables.schema import Role
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.forms import columns_headed, replicates_in

MOST_UNKNOWN = 20
SEARCHED_ROWS = 50
ROLE_FIELDS: dict[str, Role] = {
    "groups": "group",
    "categorical": "categorical",
    "numeric": "numeric",
}
READING_FIELDS = (
    "units",
    "rename",
    "read_as",
    "fill_down",
    "headings_in",
    "thousands_mark",
    "decimal_mark",
    "case_sensitive",
    "date_order",
)
COMPATIBLE = {
    ("id_column", "ignore"),
    ("target", "replicate_columns"),
    *((field, "features") for field in ROLE_FIELDS),
}


@dataclass(frozen=True)
class Declarations:
    """The request's choices, in the table's own spelling."""

    target: str | None
    """None if the table has no such column."""
    trials: str | None
    id_column: str | None
    units: dict[str, str]
    problems: list[Notice]
    roles: dict[str, Role]
    features: frozenset[str]
    ignore: frozenset[str]
    """With the replicates, the errors and the time, which are no inputs either."""
    results: ResultColumns | None
    time: str | None

    def claims(self, column: str) -> bool:
        """Whether the request wants the column as a feature."""
        return column in self.roles or column in self.features

    def excludes(self, column: str) -> bool:
        return column in self.ignore or (bool(self.features) and not self.claims(column))


def read_declarations(table: Table, options: TableOptions) -> Declarations:
    named = {
        "target": (options.target,),
        "trials": (options.trials,) if options.trials else (),
        "id_column": (options.id_column,) if options.id_column else (),
        "time": (options.time,) if options.time else (),
        "replicate_columns": replicates_in((n for n in table.columns if n != table.means), options),
        "standard_error": (options.standard_error,) if options.standard_error else (),
        **{field: getattr(options, field) for field in (*ROLE_FIELDS, "features", "ignore")},
    }
    problems: list[Notice] = []
    found: dict[str, list[str]] = {field: [] for field in named}
    for field, names in named.items():
        distinct = list(dict.fromkeys(names))
        matches = match_columns(distinct, table.columns)
        found[field] = list(matches.values())
        unknown = [name for name in distinct if name not in matches]
        problems += [unknown_column(field, name, table) for name in unknown[:MOST_UNKNOWN]]

    first_field: dict[str, str] = {}
    for field, columns in found.items():
        for column in columns:
            earlier = first_field.setdefault(column, field)
            if earlier != field and (earlier, field) not in COMPATIBLE:
                message = f"{quote(column)} is in both `{earlier}` and `{field}`. Choose one."
                problems.append(Notice("conflicting_options", message, column=column))
    if options.trials and options.kind not in ("auto", "successes"):
        message = f"`trials` is for kind=successes, not kind={options.kind}. Leave one of them out."
        problems.append(Notice("conflicting_options", message))
    with_units = match_columns(options.units, table.columns)
    problems += unknown_in_reading(options, table, READING_FIELDS)
    problems += unknown_replicates(options, table)
    target, errors = (next(iter(found[field]), None) for field in ("target", "standard_error"))
    replicates = found["replicate_columns"]
    if replicates and errors:
        message = "Replicates show their own scatter. Leave out `standard_error`."
        problems.append(Notice("conflicting_options", message, column=errors))
    return Declarations(
        target=target,
        time=next(iter(found["time"]), None),
        results=None if target is None else ResultColumns(target, replicates, errors),
        id_column=next(iter(found["id_column"]), None),
        units={column: options.units[name] for name, column in with_units.items()},
        problems=problems,
        trials=next(iter(found["trials"]), None),
        roles={column: role for field, role in ROLE_FIELDS.items() for column in found[field]},
        features=frozenset(found["features"]),
        ignore=frozenset([*found["ignore"], *replicates, *found["standard_error"], *found["time"]]),
    )


def unknown_in_reading(
    options: ReadingOptions, table: Table, fields: Iterable[str]
) -> list[Notice]:
    """The columns that these fields name and that the table, once renamed, lacks."""
    problems = []
    for field in fields:
        names = list(getattr(options, field))
        matches = match_columns(names, table.columns)
        unknown = [name for name in names if name not in matches]
        if field == "rename":
            unknown = [name for name in unknown if options.rename[name] not in table.columns]
        problems += [unknown_column(field, name, table) for name in unknown[:MOST_UNKNOWN]]
    return problems


def unknown_replicates(options: ReadingOptions, table: Table) -> list[Notice]:
    columns = list(table.columns)
    unknown = (name for name in options.replicate_columns if not columns_headed(name, columns))
    return [unknown_column("replicate_columns", n, table) for n in islice(unknown, MOST_UNKNOWN)]


def unknown_column(field: str, name: str, table: Table) -> Notice:
    columns = list(table.columns)
    hint = suggestion(name, columns)
    if "," in name and all(part.strip() in table.columns for part in name.split(",")):
        hint = " Give several columns as a list, or repeat the field."
    else:
        hint = misplaced_header(name, table) or hint
    message = (
        f"`{field}` names {quote(name)}, but the table has no such column.{hint} "
        f"Its columns are: {listing(columns)}."
    )
    return Notice("unknown_column", message, column=shorten(as_text(name)))


def misplaced_header(name: str, table: Table) -> str:
    """A sentence for a column whose name lies among the first rows, or else nothing."""
    wanted = fold(name)
    for index, line in enumerate((table.lines or ())[:SEARCHED_ROWS]):
        texts = (as_text(cells[index]) for cells in table.columns.values())
        # With or without a unit in brackets.
        if any(wanted in (fold(text), fold(text.partition("(")[0])) for text in texts):
            return (
                f" That name is a cell on line {line}, so the file may be a report and not a "
                "table, or have a title or two rows of names at its top. A table has one line of "
                "names, then a line a measurement."
            )
    for line, fields in table.top.above:
        if wanted in map(fold, fields):
            return (
                f" That name is on line {line}, above the header on line {table.top.line}. If the "
                "names take two rows, put them in one."
            )
    return ""

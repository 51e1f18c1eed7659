"""Suggestions and solutions as tables: each one's `row`, and then its figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from gpengine_service.cli.terminal import print_table

if TYPE_CHECKING:
    from gpengine.client.files import Format

Answer = dict[str, Any]


def show_answers(answers: Sequence[Answer]) -> None:
    conditions, figures = _columns(answers)
    as_given = ([_as_given(cell) for cell in cells] for cells in conditions.values())
    rows = zip(range(1, len(answers) + 1), *as_given, *figures.values(), strict=True)
    print_table(["row", *conditions, *figures], rows)


def write_answers(answers: Sequence[Answer], prefix: str, out: BinaryIO, format: "Format") -> None:
    from gpengine.model.table_out import beside
    from gpengine.tables import Table
    from gpengine.tables.files.writing import write_table

    conditions, figures = _columns(answers)
    figures["warnings"] = [
        " ".join(f"{w['code']}: {w['message']}" for w in each["warnings"]) for each in answers
    ]
    write_table([beside(Table(conditions, len(answers)), figures.items(), prefix)], out, format)


def _columns(answers: Sequence[Answer]) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
    names = dict.fromkeys(name for each in answers for name in each["row"])
    conditions = {name: [each["row"].get(name) for each in answers] for name in names}
    figures = {name: [each[name] for each in answers] for name in answers[0]}
    del figures["row"], figures["warnings"]
    if figures.get("candidate") == [None] * len(answers):
        del figures["candidate"]
    return conditions, figures


def _as_given(cell: Any) -> str | None:
    """A condition is to be run, so it keeps every digit."""
    return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)

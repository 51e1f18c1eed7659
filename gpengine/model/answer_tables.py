"""Questions' replies as tables, for a file or a terminal."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gpengine.model.description import targets_of
from gpengine.model.questions.question import Question
from gpengine.model.table_out import beside
from gpengine.tables import Table
from gpengine.tables.table import match_columns
from gpengine.tables.values.measurements import with_unit

Reply = Mapping[str, Any]
Columns = dict[str, list[Any]]


def answers_in(question: Question[..., Any], reply: Reply) -> list[Reply]:
    if question.items:
        return [_flat(answer, question.estimates) for answer in reply[question.items]]
    return [{**reply, "row": question.row}]


def _flat(answer: Reply, estimates: Mapping[str, Sequence[str]]) -> Reply:
    """The answer with a figure for each part of an estimate, and any kept cells in its row."""
    flat: dict[str, Any] = {}
    for name, value in answer.items():
        if name in estimates:
            flat |= {f"{name}_{part}": (value or {}).get(part) for part in estimates[name]}
        elif name == "by_target":
            flat |= {f"{target}_{part}": own[part] for target, own in value.items() for part in own}
        elif name == "keep":
            flat["row"] = value | flat["row"]
        else:
            flat[name] = value
    return flat


def columns_of(answers: Sequence[Reply]) -> tuple[Columns, Columns]:
    """The columns of the answers' rows, and those of their figures and warnings."""
    rows = [each.get("row", {}) for each in answers]
    conditions = {name: [row.get(name) for row in rows] for each in rows for name in each}
    names = max(answers, key=len)
    figures = {name: [each.get(name) for each in answers] for name in names if name != "row"}
    if figures.get("candidate") == [None] * len(answers):
        del figures["candidate"]
    figures["warnings"] = [
        " ".join(f"{w['code']}: {w['message']}" for w in each.get("warnings", ()))
        for each in answers
    ]
    return conditions, figures


def answer_table(
    question: Question[..., Any],
    reply: Reply,
    model: Callable[[], Reply],
    prefix: str = "pred_",
    units: Any = None,
) -> Table:
    """A row for each answer or, for draws, for each row that was asked about.

    `model` gives the description of the one that answered, and `units` are the request's.
    """
    if "samples" in reply:
        each = {"": reply} | {f"{name}_": own for name, own in reply.get("by_target", {}).items()}
        draws = {
            f"{start}draw_{number}": np.array(draw)
            for start, own in each.items()
            for number, draw in enumerate(own["samples"], 1)
        }
        count = len(reply["samples"][0])
        return Table({"row": range(1, count + 1), **draws}, count)
    conditions, figures = columns_of(answers := answers_in(question, reply))
    if question.to_run:
        for name, column in match_columns(units or {}, conditions).items():
            # In the cells, since the sheet will come back without the request's `units`.
            conditions[column] = [with_unit(cell, units[name]) for cell in conditions[column]]
        conditions = _for_the_bench(conditions, len(answers), model())
    return beside(Table(conditions, len(answers)), figures.items(), prefix * bool(conditions))


def design_table(rows: Sequence[Reply]) -> Table:
    return Table({name: [row[name] for row in rows] for name in rows[0]}, len(rows))


def _for_the_bench(conditions: Columns, count: int, model: Reply) -> Columns:
    """With every other column that added rows need: new ids, and blanks to fill in."""
    names = [each["column"] for each in (*model["features"], *filter(None, [model.get("time")]))]
    for target in targets_of(model):
        results = target.get("replicate_columns") or [target["column"]]
        names += filter(None, [target.get("trials"), *results, target.get("standard_error")])
    ids: Columns = {}
    if (name := model.get("id_column")) and not match_columns([name], conditions):
        # Random, since a second sheet with the same ids would replace the first one's results.
        sheet = secrets.token_hex(3)
        ids[name] = [f"run-{sheet}-{number}" for number in range(1, count + 1)]
    present = match_columns(names, conditions)
    return ids | conditions | {name: [None] * count for name in names if name not in present}

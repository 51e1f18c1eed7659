"""Questions' replies as tables, for a file or a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpengine.model.questions.question import Question
from gpengine.model.table_out import beside
from gpengine.tables import Table

Reply = Mapping[str, Any]
Columns = dict[str, list[Any]]


def answers_in(question: Question[..., Any], reply: Reply) -> list[Reply]:
    if question.items:
        return list(reply[question.items])
    return [{**reply, "row": question.row}]


def columns_of(answers: Sequence[Reply]) -> tuple[Columns, Columns]:
    """The columns of the answers' rows, and those of their figures and warnings."""
    rows = [each.get("row", {}) for each in answers]
    conditions = {name: [row.get(name) for row in rows] for each in rows for name in each}
    figures = {name: [each[name] for each in answers] for name in answers[0] if name != "row"}
    if figures.get("candidate") == [None] * len(answers):
        del figures["candidate"]
    figures["warnings"] = [
        " ".join(f"{w['code']}: {w['message']}" for w in each.get("warnings", ()))
        for each in answers
    ]
    return conditions, figures


def answer_table(question: Question[..., Any], reply: Reply, prefix: str = "pred_") -> Table:
    """A row for each answer or, for draws, for each row that was asked about."""
    if "samples" in reply:
        samples = np.array(reply["samples"])
        draws = {f"draw_{number}": draw for number, draw in enumerate(samples, 1)}
        return Table({"row": range(1, samples.shape[1] + 1), **draws}, samples.shape[1])
    conditions, figures = columns_of(answers := answers_in(question, reply))
    return beside(Table(conditions, len(answers)), figures.items(), prefix * bool(conditions))

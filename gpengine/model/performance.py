"""A model's track record, as replies give it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gpengine.model.results import Reply
from gpengine.predictive.track import BatchScore, alarms
from gpengine.tables import Table

FIGURES = ("n", "crps", "rmse", "bias", "coverage")
MOST_KEPT = 200  # batches, in a saved model


@dataclass(frozen=True)
class Performance(Reply):
    """The fields of GET /models/{ref}/performance, as plain lists and dicts."""

    batches: list[dict[str, Any]]
    alarms: list[dict[str, Any]]

    @classmethod
    def of(cls, record: Sequence[BatchScore]) -> "Performance":
        batches = [
            described(each, [({"model": {"batch": each.batch - 1}}, each)]) for each in record
        ]
        return cls(batches, [alarm.to_dict() for alarm in alarms(record)])

    def table(self) -> Table:
        """A row for each batch, forecasting version and lab, with the whole batch's first."""
        rows = [
            {"batch": batch["batch"], "time": batch["time"], **row}
            for batch in self.batches
            for row in _rows(batch["scores"])
        ]
        return _table(rows, ["batch", "time", "model", "group", *FIGURES])


def described(
    first: BatchScore, each: Iterable[tuple[dict[str, Any], BatchScore]]
) -> dict[str, Any]:
    """One batch, with each score under the fields that say who forecast it."""
    scores = [
        {
            **who,
            **own.score.model_dump(),
            "groups": [
                {"row": {g.column: g.level}, **g.model_dump(exclude={"column", "level"})}
                for g in own.groups
            ],
        }
        for who, own in each
    ]
    return {"batch": first.batch, "time": first.time, "n": first.score.n, "scores": scores}


def score_table(scores: Sequence[dict[str, Any]]) -> Table:
    """Models' scores: each model's own, and then its groups'."""
    against = [f"against_first_{end}" for end in ("mean", "lower", "upper")]
    return _table(list(_rows(scores)), ["model", "group", *FIGURES, *against])


def _rows(scores: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for score in scores:
        model = score["model"]
        name = (
            "{name}@{version}".format_map(model)
            if "version" in model
            else next(iter(model.values()))
        )
        for own in (score, *score["groups"]):
            against = {f"against_first_{k}": v for k, v in (own.get("against_first") or {}).items()}
            group = ", ".join(f"{column}={value}" for column, value in own.get("row", {}).items())
            yield own | against | {"model": name, "group": group}


def _table(rows: Sequence[dict[str, Any]], names: Sequence[str]) -> Table:
    return Table({name: [row.get(name) for row in rows] for name in names}, len(rows))

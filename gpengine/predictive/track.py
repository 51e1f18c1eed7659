"""How batches of results compared with forecasts made before them, and what is lately off."""

from collections.abc import Iterator, Sequence
from math import log
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

COVERAGE = 0.9
# A CUSUM of each result's miss, in standard deviations of its forecast. It is set to catch a shift
# of 1.5 within 20 results, and to pass over the small, steady error that any one version has.
ALLOWANCE, DRIFT_LIMIT = 0.65, 8.0
# The same for results outside their interval: the log odds that half are, against about one in six.
USUAL_OUTSIDE, LOST_OUTSIDE, COVERAGE_LIMIT = 0.17, 0.5, 8.0
MOST_BUILT_UP = 2.0  # times a limit, so that an alarm ends soon after its cause


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Score(_Record):
    """Forecasts against their results. `bias` is result minus forecast."""

    n: int = Field(ge=1)
    crps: float
    rmse: float
    bias: float
    coverage: float = Field(description="The share of results inside the 90% interval.")
    z: float = Field(description="The mean miss in standard deviations, each held to ±3.")
    amended: int = Field(default=0, description="How many were since corrected or taken back.")

    @property
    def standing(self) -> int:
        return max(self.n - self.amended, 0)


class LevelScore(Score):
    column: str
    level: str


class BatchScore(_Record):
    """One batch, as one version forecast it."""

    batch: int = Field(description="The version that added it or, for a file, its number.")
    time: float | str | None = Field(description="That of its latest result, if they have times.")
    score: Score
    groups: tuple[LevelScore, ...]
    arrival: float = Field(description="The batch's number among those of the training table.")

    def less(self, gone: Sequence["Amended"]) -> "BatchScore":
        """The same, with those of these results that it scored counted as amended."""
        own = [levels for arrival, levels in gone if arrival == self.arrival]
        groups = tuple(
            g.model_copy(
                update={"amended": g.amended + sum(o.get(g.column) == g.level for o in own)}
            )
            for g in self.groups
        )
        score = self.score.model_copy(update={"amended": self.score.amended + len(own)})
        return self.model_copy(update={"score": score, "groups": groups})


class Amended(NamedTuple):
    """A result that was corrected or taken back."""

    arrival: float
    levels: dict[str, str]


class Alarm(NamedTuple):
    code: str
    column: str | None
    level: str | None
    since: int
    """The batch from which it has been off."""
    bias: float
    message: str

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


def alarms(record: Sequence[BatchScore]) -> list[Alarm]:
    """Lasting bias or lost coverage in each lab, or in the whole table where no lab explains it."""
    series: dict[tuple[str, str], list[tuple[int, Score]]] = {}
    for each in record:
        for own in each.groups:
            series.setdefault((own.column, own.level), []).append((each.batch, own))
    found = [alarm for key in sorted(series) for alarm in _alarms(*key, series[key])]
    return found or list(_alarms(None, None, [(each.batch, each.score) for each in record]))


def _alarms(
    column: str | None, level: str | None, scores: Sequence[tuple[int, Score]]
) -> Iterator[Alarm]:
    scores = [(batch, score) for batch, score in scores if score.standing]
    whose = "The results" if column is None else f"The results of {column} {level}"
    for sign, side in ((1, "above"), (-1, "below")):
        steps = [score.standing * (sign * score.z - ALLOWANCE) for _, score in scores]
        if (start := _run(steps, DRIFT_LIMIT)) is not None:
            since, bias = scores[start][0], _mean(scores[start:], "bias")
            message = f"{whose} have been {abs(bias):.3g} {side} their forecasts on average"
            yield Alarm("drift", column, level, since, bias, f"{message}, since batch {since}.")
            return
    out, within = log(LOST_OUTSIDE / USUAL_OUTSIDE), log((1 - LOST_OUTSIDE) / (1 - USUAL_OUTSIDE))
    steps = [s.standing * (s.coverage * within + (1 - s.coverage) * out) for _, s in scores]
    if (start := _run(steps, COVERAGE_LIMIT)) is not None:
        since, held = scores[start][0], _mean(scores[start:], "coverage")
        message = f"{whose} scatter more than forecast: since batch {since}, {held:.0%} were inside"
        bias = _mean(scores[start:], "bias")
        yield Alarm("coverage", column, level, since, bias, f"{message} their 90% intervals.")


def _run(steps: Sequence[float], limit: float) -> int | None:
    """Where the current run began, if it has passed the limit and not since fallen to half that."""
    total, start, is_raised = 0.0, 0, False
    for k, step in enumerate(steps):
        total = min(max(total + step, 0), MOST_BUILT_UP * limit)
        start = start if total else k + 1
        is_raised = total > (limit / 2 if is_raised else limit)
    return start if is_raised else None


def _mean(scores: Sequence[tuple[int, Score]], figure: str) -> float:
    return sum(s.standing * getattr(s, figure) for _, s in scores) / sum(
        s.standing for _, s in scores
    )

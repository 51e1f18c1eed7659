"""Which plot a request means, where it leaves the columns unsaid, and the report's plots."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

from gpengine.diagnostics.study import Study
from gpengine.errors import LimitError
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions.potency import potency
from gpengine.model.reader import Reader, refusal
from gpengine.model.slices import Slice
from gpengine.model.specification import Specification
from gpengine.model.views import Curves, surface
from gpengine.plots.checks import CHECKS
from gpengine.plots.columns import target_title
from gpengine.plots.performance import errors_over_time
from gpengine.plots.style import Figure
from gpengine.predictive.track import BatchScore, alarms
from gpengine.report import Chapter, Picture
from gpengine.tables import Feature
from gpengine.tables.cells import quote

Kind = Literal[
    "curves",
    "surface",
    "design_space",
    "performance",
    "held_out",
    "calibration",
    "groups",
    "relevance",
]
MOST_DRAWS, MOST_PER_ROW = 20, 8
MOST_GROUP_PANELS = 12  # unasked; more are plates or batches, with little data in each
REPORTED_COLUMNS, PANELS_ON_A_PAGE = 4, 12

Found = Mapping[str, Any]
"""The diagnostics, which a service has stored already."""


@dataclass(frozen=True)
class Plotter:
    """Draws a model's plots and writes its report."""

    forecaster: Forecaster
    study: Study
    describe: Callable[[], dict[str, Any]]
    record: Sequence[BatchScore]

    def plot(
        self,
        kind: Kind = "curves",
        column: str | None = None,
        second: str | None = None,
        by: str | None = None,
        fixed: Any = None,
        average_over: Sequence[str] = (),
        draws: int = 0,
        per_row: int = 3,
        require: Any = None,
        page: int = 1,
        found: Found | None = None,
    ) -> dict[str, Any]:
        """The `figure`, its `notes` and, for the response, the `view` that it shows."""
        if kind not in get_args(Kind):
            raise refusal("kind", f"kind must be one of {', '.join(get_args(Kind))}.")
        if kind == "performance" or kind in CHECKS:
            return _reply(self._check(kind, found), None)
        _check_count("page", page, 1, self.forecaster.limits.max_levels)
        _check_count("draws", draws, 0, MOST_DRAWS)
        _check_count("per_row", per_row, 1, MOST_PER_ROW)
        limits = Specification.read(self.forecaster, require, None)
        if (kind == "design_space") != bool(limits):
            raise refusal("require", "`require` and kind=design_space each need the other.")
        other = {"by": by} if kind == "curves" else {"second": second}
        cut, view = self._view({"column": column, **other}, fixed, average_over)
        if kind != "curves":
            return _reply(surface(cut, limits), view)
        curves = Curves(cut, page)
        return _reply(curves.figures(draws, per_row)[0], view | {"pages": curves.pages})

    def _check(self, kind: str, found: Found | None) -> Figure:
        if kind == "performance":
            return errors_over_time(self.record, target_title(self.forecaster.schema.target))
        found = found or self.study.report("identity").to_dict()
        return CHECKS[kind](found, self.forecaster.dataset)

    def chapter(self, identity: Mapping[str, Any], found: Found | None = None) -> Chapter:
        """This target's part of the report."""
        found = found or self.study.report("identity").to_dict()
        checks = {kind: self._check(kind, found) for kind in (*CHECKS, "performance")}
        model = self.describe() | dict(identity) | {"alarms": alarms(self.record)}
        return Chapter(model, found, list(self._pictures()), checks, self._potencies())

    def _potencies(self) -> list[dict[str, Any]]:
        """The figures of the curves that the first view along the dose would show."""
        if (dose := self.forecaster.schema.dose) is None:
            return []
        _, view = self._view({"column": dose.column, "by": None}, None, ())
        labels = self.forecaster.data.labelled
        fixed = {name: value for name, value in view["fixed"].items() if name not in labels}
        asked = {"column": dose.column, "fixed": fixed, "average_over": view["average_over"]}
        try:
            return potency.reply(self.forecaster, asked)["curves"]
        except LimitError:  # too many for a table that is meant to be read
            return []

    def _pictures(self) -> Iterator[Picture]:
        """The report's views of the response. Only the top column gets a panel for each level."""
        numeric = [f.column for f in self._ranked if not f.levels]
        cut, view = self._view({"column": None, "by": None}, None, ())
        yield Picture(view, Curves(cut).figures(0, 3, PANELS_ON_A_PAGE))
        for column in numeric[1:REPORTED_COLUMNS]:
            cut, view = self._view({"column": column}, None, ())
            yield Picture(view, Curves(cut).figures(0, 1))
        if len(numeric) > 1:
            cut, view = self._view({"column": None, "second": None}, None, ())
            yield Picture(view, [surface(cut)])

    def _view(
        self, asked: dict[str, str | None], fixed: Any, average_over: Sequence[str]
    ) -> tuple[Slice, dict[str, Any]]:
        reader = Reader(self.forecaster, False, average_over, None)
        parts = {f: reader.named(f, [name])[0] for f, name in asked.items() if name is not None}
        held = reader.fixed(fixed)[0]
        taken = {*parts.values(), *held, *reader.implied(held), *reader.averaged}
        for field in asked:
            if field not in parts and (name := self._default(field, taken)):
                parts[field] = name
                taken.add(name)
            elif field not in parts and field != "by":
                raise refusal(field, f"No column is left for `{field}`: all are constant or held.")
        if (by := parts.get("by")) and not reader.features[reader.places[by]].levels:
            raise refusal("by", f"`by` needs a column of labels, and {quote(by)} is numeric.", by)
        cut = Slice(reader, [parts[field] for field in asked if field in parts], fixed)
        return cut, parts | cut.describe([entry["column"] for entry in self.study.relevance])

    def _default(self, field: str, taken: set[str]) -> str | None:
        """The column for an unsaid field: numbers for axes, and factors or labs for panels."""
        free = [f for f in self._ranked if f.column not in taken]
        groups = sorted((f for f in free if f.role == "group"), key=lambda f: len(f.levels or ()))
        factors = [f for f in free if f.role == "categorical"]
        offered = [f for f in free if not f.levels] + factors + groups
        if field == "by":
            offered = factors + [f for f in groups if len(f.levels or ()) <= MOST_GROUP_PANELS]
        return offered[0].column if offered else None

    @property
    def _ranked(self) -> list[Feature]:
        """The features that vary, by how much they matter, or all of them if none varies."""
        features = {f.column: f for f in self.forecaster.schema.features}
        ranked = [features[entry["column"]] for entry in self.study.relevance]
        return [f for f in ranked if not f.constant] or ranked


def _reply(figure: Figure, view: dict[str, Any] | None) -> dict[str, Any]:
    notes = figure.pop("notes")
    return {"figure": figure, "notes": notes, "view": view}


def _check_count(field: str, count: Any, least: int, most: int) -> None:
    if not isinstance(count, Integral) or not least <= int(count) <= most:
        raise refusal(field, f"{field} must be a whole number from {least} to {most}.")

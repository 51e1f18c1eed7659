"""`potency`: the IC50 and its kin, for every curve of a screen."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from gpengine.decisions.potency import SURE, Direction, DrawnCurve, log_doses, quantiles
from gpengine.errors import Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.questions.lines import Line, Lines
from gpengine.model.questions.question import question
from gpengine.model.reader import Reader, refusal
from gpengine.model.results import Reply, about
from gpengine.numerics import Array
from gpengine.records import Conditions
from gpengine.tables.cells import listing, quote
from gpengine.tables.infer.kinds import usual_top

LEAST_EFFECT = 0.001
NEGLIGIBLE = 0.04  # of a curve's baseline or its bound; pooled curves can be sure of far less
# Of the bound. A curve that starts at 100% of its control can't rise to it, and a flat one that
# starts low is of an inhibition and not of a viability.
ROOM_TO_RISE, LOW_START = 0.8, 0.25


@dataclass(frozen=True, kw_only=True)
class Estimate(Reply):
    """A figure with its interval. An end that the data don't bound is null."""

    median: float
    lower: float | None
    upper: float | None


Figure = Estimate | None


@dataclass(frozen=True, kw_only=True)
class Potency(Reply):
    """One curve's figures. One that the data don't bound is null, and a warning says why."""

    row: Annotated[dict[str, Any], about("The values of the `by` and `fixed` columns.")]
    direction: Annotated[Direction | None, about("Null if only one dose was tested.")]
    p_reached: Annotated[
        float, about("The chance that `ic`, or else `ec`, is reached by the highest dose.")
    ]
    ic: Annotated[
        Figure,
        about("The dose that gives `effect` of the way from `baseline` to a complete effect."),
    ] = None
    ec: Annotated[
        Figure, about("The dose that gives `effect` of the way from `baseline` to `emax`.")
    ] = None
    baseline: Annotated[Figure, about("The response at no dose.")] = None
    emax: Annotated[Figure, about("The response at the highest dose tested.")] = None
    slope: Annotated[Figure, about("The Hill slope that matches the steepness at `ec`.")] = None
    auc: Annotated[
        Figure, about("The mean response over log dose, as a share of `baseline` or of the bound.")
    ] = None
    relative_potency: Annotated[Figure, about("The reference's `ec` over this one's.")] = None
    warnings: tuple[Notice, ...]


@question({"column": "temp_c", "by": ["lab"]}, items="curves")
def potency(
    forecaster: Forecaster,
    column: Annotated[str | None, about("The dose. By default, the model's own.")] = None,
    *,
    by: Annotated[
        fields.Columns, about("A curve for each level of these, and of labels that no field names.")
    ] = (),
    fixed: fields.Fixed = None,
    effect: Annotated[float, about("The share of the effect: 0.9 for an IC90.")] = 0.5,
    reference: Annotated[
        fields.Row | None, about('The curve to compare the others with: `{"drug": "K-101"}`.')
    ] = None,
    target: fields.Target = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> list[Potency]:
    """The IC50, EC50, plateaus, slope and area of each dose-response curve.

    A complete effect is the blank, or else 0, for a falling curve, and the upper bound for a rising
    one. A curve is `flat` unless its change is 97.5% sure, and over 4% of its baseline, its bound
    or the results' range. It is `biphasic` if it surely passes above or below both of its ends. Two
    steps in one direction are `falling` or `rising`, and their `ec` may be poorly known.
    """
    forecaster = forecaster.of(target)
    reader = Reader(forecaster, allow_new_groups, average_over, units)
    levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
    if not LEAST_EFFECT <= arguments.finite_number("effect", effect) <= 1 - LEAST_EFFECT:
        raise refusal("effect", "effect must be a share from 0.001 to 0.999: 0.5 for an IC50.")
    lines = Lines(reader, _dose(forecaster) if column is None else column)
    along = reader.features[lines.place]
    if along.dates or (along.min or 0) < 0:
        message = (
            f"{quote(lines.column)} holds dates or negative values, so it is no dose. If it holds "
            "logs, fit the doses themselves. /solve finds a crossing along any column."
        )
        raise refusal("column", message, lines.column)
    by = _with_unsaid_labels(reader, reader.named("by", by), list(reader.fixed(fixed)[0]))
    each = lines.named(by, fixed)
    references = _references(reader, each, by, reference) if reference else [None] * len(each)
    assessor = Assessor(lines, float(effect), bool(reference), levels, seed)
    return [assessor.assess(*pair) for pair in zip(each, references, strict=True)]


def _dose(forecaster: Forecaster) -> str:
    varying, dose = list(forecaster.data.varying), forecaster.schema.dose
    if dose is None and len(varying) != 1:
        message = (
            f"Name the dose in `column`. The numeric columns are: {listing(varying) or 'none'}."
        )
        raise refusal("column", message)
    return dose.column if dose else varying[0]


def _with_unsaid_labels(reader: Reader, by: list[str], fixed: list[str]) -> list[str]:
    said = {*by, *fixed, *reader.averaged, *reader.implied([*by, *fixed])}
    return [
        *by,
        *(
            f.column
            for f in reader.features
            if f.levels and not f.constant and f.column not in said
        ),
    ]


def _references(reader: Reader, lines: list[Line], by: list[str], given: Any) -> list[Line | None]:
    """For each curve, any that differs from it only as `reference` says."""
    cells = reader.by_column("reference", given)
    if others := [name for name in cells if name not in by]:
        message = f"`reference` gives values of the `by` columns, and {quote(others[0])} isn't one."
        raise refusal("reference", message, others[0])
    x = reader.values("reference", {name: [cell] for name, cell in cells.items()}, 1)[0]
    wanted = reader.row(x, cells)
    by_row = {tuple(line.row.items()): line for line in lines if _has_a_curve(line)}
    found = [by_row.get(tuple((line.row | wanted).items())) for line in lines]
    if not any(found):
        raise refusal("reference", "`reference` names no curve that was tested.")
    return found


@dataclass(frozen=True)
class Assessor:
    """Works out each curve's figures, from draws that it shares with its controls and reference."""

    lines: Lines
    effect: float
    compares: bool
    levels: Array
    seed: int

    def assess(self, line: Line, reference: Line | None) -> Potency:
        if not _has_a_curve(line):
            few = self._notice("too_few_doses", "Only one dose was tested, so there is no curve.")
            warnings = (*line.warnings, few)
            return Potency(row=line.row, direction=None, p_reached=0.0, warnings=warnings)
        curves, blank = self._drawn(list(dict.fromkeys([line, reference or line])))
        curve, p_reached = curves[0], 0.0
        figures = {"baseline": self._response(curve.baseline), "emax": self._response(curve.emax)}
        complete, figures["auc"] = self._complete_effect(curve, 0.0 if blank is None else blank)
        if curve.change:
            ec, slopes = curve.reaching(self.effect, curve.emax)
            figures["ec"], p_reached = self._dose(ec, curve), _reached(ec)
            figures["slope"] = figures["ec"] and self._estimate(
                curve.hill_slopes(ec, slopes, self.effect)
            )
            if reference and figures["ec"]:
                figures["relative_potency"] = self._relative(curves[-1], curve, ec)
        if complete is not None:
            ic = curve.reaching(self.effect, complete)[0]
            figures["ic"] = self._dose(ic, curve) if curve.direction != "flat" else None
            p_reached = _reached(ic)
        warnings = (*line.warnings, *self._shortfalls(line, curve, figures, p_reached))
        return Potency(
            row=line.row,
            direction=curve.direction,
            p_reached=p_reached,
            **figures,
            warnings=warnings,
        )

    def _complete_effect(
        self, curve: DrawnCurve, floor: Array | float
    ) -> tuple[Array | float | None, Figure]:
        """The response that a complete effect would give, if any is known, and the area."""
        way, start, area = curve.change or curve.turn, curve.baseline.mean(), curve.mean_response()
        if self._top and way >= 0 and start < self._top * (ROOM_TO_RISE if way else LOW_START):
            return self._top, self._estimate(area / self._top)
        height = curve.baseline - floor
        # A share of a baseline that is next to nothing would be mostly that baseline's noise.
        if np.mean(height > NEGLIGIBLE * np.abs(curve.emax - floor)) <= SURE:
            return None, None
        return None if way > 0 else floor, self._estimate(
            (area - floor) / np.where(height, height, np.nan)
        )

    def _relative(self, standard: DrawnCurve, curve: DrawnCurve, ec: Array) -> Figure:
        theirs = standard.reaching(self.effect, standard.emax)[0]
        if not standard.change or self._dose(theirs, standard) is None:
            return None
        with np.errstate(invalid="ignore"):  # both beyond one end
            return self._estimate(np.zeros(len(ec)) if standard is curve else theirs - ec, np.exp)

    @cached_property
    def _top(self) -> float | None:
        dataset = self.lines.reader.forecaster.dataset
        return usual_top(dataset.schema.target, dataset.y)

    @cached_property
    def _range(self) -> float:
        return float(np.ptp(self.lines.reader.forecaster.data.observed.usual_range))

    def _least(self, baseline: Array) -> float:
        return NEGLIGIBLE * min(self._range, max(abs(float(np.median(baseline))), self._top or 0))

    def _drawn(self, each: list[Line]) -> tuple[list[DrawnCurve], Array | None]:
        lines, grids = self.lines, [log_doses(line.tested) for line in each]
        rows: list[Conditions] = [
            lines.along(line, np.append(lines.no_dose(line), np.exp(grid)))
            for line, grid in zip(each, grids, strict=True)
        ]
        drawn = lines.draws([*rows, *lines.blank(each[0])], self.seed)
        *parts, blank = np.hsplit(drawn, np.cumsum(list(map(len, rows))))
        curves = [
            DrawnCurve(g, own[:, 0], own[:, 1:], self._least(own[:, 0]))
            for g, own in zip(grids, parts, strict=True)
        ]
        return curves, blank[:, 0] if blank.size else None

    def _estimate(self, values: Array, shown: Callable[[float], Any] = float) -> Figure:
        each = quantiles(values, self.levels).tolist()
        median, lower, upper = (float(shown(own)) if np.isfinite(own) else None for own in each)
        return None if median is None else Estimate(median=median, lower=lower, upper=upper)

    def _response(self, values: Array) -> Figure:
        reader = self.lines.reader
        return self._estimate(values, lambda own: reader.shown(reader.schema.target.column, own))

    def _dose(self, logs: Array, curve: DrawnCurve) -> Figure:
        if quantiles(logs, self.levels)[0] < curve.lowest:
            return None
        return self._estimate(
            logs, lambda own: self.lines.reader.shown(self.lines.column, np.exp(own))
        )

    def _shortfalls(
        self, line: Line, curve: DrawnCurve, figures: Mapping[str, Figure], p_reached: float
    ) -> Iterator[Notice]:
        if curve.direction == "flat":
            yield self._notice("inactive", "No dose that was tested clearly changes the response.")
            return
        reader, (starts_late, ends_early) = self.lines.reader, curve.open_ends()
        low, high = (
            reader.shown(self.lines.column, end) for end in line.tested[line.tested > 0][[0, -1]]
        )
        if not curve.change:
            message = "The response comes back to its baseline, so there is no `ec`."
            yield self._notice("not_reached", message)
        for name in ("ic", "ec") if curve.change else ("ic",):
            if name in figures and not ((own := figures[name]) and own.lower and own.upper):
                is_potent = name == "ec" or p_reached > SURE
                message = (
                    f"`{name}` {'may lie' if own else 'lies'} {'below' if is_potent else 'above'} "
                    f"the doses tested, {low:.4g} to {high:.4g}."
                )
                if not own and not is_potent and p_reached > 0.5:
                    message = f"The doses tested, {low:.4g} to {high:.4g}, don't bound `{name}`."
                yield self._notice("not_reached", message, min=low, max=high)
        if "ic" not in figures:
            message = (
                "Nothing says what a complete effect would be, so there is no `ic`. Use `ec` or, "
                "if the target is a percent of a control, put a % sign in its header."
            )
            yield self._notice("no_complete_effect", message)
        if starts_late and line.tested[0] > 0:
            message = (
                "There is no control, and the lowest dose already seems to act. So `baseline` is "
                "extrapolated, and the intervals allow for that. A zero dose would settle it."
            )
            yield self._notice("plateau_not_reached", message)
        if ends_early and curve.change:
            message = (
                "The response is still changing at the highest dose. `emax` and `ec` refer to that "
                "dose, and higher ones would move them."
            )
            yield self._notice("plateau_not_reached", message)
        if self.compares and figures.get("ec") and not figures.get("relative_potency"):
            message = "The reference has no `ec` under these conditions to compare with."
            yield self._notice("no_reference", message)

    def _notice(self, code: str, message: str, **more: Any) -> Notice:
        return Notice(code, message, column=self.lines.column, **more)


def _has_a_curve(line: Line) -> bool:
    return len(line.tested[line.tested > 0]) > 1


def _reached(logs: Array) -> float:
    return float(np.mean(logs < np.inf))

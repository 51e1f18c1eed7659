"""A fitted model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from gpengine.diagnostics.cross_validation import Scale
from gpengine.diagnostics.study import Diagnostics, Study
from gpengine.errors import Notice
from gpengine.fitted import Fitted
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.asking import Answers
from gpengine.model.checking import added_up, placed, with_results
from gpengine.model.comparing import compare
from gpengine.model.conditions import Conditions, refusal
from gpengine.model.decisions import Batch, Comparison, Solution
from gpengine.model.description import describe, summarise
from gpengine.model.plotting import Kind as PlotKind
from gpengine.model.plotting import Plotter
from gpengine.model.results import Check, Draws, Forecast
from gpengine.model.scope import Scope
from gpengine.model.solving import Solver
from gpengine.model.suggesting import Suggester, check_request, listed_rows
from gpengine.model.table_out import FilledDown, blocks_of, with_forecasts
from gpengine.planning import extended_space
from gpengine.selection.choosing import choose
from gpengine.selection.space import Space
from gpengine.storage.files import replacing
from gpengine.storage.saved_model import read_model, write_model
from gpengine.tables import ReadingOptions, Schema, Table
from gpengine.tables.files.sources import read_rows
from gpengine.tables.files.writing import Format, write_table
from gpengine.tables.query.encoder import as_rows

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Model:
    """Made by `gpengine.fit` or `gpengine.load`. It never changes, so threads can share it."""

    def __init__(self, fitted: Fitted, limits: Limits) -> None:
        self._fitted, self._limits = fitted, limits
        self._answers = Answers.of(fitted, limits)
        self._study = Study(fitted, self._answers.ensemble)

    @property
    def schema(self) -> Schema:
        """The target and the features, each with the reason for its role."""
        return self._fitted.dataset.schema

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._fitted.dataset.warnings + self._fitted.warnings

    @property
    def log_evidence(self) -> float:
        """Of the target in its own units, under the heaviest candidate."""
        return self._fitted.members[0].log_evidence

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the model holds."""
        fitted = self._fitted
        return 3 * fitted.dataset.x.nbytes + sum(m.nbytes for m in fitted.members + fitted.draws)

    def predict(
        self,
        rows: Any,
        *,
        coverage: float = 0.95,
        quantiles: Iterable[float] | None = None,
        threshold: float | None = None,
        include_noise: bool = True,
        keep: Sequence[str] = (),
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
        sheet: str | None = None,
        on_error: Literal["error", "report"] = "error",
        check: bool = False,
    ) -> Forecast:
        """Forecast a new measurement at each row or, without noise, the underlying response.

        `rows` is any table that `fit` takes, or one row as a dict. The rest is as in POST /predict.
        """
        if on_error not in ("error", "report"):
            raise arguments.invalid("on_error must be error or report.")
        rows = self._answers.as_meant(rows, sheet)
        encode = partial(
            self._answers.encode,
            include_noise=include_noise,
            allow_new_groups=allow_new_groups,
            average_over=average_over,
            keep=keep,
            units=units,
            sheet=sheet,
            report=on_error == "report",
        )
        if not check:
            return self._answers.forecast(
                encode(rows), include_noise, coverage, quantiles, threshold
            )
        if not include_noise:
            raise refusal("check", "check judges measurements, so include_noise must be true.")
        table = read_rows(as_rows(rows), self._limits, sheet)
        query, results = with_results(self._fitted, table, encode, on_error == "report")
        forecast = self._answers.forecast(query, True, coverage, quantiles, threshold)
        return placed(self._answers, query, results, forecast)

    def predict_file(
        self,
        rows: Any,
        out: BinaryIO,
        *,
        format: Format = "csv",
        prefix: str = "pred_",
        model_name: str | None = None,
        progress: Callable[[float], None] | None = None,
        quantiles: Iterable[float] | None = None,
        sheet: str | None = None,
        **asked: Any,
    ) -> Check | None:
        """Write the table back with forecast columns added. `asked` is as for `predict`.

        It works a block at a time, so an error can come after some rows are written. With `check`,
        it returns the counts for the whole table.
        """
        levels = list(dict.fromkeys(arguments.listed_quantiles(quantiles)))
        limits = replace(self._limits, max_rows=self._limits.max_file_rows)
        blocks = blocks_of(rows, limits, sheet, self._limits, len(levels), progress)
        asked |= {"quantiles": levels, "keep": ()}
        checks: list[Check] = []
        filled_down = FilledDown(self._fitted.options)

        def predict(block: Table) -> Forecast:
            forecast = self.predict(filled_down(block), **asked)
            checks.extend([forecast.check] if forecast.check else [])
            return forecast

        answered = with_forecasts(blocks, predict, prefix, levels, model_name)
        numeric = [self.schema.target.column, *self._fitted.data.numeric]
        write_table(answered, out, format, numeric)
        return added_up(checks) if checks else None

    def sample(
        self,
        rows: Any,
        n_samples: int = 1,
        *,
        seed: int | None = None,
        prior: bool = False,
        include_noise: bool = False,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
        sheet: str | None = None,
    ) -> Draws:
        """Draw whole functions over the rows, as POST /samples does."""
        query = self._answers.encode(
            self._answers.as_meant(rows, sheet),
            include_noise,
            allow_new_groups=allow_new_groups,
            average_over=average_over,
            units=units,
            sheet=sheet,
        )
        return self._answers.draws(query, include_noise, n_samples, seed, prior)

    def suggest(
        self,
        n: int = 1,
        *,
        goal: Literal["maximize", "minimize", "explore"] | float = "maximize",
        bounds: Mapping[str, Sequence[Any]] | None = None,
        fixed: Mapping[str, Any] | None = None,
        candidates: Any = None,
        pending: Any = None,
        coverage: float = 0.95,
        seed: int = 0,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
    ) -> Batch:
        """The next `n` experiments, as in POST /suggest. `candidates` and `pending` are tables."""
        check_request(n, goal, coverage, self._limits)
        offered = listed_rows("candidates", candidates, self._answers)
        awaited = listed_rows("pending", pending, self._answers)
        columns = offered.columns if offered else ()
        conditions = Conditions(self._answers, allow_new_groups, average_over, units, columns)
        scope = Scope(conditions, bounds, fixed, columns)
        suggester = Suggester(conditions, scope, offered, awaited)
        return suggester.batch(int(n), goal, coverage, arguments.checked_seed(seed))

    def solve(
        self,
        column: str,
        value: float,
        *,
        relative: bool = False,
        by: Sequence[str] = (),
        fixed: Mapping[str, Any] | None = None,
        include_noise: bool = False,
        coverage: float = 0.95,
        seed: int = 0,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
    ) -> list[Solution]:
        """Where along `column` the response first crosses `value`, as in POST /solve."""
        conditions = Conditions(self._answers, allow_new_groups, average_over, units)
        (column,) = conditions.named("column", [column])
        value = arguments.finite_number("value", value)
        levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
        solver = Solver(conditions, column, value, relative, include_noise, levels, seed)
        return solver.solve(by, fixed)

    def compare(
        self,
        a: Mapping[str, Any],
        b: Mapping[str, Any],
        *,
        fixed: Mapping[str, Any] | None = None,
        include_noise: bool = False,
        coverage: float = 0.95,
        seed: int = 0,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
    ) -> Comparison:
        """The response at the row `a` minus that at `b`, as in POST /compare."""
        conditions = Conditions(self._answers, allow_new_groups, average_over, units)
        levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
        return compare(conditions, {"a": a, "b": b}, fixed, include_noise, levels, seed)

    def update(
        self,
        table: Any,
        *,
        progress: Callable[[float], None] | None = None,
        **fields: Any,
    ) -> "Model":
        """The next model: of this one's rows and the table's, searched for from this one.

        `fields` are those of POST /models/{ref}/observations, such as `units` or `exclude_rows`.
        """
        fitted = self._fitted
        parent = Space(fitted.dataset, fitted.options, fitted.warm_start)
        space = extended_space(parent, table, ReadingOptions.checked(fields), self._limits)
        return Model(choose(space, self._limits, progress), self._limits)

    def diagnostics(self, scale: Scale = "identity") -> Diagnostics:
        """Cross-validation, baselines, groups and outliers, with scores on this scale.

        The first call refits the model many times. Later ones, on any scale, reuse that work.
        """
        return self._study.report(scale)

    def plot(
        self,
        kind: PlotKind = "curves",
        *,
        column: str | None = None,
        second: str | None = None,
        by: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        average_over: Sequence[str] = (),
        draws: int = 0,
        per_row: int = 3,
    ) -> "Figure":
        """A Plotly figure, as in POST /plot. Its `layout.meta` is the reply's `view`."""
        from plotly.graph_objects import Figure  # slow to import

        drawn = plotter_of(self).plot(kind, column, second, by, fixed, average_over, draws, per_row)
        return Figure(drawn["figure"]).update_layout(template="none", meta=drawn["view"])

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML file with the model's record, its diagnostics and its plots."""
        with replacing(path) as out:
            out.write(plotter_of(self).report({}).encode())

    def describe(self) -> dict[str, Any]:
        """What was chosen and learned, as GET /models/{ref} gives it."""
        return describe(self._fitted)

    def summary(self) -> str:
        """The same, as text to read."""
        return summarise(self.describe())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the saved form. If that fails, a file that was already there is left as it was."""
        with replacing(path) as out:
            out.write(self.to_bytes())

    def to_bytes(self) -> bytes:
        return write_model(self._fitted)

    def __repr__(self) -> str:
        return self.summary()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.to_bytes(), self._limits)


def load(source: str | PathLike[str] | bytes, *, limits: Limits | None = None) -> Model:
    """Open a saved model from its path or its bytes. Nothing in it is unpickled or evaluated."""
    limits = limits or Limits()
    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    return Model(read_model(content, limits), limits)


def plotter_of(model: Model) -> Plotter:
    return Plotter(model._answers, model._study)


def _unpickled(content: bytes, limits: Limits) -> Model:
    return load(content, limits=limits)

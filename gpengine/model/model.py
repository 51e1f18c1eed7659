"""A fitted model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from gpengine.diagnostics.cross_validation import Scale
from gpengine.diagnostics.study import Diagnostics, Study
from gpengine.errors import Notice
from gpengine.fitted import Fitted
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.description import describe, summarise
from gpengine.model.evaluation import Evaluation, evaluation
from gpengine.model.forecaster import Forecaster
from gpengine.model.performance import MOST_KEPT, Performance
from gpengine.model.plotting import Kind as PlotKind
from gpengine.model.plotting import Plotter
from gpengine.model.questions import Questions
from gpengine.model.questions.checking import added_up
from gpengine.model.questions.question import Question
from gpengine.model.results import Check, Forecast
from gpengine.model.scoring import amended, score_batch
from gpengine.model.table_out import FilledDown, blocks_of, with_forecasts
from gpengine.planning import extended_space
from gpengine.predictive.track import BatchScore
from gpengine.selection.choosing import choose
from gpengine.selection.space import Space
from gpengine.signatures import shows_fields
from gpengine.storage.files import replacing
from gpengine.storage.saved_model import read_model, write_model
from gpengine.tables import Revision, Schema, Table, untried_table
from gpengine.tables.export import json_rows
from gpengine.tables.files.writing import Format, write_table
from gpengine.tables.options import RevisionFields

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Model(Questions):
    """A fitted model, from `gpengine.fit` or `gpengine.load`. Threads can share it."""

    def __init__(self, fitted: Fitted, limits: Limits) -> None:
        self._fitted, self._limits = fitted, limits
        self._forecaster = Forecaster(
            fitted.ensemble, fitted.dataset, fitted.data, fitted.options, limits
        )
        self._study = Study(fitted, self._forecaster.ensemble)

    @property
    def schema(self) -> Schema:
        """The target and the features, each with the reason for its role."""
        return self._fitted.dataset.schema

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._fitted.dataset.warnings + self._fitted.warnings

    @property
    def untried(self) -> list[dict[str, Any]]:
        """The table's rows that have no result yet."""
        return json_rows(untried_table(self._fitted.dataset))

    @property
    def log_evidence(self) -> float:
        """The log evidence of the target in its own units, under the heaviest candidate."""
        return self._fitted.members[0].log_evidence

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the model holds."""
        fitted = self._fitted
        return 3 * fitted.dataset.x.nbytes + sum(m.nbytes for m in fitted.members)

    @staticmethod
    def _method_for(question: Question[..., Any]) -> Callable[..., Any]:
        def method(self: "Model", /, *given: Any, **fields: Any) -> Any:
            return question.answer(self._forecaster, *given, **fields)

        return method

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
        sheet_columns: str | None = None,
        encoding: str | None = None,
        **asked: Any,
    ) -> Check | None:
        """Write the table back with forecast columns added. `asked` is as for `predict`.

        It works a block at a time, so an error can come after some rows are written. With `check`,
        it returns the counts for the whole table.
        """
        levels = list(dict.fromkeys(arguments.listed_quantiles(quantiles)))
        limits = replace(self._limits, max_rows=self._limits.max_file_rows)
        sought = self._forecaster.sought(
            sheet=sheet, sheet_columns=sheet_columns, encoding=encoding
        )
        blocks = blocks_of(rows, limits, sought, self._limits, len(levels), progress)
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

    @shows_fields(Revision)
    def update(
        self,
        table: Any = None,
        *,
        progress: Callable[[float], None] | None = None,
        **fields: Unpack[RevisionFields],
    ) -> "Model":
        """Fit the next model, to this one's rows and the table's, starting from this one.

        The new rows are scored first, for `performance`. If nothing changes, there is no fit.
        """
        fitted, given = self._fitted, Revision.checked(fields)
        parent = Space(fitted.dataset, fitted.options, fitted.warm_start)
        space = extended_space(parent, table, given, self._limits)
        if space.dataset.is_same_as(fitted.dataset):
            dataset = replace(fitted.dataset, warnings=space.dataset.warnings)
            return Model(replace(fitted, dataset=dataset), self._limits)
        batch = fitted.record[-1].batch + 1 if fitted.record else 1
        score = score_batch(self._forecaster, space.dataset, batch)
        model = Model(choose(space, self._limits, progress), self._limits)
        gone = amended(fitted.dataset, space.dataset)
        return with_record(model, [*(b.less(gone) for b in fitted.record), *filter(None, [score])])

    def performance(self) -> Performance:
        """How each added batch was forecast before it was learned from, and what is lately off."""
        return Performance.of(self._fitted.record)

    def diagnostics(self, scale: Scale = "identity") -> Diagnostics:
        """Cross-validation, baselines, groups and outliers, with scores on this scale.

        The first call takes about as long as the fit. Later ones, on any scale, reuse that work.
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
        """What `describe` gives, as text to read."""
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


def evaluate(
    models: Sequence[Model],
    rows: Any,
    *,
    by: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    sheet: str | None = None,
    sheet_columns: str | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Score models on the same results, less those that any of them was fitted to.

    `by` names any of the table's columns, to score each of their values apart too.
    """
    models = [models] if isinstance(models, Model) else list(models)
    labels = [{"index": k} for k in range(len(models))]
    where = {"sheet": sheet, "sheet_columns": sheet_columns, "encoding": encoding}
    return evaluation(list(map(forecaster_of, models)), labels, rows, by, units, **where)


def with_record(model: Model, record: Sequence[BatchScore]) -> Model:
    return Model(replace(model._fitted, record=tuple(record[-MOST_KEPT:])), model._limits)


def forecaster_of(model: Model) -> Forecaster:
    return model._forecaster


def reply_to(
    question: Question[..., Any], model: Model, fields: Mapping[str, Any]
) -> dict[str, Any]:
    return question.reply(model._forecaster, fields)


def plotter_of(model: Model, record: Sequence[BatchScore] = ()) -> Plotter:
    """`record` is a service's, which goes on after the model's own."""
    return Plotter(model._forecaster, model._study, model.describe, record or model._fitted.record)


def _unpickled(content: bytes, limits: Limits) -> Model:
    return load(content, limits=limits)

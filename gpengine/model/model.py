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
from gpengine.planning import changes_nothing, extended_spaces
from gpengine.plots.style import captioned
from gpengine.predictive.track import BatchScore
from gpengine.report import write_report
from gpengine.selection.informing import choose_each
from gpengine.selection.space import Space
from gpengine.signatures import shows_fields
from gpengine.storage.files import replacing
from gpengine.storage.saved_model import read_model, write_model
from gpengine.tables import Revision, Schema, Table
from gpengine.tables.export import json_rows
from gpengine.tables.files.writing import Format, write_table
from gpengine.tables.options import RevisionFields
from gpengine.tables.several import distinct_notices

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Model(Questions):
    """A fitted model, from `gpengine.fit` or `gpengine.load`. It never changes.

    Threads can share it, and its owner can pickle it.
    """

    def __init__(self, fits: Sequence[Fitted], limits: Limits) -> None:
        self._fits, self._fitted, self._limits = tuple(fits), fits[0], limits
        each = [Forecaster(f.ensemble, f.dataset, f.data, f.options, limits) for f in fits]
        siblings = {own.schema.target.column: own for own in each}
        for own in each:
            own.siblings = siblings
        self._forecaster = each[0]
        self._studies = {own: Study(f, own.ensemble) for f, own in zip(fits, each, strict=True)}

    @property
    def targets(self) -> list[str]:
        """The columns that it forecasts. The first is the default `target`."""
        return list(self._forecaster.siblings)

    @property
    def schema(self) -> Schema:
        """The first target and the features, each with the reason for its role."""
        return self._fitted.dataset.schema

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """What was left out, guessed or changed."""
        return tuple(distinct_notices(f.dataset.warnings + f.warnings for f in self._fits))

    @property
    def untried(self) -> list[dict[str, Any]]:
        """The table's rows that have no result yet."""
        return json_rows(self._forecaster.untried)

    @property
    def log_evidence(self) -> float:
        """The log evidence of the target in its own units, under the heaviest candidate."""
        return self._fitted.log_evidence

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the model holds."""
        members = (member for own in self._fits for member in (*own.members, own.curves) if member)
        return sum(3 * own.dataset.x.nbytes for own in self._fits) + sum(m.nbytes for m in members)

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
        numeric = [*self.targets, *self._fitted.data.numeric]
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
        parents = tuple(Space(own.dataset, own.options, own.warm_start) for own in self._fits)
        spaces = extended_spaces(parents, table, Revision.checked(fields), self._limits)
        pairs = list(zip(self._fits, (space.dataset for space in spaces), strict=True))
        if changes_nothing(parents, spaces):
            same = (
                replace(f, dataset=replace(f.dataset, warnings=new.warnings)) for f, new in pairs
            )
            return Model(list(same), self._limits)
        batch, records = max((b.batch for f in self._fits for b in f.record), default=0) + 1, []
        for own, (fitted, grown) in zip(self._studies, pairs, strict=True):
            score, gone = score_batch(own, grown, batch), amended(fitted.dataset, grown)
            records.append([*(b.less(gone) for b in fitted.record), *filter(None, [score])])
        return with_records(
            Model(choose_each(spaces, self._limits, progress), self._limits), records
        )

    def performance(self, target: str | None = None) -> Performance:
        """How each added batch was forecast before it was learned from, and what is lately off."""
        return Performance.of(self._study(target).fitted.record)

    def diagnostics(self, scale: Scale = "identity", *, target: str | None = None) -> Diagnostics:
        """Cross-validation, baselines, groups and outliers, with scores on this scale.

        The first call takes about as long as the fit. Later ones, on any scale, reuse that work.
        """
        return self._study(target).report(scale)

    def _study(self, target: str | None) -> Study:
        return self._studies[self._forecaster.of(target)]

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
        target: str | None = None,
        require: Mapping[str, Sequence[float | None]] | None = None,
        page: int = 1,
    ) -> "Figure":
        """A Plotly figure, as in POST /plot. Its `layout.meta` is the reply's `view`."""
        from plotly.graph_objects import Figure  # slow to import

        drawn = plotter_of(self, target).plot(
            kind, column, second, by, fixed, average_over, draws, per_row, require, page
        )
        figure = Figure(captioned(drawn["figure"], drawn["notes"]))
        return figure.update_layout(template="none", meta=drawn["view"])

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML file with the model's record, its diagnostics and its plots."""
        with replacing(path) as out:
            out.write(report_of(self).encode())

    def describe(self) -> dict[str, Any]:
        """What was chosen and learned, as GET /models/{ref} gives it."""
        return describe(self._fits)

    def summary(self) -> str:
        """What `describe` gives, as text to read."""
        return summarise(self.describe())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the saved form. If that fails, a file that was already there is left as it was."""
        with replacing(path) as out:
            out.write(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The saved form, which `load` opens."""
        return write_model(self._fits)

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
    target: str | None = None,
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
    return evaluation(list(map(forecaster_of, models)), labels, rows, by, units, target, **where)


def with_records(model: Model, records: Sequence[Sequence[BatchScore]]) -> Model:
    """The model with a track record for each of its targets."""
    each = zip(model._fits, records, strict=True)
    return Model([replace(f, record=tuple(own[-MOST_KEPT:])) for f, own in each], model._limits)


def forecaster_of(model: Model) -> Forecaster:
    return model._forecaster


def reply_to(
    question: Question[..., Any], model: Model, fields: Mapping[str, Any]
) -> dict[str, Any]:
    return question.reply(model._forecaster, fields)


def plotter_of(
    model: Model, target: str | None = None, record: Sequence[BatchScore] = ()
) -> Plotter:
    """`record` is a service's, which goes on after the model's own."""
    study = model._study(target)

    def description() -> dict[str, Any]:
        own = describe([study.fitted])
        return model.describe() | {name: own.get(name) for name in ("target", "fit", "dose")}

    return Plotter(model._forecaster.of(target), study, description, record or study.fitted.record)


def report_of(model: Model) -> str:
    return write_report([plotter_of(model, target).chapter({}) for target in model.targets])


def _unpickled(content: bytes, limits: Limits) -> Model:
    return load(content, limits=limits)

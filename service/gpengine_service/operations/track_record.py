"""Scoring each batch before it is learned from, and reading what is lately off."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gpengine import InputError, Performance
from gpengine.limits import Limits
from gpengine.model.forecaster import named
from gpengine.model.model import forecaster_of
from gpengine.model.performance import described
from gpengine.model.scoring import amended, score_batch
from gpengine.predictive.track import Alarm, Amended, BatchScore, alarms
from gpengine.tables import Dataset
from gpengine_service.caller import acting_as, current_caller
from gpengine_service.errors import NotFoundError
from gpengine_service.operations import registry
from gpengine_service.store import ModelRecord, ModelStore, Ref
from gpengine_service.store.scores import Findings, InUse, Scored, ScoreStore, target_key


def score(
    models: ModelStore,
    store: ScoreStore,
    limits: Limits,
    model: ModelRecord,
    each: Sequence[Dataset],
) -> Findings:
    """How the versions before this one forecast the rows that it adds, and which it amends."""
    found, pointing = [], model.lineage.aliases if model.lineage else {}
    gone: dict[str, list[Amended]] = {}
    for model_id, version, is_parent in store.forecasters(model):
        try:
            siblings = forecaster_of(registry.load(models, limits, model_id)).siblings
        except (NotFoundError, InputError):  # deleted just now, or past limits that were lowered
            continue
        names = sorted(alias for alias, own in pointing.items() if own == model_id)
        for grown in (own for own in each if own.schema.target.column in siblings):
            earlier, key = siblings[column := grown.schema.target.column], target_key(column)
            gone |= {key: amended(earlier.dataset, grown)} if is_parent else {}
            if own := score_batch(earlier, grown, model.version):
                found.append(Scored(model_id, version, is_parent, names, own, key))
    return Findings(found, gone)


def with_findings(
    store: ScoreStore, model: ModelRecord, target: str, found: Findings
) -> list[BatchScore]:
    """The record that a version is saved with, before its findings are stored."""
    key = target_key(target)
    earlier = (own.less(found.amended.get(key, ())) for own in read_record(store, model, target))
    return [*earlier, *record_of(model.version, [s for s in found.scored if s.target == key])]


def record_of(version: int, scored: Sequence[Scored]) -> list[BatchScore]:
    """A version's record: its forerunners' scores of the batches that it holds, then its own."""
    return [
        each.score
        for each in scored
        if each.version == version or (each.is_parent and each.score.batch <= version)
    ]


def read_record(store: ScoreStore, model: ModelRecord, target: str) -> list[BatchScore]:
    return record_of(model.version, store.of_name(model.name, target, model.origin, model.version))


def performance(store: ScoreStore, model: ModelRecord, target: str | None) -> Performance:
    target = named(target, model.targets)
    batches, scored = [], store.of_name(model.name, target)
    for _, group in groupby(scored, lambda each: each.score.batch):
        own = sorted(group, key=lambda each: not each.is_parent)
        labels = (
            {"model": {"id": s.model_id, "name": model.name, "version": s.version}} for s in own
        )
        each = [(who | {"aliases": s.aliases}, s.score) for who, s in zip(labels, own, strict=True)]
        batches.append(described(own[0].score, each))
    raised = alarms(read_record(store, model, target))
    return Performance(batches, [each.to_dict() for each in raised])


class Alarms:
    """The alarms of the versions in use, by target. They are kept until the scores change."""

    def __init__(self, models: ModelStore, store: ScoreStore) -> None:
        self._models, self._store = models, store
        self._known: dict[InUse, dict[str, list[Alarm]]] = {}

    def __call__(self) -> list[tuple[InUse, dict[str, list[Alarm]]]]:
        self._known = known = dict(self._current())
        return [(each, own) for each, own in known.items() if current_caller().sees(each.project)]

    def _current(self) -> Iterator[tuple[InUse, dict[str, list[Alarm]]]]:
        for each in self._store.in_use():
            found = self._known[each] if each in self._known else self._of(each)
            yield each, found

    def _of(self, version: InUse) -> dict[str, list[Alarm]]:
        with acting_as(None, version.project):
            if (model := self._models.find(Ref(id=version.model_id))) is None:
                return {}
            return {own: alarms(read_record(self._store, model, own)) for own in model.targets}

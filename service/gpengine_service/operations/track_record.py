"""Scoring each batch before it is learned from, and reading what is lately off."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gpengine import InputError, Performance
from gpengine.limits import Limits
from gpengine.model.model import forecaster_of
from gpengine.model.performance import described
from gpengine.model.scoring import amended, score_batch
from gpengine.predictive.track import Alarm, Amended, BatchScore, alarms
from gpengine.tables import Dataset
from gpengine_service.errors import NotFoundError
from gpengine_service.operations import registry
from gpengine_service.store import ModelRecord, ModelStore
from gpengine_service.store.scores import Findings, InUse, Scored, ScoreStore


def score(
    models: ModelStore, store: ScoreStore, limits: Limits, model: ModelRecord, grown: Dataset
) -> Findings:
    """How the versions before this one forecast the rows that it adds, and which it amends."""
    found, pointing = [], model.lineage.aliases if model.lineage else {}
    gone: list[Amended] = []
    for model_id, version, is_parent in store.forecasters(model):
        try:
            earlier = forecaster_of(registry.load(models, limits, model_id))
        except (NotFoundError, InputError):  # deleted just now, or past limits that were lowered
            continue
        gone = amended(earlier.dataset, grown) if is_parent else gone
        if own := score_batch(earlier, grown, model.version):
            names = sorted(alias for alias, each in pointing.items() if each == model_id)
            found.append(Scored(model_id, version, is_parent, names, own))
    return Findings(found, gone)


def record_of(version: int, scored: Sequence[Scored]) -> list[BatchScore]:
    """A version's record: its forerunners' scores of the batches that it holds, then its own."""
    return [
        each.score
        for each in scored
        if each.version == version or (each.is_parent and each.score.batch <= version)
    ]


def read_record(store: ScoreStore, model: ModelRecord) -> list[BatchScore]:
    return record_of(model.version, store.of_name(model.name, model.origin, model.version))


def performance(store: ScoreStore, model: ModelRecord) -> Performance:
    batches, scored = [], store.of_name(model.name)
    for _, group in groupby(scored, lambda each: each.score.batch):
        own = sorted(group, key=lambda each: not each.is_parent)
        labels = (
            {"model": {"id": s.model_id, "name": model.name, "version": s.version}} for s in own
        )
        each = [(who | {"aliases": s.aliases}, s.score) for who, s in zip(labels, own, strict=True)]
        batches.append(described(own[0].score, each))
    return Performance(batches, [each.to_dict() for each in alarms(read_record(store, model))])


class Alarms:
    """The alarms of the versions in use. They are worked out again only when the scores change."""

    def __init__(self, store: ScoreStore) -> None:
        self._store = store
        self._known: dict[InUse, list[Alarm]] = {}

    def __call__(self) -> list[tuple[InUse, list[Alarm]]]:
        self._known = known = dict(self._current())
        return list(known.items())

    def _current(self) -> Iterator[tuple[InUse, list[Alarm]]]:
        for each in self._store.in_use():
            if (found := self._known.get(each)) is None:
                scored = self._store.of_name(each.name, each.origin, each.version)
                found = alarms(record_of(each.version, scored))
            yield each, found

"""The parts that operations work with, put together by `open_backend`."""

from dataclasses import dataclass
from datetime import timedelta

from gpengine.limits import Limits
from gpengine_service.jobs.runner import Runner
from gpengine_service.operations.cache import ModelCache
from gpengine_service.questions.pool import QuestionPool
from gpengine_service.store import (
    AliasStore,
    Database,
    DiagnosticsStore,
    ModelStore,
    ReceiptStore,
    ScoreStore,
)


@dataclass(frozen=True)
class Backend:
    limits: Limits
    database: Database
    store: ModelStore
    aliases: AliasStore
    receipts: ReceiptStore
    key_lifetime: timedelta
    diagnostics: DiagnosticsStore
    scores: ScoreStore
    runner: Runner
    questions: QuestionPool
    cache: ModelCache

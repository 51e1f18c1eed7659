"""The parts that operations work with, put together by `create_app`."""

from dataclasses import dataclass
from datetime import timedelta

from gpengine.limits import Limits
from service.jobs.embedded import EmbeddedRunner
from service.operations.cache import ModelCache
from service.store import AliasStore, DiagnosticsStore, ModelStore, ReceiptStore


@dataclass(frozen=True)
class Backend:
    limits: Limits
    store: ModelStore
    aliases: AliasStore
    receipts: ReceiptStore
    key_lifetime: timedelta
    diagnostics: DiagnosticsStore
    runner: EmbeddedRunner
    cache: ModelCache

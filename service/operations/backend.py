"""The parts that operations work with, put together by `create_app`."""

from dataclasses import dataclass

from gpengine.limits import Limits
from service.jobs.embedded import EmbeddedRunner
from service.operations.cache import ModelCache
from service.store import DiagnosticsStore, ModelStore


@dataclass(frozen=True)
class Backend:
    limits: Limits
    store: ModelStore
    diagnostics: DiagnosticsStore
    runner: EmbeddedRunner
    cache: ModelCache

"""Every setting, read from `GPENGINE_…` environment variables."""

import dataclasses
from pathlib import Path
from typing import Any, Literal

from joblib import cpu_count
from pydantic import Field, NonNegativeInt, PositiveInt, create_model
from pydantic_settings import BaseSettings, SettingsConfigDict

from gpengine.limits import Limits

PREFIX = "GPENGINE_"


class _FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)


def _limits_from_environment() -> Limits:
    """A limit that the library gains becomes a setting with no change here."""
    fields: dict[str, Any] = {
        limit.name: (PositiveInt, limit.default) for limit in dataclasses.fields(Limits)
    }
    reader = create_model("LimitSettings", __base__=_FromEnvironment, **fields)
    return Limits(**reader().model_dump())


class Settings(_FromEnvironment):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Path("gpengine-data")
    workers: PositiveInt = 2
    fit_threads: PositiveInt | None = None
    predict_threads: PositiveInt = 1
    fit_attempts: PositiveInt = 3
    cache_bytes: NonNegativeInt = 512 * 2**20
    max_body_bytes: PositiveInt = 64 * 2**20
    idempotency_seconds: int = Field(default=24 * 3600, ge=1, le=365 * 24 * 3600)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    access_log: bool = False
    limits: Limits = Field(default_factory=_limits_from_environment)

    @property
    def threads_per_fit(self) -> int:
        # joblib's count respects a container's CPU quota, which os.cpu_count ignores.
        return self.fit_threads or max(1, cpu_count() // self.workers)

"""Every setting, read from `GPENGINE_…` environment variables."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

from joblib import cpu_count
from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr, create_model, field_validator
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gpengine.limits import Limits

PREFIX = "GPENGINE_"
Origin = Annotated[str, Field(pattern=r"^https?://[^/*]+$")]


class _FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )


def _limits_from_environment() -> Limits:
    """Read a setting for each field of the library's `Limits`."""
    fields: dict[str, Any] = {
        limit.name: (PositiveInt, limit.default) for limit in dataclasses.fields(Limits)
    }
    reader = create_model("LimitSettings", __base__=_FromEnvironment, **fields)
    return Limits(**reader().model_dump())


class Settings(_FromEnvironment):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Path("gpengine-data")
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    open: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    cors_origins: Annotated[tuple[Origin, ...], NoDecode] = ()
    root_path: str = Field(default="", pattern=r"^(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*/?$")
    make_first_key: bool = False
    audit_predictions: bool = False
    workers: PositiveInt = 2
    fit_threads: PositiveInt | None = None
    predict_threads: PositiveInt = 1
    fit_attempts: PositiveInt = 3
    fit_seconds: float = Field(default=3600, gt=0, allow_inf_nan=False)
    max_queued_fits: PositiveInt = 1000
    question_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    slow_questions: PositiveInt = 4
    max_queued_questions: NonNegativeInt = 100
    cache_bytes: NonNegativeInt = 512 * 2**20
    max_body_bytes: PositiveInt = 64 * 2**20
    idempotency_seconds: int = Field(default=24 * 3600, ge=1, le=365 * 24 * 3600)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None
    access_log: bool = False
    limits: Limits = Field(default_factory=_limits_from_environment)

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            message = "It should start with postgresql://. Leave it unset for SQLite"
            raise PydanticCustomError("database_url", message)
        return url

    @field_validator("allowed_hosts", "cors_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, hosts: Any) -> Any:
        return hosts.replace(",", " ").lower().split() if isinstance(hosts, str) else hosts

    @field_validator("root_path")
    @classmethod
    def _without_last_slash(cls, path: str) -> str:
        return path.rstrip("/")

    @property
    def threads_per_fit(self) -> int:
        # joblib's count respects a container's CPU quota, which os.cpu_count ignores.
        return self.fit_threads or max(1, cpu_count() // self.workers)

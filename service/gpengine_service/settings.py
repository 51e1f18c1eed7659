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
    """The address to listen on."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The port. 0 takes any free one."""
    data_dir: Path = Path("gpengine-data")
    """The folder of the SQLite database, on a local disk. Only their owner can read its files."""
    database_url: SecretStr | None = None
    """A PostgreSQL to use in place of the data folder. libpq reads the URL, so `sslmode`,
    `PGPASSWORD` and `~/.pgpass` work. In a password, write `@` as `%40`."""
    api_key: SecretStr | None = None
    """An admin key of at least 12 printable ASCII characters. It is never stored, so give it to
    every server. If it holds a stored key, that keeps its own scope and can still be revoked."""
    open: bool = False
    """Listen beyond loopback without a key. Then whoever reaches the port can do anything."""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    """Further host names that a service without a key answers to, with commas between. Ports
    don't count, and there are no wildcards."""
    cors_origins: Annotated[tuple[Origin, ...], NoDecode] = ()
    """Origins whose pages may call it, such as `https://lims.example.org`, with commas between.
    A preflight needs no key."""
    root_path: str = Field(default="", pattern=r"^(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*/?$")
    """The path under which a proxy serves it, such as `/gp`. The proxy may strip it or keep it."""
    make_first_key: bool = False
    """If there has never been a key, make the admin key `first`, and write it to `first-key` in
    the data folder. `GPENGINE_API_KEY` and `GPENGINE_OPEN` each turn this off."""
    audit_predictions: bool = False
    """Record each answered question in the audit trail too. The entry is committed before the
    reply is sent, so each answer costs a write, and is a 503 if that fails."""
    workers: PositiveInt = 2
    """Fits at once, in a server on SQLite or in each `gpengine worker`."""
    fit_threads: PositiveInt | None = None
    """Threads for each fit. By default the workers share out the cores, so set this if several
    `gpengine worker` commands run on one machine."""
    predict_threads: PositiveInt = 1
    """BLAS threads in the server, and for each question. More help large batches."""
    fit_attempts: PositiveInt = 3
    """How often a fit may crash, be killed or pass a limit before its model is `failed`."""
    fit_seconds: float = Field(default=3600, gt=0, allow_inf_nan=False)
    """The time for one attempt at a fit or at diagnostics, not counting its wait."""
    max_queued_fits: PositiveInt = 1000
    """Models of one project that may be `queued`. A further upload gets a 429."""
    question_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    """The time for one question, not counting its wait."""
    slow_questions: PositiveInt = 4
    """Questions of over a second that a server works on at once. One project gets all but one."""
    max_queued_questions: NonNegativeInt = 100
    """Questions of one project that may wait on a server. A further one gets a 429."""
    cache_bytes: NonNegativeInt = 512 * 2**20
    """Memory for loaded models. The one that was unused for longest leaves first."""
    max_body_bytes: PositiveInt = 64 * 2**20
    """The size of a request's body, chunked or not."""
    idempotency_seconds: int = Field(default=24 * 3600, ge=1, le=365 * 24 * 3600)
    """How long an `Idempotency-Key` and its reply are kept. It is at most a year."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug`, `info`, `warning` or `error`."""
    log_format: Literal["json", "text"] | None = None
    """`json` or `text`. By default it is text only on a terminal."""
    access_log: bool = False
    """Log a line for each request, with its `status`, `seconds` and `client`."""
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

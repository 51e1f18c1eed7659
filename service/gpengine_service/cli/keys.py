"""`gpengine keys`. They work on the database itself, so the service needn't be running."""

import getpass
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpengine_service.cli import options
from gpengine_service.cli.failures import ExitCode
from gpengine_service.cli.startup import explaining_failure, store_settings
from gpengine_service.cli.terminal import print_json, print_notices, print_table, say

if TYPE_CHECKING:
    from gpengine_service.store.keys import KeyRecord, KeyStore

app = typer.Typer(help="Create, list and revoke the service's API keys.", no_args_is_help=True)


class Scope(StrEnum):
    PREDICT = "predict"
    TRAIN = "train"
    ADMIN = "admin"


Name = Annotated[str, typer.Argument(help="What the audit trail calls the key, such as lims.")]
DataDir = Annotated[
    Path | None,
    typer.Option(
        help="The service's, unless it uses GPENGINE_DATABASE_URL.", show_default="gpengine-data"
    ),
]


@app.command()
def create(
    name: Name,
    scope: Annotated[
        list[Scope], typer.Option(help="Each includes those before it.", show_default=False)
    ],
    project: Annotated[
        str | None, typer.Option(help="The one project that it sees.", show_default=False)
    ] = None,
    data_dir: DataDir = None,
    as_json: options.Json = False,
) -> None:
    """Make a key, and print it once. From then on, the service needs a key."""
    from gpengine_service.store.keys import KeyScope

    widest = KeyScope(max(scope, key=list(Scope).index))
    with _keys(data_dir, as_json, may_create=True) as (keys, where):
        secret = keys.create(name, widest, project)
    if as_json:
        print_json({"name": name, "scope": widest, "project": project, "key": secret})
    else:
        say(f"Made the {widest} key {name} in {where}. It can't be shown again.", err=True)
        say(secret)
    _wait_for_every_process()


@app.command("list")
def list_keys(data_dir: DataDir = None, as_json: options.Json = False) -> None:
    """List the keys' names and scopes, revoked ones too."""
    with _keys(data_dir, as_json) as (keys, _):
        items = [_described(key) for key in keys.every()]
    if as_json:
        print_json({"items": items})
    else:
        print_table(
            ["name", "scope", "created", "revoked", "project"], [[*each.values()] for each in items]
        )


@app.command()
def revoke(name: Name, data_dir: DataDir = None, as_json: options.Json = False) -> None:
    """Stop a key from working, for good. Revoking the last one leaves the service closed."""
    with _keys(data_dir, as_json) as (keys, _):
        key = keys.revoke(name)
    _wait_for_every_process()
    if as_json:
        print_json(_described(key))
    else:
        say(f"Revoked {name}.")


@contextmanager
def _keys(
    data_dir: Path | None, as_json: bool, may_create: bool = False
) -> Iterator[tuple["KeyStore", str]]:
    from gpengine_service.caller import acting_as
    from gpengine_service.errors import ConflictError, NotFoundError, RequestError
    from gpengine_service.store import Database
    from gpengine_service.store.keys import KeyStore

    settings = store_settings(data_dir, may_create)
    with explaining_failure(settings), closing(Database(settings)) as database:
        database.migrate()
        try:
            with acting_as(f"shell:{_user()}"):
                yield KeyStore(database), database.location
        except (ConflictError, NotFoundError, RequestError) as error:
            errors = [error.notice.to_dict()]
            if as_json:
                print_json({"code": error.notice.code, "errors": errors, "total": 1})
            else:
                print_notices("Error", errors)
            raise typer.Exit(ExitCode.REFUSED) from None


def _user() -> str:
    try:
        return getpass.getuser().encode(errors="replace").decode()[:64]
    except (ImportError, KeyError, OSError):  # a container's user may have no name
        return str(os.getuid()) if hasattr(os, "getuid") else "unknown"


def _wait_for_every_process() -> None:
    from gpengine_service.operations.keyring import KEY_TTL_SECONDS

    time.sleep(KEY_TTL_SECONDS)


def _described(key: "KeyRecord") -> dict[str, Any]:
    times = {"created_at": key.created_at, "revoked_at": key.revoked_at}
    return (
        {"name": key.name, "scope": key.scope.value}
        | {field: when and f"{when:%Y-%m-%dT%H:%M:%SZ}" for field, when in times.items()}
        | {"project": key.project}
    )

"""A key's life, from the command line to every server process."""

import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import sqlalchemy as sa

from gpengine_service.errors import SetupError
from gpengine_service.operations.access import open_access
from gpengine_service.settings import Settings
from gpengine_service.store.keys import KeyScope, KeyStore
from gpengine_service.store.tables import metadata
from tests.service.harness import PATIENCE_SECONDS, Server, codes, environment, errors_of, run
from tests.service.keyed import ADMIN_KEY, bearer, new_key, trail


def folders(tmp_path, count):
    made = [tmp_path / str(k) for k in range(count)]
    for folder in made:
        folder.mkdir()
    return made


def test_a_change_holds_in_every_process_once_the_command_returns(store_settings, tmp_path):
    one, two = folders(tmp_path, 2)
    logged = store_settings | {"access_log": True, "log_level": "debug"}
    with Server(one, **logged) as first, Server(two, **logged) as second:

        def statuses(headers=None):
            return {each.get("/models", headers=headers).status_code for each in (first, second)}

        assert statuses() == {200}
        key = new_key(store_settings, "lims", "predict")
        assert (statuses(), statuses(bearer(key))) == ({401}, {200})
        first.get(f"/models/{key}", params={"key": key}, headers={"X-Request-ID": key})

        assert run("keys", "revoke", "lims", **store_settings).returncode == 0
        assert (statuses(), statuses(bearer(key))) == ({401}, {401})

        first.headers.update(bearer(new_key(store_settings, "ops", "admin")))
        entries = trail(first)
        assert [(entry["action"], entry["details"]) for entry in entries] == [
            ("create_key", {"key": "lims", "scope": "predict"}),
            ("revoke_key", {"key": "lims"}),
            ("create_key", {"key": "ops", "scope": "admin"}),
        ]
        assert all(entry["actor"].startswith("shell:") for entry in entries)
        listing = run("keys", "list", "--json", **store_settings).stdout
        keys = json.loads(listing)["items"]
        assert [(k["name"], bool(k["revoked_at"])) for k in keys] == [
            ("lims", True),
            ("ops", False),
        ]
        with first.open_database() as database, database.transaction() as connection:
            stored = [connection.execute(sa.select(t)).all() for t in metadata.sorted_tables]
    assert "lims" in repr([list(map(tuple, rows)) for rows in stored])
    assert key[4:] not in repr([list(map(tuple, rows)) for rows in stored])
    assert key[4:] not in listing + first.log + second.log


def test_the_commands_say_what_is_wrong(tmp_path):
    store = {"data_dir": tmp_path}
    assert "--data-dir" in run("keys", "list", **store).stderr
    assert list(tmp_path.iterdir()) == []
    both = run("keys", "create", "a", "--scope", "train", "--scope", "predict", "--json", **store)
    made = json.loads(both.stdout)
    assert made["scope"] == "train"
    assert re.search(r"a +train +20", run("keys", "list", **store).stdout)
    for arguments, code in [
        (["create", "a", "--scope", "admin"], "key_name_taken"),
        (["create", "a b", "--scope", "admin"], "invalid_key_name"),
        (["revoke", made["key"]], "unknown_key"),
    ]:
        refused = run("keys", *arguments, "--json", **store)
        assert (refused.returncode, json.loads(refused.stdout)["code"]) == (5, code)
        assert made["key"] not in refused.stdout


def test_no_command_makes_a_store_that_was_not_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.db").touch()
    for command in ("keys create a --scope admin", "keys revoke a", "backup b.db", "restore a.db"):
        refused = run(*command.split())
        assert (refused.returncode, refused.stdout) == (2, "")
        assert "--data-dir" in refused.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.db"]
    first = run("keys", "create", "a", "--scope", "admin", "--data-dir", "gpengine-data")
    assert "new store" in first.stderr
    assert first.stdout.startswith("gpe_")
    assert run("keys", "create", "b", "--scope", "admin").returncode == 0


def test_replicas_that_start_together_make_one_key_and_print_none(store_settings, tmp_path):
    *together, later = folders(tmp_path, 3)
    settings = store_settings | {"make_first_key": True}
    with ExitStack() as running, ThreadPoolExecutor() as pool:
        starts = [pool.submit(Server, folder, **settings) for folder in together]
        servers = [running.enter_context(s.result()) for s in starts if not s.exception()]
        assert len(servers) == 2, [start.exception() for start in starts]
        output = "".join(server.log for server in servers)
        (file,) = (Path(*shlex.split(path)) for path in re.findall(r'\$\(cat (.*)\)"', output))
        key = file.read_text().strip()
        assert (file.stat().st_mode & 0o777, key[4:] in output) == (0o600, False)
        for server in servers:
            assert codes(errors_of(server.get("/models"), 401)) == ["key_required"]
            assert (
                server.get("/audit", headers=bearer(key)).json()["items"][0]["actor"] == "service"
            )
    with Server(later, **settings) as restarted:
        assert "first-key" not in restarted.log
        assert restarted.get("/audit", headers=bearer(key)).status_code == 200


def test_of_many_rivals_one_makes_the_first_key(database):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: KeyStore(database).create_first(), range(8)))
    assert len([key for key in made if key]) == 1
    KeyStore(database).revoke("first")
    assert KeyStore(database).create_first() is None


def test_the_welcome_runs_as_printed_when_a_key_is_needed(tmp_path):
    with Server(tmp_path, make_first_key=True) as server:
        script = "\n".join(re.findall(r"^(?:export|curl) .*", server.log, re.MULTILINE))
        shell = subprocess.run(
            ["sh", "-ec", script],
            env=environment(),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    assert '"status":"ready"' in shell.stdout
    assert '"predictions":[{' in shell.stdout


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_facing_the_network_takes_a_key_or_saying_so(database, store_settings, host):
    """Nothing listens here: this is the check that comes before."""

    def opened(**settings):
        return open_access(Settings(host=host, **store_settings, **settings), database)

    with pytest.raises(SetupError, match="--open"):
        opened()
    assert not opened(open=True, make_first_key=True).keyring.is_required
    assert opened(api_key=ADMIN_KEY, make_first_key=True).first_key is None
    KeyStore(database).create("gone", KeyScope.ADMIN)
    KeyStore(database).revoke("gone")
    assert opened().keyring.is_required
    assert opened(open=True).keyring.is_required


def test_a_short_key_stops_the_start(tmp_path):
    refused = run("serve", "--port", "0", data_dir=tmp_path, api_key="hunter2")
    assert refused.returncode == 2
    assert "at least 12" in refused.stderr
    assert "hunter2" not in refused.stderr + refused.stdout


def test_a_stored_key_in_the_setting_gains_nothing(database, store_settings):
    key = KeyStore(database).create("lims", KeyScope.PREDICT)
    keyring = open_access(Settings(api_key=key, **store_settings), database).keyring
    assert keyring.authenticate(key.encode()) == ("key:lims", {KeyScope.PREDICT}, None)

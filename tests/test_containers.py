"""The compose file, as Compose itself reads it. No engine is needed."""

import json
import os
import re
import shutil
import subprocess

import pytest

from gpengine_service.settings import PREFIX, Settings
from tests.service.harness import PROJECT

DOCKERFILE = (PROJECT / "Dockerfile").read_text("utf-8")


@pytest.fixture(scope="module")
def config():
    def works(command):
        return shutil.which(command[0]) and not (
            subprocess.run([*command, "version"], capture_output=True, check=False).returncode
        )

    compose = next(filter(works, (["docker", "compose"], ["docker-compose"])), None)
    if compose is None:
        pytest.skip("needs Docker Compose")

    def read(*options, **variables):
        done = subprocess.run(
            [*compose, "--env-file", os.devnull, *options, "config", "--format", "json"],
            cwd=PROJECT,
            env={name: os.environ.get(name, "") for name in ("PATH", "HOME")} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["services"]

    return read


def test_the_default_is_one_container_and_needs_no_variable(config):
    (service,) = config().values()
    assert not any(service["environment"].values())
    assert [volume["target"] for volume in service["volumes"]] == ["/data"]


def test_the_profile_shares_only_the_database(config):
    services = config("--profile", "postgres", POSTGRES_PASSWORD="p@ss/word")
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "p@ss/word"
    for service in (services["api"], services["worker"]):
        assert service["environment"]["PGPASSWORD"] == "p@ss/word"
        assert "@postgres/" in service["environment"]["GPENGINE_DATABASE_URL"]
        assert service["depends_on"]["postgres"]["condition"] == "service_healthy"
        assert "volumes" not in service


def test_workers_can_be_scaled(config):
    worker = config("--profile", "postgres")["worker"]
    assert worker["command"] == ["worker"]
    assert not {"ports", "container_name"} & set(worker)


def test_ports_are_on_loopback_and_do_not_clash(config):
    services = config("--profile", "postgres")
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert len({port["published"] for port in ports}) == len(ports)
    assert "ports" not in services["postgres"]


def test_no_password_or_key_has_a_default(config):
    secrets = [
        value
        for service in config("--profile", "postgres").values()
        for name, value in service["environment"].items()
        if name.endswith(("PASSWORD", "API_KEY"))
    ]
    assert set(secrets) == {""}
    assert not re.search("PASSWORD|API_KEY", DOCKERFILE)


def test_every_variable_is_a_setting():
    text = DOCKERFILE + (PROJECT / "docker-compose.yml").read_text("utf-8")
    used = {name.lower() for name in re.findall(rf"{PREFIX}(\w+)", text)}
    assert "make_first_key" in used
    assert used <= set(Settings.model_fields)


@pytest.mark.parametrize("exists", [False, True])
def test_the_documented_env_file_is_private(tmp_path, exists):
    manual = (PROJECT / "docs" / "operations.md").read_text("utf-8")
    script = "\n".join(re.findall(r"^(?!docker)\S.* \.env\b.*", manual, re.MULTILINE))
    before = "umask 022; touch .env" if exists else "umask 022"
    subprocess.run(["sh", "-ec", f"{before}\n{script}"], cwd=tmp_path, check=True)
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    assert re.fullmatch("POSTGRES_PASSWORD=[0-9a-f]{64}\n", (tmp_path / ".env").read_text())

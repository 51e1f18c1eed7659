import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gpengine_service.cli.commands import app
from tests.client.assay import ASSAY, QUICK, as_csv
from tests.client.conftest import _plain_environment, assay, pauses, proxy, service  # noqa: F401

PLATE = "sample_id,lab,temp\n007,A,36\n008,B,45\n"
QUICKLY = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in QUICK.items())


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("assay.csv").write_text(as_csv(ASSAY))
    Path("plate.csv").write_text(PLATE)
    Path("typo.csv").write_text(PLATE.replace("B", "Z"))


def gpengine(line, code=0, **more):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, **more)
    assert result.exit_code == code, result.output
    return result


def as_json(line, code=0, **more):
    result = gpengine(f"{line} --json", code, **more)
    assert result.stderr == ""
    return json.loads(result.stdout)


@pytest.fixture
def remote(service, assay):  # noqa: F811
    """The arguments that name the shared model on the service."""
    return f"{assay} --url {service.url}"


@pytest.fixture
def local(remote):
    """The same model in a file."""
    return as_json(f"models download {remote}")["file"]


@pytest.fixture(params=["local", "remote"])
def model(request):
    return request.getfixturevalue(request.param)

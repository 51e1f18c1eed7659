"""The client's names are a promise to every later release."""

import dataclasses
import subprocess
import sys

import pytest

import gpengine.client
from gpengine.client import Client, ModelInfo
from tests.service.harness import PROJECT

METHODS = """add_observations ask best check close compare delete_alias delete_model design
diagnostics download_data download_model download_report evaluate explain fit get_model import_model
list_models performance potency predict predict_file sample set_alias solve suggest validate wait"""
ATTRIBUTES = """id name version status progress created_at aliases n_rows data_sha256 target
features fit warnings error"""


def public(names):
    return [name for name in names if not name.startswith("_")]


def test_the_public_names_are_these_and_the_manual_has_them():
    assert gpengine.client.__all__ == ["Client", "ModelInfo", "ServiceError", "WaitTimeoutError"]
    assert public(dir(Client)) == METHODS.split()
    assert public(field.name for field in dataclasses.fields(ModelInfo)) == ATTRIBUTES.split()
    manual = (PROJECT / "docs" / "reference" / "python.md").read_text("utf-8")
    names = [*METHODS.split(), *ATTRIBUTES.split()]
    assert [name for name in names if f"`{name}" not in manual] == []


@pytest.mark.slow
def test_imports_leave_optional_libraries_alone():
    code = (
        "import sys\n"
        "for module in ('gpengine_service.cli', 'gpengine', 'gpengine.client'):\n"
        "    __import__(module)\n"
        "    print(*sorted({'httpx', 'numpy', 'pandas', 'polars'} & set(sys.modules)))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT, text=True)
    assert loaded.splitlines() == ["", "numpy", "httpx numpy"]

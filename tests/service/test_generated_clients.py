"""Clients that are generated from the OpenAPI document work against a real server."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpengine
from tests.service.harness import CURVE, PATIENCE_SECONDS

PACKAGES = ("openapi-typescript@7", "openapi-fetch@0.17", "typescript@5")
PROGRAM = """
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const client = createClient<paths>({ baseUrl: "URL" });
const rows = [1, 2, 3, 4, 5, 6].map((x) => ({ x, y: 2 * x }));
await client.POST("/models", { body: { name: "typed", target: "y", rows } });
await client.POST("/models/{ref}/observations", {
  params: { path: { ref: "typed" } },
  body: { rows: [{ x: 7, y: 14 }] },
});
const found = await client.POST("/predict", { body: { model: "typed", rows: [{ x: 2.5 }] } });
const drawn = await client.POST("/samples", { body: { model: "typed", rows: [{ x: 2.5 }] } });
if (typeof found.data !== "object" || typeof drawn.data !== "object") throw new Error("refused");
console.log(found.data.predictions[0].mean, drawn.data.samples[0][0]);
"""


@pytest.fixture
def served(shared_on_sqlite, tmp_path):
    server = shared_on_sqlite.server
    (tmp_path / "openapi.json").write_bytes(server.get("/openapi.json").content)
    return server


def run(*command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "timeout": PATIENCE_SECONDS}
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def succeed(*command, folder):
    done = run(*command, folder=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_typescript_client_compiles_and_runs(served, tmp_path):
    if (
        not shutil.which("npm")
        or run("npm", "install", "--prefix", ".", *PACKAGES, folder=tmp_path).returncode
    ):
        assert not os.environ.get("REQUIRE_NODE"), "npm could not install the generator"
        pytest.skip("it needs npm, and a registry to install from")
    (tmp_path / "main.mts").write_text(PROGRAM.replace("URL", served.url))
    succeed("npx", "openapi-typescript", "openapi.json", "-o", "api.d.ts", folder=tmp_path)
    flags = ("--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022")
    succeed("npx", "tsc", *flags, "main.mts", folder=tmp_path)
    figures = succeed("node", "main.mjs", folder=tmp_path).split()
    assert list(map(float, figures)) == pytest.approx([5, 5], abs=0.5)


def test_a_python_client_reads_tables_and_saved_models(served, tmp_path, monkeypatch):
    flags = ("--path", "openapi.json", "--meta", "none", "--output-path", "generated")
    done = run("openapi-python-client", "generate", *flags, folder=tmp_path)
    assert (done.returncode, "will not be generated" in done.stdout + done.stderr) == (0, False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    models = importlib.import_module("generated.models")

    def call(operation, *path, **body):
        module = importlib.import_module(f"generated.api.{operation}")
        with importlib.import_module("generated").Client(served.url) as client:
            return module.sync(*path, client=client, **body)

    form = models.FitAModelJsonFitRequest
    made = call("models.fit_a_model", body=form.from_dict({"target": "y", "rows": CURVE}))
    assert call("versions.download_the_table", made.id).splitlines()[0] == "x,y"
    saved = call("saved_models.download_a_model", made.id).payload.read()
    assert gpengine.load(saved).describe()["data_sha256"] == made.data_sha256
    assert call("versions.read_the_track_record", made.id).alarms == []

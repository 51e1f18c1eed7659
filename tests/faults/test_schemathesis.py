"""Requests generated from the OpenAPI document get the replies that it declares, never a 500."""

import subprocess
import sys
from pathlib import Path

from gpengine_service.api.schemas import examples
from tests.faults.fuzzing import SCALE
from tests.service.harness import PATIENCE_SECONDS, Server, environment

KEY = "a-key-for-this-test-only"
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
# Made-up references are all 404s, which would leave the routes' own code untried.
CONFIGURATION = f"""
[dictionaries.references]
values = ["{examples.NAME}", "{examples.NAME}@1", "{examples.NAME}@production"]

[dictionaries.names]
values = ["{examples.NAME}"]

[parameters]
"path.ref" = {{ dictionary = "references", probability = 0.7 }}
"path.name" = {{ dictionary = "names", probability = 0.7 }}
"body.model" = {{ dictionary = "references", probability = 0.7 }}
"""


def test_every_route(new_store, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with Server(tmp_path, with_worker=True, api_key=KEY, **new_store()) as server:
        server.headers["X-API-Key"] = KEY
        server.fit(**examples.FIT)
        server.point(examples.NAME, "production", 1).raise_for_status()
        done = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                f"{server.url}/openapi.json",
                f"--header=X-API-Key: {KEY}",
                f"--checks={','.join(CHECKS)}",
                "--phases=examples,coverage,fuzzing",
                f"--max-examples={10 * SCALE}",
                f"--request-timeout={PATIENCE_SECONDS}",
                *("--seed=0", "--generation-database=none", "--suppress-health-check=all"),
                *("--max-redirects=0", "--no-shrink", "--no-color"),
            ],
            cwd=tmp_path,
            env=environment(),
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE_SECONDS * SCALE,
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr
        operations = sum(map(len, server.get("/openapi.json").json()["paths"].values()))
        assert f"Tested: {operations}\n" in done.stdout
        assert server.get("/ready").is_success
    assert "Traceback" not in server.log, server.log[-8000:]

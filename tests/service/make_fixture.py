"""Writes a backup of a small simulated service at the current revision, and what it answered.

    python -m tests.service.make_fixture

Run it once for each new revision. A released revision's fixture never changes.
"""

import gzip
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.service.harness import CURVE, GPENGINE, PLAIN, PROJECT, Server, environment, until

FOLDER = Path(__file__).parent / "fixtures"
PARTS = ("", "@production", "/diagnostics", "/performance")
PATHS = (*(f"/models/curve{part}" for part in PARTS), "/audit")


def forecasts(server):
    refs = ("curve", "curve@production")
    return {ref: server.predict(ref, [{"x": 2.5}])[0] for ref in refs}


if __name__ == "__main__":
    revision = max(
        (PROJECT / "service/gpengine_service/store/migrations/versions").glob("v*.py")
    ).name[1:5]
    with TemporaryDirectory() as name, Server(Path(name)) as server:
        server.fit(CURVE, name="curve", **PLAIN)
        server.point("curve", "production", 1).raise_for_status()
        server.observe("curve", [{"x": 7, "y": 3}]).raise_for_status()
        until(lambda: server.get("/models/curve/diagnostics").status_code == 200)
        replies = {path: server.get(path).raise_for_status().json() for path in PATHS}
        expected = {"replies": replies, "table": server.table("curve")}
        expected["forecasts"] = forecasts(server)
        backup = Path(name, "backup.db")
        subprocess.run([*GPENGINE, "backup", backup], env=environment(**server.store), check=True)
        FOLDER.mkdir(exist_ok=True)
        with gzip.open(FOLDER / f"{revision}.db.gz", "xb") as file:
            file.write(backup.read_bytes())
    (FOLDER / f"{revision}.json").write_text(json.dumps(expected) + "\n")

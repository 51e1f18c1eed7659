"""`kill -9` at random moments, during fits, added rows, retractions and alias moves.

    python -m benchmarks.kills [--kills 200] [--only sqlite,postgres]

Each kill hits the server, the worker or a fit process. Afterwards, whatever was accepted must be
there, and every forecast must be as it was. It needs the `test` extra and PostgreSQL.
"""

import argparse
import itertools
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx

from tests.faults.test_kills import Deployment
from tests.faults.workload import all_models
from tests.postgres import Postgres
from tests.service.harness import PLAIN, Server

AT = [{"x": 0.5}]


class Lab:
    """Sends changes, and remembers those that were accepted."""

    def __init__(self, server: Server) -> None:
        self._rng, self._numbers = random.Random(1), itertools.count()
        rows = self.rows(20)
        self.kept = [row["id"] for row in rows]
        self.models = [server.fit(rows, name="lab", id_column="id", **PLAIN)["id"]]
        self.retracted: list[str] = []
        self.ready = [1]
        server.point("lab", "production", 1).raise_for_status()
        self.may_be_pinned = {1}

    def work_until_cut_off(self, server: Server, pauses: list[float]) -> None:
        with suppress(httpx.TransportError):
            for pause in pauses:
                time.sleep(pause)
                self._rng.choice([self._fit, self._add, self._retract, self._promote])(server)

    def rows(self, count: int) -> list[dict[str, Any]]:
        xs = (self._rng.random() for _ in range(count))
        return [
            {"id": f"s{next(self._numbers)}", "x": x, "y": x + self._rng.gauss(5, 0.1)} for x in xs
        ]

    def _accepted(self, reply: httpx.Response) -> None:
        self.models.append(reply.raise_for_status().json()["id"])

    def _fit(self, server: Server) -> None:
        self._accepted(server.upload(self.rows(100), wait=0, id_column="id", **PLAIN))

    def _add(self, server: Server) -> None:
        self._accepted(server.observe("lab", rows := self.rows(2), wait=0))
        self.kept += [row["id"] for row in rows]

    def _retract(self, server: Server) -> None:
        if len(self.kept) > 10:
            self._accepted(server.observe("lab", [], wait=0, retract=[gone := self.kept.pop(0)]))
            self.retracted.append(gone)

    def _promote(self, server: Server) -> None:
        self.may_be_pinned.add(version := self._rng.choice(self.ready))
        server.point("lab", "production", version).raise_for_status()
        self.may_be_pinned = {version}


def trial(folder: Path, store: dict[str, Any], kills: int) -> str:
    rng, before = random.Random(0), {}
    with (
        Deployment(folder, store | {"fit_attempts": kills + 1}) as deployment,
        ThreadPoolExecutor(1) as pool,
    ):
        deployment.start_missing()
        lab = Lab(deployment.server)
        for _ in range(kills):
            server = deployment.server
            assert server.get("/models/lab@production").json()["version"] in lab.may_be_pinned
            if rng.random() < 0.2:  # or else most kills would find the fit processes still starting
                server.fit(lab.rows(10), id_column="id", **PLAIN)
            for model in all_models(server):
                if model["status"] == "ready" and model["id"] not in before:
                    before[model["id"]] = server.predict(model, AT)
                    lab.ready += [model["version"]] * (model["name"] == "lab")
            working = pool.submit(
                lab.work_until_cut_off, server, [rng.uniform(0, 0.1) for _ in range(4)]
            )
            time.sleep(rng.uniform(0, 0.4))
            deployment.kill(rng.choice([*deployment.kinds, "fit process"]))
            working.result()
            deployment.start_missing()
        deployment.kill("server")  # so that each forecast below comes from the store
        deployment.start_missing()
        server = deployment.server
        models = [server.outcome(model) for model in all_models(server)[::-1]]
        after = {model["id"]: server.predict(model, AT) for model in models}
        held = {row["id"] for row in server.table("lab")}
    lost = (
        len({*lab.models} - after.keys()) + len({*lab.kept} - held) + len(held & {*lab.retracted})
    )
    changed = sum(after.get(name) != own for name, own in before.items())
    return f"{len(lab.models)} versions, {lost} lost, {changed} of {len(before)} forecasts changed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--only", default="sqlite,postgres")
    asked = parser.parse_args()
    for kind in asked.only.split(","):
        with ExitStack() as held:
            store, folder = {}, Path(held.enter_context(tempfile.TemporaryDirectory()))
            if kind == "postgres":
                store = {"database_url": held.enter_context(Postgres()).new_database()}
            print(f"{kind}, {asked.kills} kills: {trial(folder, store, asked.kills)}", flush=True)


if __name__ == "__main__":
    main()

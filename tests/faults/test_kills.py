"""`kill -9` at random moments, while uploads arrive and fits run."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

import gpengine
from tests.faults.workload import ASKED, all_items, all_models, submit, table
from tests.service.harness import PLAIN, Server, Worker, is_gone, until

KILLS = 20
TABLES = {f"table-{seed}": table(500, seed) for seed in range(3)}


class Deployment(ExitStack):
    """A server and, on PostgreSQL, a worker. Whichever is killed is started again."""

    def __init__(self, folder, store):
        super().__init__()
        # No run of bad luck can then use up a fit's attempts.
        self._folder, self._settings = folder, {"fit_attempts": KILLS + 1} | store
        self.kinds = {"server": Server} | ({"worker": Worker} if "database_url" in store else {})
        self.running, self.orphans = {}, []

    @property
    def server(self):
        return self.running["server"]

    def start_missing(self):
        for name, kind in self.kinds.items():
            if name not in self.running:
                self.running[name] = self.enter_context(kind(self._folder, **self._settings))

    def kill(self, name):
        if name == "fit process":
            with suppress(psutil.NoSuchProcess):
                until(self.running.get("worker", self.server).workers)[0].kill()
            return
        victim = self.running.pop(name)
        self.orphans += victim.workers()
        victim.process.kill()
        victim.process.wait()
        assert "Traceback" not in victim.log, victim.log


def upload_until_cut_off(server, pauses):
    accepted = []
    with suppress(httpx.TransportError):
        for (name, rows), pause in zip(TABLES.items(), pauses, strict=True):
            time.sleep(pause)
            accepted.append(submit(server, rows, name=name)["id"])
    return accepted


def test_nothing_accepted_is_lost_and_nothing_ready_changes(new_store, tmp_path):
    rng = random.Random(0)
    accepted, before = [], {}
    with Deployment(tmp_path, new_store()) as deployment, ThreadPoolExecutor(1) as pool:
        victims = ([*deployment.kinds, "fit process"] * KILLS)[:KILLS]
        rng.shuffle(victims)
        for victim in victims:
            deployment.start_missing()
            server = deployment.server
            if rng.random() < 0.5:  # or else most kills would find the fit process still starting
                fitted = server.fit(table(10), **PLAIN)
                before[fitted["id"]] = server.predict(fitted, ASKED)
            for model in all_models(server):
                if model["status"] == "ready" and model["id"] not in before:
                    before[model["id"]] = server.predict(model, ASKED)
            pauses = [rng.uniform(0, 0.1) for _ in TABLES]
            uploading = pool.submit(upload_until_cut_off, server, pauses)
            time.sleep(rng.uniform(0, 0.4))
            deployment.kill(victim)
            accepted += uploading.result()

        deployment.start_missing()
        deployment.kill("server")  # so that each forecast below comes from the store
        deployment.start_missing()
        server = deployment.server
        models = [server.outcome(model) for model in all_models(server)]
        after = {model["id"]: server.predict(model, ASKED) for model in models}
        trail = all_items(server, "/audit")
        until(lambda: all(map(is_gone, deployment.orphans)))

    assert len(accepted) >= KILLS
    assert before
    assert set(accepted) <= set(after)
    assert {id_: after[id_] for id_ in before} == before
    assert sorted(entry["model"]["id"] for entry in trail) == sorted(after)
    for name, rows in TABLES.items():
        undisturbed = gpengine.fit(rows, "y", **PLAIN).predict(ASKED).mean
        versions = [model for model in models if model["name"] == name]
        assert versions
        assert [model["version"] for model in versions] == list(range(len(versions), 0, -1))
        for model in versions:
            assert [row["mean"] for row in after[model["id"]]] == pytest.approx(undisturbed)

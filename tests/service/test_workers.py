"""Fits under faults. Workers are suspended to hold a fit still, so nothing depends on timing."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psycopg
import pytest

from tests.service.harness import CURVE, PLAIN, Server, codes, errors_of, is_gone, rows_of, until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and priorities")


def long_table(n_rows):
    x = np.random.default_rng(0).uniform(size=(3, n_rows))
    y = np.sin(6 * x[0]) + x[1] + 0.2 * x[2]
    return rows_of(a=x[0].tolist(), b=x[1].tolist(), y=y.tolist())


@pytest.fixture(scope="module")
def own(new_store, tmp_path_factory):
    """A server whose worker the tests may stop."""
    folder = tmp_path_factory.mktemp("own")
    with Server(folder, with_worker=True, fit_attempts=2, **new_store()) as server:
        yield server


def catch_fitting(server, name):
    """The newest model of this name and its worker, suspended in the middle of the fit."""

    def fitting():
        newest = server.get("/models", params={"name": name}).json()["items"][:1]
        return newest and newest[0]["status"] == "fitting" and newest[0]

    model = until(fitting)
    (worker,) = server.workers()
    worker.suspend()
    return model, worker


def catch_fitting_unlocked(server, name):
    """As `catch_fitting`, but never while the worker writes, which would block other writers."""
    while True:
        model, worker = catch_fitting(server, name)
        until(lambda worker=worker: worker.status() == "stopped")
        if is_unlocked(server):
            return model, worker
        worker.resume()


def is_unlocked(server):
    try:
        if url := server.store.get("database_url"):
            with psycopg.connect(url) as connection:
                connection.execute("SELECT FROM models FOR UPDATE NOWAIT")
        else:
            with closing(sqlite3.connect(server.database, timeout=0)) as connection:
                connection.execute("BEGIN IMMEDIATE")
    except (psycopg.errors.LockNotAvailable, sqlite3.OperationalError):
        return False
    return True


def test_a_worker_is_kept_warm_at_a_low_priority(own):
    own.fit(CURVE)
    (worker,) = own.workers()
    own.fit(CURVE)
    assert own.workers() == [worker]
    assert worker.nice() == min(os.nice(0) + 10, 19)


def test_forecasts_go_on_while_a_fit_is_stuck(own):
    first = own.fit(CURVE, name="busy")
    (worker,) = own.workers()
    worker.suspend()
    try:
        reply = own.upload(CURVE, name="busy", wait=0.05)
        second = reply.json()
        assert (reply.status_code, second["status"], second["fit"]) == (202, "queued", None)
        assert reply.headers["location"] == f"/models/{second['id']}"
        assert own.ask("busy", [{"x": 1}]).json()["model"]["id"] == first["id"]
        for refused in (own.ask("busy@2", [{"x": 1}]), own.get("/models/busy@2/artifact")):
            assert codes(errors_of(refused, 409)) == ["model_not_ready"]
    finally:
        worker.resume()
    assert own.outcome(second)["status"] == "ready"
    assert own.ask("busy", [{"x": 1}]).json()["model"]["id"] == second["id"]


def test_deleting_a_fit_kills_its_worker_and_tells_the_uploader(own):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(own.upload, long_table(3000), name="unwanted")
        until(lambda: own.get("/models/unwanted").json().get("progress"))
        model, worker = catch_fitting_unlocked(own, "unwanted")
        assert 0 < model["progress"] < 1
        behind, unwanted_too = (own.upload(CURVE, wait=0).json() for _ in range(2))
        for each in (unwanted_too, model):
            assert own.delete(f"/models/{each['id']}").status_code == 204
        assert codes(errors_of(waiting.result(), 409)) == ["fit_cancelled"]
    assert until(lambda: is_gone(worker))
    assert own.outcome(behind)["status"] == "ready"
    assert own.read(model)["status"] == own.read(unwanted_too)["status"] == "cancelled"
    assert own.delete("/models/unwanted@1").status_code == 204
    errors_of(own.get("/models/unwanted"), 404)


def test_a_fit_that_keeps_crashing_fails_and_others_go_on(own):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(own.upload, long_table(3000), name="crashing")
        for attempt in (1, 2):
            model, worker = catch_fitting(own, "crashing")
            worker.kill()
            until(lambda attempt=attempt: f"on attempt {attempt} of 2" in own.log)
        reply = waiting.result()
    assert codes(errors_of(reply, 422)) == ["fit_failed"]
    failed = own.get(reply.headers["location"]).json()
    assert (failed["id"], failed["status"]) == (model["id"], "failed")
    assert failed["error"]["code"] == "fit_failed"
    assert own.fit(CURVE)["status"] == "ready"


def test_a_worker_that_dies_while_idle_is_replaced(own):
    own.fit(CURVE)
    (worker,) = own.workers()
    worker.kill()
    until(lambda: is_gone(worker))
    assert own.fit(CURVE)["status"] == "ready"


def test_models_and_fits_survive_a_killed_server(tmp_path):
    with Server(tmp_path) as server:
        ready = server.fit(CURVE)
        before = server.predict(ready, [{"x": 2.5}])
        server.upload(long_table(1500), name="cut-short", wait=0, **PLAIN)
        cut_short, worker = catch_fitting_unlocked(server, "cut-short")
        queued = server.upload(CURVE, wait=0).json()
        server.process.kill()
        worker.resume()
        assert until(lambda: is_gone(worker))
    with Server(tmp_path) as server:
        assert server.predict(ready, [{"x": 2.5}]) == before
        assert server.outcome(cut_short)["status"] == "ready"
        assert server.outcome(queued)["status"] == "ready"


def test_a_shutdown_answers_those_who_wait_and_keeps_their_fits(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as pool:
        server.fit(CURVE)
        (worker,) = server.workers()
        worker.suspend()
        waiting = pool.submit(server.upload, CURVE, name="later")
        until(lambda: server.get("/models/later").is_success)
        server.stop()
        assert waiting.result().status_code == 202
        assert is_gone(worker)
        assert "Traceback" not in server.log
    with Server(tmp_path) as server:
        assert server.outcome(waiting.result().json())["status"] == "ready"


def test_a_fit_that_keeps_killing_its_server_fails(tmp_path):
    with Server(tmp_path, fit_attempts=1) as server:
        server.upload(long_table(1500), name="fatal", wait=0, **PLAIN)
        model, process = catch_fitting_unlocked(server, "fatal")
        server.process.kill()
        process.kill()
    with Server(tmp_path, fit_attempts=1) as server:
        assert "worker was lost" in server.outcome(model)["error"]["message"]

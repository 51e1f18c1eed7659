"""Servers and workers that share only a PostgreSQL database."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg

from gpengine_service.caller import acting_as
from gpengine_service.settings import Settings
from gpengine_service.store import Database, Job, JobStore, ModelStore
from tests.postgres import Postgres
from tests.service.harness import CURVE, PLAIN, Server, Worker, is_gone, until
from tests.service.test_workers import catch_fitting_unlocked, long_table


def query(url, text):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(text)
        return cursor.fetchall() if cursor.description else None


def queued_jobs(url):
    return query(url, "SELECT id FROM procrastinate_jobs WHERE task_name = 'gpengine.work'")


def test_replicas_and_workers_start_together_and_share_the_fits(postgres, tmp_path_factory):
    url = postgres.new_database()
    short_url = url.replace("postgresql://", "postgres://")
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        starting = [
            pool.submit(kind, tmp_path_factory.mktemp("replica"), database_url=each)
            for kind in (Server, Worker)
            for each in (url, short_url)
        ]
        started = [stack.enter_context(each.result()) for each in starting if not each.exception()]
        assert [each.exception() for each in starting] == [None] * 4
        one, other, *workers = started
        # Held, so that neither worker can take both fits.
        held = [until(worker.workers)[0] for worker in workers]
        for process in held:
            process.suspend()
        models = [server.upload(CURVE, wait=0, **PLAIN).json() for server in (one, other)]
        until(
            lambda: len(query(url, "SELECT id FROM procrastinate_jobs WHERE status = 'doing'")) == 2
        )
        for process in held:
            process.resume()
        for model in models:
            assert other.outcome(model)["status"] == "ready"
            assert one.predict(model, [{"x": 2}]) == other.predict(model, [{"x": 2}])
        for worker in workers:
            assert until(lambda worker=worker: any(model["id"] in worker.log for model in models))
        assert one.workers() == []
        assert until(lambda: not queued_jobs(url))
    for each in started:
        assert postgres.password not in each.log
        assert "Traceback" not in each.log


def test_a_stopped_worker_hands_its_fit_back_uncounted(postgres, tmp_path):
    store = {"database_url": postgres.new_database(), "fit_attempts": 1}
    with Server(tmp_path, with_worker=True, **store) as server:
        server.upload(long_table(1500), name="handed-back", wait=0, **PLAIN)
        model, process = catch_fitting_unlocked(server, "handed-back")
        # As systemd stops a service: every process gets the signal.
        os.kill(process.pid, signal.SIGTERM)
        server.worker.stop()
        assert server.worker.process.returncode == 0
        assert is_gone(process)
        assert server.read(model)["status"] == "queued"
        jobs = "SELECT status FROM procrastinate_jobs WHERE task_name = 'gpengine.work'"
        assert query(store["database_url"], jobs) == [("todo",)]
        with Worker(tmp_path, **store):
            assert server.outcome(model)["status"] == "ready"
        assert "Traceback" not in server.log


def test_a_fit_that_has_no_job_is_given_one(postgres, tmp_path):
    url = postgres.new_database()
    with Server(tmp_path, database_url=url) as server:
        reply = server.upload(CURVE, wait=0.05, **PLAIN)
        assert (reply.status_code, len(queued_jobs(url))) == (202, 1)
        query(url, "DELETE FROM procrastinate_jobs")
        with Worker(tmp_path, database_url=url):
            assert server.outcome(reply.json())["status"] == "ready"


def test_a_fit_and_its_uploader_both_outlast_an_outage(tmp_path):
    with Postgres() as own, ThreadPoolExecutor() as pool:
        store = {"database_url": own.new_database(), "fit_attempts": 1}
        with Server(tmp_path, with_worker=True, **store) as server:
            waiting = pool.submit(server.upload, long_table(1500), name="patient", **PLAIN)
            _, process = catch_fitting_unlocked(server, "patient")
            own.stop("immediate")
            process.resume()
            until(lambda: "The database failed" in server.worker.log)
            assert server.get("/ready").status_code == 503
            own.start()
            assert waiting.result().status_code == 201
            assert server.fit(CURVE, **PLAIN)["status"] == "ready"
            assert server.workers() == [process]
            own.stop()
        assert server.worker.process.returncode == 0
        assert "Traceback" not in server.log, server.log
        assert own.password not in server.log


def test_a_fit_that_keeps_losing_its_worker_fails(postgres, tmp_path):
    store = {"database_url": postgres.new_database(), "fit_attempts": 1}
    with Server(tmp_path, with_worker=True, **store) as server:
        server.upload(long_table(1500), name="fatal", wait=0, **PLAIN)
        model, process = catch_fitting_unlocked(server, "fatal")
        server.worker.process.kill()
        process.kill()
        with Worker(tmp_path, **store):
            assert "worker was lost" in server.outcome(model)["error"]["message"]
            until(lambda: not queued_jobs(store["database_url"]))


def test_a_backlog_neither_starves_other_projects_nor_is_starved(postgres):
    url, order = postgres.new_database(), ""
    first = "SELECT id FROM procrastinate_jobs ORDER BY priority DESC, id LIMIT 1"
    with closing(Database(Settings(database_url=url))) as database:
        database.migrate()

        def add(project):
            with acting_as(None, project):
                ModelStore(database).add(None, {}, plan=b"plan")

        for project in "aaaaaabc":
            add(project)
        for _ in range(12):  # b and c each add a fit whenever theirs has run
            ((project, job),) = query(
                url,
                f"DELETE FROM procrastinate_jobs WHERE id = ({first}) RETURNING queue_name, args",
            )
            JobStore(database).end_turn(Job(**job))
            order += project
            if project != "a":
                add(project)
    assert order == "abc" * 4

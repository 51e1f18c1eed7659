"""A fit that can't finish fails with its reason, and the fit behind it goes on."""

import time
from contextlib import closing
from functools import partial

import pytest

from gpengine_service.jobs import policy
from gpengine_service.jobs.process import WorkerProcess
from gpengine_service.settings import Settings
from gpengine_service.store import Database, Job, JobStore
from tests.faults.workload import ASKED, submit, table
from tests.service.harness import PLAIN, Server, is_gone, until

ATTEMPTS = 2


@pytest.mark.parametrize(
    ("limit", "value", "fields"),
    [("fit_seconds", 4, {}), ("fit_memory_bytes", 270 * 2**20, PLAIN)],
    ids=["time", "memory"],
)
def test_a_fit_past_a_limit_fails_and_names_it(new_store, tmp_path, limit, value, fields):
    settings = new_store() | {limit: value, "fit_attempts": ATTEMPTS}
    with Server(tmp_path, with_worker=True, **settings) as server:
        (process,) = until(server.workers)
        # Each matrix takes 200 MB. Without fields, it is the whole search.
        runaway = server.upload(table(5000), inference="exact", wait=0, **fields).json()
        behind = submit(server, table(10))
        failed = server.outcome(runaway)
        assert (failed["status"], failed["error"]["code"]) == ("failed", "fit_failed")
        assert f"GPENGINE_{limit.upper()}" in failed["error"]["message"]
        assert until(lambda: is_gone(process))
        assert server.outcome(behind)["status"] == "ready"
        assert server.outcome(submit(server, table(10)))["status"] == "ready"
        assert len(server.predict(behind, ASKED)) == len(ASKED)
        assert server.read(runaway) == failed
    assert "Traceback" not in server.log


def test_a_batch_that_ran_out_of_time_is_in_the_next_version(new_store, tmp_path):
    store, rows = new_store(), table(800)
    with Server(tmp_path, with_worker=True, **store) as server:
        server.fit(rows[:100], name="assay", **PLAIN)
    hasty = Server(tmp_path, with_worker=True, fit_seconds=1e-6, fit_attempts=1, **store)
    with hasty as server:
        # Enough rows that the fit outlasts the first look at its clock.
        late = server.observe("assay", rows[100:-2], wait=0).json()
        assert "time limit" in server.outcome(late)["error"]["message"]
    with Server(tmp_path, with_worker=True, **store) as server:
        assert server.observe("assay", rows[-2:]).status_code == 201
        assert server.table("assay") == rows


def test_a_process_that_hangs_before_it_is_ready_runs_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "LEAST_START_SECONDS", 1.5)
    settings = Settings(data_dir=tmp_path, fit_seconds=0.01)
    with (
        closing(Database(settings)) as database,
        closing(WorkerProcess(partial(time.sleep, 600))) as hung,
    ):
        reason = hung.run(Job("fit", "any"), policy.JobPolicy(JobStore(database), settings))
        assert "didn't start within its time limit of 1.5 seconds" in reason
        assert not hung.usable

"""A pool of warm worker processes: a queue in memory, and a thread to supervise each one."""

import logging
import threading
from concurrent.futures import Future

from gpengine_service.caller import DEFAULT_PROJECT
from gpengine_service.jobs.fair_queue import FairQueue
from gpengine_service.jobs.policy import JobPolicy
from gpengine_service.jobs.process import TaskFactory, WorkerProcess
from gpengine_service.store import Job

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAULT_SECONDS = 1.0


class WorkerPool:
    """Runs jobs on `size` processes, and replaces any process that dies."""

    def __init__(self, make_task: TaskFactory, policy: JobPolicy, size: int) -> None:
        self.size = size
        self._make_task = make_task
        self._policy = policy
        self._queue = FairQueue()
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._unfinished: dict[Job, Future[None]] = {}
        self._running: dict[Job, WorkerProcess] = {}
        self._supervisors = [
            threading.Thread(target=self._supervise, daemon=True) for _ in range(size)
        ]

    def start(self) -> None:
        for supervisor in self._supervisors:
            supervisor.start()

    def submit(self, job: Job, project: str = DEFAULT_PROJECT) -> Future[None]:
        """Queue a job, unless it is already waiting or running. The future is done when it ends."""
        with self._lock:
            if (ended := self._unfinished.get(job)) is None:
                ended = self._unfinished[job] = Future()
                self._queue.put(job, project)
            if self._stopping.is_set():
                self._release(job)
            return ended

    def future_of(self, job: Job) -> Future[None] | None:
        """The future that `submit` gave, or None unless the job is waiting or running."""
        return self._unfinished.get(job)

    def cancel(self, job: Job) -> None:
        """Forget a job, and kill its process if it has one."""
        with self._lock:
            if worker := self._running.get(job):
                worker.kill()
            self._release(job)

    def stop(self) -> list[Job]:
        """Kill the workers and release whoever waits. Give the jobs that were running."""
        with self._lock:
            self._stopping.set()
            jobs, running = list(self._unfinished), list(self._running)
        for job in jobs:
            self.cancel(job)
        supervisors, self._supervisors = self._supervisors, []
        self._queue.close()
        for supervisor in supervisors:
            if supervisor.is_alive():  # the pool may never have been started
                supervisor.join()
        return running

    def _supervise(self) -> None:
        while not self._stopping.is_set():
            try:
                self._feed(WorkerProcess(self._make_task))
            except Exception:
                # Out of memory, disk or processes, which may pass. The pool must not shrink.
                logger.exception("A worker could not be started or cleared up after")
                self._stopping.wait(PAUSE_AFTER_FAULT_SECONDS)

    def _feed(self, worker: WorkerProcess) -> None:
        """Hand jobs to one process for as long as it lives."""
        try:
            while taken := self._queue.get():
                self._run(*taken, worker)
                if not worker.usable:
                    return
        finally:
            worker.close()

    def _run(self, job: Job, project: str, worker: WorkerProcess) -> None:
        with self._lock:
            if job not in self._unfinished:
                return
            if not worker.usable:  # it died while idle, which is not this job's fault
                self._queue.put(job, project)
                return
            self._running[job] = worker
        retry = True
        try:
            reason = worker.run(job, self._policy)
            cancelled = job not in self._unfinished
            retry = reason is not None and not cancelled and self._policy.should_retry(job, reason)
        finally:
            with self._lock:
                del self._running[job]
                if retry:
                    self._queue.put(job, project)
                else:
                    self._release(job)

    def _release(self, job: Job) -> None:
        if ended := self._unfinished.pop(job, None):
            ended.set_result(None)

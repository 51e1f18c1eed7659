"""Counting requests, and writing every process's figures in Prometheus's format."""

import asyncio
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from itertools import product

from anyio import to_thread
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from gpengine.predictive.track import Alarm
from gpengine_service.caller import current_caller
from gpengine_service.errors import UnavailableError
from gpengine_service.store.metrics import (
    FIT_BOUNDS,
    FITS,
    REQUESTS,
    Bucket,
    MetricSnapshot,
    MetricStore,
    in_project,
)
from gpengine_service.store.scores import InUse

REQUEST_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, math.inf)
FIT_OUTCOMES = ("ready", "failed", "crashed")
FLUSH_EVERY_SECONDS = 2

Raised = Sequence[tuple[InUse, dict[str, list[Alarm]]]]


class RequestMetrics:
    """Counts requests in memory, and flushes the counts to the database. It is not thread-safe.

    prometheus_client's own counters are one process's, or at best one machine's. Scraped through a
    load balancer, they would jump from one replica's values to another's.
    """

    def __init__(self, store: MetricStore, alarms: Callable[[], Raised]) -> None:
        self._store, self._alarms = store, alarms
        self._pending: dict[tuple[str, int], list[float]] = {}
        self._flush_lock = asyncio.Lock()

    def count(self, route: str, status: int, seconds: float) -> None:
        """Count a request. `route` is a method and a path's template, so the labels are few."""
        labels = in_project(f"{route} {status}", current_caller().project)
        self._add((labels, bisect_left(REQUEST_BOUNDS, seconds)), 1, seconds)

    async def report(self) -> bytes:
        """The metrics of every process on this database, in Prometheus's text format."""
        await self._flush()
        snapshot = await to_thread.run_sync(self._store.snapshot)
        return generate_latest(_SnapshotCollector(snapshot, await to_thread.run_sync(self._alarms)))

    @asynccontextmanager
    async def flushing(self) -> AsyncIterator[None]:
        """Flush the counts periodically while the block runs, and once more at its end."""
        ending = asyncio.Event()

        async def flush_periodically() -> None:
            while not ending.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(ending.wait(), FLUSH_EVERY_SECONDS)
                await self._flush()
            await self._flush()

        task = asyncio.create_task(flush_periodically())
        try:
            yield
        finally:
            ending.set()
            with suppress(TimeoutError):  # a database that hangs must not hold up the exit
                await asyncio.wait_for(task, FLUSH_EVERY_SECONDS)

    def _add(self, series: tuple[str, int], events: float, seconds: float) -> None:
        sums = self._pending.setdefault(series, [0, 0.0])
        sums[0] += events
        sums[1] += seconds

    async def _flush(self) -> None:
        async with self._flush_lock:
            taken, self._pending = self._pending, {}
            buckets = [
                Bucket(REQUESTS, labels, str(REQUEST_BOUNDS[k]), int(events), seconds)
                for (labels, k), (events, seconds) in taken.items()
            ]
            try:
                if buckets:
                    await to_thread.run_sync(self._store.add, buckets, abandon_on_cancel=True)
            except UnavailableError:  # kept, so that an outage's 503s are counted after it
                for series, sums in taken.items():
                    self._add(series, *sums)


class _SnapshotCollector(Collector):
    def __init__(self, snapshot: MetricSnapshot, alarms: Raised) -> None:
        self._snapshot, self._alarms = snapshot, alarms

    def collect(self) -> Iterator[Metric]:
        snapshot = self._snapshot
        yield from _requests([bucket for bucket in snapshot.buckets if bucket.metric == REQUESTS])
        yield from _fits([bucket for bucket in snapshot.buckets if bucket.metric == FITS])
        models = GaugeMetricFamily("gpengine_models", "Stored versions.", labels=["status"])
        for status, count in snapshot.models.items():
            models.add_metric([status.value], count)
        yield models
        yield GaugeMetricFamily(
            "gpengine_oldest_queued_seconds",
            "The age of the oldest queued model.",
            snapshot.longest_wait_seconds,
        )
        yield _alarms(self._alarms)
        yield InfoMetricFamily("gpengine_build", "The release.", {"version": version("gpengine")})


def _alarms(raised: Raised) -> Metric:
    labels = ["project", "model", "version", "alias", "target", "code", "column", "level"]
    gauge = GaugeMetricFamily("gpengine_alarm", "1 for each alarm that is raised.", labels=labels)
    for model, by_target in raised:
        own = [(target, alarm) for target, each in by_target.items() for alarm in each]
        for alias, (target, alarm) in product(model.aliases or [""], own):
            whose = [model.project, model.name, str(model.version), alias, target]
            gauge.add_metric([*whose, alarm.code, alarm.column or "", alarm.level or ""], 1)
    return gauge


def _requests(buckets: list[Bucket]) -> Iterator[Metric]:
    labels = ["method", "route"]
    total = CounterMetricFamily("gpengine_requests", "Requests.", labels=[*labels, "status"])
    durations = HistogramMetricFamily(
        "gpengine_request_duration_seconds", "Time until the reply starts.", labels=labels
    )
    for values, group in _grouped(buckets, 3).items():
        total.add_metric(values, sum(bucket.events for bucket in group))
    for values, group in _grouped(buckets, 2).items():
        durations.add_metric(values, *_histogram(group, REQUEST_BOUNDS))
    yield from (total, durations)


def _fits(buckets: list[Bucket]) -> Iterator[Metric]:
    groups = _grouped(buckets, 1)
    total = CounterMetricFamily("gpengine_fits", "Attempts at a fit.", labels=["outcome"])
    for outcome in FIT_OUTCOMES:
        total.add_metric([outcome], sum(bucket.events for bucket in groups[(outcome,)]))
    yield total
    counts, seconds = _histogram(groups[("ready",)], FIT_BOUNDS)
    yield HistogramMetricFamily(
        "gpengine_fit_duration_seconds", "Time taken by fits that succeeded.", counts, seconds
    )


def _grouped(buckets: Iterable[Bucket], labels: int) -> dict[tuple[str, ...], list[Bucket]]:
    groups = defaultdict(list)
    for bucket in buckets:
        groups[tuple(bucket.labels.split()[:labels])].append(bucket)
    return groups


def _histogram(
    buckets: list[Bucket], bounds: Sequence[float]
) -> tuple[list[tuple[str, float]], float]:
    def up_to(bound: float) -> float:
        return sum(bucket.events for bucket in buckets if float(bucket.bound) <= bound)

    counts = [(floatToGoString(bound), up_to(bound)) for bound in bounds]  # type: ignore[no-untyped-call]
    return counts, sum(bucket.seconds for bucket in buckets)

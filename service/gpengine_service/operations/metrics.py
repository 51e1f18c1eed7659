"""Counting requests, and writing every process's figures in Prometheus's format."""

import asyncio
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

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

from gpengine_service.errors import UnavailableError
from gpengine_service.store.metrics import FIT_BOUNDS, FITS, REQUESTS, Bucket, Census, MetricStore

REQUEST_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, math.inf)
FIT_OUTCOMES = ("ready", "failed", "crashed")
SHARE_EVERY_SECONDS = 2


class Meter:
    """Counts in memory, and adds that to the database now and then. It belongs to the event loop.

    prometheus_client's own counters are one process's, or at best one machine's. Scraped through a
    load balancer, they would jump from one replica's values to another's.
    """

    def __init__(self, store: MetricStore) -> None:
        self._store = store
        self._unshared: dict[tuple[str, int, int], list[float]] = {}
        self._sharing = asyncio.Lock()

    def count(self, route: str, status: int, seconds: float) -> None:
        """`route` is a method and a path's template, so that there are only so many."""
        self._add((route, status, bisect_left(REQUEST_BOUNDS, seconds)), 1, seconds)

    async def report(self) -> bytes:
        await self._share()
        return generate_latest(_Figures(await to_thread.run_sync(self._store.census)))

    @asynccontextmanager
    async def sharing(self) -> AsyncIterator[None]:
        ending = asyncio.Event()

        async def share_until_the_end() -> None:
            while not ending.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(ending.wait(), SHARE_EVERY_SECONDS)
                await self._share()
            await self._share()

        task = asyncio.create_task(share_until_the_end())
        try:
            yield
        finally:
            ending.set()
            with suppress(TimeoutError):  # a database that hangs must not hold up the exit
                await asyncio.wait_for(task, SHARE_EVERY_SECONDS)

    def _add(self, series: tuple[str, int, int], events: float, seconds: float) -> None:
        sums = self._unshared.setdefault(series, [0, 0.0])
        sums[0] += events
        sums[1] += seconds

    async def _share(self) -> None:
        async with self._sharing:
            taken, self._unshared = self._unshared, {}
            buckets = [
                Bucket(REQUESTS, f"{route} {status}", str(REQUEST_BOUNDS[k]), int(events), seconds)
                for (route, status, k), (events, seconds) in taken.items()
            ]
            try:
                if buckets:
                    await to_thread.run_sync(self._store.add, buckets, abandon_on_cancel=True)
            except UnavailableError:  # kept, so that an outage's 503s are counted after it
                for series, sums in taken.items():
                    self._add(series, *sums)


class _Figures(Collector):
    def __init__(self, census: Census) -> None:
        self._census = census

    def collect(self) -> Iterator[Metric]:
        census = self._census
        yield from _requests([bucket for bucket in census.buckets if bucket.metric == REQUESTS])
        yield from _fits([bucket for bucket in census.buckets if bucket.metric == FITS])
        models = GaugeMetricFamily("gpengine_models", "Stored versions.", labels=["status"])
        for status, count in census.models.items():
            models.add_metric([status.value], count)
        yield models
        yield GaugeMetricFamily(
            "gpengine_oldest_queued_seconds",
            "The age of the oldest queued model.",
            census.longest_wait_seconds,
        )
        yield InfoMetricFamily("gpengine_build", "The release.", {"version": version("gpengine")})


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

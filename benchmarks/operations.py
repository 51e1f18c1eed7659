"""The service under load: forecasts during a fit, the cost of keys, two workers, and memory.

    python -m benchmarks.operations [--latency] [--overhead] [--scaling] [--memory] [--smoke]

With no flag, all four parts run. The two sides of each comparison alternate, and the median of the
rounds' ratios counts. Tables are simulated, and everything is on loopback.
"""

import argparse
import asyncio
import random
import secrets
import time
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

import numpy as np

from benchmarks.deployments import Service, running, under_uvicorn, working
from benchmarks.serving import TRAINING_ROWS, WARM_UP_REQUESTS, rate, requests_to

MIB = 2**20
# Most requests go to models that the cache can hold, and the rest keep it evicting.
BUSY_SHARE_OF_MODELS, BUSY_SHARE_OF_REQUESTS = 0.4, 0.95


@dataclass(frozen=True)
class Sizes:
    rounds: int = 3
    batch: int = 1000
    idle_batches: int = 5
    longest_fit_seconds: float = 10
    long_fit_rows: int = 2000
    queue_length: int = 8
    queued_fit_rows: int = 1200
    models: int = 200
    model_rows: int = 300
    cache_mib: int = 96
    requests: int = 100_000


SMOKE = Sizes(1, 20, 1, 0.2, 500, 2, 50, 5, 30, 1, 200)


def latency(sizes: Sizes) -> None:
    print(f"\nOne-row /predict beside a {sizes.long_fit_rows:,}-row fit, with default settings.")
    print("round  idle p50  idle p99  busy p50  busy p99  busy requests  ratio   (ms)")
    requests, ratios, failures = list(requests_to("/predict", sizes.batch)), [], 0
    with running() as service:
        service.wait(service.submit(TRAINING_ROWS, name="friedman"))
        for number in range(1, sizes.rounds + 1):
            # The round before killed a fit's process, and its successor must have started up.
            finish_queue(service, 4, TRAINING_ROWS)
            service.ask(requests)
            idle, failed = service.ask(requests * sizes.idle_batches)
            failures += failed
            fit = service.submit(sizes.long_fit_rows, fields={})  # the whole search
            service.wait(fit, "fitting")
            busy, deadline = [], time.monotonic() + sizes.longest_fit_seconds
            while time.monotonic() < deadline:
                seconds, failed = service.ask(requests)
                failures += failed
                if service.status(fit) != "fitting":  # so part of this batch was idle
                    break
                busy += seconds
            if not busy:
                raise SystemExit("The fit ended before one batch of requests did.")
            service.client.delete(f"/models/{fit}").raise_for_status()
            figures = 1000 * np.concatenate(
                [np.percentile(each, [50, 99]) for each in (idle, busy)]
            )
            ratios.append(figures[3] / figures[1])
            shown = "".join(f"{figure:10.2f}" for figure in figures)
            print(f"{number:5}{shown}{len(busy):15}{ratios[-1]:7.2f}", flush=True)
    print(f"p99 ratio {median(ratios):.2f} (target: at most 3), {failures} failed (target: 0)")


def overhead(sizes: Sizes) -> None:
    print("\nOne-row /predict requests a second, with and without keys, metrics and request ids.")
    print("connections  without     with   cost  quartiles of the cost (target: at most 15%)")
    key = secrets.token_hex(32)
    with (
        running(under_uvicorn("bare_app"), workers=1) as bare,
        running(under_uvicorn("whole_app"), workers=1, api_key=key) as whole,
    ):
        keys = {bare: "", whole: key}
        for service in keys:
            service.wait(service.submit(TRAINING_ROWS, name="friedman"))
            asyncio.run(rate(service.port, "/predict", WARM_UP_REQUESTS, 1, keys[service]))
        for connections in (1, 8):
            rates: dict[Service, list[float]] = {service: [] for service in keys}
            for number in range(5 * sizes.rounds):
                for service in (bare, whole) if number % 2 else (whole, bare):
                    load = rate(service.port, "/predict", sizes.batch, connections, keys[service])
                    rates[service].append(asyncio.run(load))
            costs = 1 - np.divide(rates[whole], rates[bare])
            low, cost, high = np.percentile(costs, [25, 50, 75])
            shown = "".join(f"{median(each):9.0f}" for each in rates.values())
            print(f"{connections:11}{shown}{cost:7.1%}  {low:.1%} to {high:.1%}", flush=True)


def finish_queue(service: Service, length: int, rows: int) -> float:
    started = time.perf_counter()
    for model in [service.submit(rows) for _ in range(length)]:
        service.wait(model)
    return time.perf_counter() - started


def race(label: str, one: Service, two: Service, sizes: Sizes) -> None:
    times: dict[Service, list[float]] = {one: [], two: []}
    for service in times:
        finish_queue(service, 4, sizes.queued_fit_rows)  # every process has now started up
    for _ in range(sizes.rounds):
        for service, seconds in times.items():
            seconds.append(finish_queue(service, sizes.queue_length, sizes.queued_fit_rows))
    shown = "".join(f"{median(seconds):13.2f}" for seconds in times.values())
    print(f"{label:10}{shown}{median(np.divide(times[one], times[two])):7.2f}", flush=True)


def scaling(sizes: Sizes) -> None:
    import pytest

    from tests.postgres import Postgres

    queue = f"{sizes.queue_length} fits of {sizes.queued_fit_rows:,} rows"
    print(f"\nSeconds to upload and finish {queue}, at one thread each.")
    print("store        one worker  two workers  ratio (target: at least 1.7)")
    with running(workers=1, fit_threads=1) as one, running(workers=2, fit_threads=1) as two:
        race("SQLite", one, two, sizes)
    with ExitStack() as stack:
        try:
            postgres = stack.enter_context(Postgres())
        except pytest.skip.Exception as reason:
            print(f"PostgreSQL   not measured: {reason}")
            return
        services = []
        for workers in (1, 2):
            url = postgres.new_database()
            services.append(stack.enter_context(running(database_url=url)))
            for _ in range(workers):
                stack.enter_context(working(url))
        race("PostgreSQL", *services, sizes)


def memory(sizes: Sizes) -> None:
    load = f"{sizes.requests:,} requests to {sizes.models} models of {sizes.model_rows} rows"
    print(f"\nThe server's resident memory over {load}.")
    with running(cache_bytes=sizes.cache_mib * MIB) as service:
        models = [service.submit(sizes.model_rows, seed) for seed in range(sizes.models)]
        for model in models:
            service.wait(model)
        requests = [next(requests_to("/predict", 1, model)) for model in models]
        service.ask(requests[:1] * WARM_UP_REQUESTS)
        start = service.process.memory_info().rss / MIB
        _, failures = service.ask(requests)
        rng, busy = random.Random(0), requests[: int(BUSY_SHARE_OF_MODELS * sizes.models)]
        growth = []
        for _ in range(10):
            tenth = [
                rng.choice(busy if rng.random() < BUSY_SHARE_OF_REQUESTS else requests)
                for _ in range(sizes.requests // 10)
            ]
            failures += service.ask(tenth)[1]
            growth.append(service.process.memory_info().rss / MIB - start)
    print(f"With one model loaded: {start:.0f} MiB. MiB above that, after each tenth:")
    print("".join(f"{each:7.1f}" for each in growth))
    print(f"At most {max(growth):.1f} MiB (target: within the cache's {sizes.cache_mib} MiB)")
    print(
        f"{growth[-1] - growth[4]:+.1f} MiB over the second half (target: flat), {failures} failed"
    )


def main() -> None:
    parts = (latency, overhead, scaling, memory)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for part in parts:
        parser.add_argument(f"--{part.__name__}", action="append_const", const=part, dest="parts")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to see that it runs")
    options = parser.parse_args()
    for part in options.parts or parts:
        part(SMOKE if options.smoke else Sizes())


if __name__ == "__main__":
    main()

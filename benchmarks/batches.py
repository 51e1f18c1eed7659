"""A large CSV through /predict, beside pandas and scikit-learn on the same file.

    python -m benchmarks.batches [--rows 100000] [--rounds 3]

Both sides hold a Matérn 5/2 model of 500 simulated rows, use one BLAS thread, and go from a file
on disk to a file on disk. gpengine's time includes the trip over loopback. They alternate, and
the median round counts. Then the service alone answers ten times the rows.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from benchmarks.friedman import COLUMNS, friedman
from benchmarks.serving import HOST, TRAINING_ROWS, serving, train

GROWTH = 10
MOST_ROWS = 100_000
LONGEST_REQUEST_SECONDS = 300
MEMORY_INTERVAL_SECONDS = 0.02


def write_conditions(path: Path, rows: int) -> Path:
    """Four decimals, as an instrument writes them. A million rows then fit in a request."""
    x, _ = friedman(rows, seed=1)
    np.savetxt(path, x, fmt="%.4f", delimiter=",", header=",".join(COLUMNS), comments="")
    return path


def through_the_service(port: int, source: Path, result: Path) -> None:
    with httpx.stream(
        "POST",
        f"http://{HOST}:{port}/predict?model=friedman",
        content=source.read_bytes(),
        headers={"Content-Type": "text/csv", "Accept": "text/csv"},
        timeout=LONGEST_REQUEST_SECONDS,
        trust_env=False,
    ) as reply:
        if not reply.is_success:
            raise SystemExit(f"/predict answered {reply.read()[:500]!r}")
        with result.open("wb") as out:
            out.writelines(reply.iter_bytes())


def peer_model() -> GaussianProcessRegressor:
    # A forecast costs the same whatever the hyperparameters are, so they aren't optimised.
    kernel = ConstantKernel() * Matern([1.0] * len(COLUMNS), nu=2.5) + WhiteKernel(0.05)
    model = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True)
    return model.fit(*friedman(TRAINING_ROWS, seed=0))


def through_the_peer(model: GaussianProcessRegressor, source: Path, result: Path) -> None:
    table = pd.read_csv(source)
    with threadpool_limits(1):
        mean, sd = model.predict(table[COLUMNS].to_numpy(), return_std=True)
    table.assign(pred_mean=mean, pred_sd=sd).to_csv(result, index=False)


def seconds(run: Callable[[Path, Path], None], source: Path) -> float:
    result = source.with_name("result.csv")
    started = time.perf_counter()
    run(source, result)
    elapsed = time.perf_counter() - started
    if result.read_bytes().count(b"\n") != source.read_bytes().count(b"\n"):
        raise SystemExit("The result doesn't have a line for each line of the source.")
    return elapsed


def with_peak_bytes(process: psutil.Process, work: Callable[[], float]) -> tuple[float, int]:
    """What `work` returns, and the most that the process and its workers held meanwhile."""
    family, peak = [process, *process.children()], 0
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            peak = max(peak, sum(member.memory_info().rss for member in family))
            wait([working], MEMORY_INTERVAL_SECONDS)
    return working.result(), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=MOST_ROWS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not 1 <= options.rows <= MOST_ROWS:
        parser.error(f"--rows must be from 1 to {MOST_ROWS}")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("gpengine_service", "serve", "--data-dir", folder, "--workers", "1") as port,
    ):
        (server,) = psutil.Process().children()
        train(port)
        sides = partial(through_the_service, port), partial(through_the_peer, peer_model())
        small = write_conditions(Path(folder, "small.csv"), options.rows)
        # The first round loads the model, and doesn't count.
        rounds = [[seconds(side, small) for side in sides] for _ in range(1 + options.rounds)]
        ours, peer = map(statistics.median, zip(*rounds[1:], strict=True))
        print(f"{options.rows:,} rows: gpengine {ours:.2f} s, the peer {peer:.2f} s")
        print(f"  time over the peer's: {ours / peer:.2f} (target: at most 1)", flush=True)

        large = write_conditions(Path(folder, "large.csv"), GROWTH * options.rows)
        longer, peak = with_peak_bytes(server, partial(seconds, sides[0], large))
        print(f"{GROWTH * options.rows:,} rows: gpengine {longer:.2f} s")
        print(f"  time over the smaller file's: {longer / ours:.1f} (target: at most 12)")
        print(f"  peak memory of the server and its worker: {peak / 1e6:.0f} MB (target: 1,000)")


if __name__ == "__main__":
    main()

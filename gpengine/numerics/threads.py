"""How many threads BLAS may use.

NumPy's and SciPy's wheels each bring an OpenBLAS with its own pool, and idle pools spin. SciPy's
does the cubic work, so it gets the cores, and NumPy's is held to one.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

SMALLEST_PARALLEL = 450  # below this matrix size, waking threads costs more than they save


class _Pools:
    """The process's pools. They are global, so overlapping users get the fewest threads asked."""

    def __init__(self) -> None:
        self.libraries: list[Any] = ThreadpoolController().select(user_api="blas").lib_controllers
        self.most = min(cpu_count(), max((lib.num_threads for lib in self.libraries), default=1))
        self._lock = threading.Lock()
        self._asked: list[int] = []
        self._restore: list[int] = []

    def enter(self, threads: int) -> None:
        with self._lock:
            if not self._asked:
                self._restore = [library.num_threads for library in self.libraries]
            self._asked.append(threads)
            self._apply()

    def leave(self, threads: int) -> None:
        with self._lock:
            self._asked.remove(threads)
            self._apply()

    def _apply(self) -> None:
        for library, threads in zip(self.libraries, self._restore, strict=True):
            if self._asked:
                threads = 1 if _belongs_to_numpy(library.filepath) else min(self._asked)
            if library.num_threads != threads:
                library.set_num_threads(threads)


@cache
def _belongs_to_numpy(library: str) -> bool:
    return any(folder in ("numpy.libs", "numpy") for folder in Path(library).parts[-3:-1])


@cache
def _pools() -> _Pools:
    return _Pools()


def limit_threads(most: int) -> None:
    """Cap the threads that gpengine uses in this process."""
    pools = _pools()
    pools.most = max(1, most)
    for library in pools.libraries:
        library.set_num_threads(min(library.num_threads, pools.most))


def available_threads() -> int:
    return _pools().most


@contextmanager
def blas_threads(size: int) -> Iterator[None]:
    """Set the pools for work on matrices of this size, and put them back afterwards."""
    pools = _pools()
    threads = pools.most if size >= SMALLEST_PARALLEL else 1
    pools.enter(threads)
    try:
        yield
    finally:
        pools.leave(threads)

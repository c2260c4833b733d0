"""Where tasks run: in this process, in a pool of others, or on a cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gaugecheck.errors import InputError

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, since sums must not depend on how many share them."""
    return _blas().limit(limits=1)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (only libraries that are loaded can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def perform(task: Callable[[], Any]) -> Any:
    """How every executor runs a task."""
    with one_thread():
        return task()


class _Here(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


@dataclass(frozen=True)
class Pool:
    jobs: int | None = None  # None for every core
    scheduler: str | None = None
    files: tuple[Path, ...] = ()  # users' files, which a cluster's workers may not have

    def open(self) -> AbstractContextManager[tuple[Executor, int]]:
        """An executor, and how many tasks to keep in flight on it."""
        if self.scheduler is None:
            return _processes(self.jobs)
        if find_spec("distributed") is None:
            raise InputError("--scheduler needs Dask; in gaugecheck's folder, run: pip install '.[dask]'")
        from checks.cluster import connect

        return connect(self.scheduler, self.files)


@contextmanager
def _processes(jobs: int | None) -> Iterator[tuple[Executor, int]]:
    """No process outlives the block."""
    from loky import ProcessPoolExecutor, cpu_count

    jobs = jobs or cpu_count()
    if jobs == 1:
        yield _Here(), 1
        return
    pool = ProcessPoolExecutor(jobs, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield pool, 3 * jobs
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, keep users' prints out of its standard output, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=watch, daemon=True).start()

"""The same tasks on a Dask cluster."""

import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, WorkerPlugin

from checks.fingerprint import installation
from gaugecheck import files
from gaugecheck.errors import InputError

_ONE_AT_A_TIME = threading.Lock()  # the solvers keep caches for each process, so a worker's threads take turns
_COPIES: dict[tuple[str, str], Path] = {}  # on a worker: by run, and by the path that the user gave


@dataclass
class _Files(WorkerPlugin):
    """Gives each worker, now or later, the user's files once, so that no task has to carry them."""

    contents: dict[str, bytes]
    name: str

    def setup(self, worker: Any) -> None:
        for name, content in self.contents.items():
            copy = Path(worker.local_directory) / sha256(content).hexdigest() / Path(name).name
            copy.parent.mkdir(exist_ok=True)
            if not copy.exists():
                copy.write_bytes(content)
            _COPIES[self.name, name] = copy


def _perform(task: bytes, run: str, code: str) -> Any:
    """The task travels as bytes, so that the scheduler never has to load users' code."""
    if code != installation():
        raise InputError(
            f"a Dask worker (process {os.getpid()}) has another version of gaugecheck, numpy, scipy or numba"
        )
    with _ONE_AT_A_TIME, files.mirrored({name: copy for (owner, name), copy in _COPIES.items() if owner == run}):
        return pickle.loads(task)()


@dataclass
class _Remote(Executor):
    executor: Executor
    run: str

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = cloudpickle.dumps(partial(function, *args, **kwargs))
        return self.executor.submit(_perform, task, self.run, installation())


@contextmanager
def connect(address: str, needed: Sequence[Path]) -> Iterator[tuple[Executor, int]]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--scheduler: cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        plugin = _Files({str(path): path.read_bytes() for path in needed}, f"gaugecheck-{uuid4().hex}")
        client.register_plugin(plugin)
        try:
            # Room for workers that a job queue has yet to start.
            yield _Remote(client.get_executor(pure=False), plugin.name), max(3 * len(client.nthreads()), 64)
        finally:
            client.unregister_worker_plugin(plugin.name)

"""Runs many jobs side by side. A job is a generator that yields the tasks it needs and is sent their results."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from checks.execution.executor import ClusterLost, Workers
from checks.execution.store import Arrays, Store
from checks.execution.workers import Pool, crash, perform

POLL = 1.0  # seconds between checks that a cluster is still there


class Task(Protocol):
    """A task that runs a user's code also has a `series`, a digest that it shares with the other batches of its sample.

    Such code may read anything, so its stored results are reused only by a run that resumes. Any other run deletes the
    whole series before it draws, so that resuming it cannot mix its draws with those of an earlier one.
    """

    @property
    def key(self) -> str: ...
    @property
    def storable(self) -> bool: ...
    def __call__(self) -> Arrays: ...


T = TypeVar("T")
Job: TypeAlias = Generator[Sequence[Task], list[Arrays], T]
"""If a task raises, its error is thrown into the jobs that asked for it, and into no other."""


def run(jobs: Sequence[Job[T]], pool: Pool, progress: Callable[[int, int], None] | None = None) -> list[T]:
    """Each job's value. A result is stored as it arrives, so a killed run loses only the tasks in flight."""
    started = [_Started(job) for job in jobs]
    state = _Run(pool, ExitStack(), deque(started))
    try:
        with state.stack:
            while state.ready or state.queue or state.flying:
                state.launch()
                state.collect()
                if state.ready:
                    state.advance(state.ready.popleft())
                if progress:
                    progress(state.finished, state.finished + len(state.queue) + len(state.flying))
    except (KeyboardInterrupt, ClusterLost) as stop:
        how = "with --resume" if state.renewed or pool.resume else "again"
        stop.add_note(f"The finished draws are kept; to go on, run the same command {how}.")
        raise
    finally:
        state.store.trim()
    return [job.value for job in started]


def _series(task: Task) -> str | None:
    series = getattr(task, "series", None)
    return series and series[:32]


def _entry(task: Task) -> str:
    """The task's key in the store, which starts with its series if it has one."""
    return ((_series(task) or "") + task.key)[:64]


@dataclass(eq=False)
class _Started:
    job: Job[Any]
    keys: list[str] | None = None
    missing: set[str] = field(default_factory=set)
    results: dict[str, Arrays] = field(default_factory=dict)
    value: Any = None


@dataclass
class _Run:
    pool: Pool
    stack: ExitStack
    ready: deque[_Started]
    store: Store = field(default_factory=Store)
    queue: deque[Task] = field(default_factory=deque)
    wanted: dict[str, list[_Started]] = field(default_factory=dict)
    flying: dict[Future[Arrays], Task] = field(default_factory=dict)
    suspects: set[str] = field(default_factory=set)  # in flight when a worker died; each is tried again alone
    workers: Workers | None = None  # started on first need, so that a stored run starts none
    renewed: set[str] = field(default_factory=set)  # the series whose earlier draws have been deleted
    checked: float = 0.0  # when the workers were last checked
    finished: int = 0

    def stored(self, task: Task) -> Arrays | None:
        if not task.storable:
            return None
        if self.pool.resume or (series := _series(task)) is None:
            return self.store.get(_entry(task))
        if series not in self.renewed:
            self.renewed.add(series)
            self.store.forget(series)
        return None

    def advance(self, started: _Started, error: BaseException | None = None) -> None:
        """Let a job go on until it asks for more, and queue what the store does not have."""
        try:
            if error or started.keys is None:
                tasks = started.job.throw(error) if error else next(started.job)
            else:
                tasks = started.job.send([started.results[key] for key in started.keys])
        except StopIteration as stop:
            started.value, started.results = stop.value, {}
            return
        started.keys = [task.key for task in tasks]
        for key, task in zip(started.keys, tasks, strict=True):
            if key in started.results or key in started.missing:
                continue
            if key not in self.wanted and (stored := self.stored(task)) is not None:
                started.results[key] = stored
                continue
            if key not in self.wanted:
                self.queue.append(task)
            self.wanted.setdefault(key, []).append(started)
            started.missing.add(key)
        if not started.missing:
            self.ready.appendleft(started)

    def launch(self) -> None:
        while self.queue:
            self.workers = self.workers or self.stack.enter_context(self.pool.open())
            executor, room, _ = self.workers
            if len(self.flying) >= (1 if self.suspects else room):
                return
            task = self.queue.popleft()
            if not any(task.key in started.missing for started in self.wanted[task.key]):
                del self.wanted[task.key]
                self.suspects.discard(task.key)
                continue
            try:
                self.flying[executor.submit(perform, task)] = task
            except BrokenExecutor:
                self._restart([task])

    def collect(self) -> None:
        done = wait(self.flying, 0 if self.ready else POLL, FIRST_COMPLETED).done
        failed = any(future.cancelled() or future.exception() for future in done)  # perhaps by the cluster's fault
        if self.workers and self.flying and (failed or time.monotonic() - self.checked >= POLL):
            self.workers.check()
            self.checked = time.monotonic()
        for future in done:
            task, error = self.flying.pop(future), future.exception()
            if isinstance(error, BrokenExecutor):
                guilty = task.key in self.suspects
                self._restart([] if guilty else [task])
                if guilty:
                    self._deliver(task, crash(error))
                return
            self._deliver(task, error or future.result())

    def _restart(self, also: list[Task]) -> None:
        lost = [*also, *self.flying.values()]
        self.stack.close()
        self.workers, self.flying = None, {}
        self.suspects |= {task.key for task in lost}
        self.queue.extendleft(lost)

    def _deliver(self, task: Task, outcome: Arrays | BaseException) -> None:
        key = task.key
        self.finished += 1
        self.suspects.discard(key)
        if not isinstance(outcome, BaseException) and task.storable:
            self.store.put(_entry(task), outcome)
        for started in (started for started in self.wanted.pop(key) if key in started.missing):
            if isinstance(outcome, BaseException):
                started.missing.clear()
                self.advance(started, outcome)
                continue
            started.results[key] = outcome
            started.missing.remove(key)
            if not started.missing:
                self.ready.append(started)

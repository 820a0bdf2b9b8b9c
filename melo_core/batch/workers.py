"""What a job needs from its workers, and the workers of this machine."""

import sys
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from ..base.errors import MeloError
from ..base.workers import Pool, core_count
from .tasks import Task, release_structures, run_task

WAIT_SECONDS = 1  # for a task to end
MOST_FAILED_STARTS = 3  # in a row, for each local worker
FILES_PER_WORKER = 8  # the pipes of one pool

# A task with the results of its first items, which may be none; or with None if the worker died on it.
Finished = tuple[Task, list[Any] | None]


class Workers(Protocol):
    """What a job needs from its workers, wherever they run."""

    def capacity(self) -> int:
        """How many tasks may be under way at once."""

    def submit(self, task: Task) -> None: ...

    def collect(self) -> Finished | None:
        """Wait a while for a task to end."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Worker:
    pool: Pool
    started: Future[None]


class LocalWorkers:
    """Each process is a pool of its own with one task at a time, so a death points to its task and spares the rest."""

    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or core_count()
        self._idle: list[_Worker] = []
        self._busy: dict[Future[list[Any]], tuple[_Worker, Task]] = {}
        self._ended: SimpleQueue[Future[list[Any]]] = SimpleQueue()
        self._failed_starts = 0
        _allow_open_files(FILES_PER_WORKER * self._jobs)

    def capacity(self) -> int:
        return self._jobs

    def submit(self, task: Task) -> None:
        worker = self._idle.pop() if self._idle else _start_worker()
        future = worker.pool.submit(partial(run_task, task))
        self._busy[future] = worker, task
        future.add_done_callback(self._ended.put)

    def collect(self) -> Finished | None:
        try:
            future = self._ended.get(timeout=WAIT_SECONDS)
        except Empty:
            return None
        worker, task = self._busy.pop(future)
        if not isinstance(future.exception(), BrokenExecutor):
            self._idle.append(worker)
            self._failed_starts = 0
            return task, future.result()
        worker.pool.close()
        if worker.started.exception() is None:
            return task, None
        self._failed_starts += 1
        if self._failed_starts >= MOST_FAILED_STARTS * self._jobs:
            raise MeloError("Worker processes keep dying as they start; if memory is short, give fewer --jobs.")
        return task, []

    def close(self) -> None:
        for worker in self._idle:
            worker.pool.close()
        for worker, _ in self._busy.values():
            worker.pool.close()


def _start_worker() -> _Worker:
    pool = Pool(1)
    # This job does nothing but make the worker import our code. No item is to blame for a death before that.
    return _Worker(pool, pool.submit(release_structures))


def _allow_open_files(more: int) -> None:
    """The usual limits, 256 on macOS and 1,024 on Linux, are too low for a machine with many cores."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * more:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft + more, hard))

"""Where tasks run: in processes of this machine, through loky, or on a Dask cluster."""

import asyncio
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Protocol

import loky

from ..base.errors import MeloError
from .scoring import Task, one_task_at_a_time, release_structures, score_task
from .table import Row

WAIT_SECONDS = 1  # for a task to end
MOST_FAILED_STARTS = 3  # in a row, for each local worker
FILES_PER_WORKER = 8  # the pipes of one loky executor
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # a cache that fills is no leak
    "PYTHONFAULTHANDLER": "",  # a death is told in the pair's row, not as a traceback
}

CONNECT_SECONDS = 10
HEAD_COUNT_SECONDS = 2  # between counts of a cluster's workers, which come and go
NO_WORKER_SECONDS = 60  # after the last one has gone; Dask restarts a worker within a few
TASKS_PER_WORKER = 2  # one waits while one runs

Finished = tuple[Task, list[Row] | None]  # None if the worker died on it


class Workers(Protocol):
    """What a job needs from its workers, wherever they run."""

    def capacity(self) -> int:
        """How many tasks may be under way at once."""

    def submit(self, task: Task) -> None: ...

    def collect(self) -> Finished | None:
        """Wait a while for a task to end."""

    def close(self) -> None: ...


@contextmanager
def handled(number: signal.Signals, handler: Any) -> Iterator[None]:
    """Change for a while what a signal does. Off the main thread Python allows no change."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@dataclass(frozen=True)
class _Process:
    executor: loky.ProcessPoolExecutor
    started: Future[int]


class LocalWorkers:
    """Each process has an executor of its own and one task at a time, so a death points to its task alone."""

    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or loky.cpu_count()
        self._idle: list[_Process] = []
        self._busy: dict[Future[list[Row]], tuple[_Process, Task]] = {}
        self._ended: SimpleQueue[Future[list[Row]]] = SimpleQueue()
        self._failed_starts = 0
        self._parent_pipe = multiprocessing.Pipe(duplex=False)  # closes when this process ends, however it does
        warnings.filterwarnings("ignore", module="loky")  # on restarts and kills, which are dealt with here
        _allow_open_files(FILES_PER_WORKER * self._jobs)

    def capacity(self) -> int:
        return self._jobs

    def submit(self, task: Task) -> None:
        process = self._idle.pop() if self._idle else self._start()
        try:
            future = process.executor.submit(score_task, task)
        except loky.BrokenProcessPool:  # it died with no task
            future = Future()
            future.set_exception(CancelledError())
        self._busy[future] = process, task
        future.add_done_callback(self._ended.put)

    def collect(self) -> Finished | None:
        try:
            future = self._ended.get(timeout=WAIT_SECONDS)
        except Empty:
            return None
        process, task = self._busy.pop(future)
        error = future.exception()
        if not isinstance(error, loky.BrokenProcessPool | CancelledError):
            self._idle.append(process)
            self._failed_starts = 0
            return task, future.result()
        process.executor.shutdown()
        if process.started.exception() is None:
            return task, [] if isinstance(error, CancelledError) else None
        self._failed_starts += 1
        if self._failed_starts >= MOST_FAILED_STARTS * self._jobs:
            raise MeloError("Worker processes keep dying as they start; if memory is short, give fewer --jobs.")
        return task, []

    def close(self) -> None:
        for process in [*self._idle, *(process for process, _ in self._busy.values())]:
            process.executor.shutdown(kill_workers=True)
        for end in self._parent_pipe:
            end.close()

    def _start(self) -> _Process:
        executor = loky.ProcessPoolExecutor(
            1, initializer=_prepare_worker, initargs=self._parent_pipe[:1], env=WORKER_ENVIRONMENT
        )
        # The new process inherits the ignored Ctrl-C, so that one during its imports prints no traceback.
        with handled(signal.SIGINT, signal.SIG_IGN):
            return _Process(executor, executor.submit(os.getpid))


def _allow_open_files(more: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * more:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft + more, hard))


def _prepare_worker(parent_pipe: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.freeze()  # loky may collect garbage every second, and the imported modules hold none


class ClusterWorkers:
    """The workers of a Dask scheduler, which may join and leave."""

    def __init__(self, address: str, warn: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise MeloError('--scheduler needs Dask; install it with: pip install "dask[distributed]"') from None
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # their tracebacks repeat our one line
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise MeloError(f"Cannot reach a Dask scheduler at {address} ({error}); check that it runs.") from None
        self._dask, self._address, self._warn = distributed, address, warn
        self._tasks: dict[Any, Task] = {}
        self._ended: SimpleQueue[Any] = SimpleQueue()
        self._workers, self._next_count = -1, 0.0
        self._give_up = float("inf")  # the first worker may wait long in a queue

    def capacity(self) -> int:
        if (now := monotonic()) >= self._next_count:
            before, self._workers = self._workers, len(self._ask(self._client.nthreads))
            self._next_count = now + HEAD_COUNT_SECONDS
            if before and not self._workers:
                self._warn(f"The scheduler at {self._address} has no workers; waiting for one.")
                self._give_up = now + NO_WORKER_SECONDS if before > 0 else self._give_up
            elif not self._workers and now > self._give_up:
                raise MeloError(
                    f"The scheduler at {self._address} has lost all its workers; "
                    "once it has some again, the same command resumes."
                )
        return TASKS_PER_WORKER * max(self._workers, 1)

    def submit(self, task: Task) -> None:
        key = f"melo-{uuid.uuid4().hex}"
        # As bytes, since Dask would take a dataclass apart field by field.
        future = self._ask(lambda: self._client.submit(_score_once, key + "-running", pickle.dumps(task), key=key))
        self._tasks[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self) -> Finished | None:
        try:
            future = self._ended.get(timeout=WAIT_SECONDS)
        except Empty:
            return None
        task, running = self._tasks.pop(future), self._dask.Event(f"{future.key}-running", self._client)
        try:
            rows = future.result(timeout=CONNECT_SECONDS)
        except self._dask.KilledWorker:
            rows = None if self._ask(running.is_set) else []
        except MeloError:
            raise
        except (TimeoutError, asyncio.TimeoutError):  # the worker was lost together with the finished rows
            future.cancel()
            rows = []
        except (CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            raise MeloError(
                f"The cluster cannot run the job ({type(error).__name__}: {error}); "
                "install the same melo and Dask on the scheduler and on every worker."
            ) from None
        future.release()
        if rows is None:
            self._ask(running.clear)
        return task, rows

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            if self._client.status == "running":
                self._client.cancel(list(self._tasks))
                self._client.run(release_structures, on_error="ignore", callback_timeout=CONNECT_SECONDS)
        with suppress(Exception):
            self._client.close(timeout=CONNECT_SECONDS)

    def _ask(self, request: Callable[[], Any]) -> Any:
        if self._client.status != "running":
            raise self._lost()
        try:
            return request()
        except Exception:  # a closing client raises plain ones
            raise self._lost() from None

    def _lost(self) -> MeloError:
        return MeloError(f"Lost the Dask scheduler at {self._address}; once it runs again, the same command resumes.")


def _score_once(event_name: str, task: bytes) -> list[Row] | None:
    """None if a worker has died on the task: Dask itself would hand it on until it had killed four."""
    from distributed import Event

    with one_task_at_a_time:
        running = Event(event_name)
        if running.is_set():
            return None
        running.set()
        try:
            return score_task(pickle.loads(task))
        finally:
            running.clear()

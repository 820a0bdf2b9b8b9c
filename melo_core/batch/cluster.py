"""Workers on a Dask cluster."""

import asyncio
import logging
import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from ..base.errors import MeloError
from ..base.workers import JOBS_PER_WORKER
from .tasks import Task, one_task_at_a_time, release_structures, run_task
from .workers import WAIT_SECONDS, Finished

CONNECT_SECONDS = 10  # for the scheduler or a worker to answer
HEAD_COUNT_SECONDS = 2  # between counts of a cluster's workers, which come and go
NO_WORKER_SECONDS = 60  # after the last one has gone; Dask restarts a worker within a few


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
        self._workers: int | None = None  # at the last count
        self._next_count = 0.0
        self._give_up = float("inf")  # the first worker may wait long in a queue

    def capacity(self) -> int:
        if monotonic() >= self._next_count:
            self._count_workers()
        return JOBS_PER_WORKER * (self._workers or 1)

    def _count_workers(self) -> None:
        before, self._workers = self._workers, len(self._ask(self._client.nthreads))
        now = monotonic()
        self._next_count = now + HEAD_COUNT_SECONDS
        if self._workers:
            return
        if before != 0:
            self._warn(f"The scheduler at {self._address} has no workers; waiting for one.")
        if before:
            self._give_up = now + NO_WORKER_SECONDS
        if now > self._give_up:
            raise MeloError(
                f"The scheduler at {self._address} has lost all its workers; "
                "once it has some again, the same command resumes."
            )

    def submit(self, task: Task) -> None:
        key = f"melo-{uuid.uuid4().hex}"
        # As bytes, since Dask would take a dataclass apart field by field.
        future = self._ask(lambda: self._client.submit(_run_once, key + "-running", pickle.dumps(task), key=key))
        self._tasks[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self) -> Finished | None:
        try:
            future = self._ended.get(timeout=WAIT_SECONDS)
        except Empty:
            return None
        task, running = self._tasks.pop(future), self._dask.Event(f"{future.key}-running", self._client)
        try:
            results = future.result(timeout=CONNECT_SECONDS)
        except self._dask.KilledWorker:
            results = None if self._ask(running.is_set) else []
        except MeloError:
            raise
        except (TimeoutError, asyncio.TimeoutError):  # the worker was lost together with the finished results
            future.cancel()
            results = []
        except (CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            raise MeloError(
                f"The cluster cannot run the job ({type(error).__name__}: {error}); "
                "install the same melo and Dask on the scheduler and on every worker."
            ) from None
        future.release()
        if results is None:
            self._ask(running.clear)
        return task, results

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


def _run_once(event_name: str, task: bytes) -> list[Any] | None:
    """None if a worker has died on the task: Dask itself would hand it on until it had killed four."""
    from distributed import Event

    with one_task_at_a_time:
        running = Event(event_name)
        if running.is_set():
            return None
        running.set()
        try:
            return run_task(pickle.loads(task))
        finally:
            running.clear()

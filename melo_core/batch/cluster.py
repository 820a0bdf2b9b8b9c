"""Workers of a Dask cluster. The scheduler itself moves the tasks of a lost worker to the others."""

import asyncio
import logging
import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from ..errors import MeloError
from .columns import Row
from .scoring import Task, release_structures, score_task
from .workers import Finished

CONNECT_SECONDS = 10
HEAD_COUNT_SECONDS = 2  # between counts of the workers, which come and go
TASKS_PER_WORKER = 2  # one waits while one runs


class ClusterWorkers:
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
        self._address, self._warn = address, warn
        self._killed_worker = distributed.KilledWorker
        self._tasks: dict[Any, Task] = {}
        self._ended: SimpleQueue[Any] = SimpleQueue()
        self._workers, self._next_count = -1, 0.0

    def capacity(self) -> int:
        if monotonic() >= self._next_count:
            before, self._workers = self._workers, len(self._ask(self._client.nthreads))
            self._next_count = monotonic() + HEAD_COUNT_SECONDS
            if before and not self._workers:
                self._warn(f"The scheduler at {self._address} has no workers; waiting for one.")
        return TASKS_PER_WORKER * max(self._workers, 1)

    def submit(self, task: Task) -> None:
        # As bytes, since Dask would take a dataclass apart field by field.
        future = self._ask(lambda: self._client.submit(_score_pickled, pickle.dumps(task), pure=False))
        self._tasks[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self) -> list[Finished]:
        try:
            future = self._ended.get(timeout=1)
        except Empty:
            return []
        task = self._tasks.pop(future)
        try:
            return [(task, future.result(timeout=CONNECT_SECONDS))]
        except self._killed_worker:
            return [(task, None)]
        except MeloError:
            raise
        except (TimeoutError, asyncio.TimeoutError):  # the worker was lost together with the finished rows
            future.cancel()
            return [(task, [])]
        except (CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            raise MeloError(
                f"The cluster cannot run the job ({type(error).__name__}: {error}); "
                "install the same melo and Dask on the scheduler and on every worker."
            ) from None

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


def _score_pickled(task: bytes) -> list[Row]:
    return score_task(pickle.loads(task))

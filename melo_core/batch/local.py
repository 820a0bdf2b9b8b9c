"""Workers as processes of this machine. Each has one task at a time, so a death points to its task."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ..errors import MeloError
from .scoring import Task, score_task
from .signals import handled
from .workers import Finished

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
MOST_FAILED_STARTS = 3  # in a row, for each worker
READY = "ready"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(eq=False)
class Worker:
    process: Any
    pipe: Any
    task: Task | None = None
    is_ready: bool = False


class LocalWorkers:
    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or available_cores()
        if os.name == "nt":
            self._jobs = min(self._jobs, 60)  # Windows cannot wait for more pipes
        self._workers: list[Worker] = []
        self._failed_starts = 0

    def capacity(self) -> int:
        return self._jobs

    def submit(self, task: Task) -> None:
        worker = next((worker for worker in self._workers if worker.task is None), None) or self._start()
        worker.task = task
        if worker.is_ready:
            _send_task(worker)

    def collect(self) -> list[Finished]:
        by_pipe = {worker.pipe: worker for worker in self._workers}
        heard = multiprocessing.connection.wait(list(by_pipe), timeout=1)
        return [finished for pipe in heard if (finished := self._listen(by_pipe[pipe]))]

    def close(self) -> None:
        for worker in list(self._workers):
            self._stop(worker)

    def _listen(self, worker: Worker) -> Finished | None:
        try:
            message = worker.pipe.recv()
        except (EOFError, OSError):
            return self._bury(worker)
        if isinstance(message, MeloError):
            raise message
        if message == READY:
            worker.is_ready, self._failed_starts = True, 0
            _send_task(worker)
            return None
        task, worker.task = worker.task, None
        return (task, message) if task else None

    def _bury(self, worker: Worker) -> Finished | None:
        self._stop(worker)
        self._failed_starts += not worker.is_ready
        if self._failed_starts >= MOST_FAILED_STARTS * self._jobs:
            raise MeloError(f"Worker processes keep dying as they start (exit status {worker.process.exitcode}).")
        return (worker.task, None if worker.is_ready else []) if worker.task else None

    def _start(self) -> Worker:
        context = multiprocessing.get_context("spawn")  # a fork would inherit BLAS threads and the table's lock
        ours, theirs = context.Pipe()
        worker = Worker(context.Process(target=_serve, args=(theirs,), daemon=True), ours)
        # The new process inherits the ignored Ctrl-C, so that one during its imports prints no traceback.
        with _one_blas_thread(), handled(signal.SIGINT, signal.SIG_IGN):
            worker.process.start()
            self._workers.append(worker)
        theirs.close()
        return worker

    def _stop(self, worker: Worker) -> None:
        worker.process.kill()
        worker.process.join()
        worker.pipe.close()
        self._workers.remove(worker)


def _send_task(worker: Worker) -> None:
    with suppress(OSError):  # a death shows in `collect`
        worker.pipe.send(worker.task)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS reads these as it loads, which is before any of a worker's own code runs."""
    before = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    try:
        yield
    finally:
        for name in THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(before)


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        pipe.send(READY)
        while True:
            try:
                pipe.send(score_task(pipe.recv()))
            except MeloError as error:
                pipe.send(error)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

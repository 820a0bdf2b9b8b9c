"""Worker processes on this machine. They come from loky, which the viewers lack, so it is imported at first use."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from multiprocessing import Pipe
from typing import Any, TypeVar

from .errors import MeloError

Tag = TypeVar("Tag")
Value = TypeVar("Value")

JOBS_PER_WORKER = 2  # one waits while one runs; more would only take memory
ENVIRONMENT = {
    # The workers already fill the cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take a cache that fills for a leak, and restart the worker
    "PYTHONFAULTHANDLER": "",  # a death is reported in one line, not as a traceback
}


def core_count() -> int:
    """How many workers can run at once: 1 where there is no loky."""
    if find_spec("loky") is None:
        return 1
    import loky

    return int(loky.cpu_count())


def run_in_order(
    jobs: Iterable[tuple[Tag, Callable[[], Value]]], workers: int
) -> Generator[tuple[Tag, Value], None, None]:
    """Each job's result beside its tag, which stays in this process. Closing the generator ends the workers.

    Only a few jobs are taken ahead of the results. With one worker, or without loky, they run in this process.
    """
    if workers == 1 or find_spec("loky") is None:
        for tag, job in jobs:
            yield tag, job()
        return
    waiting: deque[tuple[Tag, Future[Value]]] = deque()
    try:
        with closing(Pool(workers)) as pool:
            for tag, job in jobs:
                waiting.append((tag, pool.submit(job)))
                if len(waiting) > JOBS_PER_WORKER * workers:
                    oldest, future = waiting.popleft()
                    yield oldest, future.result()
            for tag, future in waiting:
                yield tag, future.result()
    except BrokenExecutor:
        raise MeloError("A worker process was killed, perhaps for want of memory; try fewer --jobs.") from None


class Pool:
    """Processes that leave Ctrl-C to this one, and end with it, however it ends.

    Once one of them has died, every unfinished and every later future raises `BrokenExecutor`.
    """

    def __init__(self, workers: int) -> None:
        import loky

        reading_end, _ = _parent_pipe()
        self._executor = loky.ProcessPoolExecutor(
            workers, initializer=_prepare_worker, initargs=(reading_end,), env=ENVIRONMENT
        )
        # The first job starts the processes. They inherit the ignored Ctrl-C, so an early one prints no traceback.
        with signal_handler(signal.SIGINT, signal.SIG_IGN):
            self._executor.submit(os.getpid)

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        future: Future[Value]
        try:
            future = self._executor.submit(job)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        return future

    def close(self) -> None:
        """End the workers now, whatever they are doing."""
        self._executor.shutdown(kill_workers=True)


@contextmanager
def signal_handler(number: signal.Signals, handler: Any) -> Iterator[None]:
    """Change for a while what a signal does. Off the main thread Python allows no change."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@cache
def _parent_pipe() -> tuple[Any, Any]:
    """Nothing is ever sent through it. The system closes it when this process ends, and the workers see that."""
    return Pipe(duplex=False)


def _prepare_worker(parent_pipe: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()

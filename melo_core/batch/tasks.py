"""What a worker is given, locally or on a cluster: some items of one kind of work."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, Protocol

from .. import __version__
from ..base.errors import MeloError
from .cache import Scratch, StructureCache, Unreachable

TASK_SECONDS = 0.5  # after which a worker hands in its results, and gives the other items back

one_task_at_a_time = threading.RLock()  # the threads of a Dask worker share one cache


class Item(Protocol):
    @property
    def number(self) -> int:
        """Tells it from the others of its job."""


class Work(Protocol):
    """Turns each item into one result, also where it fails."""

    @property
    def most_per_task(self) -> int:
        """Enough that sending a task costs little beside doing it."""

    @property
    def repair(self) -> bool:
        """Whether its structures are repaired as they are read."""

    def do(self, items: Sequence[Any], structures: StructureCache) -> Iterator[Any]:
        """In their order, and no further ahead than is worth while."""

    def after_deaths(self, item: Any) -> Any:
        """The result of an item on which workers keep dying."""


@dataclass(frozen=True)
class Task:
    """The items that a worker gets at one time."""

    work: Work
    scratch: Scratch
    items: Sequence[Item]
    version: str = __version__


def run_task(task: Task) -> list[Any]:
    """Results for the first items: as many as fit in a moment, so that slow ones too are kept as they finish."""
    with one_task_at_a_time:
        structures = _structure_cache(task.version, task.work.repair, task.scratch)
        deadline, results = time.monotonic() + TASK_SECONDS, []
        try:
            for result in task.work.do(task.items, structures):
                results.append(result)
                if time.monotonic() > deadline:
                    break
        except Unreachable as error:
            raise MeloError(
                f"A worker cannot read {error}. Every worker must see the files at the same path."
            ) from None
        return results


def release_structures() -> None:
    """Free the memory of a worker that outlives the job."""
    _structure_cache.cache_clear()


@lru_cache(maxsize=2)  # two jobs may share a cluster
def _structure_cache(version: str, repair: bool, scratch: Scratch) -> StructureCache:
    if version != __version__:
        raise MeloError(f"A worker has melo {__version__}, not {version}; install one version everywhere.")
    if repair and find_spec("pdbfixer") is None:
        raise MeloError("--repair needs PDBFixer; install it into the workers' Python with: pip install pdbfixer")
    return StructureCache(scratch, repair)

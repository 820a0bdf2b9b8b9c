"""What a worker does, locally or on a cluster: turn pairs into rows."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec

from .. import __version__
from ..errors import MeloError
from ..results import compare
from .columns import Row, Settings
from .pairs import Pair
from .scratch import Scratch
from .shelf import Shelf, Unreachable

TASK_SECONDS = 0.5

_one_task_at_a_time = threading.Lock()  # the threads of a Dask worker share one shelf


@dataclass(frozen=True)
class Task:
    settings: Settings
    scratch: Scratch
    pairs: Sequence[Pair]


def score_task(task: Task) -> list[Row]:
    """Rows for the first pairs: as many as fit in a moment, so that slow pairs too are written as they finish."""
    with _one_task_at_a_time:
        shelf = _shelf(task.settings, task.scratch)
        deadline = time.monotonic() + TASK_SECONDS
        rows = []
        for pair in task.pairs:
            rows.append(score_pair(pair, task.settings, shelf))
            if time.monotonic() > deadline:
                break
        return rows


def score_pair(pair: Pair, settings: Settings, shelf: Shelf) -> Row:
    if pair.a.error or pair.b.error:
        return settings.row(pair, {}, " ".join(dict.fromkeys(filter(None, (pair.a.error, pair.b.error)))))
    try:
        with shelf.lend(pair.a, pair.b) as (a, b):  # already repaired, if that was asked for
            result = compare(a, b, align=settings.options.align, context=settings.options.context)
            return settings.row(pair, {column: measure(result) for column, measure in settings.measures.items()})
    except MeloError as error:
        return settings.row(pair, {}, str(error))
    except Unreachable as error:
        raise MeloError(f"A worker cannot read {error}. Every worker must see the files at the same path.") from None
    except Exception as error:  # one odd structure must not end a run of millions
        return settings.row(pair, {}, f"Unexpected {type(error).__name__}: {error}", retry=True)


def release_structures() -> None:
    """Free the memory of a worker that outlives the job."""
    _shelf.cache_clear()


@lru_cache(maxsize=2)  # two jobs may share a cluster
def _shelf(settings: Settings, scratch: Scratch) -> Shelf:
    if settings.version != __version__:
        raise MeloError(f"A worker has melo {__version__}, not {settings.version}; install one version everywhere.")
    if settings.options.repair and find_spec("pdbfixer") is None:
        raise MeloError("--repair needs PDBFixer; install it into the workers' Python with: pip install pdbfixer")
    return Shelf(scratch, settings.options.repair)

"""What a worker does, locally or on a cluster: turn pairs into rows."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec

from .. import __version__
from ..analysis.comparison import analyse
from ..base.errors import MeloError
from ..base.options import Options
from ..model.comparison import Comparison
from ..structure import Protein
from .cache import InputChanged, Scratch, StructureCache, Unreachable
from .rows import ResultRow, Settings
from .sources import Pair

TASK_SECONDS = 0.5  # after which a worker hands in its rows, and gives the other pairs back

one_task_at_a_time = threading.RLock()  # the threads of a Dask worker share one cache


@dataclass(frozen=True)
class Task:
    """The pairs that a worker gets at one time."""

    settings: Settings
    scratch: Scratch
    pairs: Sequence[Pair]


def score_task(task: Task) -> list[ResultRow]:
    """Rows for the first pairs: as many as fit in a moment, so that slow pairs too are written as they finish."""
    with one_task_at_a_time:
        structures = _structure_cache(task.settings, task.scratch)
        deadline = time.monotonic() + TASK_SECONDS
        rows = []
        for pair in task.pairs:
            rows.append(score_pair(pair, task.settings, structures))
            if time.monotonic() > deadline:
                break
        return rows


def score_pair(pair: Pair, settings: Settings, structures: StructureCache) -> ResultRow:
    """The pair's row, with its scores or with the reason why it has none."""
    if pair.a.error or pair.b.error:
        errors = dict.fromkeys(each.error for each in (pair.a, pair.b) if each.error)
        return settings.row(pair, {}, " ".join(errors))
    try:
        with structures.get(pair.a, pair.b) as (a, b):
            result = _compare(a, b, settings)
            return settings.row(pair, {column: measure(result) for column, measure in settings.measures.items()})
    except MeloError as error:
        # A missing package is no fault of the input, whose digest would keep the row from being tried again.
        return settings.row(pair, {}, str(error), retry="pip install" in str(error))
    except InputChanged as error:
        return settings.row(pair, {}, str(error), retry=True)
    except Unreachable as error:
        raise MeloError(f"A worker cannot read {error}. Every worker must see the files at the same path.") from None
    except Exception as error:  # one odd structure must not end a run of millions
        return settings.row(pair, {}, f"Unexpected {type(error).__name__}: {error}", retry=True)


def _compare(a: Protein, b: Protein, settings: Settings) -> Comparison:
    """Without `repair`, since the cache has seen to that."""
    align, context = settings.options.align, settings.options.context
    if "findings" in settings.extras:  # the headline is the only sentence in a row
        from ..api import compare

        return compare(a, b, align=align, context=context)
    return analyse(a, b, Options(align, context))


def release_structures() -> None:
    """Free the memory of a worker that outlives the job."""
    _structure_cache.cache_clear()


@lru_cache(maxsize=2)  # two jobs may share a cluster
def _structure_cache(settings: Settings, scratch: Scratch) -> StructureCache:
    if settings.version != __version__:
        raise MeloError(f"A worker has melo {__version__}, not {settings.version}; install one version everywhere.")
    if settings.options.repair and find_spec("pdbfixer") is None:
        raise MeloError("--repair needs PDBFixer; install it into the workers' Python with: pip install pdbfixer")
    return StructureCache(scratch, settings.options.repair)

"""CPU time of a piece of work, and a measurement beside its target."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

from melo_core.pairing import residues as sequence


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str
    result: str
    target: str
    met: bool


def faster(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    """A row for two times in seconds, of which ours should be `target` times shorter."""
    ratio = theirs / ours
    return Row(
        work, duration(ours), f"{peer} {duration(theirs)}", f"{ratio:.1f}× faster", f"{target:g}×", ratio >= target
    )


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"


def forget_alignments() -> None:
    """Nothing else outlives a Protein, so after this a comparison of fresh ones reuses no result."""
    sequence._aligned.cache_clear()
    sequence._beyond_chance.cache_clear()


def cpu_seconds(work: Callable[[], object]) -> float:
    forget_alignments()
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start

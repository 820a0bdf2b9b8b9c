"""A run's private folder beside its table, which every worker with that file system can see."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MOST_BYTES = 16 * 2**30


@dataclass(frozen=True)
class Scratch:
    folder: Path
    reserve: int  # bytes of the disk that must stay free

    def has_room(self) -> bool:
        return shutil.disk_usage(self.folder).free > self.reserve


@contextmanager
def scratch_beside(table: Path) -> Iterator[Scratch]:
    """Call it as the table's sole writer, since it clears away what killed runs have left."""
    prefix = f".{table.name}.melo-scratch-"
    for leftover in table.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    # Workers unpickle from it, so it is new and only its owner can write to it.
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=table.parent))
    try:
        free = shutil.disk_usage(folder).free
        yield Scratch(folder, reserve=max(free // 2, free - MOST_BYTES))
    finally:
        shutil.rmtree(folder, ignore_errors=True)

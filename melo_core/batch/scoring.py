"""What a worker does, locally or on a cluster: turn pairs into rows, and read and describe each structure once."""

import os
import pickle
import shutil
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import diskcache
from filelock import FileLock

from .. import __version__
from ..api import compare
from ..base.errors import MeloError
from ..structure import Protein
from ..structure.repair import repaired
from .sources import Pair, Reader, Side, Source, digest, file_digest
from .table import Row, Settings

TASK_SECONDS = 0.5
MOST_ATOMS = 1_000_000  # in one worker's memory; about 250 MB
LOCK_POLL_SECONDS = 0.005

# The copies on disk only save time, so a worker goes on without them.
_DISK_ERRORS = (OSError, sqlite3.Error, diskcache.Timeout)

one_task_at_a_time = threading.RLock()  # the threads of a Dask worker share one cache


@dataclass(frozen=True)
class Scratch:
    """A run's private folder beside its table, which every worker with that file system can see."""

    folder: Path
    reserve: int  # bytes of the disk that must stay free

    def has_room(self, size: int = 0) -> bool:
        return shutil.disk_usage(self.folder).free - size > self.reserve

    def open_cache(self) -> diskcache.Cache | None:
        """None where the folder cannot be seen or the disk has no room to spare."""
        with suppress(*_DISK_ERRORS):
            # diskcache would take a $NAME in the path for a variable.
            if self.has_room() and os.path.expandvars(self.folder) == str(self.folder):
                # SQLite's write-ahead log and mapped memory do not work between the machines of a cluster.
                sqlite = {"sqlite_journal_mode": "truncate", "sqlite_mmap_size": 0, "sqlite_synchronous": 0}
                return diskcache.Cache(self.folder, eviction_policy="none", **sqlite)
        return None


@dataclass(frozen=True)
class Task:
    """The pairs that a worker gets at one time."""

    settings: Settings
    scratch: Scratch
    pairs: Sequence[Pair]


class Unreachable(Exception):
    """A file that the command could read is out of a worker's reach. That is no fault of the pair."""


class InputChanged(Exception):
    """A file no longer has the content whose digest its rows would carry."""


@dataclass
class _Entry:
    protein: Protein | str  # or why it cannot be read
    stored: int = -1  # how many results of DSSP the copy on disk has
    selections: dict[tuple[str, ...], Protein] = field(default_factory=dict)

    @property
    def atoms(self) -> int:
        return 1 if isinstance(self.protein, str) else len(self.protein.atoms)

    @property
    def computed(self) -> int:
        return 0 if isinstance(self.protein, str) else len(self.protein.memo)

    def select(self, chains: tuple[str, ...]) -> Protein:
        if isinstance(self.protein, str):
            raise MeloError(self.protein)
        if chains and chains not in self.selections:
            # A list's chain a stands for A, unless this structure tells its chains apart by case.
            has_lower_case = any(name != name.upper() for name in self.protein.chain_names)
            spelled = chains if has_lower_case else [name.upper() for name in chains]
            self.selections[chains] = self.protein.select_chains(spelled)
        return self.selections[chains] if chains else self.protein


class StructureCache:
    """Keeps structures once they are read and described: the latest in memory, and all on disk for every worker."""

    def __init__(self, scratch: Scratch, repair: bool, most_atoms: int = MOST_ATOMS) -> None:
        self._scratch, self._repair, self._most_atoms = scratch, repair, most_atoms
        self._disk = scratch.open_cache()
        self._reader = Reader()
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._atoms = 0

    @contextmanager
    def get(self, *sides: Side) -> Iterator[list[Protein]]:
        """The proteins of these sides. The DSSP values that they gain inside the block are kept."""
        keys = [_key(side.source, side.content) for side in sides]
        entries: dict[str, _Entry] = {}
        with ExitStack() as locks:
            try:
                # One order for all workers, so that none waits for another that waits for it.
                for key, side in sorted(dict(zip(keys, sides, strict=True)).items()):
                    entries[key] = self._entries.get(key) or self._load(key) or self._first_read(key, side, locks)
                    self._remember(key, entries[key])
                yield [entries[key].select(side.chains) for key, side in zip(keys, sides, strict=True)]
            finally:
                for key, entry in entries.items():
                    if entry.stored != entry.computed:
                        self._store(key, entry)

    def _first_read(self, key: str, side: Side, locks: ExitStack) -> _Entry:
        """Other workers wait until this one has described it. Without the disk each works alone."""
        if self._disk is not None:
            with suppress(OSError):
                if self._scratch.has_room():
                    lock = FileLock(self._scratch.folder / f"{key}.lock")
                    locks.enter_context(lock.acquire(poll_interval=LOCK_POLL_SECONDS))
        return self._load(key) or self._read(side)

    def _read(self, side: Side) -> _Entry:
        assert side.source
        self._check_unchanged(side.source.path, side.content)
        try:
            protein = self._reader.read(side.source)
            entry = _Entry(repaired(protein) if self._repair else protein)
        except MeloError as error:
            entry = _Entry(str(error))
        self._check_unchanged(side.source.path, side.content)
        return entry

    def _check_unchanged(self, path: Path, content: str) -> None:
        try:
            with path.open("rb") as stream:  # opening makes a network file system look again
                status = os.fstat(stream.fileno())
            now = _digest_of_version(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError as error:
            raise Unreachable(f"{path}: {error.strerror}") from None
        if now != content:
            self._reader.open.cache_clear()
            raise InputChanged(f"{path.name} changed during the run. The next run tries this pair again.")

    def _load(self, key: str) -> _Entry | None:
        with suppress(*_DISK_ERRORS):
            if self._disk is not None and (pickled := self._disk.get(key)):
                entry = _Entry(pickle.loads(pickled))
                entry.stored = entry.computed
                return entry
        return None

    def _store(self, key: str, entry: _Entry) -> None:
        entry.stored = entry.computed
        if self._disk is not None:
            pickled = pickle.dumps(entry.protein, pickle.HIGHEST_PROTOCOL)
            with suppress(*_DISK_ERRORS):
                if self._scratch.has_room(len(pickled)):
                    self._disk.set(key, pickled)

    def _remember(self, key: str, entry: _Entry) -> None:
        if key not in self._entries:
            self._entries[key] = entry
            self._atoms += entry.atoms
        self._entries.move_to_end(key)
        while self._atoms > self._most_atoms and len(self._entries) > 2:
            self._atoms -= self._entries.popitem(last=False)[1].atoms


@lru_cache(maxsize=4096)
def _key(source: Source, content: str) -> str:
    return digest(str(source.path), str(source.model), content)


@lru_cache(maxsize=4)
def _digest_of_version(path: Path, *status: int) -> str:
    """Once for all the models of a file, while its status stays the same."""
    return file_digest(path)


def score_task(task: Task) -> list[Row]:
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


def score_pair(pair: Pair, settings: Settings, structures: StructureCache) -> Row:
    """The pair's row, with its scores or with the reason why it has none."""
    if pair.a.error or pair.b.error:
        return settings.row(pair, {}, " ".join(dict.fromkeys(filter(None, (pair.a.error, pair.b.error)))))
    try:
        with structures.get(pair.a, pair.b) as (a, b):  # already repaired, if that was asked for
            result = compare(a, b, align=settings.options.align, context=settings.options.context)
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

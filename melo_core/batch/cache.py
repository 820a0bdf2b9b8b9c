"""Each structure is read and described once: a worker keeps the latest in memory, and all share the rest on disk."""

import glob
import os
import pickle
import shutil
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from ..analysis.conformers import LoneChain
from ..base.errors import MeloError
from ..structure import Protein
from ..structure.repair import repaired
from .sources import Input, Reader, file_digest

MOST_ATOMS = 1_000_000  # in one worker's memory; about 250 MB
LOCK_POLL_SECONDS = 0.005  # a small part of the time in which a structure is read
MOST_SCRATCH_BYTES = 16 * 2**30
ROW_BYTES = 1024  # a row with every column has about 450
SPARE_BYTES = 256 * 2**20  # for figures, and for workers that store at the same moment


class Unreachable(Exception):
    """A file that the command could read is out of a worker's reach. That is no fault of the pair."""


class InputChanged(Exception):
    """A file no longer has the content whose digest its rows would carry."""


@dataclass(frozen=True)
class Scratch:
    """A run's private folder beside its table. It only saves time, so a worker that cannot use it goes on without."""

    folder: Path
    reserve: int  # bytes of the disk that must stay free

    def has_room(self, size: int = 0) -> bool:
        return shutil.disk_usage(self.folder).free - size > self.reserve

    def load(self, key: str) -> bytes | None:
        try:
            return (self.folder / key).read_bytes()
        except OSError:
            return None

    def store(self, key: str, content: bytes) -> None:
        draft = self.folder / uuid.uuid4().hex  # so that nobody loads half a file
        with suppress(OSError):
            if self.has_room(len(content)):
                draft.write_bytes(content)
                draft.replace(self.folder / key)

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        with ExitStack() as held:
            with suppress(OSError):
                if self.has_room():
                    lock = FileLock(self.folder / f"{key}.lock")
                    held.enter_context(lock.acquire(poll_interval=LOCK_POLL_SECONDS))
            yield


@contextmanager
def scratch_beside(table: Path, rows: int) -> Iterator[Scratch]:
    """A folder that may take half of the room that a table of `rows` leaves.

    Call it as the table's sole writer, since it clears away what killed runs have left.
    """
    prefix = f".{table.name}.melo-scratch-"
    for leftover in table.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    # Workers unpickle from it, so it is new and only its owner can write to it. On Windows, mkdtemp would try for
    # hours in a folder that is closed to us.
    folder = table.with_name(prefix + uuid.uuid4().hex[:8])
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    try:
        free = shutil.disk_usage(folder).free
        allowed = min((free - ROW_BYTES * rows - SPARE_BYTES) // 2, MOST_SCRATCH_BYTES)
        yield Scratch(folder, reserve=free - allowed)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@dataclass
class _Entry:
    protein: Protein | str  # or why it cannot be read
    stored: int = -1  # what `computed` was when the copy on disk was made
    selections: dict[tuple[str, ...], Protein] = field(default_factory=dict)
    lone_chains: dict[tuple[str, ...], LoneChain | None] = field(default_factory=dict)

    @property
    def atoms(self) -> int:
        return 1 if isinstance(self.protein, str) else len(self.protein.atoms)

    @property
    def computed(self) -> int:
        """How many results, such as DSSP's, the protein has gained."""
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
    """The structures of one worker."""

    def __init__(self, scratch: Scratch, repair: bool, most_atoms: int = MOST_ATOMS) -> None:
        self._scratch, self._repair, self._most_atoms = scratch, repair, most_atoms
        self._reader = Reader()
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._atoms = 0

    @contextmanager
    def get(self, *inputs: Input) -> Iterator[list[Protein]]:
        """The proteins of these inputs. The DSSP values that they gain inside the block are kept."""
        by_key = {each.cache_key: each for each in inputs}
        entries: dict[str, _Entry] = {}
        with ExitStack() as locks:
            try:
                for key in sorted(by_key):  # one order for all workers, so that no two wait for each other
                    entry = self._entries.get(key) or self._load(key)
                    if entry is None:
                        locks.enter_context(self._scratch.locked(key))  # others wait until it has been described
                        entry = self._load(key) or self._read(by_key[key])
                    entries[key] = entry
                    self._remember(key, entry)
                yield [entries[each.cache_key].select(each.chains) for each in inputs]
            finally:
                for key, entry in entries.items():
                    if entry.stored != entry.computed:
                        entry.stored = entry.computed
                        self._scratch.store(key, pickle.dumps(entry.protein, pickle.HIGHEST_PROTOCOL))

    def lone_chain(self, wanted: Input) -> LoneChain | None:
        """Described, if the input is one."""
        entry = self._entries.get(wanted.cache_key)
        if entry and wanted.chains in entry.lone_chains:
            self._entries.move_to_end(wanted.cache_key)
            return entry.lone_chains[wanted.chains]
        if wanted.error:
            return None
        chain = None
        with suppress(MeloError), self.get(wanted) as (protein,):
            if chain := LoneChain.of(protein):
                _ = chain.vectors  # here, so that other workers get its DSSP values
        self._entries[wanted.cache_key].lone_chains[wanted.chains] = chain
        return chain

    def _read(self, wanted: Input) -> _Entry:
        assert wanted.source
        self._check_unchanged(wanted.source.path, wanted.content)
        try:
            protein = self._reader.read(wanted.source)
            entry = _Entry(repaired(protein) if self._repair else protein)
        except MeloError as error:
            entry = _Entry(str(error))
        self._check_unchanged(wanted.source.path, wanted.content)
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
            raise InputChanged(f"{path.name} changed during the run. The next run tries it again.")

    def _load(self, key: str) -> _Entry | None:
        pickled = self._scratch.load(key)
        if not pickled:
            return None
        entry = _Entry(pickle.loads(pickled))
        entry.stored = entry.computed
        return entry

    def _remember(self, key: str, entry: _Entry) -> None:
        if key not in self._entries:
            self._entries[key] = entry
            self._atoms += entry.atoms
        self._entries.move_to_end(key)
        while self._atoms > self._most_atoms and len(self._entries) > 2:  # the pair at hand always stays
            _, oldest = self._entries.popitem(last=False)
            self._atoms -= oldest.atoms


@lru_cache(maxsize=4)
def _digest_of_version(path: Path, *status: int) -> str:
    """Once for all the models of a file, while its status stays the same."""
    return file_digest(path)

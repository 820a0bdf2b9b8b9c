"""Keeps structures once they are read and described: the latest in memory, and all on disk for every worker."""

import pickle
import uuid
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from ..errors import MeloError
from ..structure import Protein
from ..structure.repair import repaired
from .locks import in_turn
from .pairs import Side, digest
from .scratch import Scratch
from .sources import Reader, Source

MOST_ATOMS = 1_000_000  # in one worker's memory; about 250 MB


class Unreachable(Exception):
    """A file that the command could read is out of a worker's reach. That is no fault of the pair."""


@dataclass
class Entry:
    protein: Protein | str  # or why it cannot be read
    stored: int = -1  # how many descriptions the copy on disk has
    selections: dict[tuple[str, ...], Protein] = field(default_factory=dict)

    @property
    def atoms(self) -> int:
        return 1 if isinstance(self.protein, str) else len(self.protein.atoms)

    @property
    def dssp_tables(self) -> int:
        return 0 if isinstance(self.protein, str) else len(self.protein.memo)

    def select(self, chains: tuple[str, ...]) -> Protein:
        if isinstance(self.protein, str):
            raise MeloError(self.protein)
        if chains and chains not in self.selections:
            self.selections[chains] = self.protein.select_chains(_as_spelled_in(self.protein, chains))
        return self.selections[chains] if chains else self.protein


class Shelf:
    def __init__(self, scratch: Scratch, repair: bool, most_atoms: int = MOST_ATOMS) -> None:
        self._scratch, self._repair, self._most_atoms = scratch, repair, most_atoms
        self._reader = Reader()
        self._entries: OrderedDict[Source, Entry] = OrderedDict()
        self._atoms = 0

    @contextmanager
    def lend(self, *sides: Side) -> Iterator[list[Protein]]:
        """The proteins of these sides. The DSSP values that they gain while on loan are kept."""
        sources = [side.source for side in sides if side.source]
        with ExitStack() as loans:
            # One order for all workers, so that none waits for another that waits for it.
            ordered = sorted(set(sources), key=lambda source: (str(source.path), source.model))
            entries = {source: loans.enter_context(self._lend(source)) for source in ordered}
            yield [entries[source].select(side.chains) for source, side in zip(sources, sides, strict=True)]

    @contextmanager
    def _lend(self, source: Source) -> Iterator[Entry]:
        with ExitStack() as turn:
            entry = self._entries.get(source) or self._load(source)
            if entry is None:
                # Other workers wait until this one has described it. Without the folder each works alone.
                with suppress(OSError):
                    turn.enter_context(in_turn(self._scratch.folder / f"{_key(source)}.lock"))
                entry = self._load(source) or self._read(source)
            self._remember(source, entry)
            try:
                yield entry
            finally:
                if entry.stored != entry.dssp_tables:
                    self._store(source, entry)

    def _read(self, source: Source) -> Entry:
        try:
            source.path.open("rb").close()
        except OSError as error:
            raise Unreachable(f"{source.path}: {error.strerror}") from None
        try:
            protein = self._reader.read(source)
            return Entry(repaired(protein) if self._repair else protein)
        except MeloError as error:
            return Entry(str(error))

    def _load(self, source: Source) -> Entry | None:
        try:
            entry = Entry(pickle.loads((self._scratch.folder / _key(source)).read_bytes()))
        except OSError:
            return None
        entry.stored = entry.dssp_tables
        return entry

    def _store(self, source: Source, entry: Entry) -> None:
        entry.stored = entry.dssp_tables
        with suppress(OSError):  # the copy only saves time
            if self._scratch.has_room():
                draft = self._scratch.folder / uuid.uuid4().hex
                draft.write_bytes(pickle.dumps(entry.protein, pickle.HIGHEST_PROTOCOL))
                draft.replace(self._scratch.folder / _key(source))

    def _remember(self, source: Source, entry: Entry) -> None:
        if source not in self._entries:
            self._entries[source] = entry
            self._atoms += entry.atoms
        self._entries.move_to_end(source)
        while self._atoms > self._most_atoms and len(self._entries) > 2:
            self._atoms -= self._entries.popitem(last=False)[1].atoms


def _key(source: Source) -> str:
    return digest(str(source.path), str(source.model))


def _as_spelled_in(protein: Protein, chains: Sequence[str]) -> Sequence[str]:
    """A list's chain a stands for A, unless this structure tells its chains apart by case."""
    has_lower_case = any(name != name.upper() for name in protein.chain_names)
    return chains if has_lower_case else [name.upper() for name in chains]

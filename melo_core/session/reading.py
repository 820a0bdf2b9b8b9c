"""From the host's selections and states to proteins, and from residues back to the host's atoms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import Transform, superpose
from ..model.names import parts_named
from ..model.ranges import find_pairs, is_plain_place, join_names, split_places
from ..structure import AtomTable, Protein, join_models
from .commands import Action
from .headers import with_header
from .state import LoadedStructure, Member, NamedResult, Part
from .tracking import Atoms, Objects, TrackedObject

SAMPLE_SIZE = 16  # atoms by which to find where an object has been moved to


@dataclass(frozen=True, eq=False)
class Source:
    """One state of one object, with the serial numbers of the atoms that are selected."""

    tracked: TrackedObject
    state: int
    selected: Ints
    state_word: str = "state"  # in a series a state is a cluster, so the viewer's states are called frames
    name: str = field(init=False)  # as it was when the command started

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", f"{self.tracked.host.name() or ''}{self.suffix}")

    @property
    def suffix(self) -> str:
        """What follows the object's name."""
        return f" {self.state_word} {self.state}" if self.tracked.host.state_count() > 1 else ""

    @classmethod
    def of_member(cls, objects: Objects, member: Member, state: int) -> Source:
        tracked = objects.get(member.handle)
        if not tracked or state > tracked.host.state_count():
            raise MeloError("A structure of the series has been deleted or replaced; compare the states again.")
        return cls(tracked, state, member.serials, "frame")

    def table(self) -> tuple[AtomTable, Ints]:
        """Its atoms, and the serial number of each row."""
        if self.tracked.host.name() is None:
            raise MeloError(f"{self.name} has been deleted; load it again.")
        table, atoms = self.tracked.host.read(self.state)
        serials = self.tracked.note(table, atoms)
        return replace(table, selected=np.isin(serials, self.selected)), serials


@dataclass(frozen=True, eq=False)
class Reading:
    """A protein, and where in the viewer it came from."""

    protein: Protein
    loaded: LoadedStructure

    def tied_to(self, protein: Protein) -> LoadedStructure:
        """The same atoms in another version of the protein, such as a repaired one."""
        read = self.protein
        if protein.keys == read.keys and np.array_equal(protein.atoms.name, read.atoms.name):
            return self.loaded
        residue = _matching(read.keys, protein.keys)
        row = _matching(_atom_keys(read.atoms), _atom_keys(protein.atoms))
        parts = (replace(part, residue=residue[part.residue], row=row[part.row]) for part in self.loaded.parts)
        return replace(self.loaded, parts=tuple(parts))


def every_state(objects: Objects, selection: str, state_word: str = "state") -> list[Source]:
    """Each state of each object that holds selected protein. A morph counts only where nothing else is selected."""
    found = [(objects.track(host), atoms) for host, atoms in objects.viewer.select(selection)]
    found = [each for each in found if each[0].handle not in objects.morphs] or found
    sources = []
    for tracked, atoms in found:
        selected, count = tracked.serials()[atoms], max(tracked.host.state_count(), 1)
        sources += [Source(tracked, state, selected, state_word) for state in range(1, count + 1)]
    return sources


def spans_objects(sources: Sequence[Source]) -> bool:
    return sources[0].tracked is not sources[-1].tracked


def read_state(source: Source) -> Reading:
    table, serials = source.table()
    return _reading([source], [table], [serials])


def read(objects: Objects, selection: str, state: int | None, state_word: str = "state") -> Reading:
    """One structure: the state that is named; otherwise the assembly that its states make up, or the one on show."""
    sources = every_state(objects, selection, state_word)
    if reading := read_if_single(objects, sources, state):
        return reading
    names = [tracked.host.name() or "" for tracked in dict.fromkeys(source.tracked for source in sources)]
    raise MeloError(
        f"The selection {selection!r} spans {len(names)} objects ({', '.join(names[:6])}); narrow it to one, "
        f"or use {objects.viewer.command_text(Action('states'))} to compare several, "
        f"or {objects.viewer.command_text(Action('contrast'))} for two groups."
    )


def read_if_single(objects: Objects, sources: Sequence[Source], state: int | None) -> Reading | None:
    """As `read`, or None where the sources are several structures."""
    first, several = sources[0], spans_objects(sources)
    if several and not objects.viewer.are_models(list(dict.fromkeys(source.tracked.host for source in sources))):
        return None
    if state is not None:
        return read_state(nth_state(sources, state))
    tables: list[tuple[AtomTable, Ints]] = []

    def states() -> Iterator[AtomTable]:
        for source in sources:
            tables.append(source.table())
            yield tables[-1][0]

    if len(sources) > 1 and (joined := join_models(states(), first.name)) is not None:
        return _reading(sources, [joined], [serials for _, serials in tables])
    if several:
        return None
    shown = min(max(first.tracked.host.current_state() or 1, 1), len(sources)) - 1
    table, serials = tables[shown] if shown < len(tables) else sources[shown].table()
    reading = _reading([sources[shown]], [table], [serials])
    return replace(reading, protein=replace(reading.protein, is_default_frame=len(sources) > 1))


def nth_state(sources: Sequence[Source], state: int) -> Source:
    if not 1 <= state <= len(sources):
        existing = "only state 1" if len(sources) == 1 else f"states 1 to {len(sources)}"
        raise MeloError(f"{sources[0].tracked.host.name()} has no state {state}; it has {existing}.")
    return sources[state - 1]


def _reading(sources: Sequence[Source], tables: Sequence[AtomTable], serials: Sequence[Ints]) -> Reading:
    host, state, suffix = sources[0].tracked.host, sources[0].state, sources[0].suffix
    if len(sources) > 1:
        suffix = " assembly" if spans_objects(sources) else ""
    protein = Protein.from_atoms(tables[0], f"{host.name()}{suffix}", cell=host.cell(state))
    if origin := host.origin(state):
        protein = with_header(protein, *origin)
    rows = np.split(np.arange(len(tables[0])), np.cumsum([len(each) for each in serials])[:-1])
    parts = []
    for source, numbers, row in zip(sources, serials, rows, strict=True):
        parts.append(Part(source.tracked.handle, source.state, numbers, protein.residue_of_atom[row], row))
        source.tracked.memory.is_protein[numbers] = protein.residue_of_atom[row] >= 0
    return Reading(protein, LoadedStructure(tuple(parts), host.short_name() + suffix))


def _atom_keys(atoms: AtomTable) -> list[tuple]:
    columns = (atoms.chain, atoms.segment, atoms.number, atoms.insertion, atoms.residue_name, atoms.name)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _matching(old: Sequence[tuple], new: Sequence[tuple]) -> Ints:
    """Where each old key stands among the new ones, or -1. One more entry maps -1 to -1."""
    place = {key: index for index, key in reversed(list(enumerate(new)))}  # built copies repeat the keys
    return np.array([*(place.get(key, -1) for key in old), -1])


def atoms_of_pairs(named: NamedResult, pairs: Ints) -> Atoms:
    """Both residues of each pair."""
    found: Atoms = {}
    for loaded, _, index in named.sides():
        for part in loaded.parts:
            serials = part.serials[np.isin(part.residue, index[pairs])]
            found[part.handle] = np.concatenate([found.get(part.handle, serials[:0]), serials])
    return found


def pairs_of_atoms(named: NamedResult, atoms: Atoms) -> Ints:
    """The pairs that hold any of `atoms`."""
    found: list[Bools] = [
        np.isin(index, part.residue[np.isin(part.serials, atoms[part.handle])])
        for loaded, _, index in named.sides()
        for part in loaded.parts
        if part.handle in atoms
    ]
    return np.flatnonzero(np.any(found, axis=0))


def named_pairs(objects: Objects, named: NamedResult, text: str) -> Ints:
    """The pairs that `text` names: MELO's own places, or else a selection of the host in either structure."""
    assert named.comparison
    try:
        return _own_places(objects, named, text)
    except MeloError as error:
        try:
            selection = objects.viewer.select(text, protein=False)
        except MeloError:
            # Such as S1+pocket. The last word comes off, so that a range keeps the chain of the one before it.
            rest, _, last = text.rpartition("+")
            if not rest:
                raise error from None
            try:
                return np.union1d(named_pairs(objects, named, rest), named_pairs(objects, named, last))
            except MeloError:
                raise error from None
    pairs = pairs_of_atoms(named, objects.serials(selection, named.handles))
    if not len(pairs):
        raise MeloError(
            f"The selection {text!r} holds no paired residue of {named.name}; select some that it compares."
        )
    return pairs


def _own_places(objects: Objects, named: NamedResult, text: str) -> Ints:
    """As `find_pairs`, but a selection in these structures goes before a region or landmark of its name."""
    result = named.comparison
    assert result
    words = split_places(text, result.a.chain_names)
    selected, others = [], []
    for word in join_names(words, [region.name for region in result.regions]):
        pairs = np.zeros(0, int)
        if parts_named(result.regions, word) and not is_plain_place(result, word):
            with suppress(MeloError):
                selection = objects.viewer.select(word, protein=False)
                pairs = pairs_of_atoms(named, objects.serials(selection, named.handles))
        if len(pairs):
            selected.append(pairs)
        else:
            others.append(word)
    return np.unique(np.concatenate([*selected, find_pairs(result, "+".join(others))]))


def positions(objects: Objects, loaded: LoadedStructure, rows: Ints) -> Floats:
    """(n, 3) where rows of a protein's atoms are now; NaN for any that is gone."""
    points = np.full((len(rows), 3), np.nan)
    for part in loaded.parts:
        if tracked := objects.get(part.handle):
            serial_of_row = np.full(max(part.row.max(), rows.max(initial=0)) + 2, -1)
            serial_of_row[part.row] = part.serials
            serials = serial_of_row[rows]
            points[serials >= 0] = tracked.positions(serials[serials >= 0], part.state)
    return points


def spread(count: int) -> Ints:
    """Up to SAMPLE_SIZE evenly spaced indices."""
    return np.unique(np.linspace(0, count - 1, SAMPLE_SIZE).astype(int))


def motion_between(before: Floats, now: Floats) -> Transform | None:
    """The rigid motion of (n, 3) points, passing over NaN. None if too few are left."""
    present = np.isfinite(before + now).all(axis=1)
    return superpose(before[present], now[present]) if present.sum() >= 3 else None


def placement(objects: Objects, named: NamedResult, side: int) -> Transform | None:
    """How the first (0) or second (1) structure has moved since it was read. None once it is gone."""
    result = named.comparison
    assert result
    loaded, protein, index = list(named.sides())[side]
    # One chain, since another may have been scored in a different periodic image.
    core = index[result.segments[0].indices]
    if protein.is_assembly:  # of which the viewer may have only a part
        held = np.concatenate([part.residue for part in loaded.parts])
        core = np.intersect1d(core if np.isin(core, held).any() else index, held)
    residues = core[protein.chain[core] == np.bincount(protein.chain[core]).argmax()]
    return motion_between(protein.ca[residues], positions(objects, loaded, protein.ca_rows[residues]))

"""Follows the viewer's objects through edits, and remembers what MELO's styles cover, so the user gets it back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..structure import AtomTable
from ..structure.trace import TRACE_NAMES
from .viewer import UNTOUCHED, HostObject, Selection, Style, Viewer

PAINT, HIGHLIGHT = "paint", "highlight"  # the layers; saved sessions hold these words
Atoms = dict[str, Ints]  # serial numbers, by handle
_NO_ATOM = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class Layer:
    """For each serial number, the value that we gave a property and the one beneath it."""

    ours: Ints
    beneath: Ints


@dataclass(frozen=True, eq=False)
class Memory:
    """All that is known about an object's atoms, by serial number. It is stored in sessions."""

    is_ca: Bools = field(default_factory=lambda: np.zeros(0, bool))
    is_protein: Bools = field(default_factory=lambda: np.zeros(0, bool))
    keeps_color: Bools = field(default_factory=lambda: np.zeros(0, bool))
    labels: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # digests, as last read
    layers: dict[tuple[str, str], Layer] = field(default_factory=dict)  # by layer and property


class TrackedObject:
    """Gives each atom of an object a serial number for good. Indices shift when atoms are added, removed or sorted."""

    def __init__(self, host: HostObject) -> None:
        self.host, self.handle = host, host.handle
        self.memory = Memory()
        self._ids: Ints = np.zeros(0, np.int64)  # by serial number
        self._present: tuple[Ints, Ints] = (self._ids, self._ids)

    @property
    def size(self) -> int:
        """How many serial numbers there are."""
        return len(self._ids)

    def serials(self) -> Ints:
        """The serial number of each present atom."""
        ids = self.host.atom_ids()
        if not np.array_equal(ids, self._present[0]):
            self._ids = np.concatenate([self._ids, ids[~np.isin(ids, self._ids)]])
            order = np.argsort(self._ids)
            self._present = ids, order[np.searchsorted(self._ids, ids, sorter=order)]
            self._grow()
        return self._present[1]

    def atoms(self, serials: Ints) -> Ints:
        """The present index of each of these atoms, or -1."""
        present = self.serials()
        index = np.full(self.size, -1)
        index[present] = np.arange(len(present))
        return index[serials]

    def positions(self, serials: Ints, state: int) -> Floats:
        """(n, 3) where these atoms are now; NaN for any that is gone."""
        return np.vstack([self.host.coordinates(state), np.full(3, np.nan)])[self.atoms(serials)]

    def note(self, table: AtomTable, atoms: Ints) -> Ints:
        """Learn what the atoms of a fresh reading are. Returns their serial numbers."""
        serials = self.serials()[atoms]
        self.memory.is_ca[serials] = np.isin(table.name, [*TRACE_NAMES, "P"])
        # By name, since files get elements wrong.
        self.memory.keeps_color[serials] = np.isin(table.name.astype("U1"), list("NOSH123"))
        self.memory.labels[serials] = _digests(table)
        return serials

    def adopt(self, memory: Memory, serials: Ints) -> None:
        """Go on from a saved session, in which the present atoms had `serials`."""
        ids = self.host.atom_ids()
        if len(ids) != len(serials):  # edited, and saved again where MELO was absent
            table, atoms = self.host.read(1)
            known = dict(zip(memory.labels[serials].tolist(), serials.tolist(), strict=True))
            serials = np.full(len(ids), -1)
            for atom, label in zip(atoms.tolist(), _digests(table).tolist(), strict=True):
                serials[atom] = known.pop(label, serials[atom])
        self._ids = np.full(len(memory.is_ca), _NO_ATOM)
        self._ids[serials[serials >= 0]] = ids[serials >= 0]
        self.memory, self._present = memory, (ids[:0], serials[:0])

    def apply(self, styles: Mapping[str, Style | None], force: bool = False) -> None:
        """Replace the highlight, and the paint beneath it if `styles` has one. What the user set since stays.

        A property is left alone where it is wanted as before, unless `force`.
        """
        serials, layers = self.serials(), self.memory.layers
        wanted = {
            (layer, name): values
            for layer in (PAINT, HIGHLIGHT)
            if (style := styles.get(layer))
            for name, values in self.host.properties(self._present_style(style, serials)).items()
            if np.any(values != UNTOUCHED)
        }
        for name in dict.fromkeys(name for layer, name in (*layers, *wanted) if layer in styles):
            ours = ((layers.get((layer, name)), wanted.get((layer, name))) for layer in styles)
            if not force and all(_is_unchanged(old, new, serials) for old, new in ours):
                continue
            values = before = self.host.get(name)
            for layer in (HIGHLIGHT, PAINT):
                if layer in styles and (old := layers.pop((layer, name), None)):
                    values = np.where(values == old.ours[serials], old.beneath[serials], values)
            for layer in (PAINT, HIGHLIGHT):
                if (own := wanted.get((layer, name))) is not None:
                    new = layers[layer, name] = Layer(*np.full((2, self.size), UNTOUCHED))
                    new.ours[serials], new.beneath[serials] = own, values
                    values = np.where(own != UNTOUCHED, own, values)
            if (changed := values != before).any():
                self.host.put(name, values, changed)

    def restore_copy(self, copy: HostObject) -> None:
        """Take MELO's styles off an object that the host has just copied from this one."""
        serials = self.serials()
        for (_, name), layer in sorted(self.memory.layers.items(), key=lambda each: each[0][0] != HIGHLIGHT):
            if (is_ours := (values := copy.get(name)) == layer.ours[serials]).any():
                copy.put(name, np.where(is_ours, layer.beneath[serials], values), is_ours)

    def _present_style(self, style: Style, serials: Ints) -> Style:
        def present(values: np.ndarray, default: int | bool) -> np.ndarray:
            return _padded(values, self.size, default)[serials]

        return Style(
            np.where(self.memory.keeps_color[serials], UNTOUCHED, present(style.color, UNTOUCHED)),
            present(style.ghost, UNTOUCHED),
            present(style.sticks, False),
            present(style.hidden, False),
            self.memory.is_ca[serials],
            style.all_states,
            style.held_state,
            None if style.location is None else present(style.location, UNTOUCHED),
        )

    def _grow(self) -> None:
        count, old = self.size, self.memory
        layers = {
            key: Layer(_padded(layer.ours, count, UNTOUCHED), _padded(layer.beneath, count, UNTOUCHED))
            for key, layer in old.layers.items()
        }
        self.memory = Memory(
            is_ca=_padded(old.is_ca, count, False),
            is_protein=_padded(old.is_protein, count, False),
            keeps_color=_padded(old.keeps_color, count, False),
            labels=_padded(old.labels, count, 0),
            layers=layers,
        )


class Objects:
    """The objects that have been read, by handle."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.tracked: dict[str, TrackedObject] = {}
        self.deleted: dict[str, int] = {}  # with the count of serial numbers, which results may still hold
        self.morphs: set[str] = set()  # the handles of MELO's own objects
        self.files: set[Path] = set()  # that they came from; no output may replace one

    def track(self, host: HostObject) -> TrackedObject:
        if host.handle not in self.tracked:
            self.add(TrackedObject(host))
        return self.tracked[host.handle]

    def add(self, tracked: TrackedObject) -> None:
        self.tracked[tracked.handle] = tracked
        self.deleted.pop(tracked.handle, None)
        if origin := tracked.host.origin(1):
            self.files.add(origin[0])

    def get(self, handle: str) -> TrackedObject | None:
        """None once the object is deleted."""
        tracked = self.tracked.get(handle)
        return tracked if tracked and tracked.host.name() is not None else None

    def forget_deleted(self) -> None:
        self.deleted |= {handle: each.size for handle, each in self.tracked.items() if each.host.name() is None}
        self.tracked = {handle: each for handle, each in self.tracked.items() if handle not in self.deleted}

    def blank_style(self, handle: str) -> Style:
        """A style that changes nothing, by serial number."""
        size = self.tracked[handle].size if handle in self.tracked else self.deleted[handle]
        untouched, unset = np.full((2, size), UNTOUCHED), np.zeros((3, size), bool)
        return Style(untouched[0], untouched[1], unset[0], unset[1], unset[2], all_states=False)

    def selection(self, atoms: Atoms) -> Selection:
        """Those of these atoms that still exist."""
        found = ((tracked, serials) for handle, serials in atoms.items() if (tracked := self.get(handle)))
        present = ((tracked.host, np.unique(tracked.atoms(serials))) for tracked, serials in found)
        return [(host, index[index >= 0]) for host, index in present if np.any(index >= 0)]

    def serials(self, selection: Selection, handles: Iterable[str]) -> Atoms:
        """The selected atoms of some of the objects that have been read."""
        chosen = {id(host): atoms for host, atoms in selection}
        tracked = (self.tracked[handle] for handle in handles if handle in self.tracked)
        return {each.handle: each.serials()[chosen[id(each.host)]] for each in tracked if id(each.host) in chosen}


def _is_unchanged(old: Layer | None, new: Ints | None, serials: Ints) -> bool:
    if old is None or new is None:
        return old is None and new is None
    return np.array_equal(old.ours[serials], new)


def _padded(values: np.ndarray, count: int, default: int | bool) -> np.ndarray:
    return np.concatenate([values, np.full(count - len(values), default, values.dtype)])


def _digests(table: AtomTable) -> Ints:
    """One number for each atom's chain, residue and name."""
    columns = (table.chain, table.insertion, table.residue_name, table.name)
    letters = np.hstack([column.astype("U4").view(np.uint32).reshape(-1, 4) for column in columns])
    return np.column_stack([table.number, letters]) @ np.int64(1_000_003) ** np.arange(17)  # wraps around

"""Follows one PyMOL object through renaming and editing, and holds the colours that ours cover."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from melo_core.arrays import Ints, repeats
from melo_core.session.layers import HIGHLIGHT, PAINT, UNTOUCHED, Layer, recolored
from melo_core.session.storage import pack, unpack
from melo_core.structure import ResidueKey, group_atoms

from .overrides import Overrides
from .reading import Atoms, exactly, read_atoms

DIRECT_COLOR = 0x40000000  # marks a colour index as 0xRRGGBB
SPANS_PER_WORD = 40  # PyMOL limits the length of a word in a selection


class Tracked:
    """Arrays have one entry per atom, in PyMOL's order.

    The handle is a hidden selection of the object's atoms, which PyMOL keeps through renaming and sessions.
    """

    def __init__(self, cmd: Any, handle: str) -> None:
        self._cmd, self.handle = cmd, handle
        self.last_name: str | None = None  # asking PyMOL costs a pass over all its atoms
        self._ids: list[int] = []
        self._identities: list[tuple] = []
        self._keys: list[ResidueKey] | None = None
        self._residue_index: dict[ResidueKey, int] = {}
        self._residue_of_atom: Ints = np.zeros(0, int)
        self._is_ca = np.zeros(0, bool)
        self._layers = {PAINT: Layer.empty(0), HIGHLIGHT: Layer.empty(0)}
        self._overrides = Overrides(cmd)

    @classmethod
    def start(cls, cmd: Any, name: str) -> "Tracked":
        tracked = cls(cmd, f"_melo_{uuid.uuid4().hex[:12]}")
        cmd.select(tracked.handle, exactly(name), enable=0)
        return tracked

    @property
    def name(self) -> str | None:
        names = self._cmd.get_object_list(f"first ?{self.handle}")
        self.last_name = names[0] if names else None
        return self.last_name

    def note(self, atoms: Atoms) -> None:
        """Learn which atoms make up each residue, from a fresh reading."""
        self._follow_edits()
        grouping = group_atoms(atoms.table)
        # Another state may hold other residues, so earlier ones are kept.
        for key in grouping.keys:
            self._residue_index.setdefault(key, len(self._residue_index))
        self._keys = list(self._residue_index)
        residues = np.array([*(self._residue_index[key] for key in grouping.keys), -1])
        self._residue_of_atom[atoms.index] = residues[grouping.residue_of_atom]
        self._is_ca[atoms.index] = atoms.table.name == "CA"

    def ca_atoms(self, residues: Iterable[ResidueKey]) -> list[int | None]:
        self._refresh()
        atoms = np.flatnonzero(self._is_ca)[::-1]
        first_ca = dict(zip(self._residue_of_atom[atoms].tolist(), atoms.tolist(), strict=True))
        return [first_ca.get(self._residue_index.get(key, -2)) for key in residues]

    def residues_of(self, atoms: Ints) -> list[ResidueKey]:
        keys = self._refresh()
        return [keys[residue] for residue in np.unique(self._residue_of_atom[atoms]).tolist() if residue >= 0]

    def selections(self, groups: Sequence[Iterable[ResidueKey]]) -> list[str]:
        """A selection for each group of residues. The object must exist."""
        keys = self._refresh()
        whole, expressions = exactly(self.last_name or ""), []
        for group in groups:
            chosen = np.zeros(len(keys) + 1, dtype=bool)
            chosen[[self._residue_index[key] for key in group if key in self._residue_index]] = True
            edges = np.flatnonzero(np.diff(chosen[self._residue_of_atom], prepend=False, append=False))
            spans = [f"{start + 1}-{stop}" for start, stop in edges.reshape(-1, 2).tolist()]
            lists = ["+".join(spans[at : at + SPANS_PER_WORD]) for at in range(0, len(spans), SPANS_PER_WORD)]
            expressions.append(f"({whole} and (index {' or index '.join(lists)}))" if lists else "none")
        return expressions

    def recolor(self, layer: str, colors: Mapping[ResidueKey, int], restore: bool = False) -> None:
        """End the highlight, take off all paint if `restore`, and add `colors` to a layer."""
        is_clean = self._layers[HIGHLIGHT].is_empty and (not restore or self._layers[PAINT].is_empty)
        if (is_clean and not colors) or (name := self.name) is None:
            return
        wanted = self._per_atom({key: DIRECT_COLOR | color for key, color in colors.items()})
        before: list[int] = []
        self._cmd.iterate(exactly(name), "keep(color)", space={"keep": before.append})
        after = recolored(self._layers, np.array(before), {layer: wanted}, restore)
        self._cmd.alter(exactly(name), "color = take()", space={"take": iter(after.tolist()).__next__})
        covered = np.logical_or(*(each.ours != UNTOUCHED for each in self._layers.values()))
        self._overrides.lift(exactly(name), covered)
        self._cmd.recolor(exactly(name))

    def snapshot(self) -> dict[str, Any]:
        self._follow_edits()
        arrays = {
            f"{name} {part}": getattr(layer, part)
            for name, layer in self._layers.items()
            for part in ("ours", "beneath")
        }
        return {"handle": self.handle, "layers": pack(arrays | self._overrides.arrays())}

    @classmethod
    def restore(cls, cmd: Any, record: dict[str, Any]) -> "Tracked":
        tracked, arrays = cls(cmd, record["handle"]), unpack(record["layers"])
        if tracked.name:
            tracked._follow_edits()
            if len(arrays[f"{PAINT} ours"]) == len(tracked._ids):  # a partial session may hold fewer atoms
                tracked._layers = {
                    name: Layer(arrays[f"{name} ours"], arrays[f"{name} beneath"]) for name in tracked._layers
                }
                tracked._overrides.restore(arrays)
        return tracked

    def _per_atom(self, values: Mapping[ResidueKey, int]) -> Ints:
        by_residue = [values.get(key, UNTOUCHED) for key in self._refresh()]
        return np.array([*by_residue, UNTOUCHED])[self._residue_of_atom]

    def _refresh(self) -> list[ResidueKey]:
        self._follow_edits()
        if self._keys is None and (name := self.name):  # restored from a session, and not read since
            self.note(read_atoms(self._cmd, name, 1))
        return self._keys or []

    def _follow_edits(self) -> None:
        """Indices shift when atoms are added, removed or sorted, so find each atom again by what stays."""
        whole = exactly(self.name or "")
        if (ids := self._cmd.identify(whole)) == self._ids:
            return
        rows: list[tuple] = []
        self._cmd.iterate(whole, "keep((ID, rank, name))", space={"keep": rows.append})
        identities = list(zip(rows, repeats(rows), strict=True))
        earlier = {identity: index for index, identity in enumerate(self._identities)}
        moved = np.array([earlier.get(identity, -1) for identity in identities], dtype=int)
        self._ids, self._identities = ids, identities
        self._residue_of_atom = np.append(self._residue_of_atom, -1)[moved]
        self._is_ca = np.append(self._is_ca, False)[moved]
        self._layers = {name: layer.reordered(moved) for name, layer in self._layers.items()}
        self._overrides.reorder(moved)

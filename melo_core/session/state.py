"""The results on show, tied to the viewer's objects."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..options import Options
from ..results import Comparison
from ..results.series import Series
from ..structure import ResidueKey
from .viewer import Attributes, LoadedStructure, Residues, Source


@dataclass(frozen=True, eq=False)
class DisplayedResult:
    result: Comparison
    a: LoadedStructure
    b: LoadedStructure

    def sides(self, part: Comparison | None = None) -> Iterator[tuple[LoadedStructure, Ints]]:
        """Each structure with its paired residues; `part` is one of the copies."""
        pairing = (part or self.result).pairing
        yield self.a, pairing.index_a
        yield self.b, pairing.index_b

    def residues(self, pairs: Ints) -> Residues:
        """Both residues of each pair."""
        found: Residues = {}
        for placed, index in self.sides():
            found.setdefault(placed.handle, []).extend(keys_of(placed, index[pairs]))
        return found

    def pairs(self, residues: Residues) -> Ints:
        """The pairs that hold any of `residues`."""
        found = np.zeros(self.result.pairs, dtype=bool)
        for placed, index in self.sides():
            if wanted := set(residues.get(placed.handle, ())):
                found |= [key in wanted for key in keys_of(placed, index)]
        return np.flatnonzero(found)

    def attributes(self) -> Attributes:
        """melo_c, melo_sps and melo_segment of every selected residue."""
        blank = dict.fromkeys(["melo_c", "melo_sps", "melo_segment"])
        found: Attributes = {}
        for placed in (self.a, self.b):
            found.setdefault(placed.handle, {}).update(dict.fromkeys(selected_keys(placed), blank))
        for part in (*self.result.copies, self.result):
            values = [
                {"melo_c": None if np.isnan(c) else c, "melo_sps": sps, "melo_segment": part.segments[segment].name}
                for c, sps, segment in zip(part.c.tolist(), part.residue_sps.tolist(), part.segment_of, strict=True)
            ]
            for placed, index in self.sides(part):
                found[placed.handle].update(zip(keys_of(placed, index), values, strict=True))
        return found


@dataclass(frozen=True, eq=False)
class DisplayedSeries:
    series: Series
    frames: tuple[Source, ...]
    reference: Source
    options: Options
    # For each object, the residue of the reference that each of its residues pairs with, or -1.
    members: dict[str, dict[ResidueKey, int]]


def keys_of(placed: LoadedStructure, residues: Ints) -> list[ResidueKey]:
    keys = placed.protein.keys
    return [keys[residue] for residue in residues.tolist()]


def selected_keys(placed: LoadedStructure) -> list[ResidueKey]:
    return keys_of(placed, np.flatnonzero(placed.protein.selected))

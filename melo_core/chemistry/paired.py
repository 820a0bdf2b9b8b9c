"""The atoms of the paired residues in both structures, side by side, and the molecules that are bound to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import Transform
from ..base.lazy import lazy
from ..dssp import accessible_areas
from ..segments import Segment
from ..structure import Protein
from ..structure.names import STANDARD_NAMES
from .locations import has_location, side_chain_locations
from .molecules import Molecule, find_molecules
from .residues import CB, FLIPPED, LETTERS, NAMES, C, O, codes_of, columns_of, observed_rows
from .sites import Bound, Site, bind, match_sites

LONGEST_PEPTIDE = 30  # residues; a longer chain without a partner is a subunit, not a ligand


@dataclass(frozen=True, eq=False)
class StructureAtoms:
    """One structure's half of the residue pairs. Arrays have one row per pair and one column per atom."""

    protein: Protein
    index: Ints

    @lazy
    def _layout(self) -> tuple[Ints, Ints]:
        codes = codes_of(self.protein.letters)
        return codes, columns_of(self.protein, codes)

    @lazy
    def codes(self) -> Ints:
        return self._layout[0][self.index]

    @lazy
    def rows(self) -> Ints:
        """(pairs, 15) rows of the protein's `atoms`; -1 for an atom that was not observed."""
        return observed_rows(self.protein, *self._layout)[self.index]

    @lazy
    def xyz(self) -> Floats:
        """(pairs, 15, 3) positions in Å; NaN for an atom that was not observed."""
        return np.vstack([self.protein.atoms.xyz, np.full(3, np.nan)]).take(self.rows, axis=0)

    @lazy
    def pair_of_residue(self) -> Ints:
        pair = np.full(len(self.protein), -1)
        pair[self.index] = np.arange(len(self.index))
        return pair

    @lazy
    def tree(self) -> cKDTree:
        """All heavy atoms of the protein."""
        return cKDTree(self.protein.heavy.xyz, balanced_tree=False, compact_nodes=False)

    @lazy
    def detail(self) -> str:
        """What most residues have: "side chains", only a "backbone", or only "Cα"."""
        has_gamma = self.rows[NAMES[self.codes, CB + 1] != "", CB + 1] >= 0
        if len(has_gamma) and has_gamma.mean() > 0.5:
            return "side chains"
        return "backbone" if np.mean(self.rows[:, O] >= 0) > 0.5 else "Cα"

    @lazy
    def is_bare(self) -> bool:
        """Whether it holds nothing but protein, as predicted models and files cut down for analysis do."""
        return bool(self.protein.residue_of_atom.min() >= 0)

    @lazy
    def bound(self) -> list[Bound]:
        """The molecules near the paired residues."""
        protein = self.protein
        compared = np.bincount(protein.chain, self.pair_of_residue >= 0)[protein.chain] > 0
        molecules = self._molecules(compared)
        if not molecules:
            return []
        return bind(molecules, protein, self.tree, self.pair_of_residue, compared, self.detail)

    def _molecules(self, compared: Bools) -> list[Molecule]:
        protein, heavy = self.protein, self.protein.heavy
        codes, columns = self._layout
        unknown = np.flatnonzero((columns < 0) & (codes != LETTERS.index("X"))[heavy.residue] & compared[heavy.residue])
        standard = set(STANDARD_NAMES.values())
        extra = [heavy.row[atom] for atom in unknown if protein.keys[heavy.residue[atom]].name not in standard]
        is_peptide = (np.bincount(protein.chain) <= LONGEST_PEPTIDE)[protein.chain] & ~compared
        chain = protein.chain[heavy.residue]
        peptides = [np.sort(heavy.row[chain == index]) for index in np.unique(protein.chain[is_peptide])]
        return find_molecules(protein, np.array(extra, dtype=int), peptides)

    def name(self, pair: int) -> str:
        """The amino acid of one pair, such as "Tyr"."""
        letter = LETTERS[self.codes.item(pair)]
        return STANDARD_NAMES[letter].title() if letter != "X" else self.protein.keys[self.index[pair]].name

    def atoms_of(self, pairs: Sequence[int]) -> tuple[int, ...]:
        """The rows of the atoms of some pairs."""
        rows, starts = self._rows_in_turn
        found: list[int] = []
        for pair in pairs:
            found += rows[starts[pair] : starts[pair + 1]]
        return tuple(found)

    @lazy
    def _rows_in_turn(self) -> tuple[list[int], list[int]]:
        """All rows, and where those of each pair start. Lists, since each changed contact takes a few."""
        is_there = self.rows >= 0
        return self.rows[is_there].tolist(), [0, *np.cumsum(is_there.sum(axis=1)).tolist()]


@dataclass(frozen=True, eq=False)
class PairedAtoms:
    """Two proteins and their residue pairs. It costs nothing to make, and keeps what is computed from it.

    Attributes
    ----------
    index_a, index_b : (pairs,) arrays
        The paired residues of `a` and `b`.
    segments
        The segments of those pairs, with the part that is held still first.
    superposition
        Puts that part of `a` on `b`.
    """

    a: Protein
    b: Protein
    index_a: Ints
    index_b: Ints
    segments: Sequence[Segment]
    superposition: Transform

    def __len__(self) -> int:
        return len(self.index_a)

    @lazy
    def sides(self) -> tuple[StructureAtoms, StructureAtoms]:
        return StructureAtoms(self.a, self.index_a), StructureAtoms(self.b, self.index_b)

    @lazy
    def labels(self) -> list[str]:
        return self.a.labels[self.index_a].tolist()

    @lazy
    def names(self) -> tuple[str, str]:
        """What sentences call the two structures."""
        same = self.a.name == self.b.name
        return ("the first structure", "the second structure") if same else (self.a.name, self.b.name)

    @lazy
    def chain(self) -> Ints:
        """Each pair's chain in the first structure."""
        return self.a.chain[self.index_a]

    @lazy
    def segment(self) -> Ints:
        """Each pair's index into `segments`."""
        owner = np.zeros(len(self), dtype=int)
        for index, segment in enumerate(self.segments):
            owner[segment.indices] = index
        return owner

    @lazy
    def is_mutated(self) -> Bools:
        return self.sides[0].codes != self.sides[1].codes

    @lazy
    def shared(self) -> Bools:
        """(pairs, 15) atoms that both structures have. One of two equivalent atoms could be either, so it is not."""
        first, second = self.sides
        shared = (first.rows >= 0) & (second.rows >= 0)
        shared[self.is_mutated, CB:] = False
        return shared & np.take_along_axis(shared, FLIPPED[first.codes], axis=1)

    @lazy
    def trades_places(self) -> Bools:
        """The side chains whose main locations differ, although each structure has the other's as a lesser one."""
        first, second = self.sides
        found = np.zeros(len(self), dtype=bool)
        candidates = self.shared[:, : C + 1].all(axis=1) & ~self.is_mutated
        for side in self.sides:
            candidates &= ((side.protein.atoms.altloc[side.rows] != "") & (side.rows >= 0))[:, CB:].any(axis=1)
        pairs = np.flatnonzero(candidates)
        if not len(pairs):
            return found
        in_a, in_b = (side_chain_locations(side.protein, side.index[pairs], side.xyz[pairs]) for side in self.sides)
        for at, pair in enumerate(pairs.tolist()):
            main_a, main_b, code = first.xyz[pair], second.xyz[pair], first.codes.item(pair)
            is_in_both = has_location(in_a[at], main_b, code) and has_location(in_b[at], main_a, code)
            found[pair] = is_in_both and not has_location(main_a[None], main_b, code)
        return found

    @property
    def has_side_chains(self) -> bool:
        return all(side.detail == "side chains" for side in self.sides)

    @lazy
    def sites(self) -> list[Site]:
        """The molecules bound to these residues, each with its counterpart in the other structure."""
        first, second = self.sides
        ca = self.a.ca[self.index_a], self.b.ca[self.index_b]
        return match_sites((self.a, self.b), first.bound, second.bound, ca, self.superposition)

    @lazy
    def areas(self) -> tuple[Floats, Floats]:
        """(pairs, 15) exposed areas in Å² in each structure, of the shared atoms alone, so that like meets like."""
        areas = np.zeros((2, *self.shared.shape))
        for own, side in zip(areas, self.sides, strict=True):
            names = NAMES[side.codes][self.shared]
            own[self.shared] = accessible_areas(side.xyz[self.shared], names)
        return areas[0], areas[1]

    def residue(self, pair: int) -> str:
        """One pair as sentences name it: "Tyr A:42"."""
        return f"{self.sides[0].name(pair)} {self.labels[pair]}"

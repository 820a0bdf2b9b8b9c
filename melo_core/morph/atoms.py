"""The heavy atoms that both structures have, matched by name, and their bonds: what a morph can move."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, Strings, run_starts
from ..base.geometry import distances
from ..chemistry.molecules import LONGEST_BOND, covalent_bonds, element_of, is_metal
from ..chemistry.paired import PairedAtoms, StructureAtoms
from ..chemistry.residues import ALIASES
from ..structure.trace import TRACE_ATOM

FALSE_BONDS = 0.04  # of a ligand's bonds; in old models, some atoms are too close without being bonded
LARGEST_STRAIN = 0.6  # Å by which a bond's length may differ between the structures
_OF_EVERY_RESIDUE = ("N", "CA", "C", "O", "OXT", "CB")


@dataclass(frozen=True, eq=False)
class SharedAtoms:
    """One entry of each array per atom, in the first structure's order.

    Attributes
    ----------
    start, end : (atoms, 3) arrays
        Positions in Å in the first structure, superposed, and in the second.
    pair, carrier
        The residue pair that each atom belongs to (-1 in ligands), and the one that it moves with.
    residue
        A number for each residue, also of ligands.
    ca : (pairs,) array
        The position of each pair's Cα among the atoms.
    bonds, breaking : (k, 2) arrays
        The bonds of both structures, those to metals included, and the bonds that only one has.
    """

    rows_a: Ints
    names: Strings
    is_metal: Bools
    start: Floats
    end: Floats
    pair: Ints
    carrier: Ints
    residue: Ints
    ca: Ints
    bonds: Ints
    breaking: Ints

    def lengths(self, pairs: Ints) -> Floats:
        """(2, k) distances in Å of (k, 2) atoms, at the start and at the end."""
        return np.stack([distances(*xyz[pairs.T]) for xyz in (self.start, self.end)])


def shared_atoms(paired: PairedAtoms) -> SharedAtoms:
    """The atoms of the paired residues, and of the molecules that both structures have in the same place."""
    parts = [_protein_atoms(paired), *_ligand_atoms(paired)]
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    rows_a, rows_b, names, elements, pair, carrier = (column[order] for column in columns)
    table = paired.a.atoms
    start, end = paired.superposition.apply(table.xyz[rows_a]), paired.b.atoms.xyz[rows_b]
    metals = np.array([is_metal(element) for element in elements.tolist()])
    found = [covalent_bonds(xyz, elements) for xyz in (start, end)]
    bonds = np.unique(np.concatenate(found), axis=0)
    holds = _is_short(bonds, start, end)
    coordination = _coordination(start, metals, elements)
    hetero = np.cumsum(run_starts(*(column[rows_a] for column in (table.chain, table.number, table.residue_name))))
    ca = np.flatnonzero((names == TRACE_ATOM) & (pair >= 0))
    return SharedAtoms(
        rows_a=rows_a,
        names=names,
        is_metal=metals,
        start=start,
        end=end,
        pair=pair,
        carrier=carrier,
        residue=np.where(pair >= 0, pair, len(paired) + hetero),
        ca=ca[np.argsort(pair[ca])],
        bonds=np.concatenate([bonds[holds], coordination[_is_short(coordination, start, end)]]),
        breaking=bonds[~holds],
    )


def _is_short(bonds: Ints, start: Floats, end: Floats) -> Bools:
    """Whether a bond of one structure is at most strained in the other; atoms two bonds apart are farther."""
    before, after = distances(*start[bonds.T]), distances(*end[bonds.T])
    return np.abs(after - before) < LARGEST_STRAIN


def _coordination(xyz: Floats, metals: Bools, elements: Strings) -> Ints:
    centres, partners = np.flatnonzero(metals), np.flatnonzero(np.isin(elements, ["N", "O", "S"]))
    near = cKDTree(xyz[centres]).sparse_distance_matrix(cKDTree(xyz[partners]), LONGEST_BOND, output_type="ndarray")
    return np.column_stack([centres[near["i"]], partners[near["j"]]])


def _protein_atoms(paired: PairedAtoms) -> tuple[np.ndarray, ...]:
    first, second = (_rows_by_name(side) for side in paired.sides)
    is_mutated, cut = paired.is_mutated.tolist(), _cut_pairs(paired)
    keys = [
        (pair, name)
        for pair, name in first
        if (pair, name) in second
        and (name in _OF_EVERY_RESIDUE or not is_mutated[pair])
        and (name != "N" or pair not in cut)
    ]
    pair, names = (np.array(column) for column in zip(*keys, strict=True))
    rows_a, rows_b = (np.array([rows[key] for key in keys]) for rows in (first, second))
    elements = np.array([element_of(name) for name in paired.a.atoms.name[rows_a].tolist()])
    return rows_a, rows_b, names, elements, pair, pair


def _rows_by_name(side: StructureAtoms) -> dict[tuple[int, str], int]:
    protein, heavy = side.protein, side.protein.heavy
    pairs, letters = side.pair_of_residue[heavy.residue].tolist(), protein.letters[heavy.residue].tolist()
    columns = zip(pairs, letters, heavy.name.tolist(), heavy.row.tolist(), strict=True)
    return {(pair, ALIASES.get((letter, name), name)): row for pair, letter, name, row in columns if pair >= 0}


def _cut_pairs(paired: PairedAtoms) -> set[int]:
    """The pairs that follow an insertion or a cut of the second structure. Their N would stretch a peptide bond."""
    before, after = (
        distances(protein.backbone[index[:-1], 2], protein.backbone[index[1:], 0])
        for protein, index in ((paired.a, paired.index_a), (paired.b, paired.index_b))
    )
    return set((np.flatnonzero((before < LONGEST_BOND) & (after > LONGEST_BOND + 0.4)) + 1).tolist())


def _ligand_atoms(paired: PairedAtoms) -> list[tuple[np.ndarray, ...]]:
    """Buffer is left out, and so is a molecule whose atoms cannot be matched so that its bonds hold."""
    parts: list[tuple[np.ndarray, ...]] = []
    for site in paired.sites:
        if not (site.a and site.b and site.match) or site.kind in ("buffer", "modification"):
            continue
        first, second = site.a.molecule, site.b.molecule
        own, other = site.match
        start, end, elements = first.xyz[own], second.xyz[other], first.elements[own]
        holds = _is_short(covalent_bonds(start, elements), start, end)
        if len(own) and np.sum(~holds) <= FALSE_BONDS * len(holds):
            lining = np.bincount(paired.segment[site.pocket]).argmax()
            carrier = next(pair for pair in site.pocket if paired.segment[pair] == lining)
            pairs = np.full(len(own), -1), np.full(len(own), carrier)
            parts.append((first.rows[own], second.rows[other], paired.a.atoms.name[first.rows[own]], elements, *pairs))
    return parts

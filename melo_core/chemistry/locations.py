"""Alternate locations: which place of a ligand counts, and what only trades occupancies between the same places."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import Transform, distances
from ..structure import AtomTable, Protein
from ..structure.atoms import location_ranks
from .residues import FLIPPED, SLOTS, side_chain_shifts, slot_of

SAME_PLACE = 1.0  # Å; less than any bond between heavy atoms, and more than the error of a minor location
TOO_CLOSE = 2.5  # Å; atoms of two molecules that are there at the same time keep farther apart
FULL_OCCUPANCY = 1.01  # two occupancies add up to this at most if they exclude each other, with rounding


def is_main_location(atoms: AtomTable, rows: Ints, residue: Ints) -> Bools:
    """For some rows and a number for the residue of each, False for all but the residue's most occupied location."""
    is_labelled = atoms.altloc[rows] != ""
    if not is_labelled.any():
        return ~is_labelled
    rank = location_ranks(atoms)[rows]
    best = np.full(residue.max() + 1, rank.max())
    np.minimum.at(best, residue[is_labelled], rank[is_labelled])
    return rank <= best[residue]


def is_lesser_alternative(atoms: AtomTable, rows: Ints, residue: Ints) -> Bools:
    """True for the rows of a residue that cannot be there together with a more occupied one, or an earlier one.

    Alternate locations may have numbers of their own, and a molecule on a symmetry axis lies on its own copy.
    """
    pairs = cKDTree(atoms.xyz[rows], balanced_tree=False).query_pairs(TOO_CLOSE, output_type="ndarray")
    pairs = pairs[residue[pairs[:, 0]] != residue[pairs[:, 1]]]
    if not len(pairs):
        return np.zeros(len(rows), dtype=bool)
    one, other = rows[pairs.T]
    coincide = distances(atoms.xyz[one], atoms.xyz[other]) < SAME_PLACE
    labels = atoms.altloc[one], atoms.altloc[other]
    labels_differ = (labels[0] != labels[1]) & (labels[0] != "") & (labels[1] != "")
    take_turns = atoms.occupancy[one] + atoms.occupancy[other] <= FULL_OCCUPANCY
    # Without partial occupancies, a copy lies on most atoms of a residue of its name; a clash only on a few.
    covered = np.bincount(residue[np.unique(pairs[coincide])], minlength=residue.max() + 1)
    is_covered = 2 * covered > np.bincount(residue)
    is_copy = (atoms.residue_name[one] == atoms.residue_name[other]) & is_covered[residue[pairs]].all(axis=1)
    pairs = pairs[take_turns & (labels_differ | coincide) | is_copy & coincide]
    excludes = defaultdict(set)
    for first, second in residue[pairs].tolist():
        excludes[first].add(second)
        excludes[second].add(first)
    occupancy = {each: round(float(atoms.occupancy[rows[residue == each]].mean()), 3) for each in excludes}
    lesser: set[int] = set()
    for each in sorted(excludes, key=lambda each: (-occupancy[each], each)):
        if each not in lesser:
            lesser |= excludes[each]
    return np.isin(residue, list(lesser))


def ligand_trades_places(a: Protein, b: Protein, rows_a: Ints, rows_b: Ints, fit: Transform) -> bool:
    """Whether a ligand has other main locations in two structures, each of which the other structure has too."""
    if not (np.any(a.atoms.altloc[rows_a] != "") and np.any(b.atoms.altloc[rows_b] != "")):
        return False
    main_a, main_b = fit.apply(a.atoms.xyz[rows_a]), b.atoms.xyz[rows_b]
    all_a = np.concatenate([main_a, fit.apply(_labelled_ligand_atoms(a))])
    all_b = np.concatenate([main_b, _labelled_ligand_atoms(b)])
    return _lies_on(main_a, all_b) and _lies_on(main_b, all_a) and not _lies_on(main_a, main_b)


def _labelled_ligand_atoms(protein: Protein) -> Floats:
    xyz = protein.atoms.xyz[(protein.atoms.altloc != "") & (protein.residue_of_atom < 0)]
    return xyz[np.isfinite(xyz).all(axis=1)]


def _lies_on(xyz: Floats, others: Floats) -> bool:
    return bool(cKDTree(others).query(xyz)[0].max() < SAME_PLACE)


def side_chain_locations(protein: Protein, residues: Ints, main: Floats) -> dict[int, Floats]:
    """For each position in `residues` whose side chain has alternate locations, their (locations, 15, 3) atoms.

    `main` is (residues, 15, 3), and has the atoms that all locations share.
    """
    atoms = protein.atoms
    position_of = dict(zip(residues.tolist(), range(len(residues)), strict=True))
    found: dict[int, dict[str, Floats]] = defaultdict(dict)
    for row in np.flatnonzero((atoms.altloc != "") & np.isin(protein.residue_of_atom, residues)).tolist():
        residue = protein.residue_of_atom.item(row)
        position, slot = position_of[residue], slot_of(protein.letters.item(residue), atoms.name.item(row))
        if slot is not None and np.isfinite(atoms.xyz[row]).all():
            found[position].setdefault(atoms.altloc.item(row), main[position].copy())[slot] = atoms.xyz[row]
    return {position: np.array(list(locations.values())) for position, locations in found.items()}


def has_location(locations: Floats, wanted: Floats, code: int) -> bool:
    """Whether one of a side chain's (locations, 15, 3) positions is the `wanted` (15, 3), each on its own backbone."""
    flipped = np.broadcast_to(FLIPPED[code], (len(locations), SLOTS))
    shifts = side_chain_shifts(locations, np.broadcast_to(wanted, locations.shape), flipped)
    return bool(shifts.min() < SAME_PLACE)

"""Ligands and side chains that have the same alternate locations in both structures, and only trade occupancies."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import Transform
from ..base.neighbours import nearest_distances
from ..structure import Protein
from ..structure.locations import SAME_PLACE
from .residues import ATOMS_PER_RESIDUE, FLIPPED, column_of, side_chain_shifts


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
    return bool(nearest_distances(xyz, others).max() < SAME_PLACE)


def side_chain_locations(protein: Protein, residues: Ints, main: Floats) -> dict[int, Floats]:
    """For each position in `residues` whose side chain has alternate locations, their (locations, 15, 3) atoms.

    `main` is (residues, 15, 3), and has the atoms that all locations share.
    """
    atoms = protein.atoms
    position_of = dict(zip(residues.tolist(), range(len(residues)), strict=True))
    found: dict[int, dict[str, Floats]] = defaultdict(dict)
    for row in np.flatnonzero((atoms.altloc != "") & np.isin(protein.residue_of_atom, residues)).tolist():
        residue = protein.residue_of_atom.item(row)
        position, column = position_of[residue], column_of(protein.letters.item(residue), atoms.name.item(row))
        if column is not None and np.isfinite(atoms.xyz[row]).all():
            found[position].setdefault(atoms.altloc.item(row), main[position].copy())[column] = atoms.xyz[row]
    return {position: np.array(list(locations.values())) for position, locations in found.items()}


def has_location(locations: Floats, wanted: Floats, code: int) -> bool:
    """Whether one of a side chain's (locations, 15, 3) positions is the `wanted` (15, 3), each on its own backbone."""
    flipped = np.broadcast_to(FLIPPED[code], (len(locations), ATOMS_PER_RESIDUE))
    shifts = side_chain_shifts(locations, np.broadcast_to(wanted, locations.shape), flipped)
    return bool(shifts.min() < SAME_PLACE)

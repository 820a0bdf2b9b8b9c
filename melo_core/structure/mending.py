"""Mends two faults of coordinates that would pass as motions: atoms left at the origin, and wrapped chains."""

from dataclasses import replace

import numpy as np

from ..geometry import distances
from .atoms import AtomTable
from .chains import CA_STEP_LIMIT
from .residues import SIDE_CHAIN_REACH, Grouping, HeavyAtoms
from .symmetry import Cell

BOND_RANGE = (1.1, 2.05)  # Å between the heavy atoms of an amino acid, selenium included
SMALLEST_BOX = 20.0  # Å; in a smaller cell, a gap in a chain could look like a bond to the next image


def without_unplaced_atoms(name: str, heavy: HeavyAtoms, grouping: Grouping) -> tuple[HeavyAtoms, tuple[str, ...]]:
    """Leave out what a program wrote as 0, 0, 0 for want of a position. Also gives the note that says so."""
    at_origin = np.flatnonzero(heavy.xyz[:, 0] == 0)
    at_origin = at_origin[~heavy.xyz[at_origin].any(axis=1)]
    if not len(at_origin) or len(at_origin) == len(heavy.xyz):
        return heavy, ()
    if len(at_origin) == 1 and _is_bonded_at_origin(heavy, int(at_origin[0])):
        return heavy, ()
    first = f"atom {heavy.name[at_origin[0]]} of residue {grouping.keys[heavy.residue[at_origin[0]]].label}"
    others = f" and {len(at_origin) - 1} more" if len(at_origin) > 1 else ""
    note = f"{name} has {first}{others} at 0, 0, 0, which is read as missing."
    return heavy.take(np.delete(np.arange(len(heavy.xyz)), at_origin)), (note,)


def _is_bonded_at_origin(heavy: HeavyAtoms, row: int) -> bool:
    """Model builders start a chain at the origin, and people centre a structure on an atom."""
    offset, reach = np.abs(heavy.residue - heavy.residue[row]), np.linalg.norm(heavy.xyz, axis=1)
    if np.count_nonzero(offset == 0) > 1:
        return bool(np.any((offset == 0) & (reach > BOND_RANGE[0]) & (reach < BOND_RANGE[1])))
    return bool(np.any((offset == 1) & (reach < CA_STEP_LIMIT)))


def unwrapped(
    name: str, atoms: AtomTable, heavy: HeavyAtoms, grouping: Grouping, cell: Cell | None
) -> tuple[AtomTable, HeavyAtoms, tuple[str, ...]]:
    """Join a chain wherever a lattice vector turns a jump into a bond. Its largest piece stays in place."""
    if cell is None or min(cell.a, cell.b, cell.c) < SMALLEST_BOX or not len(heavy.xyz):
        return atoms, heavy, ()
    ca = atoms.xyz[grouping.ca_rows]
    steps = np.diff(ca, axis=0)
    jumps = cell.lattice_shift(steps)
    bonded = distances(steps, jumps) < CA_STEP_LIMIT
    bonded &= atoms.chain[grouping.ca_rows[1:]] == atoms.chain[grouping.ca_rows[:-1]]
    bonded &= np.diff(atoms.number[grouping.ca_rows]) <= 1
    if not jumps[bonded].any() and distances(heavy.xyz, ca[heavy.residue]).max() < SMALLEST_BOX - SIDE_CHAIN_REACH:
        return atoms, heavy, ()

    shifts = np.concatenate([np.zeros((1, 3)), np.cumsum(np.where(bonded[:, None], jumps, 0), axis=0)])
    for piece in np.split(shifts, np.flatnonzero(~bonded) + 1):
        distinct, counts = np.unique(piece.round(6), axis=0, return_counts=True)
        piece -= distinct[counts.argmax()]
    rows = np.flatnonzero(grouping.residue_of_atom >= 0)
    residue = grouping.residue_of_atom[rows]
    offsets = atoms.xyz[rows] - ca[residue]
    across = cell.lattice_shift(offsets)
    across[~(distances(offsets, across) < SIDE_CHAIN_REACH)] = 0  # still far: not a matter of the box
    if not np.any(np.abs(across + shifts[residue]) > 1):
        return atoms, heavy, ()
    xyz = atoms.xyz.copy()
    xyz[rows] -= across + shifts[residue]
    note = f"{name} crosses the edge of its periodic box, and was made whole."
    return replace(atoms, xyz=xyz), replace(heavy, xyz=xyz[heavy.row]), (note,)

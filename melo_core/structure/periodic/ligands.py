"""Ligands follow the protein into its periodic image. Lengths are in Å."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, run_starts
from ...base.geometry import distances
from ...base.neighbours import close_pairs, nearest_distances
from ..chains import STRICT_BOND_LIMIT
from ..symmetry import Cell
from .bonds import shifts_along
from .contacts import in_upright_box
from .topology import Topology

LIGAND_REACH = 8.0  # from a Cα, for an atom of a ligand that touches the protein


def with_ligands_beside(topology: Topology, xyz: Floats, box: Cell) -> Floats:
    """Each ligand, ion or nucleic acid whole, and in an image in which it touches the protein, if it has one."""
    rows, atoms = topology.ligand_rows, topology.atoms
    if not len(rows) or not len(topology.ca_rows):
        return xyz
    from scipy.spatial import cKDTree

    # With each atom beside the one before it, the bonds between successive residues show.
    residue = np.cumsum(run_starts(atoms.chain[rows], atoms.number[rows], atoms.residue_name[rows])) - 1
    jumps = box.lattice_shift(np.diff(xyz[rows], axis=0))
    in_a_row = xyz[rows] - np.cumsum(np.vstack([np.zeros(3), jumps]), axis=0)
    first, second = residue[close_pairs(in_a_row, STRICT_BOND_LIMIT).T]
    is_linked = (np.diff(residue) == 0) | np.isin(residue[:-1], first[second == first + 1])
    molecule = np.append(0, np.cumsum(~is_linked))
    whole = xyz[rows] - shifts_along(jumps, is_linked, box)

    ca = xyz[topology.ca_rows]
    touches = np.bincount(molecule, nearest_distances(whole, ca, LIGAND_REACH) < LIGAND_REACH) > 0
    points, heights = in_upright_box(ca, box)
    _, nearest_in_any_image = cKDTree(points, boxsize=heights).query(in_upright_box(whole, box)[0])
    offsets = whole - ca[nearest_in_any_image]
    shifts = box.lattice_shift(offsets)
    gaps = distances(offsets, shifts)
    by_gap = np.lexsort((gaps, molecule))
    closest = by_gap[run_starts(molecule[by_gap])]
    is_moved = ~touches & (gaps[closest] < LIGAND_REACH)
    whole -= np.where(is_moved[:, None], shifts[closest], 0)[molecule]
    if np.array_equal(whole, xyz[rows]):
        return xyz
    xyz = xyz.copy()
    xyz[rows] = whole
    return xyz

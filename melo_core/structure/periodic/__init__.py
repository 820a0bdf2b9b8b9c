"""Undoes the wrapping of a structure into a periodic box, for files, viewers and trajectories alike.

Bonds make a molecule whole, contacts keep a complex together, and what already touches is never moved. A cell is a box
if bonds cross it, or if it has the room of one. Where the box is missing, or a fit has turned the atoms against it,
cut bonds give its edges; what they leave in doubt is refused. Lengths are in Å.
"""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats
from ...base.errors import MeloError
from ..chains import CA_STEP_LIMIT
from ..checks import RESIDUE_REACH
from ..symmetry import Cell
from .bonds import SMALLEST_CELL, check_jumps, check_links, find_jumps, join_bonds, may_be_cut
from .contacts import (
    ADVICE,
    check_orientation,
    contacts_between,
    lie_as_images,
    molecules,
    shifts_as_in_guide,
    shifts_by_contact,
    touching_groups,
)
from .ligands import LIGAND_REACH, with_ligands_beside
from .topology import Topology

__all__ = [
    "ADVICE",
    "LIGAND_REACH",
    "Topology",
    "check_jumps",
    "contacts_between",
    "find_jumps",
    "is_box",
    "lie_as_images",
    "make_whole",
    "molecules",
]


def make_whole(
    name: str,
    topology: Topology,
    xyz: Floats,
    cell: Cell | None,
    guide: Floats | None = None,
    *,
    is_frame: bool = False,
    with_ligands: bool = True,
) -> Floats:
    """The (atoms, 3) positions without the jumps of a periodic box; `xyz` itself if there are none.

    `guide` holds the Cα positions of another structure, with NaN for any that it lacks. It tells a molecule in
    another image from a box that a fit has turned. So whole molecules are gathered only with a guide, or once cut
    bonds have confirmed the box. A molecule that has no contact in any image stays where it is, unless the image
    is known to be arbitrary: in a confirmed box, and in the frame of a trajectory.
    """
    box = None
    if may_be_cut(topology, xyz):
        xyz, box = join_bonds(name, topology, xyz, cell)
        if guide is not None:
            check_links(name, topology, xyz, guide, topology.reach <= CA_STEP_LIMIT)
        if is_frame and np.abs(topology.offsets(xyz)).max() > RESIDUE_REACH:
            raise MeloError(f"{name} has atoms that lie far from their residues; {ADVICE}.")
    is_confirmed = box is not None
    if not box and is_box(cell, len(topology.ca_rows)):
        box = cell
    if box and (is_confirmed or guide is not None):
        ca = xyz[topology.ca_rows]
        shifts = shifts_as_in_guide(ca, box, guide)
        if shifts is None or shifts.any():
            if shifts is None:
                shifts = shifts_by_contact(ca, box, guide, is_confirmed, is_frame)
            if box is not cell and touching_groups(ca - shifts).any():  # an estimate may lack an edge
                raise MeloError(f"{name} is cut by a periodic box, and its parts have no certain place; {ADVICE}.")
            if guide is not None and not is_confirmed:
                check_orientation(name, ca, ca - shifts, guide, box)
            xyz = topology.shifted(xyz, shifts)
    if guide is not None:
        check_links(name, topology, xyz, guide, topology.reach > CA_STEP_LIMIT)
    return with_ligands_beside(topology, xyz, box) if box and with_ligands else xyz


def is_box(cell: Cell | None, residues: int) -> bool:
    """Whether a cell that no bond crosses counts as a periodic box."""
    return cell is not None and min(cell.a, cell.b, cell.c) >= SMALLEST_CELL and cell.is_box(residues)

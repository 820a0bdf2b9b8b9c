"""Bonds make a molecule whole: finding the bonds that a periodic box has cut, and joining them. Lengths are in Å."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import MeloError
from ...base.geometry import distances
from ...base.neighbours import close_pairs
from ..chains import CA_STEP_LIMIT, ROUGH_BOND_LIMIT, ROUGH_STEP_LIMIT, STRICT_BOND_LIMIT, are_bonded
from ..models import CONTACT_DISTANCE
from ..symmetry import Cell
from .box_estimate import SMALLEST_BOX, estimate_box, explains, measure_jumps
from .contacts import ADVICE, LEAST_CONTACTS, adds_clashes, group_means, touching_groups
from .topology import Topology

SMALLEST_CELL = 20.0  # in a smaller one, a gap in a chain could look like a bond to the next image
RESIDUE_RADIUS = 12.0  # from Cα, for an atom that the box has cut off; a lysine with its cofactor stays within it


def find_jumps(ca: Floats, chain: Ints) -> Ints:
    """The residues after which a chain jumps as far as a box is wide. Odd numbering and fused chains do that too."""
    return np.flatnonzero((np.diff(chain) == 0) & (distances(ca[1:], ca[:-1]) > SMALLEST_BOX))


def check_jumps(name: str, backbone: Floats, chain: Ints, number: Ints, labels: list[str]) -> None:
    """A chain that leaves a periodic box and comes back makes two jumps that cancel, but for a bond in each."""
    ca = backbone[:, 1]
    jumps = find_jumps(ca, chain)
    for out, back in pairwise(jumps[number[jumps + 1] == number[jumps] + 1].tolist()):
        bonds = np.linalg.norm(backbone[[out + 1, back + 1], 0].sum(axis=0) - backbone[[out, back], 2].sum(axis=0))
        cancel = distances(ca[out + 1] - ca[out], ca[back] - ca[back + 1]) < 2 * CA_STEP_LIMIT
        is_unbonded = bonds > 2 * STRICT_BOND_LIMIT  # never in a Cα trace, where `bonds` is NaN
        if chain[out] == chain[back] and cancel and not is_unbonded:
            raise MeloError(
                f"{name}: the chain jumps {distances(ca[out], ca[out + 1]):.0f} Å after residue {labels[out]} and back "
                f"after {labels[back]}; {ADVICE}."
            )


def may_be_cut(topology: Topology, xyz: Floats) -> bool:
    ca = xyz.take(topology.ca_rows, axis=0)
    is_long = distances(ca[1:], ca[:-1]) > np.maximum(topology.reach, SMALLEST_CELL / 2)
    return bool(is_long.any()) or _has_cut_residue(topology, xyz)


def _has_cut_residue(topology: Topology, xyz: Floats) -> bool:
    return bool(np.any(np.abs(topology.offsets(xyz)) > RESIDUE_RADIUS))


def join_bonds(name: str, topology: Topology, xyz: Floats, cell: Cell | None) -> tuple[Floats, Cell | None]:
    """The positions with every molecule whole, and the box that had cut one, if any."""
    backbone = topology.backbone(xyz)
    peptides = np.concatenate([backbone[:-1, 1:], backbone[1:, :2]], axis=1)
    jumps = measure_jumps(peptides[topology.reach <= CA_STEP_LIMIT])
    if cell and min(cell.a, cell.b, cell.c) >= SMALLEST_CELL and (not len(jumps) or explains(cell, jumps)):
        whole = _joined(topology, xyz, cell)
        return (xyz, None) if np.array_equal(whole, xyz, equal_nan=True) else (whole, cell)
    if not len(jumps):
        return xyz, None

    box = estimate_box(jumps)
    whole = _joined(topology, xyz, box)
    ca, joined = xyz[topology.ca_rows], whole[topology.ca_rows]
    is_possible = explains(box, jumps) and not adds_clashes(ca, joined)
    if len(jumps) == 1 and not _has_cut_residue(topology, xyz):
        # The ends of a chain break may happen to point as those of a bond would. Then their parts have an interface,
        # or lie in a crystal.
        first, second = close_pairs(ca, CONTACT_DISTANCE).T
        lost_contacts = np.count_nonzero(distances(joined[first], joined[second]) > SMALLEST_CELL)
        is_crystal = cell is not None and not cell.is_box(len(ca))
        if lost_contacts >= LEAST_CONTACTS or is_crystal or not is_possible:
            return xyz, None
    if is_possible:
        return whole, box
    raise MeloError(f"{name} is cut by a periodic box whose edges its bonds leave in doubt; {ADVICE}.")


def _joined(topology: Topology, xyz: Floats, box: Cell) -> Floats:
    """Each atom beside its Cα, and each residue beside the one to which it is bonded."""
    offsets = topology.offsets(xyz)
    across = box.lattice_shift(offsets)
    across[~(distances(offsets, across) < RESIDUE_RADIUS)] = 0  # still far: not a matter of the box
    xyz = xyz.copy()
    xyz[topology.protein_rows] -= across

    backbone = topology.backbone(xyz)
    steps = np.diff(backbone[:, 1], axis=0)
    jumps = box.lattice_shift(steps)
    is_linked = are_bonded(backbone[:-1], backbone[1:] - jumps[:, None], ROUGH_BOND_LIMIT, ROUGH_STEP_LIMIT)
    if box.is_box(len(backbone)):  # unresolved residues are a link too, unless they can span more than one image
        is_doubtful = jumps.any(axis=1) & (np.linalg.norm(steps, axis=1) < topology.reach)
        is_linked |= (distances(steps, jumps) < topology.reach) & ~is_doubtful
    is_linked &= np.isfinite(topology.reach)
    return topology.shifted(xyz, shifts_along(jumps, is_linked, box))


def shifts_along(jumps: Floats, is_linked: Bools, box: Cell) -> Floats:
    """For a row of n + 1 items, the shifts that undo the n jumps between linked ones. Most of each molecule stays."""
    shifts = np.cumsum(np.vstack([np.zeros(3), np.where(is_linked[:, None], jumps, 0)]), axis=0)
    molecule = np.append(0, np.cumsum(~is_linked))
    return box.lattice_shift(shifts - box.lattice_shift(group_means(shifts, molecule))[molecule])


def check_links(name: str, topology: Topology, xyz: Floats, guide: Floats, is_checked: Bools) -> None:
    """Refuse a jump between residues that are linked in the guide. In a gap it counts if it cuts a part loose."""
    ca = xyz.take(topology.ca_rows, axis=0)
    steps = distances(ca[1:], ca[:-1])
    cuts = np.flatnonzero(is_checked & (steps > np.maximum(topology.reach, SMALLEST_BOX)))
    for cut in cuts[distances(guide[cuts + 1], guide[cuts]) <= topology.reach[cuts]]:
        if topology.reach[cut] <= CA_STEP_LIMIT or _are_apart(ca, cut, cut + 1):
            atoms, row = topology.atoms, topology.ca_rows[cut]
            label = f"{atoms.chain[row]}:{atoms.number[row]}".lstrip(":")
            raise MeloError(f"{name}: the chain jumps {steps[cut]:.0f} Å after residue {label}; {ADVICE}.")


def _are_apart(ca: Floats, first: int, second: int) -> bool:
    group = touching_groups(ca)
    return bool(group[first] != group[second])

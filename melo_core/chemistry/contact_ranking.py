"""Which of the changed contacts tell the most.

A contact's weight is its kind's, times that of its place, times factors of at most 1. Those that go by a measure
are given as the range of that measure, and the factor at each end of it.
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Floats, Ints
from ..base.geometry import distances
from .contacts import COORDINATED, NEAR, WEIGHT, Atoms, Found
from .paired import PairedAtoms
from .residues import ATOMS_PER_RESIDUE, CA
from .rows import Contact
from .sites import local_fit

PLACES = {"ligand": 4.0, "chains": 3.0, "segments": 2.0, "within": 1.0}
BURIAL_RADIUS = 10.0  # Å
BURIAL = (8, 22), (0.3, 1.0)  # by the Cα atoms within that radius
STRENGTH = (0.0, 0.6), (0.6, 1.0)  # by the Å that it is shorter than its limit
MOTION = (0.3, 2.0), (0.5, 1.0)  # by the Å that the Cα distance changes, or that a ligand's partner moves in its pocket
ORDER = (1.2, 2.2), (1.0, 0.4)  # by the B-factor of its atoms, over the median of the structure
CONFIDENCE = (50, 70), (0.2, 1.0)  # by pLDDT
UNSEEN_LIGAND = 0.4  # if the other structure holds nothing but protein, it may have been stripped
# For each change ranked higher: with the same ligand; between the same two parts; and between the same two residues,
# or their copies in other chains.
SAME_LIGAND, SAME_PARTS, SAME_RESIDUES = 0.85, 0.92, 0.5
LEAST_FACTOR = 0.4  # of the first two


def contact_weights(paired: PairedAtoms, own: Atoms, other: Atoms, found: Found) -> Floats:
    """How much each contact that only `own` has tells, wherever it lies."""
    with_ligand = found.second >= own.ligands_start
    protein_atoms = np.stack([found.first, np.where(with_ligand, found.first, found.second)])
    weights = WEIGHT[found.kind] * _strength(found) * _burial(own, found)
    weights *= np.interp(_motion(paired, own, other, found, protein_atoms), *MOTION)
    weights *= _trust(own, other, protein_atoms)
    if other.side.is_bare:
        weights[with_ligand] *= UNSEEN_LIGAND
    return weights


def _strength(found: Found) -> Floats:
    is_bond = found.kind <= COORDINATED  # covalent, a disulfide, or to a metal
    return np.where(is_bond, 1.0, np.interp(NEAR[found.kind] - found.distance, *STRENGTH))


def _burial(own: Atoms, found: Found) -> Floats:
    middle = (own.xyz[found.first] + own.xyz[found.second]) / 2
    tree = cKDTree(own.side.protein.ca, balanced_tree=False)
    return np.interp(tree.query_ball_point(middle, BURIAL_RADIUS, return_length=True), *BURIAL)


def _motion(paired: PairedAtoms, own: Atoms, other: Atoms, found: Found, protein_atoms: Ints) -> Floats:
    """The Å by which the partners' Cα atoms part, or by which a ligand's partner moves within the pocket."""
    own_ca, other_ca = own.side.xyz[:, CA], other.side.xyz[:, CA]
    one, two = protein_atoms // ATOMS_PER_RESIDUE
    motion = np.abs(distances(own_ca[one], own_ca[two]) - distances(other_ca[one], other_ca[two]))
    with_ligand, site = found.second >= own.ligands_start, own.site_of(found.second)
    for index in np.unique(site[with_ligand]).tolist():
        chosen, present = with_ligand & (site == index), paired.sites[index].present
        if fit := local_fit(present[0], present[-1], own_ca, other_ca):
            partners = found.first[chosen]
            motion[chosen] = distances(fit.apply(own.xyz[partners]), other.xyz[partners])
    return motion


def _trust(own: Atoms, other: Atoms, ends: Ints) -> Floats:
    """Less for (2, k) atoms that are mobile where they make the contact, or that either model is unsure of."""
    trust = np.ones(ends.shape[1])
    for side in (own.side, other.side):
        if side.protein.plddt is not None:
            trust *= np.interp(side.protein.plddt[side.index[ends // ATOMS_PER_RESIDUE]].min(axis=0), *CONFIDENCE)
    protein, b_factor = own.side.protein, own.side.protein.atoms.b_factor
    if protein.plddt is None and (typical := np.median(b_factor[protein.heavy.row])) > 0:
        trust *= np.interp(b_factor[own.rows[ends]].mean(axis=0) / typical, *ORDER)
    return np.nan_to_num(trust, nan=1.0)


def ranked(paired: PairedAtoms, rows: list[Contact], weights: list[float]) -> tuple[Contact, ...]:
    """In order of weight, lowered for what was already listed, so that the first ten cover every place that changed."""
    keys = [_copy_key(row) for row in rows]
    # Copies in a symmetric complex share the best weight among them, so that the first by label stands for all.
    best: dict[tuple, float] = {}
    for key, row, weight in zip(keys, rows, weights, strict=True):
        best[key, row.kind] = max(best.get((key, row.kind), 0.0), round(weight * PLACES[row.between], 6))
    shared = [best[key, row.kind] for key, row in zip(keys, rows, strict=True)]
    listed: Counter[tuple] = Counter()
    scores = {}
    place: tuple
    for index in sorted(range(len(rows)), key=lambda index: (-shared[index], rows[index].residues)):
        row, key = rows[index], keys[index]
        if row.between == "ligand":
            decay, place = SAME_LIGAND, (row.names[1],)
        else:
            owner = paired.chain if row.between == "chains" else paired.segment
            decay, place = SAME_PARTS, (row.between, *sorted(owner[list(row.indices)].tolist()))
        scores[index] = shared[index] * SAME_RESIDUES ** listed[key] * max(decay ** listed[place], LEAST_FACTOR)
        if not listed[key]:
            listed[place] += 1
        listed[key] += 1
    return tuple(rows[index] for index in sorted(scores, key=lambda index: -scores[index]))


def _copy_key(row: Contact) -> tuple:
    """What a contact has in common with its copies in other chains."""
    numbers = [label.rpartition(":")[2] for label in row.residues]
    if row.between == "ligand":
        numbers[1] = ""
    return row.change, *sorted(zip(row.names, numbers, strict=True))

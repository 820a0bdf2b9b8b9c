"""The edges of a periodic box, measured on the peptide bonds that it has cut. Lengths are in Å."""

import numpy as np

from ...base.arrays import Floats
from ...base.geometry import distances
from ..symmetry import Cell

SMALLEST_BOX, LARGEST_BOX = 30.0, 1000.0  # the edge of a box around a protein
# Cα, C, O, and the next N and Cα of a trans peptide in its plane, from the bonds and angles of Engh and Huber (1991).
PEPTIDE = np.array([[-0.673, 1.368], [0, 0], [-0.665, -1.036], [1.329, 0], [2.095, -1.240]])
PEPTIDE_TOLERANCE = 0.3  # in any distance between those atoms, at the temperature of a simulation
JUMP_TOLERANCE = 1.0  # between a measured jump and a lattice vector
UNSEEN_EDGE = 1e4  # stands for an edge that no bond crosses: so long that nothing is moved along it

_PLANE = np.column_stack([PEPTIDE, np.ones(len(PEPTIDE))])
# Applied to the five atoms, this gives zero wherever a whole peptide lies and however it is turned.
_MISFIT = np.eye(len(PEPTIDE)) - _PLANE @ np.linalg.pinv(_PLANE)


def measure_jumps(peptides: Floats) -> Floats:
    """For those of the (n, 5, 3) peptides that are cut in two, the vector that lies between the parts.

    A peptide is flat and rigid, which gives that vector to about 0.2 Å. The ends of a chain break point anywhere,
    so that no vector makes a peptide of them, and they are left out.
    """
    is_far = distances(peptides, peptides[:, :1]) > SMALLEST_BOX / 2
    is_cut = is_far.any(axis=1)
    peptides, is_far = peptides[is_cut], is_far[is_cut]
    weights = is_far @ _MISFIT
    jumps = np.einsum("na,nak->nk", weights, peptides) / np.sum(weights * is_far, axis=1, keepdims=True)
    joined = peptides - is_far[:, :, None] * jumps[:, None]
    errors = distances(joined[:, None], joined[:, :, None]) - distances(PEPTIDE, PEPTIDE[:, None])
    is_peptide = np.abs(errors).max(axis=(1, 2)) < PEPTIDE_TOLERANCE
    lengths = np.linalg.norm(jumps, axis=1)
    return jumps[is_peptide & (lengths >= SMALLEST_BOX) & (lengths <= LARGEST_BOX)]


def explains(box: Cell, jumps: Floats) -> bool:
    """Whether the jumps are lattice vectors of the box, but for a few: a cut cis peptide can be 2 Å off."""
    return bool(np.quantile(distances(jumps, box.lattice_shift(jumps)), 0.9, method="lower") < JUMP_TOLERANCE)


def estimate_box(jumps: Floats) -> Cell:
    """The box whose edges are the shortest independent jumps, refined against all of them."""
    edges: Floats = np.zeros((0, 3))
    for jump in jumps[np.argsort(np.linalg.norm(jumps, axis=1))]:
        within_span = jump @ np.linalg.pinv(edges) @ edges
        if distances(jump, within_span) > SMALLEST_BOX / 2:
            edges = np.vstack([edges, jump])
    multiples = np.round(jumps @ np.linalg.pinv(edges))
    edges = np.linalg.lstsq(multiples, jumps, rcond=None)[0]
    perpendicular = np.linalg.svd(edges)[2][len(edges) :]
    return Cell.from_vectors(np.vstack([edges, UNSEEN_EDGE * perpendicular]))

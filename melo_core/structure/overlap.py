"""Chains that lie through each other, as superposed models in one file and failed predictions do.

They cannot be there together, so they make no bonds with each other and cover none of each other's surface.
"""

from collections import Counter

import numpy as np

from ..base.neighbours import close_pairs
from .models import CLASH_DISTANCE
from .protein import Protein

# Of the shorter chain's residues. Rough models of real interfaces stay far below both.
OVERLAP_SHARE, LEAST_CLASHES = 0.1, 5
CLEARANCE = 20.0  # Å between chains that were set apart


def overlapping_chains(protein: Protein) -> list[tuple[int, int]]:
    """Each two chains that overlap, by their indices in ascending order."""
    if len(protein.chains) == 1:
        return []
    if "overlaps" not in protein.memo:
        clashes = protein.chain[close_pairs(protein.ca, CLASH_DISTANCE)]
        counts = Counter(map(tuple, clashes[clashes[:, 0] != clashes[:, 1]].tolist()))
        protein.memo["overlaps"] = [
            chains
            for chains, count in sorted(counts.items())
            if count >= max(LEAST_CLASHES, OVERLAP_SHARE * min(len(protein.chains[index]) for index in chains))
        ]
    return protein.memo["overlaps"]


def set_apart(protein: Protein) -> Protein:
    """The protein with each chain that overlaps another moved out of everything's reach."""
    chains = sorted({index for pair in overlapping_chains(protein) for index in pair})
    if not chains:
        return protein
    xyz, step = protein.atoms.xyz.copy(), np.ptp(protein.heavy.xyz[:, 0]) + CLEARANCE
    for number, index in enumerate(chains, start=1):
        xyz[np.isin(protein.residue_of_atom, protein.chains[index].residues), 0] += number * step
    return protein.with_coordinates(xyz)

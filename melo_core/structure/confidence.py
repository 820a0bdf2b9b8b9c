"""Recognises a predictor's pLDDT in the B-factor column, from the values alone: viewers keep no header."""

import numpy as np

from ..arrays import Floats
from .atoms import AtomTable
from .residues import HeavyAtoms

FEWEST_RESIDUES = 20
LEAST_BEST = 50.0  # even a failed prediction reaches this pLDDT somewhere
PACKING_RADIUS = 10.0  # Å between Cα atoms
LEAST_CORRELATION = 0.15  # with packing; B-factors fall towards the core, and pLDDT rises


def plddt(atoms: AtomTable, heavy: HeavyAtoms) -> Floats | None:
    """The value of each residue's Cα on the scale from 0 to 100, or None for B-factors of any other meaning."""
    is_ca = heavy.name == "CA"
    everywhere = atoms.b_factor[heavy.row].astype(float)
    everywhere *= 100 if everywhere.max() <= 1 else 1
    values = everywhere[is_ca]
    in_range = everywhere.min() >= 0 and everywhere.max() <= 100 and values.max() >= LEAST_BEST
    if len(values) < FEWEST_RESIDUES or not in_range or np.ptp(values) == 0:
        return None
    from scipy.spatial import cKDTree

    packing = cKDTree(heavy.xyz[is_ca]).query_ball_point(heavy.xyz[is_ca], PACKING_RADIUS, return_length=True)
    return values if np.ptp(packing) and np.corrcoef(values, packing)[0, 1] > LEAST_CORRELATION else None

"""Recognises a predictor's pLDDT in the B-factor column, from the values alone: viewers keep no header.

pLDDT behaves as the opposite of a B-factor. It rises towards the core and falls along side chains, and most
residues lie near its top with a tail of doubtful ones below.
"""

import numpy as np

from ..arrays import Floats
from .atoms import AtomTable
from .residues import HeavyAtoms

FEWEST_RESIDUES = 20
LOWEST, LEAST_BEST = 5.0, 50.0  # no residue gets less, and even a failed prediction reaches 50 somewhere
CONFIDENT_MEDIAN, TAIL_SKEW = 80.0, -0.5  # B-factors have their tail on the high side
PACKING_RADIUS = 10.0  # Å between Cα atoms
# With packing. The less the values themselves look like pLDDT, the more it takes; whole predictions have 0.45 or more.
WEAK_CORRELATION, CLEAR_CORRELATION = 0.15, 0.4


def plddt(atoms: AtomTable, heavy: HeavyAtoms) -> Floats | None:
    """The value of each residue's Cα on the scale from 0 to 100, or None for B-factors of any other meaning."""
    is_ca = heavy.name == "CA"
    by_atom = atoms.b_factor[heavy.row].astype(float)
    by_atom = np.round(by_atom * (100 if by_atom.max() <= 1 else 1), 2)
    values = by_atom[is_ca]
    in_range = values.min() >= LOWEST and values.max() >= LEAST_BEST and by_atom.max() <= 100
    rises_along_side_chains = np.mean(by_atom - values[heavy.residue]) > 0.01
    if len(values) < FEWEST_RESIDUES or not in_range or np.ptp(values) == 0 or rises_along_side_chains:
        return None
    from scipy.spatial import cKDTree

    packing = cKDTree(heavy.xyz[is_ca]).query_ball_point(heavy.xyz[is_ca], PACKING_RADIUS, return_length=True)
    correlation = np.corrcoef(values, packing)[0, 1] if np.ptp(packing) else 0
    skew = np.mean((values - values.mean()) ** 3) / values.std() ** 3
    if np.median(values) > CONFIDENT_MEDIAN and skew < TAIL_SKEW:
        return values if correlation > -CLEAR_CORRELATION else None
    return values if correlation > (WEAK_CORRELATION if skew < TAIL_SKEW else CLEAR_CORRELATION) else None

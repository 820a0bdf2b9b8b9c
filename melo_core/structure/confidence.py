"""Recognises a predictor's pLDDT in the B-factor column, from the atoms alone: most files do not declare it.

pLDDT behaves as the opposite of a B-factor. It rises towards the core and falls along side chains, and most
residues lie near its top with a tail of doubtful ones below. A failed prediction shows little of that, but it
still has every residue and every atom, and no water.
"""

import numpy as np

from ..base.arrays import Floats
from .atoms import AtomTable
from .names import WATER_NAMES
from .residues import HeavyAtoms
from .trace import TRACE_ATOM

FEWEST_RESIDUES = 20
LOWEST = 5.0  # no residue gets less
LEAST_BEST = 50.0  # B-factors often stay below it, and only a failed prediction does
CONFIDENT_MEDIAN, TAIL_SKEW = 80.0, -0.5  # B-factors have their tail on the high side
PACKING_RADIUS = 10.0  # Å between Cα atoms
# With packing, where B-factors have -0.4 or so. The less the rest looks like a prediction, the more it takes.
NO_CORRELATION, WEAK_CORRELATION, CLEAR_CORRELATION = -0.15, 0.15, 0.4


def plddt(atoms: AtomTable, heavy: HeavyAtoms, is_complete: bool) -> Floats | None:
    """The value of each residue's Cα on the scale from 0 to 100, or None for B-factors of any other meaning.

    `is_complete` says that no residue or atom is missing from residue 1 on, and that there is no crystal's cell.
    """
    is_ca = heavy.name == TRACE_ATOM
    by_atom = atoms.b_factor[heavy.row].astype(float)
    is_fraction = by_atom.max() <= 1
    by_atom = np.round(by_atom * (100 if is_fraction else 1), 2)
    values = by_atom[is_ca]
    along_side_chains = by_atom - values[heavy.residue]
    if len(values) < FEWEST_RESIDUES or values.min() < LOWEST or by_atom.max() > 100 or np.ptp(values) == 0:
        return None
    if along_side_chains.mean() > 0.01 or atoms.b_factor.min() < 0:
        return None
    is_by_residue = not along_side_chains.any()
    is_as_predicted = is_complete and is_by_residue and WATER_NAMES.isdisjoint(atoms.residue_name.tolist())
    # Fractions by residue are also how measured scores are written, such as our own lDDT. Only those reach 1.
    if is_fraction and is_by_residue and (values.max() == 100 or not is_as_predicted):
        return None
    correlation = _correlation_with_packing(values, heavy.xyz[is_ca])
    if is_as_predicted and correlation > NO_CORRELATION:
        return values
    return values if values.max() >= LEAST_BEST and correlation > _least_correlation(values) else None


def _correlation_with_packing(values: Floats, ca: Floats) -> float:
    from scipy.spatial import cKDTree

    packing = cKDTree(ca).query_ball_point(ca, PACKING_RADIUS, return_length=True)
    return float(np.corrcoef(values, packing)[0, 1]) if np.ptp(packing) else 0.0


def _least_correlation(values: Floats) -> float:
    skew = np.mean((values - values.mean()) ** 3) / values.std() ** 3
    if skew >= TAIL_SKEW:
        return CLEAR_CORRELATION
    return -CLEAR_CORRELATION if np.median(values) > CONFIDENT_MEDIAN else WEAK_CORRELATION

"""VSS, the variation of secondary structure, and c_i, its per-residue picture (MELO, equations 1 and 2)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..dssp import Description
from ..dssp.angles import UNDEFINED
from ..geometry import cosines


@dataclass(frozen=True, eq=False)
class LocalChange:
    """One value per residue pair; NaN where either residue lacks a full backbone."""

    vss_term: Floats
    unwrapped_term: Floats
    c: Floats


def local_change(a: Description, b: Description, index_a: Ints, index_b: Ints) -> LocalChange:
    rows_a, rows_b = a.row_of_residue[index_a], b.row_of_residue[index_b]
    usable = (rows_a >= 0) & (rows_b >= 0)
    rows_a, rows_b = rows_a[usable], rows_b[usable]

    def both(of_a: np.ndarray, of_b: np.ndarray) -> Floats:
        """(2, pairs, k) values of the paired residues."""
        values = np.stack([of_a[rows_a], of_b[rows_b]])
        return values if values.ndim == 3 else values[..., None]

    def dissimilarity(*parts: Floats) -> Floats:
        """1 - cos between the two vectors that `parts` make up."""
        values = np.full(len(usable), np.nan)
        values[usable] = 1 - cosines(*np.concatenate(parts, axis=2))
        return values

    area, tco = both(a.area, b.area), both(a.angles.tco, b.angles.tco)
    offsets, energies = both(a.bond_offsets, b.bond_offsets), both(a.bond_energies, b.bond_energies)
    angles = both(*(np.stack([s.phi, s.psi, s.kappa, s.alpha], axis=1) for s in (a.angles, b.angles)))
    circular = on_circle(angles)
    return LocalChange(
        vss_term=dissimilarity(area, angles[..., :2], offsets, energies) / 4,
        unwrapped_term=dissimilarity(area, circular[..., :2], offsets, energies) / 4,
        c=dissimilarity(area, circular, tco, energies) / 2,
    )


def on_circle(angles: Floats) -> Floats:
    """Bring (2, ...) angles within 180° of each other, and drop those that either side leaves undefined."""
    wraps = np.abs(angles[0] - angles[1]) > 180
    first_is_outer = np.abs(angles[0]) >= np.abs(angles[1])
    moves = wraps & np.stack([first_is_outer, ~first_is_outer])
    return np.where((angles == UNDEFINED).any(axis=0), 0.0, angles - 360 * np.sign(angles) * moves)

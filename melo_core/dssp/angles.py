"""DSSP's backbone angles."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..geometry import cosines, dihedrals

UNDEFINED = 360.0  # DSSP's value for an angle that would span a break


@dataclass(frozen=True, eq=False)
class Angles:
    """Degrees, but for `tco`, the cosine between successive C=O bonds (0 where undefined)."""

    phi: Floats
    psi: Floats
    kappa: Floats
    alpha: Floats
    tco: Floats


def backbone_angles(backbone: Floats, fragment: Ints) -> Angles:
    """Angles of (n, 4, 3) backbones; `fragment` numbers their unbroken runs."""
    n, ca, c, o = backbone.transpose(1, 0, 2)

    def at(atoms: Floats, offset: int) -> Floats:
        return np.roll(atoms, -offset, axis=0)

    def defined(values: Floats, first: int, last: int, otherwise: float = UNDEFINED) -> Floats:
        padded = np.pad(fragment, 2, constant_values=-1)
        start, stop = (padded[2 + offset :][: len(fragment)] for offset in (first, last))
        return np.where((start == stop) & (start >= 0) & np.isfinite(values), values, otherwise)

    return Angles(
        phi=defined(dihedrals(at(c, -1), n, ca, c), -1, 0),
        psi=defined(dihedrals(n, ca, c, at(n, 1)), 0, 1),
        kappa=defined(np.degrees(np.arccos(cosines(ca - at(ca, -2), at(ca, 2) - ca))), -2, 2),
        alpha=defined(dihedrals(at(ca, -1), ca, at(ca, 1), at(ca, 2)), -1, 2),
        tco=defined(cosines(c - o, at(c - o, -1)), -1, 0, otherwise=0.0),
    )

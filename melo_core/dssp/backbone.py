"""DSSP's backbone angles.

Backbone hydrogen bonds by Kabsch and Sander's electrostatic energy.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints, run_starts
from ..geometry import cosines, dihedrals, distances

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


COUPLING = 27.888  # kcal Å/mol: partial charges of 0.42 e and 0.20 e, times 332
LOWEST_ENERGY = -9.9  # kcal/mol
CLASH_DISTANCE = 0.5  # Å; closer atoms get the lowest energy
CA_REACH = 9.0  # Å; residues whose Cα atoms are farther apart do not bond


@dataclass(frozen=True, eq=False)
class Bonds:
    """The two best bonds of each residue: (n, 2) partners, -1 for none, and energies in kcal/mol."""

    partner: Ints
    energy: Floats


def hydrogen_bonds(backbone: Floats, is_proline: Bools) -> tuple[Bonds, Bonds]:
    """The bonds that each residue's N-H donates, and those that its O accepts."""
    n, ca, c, o = np.ascontiguousarray(backbone.transpose(1, 0, 2))
    h = n.copy()
    h[1:] += (c - o)[:-1] / distances(c, o)[:-1, None]

    pairs = cKDTree(ca).query_pairs(CA_REACH, output_type="ndarray")
    donor, acceptor = np.concatenate([pairs, pairs[:, ::-1]]).T
    possible = ~is_proline[donor] & (acceptor != donor - 1)
    donor, acceptor = donor[possible], acceptor[possible]
    energy = bond_energy(n[donor], h[donor], c[acceptor], o[acceptor])
    bonded = energy < 0
    donor, acceptor, energy = donor[bonded], acceptor[bonded], energy[bonded]
    return _best_two(donor, acceptor, energy, len(n)), _best_two(acceptor, donor, energy, len(n))


def bond_energy(n: Floats, h: Floats, c: Floats, o: Floats) -> Floats:
    """E = 27.888 (1/ON + 1/CH - 1/OH - 1/CN), rounded as DSSP rounds it."""
    lengths = np.array([distances(o, n), distances(c, h), distances(o, h), distances(c, n)])
    on, ch, oh, cn = 1 / np.maximum(lengths, CLASH_DISTANCE)
    energy = np.maximum(np.round(COUPLING * (on + ch - oh - cn), 3), LOWEST_ENERGY)
    return np.where((lengths < CLASH_DISTANCE).any(axis=0), LOWEST_ENERGY, energy)


def _best_two(residue: Ints, partner: Ints, energy: Floats, count: int) -> Bonds:
    order = np.lexsort((partner, energy, residue))
    best = run_starts(residue[order])
    second = ~best & np.roll(best, 1)
    bonds = Bonds(np.full((count, 2), -1), np.zeros((count, 2)))
    for rank, rows in enumerate((order[best], order[second])):
        bonds.partner[residue[rows], rank] = partner[rows]
        bonds.energy[residue[rows], rank] = energy[rows]
    return bonds

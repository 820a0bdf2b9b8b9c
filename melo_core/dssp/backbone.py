"""DSSP's backbone angles, and its hydrogen bonds by Kabsch and Sander's electrostatic energy."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, run_starts
from ..base.geometry import cosines, dihedrals, distances

UNDEFINED = 360.0  # DSSP's value for an angle that would span a break

COUPLING = 27.888  # kcal Å/mol: partial charges of 0.42 e and 0.20 e, times 332
LOWEST_ENERGY = -9.9  # kcal/mol
ENERGY_STEPS = 1000  # per kcal/mol; DSSP rounds to these
CLASH_DISTANCE = 0.5  # Å; closer atoms get the lowest energy
CA_REACH = 9.0  # Å; residues whose Cα atoms are farther apart do not bond


@dataclass(frozen=True, eq=False)
class Angles:
    """Degrees, but for `tco`, the cosine between successive C=O bonds (0 where undefined)."""

    phi: Floats
    psi: Floats
    kappa: Floats
    alpha: Floats
    tco: Floats


@dataclass(frozen=True, eq=False)
class Bonds:
    """The two best bonds of each residue: (n, 2) partners, -1 for none, and energies in kcal/mol."""

    partner: Ints
    energy: Floats


def backbone_angles(backbone: Floats, fragment: Ints) -> Angles:
    """Angles of (n, 4, 3) backbones; `fragment` numbers their unbroken runs."""
    count = len(backbone)
    # Two empty residues at each end give every residue its neighbours.
    padded, run = np.full((4, count + 4, 3), np.nan), np.full(count + 4, -1)
    padded[:, 2:-2], run[2:-2] = backbone.transpose(1, 0, 2), fragment
    n, ca, c, o = padded

    def at(values: np.ndarray, offset: int = 0) -> np.ndarray:
        return values[2 + offset : 2 + offset + count]

    def defined(values: Floats, first: int, last: int, otherwise: float = UNDEFINED) -> Floats:
        return np.where((at(run, first) == at(run, last)) & np.isfinite(values), values, otherwise)

    torsions = (
        (at(c, -1), at(n), at(ca), at(c)),
        (at(n), at(ca), at(c), at(n, 1)),
        (at(ca, -1), at(ca), at(ca, 1), at(ca, 2)),
    )
    phi, psi, alpha = dihedrals(*map(np.concatenate, zip(*torsions, strict=True))).reshape(3, count)
    kappa = np.degrees(np.arccos(cosines(at(ca) - at(ca, -2), at(ca, 2) - at(ca))))
    tco = cosines(at(c - o), at(c - o, -1))
    return Angles(
        defined(phi, -1, 0), defined(psi, 0, 1), defined(kappa, -2, 2), defined(alpha, -1, 2), defined(tco, -1, 0, 0.0)
    )


def hydrogen_bonds(backbone: Floats, is_proline: Bools) -> tuple[Bonds, Bonds]:
    """The bonds that each residue's N-H donates, and those that its O accepts."""
    n, ca, c, o = backbone.transpose(1, 0, 2)
    h = n.copy()
    h[1:] += (c - o)[:-1] / distances(c, o)[:-1, None]

    first, second = cKDTree(ca, balanced_tree=False).query_pairs(CA_REACH, output_type="ndarray").T
    donor, acceptor = np.concatenate([first, second]), np.concatenate([second, first])
    # Coordinates come first, so that each step of the arithmetic runs over one long row.
    amides, carbonyls = np.stack([n.T, h.T]).take(donor, axis=2), np.stack([c.T, o.T]).take(acceptor, axis=2)
    steps = np.rint(bond_energy(amides, carbonyls) * ENERGY_STEPS).astype(np.int64)
    bonded = np.flatnonzero((steps < 0) & ~is_proline[donor] & (acceptor != donor - 1))
    donor, acceptor, steps = donor[bonded], acceptor[bonded], steps[bonded]
    return _best_two(donor, acceptor, steps, len(n)), _best_two(acceptor, donor, steps, len(n))


def bond_energy(amides: Floats, carbonyls: Floats) -> Floats:
    """E = 27.888 (1/ON + 1/CH - 1/OH - 1/CN) in kcal/mol, from (2, 3, k) arrays of N and H, and of C and O."""
    offsets = amides[:, None] - carbonyls
    lengths = np.sqrt(np.einsum("ijxk,ijxk->ijk", offsets, offsets))
    (cn, on), (ch, oh) = 1 / np.maximum(lengths, CLASH_DISTANCE)
    energy = np.maximum(COUPLING * (on + ch - oh - cn), LOWEST_ENERGY)
    return np.where(lengths.min(axis=(0, 1)) < CLASH_DISTANCE, LOWEST_ENERGY, np.nan_to_num(energy))


def _best_two(residue: Ints, partner: Ints, steps: Ints, count: int) -> Bonds:
    """For each residue, the lowest energy first and then the lowest partner."""
    levels = round(-LOWEST_ENERGY * ENERGY_STEPS) + 1
    order = np.argsort((residue.astype(np.int64) * levels + steps) * count + partner)
    best = np.flatnonzero(run_starts(residue[order]))
    second = best[np.diff(best, append=len(order)) > 1] + 1
    bonds = Bonds(np.full((count, 2), -1), np.zeros((count, 2)))
    for rank, rows in enumerate((order[best], order[second])):
        bonds.partner[residue[rows], rank] = partner[rows]
        bonds.energy[residue[rows], rank] = steps[rows] / ENERGY_STEPS
    return bonds

"""All DSSP values of a protein, from the residues that it is to be seen with."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings
from ..base.geometry import distances
from ..base.lazy import lazy
from ..structure import Protein
from ..structure.chains import PEPTIDE_BOND_LIMIT
from .backbone import Angles, Bonds, backbone_angles, hydrogen_bonds
from .secondary import secondary_structure
from .surface import probe_radii, sphere_areas


@dataclass(frozen=True, eq=False)
class DsspTable:
    """One row per residue with a full backbone, as in DSSP's table."""

    row_of_residue: Ints  # -1 for a residue of the protein that has no row
    fragment: Ints  # counts the breaks before a row
    area: Floats  # Å²; 0 where it was not asked for
    angles: Angles
    donated: Bonds
    accepted: Bonds

    @lazy
    def bond_energies(self) -> Floats:
        """(rows, 4): the two N-H→O bonds, then the two O→H-N bonds."""
        return np.hstack([self.donated.energy, self.accepted.energy])

    @lazy
    def bond_offsets(self) -> Ints:
        """(rows, 4) partners in DSSP's running numbering, which skips a number at each break; 0 for none."""
        running = np.arange(len(self.fragment)) + self.fragment
        partner = np.hstack([self.donated.partner, self.accepted.partner])
        return np.where(partner >= 0, running[partner] - running[:, None], 0)

    @lazy
    def secondary(self) -> Strings:
        """The secondary-structure letter of every residue of the protein; empty where it has no row."""
        letters = secondary_structure(self.donated, self.angles, self.fragment)
        return np.append(letters, "")[self.row_of_residue]


@dataclass(frozen=True, eq=False)
class DsspLayout:
    """What DSSP needs of a protein apart from coordinates, so that the frames of a trajectory share it."""

    row_of_residue: Ints
    residues: Ints  # the residue of each row
    is_proline: Bools
    atoms: Ints  # the heavy atoms that count for areas
    atom_row: Ints  # the table's row for each of those
    radii: Floats
    measured: Ints  # which of `atoms` get an area

    @classmethod
    def of(cls, protein: Protein, residues: Ints, scored: Ints, left_out: tuple[int, ...] = ()) -> "DsspLayout":
        """The arguments are those of `describe`."""
        residues = residues[protein.has_backbone[residues]]
        row_of_residue = np.full(len(protein), -1)
        row_of_residue[residues] = np.arange(len(residues))
        # Whole chains, since sampled areas depend a little on the frame that the measured atoms span.
        is_scored = np.bincount(protein.chain[scored], minlength=len(protein.chain_names))[protein.chain] > 0
        heavy = protein.heavy
        counts = row_of_residue[heavy.residue] >= 0
        counts[list(left_out)] = False
        atoms = np.flatnonzero(counts)
        owner = heavy.residue[atoms]
        is_proline = protein.letters[residues] == "P"
        radii, measured = probe_radii(heavy.name)[atoms], np.flatnonzero(is_scored[owner])
        return cls(row_of_residue, residues, is_proline, atoms, row_of_residue[owner], radii, measured)

    def areas(self, heavy_xyz: Floats, *, quick: bool = False) -> Floats:
        """Å² for each row, from the coordinates of `Protein.heavy`."""
        areas = sphere_areas(heavy_xyz.take(self.atoms, axis=0), self.radii, self.measured, quick=quick)
        return np.bincount(self.atom_row, areas, minlength=len(self.residues)).astype(float)

    def table(self, backbones: Floats, areas: Floats) -> DsspTable:
        """From (frames, n, 4, 3) backbones of the protein, and the (frames, rows) results of `areas`.

        The frames follow each other in one table, like chains that do not touch: residue r of frame f is f × n + r.
        """
        backbones, rows = backbones.take(self.residues, axis=1), len(self.residues)
        starts = np.ones(areas.shape, dtype=bool)
        starts[:, 1:] = distances(backbones[:, :-1, 2], backbones[:, 1:, 0]) > PEPTIDE_BOND_LIMIT
        fragment, first_row = np.cumsum(starts) - 1, rows * np.arange(len(backbones))[:, None]

        def joined(frames: tuple[Bonds, ...]) -> Bonds:
            partner = np.array([bonds.partner for bonds in frames])
            partner = np.where(partner >= 0, partner + first_row[..., None], -1)
            return Bonds(partner.reshape(-1, 2), np.concatenate([bonds.energy for bonds in frames]))

        donated, accepted = zip(*(hydrogen_bonds(backbone, self.is_proline) for backbone in backbones), strict=True)
        row_of_residue = np.where(self.row_of_residue >= 0, self.row_of_residue + first_row, -1).ravel()
        angles = backbone_angles(backbones.reshape(-1, 4, 3), fragment)
        return DsspTable(row_of_residue, fragment, areas.ravel(), angles, joined(donated), joined(accepted))


def describe(protein: Protein, residues: Ints, scored: Ints, left_out: tuple[int, ...] = ()) -> DsspTable:
    """Describe `residues`, numbered in the given order, as if the protein had no others.

    Areas are the largest cost, so only the chains of the `scored` residues get them. The rows `left_out` of
    `Protein.heavy` have no area and cover none.
    """
    residues = np.asarray(residues, dtype=np.int64)
    wanted = np.bincount(protein.chain[scored]).astype(bool).tobytes(), left_out
    key = ("table", residues.tobytes(), wanted)
    if key not in protein.memo:
        layout = DsspLayout.of(protein, residues, scored, left_out)
        by_residue = ("areas", np.sort(residues).tobytes(), wanted)  # unlike bonds, areas do not depend on the order
        if by_residue not in protein.memo:
            protein.memo[by_residue] = np.append(layout.areas(protein.heavy.xyz), 0.0)[layout.row_of_residue]
        protein.memo[key] = layout.table(protein.backbone[None], protein.memo[by_residue][None, layout.residues])
    return protein.memo[key]

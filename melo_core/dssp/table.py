"""All DSSP values of a protein, in a given context of chains."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Strings
from ..geometry import distances
from ..lazy import lazy
from ..structure import Protein
from ..structure.chains import PEPTIDE_BOND_LIMIT
from .backbone import Angles, Bonds, backbone_angles, hydrogen_bonds
from .secondary import secondary_structure
from .surface import accessible_areas


@dataclass(frozen=True, eq=False)
class DsspTable:
    """One row per residue with a full backbone, as in DSSP's table."""

    row_of_residue: Ints  # -1 for a residue of the protein that has no row
    fragment: Ints  # counts the breaks and new chains before a row
    area: Floats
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


def describe(protein: Protein, context: tuple[int, ...], scored: tuple[int, ...]) -> DsspTable:
    """Describe the `context` chains, numbered in that order, as if the protein had no others.

    Areas are the largest cost, so only the `scored` chains get them.
    """
    key = (context, frozenset(scored))
    if key not in protein.memo:
        protein.memo[key] = _describe(protein, context, scored)
    return protein.memo[key]


def _describe(protein: Protein, context: tuple[int, ...], scored: tuple[int, ...]) -> DsspTable:
    residues = np.concatenate([protein.chains[chain].residues for chain in context])
    residues = residues[protein.has_backbone[residues]]
    row_of_residue = np.full(len(protein), -1)
    row_of_residue[residues] = np.arange(len(residues))

    backbone = protein.backbone[residues]
    breaks = (distances(backbone[:-1, 2], backbone[1:, 0]) > PEPTIDE_BOND_LIMIT) | (
        np.diff(protein.chain[residues]) != 0
    )
    fragment = np.concatenate([[0], np.cumsum(breaks)])[: len(residues)]
    donated, accepted = hydrogen_bonds(backbone, is_proline=protein.letters[residues] == "P")
    area = _residue_areas(protein, context, scored)[residues]
    return DsspTable(row_of_residue, fragment, area, backbone_angles(backbone, fragment), donated, accepted)


def _residue_areas(protein: Protein, context: tuple[int, ...], scored: tuple[int, ...]) -> Floats:
    key = (frozenset(context), frozenset(scored))  # unlike bonds, areas do not depend on the chains' order
    if key not in protein.memo:
        heavy = protein.heavy
        present = (protein.has_backbone & np.isin(protein.chain, context))[heavy.residue]
        residue = heavy.residue[present]
        areas = accessible_areas(heavy.xyz[present], heavy.name[present], np.isin(protein.chain[residue], scored))
        protein.memo[key] = np.bincount(residue, areas, minlength=len(protein))
    return protein.memo[key]

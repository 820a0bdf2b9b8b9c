"""Which atoms belong together, whatever a periodic box has done to their positions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints, run_starts
from ...base.lazy import lazy
from ..atoms import AtomTable
from ..chains import CA_STEP_LIMIT
from ..names import WATER_NAMES, parent_letter
from ..residues import HeavyAtoms


@dataclass(frozen=True, eq=False)
class Topology:
    """Which rows of a table of atoms belong together. It holds for every frame of these atoms."""

    atoms: AtomTable
    residue_of_atom: Ints  # -1 for an atom that is no part of an amino acid
    backbone_rows: Ints  # (residues, 4): N, CA, C, O; -1 for a missing atom
    reach: Floats  # (residues - 1,): how far the next Cα can lie, by the numbering; infinite in another chain

    @classmethod
    def of(cls, atoms: AtomTable, heavy: HeavyAtoms, residue_of_atom: Ints) -> Topology:
        index = heavy.backbone_index(residue_of_atom.max(initial=-1) + 1)
        rows = np.append(heavy.row, -1)[index]
        is_kept = rows[:, 1] >= 0
        lone = np.flatnonzero(is_kept & (rows[:, 0] < 0))  # the Cα of a trace, or a calcium ion
        is_kept[lone] = [bool(parent_letter(name)) for name in atoms.residue_name[rows[lone, 1]].tolist()]
        new_index = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)
        ca_rows = rows[is_kept, 1]
        reach = CA_STEP_LIMIT * np.maximum(np.diff(atoms.number[ca_rows]), 1)
        starts_chain = run_starts(atoms.model[ca_rows], atoms.chain[ca_rows], atoms.segment[ca_rows])
        is_copy = ~run_starts(atoms.number[ca_rows], atoms.insertion[ca_rows])  # some files list copies side by side
        reach[starts_chain[1:] | is_copy[1:] | is_copy[:-1]] = np.inf
        return cls(atoms, new_index[residue_of_atom], rows[is_kept], reach)

    @property
    def ca_rows(self) -> Ints:
        return self.backbone_rows[:, 1]

    @lazy
    def protein_rows(self) -> Ints:
        return np.flatnonzero(self.residue_of_atom >= 0)

    @lazy
    def own_ca_rows(self) -> Ints:
        """For each of `protein_rows`, the row of its Cα."""
        return self.ca_rows[self.residue_of_atom[self.protein_rows]]

    @lazy
    def ligand_rows(self) -> Ints:
        """All that is neither protein nor water."""
        rows = np.flatnonzero((self.residue_of_atom < 0) & np.isfinite(self.atoms.xyz).all(axis=1))
        return rows[~np.isin(self.atoms.residue_name[rows], list(WATER_NAMES))]

    def backbone(self, xyz: Floats) -> Floats:
        """(residues, 4, 3) positions; NaN for a missing atom."""
        positions = xyz.take(self.backbone_rows, axis=0)
        positions[self.backbone_rows < 0] = np.nan
        return positions

    def offsets(self, xyz: Floats) -> Floats:
        """For each of `protein_rows`, the vector from its Cα."""
        return xyz.take(self.protein_rows, axis=0) - xyz.take(self.own_ca_rows, axis=0)

    def shifted(self, xyz: Floats, shifts: Floats) -> Floats:
        """The positions with each residue moved back by its row of `shifts`."""
        if not shifts.any():
            return xyz
        return xyz - np.vstack([shifts, np.zeros(3)]).take(self.residue_of_atom, axis=0)

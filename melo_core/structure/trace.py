"""The trace atom: the one atom that stands for a residue. It is Cα, or the backbone bead of a coarse-grained model."""

from collections.abc import Container

import numpy as np

from ..base.arrays import Ints
from .atoms import AtomTable
from .names import BACKBONE_BEAD

TRACE_ATOM = "CA"  # its name among a protein's heavy atoms, whatever the file calls it
TRACE_NAMES = (TRACE_ATOM, BACKBONE_BEAD)  # in files
CALCIUM = "CA"  # the residue name of the ion, whose atom is named as Cα is


def trace_rows(atoms: AtomTable) -> Ints:
    """The rows that may be trace atoms. Calcium ions are among them, until chains are built."""
    rows = np.flatnonzero(atoms.name == TRACE_ATOM)
    if np.any(atoms.residue_name[rows] != CALCIUM):
        return rows
    return np.flatnonzero(atoms.name == BACKBONE_BEAD)


def alpha_carbon_rows(atoms: AtomTable) -> Ints:
    """The rows of true Cα atoms: no beads, and no calcium."""
    rows = np.flatnonzero(atoms.name == TRACE_ATOM)
    return rows[atoms.residue_name[rows] != CALCIUM]


def is_coarse_grained(atom_names: Container[str]) -> bool:
    """Whether residues with these atoms have beads as their trace atoms."""
    return TRACE_ATOM not in atom_names

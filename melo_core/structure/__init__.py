"""From a plain table of atoms to a Protein. Every rule about residues and chains lives here."""

from .atoms import AtomTable, ResidueKey, group_atoms
from .checks import MAX_RESIDUES, check_size
from .protein import Chain, Protein

__all__ = ["MAX_RESIDUES", "AtomTable", "Chain", "Protein", "ResidueKey", "check_size", "group_atoms"]

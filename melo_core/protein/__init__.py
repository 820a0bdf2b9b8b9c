"""From a plain table of atoms to a Protein. Every rule about residues and chains lives here."""

from .atoms import AtomTable
from .checks import MAX_RESIDUES, check_size
from .model import Chain, Protein
from .residues import ResidueKey, group_atoms

__all__ = ["MAX_RESIDUES", "AtomTable", "Chain", "Protein", "ResidueKey", "check_size", "group_atoms"]

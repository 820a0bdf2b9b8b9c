"""From a plain table of atoms to a Protein. Every rule about residues and chains lives here."""

from .atoms import AtomTable
from .model import MAX_RESIDUES, Chain, Protein
from .residues import ResidueKey, group_atoms

__all__ = ["MAX_RESIDUES", "AtomTable", "Chain", "Protein", "ResidueKey", "group_atoms"]

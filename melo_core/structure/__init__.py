"""From a plain table of atoms to a Protein. Every rule about residues, chains and assemblies lives here."""

from .atoms import AtomTable
from .checks import MAX_RESIDUES, check_size
from .models import join_models
from .protein import Chain, Protein
from .residues import ResidueKey, group_atoms
from .symmetry import Assembly, Cell

__all__ = [
    "MAX_RESIDUES",
    "Assembly",
    "AtomTable",
    "Cell",
    "Chain",
    "Protein",
    "ResidueKey",
    "check_size",
    "group_atoms",
    "join_models",
]

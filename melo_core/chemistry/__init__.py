"""What happened to ligands, contacts, interfaces and side chains between two structures.

`find_ligands` and `find_contacts` need only distances. The other functions measure surfaces or torsions.
"""

from .contact_changes import find_contacts
from .interfaces import find_interfaces
from .ligands import find_ligands, measure_pockets
from .mutations import find_mutation_sites
from .paired import PairedAtoms
from .rows import ChemistryRow, Contact, Interface, Ligand, MutationSite, SideChain
from .side_chains import find_side_chains

__all__ = [
    "ChemistryRow",
    "Contact",
    "Interface",
    "Ligand",
    "MutationSite",
    "PairedAtoms",
    "SideChain",
    "find_contacts",
    "find_interfaces",
    "find_ligands",
    "find_mutation_sites",
    "find_side_chains",
    "measure_pockets",
]

"""Empty lists, until the chemistry package is merged."""

from typing import Any

Row = Ligand = Contact = SideChain = Interface = MutationSite = Any


def _nothing(*_: Any) -> tuple:
    return ()


PairedAtoms = find_ligands = measure_pockets = find_contacts = find_side_chains = _nothing
find_interfaces = find_mutation_sites = chemistry_notes = _nothing

"""Hands gemmi the atoms of an mmCIF file, also where the writer left columns out."""

import re

import gemmi

_START = re.compile(rb"\s*(#[^\n]*\n\s*)*data_", re.IGNORECASE)
_ATOM_SITE = "_atom_site."
# Without any of these gemmi reads no atom, though MELO needs none of them.
_STAND_INS = {"id": "0", "type_symbol": "X", "label_alt_id": ".", "label_asym_id": "."}


def is_mmcif(data: bytes) -> bool:
    return _START.match(data) is not None


def parse_mmcif(data: bytes) -> gemmi.Structure:
    """The first block that has coordinates."""
    for block in gemmi.cif.read_string(data):
        if loop := block.find_loop(f"{_ATOM_SITE}Cartn_x").get_loop():
            _check_complete(data, block)
            for column, value in _STAND_INS.items():
                if not block.find_loop(_ATOM_SITE + column):
                    loop.add_columns([_ATOM_SITE + column], value)
            structure = gemmi.make_structure_from_block(block)
            _label_blank_chains(structure)
            return structure
    return gemmi.Structure()


def _check_complete(data: bytes, block: gemmi.cif.Block) -> None:
    """The wwPDB closes every table with a #, so one of its entries cannot end on an atom."""
    last = data.rstrip().rpartition(b"\n")[2]
    is_entry = block.find_value("_pdbx_database_status.status_code") and re.search(rb"\n# ?\nloop_\n_atom_site\.", data)
    if is_entry and last.startswith((b"ATOM", b"HETATM")):
        raise ValueError("it ends within the table of atoms")


def _label_blank_chains(structure: gemmi.Structure) -> None:
    """Where the author gave no chain label, label_asym_id tells chains apart, as a segment ID does."""
    for model in structure:
        for chain in model:
            for residue in () if chain.name else chain:
                residue.segment = residue.subchain

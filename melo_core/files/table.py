"""Turns one of gemmi's models into the table of atoms."""

import gemmi
import numpy as np

from ..protein import AtomTable


def atom_table(model: gemmi.Model) -> AtomTable:
    residues = [
        (label, residue.segment, (place := residue.seqid).num or 0, place.icode.strip(), residue.name, len(residue))
        for label, chain in ((chain.name, chain) for chain in model)
        for residue in chain
    ]
    if not residues:
        return AtomTable.from_columns(name=[], number=[], residue_name=[], xyz=[])
    *by_residue, sizes = (np.array(column) for column in zip(*residues, strict=True))
    chain, segment, number, insertion, residue_name = (np.repeat(column, sizes) for column in by_residue)

    holder = gemmi.Structure()
    for part in holder.add_model(model):
        part.name = ""  # a flat structure refuses long chain labels
    flat = gemmi.FlatStructure(holder)
    return AtomTable.from_columns(
        chain=chain,
        segment=segment,
        number=number,
        insertion=insertion,
        residue_name=residue_name,
        name=_text(flat.atom_names),
        altloc=_text(flat.altlocs[:, None]),
        element=_text(np.ascontiguousarray(flat.element_names).view(np.uint8).reshape(-1, 2)),
        xyz=np.array(flat.pos),
    )


def _text(characters: np.ndarray) -> np.ndarray:
    """Strings from an (n, width) array of character codes that end at the first zero."""
    codes = characters.astype(np.uint8).astype(np.uint32) * np.logical_and.accumulate(characters != 0, axis=1)
    return codes.view(f"U{codes.shape[1]}")[:, 0]

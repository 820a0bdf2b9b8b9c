"""The text of a PDB or mmCIF file with any number of models, one model at a time.

gemmi writes the first model. Its atom records then serve as a template, into which each model's positions are put.
Where memory runs out, gemmi returns the text so far without an error, so its end is checked.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import gemmi
import numpy as np

from ..base.arrays import Floats

_ATOM_RECORDS = ("ATOM", "HETATM")
# Stand for an mmCIF column until the text is a template. No name of an atom or a chain holds such a character.
_INTEGER, _COORDINATE = "\1", "\2"


def pdb_text(structure: gemmi.Structure, frames: Iterable[Floats], is_stack: bool) -> Iterator[str]:
    """Each of `frames` has the (atoms, 3) positions of the structure's atoms. A stack has MODEL records."""
    options = gemmi.PdbWriteOptions(
        cryst1_record=structure.cell.is_crystal(), conect_records=True, preserve_serial=True
    )
    structure = structure.clone()
    structure.shorten_ccd_codes()  # a ligand's long name then stands in a HETNAM record
    lines = structure.make_pdb_string(options).splitlines(keepends=True)
    if not lines or lines[-1].rstrip(" \n") != "END":
        raise MemoryError
    rows = [row for row, line in enumerate(lines) if line.startswith((*_ATOM_RECORDS, "TER"))]
    start, stop = rows[0], rows[-1] + 1
    template = "".join(map(_pdb_template, lines[start:stop]))

    yield "HEADER".ljust(80) + "\n"  # mkdssp takes a file for PDB only if it starts so
    yield "".join(line for line in lines[:start] if not line.startswith("HEADER"))
    for number, xyz in enumerate(frames, start=1):
        atoms = template % tuple(xyz.ravel().tolist())
        yield f"MODEL {number:8d}\n{atoms}ENDMDL\n" if is_stack else atoms
    yield "".join(lines[stop:])


def _pdb_template(line: str) -> str:
    if not line.startswith(_ATOM_RECORDS):
        return _escaped(line)
    return _escaped(line[:30]) + "%8.3f%8.3f%8.3f" + _escaped(line[54:])


def mmcif_text(
    structure: gemmi.Structure, frames: Iterable[Floats], link_ends: Mapping[str, list[str]]
) -> Iterator[str]:
    """`link_ends` has the label_asym_id of both atoms of each of the structure's connections, by its name."""
    has_cell = structure.cell.is_crystal()
    groups = gemmi.MmcifOutputGroups(True, auth_all=True, cell=has_cell, symmetry=has_cell)
    document = structure.make_mmcif_document(groups)
    block = document[0]
    _add_sequence_scheme(block, structure)
    # gemmi looks atoms up by their chain label, which the copies in an assembly share.
    for link in block.find("_struct_conn.", ["id", "ptnr1_label_asym_id", "ptnr2_label_asym_id"]):
        link[1], link[2] = link_ends[link[0]]
    block.move_item(block.get_index("_atom_site.id"), -1)
    loop = block.find_loop_item("_atom_site.id").loop
    markers = {"id": _INTEGER, **{f"Cartn_{axis}": _COORDINATE for axis in "xyz"}, "pdbx_PDB_model_num": _INTEGER}
    for name, marker in markers.items():
        tag = f"_atom_site.{name}"
        position = loop.tags.index(tag)
        loop.remove_column(tag)
        loop.add_columns([tag], marker, position)
    lines = document.as_string().splitlines(keepends=True)
    rows = [row for row, line in enumerate(lines) if _COORDINATE in line and line.endswith("\n")]
    if len(rows) < structure[0].count_atom_sites():
        raise MemoryError
    start = rows[0]
    template = _escaped("".join(lines[start:])).replace(_INTEGER, "%d").replace(_COORDINATE, "%.3f")

    yield "".join(lines[:start])
    for index, xyz in enumerate(frames):
        serials = index * len(xyz) + np.arange(1, len(xyz) + 1)
        yield template % tuple(np.column_stack([serials, xyz, np.full(len(xyz), index + 1)]).ravel().tolist())


def _add_sequence_scheme(block: gemmi.cif.Block, structure: gemmi.Structure) -> None:
    tags = "asym_id entity_id seq_id mon_id pdb_seq_num auth_seq_num pdb_mon_id auth_mon_id pdb_strand_id pdb_ins_code"
    scheme = block.init_loop("_pdbx_poly_seq_scheme.", [*tags.split(), "hetero"])
    entity_of = {subchain: entity.name for entity in structure.entities for subchain in entity.subchains}
    for chain in structure[0]:
        for residue in chain:
            if residue.label_seq:
                number, name = str(residue.seqid.num), residue.name
                row = [residue.subchain, entity_of[residue.subchain], str(residue.label_seq), name, number, number]
                insertion = residue.seqid.icode.strip()
                row = gemmi.cif.quote_list([*row, name, name, chain.name])
                scheme.add_row([*row, gemmi.cif.quote(insertion) if insertion else ".", "n"])


def _escaped(text: str) -> str:
    return text.replace("%", "%%")

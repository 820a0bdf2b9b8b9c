"""Hands gemmi the atoms of a PDB file in the standard's form, whichever program wrote them.

Hands gemmi the atoms of an mmCIF file, also where the writer left columns out.

Turns one of gemmi's models into the table of atoms.
"""

import re

import gemmi
import numpy as np

from . import AtomTable
from .names import FOUR_LETTER_NAMES, STANDARD_NAMES, parent_letter

LINE_LENGTH = 78  # old entries have a line counter where gemmi expects a charge
COORDINATE_COLUMNS = (30, 38, 46)  # where each field of eight characters starts

_ATOM_LINE = re.compile(rb"\n((?:ATOM[ \d]|HETATM).*)")
# Simulation programs end a frame with any of these, and do not always number the frames.
_FRAME_EDGE = re.compile(rb"\n(?:MODEL|ENDMDL|END)\b")
_SEQUENCE_LINE = re.compile(rb"\nSEQRES.{13}(.{0,51})")
_UNRESOLVED_LINE = re.compile(rb"\nREMARK 465 [ \d]{4}[ \w]{3} . +-?\d")
_IS_NUMERAL = np.isin(np.arange(256), list(b" +-.0123456789"))


def parse_pdb(data: bytes) -> gemmi.Structure:
    """Only the atom records are read, so that a faulty header does no harm."""
    data = b"\n" + data
    frames = [lines for frame in _FRAME_EDGE.split(data) if (lines := _ATOM_LINE.findall(frame))]
    if frames:
        _check_pdb_complete(data, frames[-1])
    models = (b"MODEL %8d\n%bENDMDL\n" % (number, _standard(lines, data)) for number, lines in enumerate(frames, 1))
    return gemmi.read_pdb_string(b"".join(models), max_line_length=LINE_LENGTH, split_chain_on_ter=True)


def _check_pdb_complete(data: bytes, atom_lines: list[bytes]) -> None:
    """A PDB file need not end with END, so look for other signs that it was cut among its atoms."""
    last = data.rstrip(b"\n").rpartition(b"\n")[2]
    if not last.strip() or not any(record.startswith(last[:4]) for record in (b"ATOM", b"ANIS", b"HETA")):
        return
    if not data.endswith(b"\n") and len(last) < min(len(atom_lines[0].rstrip()), 66):
        raise ValueError("its last line is cut short")
    if data.startswith(b"\nHEADER"):
        declared = len(b" ".join(_SEQUENCE_LINE.findall(data)).split()) - len(_UNRESOLVED_LINE.findall(data))
        if len({line[21:27] for line in atom_lines}) < declared:
            raise ValueError("it ends before the residues that SEQRES lists")


def _standard(lines: list[bytes], data: bytes) -> bytes:
    grid = np.array(lines, f"S{LINE_LENGTH + 1}").view(np.uint8).reshape(len(lines), -1)
    _check_coordinates(grid, lines, data)
    grid[grid == 0] = ord(" ")
    grid[:, -1] = ord("\n")
    grid[grid[:, 72] == ord("."), 66:-1] = ord(" ")  # AutoDock keeps a charge where the segment ID belongs
    _shorten_residue_names(grid)
    # gemmi merges the residues of a chain that share a name and number, unless a TER parts them.
    residue = _columns(grid, 21, 27)
    restarts = np.flatnonzero(residue[1:] < residue[:-1]) + 1
    return b"TER\n".join(rows.tobytes() for rows in np.split(grid, restarts))


def _columns(grid: np.ndarray, start: int, stop: int) -> np.ndarray:
    return np.ascontiguousarray(grid[:, start:stop]).view(f"S{stop - start}")[:, 0]


def _check_coordinates(grid: np.ndarray, lines: list[bytes], data: bytes) -> None:
    """gemmi would read a blank, overflowed or shifted field as some number."""
    points = grid[:, [start + 4 for start in COORDINATE_COLUMNS]] == ord(".")
    usual = points.all(axis=1) & _IS_NUMERAL[grid[:, 30:54]].all(axis=1)
    for row in np.flatnonzero(~usual).tolist():
        try:
            for start in COORDINATE_COLUMNS:
                float(lines[row][start : start + 8])
        except ValueError:
            number = data.count(b"\n", 0, data.index(b"\n" + lines[row]) + 1)
            raise ValueError(f"line {number} has no coordinates in columns 31-54") from None


def _shorten_residue_names(grid: np.ndarray) -> None:
    """Column 21 ends a force field's residue name (HISE), or starts a two-letter chain."""
    wide = np.flatnonzero(grid[:, 20] != ord(" "))
    fields = _columns(grid[wide], 17, 22)
    spellings = [field.decode() for field in np.unique(fields).tolist()]
    chains = {text[3:] for text in spellings if text[:4] not in FOUR_LETTER_NAMES and parent_letter(text[:3])}
    for text in spellings:
        if text[:4] in FOUR_LETTER_NAMES and text[3:] not in chains:
            grid[wide[fields == text.encode()], 17:21] = list(
                f"{STANDARD_NAMES[parent_letter(text[:4]) or 'G']} ".encode()
            )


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
            _check_mmcif_complete(data, block)
            for column, value in _STAND_INS.items():
                if not block.find_loop(_ATOM_SITE + column):
                    loop.add_columns([_ATOM_SITE + column], value)
            structure = gemmi.make_structure_from_block(block)
            _label_blank_chains(structure)
            return structure
    return gemmi.Structure()


def _check_mmcif_complete(data: bytes, block: gemmi.cif.Block) -> None:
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
        occupancy=np.array(flat.occ),
        b_factor=np.array(flat.b_iso),
    )


def _text(characters: np.ndarray) -> np.ndarray:
    """Strings from an (n, width) array of character codes that end at the first zero."""
    codes = characters.astype(np.uint8).astype(np.uint32) * np.logical_and.accumulate(characters != 0, axis=1)
    return codes.view(f"U{codes.shape[1]}")[:, 0]

"""The atom records of PDB and PQR files, whichever program wrote them. Their faults are raised as ValueError."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import gemmi
import numpy as np

from ..base.arrays import Floats, Strings, run_starts
from ..base.geometry import distances
from . import pdb_header
from .atoms import AtomTable
from .chains import CA_STEP_LIMIT
from .experiment import PDB_RECORDS, Experiment
from .header import SCORED_COPY, Header
from .names import STANDARD_NAMES, parent_letter
from .text import Contents, ModelText, within_limits
from .trace import TRACE_NAMES

# The first and last column of each field of an atom record, counted from 1 as in the format's manual.
_COLUMNS = {
    "record": (1, 3),
    "serial": (7, 11),
    "altloc": (17, 17),
    "residue": (18, 27),
    "residue_name": (18, 20),
    "column_21": (21, 21),
    "chain": (22, 22),
    "chain_and_number": (22, 27),
    "insertion": (27, 27),
    "xyz": (31, 54),
    "occupancy": (55, 60),
    "after_b_factor": (67, 80),
    "segment": (73, 76),
    "charge": (79, 80),
    "line_end": (81, 81),
}
# An array of lines is viewed as one of records. Copy only the lines, since the fields overlap and leave gaps.
_RECORD = np.dtype(
    {
        "names": list(_COLUMNS),
        "formats": [f"S{last - first + 1}" for first, last in _COLUMNS.values()],
        "offsets": [first - 1 for first, _ in _COLUMNS.values()],
    }
)
_LINE = np.dtype(f"S{_RECORD.itemsize}")
_RESIDUE_FIELDS = ("residue_name", "column_21", "chain", "insertion", "segment")
COORDINATE_WIDTH, DECIMAL_POINT = 8, 4  # characters of x, y or z, and those before its point
B_FACTOR_END = 66  # the last column that every whole line has, if its file has B-factors

_ATOM_START = re.compile(rb"\n[ \t]*(?:ATOM[ \d]|HETATM)")
_INDENTED_ATOM = re.compile(rb"\n[ \t]+(?:ATOM[ \d]|HETATM)")
_ATOM_OR_TER = re.compile(rb"\n((?:ATOM[ \d]|HETATM|TER).*)")
# Simulation programs end a frame with any of these, and do not always number the frames.
_MODEL_EDGE = re.compile(rb"\n(?:MODEL|ENDMDL|END)\b")
# These names keep the charge that the four-letter ones declare.
_HISTIDINES = {"HISD": "HID", "HISA": "HID", "HISE": "HIE", "HISB": "HIE", "HISH": "HIP", "HISP": "HIP"}
# Name, residue, chain, number, insertion code and coordinates; then a charge and a radius.
_PQR_LINE = re.compile(
    r"[A-Z]+ *\d+ +(\S+) +(\S+) +(?:([A-Za-z]|\S+(?= +-?\d+[A-Z]? ))\s*)?(-?\d+)([A-Z]?)"
    + r"(?: +|(?=-))(-?\d+\.\d+)" * 3
    + r" +-?\d\.\d+ +\d\.\d+ *"
)
_IS_NUMERAL = np.isin(np.arange(256), list(b" +-.0123456789"))  # by character code


def split_models(chunks: Iterator[bytes]) -> Iterator[ModelText]:
    """Each run of atoms up to a MODEL, ENDMDL or END record, with the lines before it."""
    model, lines_before = ModelText(), 0
    for chunk in chunks:
        position = 0
        while position < len(chunk):
            if not model.atom_chunks:
                start = _next_match(_ATOM_START, chunk, position)
                model.add_header(chunk[position:start])
                model.first_line, position = lines_before + model.lines + 1, start
                if start == len(chunk):
                    break
            edge = _next_match(_MODEL_EDGE, chunk, position)
            model.add_atoms(chunk[position:edge])
            position = edge
            if edge < len(chunk):
                yield model
                model, lines_before = ModelText(), lines_before + model.lines
    model.ends_file = True
    yield model


def _next_match(pattern: re.Pattern[bytes], chunk: bytes, position: int) -> int:
    """Where it starts; the end of the chunk if there is none."""
    found = pattern.search(chunk, position)
    return found.start() if found else len(chunk)


def read_model(model: ModelText, header: bytes) -> Contents:
    """The atom records are read apart from the header, so that a fault in that does no harm."""
    if model.ends_file:
        _check_complete(model, header)
    serials: list[np.ndarray] = []
    atoms = within_limits(_tables(model, serials))
    for short, full in pdb_header.full_residue_names(header).items():
        atoms = replace(atoms, residue_name=np.where(atoms.residue_name == short, full, atoms.residue_name))
    cell = pdb_header.read_cell(b"".join(model.header)) or pdb_header.read_cell(header)
    # CONECT records follow the atoms, within the model's text unless ENDMDL comes first.
    bond_records = pdb_header.bond_records(b"".join([header, *model.atom_chunks[-2:]]))
    parse_bonds = partial(pdb_header.read_bonds, bond_records, atoms, np.concatenate(serials))
    parse_experiment = partial(Experiment.of_pdb, b"".join(PDB_RECORDS.findall(header)))
    facts = Header(
        parse_bonds=parse_bonds, parse_experiment=parse_experiment, holds_scores=SCORED_COPY.encode() in header
    )
    return Contents(atoms, cell, pdb_header.read_assemblies(header), facts)


def _tables(model: ModelText, serials: list[np.ndarray]) -> Iterator[AtomTable]:
    """A table for each chunk of text. The serial numbers of its atoms are added to `serials`."""
    ended_with_ter = False
    for chunk in model.atom_chunks:
        if found := _INDENTED_ATOM.search(chunk):
            raise ValueError(
                f"the atom record {chunk[found.start() : found.end() + 20].strip().decode()!r} is indented"
            )
        lines = np.array(_ATOM_OR_TER.findall(chunk), _LINE)
        is_ter = lines.view(_RECORD)["record"] == b"TER"
        follows_ter = np.append(ended_with_ter, is_ter)
        ended_with_ter = follows_ter[-1]
        lines = lines[~is_ter]
        if len(lines):
            serials.append(lines.view(_RECORD)["serial"].copy())
            columns = _pqr_columns(chunk) or _pdb_columns(lines, model)
            yield AtomTable.from_columns(**columns, after_ter=follows_ter[:-1][~is_ter])


def _check_complete(model: ModelText, header: bytes) -> None:
    """A PDB file need not end with END, so look for other signs that it was cut among its atoms."""
    end = b"".join(model.atom_chunks[-2:])
    last = end.rstrip(b"\n").rpartition(b"\n")[2]
    if not last.strip() or not any(record.startswith(last[:4]) for record in (b"ATOM", b"ANIS", b"HETA")):
        return
    first = model.atom_chunks[0].split(b"\n", 2)[1]
    is_short = len(last) < min(len(first.rstrip()), B_FACTOR_END)
    if not end.endswith(b"\n") and is_short and not _PQR_LINE.fullmatch(last.decode()):
        raise ValueError("its last line is cut short")
    chain = last[21:22]
    residues = {
        line[21:27] for chunk in model.atom_chunks for line in _ATOM_OR_TER.findall(chunk) if line[21:22] == chain
    }
    if not last.startswith(b"HETA") and len(residues) < pdb_header.resolved_residues(header, chain):
        raise ValueError("it ends before the residues that SEQRES lists")


def _pqr_columns(text: bytes) -> dict | None:
    """PQR has no fixed columns, and a charge and a radius in place of occupancy and B-factor."""
    rows = []
    for line in (found[1] for found in _ATOM_OR_TER.finditer(text)):
        if not line.startswith(b"TER"):
            has_pdb_columns = line[34:35] == line[57:58] == line[63:64] == b"."  # of x, occupancy and B-factor
            if has_pdb_columns or not (found := _PQR_LINE.fullmatch(line.decode())):
                return None
            rows.append(found.groups(""))
    name, residue_name, chain, number, insertion, *xyz = (np.array(column) for column in zip(*rows, strict=True))
    columns = {"name": name, "residue_name": residue_name, "chain": chain, "insertion": insertion}
    return columns | {"number": number.astype(int), "xyz": np.transpose(xyz).astype(float)}


def _pdb_columns(lines: np.ndarray, model: ModelText) -> dict:
    """From a line for each atom. gemmi reads the numbers, hybrid-36 among them, far quicker than NumPy would."""
    _check_coordinates(lines, model)
    _standardize(lines)
    records = lines.view(_RECORD)
    starts_residue = run_starts(records["residue"], records["segment"])
    first_rows, residue = np.flatnonzero(starts_residue), np.cumsum(starts_residue) - 1

    # gemmi would merge the residues of a chain that share a name and number, but for a TER between them.
    place = records["chain_and_number"][first_rows]
    restarts = first_rows[1:][place[1:] <= place[:-1]]
    text = b"TER\n".join(part.tobytes() for part in np.split(lines, restarts))
    flat = gemmi.FlatStructure(gemmi.read_pdb_string(text, split_chain_on_ter=True))

    names, xyz = _text(flat.atom_names[:, :4]), np.array(flat.pos)
    residues = {key: _text(_characters(records[key][first_rows])) for key in _RESIDUE_FIELDS}
    if np.any(residues["column_21"] != ""):
        ca = np.full((len(first_rows), 3), np.nan)
        is_ca = np.isin(names, TRACE_NAMES)
        ca[residue[is_ca]] = xyz[is_ca]
        _place_column_21(residues, ca)
    del residues["column_21"]
    return {key: values[residue] for key, values in residues.items()} | {
        "number": np.where(flat.resnums == np.iinfo(np.int32).min, 0, flat.resnums),  # gemmi's mark for a blank
        "name": names,
        "altloc": _text(_characters(records["altloc"])),
        "element": _text(np.ascontiguousarray(flat.element_names).view(np.uint8).reshape(-1, 2)),
        "xyz": xyz,
        "occupancy": np.array(flat.occ),
        "b_factor": np.array(flat.b_iso),
        "charge": np.array(flat.charge),
    }


def _standardize(lines: np.ndarray) -> None:
    """Make them whole lines of 80 columns, without what gemmi would refuse or misread."""
    characters, records = _characters(lines), lines.view(_RECORD)
    np.maximum(characters, ord(" "), out=characters)  # NumPy fills short lines with zeros
    records["line_end"] = b"\n"
    records["occupancy"][records["occupancy"] == b" " * 6] = b"     1"
    is_autodock = _characters(records["segment"])[:, 0] == ord(".")  # it keeps a partial charge there
    records["after_b_factor"][is_autodock] = b" " * 14
    digit, sign = _characters(records["charge"]).T
    is_charge = (digit <= ord("9")) & ((sign == ord("+")) | (sign == ord("-")))
    records["charge"][~is_charge] = b"  "


def _characters(texts: np.ndarray) -> np.ndarray:
    """n byte strings, viewed as (n, width) character codes."""
    return texts[:, None].view(np.uint8)


def _text(characters: np.ndarray) -> Strings:
    """Stripped strings from (n, width) character codes. NumPy's own decoding and stripping go string by string."""
    codes = np.ascontiguousarray(characters, np.uint32)
    width = codes.shape[1]
    if width == 1:
        codes[codes == ord(" ")] = 0
    text = codes.view(f"U{width}")[:, 0]
    return np.char.strip(text) if np.any(codes == ord(" ")) else text


def _check_coordinates(lines: np.ndarray, model: ModelText) -> None:
    """gemmi would read a blank, overflowed or shifted field as some number."""
    characters = _characters(lines.view(_RECORD)["xyz"])
    has_point = characters[:, DECIMAL_POINT::COORDINATE_WIDTH] == ord(".")
    is_numeral = _IS_NUMERAL.take(characters)
    if has_point.all() and is_numeral.all():
        return
    for row in np.flatnonzero(~(has_point.all(axis=1) & is_numeral.all(axis=1))).tolist():
        try:
            for coordinate in characters[row].reshape(3, COORDINATE_WIDTH):
                float(coordinate.tobytes().rstrip(b"\0"))
        except ValueError:
            text_before = b"".join(model.atom_chunks).partition(b"\n" + lines[row])[0]
            number = model.first_line + text_before.count(b"\n")
            raise ValueError(f"line {number} has no coordinates in columns 31-54") from None


def _has_two_letter_chains(residues: dict[str, Strings], ca: Floats) -> bool:
    """Column 21 starts a chain's label, or ends a residue's name (HISE, ASPT, POPC). No peptide changes its label.

    `ca` has each residue's Cα position, or NaN.
    """
    letter = residues["column_21"]
    is_bonded = distances(ca[1:], ca[:-1]) < CA_STEP_LIMIT
    changes_within_peptide = is_bonded & (letter[1:] != letter[:-1]) & (residues["chain"][1:] == residues["chain"][:-1])
    return bool(np.any((letter != "") & np.isfinite(ca[:, 0])) and not changes_within_peptide.any())


def _place_column_21(residues: dict[str, Strings], ca: Floats) -> None:
    """Amino acids get three-letter names, which every format can hold."""
    letter = residues["column_21"]
    if _has_two_letter_chains(residues, ca):
        residues["chain"] = np.char.add(letter, residues["chain"])
        return
    names = np.char.add(residues["residue_name"], letter)
    for name in set(names[(letter != "") & np.isfinite(ca[:, 0])].tolist()):
        if parent := parent_letter(name):
            names[names == name] = _HISTIDINES.get(name) or STANDARD_NAMES.get(parent, "UNK")
    residues["residue_name"] = names

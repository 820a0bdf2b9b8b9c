"""The atom records of PDB and PQR files, whichever program wrote them. Their faults are raised as ValueError."""

import re
from collections.abc import Iterator
from dataclasses import replace

import gemmi
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..base.arrays import Floats, Strings, run_starts
from ..base.geometry import distances
from . import pdb_header
from .atoms import AtomTable
from .chains import CA_STEP_LIMIT
from .header import SCORED_COPY, Header
from .names import BACKBONE_BEAD, STANDARD_NAMES, parent_letter
from .text import Contents, ModelText, within_limits

LINE_LENGTH = 80
COORDINATE_COLUMNS = (30, 38, 46)  # where each field of eight characters starts

_ATOM_START = re.compile(rb"\n[ \t]*(?:ATOM[ \d]|HETATM)")
_INDENTED_ATOM = re.compile(rb"\n[ \t]+(?:ATOM[ \d]|HETATM)")
_ATOM_OR_TER = re.compile(rb"\n((?:ATOM[ \d]|HETATM|TER).*)")
# Simulation programs end a frame with any of these, and do not always number the frames.
_MODEL_EDGE = re.compile(rb"\n(?:MODEL|ENDMDL|END)\b")
_RESIDUE_FIELDS = {
    "residue_name": (17, 20),
    "column_21": (20, 21),
    "chain": (21, 22),
    "insertion": (26, 27),
    "segment": (72, 76),
}
_HISTIDINES = {
    "HISD": "HID",
    "HISA": "HID",
    "HISE": "HIE",
    "HISB": "HIE",
    "HISH": "HIP",
    "HISP": "HIP",
}  # keep the charge
# Name, residue, chain, number, insertion code and coordinates; then a charge and a radius.
_PQR_LINE = re.compile(
    r"[A-Z]+ *\d+ +(\S+) +(\S+) +(?:([A-Za-z]|\S+(?= +-?\d+[A-Z]? ))\s*)?(-?\d+)([A-Z]?)"
    + r"(?: +|(?=-))(-?\d+\.\d+)" * 3
    + r" +-?\d\.\d+ +\d\.\d+ *"
)
_IS_NUMERAL = np.isin(np.arange(256), list(b" +-.0123456789"))
_STARTS_SERIAL = np.isin(np.arange(256), list(b" 0123456789"))
_BLANK = ord(" ")


def split_models(chunks: Iterator[bytes]) -> Iterator[ModelText]:
    """Each run of atoms up to a MODEL, ENDMDL or END record, with the lines before it."""
    model, lines_before = ModelText(), 0
    for chunk in chunks:
        position = 0
        while position < len(chunk):
            if not model.pieces:
                start = _end_or_start(_ATOM_START, chunk, position)
                model.add_header(chunk[position:start])
                model.first_line, position = lines_before + model.lines + 1, start
                if start == len(chunk):
                    break
            edge = _end_or_start(_MODEL_EDGE, chunk, position)
            model.add_atoms(chunk[position:edge])
            position = edge
            if edge < len(chunk):
                yield model
                model, lines_before = ModelText(), lines_before + model.lines
    model.ends_file = True
    yield model


def _end_or_start(pattern: re.Pattern[bytes], chunk: bytes, position: int) -> int:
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
    bonds = pdb_header.read_bonds(b"".join([header, *model.pieces[-2:]]), atoms, np.concatenate(serials))
    return Contents(
        atoms,
        cell,
        pdb_header.read_assemblies(header),
        Header(bonds=bonds, holds_scores=SCORED_COPY.encode() in header),
    )


def _tables(model: ModelText, serials: list[np.ndarray]) -> Iterator[AtomTable]:
    """A table for each piece of text. The serial numbers of its atoms are added to `serials`."""
    follows_ter = False
    for piece in model.pieces:
        grid = _grid(piece)
        is_ter = np.append(follows_ter, grid[:, 0] == ord("T"))
        is_atom, follows_ter = ~is_ter[1:], is_ter[-1]
        if is_atom.any():
            serials.append(_field(grid, 6, 11)[is_atom])
            columns = _pqr_columns(piece) or _pdb_columns(grid[is_atom], model)
            yield AtomTable.from_columns(**columns, after_ter=is_ter[:-1][is_atom])


def _grid(text: bytes) -> np.ndarray:
    """The atom and TER records as (lines, 81) characters, filled with zeros."""
    width = LINE_LENGTH + 1
    characters = np.frombuffer(text + bytes(width + 1), np.uint8)
    starts = np.flatnonzero(characters == ord("\n")) + 1
    lengths = np.diff(starts, append=len(text) + 1) - 1
    record = sliding_window_view(characters, 6)[starts]
    is_atom = (_field(record, 0, 4) == b"ATOM") & _STARTS_SERIAL[record[:, 4]]
    wanted = is_atom | (_field(record, 0, 6) == b"HETATM") | (_field(record, 0, 3) == b"TER")
    if np.any((record[:, 0] == _BLANK) | (record[:, 0] == ord("\t"))) and (found := _INDENTED_ATOM.search(text)):
        raise ValueError(f"the atom record {text[found.start() : found.end() + 20].strip().decode()!r} is indented")
    grid = sliding_window_view(characters, width)[starts[wanted]]
    if len(short := np.flatnonzero(lengths[wanted] < LINE_LENGTH)):
        grid[short] *= np.tri(width, k=-1, dtype=np.uint8)[lengths[wanted][short]]
    return grid


def _check_complete(model: ModelText, header: bytes) -> None:
    """A PDB file need not end with END, so look for other signs that it was cut among its atoms."""
    end = b"".join(model.pieces[-2:])
    last = end.rstrip(b"\n").rpartition(b"\n")[2]
    if not last.strip() or not any(record.startswith(last[:4]) for record in (b"ATOM", b"ANIS", b"HETA")):
        return
    first = model.pieces[0].split(b"\n", 2)[1]
    if not end.endswith(b"\n") and len(last) < min(len(first.rstrip()), 66) and not _PQR_LINE.fullmatch(last.decode()):
        raise ValueError("its last line is cut short")
    chain = last[21:22]
    residues = {line[21:27] for piece in model.pieces for line in _ATOM_OR_TER.findall(piece) if line[21:22] == chain}
    if not last.startswith(b"HETA") and len(residues) < pdb_header.resolved_residues(header, chain):
        raise ValueError("it ends before the residues that SEQRES lists")


def _pqr_columns(text: bytes) -> dict | None:
    """PQR has no fixed columns, and a charge and a radius in place of occupancy and B-factor."""
    rows = []
    for line in (found[1] for found in _ATOM_OR_TER.finditer(text)):
        if not line.startswith(b"TER"):
            has_pdb_columns = line[34:64].startswith(b".") and line[57:64:6] == b".."
            if has_pdb_columns or not (found := _PQR_LINE.fullmatch(line.decode())):
                return None
            rows.append(found.groups(""))
    name, residue_name, chain, number, insertion, *xyz = (np.array(column) for column in zip(*rows, strict=True))
    columns = {"name": name, "residue_name": residue_name, "chain": chain, "insertion": insertion}
    return columns | {"number": number.astype(int), "xyz": np.transpose(xyz).astype(float)}


def _pdb_columns(grid: np.ndarray, model: ModelText) -> dict:
    """From a grid of characters with a row for each atom. gemmi reads the numbers, hybrid-36 among them."""
    _check_coordinates(grid, model)
    np.maximum(grid, _BLANK, out=grid)
    grid[:, -1] = ord("\n")
    grid[grid[:, 72] == ord("."), 66:-1] = _BLANK  # AutoDock keeps a charge where the segment ID belongs
    grid[(grid[:, 79] != ord("+")) & (grid[:, 79] != ord("-")) | (grid[:, 78] > ord("9")), 78:80] = _BLANK  # no charge
    grid[(grid[:, 54:60] == _BLANK).all(axis=1), 59] = ord("1")  # no occupancy

    # gemmi would merge the residues of a chain that share a name and number, but for a TER between them.
    starts = run_starts(_field(grid, 17, 27), _field(grid, 72, 76))
    first_rows = np.flatnonzero(starts)
    place = _field(grid[first_rows], 21, 27)
    restarts = first_rows[1:][place[1:] <= place[:-1]]
    text = b"TER\n".join(rows.tobytes() for rows in np.split(grid, restarts))
    flat = gemmi.FlatStructure(gemmi.read_pdb_string(text, split_chain_on_ter=True))

    residue = np.cumsum(starts) - 1
    names, xyz = _text(flat.atom_names[:, :4]), np.array(flat.pos)
    residues = {key: _text(grid[first_rows, start:stop]) for key, (start, stop) in _RESIDUE_FIELDS.items()}
    if np.any(residues["column_21"] != ""):
        ca = np.full((len(first_rows), 3), np.nan)
        is_ca = np.isin(names, ["CA", BACKBONE_BEAD])
        ca[residue[is_ca]] = xyz[is_ca]
        _place_column_21(residues, ca)
    return {key: values[residue] for key, values in residues.items() if key != "column_21"} | {
        "number": np.where(flat.resnums == np.iinfo(np.int32).min, 0, flat.resnums),
        "name": names,
        "altloc": _text(grid[:, 16:17]),
        "element": _text(np.ascontiguousarray(flat.element_names).view(np.uint8).reshape(-1, 2)),
        "xyz": xyz,
        "occupancy": np.array(flat.occ),
        "b_factor": np.array(flat.b_iso),
        "charge": np.array(flat.charge),
    }


def _field(grid: np.ndarray, start: int, stop: int) -> np.ndarray:
    return np.ascontiguousarray(grid[:, start:stop]).view(f"S{stop - start}")[:, 0]


def _text(characters: np.ndarray) -> np.ndarray:
    """Stripped strings from an (n, width) array of character codes."""
    codes = np.ascontiguousarray(characters, np.uint32)
    text = codes.view(f"U{codes.shape[1]}")[:, 0]
    if codes.shape[1] == 1:
        codes[codes == _BLANK] = 0
    return np.char.strip(text) if np.any(codes == _BLANK) else text


def _check_coordinates(grid: np.ndarray, model: ModelText) -> None:
    """gemmi would read a blank, overflowed or shifted field as some number."""
    points = grid[:, [start + 4 for start in COORDINATE_COLUMNS]] == ord(".")
    numerals = _IS_NUMERAL.take(grid[:, 30:54])
    if points.all() and numerals.all():
        return
    for row in np.flatnonzero(~(points.all(axis=1) & numerals.all(axis=1))).tolist():
        line = grid[row, :LINE_LENGTH].tobytes().rstrip(b"\0")
        try:
            for start in COORDINATE_COLUMNS:
                float(line[start : start + 8])
        except ValueError:
            number = model.first_line + b"".join(model.pieces).partition(b"\n" + line)[0].count(b"\n")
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

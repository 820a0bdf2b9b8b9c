"""Hands gemmi the atoms of a PDB file in the standard's form, whichever program wrote them."""

import re

import gemmi
import numpy as np

from ..protein.names import FOUR_LETTER_NAMES, STANDARD_NAMES, parent_letter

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
        _check_complete(data, frames[-1])
    models = (b"MODEL %8d\n%bENDMDL\n" % (number, _standard(lines, data)) for number, lines in enumerate(frames, 1))
    return gemmi.read_pdb_string(b"".join(models), max_line_length=LINE_LENGTH, split_chain_on_ter=True)


def _check_complete(data: bytes, atom_lines: list[bytes]) -> None:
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

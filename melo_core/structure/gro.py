"""GROMACS's GRO files: for each frame a title, the number of atoms, a line for each, and the box, in nm."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from .atoms import AtomTable
from .symmetry import Cell
from .text import Contents, ModelText, within_limits

ANGSTROMS_PER_NM = 10
LINES_PER_CHUNK = 20_000
NAME_COLUMNS = 20  # residue number, residue name, atom name and atom number, in five columns each

_START = re.compile(rb"\n.*\n *\d+ *\n[ \d-]{4}\d.{15}(?: *-?\d+\.\d+){3}")


def is_format_of(start: bytes) -> bool:
    return _START.match(start) is not None


def split_models(chunks: Iterator[bytes]) -> Iterator[ModelText]:
    """The header of each frame is the line of its box."""
    lines = (line for chunk in chunks for line in chunk.split(b"\n")[1:])
    for _title in lines:
        count = next(lines, b"")
        if not count.strip():  # empty lines at the end
            continue
        model, left = ModelText(), int(count)
        while some_lines := list(islice(lines, min(left, LINES_PER_CHUNK))):
            model.add_atoms(b"\n".join(some_lines))
            left -= len(some_lines)
        box = next(lines, b"")
        if len(box.split()) not in (3, 9):
            raise ValueError(f"a frame of {int(count):,} atoms does not end with its box")
        model.add_header(box)
        yield model


def read_model(model: ModelText, header: bytes) -> Contents:
    return Contents(within_limits(map(_table, model.atom_chunks)), _box(model.header[0]))


def _table(text: bytes) -> AtomTable:
    lines = text.split(b"\n")
    # The fields of the coordinates are as wide as their decimal points are apart.
    point = lines[0].index(b".", NAME_COLUMNS)
    width = lines[0].index(b".", point + 1) - point
    layout = np.dtype([("number", "S5"), ("residue", "S5"), ("name", "S5"), ("serial", "S5"), ("xyz", f"S{width}", 3)])
    rows = np.array(lines, f"S{layout.itemsize}").view(layout)
    try:
        number, xyz = rows["number"].astype(int), rows["xyz"].astype(float)
    except ValueError:
        raise ValueError("a line of its atoms has no residue number or no coordinates") from None
    residue_name, name = (np.char.strip(rows[key]).astype(str) for key in ("residue", "name"))
    return AtomTable.from_columns(number=number, residue_name=residue_name, name=name, xyz=xyz * ANGSTROMS_PER_NM)


def _box(line: bytes) -> Cell | None:
    """The diagonal of the three edges comes first, and their other components follow if the box is not square."""
    ax, by, cz, ay, az, bx, bz, cx, cy = np.pad(np.array(line.split(), dtype=float), (0, 6))[:9] * ANGSTROMS_PER_NM
    if min(ax, by, cz) <= 0:
        return None
    edges = np.array([[ax, ay, az], [bx, by, bz], [cx, cy, cz]])
    a, b, c = np.linalg.norm(edges, axis=1)
    cosines = edges @ edges.T / np.outer([a, b, c], [a, b, c])
    alpha, beta, gamma = np.degrees(np.arccos([cosines[1, 2], cosines[0, 2], cosines[0, 1]]))
    return Cell.if_real(a, b, c, alpha, beta, gamma)

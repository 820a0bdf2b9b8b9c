"""A structure file as a stream of text, and the part of it that holds one model.

A file is never held whole, so its size costs no memory, and one that unpacks without end is refused early.
"""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import run_starts
from .atoms import AtomTable
from .checks import MAX_ATOMS, MAX_RESIDUES
from .header import Header
from .symmetry import Assembly, Cell
from .trace import alpha_carbon_rows

CHUNK_BYTES = 2**20
MAX_MODEL_BYTES = 250_000_000  # MAX_ATOMS rows of mmCIF
MAX_MODEL_LINES = 5_000_000  # MAX_ATOMS with an ANISOU record each, and a header
# The first bytes decide, not the name: browsers unpack a download and leave its .gz.
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


class OverLimit(Exception):
    """The text says what the file has too much of."""


def read_chunks(path: Path) -> Iterator[bytes]:
    """The text in ASCII, so that each character fills one column.

    A chunk is whole lines, each with its line end in front of it. So the file's last line end gives an empty line.
    """
    with path.open("rb") as file:
        start = file.peek(8)
        unpack = next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), None)
        with io.TextIOWrapper(unpack(file) if unpack else file, "utf-8-sig", errors="replace") as text:
            rest = b"\n"
            while len(data := text.read(CHUNK_BYTES).replace("\xa0", " ").encode("ascii", "replace")) == CHUNK_BYTES:
                data = rest + data
                end = data.rfind(b"\n")
                end = end if end > 0 else len(data)
                yield data[:end]
                rest = data[end:]
            yield rest + data


@dataclass
class ModelText:
    """The lines of one model's atoms, a chunk at a time, and the other lines that came before them.

    The lines after the last model come as a ModelText without atoms.
    """

    atom_chunks: list[bytes] = field(default_factory=list)
    header: list[bytes] = field(default_factory=list)
    columns: bytes = b""  # in mmCIF, the tags of the table of atoms
    first_line: int = 1  # of the atoms, in the file
    ends_file: bool = False  # nothing at all follows the atoms
    size: int = 0  # bytes
    lines: int = 0

    def add_header(self, text: bytes) -> None:
        self.header.append(text)
        self._count(text)

    def add_atoms(self, text: bytes) -> None:
        self.atom_chunks.append(text)
        self._count(text)

    def _count(self, text: bytes) -> None:
        self.size += len(text)
        self.lines += text.count(b"\n")
        if self.size > MAX_MODEL_BYTES or self.lines > MAX_MODEL_LINES:
            limit = f"{MAX_MODEL_BYTES // 10**6} MB or {MAX_MODEL_LINES:,} lines"
            raise OverLimit(f"more text for one model than the limit of {limit}")


class Contents(NamedTuple):
    """One model, with what its file says about it."""

    atoms: AtomTable
    cell: Cell | None
    assemblies: tuple[Assembly, ...] = ()
    header: Header = Header()


def within_limits(tables: Iterable[AtomTable]) -> AtomTable:
    """The tables of one model's chunks as one. Parsing stops as soon as they hold too much."""
    parts, residues = [], 0
    for table in tables:
        parts.append(table)
        if len(parts) > 1:  # one chunk is far below the limits
            rows = alpha_carbon_rows(table)
            residues += int(np.sum((table.altloc[rows] == "") | run_starts(table.number[rows])))
        if residues > MAX_RESIDUES:
            raise OverLimit(f"more residues in one model than the limit of {MAX_RESIDUES:,}")
        if sum(map(len, parts)) > MAX_ATOMS:
            raise OverLimit(f"more atoms in one model than the limit of {MAX_ATOMS:,}")
    return AtomTable.concatenate(parts)

"""The residue table, the segment table and the matrix."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import progress
from ..arrays import Floats
from ..results.ranges import ranges_text
from ..report.spreadsheet import cell, write_records
from ..results import Comparison
from ..scores import shifts

LARGEST_CSV_MATRIX = 3000  # residues; about 60 MB
ROWS_AT_ONCE = 64


def write_tables(result: Comparison, residues: list[dict[str, Any]], folder: Path, version: int) -> None:
    write_records(folder / "residues.csv", [row | {"format": version} for row in residues])
    segments = [
        {
            "name": segment.name,
            "kind": segment.kind,
            "residues": ranges_text(result, segment.indices, " "),
            "size": len(segment.indices),
            "rotation_deg": segment.rotation_deg,
            "shift": segment.shift,
            "rmsd": segment.rmsd,
            "hinges": " ".join(segment.hinges),
            "anchor": segment.anchor,
            "anchor_rotation_deg": segment.anchor_rotation_deg,
            "format": version,
        }
        for segment in result.segments
    ]
    write_records(folder / "segments.csv", segments)


def write_matrix(result: Comparison, folder: Path) -> None:
    """D(i, j) as CSV or, where that would be huge, as a NumPy file. It is never whole in memory."""
    if result.pairs > LARGEST_CSV_MATRIX:
        with (folder / "matrix.npy").open("wb") as binary:
            header = {"descr": "<f2", "fortran_order": False, "shape": (result.pairs, result.pairs)}
            np.lib.format.write_array_header_1_0(binary, header)
            for row in _rows(result):
                binary.write(row.astype("<f2").tobytes())
        return
    with (folder / "matrix.csv").open("w", encoding="utf-8", newline="") as text:
        # Looking the texts up is many times quicker than formatting millions of numbers.
        decimals = np.array([f"{step / 10_000:.4f}" for step in range(10_001)], dtype=object)
        writer = csv.writer(text)
        writer.writerow(["residue", *map(cell, result.labels_b.tolist())])
        for label, row in zip(result.labels_a.tolist(), _rows(result), strict=True):
            writer.writerow([cell(label), *decimals[np.rint(row * 10_000).astype(int)]])


def _rows(result: Comparison) -> Iterator[Floats]:
    for start in range(0, result.pairs, ROWS_AT_ONCE):
        progress.step("Writing the matrix")
        yield from np.abs(shifts(result.ca_a, result.ca_b, slice(start, start + ROWS_AT_ONCE), slice(None)))

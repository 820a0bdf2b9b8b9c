"""The matrix of a comparison as a file: how much the distance between each two residues changed."""

import csv
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..base import progress
from ..base.arrays import Floats
from ..model.comparison import Comparison
from ..report.spreadsheet import cell
from ..scores import shifts

LARGEST_CSV_MATRIX = 1000  # residues; 7 MB
ROWS_AT_ONCE = 64  # so that the matrix is never whole in memory


def write_matrix(result: Comparison, folder: Path) -> None:
    """D(i, j) as CSV or, where that would be huge, compressed for NumPy."""
    if result.pairs > LARGEST_CSV_MATRIX:
        _write_npz(result, folder / "matrix.npz")
    else:
        _write_csv(result, folder / "matrix.csv")


def _write_npz(result: Comparison, path: Path) -> None:
    header = {"descr": "<f2", "fortran_order": False, "shape": (result.pairs, result.pairs)}
    thousandths = (np.arange(1001) / 1000).astype("<f2")  # further digits are noise, which does not compress
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive,
        archive.open("matrix.npy", "w", force_zip64=True) as binary,
    ):
        np.lib.format.write_array_header_1_0(binary, header)
        for row in _rows(result):
            binary.write(thousandths[np.rint(row * 1000).astype(int)].tobytes())


def _write_csv(result: Comparison, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as text:
        # Looking the texts up is many times quicker than formatting a million numbers.
        decimals = np.array([f"{step / 10_000:.4f}" for step in range(10_001)], dtype=object)
        writer = csv.writer(text)
        writer.writerow(["residue", *map(cell, result.labels_b.tolist())])
        for label, row in zip(result.labels_a.tolist(), _rows(result), strict=True):
            writer.writerow([cell(label), *decimals[np.rint(row * 10_000).astype(int)]])


def _rows(result: Comparison) -> Iterator[Floats]:
    for start in range(0, result.pairs, ROWS_AT_ONCE):
        progress.step("Writing the matrix")
        yield from np.abs(shifts(result.ca_a, result.ca_b, slice(start, start + ROWS_AT_ONCE), slice(None)))

"""A result's tables, as saved files and notebooks have them, and the matrix of a comparison."""

import csv
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import chemistry
from ..base import progress
from ..base.arrays import Floats
from ..model.comparison import Comparison
from ..model.ranges import ranges_text
from ..model.result import DataTable, Result
from ..model.series import Series
from ..report.series import ranking_tables, series_tables
from ..report.spreadsheet import cell, write_rows
from ..scores import shifts
from ..store import FORMAT
from ..store.measurements import residue_rows

LARGEST_CSV_MATRIX = 1000  # residues; 7 MB
ROWS_AT_ONCE = 64
# Excel shows Å and ° rightly only after a byte order mark. The tables of release 0.1 have neither.
_SENTENCE_COLUMNS = {"text", "difference"}


def result_tables(result: Result) -> dict[str, Callable[[], DataTable]]:
    """What makes each table, by the stem of its file; the main one first."""
    if not isinstance(result, Comparison):
        made = series_tables(result) if isinstance(result, Series) else ranking_tables(result)
        return {stem: partial(_table, rows) for stem, rows in made.items()}
    return {
        "residues": partial(_residues, result),
        "segments": partial(_segments, result),
        "findings": partial(_findings, result),
        "mutations": partial(_mutations, result),
        "ligands": lambda: _chemistry(chemistry.Ligand, result.ligands),
        "contacts": lambda: _chemistry(chemistry.Contact, result.contacts),
        "side_chains": lambda: _chemistry(chemistry.SideChain, result.side_chains),
        "interfaces": lambda: _chemistry(chemistry.Interface, result.interfaces),
    }


def write_tables(result: Result, folder: Path) -> None:
    """A CSV file for each table. An empty list gives a header alone."""
    for stem, make in result_tables(result).items():
        columns, rows = make()
        cells = ([row.get(name) for name in columns] for row in rows)
        write_rows(folder / f"{stem}.csv", [columns, *cells], marked=bool(_SENTENCE_COLUMNS.intersection(columns)))


def _table(rows: Sequence[dict[str, Any]]) -> DataTable:
    return DataTable(list(dict.fromkeys(name for row in rows for name in row)), rows)


def _residues(result: Comparison) -> DataTable:
    """Columns that are new since release 0.1 come after its last, `format`."""
    rows = residue_rows(result)
    for row in rows:
        row.update(format=FORMAT, lddt=row.pop("lddt"))
    return _table(rows)


def _segments(result: Comparison) -> DataTable:
    rows = [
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
            "format": FORMAT,
            "slide": segment.slide,
        }
        for segment in result.segments
    ]
    return _table(rows)


def _findings(result: Comparison) -> DataTable:
    return _numbered(["kind", "text", "segment", "confident", "residues"], list(map(vars, result.findings)))


def _mutations(result: Comparison) -> DataTable:
    """In the order of their sites, which is how the panel and the highlight command number them."""
    return _chemistry(chemistry.MutationSite, result.mutation_sites)


def _chemistry(kind: type[chemistry.ChemistryRow], rows: Sequence[chemistry.ChemistryRow]) -> DataTable:
    return _numbered(_columns(kind), [row.to_dict() for row in rows])


def _columns(kind: type[chemistry.ChemistryRow]) -> list[str]:
    """The fields that such a row has in JSON."""
    return list(kind(**dict.fromkeys([field.name for field in fields(kind)], None)).to_dict())  # type: ignore[arg-type]


def _numbered(columns: Sequence[str], records: Sequence[dict[str, Any]]) -> DataTable:
    """Rows are numbered from 1, as the highlight command takes them, and so are the contacts that they refer to."""
    rows = []
    for number, record in enumerate(records, start=1):
        values = record | {"contacts": [position + 1 for position in record.get("contacts", ())]}
        rows.append({"number": number, **{name: _flat(values.get(name)) for name in columns}, "format": FORMAT})
    return DataTable(["number", *columns, "format"], rows)


def _flat(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return value
    words = list(map(str, value))
    return ("; " if any(" " in word for word in words) else " ").join(words)


def write_matrix(result: Comparison, folder: Path) -> None:
    """D(i, j) as CSV or, where that would be huge, compressed for NumPy. It is never whole in memory."""
    if result.pairs > LARGEST_CSV_MATRIX:
        header = {"descr": "<f2", "fortran_order": False, "shape": (result.pairs, result.pairs)}
        thousandths = (np.arange(1001) / 1000).astype("<f2")  # further digits are noise, which does not compress
        with (
            zipfile.ZipFile(folder / "matrix.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive,
            archive.open("matrix.npy", "w", force_zip64=True) as binary,
        ):
            np.lib.format.write_array_header_1_0(binary, header)
            for row in _rows(result):
                binary.write(thousandths[np.rint(row * 1000).astype(int)].tobytes())
        return
    with (folder / "matrix.csv").open("w", encoding="utf-8", errors="replace", newline="") as text:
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

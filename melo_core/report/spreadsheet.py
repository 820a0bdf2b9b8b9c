"""Cells of CSV files that spreadsheets open."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell(value: object) -> str:
    """A value as a cell: empty if unavailable, and with an apostrophe before text that would run as a formula."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and value != "-" and value.lstrip("' ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return str(value)


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(map(cell, row) for row in rows)


def write_records(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    """A header from the first record's keys, then a row for each record."""
    write_rows(path, [records[0].keys(), *(record.values() for record in records)])

"""Cells of CSV files that spreadsheets open."""

import csv
from collections.abc import Iterable
from pathlib import Path

FLOAT = "{:.6g}"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell(value: object) -> str:
    """A value as a cell: empty if unavailable, and with an apostrophe before text that would run as a formula."""
    if value is None:
        return ""
    if isinstance(value, float):
        return FLOAT.format(value)
    if isinstance(value, str) and value != "-" and value.lstrip("' ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return str(value)


def write_rows(path: Path, rows: Iterable[Iterable[object]], *, marked: bool = False) -> None:
    """A UTF-8 file, which starts with a byte order mark if `marked`."""
    with path.open("w", encoding="utf-8-sig" if marked else "utf-8", errors="replace", newline="") as stream:
        csv.writer(stream).writerows(map(cell, row) for row in rows)

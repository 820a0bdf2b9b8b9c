"""A result's tables as CSV files."""

from pathlib import Path

from ..model.result import Result
from ..report.spreadsheet import write_rows

# Excel shows Å and ° rightly only after a byte order mark. The tables of release 0.1 have neither.
_SENTENCE_COLUMNS = {"text", "difference"}


def write_tables(result: Result, folder: Path) -> None:
    """A file for each table. An empty list gives a header alone."""
    for stem, make in result.tables().items():
        columns, rows = make()
        cells = ([row.get(name) for name in columns] for row in rows)
        write_rows(folder / f"{stem}.csv", [columns, *cells], marked=bool(_SENTENCE_COLUMNS.intersection(columns)))

"""Takes over the result table of an earlier run, or refuses to."""

import csv
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ..errors import MeloError
from .columns import EXTRAS, FIRST_COLUMNS, LAST_COLUMNS, TABLE_FORMAT, Settings, as_line, failure_text
from .ledger import Ledger

LONGEST_HEADER = 4096  # bytes
SHOWN_FAILURES = 3
_CURE = "choose another --out, or remove it to start again"


@dataclass
class Tally:
    total: int
    done: int = 0
    resumed: int = 0  # of those done, by earlier runs
    failed: int = 0
    first_failures: list[str] = field(default_factory=list)

    def count(self, failure: str) -> None:
        self.done += 1
        self.failed += bool(failure)
        if failure and len(self.first_failures) < SHOWN_FAILURES:
            self.first_failures.append(failure)


def resume(path: Path, settings: Settings, ledger: Ledger, scratch: Path) -> Tally:
    """Tick off the rows that `path` already has, and leave it ready for more.

    A half-written last row goes, and so does a failed row whose inputs have changed. The mended table is
    built in `scratch` and moved into place whole, so neither a refusal nor a kill harms the old one.
    """
    tally = Tally(ledger.total)
    if not has_header(path, settings):
        path.write_bytes(as_line(settings.columns))
        return tally
    mended = scratch / "table.csv"
    with path.open("rb") as old, mended.open("wb") as new:
        new.write(old.readline())
        if changed := _copy_rows(old, new, path, settings, ledger, tally):
            new.flush()
            os.fsync(new.fileno())
    if changed:
        shutil.copymode(path, mended)
        mended.replace(path)
    mended.unlink(missing_ok=True)
    tally.resumed = tally.done
    return tally


def has_header(path: Path, settings: Settings) -> bool:
    """Whether a run with these columns has begun `path`. Any other content is refused."""
    if not path.exists():
        return False
    if not path.is_file():
        raise MeloError(f"{path} is not a file; give --out the name of the table to write.")
    with path.open("rb") as stream:
        line, has_rows = stream.readline(LONGEST_HEADER), bool(stream.read(1))
    if not line.endswith(b"\n") and as_line(settings.columns).startswith(line):
        return False  # empty, or cut within the header
    columns = _cells(line)
    if columns == settings.columns and line.endswith(b"\n"):
        return True
    flags = [name for name, group in EXTRAS.items() if set(group) <= set(columns)]
    if columns == Settings(settings.options, tuple(flags)).columns and columns != settings.columns:
        if not has_rows:
            return False
        given = " ".join(f"--{flag}" for flag in flags) or "no extra columns"
        raise MeloError(f"{path} was made with other options ({given}); give the same ones, {_CURE}.")
    if {*FIRST_COLUMNS, *LAST_COLUMNS} <= set(columns):
        raise MeloError(f"{path} has other columns than this version of melo writes; {_CURE}.")
    raise MeloError(f"{path} exists and is not a melo result table, so it is left alone; choose another --out.")


def _copy_rows(old: BinaryIO, new: BinaryIO, path: Path, settings: Settings, ledger: Ledger, tally: Tally) -> bool:
    """Copy the rows that still hold, and say whether the copy differs."""
    changed, columns = False, settings.columns
    for line_number, line in enumerate(old, start=2):
        if not line.endswith(b"\n") or not line.strip():
            changed = True
            continue
        cells = _cells(line)
        if len(cells) != len(columns) or not (cells[0].isdecimal() and len(cells[0]) < 19):
            raise MeloError(f"Line {line_number} of {path} is not a result row; remove that line to resume.")
        row = dict(zip(columns, cells, strict=True))
        number = _number_now(row, f"Line {line_number} of {path}", settings, ledger)
        changed |= number != int(row["number"])
        if number is not None:
            new.write(b"%d,%b" % (number, line.partition(b",")[2]))
            tally.count(row["error"] and failure_text(row["a"], row["b"], row["error"]))
    return changed


def _number_now(row: dict[str, str], where: str, settings: Settings, ledger: Ledger) -> int | None:
    """The row's place in today's list; None for a failure that is worth another try."""
    if row["format"] != str(TABLE_FORMAT):
        raise MeloError(f"{where} has format {row['format']}, not {TABLE_FORMAT}; choose another --out.")
    if row["options"] != settings.label:
        raise MeloError(
            f"{where} was made with other options ({row['options']}, not {settings.label}); "
            "give the same ones, or choose another --out."
        )
    number = ledger.tick_off(row["inputs"], int(row["number"]))
    if number is None and not row["error"]:
        raise MeloError(
            f"{where} ({row['a']} against {row['b']}) comes from other input: that pair is no longer asked for, "
            "or one of its files has changed. Restore the input, or choose another --out."
        )
    return number


def _cells(line: bytes) -> list[str]:
    try:
        return next(csv.reader([line.decode("utf-8-sig", "replace")]))
    except csv.Error:
        return []

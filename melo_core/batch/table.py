"""The file of the result table: its one writer, and taking over the rows of an earlier run."""

import csv
import errno
import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ..base.arrays import runs
from ..base.errors import MeloError
from ..base.writing import new_file
from .pending import PendingPairs
from .rows import EXTRAS, FIRST_COLUMNS, LAST_COLUMNS, ResultRow, Settings, as_line, failure_text

LONGEST_HEADER = 4096  # bytes; any other file need not be read further
LONGEST_NUMBER = 18  # digits that always fit in an integer of SQLite
SHOWN_FAILURES = 3  # in the summary

_ADVICE = "choose another --out, or remove it to start again"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@dataclass
class Tally:
    """How many rows a table has."""

    total: int
    done: int = 0
    resumed: int = 0  # of those done, by earlier runs
    failed: int = 0
    first_failures: list[str] = field(default_factory=list)

    def count(self, failure: str) -> None:
        self.done += 1
        if failure:
            self.failed += 1
            if len(self.first_failures) < SHOWN_FAILURES:
                self.first_failures.append(failure)


class TableChanged(Exception):
    """Another program has replaced, edited or removed the table that a run is writing."""


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse to go on while another run writes `path`. The system releases the lock if its holder dies."""
    lock_file = path.with_name(f".{path.name}.melo-lock")
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise MeloError(f"Another melo run is writing {path}; wait for it, or choose another --out.") from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:  # some network file systems have none, and work must be possible there
            raise MeloError(f"Cannot write in {path.parent}: {error.strerror}.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, so that it is not the next run's
            lock_file.unlink()
        lock.release()


@contextmanager
def appending(path: Path) -> Iterator[Callable[[list[ResultRow]], None]]:
    """A function that adds rows to the table, and raises `TableChanged` unless they arrive under its name."""
    with path.open("ab", buffering=0) as stream:
        size = stream.tell()

        def check() -> None:
            if not path.exists() or path.stat().st_size != size:
                raise TableChanged

        def append(rows: list[ResultRow]) -> None:
            nonlocal size
            check()
            unwritten = b"".join(row.line for row in rows)
            size += len(unwritten)
            try:
                while unwritten:
                    unwritten = unwritten[stream.write(unwritten) :]
            except OSError as error:
                raise MeloError(f"Cannot write {path}: {error.strerror}. The same command resumes.") from None
            check()

        yield append


def as_begun(path: Path, settings: Settings) -> Settings:
    """With the format of the table at `path`, if there is one."""
    if not path.is_file():
        return settings
    with path.open("rb") as stream:
        line, has_rows = stream.readline(LONGEST_HEADER), bool(stream.read(1))
    return replace(settings, format=1) if has_rows and _cells(line)[-1:] == [LAST_COLUMNS[-1]] else settings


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
    if columns == replace(settings, extras=tuple(flags)).columns and columns != settings.columns:
        if not has_rows:
            return False
        given = " ".join(f"--{flag}" for flag in flags) or "no extra columns"
        raise MeloError(f"{path} was made with other options ({given}); give the same ones, {_ADVICE}.")
    if {*FIRST_COLUMNS, *LAST_COLUMNS} <= set(columns):
        raise MeloError(f"{path} has other columns than this version of melo writes; {_ADVICE}.")
    raise MeloError(f"{path} exists and is not a melo result table, so it is left alone; choose another --out.")


def resume(path: Path, settings: Settings, pending: PendingPairs, drops_others: bool = False) -> Tally:
    """Mark the pairs that `path` already has as done, and leave it ready for more rows.

    A half-written last row goes, and so does a failed row whose inputs have changed; with `drops_others`,
    any row that is not asked for.
    """
    pending.mark_none_done()
    tally = Tally(pending.total)
    if not has_header(path, settings):
        path.write_bytes(as_line(settings.columns))
        return tally
    with path.open("rb") as table:
        whole_bytes, must_rewrite = len(table.readline()), False
        for line, kept in _kept_lines(table, path, settings, pending, tally, drops_others):
            if kept != line:
                must_rewrite = True
                break
            whole_bytes += len(line)
    if must_rewrite:
        return _rewrite(path, settings, pending, drops_others)
    if path.stat().st_size > whole_bytes:
        os.truncate(path, whole_bytes)
    return tally


def _rewrite(path: Path, settings: Settings, pending: PendingPairs, drops_others: bool) -> Tally:
    """The table is replaced whole, so that neither a refusal nor a kill harms the old one."""
    pending.mark_none_done()
    tally = Tally(pending.total)
    with new_file(path) as draft, draft.open("wb") as new, path.open("rb") as old:
        new.write(old.readline())
        for _, kept in _kept_lines(old, path, settings, pending, tally, drops_others):
            new.write(kept)
    return tally


def _kept_lines(
    lines: Iterable[bytes], path: Path, settings: Settings, pending: PendingPairs, tally: Tally, drops_others: bool
) -> Iterator[tuple[bytes, bytes]]:
    """Each whole line below the header, and what is to stand in its place. Kept rows are marked and counted."""
    columns, label = settings.columns, settings.label
    for line_number, line in enumerate(lines, start=2):
        if not line.endswith(b"\n"):
            return
        if not line.strip():
            yield line, b""
            continue
        where, cells = f"Line {line_number} of {path}", _cells(line)
        if len(cells) != len(columns) or not (cells[0].isdecimal() and len(cells[0]) <= LONGEST_NUMBER):
            raise MeloError(f"{where} is not a result row; remove that line to resume.")
        row = dict(zip(columns, cells, strict=True))
        if drops_others and row["options"] != label:
            yield line, b""
            continue
        _check_origin(row, where, settings)
        number = pending.mark_done(row["inputs"], int(row["number"]))
        if number is not None:
            tally.count(failure_text(row["a"], row["b"], row["error"]))
            _, _, other_cells = line.partition(b",")
            yield line, f"{number},".encode() + other_cells
        elif row["error"] or drops_others:  # a failed one is worth another try
            yield line, b""
        else:
            raise MeloError(
                f"{where} ({row['a']} against {row['b']}) comes from other input: that pair is no longer asked "
                "for, or one of its files has changed. Restore the input, or choose another --out."
            )


def put_in_order(path: Path) -> None:
    """Sort the rows by their numbers. They were written as they finished."""
    with path.open("rb") as table:
        sizes, numbers = array("q", [len(table.readline())]), array("q")
        for line in table:
            sizes.append(len(line))
            numbers.append(int(line[: line.index(b",")]))
    ends, order = np.cumsum(sizes), np.argsort(numbers)
    if np.array_equal(order, np.arange(len(order))):
        return
    with new_file(path) as draft, draft.open("wb") as new, path.open("rb") as old:
        new.write(old.readline())
        for run in runs(order - np.arange(len(order))):
            old.seek(ends[order[run.start]])
            new.write(old.read(ends[order[run.stop - 1] + 1] - ends[order[run.start]]))


def _check_origin(row: dict[str, str], where: str, settings: Settings) -> None:
    label = settings.label
    if row["format"] != str(settings.format):
        raise MeloError(f"{where} has format {row['format']}, not {settings.format}; choose another --out.")
    if row["options"] == label:
        return
    then, now = (text.rpartition("melo=")[2] for text in (row["options"], label))
    if then != now:
        raise MeloError(
            f"{where} was made by melo {then}, whose scores may differ from those of {now}; "
            "finish it with that version, or choose another --out."
        )
    raise MeloError(
        f"{where} was made with other options ({row['options']}, not {label}); "
        "give the same ones, or choose another --out."
    )


def _cells(line: bytes) -> list[str]:
    try:
        return next(csv.reader([line.decode("utf-8-sig", "replace")]))
    except csv.Error:
        return []

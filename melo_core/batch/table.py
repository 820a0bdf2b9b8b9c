"""The result table: its columns and rows, its one writer, and taking over the table of an earlier run."""

import csv
import errno
import io
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from .. import __version__
from ..api import Comparison
from ..base.errors import MeloError
from ..base.options import Options
from ..base.writing import new_file
from ..report.spreadsheet import cell
from ..report.words import chain_map
from .sources import Pair, Side

TABLE_FORMAT = 1
FIRST_COLUMNS = ("number", "a", "b", "chains_a", "chains_b")
LAST_COLUMNS = ("error", "file_a", "file_b", "format", "options", "inputs")
LONGEST_HEADER = 4096  # bytes
SHOWN_FAILURES = 3

_CURE = "choose another --out, or remove it to start again"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)

# From a row's fingerprint and number to its number in today's list, if it is there.
MarkDone = Callable[[str, int], int | None]
Measure = Callable[[Comparison], object]


def _attributes(*names: str) -> dict[str, Measure]:
    def measure(name: str) -> Measure:
        return lambda result: getattr(result, name)

    return {name: measure(name) for name in names}


def _mammoth(name: str) -> Measure:
    return lambda result: getattr(result.mammoth, name) if result.mammoth else None


def _count(kind: str) -> Measure:
    return lambda result: sum(segment.kind == kind for segment in result.segments)


ALWAYS: dict[str, Measure] = {
    **_attributes("melo", "vss", "sps", "quadrant", "vss_unwrapped", "pairs", "identity", "coverage_a", "coverage_b"),
    **_attributes("alignment", "context"),
    "chain_map": chain_map,
    "other_copies": lambda result: len(result.copies),
}
EXTRAS: dict[str, dict[str, Measure]] = {
    "findings": _attributes("changed", "headline"),
    "classic": _attributes("rmsd", "tm_score", "lddt"),
    "mammoth": {f"mammoth_{name}": _mammoth(name) for name in ("matched", "psi", "z", "p", "minus_ln_p")},
    "segments": {
        "rigid_segments": _count("rigid"),
        "flexible_segments": _count("flexible"),
        "max_rotation_deg": lambda result: max(segment.rotation_deg or 0.0 for segment in result.segments),
        "max_shift": lambda result: max(segment.shift for segment in result.segments),
    },
}


@cache
def _measures(extras: tuple[str, ...]) -> dict[str, Measure]:
    asked = (group for name, group in EXTRAS.items() if name in extras)
    return {column: measure for group in (ALWAYS, *asked) for column, measure in group.items()}


@dataclass(frozen=True)
class Row:
    """One pair's line of the table."""

    line: bytes
    failure: str  # the pair and its error; empty if it was scored


@dataclass(frozen=True)
class Settings:
    """What all rows of one table share."""

    options: Options
    extras: tuple[str, ...] = ()  # keys of EXTRAS
    version: str = __version__

    @property
    def measures(self) -> dict[str, Measure]:
        return _measures(self.extras)

    @property
    def columns(self) -> list[str]:
        return [*FIRST_COLUMNS, *self.measures, *LAST_COLUMNS]

    @property
    def label(self) -> str:
        options = self.options
        return f"align={options.align} context={options.context} repair={options.repair:d} melo={self.version}"

    def row(self, pair: Pair, scores: Mapping[str, object], error: str = "", *, retry: bool = False) -> Row:
        """A row to `retry` has no fingerprint, so that the next run does not take it for done."""
        first = (pair.number, pair.a.name, pair.b.name, ";".join(pair.a.chains), ";".join(pair.b.chains))
        last = (error, _file(pair.a), _file(pair.b), TABLE_FORMAT, self.label, "" if retry else pair.fingerprint)
        line = as_line([*first, *map(scores.get, self.measures), *last])
        return Row(line, error and failure_text(pair.a.name, pair.b.name, error))


def failure_text(a: str, b: str, error: str) -> str:
    return f"{a} against {b}: {error}"


def as_line(values: Iterable[object]) -> bytes:
    """Always one line, so that a row is whole exactly if its line has ended."""
    text = io.StringIO()
    cells = (cell(value).replace("\r", " ").replace("\n", " ").replace("\0", " ") for value in values)
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _file(side: Side) -> str:
    return side.source.path.name if side.source else ""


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
        self.failed += bool(failure)
        if failure and len(self.first_failures) < SHOWN_FAILURES:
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
def appending(path: Path) -> Iterator[Callable[[list[Row]], None]]:
    """A function that adds rows to the table, and raises `TableChanged` unless they arrive under its name."""
    with path.open("ab", buffering=0) as stream:
        size = stream.tell()

        def check() -> None:
            if not path.exists() or path.stat().st_size != size:
                raise TableChanged

        def append(rows: list[Row]) -> None:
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


def resume(path: Path, settings: Settings, mark_done: MarkDone, total: int) -> Tally:
    """Mark the pairs that `path` already has as done, and leave it ready for more rows.

    A half-written last row goes, and so does a failed row whose inputs have changed. Where earlier lines change,
    the table is replaced whole, so that neither a refusal nor a kill harms the old one. Otherwise no room is needed
    for a copy.
    """
    tally = Tally(total)
    if not has_header(path, settings):
        path.write_bytes(as_line(settings.columns))
        return tally
    copy = None
    with ExitStack() as replacing, ExitStack() as files:  # Windows replaces no file that is still open
        old = files.enter_context(path.open("rb"))
        unchanged = len(old.readline())  # bytes at the start
        for line, kept in _kept_lines(old, path, settings, mark_done, tally):
            if copy is None and kept == line:
                unchanged += len(line)
                continue
            if copy is None:
                mended = replacing.enter_context(new_file(path))
                shutil.copyfile(path, mended)
                os.truncate(mended, unchanged)
                copy = files.enter_context(mended.open("ab"))
            copy.write(kept)
    if copy is None and path.stat().st_size > unchanged:
        os.truncate(path, unchanged)
    return tally


def _kept_lines(
    lines: Iterable[bytes], path: Path, settings: Settings, mark_done: MarkDone, tally: Tally
) -> Iterator[tuple[bytes, bytes]]:
    """Each whole line, and what is to stand in its place."""
    columns, label = settings.columns, settings.label
    for line_number, line in enumerate(lines, start=2):
        if not line.endswith(b"\n"):
            return
        if not line.strip():
            yield line, b""
            continue
        where, cells = f"Line {line_number} of {path}", _cells(line)
        if len(cells) != len(columns) or not (cells[0].isdecimal() and len(cells[0]) < 19):
            raise MeloError(f"{where} is not a result row; remove that line to resume.")
        row = dict(zip(columns, cells, strict=True))
        _check_origin(row, where, label)
        number = mark_done(row["inputs"], int(row["number"]))
        if number is not None:
            tally.count(row["error"] and failure_text(row["a"], row["b"], row["error"]))
            yield line, b"%d,%b" % (number, line.partition(b",")[2])
        elif row["error"]:  # worth another try
            yield line, b""
        else:
            raise MeloError(
                f"{where} ({row['a']} against {row['b']}) comes from other input: that pair is no longer asked "
                "for, or one of its files has changed. Restore the input, or choose another --out."
            )


def _check_origin(row: dict[str, str], where: str, label: str) -> None:
    if row["format"] != str(TABLE_FORMAT):
        raise MeloError(f"{where} has format {row['format']}, not {TABLE_FORMAT}; choose another --out.")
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

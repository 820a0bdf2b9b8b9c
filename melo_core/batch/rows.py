"""The columns of the result table, and one pair's row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from ..base.lazy import lazy
from ..base.options import Options
from ..report.spreadsheet import FLOAT, cell
from ..report.words import chain_map
from .sources import Pair

TABLE_FORMAT = 2
FIRST_COLUMNS = ("number", "a", "b", "chains_a", "chains_b")
LAST_COLUMNS = ("error", "file_a", "file_b", "format", "options", "inputs")
UNRELATED = "unrelated"  # format 2 adds it, behind the columns of format 1

Measure = Callable[[Any], object]  # of a Comparison, or of what has its scores


def _attributes(*names: str) -> dict[str, Measure]:
    return {name: attrgetter(name) for name in names}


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


class ResultRow(NamedTuple):
    """One pair's line of the table."""

    line: bytes
    failure: str  # the pair and its error; empty if it was scored


@dataclass(frozen=True)
class Settings:
    """What all rows of one table share."""

    options: Options
    extras: tuple[str, ...] = ()  # keys of EXTRAS
    version: str = __version__
    format: int = TABLE_FORMAT  # a table that was begun in an earlier one goes on in that

    @lazy
    def measures(self) -> dict[str, Measure]:
        measures = dict(ALWAYS)
        for name, group in EXTRAS.items():
            if name in self.extras:
                measures |= group
        return measures

    @property
    def columns(self) -> list[str]:
        return [*FIRST_COLUMNS, *self.measures, *LAST_COLUMNS, *([UNRELATED] if self.format > 1 else [])]

    @lazy
    def label(self) -> str:
        options = self.options
        return f"align={options.align} context={options.context} repair={options.repair:d} melo={self.version}"

    def __reduce__(self) -> tuple[type, tuple]:
        """Without the measures, which cannot be pickled."""
        return Settings, (self.options, self.extras, self.version, self.format)

    def row(self, pair: Pair, result: Any, error: str = "", *, retry: bool = False) -> ResultRow:
        """`result` is None with an `error`. A row to `retry` has no fingerprint, so the next run does it again."""
        first = (pair.number, pair.a.name, pair.b.name, ";".join(pair.a.chains), ";".join(pair.b.chains))
        last = (error, pair.a.file_name, pair.b.file_name, self.format, self.label, "" if retry else pair.fingerprint)
        scores = [result and measure(result) for measure in self.measures.values()]
        unrelated = [result and result.unrelated] if self.format > 1 else []
        line = as_line([*first, *scores, *last, *unrelated])
        return ResultRow(line, failure_text(pair.a.name, pair.b.name, error))


def failure_text(a: str, b: str, error: str) -> str:
    return f"{a} against {b}: {error}" if error else ""


def as_line(values: Iterable[object]) -> bytes:
    """Always one line, so that a row is whole exactly if its line has ended."""
    cells = [_WRITERS.get(type(value), cell)(value) for value in values]
    return f"{','.join(cells)}\n".encode("utf-8", "backslashreplace")


@lru_cache(maxsize=1024)  # most texts recur in row after row
def _quoted(text: str) -> str:
    text = cell(text).replace("\r", " ").replace("\n", " ").replace("\0", " ")
    return '"{}"'.format(text.replace('"', '""')) if "," in text or '"' in text else text


# Quicker than `cell` for the common types.
_WRITERS: dict[type, Callable[[Any], str]] = {str: _quoted, np.str_: _quoted, float: FLOAT.format, int: str}

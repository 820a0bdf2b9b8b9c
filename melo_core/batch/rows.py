"""The columns of the result table, and one pair's row."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from .. import __version__
from ..base.options import Options
from ..model.comparison import Comparison
from ..report.spreadsheet import cell
from ..report.words import chain_map
from .sources import Input, Pair

TABLE_FORMAT = 1
FIRST_COLUMNS = ("number", "a", "b", "chains_a", "chains_b")
LAST_COLUMNS = ("error", "file_a", "file_b", "format", "options", "inputs")

Measure = Callable[[Comparison], object]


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


@dataclass(frozen=True)
class ResultRow:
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
        measures = dict(ALWAYS)
        for name, group in EXTRAS.items():
            if name in self.extras:
                measures |= group
        return measures

    @property
    def columns(self) -> list[str]:
        return [*FIRST_COLUMNS, *self.measures, *LAST_COLUMNS]

    @property
    def label(self) -> str:
        options = self.options
        return f"align={options.align} context={options.context} repair={options.repair:d} melo={self.version}"

    def row(self, pair: Pair, scores: Mapping[str, object], error: str = "", *, retry: bool = False) -> ResultRow:
        """A row to `retry` has no fingerprint, so that the next run does not take it for done."""
        first = (pair.number, pair.a.name, pair.b.name, ";".join(pair.a.chains), ";".join(pair.b.chains))
        last = (error, _file(pair.a), _file(pair.b), TABLE_FORMAT, self.label, "" if retry else pair.fingerprint)
        line = as_line([*first, *map(scores.get, self.measures), *last])
        return ResultRow(line, failure_text(pair.a.name, pair.b.name, error))


def failure_text(a: str, b: str, error: str) -> str:
    return f"{a} against {b}: {error}" if error else ""


def as_line(values: Iterable[object]) -> bytes:
    """Always one line, so that a row is whole exactly if its line has ended."""
    text = io.StringIO()
    cells = (cell(value).replace("\r", " ").replace("\n", " ").replace("\0", " ") for value in values)
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _file(structure: Input) -> str:
    return structure.source.path.name if structure.source else ""

"""A result in words: a report of titled tables, and a paragraph on the methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .ranges import Link

Cell = str | Sequence[str | Link]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of cells. A table without rows is not shown."""

    title: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Report:
    """A headline with the lines of scores that always stand beside it, and the details."""

    title: str
    headline: str
    tables: Sequence[Table]
    scores: Sequence[str] = ()
    file: Path | None = None  # that the headline names, and a click may open


@dataclass(frozen=True)
class Methods:
    """A paragraph for a paper. `text` cites `references` by their numbers, from 1."""

    text: str
    references: list[str]

"""What every kind of result offers, so that what saves or shows one need not ask for its kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..base.arrays import Floats
from .comparison import Comparison
from .document import Methods, Report
from .findings import Finding


class DataTable(NamedTuple):
    """Rows of text, numbers and None, by the names of `columns`."""

    columns: Sequence[str]
    rows: Sequence[dict[str, Any]]

    @classmethod
    def of(cls, rows: Sequence[dict[str, Any]]) -> DataTable:
        """With the columns that the rows have, in the order in which they first appear."""
        return cls(list(dict.fromkeys(name for row in rows for name in row)), rows)


@dataclass(frozen=True)
class MapStyle:
    """How the heatmap is drawn."""

    signed: bool = False  # blue for closer and red for farther, in place of the size of the change alone
    maximum: float | None = None  # None fits the scale to the change


@dataclass(frozen=True)
class Scales:
    """The user's choices for a result's plots."""

    map_style: MapStyle = MapStyle()
    c_maximum: float | None = None


FITTED_SCALES = Scales()


@dataclass(frozen=True)
class Page:
    """What a result's web page is made of. The template also gets the `result` and its `report`."""

    template: str  # a file in export/templates that extends page.html
    figures: Sequence[str] = ()  # those of the result's figures that the template shows
    comparisons: Sequence[Comparison] = ()  # each gets its sections and a 3D scene, as far as there is room
    # The result's own tracks for the pairs of such a comparison, which its scene offers as further colourings.
    tracks_for: Callable[[Comparison], Mapping[str, Floats]] = lambda comparison: {}
    # What the template gets of each comparison, from that, its scene and the scales; by default its usual sections.
    sections: Callable[..., dict[str, Any]] | None = None
    scenes: Sequence[dict[str, Any]] = ()  # further 3D scenes; see export/scene.py. The first of them is shown first
    values: Mapping[str, Any] = field(default_factory=dict)  # more for the template


class Result(Protocol):
    """`melo_core.api` has a class for each kind."""

    @property
    def kind(self) -> str:
        """As in its JSON: "comparison", "series", "contrast" or "ranking"."""

    @property
    def headline(self) -> str:
        """The answer, in a sentence or two."""

    @property
    def findings(self) -> Sequence[Finding]:
        """What it found, the most important first."""

    @property
    def notes(self) -> Sequence[str]:
        """What a reader must know to take the numbers rightly."""

    @property
    def tracks(self) -> Mapping[str, Floats]:
        """Its values for each residue, by their columns in `model.tracks`."""

    @property
    def pair(self) -> Comparison | None:
        """The two structures that stand for all of it in a picture, if it has such."""

    @property
    def files(self) -> Sequence[Path]:
        """Those that it was read from, which no output may replace."""

    def report(self, full: bool = True) -> Report:
        """Everything in words or, for a console, the top of it."""

    def tables(self) -> dict[str, Callable[[], DataTable]]:
        """What makes each table, by the stem of its file; the main one first."""

    def figures(self, scales: Scales = FITTED_SCALES) -> dict[str, Callable[[], Any]]:
        """What draws each matplotlib figure, by the stem of its files."""

    @property
    def main_figure(self) -> str | None:
        """The one of `figures` that a notebook shows with the headline."""

    def methods(self) -> Methods:
        """What was done, with which version and options, and whom to cite."""

    def page(self) -> Page:
        """What its web page is made of."""

    def write_own_files(self, folder: Path, b_factor: str) -> None:
        """Add to a saved folder what is neither record, report, table, figure nor page, such as structures."""

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""

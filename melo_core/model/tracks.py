"""The values that a result has for each residue, and the ways to colour by them. Viewers import this at start-up.

Colourings, table columns, saved B-factors, the web page and ChimeraX's attributes all derive from these lists.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the build of the ChimeraX wheel reads this file without numpy
    from ..base.arrays import Floats


@dataclass(frozen=True)
class Scale:
    """Where the colours of a value end."""

    wide: float  # the top where nothing changed
    lowest: float  # the lowest top that a scale fitted to a change may have
    falls: bool = False  # whether the value falls from 1 with change


@dataclass(frozen=True)
class Track:
    """One value for each residue. `name` is what users type, and `column` its key in tables and in JSON."""

    name: str
    title: str
    help: str
    values: Callable[[Any], "Floats"]  # from the analysis; a stored result reads them back
    scale: Scale | None = None  # without one it is a column of the tables, and no colouring
    unit: str = ""
    heading: str = ""  # for a column that has another name than the colouring
    unavailable: str = ""  # says why a result has no values, where that can happen

    @property
    def column(self) -> str:
        return self.heading or self.name


@dataclass(frozen=True)
class ColoringKind:
    """One way to colour residues."""

    name: str
    title: str
    help: str
    needs: str  # a kind of result, "segment" (a comparison, and residues to measure from) or "nothing"
    scale: Scale | None = None
    unit: str = ""
    track: Track | None = None  # whose values it shows

    @property
    def falls(self) -> bool:
        return self.scale is not None and self.scale.falls


# The wide scales are over ten times the 97th percentile of two crystals of one protein, or for c_i and lDDT
# three times it, so that noise stays quiet.
_SPS_SCALE, _C_SCALE = Scale(0.3, 0.04), Scale(0.3, 0.15)

PAIR_TRACKS = (
    Track(
        "sps",
        "Residue-wise SPS",
        "How much a residue's distances to all others changed",
        lambda pair: pair.residue_sps,
        _SPS_SCALE,
    ),
    Track(
        "c",
        "Local change, c_i",
        "How much a residue's own conformation changed",
        lambda pair: pair.c,
        _C_SCALE,
        unavailable="c_i is unavailable, because it needs N, CA, C and O in both structures",
    ),
    Track(
        "displacement",
        "Displacement",
        "How far a residue moved, with the cores superposed",
        lambda pair: pair.displacement,
        Scale(10, 2),
        unit="Å",
    ),
    Track(
        "lddt",
        "lDDT",
        "The share of a residue's distances to its neighbours that is kept",
        lambda pair: pair.lddt_by_residue,
        Scale(0.5, 0.2, falls=True),
    ),
    Track("vss_term", "Part in VSS", "How much a residue adds to VSS", lambda pair: pair.vss_term),
)
SERIES_TRACKS = (
    Track(
        "mean",
        "Mean SPS",
        "Residue-wise SPS, averaged over the states",
        lambda series: series.mean_sps,
        _SPS_SCALE,
        heading="mean_sps",
    ),
    Track("mean_c", "Mean c_i", "Local change, averaged over the states", lambda series: series.mean_c, _C_SCALE),
    Track(
        "rmsf",
        "Fluctuation",
        "How far a residue strays from its mean position",
        lambda series: series.rmsf,
        Scale(5, 1),
        unit="Å",
    ),
    Track("resolved", "Resolved", "The share of the members that have a residue", lambda series: series.resolved),
)
CONTRAST_TRACKS = (
    Track(
        "supported",
        "Supported shift",
        "How far a residue's mean position moves between the groups, where that is more than chance",
        lambda contrast: contrast.by_pair("shift") * contrast.by_pair("supported"),
        Scale(2, 0.4),
        unit="Å",
        heading="supported_shift",
    ),
)


def _colorings(tracks: tuple[Track, ...], needs: str) -> list[ColoringKind]:
    graded = [track for track in tracks if track.scale]
    return [ColoringKind(each.name, each.title, each.help, needs, each.scale, each.unit, each) for each in graded]


COLORINGS = {
    kind.name: kind
    for kind in (
        *_colorings(CONTRAST_TRACKS, "contrast"),
        *_colorings(PAIR_TRACKS, "comparison"),
        ColoringKind(
            "segments", "Segments", "The parts that move as one, and the stretches that change shape", "comparison"
        ),
        ColoringKind(
            "shift", "Shift relative to a segment", "SPS, counting only distances to one part", "segment", _SPS_SCALE
        ),
        *_colorings(SERIES_TRACKS, "series"),
        ColoringKind("cluster", "Clusters", "The state that each structure belongs to", "series"),
        ColoringKind("none", "Own colours", "The colours from before", "nothing"),
    )
}
B_FACTORS = tuple(name for name, kind in COLORINGS.items() if kind.needs == "comparison")
FIRST_COLORINGS = (*B_FACTORS, "none")
SERIES_COLORINGS = tuple(name for name, kind in COLORINGS.items() if kind.needs in ("series", "nothing"))

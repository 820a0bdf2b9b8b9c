"""From a way of colouring to the colour of each residue pair and the key, on a scale that fits the change."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from . import palette
from .base.arrays import Floats, Ints
from .base.errors import MeloError
from .base.options import choice
from .model.comparison import Comparison
from .model.ranges import find_pairs
from .model.tracks import COLORINGS, PAIR_TRACKS, ColoringKind, Track
from .parts import colored_parts, part_colors
from .scores import shift_from, shifts

FITTED_PERCENTILE = 97  # a few loose residues do not set the scale
ROUND_NUMBERS = np.array([1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10])  # whose halves are short too
LOWEST_MAP_MAXIMUM, LOWEST_GROUP_MAXIMUM = 0.08, 0.02  # means have less noise than two structures
MAP_SAMPLE = 300  # rows and columns that stand for the heatmap
MOST_SWATCHES = 7


@dataclass(frozen=True)
class Legend:
    """Evenly spaced colours with their labels: a gradient up to `maximum`, or separate swatches without one."""

    title: str
    colors: tuple[int, ...]
    labels: tuple[str, ...]
    maximum: float | None = None


@dataclass(frozen=True)
class Coloring:
    """One of `COLORINGS`, with the user's scale or, for None, a fitted one."""

    by: str = "sps"
    maximum: float | None = None
    segment: str = "core"  # what "shift" is relative to

    @classmethod
    def parse(cls, by: str, maximum: float | str | None = None, segment: str = "") -> "Coloring":
        """Check what a user typed."""
        kind = COLORINGS[choice("color", by, COLORINGS)]
        if segment and kind.needs != "segment":
            raise MeloError(f"Only shift takes a segment, not {kind.name}; to set the scale, name the option maximum.")
        return cls(kind.name, scale_maximum(maximum, kind.unit), segment or "core")

    @property
    def kind(self) -> ColoringKind:
        return COLORINGS[self.by]


def scale_maximum(given: float | str | None, unit: str = "") -> float | None:
    """The top of a scale as a user typed it; None for "auto". Values without a unit are shares, up to 1."""
    if given is None or str(given).strip().lower() in ("", "auto"):
        return None
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    if not (0 < value < math.inf and (unit or value <= 1)):
        wanted = f"a number of {unit} above 0" if unit else "a number above 0 and up to 1"
        raise MeloError(f"maximum cannot be {given!r}; give {wanted}, or auto.")
    return value


def pair_values(result: Comparison, coloring: Coloring) -> Floats:
    """What a graded colouring shows for each pair: 0 for no change, NaN for no value. For lDDT it is 1 - lDDT."""
    if coloring.by == "shift":
        return shift_from(*result.mapped_ca, find_pairs(result, coloring.segment))
    track = coloring.kind.track
    if track is None or track.column not in result.tracks:
        graded = ", ".join(track.name for track in PAIR_TRACKS if track.scale)
        raise MeloError(f"{coloring.by} is no value of a comparison's residues; use one of {graded}.")
    if track.unavailable and not has_values(result.tracks, track):
        raise MeloError(f"{track.unavailable}; colour by sps.")
    values = result.tracks[track.column]
    return 1 - values if coloring.kind.falls else values


def has_values(tracks: Mapping[str, Floats], track: Track) -> bool:
    """Whether a result with these `tracks` has anything to colour by `track`."""
    return track.column in tracks and bool(np.isfinite(tracks[track.column]).any())


def maximum_for(result: Comparison, coloring: Coloring) -> float:
    """The top of the scale: the user's, or one fitted to the change, or a wide one where nothing changed."""
    if coloring.maximum is not None:
        return coloring.maximum
    values = pair_values(result, coloring)
    return fitted_maximum(values, coloring.kind, bool(result.changed), values[result.changed_pairs])


def fitted_maximum(values: Floats, kind: ColoringKind, changed: bool, where_changed: Floats | None = None) -> float:
    """A round number near the high end of `values`. `where_changed` keeps a small loop of a large protein in range."""
    if not changed or np.isnan(values).all():
        return kind.scale.wide if kind.scale else 1.0
    high = np.nanpercentile(values, FITTED_PERCENTILE)
    if where_changed is not None and not np.isnan(where_changed).all():
        high = max(high, np.nanmedian(where_changed))
    top = _round_number(max(float(high), kind.scale.lowest if kind.scale else 0))
    return top if kind.unit else min(top, 1.0)


def map_maximum(result: Comparison) -> float:
    """The fitted top of the heatmap's scale."""
    if not result.changed:
        return palette.MAP_MAXIMUM
    moved = result.changed_pairs if len(result.changed_pairs) else np.arange(result.pairs)
    rows, columns = (pairs[:: len(pairs) // MAP_SAMPLE + 1] for pairs in (moved, np.arange(result.pairs)))
    high = np.percentile(np.abs(shifts(*result.mapped_ca, rows, columns)), FITTED_PERCENTILE)
    return min(_round_number(max(high, LOWEST_GROUP_MAXIMUM if result.groups else LOWEST_MAP_MAXIMUM)), 1.0)


def pair_colors(result: Comparison, coloring: Coloring) -> tuple[Ints, Legend]:
    """0xRRGGBB for each pair, and the key. To colour a further copy on the same scale, pass the key's maximum."""
    if coloring.by == "segments":
        parts = colored_parts(result)
        listed = parts[:MOST_SWATCHES]
        legend = Legend(coloring.kind.title, tuple(each.color for each in listed), tuple(each.name for each in listed))
        return part_colors(result, parts), legend
    top = maximum_for(result, coloring)
    return palette.change_colors(pair_values(result, coloring), top), gradient(coloring, top)


def value_colors(values: Floats, coloring: Coloring, changed: bool) -> tuple[Ints, Legend]:
    """The same for any values of a graded colouring, such as the means of a series."""
    top = coloring.maximum or fitted_maximum(values, coloring.kind, changed)
    return palette.change_colors(values, top), gradient(coloring, top)


def gradient(coloring: Coloring, maximum: float) -> Legend:
    """The key of a graded colouring."""
    kind, levels = coloring.kind, np.linspace(0, maximum, len(palette.CHANGE))
    title = f"Shift relative to {coloring.segment}" if coloring.by == "shift" else kind.title
    labels = tuple(f"{1 - level if kind.falls else level:.3g}" for level in levels)
    return Legend(f"{title} ({kind.unit})" if kind.unit else title, palette.CHANGE, labels, maximum)


def _round_number(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return round(float(ROUND_NUMBERS[np.abs(np.log(ROUND_NUMBERS * power / value)).argmin()] * power), 6)

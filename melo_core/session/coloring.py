"""From a way of colouring to the colour of each residue, and its legend."""

import math
from dataclasses import dataclass

import numpy as np

from .. import palette
from ..arrays import Ints
from ..errors import MeloError
from ..options import COLORINGS, choice
from ..report.ranges import find_pairs
from ..results import Comparison
from ..scores import shift_from
from .state import DisplayedResult, DisplayedSeries, keys_of, selected_keys
from .viewer import Colors, Legend

TITLES = {
    "sps": "Residue-wise SPS",
    "c": "Local change, c_i",
    "segments": "Segments",
    "shift": "Shift relative to a segment",
    "mean": "Mean SPS over the states",
    "mean_c": "Mean c_i over the states",
    "none": "Own colours",
}
SERIES_MODES = ("mean", "mean_c")
MOST_SWATCHES = 9


@dataclass(frozen=True)
class Coloring:
    by: str = "sps"
    maximum: float = palette.RESIDUE_MAXIMUM
    segment: str = "core"  # what "shift" is relative to

    @classmethod
    def parse(cls, by: str, maximum: float | str | None = None, segment: str = "") -> "Coloring":
        top = palette.RESIDUE_MAXIMUM if maximum is None else scale_maximum(maximum)
        by = choice("color", by, COLORINGS)
        if segment and by != "shift":
            raise MeloError(f"Only shift takes a segment, not {by}; to set the scale, name the option maximum.")
        return cls(by, top, segment or "core")

    @property
    def c_maximum(self) -> float:
        """The VSS plot follows the 3D scale while that shows c_i."""
        return self.maximum if self.by == "c" else palette.RESIDUE_MAXIMUM


def scale_maximum(given: float | str) -> float:
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    if not 0 < value <= 1:
        raise MeloError(f"maximum cannot be {given!r}; give a number above 0 and up to 1.")
    return value


def comparison_colors(shown: DisplayedResult, coloring: Coloring) -> tuple[Colors, Legend]:
    """Colours for all selected residues, grey where there is no value."""
    result = shown.result
    if coloring.by == "c" and result.vss is None:
        raise MeloError("c_i is unavailable, because it needs N, CA, C and O in both structures; colour by sps.")
    colors: Colors = {}
    for placed in (shown.a, shown.b):
        colors.setdefault(placed.handle, {}).update(dict.fromkeys(selected_keys(placed), palette.UNPAIRED))
    for part in (result,) if coloring.by == "shift" else (*result.copies, result):
        values = _pair_colors(part, coloring).tolist()
        for placed, index in shown.sides(part):
            colors[placed.handle].update(zip(keys_of(placed, index), values, strict=True))
    return colors, _swatches(result) if coloring.by == "segments" else _gradient(coloring)


def series_colors(shown: DisplayedSeries, coloring: Coloring) -> tuple[Colors, Legend]:
    means = shown.series.mean_sps if coloring.by == "mean" else shown.series.mean_c
    by_residue = [*palette.change_colors(means, coloring.maximum).tolist(), palette.UNPAIRED]
    colors = {
        handle: {key: by_residue[residue] for key, residue in partners.items()}
        for handle, partners in shown.members.items()
    }
    return colors, _gradient(coloring)


def _pair_colors(result: Comparison, coloring: Coloring) -> Ints:
    if coloring.by == "segments":
        return np.array(palette.segment_colors(result.segments))[result.segment_of]
    if coloring.by == "shift":
        values = shift_from(result.ca_a, result.ca_b, find_pairs(result, coloring.segment))
    else:
        values = result.c if coloring.by == "c" else result.residue_sps
    return palette.change_colors(values, coloring.maximum)


def _gradient(coloring: Coloring) -> Legend:
    title = f"Shift relative to {coloring.segment}" if coloring.by == "shift" else TITLES[coloring.by]
    labels = tuple(f"{value:.3g}" for value in np.linspace(0, coloring.maximum, len(palette.CHANGE)))
    return Legend(title, palette.CHANGE, labels, coloring.maximum)


def _swatches(result: Comparison) -> Legend:
    colors = palette.segment_colors(result.segments)
    named = list(zip(result.segments, colors, strict=True))
    swatches = {segment.name: color for segment, color in named[:MOST_SWATCHES] if segment.kind != "flexible"}
    if palette.FLEXIBLE in colors:
        swatches["flexible"] = palette.FLEXIBLE
    return Legend(TITLES["segments"], tuple(swatches.values()), tuple(swatches))

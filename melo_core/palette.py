"""The colours that the plots, the 3D views and the web page share, as 0xRRGGBB."""

from collections.abc import Sequence

import numpy as np

from .base.arrays import Floats, Ints
from .segments import Segment

MAP_MAXIMUM = 0.5  # the heatmap's scale where nothing changed

# For residues. Blue against orange-red is a contrast that colour-blind readers keep. Only the saturation rises,
# since a light colour would fade on white and a dark one on black, and the way through violet avoids the ghost's grey.
CHANGE = (0x5A8CC0, 0x7690CC, 0xB488C0, 0xEC7474, 0xF53200)
# For the heatmap, whose cells have no shading and lie on their own pale ground.
MAP_CHANGE = (0xFBF7F0, 0xFDD49E, 0xF9894F, 0xD7301F, 0x7F0016)
SIGNED = (0x08306B, 0x2B7BBA, 0x9CC9E1, *MAP_CHANGE[:2], *MAP_CHANGE[3:])

GHOST = 0xB0B0B0  # the other structure
MUTED = 0xB9C6D6  # the rest of the coloured structure during a highlight
UNPAIRED = 0x7A7468
HIGHLIGHTS = (0x1E78FF, 0x00B578)
MARK = 0xFF2BD6
LIGANDS = (0x78C814, 0xE6B450)  # the carbon of those in the first and in the second structure

CORE, FLEXIBLE = CHANGE[0], 0xF0C81E
RIGID = (0xFF5A14, 0xC850D2, 0x1EB48C, 0xF596B4, 0x46C8F0, 0xA5693C, 0x9AB428, 0xC81E50)  # orange, purple, green, ...
PARTS = (*RIGID, 0x7846DC, 0x006E3C, 0xFFAA78, 0x8C1E6E)  # for segments and findings
CLUSTERS = (0x3C8CD2, 0xE69F00, 0x009E73, 0xCC79A7, 0xD55E00, 0x56B4E9, 0xF0E442)  # after Okabe and Ito


def segment_colors(segments: Sequence[Segment]) -> list[int]:
    """A colour for each segment. The first is the core."""
    return [PARTS[(index - 1) % len(PARTS)] if index else CORE for index in range(len(segments))]


def cluster_color(number: int | None) -> int:
    """The colour of a cluster, counted from 1; that of unpaired residues for none, and for the many small ones."""
    return CLUSTERS[number - 1] if number and number <= len(CLUSTERS) else UNPAIRED


def change_colors(values: Floats, maximum: float, scale: Sequence[int] = CHANGE) -> Ints:
    """The colours of values from 0 to `maximum`; that of unpaired residues for NaN."""
    stops = np.linspace(0, maximum, len(scale))
    red, green, blue = (np.interp(np.nan_to_num(values), stops, part).round().astype(int) for part in channels(scale).T)
    return np.where(np.isnan(values), UNPAIRED, red << 16 | green << 8 | blue)


def mixed(color: int, other: int, share: float) -> int:
    """`color` with this share of `other`."""
    parts = ((color >> shift & 255) * (1 - share) + (other >> shift & 255) * share for shift in (16, 8, 0))
    red, green, blue = map(round, parts)
    return red << 16 | green << 8 | blue


def channels(colors: Sequence[int] | Ints | int) -> Ints:
    """(..., 3) red, green and blue from 0 to 255."""
    return np.asarray(colors)[..., None] >> np.array([16, 8, 0]) & 0xFF


def css(color: int) -> str:
    return f"#{color:06x}"

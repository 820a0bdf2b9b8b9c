"""The colours and fixed scales that the plots and the 3D views share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .segments import Segment

# Fixed, so that figures compare and noise stays pale.
RESIDUE_MAXIMUM = 0.3
MAP_MAXIMUM = 0.5

CHANGE = (0xFBF7F0, 0xFDD49E, 0xF9894F, 0xD7301F, 0x7F0016)
SIGNED = (0x08306B, 0x2B7BBA, 0x9CC9E1, *CHANGE[:2], *CHANGE[3:])
UNPAIRED = 0x7F7F7F
# Blue and green occur in no other colouring, so a highlight stands out on all of them.
HIGHLIGHTS = (0x1E78FF, 0x00B578)
MARK = 0xFF2BD6

CORE, FLEXIBLE = 0xDDD9D0, 0xF2D43D
RIGID = {
    0xF28E2B: "orange",
    0x8E5BC4: "purple",
    0xD6453D: "red",
    0xCDB8F2: "lilac",
    0xF5A3C7: "pink",
    0x96603D: "brown",
    0x9AA53A: "olive",
    0x7A2048: "wine",
}
SEGMENT_COLOR_NAMES = {CORE: "white", **RIGID, FLEXIBLE: "yellow"}


@dataclass(frozen=True)
class MapStyle:
    signed: bool = False  # blue for closer and red for farther, in place of the size of the change alone
    maximum: float = MAP_MAXIMUM


def segment_colors(segments: Sequence[Segment]) -> list[int]:
    """0xRRGGBB for each segment. Flexible stretches share one colour."""
    return [
        {"core": CORE, "flexible": FLEXIBLE}.get(segment.kind, list(RIGID)[(index - 1) % len(RIGID)])
        for index, segment in enumerate(segments)
    ]


def change_colors(values: Floats, maximum: float) -> Ints:
    """0xRRGGBB on the change scale from 0 to `maximum`; grey for NaN."""
    stops = np.linspace(0, maximum, len(CHANGE))
    red, green, blue = (
        np.interp(np.nan_to_num(values), stops, part).round().astype(int) for part in channels(CHANGE).T
    )
    return np.where(np.isnan(values), UNPAIRED, red << 16 | green << 8 | blue)


def channels(colors: Sequence[int] | Ints | int) -> Ints:
    """(..., 3) red, green and blue from 0 to 255."""
    return np.asarray(colors)[..., None] >> np.array([16, 8, 0]) & 0xFF


def css(color: int) -> str:
    return f"#{color:06x}"

"""A plot as a list of paths, images and texts, which matplotlib prints and the panel paints with Qt.

Layout and colours are thus written once, and the panel shows a comparison without importing matplotlib.
Lengths are in pixels of a hundredth of an inch, and y runs downwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import palette
from ..base.arrays import Floats, Ints

PIXELS_PER_INCH = 100
TEXT_SIZE, SMALL_TEXT_SIZE = 11, 10  # pixels; 8 and 7 points in print
LETTER_WIDTH = 0.63  # of the size; that of a digit in DejaVu Sans, which is among the widest of the usual fonts

Points = Sequence[tuple[float, float]] | Floats


@dataclass(frozen=True)
class Theme:
    """The colours of everything but the data, as #rrggbb."""

    background: str
    text: str
    muted: str
    faint: str
    helix: str
    strand: str
    alert: str


LIGHT = Theme("#ffffff", "#1c1c1c", "#757575", "#e6e6e6", helix="#41506b", strand="#4aa5a5", alert="#d40000")
DARK = Theme("#2b2b2b", "#e8e8e8", "#a0a0a0", "#454545", helix="#b3bfd9", strand="#3d9999", alert="#ff6b6b")


class Box(NamedTuple):
    """A rectangle, by its edges."""

    left: float
    top: float
    right: float
    bottom: float


class Path(NamedTuple):
    """A line through the points, or with `fill` a polygon."""

    points: Points
    fill: str | None = None
    stroke: str | None = None
    width: float = 1.0


class Image(NamedTuple):
    """(rows, columns, 3) red, green and blue, stretched over `box` without smoothing."""

    box: Box
    pixels: NDArray[np.uint8]


class Text(NamedTuple):
    """One line of plain text whose vertical middle is at `y`, turned anticlockwise by `turn` degrees."""

    x: float
    y: float
    text: str
    color: str
    align: Literal["left", "center", "right"] = "left"
    size: float = TEXT_SIZE
    bold: bool = False
    turn: float = 0


class Letters(NamedTuple):
    """Single letters centred on `x`, `x + pitch` and so on."""

    x: float
    y: float
    pitch: float
    letters: Sequence[str]
    colors: Sequence[str]
    size: float


@dataclass(eq=False)
class Drawing:
    """Items in the order in which they are painted."""

    width: float
    height: float
    theme: Theme = LIGHT
    items: list[Path | Image | Text | Letters] = field(default_factory=list)

    def add(self, *items: Path | Image | Text | Letters) -> None:
        self.items += items

    def line(self, points: Points, color: str, width: float = 1.0) -> None:
        self.add(Path(points, None, color, width))

    def box(self, box: Box, fill: str | None = None, stroke: str | None = None) -> None:
        left, top, right, bottom = box
        self.add(Path([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], fill, stroke))

    def image(self, box: Box, colors: Ints) -> None:
        """Add (rows, columns) 0xRRGGBB values."""
        self.add(Image(box, palette.channels(colors).astype(np.uint8)))


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """A generous estimate, since the font is known only to whoever paints."""
    return len(text) * size * LETTER_WIDTH


def shortened(text: str, length: int) -> str:
    """At most `length` characters, with the middle left out.

    >>> shortened("fold_kinase_model_0", 9)
    'fold…el_0'
    """
    return text if len(text) <= length else f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


def fitted(text: str, room: float, size: float = TEXT_SIZE) -> str:
    """`text`, shortened to `room` pixels."""
    return shortened(text, max(int(room / text_width("0", size)), 3))


def ink_on(color: int) -> str:
    """White or near black, whichever reads better on 0xRRGGBB."""
    return "#ffffff" if palette.channels(color) @ (0.3, 0.59, 0.11) < 135 else LIGHT.text

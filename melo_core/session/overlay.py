"""The key and the labels as flat pictures, which both viewers lay over the 3D view and over rendered images.

Places are in pixels from the lower left corner.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import palette
from ..base.arrays import Floats
from ..coloring import Legend
from .viewer import Shape

TEXT_SHARE = 0.022  # of the image's mean side: 6 points or more in a figure of one column, at any resolution
SCREEN_TEXT = (11, 15)  # pixels
# In heights of the text.
MARGIN, PADDING, LINE, BAR, BAR_WIDTH, SWATCH_ROW_WIDTH = 0.5, 0.4, 1.35, 0.75, 12, 22
HALO, RIM = 0.15, 0.1
POINT_TEXT = 1.2  # an angle stands alone, and is larger than a distance
OVERSAMPLING = 4  # Pillow does not smooth the edges of shapes
PLATE_OPACITY = 200  # of 255; the key stays readable over a molecule that the user zoomed into
LUMINANCE = (0.299, 0.587, 0.114)  # the shares of red, green and blue in how bright a colour looks

Rgb = tuple[int, ...]


class Label(NamedTuple):
    """A text beside a line, whose colour rims it, or at its start; or a text on a point."""

    text: str
    ends: Floats  # (2, 3); equal for a text on a point
    color: int
    style: str = "number"  # as for a Shape


def labels_of(shapes: Sequence[Shape]) -> list[Label]:
    """The labels among some shapes. One in the middle of dashes belongs beside them."""
    dashes = {tuple((each.start + each.end) / 2): each for each in shapes if each.kind == "dashes"}
    labels = []
    for shape in shapes:
        if shape.kind == "label":
            line = dashes.get(tuple(shape.start), shape)
            labels.append(Label(shape.text, np.array([line.start, line.end]), line.color, shape.style))
    return labels


def placed_labels(
    labels: Iterable[Label], project: Callable[[Floats], Floats], window: Sequence[int], height: int, background: Rgb
) -> Iterator[tuple[Image.Image, Floats]]:
    """The picture and lower left corner of each label in view, moved apart where they would overlap.

    `project` turns (n, 3) points of the scene into (n, 2) pixels, or NaN behind the camera.
    """
    taken: list[tuple[Floats, Floats]] = []
    for label in labels:
        start, end = project(label.ends)
        anchor = start if label.style == "finding" else (start + end) / 2
        if not np.all((anchor >= 0) & (anchor <= window)):
            continue
        image = _image_of(label, height, background)
        size = np.array(image.size)
        if label.style == "finding":  # the line ends on its rim
            step = (start - end) / (np.max(np.abs(start - end) / (size / 2)) or 1)
        elif label.style == "name":
            step = np.array([0, size[1] / 2])
        else:
            across = np.array([start[1] - end[1], end[0] - start[0]])
            across = across / (math.copysign(math.hypot(*across), across[1]) or 1)
            step = across * (np.abs(across) @ size / 2 + height / 3)
        corner = np.clip(anchor + step - size / 2, 0, window - size)
        while any(np.all((corner < high) & (corner + size > low)) for low, high in taken):
            corner = corner - (0, size[1] / 2)
        taken.append((corner, corner + size))
        yield image, corner


def _image_of(label: Label, height: int, background: Rgb) -> Image.Image:
    if label.style == "name":
        return _label_image(label.text, _ink(background), height, background, has_rim=False)
    if label.style == "number" and np.array_equal(*label.ends):
        return _label_image(label.text, _rgb(label.color), round(POINT_TEXT * height), background, has_rim=False)
    return _label_image(label.text, _rgb(label.color), height, background, has_rim=True)


def text_height(window: Sequence[int], pixel_scale: float, is_saved: bool) -> int:
    """In pixels, for a window or for a saved image."""
    wanted = TEXT_SHARE * math.sqrt(window[0] * window[1])
    lowest, highest = SCREEN_TEXT
    return round(max(wanted, lowest) if is_saved else min(max(wanted, lowest * pixel_scale), highest * pixel_scale))


def _ink(background: Rgb) -> Rgb:
    """Black or white, whichever stands out."""
    return (0, 0, 0) if np.dot(background, LUMINANCE) > 255 / 2 else (255, 255, 255)


def _rgb(color: int) -> Rgb:
    return tuple(palette.channels(color).tolist())


@lru_cache(maxsize=8)
def _font(height: int, style: str = "") -> ImageFont.FreeTypeFont:
    """matplotlib's font, which has Å and °, without the cost of importing matplotlib."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(str(Path(spec.origin).with_name("mpl-data") / f"fonts/ttf/DejaVuSans{style}.ttf"), height)


@lru_cache(maxsize=256)
def _label_image(text: str, color: Rgb, height: int, background: Rgb, has_rim: bool) -> Image.Image:
    """The text on a plate with a rim of this colour; or in this colour itself, with a halo."""
    font, padding = _font(height, "-Bold"), round(PADDING * height)
    size = (math.ceil(font.getlength(text)) + 2 * padding, height + 2 * padding - 2)
    middle, clear = (size[0] / 2, size[1] / 2), (*background, 0)
    if not has_rim:
        image = Image.new("RGBA", size, clear)
        halo = round(HALO * height)
        ImageDraw.Draw(image).text(middle, text, color, font, "mm", stroke_width=halo, stroke_fill=background)
        return image
    large = Image.new("RGBA", (OVERSAMPLING * size[0], OVERSAMPLING * size[1]), clear)
    box, rim = (0, 0, large.width - 1, large.height - 1), OVERSAMPLING * max(round(RIM * height), 1)
    ImageDraw.Draw(large).rounded_rectangle(box, OVERSAMPLING * padding, (*background, PLATE_OPACITY), color, rim)
    image = large.reduce(OVERSAMPLING)
    ImageDraw.Draw(image).text(middle, text, _ink(background), font, "mm")
    return image


@lru_cache(maxsize=8)
def key_image(legend: Legend, height: int, window_width: int, background: Rgb) -> Image.Image:
    """The title, then a bar with its numbers or rows of named swatches."""
    font, ink, padding, line = _font(height), _ink(background), PADDING * height, LINE * height
    room = max(window_width - 2 * (MARGIN + PADDING) * height, height)
    # What follows the last comma of a long title, such as the structures' names, gets a line of its own.
    titles = legend.title.rsplit(", ", 1) if font.getlength(legend.title) > BAR_WIDTH * height else [legend.title]
    title_width, top = max(map(font.getlength, titles)), padding + len(titles) * line
    if legend.maximum is None:
        starts, width = _flow([line + font.getlength(label) for label in legend.labels], height, room)
        rows = starts[-1][1] + 1.0 if starts else 0
    else:
        starts, width, rows = [], min(max(BAR_WIDTH * height, title_width), room), 1.8
    size = (math.ceil(max(width, title_width) + 2 * padding), math.ceil(top + rows * line + padding))
    image = Image.new("RGBA", size, (*background, PLATE_OPACITY))
    pen = ImageDraw.Draw(image)
    for row, title in enumerate(titles):
        pen.text((padding, padding + (row + 0.5) * line), title, ink, font, "lm")
    for (left, row), color, label in zip(starts, legend.colors, legend.labels, strict=False):
        x, middle = padding + left, top + (row + 0.5) * line
        pen.rectangle((x, middle - height / 2, x + height, middle + height / 2), _rgb(color))
        pen.text((x + line, middle), label, ink, font, "lm")
    if legend.maximum is not None:
        ramp = palette.channels(palette.change_colors(np.linspace(0, 1, round(width)), 1, legend.colors))
        bar = np.repeat(ramp[None].astype(np.uint8), round(BAR * height), axis=0)
        image.paste(Image.fromarray(bar), (round(padding), round(top + 0.1 * line)))
        for share, anchor in ((0, "lm"), (0.5, "mm"), (1, "rm")):
            label = legend.labels[round(share * (len(legend.labels) - 1))]
            pen.text((padding + share * width, top + 1.3 * line), label, ink, font, anchor)
    return image


def _flow(widths: Sequence[float], height: int, room: float) -> tuple[list[tuple[float, int]], float]:
    """Where items start, as (left, row), when they wrap like words; and the width of the widest row."""
    starts, left, row, widest = [], 0.0, 0, 0.0
    for width in widths:
        if left and left + width > min(room, SWATCH_ROW_WIDTH * height):
            left, row = 0.0, row + 1
        starts.append((left, row))
        widest, left = max(widest, left + width), left + width + height
    return starts, widest

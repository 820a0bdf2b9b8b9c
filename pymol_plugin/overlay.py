"""Places the key and the labels for PyMOL's camera, and draws them into rendered images."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from melo_core.base.arrays import Floats
from melo_core.coloring import Legend
from melo_core.session.overlay import MARGIN, Label, Rgb, key_image, placed_labels, text_height

SMALLEST_TEXT = 9  # pixels, below which letters break up
PAPER = (255, 255, 255)  # what is likely to lie behind a see-through image

Placed = tuple[Image.Image, tuple[int, int]]  # a picture, and its upper left corner from that of the view


def background_of(cmd: Any) -> Rgb:
    return tuple(round(255 * part) for part in cmd.get_color_tuple(cmd.get("bg_rgb")))


def pictures(
    cmd: Any, legend: Legend | None, labels: Sequence[Label], size: Sequence[int], height: int, background: Rgb
) -> list[Placed]:
    """For a view or an image of `size` pixels, with text of `height` pixels."""
    found: list[tuple[Image.Image, Floats]] = []
    if not (cmd.get_setting_int("grid_mode") or cmd.get_setting_int("stereo")):  # where a point has several places
        found += placed_labels(labels, partial(_projected, cmd.get_view(), size), size, height, background)
    if legend:
        found.append((key_image(legend, height, size[0], background), np.full(2, MARGIN * height)))
    return [(image, (round(left), round(size[1] - bottom - image.height))) for image, (left, bottom) in found]


def key_share(legend: Legend, size: Sequence[int]) -> float:
    """The share of a rendered image's height that the key takes. On the screen it takes no more."""
    height = text_height(size, 1, is_saved=True)
    return (key_image(legend, height, size[0], (0, 0, 0)).height + MARGIN * height) / size[1]


def draw_into(cmd: Any, path: Path, legend: Legend | None, labels: Sequence[Label]) -> None:
    """Add the key and the labels to a PNG file of the present view, in the proportions that it was framed for."""
    with Image.open(path) as rendered:
        image, dpi = rendered.convert("RGBA"), rendered.info.get("dpi")
    viewport = cmd.get_viewport()
    height = round(text_height(viewport, 1, is_saved=True) * min(np.divide(image.size, viewport)))
    is_opaque = np.asarray(image.getchannel("A")).min() == 255
    background = background_of(cmd) if is_opaque else PAPER
    for picture, corner in pictures(cmd, legend, labels, image.size, max(height, SMALLEST_TEXT), background):
        image.alpha_composite(picture, corner)
    image.save(path, "PNG", dpi=dpi)


def _projected(view: Sequence[float], size: Sequence[int], points: Floats) -> Floats:
    """(n, 2) pixels from the lower left corner; NaN for a point behind the camera."""
    seen = (points - view[12:15]) @ np.reshape(view[:9], (3, 3)) + view[9:12]
    is_orthoscopic = view[17] > 0
    depth = np.full(len(seen), -view[11]) if is_orthoscopic else -seen[:, 2]
    half_height = np.where(depth > 0, depth, np.nan) * np.tan(np.radians(abs(view[17]) / 2))
    return (seen[:, :2] / half_height[:, None] * size[1] + size) / 2

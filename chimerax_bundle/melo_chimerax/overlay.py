"""The colour key and the labels, drawn flat over the 3D view.

ChimeraX's own key is placed for the window, so an image of another shape crops it, and it has no title.
These are laid out anew for every window and every saved image.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from chimerax.atomic import Residue, all_structures
from chimerax.core.colors import contrast_with
from chimerax.core.models import Model
from chimerax.graphics import Drawing
from chimerax.graphics.drawing import position_rgba_drawing, rgba_drawing
from PIL import Image, ImageDraw, ImageFont

from melo_core import palette
from melo_core.arrays import Floats
from melo_core.coloring import Legend

TEXT_SHARE = 0.022  # of the image's mean side: 6 points or more in a figure of one column, at any resolution
SCREEN_TEXT = (11, 15)  # pixels
# In heights of the text.
MARGIN, PADDING, LINE, BAR, BAR_WIDTH, SWATCH_ROW_WIDTH = 0.5, 0.4, 1.35, 0.75, 12, 22
PLATE_OPACITY = 200  # of 255; the key stays readable over a molecule that the user zoomed into

Rgb = tuple[int, ...]


class Label(NamedTuple):
    """A text beside a line, whose colour rims it."""

    text: str
    ends: Floats  # (2, 3); equal for a text on a point
    color: int


class _Picture(Drawing):
    """An image at a place in pixels. Setting the same again does nothing, since each change asks for a new frame."""

    def __init__(self) -> None:
        super().__init__("picture")
        self._image: Any = None
        self._corner: Any = None

    def put(self, image: Image.Image, corner: Sequence[float], window: Sequence[int]) -> None:
        place = (round(corner[0]), round(corner[1]), *window)
        start, size = 2 * np.divide(place[:2], window) - 1, 2 * np.divide(image.size, window)
        if image is not self._image:
            rgba_drawing(self, np.asarray(image)[::-1].copy(), start, size, opaque=False)
        elif place != self._corner:
            position_rgba_drawing(self, start, size)
        self._image, self._corner = image, place


class Key(Model):
    """The key, as a model that can be hidden and closed."""

    SESSION_SAVE = pickable = casts_shadows = has_scene_bounds = False

    def __init__(self, session: Any, legend: Legend) -> None:
        super().__init__("MELO key", session)
        self.legend = legend
        self._picture = _Picture()
        self.add_drawing(self._picture)
        session.main_view.add_overlay(self)

    def delete(self) -> None:
        self.session.main_view.remove_overlays([self], delete=False)
        super().delete()

    def bounds(self) -> None:
        """It lies in no scene, so `tile` passes over it."""

    def size_in(self, window: Sequence[int], is_saved: bool = False) -> tuple[int, int]:
        """The pixels that the key takes from the lower left corner of a window, or of a saved image."""
        height = _text_height(window, 1, is_saved)
        width, tall = _key_image(self.legend, height, window[0], (0, 0, 0)).size
        return width + round(MARGIN * height), tall + round(MARGIN * height)

    def draw(self, renderer: Any, draw_pass: str) -> None:
        view, window = self.session.main_view, renderer.render_size()
        is_saved = hasattr(renderer, "image_save")
        height = _text_height(window, renderer.pixel_scale(), is_saved)
        image = _key_image(self.legend, height, window[0], _background(view))
        near, far = np.full(2, MARGIN * height), np.subtract(window, image.size) - MARGIN * height
        corners = [(x, y) for y in (near[1], far[1]) for x in (near[0], far[0])]
        if is_saved and abs(window[0] / window[1] * view.window_size[1] / view.window_size[0] - 1) > 0.02:
            # The room that the view left for the key is cropped from an image of another shape.
            points = on_screen(view.camera, _shown_points(self.session), window)
            corners.sort(key=lambda corner: np.all((points > corner) & (points < np.add(corner, image.size)), 1).sum())
        self._picture.put(image, corners[0], window)


class Labels(Drawing):
    """The labels that `find` gives at each frame, in scene coordinates, moved apart where they would overlap."""

    def __init__(self, view: Any, find: Callable[[], Iterable[Label]]) -> None:
        super().__init__("MELO labels")
        self._view, self._find = view, find
        self._pictures: list[_Picture] = []
        view.add_overlay(self)

    def draw(self, renderer: Any, draw_pass: str) -> None:
        if draw_pass != self.TRANSPARENT_DRAW_PASS:
            return
        window, labels = renderer.render_size(), list(self._find())
        height = _text_height(window, renderer.pixel_scale(), hasattr(renderer, "image_save"))
        self._pictures += [_Picture() for _ in labels[len(self._pictures) :]]
        taken: list[tuple[Floats, Floats]] = []
        for picture, (text, ends, color) in zip(self._pictures, labels, strict=False):
            start, end = on_screen(self._view.camera, ends, window)
            middle, across = (start + end) / 2, np.array([start[1] - end[1], end[0] - start[0]])
            if not np.all((middle >= 0) & (middle <= window)):
                continue
            image = _label_image(text, color, height, _background(self._view))
            size = np.array(image.size)
            across = across / (math.copysign(math.hypot(*across), across[1]) or 1)
            corner = np.clip(middle + across * (np.abs(across) @ size / 2 + height / 3) - size / 2, 0, window - size)
            while any(np.all((corner < high) & (corner + size > low)) for low, high in taken):
                corner = corner - (0, size[1] / 2)
            taken.append((corner, corner + size))
            picture.put(image, corner, window)
            picture.draw(renderer, draw_pass)


def on_screen(camera: Any, points: Floats, window: Sequence[int]) -> Floats:
    """(n, 2) pixels from the lower left corner; NaN for a point behind the camera."""
    seen = camera.position.inverse().transform_points(np.asarray(points, dtype=float).reshape(-1, 3))
    clip = np.column_stack([seen, np.ones(len(seen))]) @ np.array(camera.projection_matrix((1, 2), 0, window))
    return (clip[:, :2] / np.where(clip[:, 3:] > 0, clip[:, 3:], np.nan) + 1) / 2 * window


def shown_atoms(structure: Any) -> Any:
    """Those that are drawn themselves, or that guide a cartoon."""
    atoms = structure.atoms
    is_guide = np.isin(atoms.names, ["CA", "P"]) & (atoms.residues.polymer_types != Residue.PT_NONE)
    return atoms.filter(atoms.visibles | (is_guide & atoms.residues.ribbon_displays))


def _shown_points(session: Any) -> Floats:
    points = [shown_atoms(structure).scene_coords for structure in all_structures(session) if structure.visible]
    return np.concatenate([np.empty((0, 3)), *points])


def _text_height(window: Sequence[int], pixel_scale: float, is_saved: bool) -> int:
    wanted = TEXT_SHARE * math.sqrt(window[0] * window[1])
    lowest, highest = SCREEN_TEXT
    return round(max(wanted, lowest) if is_saved else min(max(wanted, lowest * pixel_scale), highest * pixel_scale))


def _background(view: Any) -> Rgb:
    return tuple(round(255 * part) for part in view.background_color[:3])


def _ink(background: Rgb) -> Rgb:
    return tuple(round(255 * part) for part in contrast_with([part / 255 for part in background])[:3])


def _rgb(color: int) -> Rgb:
    return tuple(palette.channels(color).tolist())


@lru_cache(maxsize=8)
def _font(height: int, style: str = "") -> ImageFont.FreeTypeFont:
    """matplotlib's font, which has Å and °, without the cost of importing matplotlib."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(str(Path(spec.origin).with_name("mpl-data") / f"fonts/ttf/DejaVuSans{style}.ttf"), height)


@lru_cache(maxsize=256)
def _label_image(text: str, color: int, height: int, background: Rgb) -> Image.Image:
    """The text on a plate in the background's colour, with a rim."""
    font, padding = _font(height, "-Bold"), round(PADDING * height)
    image = Image.new(
        "RGBA", (math.ceil(font.getlength(text)) + 2 * padding, height + 2 * padding - 2), (*background, 0)
    )
    pen, (width, tall) = ImageDraw.Draw(image), image.size
    pen.rounded_rectangle(
        (0, 0, width - 1, tall - 1), padding, (*background, PLATE_OPACITY), _rgb(color), max(height // 9, 1)
    )
    pen.text((width / 2, tall / 2), text, _ink(background), font, "mm")
    return image


@lru_cache(maxsize=8)
def _key_image(legend: Legend, height: int, window_width: int, background: Rgb) -> Image.Image:
    """The title, then a bar with its numbers or rows of named swatches."""
    font, ink, padding, line = _font(height), _ink(background), PADDING * height, LINE * height
    room = max(window_width - 2 * (MARGIN + PADDING) * height, height)
    # What follows the first comma of a long title, such as the structures' names, gets a line of its own.
    titles = legend.title.split(", ", 1) if font.getlength(legend.title) > BAR_WIDTH * height else [legend.title]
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

"""The colour key and the labels, drawn flat over the 3D view.

ChimeraX's own key is placed for the window, so an image of another shape crops it, and it has no title.
These are laid out anew for every window and every saved image.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from chimerax.atomic import Residue, all_structures
from chimerax.core.models import Model
from chimerax.graphics import Drawing
from chimerax.graphics.drawing import position_rgba_drawing, rgba_drawing
from PIL import Image

from melo_core.base.arrays import Floats
from melo_core.coloring import Legend
from melo_core.session.overlay import MARGIN, Label, Rgb, key_image, placed_labels, text_height


class _Picture(Drawing):
    """An image at a place in pixels. Setting the same again does nothing, since each change asks for a new frame."""

    def __init__(self) -> None:
        super().__init__("picture")
        self._image: Any = None
        self._corner: Any = None

    def put(self, image: Image.Image, corner: Sequence[float] | Floats, window: Sequence[int]) -> None:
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
        height = text_height(window, 1, is_saved)
        width, tall = key_image(self.legend, height, window[0], (0, 0, 0)).size
        return width + round(MARGIN * height), tall + round(MARGIN * height)

    def draw(self, renderer: Any, draw_pass: str) -> None:
        view, window = self.session.main_view, renderer.render_size()
        is_saved = hasattr(renderer, "image_save")
        height = text_height(window, renderer.pixel_scale(), is_saved)
        image = key_image(self.legend, height, window[0], _background(view))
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
        height = text_height(window, renderer.pixel_scale(), hasattr(renderer, "image_save"))
        self._pictures += [_Picture() for _ in labels[len(self._pictures) :]]
        project = partial(on_screen, self._view.camera, window=window)
        placed = placed_labels(labels, project, window, height, _background(self._view))
        for picture, (image, corner) in zip(self._pictures, placed, strict=False):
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


def _background(view: Any) -> Rgb:
    return tuple(round(255 * part) for part in view.background_color[:3])

"""The window: framing, the settings of a figure, and images."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from chimerax.atomic import all_structures
from chimerax.core.colors import Color
from chimerax.geometry import Place
from chimerax.std_commands.set import set as set_scene

from melo_core import MeloError
from melo_core.base.arrays import Floats

from .overlay import on_screen, shown_atoms
from .scenery import Scenery

MARGIN = 0.06  # of the window
ATOM_RADIUS = 1.0  # Å; what is drawn reaches this far beyond the points that are framed
BACKDROP = 4.0  # Å that stay in sight behind a close-up
OUTLINE, WIDEST_OUTLINE = 0.07, 0.3  # Å; a thinner line vanishes in print, and a wider one blackens a cartoon
IMAGE_SHAPES = (0.5, 1.15)  # the lowest and the highest height over width of a rendered figure
_LIGHTS = (
    "key_light_intensity",
    "fill_light_intensity",
    "ambient_light_intensity",
    "shadows",
    "multishadow",
    "depth_cue",
)


@dataclass(eq=False)
class _Framed:
    points: Floats
    settings: dict[str, Any]  # of the camera, when it was aimed
    window: tuple[int, int]  # the size that it was last fitted to
    position: Any  # and where that put it


class Camera:
    """The main view's camera, which keeps what it framed in view while docks open and the window changes size."""

    def __init__(self, session: Any, scenery: Scenery) -> None:
        self._session, self._view, self._scenery = session, session.main_view, scenery
        self._framed: _Framed | None = None
        self.is_close_up = False
        session.triggers.add_handler("new frame", lambda *_: self._follow_window())

    def look(self, points: Floats, rotation: Floats | None, close_up: bool) -> None:
        """Frame (n, 3) points, clear of the key. The rows of `rotation` are right, up and towards the viewer.

        For a close-up, what lies in front and far behind is cut away.
        """
        camera = self._view.camera
        if rotation is not None:
            camera.position = Place(axes=rotation)
        self._frame(points, self._view.window_size, is_saved=False)
        self._view.center_of_rotation = (points.min(axis=0) + points.max(axis=0)) / 2
        for plane in ("near", "far"):  # they would travel with the camera, and cut anywhere
            self._view.clip_planes.remove_plane(plane)
        self.is_close_up = close_up
        if close_up:
            towards = camera.position.z_axis()
            depth = points @ towards
            self._view.clip_planes.set_clip_position("near", points[depth.argmax()], self._view)
            self._view.clip_planes.set_clip_position("far", points[depth.argmin()] - BACKDROP * towards, self._view)
        self._framed = _Framed(points, self._pose(), self._view.window_size, camera.position)

    def end_close_up(self) -> None:
        """Take away the clipping that opened the view on a few residues."""
        for plane in ("near", "far") if self.is_close_up else ():
            self._view.clip_planes.remove_plane(plane)
        self.is_close_up = False

    def settings(self) -> dict[str, Any]:
        """The camera and all that `style_figure` changes, ready for JSON. Following the window is no change."""
        view = self._view
        self._follow_window()
        return {
            **(self._framed.settings if self._framed else self._pose()),
            "pivot": [view.center_of_rotation_method, np.asarray(view.center_of_rotation, dtype=float).tolist()],
            "clipping": {
                name: np.asarray(plane.plane_point, dtype=float).tolist()
                for name in ("near", "far")
                if not self.is_close_up and (plane := view.clip_planes.find_plane(name))
            },
            "background": np.asarray(view.background_color, dtype=float).tolist(),
            "silhouettes": [view.silhouette.enabled, view.silhouette.thickness],
            "lights": {name: getattr(view.lighting, name) for name in _LIGHTS},
        }

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        view = self._view
        self._follow_window()
        if not self._framed or settings["camera"] != self._framed.settings["camera"]:
            self._set_pose(settings)
        view.center_of_rotation = settings["pivot"][1]
        view.center_of_rotation_method = settings["pivot"][0]
        self.is_close_up = False
        for name in ("near", "far"):
            view.clip_planes.remove_plane(name)
        for name, point in settings["clipping"].items():
            view.clip_planes.set_clip_position(name, np.array(point), view)
        self._set_background(settings["background"])
        view.silhouette.enabled, view.silhouette.thickness = settings["silhouettes"]
        for name, value in settings["lights"].items():
            setattr(view.lighting, name, value)
        view.update_lighting = view.redraw_needed = True

    def style_figure(self) -> None:
        """White, with outlines, and without the shadows that a ghost would cast."""
        self._set_background((1, 1, 1, 1))
        self._view.silhouette.enabled = True
        lights = self._view.lighting
        lights.key_light_intensity, lights.fill_light_intensity, lights.ambient_light_intensity = 0.7, 0.35, 0.7
        lights.shadows, lights.multishadow, lights.depth_cue = False, 0, False
        self._view.update_lighting = self._view.redraw_needed = True

    def check_rendering(self, width: int) -> None:
        view = self._view
        if view.render is None:
            raise MeloError("ChimeraX cannot render under --nogui; start it with its window or with --offscreen.")
        view.render.make_current()
        if (largest := view.render.max_framebuffer_size()) and width * IMAGE_SHAPES[1] > largest:
            raise MeloError(f"This graphics card cannot render {width} pixels; give a smaller width.")

    def render(self, path: Path, width: int, dpi: int | None) -> None:
        """Write a PNG file. Unless the user has zoomed in, it takes the shape of what is shown, not the window's."""
        view = self._view
        view.render.make_current()
        before, outline = self._pose(), (view.silhouette.enabled, view.silhouette.thickness)
        size = (width, round(width * view.window_size[1] / view.window_size[0]))
        points = self._shown_points()
        pixels = on_screen(view.camera, points, view.window_size)
        try:
            is_cut = view.clip_planes.have_camera_plane()
            if len(points) and not is_cut and np.all((pixels >= 0) & (pixels <= view.window_size)):
                wide, high = np.ptp(pixels, axis=0) + 1
                size = (width, round(width * float(np.clip(high / wide + MARGIN, *IMAGE_SHAPES))))
                self._frame(points, size, is_saved=True)
            pixel = view.camera.view_width(view.center_of_rotation) / width
            view.silhouette.enabled = outline[0] and pixel < WIDEST_OUTLINE
            view.silhouette.thickness = outline[1] * max(OUTLINE / pixel, 1)
            self._session.triggers.activate_trigger("graphics update", self._session.update_loop)
            image = view.image(*size, supersample=3 if dpi else 2)
        finally:
            self._set_pose(before)
            view.silhouette.enabled, view.silhouette.thickness = outline
        if image is None:
            raise MeloError(
                f"ChimeraX could not render an image of {size[0]} by {size[1]} pixels; give a smaller width."
            )
        image.save(path, "PNG", **({"dpi": (dpi, dpi)} if dpi else {}))

    def _pose(self) -> dict[str, Any]:
        camera = self._view.camera
        return {"camera": camera.position.matrix.tolist(), "field width": getattr(camera, "field_width", None)}

    def _set_pose(self, pose: Mapping[str, Any]) -> None:
        camera = self._view.camera
        camera.position = Place(matrix=pose["camera"])
        if pose["field width"] and hasattr(camera, "field_width"):
            camera.field_width = pose["field width"]

    def _set_background(self, rgba: Sequence[float]) -> None:
        if not np.allclose(rgba, self._view.background_color):
            set_scene(self._session, bg_color=Color(rgba))

    def _follow_window(self) -> None:
        view, framed = self._view, self._framed
        if framed and not np.allclose(view.camera.position.matrix, framed.position.matrix):  # the user has taken over
            self._framed = None
        elif framed and view.window_size != framed.window:
            planes = [(plane, plane.plane_point) for plane in view.clip_planes.planes()]
            self._frame(framed.points, view.window_size, is_saved=False)
            for plane, point in planes:
                plane.plane_point = point
            framed.window, framed.position = view.window_size, view.camera.position

    def _frame(self, points: Floats, size: Sequence[int], is_saved: bool) -> None:
        """Use as much of `size` as leaves the points clear of the key."""
        if min(size) <= 0:
            return
        key = self._scenery.key
        corner = np.add(key.size_in(size, is_saved), MARGIN / 2 * min(size)) if key else np.zeros(2)
        for lowest in np.linspace(0, min(corner[1] / size[1], 0.4), 6):
            self._fit(points, size, lowest)
            if not np.all(on_screen(self._view.camera, points, size) < corner, axis=1).any():
                return

    def _fit(self, points: Floats, size: Sequence[int], lowest: float) -> None:
        """Come as close as the points allow, and leave the share `lowest` free at the bottom."""
        camera, shape = self._view.camera, size[1] / size[0]
        axes = camera.position.axes()
        x, y, z = axes @ points.T
        # How far the four edges lie from the middle, in half widths of the view.
        side, top, bottom = 1 - MARGIN, shape * (1 - MARGIN), shape * (1 - MARGIN - 2 * lowest)
        slope = 0.0 if hasattr(camera, "field_width") else math.tan(math.radians(camera.field_of_view) / 2)
        right, left, up, down = (
            (along + edge * slope * z).max() + ATOM_RADIUS
            for along, edge in ((x, side), (-x, side), (y, top), (-y, bottom))
        )
        half_width = max((right + left) / (2 * side), (up + down) / (top + bottom))  # where z is 0
        middle = ((right - left) / 2, (up - down + half_width * (bottom - top)) / 2)
        if not slope:
            camera.field_width = 2 * half_width
        distance = half_width / slope if slope else z.max() + 2 * half_width
        camera.position = Place(axes=axes, origin=np.array([*middle, distance]) @ axes)

    def _shown_points(self) -> Floats:
        """All that is on show. A structure that plays counts with its whole path, so that a movie holds still."""
        points = [self._scenery.shown_points()]
        for structure in all_structures(self._session):
            if structure.visible:
                indices = shown_atoms(structure).coord_indices
                numbers = structure.coordset_ids
                for number in {*numbers[:: len(numbers) // 8 + 1].tolist(), int(numbers[-1])}:
                    xyz = structure.coordset(number).xyzs
                    points.append(structure.scene_position * xyz[indices[indices < len(xyz)]])
        return np.concatenate(points)

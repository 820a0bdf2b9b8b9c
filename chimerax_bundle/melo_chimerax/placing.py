"""Moves structures and the camera, so that undo can move them back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from chimerax.geometry import Bounds, Place

from melo_core.arrays import Floats
from melo_core.geometry import Transform

from .history import History
from .reading import coordset_id

MARGIN = 0.05  # of the window


def move(history: History, structure: Any, transform: Transform, state: int | None) -> None:
    motion, position = Place(matrix=transform.matrix[:3]), structure.scene_position
    if state is None:
        history.keep_property(structure, "position", structure)
        structure.scene_position = motion * position
    elif (number := coordset_id(structure, state)) is not None:
        _move_coordset(history, structure, number, position.inverse() * motion * position)


def _move_coordset(history: History, structure: Any, number: int, motion: Any) -> None:
    """All coordinate sets share the model's position, so one of them moves only by new coordinates."""
    is_moved = False

    def set_moved(wanted: bool) -> None:
        nonlocal is_moved
        if wanted != is_moved and number in structure.coordset_ids:
            shown = structure.active_coordset_id
            structure.active_coordset_id = number
            structure.atoms.transform(motion if wanted else motion.inverse())
            structure.active_coordset_id = shown
        is_moved = wanted

    def capture() -> Callable[[], None]:
        was_moved = is_moved
        return lambda: set_moved(was_moved)

    history.keep(capture, structure)
    set_moved(True)


def bring_into_view(history: History, view: Any, points: Floats, structures: Sequence[Any]) -> None:
    """Frame the structures, unless the points are all in the window already."""
    camera, (width, height) = view.camera, view.window_size
    across, up, towards = camera.position.inverse().transform_points(points).T
    half_width = np.array([camera.view_width(point) for point in points[:: len(points) // 50 + 1]]).min() / 2
    if np.all((towards < 0) & (np.abs(across) < half_width) & (np.abs(up) < half_width * height / max(width, 1))):
        return
    xyz = np.concatenate([structure.atoms.scene_coords for structure in structures])
    history.keep_property(camera, "position")
    view.view_all(Bounds(xyz.min(axis=0), xyz.max(axis=0)), pad=MARGIN)

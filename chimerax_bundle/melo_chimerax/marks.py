"""Balls, rods and cones, drawn as one model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from chimerax.core.models import Model
from chimerax.geometry import translation, vector_rotation
from chimerax.surface import cone_geometry, cylinder_geometry, sphere_geometry2

from melo_core import palette
from melo_core.session.viewer import Shape

from .key import FIRST_MODEL_ID

BALL_TRIANGLES, SIDES = 400, 24


class Marks:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._model: Any = None
        self._shapes: Sequence[Shape] = ()

    @property
    def shapes(self) -> Sequence[Shape]:
        return self._shapes if self._is_open() else ()

    def draw(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        if not shapes:
            if self._is_open():
                self._session.models.close([self._model])
            return
        if not self._is_open():
            self._model = Model("MELO marks", self._session)
            self._model.SESSION_SAVE = False  # MELO's own record holds the shapes
            self._session.models.add([self._model], minimum_id=FIRST_MODEL_ID)
        self._model.remove_all_drawings()
        for shape in shapes:
            _add(self._model.new_drawing(shape.kind), shape)

    def capture(self) -> Callable[[], None]:
        shapes = self.shapes
        return lambda: self.draw(shapes)

    def _is_open(self) -> bool:
        return self._model is not None and not self._model.deleted and self._model.id is not None


def _add(drawing: Any, shape: Shape) -> None:
    along = shape.end - shape.start
    length = float(np.linalg.norm(along))
    if shape.kind == "ball":
        vertices, normals, triangles = sphere_geometry2(BALL_TRIANGLES)
        vertices = vertices * shape.radius
    else:
        geometry = cylinder_geometry if shape.kind == "rod" else cone_geometry
        vertices, normals, triangles = geometry(radius=shape.radius, height=length, nc=SIDES)
    drawing.set_geometry(vertices, normals, triangles)
    drawing.color = (*palette.channels(shape.color).tolist(), 255)
    drawing.pickable = False  # a click reaches the residue under a mark
    centred = translation(shape.start + along / 2)
    drawing.position = centred * vector_rotation((0, 0, 1), along / length) if length else centred

"""Shapes as one of PyMOL's compiled graphics objects (CGO)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pymol import cgo

from melo_core import palette
from melo_core.base.arrays import Floats
from melo_core.base.geometry import normalized
from melo_core.session.viewer import Shape

DASH_PERIOD = 0.36  # Å
CONE_SIDES = 32
MAGNIFICATION = 100  # enough that the marks of a large complex fit inside a small protein


def load_shapes(cmd: Any, name: str, shapes: Sequence[Shape], centre: Floats) -> None:
    """`zoom` frames a CGO even if it is hidden, but ignores its matrix.

    So the shapes are stored small, at `centre`, and the object's matrix gives them their true size.
    """
    values = [value for shape in shapes for value in _graphics(shape, centre)]
    cmd.load_cgo(values, name, state=1, zoom=0)
    matrix = np.diag([MAGNIFICATION, MAGNIFICATION, MAGNIFICATION, 1.0])
    matrix[3, :3], matrix[:3, 3] = -centre, centre  # PyMOL's shifts before and after
    auto_store = cmd.get("movie_auto_store")
    cmd.set("movie_auto_store", 0)  # or the matrix would become a key frame of the movie
    cmd.set_object_ttt(name, matrix.ravel().tolist())
    cmd.set("movie_auto_store", auto_store)


def _graphics(shape: Shape, centre: Floats) -> list[float]:
    color = (palette.channels(shape.color) / 255).tolist()
    start, end = (centre + (point - centre) / MAGNIFICATION for point in (shape.start, shape.end))
    radius = shape.radius / MAGNIFICATION
    if shape.kind == "ball":
        return [cgo.COLOR, *color, cgo.SPHERE, *start.tolist(), radius]
    if shape.kind == "cone":
        return [cgo.COLOR, *color, *_cone(start, end, radius)]
    if shape.kind == "rod":
        return [cgo.SAUSAGE, *start.tolist(), *end.tolist(), radius, *color, *color]
    count = max(round(float(np.linalg.norm(shape.end - shape.start)) / DASH_PERIOD), 1)
    dashes = np.linspace(start, end, 2 * count).reshape(count, 6).tolist()
    return [value for ends in dashes for value in (cgo.CYLINDER, *ends, radius, *color, *color)]


def _cone(base: Floats, tip: Floats, radius: float) -> list[float]:
    """Of triangles, since the ray tracer does not magnify the radius of PyMOL's own cone."""
    length, along = float(np.linalg.norm(tip - base)), normalized(tip - base)
    across = normalized(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    angles = np.linspace(0, 2 * np.pi, CONE_SIDES + 1)
    spokes = np.outer(np.cos(angles), across) + np.outer(np.sin(angles), np.cross(along, across))
    side, bottom = [], []
    for spoke in spokes:
        rim = (base + radius * spoke).tolist()
        normal = (normalized(length * spoke + radius * along) / MAGNIFICATION).tolist()
        side += [cgo.NORMAL, *normal, cgo.VERTEX, *tip.tolist(), cgo.VERTEX, *rim]
        bottom += [cgo.VERTEX, *rim, cgo.VERTEX, *base.tolist()]
    bottom = [cgo.NORMAL, *(-along / MAGNIFICATION).tolist(), *bottom]
    return [cgo.BEGIN, cgo.TRIANGLE_STRIP, *side, cgo.END, cgo.BEGIN, cgo.TRIANGLE_STRIP, *bottom, cgo.END]

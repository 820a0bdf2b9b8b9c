"""The objects and selections that MELO adds to the scene: the legend, marks and named selections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from pymol import cgo

from melo_core import palette
from melo_core.session.viewer import Legend, Shape

# A hidden selection. Once it is gone the scene has been replaced, and names like ours are the user's.
SENTINEL = "_melo_scenery"


class Scenery:
    """Deletes only what it made, and never takes a name that the user has."""

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.names: dict[str, list[str]] = {}

    def select(self, group: str, selections: Mapping[str, str]) -> None:
        with self._replacing(group, selections) as names:
            for name, selection in zip(names, selections.values(), strict=True):
                self._cmd.select(name, selection, enable=0)

    def show_legend(self, legend: Legend | None) -> None:
        is_gradient = legend is not None and legend.maximum is not None
        with self._replacing("legend", ["melo_legend"] * is_gradient) as names:
            if legend and legend.maximum is not None:
                levels = np.linspace(0, legend.maximum, len(legend.colors)).tolist()
                self._cmd.ramp_new(names[0], "none", levels, (palette.channels(legend.colors) / 255).tolist(), quiet=1)
            elif legend:  # a ramp can only show numbers
                colors = (palette.SEGMENT_COLOR_NAMES[color] for color in legend.colors)
                print(f" {legend.title}: {', '.join(map('{} {}'.format, legend.labels, colors))}")

    def draw(self, shapes: Sequence[Shape]) -> None:
        with self._replacing("marks", ["melo_marks"] * bool(shapes)) as names:
            for name in names:
                self._cmd.load_cgo([value for shape in shapes for value in _graphics(shape)], name, state=1, zoom=0)

    @contextmanager
    def _replacing(self, group: str, wanted: Iterable[str]) -> Iterator[list[str]]:
        """Delete the group's earlier objects, and give free names for its new ones."""
        cmd = self._cmd
        existing = set(cmd.get_names("all"))
        if SENTINEL not in existing:
            self.names = {}
        for name in self.names.get(group, []):
            if name in existing and cmd.get_type(name) != "object:molecule":
                cmd.delete(name)
        active = cmd.get_names("selections", enabled_only=1)
        self.names[group] = [cmd.get_unused_name(name, 0) for name in wanted]
        if self.names[group] and SENTINEL not in existing:
            cmd.select(SENTINEL, "none", enable=0)
        yield self.names[group]
        for name in active:  # any new object or selection switches off the user's
            cmd.enable(name)


def _graphics(shape: Shape) -> list[float]:
    color, start, end = (palette.channels(shape.color) / 255).tolist(), shape.start.tolist(), shape.end.tolist()
    if shape.kind == "ball":
        return [cgo.COLOR, *color, cgo.SPHERE, *start, shape.radius]
    if shape.kind == "rod":
        return [cgo.CYLINDER, *start, *end, shape.radius, *color, *color]
    return [cgo.CONE, *start, *end, shape.radius, 0.0, *color, *color, 1.0, 1.0]

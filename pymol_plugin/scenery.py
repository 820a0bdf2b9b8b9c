"""The objects and selections that MELO adds to the scene: the legend, marks and named selections."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pymol import cgo

from melo_core import palette
from melo_core.view.viewer import Legend, Shape


class Scenery:
    """Deletes only what it made, and never takes a name that the user has."""

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.names: dict[str, list[str]] = {}

    def select(self, group: str, selections: Mapping[str, str]) -> None:
        for name, selection in zip(self._claim(group, selections), selections.values(), strict=True):
            self._cmd.select(name, selection, enable=0)

    def show_legend(self, legend: Legend | None) -> None:
        is_gradient = legend is not None and legend.maximum is not None
        names = self._claim("legend", ["melo_legend"] * is_gradient)
        if legend and legend.maximum is not None:
            levels = np.linspace(0, legend.maximum, len(legend.colors)).tolist()
            view = self._cmd.get_view()
            self._cmd.ramp_new(names[0], "none", levels, (palette.channels(legend.colors) / 255).tolist(), quiet=1)
            self._cmd.set_view(view)
        elif legend:  # a ramp can only show numbers
            colors = (palette.SEGMENT_COLOR_NAMES[color] for color in legend.colors)
            print(f" {legend.title}: {', '.join(map('{} {}'.format, legend.labels, colors))}")

    def draw(self, shapes: Sequence[Shape]) -> None:
        for name in self._claim("marks", ["melo_marks"] * bool(shapes)):
            self._cmd.load_cgo([value for shape in shapes for value in _graphics(shape)], name, state=1, zoom=0)

    def _claim(self, group: str, wanted: Iterable[str]) -> list[str]:
        """Delete the group's earlier objects, and find free names for its new ones."""
        existing = set(self._cmd.get_names("all"))
        for name in self.names.get(group, []):
            if name in existing and self._cmd.get_type(name) != "object:molecule":
                self._cmd.delete(name)
        self.names[group] = [self._cmd.get_unused_name(name, 0) for name in wanted]
        return self.names[group]


def _graphics(shape: Shape) -> list[float]:
    color, start, end = (palette.channels(shape.color) / 255).tolist(), shape.start.tolist(), shape.end.tolist()
    if shape.kind == "ball":
        return [cgo.COLOR, *color, cgo.SPHERE, *start, shape.radius]
    if shape.kind == "rod":
        return [cgo.CYLINDER, *start, *end, shape.radius, *color, *color]
    return [cgo.CONE, *start, *end, shape.radius, 0.0, *color, *color, 1.0, 1.0]

"""Remembers the colours that ours cover, so that the user gets them back."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints

UNTOUCHED = -(2**40)  # outside any host's colour values
PAINT, HIGHLIGHT = "paint", "highlight"


@dataclass(eq=False)
class Layer:
    """For each atom or ribbon piece, the colour that we put on it and the one beneath."""

    ours: Ints
    beneath: Ints

    @classmethod
    def empty(cls, count: int) -> "Layer":
        return cls(np.full(count, UNTOUCHED), np.full(count, UNTOUCHED))

    def cover(self, current: Ints, wanted: Ints) -> Ints:
        """The new colours. A colour that the user set since we last painted becomes the one to give back."""
        touched = wanted != UNTOUCHED
        self.beneath = np.where(touched & (current != self.ours), current, self.beneath)
        self.ours = np.where(touched, wanted, self.ours)
        return np.where(touched, wanted, current)

    def uncover(self, current: Ints) -> Ints:
        """The colours without this layer. What the user has recoloured since stays as it is."""
        restored = np.where(current == self.ours, self.beneath, current)
        self.ours = np.full(len(current), UNTOUCHED)
        return restored

    @property
    def is_empty(self) -> bool:
        return bool(np.all(self.ours == UNTOUCHED))

    def reordered(self, rows: Ints) -> "Layer":
        """The layer after an edit: `rows` gives each atom's earlier position, or -1 for a new atom."""
        return Layer(np.append(self.ours, UNTOUCHED)[rows], np.append(self.beneath, UNTOUCHED)[rows])


def recolored(layers: Mapping[str, Layer], current: Ints, wanted: Mapping[str, Ints], restore: bool) -> Ints:
    """End the highlight, take off all paint if `restore`, and add the `wanted` colours to their layers."""
    colors = layers[HIGHLIGHT].uncover(current)
    if restore:
        colors = layers[PAINT].uncover(colors)
    for name, ours in wanted.items():
        colors = layers[name].cover(colors, ours)
    return colors

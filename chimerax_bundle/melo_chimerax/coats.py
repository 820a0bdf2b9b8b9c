"""MELO's colours on one structure, and the user's colours beneath them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from melo_core import palette
from melo_core.arrays import Ints
from melo_core.session.layers import HIGHLIGHT, PAINT, UNTOUCHED, Layer, recolored

# The collection of a structure, and its property, that hold each kind of colour.
KINDS = {"atom": ("atoms", "colors"), "ribbon": ("residues", "ribbon_colors"), "ring": ("residues", "ring_colors")}


class Roster:
    """Remembers the order of some atoms or residues. ChimeraX drops deleted ones from a collection silently."""

    def __init__(self, items: Any) -> None:
        self._items, self._pointers = items, items.pointers.copy()

    def rows_of(self, items: Any) -> Ints:
        """Where each of `items` stood, or -1 for a new one, even if that took over a deleted one's address."""
        survivors = np.flatnonzero(np.isin(self._pointers, self._items.pointers))
        return np.append(survivors, -1)[self._items.indices(items)]


class Coat:
    """One kind of colour. Transparency is the user's, and is never changed."""

    def __init__(self, structure: Any, kind: str) -> None:
        self._structure, self._kind = structure, kind
        self._collection, self._property = KINDS[kind]
        items = getattr(structure, self._collection)
        self._roster = Roster(items)
        self._layers = {name: Layer.empty(len(items)) for name in (PAINT, HIGHLIGHT)}

    def has_colors(self, layer: str) -> bool:
        return not self._layers[layer].is_empty

    def recolor(self, layer: str, by_residue: Ints, restore: bool) -> None:
        """End the highlight, take off all paint if `restore`, and add colours to a layer."""
        items = self._items()
        wanted = by_residue[self._structure.residues.indices(items.residues)] if self._kind == "atom" else by_residue
        self._apply(items, {layer: wanted}, restore)

    def capture(self) -> Callable[[], None]:
        """A function that brings back those of our colours that show now, and leaves the user's alone."""
        items = self._items()
        roster, colors = self._roster, self._colors(items)
        showing = {}
        for name in (HIGHLIGHT, PAINT):
            layer = self._layers[name]
            showing[name] = np.where(colors == layer.ours, layer.ours, UNTOUCHED)
            colors = np.where(colors == layer.ours, layer.beneath, colors)

        def bring_back() -> None:
            items = self._items()
            rows = roster.rows_of(items)
            self._apply(items, {name: np.append(showing[name], UNTOUCHED)[rows] for name in (PAINT, HIGHLIGHT)}, True)

        return bring_back

    def arrays(self) -> dict[str, Ints]:
        self._items()
        return {f"{self._kind} {name}": np.array([layer.ours, layer.beneath]) for name, layer in self._layers.items()}

    def restore(self, arrays: Mapping[str, Ints]) -> None:
        self._layers = {name: Layer(*arrays[f"{self._kind} {name}"]) for name in self._layers}

    def _items(self) -> Any:
        """The present atoms or residues, with the layers brought into their order."""
        items = getattr(self._structure, self._collection)
        rows = self._roster.rows_of(items)
        self._layers = {name: layer.reordered(rows) for name, layer in self._layers.items()}
        self._roster = Roster(items)
        return items

    def _colors(self, items: Any) -> Ints:
        return getattr(items, self._property)[:, :3].astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])

    def _apply(self, items: Any, wanted: Mapping[str, Ints], restore: bool) -> None:
        colors = recolored(self._layers, self._colors(items), wanted, restore)
        rgba = getattr(items, self._property)
        rgba[:, :3] = palette.channels(colors)
        setattr(items, self._property, rgba)

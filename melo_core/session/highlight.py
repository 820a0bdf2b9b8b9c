"""Two sets of residues in two colours, with a marked residue pair or a rotation axis."""

from dataclasses import dataclass

import numpy as np

from .. import palette
from ..arrays import Floats, Ints
from ..errors import MeloError
from ..geometry import superpose
from ..report.ranges import find_pairs, split_places
from ..results import Comparison
from ..segments import Segment
from .state import DisplayedResult, keys_of
from .viewer import Colors, Shape, Viewer

BALL_RADIUS, ROD_RADIUS, AXIS_RADIUS = 1.1, 0.15, 0.35  # Å
AXIS_SLENDERNESS = 0.008  # its radius over its length
FRAME_RESIDUES = 24  # enough to find where an object has been moved to


@dataclass(frozen=True, eq=False)
class Highlight:
    first: Ints
    second: Ints
    marks: tuple[int, ...]
    axis_of: Segment | None

    @classmethod
    def parse(cls, result: Comparison, first: str, second: str, mark: str, axis: bool) -> "Highlight":
        marks = [find_pairs(result, word) for word in split_places(mark)]
        if len(marks) > 2 or any(len(pairs) > 1 for pairs in marks):
            raise MeloError(f"Cannot mark {mark!r}; name one residue, or two joined by +.")
        segment = next((found for found in result.segments if found.name.lower() == first.strip().lower()), None)
        if axis and not (segment and segment.axis):
            turning = ", ".join(found.name for found in result.segments if found.axis) or "none"
            raise MeloError(f"{first!r} has no rotation axis; the segments that turn are: {turning}.")
        marked = tuple(int(pairs[0]) for pairs in marks)
        return cls(find_pairs(result, first), find_pairs(result, second), marked, segment if axis else None)

    def colors(self, shown: DisplayedResult) -> Colors:
        """Where the two sets overlap, the first colour shows."""
        colors: Colors = {}
        for pairs, color in reversed(list(zip((self.first, self.second), palette.HIGHLIGHTS, strict=True))):
            for handle, keys in shown.residues(pairs).items():
                colors.setdefault(handle, {}).update(dict.fromkeys(keys, color))
        return colors

    def shapes(self, shown: DisplayedResult, viewer: Viewer) -> list[Shape]:
        shapes = self._axis(shown, viewer)
        for placed, index in shown.sides() if self.marks else ():
            points = viewer.positions(placed.handle, placed.state, keys_of(placed, index[list(self.marks)]))
            points = points[np.isfinite(points).all(axis=1)]
            shapes += [Shape("ball", point, point, BALL_RADIUS, palette.MARK) for point in points]
            if len(points) == 2 and self.marks[0] != self.marks[1]:
                shapes.append(Shape("rod", points[0], points[1], ROD_RADIUS, palette.MARK))
        return shapes

    def _axis(self, shown: DisplayedResult, viewer: Viewer) -> list[Shape]:
        if not (self.axis_of and (axis := self.axis_of.axis)):
            return []
        # Through the whole structure, and in proportion to it, so that it is not buried in a large complex.
        along = (shown.result.ca_b - axis.point) @ axis.direction
        radius = max(AXIS_RADIUS, float(np.ptp(along)) * AXIS_SLENDERNESS)
        stations = [along.min() - 10 * radius, along.max() + 10 * radius, along.max() + 20 * radius]
        points = _where_now(axis.point + np.outer(stations, axis.direction), shown, viewer)
        if points is None:
            return []
        tail, neck, tip = points
        return [Shape("rod", tail, neck, radius, palette.MARK), Shape("cone", neck, tip, 3.5 * radius, palette.MARK)]


def _where_now(points: Floats, shown: DisplayedResult, viewer: Viewer) -> Floats | None:
    """Points of the second structure's frame, after any move of it since the comparison."""
    sample = np.unique(np.linspace(0, shown.result.pairs - 1, FRAME_RESIDUES).astype(int))
    now = viewer.positions(shown.b.handle, shown.b.state, keys_of(shown.b, shown.result.pairing.index_b[sample]))
    present = np.isfinite(now).all(axis=1)
    return superpose(shown.result.ca_b[sample[present]], now[present]).apply(points) if present.sum() >= 3 else None

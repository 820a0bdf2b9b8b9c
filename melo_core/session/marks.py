"""The shapes that go with a result: marked residues, measured contacts, axes with their angles, and arrows."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .. import palette
from ..arrays import Floats
from ..geometry import distances
from ..results import Comparison
from ..segments import Segment
from .reading import ca_rows, placement, positions
from .state import Highlight, NamedResult, Session
from .tracking import Objects
from .viewer import Shape

BALL_RADIUS, ROD_RADIUS, DASH_RADIUS = 1.1, 0.15, 0.07  # Å
AXIS_RADIUS, AXIS_SLENDERNESS = 0.35, 0.006  # in Å, or as a share of the structure's size if that is more
MOST_AXES = 4  # more cannot be told apart
LEAST_TURN = 0.2  # of the largest; the axes of lesser turns would only distract from it
MOST_ARROWS, SHORTEST_ARROW = 8, 2.0  # Å
ARROW_COLOR = 0x686868  # unlike any cartoon
CLEARED = 0.97  # the cosine within which an arc keeps clear of residues
FACING = 0.7  # the cosine from which an axis points at the viewer, so that its arc shows the true angle


def shapes(objects: Objects, session: Session) -> dict[str, list[Shape]]:
    """The marks of the result that is shown, where its structures are now, by the handle that they move with."""
    named, highlight = session.shown, session.highlight
    if not (named and named.comparison and named.a and named.b):
        return {}
    result = named.comparison
    found: dict[str, list[Shape]] = {named.a.handle: [], named.b.handle: []}
    if highlight:
        for side, (loaded, _, _) in enumerate(named.sides()):
            found[loaded.handle] += _highlight_shapes(objects, named, highlight, side)
    turning = [each for each in result.segments if each.axis]
    largest = max((each.rotation_deg or 0 for each in turning), default=0)
    axes = [each for each in turning if named.axes and (each.rotation_deg or 0) >= LEAST_TURN * largest][:MOST_AXES]
    axes += [each for each in turning if highlight and each.name == highlight.axis and each not in axes]
    fixed = [shape for segment in axes for shape in _axis(result, segment)]
    if named.axes is None and named.coloring.by != "none" and not highlight:
        main = next((each.segment for each in result.findings if each.is_change), None)
        fixed += [shape for each in turning if each.name == main for shape in _arc(result, each, palette.CHANGE[-1])]
    if named.in_figure and result.changed and not highlight:
        fixed += _arrows(result)
    if fixed and (moved := placement(objects, named, 1)):
        found[named.b.handle] += [replace(s, start=moved.apply(s.start), end=moved.apply(s.end)) for s in fixed]
    return {handle: each for handle, each in found.items() if each}


def _highlight_shapes(objects: Objects, named: NamedResult, highlight: Highlight, side: int) -> list[Shape]:
    loaded, protein, index = list(named.sides())[side]
    found = []
    if highlight.marks:
        points = positions(objects, loaded, ca_rows(protein, index[list(highlight.marks)]))
        found = [Shape("ball", point, point, BALL_RADIUS, palette.MARK) for point in points]
        if len(set(highlight.marks)) == 2:
            found.append(Shape("rod", points[0], points[1], ROD_RADIUS, palette.MARK))
    if dashes := highlight.dashes[side]:
        color = palette.GHOST if named.ghost == ("first", "second")[side] else palette.MARK
        ends = positions(objects, loaded, np.array([dash[:2] for dash in dashes]).ravel()).reshape(-1, 2, 3)
        for (start, end), (_, _, distance) in zip(ends, dashes, strict=True):
            middle = (start + end) / 2
            found += [
                Shape("dashes", start, end, DASH_RADIUS, color),
                Shape("label", middle, middle, 0, color, f"{distance:.1f} Å"),
            ]
    return [shape for shape in found if np.isfinite(shape.start + shape.end).all()]


def _radius(result: Comparison) -> float:
    """In proportion to the structure, so that a mark is not lost in a large complex."""
    return max(AXIS_RADIUS, float(np.ptp(result.ca_b, axis=0).max()) * AXIS_SLENDERNESS)


def _axis(result: Comparison, segment: Segment) -> list[Shape]:
    """The axis through the structure. Its angle stands at its arc or, without one, at its tip."""
    assert segment.axis
    point, direction, radius = segment.axis.point, segment.axis.direction, _radius(result)
    color = palette.segment_colors(result.segments)[result.segments.index(segment)]
    along = (result.ca_b - point) @ direction
    tail, tip = (point + station * direction for station in (along.min() - 6 * radius, along.max() + 14 * radius))
    angle = _arc(result, segment, color) or [_angle(segment, tip + 9 * radius * direction, color)]
    return [*_arrow(tail, tip, radius, color), *angle]


def _arc(result: Comparison, segment: Segment, color: int) -> list[Shape]:
    """A curved arrow that spans the turn, just outside the structures; none unless the axis faces the viewer."""
    assert segment.axis and segment.rotation_deg
    point, direction, radius = segment.axis.point, segment.axis.direction, _radius(result)
    if abs(direction @ result.view[2]) < FACING:
        return []
    offsets = np.vstack([result.superposition.apply(result.ca_a), result.ca_b]) - point
    across = offsets - np.outer(offsets @ direction, direction)
    own = across[segment.indices]
    # Its farthest residue, since a subunit's centre may lie on the axis.
    outward = _unit(own.mean(axis=0) + own[np.linalg.norm(own, axis=1).argmax()])
    angles = np.radians(np.linspace(0, segment.rotation_deg, max(int(segment.rotation_deg / 3), 4)))
    spokes = np.outer(np.cos(angles), outward) + np.outer(np.sin(angles), np.cross(direction, outward))
    reach = np.linalg.norm(across, axis=1)
    under = np.max(across @ spokes.T, axis=1) >= CLEARED * reach
    reach = reach[under].max() + 9 * radius
    arc, last = point + reach * spokes, np.cross(direction, spokes[-1])
    neck = arc[-1] - min(9 * radius, float(np.linalg.norm(arc[-1] - arc[0])) / 2) * last
    shaft = [*(each for each in arc if (neck - each) @ last > 0 or np.linalg.norm(each - neck) > 10 * radius), neck]
    return [
        *(Shape("rod", start, end, radius, color) for start, end in pairwise(shaft)),
        Shape("cone", neck, arc[-1], 3 * radius, color),
        _angle(segment, point + (reach + 11 * radius) * spokes[len(spokes) // 2], color),
    ]


def _angle(segment: Segment, point: Floats, color: int) -> Shape:
    return Shape("label", point, point, 0, color, f"{segment.rotation_deg:.0f}°")


def _arrows(result: Comparison) -> list[Shape]:
    """From the first structure to the second, at residues that moved and lie far from each other."""
    starts, radius = result.superposition.apply(result.ca_a), 0.45 * _radius(result)
    moved = result.changed_pairs
    moved = moved[result.displacement[moved] >= max(SHORTEST_ARROW, result.displacement[moved].max(initial=0) / 4)]
    room, found = np.full(len(moved), np.inf), []
    for _ in range(min(MOST_ARROWS, len(moved) // 6 + bool(len(moved)))):
        pair = moved[np.argmax(np.minimum(room, 1e3) * result.displacement[moved])]
        room = np.minimum(room, distances(starts[moved], starts[pair]))
        found += _arrow(starts[pair], result.ca_b[pair], radius, ARROW_COLOR, head=4.5)
    return found


def _arrow(tail: Floats, tip: Floats, radius: float, color: int, head: float = 3) -> list[Shape]:
    neck = tip - _unit(tip - tail) * min(3 * head * radius, 0.6 * float(np.linalg.norm(tip - tail)))
    return [Shape("rod", tail, neck, radius, color), Shape("cone", neck, tip, head * radius, color)]


def _unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)

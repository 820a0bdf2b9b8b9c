"""The shapes that go with a result: marked residues, measured contacts, axes, arrows and labels."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .. import palette
from ..api import Comparison
from ..base.arrays import Floats
from ..base.geometry import distances, normalized
from ..callouts import SHORTEST_ARROW, Callout, callouts, close_up_names
from ..parts import has_core
from ..segments import Segment
from .reading import placement, positions
from .state import Highlight, NamedResult, Session
from .tracking import Objects
from .viewer import Shape

BALL_RADIUS, ROD_RADIUS, DASH_RADIUS = 1.1, 0.15, 0.07  # Å
TRACE_RADIUS, LONGEST_STEP = 0.18, 4.5  # Å, of a ghost frame
AXIS_RADIUS, AXIS_SLENDERNESS = 0.35, 0.006  # in Å, or as a share of the structure's size if that is more
MOST_AXES = 4  # more cannot be told apart
LEAST_TURN = 0.2  # of the largest; the axes of lesser turns would only distract from it
MOST_ARROWS = 8
RESIDUES_PER_ARROW = 6  # of those that moved
ARROW_COLOR = 0x686868  # unlike any cartoon
FINDING_ARROW, FIGURE_ARROW = 0xF0B414, 0x282828  # on any background, and on a figure's white
ARC_POINTS, CURL_DEG = 25, 300  # a curl round an axis shows only the sense of the turn
CLEARED = 0.97  # the cosine within which an arc keeps clear of residues
FACING = 0.7  # the cosine from which an axis points at the viewer, so that its arc shows the true angle


def shapes(objects: Objects, session: Session) -> dict[str, list[Shape]]:
    """The marks of the result that is shown, where its structures are now, by the handle that they move with."""
    named, highlight = session.shown, session.highlight
    if not (session.shows_marks and named):
        return {}
    if not (named.comparison and named.a and named.b):
        return _ghost_frame(objects, named)
    result = named.comparison
    found: dict[str, list[Shape]] = {named.a.handle: [], named.b.handle: []} | _ghost_frame(objects, named)
    if highlight:
        for side, (loaded, _, _) in enumerate(named.sides()):
            found[loaded.handle] += _highlight_shapes(objects, named, highlight, side)
        for side, row, text in close_up_names(result, highlight.sticks, highlight.dashes):
            loaded = named.b if side else named.a
            (point,) = positions(objects, loaded, np.array([row]))
            if np.isfinite(point).all():
                found[loaded.handle].append(Shape("label", point, point, 0, palette.MARK, text, "name"))
    fixed = _motion_shapes(named, result, session)
    if fixed and (moved := placement(objects, named, 1)):
        found[named.b.handle] += [replace(s, start=moved.apply(s.start), end=moved.apply(s.end)) for s in fixed]
    if not session.shows_labels:
        found = {handle: [shape for shape in each if shape.kind != "label"] for handle, each in found.items()}
    return {handle: each for handle, each in found.items() if each}


def _ghost_frame(objects: Objects, named: NamedResult) -> dict[str, list[Shape]]:
    """An object shows one frame at a time. So the frame that the others are set against is drawn, as a trace."""
    if not (named.clustered and named.reference) or named.site or "none" in (named.ghost, named.coloring.by):
        return {}
    handle, state = named.a.places[0] if named.a else (named.reference[0].handle, named.reference[1])
    member, tracked = next((each for each in named.members if each.handle == handle), None), objects.get(handle)
    if not (member and tracked and tracked.host.state_count() > 1) or (named.b and named.b.handle != handle):
        return {}
    ca = tracked.positions(member.serials[tracked.memory.is_ca[member.serials]], state)
    bonds = np.flatnonzero(distances(ca[:-1], ca[1:]) < LONGEST_STEP).tolist()
    return {handle: [Shape("rod", ca[k], ca[k + 1], TRACE_RADIUS, palette.GHOST) for k in bonds]} if bonds else {}


def _motion_shapes(named: NamedResult, result: Comparison, session: Session) -> list[Shape]:
    """Axes, arrows and the labels of findings, in the second structure's frame."""
    highlight = session.highlight
    has_callouts = not highlight and named.axes is not False and named.coloring.by != "none"
    shown = callouts(result) if has_callouts else []
    turning = [each for each in result.segments if each.axis] if has_core(result) else []
    largest = max((each.rotation_deg or 0 for each in turning), default=0)
    axes = [each for each in turning if named.axes and (each.rotation_deg or 0) >= LEAST_TURN * largest][:MOST_AXES]
    axes += [each for each in turning if highlight and each.name == highlight.axis and each not in axes]
    labels = {each.turning: each.text for each in shown}
    found = [shape for each in axes for shape in _axis(result, each, labels.get(each, f"{each.rotation_deg:.0f}°"))]
    if named.in_figure and named.axes and not highlight:  # several arrows show a domain's motion better than one
        found += _arrows(result)
    if shown and result.symmetry and not has_core(result):
        found.append(_rod(result, result.symmetry.point, result.symmetry.direction, ARROW_COLOR))
    arrow_color = FIGURE_ARROW if named.in_figure else FINDING_ARROW
    for callout in shown:
        if callout.turning in axes:
            continue
        arc = _arc(result, callout.turning, palette.CHANGE[-1], callout.text) if callout.turning else []
        if arc and callout is shown[0]:
            found += arc
            continue
        if callout.has_arrow:
            found += _arrow(callout.tail, callout.tip, _radius(result), arrow_color)
        if session.shows_labels:
            found += _label(callout, _radius(result), callout.color if named.coloring.by == "segments" else ARROW_COLOR)
    return found


def _label(callout: Callout, radius: float, color: int) -> list[Shape]:
    return [
        Shape("rod", callout.tail, callout.point, 0.25 * radius, color),
        Shape("label", callout.point, callout.tail, 0, color, callout.text, "finding"),
    ]


def _highlight_shapes(objects: Objects, named: NamedResult, highlight: Highlight, side: int) -> list[Shape]:
    loaded, protein, index = list(named.sides())[side]
    found = []
    if highlight.marks:
        points = positions(objects, loaded, protein.ca_rows[index[list(highlight.marks)]])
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


def _rod(result: Comparison, point: Floats, direction: Floats, color: int) -> Shape:
    """An axis through the structure. It has no arrowhead, which would read as the direction of the motion."""
    along, radius = (result.ca_b - point) @ direction, _radius(result)
    tail, tip = (point + station * direction for station in (along.min() - 6 * radius, along.max() + 16 * radius))
    return Shape("rod", tail, tip, 0.7 * radius, color)


def _axis(result: Comparison, segment: Segment, text: str) -> list[Shape]:
    """A segment's axis. The text stands at its arc or, seen from the side, at a curl round its tip."""
    assert segment.axis
    point, direction, radius = segment.axis.point, segment.axis.direction, _radius(result)
    color = palette.segment_colors(result.segments)[result.segments.index(segment)]
    rod = _rod(result, point, direction, color)
    tip = rod.end
    arrow = _arc(result, segment, color, text)
    if not arrow:
        spokes = _spokes(normalized(np.cross(direction, result.view[2])), direction, CURL_DEG)
        arrow = _curved_arrow(tip - 6 * radius * direction + 10 * radius * spokes, 0.7 * radius, color)
        arrow.append(_text(text, tip + 8 * radius * direction, color))
    return [rod, *arrow]


def _arc(result: Comparison, segment: Segment, color: int, text: str) -> list[Shape]:
    """A curved arrow that spans the turn, just outside the structures; none unless the axis faces the viewer."""
    assert segment.axis and segment.rotation_deg
    point, direction, radius = segment.axis.point, segment.axis.direction, _radius(result)
    if abs(direction @ result.view[2]) < FACING:
        return []
    offsets = np.vstack([result.superposition.apply(result.ca_a), result.ca_b]) - point
    across = offsets - np.outer(offsets @ direction, direction)
    own = across[segment.indices]
    # Its farthest residue, since a subunit's centre may lie on the axis.
    outward = normalized(own.mean(axis=0) + own[np.linalg.norm(own, axis=1).argmax()])
    spokes = _spokes(outward, direction, segment.rotation_deg)
    reach = np.linalg.norm(across, axis=1)
    under = np.max(across @ spokes.T, axis=1) >= CLEARED * reach
    reach = reach[under].max() + 9 * radius
    middle = spokes[len(spokes) // 2]
    sideways = abs(middle @ result.view[0])  # a text is wide, so it needs more room beside the arrow than beneath it
    label = _text(text, point + (reach + (11 + len(text) * sideways) * radius) * middle, color)
    return [*_curved_arrow(point + reach * spokes, radius, color), label]


def _spokes(first: Floats, direction: Floats, degrees: float) -> Floats:
    """Unit vectors that turn from `first` about `direction`."""
    angles = np.radians(np.linspace(0, degrees, ARC_POINTS))
    return np.outer(np.cos(angles), first) + np.outer(np.sin(angles), np.cross(direction, first))


def _curved_arrow(points: Floats, radius: float, color: int) -> list[Shape]:
    """Along evenly spaced points."""
    head = int(np.clip(round(9 * radius / np.linalg.norm(points[1] - points[0])), 1, len(points) // 2))
    shaft = [Shape("rod", start, end, radius, color) for start, end in pairwise(points[:-head])]
    return [*shaft, Shape("cone", points[-head - 1], points[-1], 3 * radius, color)]


def _text(text: str, point: Floats, color: int) -> Shape:
    return Shape("label", point, point, 0, color, text)


def _arrows(result: Comparison) -> list[Shape]:
    """From the first structure to the second, at residues that moved and lie far from each other."""
    starts, radius = result.superposition.apply(result.ca_a), 0.6 * _radius(result)
    moved = result.changed_pairs
    moved = moved[result.displacement[moved] >= max(SHORTEST_ARROW, result.displacement[moved].max(initial=0) / 4)]
    room, found = np.full(len(moved), np.inf), []
    count = len(moved) // RESIDUES_PER_ARROW + 1 if len(moved) else 0
    for _ in range(min(MOST_ARROWS, count)):
        pair = moved[np.argmax(np.minimum(room, 1e3) * result.displacement[moved])]
        room = np.minimum(room, distances(starts[moved], starts[pair]))
        found += _arrow(starts[pair], result.ca_b[pair], radius, ARROW_COLOR)
    return found


def _arrow(tail: Floats, tip: Floats, radius: float, color: int) -> list[Shape]:
    head = min(9 * radius, 0.5 * float(np.linalg.norm(tip - tail)))
    neck = tip - normalized(tip - tail) * head
    return [Shape("rod", tail, neck, radius, color), Shape("cone", neck, tip, 3.2 * radius, color)]

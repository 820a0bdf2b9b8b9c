"""How a helix moves: its tilt, roll, slide and bend, from Cα positions alone."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.geometry import distances, normalized, superpose

TWIST = np.radians(100)  # of an α-helix, from one residue to the next
SPANS = {3: (4.6, 6.0), 4: (5.4, 7.0)}  # Å from a Cα of a helix to those 3 and 4 further
SHORTEST_HELIX = 7  # residues; two turns fix an axis
ARM = 8  # residues on either side of a bend


@dataclass(frozen=True)
class HelixMotion:
    """Angles are in degrees, and lengths in Å.

    Attributes
    ----------
    tilt
        The angle between the two axes.
    roll
        The turn about its own axis, right-handed from the N-terminus on.
    slide, drift
        The move of its centre along the axis, toward the C-terminus, and across it.
    bend_a, bend_b, bend_at
        The angle between the two arms in each structure, at the residue where it changes most. They are 0 in a
        helix too short to have two arms.
    """

    tilt: float
    roll: float
    slide: float
    drift: float
    bend_a: float
    bend_b: float
    bend_at: int


def is_helical(ca: Floats, follows: Bools) -> Bools:
    """Which residues of a trace lie in a helix. `follows` is False after a break."""
    count = len(ca) - max(SPANS)
    found = np.zeros(len(ca), dtype=bool)
    if count <= 0:
        return found
    fragment = np.cumsum(~follows)
    is_turn = fragment[:count] == fragment[-count:]
    for step, (shortest, longest) in SPANS.items():
        span = distances(ca[:count], ca[step : count + step])
        is_turn &= (span > shortest) & (span < longest)
    # As in DSSP, it takes two turns in a row, and their outermost residues only cap the helix.
    starts = np.flatnonzero(is_turn[:-1] & is_turn[1:])
    found[starts[:, None] + np.arange(1, 5)] = True
    return found


def helix_motion(a: Floats, b: Floats) -> HelixMotion:
    """From (n, 3) Cα positions of one helix of at least SHORTEST_HELIX residues, in a common frame."""
    points_a, points_b = _axis_points(a), _axis_points(b)
    axis, fit = _directions(points_a), superpose(a, b)
    tilted = fit.rotation @ axis
    # The part of the rotation's quaternion that lies along the axis.
    half = np.radians(fit.angle_deg) / 2
    roll = 2 * np.degrees(np.arctan2(np.sin(half) * (fit.axis @ axis), np.cos(half)))
    step, mean_axis = points_b.mean(axis=0) - points_a.mean(axis=0), normalized(axis + tilted)
    slide = float(step @ mean_axis)
    drift = float(np.linalg.norm(step - slide * mean_axis))
    bend_a, bend_b, at = 0.0, 0.0, 0
    if len(a) >= 2 * ARM:
        bends_a, bends_b = _bends(points_a), _bends(points_b)
        most = int(np.abs(bends_b - bends_a).argmax())
        bend_a, bend_b, at = float(bends_a[most]), float(bends_b[most]), most + ARM
    return HelixMotion(float(_angles(axis, tilted)), float(roll), slide, drift, bend_a, bend_b, at)


def _axis_points(ca: Floats) -> Floats:
    """A point on the axis for each residue but the first and the last. The weights cancel the winding."""
    return (ca[:-2] + ca[2:] - 2 * np.cos(TWIST) * ca[1:-1]) / (2 - 2 * np.cos(TWIST))


def _directions(points: Floats) -> Floats:
    """The slope of the line through (..., n, 3) evenly spaced points."""
    steps = np.arange(points.shape[-2]) - (points.shape[-2] - 1) / 2
    return normalized(np.einsum("n,...ni->...i", steps, points))


def _bends(points: Floats) -> Floats:
    """The angle between each ARM residues and the next ARM."""
    arms = _directions(np.lib.stride_tricks.sliding_window_view(points, ARM - 2, axis=0).swapaxes(1, 2))
    return _angles(arms[:-ARM], arms[ARM:])


def _angles(one: Floats, other: Floats) -> Floats:
    return np.degrees(np.arccos(np.clip(np.sum(one * other, axis=-1), -1, 1)))

"""The screw axis of a rigid motion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..geometry import Transform

# Noise turns the fit of a domain by about a degree, so the axis of a smaller turn points anywhere.
MIN_AXIS_ROTATION_DEG = 3.0


@dataclass(frozen=True, eq=False)
class Axis:
    """A line in the second structure's frame, about which a segment turns.

    Attributes
    ----------
    point : (3,) array
        The point of the line nearest the segment's centre, in Å.
    direction : (3,) array
        Unit vector. The turn from the first structure to the second is right-handed about it.
    """

    point: Floats
    direction: Floats


def screw_axis(motion: Transform, centre: Floats) -> Axis | None:
    """The line that `motion` turns about and slides along, or None if it hardly turns."""
    if motion.angle_deg < MIN_AXIS_ROTATION_DEG:
        return None
    direction = _direction(motion.rotation)
    step = motion.apply(centre) - centre
    chord = step - (step @ direction) * direction
    # The centre moves on a circle about the axis, which lies on the bisector of that chord.
    towards_axis = np.cross(direction, chord) / np.tan(np.radians(motion.angle_deg) / 2)
    return Axis(centre + (chord + towards_axis) / 2, direction)


def _direction(rotation: Floats) -> Floats:
    # The antisymmetric part vanishes at 180°, so it gives only the sign.
    direction = np.linalg.eigh(rotation + rotation.T)[1][:, -1]
    spin = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    return direction if direction @ spin >= 0 else -direction

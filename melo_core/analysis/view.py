"""The direction from which a change is best seen."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..model.comparison import Comparison
from ..model.findings import Finding

TURN_OVER_SLIDE = 0.5  # a part that slides more than this share of its shift is seen from the side
DEPTH_PENALTY = 0.3  # how much a side view minds the thickness of the protein along the line of sight


def best_view(result: Comparison, findings: Sequence[Finding]) -> Floats:
    """(3, 3) rows for right, up and towards the viewer, in the second structure's frame.

    A turn is seen along its axis, and any other change side-on, so that the motion lies in the screen's plane.
    """
    moved = result.superposition.apply(result.ca_a)
    centre = (moved.mean(axis=0) + result.ca_b.mean(axis=0)) / 2
    points = np.vstack([moved, result.ca_b]) - centre
    spread = points.T @ points / len(points)
    top = next((finding for finding in findings if finding.is_change and finding.kind != "mirror"), None)
    # Without a change, the first residue settles which side faces the viewer, whatever the frame.
    where = (moved[top.indices].mean(axis=0) if top else moved[0]) - centre
    segment = next((each for each in result.segments if top and each.name == top.segment), None)
    if segment and segment.axis and abs(segment.slide or 0) < TURN_OVER_SLIDE * segment.shift:
        towards = segment.axis.direction
    elif top:
        steps = (result.ca_b - moved)[top.indices]
        motion = steps.T @ steps
        # The part stands out at the protein's edge, with its motion across the line of sight.
        hidden = _unit_trace(motion) + _unit_trace(np.outer(where, where)) / 2 + DEPTH_PENALTY * _unit_trace(spread)
        towards = np.linalg.eigh(hidden)[1][:, 0]
    else:
        towards = np.linalg.eigh(spread)[1][:, 0]
    towards = towards if towards @ where >= 0 else -towards
    flat = np.eye(3) - np.outer(towards, towards)
    right = np.linalg.eigh(flat @ spread @ flat + flat)[1][:, -1]
    up = np.cross(towards, right)
    return np.array([right, up, towards] if up @ where >= 0 else [-right, -up, towards])


def _unit_trace(matrix: Floats) -> Floats:
    return matrix / max(np.trace(matrix), 1e-9)

"""The direction from which a change is best seen."""

import re
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import normalized
from ..landmarks.family import families
from ..model.comparison import Comparison
from ..model.findings import Finding
from .detectors.subunits import SMALLEST_RING, Concerted

TURN_OVER_SLIDE = 0.5  # a part that slides more than this share of its shift is seen from the side
# What a side view minds, against motion along the line of sight: the protein's thickness, residues in front of
# the part, and a part that lies toward the back.
DEPTH_PENALTY, COVER_PENALTY, BACK_PENALTY = 0.3, 1.0, 0.5
FRONT = 0.5  # the cosine from which a part is in front; nearer the edge it stands out against the background
COVER_RADIUS = 4.0  # Å from the line of sight, within which a residue covers another
LONGITUDES, LATITUDES = 24, (-60, -30, 0, 30, 60)  # of the directions that are tried
PART_SAMPLE, PROTEIN_SAMPLE = 6, 400  # residues that stand for each


def best_view(result: Comparison, findings: Sequence[Finding]) -> Floats:
    """(3, 3) rows for right, up and towards the viewer, in the second structure's frame.

    A turn is seen along its axis, and any other change side-on and in front. A ring or receptor stands upright.
    """
    moved = result.superposition.apply(result.ca_a)
    centre = (moved.mean(axis=0) + result.ca_b.mean(axis=0)) / 2
    first, second = moved - centre, result.ca_b - centre
    spread = (first.T @ first + second.T @ second) / (2 * len(first))
    top = _main_finding(findings, np.linalg.norm(second - first, axis=1))
    # Without a finding, the first residue settles which side faces the viewer, whatever the frame.
    pairs = _leading_pairs(result, top, second - first) if top else np.array([0])
    where = first[pairs].mean(axis=0)
    up = _upright(result, where)
    segment = next((each for each in result.segments if top and top.kind == "turn" and each.name == top.segment), None)
    if up is not None:
        towards = _side_view(first, second, pairs, spread, _directions(up, where, [0]))
        return np.array([np.cross(up, towards), up, towards])
    if top and not (segment and segment.axis and abs(segment.slide or 0) < TURN_OVER_SLIDE * segment.shift):
        towards = _side_view(first, second, pairs, spread, _directions(normalized(where), first[0], LATITUDES))
    else:
        towards = segment.axis.direction if segment and segment.axis else np.linalg.eigh(spread)[1][:, 0]
        towards = towards if towards @ where >= 0 else -towards
    flat = np.eye(3) - np.outer(towards, towards)
    right = np.linalg.eigh(flat @ spread @ flat + flat)[1][:, -1]
    up = np.cross(towards, right)
    return np.array([right, up, towards] if up @ where >= 0 else [-right, -up, towards])


def _main_finding(findings: Sequence[Finding], shifts: Floats) -> Finding | None:
    """The first change or, without one, the largest shift."""
    if changes := [each for each in findings if each.is_change and each.kind != "mirror"]:
        return changes[0]
    lesser = [each for each in findings if each.kind in ("shift", "flip") and each.confident]
    return max(lesser, key=lambda each: shifts[each.indices].max(), default=None)


def _leading_pairs(result: Comparison, finding: Finding, steps: Floats) -> Ints:
    """Those of its pairs that must be seen: all of a rigid part, and of a stretch the half that moves farthest."""
    pairs = finding.indices
    if finding.subunits > 1 or isinstance(finding, Concerted):  # one subunit stands for all
        chain = result.pairing.chain[pairs]
        pairs = pairs[chain == chain[np.argmax(result.labels_a[pairs] == finding.peak)]]
    elif finding.kind == "turn":
        return pairs
    shifts = np.linalg.norm(steps[pairs], axis=1)
    return pairs[shifts >= np.median(shifts)]


def _upright(result: Comparison, where: Floats) -> Floats | None:
    """A ring's axis, with the end that changes at the top; or the way that a family's helices run."""
    ring = re.fullmatch(r"[CD](\d+)", result.symmetry.group) if result.symmetry else None
    if result.symmetry and ring and int(ring[1]) >= SMALLEST_RING:
        axis = result.symmetry.direction
        return axis if axis @ where >= 0 else -axis
    ways = {(family.name, rule.name): rule.runs for family in families() for rule in family.landmarks if rule.runs}
    helices = [each for each in result.regions if (each.source, each.name) in ways and len(each.indices) > 1]
    if not helices:
        return None
    up, chain = np.zeros(3), result.pairing.chain
    for helix in helices:
        if chain[helix.indices[0]] == chain[helices[0].indices[0]]:  # two receptors of a crystal may lie head to tail
            start, end = (half.mean(axis=0) for half in np.array_split(result.ca_b[helix.indices], 2))
            up += end - start if ways[helix.source, helix.name] == "up" else start - end
    return normalized(up)


def _directions(pole: Floats, towards: Floats, latitudes: Sequence[int]) -> Floats:
    """Unit vectors on circles about `pole`. They start from `towards`, so that they do not depend on the frame."""
    axes = np.linalg.qr(np.column_stack([pole, towards, np.ones(3)]))[0].T
    ahead = axes[1] if axes[1] @ towards >= 0 else -axes[1]
    angles = np.linspace(0, 2 * np.pi, LONGITUDES, endpoint=False)
    equator = np.outer(np.cos(angles), ahead) + np.outer(np.sin(angles), np.cross(pole, ahead))
    return np.vstack([np.cos(height) * equator + np.sin(height) * pole for height in np.radians(latitudes)])


def _side_view(first: Floats, second: Floats, pairs: Ints, spread: Floats, directions: Floats) -> Floats:
    """Of these directions, the one from which the pairs lie in front and move across the line of sight."""
    steps = (second - first)[pairs]
    lost = _unit_trace(steps.T @ steps) + DEPTH_PENALTY * _unit_trace(spread)
    sample = pairs[:: len(pairs) // PART_SAMPLE + 1]
    others = np.delete(first, pairs, axis=0)[:: len(first) // PROTEIN_SAMPLE + 1]
    offsets = others - np.vstack([first[sample], second[sample]])[:, None]
    along = offsets @ directions.T
    is_near_line = np.sum(offsets**2, axis=2)[..., None] - along**2 < COVER_RADIUS**2
    covered = np.any(is_near_line & (along > COVER_RADIUS), axis=1).mean(axis=0)
    behind = np.maximum(FRONT - directions @ normalized(first[pairs].mean(axis=0)), 0)
    cost = np.sum(directions @ lost * directions, axis=1) + COVER_PENALTY * covered + BACK_PENALTY * behind
    return directions[cost.argmin()]


def _unit_trace(matrix: Floats) -> Floats:
    return matrix / max(np.trace(matrix), 1e-9)

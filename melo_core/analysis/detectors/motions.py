"""Rigid parts that turn, flexible stretches that move, and the mirror image that no motion reaches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.geometry import distances, rmsd
from ...model.findings import Finding
from ...segments import Segment
from ..measurements import typical, window_rmsds
from .judge import LEAST_MOTION_A, MOVED_RESIDUES, Judge, steps_from_edge

PIVOT_RADII = 4  # a part whose axis lies further off than this many of its radii shifts more than it turns


@dataclass(frozen=True, eq=False, kw_only=True)
class Turn(Finding):
    """A rigid part that moves against the core."""

    kind: str = "turn"
    part: Segment
    is_shift: bool  # it moves more than it turns


@dataclass(frozen=True, eq=False, kw_only=True)
class Loop(Finding):
    """A stretch that changes its shape. `before` and `after` hold each residue's class of secondary structure."""

    kind: str = "loop"
    farthest: float  # Å
    is_end: bool
    before: Ints
    after: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Mirror(Finding):
    """The second structure is the reflection of the first, or of another conformer."""

    kind: str = "mirror"


def find_mirror(judge: Judge) -> Mirror | None:
    """Distances cannot see a change of hand. A fit with reflection can."""
    result, reflected = judge.result, -judge.result.ca_a
    if result.rmsd <= LEAST_MOTION_A:
        return None
    if rmsd(reflected, result.ca_b) < result.rmsd / 4 or (
        result.noise > 0.5 and typical(window_rmsds(reflected, result.ca_b, result.follows)) < result.noise / 2
    ):
        indices = np.arange(result.pairs)
        return Mirror(residues=judge.labels(indices), indices=indices)
    return None


def find_motions(judge: Judge) -> Iterator[Finding]:
    """A turn for each rigid part, and a loop for each flexible stretch, that moved beyond the noise."""
    for segment in judge.result.segments[1:]:
        indices = segment.indices
        motion, limits = _own_motion(judge, segment), judge.limits[indices]
        moved, judged = motion >= limits, motion[np.isfinite(limits)]
        if moved.sum() < MOVED_RESIDUES:
            continue
        confident, weight = bool(np.sum(moved & judge.is_confident[indices]) >= MOVED_RESIDUES), float(judged @ judged)
        shown = _as_fitted(judge, segment)
        if segment.kind == "flexible":
            yield Loop(
                residues=shown.residues,
                indices=indices,
                segment=shown.name,
                confident=confident,
                weight=weight,
                farthest=float(judged.max()),
                is_end=bool(steps_from_edge(judge.result.pairing.chain)[indices].min() == 0),
                before=judge.classes[0][indices],
                after=judge.classes[1][indices],
            )
        else:
            radius = np.sqrt(judge.result.ca_a[shown.indices].var(axis=0).sum())
            yield Turn(
                residues=shown.residues,
                indices=shown.indices,
                segment=shown.name,
                confident=confident and judge.is_mostly_confident(indices),
                weight=weight,
                part=shown,
                is_shift=shown.axis is None or np.radians(shown.rotation_deg or 0) * PIVOT_RADII * radius < shown.shift,
            )


def _as_fitted(judge: Judge, segment: Segment) -> Segment:
    """The same segment under the `fit`. If that holds it still, the former core moves in its place."""
    segments, segment_of = judge.fitted.segments, judge.fitted.segment_of
    index = segment_of[segment.indices[0]]
    return segments[index or segment_of[judge.result.segments[0].indices[0]]]


def _own_motion(judge: Judge, segment: Segment) -> Floats:
    """Å for each residue. A loop is measured against the neighbouring part that explains it best."""
    result, indices = judge.result, segment.indices
    flanks = np.clip([indices[0] - 1, indices[-1] + 1], 0, result.pairs - 1)
    neighbours = [result.segments[index] for index in result.segment_of[flanks]]
    fits = [part.fit for part in neighbours if part.kind != "flexible"]
    if segment.kind == "rigid" or not fits:
        return result.displacement[indices]
    return min((distances(fit.apply(result.ca_a[indices]), result.ca_b[indices]) for fit in fits), key=np.sum)

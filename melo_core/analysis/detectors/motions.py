"""Rigid parts that turn, stretches that move, and the mirror image that no motion reaches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Ints
from ...base.geometry import rmsd
from ...model.findings import Finding
from ...segments import Segment
from ..measurements import typical, window_rmsds
from ..motion import Motion, stretches
from .judge import LEAST_MOTION_A, MOVED_RESIDUES, Judge, shift_limit

PIVOT_RADII = 4  # a part whose axis lies further off than this many of its radii shifts more than it turns
SHIFTED_RESIDUES, BRIDGED_RESIDUES = 2, 2  # that make a shift; and stiller ones in a row that do not end it
EXTENT_SHARE = 2 / 3  # of the limit; a shift takes in the neighbours that move so far
SHORTEST_BESIDE = 5  # residues; fewer beside a flexible stretch are only its flank
END_WEIGHT = 0.1  # of a shift at the end of a chain, which waves in any two structures


@dataclass(frozen=True, eq=False, kw_only=True)
class Moved(Finding):
    """A finding of residues that lie elsewhere."""

    motion: Motion


@dataclass(frozen=True, eq=False, kw_only=True)
class Turn(Moved):
    """A rigid part that moves against the core: a "turn", or a "shift" if that is slight."""

    part: Segment
    is_translation: bool  # it moves more than it turns


@dataclass(frozen=True, eq=False, kw_only=True)
class Loop(Moved):
    """A stretch that leaves its place: a "loop", or a "shift" if that is slight.

    `before` and `after` hold the class of secondary structure of each residue that has one in both structures.
    """

    is_n_terminus: bool
    is_c_terminus: bool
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


def find_turns(judge: Judge) -> Iterator[Turn]:
    """One for each rigid part beside the core."""
    for segment in judge.result.segments[1:]:
        if segment.kind != "rigid":
            continue
        indices, shown = segment.indices, judge.as_fitted(segment)
        shifts, limits = judge.displacement[indices], judge.limits[indices]
        has_moved, is_confident = shifts >= limits, judge.is_mostly_confident(indices)
        is_change = has_moved.sum() >= MOVED_RESIDUES
        if is_change:
            is_confident &= judge.count_confident(indices[has_moved]) >= MOVED_RESIDUES
        radius = np.sqrt(judge.result.ca_a[shown.indices].var(axis=0).sum())
        arc = np.radians(shown.rotation_deg or 0) * radius
        yield Turn(
            kind="turn" if is_change else "shift",
            residues=shown.residues,
            indices=shown.indices,
            segment=shown.name,
            confident=is_confident,
            weight=float(np.sum(shifts[np.isfinite(limits)] ** 2)),
            motion=judge.motion_of_part(shown),
            part=shown,
            is_translation=shown.axis is None or PIVOT_RADII * arc < shown.shift,
        )


def moving_stretches(judge: Judge) -> list[Ints]:
    """The flexible segments, and the stretches that stand out within a rigid one."""
    result, shifts = judge.result, judge.own_shifts
    flexible = [segment.indices for segment in result.segments if segment.kind == "flexible"]
    is_flexible = np.zeros(result.pairs + 1, dtype=bool)  # the last entry serves both ends
    for indices in flexible:
        is_flexible[indices] = True
    is_rigid = ~is_flexible[:-1]
    limit = shift_limit(shifts[is_rigid])
    stands_out, takes_part = is_rigid & (shifts >= limit), is_rigid & (shifts >= EXTENT_SHARE * limit)
    found = []
    for stretch in stretches(result, np.flatnonzero(takes_part), BRIDGED_RESIDUES):
        count = stands_out[stretch].sum()
        if is_flexible[stretch[0] - 1] or is_flexible[stretch[-1] + 1]:
            is_enough = count >= SHORTEST_BESIDE
        else:
            is_enough = count >= SHIFTED_RESIDUES or shifts[stretch].max() >= judge.limit
        if is_enough:
            found.append(stretch)
    return flexible + found


def loop_at(judge: Judge, indices: Ints, fewest_moved: int = MOVED_RESIDUES) -> Loop:
    """The finding for one stretch. It is a change if so many residues have moved beyond their limit."""
    result, shifts, limits = judge.result, judge.own_shifts[indices], judge.limits[indices]
    has_moved, segment = shifts >= limits, result.segments[result.segment_of[indices[0]]]
    is_change = has_moved.sum() >= fewest_moved
    if is_change:
        is_confident = judge.count_confident(indices[has_moved]) >= fewest_moved
        weight = np.sum(shifts[np.isfinite(limits)] ** 2)
    else:
        is_confident = judge.is_mostly_confident(indices)
        weight = np.sum(np.where(np.isfinite(limits), shifts**2, END_WEIGHT * np.minimum(shifts, judge.limit) ** 2))
    starts_chain, ends_chain = judge.chain_ends
    known = indices[(result.ss_a[indices] != "") & (result.ss_b[indices] != "")]
    return Loop(
        kind="loop" if is_change else "shift",
        residues=judge.labels(indices),
        indices=indices,
        segment=judge.as_fitted(segment).name if segment.kind == "flexible" else None,
        confident=is_confident,
        weight=float(weight),
        motion=judge.motion_of_stretch(indices),
        is_n_terminus=bool(starts_chain[indices[0]]),
        is_c_terminus=bool(ends_chain[indices[-1]]),
        before=judge.classes[0][known],
        after=judge.classes[1][known],
    )

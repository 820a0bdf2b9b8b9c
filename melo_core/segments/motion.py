"""From the rigid bodies to named segments, each with its turn, shift, screw axis and hinges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs
from ..base.geometry import Transform, best_fits, distances, rms_distance, superpose
from .bodies import FLEXIBLE, Pairs
from .partition import partition

# Noise turns the fit of a domain by about a degree, so the axis of a smaller turn points anywhere.
MIN_AXIS_ROTATION_DEG = 3.0
FOLLOWS_A = 2.0  # RMS; a body that lies within about this of where another would take it nearly follows that one

Kind = Literal["core", "rigid", "flexible"]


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


@dataclass(frozen=True, eq=False)
class Segment:
    """Residues that move as one rigid body, or a stretch that fits no such body.

    Attributes
    ----------
    name : str
        "core", then "S1", "S2", ... for rigid parts and "F1", "F2", ... for flexible stretches.
    kind : {"core", "rigid", "flexible"}
    indices : (m,) array
        Sorted positions among the residue pairs.
    residues : tuple of str
        The labels of those pairs.
    rotation_deg : float or None
        The turn relative to the core: 0 for the core, None for a flexible stretch.
    shift : float
        Mean Cα displacement in Å with the cores superposed; 0 for the core.
    rmsd : float
        Cα RMSD in Å under the segment's own `fit`.
    hinges : tuple of str
        The residue just outside, wherever the chain runs on into another segment. Empty for the core.
    hinge_indices : (h,) array
        The positions of the hinges among the residue pairs.
    fit : Transform
        The least-squares motion of this segment from the first structure onto the second.
    axis : Axis or None
        The screw axis relative to the core; None where there is no turn to speak of.
    anchor : str or None
        In a complex, the name of the largest rigid part that shares a chain with this one, unless
        that is the core or this part itself.
    anchor_rotation_deg : float or None
        The turn relative to the anchor: the motion within the chain, without that of the whole subunit.
    slide : float or None
        How far the segment moves along its axis, in Å and in the axis's direction. None without an axis.
    """

    name: str
    kind: Kind
    indices: Ints
    residues: tuple[str, ...]
    rotation_deg: float | None
    shift: float
    rmsd: float
    hinges: tuple[str, ...]
    hinge_indices: Ints
    fit: Transform
    axis: Axis | None
    anchor: str | None = None
    anchor_rotation_deg: float | None = None
    slide: float | None = None


def find_segments(
    ca_a: Floats, ca_b: Floats, chain: Ints, sequence_position: Ints, labels: Sequence[str], still: Ints | None = None
) -> tuple[Segment, ...]:
    """Divide paired residues into a core, rigid parts that move against it, and flexible stretches.

    Parameters
    ----------
    ca_a, ca_b : (n, 3) arrays
        Finite Cα coordinates in Å of n >= 3 residue pairs, in the first structure's order. The two
        structures need not be superposed.
    chain : (n,) array
        The number of each pair's chain. The pairs of one chain are consecutive.
    sequence_position : (n,) array
        Each residue's position in the full sequence of its chain.
    labels : sequence of str
        The name of each pair, such as "A:49".
    still : (k,) array, optional
        Three or more pairs to hold still. The parts stay the same, but the core is the one that has most of
        these, and motions are measured with these superposed.

    Returns
    -------
    tuple of Segment
        The core, which is the rigid body that holds most residues still; then the other rigid parts; then the flexible
        stretches. Within a kind, the largest total displacement comes first. Every pair is in
        exactly one segment.

    Examples
    --------
    The last 30 residues of a random coil turn by 90° about a line through residue 50:

    >>> import numpy as np
    >>> steps = np.random.default_rng(0).normal(size=(80, 3))
    >>> a = np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
    >>> b = a.copy()
    >>> b[50:] = (a[50:] - a[49]) @ np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) + a[49]
    >>> numbers = np.arange(1, 81)
    >>> core, arm = find_segments(a, b, np.zeros(80, int), numbers, [f"A:{k}" for k in numbers])
    >>> arm.name, arm.residues[-1], round(arm.rotation_deg)
    ('S1', 'A:80', 90)
    """
    pairs = Pairs.of(ca_a, ca_b, chain, sequence_position)
    return _describe(pairs, labels, partition(pairs), still)


def segments_of(
    pairs: Pairs, labels: Sequence[str], rigid: Sequence[Ints], flexible: Sequence[Ints], still: Ints
) -> tuple[Segment, ...]:
    """As `find_segments`, for parts that are known. All other pairs are the core, which keeps at least `still`."""
    body = np.zeros(len(labels), int)
    for indices in flexible:
        body[indices] = FLEXIBLE
    for number, indices in enumerate(rigid, start=1):
        body[indices] = number
    if np.sum(body == 0) < len(still) / 2:
        body[still] = 0
    return _describe(pairs, labels, body, still)


def screw_axis(motion: Transform, centre: Floats) -> Axis | None:
    """The line that `motion` turns about and slides along, or None if it hardly turns."""
    if motion.angle_deg < MIN_AXIS_ROTATION_DEG:
        return None
    direction = motion.axis
    step = motion.apply(centre) - centre
    chord = step - (step @ direction) * direction
    # The centre moves on a circle about the axis, which lies on the bisector of that chord.
    towards_axis = np.cross(direction, chord) / np.tan(np.radians(motion.angle_deg) / 2)
    return Axis(centre + (chord + towards_axis) / 2, direction)


def _describe(pairs: Pairs, labels: Sequence[str], body: Ints, still: Ints | None = None) -> tuple[Segment, ...]:
    """The core, then the rigid parts, then the flexible stretches."""
    bodies = [np.flatnonzero(body == label) for label in np.unique(body[body != FLEXIBLE])]
    is_held = np.isin(np.arange(len(body)), [] if still is None else still)
    bodies.sort(key=lambda indices: (-len(indices), indices[0]))
    support = _support(pairs, bodies)
    bodies.insert(0, bodies.pop(max(range(len(bodies)), key=lambda k: (is_held[bodies[k]].sum(), support[k]))))
    stretches = [np.array(run) for run in runs(body, pairs.chain) if body[run[0]] == FLEXIBLE]
    core = _at_rest(pairs, labels, bodies[0], still)
    rigid = _ranked([_moving(pairs, labels, indices, "rigid", core.fit) for indices in bodies[1:]], "S")
    flexible = _ranked([_moving(pairs, labels, indices, "flexible", core.fit) for indices in stretches], "F")
    return (*_anchored([core, *rigid], pairs.chain), *flexible)


def _support(pairs: Pairs, bodies: Sequence[Ints]) -> Floats:
    """How many residues each body holds still: its own, and in part those of bodies that nearly follow it.

    Noise can divide a soft body in two. That changes which is the largest, and hardly changes this.
    """
    sums = np.array([pairs.terms[indices].sum(axis=0) for indices in bodies])
    sizes = sums[:, 0]
    under = (sums / sizes[:, None]) @ best_fits(sums).T  # the mean square of each row's body under each column's fit
    apart = under - under.diagonal()[:, None]
    # The same in both directions, so that of two bodies the larger holds more.
    follows = np.exp(-np.abs(apart + apart.T) / 2 / FOLLOWS_A**2)
    return np.where(2 * sizes >= sizes.max(), (sizes @ follows).round(6), 0)


def _at_rest(pairs: Pairs, labels: Sequence[str], indices: Ints, still: Ints | None = None) -> Segment:
    """Residues described as the core: fitted on themselves, or on `still`, and measured against nothing else."""
    a, b = pairs.ca_a[indices], pairs.ca_b[indices]
    fit = superpose(a, b) if still is None else superpose(pairs.ca_a[still], pairs.ca_b[still])
    return Segment(
        name="core",
        kind="core",
        indices=indices,
        residues=_named(labels, indices),
        rotation_deg=0.0,
        shift=0.0,
        rmsd=rms_distance(fit.apply(a), b),
        hinges=(),
        hinge_indices=indices[:0],
        fit=fit,
        axis=None,
    )


def _moving(pairs: Pairs, labels: Sequence[str], indices: Ints, kind: Kind, core_fit: Transform) -> Segment:
    """A segment measured against the core, still to be named."""
    alone = _at_rest(pairs, labels, indices)
    start = core_fit.apply(pairs.ca_a[indices])
    motion = core_fit.inverse().then(alone.fit)
    hinges = _hinges(indices, pairs.joined)
    centre = start.mean(axis=0)
    axis = screw_axis(motion, centre) if kind == "rigid" else None
    return replace(
        alone,
        kind=kind,
        rotation_deg=motion.angle_deg if kind == "rigid" else None,
        shift=float(distances(start, pairs.ca_b[indices]).mean()),
        hinges=_named(labels, hinges),
        hinge_indices=hinges,
        axis=axis,
        slide=float((motion.apply(centre) - centre) @ axis.direction) if axis else None,
    )


def _hinges(indices: Ints, joined: Bools) -> Ints:
    """The residues outside `indices` that follow or precede one of them along the chain."""
    before = indices[joined[indices]] - 1
    after = indices[np.append(joined[1:], False)[indices]] + 1
    return np.setdiff1d(np.concatenate([before, after]), indices)


def _ranked(segments: list[Segment], prefix: str) -> list[Segment]:
    """Named in order of total displacement, so that a domain outranks a helix that swings further."""
    # Rounding lets the copies in a symmetric assembly keep their order in every frame.
    ranked = sorted(segments, key=lambda segment: -round(segment.shift * len(segment.indices), 4))
    return [replace(segment, name=f"{prefix}{rank}") for rank, segment in enumerate(ranked, 1)]


def _anchored(bodies: list[Segment], chain: Ints) -> list[Segment]:
    """The bodies, each also measured against the largest that shares a chain with it, if not the core."""
    by_size = sorted(bodies, key=lambda body: -len(body.indices))
    chains = {body: set(chain[body.indices].tolist()) for body in bodies}
    anchored = []
    for body in bodies:
        anchor = next(other for other in by_size if chains[other] & chains[body])
        if anchor is not body and anchor.kind != "core":
            turn = anchor.fit.inverse().then(body.fit).angle_deg
            body = replace(body, anchor=anchor.name, anchor_rotation_deg=turn)
        anchored.append(body)
    return anchored


def _named(labels: Sequence[str], indices: Ints) -> tuple[str, ...]:
    return tuple(str(labels[index]) for index in indices.tolist())

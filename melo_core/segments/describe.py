"""From the body of each residue to named, measured and ranked segments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Bools, Ints, runs
from ..geometry import Transform, distances, superpose
from .assignment import FLEXIBLE
from .axis import screw_axis
from .pairs import Pairs
from .segment import Kind, Segment


def describe(pairs: Pairs, labels: Sequence[str], body: Ints) -> tuple[Segment, ...]:
    """The core, then the rigid parts, then the flexible stretches."""
    bodies = [np.flatnonzero(body == label) for label in range(body.max() + 1)]
    bodies.sort(key=lambda indices: (-len(indices), indices[0]))
    stretches = [np.array(run) for run in runs(body, pairs.chain) if body[run[0]] == FLEXIBLE]
    core = _at_rest(pairs, labels, bodies[0])
    rigid = _ranked([_moving(pairs, labels, indices, "rigid", core.fit) for indices in bodies[1:]], "S")
    flexible = _ranked([_moving(pairs, labels, indices, "flexible", core.fit) for indices in stretches], "F")
    return (*_anchored([core, *rigid], pairs.chain), *flexible)


def _at_rest(pairs: Pairs, labels: Sequence[str], indices: Ints) -> Segment:
    """Residues described as the core: fitted on themselves and measured against nothing else."""
    a, b = pairs.ca_a[indices], pairs.ca_b[indices]
    fit = superpose(a, b)
    return Segment(
        name="core",
        kind="core",
        indices=indices,
        residues=_named(labels, indices),
        rotation_deg=0.0,
        shift=0.0,
        rmsd=float(np.sqrt(np.mean(distances(fit.apply(a), b) ** 2))),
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
    return replace(
        alone,
        kind=kind,
        rotation_deg=motion.angle_deg if kind == "rigid" else None,
        shift=float(distances(start, pairs.ca_b[indices]).mean()),
        hinges=_named(labels, hinges),
        hinge_indices=hinges,
        axis=screw_axis(motion, start.mean(axis=0)) if kind == "rigid" else None,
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

"""The subunits of a point group, each measured against the axis and against the others."""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..base.arrays import Bools, Floats, Ints, Strings, run_starts
from ..base.geometry import Transform, cross, distances, dot, rmsd
from .chains import repeated_chains
from .frame import GroupFrame, find_frame, twist_and_slide
from .groups import weighted_fit

MIN_DEPARTURE = 1.0  # Å; copies in one crystal often differ by less
CLEARLY = 3.0  # times what the alike subunits differ by
MIN_DEPARTING = 8  # residues; fewer are a loose end or a turn
STILL = 0.3  # Å; subunits whose rigid motions differ by less are alike, however little they move


@dataclass(frozen=True, eq=False)
class RigidMotion:
    """How a subunit moves as a rigid body, with the axes of both structures superposed.

    Attributes
    ----------
    rotation_deg : float
        Its own turn.
    shift : float
        How far its centre moves, in Å.
    outward : float
        How much further from the main axis its centre comes to lie, in Å; from the centre for T, O and I.
    twist_deg, slide : float or None
        Its turn about the main axis, and its move along it in Å, with the axis pointing from the centre to the
        subunit's own ring. The two rings twist and part by twice as much. None except in a dihedral group.
    rmsd : float
        Cα RMSD in Å of the subunit superposed by itself.
    """

    rotation_deg: float
    shift: float
    outward: float
    twist_deg: float | None
    slide: float | None
    rmsd: float


@dataclass(frozen=True, eq=False)
class Subunit(RigidMotion):
    """The chains that the point group repeats as one, with the fields of their `RigidMotion`.

    Attributes
    ----------
    indices : (m,) array
        Sorted positions among the residue pairs.
    breaks : bool
        Whether it changes clearly differently from most subunits, in its placement or its shape. Of two
        subunits, one breaks the symmetry only if the other keeps its shape.
    departure : float
        The RMS difference in Å between its displacements and those of the typical subunit. Of two subunits, only
        the changes of shape are compared.
    departing : (d,) array
        The sorted pairs at which it clearly differs. Empty unless it breaks the symmetry.
    """

    indices: Ints
    breaks: bool
    departure: float
    departing: Ints


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A point group that both structures have, or that one has and most subunits of the other keep.

    Attributes
    ----------
    group : str
        "C2", "C3", ..., "D2", "D3", ..., "T", "O" or "I".
    point, direction : (3,) arrays
        The centre of symmetry and the unit vector of the main axis, in the second structure's frame. In a cyclic
        group, the point lies on the axis within the complex. Of the three axes of D2, the main one relates
        the subunits with most contacts.
    fit : Transform
        Puts the first structure on the second with axes and centres coinciding, and no net twist or slide.
    subunits : tuple of Subunit
        In the order of their first pairs. Chains outside the symmetry are in none.
    common : RigidMotion or None
        The medians over the subunits that do not break the symmetry, which are near zero if these are still.
        None if they move in different ways.
    """

    group: str
    point: Floats
    direction: Floats
    fit: Transform
    subunits: tuple[Subunit, ...]
    common: RigidMotion | None


def find_symmetry(
    ca_a: Floats, ca_b: Floats, chain: Ints, letters: Strings, sequence_position: Ints
) -> Symmetry | None:
    """Find the point group that two complexes share, and measure each subunit against its axis.

    Parameters
    ----------
    ca_a, ca_b : (n, 3) arrays
        Finite Cα coordinates in Å of n residue pairs. The two structures need not be superposed.
    chain : (n,) array
        The number of each pair's chain. The pairs of one chain are consecutive.
    letters : (n,) array
        Each residue's one-letter code.
    sequence_position : (n,) array
        Each residue's position in the full sequence of its chain.

    Returns
    -------
    Symmetry or None
        None unless a point group relates copies of a chain, in subunits that touch in both structures.
    """
    if chain[0] == chain[-1]:
        return None
    chain = np.cumsum(run_starts(chain)) - 1
    frame = find_frame(ca_a, ca_b, chain, repeated_chains(chain, letters, sequence_position))
    if frame is None:
        return None

    a, b = frame.place_a.apply(ca_a[frame.table]), frame.place_b.apply(ca_b[frame.table])
    rigid_fits = [weighted_fit(start, end, frame.weights) for start, end in zip(a, b, strict=True)]
    fitted = np.array([fit.apply(start) for fit, start in zip(rigid_fits, a, strict=True)])
    # Turned back onto the first subunit, the displacements of all can be compared.
    changes, rigid_changes = (b - a) @ frame.rotations, (fitted - a) @ frame.rotations
    if len(a) == 2:
        # A rigid motion between two subunits is as much the one's as the other's, so only shapes count.
        departures, is_departing = _departures(changes - rigid_changes)
    else:
        # Loose loops can hide a subunit's other placement, which its rigid motion alone shows.
        departures, is_departing = _departures(changes)
        seems_alike = ~is_departing.any(axis=1)
        is_departing[seems_alike] = _departures(rigid_changes)[1][seems_alike]
    breaks = np.count_nonzero(is_departing, axis=1) > 0

    subunits, alike = [], []
    for k, pairs in enumerate(frame.table):
        indices = np.flatnonzero(np.isin(chain, chain[pairs]))
        motion = _motion(frame, a[k], rigid_fits[k], rmsd(ca_a[indices], ca_b[indices]))
        departing = np.sort(pairs[is_departing[k]])
        subunit = Subunit(
            **vars(motion), indices=indices, breaks=bool(breaks[k]), departure=float(departures[k]), departing=departing
        )
        subunits.append(subunit)
        if not breaks[k]:
            alike.append(motion)
    subunits.sort(key=lambda subunit: subunit.indices[0])
    common = _median(alike) if alike and _agree(rigid_changes[~breaks]) else None
    to_b = frame.place_b.inverse()
    direction = to_b.rotation @ frame.axis
    return Symmetry(frame.group, to_b.translation, direction, frame.place_a.then(to_b), tuple(subunits), common)


def _departures(changes: Floats) -> tuple[Floats, Bools]:
    """How much each subunit's displacements differ from the typical ones, and where, if they do so clearly."""
    count, residues = changes.shape[:2]
    apart = squareform(pdist(changes.reshape(count, -1))) / np.sqrt(residues)
    # The typical change is the mean of the majority that agrees best.
    spreads = np.sort(apart, axis=1)[:, count // 2]
    majority = np.argsort(apart[spreads.argmin()])[: count // 2 + 1]
    spread, typical = spreads.min(), changes[majority].mean(axis=0)
    sizes = _rms(changes)
    if count == 2 and CLEARLY * sizes.min() < spread:
        spread, typical = sizes.min(), changes[sizes.argmin()]
    limit = max(MIN_DEPARTURE, CLEARLY * spread)
    departures, is_departing = _rms(changes - typical), distances(changes, typical) > limit
    breaks = (departures > limit) & (is_departing.sum(axis=1) >= MIN_DEPARTING)
    return departures, is_departing & breaks[:, None]


def _motion(frame: GroupFrame, points: Floats, fit: Transform, own_rmsd: float) -> RigidMotion:
    """The motion `fit` of one subunit's points, which are placed in the frame."""
    group, axis = frame.group, frame.axis
    start = points.mean(axis=0)
    end = fit.apply(start)
    if group in ("T", "O", "I"):
        outward = np.linalg.norm(end) - np.linalg.norm(start)
    else:
        outward = np.linalg.norm(cross(end, axis)) - np.linalg.norm(cross(start, axis))
    twist = slide = None
    if group.startswith("D"):
        twist, slide = twist_and_slide(points, fit.apply(points), frame.weights, axis if start @ axis > 0 else -axis)
    return RigidMotion(fit.angle_deg, float(distances(start, end)), float(outward), twist, slide, own_rmsd)


def _agree(changes: Floats) -> bool:
    """Whether every subunit's displacements differ from the mean by less than half of it, or hardly at all."""
    mean = changes.mean(axis=0)
    return bool(_rms(changes - mean).max() < max(STILL, _rms(mean) / 2))


def _median(motions: list[RigidMotion]) -> RigidMotion:
    columns = zip(*map(astuple, motions), strict=True)
    medians: list = [None if None in values else float(np.median(values)) for values in columns]
    return RigidMotion(*medians)


def _rms(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors).mean(axis=-1))

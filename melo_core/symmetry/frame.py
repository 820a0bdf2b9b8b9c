"""The point group that two structures share: its subunits, and a frame in which the axes of both coincide."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats, Ints
from ..base.geometry import Transform, cross, distances, dot
from . import groups
from .chains import contact_counts

MIN_SHARE = 0.25  # of all pairs; a small dimer within a large complex does not make that symmetric
CHAIN_TOLERANCE = 5.0  # Å by which a rotation may miss a subunit's further chains, which can be loosely bound
MOTION_COST = 0.1  # Å of asymmetry per Å of motion: of two axes that fit about as well, the stiller one wins


@dataclass(frozen=True, eq=False)
class GroupFrame:
    """A point group about the origin, and where both structures lie in it."""

    group: str
    rotations: Floats  # (subunits, 3, 3): from the first subunit to each
    axis: Floats
    table: Ints  # (subunits, m): the pairs at the residues that all subunits have
    weights: Floats  # (m,): low where the subunits differ in shape, as in a domain that one has raised
    place_a: Transform
    place_b: Transform


def find_frame(ca_a: Floats, ca_b: Floats, chain: Ints, repeated: list[Ints]) -> GroupFrame | None:
    """The frame of the first of the `repeated` chains whose copies a point group relates."""
    for copies in repeated:
        in_a, in_b = groups.find_group(ca_a[copies]), groups.find_group(ca_b[copies])
        candidates = [(in_a & in_b, ca_a)]
        if len(in_a) > len(in_b):
            candidates.insert(0, (in_a, ca_a))
        elif len(in_b) > len(in_a):
            candidates.insert(0, (in_b, ca_b))
        for group, symmetric in candidates:
            if len(group) < 2:
                continue
            orbit = copies[sorted(element[0] for element in group)]
            rotations = groups.exact_rotations(group, symmetric[orbit])
            frame = _frame(ca_a, ca_b, chain, repeated, orbit, rotations, _centred(symmetric, orbit, rotations))
            if frame is not None:
                return frame
    return None


def _centred(ca: Floats, orbit: Ints, rotations: Floats) -> Floats:
    """The structure moved so that `rotations` about the origin relate the chains of `orbit`."""
    sample = groups.sampled(ca[orbit])
    to_origin = Transform(np.eye(3), -sample.mean(axis=(0, 1)))
    fit, _ = groups.fit_to_group(sample, rotations, to_origin)
    return fit.apply(ca)


def _frame(
    ca_a: Floats, ca_b: Floats, chain: Ints, repeated: list[Ints], orbit: Ints, rotations: Floats, centred: Floats
) -> GroupFrame | None:
    """The frame of rotations that relate the chains of `orbit` in `centred`, if both structures keep them."""
    name, main_rotations = groups.group_name(rotations)
    contacts_a, contacts_b = contact_counts(ca_a, chain), contact_counts(ca_b, chain)
    table = _with_further_chains(orbit, repeated, centred, rotations, chain, contacts_a + contacts_b)
    has_chain = np.array([np.bincount(chain[row], minlength=len(contacts_a)) > 0 for row in table], dtype=float)
    between_a, between_b = has_chain @ contacts_a @ has_chain.T, has_chain @ contacts_b @ has_chain.T
    is_one_complex = connected_components(between_a)[0] == connected_components(between_b)[0] == 1
    share = np.isin(chain, chain[table]).mean()
    if not name or not is_one_complex or share < MIN_SHARE:
        return None

    a, b = ca_a[table], ca_b[table]
    symmetric = (centred[table] @ rotations).mean(axis=0) @ rotations.transpose(0, 2, 1)
    (place_a, off_a), (place_b, off_b) = _placed(a, symmetric, rotations), _placed(b, symmetric, rotations)
    off = np.maximum(off_a, off_b)
    keeps = np.flatnonzero(np.median(off, axis=1) < groups.TOLERANCE)
    if len(keeps) <= len(table) / 2:
        return None

    main = main_rotations[(between_a + between_b)[0, main_rotations].argmax()]
    axis = Transform(rotations[main], np.zeros(3)).axis
    weights = groups.robust_weights(off[keeps].max(axis=0))
    if name.startswith("C"):
        # A lone axis leaves a turn about it and a slide along it free.
        twist, slide = twist_and_slide(place_a.apply(a[keeps]), place_b.apply(b[keeps]), weights, axis)
        place_a = place_a.then(Transform(Rotation.from_rotvec(twist * axis, degrees=True).as_matrix(), slide * axis))
    return GroupFrame(name, rotations, axis, table, weights, place_a, place_b)


def _placed(subunits: Floats, symmetric: Floats, rotations: Floats) -> tuple[Transform, Floats]:
    """`fit_to_group`, started from a superposition on a symmetric model."""
    # Two of three subunits can have an axis of their own by chance, so every two are tried.
    starts = [[0, 1], [0, 2], [1, 2]] if len(subunits) == 3 else [list(range(len(subunits)))]
    results, costs = [], []
    for chosen in starts:
        start = groups.robust_fit(groups.sampled(subunits[chosen]), groups.sampled(symmetric[chosen]))
        fit, off = groups.fit_to_group(subunits, rotations, start)
        results.append((fit, off))
        costs.append(np.median(off) + MOTION_COST * np.median(distances(fit.apply(subunits), symmetric)))
    return results[np.argmin(costs)]


def _with_further_chains(
    table: Ints, repeated: list[Ints], centred: Floats, rotations: Floats, chain: Ints, contacts: Ints
) -> Ints:
    """The (subunits, m) table, joined by all other chains that the rotations repeat, the most tightly bound first."""
    waiting = {chain[row[0]]: (row, copies) for copies in repeated for row in copies}
    for taken in chain[table[:, 0]]:
        del waiting[taken]
    while True:
        bound = contacts[np.unique(chain[table[0]])].sum(axis=0)
        touching = [number for number in waiting if bound[number]]
        if not touching:
            return table
        row, copies = waiting.pop(max(touching, key=lambda number: bound[number]))
        expected = centred[row] @ rotations.transpose(0, 2, 1)
        tree = KDTree(centred[copies].reshape(len(copies), -1))
        images = copies[tree.query(expected.reshape(len(rotations), -1))[1]]
        misses = np.median(distances(expected, centred[images]), axis=1)
        if misses.max() < CHAIN_TOLERANCE and len(waiting.keys() & chain[images[1:, 0]]) == len(rotations) - 1:
            table = np.hstack([table, images])
            for taken in chain[images[1:, 0]]:
                del waiting[taken]


def twist_and_slide(start: Floats, end: Floats, weights: Floats, axis: Floats) -> tuple[float, float]:
    """The least-squares turn in degrees about an axis through the origin, and slide in Å along it."""
    sine = np.sum(weights * (cross(start, end) @ axis))
    cosine = np.sum(weights * (dot(start, end) - (start @ axis) * (end @ axis)))
    slide = np.average((end - start) @ axis, axis=-1, weights=weights).mean()
    return float(np.degrees(np.arctan2(sine, cosine))), float(slide)

"""Restores bonds and angles and eases clashes, in all frames at once. Paths are (atoms, 3, times) arrays in Å."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..base import progress
from ..base.arrays import Floats, Ints, both_ways
from ..base.geometry import best_rotation
from ..base.neighbours import close_pairs
from ..structure.trace import TRACE_ATOM
from .atoms import SharedAtoms

NETWORK_REACH = 9.0  # Å; Cα atoms this close at both ends keep near their interpolated distance
CA_CLASH, ATOM_CLASH = 4.5, 3.0  # Å; atoms give way below this, unless they are closer at an end
LEAST_VOLUME = 1.5  # Å³ spanned by three bonds: 2.5 at a tetrahedral carbon, and 0 at a flat one
LARGEST_DENT = 0.1  # Å RMSD that a rigid part gives way by
RIGID_ERROR = 0.2  # Å that a distance within a rigid part strays from its steady change
BOND_ERROR = 0.08  # Å; the last relaxation goes on until no bond is farther from its range
MOST_BOND_STEPS = 30  # for one frame; a few are usual

# Weights of the restraints, relative to a bond.
ANGLE_WEIGHT, BRACE_WEIGHT, NETWORK_WEIGHT, CLASH_WEIGHT = 0.4, 0.3, 0.05, 0.1
# The number of half waves in time above which a correction is damped away: for the trace, from coarse to fine.
TRACE_WAVES = (2, 3, 4, 6)
ATOM_WAVES = 8
DAMPING = 0.02  # in each step, at that number


def between(start: Floats, end: Floats, times: Floats) -> Floats:
    """Straight interpolation, with time as the last axis."""
    return start[..., None] + (end - start)[..., None] * times


@dataclass(frozen=True, eq=False)
class Restraints:
    """(k, 2) pairs of atoms, the (k, times) bounds in Å on their distances, and (k,) weights."""

    pairs: Ints
    low: Floats
    high: Floats
    weight: Floats

    @classmethod
    def of(cls, pairs: Ints, low: Floats, high: Floats | float, weight: Floats | float, times: Floats) -> Restraints:
        shape = len(pairs), len(times)
        return cls(
            pairs, np.broadcast_to(low, shape), np.broadcast_to(high, shape), np.broadcast_to(weight, len(pairs))
        )

    @classmethod
    def steady(cls, pairs: Ints, lengths: Floats, weight: Floats | float, times: Floats) -> Restraints:
        """Distances that go steadily from one of the (2, k) `lengths` to the other."""
        target = between(lengths[0], lengths[1], times)
        return cls.of(pairs, target, target, weight, times)

    @classmethod
    def bounded(cls, pairs: Ints, lengths: Floats, weight: float, times: Floats) -> Restraints:
        """Distances that stay between the two (2, k) `lengths`."""
        low, high = np.sort(lengths, axis=0)[:, :, None]
        return cls.of(pairs, low, high, weight, times)

    def error(self, path: Floats) -> float:
        """The farthest that any distance lies outside its bounds."""
        lengths = np.linalg.norm(path[self.pairs[:, 0]] - path[self.pairs[:, 1]], axis=1)
        return float(np.abs(lengths - np.clip(lengths, self.low, self.high)).max(initial=0))


def relaxed_trace(atoms: SharedAtoms, guide: Floats, links: Ints, bodies: list[Ints], times: Floats) -> Floats:
    """The path of the Cα atoms with the chain whole, and with the shape of `bodies`, which are lists of pairs, kept."""
    # Distances across a body keep it from bending.
    braces = np.vstack([np.column_stack([own, np.roll(own, len(own) // n)]) for own in bodies for n in (2, 3, 5, 8)])
    braces = braces[braces[:, 0] != braces[:, 1]]
    bonds = atoms.pair[links]
    angles = two_apart(bonds, len(guide))
    near = close_pairs(atoms.start[atoms.ca], NETWORK_REACH)
    lengths = atoms.lengths(atoms.ca[near])
    # Distances cannot see a turn that changes its hand, but the guide cuts across it. Such pairs count for little.
    cut = np.linalg.norm(guide[near[:, 0]] - guide[near[:, 1]], axis=1) - between(lengths[0], lengths[1], times)
    weight = NETWORK_WEIGHT / (1 + (lengths[1] - lengths[0]) ** 2 + (np.abs(cut).max(axis=1) / RIGID_ERROR) ** 2)
    restraints = [
        Restraints.steady(bonds, atoms.lengths(links), 2.0, times),
        Restraints.steady(angles, atoms.lengths(atoms.ca[angles]), ANGLE_WEIGHT, times),
        Restraints.steady(near, lengths, weight, times),
        Restraints.steady(braces, atoms.lengths(atoms.ca[braces]), BRACE_WEIGHT, times),
    ]
    path = guide
    for done, waves in enumerate(TRACE_WAVES):
        progress.step("Joining the chain", 0.1 + 0.1 * done)
        path = _relaxed(path, guide, [*restraints, _clashes(path, CA_CLASH, bonds, times)], 0.002, waves, 50)
    # The bodies have found their places. Give them back the shape that clashes dented, and join the chain again.
    hold = np.full(len(path), 0.002)
    for own in bodies:
        shape, place = (each[own] - each[own].mean(axis=0) for each in (guide, path))
        rotation = best_rotation(np.einsum("kit,kjt->tij", shape, place))
        dent = place - np.einsum("tij,kjt->kit", rotation, shape)
        path[own] -= dent * max(1 - LARGEST_DENT / np.sqrt(np.sum(dent**2, axis=1).mean(axis=0).max() + 1e-12), 0)
        hold[own] = 0.1
    return _relaxed(path, path, restraints[:2], hold, TRACE_WAVES[-1], 50)


def relaxed_backbone(atoms: SharedAtoms, guide: Floats, placed: Ints, times: Floats) -> Floats:
    """The path of the `placed` N, Cα and C atoms, with the angles between their peptide planes restored."""
    bonds = np.searchsorted(placed, atoms.bonds[np.isin(atoms.bonds, placed).all(axis=1)])
    if not len(bonds):
        return guide
    pairs = np.concatenate([bonds, two_apart(bonds, len(placed))])
    restraints = Restraints.steady(pairs, atoms.lengths(placed[pairs]), 1.0, times)
    return _relaxed(
        guide, guide, [restraints], np.where(atoms.names[placed] == TRACE_ATOM, 0.02, 0.002), ATOM_WAVES, 60
    )


def relaxed_atoms(atoms: SharedAtoms, guide: Floats, links: Ints, bodies: list[Ints], times: Floats) -> Floats:
    """The path with bonds and angles restored and clashes eased. The Cα atoms of `bodies` hardly move."""
    bonds = np.concatenate([atoms.bonds, links[~np.isin(links, atoms.bonds).all(axis=1)]])
    angles = two_apart(atoms.bonds, len(guide))
    breaking = Restraints.bounded(atoms.breaking, atoms.lengths(atoms.breaking), 1.0, times)
    restraints = [
        Restraints.steady(bonds, atoms.lengths(bonds), 1.0, times),
        Restraints.steady(angles, atoms.lengths(angles), ANGLE_WEIGHT, times),
        breaking,
    ]
    hold = np.full(len(guide), 0.004)
    hold[atoms.ca] = 0.1
    hold[atoms.ca[np.concatenate(bodies)]] = 1.0
    near = np.concatenate([bonds, angles])
    path, arms = guide, _tetrahedra(atoms)
    for done in range(3):
        progress.step("Restoring the bonds", 0.5 + 0.1 * done)
        clashes = _clashes(path, ATOM_CLASH, near, times)
        path = _relaxed(path, guide, [*restraints, clashes], hold, ATOM_WAVES, 25, arms)
    restraints = [Restraints.bounded(bonds, atoms.lengths(bonds), 1.0, times), breaking]
    for done in range(10):
        if max(each.error(path) for each in restraints) < BOND_ERROR:
            break
        progress.step("Restoring the bonds", 0.9)
        path = _relaxed(path, path, restraints, 0.0, ATOM_WAVES * 2**done, 20)
    return path


def with_bonds_restored(xyz: Floats, bonds: Ints, lengths: Floats) -> Floats:
    """One (atoms, 3) frame, with each bond near the range between its (2, k) `lengths` at the two ends.

    A frame between two key frames cuts the corner of any quick turn, which shortens bonds.
    """
    xyz, low, high = xyz.copy(), lengths.min(axis=0), lengths.max(axis=0)
    for _ in range(MOST_BOND_STEPS):
        vectors = xyz[bonds[:, 0]] - xyz[bonds[:, 1]]
        length = np.linalg.norm(vectors, axis=1) + 1e-9
        error = length - np.clip(length, low, high)
        if np.abs(error).max(initial=0) < BOND_ERROR:
            break
        wrong = np.abs(error) > BOND_ERROR / 2
        # A third, not a half, since most atoms are also pulled by other bonds.
        pull = vectors[wrong] * (error / length / 3)[wrong, None]
        np.subtract.at(xyz, bonds[wrong, 0], pull)
        np.add.at(xyz, bonds[wrong, 1], pull)
    return xyz


def _tetrahedra(atoms: SharedAtoms) -> Ints:
    """(3, k, 2) bonds to each tetrahedral atom that has one hand at both ends, in right-handed order."""
    atom, other = both_ways(atoms.bonds).T
    order = np.argsort(atom, kind="stable")
    centres = np.flatnonzero(np.bincount(atom) == 3)
    ends = other[order][np.searchsorted(atom[order], centres) + np.arange(3)[:, None]]
    before, after = (np.linalg.det((xyz[ends] - xyz[centres]).swapaxes(0, 1)) for xyz in (atoms.start, atoms.end))
    ends = np.where(before > 0, ends, ends[::-1])
    kept = np.minimum(np.abs(before), after * np.sign(before)) > LEAST_VOLUME
    return np.stack(np.broadcast_arrays(ends, centres), axis=2)[:, kept]


def _flattening(arms: Floats) -> Floats:
    """The gradient that keeps tetrahedral atoms from being pushed inside out, for (3, k, 3, times) bond vectors."""
    normals = np.cross(np.roll(arms, -1, axis=0), np.roll(arms, -2, axis=0), axis=2)
    lack = np.minimum(np.einsum("kit,kit->kt", arms[0], normals[0]) - LEAST_VOLUME, 0)
    return normals * (lack / (np.einsum("akit,akit->kt", normals, normals) + 1))[:, None]


def two_apart(bonds: Ints, count: int) -> Ints:
    """(k, 2) atoms that are bonded to the same atom."""
    linked = sparse.coo_array((np.ones(len(bonds)), bonds.T), (count, count)).tocsr()
    linked = linked + linked.T
    return np.column_stack(sparse.triu(linked @ linked, k=1).nonzero())


def _clashes(path: Floats, limit: float, bonded: Ints, times: Floats) -> Restraints:
    """Lower bounds for the atoms that come near `limit` in some frame, but never above their distance at an end."""
    count, sampled = len(path), range(1, len(times) - 1, max(len(times) // 14, 1))
    found = [cKDTree(path[:, :, at], balanced_tree=False).query_pairs(limit, output_type="ndarray") for at in sampled]
    # Each pair as one number, so that the bonded ones can be taken out.
    keys = np.setdiff1d(np.concatenate(found) @ [count, 1], np.sort(bonded, axis=1) @ [count, 1])
    pairs = np.column_stack(np.divmod(keys, count))
    at_ends = path[:, :, [0, -1]]
    ends = np.linalg.norm(at_ends[pairs[:, 0]] - at_ends[pairs[:, 1]], axis=1)
    return Restraints.of(pairs, np.minimum(ends.min(axis=1, keepdims=True), limit), np.inf, CLASH_WEIGHT, times)


def smoothing(frames: int, waves: float, damping: float) -> Floats:
    """The matrix that sets a series' ends to 0 and divides its part with `waves` half waves by 1 + `damping`."""
    modes = np.arange(1, frames - 1)
    sines = np.sin(np.pi * np.outer(np.linspace(0, 1, frames), modes))
    return (sines / (1 + damping * (modes / waves) ** 4)) @ sines.T * 2 / (frames - 1)


def _relaxed(
    path: Floats,
    guide: Floats,
    restraints: Sequence[Restraints],
    hold: Floats | float,
    waves: float,
    steps: int,
    arms: Ints | None = None,
) -> Floats:
    """Least squares over all frames at once, by accelerated gradient descent (Nesterov 1983). The ends stay.

    Beside the restraints, each atom's distance from `guide` counts with the weight `hold`. Each step damps the
    parts of that offset that vary in time with more than `waves` half waves, so neighbouring frames cannot part.
    `arms` are the bonds of the atoms that must keep their hand.
    """
    count, _, frames = path.shape
    pairs, weight = (np.concatenate([getattr(each, name) for each in restraints]) for name in ("pairs", "weight"))
    low, high = (np.concatenate([getattr(each, name) for each in restraints], dtype="f4") for name in ("low", "high"))
    distances = len(pairs)
    if arms is not None:
        pairs, weight = np.vstack([pairs, *arms]), np.append(weight, np.ones(arms.size // 2))
    signs = np.tile(np.array([1, -1], dtype="f4"), len(pairs))
    difference = sparse.csr_array((signs, pairs.ravel(), np.arange(0, len(signs) + 1, 2)), (len(pairs), count))
    smooth = smoothing(frames, waves, DAMPING).astype("f4")
    # The inverse of a bound on each atom's curvature is a step that cannot overshoot.
    rate = 1 / (1.5 * np.bincount(pairs.ravel(), np.repeat(weight, 2), count) + hold + 0.1)
    gather = sparse.csr_array(difference.T.multiply(weight[None]).multiply(rate[:, None]), dtype="f4")
    keep = (1 - hold * rate).astype("f4")[:, None, None]
    base = (difference @ guide.reshape(count, -1)).astype("f4")
    offset = ahead = (path - guide).astype("f4")
    for step in range(steps):
        vectors = difference @ ahead.reshape(count, -1)
        vectors = np.add(vectors, base, out=vectors).reshape(len(pairs), 3, frames)
        spans, bonds = vectors[:distances], vectors[distances:].reshape(3, (len(pairs) - distances) // 3, 3, frames)
        lengths = np.sqrt(np.einsum("kit,kit->kt", spans, spans)) + np.float32(1e-6)
        spans *= (1 - np.minimum(np.maximum(lengths, low), high) / lengths)[:, None]
        if arms is not None:
            bonds[:] = _flattening(bonds)
        moved = keep * ahead - (gather @ vectors.reshape(len(pairs), 3 * frames)).reshape(ahead.shape)
        moved = (moved.reshape(-1, frames) @ smooth).reshape(moved.shape)
        offset, ahead = moved, moved + np.float32(step / (step + 3)) * (moved - offset)
    return guide + offset

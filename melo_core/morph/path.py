"""The path of every atom.

Each segment follows its screw motion, and what remains is interpolated within that moving frame. The Cα trace is
then made whole, peptide planes are hung between its atoms, and side chains turn about their bonds. Last, all frames
are relaxed together, so that rings close and atoms give way without a jump from one frame to the next.

Paths are (atoms, 3, times) arrays in Å, in the second structure's frame.
"""

from __future__ import annotations

from collections import Counter, deque
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ..base import progress
from ..base.arrays import Floats, Ints, both_ways, runs
from ..base.geometry import Transform, distances, superpose
from ..chemistry import PairedAtoms
from .atoms import SharedAtoms
from .relaxation import ATOM_WAVES, between, relaxed_atoms, relaxed_backbone, relaxed_trace, smoothing

LEAST_OWN_TURN = 5  # residues; a shorter flexible stretch has no rotation of its own
STRAIGHT_COSINE = 0.9  # of an angle within 26° of a line


def morph_path(paired: PairedAtoms, atoms: SharedAtoms, links: Ints, times: Floats) -> Floats:
    """The path of the shared atoms at `times` from 0 to 1. `links` are the (k, 2) successive Cα atoms."""
    progress.step("Moving the segments", 0.0)
    rotations, translations = _segment_motions(paired, atoms, times)
    segment = paired.segment[atoms.carrier]
    path = np.empty((len(segment), 3, len(times)))
    for index, (rotation, translation) in enumerate(zip(rotations, translations, strict=True)):
        own = segment == index
        inside = between(atoms.start[own], (atoms.end[own] - translation[-1]) @ rotation[-1], times)
        path[own] = np.einsum("tij,ajt->ait", rotation, inside) + translation.T
    # Two atoms that trade places would meet in one point, and have no direction to part in.
    path[:, :, 1:-1] += np.random.default_rng(0).normal(0, 1e-3, (len(path), 3, 1))
    bodies = [each.indices for index, each in enumerate(paired.segments) if each.kind != "flexible" or index == 0]
    trace = relaxed_trace(atoms, path[atoms.ca], links, bodies, times)
    in_protein = atoms.pair >= 0
    path[in_protein] += (trace - path[atoms.ca])[atoms.pair[in_protein]]
    carried = path.copy()
    placed = _hang_peptides(atoms, path, rotations, segment, times)
    path[placed] = relaxed_backbone(atoms, path[placed], placed, times)
    _build_branches(atoms, path, placed.tolist(), rotations, segment, times)
    # Where a backbone is nearly straight, its side chain whips round. Spread that over several frames.
    path = carried + (path - carried) @ smoothing(len(times), ATOM_WAVES, 1.0)
    return relaxed_atoms(atoms, path, links, bodies, times)


def _turned(start: Floats, end: Floats, times: Floats) -> Floats:
    """Interpolation of angles in radians, the shorter way round."""
    return between(start, start + (end - start + np.pi) % (2 * np.pi) - np.pi, times)


# The segments


def _segment_motions(paired: PairedAtoms, atoms: SharedAtoms, times: Floats) -> tuple[Floats, Floats]:
    """(segments, times, 3, 3) rotations and (segments, times, 3) translations from the start.

    Each segment turns about its axis against the one that it hangs on, so that the hinges stay together.
    """
    start, end = atoms.start[atoms.ca], atoms.end[atoms.ca]
    matrices = np.tile(np.eye(4), (len(paired.segments), len(times), 1, 1))
    for index, parent in _segment_tree(paired):
        own = paired.segment == index
        matrices[index] = matrices[parent]
        if own.sum() >= LEAST_OWN_TURN:
            back = Transform(matrices[parent, -1, :3, :3], matrices[parent, -1, :3, 3]).inverse()
            matrices[index] = matrices[parent] @ _screw(superpose(start[own], back.apply(end[own])), times)
    return matrices[:, :, :3, :3], matrices[:, :, :3, 3]


def _segment_tree(paired: PairedAtoms) -> list[tuple[int, int]]:
    """Each segment but the first with the rigid one that it hangs on, which comes earlier in the list."""
    is_rigid = [segment.kind != "flexible" or index == 0 for index, segment in enumerate(paired.segments)]
    joints: Counter[tuple[int, int]] = Counter()
    for chain in runs(paired.chain):
        along = [paired.segment[chain[run.start]].item() for run in runs(paired.segment[chain])]
        for order in (along, along[::-1]):
            joints.update(pairwise(index for index in order if is_rigid[index]))
            joints.update(two for two in pairwise(order) if is_rigid[two[0]] and not is_rigid[two[1]])
    children: dict[int, list[int]] = {}
    for (parent, index), _ in joints.most_common():
        children.setdefault(parent, []).append(index)
    parent_of: dict[int, int] = {}
    sizes = [len(segment.indices) for segment in paired.segments]
    for root in sorted(range(len(sizes)), key=lambda index: (index > 0, not is_rigid[index], -sizes[index])):
        waiting = deque([(root, 0)])
        while waiting:
            index, parent = waiting.popleft()
            if index not in parent_of:
                parent_of[index] = parent
                waiting.extend((child, index) for child in children.get(index, ()))
    return list(parent_of.items())[1:]


def _screw(motion: Transform, times: Floats) -> Floats:
    """(times, 4, 4) fractions of a rigid motion, as a steady turn about its axis and a slide along it."""
    turn = Rotation.from_matrix(motion.rotation).as_rotvec()
    angle = max(float(np.linalg.norm(turn)), 1e-4)
    cross = np.cross(np.eye(3), turn / angle)
    swept = (angle * times)[:, None, None]
    # The integral of the rotation over time takes a constant velocity to the translation.
    integral = (swept * np.eye(3) + (1 - np.cos(swept)) * cross + (swept - np.sin(swept)) * cross @ cross) / angle
    matrices = np.tile(np.eye(4), (len(times), 1, 1))
    matrices[:, :3, :3] = Rotation.from_rotvec(times[:, None] * turn).as_matrix()
    matrices[:, :3, 3] = integral @ np.linalg.solve(integral[-1], motion.translation)
    return matrices


# Atoms that hang on the trace


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _axes(along: Floats, towards: Floats) -> Floats:
    """Three orthonormal vectors, stacked: along one vector, towards another, and normal to both."""
    first = _unit(along)
    normal = _unit(np.cross(first, towards, axis=1))
    return np.stack([first, np.cross(normal, first, axis=1), normal])


def _spherical(offset: Floats, axes: Floats) -> Floats:
    """The length of (k, 3) vectors, their angle from the first axis, and their angle about it from the second."""
    x, y, z = np.einsum("aki,ki->ak", axes, offset)
    return np.stack([np.sqrt(x * x + y * y + z * z), np.arctan2(np.hypot(y, z), x), np.arctan2(z, y)])


def _swung(start: Floats, end: Floats, axes: Floats, times: Floats) -> Floats:
    """(k, 3, times) vectors whose spherical coordinates in moving `axes` go from `start` to `end`."""
    length, tilt = between(start[:2], end[:2], times)
    turn = _turned(start[2], end[2], times)
    parts = length * np.stack([np.cos(tilt), np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn)])
    return np.einsum("akt,akit->kit", parts, axes)


def _hang_peptides(atoms: SharedAtoms, path: Floats, rotations: Floats, segment: Ints, times: Floats) -> Ints:
    """Place C and N of each peptide bond by turning its plane about the line between two Cα. Returns what is placed."""
    bonds = both_ways(atoms.bonds)
    is_peptide = (atoms.names[bonds] == ["C", "N"]).all(axis=1) & (atoms.pair[bonds] >= 0).all(axis=1)
    c, n = bonds[is_peptide & (atoms.pair[bonds[:, 0]] != atoms.pair[bonds[:, 1]])].T
    before, after = atoms.ca[atoms.pair[c]], atoms.ca[atoms.pair[n]]
    line = _unit(path[after] - path[before])
    steps = rotations[:, 1:] @ rotations[:, :-1].swapaxes(2, 3)
    side = np.empty_like(line)
    side[:, :, 0] = _axes(line[:, :, 0], atoms.start[c] - atoms.start[before])[1]
    for time in range(1, len(times)):  # carried along with the segment, and turned no more than the line demands
        carried = np.einsum("kij,kj->ki", steps[segment[c], time - 1], side[:, :, time - 1])
        side[:, :, time] = _axes(line[:, :, time], carried)[1]
    normal = np.cross(line, side, axis=1)
    last = np.stack([line, side, normal])[..., -1]
    twist = (_spherical(atoms.end[c] - atoms.end[before], last)[2][:, None] * times)[:, None]
    axes = _axes(line, np.cos(twist) * side + np.sin(twist) * normal)
    for atom, ca in ((c, before), (n, after)):
        start = _spherical(atoms.start[atom] - atoms.start[ca], axes[..., 0])
        end = _spherical(atoms.end[atom] - atoms.end[ca], axes[..., -1])
        path[atom] = path[ca] + _swung(start, end, axes, times)
    return np.unique([c, n, before, after])


def _build_branches(
    atoms: SharedAtoms, path: Floats, placed: list[int], rotations: Floats, segment: Ints, times: Floats
) -> None:
    """Place the other atoms from their bond lengths, angles and torsions, which keeps bonds and handedness."""
    seeds, branches = _spanning_tree(atoms, placed)
    if len(seeds):  # three atoms of each ligand turn as one body
        centre, first, second = seeds.T
        start, end = (_axes(xyz[first] - xyz[centre], xyz[second] - xyz[centre]) for xyz in (atoms.start, atoms.end))
        carried = rotations[segment[centre]]
        turn = Rotation.from_matrix(np.einsum("kji,akj,akl->kil", carried[:, -1], end, start)).as_rotvec()
        own = Rotation.from_rotvec((turn[:, None] * times[:, None]).reshape(-1, 3)).as_matrix().reshape(carried.shape)
        axes = np.einsum("ktij,akj->akit", carried @ own, start)
        for atom in (first, second):
            ends = _spherical(atoms.start[atom] - atoms.start[centre], start)
            path[atom] = path[centre] + _swung(ends, _spherical(atoms.end[atom] - atoms.end[centre], end), axes, times)
    for level in runs(branches[:, 0]):
        _, atom, parent, stem, guide = branches[level].T
        start, end = (
            _spherical(xyz[atom] - xyz[parent], _axes(xyz[stem] - xyz[parent], xyz[guide] - xyz[parent]))
            for xyz in (atoms.start, atoms.end)
        )
        axes = _axes(path[stem] - path[parent], path[guide] - path[parent])
        path[atom] = path[parent] + _swung(start, end, axes, times)


def _spanning_tree(atoms: SharedAtoms, placed: list[int]) -> tuple[Ints, Ints]:
    """An order in which each residue can be built outwards from the atoms that are placed.

    Returns (k, 3) seeds, a central atom and two of its neighbours, for residues without a placed atom; and (m, 5)
    branches by level: the level, an atom, the atom that it hangs on, and two more that fix its angle and torsion.
    """
    neighbours: list[list[int]] = [[] for _ in atoms.names]
    for first, second in atoms.bonds.tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
    residue, level = atoms.residue.tolist(), dict.fromkeys(placed, 0)
    seeds, branches = [], []

    def grow(waiting: deque[int]) -> None:
        while waiting:
            parent = waiting.popleft()
            for atom in neighbours[parent]:
                if atom in level or residue[atom] != residue[parent]:
                    continue
                known = [other for other in neighbours[parent] if other in level]
                if known:
                    known += [other for other in neighbours[known[0]] if other in level and other != parent]
                level[atom] = 1 + max(level[other] for other in [parent, *known[:2]])
                waiting.append(atom)
                if len(known) >= 2:
                    branches.append((level[atom], atom, parent, *known[:2]))

    grow(deque(level))
    sums = np.stack([np.bincount(atoms.residue, axis) for axis in atoms.start.T], axis=1)
    centres = sums / np.maximum(np.bincount(atoms.residue), 1)[:, None]
    for centre in np.argsort(distances(atoms.start, centres[atoms.residue]), kind="stable").tolist():
        if centre in level:
            continue
        own = [other for other in neighbours[centre] if residue[other] == residue[centre] and other not in level][:2]
        if len(own) == 2 and _is_bent(atoms, centre, *own):
            seeds.append((centre, *own))
            level |= dict.fromkeys(seeds[-1], 0)
            grow(deque(seeds[-1]))
    return np.array(seeds, dtype=int).reshape(-1, 3), np.array(sorted(branches), dtype=int).reshape(-1, 5)


def _is_bent(atoms: SharedAtoms, centre: int, first: int, second: int) -> bool:
    """Three atoms in a line, as in a nitrile or across a metal, have no orientation about it."""
    arms = (_unit(xyz[[first, second]] - xyz[centre]) for xyz in (atoms.start, atoms.end))
    return all(abs(one @ other) < STRAIGHT_COSINE for one, other in arms)

"""An all-atom morph from the first structure to the second. It illustrates the change; it is not a pathway.

Each segment follows its screw motion, and what remains is interpolated within that moving frame. The Cα trace is
then made whole, peptide planes are hung between its atoms, and side chains turn about their bonds. Last, all frames
are relaxed together, so that rings close and atoms give way without a jump from one frame to the next.

Paths are (atoms, 3, times) arrays in Å, in the second structure's frame.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from . import progress
from .arrays import Floats, Ints, runs
from .chemistry import PairedAtoms
from .chemistry.shared_atoms import SharedAtoms, shared_atoms
from .errors import MeloError
from .geometry import Transform, distances, superpose
from .structure import AtomTable

DEFAULT_FRAMES = 30
MAX_FRAMES = 500
MAX_POSITIONS = 20_000_000  # frames × atoms; about 2 GB while working
LEAST_STEPS = 20  # fewer frames are picked from a path of at least as many steps, so that they lie on the same path

CA_BOND = 4.5  # Å; successive Cα atoms
NETWORK_REACH = 9.0  # Å; Cα atoms this close at both ends keep near their interpolated distance
CA_CLASH, ATOM_CLASH = 4.5, 3.0  # Å; atoms give way below this, unless they are closer at an end
BOND_ERROR = 0.08  # Å; the last relaxation goes on until no bond is farther from its range
LEAST_OWN_TURN = 5  # residues; a shorter flexible stretch has no rotation of its own

# Weights of the restraints, relative to a bond.
ANGLE_WEIGHT, NETWORK_WEIGHT, CLASH_WEIGHT = 0.4, 0.05, 0.1
SMOOTHNESS = 0.05  # of the corrections from one frame to the next, at 30 frames


@dataclass(frozen=True, eq=False)
class Morph:
    """The heavy atoms that both structures have, on their way from the first, superposed, to the second.

    Attributes
    ----------
    atoms
        Named as in the first structure, at the positions of the first frame.
    rows_a : (atoms,) array
        Their rows in the first structure's `atoms`.
    xyz : (frames, atoms, 3) array
        Positions in Å, in the second structure's frame. The first and last frames are the two structures.
    pair : (atoms,) array
        The residue pair of each atom; -1 for those of ligands.
    bonds : (k, 2) array
        The covalent bonds that hold at both ends; in a Cα trace, the successive atoms.
    """

    atoms: AtomTable
    rows_a: Ints
    xyz: Floats
    pair: Ints
    bonds: Ints


def make_morph(paired: PairedAtoms, frames: int = DEFAULT_FRAMES) -> Morph:
    """A morph of `frames` frames, both ends included.

    Unpaired residues, ligands that only one structure has, and mutated side chains beyond Cβ are left out.
    """
    if not isinstance(frames, Integral) or not 2 <= frames <= MAX_FRAMES:
        raise MeloError(f"A morph has 2 to {MAX_FRAMES} frames, not {frames!r}.")
    atoms = shared_atoms(paired)
    stride = 1 if frames == 2 else -(-LEAST_STEPS // (frames - 1))
    times = np.linspace(0, 1, stride * (frames - 1) + 1)
    if len(times) * len(atoms.start) > MAX_POSITIONS:
        raise MeloError(
            f"A morph of {len(atoms.start):,} atoms in {frames} frames is too large; "
            "ask for fewer frames, or compare fewer chains."
        )
    links = _trace_links(paired, atoms)
    xyz = np.stack([atoms.start, atoms.end])
    if frames > 2:
        path = _path(paired, atoms, links, times)[:, :, stride:-1:stride]
        xyz = np.concatenate([xyz[:1], path.transpose(2, 0, 1), xyz[1:]])
    table = paired.a.atoms.take(atoms.rows_a)
    bonds = atoms.bonds[~atoms.is_metal[atoms.bonds].any(axis=1)]
    bare = links[~np.isin(links, bonds).all(axis=1)]
    table = replace(table, xyz=xyz[0], altloc=np.full(len(table), ""))
    return Morph(table, atoms.rows_a, xyz, atoms.pair, np.concatenate([bonds, bare]))


def _trace_links(paired: PairedAtoms, atoms: SharedAtoms) -> Ints:
    """(k, 2) Cα atoms that follow each other in both structures."""
    links = np.column_stack([atoms.ca[:-1], atoms.ca[1:]])
    return links[(np.diff(paired.index_a) == 1) & (_lengths(atoms, links).max(axis=0, initial=0) < CA_BOND)]


def _lengths(atoms: SharedAtoms, pairs: Ints) -> Floats:
    """(2, k) distances of pairs of atoms, at the start and at the end."""
    return np.stack([distances(*xyz[pairs.T]) for xyz in (atoms.start, atoms.end)])


def _path(paired: PairedAtoms, atoms: SharedAtoms, links: Ints, times: Floats) -> Floats:
    progress.step("Moving the segments", 0.0)
    rotations, translations = _segment_motions(paired, atoms, times)
    segment = paired.segment[atoms.carrier]
    path = np.empty((len(segment), 3, len(times)))
    for index, (rotation, translation) in enumerate(zip(rotations, translations, strict=True)):
        own = segment == index
        inside = _between(atoms.start[own], (atoms.end[own] - translation[-1]) @ rotation[-1], times)
        path[own] = np.einsum("tij,ajt->ait", rotation, inside) + translation.T
    # Two atoms that trade places would meet in one point, and have no direction to part in.
    path[:, :, 1:-1] += np.random.default_rng(0).normal(0, 1e-3, (len(path), 3, 1))
    trace = _relaxed_trace(atoms, path[atoms.ca], links, times)
    path += (trace - path[atoms.ca])[atoms.carrier] * (atoms.pair >= 0)[:, None, None]
    placed = _hang_peptides(atoms, path, rotations, segment, times)
    _build_branches(atoms, path, placed, rotations, segment, times)
    return _relaxed_atoms(atoms, path, links, times)


def _between(start: Floats, end: Floats, times: Floats) -> Floats:
    """Straight interpolation, with time as the last axis."""
    return start[..., None] + (end - start)[..., None] * times


def _turned(start: Floats, end: Floats, times: Floats) -> Floats:
    """Interpolation of angles in radians, the shorter way round."""
    return _between(start, start + (end - start + np.pi) % (2 * np.pi) - np.pi, times)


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
    length, tilt = _between(start[:2], end[:2], times)
    turn = _turned(start[2], end[2], times)
    parts = length * np.stack([np.cos(tilt), np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn)])
    return np.einsum("akt,akit->kit", parts, axes)


def _hang_peptides(atoms: SharedAtoms, path: Floats, rotations: Floats, segment: Ints, times: Floats) -> list[int]:
    """Place C and N of each peptide bond by turning its plane about the line between two Cα. Returns what is placed."""
    bonds = np.concatenate([atoms.bonds, atoms.bonds[:, ::-1]])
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
        ends = (_spherical(xyz[atom] - xyz[ca], axes[..., at]) for at, xyz in ((0, atoms.start), (-1, atoms.end)))
        path[atom] = path[ca] + _swung(next(ends), next(ends), axes, times)
    return np.concatenate([c, n, before, after]).tolist()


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
                known += [
                    other for near in known[:1] for other in neighbours[near] if other in level and other != parent
                ]
                level[atom] = 1 + max(level[other] for other in [parent, *known[:2]])
                waiting.append(atom)
                if len(known) >= 2:
                    branches.append((level[atom], atom, parent, *known[:2]))

    grow(deque(level))
    centres = np.stack([np.bincount(atoms.residue, axis) for axis in atoms.start.T], axis=1)
    centres /= np.maximum(np.bincount(atoms.residue), 1)[:, None]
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
    return all(abs(one @ other) < 0.9 for one, other in arms)


# Relaxation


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
        target = _between(lengths[0], lengths[1], times)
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


def _relaxed_trace(atoms: SharedAtoms, guide: Floats, links: Ints, times: Floats) -> Floats:
    """The path of the Cα atoms with the chain whole, and with what is rigid still rigid."""
    bonds = atoms.pair[links]
    angles = _two_apart(bonds, len(guide))
    near = cKDTree(atoms.start[atoms.ca]).query_pairs(NETWORK_REACH, output_type="ndarray")
    lengths = _lengths(atoms, atoms.ca[near])
    change = lengths[1] - lengths[0]
    kept = lengths[1] < NETWORK_REACH
    restraints = [
        Restraints.steady(bonds, _lengths(atoms, links), 2.0, times),
        Restraints.steady(angles, _lengths(atoms, atoms.ca[angles]), ANGLE_WEIGHT, times),
        Restraints.steady(near[kept], lengths[:, kept], NETWORK_WEIGHT / (1 + change[kept] ** 2), times),
    ]
    path = guide
    for done in range(4):
        progress.step("Joining the chain", 0.1 + 0.1 * done)
        path = _relaxed(path, guide, [*restraints, _clashes(path, CA_CLASH, bonds, times)], 0.002, 40)
    return path


def _relaxed_atoms(atoms: SharedAtoms, guide: Floats, links: Ints, times: Floats) -> Floats:
    """The path with bonds and angles restored and clashes eased. The Cα atoms hardly move."""
    bonds = np.concatenate([atoms.bonds, links[~np.isin(links, atoms.bonds).all(axis=1)]])
    angles = _two_apart(atoms.bonds, len(guide))
    breaking = Restraints.bounded(atoms.breaking, _lengths(atoms, atoms.breaking), 1.0, times)
    restraints = [
        Restraints.steady(bonds, _lengths(atoms, bonds), 1.0, times),
        Restraints.steady(angles, _lengths(atoms, angles), ANGLE_WEIGHT, times),
        breaking,
    ]
    hold = np.full(len(guide), 0.004)
    hold[atoms.ca] = 0.2
    path, near = guide, np.concatenate([bonds, angles])
    for done in range(2):
        progress.step("Restoring the bonds", 0.5 + 0.2 * done)
        path = _relaxed(path, guide, [*restraints, _clashes(path, ATOM_CLASH, near, times)], hold, 30)
    restraints = [Restraints.bounded(bonds, _lengths(atoms, bonds), 1.0, times), breaking]
    for done in range(10):
        if max(each.error(path) for each in restraints) < BOND_ERROR:
            break
        progress.step("Restoring the bonds", 0.9)
        path = _relaxed(path, path, restraints, 0.0, 20, SMOOTHNESS / 2**done)
    return path


def _two_apart(bonds: Ints, count: int) -> Ints:
    """(k, 2) atoms that are bonded to the same atom."""
    linked = sparse.coo_array((np.ones(len(bonds)), bonds.T), (count, count)).tocsr()
    linked = linked + linked.T
    return np.column_stack(sparse.triu(linked @ linked, k=1).nonzero())


def _clashes(path: Floats, limit: float, bonded: Ints, times: Floats) -> Restraints:
    """Lower bounds for the atoms that come near `limit` in some frame, but never above their distance at an end."""
    count, sampled = len(path), range(1, len(times) - 1, max(len(times) // 14, 1))
    found = [cKDTree(path[:, :, at], balanced_tree=False).query_pairs(limit, output_type="ndarray") for at in sampled]
    keys = np.setdiff1d(np.concatenate(found) @ [count, 1], np.sort(bonded, axis=1) @ [count, 1])
    pairs = np.column_stack(np.divmod(keys, count))
    ends = np.linalg.norm(np.subtract(*path[:, :, [0, -1]][pairs.T]), axis=1)
    return Restraints.of(pairs, np.minimum(ends.min(axis=1, keepdims=True), limit), np.inf, CLASH_WEIGHT, times)


def _relaxed(
    path: Floats,
    guide: Floats,
    restraints: Sequence[Restraints],
    hold: Floats | float,
    steps: int,
    smoothness: float = SMOOTHNESS,
) -> Floats:
    """Least squares over all frames at once, by accelerated gradient descent (Nesterov 1983). The ends stay.

    Beside the restraints, each atom's distance from `guide` counts with the weight `hold`, and the change of that
    offset from frame to frame with `smoothness`.
    """
    count, _, frames = path.shape
    pairs, weight = (np.concatenate([getattr(each, name) for each in restraints]) for name in ("pairs", "weight"))
    low, high = (np.concatenate([getattr(each, name) for each in restraints], dtype="f4") for name in ("low", "high"))
    signs = np.tile(np.array([1, -1], dtype="f4"), len(pairs))
    difference = sparse.csr_array((signs, pairs.ravel(), np.arange(0, len(signs) + 1, 2)), (len(pairs), count))
    smoothness *= ((frames - 1) / (DEFAULT_FRAMES - 1)) ** 2
    # The inverse of a bound on each atom's curvature is a step that cannot overshoot.
    rate = 1 / (1.5 * np.bincount(pairs.ravel(), np.repeat(weight, 2), count) + hold + 4 * smoothness + 0.1)
    gather = sparse.csr_array(difference.T.multiply(weight[None]).multiply(rate[:, None]), dtype="f4")
    keep, spread = ((part * rate).astype("f4")[:, None, None] for part in (hold, smoothness))
    base = (difference @ guide.reshape(count, -1)).astype("f4")
    offset = ahead = (path - guide).astype("f4")
    for step in range(steps):
        vectors = difference @ ahead.reshape(count, -1)
        vectors = np.add(vectors, base, out=vectors).reshape(len(pairs), 3, frames)
        lengths = np.sqrt(np.einsum("kit,kit->kt", vectors, vectors)) + np.float32(1e-6)
        vectors *= (1 - np.minimum(np.maximum(lengths, low), high) / lengths)[:, None]
        moved = ahead - keep * ahead - (gather @ vectors.reshape(len(pairs), 3 * frames)).reshape(ahead.shape)
        moved[:, :, 1:-1] += spread * np.diff(ahead, 2)
        moved[:, :, [0, -1]] = 0
        offset, ahead = moved, moved + np.float32(step / (step + 3)) * (moved - offset)
    return guide + offset

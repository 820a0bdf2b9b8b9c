"""Solvent-accessible area with DSSP's radii, by zsasa where it is installed and by FreeSASA otherwise."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

import numpy as np
from scipy.spatial import cKDTree

from ..base import progress
from ..base.arrays import Bools, Floats, Ints, Strings
from ..base.errors import MeloError
from ..base.geometry import cross, distances, dot
from ..base.options import choice

AreaFunction = Callable[[Floats, Floats], Floats]

PROBE_RADIUS = 1.4  # Å; this and the radii are Kabsch and Sander's
BACKBONE_RADII = {"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.40}  # Å
SIDE_CHAIN_RADIUS = 1.80  # Å
CONTACT_DISTANCE = 2 * (max(BACKBONE_RADII.values()) + PROBE_RADIUS)
SPHERE_POINTS = 200
ATOMS_PER_CALL = 20_000  # the area function holds the GIL and all neighbour lists for one call
MOST_THREADS, ATOMS_PER_THREAD = 4, 400  # for fewer atoms, starting a thread costs more than it saves
LOOSE_VOLUME = 1000.0  # Å³ of bounding box per atom; a compact protein has under 200
METHOD_VARIABLE = "MELO_AREAS"  # in the environment, so that worker processes follow it


def zsasa_areas(centres: Floats, radii: Floats) -> Floats:
    """Exposed area of each sphere, by zsasa's Shrake-Rupley method, which places its points as FreeSASA does."""
    import zsasa

    method = {"n_points": SPHERE_POINTS, "probe_radius": PROBE_RADIUS, "n_threads": _threads(len(radii))}
    return zsasa.calculate_sasa(centres, radii - PROBE_RADIUS, **method).atom_areas


def _threads(atoms: int) -> int:
    """Areas are most of the wait for one comparison. Workers that have a core each ask for one thread, as of BLAS."""
    if os.environ.get("OMP_NUM_THREADS") == "1":
        return 1
    return min(os.cpu_count() or 1, MOST_THREADS, 1 + atoms // ATOMS_PER_THREAD)


def _zsasa_single_precision(centres: Floats, radii: Floats) -> Floats:
    """An eighth quicker. The exposed points are the same ones, but for a rare one that lies just on another sphere."""
    import zsasa

    method = {"n_points": SPHERE_POINTS, "probe_radius": PROBE_RADIUS, "n_threads": 1, "precision": "f32"}
    areas = zsasa.calculate_sasa_batch(centres[None], radii - PROBE_RADIUS, **method).atom_areas[0]
    per_point = 4 * np.pi * radii**2 / SPHERE_POINTS
    return np.rint(areas / per_point) * per_point


def freesasa_areas(centres: Floats, radii: Floats) -> Floats:
    """Exposed area of each sphere, by FreeSASA's Shrake-Rupley method."""
    import freesasa

    count = len(radii)
    centres, radii = _with_companions(centres, radii)
    method = {"algorithm": freesasa.ShrakeRupley, "n-points": SPHERE_POINTS, "probe-radius": 0.0}
    result = freesasa.calcCoord(centres.ravel().tolist(), radii.tolist(), freesasa.Parameters(method))
    return np.array([result.atomArea(atom) for atom in range(count)])


def _with_companions(centres: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """FreeSASA can crash on a sphere that touches no other, so each one in doubt gets a small one inside it."""
    touches_next = distances(centres[1:], centres[:-1]) < 0.9 * (radii[1:] + radii[:-1])
    doubtful = ~(np.append(touches_next, False) | np.append(False, touches_next))
    return np.concatenate([centres, centres[doubtful] + 0.1]), np.concatenate([radii, radii[doubtful] / 2])


METHODS: dict[str, AreaFunction] = {"zsasa": zsasa_areas, "freesasa": freesasa_areas}  # the quicker first
_host_function: AreaFunction | None = None


def use_area_function(function: AreaFunction | None) -> None:
    """Measure with a viewer's own function from (n, 3) centres and radii, probe included, to exposed areas."""
    global _host_function
    _host_function = function


def area_method() -> str:
    """What measures areas now: "zsasa", "freesasa" or "viewer"."""
    return "viewer" if _host_function else _installed(os.environ.get(METHOD_VARIABLE, ""))


@cache
def _installed(asked: str) -> str:
    names = [choice(METHOD_VARIABLE, asked, METHODS)] if asked else list(METHODS)
    for name in names:
        if find_spec(name):
            return name
    raise MeloError(f"Surface areas need {' or '.join(names)}, which is not installed; run pip install {names[0]}.")


@contextmanager
def areas_by(method: str) -> Iterator[None]:
    """Measure with "zsasa" or "freesasa" in this block. A protein keeps the areas that it already has."""
    before = os.environ.get(METHOD_VARIABLE, "")
    os.environ[METHOD_VARIABLE] = _installed(method)
    try:
        yield
    finally:
        os.environ[METHOD_VARIABLE] = before


def probe_radii(names: Strings) -> Floats:
    """The radius in Å of each named atom, with the probe's added."""
    radii = np.full(len(names), SIDE_CHAIN_RADIUS + PROBE_RADIUS)
    for name, radius in BACKBONE_RADII.items():
        radii[names == name] = radius + PROBE_RADIUS
    return radii


def accessible_areas(xyz: Floats, names: Strings, wanted: Bools | None = None) -> Floats:
    """Areas in Å² of any (n, 3) heavy atoms. Those that are not `wanted` only cover the others, and get 0."""
    return sphere_areas(xyz, probe_radii(names), np.arange(len(xyz)) if wanted is None else np.flatnonzero(wanted))


def sphere_areas(xyz: Floats, radii: Floats, rows: Ints, *, quick: bool = False) -> Floats:
    """`accessible_areas` from `probe_radii` and the ascending rows that are wanted. `quick` is for trajectories."""
    areas = np.zeros(len(xyz))
    if not len(rows):
        return areas
    measure = _host_function or METHODS[area_method()]
    if quick and measure is zsasa_areas:
        measure = _zsasa_single_precision
    xyz = _in_own_frame(xyz, xyz.take(rows, axis=0))
    slabs = [rows]
    if len(rows) > ATOMS_PER_CALL:
        along_x = rows[np.argsort(xyz[rows, 0])]
        slabs = [np.sort(slab) for slab in np.array_split(along_x, math.ceil(len(rows) / ATOMS_PER_CALL))]
    for slab in slabs:
        progress.step("Measuring the surface")
        atoms = np.concatenate([slab, _neighbours(xyz, slab)])
        areas[slab] = measure(_without_voids(xyz.take(atoms, axis=0)), radii[atoms])[: len(slab)]
    return areas


def _in_own_frame(xyz: Floats, body: Floats) -> Floats:
    """Coordinates in a frame fixed to `body`, so that sampled areas do not depend on its orientation."""
    centre = np.ones(len(body)) @ body / len(body)
    arms, axes = body - centre, np.zeros((3, 3))
    squares = dot(arms, arms)
    for axis in axes[:2]:  # to the farthest atom, and then to the farthest from that line
        longest = arms[squares.argmax()]
        longest = longest - (longest @ axes[0]) * axes[0]
        if (square := longest @ longest) < 1e-6:  # atoms on one line span no frame
            return xyz
        axis[:] = longest / np.sqrt(square)
        squares -= (arms @ axis) ** 2
    axes[2] = cross(axes[0], axes[1])
    return (xyz - centre) @ axes.T


def _neighbours(xyz: Floats, rows: Ints) -> Ints:
    """The other atoms that can touch those in `rows`."""
    if len(rows) == len(xyz):
        return rows[:0]
    body = xyz[rows]
    near = distances(xyz, np.clip(xyz, body.min(axis=0), body.max(axis=0))) < CONTACT_DISTANCE
    near[rows] = False
    others = np.flatnonzero(near)
    if not len(others):
        return others
    gap, _ = cKDTree(body, balanced_tree=False).query(xyz[others], distance_upper_bound=CONTACT_DISTANCE)
    return others[np.isfinite(gap)]


def _without_voids(xyz: Floats) -> Floats:
    """Close up empty space along each axis, since the libraries allocate a grid over the bounding box."""
    if np.prod(np.ptp(xyz.T.copy(), axis=1) + CONTACT_DISTANCE) < LOOSE_VOLUME * len(xyz):
        return xyz
    order = np.argsort(xyz, axis=0)
    voids = np.maximum(np.diff(np.take_along_axis(xyz, order, axis=0), axis=0) - 2 * CONTACT_DISTANCE, 0)
    shift = np.zeros_like(xyz)
    np.put_along_axis(shift, order[1:], np.cumsum(voids, axis=0), axis=0)
    return xyz - shift

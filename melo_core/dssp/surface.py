"""Solvent-accessible area with DSSP's radii."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from .. import progress
from ..arrays import Bools, Floats, Strings
from ..geometry import distances, dot

AreaFunction = Callable[[Floats, Floats], Floats]

PROBE_RADIUS = 1.4  # Å
BACKBONE_RADII = {"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.40}  # Å
SIDE_CHAIN_RADIUS = 1.80  # Å
CONTACT_DISTANCE = 2 * (max(BACKBONE_RADII.values()) + PROBE_RADIUS)
SPHERE_POINTS = 200
ATOMS_PER_CALL = 20_000  # the area function holds the GIL and all neighbour lists for one call


def freesasa_areas(centres: Floats, radii: Floats) -> Floats:
    """Exposed area of each sphere, by FreeSASA's Shrake-Rupley method."""
    import freesasa  # ChimeraX has no FreeSASA, and never calls this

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


_area_function: AreaFunction = freesasa_areas


def use_area_function(function: AreaFunction) -> None:
    """Replace FreeSASA by a function from (n, 3) centres and radii, probe included, to exposed areas."""
    global _area_function
    _area_function = function


def accessible_areas(xyz: Floats, names: Strings, wanted: Bools) -> Floats:
    """Areas in Å² of the `wanted` atoms. The others only cover them, and get 0."""
    radii = np.full(len(xyz), SIDE_CHAIN_RADIUS + PROBE_RADIUS)
    for name, radius in BACKBONE_RADII.items():
        radii[names == name] = radius + PROBE_RADIUS
    areas = np.zeros(len(xyz))
    rows = np.flatnonzero(wanted)
    if not len(rows):
        return areas
    xyz = _in_own_frame(xyz, xyz[rows])
    for slab in np.array_split(rows[np.argsort(xyz[rows, 0])], -(-len(rows) // ATOMS_PER_CALL)):
        progress.step("Measuring the surface")
        slab.sort()
        atoms = np.concatenate([slab, _neighbours(xyz, slab)])
        areas[slab] = _area_function(_without_voids(xyz[atoms]), radii[atoms])[: len(slab)]
    return areas


def _in_own_frame(xyz: Floats, body: Floats) -> Floats:
    """Coordinates in a frame fixed to `body`, so that sampled areas do not depend on its orientation."""
    centre = body.mean(axis=0)
    arms = body - centre
    axes = []
    for _ in range(2):
        longest = arms[np.argmax(dot(arms, arms))]
        if dot(longest, longest) < 1e-6:  # atoms on one line span no frame
            return xyz
        axes.append(longest / np.linalg.norm(longest))
        arms = arms - np.outer(arms @ axes[-1], axes[-1])
    return (xyz - centre) @ np.array([*axes, np.cross(*axes)]).T


def _neighbours(xyz: Floats, rows: np.ndarray) -> np.ndarray:
    """The other atoms that can touch those in `rows`."""
    body = xyz[rows]
    near = distances(xyz, np.clip(xyz, body.min(axis=0), body.max(axis=0))) < CONTACT_DISTANCE
    near[rows] = False
    others = np.flatnonzero(near)
    if not len(others):
        return others
    gap, _ = cKDTree(body, balanced_tree=False).query(xyz[others], distance_upper_bound=CONTACT_DISTANCE)
    return others[np.isfinite(gap)]


def _without_voids(xyz: Floats) -> Floats:
    """Close up empty space along each axis, since FreeSASA allocates a grid over the bounding box."""
    order = np.argsort(xyz, axis=0)
    voids = np.maximum(np.diff(np.take_along_axis(xyz, order, axis=0), axis=0) - 2 * CONTACT_DISTANCE, 0)
    shift = np.zeros_like(xyz)
    np.put_along_axis(shift, order[1:], np.cumsum(voids, axis=0), axis=0)
    return xyz - shift

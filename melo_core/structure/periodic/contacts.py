"""Contacts keep a complex together: the periodic image in which each whole molecule belongs. Lengths are in Å."""

from __future__ import annotations

from itertools import product

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import MeloError
from ...base.geometry import distances, superpose
from ...base.neighbours import close_pairs, components
from ..chains import ROUGH_STEP_LIMIT
from ..models import CLASH_DISTANCE, CONTACT_DISTANCE
from ..symmetry import Cell

LEAST_CONTACTS = 10  # pairs of Cα atoms in an interface; with fewer, an image only grazes
MOST_CLASHES = 2  # pairs of Cα atoms, in a real interface
IN_PLACE = 15.0  # that a molecule may lie from its place in another structure, and still be in the same image
USUAL_SHIFT = 3.0  # by which the subunits of a complex shift in any simulation
KEPT_CONTACTS = 0.75  # of an interface, after a real slide of a few Å
UNTURNED = 30.0  # degrees; of molecules that tumble freely, under one in a hundred turns less
LENGTH_TOLERANCE = 0.1  # of the shift that a turned box would explain away; a real shift meets it one time in ten
ADVICE = "make the molecules whole across the periodic box before any fit, or save them with their box"

_NEIGHBOURS = np.array([image for image in product((-1, 0, 1), repeat=3) if any(image)])


def molecules(ca: Floats) -> Ints:
    """Numbers the unbroken stretches of a whole structure from 0."""
    return np.append(0, np.cumsum(distances(ca[1:], ca[:-1]) > ROUGH_STEP_LIMIT))


def contacts_between(ca: Floats, molecule: Ints | Bools) -> int:
    """The number of pairs of Cα atoms that touch and lie in different molecules."""
    first, second = molecule[close_pairs(ca, CONTACT_DISTANCE).T]
    return int(np.count_nonzero(first != second))


def shifts_as_in_guide(ca: Floats, box: Cell, guide: Floats | None) -> Floats | None:
    """For each residue, the lattice vector by which it lies from its place. None unless all molecules have one.

    That settles the usual frame, without a search for contacts.
    """
    molecule = molecules(ca)
    if not molecule.any():
        return np.zeros_like(ca)
    if guide is None:
        return None
    offsets = _offsets_from(guide, ca, molecule)
    shifts = box.lattice_shift(offsets)
    return shifts[molecule] if np.all(distances(offsets, shifts) < IN_PLACE) else None


def shifts_by_contact(ca: Floats, box: Cell, guide: Floats | None, is_wrapped: bool, is_frame: bool) -> Floats:
    """For each residue, the lattice vector by which it lies away from the rest of its complex."""
    # In a wrapped frame, it is chance which molecules touch as they lie.
    shifts, group = _join_contacts(ca, molecules(ca) if is_wrapped else touching_groups(ca), box)
    if not group.any() or not (is_wrapped or is_frame):
        return shifts
    # What has no contact goes to the image nearest to its place in the guide, or else to the largest group.
    ca = ca - shifts
    if guide is None:
        centres = group_means(ca, group)
        offsets = centres - centres[np.bincount(group).argmax()]
    else:
        offsets = np.nan_to_num(_offsets_from(guide, ca, group))
    further = box.lattice_shift(offsets)[group]
    if adds_clashes(ca, ca - further):
        return shifts
    return shifts + further


def _join_contacts(ca: Floats, group: Ints, box: Cell) -> tuple[Floats, Ints]:
    """Merge groups of residues at their interfaces in any image, the largest interface first (Kruskal's algorithm).

    Gives each residue's shift and its new group.
    """
    shifts = np.zeros_like(ca)
    if not group.any():
        return shifts, group
    first, second = _periodic_pairs(ca, box)
    is_between = group[first] != group[second]
    first, second = first[is_between], second[is_between]
    offsets = ca[second] - ca[first]
    jumps = box.lattice_shift(offsets)
    gaps = distances(offsets, jumps)
    # An interface is two groups and the lattice vector between them, whichever group comes first.
    direction = np.sign(group[second] - group[first])[:, None]
    keys = np.column_stack([np.sort([group[first], group[second]], axis=0).T, np.rint(jumps * direction).astype(int)])
    _, example, interface = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    contacts = np.bincount(interface.ravel(), gaps < CONTACT_DISTANCE)
    clashes = np.bincount(interface.ravel(), gaps < CLASH_DISTANCE)

    group = group.copy()
    for index in np.argsort(-contacts, kind="stable"):
        pair = example[index]
        staying, moving = group == group[first[pair]], group == group[second[pair]]
        if contacts[index] < LEAST_CONTACTS or clashes[index] > MOST_CLASHES or staying[second[pair]]:
            continue
        shift = jumps[pair] + shifts[first[pair]] - shifts[second[pair]]
        if moving.sum() > staying.sum():
            shifts[staying] -= shift
        else:
            shifts[moving] += shift
        group[moving] = group[first[pair]]
    return box.lattice_shift(shifts), np.unique(group, return_inverse=True)[1]


def _periodic_pairs(ca: Floats, box: Cell) -> tuple[Ints, Ints]:
    """All pairs of Cα atoms that touch in some image, and some more that lie a little farther apart."""
    from scipy.spatial import cKDTree

    points, heights = in_upright_box(ca, box)
    first, second = cKDTree(points, boxsize=heights).query_pairs(CONTACT_DISTANCE, np.inf, output_type="ndarray").T
    return first, second


def in_upright_box(xyz: Floats, box: Cell) -> tuple[Floats, Floats]:
    """Positions as heights above three faces of the box, and the box's own; SciPy knows only right-angled boxes."""
    heights = 1 / np.linalg.norm(box.inverse, axis=0)
    return (xyz @ box.inverse) % 1 * heights % heights, heights


def adds_clashes(before: Floats, after: Floats) -> bool:
    return len(close_pairs(after, CLASH_DISTANCE)) > len(close_pairs(before, CLASH_DISTANCE)) + MOST_CLASHES


def touching_groups(ca: Floats) -> Ints:
    """Numbers from 0 for the groups of residues that hang together as they lie."""
    return components(close_pairs(ca, CONTACT_DISTANCE), len(ca))


def _deviations(guide: Floats, ca: Floats, group: Ints) -> Floats:
    """Each Cα less its place in the guide, with the largest group superposed. NaN where the guide has none."""
    is_known = np.isfinite(guide[:, 0])
    is_fitted = is_known & (group == np.bincount(group, is_known).argmax())
    if is_fitted.sum() < 3:
        return np.full_like(ca, np.nan)
    return ca - superpose(guide[is_fitted], ca[is_fitted]).apply(guide)


def _offsets_from(guide: Floats, ca: Floats, group: Ints) -> Floats:
    return group_means(_deviations(guide, ca, group), group)


def group_means(vectors: Floats, group: Ints) -> Floats:
    """(groups, 3) means, passing over NaN."""
    is_known = np.isfinite(vectors[:, :1])
    counts = np.bincount(group, is_known[:, 0])
    sums = np.column_stack([np.bincount(group, column) for column in np.where(is_known, vectors, 0).T])
    return sums / np.where(counts > 0, counts, np.nan)[:, None]


def lie_as_images(ca: Floats, guide: Floats) -> list[bool]:
    """For each molecule that has left its complex: whether it is unturned, and a whole complex's width away."""
    molecule = molecules(guide)
    if not molecule.any():
        return []
    deviations = _deviations(guide, ca, molecule)
    offsets, places = group_means(deviations, molecule), ca - deviations
    lengths = np.linalg.norm(offsets, axis=1)
    if not np.any(lengths > IN_PLACE):
        return []
    complexes, found = touching_groups(guide), []
    for index in np.flatnonzero(lengths > IN_PLACE):
        own = molecule == index
        in_complex = complexes == complexes[own][0]
        if 3 <= own.sum() < in_complex.sum():
            width = np.ptp(places[in_complex] @ offsets[index]) / lengths[index]
            found.append(bool(lengths[index] > width) and superpose(places[own], ca[own]).angle_deg < UNTURNED)
    return found


def check_orientation(name: str, given: Floats, gathered: Floats, guide: Floats, box: Cell) -> None:
    """Refuse a part that has left its complex, without turning, by the length of a lattice vector but not along one."""
    if not np.any(np.linalg.norm(_offsets_from(guide, gathered, molecules(given)), axis=1) > USUAL_SHIFT):
        return
    is_known = np.isfinite(guide[:, 0])
    given, gathered, guide = given[is_known], gathered[is_known], guide[is_known]
    group, group_in_guide = touching_groups(given), touching_groups(guide)
    deviations, remaining = _deviations(guide, given, group), _offsets_from(guide, gathered, group)
    lattice = _NEIGHBOURS @ box.vectors
    lengths = np.linalg.norm(lattice, axis=1)
    for index, offset in enumerate(group_means(deviations, group)):
        own, length, shift = group == index, np.linalg.norm(offset), np.linalg.norm(remaining[index])
        keeps_contacts = contacts_between(gathered, own) >= KEPT_CONTACTS * contacts_between(guide, own)
        if not shift > USUAL_SHIFT or (shift < IN_PLACE and keeps_contacts and not adds_clashes(guide, gathered)):
            continue
        was_bound = np.isin(group_in_guide[own], group_in_guide[~own]).all()
        has_turned = distances(deviations[own], offset).mean() > np.minimum(shift, IN_PLACE) / 2
        off_lattice = distances(offset, lattice).min()  # under half a box, a shift is what it seems
        has_lattice_length = np.abs(lengths - length).min() < LENGTH_TOLERANCE * off_lattice
        if was_bound and not has_turned and off_lattice < length and has_lattice_length:
            raise MeloError(
                f"Part of {name} lies {length:.0f} Å away, as far as its next periodic image but in another "
                f"direction, so the atoms were probably turned against their box; {ADVICE}."
            )

"""Puts back the chains that a file takes from a symmetry mate, or from another image of its cell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..base.arrays import Floats, Ints
from ..base.geometry import Transform, rms_distance, rmsd, superpose
from ..structure import Cell, Chain, Protein
from ..structure.periodic import LIGAND_REACH
from .copies import contacts_between, joint_rmsd, label_order
from .matches import MIN_PAIRS, Match

IN_PLACE = 3.0  # Å that an image may lie from its place, beyond the chain's own change and that of its neighbour
ALL_IN_PLACE = 1.0  # Å RMSD of the whole complex, below which no chain can lie in another image
NEARER = 1 / 3  # of the present distance; an image that gains less is not told from a motion
SAME_ANGLE, SAME_SLIDE = 1.0, 0.5  # degrees and Å; no real motion meets both by chance
MOST_COPIES = 24  # that are tried for one place
SHORTEST_GUIDE = 20  # residues; the fit of fewer says little about where their neighbours are

_STAY = Transform(np.eye(3), np.zeros(3))


def is_crystal(protein: Protein) -> bool:
    """Whether the protein's cell is that of a crystal."""
    return protein.cell is not None and not protein.cell.is_box(len(protein))


def put_back(a: Protein, b: Protein, matches: Sequence[Match]) -> tuple[Protein, Protein, list[str]]:
    """The proteins with each chain in the image in which the other structure has it, and a note if any moved."""
    a, b, notes = _matching_images(a, b, matches)
    if not (a.may_be_wrapped or b.may_be_wrapped):
        return a, b, notes
    # Copies that lay scattered were paired blindly, so those pairs can guide nothing.
    pairs = [] if notes else matches
    index_a = [residue for match in pairs for residue in match.a.residues[match.rows_a].tolist()]
    index_b = [residue for match in pairs for residue in match.b.residues[match.rows_b].tolist()]
    guide_a, guide_b = np.full_like(a.ca, np.nan), np.full_like(b.ca, np.nan)
    guide_a[index_a] = b.gathered().ca[index_b]
    whole_a = a.gathered(guide_a)
    guide_b[index_b] = whole_a.ca[index_a]
    whole_b = b.gathered(guide_b)
    for given, whole in ((a, whole_a), (b, whole_b)):
        if whole is not given:
            notes.append(f"Part of {given.name} lies in another periodic image. That is no motion, so it was put back.")
    return whole_a, whole_b, notes


def _matching_images(a: Protein, b: Protein, matches: Sequence[Match]) -> tuple[Protein, Protein, list[str]]:
    """Move the chains that the cell's symmetry takes to just where the other structure has them."""
    matches = sorted((m for m in matches if len(m) >= MIN_PAIRS), key=lambda m: (-len(m), label_order(m.a)))
    if len(matches) < 2 or not (a.cell or b.cell):
        return a, b, []
    if joint_rmsd(matches) < ALL_IN_PLACE:
        return a, b, []
    in_a, in_b, _ = contacts_between([[match] for match in matches])
    ca_a, ca_b = [match.ca_a for match in matches], [match.ca_b for match in matches]
    # The structure whose chains touch less is the one that was taken apart.
    a_touches_less = bool(in_a.sum() <= in_b.sum())
    for is_first in (a_touches_less, not a_touches_less):
        protein, other = (a, b) if is_first else (b, a)
        if not protein.cell:
            continue
        own, places = (ca_a, ca_b) if is_first else (ca_b, ca_a)
        kinds = [match.a.take(match.rows_a).sequence for match in matches]
        motions = _motions(own, places, kinds, in_b if is_first else in_a, protein.cell)
        parts = [match.a if is_first else match.b for match in matches]
        moves = [(part, motion) for part, motion in zip(parts, motions, strict=True) if not _stays(motion)]
        if moves:
            moved = _moved(protein, moves, Counter(part.index for part in parts))
            notes = [_note(protein, other, moves)]
            return (moved, b, notes) if is_first else (a, moved, notes)
    return a, b, []


def _motions(own: list[Floats], places: list[Floats], kinds: list[str], contacts: Ints, cell: Cell) -> list[Transform]:
    """For each stretch, the crystal's motion that brings it beside its closest neighbour as `places` has it.

    Scattered copies were paired blindly, so any copy of the right kind may fill a place.
    """
    centres = np.array([place.mean(axis=0) for place in places])
    affinity = contacts + 1 / (1 + cdist(centres, centres))
    motions, filled = {0: _STAY}, {0: own[0]}
    guide, closeness = np.zeros(len(own), dtype=int), affinity[0].copy()
    while len(filled) < len(own):
        closeness[list(filled)] = -1
        place = int(closeness.argmax())
        beside = int(guide[place])
        free = [number for number, kind in enumerate(kinds) if kind == kinds[place] and number not in motions]
        free.sort(key=lambda number: number != place)  # the copy that was paired with this place is tried first
        free = free[:MOST_COPIES] if contacts[place, beside] else free[:1]
        images = ((number, _image(own[number], places[place], filled[beside], places[beside], cell)) for number in free)
        number, motion = next(((number, image) for number, image in images if image), (free[0], _STAY))
        motions[number], filled[place] = motion, motion.apply(own[number])
        if len(own[number]) >= SHORTEST_GUIDE:
            guide[affinity[place] > closeness] = place
            closeness = np.maximum(closeness, affinity[place])
    # Only relative places count, so the largest part stays where it is.
    keys = [tuple(motions[number].matrix.round(2).ravel().tolist()) for number in range(len(own))]
    weights: Counter[tuple] = Counter()
    for key, points in zip(keys, own, strict=True):
        weights[key] += len(points)
    back = motions[keys.index(weights.most_common(1)[0][0])].inverse()
    return [motions[number].then(back) for number in range(len(own))]


def _image(own: Floats, place: Floats, guide: Floats, guide_place: Floats, cell: Cell) -> Transform | None:
    """The motion, perhaps the identity, after which `own` lies beside `guide` as `place` does beside its own."""
    expected = superpose(guide_place, guide).apply(place)

    def away(motion: Transform) -> float:
        return rms_distance(motion.apply(own), expected)

    now, tolerance = away(_STAY), IN_PLACE + rmsd(own, place) + rmsd(guide, guide_place)
    if now < tolerance:
        return _STAY
    images = [
        replace(turn, translation=turn.translation + cell.lattice_shift(np.mean(expected - turn.apply(own), axis=0)))
        for turn in cell.operators
    ]
    best = min(images, key=away)
    if away(best) < min(NEARER * now, tolerance):
        return best
    needed = superpose(own, expected)
    return needed if _is_screw_of(cell, needed) else None


def _is_screw_of(cell: Cell, motion: Transform) -> bool:
    """Whether the motion has the angle and the slide of one of the crystal's screw axes.

    These hold in any frame, so they also serve a file that was superposed, or deposited in a frame of its own.
    """
    lattice = np.array(list(product(range(-2, 3), repeat=3))) @ cell.vectors
    slide = abs(float(motion.axis @ motion.translation))
    return slide > IN_PLACE and any(
        np.abs(np.abs((turn.translation + lattice) @ turn.axis) - slide).min() < SAME_SLIDE
        for turn in cell.operators
        if turn.angle_deg > SAME_ANGLE and abs(turn.angle_deg - motion.angle_deg) < SAME_ANGLE
    )


def _stays(motion: Transform) -> bool:
    return np.allclose(motion.matrix, _STAY.matrix, atol=0.01)


def _moved(protein: Protein, moves: list[tuple[Chain, Transform]], parts_of_chain: Counter[int]) -> Protein:
    xyz, residue = protein.atoms.xyz.copy(), protein.residue_of_atom.copy()
    others = np.flatnonzero((residue < 0) & np.isfinite(xyz).all(axis=1))
    gap, nearest = cKDTree(protein.ca).query(xyz[others])
    residue[others] = np.where(gap < LIGAND_REACH, nearest, -1)
    for part, motion in moves:
        whole = protein.chains[part.index] if parts_of_chain[part.index] == 1 else part
        atoms = np.isin(residue, whole.residues)
        xyz[atoms] = motion.apply(xyz[atoms])
    return protein.with_coordinates(xyz)


def _note(protein: Protein, other: Protein, moves: list[tuple[Chain, Transform]]) -> str:
    names = list(dict.fromkeys(part.name for part in sorted((part for part, _ in moves), key=label_order)))
    is_shift = all(motion.angle_deg < 1 for _, motion in moves)
    subject = (
        f"Chain {names[0]} of {protein.name} lies"
        if len(names) == 1
        else f"Chains {', '.join(names)} of {protein.name} lie"
    )
    return (
        f"{subject} in {'another periodic image' if is_shift else 'a symmetry mate'} of the cell. "
        f"That is no motion, so the image that matches {other.name} was scored."
    )

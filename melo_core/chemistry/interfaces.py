"""The interfaces between chains and between segments: their buried areas, and the contacts that changed across them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..base.neighbours import close_pairs, nearest_distances
from ..dssp.surface import CONTACT_DISTANCE, accessible_areas
from .paired import PairedAtoms
from .residues import CA, NAMES
from .rows import Contact, Interface

CA_CONTACT = 8.0  # Å between Cα atoms; the usual limit of contact maps
LEAST_RESIDUES = 4  # of both parts, in one of the structures
SHOWN_CONTACTS = 10  # more dashes and labels cannot be read


def find_interfaces(paired: PairedAtoms, contacts: Sequence[Contact]) -> tuple[Interface, ...]:
    """The pairs of chains, then the pairs of segments, that touch in either structure; the most changed first."""
    near = [close_pairs(side.xyz[:, CA], CA_CONTACT) for side in paired.sides]
    position = paired.a.sequence_position[paired.index_a]
    # Two segments of a chain always touch where one runs into the other.
    near = [
        pairs[(np.diff(paired.chain[pairs])[:, 0] != 0) | (np.abs(np.diff(position[pairs]))[:, 0] > 4)]
        for pairs in near
    ]
    names = [segment.name for segment in paired.segments]
    chains = _interfaces(paired, "chains", paired.chain, paired.a.chain_names, near, contacts)
    return (*chains, *_interfaces(paired, "segments", paired.segment, names, near, contacts))


def _interfaces(
    paired: PairedAtoms, kind: str, part: Ints, names: Sequence[str], near: list[Ints], contacts: Sequence[Contact]
) -> list[Interface]:
    lining = [_lining(pairs, part) for pairs in near]
    across = defaultdict(list)
    for position, contact in enumerate(contacts):
        if len(parts := set(part[list(contact.indices)].tolist())) == 2:
            across[min(parts), max(parts)].append(position)
    rows = []
    for two in sorted({*lining[0], *lining[1], *across}):
        residues = [own.get(two, []) for own in lining]
        if max(map(len, residues)) < LEAST_RESIDUES and two not in across:
            continue
        areas = _buried_areas(paired, part == two[0], part == two[1])
        changed = [contacts[position] for position in across.get(two, [])]
        gained = sum(contact.change == "gained" for contact in changed)
        shown = changed[:SHOWN_CONTACTS]
        indices = sorted({*residues[0], *residues[1], *(index for contact in changed for index in contact.indices)})
        sticks = sorted({index for contact in shown for index in contact.indices}) or indices
        rows.append(
            Interface(
                kind=kind,
                parts=(names[two[0]], names[two[1]]),
                area_a=areas[0],
                area_b=areas[1],
                residues_a=len(residues[0]),
                residues_b=len(residues[1]),
                gained=gained,
                lost=len(changed) - gained,
                contacts=tuple(across.get(two, [])),
                indices=tuple(indices),
                rows_a=paired.sides[0].atoms_of(sticks),
                rows_b=paired.sides[1].atoms_of(sticks),
                dashes_a=tuple(dash for contact in shown for dash in contact.dashes_a),
                dashes_b=tuple(dash for contact in shown for dash in contact.dashes_b),
            )
        )
    return sorted(rows, key=lambda row: (-len(row.contacts), -abs(row.residues_a - row.residues_b)))


def _lining(pairs: Ints, part: Ints) -> dict[tuple[int, int], list[int]]:
    """For each two parts that touch, the residues of both that do."""
    pairs = pairs[part[pairs[:, 0]] != part[pairs[:, 1]]]
    parts = np.sort(part[pairs], axis=1)
    order = np.lexsort(parts.T)
    return {
        tuple(parts[order[run[0]]].tolist()): np.unique(pairs[order[run]]).tolist() for run in runs(*parts[order].T)
    }


def _buried_areas(paired: PairedAtoms, one: Bools, other: Bools) -> list[float | None]:
    if not paired.has_side_chains:
        return [None, None]
    pairs = np.flatnonzero(one | other)
    at, column = np.nonzero(paired.shared[pairs])
    pair = pairs[at]
    return [round(buried_area(s.xyz[pair, column], NAMES[s.codes[pair], column], one[pair]), 1) for s in paired.sides]


def buried_area(xyz: Floats, names: Strings, is_first: Bools) -> float:
    """The area in Å² that two sets of atoms expose alone, less what they expose together."""
    total = 0.0
    for own in (is_first, ~is_first):
        facing = own.copy()
        facing[own] = np.isfinite(nearest_distances(xyz[own], xyz[~own], CONTACT_DISTANCE))
        total += accessible_areas(xyz[own], names[own], facing[own]).sum() - accessible_areas(xyz, names, facing).sum()
    return float(total)

"""What changed around each mutation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..base.geometry import distances, superpose
from .contact_changes import MutantContact, mutant_contacts
from .contacts import Atoms
from .paired import PairedAtoms
from .residues import ATOMS_PER_RESIDUE, CA, CB, LETTERS
from .rows import Contact, MutationSite, SideChain

NEIGHBOUR_REACH = 4.5  # Å
CA_NEIGHBOUR_REACH = 7.0  # Å, in models without side chains


def find_mutation_sites(
    paired: PairedAtoms, mutated: list[int], contacts: Sequence[Contact], side_chains: Sequence[SideChain]
) -> tuple[MutationSite, ...]:
    """What changed around each of the `mutated` pairs, the most changed first."""
    first, second = paired.sides
    in_a, in_b = Atoms.of(paired, 0), Atoms.of(paired, 1)
    only_in_a, only_in_b = mutant_contacts(paired, in_a, in_b), mutant_contacts(paired, in_b, in_a)
    turned = {row.indices[0] for row in side_chains}
    contacts_of = defaultdict(set)
    for position, contact in enumerate(contacts):
        for pair in contact.indices:
            contacts_of[pair].add(position)
    rows = []
    for pair, neighbours in zip(mutated, _neighbours(paired, mutated), strict=True):
        site = [pair, *neighbours]
        lost, gained = only_in_a.get(pair, []), only_in_b.get(pair, [])
        start, end = first.xyz[site, CA], second.xyz[site, CA]
        shift = float(distances(superpose(start, end).apply(start), end).max())
        new_rotamers = [other for other in neighbours if other in turned]
        around = sorted(set().union(*(contacts_of[other] for other in site)))
        own_contacts = [("lost", each.kind, each.partner) for each in lost]
        own_contacts += [("gained", each.kind, each.partner) for each in gained]
        letters = LETTERS[first.codes[pair]], LETTERS[second.codes[pair]]
        rows.append(
            MutationSite(
                residue=paired.labels[pair],
                a=letters[0],
                b=letters[1],
                neighbours=tuple(paired.labels[other] for other in neighbours),
                lost=tuple(f"{each.kind} with {each.partner}" for each in lost),
                gained=tuple(f"{each.kind} with {each.partner}" for each in gained),
                turned=tuple(paired.labels[other] for other in new_rotamers),
                contacts=tuple(around),
                shift=round(shift, 2),
                own_contacts=tuple(own_contacts),
                turned_names=tuple(first.name(other) for other in new_rotamers),
                has_side_chains=paired.has_side_chains,
                indices=tuple(site),
                rows_a=_with_partners(first.atoms_of(site), lost),
                rows_b=_with_partners(second.atoms_of(site), gained),
                dashes_a=tuple(each.dash for each in lost),
                dashes_b=tuple(each.dash for each in gained),
            )
        )
    return tuple(sorted(rows, key=lambda row: -(len(row.lost) + len(row.gained) + len(row.turned) + row.shift)))


def _with_partners(rows: tuple[int, ...], contacts: list[MutantContact]) -> tuple[int, ...]:
    partner_rows = [row for contact in contacts for row in contact.partner_rows]
    return tuple(dict.fromkeys([*rows, *partner_rows]))


def _neighbours(paired: PairedAtoms, mutated: list[int]) -> list[list[int]]:
    """The pairs near each mutated side chain, Cα included, in either structure."""
    found: list[set[int]] = [set() for _ in mutated]
    for side in paired.sides:
        reach = NEIGHBOUR_REACH if side.detail == "side chains" else CA_NEIGHBOUR_REACH
        pair, column = np.nonzero(side.rows >= 0)
        tree = cKDTree(side.xyz[pair, column])
        for near, own in zip(found, mutated, strict=True):
            xyz = side.xyz[own, [CA, *range(CB, ATOMS_PER_RESIDUE)]]
            for atoms in tree.query_ball_point(xyz[np.isfinite(xyz[:, 0])], reach):
                near.update(pair[atoms].tolist())
    return [sorted(near - {own}) for near, own in zip(found, mutated, strict=True)]

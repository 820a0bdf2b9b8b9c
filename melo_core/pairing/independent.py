"""Tells a complex from copies that merely pack in a crystal."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Floats, Ints
from ..structure import Protein
from .copies import (
    LARGE_INTERFACE,
    MIN_SHARED_CONTACTS,
    components,
    contacts_between,
    is_large,
    is_shared_interface,
    kind_numbers,
    may_be_bound,
    sharing_chains,
)
from .images import is_crystal
from .matches import Match
from .mates import has_mate_in_place, holds_mates


def independent_copies(a: Protein, b: Protein, matches: Sequence[Match], holds_together: str) -> list[list[Match]]:
    """Group matches into complexes.

    Copies of a protein are joined by an interface that both structures have, by a large one that one has lost, or,
    where "a" or "b" `holds_together`, by any in that one. Different proteins always stay together, since a changed
    docking is a finding, and so do the chains of an assembly.
    """
    subunits = sharing_chains(matches)
    if len(subunits) == 1 or a.is_assembly or b.is_assembly:
        return [list(matches)]
    kind_a, kind_b = kind_numbers(a.selected_chains), kind_numbers(b.selected_chains)
    kinds = [frozenset((kind_a[match.a.index], kind_b[match.b.index]) for match in subunit) for subunit in subunits]
    if sum(map(len, kinds)) == len(frozenset().union(*kinds)):
        return [list(matches)]
    in_a, in_b, shared = contacts_between(subunits)
    sizes = np.array([sum(map(len, subunit)) for subunit in subunits])
    is_joined = is_shared_interface(in_a, in_b, shared)
    longest = [max(subunit, key=len) for subunit in subunits]
    bound_a = _bound(a, b, longest, in_a, is_joined)
    bound_b = _bound(b, a, [match.swapped() for match in longest], in_b, is_joined)
    is_joined |= is_large(np.maximum(bound_a, bound_b), np.minimum.outer(sizes, sizes))
    if holds_together:
        is_joined |= (in_a if holds_together == "a" else in_b) >= MIN_SHARED_CONTACTS
    groups = components(is_joined)
    if len(groups) > 1 and len(set(kinds)) > 1:
        centres = np.array([subunit[0].ca_a.mean(axis=0) for subunit in subunits])
        # Contacts decide which copy a partner belongs to; distance does where there are none.
        affinity = 10 * shared + in_a + in_b + 1 / (1 + cdist(centres, centres))
        groups = _with_partners(groups, kinds, affinity)
    if 1 < len(groups) < len(subunits):  # the halves of a tetramer may be bound by the sum of small interfaces
        member = np.array([np.isin(np.arange(len(subunits)), group) for group in groups], dtype=float)
        is_bound = np.maximum(member @ bound_a @ member.T, member @ bound_b @ member.T) >= LARGE_INTERFACE
        groups = [[subunit for number in merged for subunit in groups[number]] for merged in components(is_bound)]
    return [[match for subunit in group for match in subunits[subunit]] for group in groups]


def _with_partners(groups: list[list[int]], kinds: Sequence[frozenset[Hashable]], affinity: Floats) -> list[list[int]]:
    """Merge groups of different proteins, the closest first."""
    group_of = {subunit: number for number, group in enumerate(groups) for subunit in group}
    members = {number: list(group) for number, group in enumerate(groups)}
    proteins = [set().union(*(kinds[subunit] for subunit in group)) for group in groups]
    firsts, seconds = np.unravel_index(np.argsort(-affinity, axis=None), affinity.shape)
    for first, second in zip(firsts.tolist(), seconds.tolist(), strict=True):
        one, other = group_of[first], group_of[second]
        if proteins[one].isdisjoint(proteins[other]):
            group_of.update(dict.fromkeys(members[other], one))
            members[one] += members.pop(other)
            proteins[one] |= proteins[other]
    return list(members.values())


def _bound(protein: Protein, other: Protein, subunits: Sequence[Match], contacts: Ints, is_joined: Bools) -> Ints:
    """The contacts of `protein` that make its subunits a complex which `other` may have lost.

    `subunits` pair `protein` with `other`. Two crystals may hold different parts of one complex, so that a neighbour
    that seems to have left is there as a symmetry mate.
    """
    group = connected_components(is_joined, directed=False)[1]
    member, sizes = np.eye(group.max() + 1)[group], np.array([len(match) for match in subunits])
    between_groups = (member.T @ contacts @ member)[np.ix_(group, group)].astype(int)
    may_join = (group[:, None] < group) & is_large(between_groups, np.minimum.outer(sizes, sizes))
    if not may_join.any():  # the usual crystal, whose header a viewer then need not read
        return contacts
    chains = [match.a.index for match in subunits]
    bound = contacts * may_be_bound(protein)[np.ix_(chains, chains)]
    if is_crystal(other) and not (other.cell == protein.cell and holds_mates(protein)):
        for i, j in np.argwhere(may_join & (bound >= MIN_SHARED_CONTACTS)).tolist():
            if has_mate_in_place(subunits[i], subunits[j], other) or has_mate_in_place(subunits[j], subunits[i], other):
                bound[i, j] = bound[j, i] = 0
    return bound

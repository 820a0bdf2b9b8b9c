"""Tells a complex from copies that merely pack together in a crystal."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..arrays import Bools, Floats, Ints
from ..geometry import distances
from .residues import Match

CONTACT_DISTANCE = 10.0  # Å between Cα atoms
MIN_SHARED_CONTACTS = 10
MIN_SHARED_FRACTION = 1 / 3  # of the smaller of the two sets of contacts


def independent_copies(matches: Sequence[Match], kinds: Sequence[Hashable]) -> list[list[int]]:
    """Group chain pairs into complexes. `kinds` is equal for the pairs that are copies of one protein."""
    if len(set(kinds)) == len(kinds):
        return [list(range(len(matches)))]
    in_a, in_b, shared = _contacts(matches)
    count, component = connected_components(_is_conserved(in_a, in_b, shared), directed=False)
    groups = [np.flatnonzero(component == label).tolist() for label in range(count)]
    if count == 1:
        return groups

    centres = np.array([match.ca_a.mean(axis=0) for match in matches])
    # Contacts decide which copy a partner belongs to; distance does where there are none.
    affinity = 10 * shared + in_a + in_b + 1 / (1 + cdist(centres, centres))
    group_of = {pair: group for group in groups for pair in group}
    for first, second in zip(*np.unravel_index(np.argsort(-affinity, axis=None), affinity.shape), strict=True):
        one, other = group_of[first], group_of[second]
        if one is other or kinds[first] == kinds[second]:
            continue
        proteins, other_proteins = ({kinds[pair] for pair in group} for group in (one, other))
        docked_in_both = min(in_a[first, second], in_b[first, second]) >= MIN_SHARED_CONTACTS
        # Different proteins stay together: a changed docking is a finding.
        if proteins.isdisjoint(other_proteins) or (docked_in_both and other_proteins < proteins):
            one += other
            group_of.update(dict.fromkeys(other, one))
    return sorted({id(group): sorted(group) for group in group_of.values()}.values())


def rejoined(groups: list[list[Match]]) -> list[list[Match]]:
    """Merge the groups that a conserved interface joins, as one between pieces that were added later can."""
    owner = np.repeat(np.eye(len(groups), dtype=int), [len(group) for group in groups], axis=0)
    conserved = _is_conserved(*_contacts([match for group in groups for match in group]))
    count, component = connected_components(owner.T @ conserved @ owner, directed=False)
    return [[match for k in np.flatnonzero(component == label) for match in groups[k]] for label in range(count)]


def _is_conserved(in_a: Ints, in_b: Ints, shared: Ints) -> Bools:
    return (shared >= MIN_SHARED_CONTACTS) & (shared >= MIN_SHARED_FRACTION * np.minimum(in_a, in_b))


def _contacts(matches: Sequence[Match]) -> tuple[Ints, Ints, Ints]:
    """Contacts between every two chain pairs: in the first structure, in the second, and in both."""
    owner = np.repeat(np.arange(len(matches)), [len(match) for match in matches])
    ca_a = np.concatenate([match.ca_a for match in matches])
    ca_b = np.concatenate([match.ca_b for match in matches])

    def between_chains(ca: Floats) -> Ints:
        pairs = cKDTree(ca).query_pairs(CONTACT_DISTANCE, output_type="ndarray")
        return pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]

    def counted(pairs: Ints) -> Ints:
        counts = np.zeros((len(matches), len(matches)), dtype=int)
        np.add.at(counts, (owner[pairs[:, 0]], owner[pairs[:, 1]]), 1)
        return counts + counts.T

    in_a, in_b = between_chains(ca_a), between_chains(ca_b)
    kept = distances(ca_b[in_a[:, 0]], ca_b[in_a[:, 1]]) <= CONTACT_DISTANCE
    return counted(in_a), counted(in_b), counted(in_a[kept])

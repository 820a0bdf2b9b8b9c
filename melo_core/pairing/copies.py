"""The copies of each protein in a structure, and the contacts between chains."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import distances, rmsd
from ..structure import Chain, Protein
from ..structure.models import CONTACT_DISTANCE
from ..structure.names import words
from .letters import as_text, has_break, lacks_sequence
from .matches import Match
from .sequences import align_copies

MIN_SHARED_CONTACTS = 10
MIN_SHARED_FRACTION = 1 / 3  # of the smaller of the two sets of contacts
# Contacts. Crystal packing has 44-115 (2eck, 1ake, 4ake), the halves of haemoglobin 192-199, and dimers
# 264-443 (1hvr, 7tim, 6byy).
LARGE_INTERFACE = 150
CONTACTS_PER_RESIDUE = 2  # make a large interface for a chain too short to reach that number
DISTINCT_WORDS = 0.8  # per residue; a single protein repeats next to no four-letter word
KIND_IDENTITY = 0.95  # of two chains of one kind
SHARED_WORDS = 0.8  # of the shorter chain's words, which that identity leaves


def label_order(chain: Chain) -> tuple[int, str, int]:
    """Sorts chains by name, whatever their order in the file, and the parts of one chain along it."""
    return len(chain.name), chain.name, int(chain.residues[0])


def sort_into_kinds(chains: Sequence[Chain], least_share: float = 0.0) -> list[list[Chain]]:
    """Chains of near-identical sequence, each kind with its longest chain first.

    A chain shorter than `least_share` of that one starts a kind of its own.
    """
    kinds: list[tuple[set[str], list[Chain]]] = []
    for chain in sorted(chains, key=lambda chain: (-len(chain), label_order(chain))):
        own = {as_text(chain)} if lacks_sequence(chain) else words(chain.sequence)
        for known, members in kinds:
            longest = members[0]
            if len(chain) >= least_share * len(longest) and _is_like(chain, longest, len(own & known) / len(own)):
                members.append(chain)
                break
        else:
            kinds.append((own, [chain]))
    return [members for _, members in kinds]


def _is_like(chain: Chain, longer: Chain, shared_words: float) -> bool:
    """Copies that resolve different parts share fewer words, but agree wherever they overlap."""
    if shared_words >= SHARED_WORDS:
        return True
    if shared_words < SHARED_WORDS / 2:
        return False
    return any(found.identity >= KIND_IDENTITY for found in align_copies(chain, longer))


def kind_numbers(chains: Sequence[Chain]) -> dict[int, int]:
    """For each chain's index, a number that the copies of one protein share."""
    return {chain.index: number for number, kind in enumerate(sort_into_kinds(chains)) for chain in kind}


def chain_contacts(protein: Protein) -> Ints:
    """The (chains, chains) numbers of Cα contacts between different chains."""
    if "chain contacts" not in protein.memo:
        count = len(protein.chains)
        pairs = _close_pairs(protein.ca, protein.chain) if count > 1 else np.zeros((0, 2), dtype=int)
        protein.memo["chain contacts"] = _counted(protein.chain[pairs], count)
    return protein.memo["chain contacts"]


def may_be_bound(protein: Protein) -> Bools:
    """For each two chains, False if the header puts them into different assemblies, the first of each counting."""
    labels = [protein.keys[chain.residues[0]].chain for chain in protein.chains]
    if protein.is_assembly or not protein.header.complexes:
        return np.ones((len(labels), len(labels)), dtype=bool)
    holds = np.array([[label in own for label in labels] for own in protein.header.complexes])
    may_join = holds[holds.argmax(axis=0)] | ~holds.any(axis=0)
    return may_join | may_join.T


def bound_contacts(protein: Protein) -> Ints:
    """`chain_contacts`, without those that the header leaves to the crystal's packing."""
    return chain_contacts(protein) * may_be_bound(protein)


def is_large(contacts: Ints, residues: Ints) -> Bools:
    """Whether this many contacts bind a partner of so many residues, rather than pack against it."""
    return contacts >= np.clip(CONTACTS_PER_RESIDUE * residues, LARGE_INTERFACE / 6, LARGE_INTERFACE)


def is_shared_interface(in_a: Ints, in_b: Ints, shared: Ints) -> Bools:
    """Whether both structures have an interface, given the contacts in each and those in both."""
    return (shared >= MIN_SHARED_CONTACTS) & (shared >= MIN_SHARED_FRACTION * np.minimum(in_a, in_b))


def merged_chains(protein: Protein, chains: Sequence[Chain]) -> list[Chain]:
    """The chains with a break whose label holds several copies of a protein, so that a break may end a subunit."""
    by_label = defaultdict(list)
    for chain in chains:
        key = protein.keys[chain.residues[0]]
        by_label[chain.name if protein.is_assembly else (key.chain, key.segment)].append(chain)
    merged = []
    for members in by_label.values():
        if broken := [chain for chain in members if has_break(chain)]:
            sequence = "".join(chain.sequence for chain in members)
            if len(words(sequence)) < DISTINCT_WORDS * len(sequence):
                merged += broken
    return merged


def sharing_chains(matches: Sequence[Match]) -> list[list[Match]]:
    """The matches in groups that a common chain holds together."""
    in_a, in_b = np.array([match.a.index for match in matches]), np.array([match.b.index for match in matches])
    if len(set(in_a.tolist())) == len(set(in_b.tolist())) == len(matches):
        return [[match] for match in matches]
    return [[matches[k] for k in group] for group in components((in_a[:, None] == in_a) | (in_b[:, None] == in_b))]


def components(is_joined: Bools) -> list[list[int]]:
    """The connected groups of a symmetric matrix."""
    count, label = connected_components(is_joined, directed=False)
    return [np.flatnonzero(label == number).tolist() for number in range(count)]


def joint_rmsd(matches: Sequence[Match]) -> float:
    """The RMSD in Å of all their pairs, with one superposition."""
    return rmsd(np.concatenate([match.ca_a for match in matches]), np.concatenate([match.ca_b for match in matches]))


def contacts_between(subunits: Sequence[Sequence[Match]]) -> tuple[Ints, Ints, Ints]:
    """Contacts between the paired residues of every two subunits: in the first structure, the second, and both."""
    owner = np.repeat(np.arange(len(subunits)), [sum(map(len, subunit)) for subunit in subunits])
    ca_a = np.concatenate([match.ca_a for subunit in subunits for match in subunit])
    ca_b = np.concatenate([match.ca_b for subunit in subunits for match in subunit])
    in_a, in_b = _close_pairs(ca_a, owner), _close_pairs(ca_b, owner)
    shared = in_a[distances(ca_b[in_a[:, 0]], ca_b[in_a[:, 1]]) <= CONTACT_DISTANCE]
    return (
        _counted(owner[in_a], len(subunits)),
        _counted(owner[in_b], len(subunits)),
        _counted(owner[shared], len(subunits)),
    )


def _close_pairs(ca: Floats, owner: Ints) -> Ints:
    pairs = cKDTree(ca).query_pairs(CONTACT_DISTANCE, output_type="ndarray")
    return pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]


def _counted(owners: Ints, count: int) -> Ints:
    counts = np.zeros((count, count), dtype=np.int32)
    np.add.at(counts, (owners[:, 0], owners[:, 1]), 1)
    return counts + counts.T

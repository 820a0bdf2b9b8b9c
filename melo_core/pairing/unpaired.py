"""What has no partner, and how much of each structure the pairs cover."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Ints, runs
from ..structure import Chain, Protein
from . import folds
from .copies import bound_contacts, components, is_large, kind_numbers, label_order, sort_into_kinds
from .letters import LONGEST_LOOP
from .matches import LikeFold, Match, PairedStructures, Unpaired

MOST_FOLD_TRIALS = 6  # alignments spent on naming leftover chains of like fold, the likeliest first
LONGEST_NAMED_FOLD = 1000  # residues; TM-align takes seconds beyond


class _SpareChain(NamedTuple):
    """A chain without a partner."""

    chain: Chain
    kind: str  # as in `Unpaired`
    copy: int  # the compared copy that it touches most


def left_over(
    side: str, protein: Protein, copies: list[list[Match]], unplaced: list[Ints], is_mapped: bool
) -> tuple[list[int], list[Unpaired]]:
    """For the structure on `side`: the residues that each copy's coverage counts, and all that has no partner."""
    totals = [0] * len(copies)
    copy_of = {}  # by the index of a chain
    parts = []
    for number, matches in enumerate(copies):
        for match in matches:
            part, rows = (match.a, match.rows_a) if side == "a" else (match.b, match.rows_b)
            totals[number] += len(part)
            copy_of[part.index] = number
            parts.append((part, rows))
    left: list[Unpaired] = []
    if unplaced or any(len(part) - len(rows) > LONGEST_LOOP for part, rows in parts):
        is_free, is_fragment = protein.selected.copy(), np.zeros(len(protein), dtype=bool)
        for part, rows in parts:
            is_free[part.residues[rows]] = False
        for fragment in unplaced:
            is_fragment[fragment] = True
        for chain in protein.selected_chains:
            if chain.index in copy_of:
                left += _unpaired_parts(side, chain, is_free[chain.residues], is_fragment[chain.residues])
    spare = [chain for chain in protein.selected_chains if chain.index not in copy_of]
    for chain, kind, copy in _spare_chains(protein, sorted(spare, key=label_order), copy_of):
        left.append(Unpaired(side, kind, chain.name, chain.residues))
        if kind != "crystal copy" and not is_mapped:
            totals[copy] += len(chain)
    return totals, left


def _unpaired_parts(side: str, chain: Chain, is_free: Bools, is_fragment: Bools) -> Iterator[Unpaired]:
    if np.any(is_free & is_fragment):
        yield Unpaired(side, "fragments", chain.name, chain.residues[is_free & is_fragment])
    free = np.flatnonzero(is_free & ~is_fragment)
    stretches = [free[run] for run in runs(free - np.arange(len(free)))]
    if 2 * len(free) > len(chain) and len(stretches) > 2:  # all that surrounds a pocket is one
        stretches = [free]
    for rows in stretches:
        if len(rows) > LONGEST_LOOP:
            yield Unpaired(side, "stretch", chain.name, chain.residues[rows])


def _spare_chains(protein: Protein, spare: list[Chain], copy_of: dict[int, int]) -> list[_SpareChain]:
    """Tell the chains that belong to a compared complex from further copies in the crystal."""
    if not spare:
        return []
    contacts, kind_of = bound_contacts(protein), kind_numbers(protein.selected_chains)
    indices, lengths = [chain.index for chain in spare], np.array([len(chain) for chain in spare])
    kinds = np.array([kind_of[index] for index in indices])
    is_copy = np.isin(kinds, [kind_of[index] for index in copy_of])
    with_copies = np.zeros((max(copy_of.values()) + 1, len(spare)), dtype=int)  # contacts with each compared copy
    np.add.at(with_copies, list(copy_of.values()), contacts[np.ix_(list(copy_of), indices)])
    among = contacts[np.ix_(indices, indices)]
    is_joined = is_large(among, np.minimum.outer(lengths, lengths))
    # Another protein, or a copy of one that a further complex needs, goes with the chain that it touches most.
    with_other_kinds = np.where(kinds[:, None] != kinds, among, 0)
    for number in np.flatnonzero(with_other_kinds.max(axis=1) > with_copies.max(axis=0)).tolist():
        is_joined[number, with_other_kinds[number].argmax()] = True

    def is_bound(cluster: list[int]) -> bool:
        most = with_copies[:, cluster].sum(axis=1).max()
        return bool(protein.is_assembly or not is_copy[cluster].any() or is_large(most, lengths[cluster].sum()))

    def nearest_copy(cluster: list[int]) -> int:
        return int(with_copies[:, cluster].sum(axis=1).argmax())

    found, waiting = {}, components(is_joined)
    while bound := [(cluster, nearest_copy(cluster)) for cluster in waiting if is_bound(cluster)]:
        for cluster, copy in bound:
            with_copies[copy] += among[cluster].sum(axis=0)  # what joins the complex may bind more
            for number in cluster:
                found[number] = _SpareChain(spare[number], "copy" if is_copy[number] else "subunit", copy)
        waiting = [cluster for cluster in waiting if cluster[0] not in found]
    for cluster in waiting:
        for number in cluster:
            found[number] = _SpareChain(spare[number], "crystal copy", nearest_copy(cluster))
    return [found[number] for number in range(len(spare))]


def like_folds(paired: PairedStructures) -> Iterator[LikeFold]:
    """Leftover chains that are different proteins of one fold. Without TM-align, none is named."""
    spare_a, spare_b = _spare_proteins(paired.a, "a", paired), _spare_proteins(paired.b, "b", paired)
    trials = [
        (a, b) for a in spare_a for b in spare_b if folds.may_share_fold(a, b) and folds.can_align_structures(a, b)
    ]
    trials.sort(key=lambda pair: abs(np.log(len(pair[0]) / len(pair[1]))))
    scores = {(a, b): folds.align_structures(a, b).score for a, b in trials[:MOST_FOLD_TRIALS]}
    named_a, named_b = set(), set()
    for a, b in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[a, b] >= folds.SAME_FOLD and a not in named_a and b not in named_b:
            named_a.add(a)
            named_b.add(b)
            yield LikeFold(a.name, b.name, scores[a, b], f"{a.name}:{b.name}")


def _spare_proteins(protein: Protein, side: str, paired: PairedStructures) -> list[Chain]:
    """One chain of each kind that belongs to the complex and has no partner."""
    names = {left.chain for left in paired.unpaired if left.side == side and left.kind in ("subunit", "copy")}
    chains = [chain for chain in protein.selected_chains if chain.name in names and len(chain) <= LONGEST_NAMED_FOLD]
    return [kind[0] for kind in sort_into_kinds(chains)]

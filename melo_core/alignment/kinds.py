"""Sorts chains into kinds, the copies of one protein, and finds which kinds of two structures correspond."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..protein import Chain
from ..protein.names import words
from .match import Match
from .sequence import align_sequences, are_related, is_same_family
from .structure import align_structures

SHARED_WORDS = 0.8  # of the shorter chain's, for two chains of one kind; about 95% identity
SAME_FOLD = 0.5  # TM-score (Xu and Zhang 2010)
SHORTEST_DOMAIN = 30  # residues; any two helices reach that TM-score


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Any of `chains_a` may pair with any of `chains_b`. `match` aligns the longest of each."""

    chains_a: list[Chain]
    chains_b: list[Chain]
    match: Match


def sort_into_kinds(chains: Sequence[Chain]) -> list[list[Chain]]:
    """Chains of near-identical sequence, each kind with its longest chain first."""
    kinds: list[tuple[set[str], list[Chain]]] = []
    for chain in sorted(chains, key=len, reverse=True):
        own = words(chain.sequence)
        members = next((kind for known, kind in kinds if len(own & known) >= SHARED_WORDS * len(own)), None)
        if members is None:
            kinds.append((own, [chain]))
        else:
            members.append(chain)
    return [members for _, members in kinds]


def by_sequence(chains_a: Sequence[Chain], chains_b: Sequence[Chain]) -> list[Correspondence]:
    """Kinds whose sequences are alike beyond chance, so that the total score is highest."""
    kinds_a, kinds_b = sort_into_kinds(chains_a), sort_into_kinds(chains_b)
    candidates = [
        Correspondence(a, b, align_sequences(a[0], b[0])) for a in kinds_a for b in kinds_b if are_related(a[0], b[0])
    ]
    return _best(candidates)


def by_structure(chains_a: Sequence[Chain], chains_b: Sequence[Chain]) -> list[Correspondence]:
    """Kinds that share a fold, so that the total TM-score is highest."""
    candidates = [
        Correspondence(a, b, match)
        for a in sort_into_kinds(chains_a)
        for b in sort_into_kinds(chains_b)
        if min(len(a[0]), len(b[0])) >= max(SHORTEST_DOMAIN, max(len(a[0]), len(b[0])) / 2)
        and (match := align_structures(a[0], b[0])).score >= SAME_FOLD
    ]
    return _best(candidates)


def same_proteins(chains_a: Sequence[Chain], chains_b: Sequence[Chain]) -> list[Correspondence]:
    """The correspondences by sequence that are close enough to count as one protein."""
    return [found for found in by_sequence(chains_a, chains_b) if is_same_family(found.match)]


def _best(candidates: list[Correspondence]) -> list[Correspondence]:
    """The candidates that the best one-to-one assignment of chains uses."""
    if len(candidates) < 2:
        return candidates
    rows = {chain: row for row, chain in enumerate({c: 0 for found in candidates for c in found.chains_a})}
    columns = {chain: column for column, chain in enumerate({c: 0 for found in candidates for c in found.chains_b})}
    owner = np.full((len(rows), len(columns)), -1)
    for index, found in enumerate(candidates):
        owner[np.ix_([rows[c] for c in found.chains_a], [columns[c] for c in found.chains_b])] = index
    scores = np.array([*(found.match.score for found in candidates), 0.0])
    used = owner[linear_sum_assignment(scores[owner], maximize=True)]
    return [candidates[index] for index in np.unique(used[used >= 0])]

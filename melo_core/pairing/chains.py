"""Sorts chains into kinds, the copies of one protein, and finds which kinds of two structures correspond.

Among identical chains, finds the assignment that best keeps the complex's geometry.

One anchor chain is tried on each of its possible partners. Each try superposes the complexes, and the other
chains then go to their nearest partners. A 60-mer takes 60 tries, not 60 factorial.

Pairs a chain that is whole in one structure with all its pieces in the other, as after cleavage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..geometry import Transform, rmsd, superpose
from ..structure import Chain
from ..structure.names import words
from .residues import Match, align_sequences, align_structures, are_related, is_same_family, pair_residues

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


LANDMARKS = 48  # residues that stand for a chain
ELSEWHERE = 15.0  # Å; chains much farther apart are equally out of place, so packing decides little
INCOMPLETE_COST = 0.5  # for leaving a chain's residues unpaired, against 1 for a chain out of place
FORBIDDEN = 1e6
REFITS = 4
CLEARLY_BETTER = 0.9  # of the cost; nearer ties, which symmetry makes, go by label


@dataclass(frozen=True, eq=False)
class ChainPair:
    a: Chain
    b: Chain
    kind: Correspondence


@dataclass(frozen=True, eq=False)
class _Block:
    """The landmarks (chains, points, 3) of one correspondence, and its place in the cost matrix."""

    kind: Correspondence
    rows: Ints
    columns: Ints
    marks_a: Floats
    marks_b: Floats
    base_cost: Floats


class Assigner:
    """Assigns the chains of the given correspondences."""

    def __init__(self, kinds: list[Correspondence]) -> None:
        self._a = sorted({chain for kind in kinds for chain in kind.chains_a}, key=lambda chain: chain.index)
        self._b = sorted({chain for kind in kinds for chain in kind.chains_b}, key=lambda chain: chain.index)
        self._blocks = [self._block(kind) for kind in kinds]

    def best(self, taken: list[ChainPair]) -> list[ChainPair]:
        """The best assignment of the chains that are not `taken`, with the anchor's pair first."""
        free = np.outer(
            [all(pair.a is not chain for pair in taken) for chain in self._a],
            [all(pair.b is not chain for pair in taken) for chain in self._b],
        )
        best: list[tuple[_Block, int, int]] = []
        lowest = np.inf
        for anchor in sorted(self._anchors(free), key=_by_label):
            cost, pairs = self._grown(anchor, free)
            if cost < CLEARLY_BETTER * lowest:
                lowest, best = cost, pairs
        return self._named(best)

    def nearest(self, fit: Transform) -> list[ChainPair]:
        """The best assignment with the first structure moved by `fit`."""
        return self._named(self._assigned(fit, np.ones((len(self._a), len(self._b)), dtype=bool))[1])

    def _named(self, pairs: list[tuple[_Block, int, int]]) -> list[ChainPair]:
        return [ChainPair(block.kind.chains_a[i], block.kind.chains_b[j], block.kind) for block, i, j in pairs]

    def _block(self, kind: Correspondence) -> _Block:
        marks_a, marks_b = _landmarks(kind)
        lengths = np.minimum.outer([len(chain) for chain in kind.chains_a], [len(chain) for chain in kind.chains_b])
        return _Block(
            kind,
            rows=np.array([self._a.index(chain) for chain in kind.chains_a]),
            columns=np.array([self._b.index(chain) for chain in kind.chains_b]),
            marks_a=marks_a,
            marks_b=marks_b,
            base_cost=INCOMPLETE_COST * np.maximum(0.9 - lengths / lengths.max(), 0),
        )

    def _anchors(self, free: np.ndarray) -> list[tuple[_Block, int, int]]:
        """One chain of the largest protein, from the side where all get a partner, with each candidate."""
        for block in sorted(self._blocks, key=lambda block: -len(block.kind.match)):
            open_pairs = free[np.ix_(block.rows, block.columns)]
            rows, columns = (
                sorted(np.flatnonzero(open_pairs.any(axis=axis)).tolist(), key=order.__getitem__)
                for axis, order in ((1, block.rows), (0, block.columns))
            )
            if rows and len(rows) <= len(columns):
                return [(block, rows[0], column) for column in columns]
            if columns:
                return [(block, row, columns[0]) for row in rows]
        return []

    def _grown(self, anchor: tuple[_Block, int, int], free: np.ndarray) -> tuple[float, list]:
        anchor_block, row, column = anchor
        others = free.copy()
        others[anchor_block.rows[row]] = others[:, anchor_block.columns[column]] = False
        others[anchor_block.rows[row], anchor_block.columns[column]] = True
        placed = [anchor]
        centre = anchor_block.marks_a[row, 0]
        for refit in range(REFITS):
            fit = superpose(
                np.concatenate([block.marks_a[i] for block, i, _ in placed]),
                np.concatenate([block.marks_b[j] for block, _, j in placed]),
            )
            costs, pairs = self._assigned(fit, others)
            near = [pair for pair, cost in zip(pairs, costs, strict=True) if cost < 0.5 and pair != anchor]
            # A tilted fit puts far chains on wrong partners, so the fit spreads outwards from the anchor.
            near.sort(key=lambda pair: math.dist(pair[0].marks_a[pair[1], 0], centre))
            near = [anchor, *near][: 4 ** (refit + 1)]
            if near == placed:
                break
            placed = near
        return float(costs.sum()), [anchor, *(pair for pair in pairs if pair != anchor)]

    def _assigned(self, fit: Transform, free: np.ndarray) -> tuple[Floats, list[tuple[_Block, int, int]]]:
        cost = np.full(free.shape, FORBIDDEN)
        preference = np.zeros(free.shape)
        owner = np.zeros(free.shape, dtype=int)
        for index, block in enumerate(self._blocks):
            moved, fixed = (marks.reshape(len(marks), -1) for marks in (fit.apply(block.marks_a), block.marks_b))
            deviation = cdist(moved, fixed) / np.sqrt(block.marks_a.shape[1])
            cells = np.ix_(block.rows, block.columns)
            cost[cells] = deviation / (deviation + ELSEWHERE) + block.base_cost
            preference[cells] = block.kind.match.score  # a closer sequence outweighs geometry
            owner[cells] = index
        cost[~free] = FORBIDDEN
        rows, columns = linear_sum_assignment(cost - preference * free)
        allowed = cost[rows, columns] < FORBIDDEN
        rows, columns = rows[allowed], columns[allowed]
        pairs = []
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            block = self._blocks[owner[row, column]]
            pairs.append((block, block.rows.tolist().index(row), block.columns.tolist().index(column)))
        return cost[rows, columns], pairs


def _by_label(pair: tuple[_Block, int, int]) -> tuple[bool, int, str, str]:
    """Like-named chains first, then in the order of the alphabet, which the order of a file may not be."""
    block, row, column = pair
    name_a, name_b = block.kind.chains_a[row].name, block.kind.chains_b[column].name
    return name_a != name_b, len(name_a) + len(name_b), name_a, name_b


def _landmarks(kind: Correspondence) -> tuple[Floats, Floats]:
    """Cα positions of equivalent residues in every chain; where possible, ones that all chains resolve."""
    sides = [(kind.chains_a, kind.match.rows_a), (kind.chains_b, kind.match.rows_b)]
    copies = [[pair_residues(chains[0], chain) for chain in chains] for chains, _ in sides]
    everywhere = np.logical_and.reduce(
        [np.isin(rows, copy.rows_a) for (_, rows), side in zip(sides, copies, strict=True) for copy in side]
    )
    usable = np.flatnonzero(everywhere) if everywhere.sum() >= LANDMARKS / 4 else np.arange(len(kind.match))
    chosen = usable[np.linspace(0, len(usable) - 1, min(LANDMARKS, len(usable))).astype(int)]
    marks_a, marks_b = (
        np.array([copy.b.ca[_nearest_rows(rows[chosen], copy.rows_a, copy.rows_b)] for copy in side])
        for (_, rows), side in zip(sides, copies, strict=True)
    )
    return marks_a, marks_b


def _nearest_rows(wanted: Ints, known: Ints, partners: Ints) -> Ints:
    return np.interp(wanted, known, partners).round().astype(int) if len(known) else np.zeros_like(wanted)


MIN_COVERAGE = 0.8  # of a piece, by residues of the whole chain that are still unpaired


def add_pieces(groups: list[list[Match]], spare_a: Sequence[Chain], spare_b: Sequence[Chain]) -> None:
    """Add each spare chain that continues an already paired chain to that chain's group."""
    for spare, is_first in ((spare_a, True), (spare_b, False)):
        for piece in sorted(spare, key=len, reverse=True):
            fits = [
                (misfit, match, group)
                for group in groups
                for misfit, match in _places(piece, group if is_first else [m.swapped() for m in group])
            ]
            if fits:
                _, match, group = min(fits, key=lambda fit: fit[0])
                group.append(match if is_first else match.swapped())


def _places(piece: Chain, matches: list[Match]) -> list[tuple[float, Match]]:
    """Where `piece` fits on the second chains of `matches`, with the RMSD of the joined chain."""
    places = []
    for whole in dict.fromkeys(match.b for match in matches):
        siblings = [match for match in matches if match.b is whole]
        free = np.setdiff1d(np.arange(len(whole)), np.concatenate([match.rows_b for match in siblings]))
        if len(free) < MIN_COVERAGE * len(piece) or not are_related(piece, whole.take(free)):
            continue
        found = align_sequences(piece, whole.take(free))
        if is_same_family(found) and len(found) >= MIN_COVERAGE * len(piece):
            match = Match(piece, whole, found.rows_a, free[found.rows_b], "sequence", True, found.score)
            joined = [*siblings, match]
            misfit = rmsd(np.concatenate([m.ca_a for m in joined]), np.concatenate([m.ca_b for m in joined]))
            places.append((misfit, match))
    return places

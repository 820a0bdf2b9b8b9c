"""Which kinds of unpaired stretches match, and which of those matches go first."""

from dataclasses import dataclass

import numpy as np

from ..base import progress
from ..base.arrays import Ints
from ..structure import Chain
from ..structure.names import words
from .alignment import TIE, Aligner, Alignment
from .copies import sort_into_kinds
from .letters import SAME_PROTEIN, SHORTEST_OVERLAP, is_tag, lacks_sequence
from .matches import MIN_PAIRS
from .selection import Selection
from .sequences import align_copies

SHORTEST_STRETCH = 20  # residues; a shorter part of a chain is placed by geometry, since motifs recur
MOST_OF_PEPTIDE = 0.75  # of a whole chain, which makes a match however short
MOST_OF_PROTEIN = 0.8  # of both chains, for a match that leaves nothing to look for
LIKE_LENGTH = 0.6  # of the longest chain, for another to be assigned along with it
OTHER_PROTEIN = 0.8  # identity; under it, a match is of a homologue

Kind = list[Chain]  # stretches of one sequence, the longest first


@dataclass(frozen=True, eq=False)
class Candidate:
    """Any of the stretches `a` may pair with any of `b`. `alignment` is of the first of each."""

    a: Kind
    b: Kind
    alignment: Alignment
    is_second_best: bool  # a homologue, where one of the chains has met its own protein


def identify(a: Chain, b: Chain) -> tuple[int, ...]:
    """A key for two stretches that holds from round to round."""
    return int(a.residues[0]), len(a), int(b.residues[0]), len(b)


def best_candidates(
    a: Selection, b: Selection, aligner: Aligner, whole_only: bool, failed: set[tuple[int, ...]]
) -> list[Candidate]:
    """The best matches among what is still unpaired, apart from those that `failed` in an earlier round."""
    stretches_a, stretches_b = a.free_stretches(whole_only), b.free_stretches(whole_only)
    if not (stretches_a and stretches_b):
        return []
    kinds_a, kinds_b = _kinds(stretches_a), _kinds(stretches_b)
    pairs = [(one, other) for one in kinds_a for other in kinds_b if identify(one[0], other[0]) not in failed]
    pairs = [(one, other) for one, other in pairs if min(len(one[0]), len(other[0])) >= _fewest(a, b, one, other)]
    if len(pairs) > 1:
        pairs = _worth_aligning(pairs)
    found = []
    for kind_a, kind_b in pairs:
        progress.step("Aligning sequences")
        for alignment in aligner(kind_a[0], kind_b[0]):
            if not _is_match(a, b, kind_a, kind_b, alignment):
                continue
            found.append((kind_a, kind_b, alignment))
            if alignment.related and alignment.identity >= SAME_PROTEIN and len(alignment) >= SHORTEST_OVERLAP:
                a.with_own_protein.update(stretch.index for stretch in kind_a)
                b.with_own_protein.update(stretch.index for stretch in kind_b)
    candidates = []
    for kind_a, kind_b, alignment in found:
        has_better = kind_a[0].index in a.with_own_protein or kind_b[0].index in b.with_own_protein
        candidates.append(Candidate(kind_a, kind_b, alignment, has_better and alignment.identity < OTHER_PROTEIN))
    return _best([one for one in candidates if not one.is_second_best] or candidates)


def _kinds(stretches: list[Chain]) -> list[Kind]:
    return [stretches] if len(stretches) == 1 else sort_into_kinds(stretches, LIKE_LENGTH)


def _fewest(a: Selection, b: Selection, kind_a: Kind, kind_b: Kind) -> float:
    """The pairs that make a match: a stretch of some length, or most of a whole chain."""
    whole = [len(kind[0]) for own, kind in ((a, kind_a), (b, kind_b)) if own.is_whole(kind[0])]
    if len(whole) == 2:
        return 0
    return min([SHORTEST_STRETCH, *(MOST_OF_PEPTIDE * length for length in whole)])


def _is_match(a: Selection, b: Selection, kind_a: Kind, kind_b: Kind, alignment: Alignment) -> bool:
    if len(alignment) < max(MIN_PAIRS, _fewest(a, b, kind_a, kind_b)):
        return False
    if len(alignment) >= SHORTEST_OVERLAP or (a.is_whole(kind_a[0]) and b.is_whole(kind_b[0])):
        return True
    matched = kind_a[0].take(alignment.rows_a)
    return not (is_tag(matched.sequence) or lacks_sequence(matched))


def _worth_aligning(pairs: list[tuple[Kind, Kind]]) -> list[tuple[Kind, Kind]]:
    """Spare a protein that both structures hold whole the alignments with other proteins, for this round."""
    firsts = [(a[0], b[0]) for a, b in pairs]
    words_of = {one: words(one.sequence) for one in set().union(*firsts) if not lacks_sequence(one)}
    alike, matched_a, matched_b = set(), set(), set()
    for a, b in firsts:
        if a not in words_of or b not in words_of:
            continue
        if 2 * len(words_of[a] & words_of[b]) >= min(len(words_of[a]), len(words_of[b])):
            alike.add((a, b))
            if any(len(found) >= MOST_OF_PROTEIN * max(len(a), len(b)) for found in align_copies(a, b)):
                matched_a.add(a)
                matched_b.add(b)
    return [(a, b) for a, b in pairs if (a[0], b[0]) in alike or not (a[0] in matched_a or b[0] in matched_b)]


def _best(candidates: list[Candidate]) -> list[Candidate]:
    """The best candidate of each kind of stretch, and those that tie with it for the same residues."""
    best_of_a: dict[Chain, Candidate] = {}
    best_of_b: dict[Chain, Candidate] = {}
    chosen = []
    for one in sorted(candidates, key=_strength, reverse=True):
        best_a, best_b = best_of_a.setdefault(one.a[0], one), best_of_b.setdefault(one.b[0], one)
        ties_in_a = _ties(one, best_a, one.alignment.rows_a, best_a.alignment.rows_a)
        if ties_in_a and _ties(one, best_b, one.alignment.rows_b, best_b.alignment.rows_b):
            chosen.append(one)
    return chosen


def _strength(candidate: Candidate) -> float:
    """A trusted score grows with the length, and a TM-score does not."""
    alignment = candidate.alignment
    return alignment.score if alignment.is_trusted else alignment.score * len(alignment)


def _ties(one: Candidate, best: Candidate, rows: Ints, best_rows: Ints) -> bool:
    if one.a is best.a and one.b is best.b:  # itself, or another place among repeats
        return True
    shared = np.intersect1d(rows, best_rows)
    return one.alignment.score >= TIE * best.alignment.score and 2 * len(shared) > len(rows)

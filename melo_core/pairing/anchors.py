"""Finds the anchors of an alignment: its stretches without gaps that match beyond chance."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, runs
from .letters import (
    CHANCE_IDENTITY,
    UNKNOWN,
    UNRESOLVED,
    agreement,
    is_tag,
    known_pairs,
    resolved,
    resolved_only,
    similarity,
)

MISMATCH = -3  # against 1 for an identical pair, in the search for stretches of one protein
SHORTEST_WORD = 4  # identical letters that can be an anchor within a gap
# Expected number of such words by chance. Few places lie at the end of a fragment, so more is allowed there.
RARE, RARE_AT_END = 1e-5, 0.005


class Limits(NamedTuple):
    """What makes an anchor under one way of scoring."""

    score: int  # two random domains reach it about once in a hundred times
    fall: int  # in score, which ends the anchor
    overhang: int  # residues that can score by chance on the far side of a break


EXACT, SIMILAR = Limits(7, 12, 4), Limits(40, 25, 10)


class Anchor(NamedTuple):
    """Its start in each text, and its length, which may span unresolved residues."""

    a: int
    b: int
    length: int


class Gap(NamedTuple):
    """What lies before, between or after anchors, in each text."""

    in_a: slice
    in_b: slice
    follows_anchor: bool
    precedes_anchor: bool

    @property
    def is_inner(self) -> bool:
        return self.follows_anchor and self.precedes_anchor


def exact_anchors(partner: Ints, a: str, b: str) -> list[Anchor]:
    """The anchors of one protein, with a few mutations."""
    return list(_anchors(partner, a, b, np.where(agreement(partner, a, b), 1, MISMATCH), EXACT))


def similar_anchors(partner: Ints, a: str, b: str) -> list[Anchor]:
    """The anchors of homologues."""
    return list(_anchors(partner, a, b, similarity(partner, a, b), SIMILAR))


def with_identical_words(anchors: list[Anchor], a: str, b: str) -> list[Anchor]:
    """Add the identical stretches between the anchors, which did not repay the cost of the gaps around them."""
    words = [word for gap in gaps(anchors, a, b) for word in _identical_words(a, b, gap.in_a, gap.in_b)]
    return sorted(anchors + words)


def gaps(anchors: list[Anchor], a: str, b: str) -> list[Gap]:
    start, end = Anchor(0, 0, 0), Anchor(len(a), len(b), 0)
    found = []
    for before, after in pairwise([start, *anchors, end]):
        in_a, in_b = slice(before.a + before.length, after.a), slice(before.b + before.length, after.b)
        found.append(Gap(in_a, in_b, before is not start, after is not end))
    return found


def as_alignment(anchors: list[Anchor], a: str, b: str) -> Ints:
    """The pairs of the anchors alone."""
    partner = np.full(len(a), -1)
    for anchor in anchors:
        partner[anchor.a : anchor.a + anchor.length] = anchor.b + np.arange(anchor.length)
    return resolved_only(partner, a, b)


def peaks(scores: list[float], least: float, fall: float) -> Iterator[tuple[int, int]]:
    """The first and last index of each stretch that sums to `least` or more, and holds no such `fall`.

    >>> list(peaks([-3, 1, 1, 1, -3, -3, 1, 1, 1, 1], least=3, fall=12))
    [(1, 3), (6, 9)]
    """
    first = 0
    while first < len(scores):
        total, best, last = 0.0, 0.0, first
        for index in range(first, len(scores)):
            total += scores[index]
            if total > best:
                best, last = total, index
            elif total <= max(0, best - fall):
                break
        if best >= least:
            yield first, last
        # Nothing within a stretch that stayed too low, and is used up, can reach higher.
        first = index + 1 if best < least and total <= 0 else last + 1


def _anchors(partner: Ints, a: str, b: str, scores: Floats | Ints, limits: Limits) -> Iterator[Anchor]:
    """The highest-scoring stretches of each diagonal. `scores` has an entry for each pair of known letters."""
    paired = known_pairs(partner, a, b)
    has_breaks = UNRESOLVED in a or UNRESOLVED in b
    for diagonal in runs(partner[paired] - paired):
        for first, last in peaks(scores[diagonal].tolist(), limits.score, limits.fall):
            rows = paired[diagonal][first : last + 1]
            if has_breaks:
                rows = _without_overhang(rows, partner, a, b, 1, limits.overhang)
                rows = np.flip(_without_overhang(np.flip(rows), partner, a, b, -1, limits.overhang))
            yield Anchor(int(rows[0]), int(partner[rows[0]]), int(rows[-1] - rows[0]) + 1)


def _without_overhang(rows: Ints, partner: Ints, a: str, b: str, step: int, longest: int) -> Ints:
    """Cut off last rows that reach over a break into a fragment that goes on elsewhere: they agree by chance.

    `step` is 1 where the rows ascend, and -1 where they descend.
    """
    for overhang in range(1, min(longest + 1, len(rows))):
        around = rows[[-overhang - 1, -overhang, -1]]
        for text, (before, after, last) in ((a, around), (b, partner[around])):
            goes_on = 0 <= last + step < len(text) and text[last + step] != UNRESOLVED
            if goes_on and UNRESOLVED in text[min(before, after) : max(before, after)]:
                return _without_overhang(rows[:-overhang], partner, a, b, step, longest)
    return rows


def _identical_words(a: str, b: str, in_a: slice, in_b: slice) -> list[Anchor]:
    """The longest identical stretch of the two slices if it is rare, and likewise those before and after it."""
    count_a, count_b = resolved(a[in_a]), resolved(b[in_b])
    if not (count_a and count_b):
        return []
    blanks = str.maketrans(UNRESOLVED + UNKNOWN, "..")  # on one side only, so that they match nothing
    i, j, length = SequenceMatcher(None, a[in_a].translate(blanks), b[in_b], autojunk=False).find_longest_match()
    i, j = in_a.start + i, in_b.start + j
    by_chance = (count_a - length + 1) * (count_b - length + 1) * CHANCE_IDENTITY**length
    limit = RARE_AT_END if _ends_fragment(a, i, length) or _ends_fragment(b, j, length) else RARE
    if length < SHORTEST_WORD or by_chance >= limit or is_tag(a[i : i + length]):
        return []
    before = _identical_words(a, b, slice(in_a.start, i), slice(in_b.start, j))
    after = _identical_words(a, b, slice(i + length, in_a.stop), slice(j + length, in_b.stop))
    return [*before, Anchor(i, j, length), *after]


def _ends_fragment(text: str, start: int, length: int) -> bool:
    """Whether the stretch begins or ends at a break or at an end of the chain."""
    stop = start + length
    return start == 0 or stop == len(text) or UNRESOLVED in (text[start - 1], text[stop])

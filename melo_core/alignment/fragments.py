"""Mends a sequence alignment at the ends of unbroken fragments.

A local alignment drops a mutated last residue. And where numbering misstates a missing loop, the gap
cost can outweigh a short fragment beyond it, or let a residue pair with a like letter across the loop.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from ..arrays import Ints, runs

UNRESOLVED = "*"
LOOSE_END = 3  # mismatched residues at the end of a fragment that still stay paired
SAME_PROTEIN = 0.9  # identity
SHORTEST_FRAGMENT = 3  # residues; fewer match anywhere

_FRAGMENT = re.compile(f"[^{UNRESOLVED}]{{{SHORTEST_FRAGMENT},}}")


def settle_fragments(partner: Ints, a: str, b: str, similarity: Callable[[str, str], float]) -> None:
    """Improve `partner`, the position in `b` of each letter of `a` or -1, in place."""

    def adopt(start_a: int, start_b: int, length: int, wins_ties: bool) -> None:
        """Pair a stretch without gaps, if it scores more than the pairs that it shares a residue with or crosses."""
        new_a, new_b = start_a + np.arange(length), start_b + np.arange(length)
        paired = np.flatnonzero(partner >= 0)
        before = (paired < start_a) & (partner[paired] < start_b)
        after = (paired > new_a[-1]) & (partner[paired] > new_b[-1])
        displaced = paired[~before & ~after]
        gain = sum(similarity(a[i], b[j]) for i, j in zip(new_a, new_b, strict=True))
        gain -= sum(similarity(a[i], b[partner[i]]) for i in displaced)
        if not len(displaced) or gain > 0 or (gain == 0 and wins_ties):
            partner[displaced] = -1
            partner[new_a] = new_b

    _unpair_between_gaps(partner, a, b)
    for start_a, start_b, length in _whole_matches(a, b):
        if np.any(partner[start_a : start_a + length] != start_b + np.arange(length)):
            adopt(start_a, start_b, length, wins_ties=False)

    for block in sorted(_blocks(partner, np.flatnonzero(partner >= 0)), key=len, reverse=True):
        for last, step in ((int(block[0]), -1), (int(block[-1]), 1)):
            if partner[last] >= 0 and (reach := _reach(a, b, last, int(partner[last]), step)):
                offset = 1 if step > 0 else -reach
                adopt(last + offset, partner[last] + offset, reach, wins_ties=True)


def _blocks(partner: Ints, paired: Ints) -> list[Ints]:
    """The gapless runs among `paired` that are too long to be chance."""
    blocks = (paired[run] for run in runs(partner[paired] - paired, paired - np.arange(len(paired))))
    return [block for block in blocks if len(block) > LOOSE_END]


def _unpair_between_gaps(partner: Ints, a: str, b: str) -> None:
    """Where one protein lacks part of a loop in both structures, the stubs pair only if the numbering agrees."""
    paired = np.flatnonzero(partner >= 0)
    identical = paired[np.array(list(a))[paired] == np.array(list(b))[partner[paired]]]
    if len(identical) < SAME_PROTEIN * len(paired):
        return
    for before, after in pairwise(_blocks(partner, identical)):
        stub_a, stub_b = a[before[-1] + 1 : after[0]], b[partner[before[-1]] + 1 : partner[after[0]]]
        if UNRESOLVED in stub_a and UNRESOLVED in stub_b:
            inside = np.arange(before[-1] + 1, after[0])
            differing = np.count_nonzero(partner[inside] >= 0) - np.isin(inside, identical).sum()
            if len(stub_a) != len(stub_b) or differing > 1:
                partner[inside] = -1


def _whole_matches(a: str, b: str) -> Iterator[tuple[int, int, int]]:
    """The starts and length of each fragment that occurs, letter for letter, just once in the other chain."""
    for own, other, order in ((a, b, 1), (b, a, -1)):
        for fragment in _FRAGMENT.finditer(own):
            start = other.find(fragment[0])
            if start >= 0 and start == other.rfind(fragment[0]):
                start_a, start_b = (fragment.start(), start)[::order]
                yield start_a, start_b, len(fragment[0])


def _reach(a: str, b: str, last_a: int, last_b: int, step: int) -> int:
    """How far a block may run on to the end of a fragment: over a few residues, or any number of identical ones."""
    ahead_a, ahead_b = (
        (sequence[last + 1 :] if step > 0 else sequence[:last][::-1]).partition(UNRESOLVED)[0]
        for sequence, last in ((a, last_a), (b, last_b))
    )
    reach = min(len(ahead_a), len(ahead_b))
    return reach if reach <= LOOSE_END or ahead_a[:reach] == ahead_b[:reach] else 0

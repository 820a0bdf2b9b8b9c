"""Decides which pairs of a sequence alignment rest on evidence.

Anchors are gapless stretches that match beyond chance. What lies between or beyond them pairs only if it is
a loop between bonded anchors, has a related sequence, or continues an anchor without a sequence of its own.
So a mutated loop stays paired however far it moves, and a fusion partner or a tag does not.

Sequences are texts with a placeholder for each unresolved residue. An alignment is an array `partner`, which
holds the position in `b` of each letter of `a`, or -1.
"""

import math
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs

UNRESOLVED, UNKNOWN = "*", "X"
SAME_PROTEIN = 0.9  # identity
SHORTEST_OVERLAP = 30  # residues that two constructs of one protein share; a purification tag has fewer
LONGEST_LOOP = 30  # residues; a longer insertion is a domain
LONGEST_DIVERGENT = 60  # residues of homologues that pair without a match of their own; fusion partners have more
LOOSE_END = 3  # mismatched residues at the end of a fragment that still stay paired
POCKET_FRAGMENT = 20  # residues; the mean length of unbroken fragments is less only in a cut-out
BLAST_GAPS = (12.0, 1.0)  # 11, and 1 for each residue
CHANCE_IDENTITY = 0.065  # of two random residues
RELATED_IDENTITY = 0.3  # cheap gaps bring unrelated stretches to about 0.2
RELATED_END = 15  # BLOSUM62 score of a continuation without gaps; chance gives it once in a hundred times
MISMATCH = -3  # against 1 for an identical pair, in the search for stretches of one protein

# Poly-His, FLAG, Strep, Myc and HA tags; TEV, thrombin, 3C, factor Xa sites; Gly-Ser linkers.
_TAG = re.compile("H{5,}|DDDDK|WSHPQFEK|EQKLISEEDL|YPYDVPDYA|ENLYFQ|LVPRGS|LEVLFQ|IEGRH?M|[GS]{8,}")
_FRAGMENT = re.compile(f"[^{UNRESOLVED}]+")


class Limits(NamedTuple):
    """What makes an anchor under one way of scoring."""

    score: int  # two random domains reach it about once in a hundred times
    drop: int  # the fall in score that ends it
    stray: int  # residues that can score by chance on the far side of a break


EXACT, BLOSUM = Limits(7, 12, 4), Limits(40, 25, 10)


class Anchor(NamedTuple):
    """A stretch without gaps, which may span unresolved residues."""

    a: int
    b: int
    length: int


def codes(text: str) -> Ints:
    """The letters as numbers."""
    return np.frombuffer(text.encode(), np.uint8)


@cache
def blosum() -> Any:
    """BLOSUM62, in which an unresolved or unknown residue scores nothing."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    for letter in matrix.alphabet:
        for blank in (UNRESOLVED, UNKNOWN):
            matrix[blank, letter] = matrix[letter, blank] = 0
    return matrix


def is_tag(sequence: str) -> bool:
    """Whether a stretch is a purification tag or a linker, which unrelated constructs share."""
    return len(sequence) < SHORTEST_OVERLAP and _TAG.search(sequence) is not None


def is_fragmented(text: str) -> bool:
    """Whether this is a cut-out of short fragments, such as a pocket."""
    lengths = [len(fragment) for fragment in _FRAGMENT.findall(text)]
    return len(lengths) > 1 and sum(lengths) < POCKET_FRAGMENT * len(lengths)


def resolved(text: str) -> int:
    """The number of residues, without placeholders."""
    return len(text) - text.count(UNRESOLVED)


def resolved_only(partner: Ints, a: str, b: str) -> Ints:
    """The alignment without the pairs that hold a placeholder."""
    return np.where((codes(a) == ord(UNRESOLVED)) | (codes(b)[partner] == ord(UNRESOLVED)), -1, partner)


def agreement(partner: Ints, a: str, b: str) -> Bools:
    """For each pair of known letters, whether they are the same."""
    paired = _known_pairs(partner, a, b)
    return codes(a)[paired] == codes(b)[partner[paired]]


def sameness(partner: Ints, a: str, b: str) -> float:
    """The score of the alignment's best stretch, where mismatches cost so much that only one protein scores."""
    total = np.cumsum(np.append(0, np.where(agreement(partner, a, b), 1, 2 * MISMATCH)))
    return float((total - np.minimum.accumulate(total)).max())


def same_stretch(partner: Ints, a: str, b: str) -> Ints:
    """The alignment cut down to its longest stretch of one protein."""
    anchors = sorted(_exact_anchors(partner, a, b), key=lambda anchor: anchor.length)
    return _drawn(anchors[-1:], a, b)


def supported(proposed: Ints, a: str, b: str) -> tuple[Ints, list[tuple[int, int]]]:
    """The pairs that stand, and the spans of `a` among them that stand only if the structures agree too."""
    anchors = _exact_anchors(proposed, a, b)
    is_same = _is_one_protein(anchors, proposed, a, b)
    if not is_same:
        anchors = list(_anchors(proposed, a, b, _similarity(proposed, a, b), BLOSUM))
        if not anchors:
            return _with_loose_ends(proposed.copy(), a, b, is_same), []
    longest = max((anchor.length for anchor in anchors), default=0)
    anchors = [one for one in anchors if one.length == longest or not is_tag(a[one.a : one.a + one.length])]
    if is_same:
        anchors = sorted([*anchors, *(new for gap in _gaps(anchors, a, b) for new in _exact_stretches(a, b, *gap))])
    partner, doubtful = _drawn(anchors, a, b), []
    for number, (in_a, in_b) in enumerate(_gaps(anchors, a, b) if anchors else ()):
        offered = np.full(len(a), -1)
        offered[in_a] = np.where((proposed[in_a] >= in_b.start) & (proposed[in_a] < in_b.stop), proposed[in_a], -1)
        follows, precedes = number > 0, number < len(anchors)
        verdict = _judged(offered, a, b, in_a, in_b, follows, precedes, is_same)
        # Between homologues, equal lengths may hide two insertions, which the alignment has found.
        if follows and precedes and (is_same or verdict != "yes") and _has_one_register(a[in_a], b[in_b]):
            partner[in_a] = np.arange(in_b.start, in_b.stop)
        elif verdict == "yes":
            partner[in_a] = offered[in_a]
        elif verdict == "if it fits":
            partner[in_a] = _with_stubs(offered[in_a] - in_b.start, a[in_a], b[in_b], follows, precedes) + in_b.start
            partner[in_a][partner[in_a] < in_b.start] = -1
            doubtful.append((in_a.start, in_a.stop))
    partner = resolved_only(partner, a, b)
    partner = _with_loose_ends(_without_stray_islands(partner, a, b) if is_same else partner, a, b, is_same)
    return _without_tag_remnants(partner, a, b), doubtful


def _with_stubs(partner: Ints, a: str, b: str, follows: bool, precedes: bool) -> Ints:
    """Stubs of one length between an anchor and a break pair letter by letter, wherever cheap gaps had put them."""
    heads, tails = ({len(text.split(UNRESOLVED)[end]) for text in (a, b)} for end in (0, -1))
    if UNRESOLVED in a and UNRESOLVED in b:
        if follows and len(heads) == 1 and (length := heads.pop()):
            partner[partner < length] = -1
            partner[:length] = np.arange(length)
        if precedes and len(tails) == 1 and (length := tails.pop()):
            partner[partner >= len(b) - length] = -1
            partner[-length:] = np.arange(len(b) - length, len(b))
    return partner


def _without_tag_remnants(partner: Ints, a: str, b: str) -> Ints:
    """A tag pairs whole, with the same tag, or not at all: its last letter often agrees with another's by chance."""
    for text, place in ((a, np.where(partner >= 0, np.arange(len(a)), -1)), (b, partner.copy())):
        for tag in _TAG.finditer(text):
            inside = (place >= tag.start()) & (place < tag.end())
            if min(tag.start(), len(text) - tag.end()) < SHORTEST_OVERLAP and inside.sum() < len(tag[0]):
                partner[inside] = -1
    return partner


def _without_stray_islands(partner: Ints, a: str, b: str) -> Ints:
    """Between two breaks, letters that mostly differ were brought together by a wrong count of missing residues."""
    for block in blocks(partner):
        ends = [(block[0] - 1, partner[block[0]] - 1), (block[-1] + 1, partner[block[-1]] + 1)]
        if all(UNRESOLVED in a[i : i + 1] + b[j : j + 1] for i, j in ends):
            same = agreement(partner[block] - partner[block[0]], a[block[0] :][: len(block)], b[partner[block[0]] :])
            partner[block] = partner[block] if np.count_nonzero(~same) <= max(1, len(same) / 2) else -1
    return partner


def blocks(partner: Ints) -> list[Ints]:
    """The runs of pairs without a gap or a break."""
    paired = np.flatnonzero(partner >= 0)
    return [paired[run] for run in runs(partner[paired] - paired, paired - np.arange(len(paired)))]


def _is_one_protein(anchors: list[Anchor], proposed: Ints, a: str, b: str) -> bool:
    """Whether the alignment is of near-identical stretches, with nothing but chance matches between them."""
    inside, everything = agreement(_drawn(anchors, a, b), a, b), agreement(proposed, a, b)
    if (len(inside) and inside.mean() < SAME_PROTEIN) or is_fragmented(a) or is_fragmented(b):
        return not len(inside) or bool(inside.mean() >= SAME_PROTEIN)
    outside = everything.sum() - inside.sum()
    paired = np.flatnonzero(proposed >= 0)
    spans = (a[paired[0] : paired[-1] + 1], b[proposed[paired[0]] : proposed[paired[-1]] + 1]) if len(paired) else ("",)
    room = min(resolved(span) for span in spans) - len(inside)
    is_rest_related = outside >= max(RELATED_IDENTITY * room, 2 * EXACT.score)
    return bool(not is_rest_related and (len(inside) >= SHORTEST_OVERLAP or inside.sum() >= 3 * outside))


def _has_one_register(a: str, b: str) -> bool:
    """Whether two stretches between anchors pair letter by letter: by their bonds, or else by their numbering."""
    if len(a) != len(b):
        return False
    broken = (UNRESOLVED in a) + (UNRESOLVED in b)
    differing = sum(x != y for x, y in zip(a, b, strict=True) if not {x, y} & {UNRESOLVED, UNKNOWN})
    return differing <= (math.inf, 2 * LOOSE_END, 1)[broken]


def _judged(
    offered: Ints, a: str, b: str, in_a: slice, in_b: slice, follows: bool, precedes: bool, is_same: bool
) -> str:
    """Whether the `offered` pairs between or beyond anchors stand: "yes", "no" or "if it fits"."""
    paired = np.flatnonzero(offered >= 0)
    if not len(paired):
        return "no"
    # Beyond the anchors, only the part up to the last pair is at issue.
    text_a = a[in_a.start if follows else paired[0] : in_a.stop if precedes else paired[-1] + 1]
    text_b = b[in_b.start if follows else offered[paired[0]] : in_b.stop if precedes else offered[paired[-1]] + 1]
    is_bonded = UNRESOLVED not in text_a + text_b
    is_short = max(resolved(text) for text in (text_a, text_b)) <= LONGEST_LOOP
    if is_short and follows and precedes:
        return "yes" if is_bonded or not is_same else "no"
    if is_short and (is_tag(a[in_a]) or is_tag(b[in_b])):
        return "no"
    # Homologues diverge in places. Only where both have room for a domain must the structures agree too.
    room = resolved(a[in_a]), resolved(b[in_b])
    if not is_same and min(room) > LONGEST_DIVERGENT:
        return "if it fits"
    steps = np.abs(np.diff(offered[paired] - paired))
    gap_cost = np.sum(BLAST_GAPS[0] + BLAST_GAPS[1] * (steps[steps > 0] - 1))
    score = _similarity(offered, a, b).sum() - gap_cost
    if score >= BLOSUM.score:
        return "yes" if is_bonded or not is_same else "if it fits"
    if is_same:
        runs_on = is_bonded and len(text_a) == len(text_b) == len(paired)
        return "yes" if runs_on and score >= RELATED_END else "no"
    is_divergent = abs(resolved(text_a) - resolved(text_b)) <= LONGEST_LOOP
    return "yes" if is_divergent and (is_bonded or (follows and precedes)) else "if it fits"


def _with_loose_ends(partner: Ints, a: str, b: str, is_same: bool) -> Ints:
    """Run each block on over letters that agree or are unknown, and over a few others to the end of a fragment."""
    for block in sorted(blocks(partner), key=len, reverse=True):
        for last, step in ((int(block[0]), -1), (int(block[-1]), 1)) if len(block) > LOOSE_END else ():
            ahead_a, ahead_b = (
                (text[end + 1 :] if step > 0 else text[:end][::-1]).partition(UNRESOLVED)[0]
                for text, end in ((a, last), (b, int(partner[last])))
            )
            beyond = np.flatnonzero(partner[last::step][1:] >= 0)[:1].tolist()
            room = [min(free, abs(int(partner[last + step * (free + 1)] - partner[last])) - 1) for free in beyond]
            reach = step * np.arange(1, min([_reach(ahead_a, ahead_b, is_same), *room]) + 1)
            partner[last + reach] = partner[last] + reach
    return partner


def _reach(a: str, b: str, is_same: bool) -> int:
    """How many letters of two bonded continuations pair."""
    tags = [tag.start() for text in (a, b) if (tag := _TAG.search(text, 0, SHORTEST_OVERLAP))]
    both = min(len(a), len(b))
    agreeing = next((k for k in range(both) if a[k] != b[k] and UNKNOWN not in (a[k], b[k])), both)
    if is_same:
        # A mismatched end is a mutation if both end there or agree again, and otherwise a tag's remnant.
        differing = sum(a[k] != b[k] for k in range(agreeing, both))
        is_loose = max(len(a), len(b)) - agreeing <= LOOSE_END or differing <= min(LOOSE_END, (both - agreeing) / 2)
    else:
        is_loose = both - agreeing <= LOOSE_END
    if is_loose and not tags:
        return both
    gain = np.cumsum([0, *(1 if a[k] == b[k] else -1 for k in range(agreeing, min([both, *tags])))])
    return agreeing * (is_same or UNKNOWN in a[:agreeing] + b[:agreeing]) + int(gain.argmax()) * (int(gain.max()) > 1)


def _exact_anchors(partner: Ints, a: str, b: str) -> list[Anchor]:
    scores = np.where(agreement(partner, a, b), 1, MISMATCH)
    return list(_anchors(partner, a, b, scores, EXACT))


def _anchors(partner: Ints, a: str, b: str, scores: Floats | Ints, limits: Limits) -> Iterator[Anchor]:
    """The highest-scoring stretches of each diagonal. `scores` has an entry for each pair of known letters."""
    paired = _known_pairs(partner, a, b)
    for run in runs(partner[paired] - paired):
        for first, last in peaks(scores[run].tolist(), limits.score, limits.drop):
            rows = paired[run][first : last + 1]
            for step in (1, -1):
                rows = _without_stray_end(rows[::step], partner, a, b, step, limits.stray)[::step]
            yield Anchor(int(rows[0]), int(partner[rows[0]]), int(rows[-1] - rows[0]) + 1)


def _without_stray_end(rows: Ints, partner: Ints, a: str, b: str, step: int, stray: int) -> Ints:
    """Across a break, the first few letters of a fragment that goes on elsewhere agree by chance."""
    if UNRESOLVED not in a and UNRESOLVED not in b:
        return rows
    for inside in range(len(rows) - 2, max(len(rows) - 2 - stray, -1), -1):
        for text, (before, after, last) in (
            (a, rows[[inside, inside + 1, -1]]),
            (b, partner[rows[[inside, inside + 1, -1]]]),
        ):
            goes_on = 0 <= last + step < len(text) and text[last + step] != UNRESOLVED
            if goes_on and UNRESOLVED in text[min(before, after) : max(before, after)]:
                return _without_stray_end(rows[: inside + 1], partner, a, b, step, stray)
    return rows


def peaks(scores: list[float], least: float, drop: float) -> Iterator[tuple[int, int]]:
    """The first and last index of each stretch that sums to `least` or more, and holds no fall of `drop`.

    >>> list(peaks([-3, 1, 1, 1, -3, -3, 1, 1, 1, 1], least=3, drop=12))
    [(1, 3), (6, 9)]
    """
    first = 0
    while first < len(scores):
        total, best, last = 0.0, 0.0, first
        for index in range(first, len(scores)):
            total += scores[index]
            if total > best:
                best, last = total, index
            elif total <= max(0, best - drop):
                break
        if best >= least:
            yield first, last
        # Nothing within a stretch that stayed too low, and is used up, can reach higher.
        first = index + 1 if best < least and total <= 0 else last + 1


def _exact_stretches(a: str, b: str, in_a: slice, in_b: slice) -> Iterator[Anchor]:
    """Identical stretches within a gap, which did not repay the cost of the gaps around them."""
    if not (resolved(a[in_a]) and resolved(b[in_b])):
        return
    if found := _longest_common(a, b, in_a, in_b) or _lone_fragment(a, b, in_a, in_b):
        yield found
        yield from _exact_stretches(a, b, slice(in_a.start, found.a), slice(in_b.start, found.b))
        after_a, after_b = slice(found.a + found.length, in_a.stop), slice(found.b + found.length, in_b.stop)
        yield from _exact_stretches(a, b, after_a, after_b)


def _longest_common(a: str, b: str, in_a: slice, in_b: slice) -> Anchor | None:
    blanks = str.maketrans(UNRESOLVED + UNKNOWN, "..")  # on one side only, so that they match nothing
    i, j, length = SequenceMatcher(None, a[in_a].translate(blanks), b[in_b], autojunk=False).find_longest_match()
    by_chance = (resolved(a[in_a]) - length + 1) * (resolved(b[in_b]) - length + 1) * CHANCE_IDENTITY**length
    i, j = in_a.start + i, in_b.start + j
    # Few places lie at the end of a fragment, so fewer matches by chance do.
    is_at_end = not {"", UNRESOLVED}.isdisjoint([a[:i][-1:], b[:j][-1:], a[i + length :][:1], b[j + length :][:1]])
    is_rare = length > LOOSE_END and by_chance < (0.005 if is_at_end else 1e-5)
    return Anchor(i, j, length) if is_rare and not is_tag(a[i : i + length]) else None


def _lone_fragment(a: str, b: str, in_a: slice, in_b: slice) -> Anchor | None:
    """A whole fragment that occurs, letter for letter, just once in each text's gap."""
    for whole, within, other in ((a, in_a, b[in_b]), (b, in_b, a[in_a])):
        for fragment in sorted(_whole_fragments(whole, within), key=len, reverse=True):
            is_rare = len(fragment) >= LOOSE_END and resolved(other) * CHANCE_IDENTITY ** len(fragment) < 0.02
            is_unique = all(0 <= text.find(fragment) == text.rfind(fragment) for text in (a[in_a], b[in_b]))
            if is_rare and is_unique and UNKNOWN not in fragment and not is_tag(fragment):
                return Anchor(a.find(fragment, in_a.start), b.find(fragment, in_b.start), len(fragment))
    return None


def _whole_fragments(text: str, within: slice) -> list[str]:
    """The unbroken fragments that begin and end inside the slice."""
    padded = f"{UNRESOLVED}{text}{UNRESOLVED}"[within.start : within.stop + 2]
    return [fragment for fragment in padded.split(UNRESOLVED)[1:-1] if fragment]


def _gaps(anchors: list[Anchor], a: str, b: str) -> list[tuple[slice, slice]]:
    """What lies before, between and after the anchors, in each text."""
    return [
        (slice(before.a + before.length, after.a), slice(before.b + before.length, after.b))
        for before, after in pairwise([Anchor(0, 0, 0), *anchors, Anchor(len(a), len(b), 0)])
    ]


def _drawn(anchors: list[Anchor], a: str, b: str) -> Ints:
    partner = np.full(len(a), -1)
    for anchor in anchors:
        partner[anchor.a : anchor.a + anchor.length] = anchor.b + np.arange(anchor.length)
    return resolved_only(partner, a, b)


def _known_pairs(partner: Ints, a: str, b: str) -> Ints:
    return np.flatnonzero((partner >= 0) & (codes(a) != ord(UNKNOWN)) & (codes(b)[partner] != ord(UNKNOWN)))


def _similarity(partner: Ints, a: str, b: str) -> Floats:
    """The BLOSUM62 score of each pair of known letters."""
    matrix, paired = blosum(), _known_pairs(partner, a, b)
    row_of = np.zeros(128, dtype=int)
    row_of[codes("".join(matrix.alphabet))] = np.arange(len(matrix.alphabet))
    return np.asarray(matrix)[row_of[codes(a)[paired]], row_of[codes(b)[partner[paired]]]]

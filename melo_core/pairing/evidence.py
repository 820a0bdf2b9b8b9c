"""Decides which pairs of a sequence alignment rest on evidence.

Anchors stand. What lies between or beyond them pairs only if it is a loop between bonded anchors, a divergent part
of homologues, or continues an anchor. So a mutated loop stays paired however far it moves, and a fusion partner or
a tag does not.
"""

from enum import Enum, auto

import numpy as np

from ..base.arrays import Ints
from .anchors import EXACT, Anchor, Gap, as_alignment, exact_anchors, gaps, similar_anchors, with_identical_words
from .letters import (
    LONGEST_LOOP,
    SAME_PROTEIN,
    SHORTEST_OVERLAP,
    TAG,
    UNKNOWN,
    UNRESOLVED,
    agreement,
    blocks,
    is_tag,
    resolved,
    resolved_only,
    similarity,
)

LONGEST_DIVERGENT = 60  # residues of homologues that pair without a match of their own; fusion partners have more
LOOSE_END = 3  # mismatched residues at the end of a fragment that still stay paired
RELATED_IDENTITY = 0.3  # cheap gaps bring unrelated stretches to about 0.2
RELATED_END = 15  # BLOSUM62 score of a continuation without gaps; chance gives it once in a hundred times


class _Pairs(Enum):
    """Whether the pairs in a gap stand."""

    YES = auto()
    NO = auto()
    IF_THEY_FIT = auto()


def supported(proposed: Ints, a: str, b: str, has_pocket: bool = False) -> tuple[Ints, list[slice]]:
    """The pairs that stand, and the spans of `a` among them that stand only if the structures agree too."""
    anchors = exact_anchors(proposed, a, b)
    is_one_protein = _is_one_protein(anchors, proposed, a, b, has_pocket)
    if is_one_protein:
        anchors = with_identical_words(_without_tags(anchors, a), a, b)
    else:
        anchors = _without_tags(similar_anchors(proposed, a, b), a)
        if not anchors:
            return _with_loose_ends(proposed.copy(), a, b, is_one_protein), []
    partner, doubtful = as_alignment(anchors, a, b), []
    if not anchors:
        return partner, []
    for gap in gaps(anchors, a, b):
        offered = proposed[gap.in_a]
        offered = np.where((offered >= gap.in_b.start) & (offered < gap.in_b.stop), offered, -1)
        verdict = _judge(offered, a, b, gap, is_one_protein)
        # Between homologues, equal lengths may hide two insertions, which the alignment has found.
        trusts_offer = verdict is _Pairs.YES and not is_one_protein
        if gap.is_inner and not trusts_offer and _has_one_register(a[gap.in_a], b[gap.in_b]):
            partner[gap.in_a] = np.arange(gap.in_b.start, gap.in_b.stop)
        elif verdict is _Pairs.YES:
            partner[gap.in_a] = offered
        elif verdict is _Pairs.IF_THEY_FIT:
            partner[gap.in_a] = _with_equal_ends(offered, a, b, gap)
            doubtful.append(gap.in_a)
    partner = resolved_only(partner, a, b)
    if is_one_protein:
        partner = _without_misplaced_fragments(partner, a, b)
    partner = _with_loose_ends(partner, a, b, is_one_protein)
    return _without_partial_tags(partner, a, b), doubtful


def _is_one_protein(anchors: list[Anchor], proposed: Ints, a: str, b: str, has_pocket: bool) -> bool:
    """Whether the alignment is of near-identical stretches, with nothing but chance matches between them."""
    in_anchors = agreement(as_alignment(anchors, a, b), a, b)
    if len(in_anchors) and in_anchors.mean() < SAME_PROTEIN:
        return False
    paired = np.flatnonzero(proposed >= 0)
    if has_pocket or not len(paired):  # most fragments of a pocket are too short for an anchor
        return True
    first, last = paired[0], paired[-1]
    aligned = min(resolved(a[first : last + 1]), resolved(b[proposed[first] : proposed[last] + 1]))
    identical_outside = agreement(proposed, a, b).sum() - in_anchors.sum()
    is_rest_related = identical_outside >= max(RELATED_IDENTITY * (aligned - len(in_anchors)), 2 * EXACT.score)
    anchors_dominate = len(in_anchors) >= SHORTEST_OVERLAP or in_anchors.sum() >= 3 * identical_outside
    return bool(anchors_dominate and not is_rest_related)


def _without_tags(anchors: list[Anchor], a: str) -> list[Anchor]:
    """A tag is no anchor, unless it is the longest."""
    longest = max((anchor.length for anchor in anchors), default=0)
    return [one for one in anchors if one.length == longest or not is_tag(a[one.a : one.a + one.length])]


def _judge(offered: Ints, a: str, b: str, gap: Gap, is_one_protein: bool) -> _Pairs:
    """`offered` has the proposed partner of each letter of `a` in the gap."""
    paired = np.flatnonzero(offered >= 0)
    if not len(paired):
        return _Pairs.NO
    text_a = _at_issue(a, gap.in_a, gap, gap.in_a.start + paired)
    text_b = _at_issue(b, gap.in_b, gap, offered[paired])
    is_bonded = UNRESOLVED not in text_a + text_b
    is_short = max(resolved(text_a), resolved(text_b)) <= LONGEST_LOOP
    is_loop = is_short and gap.is_inner
    if is_loop:
        return _Pairs.YES if is_bonded or not is_one_protein else _Pairs.NO
    if is_short and (is_tag(a[gap.in_a]) or is_tag(b[gap.in_b])):
        return _Pairs.NO
    if is_one_protein:
        runs_on = is_bonded and len(text_a) == len(text_b) == len(paired)
        return _Pairs.YES if runs_on and similarity(offered, a[gap.in_a], b).sum() >= RELATED_END else _Pairs.NO
    # Homologues diverge in places. Where there is room for a domain, the structures must agree too.
    both_hold_domains = min(resolved(a[gap.in_a]), resolved(b[gap.in_b])) > LONGEST_DIVERGENT
    one_holds_domain = abs(resolved(text_a) - resolved(text_b)) > LONGEST_LOOP
    if both_hold_domains or one_holds_domain or not (is_bonded or gap.is_inner):
        return _Pairs.IF_THEY_FIT
    return _Pairs.YES


def _at_issue(text: str, span: slice, gap: Gap, paired: Ints) -> str:
    """The letters of a gap; beyond the anchors, only those up to the outermost pair."""
    start = span.start if gap.follows_anchor else paired[0]
    stop = span.stop if gap.precedes_anchor else paired[-1] + 1
    return text[start:stop]


def _with_equal_ends(offered: Ints, a: str, b: str, gap: Gap) -> Ints:
    """Where both chains run as far from an anchor to a break, pair that letter by letter, whatever cheap gaps did."""
    fragments_a, fragments_b = a[gap.in_a].split(UNRESOLVED), b[gap.in_b].split(UNRESOLVED)
    if len(fragments_a) == 1 or len(fragments_b) == 1:
        return offered
    first, last = len(fragments_a[0]), len(fragments_a[-1])
    if gap.follows_anchor and first == len(fragments_b[0]):
        offered[offered < gap.in_b.start + first] = -1
        offered[:first] = gap.in_b.start + np.arange(first)
    if gap.precedes_anchor and last == len(fragments_b[-1]):
        offered[offered >= gap.in_b.stop - last] = -1
        offered[len(offered) - last :] = np.arange(gap.in_b.stop - last, gap.in_b.stop)
    return offered


def _has_one_register(a: str, b: str) -> bool:
    """Whether two stretches between anchors pair letter by letter: by their bonds, or else by their numbering."""
    if len(a) != len(b):
        return False
    if UNRESOLVED not in a + b:
        return True
    differing = sum(x != y for x, y in zip(a, b, strict=True) if not {x, y} & {UNRESOLVED, UNKNOWN})
    if UNRESOLVED in a and UNRESOLVED in b:  # two fusion partners of one length may hide here
        return differing <= 1
    return differing <= 2 * LOOSE_END


def _without_misplaced_fragments(partner: Ints, a: str, b: str) -> Ints:
    """Between two breaks, letters that mostly differ were brought together by a wrong count of missing residues."""
    for block in blocks(partner):
        start_a, start_b = block[0], partner[block[0]]
        stop_a, stop_b = start_a + len(block), start_b + len(block)
        follows_break = UNRESOLVED in a[start_a - 1 : start_a] + b[start_b - 1 : start_b]
        precedes_break = UNRESOLVED in a[stop_a : stop_a + 1] + b[stop_b : stop_b + 1]
        if follows_break and precedes_break:
            same = agreement(np.arange(len(block)), a[start_a:stop_a], b[start_b:stop_b])
            if np.count_nonzero(~same) > max(1, len(same) / 2):
                partner[block] = -1
    return partner


def _without_partial_tags(partner: Ints, a: str, b: str) -> Ints:
    """A tag pairs whole, with the same tag, or not at all: its last letter often agrees with another's by chance."""
    in_a, in_b = np.where(partner >= 0, np.arange(len(a)), -1), partner.copy()
    for text, position in ((a, in_a), (b, in_b)):
        for tag in TAG.finditer(text):
            is_near_end = min(tag.start(), len(text) - tag.end()) < SHORTEST_OVERLAP
            in_tag = (position >= tag.start()) & (position < tag.end())
            if is_near_end and in_tag.sum() < len(tag[0]):
                partner[in_tag] = -1
    return partner


def _with_loose_ends(partner: Ints, a: str, b: str, is_one_protein: bool) -> Ints:
    """Run each block on over letters that agree or are unknown, and over a few others to the end of a fragment."""
    for block in sorted(blocks(partner), key=len, reverse=True):
        if len(block) <= LOOSE_END:
            break
        for end, step in ((int(block[0]), -1), (int(block[-1]), 1)):
            reach = _reach(_continuation(a, end, step), _continuation(b, int(partner[end]), step), is_one_protein)
            if reach:
                steps = step * np.arange(1, min(reach, _room(partner, end, step)) + 1)
                partner[end + steps] = partner[end] + steps
    return partner


def _continuation(text: str, end: int, step: int) -> str:
    """The letters that are bonded on from `end` in the direction `step`, the nearest first."""
    beyond = text[end + 1 :] if step > 0 else text[:end][::-1]
    return beyond.partition(UNRESOLVED)[0]


def _room(partner: Ints, end: int, step: int) -> int:
    """How many letters of both texts are free from the pair at `end` to the next pair in the direction `step`."""
    paired = np.flatnonzero(partner >= 0)
    beyond = paired[(paired - end) * step > 0]
    if not len(beyond):
        return len(partner)
    nearest = beyond[np.abs(beyond - end).argmin()]
    return int(min(abs(nearest - end), abs(partner[nearest] - partner[end]))) - 1


def _reach(a: str, b: str, is_one_protein: bool) -> int:
    """How many letters of two bonded continuations pair."""
    both = min(len(a), len(b))
    agreeing = next((k for k in range(both) if a[k] != b[k] and UNKNOWN not in (a[k], b[k])), both)
    tag_starts = [tag.start() for text in (a, b) if (tag := TAG.search(text, 0, SHORTEST_OVERLAP))]
    if is_one_protein:
        # A mismatched end is a mutation if both end there or agree again, and otherwise what is left of a tag.
        differing = sum(a[k] != b[k] for k in range(agreeing, both))
        both_end = max(len(a), len(b)) - agreeing <= LOOSE_END
        is_loose_end = both_end or differing <= min(LOOSE_END, (both - agreeing) / 2)
    else:
        is_loose_end = both - agreeing <= LOOSE_END
    if is_loose_end and not tag_starts:
        return both
    reach = 0
    if is_one_protein or UNKNOWN in a[:agreeing] + b[:agreeing]:
        reach = agreeing
    # Past a mismatch, go on as far as identical letters outnumber the others most, if they do by two or more.
    lead = np.cumsum([0, *(1 if a[k] == b[k] else -1 for k in range(agreeing, min([both, *tag_starts])))])
    if lead.max() >= 2:
        reach += int(lead.argmax())
    return reach

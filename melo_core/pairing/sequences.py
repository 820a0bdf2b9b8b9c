"""Local alignment of two chains by their letters, in which unresolved residues keep their place.

Copies of one protein mostly lie on one diagonal, which is found without Smith-Waterman and without Biopython.
Either way, `evidence` then decides which of the proposed pairs stand.
"""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..base.arrays import Floats, Ints
from ..structure import Chain
from ..structure.names import words
from . import smith_waterman
from .alignment import TIE, Alignment
from .anchors import EXACT, MISMATCH, as_alignment, exact_anchors
from .evidence import LOOSE_END, supported
from .fit import without_doubtful_misfits
from .letters import (
    LONGEST_LOOP,
    MOSTLY_UNKNOWN,
    SAME_PROTEIN,
    SHORTEST_OVERLAP,
    SHORTEST_PEPTIDE,
    TAG,
    UNKNOWN,
    UNRESOLVED,
    agreement,
    as_text,
    codes,
    known_letters,
    resolved,
    resolved_only,
)
from .matches import is_pocket

IDENTITY_LIMIT = 0.30  # of the shorter chain; above it, the paper trusts the sequence alignment
DOMAIN_IDENTITY, SHORTEST_DOMAIN = 0.4, 80  # the same trust for a part of two chains, clear of the twilight zone
CHANCE_LIMIT = 1e-3  # E-value
MOST_REPEATS = 24  # diagonals that are offered
ABOVE_CHANCE, ABOVE_HOMOLOGUES = 0.15, 0.85  # identity along a diagonal
WINDOW, MOST_MISMATCHES = 8, 3  # more mismatches among so many pairs of a diagonal may hide an insertion
CLEARLY_MORE = 1.2  # times the score of one protein

WORD, LONE_IDENTITY = 10, 0.93  # of the short cut for point mutants

_MARKS = np.where(np.eye(128, dtype=bool), ord("="), ord("!")).astype(np.uint8)
_MARKS[ord(UNRESOLVED)] = _MARKS[:, ord(UNRESOLVED)] = ord("*")
_CLEAR_END, _CLOSE_MISMATCHES = b"=" * (EXACT.overhang + 1), re.compile(b"!={0,3}!={0,3}!")
_TINY_FRAGMENT = re.compile(f"(?<![^{UNRESOLVED}])[^{UNRESOLVED}]{{1,3}}(?![^{UNRESOLVED}])")  # 1 to 3 between breaks


def align_sequences(a: Chain, b: Chain) -> list[Alignment]:
    """The best local match beyond chance, followed by those that repeats make equally good; or none."""
    alignments = _alignments(as_text(a), as_text(b), is_pocket([a]) or is_pocket([b]))
    return [_checked(a, b, found) for found in alignments]


def align_copies(a: Chain, b: Chain) -> list[Alignment]:
    """The same, but quickly, and only where the chains are one protein without insertions."""
    return list(_on_diagonals(as_text(a), as_text(b)))


def align_conformers(a: Chain, b: Chain) -> Alignment | None:
    """The one way to pair two chains that differ only in what they resolve, and in a few mutations; or None."""
    text_a, text_b = as_text(a), as_text(b)
    if text_a != text_b and (UNKNOWN * 3 in text_a + text_b or is_pocket([a]) or is_pocket([b])):
        return None
    return conformers(text_a, text_b)


def align_regardless(a: Chain, b: Chain) -> Alignment:
    """Smith-Waterman's best local match, however poor."""
    text_a, text_b = as_text(a), as_text(b)
    return _alignment(smith_waterman.align(text_a, text_b)[0], text_a, text_b)


def forget() -> None:
    """Drop the remembered alignments, so that a benchmark measures the first one."""
    for remembered in (known_letters, _alignments, conformers, _on_diagonals, _pairs_by_offset):
        remembered.cache_clear()


@lru_cache(maxsize=4096)  # copies of a chain and frames of a trajectory share their alignment
def _alignments(a: str, b: str, has_pocket: bool) -> tuple[Alignment, ...]:
    if a > b:  # so that equally good alignments do not depend on which structure comes first
        return tuple(found.swapped() for found in _alignments(b, a, has_pocket))
    if on_diagonals := _on_diagonals(a, b):
        return on_diagonals
    same_part = _longest_same_part(a, b)
    share_a_protein = np.count_nonzero(same_part >= 0) >= SHORTEST_OVERLAP
    if share_a_protein and resolved(a) * resolved(b) > smith_waterman.MOST_CELLS:
        return (_trusted_alignment(same_part, a, b),)
    is_related = share_a_protein or smith_waterman.e_value(a, b) < CHANCE_LIMIT
    if not (is_related or has_pocket):  # the gaps of a pocket spoil its E-value
        return ()
    shorter = min(_known(a), _known(b))
    proposed, text_a, text_b = smith_waterman.align_over_jumps(a, b)
    overall_identity = agreement(proposed, text_a, text_b).sum() / shorter
    # Cheap gaps can make a long match between homologous parts outscore the part that is the same protein.
    if share_a_protein and _sameness(same_part, a, b) > CLEARLY_MORE * _sameness(proposed, text_a, text_b):
        proposed, text_a, text_b = same_part, a, b
    partner, doubtful = supported(proposed, text_a, text_b, has_pocket)
    found = _alignment(partner, text_a, text_b)
    if not len(found) or not (is_related or _is_same_protein(found, shorter)):
        return ()
    is_trusted = _is_trusted(found, float(overall_identity), shorter)
    paired = np.flatnonzero(partner >= 0)
    spans = tuple(slice(paired.searchsorted(span.start), paired.searchsorted(span.stop)) for span in doubtful)
    return (replace(found, related=True, is_trusted=is_trusted, doubtful=spans),)


def _is_same_protein(found: Alignment, shorter: int) -> bool:
    return found.identity >= SAME_PROTEIN and len(found) >= min(SHORTEST_OVERLAP, shorter / 2)


def _is_trusted(found: Alignment, overall_identity: float, shorter: int) -> bool:
    is_like_domain = found.identity >= DOMAIN_IDENTITY and len(found) >= SHORTEST_DOMAIN
    return overall_identity > IDENTITY_LIMIT or is_like_domain or _is_same_protein(found, shorter)


def _checked(a: Chain, b: Chain, found: Alignment) -> Alignment:
    """Without the pairs that the structures reject. If those are many, the rest must earn the trust by itself."""
    kept = without_doubtful_misfits(a, b, found)
    if len(found) - len(kept) <= LONGEST_LOOP:
        return kept
    same, shorter = int(np.sum(codes(a.sequence)[kept.rows_a] == codes(b.sequence)[kept.rows_b])), min(len(a), len(b))
    rest = replace(kept, identity=same / max(len(kept), 1))
    return replace(rest, is_trusted=kept.is_trusted and _is_trusted(rest, same / shorter, shorter))


def _longest_same_part(a: str, b: str) -> Ints:
    """The longest stretch without gaps in which the two are one protein."""
    parts = []
    for offset in dict.fromkeys(_best_offsets(a, b, level)[0] for level in (ABOVE_CHANCE, ABOVE_HOMOLOGUES)):
        anchors = sorted(exact_anchors(_diagonal(a, b, offset), a, b), key=lambda anchor: anchor.length)
        parts.append(as_alignment(anchors[-1:], a, b))
    return max(parts, key=lambda partner: _sameness(partner, a, b))


def _sameness(partner: Ints, a: str, b: str) -> float:
    """The score of the alignment's best stretch, where mismatches cost so much that only one protein scores."""
    total = np.cumsum(np.append(0, np.where(agreement(partner, a, b), 1, 2 * MISMATCH)))
    return float((total - np.minimum.accumulate(total)).max())


@lru_cache(maxsize=4096)
def conformers(a: str, b: str) -> Alignment | None:
    """`align_conformers` for the texts of two chains that are no pockets, and whose letters are known."""
    if a == b:
        return _on_diagonals(a, b)[0]
    if _has_tiny_fragment(a) or _has_tiny_fragment(b):
        return None
    alignments = _with_lone_mismatches(a, b) or _on_diagonals(a, b)
    if len(alignments) != 1 or 2 * len(alignments[0]) < max(resolved(a), resolved(b)):
        return None
    (found,) = alignments
    if min(resolved(a), resolved(b)) == len(found):
        return found
    may_pair_elsewhere = not words(_unpaired_letters(a, found.rows_a)).isdisjoint(
        words(_unpaired_letters(b, found.rows_b))
    )
    return None if may_pair_elsewhere else found


def whole_homologues(a: str, b: str) -> Alignment | None:
    """Like `conformers`, for a trusted alignment that leaves too little of one chain for anything else to pair."""
    alignments = () if _has_tiny_fragment(a) or _has_tiny_fragment(b) else _alignments(a, b, False)
    if len(alignments) != 1:
        return None
    (found,) = alignments
    is_whole = len(found) >= max(min(resolved(a), resolved(b)) - LOOSE_END, SHORTEST_OVERLAP)
    return found if is_whole and found.is_trusted and not found.doubtful else None


def _has_tiny_fragment(text: str) -> bool:
    """Only geometry can place one."""
    return UNRESOLVED in text and _TINY_FRAGMENT.search(text) is not None


def _with_lone_mismatches(a: str, b: str) -> tuple[Alignment, ...]:
    """A short cut for point mutants: the diagonal through one shared word, if nothing on it is in doubt."""
    places = (len(a) // 2, len(a) // 4, 3 * len(a) // 4)
    tried = (a[place : place + WORD] for place in places)
    word = next((each for each in tried if UNRESOLVED not in each and a.count(each) == b.count(each) == 1), "")
    if len(word) < WORD:
        return ()
    offset = b.find(word) - a.find(word)
    start, stop = max(0, -offset), min(len(a), len(b) - offset)
    own, other = a[start:stop], b[start + offset : stop + offset]
    # Of each two letters: * where one is unresolved, = where they are the same, and ! otherwise.
    marks = _MARKS[codes(own), codes(other)].tobytes()
    # Where both chains end together, a mismatch is a mutation, and nothing that is left of a tag.
    padded = b"".join([b"" if offset else _CLEAR_END, marks, b"" if len(a) + offset - len(b) else _CLEAR_END])
    for fragment in filter(None, padded.split(b"*")):
        is_clear = fragment.startswith(_CLEAR_END) and fragment.endswith(_CLEAR_END)
        if not is_clear or _CLOSE_MISMATCHES.search(fragment):
            return ()
    same, pairs = marks.count(b"="), len(marks) - marks.count(b"*")
    if same < LONE_IDENTITY * pairs or (same < pairs and (_has_tag(a) or _has_tag(b))):
        return ()
    rows_a, rows_b = np.arange(start, stop), np.arange(start + offset, stop + offset)
    if UNRESOLVED in a or UNRESOLVED in b:
        is_paired = np.frombuffer(marks, np.uint8) != ord("*")
        rows_a, rows_b = _rows(a)[rows_a[is_paired]], _rows(b)[rows_b[is_paired]]
    return (Alignment(rows_a, rows_b, same / pairs, same**2 / pairs, related=True, is_trusted=True),)


@lru_cache(maxsize=256)
def _has_tag(text: str) -> bool:
    return TAG.search(text) is not None


@lru_cache(maxsize=256)
def _rows(text: str) -> Ints:
    """From positions in the text to rows of the chain."""
    return np.cumsum(codes(text) != ord(UNRESOLVED)) - 1


def _unpaired_letters(text: str, paired_rows: Ints) -> str:
    return np.delete(codes(text.replace(UNRESOLVED, "")), paired_rows).tobytes().decode()


@lru_cache(maxsize=4096)
def _on_diagonals(a: str, b: str) -> tuple[Alignment, ...]:
    if a == b:
        rows = np.arange(resolved(a))
        has_sequence = len(rows) - _known(a) < MOSTLY_UNKNOWN * len(rows)
        return (Alignment(rows, rows, 1.0, len(rows), related=has_sequence, is_trusted=True),)
    found, shorter = [], min(_known(a), _known(b))
    for offset in _best_offsets(a, b):
        diagonal = _diagonal(a, b, offset)
        same = agreement(diagonal, a, b)
        is_whole = len(same) == shorter
        least = SHORTEST_PEPTIDE if is_whole else max(shorter / 2, 2 * SHORTEST_PEPTIDE)
        if len(same) < least or same.mean() < SAME_PROTEIN:
            continue
        if np.convolve(~same, np.ones(WINDOW, int)).max() > MOST_MISMATCHES:
            continue
        is_peptide = is_whole and len(same) < SHORTEST_OVERLAP
        found.append(_trusted_alignment(diagonal if is_peptide else supported(diagonal, a, b)[0], a, b))
    return tuple(alignment for alignment in found if len(alignment))


def _best_offsets(a: str, b: str, level: float = ABOVE_CHANCE) -> list[int]:
    """The shifts from `a` to `b` with most identical pairs above this share."""
    if a > b:  # so that both orders share one correlation
        identical, overlap = np.roll(_pairs_by_offset(b, a)[:, ::-1], 1, axis=1)
    else:
        identical, overlap = _pairs_by_offset(a, b)
    excess = identical - level * overlap
    best = np.flatnonzero(excess >= max(TIE * excess.max(), 1))
    best = best[np.argsort(-excess[best], kind="stable")][:MOST_REPEATS]
    return np.where(best < len(b), best, best - len(excess)).tolist() or [0]


@lru_cache(maxsize=2)  # one pair of chains asks several times
def _pairs_by_offset(a: str, b: str) -> Floats:
    """The identical pairs and all pairs at each shift, negative ones last, by a correlation for each letter."""
    size = 1 << (len(a) + len(b)).bit_length()
    letters = codes("".join(sorted(set(a + b) - {UNRESOLVED, UNKNOWN})))
    first, second = (np.fft.rfft(codes(text) == letters[:, None], size) for text in (a, b))
    identical = (first.conj() * second).sum(axis=0)
    overlap = first.sum(axis=0).conj() * second.sum(axis=0)
    return np.fft.irfft([identical, overlap], size).round()


def _diagonal(a: str, b: str, offset: int) -> Ints:
    partner = np.arange(len(a)) + offset
    partner[(partner < 0) | (partner >= len(b))] = -1
    return resolved_only(partner, a, b)


def _alignment(partner: Ints, a: str, b: str) -> Alignment:
    """From positions in the texts to rows of the chains."""
    paired = np.flatnonzero(partner >= 0)
    rows_a, rows_b = _rows(a), _rows(b)
    same = agreement(partner, a, b)
    identity = float(same.mean()) if len(same) else 0.0
    return Alignment(rows_a[paired], rows_b[partner[paired]], identity, identity * float(same.sum()))


def _trusted_alignment(partner: Ints, a: str, b: str) -> Alignment:
    return replace(_alignment(partner, a, b), related=True, is_trusted=True)


def _known(text: str) -> int:
    """The number of residues with a known letter, and at least 1."""
    return max(resolved(text) - text.count(UNKNOWN), 1)

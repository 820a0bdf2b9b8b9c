"""Local alignment of two chains by their letters, in which unresolved residues keep their place.

Copies of one protein mostly lie on one diagonal, which is found without Smith-Waterman and without Biopython.
Either way, `evidence` then decides which of the proposed pairs stand.
"""

import math
import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints, runs
from ..base.errors import MeloError
from ..base.geometry import distances, superpose
from ..structure import Chain
from ..structure.names import words
from . import evidence
from .alignment import Alignment
from .evidence import BLAST_GAPS, SAME_PROTEIN, SHORTEST_OVERLAP, UNKNOWN, UNRESOLVED, codes, resolved
from .fit import without_unlike_domains

GAPS = (10.0, 0.5)  # to open and to extend, with BLOSUM62, as in the MELO paper
IDENTITY_LIMIT = 0.30  # of the shorter chain; above it, the paper trusts the sequence alignment
DOMAIN_IDENTITY, SHORTEST_DOMAIN = 0.4, 80  # the same trust for a part of two chains, clear of the twilight zone
# With gaps as cheap as MELO's, the score of unrelated chains grows with their length. So chance is judged
# with BLAST's gap costs and their Karlin-Altschul constants.
LAMBDA, K = 0.267, 0.041
UNGAPPED_LAMBDA = 0.3176  # solves Σ p q exp(λ s) = 1 for the usual composition
CHANCE_LIMIT = 1e-3  # expected number of equally good alignments between random sequences
PEPTIDE_IDENTITY = 0.75  # for peptides of one length, too short to score beyond chance
SHORTEST_PEPTIDE = 5  # residues, for one that is found whole in a longer chain
LONGEST_GAP = 1000  # unresolved residues that hold their place
LONG_GAP = 30  # a larger jump in numbering may be a fusion partner's offset
MOST_CELLS = 10**8  # of Smith-Waterman's matrix: 10,000 residues against 10,000, in 0.2 GB
TIE = 0.95  # of the best score; geometry chooses among such alignments
MOST_REPEATS = 24
ABOVE_CHANCE, ABOVE_HOMOLOGUES = 0.15, 0.85  # identity along a diagonal
FLANK = 20  # pairs on either side of a doubtful stretch, by which it is superposed
GOOD_FIT = 4.0  # Å; the median deviation of equivalent residues, even in distant homologues

# Model builders write alanine, glycine or UNK where they cannot tell the amino acid.
_NO_SEQUENCE = re.compile(f"[AG{UNKNOWN}]{{10,}}")
_TINY_FRAGMENT = re.compile(f"(?<![^{UNRESOLVED}])[^{UNRESOLVED}]{{1,3}}(?![^{UNRESOLVED}])")


def align_sequences(a: Chain, b: Chain) -> list[Alignment]:
    """The best local match beyond chance, followed by those that repeats make equally good; or none."""
    return [_fitting(found, a, b) for found in _alignments(spaced(a), spaced(b))]


def align_copies(a: Chain, b: Chain) -> list[Alignment]:
    """The same, but quickly, and only where the chains are one protein without insertions."""
    return list(_on_diagonals(spaced(a), spaced(b)))


def align_conformers(a: Chain, b: Chain) -> Alignment | None:
    """The one way to pair two chains that differ only in what they resolve, and in a few mutations; or None."""
    return _conformers(spaced(a), spaced(b))


def align_regardless(a: Chain, b: Chain) -> Alignment:
    """Smith-Waterman's best local match, however poor."""
    first, second = spaced(a), spaced(b)
    return _alignment(_smith_waterman(first, second)[0], first, second)


def forget() -> None:
    """Drop the remembered alignments, so that a benchmark measures the first one."""
    for remembered in (known_letters, _alignments, _conformers, _on_diagonals, _pairs_by_offset):
        remembered.cache_clear()


@lru_cache(maxsize=4096)
def known_letters(sequence: str) -> str:
    """The sequence with UNKNOWN wherever its letters only stand in for one.

    >>> known_letters("MKVAAAAAAAAAAAW")
    'MKVXXXXXXXXXXXW'
    """
    return _NO_SEQUENCE.sub(lambda found: UNKNOWN * len(found[0]), sequence)


def lacks_sequence(chain: Chain) -> bool:
    """Whether most of the chain is UNK, poly-Ala or poly-Gly."""
    return known_letters(chain.sequence).count(UNKNOWN) >= 0.8 * len(chain)


def spaced(chain: Chain) -> str:
    """The known letters, with a placeholder for each unresolved residue."""
    letters, position = known_letters(chain.sequence), chain.sequence_position
    if position[-1] - position[0] < len(letters):
        return letters
    places = np.concatenate([[0], np.cumsum(np.minimum(np.diff(position), LONGEST_GAP + 1))])
    text = np.full(places[-1] + 1, ord(UNRESOLVED), np.uint8)
    text[places] = codes(letters)
    return text.tobytes().decode()


@lru_cache(maxsize=4096)  # copies of a chain and frames of a trajectory share their alignment
def _alignments(a: str, b: str) -> tuple[Alignment, ...]:
    if a > b:  # so that equally good alignments do not depend on which structure comes first
        return tuple(found.swapped() for found in _alignments(b, a))
    if on_diagonals := _on_diagonals(a, b):
        return on_diagonals
    offsets = dict.fromkeys(_best_offsets(a, b, level)[0] for level in (ABOVE_CHANCE, ABOVE_HOMOLOGUES))
    stretches = [evidence.same_stretch(_diagonal(a, b, offset), a, b) for offset in offsets]
    stretch = max(stretches, key=lambda partner: evidence.sameness(partner, a, b))
    is_long = np.count_nonzero(stretch >= 0) >= SHORTEST_OVERLAP
    if is_long and resolved(a) * resolved(b) > MOST_CELLS:
        return (replace(_alignment(stretch, a, b), related=True, is_trusted=True),)
    related = is_long or _expected_by_chance(a, b) < CHANCE_LIMIT
    if not (related or evidence.is_fragmented(a) or evidence.is_fragmented(b)):
        return ()
    proposed, first, second = _best_spacing(a, b)
    share = _identical(proposed, first, second) / min(_known(a), _known(b))
    # Cheap gaps can make a long match between homologous parts outscore the part that is the same protein.
    if is_long and evidence.sameness(stretch, a, b) > 1.2 * evidence.sameness(proposed, first, second):
        proposed, first, second = stretch, a, b
    partner, doubtful = evidence.supported(proposed, first, second)
    found = _alignment(partner, first, second)
    is_same = found.identity >= SAME_PROTEIN and len(found) >= min(SHORTEST_OVERLAP, min(_known(a), _known(b)) / 2)
    if not len(found) or not (related or is_same):
        return ()
    is_domain = found.identity >= DOMAIN_IDENTITY and len(found) >= SHORTEST_DOMAIN
    is_trusted = share > IDENTITY_LIMIT or is_same or is_domain
    slices = tuple(slice(*np.searchsorted(np.flatnonzero(partner >= 0), span).tolist()) for span in doubtful)
    return (replace(found, related=True, is_trusted=is_trusted, doubtful=slices),)


@lru_cache(maxsize=4096)
def _conformers(a: str, b: str) -> Alignment | None:
    if a == b:
        return _on_diagonals(a, b)[0]
    if UNKNOWN * 3 in a + b or any(_TINY_FRAGMENT.search(text) or evidence.is_fragmented(text) for text in (a, b)):
        return None
    # Where no letter differs and every fragment overlaps well, nothing needs evidence beyond that.
    start = max(
        re.finditer(f"[^{UNRESOLVED}]{{1,{2 * SHORTEST_PEPTIDE}}}", a[len(a) // 2 :]), key=lambda word: len(word[0])
    )
    if b.count(start[0]) == 1 == a.count(start[0]):
        diagonal = _diagonal(a, b, b.find(start[0]) - a.find(start[0]))
        found = _alignment(diagonal, a, b)
        is_plain = found.identity == 1 and min(map(len, evidence.blocks(diagonal))) > evidence.EXACT.stray
        alignments = (replace(found, related=True, is_trusted=True),) if is_plain else _on_diagonals(a, b)
    else:
        alignments = _on_diagonals(a, b)
    if len(alignments) != 1 or 2 * len(alignments[0]) < max(resolved(a), resolved(b)):
        return None
    rest_a, rest_b = (
        np.delete(codes(text.replace(UNRESOLVED, "")), rows).tobytes().decode()
        for text, rows in ((a, alignments[0].rows_a), (b, alignments[0].rows_b))
    )
    return None if rest_a and not words(rest_a).isdisjoint(words(rest_b)) else alignments[0]


@lru_cache(maxsize=4096)
def _on_diagonals(a: str, b: str) -> tuple[Alignment, ...]:
    if a == b:
        rows, related = np.arange(resolved(a)), _known(a) > 0.2 * resolved(a)
        return (Alignment(rows, rows, 1.0, len(rows), related, is_trusted=True),)
    found = []
    for offset in _best_offsets(a, b):
        diagonal = _diagonal(a, b, offset)
        same = evidence.agreement(diagonal, a, b)
        is_whole = len(same) == min(_known(a), _known(b))
        is_peptide = is_whole and len(a) == len(b) and len(same) > 0 and same.mean() >= PEPTIDE_IDENTITY
        is_copy = (
            len(same) >= (SHORTEST_PEPTIDE if is_whole else max(min(_known(a), _known(b)) / 2, 2 * SHORTEST_PEPTIDE))
            and same.mean() >= SAME_PROTEIN
            and np.convolve(~same, np.ones(8, int)).max() <= 3  # more mismatches together may be an insertion
        )
        if is_copy or (is_peptide and len(a) < SHORTEST_OVERLAP):
            is_short = len(same) < SHORTEST_OVERLAP and is_whole
            partner = diagonal if is_short else evidence.supported(diagonal, a, b)[0]
            found.append(replace(_alignment(partner, a, b), related=True, is_trusted=True))
    return tuple(alignment for alignment in found if len(alignment))


def _best_offsets(a: str, b: str, level: float = ABOVE_CHANCE) -> list[int]:
    """The shifts from `a` to `b` with most identical pairs above this share."""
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
    products = [(first.conj() * second).sum(axis=0), first.sum(axis=0).conj() * second.sum(axis=0)]
    return np.fft.irfft(products, size).round()


def _diagonal(a: str, b: str, offset: int) -> Ints:
    partner = np.arange(len(a)) + offset
    partner[(partner < 0) | (partner >= len(b))] = -1
    return evidence.resolved_only(partner, a, b)


def _best_spacing(a: str, b: str) -> tuple[Ints, str, str]:
    """Smith-Waterman's pairs and the two texts, with long jumps in numbering taken as they are or shortened."""
    closer = tuple(re.sub(f"[{UNRESOLVED}]{{{LONG_GAP},}}", UNRESOLVED * (LONG_GAP // 3), text) for text in (a, b))
    spacings = dict.fromkeys([(a, b)] * (len(a) * len(b) <= MOST_CELLS) + [(closer[0], closer[1])])
    (partner, _), texts = max(((_smith_waterman(*texts), texts) for texts in spacings), key=lambda found: found[0][1])
    return partner, *texts


def _smith_waterman(a: str, b: str) -> tuple[Ints, float]:
    """The position in `b` of each letter of `a` or -1, and the score."""
    _check_lengths(a, b)
    partner = np.full(len(a), -1)
    best = next(iter(_aligner(*GAPS).align(a, b)), None)
    if best is None:
        return partner, 0.0
    for (start_a, stop_a), (start_b, stop_b) in zip(*best.aligned, strict=True):
        partner[start_a:stop_a] = np.arange(start_b, stop_b)
    return evidence.resolved_only(partner, a, b), float(best.score)


def _check_lengths(a: str, b: str) -> None:
    if len(a) * len(b) > MOST_CELLS:
        raise MeloError(
            f"Chains of {resolved(a):,} and {resolved(b):,} residues that are not one protein are too long to align "
            f"(the limit is {math.isqrt(MOST_CELLS):,} each); select the parts to compare."
        )


@cache
def _aligner(gap_open: float, gap_extend: float) -> Any:
    from Bio.Align import PairwiseAligner

    aligner = PairwiseAligner(mode="local", open_gap_score=-gap_open, extend_gap_score=-gap_extend)
    aligner.substitution_matrix = evidence.blosum()
    return aligner


def _expected_by_chance(a: str, b: str) -> float:
    """BLAST's E-value. Chains rich in the same letters score higher by chance, which lowers λ."""
    a, b = (text.replace(UNRESOLVED, "").replace(UNKNOWN, "") for text in (a, b))
    if not (a and b):
        return math.inf
    _check_lengths(a, b)
    alphabet = evidence.blosum().alphabet
    counts_a, counts_b = (np.array([sequence.count(letter) for letter in alphabet]) for sequence in (a, b))
    scales, weights = _chance_weights()
    scale = scales[weights @ counts_b @ counts_a <= len(a) * len(b)].max(initial=scales[-1])
    return K * len(a) * len(b) * math.exp(-LAMBDA * scale * _aligner(*BLAST_GAPS).score(a, b))


@cache
def _chance_weights() -> tuple[Floats, Floats]:
    scales = np.linspace(1, 0.4, 31)  # the floor is for peptides, whose composition means little
    return scales, np.exp(UNGAPPED_LAMBDA * scales[:, None, None] * np.asarray(evidence.blosum()))


def _alignment(partner: Ints, a: str, b: str) -> Alignment:
    paired = np.flatnonzero(partner >= 0)
    rows_a, rows_b = (np.cumsum(codes(text) != ord(UNRESOLVED)) - 1 for text in (a, b))
    same = evidence.agreement(partner, a, b)
    identity = float(same.mean()) if len(same) else 0.0
    return Alignment(rows_a[paired], rows_b[partner[paired]], identity, identity * float(same.sum()))


def _fitting(found: Alignment, a: Chain, b: Chain) -> Alignment:
    """Without the doubtful stretches that fit neither between their neighbours nor by themselves."""
    if not found.doubtful:
        return found
    ca_a, ca_b = a.ca[found.rows_a], b.ca[found.rows_b]

    def fits(part: Ints, by: Ints) -> bool:
        moved = superpose(ca_a[by], ca_b[by]).apply(ca_a[part])
        return bool(np.median(distances(moved, ca_b[part])) < GOOD_FIT)

    kept, every = np.ones(len(found), dtype=bool), np.arange(len(found))
    for span in found.doubtful:
        part, flanks = every[span], np.concatenate([every[: span.start][-FLANK:], every[span.stop :][:FLANK]])
        if len(flanks) and not (len(part) >= SHORTEST_OVERLAP and fits(part, part)):
            steps = (
                chain.sequence_position[rows[part]] - part for chain, rows in ((a, found.rows_a), (b, found.rows_b))
            )
            for block in runs(*steps):
                kept[part[block]] = fits(part[block], flanks)
    found = found.only(kept)
    # Two different fusion partners may hold a match by chance.
    return without_unlike_domains(a, b, found) if found.identity < SAME_PROTEIN else found


def _identical(partner: Ints, a: str, b: str) -> int:
    return int(evidence.agreement(partner, a, b).sum())


def _known(text: str) -> int:
    return max(resolved(text) - text.count(UNKNOWN), 1)

"""Pairs a chain that has no sequence, such as a poly-Ala model, by the shape of its backbone.

Two conformers of one protein lie on one diagonal of the alignment, however they have moved or refolded, while
TM-align shifts the register there. So a diagonal is preferred, unless TM-align shows that there are insertions.
"""

from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, Ints, runs
from ..base.geometry import distances
from ..structure import Chain
from . import folds
from .alignment import TIE, Alignment
from .fit import LEAST_FITTING, fitting_pairs, kept_contacts
from .letters import text_positions

SHAPE_STEPS = (2, 3, 4, 6)  # Cα distances over these steps tell helix, strand and turn apart
LONGEST_STEP = 4.0  # Å for each residue; more is a break that the numbering hides
SAME_SHAPE = 0.3  # their squared difference over that of unrelated residues; conformers stay under 0.15
LEAST_OVERLAP = 0.7  # of the shorter chain
AS_GOOD = 0.9  # of the contacts that TM-align keeps; the right diagonal of a fold switch keeps more
FITTING_SHARE = 0.3  # of a fragment's pairs, to confirm its register


def align_shapes(a: Chain, b: Chain, numbers_a: Ints, numbers_b: Ints) -> list[Alignment]:
    """The best alignment, followed by those that repeats make equally good; or none."""
    diagonals = _like_diagonals(a, b)
    if diagonals and fitting_pairs(a, b, diagonals[0]).all():
        return diagonals
    if not (folds.may_share_fold(a, b) and folds.can_align_structures(a, b)):
        return [_confirmed_fragments(a, b, diagonal, numbers_a, numbers_b) for diagonal in diagonals]
    by_fold = folds.align_structures(a, b)
    fitting = by_fold.only(fitting_pairs(a, b, by_fold))
    if not diagonals and by_fold.score < folds.SAME_FOLD and len(fitting) < LEAST_FITTING:
        return []
    diagonals = diagonals or [_main_diagonal(a, b, by_fold)]
    diagonals = [_confirmed_fragments(a, b, diagonal, numbers_a, numbers_b) for diagonal in diagonals]
    same_residues = by_fold.only(np.isin(by_fold.rows_a, diagonals[0].rows_a))
    has_insertions = kept_contacts(a, b, diagonals[0]) < AS_GOOD * kept_contacts(a, b, same_residues)
    return [fitting] if has_insertions else diagonals


def align_numbers(numbers_a: Ints, numbers_b: Ints) -> Alignment | None:
    """The residues of equal number, if they are most of the shorter chain: all that is left of a complete refolding."""
    _, rows_a, rows_b = np.intersect1d(numbers_a, numbers_b, return_indices=True)
    is_ascending = np.all(np.diff(rows_a) > 0) and np.all(np.diff(rows_b) > 0)
    if not is_ascending or len(rows_a) < LEAST_OVERLAP * min(len(numbers_a), len(numbers_b)):
        return None
    return Alignment(rows_a, rows_b, method="structure")


def _main_diagonal(a: Chain, b: Chain, alignment: Alignment) -> Alignment:
    """The whole of the diagonal that holds most of the pairs."""
    offsets = b.sequence_position[alignment.rows_b] - a.sequence_position[alignment.rows_a]
    offsets, counts = np.unique(offsets, return_counts=True)
    shifted = a.sequence_position + offsets[counts.argmax()]
    _, rows_a, rows_b = np.intersect1d(shifted, b.sequence_position, return_indices=True)
    return replace(alignment, rows_a=rows_a, rows_b=rows_b)


def _confirmed_fragments(a: Chain, b: Chain, diagonal: Alignment, numbers_a: Ints, numbers_b: Ints) -> Alignment:
    """The best fragment, and those that fit too or continue its numbering.

    In a renumbered file, the count of missing residues at a break is only a guess.
    """
    fits = fitting_pairs(a, b, diagonal)
    offsets = numbers_b[diagonal.rows_b] - numbers_a[diagonal.rows_a]
    fragments = runs(a.sequence_position[diagonal.rows_a] - np.arange(len(diagonal)))
    best = max(fragments, key=lambda fragment: (fits[fragment].sum(), len(fragment)))
    is_kept = np.zeros(len(diagonal), dtype=bool)
    for fragment in fragments:
        is_kept[fragment] = offsets[fragment.start] == offsets[best.start] or fits[fragment].mean() > FITTING_SHARE
    return diagonal.only(is_kept)


def _like_diagonals(a: Chain, b: Chain) -> list[Alignment]:
    """The diagonals on which the two backbones take one local course, as those of one protein do; or none."""
    if min(len(a), len(b)) < folds.SHORTEST_FOLD:
        return []
    (places_a, shape_a), (places_b, shape_b) = _shape(a), _shape(b)
    size = 1 << (shape_a.shape[1] + shape_b.shape[1]).bit_length()

    def summed(first: Floats, second: Floats) -> Floats:
        """The sum of products along each diagonal, for each step."""
        return np.fft.irfft(np.fft.rfft(first, size).conj() * np.fft.rfft(second, size), size)

    known_a, known_b = np.isfinite(shape_a).astype(float), np.isfinite(shape_b).astype(float)
    shape_a, shape_b = np.nan_to_num(shape_a), np.nan_to_num(shape_b)
    count = summed(known_a, known_b)
    squares = summed(shape_a**2, known_b) + summed(known_a, shape_b**2)
    difference = (squares - 2 * summed(shape_a, shape_b)).sum(axis=0)
    by_chance = (squares - 2 * summed(shape_a, known_b) * summed(known_a, shape_b) / np.maximum(count, 1)).sum(axis=0)
    overlap = count.sum(axis=0) / max(min(known_a.sum(), known_b.sum()), 1)
    # A single helix has no course of its own, so a variance of 1 Å² is asked for.
    usable = (overlap >= LEAST_OVERLAP) & (by_chance > count.sum(axis=0) + 1)
    likeness = np.where(usable, 1 - difference / np.maximum(by_chance, 1), 0)
    found = []
    for offset in np.flatnonzero(likeness >= max(1 - SAME_SHAPE, TIE * likeness.max())).tolist():
        shift = offset if offset < shape_b.shape[1] else offset - size
        _, rows_a, rows_b = np.intersect1d(places_a + shift, places_b, return_indices=True)
        found.append(
            Alignment(rows_a, rows_b, 1.0, likeness[offset] * len(rows_a), is_trusted=True, method="structure")
        )
    return sorted(found, key=lambda alignment: -alignment.score)


def _shape(chain: Chain) -> tuple[Ints, Floats]:
    """Each residue's place, and the (steps, places) distances to later residues; NaN where one is unresolved."""
    places = text_positions(chain)
    length = places[-1] + 1
    ca = np.full((length + max(SHAPE_STEPS), 3), np.nan)
    ca[places] = chain.ca
    spans = np.array([distances(ca[:length], ca[step : length + step]) for step in SHAPE_STEPS])
    return places, np.where(spans <= LONGEST_STEP * np.array(SHAPE_STEPS)[:, None], spans, np.nan)

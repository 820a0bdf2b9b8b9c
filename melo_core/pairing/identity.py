"""Which of many sequences are alike, without aligning all with all. Identity counts over the longer of two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from ..base.arrays import Ints
from . import smith_waterman
from .letters import UNKNOWN, agreement, codes

LEAST_IDENTITY = 0.4  # below it, related sequences need not share a word
LONG_WORD, SHORT_WORD, SHORT_BELOW = 5, 4, 0.6  # letters, and the identity under which the short one is taken
LEAST_SHARED = 0.15  # of the words that two sequences at the limit share, if their differences lie at random
ROWS_AT_ONCE = 500


def identity(a: str, b: str) -> float:
    """Of the best local alignment."""
    a, b = sorted((a, b))  # so that a tie does not depend on their order
    return float(agreement(smith_waterman.align(a, b)[0], a, b).sum()) / max(len(a), len(b))


def likely_pairs(sequences: Sequence[str], limit: float, first: int = 0) -> Iterator[tuple[Ints, Ints]]:
    """In blocks: the (pairs, 2) indices of those that surely reach `limit`, and of those that must be aligned to tell.

    The second of a pair is the later one, and at least `first`.
    """
    size = LONG_WORD if limit >= SHORT_BELOW else SHORT_WORD
    table, lengths = _word_table(sequences, size), np.array(list(map(len, sequences)))
    by_word = table.T.tocsr()
    for start in range(first, len(sequences), ROWS_AT_ONCE):
        shared = (table[start : start + ROWS_AT_ONCE] @ by_word).tocoo()
        pairs = np.column_stack([shared.col, shared.row + start])
        longer, shorter = lengths[pairs].max(axis=1), lengths[pairs].min(axis=1)
        is_likely = (pairs[:, 0] < pairs[:, 1]) & (shorter >= limit * longer)
        is_likely &= shared.data >= LEAST_SHARED * limit**size * longer
        # Each shared word starts with an identical pair. Only a circular permutant has them in another order.
        is_sure = shared.data >= limit * longer
        yield pairs[is_likely & is_sure], pairs[is_likely & ~is_sure]


def _word_table(sequences: Sequence[str], size: int) -> csr_array:
    """A row for each sequence, with a 1 for each word that it has."""
    rows = []
    for sequence in sequences:
        letters = codes(sequence.ljust(size, UNKNOWN)).astype(np.int64)
        windows = np.lib.stride_tricks.sliding_window_view(letters, size)
        rows.append(np.unique(windows[(windows != ord(UNKNOWN)).all(axis=1)] @ 128 ** np.arange(size)))
    kinds, columns = np.unique(np.concatenate([np.zeros(0, int), *rows]), return_inverse=True)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.int32), columns, starts), shape=(len(rows), max(len(kinds), 1)))

"""MAMMOTH's alignment: how alike every two windows of two Cα traces are, and the best path through those scores.

Windows are compared by the RMS distance of their unit vectors (URMS). The best rotation of one onto another is never
built. What it achieves depends only on three invariants of their covariance, and by the Cauchy-Binet formula each is
the dot product of a vector that belongs to one window with a vector that belongs to the other. All pairs then take
three matrix products. The path is a global alignment with affine gaps and free ends (Needleman and Wunsch 1970).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import best_overlap

WINDOW = 7  # unit vectors (Ortiz et al. 2002)
RANDOM_URMS = (2 - 2.84 / WINDOW**0.5) ** 0.5  # expected of two random windows (Chew et al. 1999)
MAX_SIMILARITY = 10.0  # of identical windows (Ortiz et al. 2002)
BLOCK_CELLS = 32_768  # window pairs at a time, so that temporaries stay in the processor's cache

# An orthonormal basis of the seven-term sequences that sum to zero. Projecting a window on it subtracts
# the mean vector and leaves six vectors that behave like the centred seven under any rotation.
_RANK = WINDOW - 1
_CENTRE = np.linalg.qr(np.eye(WINDOW, _RANK) - 1 / WINDOW)[0].T.astype(np.float32)
_PAIRS = list(combinations(range(_RANK), 2))
_FIRST, _SECOND = np.array(_PAIRS).T
_BASE, _APEX = np.array([(_PAIRS.index((i, j)), k) for i, j, k in combinations(range(_RANK), 3)]).T

GAP_OPEN = 7.0  # units of S; a gap of k costs GAP_OPEN + k GAP_EXTEND (Ortiz et al. 2002)
GAP_EXTEND = 0.45

# Whole numbers add without rounding, so the path can be read back from the totals alone.
_TICKS = 2000  # per unit of S
_OPEN = round(GAP_OPEN * _TICKS)
_EXTEND = round(GAP_EXTEND * _TICKS)


# The similarity of windows


@dataclass(frozen=True, eq=False)
class Windows:
    """What a rotation leaves unchanged in each window, one window per column."""

    squares: Floats  # summed squared lengths of the centred vectors
    dots: Floats  # their dot products
    cross_dots: Floats  # the dot products of their cross products
    volumes: Floats  # their triple products

    def __getitem__(self, which: slice) -> Windows:
        return Windows(self.squares[which], self.dots[:, which], self.cross_dots[:, which], self.volumes[:, which])


def unit_vectors(trace: Floats) -> Floats:
    """The (n - 1, 3) directions from each Cα to the next; zero where two coincide."""
    steps = trace[1:] - trace[:-1]
    return steps / np.maximum(np.sqrt(np.einsum("ij,ij->i", steps, steps)), 1e-9)[:, None]


def windows(trace: Floats) -> Windows:
    """The n - 7 windows of an (n, 3) trace."""
    directions = unit_vectors(trace).T.astype(np.float32)
    vectors = _CENTRE @ directions.take(np.arange(WINDOW)[:, None] + np.arange(len(trace) - WINDOW), axis=1)
    cyclic = np.concatenate([vectors[1:], vectors[:2]])  # y, z, x, y
    first, second = cyclic.take(_FIRST, axis=1), cyclic.take(_SECOND, axis=1)
    crosses = first[:3] * second[1:] - first[1:] * second[:3]
    return Windows(
        squares=np.einsum("xiw,xiw->w", vectors, vectors),
        dots=_all_dots(vectors),
        cross_dots=_all_dots(crosses),
        volumes=np.einsum("xiw,xiw->iw", crosses.take(_BASE, axis=1), vectors.take(_APEX, axis=1)),
    )


def _all_dots(vectors: Floats) -> Floats:
    """The dot products of (3, k, w) vectors, each pair once, scaled so that it still counts twice."""
    _, count, width = vectors.shape
    upper, weights = _upper_triangle(count)
    return np.einsum("xiw,xjw->ijw", vectors, vectors).reshape(-1, width)[upper] * weights


@cache
def _upper_triangle(size: int) -> tuple[Ints, Floats]:
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1, 2**0.5).astype(np.float32)[:, None]


def urms(a: Windows, b: Windows) -> Floats:
    """URMS after the best proper rotation, with a row per window of `a` and a column per window of `b`."""
    overlap = best_overlap(a.dots.T @ b.dots, a.cross_dots.T @ b.cross_dots, a.volumes.T @ b.volumes)
    return np.sqrt(np.abs(a.squares[:, None] + b.squares - 2 * overlap) / WINDOW)


def similarity(distance: Floats) -> Floats:
    """S, from 0 for a URMS no better than chance to 10 for identical windows (equation 2)."""
    return np.maximum(MAX_SIMILARITY - MAX_SIMILARITY / RANDOM_URMS * distance, 0)


def similarity_matrix(trace_a: Floats, trace_b: Floats) -> Floats:
    """S of every window of `trace_a` (rows) with every window of `trace_b` (columns)."""
    # One call for both is quicker; the windows that span the join are dropped.
    both = windows(np.concatenate([trace_a, trace_b]))
    a, b = both[: len(trace_a) - WINDOW], both[len(trace_a) :]
    scores = np.empty((len(a.squares), len(b.squares)), dtype=np.float32)
    height = max(1, BLOCK_CELLS // scores.shape[1])
    for top in range(0, len(scores), height):
        rows = slice(top, top + height)
        scores[rows] = similarity(urms(a[rows], b))
    return scores


# The best path


def best_path(scores: Floats) -> tuple[Ints, Ints]:
    """The rows and columns of the cells on the best alignment through non-negative `scores`."""
    totals = _totals(scores)
    row, column = _best_end(totals)
    stretches = []
    while True:
        length = _ungapped_length(scores, totals, row, column)
        stretches.append(np.arange(1 - length, 1) + np.array([[row], [column]]))
        row, column = row - length, column - length
        if row < 0 or column < 0:
            rows, columns = np.concatenate(stretches[::-1], axis=1)
            return rows, columns
        row, column = _before_gap(totals, row, column)


def residue_pairs(rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """The residues that aligned windows pair: the first of each window, and all of the last."""
    tail = np.arange(1, WINDOW + 1)
    return np.concatenate([rows, rows[-1] + tail]), np.concatenate([columns, columns[-1] + tail])


def _totals(scores: Floats) -> Ints:
    """The best score of a path that ends in each cell, plus _EXTEND × (row + column).

    With that offset a gap costs the same whatever its length, so the best cell to jump from is a running
    maximum. It also admits a jump in both chains at once, which never wins, since no score is negative.
    """
    height, width = scores.shape
    totals = np.empty((height, width), dtype=np.int32)
    np.multiply(scores, _TICKS, out=totals, casting="unsafe")
    totals[0] += _EXTEND * np.arange(width, dtype=np.int32)
    totals[1:, 0] += _EXTEND * np.arange(1, height, dtype=np.int32)
    totals[1:, 1:] += 2 * _EXTEND
    opening = np.full(width - 1, _OPEN, dtype=np.int32)
    jump, work = -opening, np.empty_like(opening)
    for above, row in zip(totals[:-1, :-1], totals[1:, 1:], strict=True):
        np.maximum(jump, np.subtract(above, opening, work), out=work)
        np.maximum.accumulate(work, out=jump)
        row += np.maximum(jump, above, out=work)
    return totals


def _best_end(totals: Ints) -> tuple[int, int]:
    """The cell of the last row or column in which the best path ends."""
    last_row, last_column = totals.shape[0] - 1, totals.shape[1] - 1
    bottom = totals[-1] - _EXTEND * np.arange(last_row, last_row + last_column + 1)
    right = totals[:, -1] - _EXTEND * np.arange(last_column, last_row + last_column + 1)
    row, column = int(right.argmax()), int(bottom.argmax())
    return (last_row, column) if bottom[column] >= right[row] else (row, last_column)


def _ungapped_length(scores: Floats, totals: Ints, row: int, column: int) -> int:
    """How many cells the path to this one has followed along its diagonal, this one included."""
    steps = min(row, column)
    along = totals.diagonal(column - row)[steps::-1]
    gains = (scores.diagonal(column - row)[steps:0:-1] * _TICKS).astype(np.int32)
    (jumps,) = (along[:-1] - along[1:] - gains != 2 * _EXTEND).nonzero()
    return 1 + (int(jumps[0]) if len(jumps) else steps)


def _before_gap(totals: Ints, row: int, column: int) -> tuple[int, int]:
    """The cell, in this row or this column, from which the path jumped to (row + 1, column + 1)."""
    up, left = int(totals[: row + 1, column].argmax()), int(totals[row, : column + 1].argmax())
    return (up, column) if totals[up, column] > totals[row, left] else (row, left)

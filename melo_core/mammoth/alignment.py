"""Global alignment of windows, with affine gaps and free ends (Needleman and Wunsch 1970)."""

import numpy as np

from ..arrays import Floats, Ints
from .urms import WINDOW

GAP_OPEN = 7.0  # units of S; a gap of k costs GAP_OPEN + k GAP_EXTEND (Ortiz et al. 2002)
GAP_EXTEND = 0.45

# Whole numbers add without rounding, so the path can be read back from the totals alone.
_TICKS = 2000  # per unit of S
_OPEN = round(GAP_OPEN * _TICKS)
_EXTEND = round(GAP_EXTEND * _TICKS)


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

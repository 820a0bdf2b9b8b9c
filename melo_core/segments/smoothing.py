"""The cheapest labelling of a chain when every change of label has a price."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints

# Long inputs are labelled a window at a time, so that only the labels that matter there are weighed.
WINDOW_RESIDUES = 700
# Context on either side of a window; far more than the few residues that pay for a change of label.
MARGIN_RESIDUES = 50


def by_windows(label: Callable[[slice], Ints], n: int) -> Ints:
    """Labels for n residues, pieced together from the labels of overlapping windows."""
    pieces = []
    for start in range(0, n, WINDOW_RESIDUES):
        lead = min(start, MARGIN_RESIDUES)
        labels = label(slice(start - lead, start + WINDOW_RESIDUES + MARGIN_RESIDUES))
        pieces.append(labels[lead : lead + WINDOW_RESIDUES])
    return np.concatenate(pieces)


def cheapest_labels(costs: Floats, switch: Floats) -> Ints:
    """The labels that minimise Σ costs[label[i], i], plus switch[i] wherever label[i] != label[i - 1].

    This is the Viterbi path of (k, n) `costs`. Each pass allows one more change of label and is
    vectorised along the chain, which is much faster than a step per residue when changes are few.
    """
    through = np.cumsum(costs, axis=1)
    entry = switch - (through - costs)
    entry[:, 0] = 0
    before = np.full(len(switch), np.inf)  # the cheapest labelling of all the residues before each one
    before[0] = 0
    while True:
        opening = before + entry
        totals = through + np.minimum.accumulate(opening, axis=1)
        best = totals.min(axis=0)[:-1]
        if not (best < before[1:] - 1e-9).any():
            return _trace_back(totals, opening)
        before[1:] = best


def _trace_back(totals: Floats, opening: Floats) -> Ints:
    stop = totals.shape[1]
    labels = np.empty(stop, dtype=np.intp)
    while stop:
        label = totals[:, stop - 1].argmin()
        start = int(opening[label, :stop].argmin())
        labels[start:stop] = label
        stop = start
    return labels

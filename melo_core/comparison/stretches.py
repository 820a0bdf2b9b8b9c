"""Finds the stretches whose local conformation changed."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Strings, runs

CHANGED_C = 0.1  # residues that keep their backbone angles exceed it about once in a thousand
BRIDGED_GAP = 3  # quiet residues that do not end a stretch


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive residue pairs, with their DSSP letters in the first and the second structure."""

    indices: Ints
    before: str
    after: str
    peak_c: float


def changed_stretches(c: Floats, ss_a: Strings, ss_b: Strings, chain: Ints, place: Ints) -> tuple[Stretch, ...]:
    """The stretches around residues of high c_i, the most changed first."""
    changed = np.flatnonzero(c > CHANGED_C)
    apart = np.cumsum(np.diff(place[changed], prepend=0) > BRIDGED_GAP + 1)
    stretches = []
    for run in runs(chain[changed], apart):
        indices = np.arange(changed[run[0]], changed[run[-1]] + 1)
        before, after = ("".join(letter or "?" for letter in letters[indices]) for letters in (ss_a, ss_b))
        stretches.append(Stretch(indices, before, after, float(np.nanmax(c[indices]))))
    return tuple(sorted(stretches, key=lambda stretch: -np.nansum(c[stretch.indices])))

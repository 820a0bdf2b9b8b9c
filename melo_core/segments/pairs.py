"""The paired residues, in the form that every step of the search shares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, run_starts
from ..fits import pair_terms

# Across more missing residues than this, the next resolved residue does not locate a hinge.
MAX_BRIDGED_RESIDUES = 4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Parallel arrays, one row per residue pair.

    Attributes
    ----------
    ca_a, ca_b : (n, 3) arrays
    chain : (n,) array
    joined : (n,) array
        True where a residue continues the chain of the one before, with at most a short gap.
    terms : (n, 17) array
        What `fits` needs to superpose any subset.
    """

    ca_a: Floats
    ca_b: Floats
    chain: Ints
    joined: Bools
    terms: Floats

    @classmethod
    def of(cls, ca_a: Floats, ca_b: Floats, chain: Ints, place: Ints) -> Pairs:
        ca_a, ca_b = np.asarray(ca_a, dtype=float), np.asarray(ca_b, dtype=float)
        near = np.diff(place, prepend=place[0]) <= MAX_BRIDGED_RESIDUES + 1
        return cls(ca_a, ca_b, chain, ~run_starts(chain) & near, pair_terms(ca_a, ca_b))

    def __len__(self) -> int:
        return len(self.chain)

    def switch_prices(self, price: float) -> Floats:
        """What a new label costs at each residue: `price`, half after a long gap, nothing in a new chain."""
        return np.where(self.joined, price, price / 2) * ~run_starts(self.chain)

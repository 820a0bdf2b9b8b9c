"""Two chains, and their paired residues."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..lazy import lazy
from ..protein import Chain


@dataclass(frozen=True, eq=False)
class Match:
    a: Chain
    b: Chain
    rows_a: Ints  # ascending positions within each chain
    rows_b: Ints
    method: str  # "sequence" or "structure"
    related: bool  # whether the sequences are alike beyond chance
    score: float  # the Smith-Waterman score, or the TM-score

    def __len__(self) -> int:
        return len(self.rows_a)

    @lazy
    def identical(self) -> int:
        a, b = (np.frombuffer(chain.sequence.encode(), np.uint8) for chain in (self.a, self.b))
        return int(np.sum(a[self.rows_a] == b[self.rows_b]))

    @property
    def shorter(self) -> int:
        return min(len(self.a), len(self.b))

    @property
    def identity(self) -> float:
        """Identical pairs over the shorter chain's length."""
        return self.identical / self.shorter

    @property
    def ca_a(self) -> Floats:
        return self.a.ca[self.rows_a]

    @property
    def ca_b(self) -> Floats:
        return self.b.ca[self.rows_b]

    def swapped(self) -> "Match":
        return Match(self.b, self.a, self.rows_b, self.rows_a, self.method, self.related, self.score)

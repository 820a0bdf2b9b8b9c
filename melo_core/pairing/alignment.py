"""What each way of aligning two chains returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..base.arrays import Bools, Ints
from ..structure import Chain

TIE = 0.95  # of the best score; geometry chooses among such alignments


@dataclass(frozen=True, eq=False)
class Alignment:
    """Ascending residue pairs of two chains."""

    rows_a: Ints
    rows_b: Ints
    identity: float = 0.0  # among the pairs that have a sequence
    score: float = 0.0  # ranks the alignments that one method gives
    related: bool = False  # whether the sequences are alike beyond chance
    is_trusted: bool = False  # whether it is to be preferred to an alignment by structure
    method: str = "sequence"
    doubtful: tuple[slice, ...] = ()  # pairs that stand only if they also fit

    def __len__(self) -> int:
        return len(self.rows_a)

    def swapped(self) -> Alignment:
        return replace(self, rows_a=self.rows_b, rows_b=self.rows_a)

    def only(self, is_kept: Bools) -> Alignment:
        """The pairs that passed a check, and so are no longer doubtful."""
        return replace(self, rows_a=self.rows_a[is_kept], rows_b=self.rows_b[is_kept], doubtful=())


Aligner = Callable[[Chain, Chain], list[Alignment]]  # the best alignment first, then those that tie with it

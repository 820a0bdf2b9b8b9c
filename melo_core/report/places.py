"""Short names for sets of residues, as a sentence has them."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Ints, runs
from ..model.comparison import LONG_GAP, Comparison
from ..model.ranges import spans
from .words import chain_names

WHOLE_CHAIN = 0.9  # of its pairs, for a part to go by the chain's name
MOST_RANGES, SHORTEST_RANGE = 3, 3  # in a sentence, and residues in each


class Place(NamedTuple):
    ranges: str
    is_plural: bool
    remark: str = ""  # on what the ranges leave out or take in

    @property
    def text(self) -> str:
        return f"{self.ranges} ({self.remark})" if self.remark else self.ranges

    @property
    def in_brackets(self) -> str:
        """The text, for where it stands in brackets itself."""
        return f"{self.ranges}, {self.remark}" if self.remark else self.ranges


def place_name(result: Comparison, pairs: Ints) -> Place:
    """As in "chains C and D", or "A:1-90, 250-330" with the loops between left in."""
    chain = result.a.chain[result.pairing.index_a]
    share = np.bincount(chain[pairs], minlength=chain.max() + 1) / np.maximum(np.bincount(chain), 1)
    is_whole = (share >= WHOLE_CHAIN) & (chain[0] != chain[-1])
    names, remark = [], ""
    if is_whole.any():
        names.append(chain_names([result.a.chain_names[index] for index in np.flatnonzero(is_whole)]))
    if len(rest := pairs[~is_whole[chain[pairs]]]):
        ranges, remark = _ranges(result, rest)
        names.append(ranges)
    return Place(" with ".join(names), bool(is_whole.sum() > 1), remark)


def _ranges(result: Comparison, pairs: Ints) -> tuple[str, str]:
    is_rigid = np.array([segment.kind != "flexible" for segment in result.segments])[result.segment_of]
    # What lies between two ranges parts them only if it is long and has a motion of its own.
    is_rigid[pairs] = False
    others_before = np.cumsum(is_rigid)[pairs]
    apart = (np.diff(others_before, prepend=0) >= LONG_GAP) | (np.diff(pairs, prepend=0) > 4 * LONG_GAP)
    parts = [pairs[run] for run in runs(result.a.numbering[result.pairing.index_a[pairs]], np.cumsum(apart))]
    parts = [part for part in parts if len(part) >= SHORTEST_RANGE] or parts
    named = sorted(sorted(parts, key=len, reverse=True)[:MOST_RANGES], key=lambda part: part[0])
    remarks = []
    if more := len(parts) - len(named):
        remarks.append(f"and {more} shorter ranges" if more > 1 else "and a shorter range")
    if any(result.starts_range[part[0] + 1 : part[-1] + 1].any() for part in named):
        remarks.append("with gaps")
    return ", ".join(spans(result.labels_a, named)), ", ".join(remarks)

"""The scores of two conformers or point mutants of one chain, from what is known of each by itself.

They are those of `analyse`, which takes ten times as long, and to which any other pair is left.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import scores
from ..base.arrays import Floats, Ints
from ..base.lazy import lazy
from ..dssp import describe
from ..pairing import MIN_PAIRS
from ..pairing.context import MOST_CHAINS, leaves_much
from ..pairing.copies import merged_chains
from ..pairing.letters import UNKNOWN, as_text, codes
from ..pairing.matches import is_pocket
from ..pairing.sequences import conformers
from ..structure import Protein
from ..structure.overlap import overlapping_chains
from .scoring import vss_of

MOST_RESIDUES = 600  # the distances of a chain then take 1.4 MB
KEPT_DISTANCES = 96  # three blocks of a batch


class LoneChain:
    """The one selected chain of a protein, as it is described without the others."""

    def __init__(self, protein: Protein) -> None:
        self.protein, (self.chain,) = protein, protein.selected_chains
        self.text, self.letters = as_text(self.chain), codes(self.chain.sequence)

    @classmethod
    def of(cls, protein: Protein) -> LoneChain | None:
        """None unless it is one whole and ordinary chain."""
        chains = protein.selected_chains
        if len(chains) != 1 or len(chains[0]) != len(protein.chains[chains[0].index]):
            return None
        is_odd = protein.may_be_wrapped or overlapping_chains(protein) or len(protein.chains) > MOST_CHAINS
        return (
            None
            if is_odd or is_pocket(chains) or merged_chains(protein, chains) or UNKNOWN in as_text(chains[0])
            else cls(protein)
        )

    @lazy
    def vectors(self) -> Floats:
        residues = self.chain.residues
        return scores.local_vectors(describe(self.protein, residues, residues), residues)

    def at(self, rows: Ints) -> tuple[Floats, Ints]:
        """The vectors and the letters of some residues."""
        own = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        return self.vectors[:, own], self.letters[own]


@dataclass(frozen=True)
class ConformerScores:
    """As a `Comparison` has them."""

    vss: float | None
    vss_unwrapped: float | None
    sps: float
    pairs: int
    identity: float
    coverage_a: float
    coverage_b: float
    context: str
    chain_map: list[tuple[str, str]]
    alignment, copies, unrelated = "sequence", (), False

    @property
    def melo(self) -> float:
        return max(self.sps, self.vss or 0.0)

    @property
    def quadrant(self) -> str | None:
        return None if self.vss is None else scores.quadrant(self.vss, self.sps)


def conformer_scores(a: LoneChain, b: LoneChain, context: str) -> ConformerScores | None:
    """None where other chains could count, or where the pairing needs more than the two sequences."""
    counts = len(a.protein.chains), len(b.protein.chains)
    is_alone = counts == (1, 1)
    if not (is_alone or context == "selection" or (context == "auto" and counts[0] != counts[1])):
        return None
    found = conformers(a.text, b.text)
    if not (found and len(found) >= MIN_PAIRS):
        return None
    pairs, sizes = len(found), (len(a.letters), len(b.letters))
    if pairs < max(sizes) and (leaves_much([(a.chain, found.rows_a)]) or leaves_much([(b.chain, found.rows_b)])):
        return None
    (vectors_a, letters_a), (vectors_b, letters_b) = a.at(found.rows_a), b.at(found.rows_b)
    vss, unwrapped = map(vss_of, scores.vss_terms(vectors_a, vectors_b))
    if pairs <= MOST_RESIDUES:
        shift = scores.mean_shift(_distances(a, found.rows_a.tobytes()), _distances(b, found.rows_b.tobytes()))
    else:
        shift = float(scores.residue_sps(a.chain.ca[found.rows_a], b.chain.ca[found.rows_b]).mean())
    return ConformerScores(
        vss,
        unwrapped,
        scores.rescale_score(shift),
        pairs,
        np.count_nonzero(letters_a == letters_b) / min(sizes),
        pairs / sizes[0],
        pairs / sizes[1],
        "object" if is_alone and context != "selection" else "selection",
        [(a.chain.name, b.chain.name)],
    )


@lru_cache(maxsize=KEPT_DISTANCES)
def _distances(chain: LoneChain, rows: bytes) -> Floats:
    return scores.all_distances(chain.chain.ca[np.frombuffer(rows, int)])

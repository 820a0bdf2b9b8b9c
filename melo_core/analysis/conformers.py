"""The scores of two conformers, mutants or close homologues of one chain, from what is known of each by itself.

They are those of `analyse`, which takes longer, and to which any other pair is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import scores
from ..base.arrays import Floats, Ints
from ..base.lazy import lazy
from ..dssp import describe
from ..pairing import MIN_PAIRS
from ..pairing.alignment import Alignment
from ..pairing.context import MOST_CHAINS, leaves_much
from ..pairing.copies import merged_chains
from ..pairing.letters import UNKNOWN, as_text
from ..pairing.matches import is_pocket
from ..pairing.sequences import conformers, whole_homologues
from ..structure import Protein
from ..structure.overlap import overlapping_chains

MOST_RESIDUES = 1000  # the distances of a chain then take 2 MB
KEPT_DISTANCES = 96  # three blocks of a batch


class LoneChain:
    """The one selected chain of a protein, as it is described without the others."""

    def __init__(self, protein: Protein) -> None:
        self.protein, (self.chain,) = protein, protein.selected_chains
        self.text, self.chains = as_text(self.chain), len(protein.chains)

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
        return scores.local_vectors(describe(self.protein, residues, residues), residues)[: scores.VSS_ROWS]


@dataclass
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


def conformer_scores(
    pairs: Sequence[tuple[LoneChain | None, LoneChain | None]], context: str
) -> list[ConformerScores | None]:
    """None for a pair that needs more. VSS is computed for all at once, since a call costs more than its sums."""
    found: list[ConformerScores | None] = [None] * len(pairs)
    aligned = {k: (a, b, rows) for k, (a, b) in enumerate(pairs) if a and b and (rows := _alignment(a, b, context))}
    if not aligned:
        return found
    x = np.concatenate([a.vectors[:, _as_slice(rows.rows_a)] for a, _, rows in aligned.values()], axis=1)
    y = np.concatenate([b.vectors[:, _as_slice(rows.rows_b)] for _, b, rows in aligned.values()], axis=1)
    terms, starts = scores.vss_terms(x, y), np.cumsum([0, *(len(rows) for _, _, rows in aligned.values())])[:-1]
    is_known = ~np.isnan(terms)
    sums, counts = (
        np.add.reduceat(each, starts, axis=1, dtype=float).T.tolist()
        for each in (np.where(is_known, terms, 0), is_known)
    )
    for (place, (a, b, rows)), own_sums, own_counts in zip(aligned.items(), sums, counts, strict=True):
        vss, unwrapped = (
            scores.rescale_score(total / count) if count else None
            for total, count in zip(own_sums, own_counts, strict=True)
        )
        size, lengths = len(rows), (len(a.chain), len(b.chain))
        found[place] = ConformerScores(
            vss,
            unwrapped,
            scores.rescale_score(_mean_shift(a, b, rows)),
            size,
            round(rows.identity * size) / min(lengths),
            size / lengths[0],
            size / lengths[1],
            "object" if a.chains == b.chains == 1 and context != "selection" else "selection",
            [(a.chain.name, b.chain.name)],
        )
    return found


def _alignment(a: LoneChain, b: LoneChain, context: str) -> Alignment | None:
    """None where other chains could count, or where the pairing needs more than the two sequences."""
    if not (a.chains == b.chains == 1 or context == "selection" or (context == "auto" and a.chains != b.chains)):
        return None
    found = conformers(a.text, b.text) or whole_homologues(a.text, b.text)
    if not (found and len(found) >= MIN_PAIRS):
        return None
    sides = (a.chain, found.rows_a), (b.chain, found.rows_b)
    return None if any(len(chain) > len(rows) and leaves_much([(chain, rows)]) for chain, rows in sides) else found


def _as_slice(rows: Ints) -> Ints | slice:
    first, last = rows.item(0), rows.item(-1)
    return slice(first, last + 1) if last - first < len(rows) else rows


def _mean_shift(a: LoneChain, b: LoneChain, found: Alignment) -> float:
    if len(found) > MOST_RESIDUES:
        return float(scores.residue_sps(a.chain.ca[found.rows_a], b.chain.ca[found.rows_b]).mean())
    return scores.mean_shift(_distances(a, found.rows_a.tobytes()), _distances(b, found.rows_b.tobytes()))


@lru_cache(maxsize=KEPT_DISTANCES)
def _distances(chain: LoneChain, rows: bytes) -> Floats:
    return scores.all_distances(chain.chain.ca[np.frombuffer(rows, int)])

"""Which chains are copies of each other, and which touch."""

from __future__ import annotations

from difflib import SequenceMatcher

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Floats, Ints, Strings, runs

WORD = 6  # residues in a row, which unrelated chains seldom share
MIN_RESIDUES = 10  # a shorter peptide has no orientation to rely on
CONTACT = 9.0  # Å between the Cα atoms of residues whose side chains can touch


def repeated_chains(chain: Ints, letters: Strings, sequence_position: Ints) -> list[Ints]:
    """A (copies, m) table for each repeated chain, largest first: the pairs at the m residues that all copies have."""
    kinds: list[tuple[SequenceMatcher, list[Ints]]] = []
    for run in sorted(runs(chain), key=len, reverse=True):
        if len(run) < MIN_RESIDUES:
            break
        sequence, position = "".join(letters[run].tolist()), sequence_position[run]
        # With its span, a word across a gap matches only the same gap.
        spans = (position[WORD - 1 :] - position[: 1 - WORD]).tolist()
        words = [(sequence[start : start + WORD], span) for start, span in enumerate(spans)]
        for matcher, copies in kinds:
            matcher.set_seq1(words)
            row = np.full(len(copies[0]), -1)
            for own, first, count in matcher.get_matching_blocks()[:-1]:
                length = count + WORD - 1
                row[first : first + length] = run[own : own + length]
            if np.mean(row >= 0) > 0.5:
                copies.append(row)
                break
        else:
            kinds.append((SequenceMatcher(None, [], words, autojunk=False), [np.array(run)]))
    tables = [np.array(copies) for _, copies in kinds if len(copies) > 1]
    tables = [table[:, (table >= 0).all(axis=0)] for table in tables]
    return sorted((table for table in tables if table.shape[1] >= MIN_RESIDUES), key=np.size, reverse=True)


def contact_counts(ca: Floats, chain: Ints) -> Ints:
    """How many pairs of residues touch, for every two chains."""
    first, second = chain[KDTree(ca).query_pairs(CONTACT, output_type="ndarray")].T
    count = chain.max() + 1
    counts = np.bincount(first * count + second, minlength=count * count).reshape(count, count)
    return counts + counts.T

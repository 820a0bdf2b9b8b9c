"""Chains as texts of one-letter codes, with a placeholder for each unresolved residue.

An alignment of two texts `a` and `b` is an array `partner`, which holds the position in `b` of each letter of `a`,
or -1.
"""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs
from ..structure import Chain

UNRESOLVED, UNKNOWN = "*", "X"
SAME_PROTEIN = 0.9  # identity
CHANCE_IDENTITY = 0.065  # of two random residues
SHORTEST_OVERLAP = 30  # residues that two constructs of one protein share; a purification tag has fewer
SHORTEST_PEPTIDE = 5  # residues, for one that is found whole in a longer chain
LONGEST_LOOP = 30  # residues; a longer insertion is a domain
LONGEST_GAP = 1000  # unresolved residues that hold their place
MOSTLY_UNKNOWN = 0.8  # of a chain that has no sequence

# Poly-His, FLAG, Strep, Myc and HA tags; TEV, thrombin, 3C, factor Xa sites; Gly-Ser linkers.
TAG = re.compile("H{5,}|DDDDK|WSHPQFEK|EQKLISEEDL|YPYDVPDYA|ENLYFQ|LVPRGS|LEVLFQ|IEGRH?M|[GS]{8,}")
# Model builders write alanine, glycine or UNK where they cannot tell the amino acid.
_NO_SEQUENCE = re.compile(f"[AG{UNKNOWN}]{{10,}}")


def codes(text: str) -> Ints:
    """The letters as numbers."""
    return np.frombuffer(text.encode(), np.uint8)


@lru_cache(maxsize=4096)
def known_letters(sequence: str) -> str:
    """The sequence with UNKNOWN wherever its letters only stand in for one.

    >>> known_letters("MKVAAAAAAAAAAAW")
    'MKVXXXXXXXXXXXW'
    """
    return _NO_SEQUENCE.sub(lambda found: UNKNOWN * len(found[0]), sequence)


def lacks_sequence(chain: Chain) -> bool:
    """Whether most of the chain is UNK, poly-Ala or poly-Gly."""
    return known_letters(chain.sequence).count(UNKNOWN) >= MOSTLY_UNKNOWN * len(chain)


def is_tag(sequence: str) -> bool:
    """Whether a stretch is a purification tag or a linker, which unrelated constructs share."""
    return len(sequence) < SHORTEST_OVERLAP and TAG.search(sequence) is not None


def has_break(chain: Chain) -> bool:
    return bool(chain.sequence_position[-1] - chain.sequence_position[0] >= len(chain))


def text_positions(chain: Chain) -> Ints:
    """Where each residue stands in the chain's text."""
    steps = np.minimum(np.diff(chain.sequence_position), LONGEST_GAP + 1)
    return np.concatenate([[0], np.cumsum(steps)])


def as_text(chain: Chain) -> str:
    """The known letters, with a placeholder for each unresolved residue."""
    letters = known_letters(chain.sequence)
    if not has_break(chain):
        return letters
    positions = text_positions(chain)
    text = np.full(positions[-1] + 1, ord(UNRESOLVED), np.uint8)
    text[positions] = codes(letters)
    return text.tobytes().decode()


def resolved(text: str) -> int:
    """The number of residues, without placeholders."""
    return len(text) - text.count(UNRESOLVED)


def resolved_only(partner: Ints, a: str, b: str) -> Ints:
    """The alignment without the pairs that hold a placeholder."""
    return np.where((codes(a) == ord(UNRESOLVED)) | (codes(b)[partner] == ord(UNRESOLVED)), -1, partner)


def blocks(partner: Ints) -> list[Ints]:
    """The runs of pairs without a gap or a break, as positions in `a`."""
    paired = np.flatnonzero(partner >= 0)
    return [paired[run] for run in runs(partner[paired] - paired, paired - np.arange(len(paired)))]


def known_pairs(partner: Ints, a: str, b: str) -> Ints:
    """The positions in `a` of the pairs in which neither letter is UNKNOWN."""
    return np.flatnonzero((partner >= 0) & (codes(a) != ord(UNKNOWN)) & (codes(b)[partner] != ord(UNKNOWN)))


def agreement(partner: Ints, a: str, b: str) -> Bools:
    """For each pair of known letters, whether they are the same."""
    paired = known_pairs(partner, a, b)
    return codes(a)[paired] == codes(b)[partner[paired]]


def similarity(partner: Ints, a: str, b: str) -> Floats:
    """The BLOSUM62 score of each pair of known letters."""
    matrix, paired = blosum(), known_pairs(partner, a, b)
    row_of = np.zeros(128, dtype=int)
    row_of[codes("".join(matrix.alphabet))] = np.arange(len(matrix.alphabet))
    return np.asarray(matrix)[row_of[codes(a)[paired]], row_of[codes(b)[partner[paired]]]]


@cache
def blosum() -> Any:
    """BLOSUM62, in which an unresolved or unknown residue scores nothing."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    for letter in matrix.alphabet:
        for blank in (UNRESOLVED, UNKNOWN):
            matrix[blank, letter] = matrix[letter, blank] = 0
    return matrix

"""A family's sequences as scores per column, and the local alignment of a chain to them (Viterbi).

An aligned sequence has a capital or a dash for each column, and small letters between columns. Scores are in bits.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, Ints

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
OTHER = len(AMINO_ACIDS)  # the code of a dash or an unknown residue, which scores nothing
PERCENT = (8.0, 1.6, 5.4, 6.4, 4.1, 7.0, 2.3, 5.9, 5.8, 9.7, 2.3, 4.2, 4.7, 4.0, 5.3, 6.8, 5.5, 6.8, 1.2, 3.0)
BACKGROUND = np.array(PERCENT) / sum(PERCENT)
# Amino acids that replace each other. They stand in for BLOSUM62, whose import takes longer than a comparison.
ALIKE = ("ILMV", "IV", "FLM", "FWY", "HY", "DE", "DN", "EKQR", "KR", "HNQ", "ST", "AGS", "ACSTV", "NS")
ALIKE_ODDS = 3.0  # that each shared group adds
PRIOR_SEQUENCES = 5.0  # the weight of what is expected, beside the sequences that were seen
MOST_PRIOR = 0.6  # its largest share, so that a single sequence still tells
GAP_PRIOR = 0.02  # gaps per column, counted in addition to those seen
USUAL_GAP = 4.0  # residues
LONG_DELETION = 0.3  # bits per column at most, since constructs lack whole domains
BREAK_DISCOUNT = 0.1  # of a deletion's cost where the chain is broken, since the residues may only be unresolved
MOTIFS, MOTIF_LENGTH = 6, 14  # the most conserved stretches, by which most chains are rejected without an alignment

_CODES = np.full(256, OTHER)
_CODES[list(AMINO_ACIDS.encode())] = np.arange(OTHER)


def _codes(sequence: str) -> Ints:
    return _CODES[np.frombuffer(sequence.encode(), np.uint8)]


@dataclass(frozen=True, eq=False)
class Profile:
    scores: Floats  # (columns, 21)
    deletion: Floats  # (columns, 2): the costs to start and to continue a deletion with each column
    insertion: Floats  # (columns, 2): the costs to start an insertion after each column, and of each residue in it
    motifs: Floats  # (MOTIF_LENGTH * 21, motifs): the scores of the motifs' columns

    @classmethod
    def of(cls, aligned: Sequence[str]) -> Profile:
        letters = np.array([list(re.sub("[a-z]", "", sequence)) for sequence in aligned])
        codes = _codes("".join(letters.ravel().tolist())).reshape(letters.shape)
        counts = np.array([np.bincount(column, minlength=OTHER + 1)[:OTHER] for column in codes.T])
        frequencies = _frequencies(counts)
        scores = np.column_stack([np.log2(frequencies / BACKGROUND), np.zeros(len(counts))])
        is_deleted = letters == "-"
        expected = (frequencies * scores[:, :OTHER]).sum(axis=1) * (1 - is_deleted.mean(axis=0))
        motifs = np.stack([scores[start : start + MOTIF_LENGTH].ravel() for start in _motif_starts(expected)], axis=1)
        return cls(scores, _deletion_costs(is_deleted), _insertion_costs(aligned), motifs.astype(np.float32))

    def motif_score(self, sequence: str) -> float:
        """The mean score of the motifs, each at its best place, less what chance gives in a sequence so long."""
        if len(sequence) < MOTIF_LENGTH:
            return -np.inf
        steps = np.arange(MOTIF_LENGTH)[:, None]
        windows = _codes(sequence)[steps + np.arange(len(sequence) - MOTIF_LENGTH + 1)]
        best = self.motifs.take(windows + steps * (OTHER + 1), axis=0).sum(axis=0).max(axis=0)
        return float(np.maximum(best - np.log2(len(sequence)), 0).mean())

    def align(self, sequence: str, is_break: Bools) -> tuple[Ints, float]:
        """The residue in each column or -1, and the score. `is_break` is true for a residue that a gap follows."""
        columns, length = len(self.scores), len(sequence)
        # Row j + 1 and place i + 1 hold the best score of an alignment that ends with column j and residue i.
        matched, deleted, best = np.zeros((3, columns + 1, length + 1))
        gains = self.scores[:, _codes(sequence)]
        discount = np.where(np.append(False, is_break), BREAK_DISCOUNT, 1.0)
        to_start, to_continue = self.deletion.T[:, :, None] * discount
        slopes = self.insertion[:, 1:] * np.arange(length + 1)
        inserting = slopes + self.insertion[:, :1]
        for j in range(columns):
            np.add(best[j, :-1], gains[j], out=matched[j + 1, 1:])
            np.maximum(best[j] - to_start[j], deleted[j] - to_continue[j], out=deleted[j + 1])
            own = np.maximum(matched[j + 1], deleted[j + 1])
            inserted = np.maximum.accumulate(own + slopes[j]) - inserting[j]
            np.maximum(np.maximum(own, inserted), 0, out=best[j + 1])

        residues = np.full(columns, -1)
        row, place = divmod(int(matched.argmax()), length + 1)
        score = float(matched[row, place])
        while row > 0 and best[row, place] > 0:
            if best[row, place] > max(matched[row, place], deleted[row, place]):
                own = np.maximum(matched[row, :place], deleted[row, :place])
                place = int((own + slopes[row - 1, :place]).argmax())
            if matched[row, place] >= deleted[row, place]:
                residues[row - 1] = place - 1
                place -= 1
            else:
                while row > 1 and deleted[row, place] > best[row - 1, place] - to_start[row - 1, place]:
                    row -= 1
            row -= 1
        return residues, score

    def aligned(self, sequence: str) -> str:
        """A plain sequence in the aligned form, without what lies beyond the first and the last column."""
        residues, _ = self.align(sequence, np.zeros(len(sequence), dtype=bool))
        text, previous = "", None
        for residue in residues.tolist():
            if residue < 0:
                text += "-"
                continue
            if previous is not None:
                text += sequence[previous + 1 : residue].lower()
            text += sequence[residue]
            previous = residue
        return text


def _frequencies(counts: Ints) -> Floats:
    """(columns, 20): the counts, mixed with the amino acids that are like those seen."""
    is_member = np.array([[letter in group for group in ALIKE] for letter in AMINO_ACIDS], dtype=float)
    replacements = (1 + ALIKE_ODDS * is_member @ is_member.T) * BACKGROUND
    replacements /= replacements.sum(axis=1, keepdims=True)
    seen = counts.sum(axis=1, keepdims=True)
    shares = np.where(seen > 0, counts / np.maximum(seen, 1), BACKGROUND)
    # Many sequences of one family are worth fewer independent ones.
    prior = np.minimum(PRIOR_SEQUENCES / (PRIOR_SEQUENCES + 2 * np.sqrt(seen)), MOST_PRIOR)
    return (1 - prior) * shares + prior * shares @ replacements


def _deletion_costs(is_deleted: Bools) -> Floats:
    follows_deletion = np.roll(is_deleted, 1, axis=1)
    starts = (is_deleted & ~follows_deletion).sum(axis=0)
    continues = (is_deleted & follows_deletion).sum(axis=0)
    to_start = -np.log2((starts + GAP_PRIOR) / (len(is_deleted) + 1))
    to_continue = -np.log2((continues + USUAL_GAP) / (follows_deletion.sum(axis=0) + USUAL_GAP + 1))
    return np.column_stack([to_start, np.minimum(to_continue, LONG_DELETION)])


def _insertion_costs(aligned: Sequence[str]) -> Floats:
    lengths = np.array([list(map(len, re.split("[A-Z-]", sequence)[1:])) for sequence in aligned])
    count = (lengths > 0).sum(axis=0)
    mean_length = (lengths.sum(axis=0) + USUAL_GAP) / (count + 1)
    return np.column_stack([-np.log2((count + GAP_PRIOR) / (len(aligned) + 1)), np.log2(1 + 1 / mean_length)])


def _motif_starts(expected: Floats) -> list[int]:
    """The first columns of the stretches in which members score most, without overlap."""
    totals = np.convolve(expected, np.ones(MOTIF_LENGTH), "valid")
    starts: list[int] = []
    for start in np.argsort(-totals, kind="stable").tolist():
        if len(starts) < MOTIFS and all(abs(start - other) >= MOTIF_LENGTH for other in starts):
            starts.append(start)
    return starts

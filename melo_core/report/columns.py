"""The alignment as columns, with the unpaired and unresolved residues between the pairs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..base.arrays import Ints
from ..model.comparison import Comparison
from ..pairing import Match
from ..structure import Chain, Protein

GAP, UNRESOLVED = -1, -2
SHOWN_UNRESOLVED = 3  # columns that stand for a loop that neither structure resolves


@dataclass(frozen=True, eq=False)
class Columns:
    """One chain pair. `a` and `b` hold residue indices, GAP or UNRESOLVED; `pair` is -1 where there is none."""

    match: Match
    a: Ints
    b: Ints
    pair: Ints


def alignment_columns(result: Comparison) -> list[Columns]:
    offsets = np.cumsum([0, *map(len, result.pairing.matches)]).tolist()
    return [_columns(match, offset) for match, offset in zip(result.pairing.matches, offsets, strict=False)]


def _columns(match: Match, first_pair: int) -> Columns:
    columns: list[tuple[int, int, int]] = []
    rows = [(-1, -1), *zip(match.rows_a.tolist(), match.rows_b.tolist(), strict=True), (len(match.a), len(match.b))]
    for number, ((last_a, last_b), (row_a, row_b)) in enumerate(pairwise(rows)):
        between = _side_by_side(_slots(match.a, last_a, row_a), _slots(match.b, last_b, row_b))
        columns += [(a, b, -1) for a, b in between]
        if number < len(match):
            columns.append((match.a.residues[row_a], match.b.residues[row_b], first_pair + number))
    return Columns(match, *np.array(columns).T)


def _slots(chain: Chain, after: int, before: int) -> list[int]:
    """The residues and unresolved places strictly between two rows of a chain."""
    slots: list[int] = []
    for row in range(after + 1, before + 1):
        if 0 < row < len(chain):
            slots += [UNRESOLVED] * int(chain.sequence_position[row] - chain.sequence_position[row - 1] - 1)
        if row < before:
            slots.append(int(chain.residues[row]))
    return slots


def _side_by_side(slots_a: list[int], slots_b: list[int]) -> list[tuple[int, int]]:
    """Unpaired residues never share a column; each faces an unresolved place if the other chain has one."""
    facing_a, facing_b = (UNRESOLVED if UNRESOLVED in slots else GAP for slots in (slots_b, slots_a))
    if len(slots_a) == len(slots_b) and all(UNRESOLVED in column for column in zip(slots_a, slots_b, strict=True)):
        columns = list(zip(slots_a, slots_b, strict=True))
    else:
        columns = [(slot, facing_a) for slot in slots_a if slot >= 0 or facing_a == GAP or max(slots_b) < 0]
        columns += [(facing_b, slot) for slot in slots_b if slot >= 0 or not slots_a]
    kept, empty = [], 0
    for column in columns:
        empty = empty + 1 if max(column) < 0 else 0
        if empty <= SHOWN_UNRESOLVED:
            kept.append(column)
    return kept


def as_fasta(result: Comparison) -> str:
    """Two gapped records for each chain pair."""

    def record(protein: Protein, chain: Chain, residues: Ints) -> str:
        letters = np.where(residues >= 0, protein.letters[np.maximum(residues, 0)], "-")
        return f">{'_'.join(protein.name.split())}|{chain.name}\n{''.join(letters)}\n"

    records = []
    for columns in alignment_columns(result):
        used = (columns.a >= 0) | (columns.b >= 0)
        records += [
            record(result.a, columns.match.a, columns.a[used]),
            record(result.b, columns.match.b, columns.b[used]),
        ]
    return "".join(records)

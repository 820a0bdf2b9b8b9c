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
        unpaired = _side_by_side(_between(match.a, last_a, row_a), _between(match.b, last_b, row_b))
        columns += [(a, b, -1) for a, b in unpaired]
        if number < len(match):
            columns.append((match.a.residues[row_a], match.b.residues[row_b], first_pair + number))
    return Columns(match, *np.array(columns).T)


def _between(chain: Chain, after: int, before: int) -> list[int]:
    """The residues and unresolved places strictly between two rows of a chain."""
    places: list[int] = []
    for row in range(after + 1, before + 1):
        if 0 < row < len(chain):
            places += [UNRESOLVED] * int(chain.sequence_position[row] - chain.sequence_position[row - 1] - 1)
        if row < before:
            places.append(int(chain.residues[row]))
    return places


def _side_by_side(places_a: list[int], places_b: list[int]) -> list[tuple[int, int]]:
    """Unpaired residues never share a column; each faces an unresolved place if the other chain has one."""
    facing_a = UNRESOLVED if UNRESOLVED in places_b else GAP
    facing_b = UNRESOLVED if UNRESOLVED in places_a else GAP
    if len(places_a) == len(places_b) and all(UNRESOLVED in column for column in zip(places_a, places_b, strict=True)):
        columns = list(zip(places_a, places_b, strict=True))
    else:
        columns = [(place, facing_a) for place in places_a if place >= 0 or facing_a == GAP or max(places_b) < 0]
        columns += [(facing_b, place) for place in places_b if place >= 0 or not places_a]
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

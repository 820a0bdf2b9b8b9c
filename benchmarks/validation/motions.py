"""The labelled motions of ../shared/reference/motions.tsv, on our residue pairs."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from melo_core import Comparison, compare
from melo_core.arrays import Bools
from tests.reference import protein, table


@dataclass(frozen=True, eq=False)
class Part:
    ranges: str
    residues: Bools
    rotation_deg: float


@dataclass(frozen=True, eq=False)
class Motion:
    """One pair of structures. Residues that are neither fixed nor in a part have no label."""

    result: Comparison
    fixed: Bools
    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        return f"{self.result.a.name}/{self.result.b.name} {self.result.chain_map[0][0]}"

    @property
    def moving(self) -> Bools:
        return np.any([part.residues for part in self.parts], axis=0)


@cache
def motions() -> tuple[Motion, ...]:
    rows: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for row in table("reference/motions.tsv"):
        rows.setdefault((row["a"], row["b"], row["chains"], row["fixed"]), []).append(row)
    found = []
    for (a, b, chain, fixed), group in rows.items():
        result = compare(protein(a, chain), protein(b, chain))
        parts = tuple(
            Part(row["moving"], _within(result, row["moving"]), float(row["rotation_deg"]))
            for row in group
            if row["moving"]
        )
        found.append(Motion(result, _within(result, fixed), parts))
    return tuple(found)


def _within(result: Comparison, ranges: str) -> Bools:
    """The pairs whose first residue lies in ranges written "1-29,80-112"."""
    number = np.array([result.a.keys[index].number for index in result.pairing.index_a])
    first, last = np.array([piece.split("-") for piece in ranges.split(",")], dtype=int).T
    return ((number[:, None] >= first) & (number[:, None] <= last)).any(axis=1)

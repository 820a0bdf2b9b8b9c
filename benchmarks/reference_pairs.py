"""The rows of ../shared/reference/scores.tsv: pairs of structures, and melopro's scores for them."""

from dataclasses import dataclass
from pathlib import Path

from melo_core import Comparison, compare, read
from melo_core.paths import structure_name
from tests.reference import structure, table


@dataclass(frozen=True)
class ReferencePair:
    a: Path
    b: Path
    chains_a: str  # as in "A,B"
    chains_b: str
    pairs: int
    vss: float
    sps: float
    sps_unrounded: float

    @property
    def name(self) -> str:
        chains = dict.fromkeys(side.replace(",", "+") for side in (self.chains_a, self.chains_b))
        return f"{structure_name(self.a)}/{structure_name(self.b)} {'/'.join(chains)}"

    def compare(self) -> Comparison:
        """Read both files afresh. Like melopro, count every chain of a file as context."""
        return compare(read(self.a, self.chains_a), read(self.b, self.chains_b), context="object")


def reference_pairs() -> dict[str, ReferencePair]:
    """Every row, by its name."""
    pairs = (
        ReferencePair(
            structure(row["a"]),
            structure(row["b"]),
            row["chains_a"],
            row["chains_b"],
            int(row["pairs"]),
            float(row["vss"]),
            float(row["sps"]),
            float(row["sps_unrounded"]),
        )
        for row in table("reference/scores.tsv")
    )
    return {pair.name: pair for pair in pairs}

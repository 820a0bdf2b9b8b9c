"""What a file says beside its table of atoms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..base.lazy import lazy
from .experiment import Experiment

SCORED_COPY = "MELO COPY WHOSE B-FACTORS HOLD"  # starts the title of a structure that we saved

Complexes = tuple[frozenset[str], ...]  # the author's labels of the chains of each assembly


class AtomAddress(NamedTuple):
    """Names an atom as a bond record does. An empty `altloc` stands for every location."""

    chain: str
    number: int
    insertion: str
    residue_name: str
    name: str
    altloc: str


class Bond(NamedTuple):
    """From SSBOND, LINK or CONECT records, or struct_conn. Bonds to symmetry mates are left out."""

    first: AtomAddress
    second: AtomAddress


@dataclass(frozen=True, eq=False)
class Header:
    """Empty for a structure that comes from a viewer."""

    file: Path | None = None  # absolute; no output may replace it
    # Only a saved copy needs the bonds, and parsing them would add a sixth to the time of reading. It must pickle.
    parse_bonds: Callable[[], tuple[Bond, ...]] = field(default=tuple, repr=False)
    parse_experiment: Callable[[], Experiment] = field(default=Experiment, repr=False)
    parse_complexes: Callable[[], Complexes] = field(default=tuple, repr=False)
    # A ModelCIF file's confidence from 0 to 100, by the chain, number and insertion code of each residue.
    plddt: Mapping[tuple[str, int, str], float] = field(default_factory=dict)
    holds_scores: bool = False  # its B-factors are MELO's own values, which may look like pLDDT

    @lazy
    def bonds(self) -> tuple[Bond, ...]:
        return self.parse_bonds()

    @lazy
    def experiment(self) -> Experiment:
        return self.parse_experiment()

    @lazy
    def complexes(self) -> Complexes:
        return self.parse_complexes()

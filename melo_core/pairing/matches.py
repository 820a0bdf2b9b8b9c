"""What pairing yields: paired stretches, the complexes that they form, and what is left without a partner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.lazy import lazy
from ..structure import Chain, Protein
from .letters import has_break

MIN_PAIRS = 3  # fewer define no superposition
POCKET_FRAGMENT = 20  # residues; the mean length of unbroken fragments is less only in a pocket


def is_pocket(chains: Sequence[Chain]) -> bool:
    """Whether the chains were cut into short fragments, as are the residues around a ligand."""
    breaks = sum(np.count_nonzero(np.diff(chain.sequence_position) != 1) for chain in chains if has_break(chain))
    return bool(breaks and sum(map(len, chains)) < POCKET_FRAGMENT * (len(chains) + breaks))


@dataclass(frozen=True, eq=False)
class Match:
    """Residue pairs that ascend in one chain of each structure.

    A chain that takes part in several matches is divided among them, so `a` and `b` may be parts of chains.
    """

    a: Chain
    b: Chain
    rows_a: Ints  # ascending positions within `a`
    rows_b: Ints
    method: str  # "sequence" or "structure"
    related: bool  # whether the sequences are alike beyond chance

    def __len__(self) -> int:
        return len(self.rows_a)

    def swapped(self) -> Match:
        return Match(self.b, self.a, self.rows_b, self.rows_a, self.method, self.related)

    @lazy
    def identical(self) -> int:
        """The number of pairs of one amino acid."""
        a, b = (np.frombuffer(chain.sequence.encode(), np.uint8) for chain in (self.a, self.b))
        return int(np.sum(a[self.rows_a] == b[self.rows_b]))

    @property
    def shorter(self) -> int:
        """The length of the shorter of `a` and `b`."""
        return min(len(self.a), len(self.b))

    @property
    def identity(self) -> float:
        """Identical pairs over the shorter length."""
        return self.identical / self.shorter

    @property
    def ca_a(self) -> Floats:
        """The (pairs, 3) Cα positions in the first structure, in Å."""
        return self.a.ca[self.rows_a]

    @property
    def ca_b(self) -> Floats:
        """The (pairs, 3) Cα positions in the second structure, in Å."""
        return self.b.ca[self.rows_b]


@dataclass(frozen=True, eq=False)
class Pairing:
    """The matches of one complex. Arrays have one entry per residue pair, in the first structure's order."""

    matches: tuple[Match, ...]
    # Paired residues over all that were selected, apart from those of independent copies.
    coverage_a: float = 1.0
    coverage_b: float = 1.0

    @lazy
    def index_a(self) -> Ints:
        """Each pair's residue in the first structure."""
        return np.concatenate([match.a.residues[match.rows_a] for match in self.matches])

    @lazy
    def index_b(self) -> Ints:
        """Each pair's residue in the second structure."""
        return np.concatenate([match.b.residues[match.rows_b] for match in self.matches])

    @lazy
    def chain(self) -> Ints:
        """Each pair's index into `matches`."""
        return np.repeat(np.arange(len(self.matches)), [len(match) for match in self.matches])

    @property
    def longest(self) -> Match:
        """The match that stands for the complex in MAMMOTH."""
        return max(self.matches, key=lambda match: match.shorter)

    @lazy
    def chains_a(self) -> tuple[Chain, ...]:
        """The compared chains of the first structure, each once, with the parts of a divided one joined."""
        return _joined([match.a for match in self.matches])

    @lazy
    def chains_b(self) -> tuple[Chain, ...]:
        """The same for the second structure, in the order of their partners."""
        return _joined([match.b for match in self.matches])

    @property
    def has_pocket(self) -> bool:
        """Whether either structure is a pocket, whose gaps were cut and say nothing of disorder."""
        return is_pocket(self.chains_a) or is_pocket(self.chains_b)


@dataclass(frozen=True, eq=False)
class Unpaired:
    """Selected residues of one chain that have no partner. `kind` is one of:

    - "subunit": a whole chain, of a protein that is not compared at all;
    - "copy": a whole chain of a compared protein that belongs to the complex, as in half a haemoglobin;
    - "crystal copy": a whole chain of a further copy that only packs against the compared ones;
    - "stretch": a large part of a compared chain, such as a fusion partner or a domain;
    - "fragments": stretches too short to place by sequence, which geometry did not place either.
    """

    side: str  # "a" or "b"
    kind: str
    chain: str
    residues: Ints  # indices into that side's Protein


@dataclass(frozen=True)
class LikeFold:
    """Two chains without partners that are different proteins of one fold."""

    chain_a: str
    chain_b: str
    tm_score: float
    chain_map: str  # compares these two, as in "B:B"


@dataclass(frozen=True, eq=False)
class PairedStructures:
    """`a` and `b` are what is scored: `notes` says where an image was put back or an assembly built."""

    a: Protein
    b: Protein
    copies: tuple[Pairing, ...]  # independent copies: the most complete first, then by label
    unpaired: tuple[Unpaired, ...] = ()
    like_folds: tuple[LikeFold, ...] = ()
    has_mates: bool = False  # that would complete one of the two
    notes: tuple[str, ...] = ()


def _joined(parts: list[Chain]) -> tuple[Chain, ...]:
    by_chain: dict[int, list[Chain]] = {}
    for part in parts:
        by_chain.setdefault(part.index, []).append(part)
    return tuple(_whole(sorted(set(own), key=lambda part: part.residues[0])) for own in by_chain.values())


def _whole(parts: list[Chain]) -> Chain:
    if len(parts) == 1:
        return parts[0]
    return Chain(
        parts[0].index,
        parts[0].name,
        np.concatenate([part.residues for part in parts]),
        "".join(part.sequence for part in parts),
        np.concatenate([part.sequence_position for part in parts]),
        np.concatenate([part.ca for part in parts]),
    )

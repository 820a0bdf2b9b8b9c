"""Comparison: every number that MELO reports for one pair of structures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import geometry, progress
from ..alignment import Match, Pairing, order_chains
from ..alignment.context import ChainOrder
from ..arrays import Floats, Ints, Strings, runs
from ..dssp import Description, describe
from ..lazy import lazy
from ..mammoth import MIN_RESIDUES, MammothResult, align
from ..options import Options
from ..protein import Protein
from ..scores import THRESHOLD, classic, stretched
from ..scores.sps import residue_sps
from ..scores.vss import LocalChange, local_change
from ..segments import Segment, find_segments
from .notes import notes_on
from .record import as_record
from .stretches import Stretch, changed_stretches


@dataclass(frozen=True, eq=False)
class ChainScores:
    """One chain pair of a complex, scored by itself."""

    match: Match
    vss: float | None
    sps: float
    rmsd: float
    mammoth: MammothResult | None

    @property
    def melo(self) -> float:
        return max(self.sps, self.vss or 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What changed from `a` to `b`. An unavailable score is None.

    Arrays have one entry per residue pair, in the order of `a`, and hold NaN where a value is unavailable.
    """

    a: Protein
    b: Protein
    options: Options
    pairing: Pairing
    copies: tuple[Comparison, ...] = ()  # further, independent copies in the same two files

    def __repr__(self) -> str:
        return f"<Comparison of {self.a.name} and {self.b.name}: MELO-score {self.melo:.3f}>"

    # The pairing

    @property
    def pairs(self) -> int:
        return len(self.pairing.index_a)

    @property
    def chain_map(self) -> list[tuple[str, str]]:
        return [(match.a.name, match.b.name) for match in self.pairing.matches]

    @property
    def alignment(self) -> str:
        """How residues were paired: "sequence", "structure", or "mixed" where the chains differ in this."""
        methods = {match.method for match in self.pairing.matches}
        return methods.pop() if len(methods) == 1 else "mixed"

    @property
    def identity(self) -> float:
        matches = self.pairing.matches
        return sum(match.identical for match in matches) / sum(match.shorter for match in matches)

    @property
    def coverage_a(self) -> float:
        """The share of the first structure's compared chains that has a partner."""
        return self.pairs / sum(map(len, self.pairing.chains_a))

    @property
    def coverage_b(self) -> float:
        return self.pairs / sum(map(len, self.pairing.chains_b))

    @lazy
    def ca_a(self) -> Floats:
        return self.a.ca[self.pairing.index_a]

    @lazy
    def ca_b(self) -> Floats:
        return self.b.ca[self.pairing.index_b]

    @lazy
    def labels_a(self) -> Strings:
        return self.a.labels[self.pairing.index_a]

    @lazy
    def labels_b(self) -> Strings:
        return self.b.labels[self.pairing.index_b]

    @property
    def place(self) -> Ints:
        """Where each pair lies in its chain's sequence, in the first structure."""
        return self.a.place[self.pairing.index_a]

    # MELO

    @property
    def melo(self) -> float:
        return max(self.sps, self.vss or 0.0)

    @property
    def quadrant(self) -> str | None:
        """Q1: neither score reaches the threshold; Q2: SPS only; Q3: both; Q4: VSS only."""
        if self.vss is None:
            return None
        return (("Q1", "Q2"), ("Q4", "Q3"))[self.vss >= THRESHOLD][self.sps >= THRESHOLD]

    @property
    def sps(self) -> float:
        return stretched(self.residue_sps.mean())

    @property
    def vss(self) -> float | None:
        return _vss(self.vss_term)

    @property
    def vss_unwrapped(self) -> float | None:
        """VSS with PHI and PSI compared on the circle."""
        return _vss(self._local.unwrapped_term)

    @lazy
    def residue_sps(self) -> Floats:
        return residue_sps(self.ca_a, self.ca_b)

    @property
    def c(self) -> Floats:
        return self._local.c

    @property
    def vss_term(self) -> Floats:
        return self._local.vss_term

    @property
    def context(self) -> str:
        """The context that applied: "object" or "selection"."""
        return self._chain_order.context

    @lazy
    def descriptions(self) -> tuple[Description, Description]:
        """The DSSP values of the two structures."""
        order, pairing = self._chain_order, self.pairing
        return (
            describe(self.a, order.a, tuple(chain.index for chain in pairing.chains_a)),
            describe(self.b, order.b, tuple(chain.index for chain in pairing.chains_b)),
        )

    @property
    def ss_a(self) -> Strings:
        return self.descriptions[0].secondary[self.pairing.index_a]

    @property
    def ss_b(self) -> Strings:
        return self.descriptions[1].secondary[self.pairing.index_b]

    @lazy
    def _chain_order(self) -> ChainOrder:
        return order_chains(self.a, self.b, self.pairing, self.options.context)

    @lazy
    def _local(self) -> LocalChange:
        return local_change(*self.descriptions, self.pairing.index_a, self.pairing.index_b)

    # What moved

    @lazy
    def segments(self) -> tuple[Segment, ...]:
        """The core, then the rigid parts and flexible stretches that moved against it."""
        return find_segments(self.ca_a, self.ca_b, self.pairing.chain, self.place, self.labels_a.tolist())

    @lazy
    def segment_of(self) -> Ints:
        """Each pair's index into `segments`."""
        owner = np.zeros(self.pairs, dtype=int)
        for index, segment in enumerate(self.segments):
            owner[segment.indices] = index
        return owner

    @property
    def superposition(self) -> geometry.Transform:
        """Puts the core of `a` on the core of `b`; unrelated folds have none, so all their pairs count."""
        return geometry.superpose(self.ca_a, self.ca_b) if self.unrelated else self.segments[0].fit

    @property
    def displacement(self) -> Floats:
        """Å that each Cα moved, with the cores superposed."""
        return geometry.distances(self.superposition.apply(self.ca_a), self.ca_b)

    @lazy
    def local_changes(self) -> tuple[Stretch, ...]:
        return changed_stretches(self.c, self.ss_a, self.ss_b, self.pairing.chain, self.place)

    # Other measures

    @lazy
    def rmsd(self) -> float:
        return geometry.rmsd(self.ca_a, self.ca_b)

    @lazy
    def tm_score(self) -> float:
        return classic.tm_score(self.ca_a, self.ca_b, sum(map(len, self.pairing.chains_b)))

    @lazy
    def lddt(self) -> float | None:
        return classic.lddt(self.ca_a, self.ca_b)[0]

    @lazy
    def mammoth(self) -> MammothResult | None:
        """MAMMOTH on the longest chain pair."""
        return _mammoth(self.pairing.longest)

    @lazy
    def chains(self) -> tuple[ChainScores, ...]:
        """Each chain pair's own scores."""
        matches, longest = self.pairing.matches, self.pairing.longest
        return tuple(
            ChainScores(
                match,
                vss=_vss(self.vss_term[rows]),
                sps=self.sps if len(matches) == 1 else stretched(residue_sps(match.ca_a, match.ca_b).mean()),
                rmsd=geometry.rmsd(match.ca_a, match.ca_b),
                mammoth=self.mammoth if match is longest else _mammoth(match),
            )
            for match, rows in zip(matches, runs(self.pairing.chain), strict=True)
        )

    @property
    def has_related_sequences(self) -> bool:
        return any(match.related or match.identity == 1 for match in self.pairing.matches)

    @property
    def unrelated(self) -> bool:
        """Whether neither the sequences nor, by MAMMOTH, the folds are alike beyond chance."""
        if self.has_related_sequences:
            return False
        return not any(chain.mammoth and chain.mammoth.significant for chain in self.chains)

    # Everything

    @property
    def notes(self) -> list[str]:
        """What a reader must know to take the numbers rightly."""
        return notes_on(self)

    def finish(self) -> Comparison:
        """Compute everything now, so that showing the result never waits."""
        stages = {
            "Describing the residues": ("c", "local_changes"),
            "Comparing distances": ("residue_sps",),
            "Finding the segments": ("segments",),
            "Running MAMMOTH": ("chains",),
            "Scoring": ("rmsd", "tm_score", "lddt"),
        }
        for number, (text, parts) in enumerate(stages.items(), start=1):
            progress.step(text, number / (len(stages) + 1))
            for comparison in (self, *self.copies):
                for part in parts:
                    getattr(comparison, part)
        return self

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        return as_record(self)


def _vss(terms: Floats) -> float | None:
    known = terms[~np.isnan(terms)]
    return stretched(known.mean()) if len(known) else None


def _mammoth(match: Match) -> MammothResult | None:
    progress.step("Running MAMMOTH")
    return align(match.a.ca, match.b.ca) if match.shorter >= MIN_RESIDUES else None

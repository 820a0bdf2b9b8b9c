"""Finds the stretches whose local conformation changed.

Comparison: every number that MELO reports for one pair of structures.

The entry point.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import geometry, progress
from ..arrays import Floats, Ints, Strings, runs
from ..dssp import DsspTable, describe
from ..errors import MeloError
from ..lazy import lazy
from ..mammoth import MIN_RESIDUES, MammothResult, align
from ..options import ChainMapLike, Options
from ..pairing import Match, Pairing, order_chains, pair_proteins
from ..pairing.context import ChainOrder
from ..scores import THRESHOLD, LocalChange, lddt, local_change, rescale_score, residue_sps, tm_score
from ..segments import Segment, find_segments
from ..structure import Protein
from ..structure.repair import repaired
from .notes import notes_on
from .record import as_record

CHANGED_C = 0.1  # residues that keep their backbone angles exceed it about once in a thousand
BRIDGED_GAP = 3  # quiet residues that do not end a stretch


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive residue pairs, with their DSSP letters in the first and the second structure."""

    indices: Ints
    before: str
    after: str
    peak_c: float


def changed_stretches(c: Floats, ss_a: Strings, ss_b: Strings, chain: Ints, place: Ints) -> tuple[Stretch, ...]:
    """The stretches around residues of high c_i, the most changed first."""
    changed = np.flatnonzero(c > CHANGED_C)
    apart = np.cumsum(np.diff(place[changed], prepend=0) > BRIDGED_GAP + 1)
    stretches = []
    for run in runs(chain[changed], apart):
        indices = np.arange(changed[run[0]], changed[run[-1]] + 1)
        before, after = ("".join(letter or "?" for letter in letters[indices]) for letters in (ss_a, ss_b))
        stretches.append(Stretch(indices, before, after, float(np.nanmax(c[indices]))))
    return tuple(sorted(stretches, key=lambda stretch: -np.nansum(c[stretch.indices])))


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
    def sequence_position(self) -> Ints:
        """Where each pair lies in its chain's sequence, in the first structure."""
        return self.a.sequence_position[self.pairing.index_a]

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
        return rescale_score(self.residue_sps.mean())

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
    def dssp_tables(self) -> tuple[DsspTable, DsspTable]:
        """The DSSP values of the two structures."""
        order, pairing = self._chain_order, self.pairing
        return (
            describe(self.a, order.a, tuple(chain.index for chain in pairing.chains_a)),
            describe(self.b, order.b, tuple(chain.index for chain in pairing.chains_b)),
        )

    @property
    def ss_a(self) -> Strings:
        return self.dssp_tables[0].secondary[self.pairing.index_a]

    @property
    def ss_b(self) -> Strings:
        return self.dssp_tables[1].secondary[self.pairing.index_b]

    @lazy
    def _chain_order(self) -> ChainOrder:
        return order_chains(self.a, self.b, self.pairing, self.options.context)

    @lazy
    def _local(self) -> LocalChange:
        return local_change(*self.dssp_tables, self.pairing.index_a, self.pairing.index_b)

    # What moved

    @lazy
    def segments(self) -> tuple[Segment, ...]:
        """The core, then the rigid parts and flexible stretches that moved against it."""
        return find_segments(self.ca_a, self.ca_b, self.pairing.chain, self.sequence_position, self.labels_a.tolist())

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
        return changed_stretches(self.c, self.ss_a, self.ss_b, self.pairing.chain, self.sequence_position)

    # Other measures

    @lazy
    def rmsd(self) -> float:
        return geometry.rmsd(self.ca_a, self.ca_b)

    @lazy
    def tm_score(self) -> float:
        return tm_score(self.ca_a, self.ca_b, sum(map(len, self.pairing.chains_b)))

    @lazy
    def lddt(self) -> float | None:
        return lddt(self.ca_a, self.ca_b)[0]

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
                sps=self.sps if len(matches) == 1 else rescale_score(residue_sps(match.ca_a, match.ca_b).mean()),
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
    return rescale_score(known.mean()) if len(known) else None


def _mammoth(match: Match) -> MammothResult | None:
    progress.step("Running MAMMOTH")
    return align(match.a.ca, match.b.ca) if match.shorter >= MIN_RESIDUES else None


def compare(
    a: Protein,
    b: Protein,
    *,
    align: str = "auto",
    context: str = "auto",
    chain_map: ChainMapLike = None,
    repair: bool = False,
    fit: str = "",
) -> Comparison:
    """Pair the residues of two proteins. Each score is computed when it is first asked for.

    Parameters
    ----------
    a, b
        Proteins from `read`. Changes are told from `a` to `b`, and `a` is superposed on `b`.
    align
        "sequence" (Smith-Waterman), "structure" (TM-align) or "auto": sequence above 30% identity.
    context
        Whether chains outside the comparison count for surface and hydrogen bonds: "object" (yes),
        "selection" (no) or "auto": only where both objects hold the same chains.
    chain_map
        Chain pairs to score as one complex, such as "A:C B:D" or {"A": "C"}. By default they are found.
    repair
        Rebuild incomplete side chains first, on a copy. Needs PDBFixer.

    Examples
    --------
    >>> from melo_core import read
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = compare(read(ADK_OPEN), read(ADK_CLOSED))
    >>> result.pairs, round(result.melo, 1)
    (214, 0.7)
    """
    if not (isinstance(a, Protein) and isinstance(b, Protein)):
        raise MeloError("compare takes two proteins; load each file with melo_core.read(path).")
    options = Options.parse(align, context, chain_map, repair)
    if options.repair:
        a, b = repaired(a), repaired(b)
    progress.step("Pairing residues", 0.0)
    headline, *others = pair_proteins(a, b, options.align, options.chain_map)
    return Comparison(a, b, options, headline, tuple(Comparison(a, b, options, other) for other in others))

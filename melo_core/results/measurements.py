"""The numbers of one pair of structures: scores, per-residue values and segments, each computed at first use."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import scores
from ..base import geometry, progress
from ..base.arrays import Bools, Floats, Ints, Strings, run_starts, runs
from ..base.lazy import lazy
from ..base.options import Options
from ..dssp import DsspTable, describe
from ..mammoth import MIN_RESIDUES, MammothResult, align
from ..pairing import Context, Match, Pairing, choose_context
from ..segments import Segment, find_segments
from ..structure import Protein
from ..structure.overlap import overlapping_chains, set_apart

WINDOW = 9  # residues; long enough to have a shape, too short to hold a hinge's two sides
LONG_GAP = 5  # residues that only one structure has; a range of residues never spans as many


@dataclass(frozen=True, eq=False)
class ChainScores:
    """One chain pair of a complex, scored by itself. `a` and `b` name the chains."""

    a: str
    b: str
    pairs: int
    identity: float
    alignment: str
    melo: float
    vss: float | None
    sps: float
    rmsd: float
    mammoth: MammothResult | None


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """What can be measured from `a` to `b`. Lengths are in Å, and an unavailable score is None.

    Arrays have one entry per residue pair, in the order of `a`, and hold NaN where a value is unavailable.
    """

    a: Protein
    b: Protein
    options: Options
    pairing: Pairing
    still: Ints | None = None  # the pairs that `options.fit` names

    # The pairing

    @lazy
    def name_a(self) -> str:
        """The first structure's name."""
        return self.a.name

    @lazy
    def name_b(self) -> str:
        """The second structure's name."""
        return self.b.name

    @lazy
    def pairs(self) -> int:
        """The number of residue pairs."""
        return len(self.pairing.index_a)

    @lazy
    def chain_map(self) -> list[tuple[str, str]]:
        """The names of the chains that pair."""
        return list(dict.fromkeys((match.a.name, match.b.name) for match in self.pairing.matches))

    @lazy
    def alignment(self) -> str:
        """How residues were paired: "sequence", "structure", or "mixed" where the chains differ in this."""
        methods = {match.method for match in self.pairing.matches}
        return methods.pop() if len(methods) == 1 else "mixed"

    @lazy
    def identity(self) -> float:
        """Identical pairs over the residues of the shorter chains, from 0 to 1."""
        matches = self.pairing.matches
        return sum(match.identical for match in matches) / sum(match.shorter for match in matches)

    @lazy
    def coverage_a(self) -> float:
        """The share of the first structure's selected residues that has a partner."""
        return self.pairing.coverage_a

    @lazy
    def coverage_b(self) -> float:
        """The share of the second structure's selected residues that has a partner."""
        return self.pairing.coverage_b

    @lazy
    def ca_a(self) -> Floats:
        """(pairs, 3) Cα positions in the first structure, as it was read."""
        return self.a.ca[self.pairing.index_a]

    @lazy
    def ca_b(self) -> Floats:
        """(pairs, 3) Cα positions in the second structure."""
        return self.b.ca[self.pairing.index_b]

    @lazy
    def labels_a(self) -> Strings:
        """Residue names in the first structure, such as A:49."""
        return self.a.labels[self.pairing.index_a]

    @lazy
    def labels_b(self) -> Strings:
        """Residue names in the second structure."""
        return self.b.labels[self.pairing.index_b]

    @lazy
    def letters_a(self) -> Strings:
        """One-letter amino acids of the first structure."""
        return self.a.letters[self.pairing.index_a]

    @lazy
    def letters_b(self) -> Strings:
        """One-letter amino acids of the second structure."""
        return self.b.letters[self.pairing.index_b]

    @property
    def sequence_position(self) -> Ints:
        """Where each pair lies in its chain's full sequence, in the first structure."""
        return self.a.sequence_position[self.pairing.index_a]

    @lazy
    def follows(self) -> Bools:
        """Whether each pair is the next residue after the pair before, in both structures."""
        in_a, in_b = self.sequence_position, self.b.sequence_position[self.pairing.index_b]
        steps = np.arange(self.pairs)
        return ~run_starts(self.pairing.chain, in_a - steps, in_b - steps)

    @lazy
    def starts_range(self) -> Bools:
        """Where a written range of residues must start anew: in a new chain, or after what only one side has."""
        same_match = ~run_starts(self.pairing.chain)
        skipped_a, skipped_b = (np.diff(index, prepend=0) - 1 for index in (self.pairing.index_a, self.pairing.index_b))
        new_chain = run_starts(self.a.chain[self.pairing.index_a])
        return new_chain | (skipped_a >= LONG_GAP) | (same_match & (skipped_b >= LONG_GAP))

    @lazy
    def overlaps(self) -> dict[tuple[int, int], str]:
        """For each two compared chains that lie through each other, by their indices in `a`: in which structure."""
        in_a = {match.b.index: match.a.index for match in self.pairing.matches}
        found = {}
        for protein, index_in_a in ((self.a, {index: index for index in in_a.values()}), (self.b, in_a)):
            for chains in overlapping_chains(protein):
                if all(index in index_in_a for index in chains):
                    first, second = sorted(index_in_a[index] for index in chains)
                    found[first, second] = protein.name
        return found

    # MELO

    @lazy
    def melo(self) -> float:
        """The MELO-score: the larger of VSS and SPS."""
        return max(self.sps, self.vss or 0.0)

    @lazy
    def quadrant(self) -> str | None:
        """Q1: neither score reaches 0.5; Q2: SPS only; Q3: both; Q4: VSS only."""
        return None if self.vss is None else scores.quadrant(self.vss, self.sps)

    @lazy
    def sps(self) -> float:
        """The shift of protein segments, from 0 to 1."""
        return scores.rescale_score(self.residue_sps.mean())

    @lazy
    def vss(self) -> float | None:
        """The variation of secondary structure, from 0 to 1."""
        return _vss(self.vss_term)

    @lazy
    def vss_unwrapped(self) -> float | None:
        """VSS with PHI and PSI compared on the circle."""
        return _vss(self._local.unwrapped_term)

    @lazy
    def residue_sps(self) -> Floats:
        """The mean relative change of each residue's distances to all others."""
        return scores.residue_sps(self.ca_a, self.ca_b)

    @lazy
    def c(self) -> Floats:
        """c_i: how much each residue's own conformation and surroundings changed, from 0 to 1."""
        return self._local.c

    @lazy
    def vss_term(self) -> Floats:
        """Each residue's part in VSS."""
        return self._local.vss_term

    @lazy
    def context(self) -> str:
        """The context that applied: "object" or "selection"."""
        return self._context.name

    @property
    def is_cut_out(self) -> bool:
        """Whether both structures were cut down to the residues that they share, to be described alike."""
        return self._context.is_cut_out

    @lazy
    def dssp_tables(self) -> tuple[DsspTable, DsspTable]:
        """The DSSP values of the two structures."""
        context, pairing = self._context, self.pairing
        # Whole chains get areas, so that a structure is described once, whatever it is paired with.
        in_a, in_b = (
            np.concatenate([chain.residues for chain in side]) for side in (pairing.chains_a, pairing.chains_b)
        )
        only_a, only_b = context.left_out
        a, b = set_apart(self.a), set_apart(self.b)
        return describe(a, context.a, in_a, only_a), describe(b, context.b, in_b, only_b)

    @lazy
    def secondary(self) -> tuple[Strings, Strings]:
        """The DSSP letter of every residue of each structure, paired or not."""
        return self.dssp_tables[0].secondary, self.dssp_tables[1].secondary

    @lazy
    def ss_a(self) -> Strings:
        """DSSP letters in the first structure; empty where the backbone is incomplete."""
        return self.secondary[0][self.pairing.index_a]

    @lazy
    def ss_b(self) -> Strings:
        """DSSP letters in the second structure."""
        return self.secondary[1][self.pairing.index_b]

    @lazy
    def _context(self) -> Context:
        return choose_context(self.a, self.b, self.pairing, self.options.context)

    @lazy
    def _local(self) -> scores.LocalChange:
        return scores.local_change(*self.dssp_tables, self.pairing.index_a, self.pairing.index_b)

    # What moved

    @lazy
    def segments(self) -> tuple[Segment, ...]:
        """The core, then the rigid parts and flexible stretches that moved against it."""
        labels = self.labels_a.tolist()
        return find_segments(self.ca_a, self.ca_b, self.pairing.chain, self.sequence_position, labels, self.still)

    @lazy
    def segment_of(self) -> Ints:
        """Each pair's index into `segments`."""
        owner = np.zeros(self.pairs, dtype=int)
        for index, segment in enumerate(self.segments):
            owner[segment.indices] = index
        return owner

    @lazy
    def superposition(self) -> geometry.Transform:
        """Puts the core of `a` on the core of `b`. Unrelated folds have none, so all their pairs count."""
        is_whole = self.still is None and self.unrelated
        return geometry.superpose(self.ca_a, self.ca_b) if is_whole else self.segments[0].fit

    @lazy
    def displacement(self) -> Floats:
        """Å that each Cα moved, with the cores superposed."""
        return geometry.distances(self.superposition.apply(self.ca_a), self.ca_b)

    @lazy
    def window_rmsds(self) -> Floats:
        """For each pair, the RMSD of the nine residues around it, superposed by themselves; NaN in shorter pieces."""
        return window_rmsds(self.ca_a, self.ca_b, self.follows)

    @lazy
    def noise(self) -> float:
        """How much the two structures differ where nothing happens: the median RMSD of nine residues in a row."""
        return typical(self.window_rmsds)

    # Other measures

    @lazy
    def rmsd(self) -> float:
        """Cα RMSD after a least-squares fit of all pairs."""
        return geometry.rmsd(self.ca_a, self.ca_b)

    @lazy
    def tm_score(self) -> float:
        """TM-score of the pairs, normalised by the compared chains of the second structure."""
        return scores.tm_score(self.ca_a, self.ca_b, sum(map(len, self.pairing.chains_b)))

    @lazy
    def lddt(self) -> float | None:
        """Cα lDDT: the share of distances under 15 Å that is kept."""
        return self._lddt[0]

    @lazy
    def lddt_by_residue(self) -> Floats:
        """Each residue's own lDDT."""
        return self._lddt[1]

    @lazy
    def _lddt(self) -> tuple[float | None, Floats]:
        return scores.lddt(self.ca_a, self.ca_b)

    @lazy
    def mammoth(self) -> MammothResult | None:
        """MAMMOTH on the longest chain pair."""
        return _mammoth(self.pairing.longest)

    @lazy
    def chains(self) -> tuple[ChainScores, ...]:
        """Each chain pair's own scores."""
        matches, found = self.pairing.matches, []
        for match, rows in zip(matches, runs(self.pairing.chain), strict=True):
            vss = _vss(self.vss_term[rows])
            sps = (
                self.sps
                if len(matches) == 1
                else scores.rescale_score(scores.residue_sps(match.ca_a, match.ca_b).mean())
            )
            mammoth = self.mammoth if match is self.pairing.longest else _mammoth(match)
            paired = (match.a.name, match.b.name, len(match), match.identity, match.method)
            found.append(
                ChainScores(*paired, max(sps, vss or 0.0), vss, sps, geometry.rmsd(match.ca_a, match.ca_b), mammoth)
            )
        return tuple(found)

    @lazy
    def has_related_sequences(self) -> bool:
        """Whether the sequences are alike beyond chance."""
        return any(match.related or match.identity == 1 for match in self.pairing.matches)

    @lazy
    def unrelated(self) -> bool:
        """Whether neither the sequences nor, by MAMMOTH, the folds are alike beyond chance."""
        if self.has_related_sequences:
            return False
        return not any(chain.mammoth and chain.mammoth.significant for chain in self.chains)


def window_rmsds(ca_a: Floats, ca_b: Floats, follows: Bools) -> Floats:
    """The RMSD in Å of the unbroken window around each pair, or nearest to it; NaN in a piece that is too short."""
    fragment = np.cumsum(~follows)
    first, stop = np.searchsorted(fragment, fragment), np.searchsorted(fragment, fragment, "right")
    fits = stop - first >= WINDOW
    starts = np.clip(np.arange(len(fragment)) - WINDOW // 2, first, stop - WINDOW)[fits]
    terms = geometry.pair_terms(ca_a, ca_b)
    totals = np.vstack([np.zeros_like(terms[:1]), np.cumsum(terms, axis=0)])
    sums = totals[starts + WINDOW] - totals[starts]
    rmsds = np.full(len(fragment), np.nan)
    if fits.any():
        rmsds[fits] = np.sqrt(geometry.mean_squares(geometry.best_fits(sums), sums))
    return rmsds


def typical(values: Floats) -> float:
    """The median of the known values; 0 if there is none."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0


def _vss(terms: Floats) -> float | None:
    known = terms[~np.isnan(terms)]
    return scores.rescale_score(known.mean()) if len(known) else None


def _mammoth(match: Match) -> MammothResult | None:
    progress.step("Running MAMMOTH")
    return align(match.a.ca, match.b.ca) if match.shorter >= MIN_RESIDUES else None

"""The numbers of one pair of structures: scores, per-residue values and segments, each computed at first use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from .. import __version__, scores
from ..base import geometry, progress
from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..base.lazy import lazy
from ..base.options import Options
from ..dssp import DsspTable, describe
from ..mammoth import MIN_RESIDUES, MammothResult, align
from ..model.comparison import ChainScores, Comparison, Structures
from ..model.tracks import PAIR_TRACKS
from ..pairing import Context, Match, choose_context
from ..segments import Segment, find_segments
from ..structure.overlap import overlapping_chains
from .scoring import PairScores, dssp_inputs, vss_of

WINDOW = 9  # residues; long enough to have a shape, too short to hold a hinge's two sides


class Measurements(PairScores, Comparison):
    """Computes the numbers that `Comparison` describes. `analysis.comparison` adds what they mean."""

    def __init__(self, structures: Structures, options: Options, still: Ints | None = None) -> None:
        pairing = structures.pairing
        vars(self).update(
            structures=structures,
            options=options,
            still=still,
            name_a=structures.a.name,
            name_b=structures.b.name,
            version=__version__,
            pairs=len(pairing.index_a),
            coverage_a=pairing.coverage_a,
            coverage_b=pairing.coverage_b,
        )

    @lazy
    def tracks(self) -> Mapping[str, Floats]:
        return _Tracks(self)

    # The pairing

    @lazy
    def chain_map(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys((match.a.name, match.b.name) for match in self.pairing.matches))

    @lazy
    def alignment(self) -> str:
        methods = {match.method for match in self.pairing.matches}
        return methods.pop() if len(methods) == 1 else "mixed"

    @lazy
    def identity(self) -> float:
        matches = self.pairing.matches
        return sum(match.identical for match in matches) / sum(match.shorter for match in matches)

    @lazy
    def labels_a(self) -> Strings:
        return self.a.labels[self.pairing.index_a]

    @lazy
    def labels_b(self) -> Strings:
        return self.b.labels[self.pairing.index_b]

    @lazy
    def letters_a(self) -> Strings:
        return self.a.letters[self.pairing.index_a]

    @lazy
    def letters_b(self) -> Strings:
        return self.b.letters[self.pairing.index_b]

    @lazy
    def has_related_sequences(self) -> bool:
        """Whether the sequences are alike beyond chance."""
        return any(match.related or match.identity == 1 for match in self.pairing.matches)

    @lazy
    def unrelated(self) -> bool:
        if self.has_related_sequences:
            return False
        return not any(chain.mammoth and chain.mammoth.significant for chain in self.chains)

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

    @property
    def c(self) -> Floats:
        return self.local.c

    @property
    def vss_term(self) -> Floats:
        return self.local.vss_term

    @lazy
    def context(self) -> str:
        return self.surroundings.name

    @lazy
    def surroundings(self) -> Context:
        """The residues that DSSP sees of each structure."""
        return choose_context(self.a, self.b, self.pairing, self.options.context)

    @lazy
    def dssp_tables(self) -> tuple[DsspTable, DsspTable]:
        """The DSSP values of the two structures."""
        a, b = dssp_inputs(self.a, self.b, self.pairing, self.surroundings)
        return describe(*a), describe(*b)

    @lazy
    def secondary(self) -> tuple[Strings, Strings]:
        return self.dssp_tables[0].secondary, self.dssp_tables[1].secondary

    @lazy
    def ss_a(self) -> Strings:
        return self.secondary[0][self.pairing.index_a]

    @lazy
    def ss_b(self) -> Strings:
        return self.secondary[1][self.pairing.index_b]

    @lazy
    def local(self) -> scores.LocalChange:  # type: ignore[override]
        return scores.local_change(*self.dssp_tables, self.pairing.index_a, self.pairing.index_b)

    # What moved

    @lazy
    def segments(self) -> tuple[Segment, ...]:
        labels = self.labels_a.tolist()
        return find_segments(self.ca_a, self.ca_b, self.pairing.chain, self.sequence_position, labels, self.still)

    @lazy
    def superposition(self) -> geometry.Transform:
        return self.core_superposition

    @lazy
    def core_superposition(self) -> geometry.Transform:
        is_whole = self.still is None and self.unrelated
        return geometry.superpose(self.ca_a, self.ca_b) if is_whole else self.segments[0].fit

    @lazy
    def displacement(self) -> Floats:
        return geometry.distances(self.superposition.apply(self.ca_a), self.ca_b)

    @lazy
    def window_rmsds(self) -> Floats:
        """For each pair, the RMSD of the nine residues around it, superposed by themselves; NaN in short fragments."""
        return window_rmsds(self.ca_a, self.ca_b, self.follows)

    @lazy
    def noise(self) -> float:
        return typical(self.window_rmsds)

    # Other measures

    @lazy
    def tm_score(self) -> float:
        return scores.tm_score(self.ca_a, self.ca_b, sum(map(len, self.pairing.chains_b)))

    @lazy
    def lddt(self) -> float | None:
        return self._lddt[0]

    @property
    def lddt_by_residue(self) -> Floats:
        return self._lddt[1]

    @lazy
    def _lddt(self) -> tuple[float | None, Floats]:
        return scores.lddt(self.ca_a, self.ca_b)

    @lazy
    def mammoth(self) -> MammothResult | None:
        return _mammoth(self.pairing.longest)

    @lazy
    def chains(self) -> tuple[ChainScores, ...]:
        return tuple(map(self._chain_scores, self.pairing.matches, runs(self.pairing.chain)))

    def _chain_scores(self, match: Match, pairs: range) -> ChainScores:
        vss, sps = vss_of(self.vss_term[pairs]), self.sps
        if len(self.pairing.matches) > 1:
            sps = scores.rescale_score(scores.residue_sps(match.ca_a, match.ca_b).mean())
        return ChainScores(
            a=match.a.name,
            b=match.b.name,
            pairs=len(match),
            identity=match.identity,
            alignment=match.method,
            melo=max(sps, vss or 0.0),
            vss=vss,
            sps=sps,
            rmsd=geometry.rmsd(match.ca_a, match.ca_b),
            mammoth=self.mammoth if match is self.pairing.longest else _mammoth(match),
        )


class _Tracks(Mapping[str, Floats]):
    """Computes only the track that is asked for."""

    _BY_COLUMN = {track.column: track for track in PAIR_TRACKS}  # noqa: RUF012

    def __init__(self, result: Measurements) -> None:
        self._result = result

    def __getitem__(self, column: str) -> Floats:
        return self._BY_COLUMN[column].values(self._result)

    def __iter__(self) -> Iterator[str]:
        return iter(self._BY_COLUMN)

    def __len__(self) -> int:
        return len(self._BY_COLUMN)


def window_rmsds(ca_a: Floats, ca_b: Floats, follows: Bools) -> Floats:
    """The RMSD in Å of the unbroken window around each pair, or nearest to it; NaN in a fragment that is too short."""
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


def _mammoth(match: Match) -> MammothResult | None:
    progress.step("Running MAMMOTH")
    return align(match.a.ca, match.b.ca) if match.shorter >= MIN_RESIDUES else None

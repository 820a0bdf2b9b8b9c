"""Two groups in one Ensemble: their superposition, their representatives and their names for residues."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, Ints, Strings
from ...base.errors import MeloError
from ...base.geometry import superpose
from ...base.lazy import lazy
from ...base.options import Options
from ...ensembles.fitting import common_core, fluctuation, moved
from ...ensembles.states import nearest_to
from ...ensembles.traces import mean_of_known, sample
from ...model.comparison import Structures
from ...model.ranges import find_pairs
from ...model.regions import NamedPart
from ...pairing import MIN_PAIRS
from ...segments.bodies import MIN_BODY_RESIDUES
from ...structure import Protein
from ..comparison import Analysis, analyse
from ..regions import Names
from .units import Groups

MOST_DETAILED = 100  # frames of a run, for all but the positions of residues; a share is then right to about 5%
STILLEST_SHARE = 0.7  # of the core, on which members are superposed


class CommonFrame:
    """Each part is computed at first use. `fit` and `regions` name residues of the first group's first member."""

    def __init__(self, groups: Groups, options: Options, regions: Mapping[str, str]) -> None:
        self.groups, self.ensemble, self.options = groups, groups.ensemble, options
        self._held = self._named("fit", options.fit) if options.fit else None
        if self._held is not None and len(self._held) < MIN_PAIRS:
            raise MeloError(f"fit names only {len(self._held)} residues; name at least {MIN_PAIRS} to hold still.")
        self.regions = {name: self._named(f"the region {name}", text) for name, text in regions.items()}
        # Evenly spaced rows of each unit, and where each unit's lie among them all.
        own = [rows[sample(len(rows), MOST_DETAILED)] for rows in groups.rows]
        self.sampled = np.unique(np.concatenate(own))
        self.samples = [np.searchsorted(self.sampled, rows) for rows in own]
        self._traces = self.ensemble.traces.take(self.sampled)

    def _named(self, what: str, text: str) -> Ints:
        itself = analyse(self.ensemble.anchor, self.ensemble.anchor, Options(), series=True)
        try:
            return self.ensemble.anchor_columns(itself.pairing.index_a[find_pairs(itself, text)])
        except MeloError as error:
            raise MeloError(f"Cannot use {what}={text}. {error}") from None

    # The common frame

    def _unit_means(self, core: Ints) -> Floats:
        """(units, columns, 3), from the sampled members."""
        ca = moved(self._traces.ca, replace(self.ensemble, traces=self._traces).fits(core))
        return np.array([mean_of_known(ca[own], np.nan) for own in self.samples], dtype=float)

    def group_means(self, values: Floats) -> tuple[Floats, Floats]:
        is_second = self.groups.is_second
        return mean_of_known(values[~is_second], np.nan), mean_of_known(values[is_second], np.nan)

    @lazy
    def _common(self) -> Ints:
        in_anchor = np.flatnonzero(np.isfinite(self.ensemble.target[:, 0]))
        common = np.intersect1d(self._traces.common(), in_anchor)
        return common if len(common) >= MIN_PAIRS else in_anchor

    @lazy
    def _rough_means(self) -> Floats:
        return self._unit_means(self._common)

    @lazy
    def _rough_pair(self) -> Analysis:
        """For the parts that move, which do not depend on the frame."""
        return self._mean_pair(*self.group_means(self._rough_means))

    @lazy
    def core(self) -> Ints:
        """Within the largest rigid part, since the stillest residues could straddle a hinge."""
        if self._held is not None:
            return self._held
        rigid = np.intersect1d(self._common, self.column_of_pair[self._rough_pair.segments[0].indices])
        candidates = rigid if len(rigid) >= MIN_PAIRS else self._common
        core = common_core(self._traces, self.ensemble.target, candidates)
        spread = fluctuation(self._unit_means(core))[core]
        stillest = core[spread <= np.quantile(spread, STILLEST_SHARE)]
        return stillest if len(stillest) >= MIN_BODY_RESIDUES else core

    @lazy
    def _motions(self) -> Floats:
        return self.ensemble.fits(self.core)

    @lazy
    def superposed(self) -> Floats:
        """The sampled members."""
        return moved(self._traces.ca, self._motions[self.sampled])

    # The two representatives, and the two means

    @lazy
    def representatives(self) -> tuple[int, int]:
        """The number of the member that lies nearest to each group's mean, and lacks the least."""
        ca = moved(self._traces.ca, replace(self.ensemble, traces=self._traces).fits(self._common))
        numbers = []
        for is_second, mean in enumerate(self.group_means(self._rough_means)):
            own = np.concatenate([self.samples[unit] for unit in np.flatnonzero(self.groups.is_second == is_second)])
            numbers.append(int(self.ensemble.numbers[self.sampled[own[nearest_to(ca[own], mean)]]]))
        return numbers[0], numbers[1]

    @lazy
    def pair(self) -> Analysis:
        """The comparison of the representatives."""
        result = self.groups.families.comparison(self.ensemble, *self.representatives)
        if result is None:
            raise MeloError(f"{' and '.join(self.groups.names)} share too few residues; give the same part of both.")
        return result

    def _columns_of(self, number: int, count: int) -> Ints:
        """For each residue of a member; -1 for one that has none."""
        placement, columns = self.ensemble.placement_of(number), np.full(count, -1)
        columns[placement.residues] = np.searchsorted(self.ensemble.places, placement.places)
        return columns

    @lazy
    def column_of_pair(self) -> Ints:
        """For each residue pair of the representatives; -1 for one that has none."""
        return self._columns_of(self.representatives[0], len(self.pair.a))[self.pair.pairing.index_a]

    def pairs_of(self, columns: Ints) -> Ints:
        return np.flatnonzero(np.isin(self.column_of_pair, columns))

    def columns_of(self, pairs: Ints) -> Ints:
        return np.setdiff1d(self.column_of_pair[pairs], [-1])

    def _mean_pair(self, first: Floats, second: Floats) -> Analysis:
        pairing = self.pair.pairing
        a = _at_positions(self.pair.a, pairing.index_a, self.column_of_pair, first)
        b = _at_positions(self.pair.b, pairing.index_b, self.column_of_pair, second)
        return Analysis(Structures(a, b, pairing), replace(self.options, fit=""))

    @lazy
    def names(self) -> Names:
        regions = [NamedPart.of_user(name, self.pairs_of(columns)) for name, columns in self.regions.items()]
        return Names(self.pair, [region for region in regions if len(region.indices)])

    @lazy
    def labels(self) -> Strings:
        """Of each column: as in the first representative or, failing that, in the first member that has it."""
        labels = np.full(len(self.ensemble.places), "", dtype=object)
        _, firsts = np.unique(self.ensemble.runs, return_index=True)
        has_any = np.count_nonzero(np.isfinite(self._traces.ca[..., 0]), axis=0) > 0
        for number in (self.representatives[0], *self.ensemble.numbers[firsts].tolist()):
            placement = self.ensemble.placement_of(number)
            columns = np.searchsorted(self.ensemble.places, placement.places)
            if (is_new := (labels[columns] == "") & has_any[columns]).any():
                labels[columns[is_new]] = self.groups.read(number).labels[placement.residues[is_new]]
        return labels.astype(str)


def _at_positions(protein: Protein, residues: Ints, columns: Ints, mean: Floats) -> Protein:
    """Superposed on `mean`, and then with each of `residues` moved to its column's position, where it has one."""
    is_known = (columns >= 0) & np.isfinite(mean[columns, 0])
    residues, target = residues[is_known], mean[columns[is_known]]
    fit = superpose(protein.ca[residues], target)
    shifts = np.zeros((len(protein) + 1, 3))  # the last serves the atoms that are not protein
    shifts[residues] = target - fit.apply(protein.ca[residues])
    return protein.with_coordinates(fit.apply(protein.atoms.xyz) + shifts[protein.residue_of_atom])

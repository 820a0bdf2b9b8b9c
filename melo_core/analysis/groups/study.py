"""What is measured in each unit of two groups, and what of that differs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.transform import Rotation
from scipy.special import chdtri

from ...base import progress
from ...base.arrays import Floats, Ints, Strings
from ...base.lazy import lazy
from ...ensembles.fitting import fit_all, fluctuation, moved
from ...ensembles.inference import (
    BLOCKS,
    VECTOR_DF,
    Design,
    Measure,
    Outcome,
    Summary,
    design_of,
    find_differences,
    summarise,
)
from ...ensembles.states import Clusters, StateFinder
from ...ensembles.traces import mean_of_known, sample
from ...segments.bodies import MIN_BODY_RESIDUES
from ..comparison import Analysis
from ..contents import commonest
from ..shares import CHIS, WELLS, Details, find_details
from .frame import CommonFrame
from .units import READING_SHARE

WINDOW = 5  # residues whose mean position is tested together; neighbours move alike, and their errors less so
FEWEST_FOR_SPREAD = 5  # structures a side, to compare how much they vary
MOST_SCORED = 6  # pairs of units, within each group and between the two
# The part of the chance of a false alarm that each kind of test gets.
WEIGHTS = {
    "position": 0.26,
    "window": 0.26,
    "turn": 0.1,
    "state": 0.05,
    "flexibility": 0.05,
    "order": 0.04,
    "secondary": 0.04,
    "rotamer": 0.05,
    "contact": 0.15,
}
# Units never count as agreeing better than this: in Å, in degrees, as a share, and as the logarithm of an RMSF.
LEAST_SD_A, LEAST_SD_DEG, LEAST_SD_SHARE, LEAST_SD_LOG = 0.03, 0.3, 0.1, 0.05
SECONDARY = {"helix": list("HGI"), "strand": ["E"]}


class Study(CommonFrame):
    """Each part is computed at first use."""

    @lazy
    def design(self) -> Design:
        return design_of(self.groups.is_second, self.groups.is_run)

    @lazy
    def mean_pair(self) -> Analysis:
        """The representatives in the common frame, with each residue at the mean position of its group."""
        return self._mean_pair(self.outcomes["position"].first, self.outcomes["position"].second)

    # What is measured

    @lazy
    def details(self) -> Details:
        return find_details(self.ensemble, self.sampled, self.groups.read)

    @lazy
    def letters(self) -> tuple[Strings, Strings]:
        """The commonest amino acid of each column, in each group."""
        letters = self.details.letters[[own[0] for own in self.samples]]
        return commonest(letters[~self.groups.is_second]), commonest(letters[self.groups.is_second])

    @lazy
    def parts(self) -> list[Ints]:
        """The columns of each part whose turn is tested: those that move as one, and the named ones."""
        kinds = ("rigid",) if self._held is None else ("rigid", "core")
        rigid = [each.indices for each in self._rough_pair.segments if each.kind in kinds]
        parts = [self.columns_of(pairs) for pairs in (*rigid, *(part.indices for part in self.names.parts))]
        return [part for part in parts if len(np.intersect1d(part, self._common)) >= MIN_BODY_RESIDUES]

    @lazy
    def windows(self) -> Ints:
        """(windows, WINDOW) columns that follow each other in a chain."""
        places = self.ensemble.places
        if len(places) < WINDOW:
            return np.zeros((0, WINDOW), int)
        windows = sliding_window_view(np.arange(len(places)), WINDOW)
        return windows[places[windows[:, -1]] - places[windows[:, 0]] == WINDOW - 1]

    @lazy
    def states(self) -> Clusters:
        """Of the sampled members, found without regard to their groups."""

        def differ(one: int, other: int, recurs: bool) -> bool:
            result = self.groups.families.comparison(self.ensemble, *self.ensemble.numbers[self.sampled[[one, other]]])
            return result is None or bool(result.changed)

        return StateFinder(self._traces).states(differ)

    @lazy
    def contacts(self) -> Ints:
        """All that any member has, as `Details` numbers them."""
        return np.unique(np.concatenate(self.details.contacts))

    @lazy
    def contact_ends(self) -> Ints:
        """(contacts, 2) columns."""
        return np.column_stack(np.divmod(self.contacts, self.details.width))

    def _summaries(self, values: Callable[[Ints], Floats]) -> list[Summary]:
        """`values` gives (members, features) or (members, features, 3) for some of the sampled members."""
        return [
            summarise(_in_blocks(np.atleast_3d(values(own))), is_run, _most_samples(whole))
            for own, is_run, whole in zip(self.samples, self.groups.is_run, self.positions, strict=True)
        ]

    def _frames(self, rows: Ints) -> Iterator[Floats]:
        """All members of a unit, superposed, block by block."""
        for block in _in_blocks(rows):
            yield moved(self.ensemble.traces.ca[block], self._motions[block])

    @lazy
    def positions(self) -> list[Summary]:
        return [
            summarise(self._frames(rows), run) for rows, run in zip(self.groups.rows, self.groups.is_run, strict=True)
        ]

    def _turns(self, members: Ints) -> Floats:
        """Rotation vectors in degrees, from the mean of all units."""
        turns = np.full((len(members), len(self.parts), 3), np.nan)
        centre = mean_of_known(np.array([each.mean for each in self.positions]), np.nan)
        for index, part in enumerate(self.parts):
            ca = self.superposed[members]
            is_known = np.isfinite(ca[:, part, 0]).mean(axis=1) > 0.5
            if is_known.any():
                rotations = Rotation.from_matrix(fit_all(ca[is_known], centre, part)[:, :3, :3])
                turns[is_known, index] = rotations.as_rotvec(degrees=True)
        return turns

    def _flexibility(self) -> Measure:
        """Of runs, the logarithm of the RMSF. Of structures, how far each lies from the middle of its group."""
        groups, summaries = self.groups, []
        if groups.is_run.all():
            for rows, own in zip(groups.rows, self.positions, strict=True):
                squares = (np.square(block - own.mean).sum(axis=2, keepdims=True) for block in self._frames(rows))
                mean, spread, error, samples = summarise(squares, True, _most_samples(own))
                mean = np.maximum(mean, LEAST_SD_A**2)
                summaries.append(Summary(np.log(mean) / 2, spread, error / (2 * mean[:, 0]) ** 2, samples))
            return Measure.of(summaries, WEIGHTS["flexibility"], LEAST_SD_LOG)
        means = np.array([each.mean for each in self.positions])
        apart = np.full(means.shape[:2], np.nan)
        sides = (~groups.is_second, groups.is_second)
        if not groups.is_run.any() and min(own.sum() for own in sides) >= FEWEST_FOR_SPREAD:
            for side in sides:
                centre = np.ma.median(np.ma.masked_invalid(means[side]), axis=0).filled(np.nan)
                count = np.isfinite(means[side, :, 0]).sum(axis=0)
                count = np.where(count >= FEWEST_FOR_SPREAD, count, np.nan)
                apart[side] = np.linalg.norm(means[side] - centre, axis=2) * np.sqrt(count / (count - 1))
        summaries = [summarise([each[None, :, None]], False) for each in apart]
        return Measure.of(summaries, WEIGHTS["flexibility"], LEAST_SD_A, is_from_groups=True)

    def _order(self, members: Ints) -> Floats:
        is_resolved = np.isfinite(self._traces.ca[members, :, 0])
        return np.where(is_resolved | self._traces.disordered[members], is_resolved, np.nan)

    def _secondary(self, members: Ints) -> Floats:
        letters = self.details.secondary[members]
        return np.hstack([np.where(letters != "", np.isin(letters, kind), np.nan) for kind in SECONDARY.values()])

    def _rotamers(self, members: Ints) -> Floats:
        """By column, χ angle and well. Only the same amino acid can be compared."""
        wells, is_usual = self.details.wells[members], self.details.letters[members] == self.letters[0]
        is_known = (wells >= 0) & is_usual[..., None]
        is_in_well = np.where(is_known[..., None], wells[..., None] == np.arange(len(WELLS)), np.nan)
        return is_in_well.reshape(len(members), len(self.letters[0]) * CHIS * len(WELLS))

    @lazy
    def contact_summaries(self) -> list[Summary]:
        return self._summaries(lambda members: self.details.has_contacts(members, self.contacts))

    @lazy
    def measures(self) -> dict[str, Measure]:
        progress.step("Measuring the groups", READING_SHARE)
        # That another amino acid has other contacts is no finding.
        mutated = np.flatnonzero(self.letters[0] != self.letters[1])
        is_trivial = np.isin(self.contact_ends, mutated).any(axis=1, keepdims=True)
        states = np.arange(len(self.states.representatives))
        shares = {
            "state": self._summaries(lambda members: 1.0 * (self.states.label[members, None] == states)),
            "order": self._summaries(self._order),
            "secondary": self._summaries(self._secondary),
            "rotamer": self._summaries(self._rotamers),
            "contact": [each._replace(mean=np.where(is_trivial, np.nan, each.mean)) for each in self.contact_summaries],
        }
        windows = self._summaries(lambda members: self.superposed[members][:, self.windows].mean(axis=2))
        return {
            "position": Measure.of(self.positions, WEIGHTS["position"], LEAST_SD_A, is_position=True),
            "window": Measure.of(windows, WEIGHTS["window"], LEAST_SD_A, is_position=True),
            "turn": Measure.of(self._summaries(self._turns), WEIGHTS["turn"], LEAST_SD_DEG),
            "flexibility": self._flexibility(),
            **{name: Measure.of(each, WEIGHTS[name], LEAST_SD_SHARE, is_share=True) for name, each in shares.items()},
        }

    # What differs

    @lazy
    def outcomes(self) -> dict[str, Outcome]:
        return find_differences(self.measures, self.groups.is_second, self.groups.is_run)

    @lazy
    def shift_p(self) -> Floats:
        """For each column, the corrected P of its own shift or of a stretch that it moves with; NaN if unsupported."""
        own, together = self.outcomes["position"], self.outcomes["window"]
        p = np.where(own.supported, own.p, np.nan)
        for index in np.flatnonzero(together.supported):
            columns, shift = self.windows[index], together.second[index] - together.first[index]
            along = (own.second - own.first)[columns] @ shift
            takes_part = (along >= shift @ shift / 2) & (own.size[columns] > own.margin[columns])
            if not takes_part.any():  # only together do they stand out
                takes_part = along >= shift @ shift / 2
            p[columns[takes_part]] = np.fmin(p[columns[takes_part]], together.p[index])
        return p

    @lazy
    def rmsf(self) -> Floats:
        """(2, 3, columns): in each group the RMSF, and the least and greatest of its runs or a structure's 95% band."""
        means, spreads = (
            np.array([each.mean for each in self.positions]),
            np.array([each.spread for each in self.positions]),
        )
        result = []
        for own in (~self.groups.is_second, self.groups.is_second):
            if self.groups.is_run[own].all():
                squares = spreads[own]
                band = np.fmin.reduce(squares, axis=0), np.fmax.reduce(squares, axis=0)
                result.append([mean_of_known(squares, np.nan), *band])
                continue
            count = np.isfinite(spreads[own]).sum(axis=0)
            df = np.where(count > 1, count - 1, np.nan)
            between = np.nan_to_num(fluctuation(means[own]) ** 2 * count / df)
            square = between + mean_of_known(spreads[own], np.nan)
            result.append(
                [square, *(square * VECTOR_DF * df / chdtri(VECTOR_DF * df, tail) for tail in (0.025, 0.975))]
            )
        return np.sqrt(np.array(result))

    @lazy
    def scores(self) -> list[float | None]:
        """The median MELO-score within the first group, within the second, and between them, over a few pairs."""
        progress.step("Scoring within and between the groups", 0.9)
        sides: tuple[list[int], list[int]] = [], []
        for rows, is_second in zip(self.groups.rows, self.groups.is_second.tolist(), strict=True):
            alone = (self.groups.is_second == is_second).sum() == 1
            chosen = rows[sample(len(rows), MOST_SCORED)] if alone else rows[[len(rows) // 2]]
            sides[is_second].extend(self.ensemble.numbers[chosen].tolist())
        first, second = ([side[index] for index in sample(len(side), MOST_SCORED)] for side in sides)
        medians = []
        for pairs in (list(combinations(first, 2)), list(combinations(second, 2)), list(product(first, second))):
            compared = (
                self.groups.families.comparison(self.ensemble, *pairs[k]) for k in sample(len(pairs), MOST_SCORED)
            )
            values = [each.melo for each in compared if each]
            medians.append(float(np.median(values)) if values else None)
        return medians


def _most_samples(positions: Summary) -> float:
    """Nothing in a run counts as sampled better than its backbone, which may hold it in place."""
    return float(np.median(positions.samples[np.isfinite(positions.spread)]))


def _in_blocks(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, min(len(values), BLOCKS))

"""Which groups of members are states: those that lie apart, in residues that are not merely loose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import distances
from ..base.lazy import lazy
from .clustering import FEW, MOST_STATES, Clustering
from .fitting import common_core, fit_all, fluctuation, moved
from .switches import LEAST_SHIFT_A, Switch, are_separated, find_switches
from .traces import COMMON_SHARE, SAMPLE, Traces, mean_of_known, sample

CLEAR_RATIO = 2.5  # of a residue's shift between two groups to its spread within them
RECURRING_MEMBERS = 3  # in each of two groups, for weaker evidence than a change to part them
DISORDERED_RESIDUES = 5  # as in a comparison's finding of order
LOOSE_B = 1.25  # times the median B-factor; a residue that has more in both groups is loose
FIRM_RESIDUES, FIRM_SHIFT_A = 3, 2.2  # that are not loose and move so far, as in a pair's verdict
DETAIL_SHARE = 0.5  # of its difference from the farthest state
# What a pair cannot show, so many members can, of which the smaller group has this share, in so many residues.
PROVING_MEMBERS, PROVING_SHARE, PROVING_RESIDUES = 6, 0.15, 5
PROVING_ACROSS_FORMS = 0.08  # of all residues, where no crystal form has both groups; packing moves a few

# Whether two members differ, given whether each stands for a group that recurs.
Differ = Callable[[int, int, bool], bool]


@dataclass(frozen=True, eq=False)
class Crystals:
    """What the experiments say of the members: each one's crystal form, or "", and its relative B-factors."""

    forms: Sequence[str]
    b_factors: Callable[[Ints], Floats]  # from some members to the mean of each residue; NaN where unknown
    is_nmr: bool = False  # then the models' spread is uncertainty, and proves no states


@dataclass(frozen=True, eq=False)
class Clusters:
    """The states of one ensemble.

    Attributes
    ----------
    label, substate : (members,) arrays
        Each member's state, and its group within that state; both from 0 for the largest.
    representatives : list of int
        For each state, its most typical member.
    switches : list of Switch
    """

    label: Ints
    substate: Ints
    representatives: list[int]
    switches: list[Switch]


@dataclass(frozen=True, eq=False)
class _Group:
    rows: Ints
    ca: Floats  # of all members

    @lazy
    def _own(self) -> Floats:
        return self.ca[self.rows[sample(len(self.rows), 5 * SAMPLE)]]

    @lazy
    def mean(self) -> Floats:
        return mean_of_known(self._own, np.nan)

    @lazy
    def squares(self) -> Floats:
        """Each residue's summed square distance from the mean."""
        return np.nan_to_num(fluctuation(self._own) ** 2) * len(self.rows)

    @lazy
    def representative(self) -> int:
        return int(self.rows[sample(len(self.rows), 5 * SAMPLE)][nearest_to(self._own, self.mean)])


def nearest_to(ca: Floats, mean: Floats) -> int:
    """The member that lies nearest and lacks the least: a missing residue counts as worse than the worst."""
    squares = np.square(ca - mean).sum(axis=2)
    squares = np.where(np.isnan(squares), 2 * np.nan_to_num(np.fmax.reduce(squares, axis=0)) + 1, squares)
    return int(squares.mean(axis=1).round(3).argmin())  # rounded, so that the first of two equals is taken


class StateFinder:
    """Many groups are proposed, and those that are one state are joined again."""

    def __init__(self, traces: Traces, least_sample: int = 0, crystals: Crystals | None = None) -> None:
        self.clustering = Clustering(traces, least_sample)
        self._traces, self._crystals = traces, crystals
        target = traces.ca[traces.judged.sum(axis=1).argmax()]
        resolved = np.flatnonzero(np.isfinite(target[:, 0]))
        common = np.intersect1d(traces.common(), resolved)
        motions = fit_all(traces.ca, target, common_core(traces, target, common if len(common) > 2 else resolved))
        lacks_core = np.isnan(motions[:, 0, 0])
        motions[lacks_core] = fit_all(traces.ca[lacks_core], target, resolved)
        self._ca = moved(traces.ca, motions)
        self._ca[~traces.judged] = np.nan

    def states(self, differ: Differ, count: int | None = None) -> Clusters:
        """`count` states, or as many as the members show."""
        switches = [] if self._crystals and self._crystals.is_nmr else find_switches(self._ca)
        label = self.clustering.propose(count)
        if count:
            states = fine = self._groups(label)
        else:
            fine = self._joined(self._groups(_refined(label, switches)), partial(self._are_alike, differ))
            states = self._without_details(self._without_loose_differences(fine))
        state_of, substate_of = np.zeros((2, len(label)), int)
        for number, state in enumerate(states):
            state_of[state.rows] = number
        for group in fine:
            own_state = state_of == state_of[group.rows[0]]
            substate_of[group.rows] = substate_of[own_state].max() + 1
        switches = [each for each in switches if count or _parts(each, fine)]
        return Clusters(state_of, substate_of - 1, [state.representative for state in states], switches)

    def _groups(self, label: Ints) -> list[_Group]:
        return _by_size([_Group(np.flatnonzero(label == number), self._ca) for number in np.unique(label)])

    def _joined(self, groups: list[_Group], are_one: Callable[[_Group, _Group], bool]) -> list[_Group]:
        """The closest first. A comparison is costly, and where the closest differ, so do those further apart."""
        while True:
            pairs = sorted(combinations(groups, 2), key=lambda two: _mean_square(*two))
            same = next((two for two in pairs[: 2 * len(groups)] if are_one(*two)), None)
            if same is None:
                return groups
            joined = _Group(np.union1d(same[0].rows, same[1].rows), self._ca)
            groups = _by_size([joined, *(group for group in groups if group not in same)])

    def _without_loose_differences(self, groups: list[_Group]) -> list[_Group]:
        """A loose loop makes states only where nothing else does, and where it recurs across crystal forms."""
        if len(self._ca) == 2:
            return groups
        groups = self._joined(groups, lambda *two: self._differ_loosely(*two) and self._are_two_forms(*two))
        firm = self._joined(groups, self._differ_loosely)
        if len(firm) > 1:
            return firm
        return self._joined(groups, lambda *two: not _recur(*two)) if len(self._ca) > FEW else groups

    def _without_details(self, groups: list[_Group]) -> list[_Group]:
        """One or two members that lie much nearer to one state than to another are a variant of it."""

        def firm_shift(first: _Group, second: _Group) -> float:
            return float(np.sqrt(np.nansum(_shifts(first, second)[~self._is_loose(first, second)] ** 2)))

        def is_detail(first: _Group, second: _Group) -> bool:
            farthest = max(firm_shift(second, other) for other in groups)
            return not _recur(first, second) and firm_shift(first, second) < DETAIL_SHARE * farthest

        return self._joined(groups, is_detail)

    def _are_alike(self, differ: Differ, first: _Group, second: _Group) -> bool:
        recurs = _recur(first, second)
        if recurs and self._reordered(first, second).sum() >= DISORDERED_RESIDUES:
            return False
        if not self._are_separated(first, second):
            return True
        return not (self._is_proved(first, second) or differ(first.representative, second.representative, recurs))

    def _are_separated(self, first: _Group, second: _Group) -> bool:
        """Along the line between their means, on the residues that differ clearly or, failing those, on all."""
        is_clear = _is_clear(first, second)
        columns = np.flatnonzero(is_clear if is_clear.any() else _shifts(first, second) > 0)
        step = (second.mean - first.mean)[columns]
        places = []
        for group in (first, second):
            along = np.einsum("mri,ri->mr", self._ca[np.ix_(group.rows, columns)] - first.mean[columns], step)
            length = np.isfinite(along) @ np.square(step).sum(axis=1)
            places.append(np.nansum(along, axis=1)[length > 0] / length[length > 0])
        return not all(map(len, places)) or are_separated(*places)

    def _is_proved(self, first: _Group, second: _Group) -> bool:
        """Whether the members together show a shift that is too small for one pair."""
        smaller, total = min(len(first.rows), len(second.rows)), len(first.rows) + len(second.rows)
        if total < PROVING_MEMBERS or smaller < max(2, PROVING_SHARE * total) or self._are_two_forms(first, second):
            return False
        if self._crystals and self._crystals.is_nmr:
            return False
        forms, needed = (self._forms(first), self._forms(second)), PROVING_RESIDUES
        if all(forms) and forms[0].isdisjoint(forms[1]):
            needed = max(needed, round(PROVING_ACROSS_FORMS * len(self._traces.common())))
        return bool(np.sum(_is_clear(first, second) & ~self._is_loose(first, second)) >= needed)

    def _differ_loosely(self, first: _Group, second: _Group) -> bool:
        differs = (_shifts(first, second) >= FIRM_SHIFT_A) | self._reordered(first, second)
        is_loose = self._is_loose(first, second)
        if np.sum(differs & ~is_loose) >= FIRM_RESIDUES or not np.any(differs & is_loose):
            return False
        return not self._is_proved(first, second)

    def _is_loose(self, first: _Group, second: _Group) -> Bools:
        if self._crystals is None:
            return np.zeros(self._ca.shape[1], bool)
        return np.fmin(*(self._crystals.b_factors(group.rows) for group in (first, second))) > LOOSE_B

    def _forms(self, group: _Group) -> set[str]:
        return {self._crystals.forms[row] for row in group.rows.tolist()} - {""} if self._crystals else set()

    def _are_two_forms(self, first: _Group, second: _Group) -> bool:
        forms = self._forms(first), self._forms(second)
        return len(forms[0]) == len(forms[1]) == 1 and forms[0] != forms[1]

    def _reordered(self, first: _Group, second: _Group) -> Bools:
        """The residues that nearly all of one group resolve, and nearly none of the other."""
        has, lacks = (
            [flags[group.rows].mean(axis=0) >= COMMON_SHARE for group in (first, second)]
            for flags in (self._traces.judged, self._traces.disordered)
        )
        return (has[0] & lacks[1]) | (has[1] & lacks[0])


def _by_size(groups: list[_Group]) -> list[_Group]:
    return sorted(groups, key=lambda group: (-len(group.rows), group.rows[0]))


def _recur(first: _Group, second: _Group) -> bool:
    return min(len(first.rows), len(second.rows)) >= RECURRING_MEMBERS


def _shifts(first: _Group, second: _Group) -> Floats:
    return distances(first.mean, second.mean)


def _mean_square(first: _Group, second: _Group) -> float:
    return float(mean_of_known(_shifts(first, second)[:, None] ** 2, np.inf)[0])


def _is_clear(first: _Group, second: _Group) -> Bools:
    spread = np.sqrt((first.squares + second.squares) / max(len(first.rows) + len(second.rows) - 2, 1))
    return _shifts(first, second) >= np.maximum(CLEAR_RATIO * spread, LEAST_SHIFT_A)


def _parts(switch: Switch, groups: Sequence[_Group]) -> bool:
    """Whether two of the groups have it in different positions. Within one group it is only part of a motion."""
    usual = {int(np.bincount(switch.position[group.rows] + 1).argmax()) for group in groups}
    return len(usual - {0}) > 1


def _refined(label: Ints, switches: Sequence[Switch]) -> Ints:
    """Each group parted by the positions of the switches, where those recur in it."""
    label = label.copy()
    for switch in switches:
        for group in np.unique(label).tolist():
            counts = np.bincount(switch.position[(label == group) & (switch.position >= 0)], minlength=1)
            for position in np.flatnonzero(counts >= RECURRING_MEMBERS).tolist():
                if position != counts.argmax() and label.max() + 1 < 2 * MOST_STATES:
                    label[(label == group) & (switch.position == position)] = label.max() + 1
    return label

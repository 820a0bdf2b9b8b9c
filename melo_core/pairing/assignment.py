"""Among equivalent stretches, finds the assignment that best keeps the geometry of the complex.

One stretch is tried on each of its possible partners. Each try spreads from neighbour to neighbour: a pair's
superposition tells where the stretches beside it should lie. All tries advance together, as arrays.
So a 60-mer takes 60 tries, not 60 factorial, and a separate copy takes one step.

Throughout, `i` indexes the choices of the first structure and `j` those of the second. Pairs of them are the
columns of a (2, pairs) array.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..base import progress
from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import best_rotation, dot
from ..structure import Chain
from .copies import LARGE_INTERFACE, label_order
from .matches import MIN_PAIRS

LANDMARKS = 32  # residues that stand for a stretch
NEIGHBOURS = 12  # as many as a sphere can touch
NEAREST_PARTNERS = 3  # that are compared with a neighbour where it should lie
ELSEWHERE = 15.0  # Å; stretches much farther apart are equally out of place
REACH, LEAST_REACH = 0.75, 4.0  # a neighbour is in place within this share of its radius of gyration, or Å
COMPLETE = 0.9  # of the landmarks; frayed ends cost nothing
INCOMPLETE_COST = 0.5  # for leaving a stretch's residues unpaired, against 1 for a stretch out of place
# A try overrides the labels if it costs less than this share. Symmetry makes near ties in a complex, and noise
# makes wide ones among separate copies. The wide margin also holds for chains that the user chose.
NARROW_MARGIN, WIDE_MARGIN = 0.9, 0.5
ROUNDING = 1e-8  # of a cost
MOST_STEPS = 100_000  # tries times stretches; bounds memory and time for the largest assemblies


@dataclass(frozen=True, eq=False)
class Choice:
    """One way in which a stretch can pair: with any choice of the other structure that has the same `group`."""

    stretch: Chain
    group: int
    landmarks: Ints  # rows of the stretch; -1 where it lacks one


class _Choices:
    """The choices of one structure as arrays. `contacts` counts those between its chains."""

    def __init__(self, choices: Sequence[Choice], contacts: Ints, renamed: dict[str, str]) -> None:
        self.choices, self.contacts = choices, contacts
        self.names = [renamed.get(choice.stretch.name, choice.stretch.name) for choice in choices]
        numbers = {stretch: number for number, stretch in enumerate(dict.fromkeys(one.stretch for one in choices))}
        self.stretch = np.array([numbers[choice.stretch] for choice in choices])
        self.chain = np.array([choice.stretch.index for choice in choices])
        self.group = np.array([choice.group for choice in choices])
        self.has_landmark = np.array([choice.landmarks >= 0 for choice in choices])
        self.ca = np.array([choice.stretch.ca[choice.landmarks] for choice in choices])
        self.centre = _mean(self.ca, self.has_landmark)
        self.is_paired = np.zeros(len(numbers), dtype=bool)  # for each stretch

    @property
    def is_free(self) -> Bools:
        return ~self.is_paired[self.stretch]

    def touching(self, choices: Ints, others: Ints) -> Ints:
        """Contacts between the chains of the choices; the parts of one chain count as tightly bound."""
        one, other = self.chain[choices], self.chain[others]
        return np.where(one == other, 10 * LARGE_INTERFACE, self.contacts[one, other])

    def tries(self, members: Ints, other: "_Choices", is_offered: Bools) -> tuple[Ints, Ints]:
        """Each choice of the first of these stretches by label, with each offered choice of `other` in its group."""
        first = min(members.tolist(), key=lambda member: label_order(self.choices[member].stretch))
        own = np.flatnonzero(self.stretch == self.stretch[first])
        rows, partners = np.nonzero((self.group[own, None] == other.group) & is_offered)
        return own[rows], partners


class _Spread(NamedTuple):
    """The pairs to which some tries lead, those of the tries first."""

    origin: Ints  # the number of each pair's try
    pairs: Ints
    deviation: Floats  # Å


class Assigner:
    """Pairs stretches one to one, beside those that are `settled` already.

    `intended` has, for the name of a chain of `b`, the partner that the user gave it. Otherwise that is its namesake.
    """

    def __init__(
        self,
        choices_a: Sequence[Choice],
        choices_b: Sequence[Choice],
        settled: Sequence[tuple[Choice, Choice]],
        contacts: tuple[Ints, Ints],
        intended: dict[str, str],
    ) -> None:
        a = self._a = _Choices([*(first for first, _ in settled), *choices_a], contacts[0], {})
        b = self._b = _Choices([*(second for _, second in settled), *choices_b], contacts[1], intended)
        self._is_chosen = bool(intended)
        self._settled = len(settled)
        self._pairs = np.zeros((2, 0), dtype=int)
        self._accept(np.tile(np.arange(len(settled)), (2, 1)))
        offsets = a.ca - a.centre[:, None]
        gyration = np.sqrt(_mean(dot(offsets, offsets), a.has_landmark))
        self._reach = np.clip(REACH * gyration, LEAST_REACH, ELSEWHERE)
        self._tree = cKDTree(_apart_by_group(b.centre, b.group))
        self._neighbours = self._find_neighbours()

    def assign(self, may_start: Callable[[Choice, Choice], bool]) -> list[tuple[Choice, Choice]]:
        """The new pairs. One that `may_start` refuses is made only if it lies in place beside another."""
        a, b = self._a, self._b
        if self._settled:
            spread = self._spread(np.zeros(self._settled, int), *self._pairs)
            self._accept(spread.pairs[:, self._settled :])
        for group in np.unique(a.group[self._settled :]).tolist():
            refused_a, refused_b = np.zeros(len(a.choices), dtype=bool), np.zeros(len(b.choices), dtype=bool)
            while (tries := self._tries(group, a.is_free & ~refused_a, b.is_free & ~refused_b)).size:
                progress.step("Pairing chains")
                allowed = tries[:, [may_start(a.choices[i], b.choices[j]) for i, j in tries.T.tolist()]]
                if allowed.size:
                    self._accept(self._best(self._beside_partners(allowed)))
                elif len(set(a.stretch[tries[0]])) == 1:
                    refused_a[tries[0]] = True
                else:
                    refused_b[tries[1]] = True
        return [(a.choices[i], b.choices[j]) for i, j in self._pairs.T[self._settled :].tolist()]

    def _accept(self, pairs: Ints) -> None:
        self._pairs = np.hstack([self._pairs, pairs])
        self._a.is_paired[self._a.stretch[pairs[0]]] = self._b.is_paired[self._b.stretch[pairs[1]]] = True

    def _find_neighbours(self) -> Ints:
        """For each choice of `a`, the nearest unsettled ones that touch it; then -1."""
        a = self._a
        unsettled = np.arange(self._settled, len(a.choices))
        ranks = np.arange(min(2 * NEIGHBOURS, len(unsettled))) + 1
        near = unsettled[cKDTree(a.centre[unsettled]).query(a.centre, ranks)[1]]
        own = np.arange(len(a.choices))[:, None]
        is_neighbour = (a.stretch[near] != a.stretch[own]) & (a.touching(own, near) > 0)
        order = np.argsort(~is_neighbour, axis=1, kind="stable")[:, :NEIGHBOURS]
        return np.take_along_axis(np.where(is_neighbour, near, -1), order, axis=1)

    def _tries(self, group: int, is_free_a: Bools, is_free_b: Bools) -> Ints:
        """One stretch of the group, from the structure in which all get a partner, with each possible partner."""
        a, b = self._a, self._b
        members_a = np.flatnonzero(is_free_a & (a.group == group))
        members_b = np.flatnonzero(is_free_b & (b.group == group))
        if not (len(members_a) and len(members_b)):
            return np.zeros((2, 0), dtype=int)
        i, j = a.tries(members_a, b, is_free_b)
        if len(members_a) > len(set(b.stretch[j])):
            j, i = b.tries(members_b, a, is_free_a)
        return np.array([i, j])

    def _beside_partners(self, tries: Ints) -> Ints:
        """The tries that keep a stretch with the partner to which it is bound, though it has moved."""
        a, b = self._a, self._b
        in_a, in_b = a.touching(tries[0, :, None], self._pairs[0]), b.touching(tries[1, :, None], self._pairs[1])
        is_other_protein = a.group[tries[0, :, None]] != a.group[self._pairs[0]]
        is_bound = is_other_protein | (np.maximum(in_a, in_b) >= LARGE_INTERFACE)
        kept = np.minimum(in_a, in_b).sum(axis=1, where=is_bound)
        return tries[:, kept >= kept.max() / 2]

    def _best(self, tries: Ints) -> Ints:
        """The pairs to which the best try spreads."""
        tries = np.array(sorted(tries.T.tolist(), key=self._by_label)).T
        if (self._neighbours[tries[0]] >= 0).any():
            tries = tries[:, : max(MOST_STEPS // len(self._a.is_paired), 1)]
        spread, costs = self._costs(tries)
        is_complex = len(spread.origin) > tries.shape[1]
        margin = NARROW_MARGIN if is_complex and not self._is_chosen else WIDE_MARGIN
        best = int(np.argmax(margin * costs <= costs.min() + ROUNDING))
        best_pairs = spread.pairs[:, spread.origin == best]
        if best and self._suits_namesake(tries[:, 0], tries[:, best], best_pairs):
            return spread.pairs[:, spread.origin == 0]
        return best_pairs

    def _by_label(self, pair: list[int]) -> tuple:
        """Intended partners first, then in the order of the alphabet, which the order of a file may not be."""
        i, j = pair
        a, b = self._a.choices[i], self._b.choices[j]
        return self._a.names[i] != self._b.names[j], label_order(a.stretch), label_order(b.stretch), a.group

    def _suits_namesake(self, by_label: Ints, best: Ints, best_pairs: Ints) -> bool:
        """Whether the best partner fits its own namesake, in a separate copy, about as well.

        Then labels can pair both copies, and it is the tried copy that has changed.
        """
        a, b = self._a, self._b
        if a.names[by_label[0]] != b.names[by_label[1]]:
            return False
        i, j = best.tolist()
        if by_label[0] == i:  # the tried stretch is of `a`
            tries = [(namesake, j) for namesake in _namesakes(b, j, a, best_pairs[0])]
        else:
            tries = [(i, namesake) for namesake in _namesakes(a, i, b, best_pairs[1])]
        if not tries:
            return False
        best_cost, namesake_cost = self._costs(np.column_stack([best, tries[0]]))[1]
        return bool(best_cost + ROUNDING >= WIDE_MARGIN * namesake_cost)

    def _costs(self, tries: Ints) -> tuple[_Spread, Floats]:
        """Where the tries lead, and the cost of each. A stretch that only another try places costs 1."""
        count = tries.shape[1]
        spread = self._spread(np.arange(count), *tries)
        shared = self._shared_landmarks(*spread.pairs).mean(axis=1)
        cost = spread.deviation / (spread.deviation + ELSEWHERE) + INCOMPLETE_COST * np.maximum(COMPLETE - shared, 0)
        placed = np.bincount(spread.origin, minlength=count)
        return spread, np.bincount(spread.origin, cost, count) + placed.max() - placed

    def _spread(self, origin: Ints, i: Ints, j: Ints) -> _Spread:
        """From these pairs to their neighbours, and on to theirs, as far as they lie in place."""
        a, b = self._a, self._b
        used_a, used_b = (np.tile(own.is_paired, (origin.max() + 1, 1)) for own in (a, b))  # (tries, stretches)
        rotation, shift = self._superpositions(i, j)
        steps = [(origin, i, j, self._deviations(a.ca[i] @ rotation + shift, i, j))]
        while len(origin):
            used_a[origin, a.stretch[i]] = used_b[origin, b.stretch[j]] = True
            near = self._neighbours[i]
            parent, column = np.nonzero((near >= 0) & ~used_a[origin[:, None], a.stretch[near]])
            if not len(parent):
                break
            origin, i = origin[parent], near[parent, column]
            j, deviation = self._nearest_partners(a.ca[i] @ rotation[parent] + shift[parent], i, origin, used_b)
            kept = np.argsort(deviation, kind="stable")
            kept = kept[deviation[kept] < self._reach[i[kept]]]
            # Within a try, each stretch goes to the pair that fits best.
            kept = kept[_first_of_each(origin[kept], a.stretch[i[kept]])]
            kept = kept[_first_of_each(origin[kept], b.stretch[j[kept]])]
            origin, i, j = origin[kept], i[kept], j[kept]
            steps.append((origin, i, j, deviation[kept]))
            rotation, shift = self._superpositions(i, j)
        origin, i, j, deviation = map(np.concatenate, zip(*steps, strict=True))
        return _Spread(origin, np.array([i, j]), deviation)

    def _nearest_partners(self, expected: Floats, i: Ints, origin: Ints, used_b: Bools) -> tuple[Ints, Floats]:
        """For each choice, the free one of its group that lies nearest to its `expected` landmarks, and how far."""
        a, b = self._a, self._b
        centres = _apart_by_group(_mean(expected, a.has_landmark[i]), a.group[i])
        nearest = self._tree.query(centres, np.arange(min(NEAREST_PARTNERS, len(b.choices))) + 1)[1].T
        deviations = np.array([self._deviations(expected, i, j) for j in nearest])
        deviations[(b.group[nearest] != a.group[i]) | used_b[origin, b.stretch[nearest]]] = np.inf
        return nearest[deviations.argmin(axis=0), np.arange(len(i))], deviations.min(axis=0)

    def _superpositions(self, i: Ints, j: Ints) -> tuple[Floats, Floats]:
        """For each pair, the motion `ca @ rotation + shift` from `a` to `b`."""
        shared = self._shared_landmarks(i, j)
        first, second = self._a.ca[i], self._b.ca[j]
        centre_a, centre_b = _mean(first, shared)[:, None], _mean(second, shared)[:, None]
        covariance = np.where(shared[..., None], first - centre_a, 0).swapaxes(1, 2) @ (second - centre_b)
        rotation = best_rotation(covariance).swapaxes(1, 2)
        return rotation, centre_b - centre_a @ rotation

    def _deviations(self, expected: Floats, i: Ints, j: Ints) -> Floats:
        shared, offsets = self._shared_landmarks(i, j), expected - self._b.ca[j]
        return np.where(shared.sum(axis=1) >= MIN_PAIRS, np.sqrt(_mean(dot(offsets, offsets), shared)), 10 * ELSEWHERE)

    def _shared_landmarks(self, i: Ints, j: Ints) -> Bools:
        return self._a.has_landmark[i] & self._b.has_landmark[j]


def landmark_rows(count: int) -> Ints:
    """Evenly spread rows among `count`, with repeats where there are few."""
    return np.arange(LANDMARKS) * (count - 1) // (LANDMARKS - 1)


def _namesakes(own: _Choices, choice: int, other: _Choices, taken: Ints) -> list[int]:
    """The free choices of `other` with the name and the group of this one."""
    is_free = other.is_free & ~np.isin(other.stretch, other.stretch[taken])
    free = np.flatnonzero(is_free & (other.group == own.group[choice])).tolist()
    return [one for one in free if other.names[one] == own.names[choice]]


def _first_of_each(origin: Ints, stretch: Ints) -> Ints:
    """The ascending positions at which each stretch first occurs in each try."""
    keys = origin * (stretch.max(initial=0) + 1) + stretch
    return np.sort(np.unique(keys, return_index=True)[1])


def _mean(values: Floats, has_landmark: Bools) -> Floats:
    """The mean over the present landmarks of each row of (choices, landmarks, ...) values."""
    weights = has_landmark / np.maximum(has_landmark.sum(axis=1, keepdims=True), 1)
    return np.einsum("sl...,sl->s...", values, weights)


def _apart_by_group(centres: Floats, group: Ints) -> Floats:
    """A fourth coordinate, so that one tree finds the nearest choices of a group."""
    return np.column_stack([centres, 1e6 * group])

"""Among equivalent stretches, finds the assignment that best keeps the geometry of the complex.

One stretch is tried on each of its possible partners. Each try spreads from neighbour to neighbour: a pair's
superposition tells where the stretches beside it should lie. All tries advance together, as arrays.
So a 60-mer takes 60 tries, not 60 factorial, and a separate copy takes one step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
ELSEWHERE = 15.0  # Å; stretches much farther apart are equally out of place
REACH, LEAST_REACH = 0.75, 4.0  # a neighbour is in place within this share of its radius of gyration, or Å
INCOMPLETE_COST = 0.5  # for leaving a stretch's residues unpaired, against 1 for a stretch out of place
# Labels decide among tries within these shares of the lowest cost. Symmetry makes near ties in a complex, and
# noise makes wide ones among separate copies. The wide margin also holds for chains that the user chose.
CLEARLY_BETTER, CLEARLY_BETTER_ALONE = 0.9, 0.5
MOST_STEPS = 100_000  # tries times stretches; bounds memory and time for the largest assemblies


@dataclass(frozen=True, eq=False)
class Slot:
    """One way in which a stretch can pair: with any slot of the other structure that has the same `group`."""

    piece: Chain
    group: int
    rows: Ints  # of the landmarks in `piece`; -1 where it lacks one


class _Side:
    """The slots of one structure as arrays. `contacts` counts those between its chains."""

    def __init__(self, slots: Sequence[Slot], contacts: Ints, renamed: dict[str, str]) -> None:
        self.slots, self.contacts = slots, contacts
        self.names = [renamed.get(slot.piece.name, slot.piece.name) for slot in slots]
        numbers = {piece: number for number, piece in enumerate(dict.fromkeys(slot.piece for slot in slots))}
        self.piece = np.array([numbers[slot.piece] for slot in slots])
        self.chain = np.array([slot.piece.index for slot in slots])
        self.group = np.array([slot.group for slot in slots])
        self.known = np.array([slot.rows >= 0 for slot in slots])
        self.marks = np.array([slot.piece.ca[slot.rows] for slot in slots])
        self.centre = _mean(self.marks, self.known)
        self.is_used = np.zeros(len(numbers), dtype=bool)

    def touching(self, slots: Ints, others: Ints) -> Ints:
        """Contacts between the chains of the slots; the parts of one chain count as bound."""
        one, other = self.chain[slots], self.chain[others]
        return np.where(one == other, 10 * LARGE_INTERFACE, self.contacts[one, other])


class Assigner:
    """Pairs slots one to one. The first `settled` slots of both lists are paired already, in order.

    `intended` has, for the name of a chain of `b`, the partner that the user gave it. Otherwise that is its namesake.
    """

    def __init__(
        self,
        slots_a: Sequence[Slot],
        slots_b: Sequence[Slot],
        contacts: tuple[Ints, Ints],
        settled: int,
        intended: dict[str, str],
    ) -> None:
        a, b = self._a, self._b = _Side(slots_a, contacts[0], {}), _Side(slots_b, contacts[1], intended)
        self._is_chosen = bool(intended)
        self._pairs = np.tile(np.arange(settled), (2, 1))
        self._settled = settled
        a.is_used[a.piece[:settled]] = b.is_used[b.piece[:settled]] = True
        offsets = a.marks - a.centre[:, None]
        self._reach = np.clip(REACH * np.sqrt(_mean(dot(offsets, offsets), a.known)), LEAST_REACH, ELSEWHERE)
        self._tree = cKDTree(_apart_by_group(b.centre, b.group))
        self._neighbours = self._find_neighbours()

    def assign(self, may_start: Callable[[Slot, Slot], bool]) -> list[tuple[Slot, Slot]]:
        """The new pairs. One that `may_start` refuses is made only if it lies in place beside another."""
        a, b = self._a, self._b
        if self._settled:
            self._accept(self._spread(np.zeros(self._settled, int), *self._pairs)[1:3, self._settled :].astype(int))
        for group in np.unique(a.group[self._settled :]).tolist():
            refused = np.zeros(len(a.slots), dtype=bool), np.zeros(len(b.slots), dtype=bool)
            while (tries := self._tries(group, refused)).size:
                progress.step("Pairing chains")
                allowed = tries[:, [may_start(a.slots[i], b.slots[j]) for i, j in tries.T.tolist()]]
                if allowed.size:
                    self._accept(self._best(self._beside_partners(allowed)))
                else:
                    side = int(len(set(a.piece[tries[0]])) > 1)
                    refused[side][tries[side]] = True
        return [(a.slots[i], b.slots[j]) for i, j in self._pairs.T[self._settled :].tolist()]

    def _accept(self, pairs: Ints) -> None:
        self._pairs = np.hstack([self._pairs, pairs])
        self._a.is_used[self._a.piece[pairs[0]]] = self._b.is_used[self._b.piece[pairs[1]]] = True

    def _find_neighbours(self) -> Ints:
        """For each slot of `a`, the nearest unsettled ones that touch it or are of another group; then -1."""
        a = self._a
        free = np.arange(self._settled, len(a.slots))
        ranks = np.arange(min(2 * NEIGHBOURS, len(free))) + 1
        near = free[cKDTree(a.centre[free]).query(a.centre, ranks)[1]]
        own = np.arange(len(a.slots))[:, None]
        is_neighbour = (a.piece[near] != a.piece[own]) & (
            (a.touching(own, near) > 0) | ((a.group[near] != a.group[own]) & (ranks <= 3))
        )
        order = np.argsort(~is_neighbour, axis=1, kind="stable")[:, :NEIGHBOURS]
        return np.take_along_axis(np.where(is_neighbour, near, -1), order, axis=1)

    def _tries(self, group: int, refused: tuple[Bools, Bools]) -> Ints:
        """(2, tries): one stretch of the group, from the side where all get a partner, with each candidate."""
        sides = (self._a, self._b)
        free = [~side.is_used[side.piece] & ~out for side, out in zip(sides, refused, strict=True)]
        members = [np.flatnonzero(is_free & (side.group == group)) for side, is_free in zip(sides, free, strict=True)]
        if not all(map(len, members)):
            return np.zeros((2, 0), dtype=int)

        def tries_from(first: int) -> Ints:
            own, other = sides[first], sides[1 - first]
            marks = own.known[members[first]].sum(axis=1)
            complete = members[first][marks >= 0.9 * marks.max()].tolist()
            anchor = min(complete, key=lambda slot: label_order(own.slots[slot].piece))
            found = np.argwhere(own.group[ways := np.flatnonzero(own.piece == own.piece[anchor]), None] == other.group)
            found = found[free[1 - first][found[:, 1]]]
            return np.array([ways[found[:, 0]], found[:, 1]])[:: 1 - 2 * first]

        # A stretch that repeats offer several places is the one to try, whatever the numbers.
        from_a = tries_from(0)
        return from_a if len(members[0]) <= len(set(self._b.piece[from_a[1]])) else tries_from(1)

    def _beside_partners(self, tries: Ints) -> Ints:
        """The tries that keep a stretch with the partner to which it is bound, though it has moved."""
        a, b = self._a, self._b
        in_a, in_b = a.touching(tries[0, :, None], self._pairs[0]), b.touching(tries[1, :, None], self._pairs[1])
        is_bond = (a.group[tries[0, :, None]] != a.group[self._pairs[0]]) | (np.maximum(in_a, in_b) >= LARGE_INTERFACE)
        kept = (np.minimum(in_a, in_b) * is_bond).sum(axis=1)
        return tries[:, kept >= kept.max() / 2]

    def _best(self, tries: Ints) -> Ints:
        """The (2, pairs) to which the best try spreads."""
        a = self._a
        tries = np.array(sorted(tries.T.tolist(), key=self._by_label)).T
        if (self._neighbours[tries[0]] >= 0).any():
            tries = tries[:, : max(MOST_STEPS // len(a.is_used), 1)]
        (trial, *pairs), total, placed = self._costs(tries)
        margin = CLEARLY_BETTER if placed > 1 and not self._is_chosen else CLEARLY_BETTER_ALONE
        best = int(np.argmax(margin * total <= total.min() + 1e-8))
        if best and (rival := self._rival(tries[:, 0], tries[:, best], np.array(pairs)[:, trial == best])).size:
            own, rivals = self._costs(np.column_stack([tries[:, best], rival]))[1]
            best *= bool(own + 1e-8 < CLEARLY_BETTER_ALONE * rivals)
        return np.array(pairs)[:, trial == best]

    def _by_label(self, pair: list[int]) -> tuple:
        """Intended partners first, then in the order of the alphabet, which the order of a file may not be."""
        i, j = pair
        a, b = self._a.slots[i], self._b.slots[j]
        return self._a.names[i] != self._b.names[j], label_order(a.piece), label_order(b.piece), a.group

    def _rival(self, first: Ints, best: Ints, pairs: Ints) -> Ints:
        """The try that gives the best partner to its namesake in a separate copy, if labels can pair both copies.

        Where that fits as well, it is the tried copy that has changed, and not the other.
        """
        side = int(first[0] != best[0])  # of the stretch that is tried
        own, other = (self._a, self._b)[:: 1 - 2 * side]
        tried, like, better = first[side], first[1 - side], best[1 - side]
        is_free = ~own.is_used[own.piece] & ~np.isin(own.piece, own.piece[pairs[side]])
        free = np.flatnonzero(is_free & (own.group == other.group[better])).tolist()
        found = [slot for slot in free if own.names[slot] == other.names[better]]
        has_labels = found and own.names[tried] == other.names[like]
        return np.array([found[0], best[1 - side]] if has_labels else [], dtype=int)[:: 1 - 2 * side]

    def _costs(self, tries: Ints) -> tuple[Ints, Floats, int]:
        """Rows of trial and the two slots for all pairs that the tries lead to, each try's cost, and the most pairs."""
        a, b, count = self._a, self._b, tries.shape[1]
        *found, deviation = self._spread(np.arange(count), *tries)
        trial, i, j = np.array(found, dtype=int)
        shared = np.mean(a.known[i] & b.known[j], axis=1)
        cost = deviation / (deviation + ELSEWHERE) + INCOMPLETE_COST * np.maximum(0.9 - shared, 0)
        placed = np.bincount(trial, minlength=count)
        total = np.bincount(trial, cost, count) + placed.max() - placed
        return np.array([trial, i, j]), total, int(placed.max())

    def _spread(self, trial: Ints, i: Ints, j: Ints) -> Floats:
        """Rows of trial, slot of `a`, slot of `b` and deviation in Å: the given pairs, then those that they lead to."""
        a, b = self._a, self._b
        used_a, used_b = (np.tile(side.is_used, (trial.max() + 1, 1)) for side in (a, b))
        rotation, shift = self._fits(i, j)
        found = [np.array([trial, i, j, self._deviations(a.marks[i] @ rotation + shift, i, j)])]
        while len(trial):
            used_a[trial, a.piece[i]] = used_b[trial, b.piece[j]] = True
            near = self._neighbours[i]
            parent, column = np.nonzero((near >= 0) & ~used_a[trial[:, None], a.piece[near]])
            trial, i = trial[parent], near[parent, column]
            if not len(trial):
                break
            expected = a.marks[i] @ rotation[parent] + shift[parent]
            centres = _apart_by_group(_mean(expected, a.known[i]), a.group[i])
            offers = self._tree.query(centres, np.arange(min(3, len(b.slots))) + 1)[1].T
            deviations = np.array([self._deviations(expected, i, offer) for offer in offers])
            deviations[(b.group[offers] != a.group[i]) | used_b[trial, b.piece[offers]]] = np.inf
            j, deviation = offers[deviations.argmin(axis=0), np.arange(len(i))], deviations.min(axis=0)
            kept = np.argsort(deviation, kind="stable")
            kept = kept[deviation[kept] < self._reach[i[kept]]]
            for pieces, used in ((a.piece[i], used_a), (b.piece[j], used_b)):
                kept = kept[np.sort(np.unique((trial * used.shape[1] + pieces)[kept], return_index=True)[1])]
            trial, i, j = trial[kept], i[kept], j[kept]
            found.append(np.array([trial, i, j, deviation[kept]]))
            rotation, shift = self._fits(i, j)
        return np.hstack(found)

    def _fits(self, i: Ints, j: Ints) -> tuple[Floats, Floats]:
        """For each pair, the motion `marks @ rotation + shift` from `a` to `b`."""
        known = self._a.known[i] & self._b.known[j]
        first, second = self._a.marks[i], self._b.marks[j]
        centre_a, centre_b = _mean(first, known)[:, None], _mean(second, known)[:, None]
        covariance = ((first - centre_a) * known[..., None]).swapaxes(1, 2) @ (second - centre_b)
        rotation = best_rotation(covariance).swapaxes(1, 2)
        return rotation, centre_b - centre_a @ rotation

    def _deviations(self, expected: Floats, i: Ints, j: Ints) -> Floats:
        known, offsets = self._a.known[i] & self._b.known[j], expected - self._b.marks[j]
        return np.where(known.sum(axis=1) >= MIN_PAIRS, np.sqrt(_mean(dot(offsets, offsets), known)), 10 * ELSEWHERE)


def landmark_rows(count: int) -> Ints:
    """Evenly spread rows among `count`, with repeats where there are few."""
    return np.arange(LANDMARKS) * (count - 1) // (LANDMARKS - 1)


def _mean(values: Floats, known: Bools) -> Floats:
    """The mean over the known landmarks of each row of (slots, landmarks, ...) values."""
    return np.einsum("sl...,sl->s...", values, known / np.maximum(known.sum(axis=1, keepdims=True), 1))


def _apart_by_group(centres: Floats, group: Ints) -> Floats:
    """A fourth coordinate, so that one tree finds the nearest slots of a group."""
    return np.column_stack([centres, 1e6 * group])

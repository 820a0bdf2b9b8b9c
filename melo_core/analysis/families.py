"""Sorts members into families that pair with each other, each an Ensemble, and clusters them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.lazy import lazy
from ..base.options import Options
from ..ensembles.states import StateFinder
from ..ensembles.switches import Switch
from ..ensembles.traces import sample
from ..model.findings import CHANGE_KINDS
from ..structure import Protein
from ..structure.members import Candidate
from .comparison import Analysis, analyse
from .ensemble import Ensemble, EnsembleBuilder, Run, analyse_if_possible, with_chains

MOST_TRIES = 12  # families that a structure is paired with before it founds its own
FEWEST_REFUSED, LOOKED_AT = 20, 12  # structures
KEPT_IN_MEMORY = 16  # members that were read again; representatives are compared several times


@dataclass(frozen=True, eq=False)
class Group:
    """One cluster: the numbers of its members, and the one that represents them."""

    ensemble: Ensemble
    members: Ints
    representative: int
    substates: Ints  # of each member, from 0
    switches: Sequence[Switch]  # of its ensemble


class Families:
    """`read` gives a member again by its number, for the few that are compared in full.

    A `reference` is the anchor of the first family. Any other anchor is the first member of its fold.
    """

    def __init__(self, read: Callable[[int], Protein], options: Options, reference: Protein | None = None) -> None:
        self._options = replace(options, chain_map=(), fit="")  # both speak of the reference alone
        self._builders = [EnsembleBuilder(reference, self._options)] if reference else []
        self._read = lru_cache(KEPT_IN_MEMORY)(read)
        self._comparisons: dict[tuple[int, int], Analysis | None] = {}

    def __len__(self) -> int:
        return len(self._builders)

    def add_run(self, protein: Protein, result: Analysis | None = None, likely: Sequence[int] | None = None) -> Run:
        """Find the family of a protein, among the `likely` ones. `result` is its comparison with the reference."""
        if result and not result.unrelated:
            return self._builders[0].add_run(result)
        if likely is None:
            untried = range(1 if result else 0, len(self))
            likely = sorted(untried, key=lambda index: -len(self._builders[index].runs))
        for index in likely[:MOST_TRIES]:
            found = analyse_if_possible(protein, self._builders[index].anchor, self._options)
            if found and not found.unrelated:
                return self._builders[index].add_run(found)
        self._builders.append(EnsembleBuilder(protein, self._options))
        return self._builders[-1].add_run(analyse(protein, protein, Options(), series=True))

    def index_of(self, run: Run) -> int:
        """That of its family."""
        return next(index for index, builder in enumerate(self._builders) if run in builder.runs)

    @lazy
    def ensembles(self) -> list[Ensemble]:
        """One for each family. No member can be added once this is read."""
        return [builder.build() for builder in self._builders]

    def clusters(self, count: int | None = None) -> list[Group]:
        """The states of every family, the largest first. `count` fixes their number."""
        filled = sorted(filter(len, self.ensembles), key=lambda ensemble: -len(ensemble))
        total = sum(map(len, filled))
        if count and count > total:
            raise MeloError(f"{total} structures cannot form {count} clusters; ask for fewer.")
        trees = [StateFinder(ensemble.traces, count or 0, ensemble.crystals) for ensemble in filled]
        groups = []
        for ensemble, tree, share in zip(filled, trees, _shares(trees, count), strict=True):
            numbers = ensemble.numbers
            found = tree.states(partial(self._differ, ensemble), share)
            for label, row in enumerate(found.representatives):
                own = found.label == label
                groups.append(Group(ensemble, numbers[own], int(numbers[row]), found.substate[own], found.switches))
        if count and count < len(groups):  # more families than clusters: the smallest share the last
            members = np.sort(np.concatenate([group.members for group in groups[count - 1 :]]))
            groups[count - 1 :] = [replace(groups[count - 1], members=members, substates=np.zeros(len(members), int))]
        return sorted(groups, key=lambda group: (-len(group.members), group.members.min()))

    def comparison(self, ensemble: Ensemble, first: int, second: int) -> Analysis | None:
        """Of two members, by their numbers; None if they share too few residues."""
        if (first, second) not in self._comparisons:
            a, b = self.protein(ensemble, first), self.protein(ensemble, second)
            self._comparisons[first, second] = analyse_if_possible(a, b, self._options)
        return self._comparisons[first, second]

    def protein(self, ensemble: Ensemble, number: int) -> Protein:
        """A member, with only the chains that stand for it selected."""
        return with_chains(self._read(number), ensemble.placement_of(number).chains)

    def _differ(self, ensemble: Ensemble, one: int, other: int, recurs: bool) -> bool:
        """Where a predictor gives two answers again and again, they are states even if it is unsure of them."""
        first, second = ensemble.numbers[[one, other]].tolist()
        result = self._comparisons.get((second, first)) or self.comparison(ensemble, first, second)
        if result is None or result.changed:
            return True
        return recurs and any(finding.kind in CHANGE_KINDS for finding in result.findings)


def check_related(candidates: Sequence[Candidate]) -> None:
    """Refuse many structures of which no one protein has half, by a look at a few. Pairing all would take minutes."""
    if len(candidates) < FEWEST_REFUSED:
        return
    families, counts = Families(lambda number: candidates[number][1](), Options()), Counter[int]()
    for looked, number in enumerate(np.random.default_rng(0).permutation(sample(len(candidates), LOOKED_AT)), start=1):
        with suppress(MeloError):
            run = families.add_run(candidates[number][1]())
            counts[families.index_of(run)] += 1
        if len(families) <= 1 and looked >= LOOKED_AT // 3:
            return
    if len(families) >= LOOKED_AT // 3 and 2 * max(counts.values()) < counts.total():
        raise MeloError(
            f"The {len(candidates):,} structures are mostly unrelated proteins: {counts.total()} of them hold "
            f"{len(families)} folds. To sort them into families and find the states of each, run melo scan in a shell."
        )


def _shares(trees: list[StateFinder], count: int | None) -> list[int | None]:
    """How many of `count` clusters each family gets: one, and the rest where they gain most."""
    if not count:
        return [None] * len(trees)
    gains = sorted(
        ((height, number) for number, tree in enumerate(trees) for height in tree.clustering.heights()), reverse=True
    )
    extra = [number for _, number in gains[: max(count - len(trees), 0)]]
    return [1 + extra.count(number) for number in range(len(trees))]

"""Sorts structures into families that pair with each other, lays each family on common residues, and clusters it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from ..analysis.detectors.judge import END_RESIDUES, GAP_RESIDUES
from ..api import Comparison, compare
from ..base.arrays import Bools, Floats, Ints, runs
from ..base.errors import MeloError
from ..base.options import Options
from ..clusters import Clustering, Ensemble
from ..model.findings import CHANGE_KINDS
from ..structure import Protein

POSITIONS_PER_CHAIN = 2**32  # a place is a chain and a position in its sequence, as one number
MOST_TRIES = 12  # families that a structure is paired with before it founds its own
LIKE_COPY = 0.9  # of the identical pairs; copies in a crystal differ by a few unresolved residues
DISORDERED_PLDDT = 50  # Tunyasuvunakool et al. 2021: below, a predicted position means nothing


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the residues of one topology lie in its family. A place is one of the anchor, resolved there or not."""

    family: Family
    chains: tuple[int, ...]  # those that are compared
    residues: Ints
    places: Ints
    judged: Bools
    disordered: Ints  # places
    numbers: list[int] = field(default_factory=list)  # the members that have this topology
    ca: list[Floats] = field(default_factory=list)

    def add(self, number: int, ca: Floats) -> None:
        """Take in a member, from the Cα positions of all its residues."""
        self.numbers.append(number)
        self.ca.append(ca[self.residues].astype(np.float32))


class Family:
    """Structures that pair with one anchor. After `close`, `ensemble` holds them on the columns `places`."""

    def __init__(self, anchor: Protein) -> None:
        self.anchor, self.placements = anchor, list[Placement]()
        self.parts: list[frozenset[int]] = []  # the sets of the anchor's chains that members have paired with
        self.anchor_places = anchor.chain.astype(np.int64) * POSITIONS_PER_CHAIN + anchor.sequence_position

    def place(self, result: Comparison) -> Placement:
        """From a member's comparison with the anchor. Loops that the anchor lacks are placed by their position."""
        a, index_a, match = result.a, result.pairing.index_a, result.pairing.chain
        paired, position = self.anchor_places[result.pairing.index_b], a.sequence_position
        is_inner = np.zeros(len(index_a), dtype=bool)
        for run in runs(match):
            is_inner[run[END_RESIDUES:-END_RESIDUES]] = True
        # Beside an insertion or deletion, an alignment of homologues is unsure of its register.
        for pair in np.flatnonzero(np.diff(paired - position[index_a])).tolist():
            is_inner[max(pair + 1 - GAP_RESIDUES, 0) : pair + 1 + GAP_RESIDUES] = False
        residues, places, disordered = [index_a], [paired], [paired[:0]]
        for pair in np.flatnonzero((np.diff(paired) > 1) & (np.diff(match) == 0)).tolist():
            first, last = index_a[pair : pair + 2]
            own, gap = np.arange(first + 1, last), np.arange(paired[pair] + 1, paired[pair + 1])
            if len(gap) in (len(own), position[last] - position[first] - 1) and a.selected[own].all():
                residues.append(own)
                places.append(gap if len(own) == len(gap) else paired[pair] + position[own] - position[first])
                disordered.append(np.setdiff1d(gap, places[-1]))
            elif position[last] - position[first] > 1 and not len(own):
                disordered.append(gap)
        every = np.concatenate(residues)
        judged = np.append(is_inner, np.ones(len(every) - len(is_inner), dtype=bool))
        if a.plddt is not None and np.mean(is_sure := a.plddt[every] >= DISORDERED_PLDDT) >= 0.5:
            judged &= is_sure
        judged |= judged.sum() < len(every) / 3  # a peptide is all ends
        chains = tuple(chain.index for chain in result.pairing.chains_a)
        self.placements.append(
            Placement(self, chains, every, np.concatenate(places), judged, np.concatenate(disordered))
        )
        return self.placements[-1]

    def close(self) -> None:
        """Lay the members on common columns, in the order of their numbers."""
        own = self.anchor_places[self.anchor.selected]
        self.places = np.unique(np.concatenate([own, *(each.places for each in self.placements)]))
        self.target = np.full((len(self.places), 3), np.nan)
        self.target[self.columns(own)] = self.anchor.ca[self.anchor.selected]
        self.numbers = np.array([number for each in self.placements for number in each.numbers], dtype=int)
        shape, row = (len(self.numbers), len(self.places)), 0
        self.ensemble = Ensemble(np.full((*shape, 3), np.nan, np.float32), np.zeros(shape, bool), np.zeros(shape, bool))
        for each in self.placements:
            rows, columns = slice(row, row := row + len(each.numbers)), self.columns(each.places)
            self.ensemble.judged[rows, columns] = each.judged
            self.ensemble.disordered[rows] = np.isin(self.places, each.disordered)
            for member in reversed(self.ensemble.ca[rows]):
                member[columns] = each.ca.pop()

    def columns(self, places: Ints) -> Ints:
        """The columns of `ensemble` that hold these places."""
        return np.searchsorted(self.places, places)


@dataclass(frozen=True, eq=False)
class Group:
    """One cluster: the numbers of its members, and the one that represents them."""

    family: Family
    members: Ints
    representative: int
    between: float = 0.0  # the share of its family that lies between two clusters


class Families:
    """Collects the members. `read` gives a member again by its number, for the few that are compared in full."""

    def __init__(self, read: Callable[[int], Protein], options: Options, reference: Protein | None = None) -> None:
        self._options = replace(options, chain_map=(), fit="")  # both speak of the reference alone
        self.families = [Family(reference)] if reference else []
        self._read = lru_cache(16)(read)
        self._placements: dict[int, Placement] = {}
        self._comparisons: dict[tuple[int, int], Comparison | None] = {}

    def place(
        self, protein: Protein, result: Comparison | None = None, likely: Iterable[Family] | None = None
    ) -> Placement:
        """Find the family of a topology, among the `likely` ones. `result` is its comparison with the reference."""
        if result and not result.unrelated:
            return self._placed(self.families[0], result)
        others = sorted(self.families[bool(result) :], key=lambda family: -len(family.placements))
        for family in list(others if likely is None else likely)[:MOST_TRIES]:
            found = self._compare(protein, family.anchor)
            if found and not found.unrelated:
                return self._placed(family, found)
        self.families.append(Family(protein))
        return self._placed(self.families[-1], compare(protein, protein, series=True))

    def _placed(self, family: Family, result: Comparison) -> Placement:
        """Where the anchor has several copies, members are laid on the same one, so that they can be compared."""
        part = frozenset(chain.index for chain in result.pairing.chains_b)
        if part not in family.parts:
            member = _only(result.a, [chain.index for chain in result.pairing.chains_a])
            for other in (other for other in family.parts if len(other) == len(part)):
                found = self._compare(member, _only(family.anchor, other))
                if found and _identical(found) >= LIKE_COPY * _identical(result):
                    return family.place(found)
            family.parts.append(part)
        return family.place(result)

    def clusters(self, count: int | None = None) -> list[Group]:
        """The states of every family, the largest first. `count` fixes their number."""
        for family in self.families:
            family.close()
            self._placements |= {number: each for each in family.placements for number in each.numbers}
        filled = sorted((family for family in self.families if len(family.numbers)), key=lambda f: -len(f.numbers))
        if count and count > (total := len(self._placements)):
            raise MeloError(f"{total} structures cannot form {count} clusters; ask for fewer.")
        trees = [Clustering(family.ensemble, count or 0) for family in filled]
        groups = []
        for family, tree, share in zip(filled, trees, _shares(trees, count), strict=True):
            numbers = family.numbers
            states = tree.states(partial(self._differ, numbers), share)
            for label, row in enumerate(states.representatives):
                groups.append(Group(family, numbers[states.label == label], int(numbers[row]), states.between))
        if count and count < len(groups):  # more families than clusters: the smallest share the last
            members = np.sort(np.concatenate([group.members for group in groups[count - 1 :]]))
            groups[count - 1 :] = [replace(groups[count - 1], members=members)]
        return sorted(groups, key=lambda group: (-len(group.members), group.members.min()))

    def _differ(self, numbers: Ints, one: int, other: int, recurs: bool) -> bool:
        """Where a predictor gives two answers again and again, they are states even if it is unsure of them."""
        first, second = numbers[[one, other]].tolist()
        result = self._comparisons.get((second, first)) or self.comparison(first, second)
        if result is None or result.changed:
            return True
        return recurs and any(finding.kind in CHANGE_KINDS for finding in result.findings)

    def comparison(self, first: int, second: int) -> Comparison | None:
        """Of two members; None if they share too few residues."""
        if (first, second) not in self._comparisons:
            self._comparisons[first, second] = self._compare(self.protein(first), self.protein(second))
        return self._comparisons[first, second]

    def protein(self, number: int) -> Protein:
        """A member, with only its compared chains selected."""
        return _only(self._read(number), self._placements[number].chains)

    def columns(self, number: int, residues: Ints) -> Ints:
        """The columns of its family's ensemble that hold these residues of a member."""
        placement = self._placements[number]
        return placement.family.columns(placement.places[np.isin(placement.residues, residues)])

    def _compare(self, a: Protein, b: Protein) -> Comparison | None:
        try:
            return compare(a, b, **self._options.to_dict(), series=True)
        except MeloError:
            return None


def _identical(result: Comparison) -> int:
    return int(np.sum(result.letters_a == result.letters_b))


def _only(protein: Protein, chains: Iterable[int]) -> Protein:
    selected = protein.selected & np.isin(protein.chain, list(chains))
    return protein if np.array_equal(selected, protein.selected) else replace(protein, selected=selected)


def _shares(trees: list[Clustering], count: int | None) -> list[int | None]:
    """How many of `count` clusters each family gets: one, and the rest where they gain most."""
    if not count:
        return [None] * len(trees)
    gains = sorted(((height, number) for number, tree in enumerate(trees) for height in tree.heights()), reverse=True)
    extra = [number for _, number in gains[: max(count - len(trees), 0)]]
    return [1 + extra.count(number) for number in range(len(trees))]

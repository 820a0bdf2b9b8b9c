"""Molecules as graphs of elements and bonds: which atom of one is which of another, whatever their names and order."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import gemmi
import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Floats, Ints, Strings
from ..base.geometry import distances, normalized
from ..base.lazy import lazy
from ..base.neighbours import close_pairs, components

# Å beyond the sum of two covalent radii. Between these limits (1.7 and 2.15 Å for two carbons), a poor model may
# have stretched a bond or squeezed an angle, so two atoms may count as bonded or not.
SURELY_BONDED, POSSIBLY_BONDED = 0.25, 0.7
SHORTEST_BOND = -0.7  # Å beyond that sum; a triple bond has -0.3, and V=O -0.6
SEARCH_STEPS = 20_000  # partial matches that one search extends; far more than drugs, haems and lipids need
LARGEST_SEARCH = 1000  # atoms
PLACES_OF_FRAGMENT = 12  # nearest atoms tried for an atom that no bond ties to those already matched
# The volume that three bonds of length 1 span: 0.77 at a tetrahedral atom, and 0 at a flat one.
TETRAHEDRAL, FLAT = 0.55, 0.15

Match = tuple[Ints, Ints]  # positions of the same atoms in two molecules


@cache
def covalent_radius(element: str) -> float:
    """In Å; at least oxygen's, which an unknown element gets."""
    return max(float(gemmi.Element(element).covalent_r), 0.66)


@dataclass(frozen=True, eq=False)
class Graph:
    """Heavy atoms, and the bonds that their distances show, those to metals included."""

    elements: Strings
    xyz: Floats  # (atoms, 3), in Å

    def __len__(self) -> int:
        return len(self.elements)

    def take(self, atoms: Ints) -> Graph:
        return Graph(self.elements[atoms], self.xyz[atoms])

    @lazy
    def _radii(self) -> Floats:
        return np.array([covalent_radius(element) for element in self.elements.tolist()])

    def stretch(self, pairs: Ints) -> Floats:
        """How much farther apart (k, 2) atoms are than their covalent radii add up to, in Å."""
        return distances(*self.xyz[pairs.T]) - self._radii[pairs].sum(axis=1)

    def _neighbours(self, pairs: Ints) -> list[set[int]]:
        found: list[set[int]] = [set() for _ in range(len(self))]
        for one, other in pairs.tolist():
            found[one].add(other)
            found[other].add(one)
        return found

    @lazy
    def possible_bonds(self) -> Ints:
        """(k, 2) atoms that may be bonded."""
        pairs = close_pairs(self.xyz, 2 * self._radii.max() + POSSIBLY_BONDED)
        return pairs[self.stretch(pairs) < POSSIBLY_BONDED]

    @lazy
    def bonds(self) -> Ints:
        """(k, 2) atoms that are surely bonded."""
        return self.possible_bonds[self.stretch(self.possible_bonds) < SURELY_BONDED]

    @lazy
    def neighbours(self) -> list[set[int]]:
        return self._neighbours(self.bonds)

    @lazy
    def possible_neighbours(self) -> list[set[int]]:
        return self._neighbours(self.possible_bonds)

    @lazy
    def degrees(self) -> tuple[Ints, Ints]:
        """The least and the most bonds that each atom may have."""
        least, most = (np.bincount(pairs.ravel(), minlength=len(self)) for pairs in (self.bonds, self.possible_bonds))
        return least, most

    @property
    def is_sound(self) -> bool:
        """Whether its atoms hang together, and none lie on each other. Otherwise its bonds cannot be read."""
        parts = components(self.possible_bonds, len(self))
        return not parts.any() and not np.any(self.stretch(self.bonds) < SHORTEST_BOND)


def broken_bonds(first: Graph, second: Graph, own: Ints, other: Ints) -> int:
    """How many bonds among the atoms `own` of the first molecule are absent among `other` of the second."""
    image = np.full(len(first), -1)
    image[own] = other
    bonds = image[first.bonds]
    return int(np.sum(second.stretch(bonds[bonds.min(axis=1) >= 0]) >= POSSIBLY_BONDED))


def keeps_bonds(first: Graph, second: Graph, own: Ints, other: Ints) -> bool:
    """Whether the matched atoms are bonded alike in both molecules."""
    return not broken_bonds(first, second, own, other) and not broken_bonds(second, first, other, own)


def closest_match(first: Graph, second: Graph, placed: Floats) -> Match | None:
    """Of all ways to find the smaller molecule in the larger, that of least RMSD; None if there is no way.

    `placed` are the positions of the first molecule's atoms in the frame of the second.
    """
    if len(first) <= len(second):
        image = _find(first, second, placed, second.xyz)
        return None if image is None else (np.arange(len(first)), image)
    image = _find(second, first, second.xyz, placed)
    return None if image is None else (image, np.arange(len(second)))


def _find(part: Graph, whole: Graph, part_xyz: Floats, whole_xyz: Floats) -> Ints | None:
    """The atom of `whole` for each atom of `part`."""
    if Counter(part.elements.tolist()) - Counter(whole.elements.tolist()):
        return None
    if len(whole) > LARGEST_SEARCH:
        return None
    costs = np.where(part.elements[:, None] == whole.elements, cdist(part_xyz, whole_xyz, "sqeuclidean"), np.inf)
    # No match is closer than that of each atom with its nearest, and a molecule that stayed in place has that one.
    nearest = costs.argmin(axis=1)
    if len(set(nearest.tolist())) == len(part) and keeps_bonds(part, whole, np.arange(len(part)), nearest):
        return nearest
    # An atom can only be one that has as many bonds, but for those to atoms that the part lacks.
    (least, most), (least_there, most_there) = part.degrees, whole.degrees
    costs[(least[:, None] > most_there) | (most[:, None] + len(whole) - len(part) < least_there)] = np.inf
    return _search(part, whole, costs)


def _search(part: Graph, whole: Graph, costs: Floats) -> Ints | None:
    """Dynamic programming over the atoms of `part`, one at a time. `costs` are infinite for atoms that cannot match.

    Partial matches that use the same atoms, and agree on those that still have bonds to make, can go on in the same
    ways. Only the closest of them is kept, so the symmetries of separate groups add up and do not multiply. Where too
    many remain even so, the closest go on.
    """
    order = _depth_first(part)
    step_of = {atom: step for step, atom in enumerate(order)}
    bonded = [{step_of[other] for other in part.neighbours[atom]} for atom in order]
    possible = [{step_of[other] for other in part.possible_neighbours[atom]} for atom in order]
    # Each is a sum of squared distances, the atoms of `whole` in the order of the steps, and those atoms as bits.
    matches: list[tuple[float, tuple[int, ...], int]] = [(0.0, (), 0)]
    unfinished: list[int] = []
    for step, atom in enumerate(order):
        cost_of = costs[atom].tolist()
        alike = {other for other, cost in enumerate(cost_of) if cost < math.inf}
        earlier = [other for other in bonded[step] if other < step]
        anywhere: Iterable[int] = alike
        if step and not earlier:
            anywhere = heapq.nsmallest(PLACES_OF_FRAGMENT, alike, key=cost_of.__getitem__)
        unfinished = [other for other in [*unfinished, step] if max(possible[other], default=0) > step]
        extended: dict[tuple, tuple[float, tuple[int, ...], int]] = {}
        for cost, image, used in matches:
            candidates = anywhere
            if earlier:
                candidates = alike.intersection(*(whole.possible_neighbours[image[other]] for other in earlier))
            allowed = {image[other] for other in possible[step] if other < step}
            for candidate in candidates:
                if used >> candidate & 1 or any(used >> other & 1 for other in whole.neighbours[candidate] - allowed):
                    continue
                longer = cost + cost_of[candidate], (*image, candidate), used | 1 << candidate
                key = longer[2], *(longer[1][other] for other in unfinished)
                extended[key] = min(longer, extended.get(key, longer))
        if not extended:
            return None
        matches = heapq.nsmallest(SEARCH_STEPS // len(part), extended.values())
    return np.array(matches[0][1])[np.argsort(order)]


def _depth_first(graph: Graph) -> list[int]:
    """The atoms along their bonds. Branched atoms of rare elements come first, since few others can match them."""
    elements = graph.elements.tolist()
    counts = Counter(elements)
    degree = [len(neighbours) for neighbours in graph.neighbours]
    waiting = sorted(range(len(graph)), key=lambda atom: (degree[atom] > 0, -counts[elements[atom]], degree[atom]))
    visited: dict[int, None] = {}
    while waiting:
        atom = waiting.pop()
        if atom not in visited:
            visited[atom] = None
            waiting += sorted(graph.neighbours[atom], key=lambda other: -degree[other])
    return list(visited)


def differ_in_shape(first: Graph, second: Graph, own: Ints, other: Ints) -> bool:
    """Whether two wholly matched molecules have a carbon of opposite hands, or one that is flat in only one of them."""
    image = dict(zip(own.tolist(), other.tolist(), strict=True))
    classes = _atom_classes(first)
    for atom, neighbours in enumerate(first.neighbours):
        if first.elements[atom] != "C" or len(neighbours) < 3:
            continue
        corners = [atom, *sorted(neighbours)[:3]]
        before, after = _hand(first.xyz[corners]), _hand(second.xyz[[image[corner] for corner in corners]])
        flatter, steeper = sorted([abs(before), abs(after)])
        if flatter < FLAT and steeper > TETRAHEDRAL:
            return True
        has_hand = len({classes[each] for each in neighbours}) == len(neighbours)
        if has_hand and flatter > TETRAHEDRAL and before * after < 0:
            return True
    return False


def _hand(corners: Floats) -> float:
    bonds = corners[1:] - corners[0]
    return float(np.linalg.det(normalized(bonds)))


def _atom_classes(graph: Graph) -> list[int]:
    """Numbers that are equal for atoms that the graph does not tell apart (Morgan's refinement)."""
    classes = np.unique(graph.elements, return_inverse=True)[1].tolist()
    while True:
        numbers: dict[tuple, int] = {}
        keys = [(classes[atom], *sorted(classes[other] for other in own)) for atom, own in enumerate(graph.neighbours)]
        refined = [numbers.setdefault(key, len(numbers)) for key in keys]
        if len(numbers) == len(set(classes)):
            return refined
        classes = refined


def has_sugar_ring(graph: Graph) -> bool:
    """Whether it has a ring of one oxygen and five carbons, at least two of which bear another O or N."""
    elements, neighbours = graph.elements.tolist(), graph.possible_neighbours
    # Leaving out carbons with impossibly many neighbours keeps the paths few.
    carbons = {atom for atom, element in enumerate(elements) if element == "C" and len(neighbours[atom]) <= 5}
    for oxygen in np.flatnonzero(graph.elements == "O").tolist():
        paths = [[oxygen]] if len(neighbours[oxygen]) > 1 else []
        for _ in range(5):
            paths = [[*path, atom] for path in paths for atom in neighbours[path[-1]] & carbons if atom not in path]
        for ring in paths:
            outside = set().union(*(neighbours[atom] for atom in ring)).difference(ring)
            if oxygen in neighbours[ring[-1]] and sum(elements[atom] in ("N", "O") for atom in outside) >= 2:
                return True
    return False

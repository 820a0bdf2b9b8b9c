"""Finds a chain's domains by sequence, confirms them by geometry, and measures their states."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..structure import Chain, Protein
from .family import Family, LandmarkRule, PairRule, Site, StateRule, families
from .partners import is_partner

MIN_MOTIF_SCORE = 1.5  # bits; one unrelated chain in a hundred reaches it, and most members have several times as much
LONGEST_INSERTION = 50  # residues; a longer one may be a domain or a fusion partner, and gets no name
HELIX_SPANS = {3: 7.4, 4: 8.5}  # Å at most from a Cα to those 3 and 4 further, even in a kinked helix
LONGEST_GROWTH = 14  # residues by which a helix may outrun its columns
SALT_BRIDGE = 4.0  # Å between charged atoms (Barlow and Thornton 1983)
CHARGED_ATOMS = {
    "D": ("OD1", "OD2"),
    "E": ("OE1", "OE2"),
    "H": ("ND1", "NE2"),
    "K": ("NZ",),
    "R": ("NE", "NH1", "NH2"),
}


@dataclass(frozen=True, eq=False)
class Landmark:
    name: str  # as in mid-sentence
    article: bool  # whether "the" goes before the name
    residues: Ints  # into the protein, ascending; empty for an unresolved loop


@dataclass(frozen=True)
class State:
    name: str  # "DFG"
    value: str  # "in"
    text: str  # "DFG-in"
    landmark: str  # whose motion it describes
    distances: dict[str, float]  # in Å


@dataclass(frozen=True)
class KeyPair:
    name: str
    residues: tuple[int, int]
    landmark: str
    is_formed: bool | None  # None without the charged atoms


@dataclass(frozen=True, eq=False)
class Domain:
    family: str
    landmarks: tuple[Landmark, ...]
    states: tuple[State, ...]
    pairs: tuple[KeyPair, ...]


def find_landmarks(protein: Protein, chain: Chain) -> tuple[Domain, ...]:
    """The domains of known families in one of `protein.chains`, in their order along it."""
    known = families()
    key = ("landmarks", chain.index, tuple(family.name for family in known))
    if key not in protein.memo:
        breaks = tuple(np.flatnonzero(np.diff(chain.sequence_position) > 1).tolist())
        placed = (_Placed(protein, chain, match) for match in _matches(known, chain.sequence, breaks))
        protein.memo[key] = tuple(each.domain() for each in placed if each.is_confirmed())
    return protein.memo[key]


@dataclass(frozen=True, eq=False)
class _Match:
    family: Family
    rows: Ints  # the chain's residue in each column, or -1
    free: Ints  # the chain's residues that neither a fusion partner nor a better match has taken
    score: float


@lru_cache(maxsize=4096)  # copies of a chain and frames of a trajectory share their alignment
def _matches(known: tuple[Family, ...], sequence: str, breaks: tuple[int, ...]) -> tuple[_Match, ...]:
    """The best match, the best in what it leaves, and so on; so related families do not both claim a domain."""
    candidates = [family for family in known if family.profile.motif_score(sequence) >= MIN_MOTIF_SCORE]
    if not candidates:
        return ()
    matches = []
    free = np.arange(len(sequence))
    partners = is_partner(sequence)
    while found := [match for family in candidates if (match := _match(family, sequence, breaks, free, partners))]:
        best = max(found, key=lambda match: match.score)
        matches.append(best)
        rows = best.rows[best.rows >= 0]
        free = free[(free < rows[0]) | (free > rows[-1])]
    return tuple(sorted(matches, key=lambda match: match.rows.max()))


def _match(family: Family, sequence: str, breaks: tuple[int, ...], free: Ints, partners: Bools) -> _Match | None:
    if not family.is_partner:
        free = free[~partners[free]]
    letters = "".join(sequence[row] for row in free.tolist())
    if family.profile.motif_score(letters) < MIN_MOTIF_SCORE:
        return None
    is_break = np.isin(free, breaks) | (np.diff(free, append=free[-1]) > 1)
    places, score = family.profile.align(letters, is_break)
    if score < family.min_score:
        return None
    return _Match(family, np.where(places >= 0, free[places], -1), free, score)


class _Placed:
    """A match on the coordinates of one structure. Rows count the chain's residues."""

    def __init__(self, protein: Protein, chain: Chain, match: _Match) -> None:
        self.protein, self.chain, self.family, self.rows = protein, chain, match.family, match.rows
        self.free = set(match.free.tolist())

    def is_confirmed(self, landmark: str | None = None) -> bool:
        """Whether one of the checks on a landmark, or on the family, holds, and none fails; or there is none."""
        checks = [check for check in self.family.checks if check.landmark == landmark]
        measured = [(self.distance(*check.sites), check.limits) for check in checks]
        verdicts = [distance in limits for distance, limits in measured if not math.isnan(distance)]
        return not checks or (any(verdicts) and all(verdicts))

    def domain(self) -> Domain:
        family = self.family
        spans = self.spans()
        landmarks = (
            Landmark(rule.name, rule.article, self.chain.residues[spans[rule.name]])
            for rule in family.landmarks
            if rule.name in spans
        )
        states = (self.state(rule) for rule in family.states if rule.landmark in spans)
        pairs = (self.pair(rule) for rule in family.pairs if rule.landmark in spans)
        return Domain(family.name, tuple(landmarks), tuple(filter(None, states)), tuple(filter(None, pairs)))

    def spans(self) -> dict[str, list[int]]:
        """The rows of each confirmed landmark."""
        rules = [rule for rule in self.family.landmarks if self.is_confirmed(rule.name)]
        spans = {rule.name: self.span(rule) for rule in rules if rule.columns}
        for rule in rules:
            if rule.is_helix and (rows := spans[rule.name]):
                available = self.free.difference(*spans.values())
                spans[rule.name] = sorted(
                    [*self.growth(rows[0], -1, available), *rows, *self.growth(rows[-1], 1, available)]
                )
        for rule in rules:
            if rule.between and all(spans.get(name) for name in rule.between):
                before, after = sorted(spans[name] for name in rule.between)
                spans[rule.name] = self.inserted(before[-1], after[0])
        return spans

    def span(self, rule: LandmarkRule) -> list[int]:
        rows = [row for row in self.rows[rule.columns].tolist() if row >= 0]
        return sorted(rows + [row for pair in pairwise(rows) for row in self.inserted(*pair)])

    def inserted(self, before: int, after: int) -> list[int]:
        """The rows between two others, without those of a fusion partner, which often has numbers of its own."""
        rows = [row for row in range(before + 1, after) if row in self.free]
        if len(rows) > LONGEST_INSERTION:
            return []
        return [
            row for row in rows if min(self.numbers_apart(row, end) for end in (before, after)) <= LONGEST_INSERTION
        ]

    def numbers_apart(self, first: int, second: int) -> int:
        keys, residues = self.protein.keys, self.chain.residues
        return abs(keys[residues[first]].number - keys[residues[second]].number)

    def growth(self, end: int, step: int, available: set[int]) -> Iterator[int]:
        """The rows that continue a helix beyond its `end`, in the direction `step`."""
        ca = self.chain.ca
        for row in range(end + step, end + step * (LONGEST_GROWTH + 1), step):
            if row not in available or not 0 <= row - step * max(HELIX_SPANS) < len(ca):
                return
            is_junction = self.numbers_apart(row, row - step) > 1
            is_helical = all(math.dist(ca[row], ca[row - step * k]) <= most for k, most in HELIX_SPANS.items())
            if is_junction or not is_helical:
                return
            yield row

    def state(self, rule: StateRule) -> State | None:
        distances = {name: self.distance(*sites) for name, sites in rule.distances.items()}
        if any(map(math.isnan, distances.values())):
            return None
        for value in rule.values:
            if all(_measure(distances, *names) in limits for names, limits in value.limits.items()):
                return State(rule.name, value.value, value.text, rule.landmark, distances)
        return None

    def pair(self, rule: PairRule) -> KeyPair | None:
        first, second = map(self.residue, rule.sites)
        if first is None or second is None:
            return None
        ends = [
            self.atoms(residue, CHARGED_ATOMS.get(self.protein.letters[residue], ())) for residue in (first, second)
        ]
        apart = [math.dist(one, other) for one in ends[0] for other in ends[1]]
        return KeyPair(rule.name, (first, second), rule.landmark, min(apart) <= SALT_BRIDGE if apart else None)

    def residue(self, site: Site) -> int | None:
        """The protein's residue at a site, if it is resolved and of the right kind."""
        row = self.rows[site.column]
        if row < 0 or (site.letters and self.chain.sequence[row] not in site.letters):
            return None
        return int(self.chain.residues[row])

    def distance(self, first: Site, second: Site) -> float:
        """In Å, or NaN."""
        return math.dist(self.position(first), self.position(second))

    def position(self, site: Site) -> Floats:
        residue = self.residue(site)
        if residue is not None and site.atom == "CA":
            return self.protein.ca[residue]
        if residue is not None and (atoms := self.atoms(residue, (site.atom,))):
            return atoms[0]
        return np.full(3, np.nan)

    def atoms(self, residue: int, names: tuple[str, ...]) -> list[Floats]:
        """The positions of a residue's atoms. A side chain that `repair` has guessed is no evidence."""
        if self.protein.was_rebuilt[residue]:
            return []
        heavy = self.protein.heavy
        start, stop = np.searchsorted(heavy.residue, [residue, residue + 1])
        return [heavy.xyz[atom] for atom in range(start, stop) if heavy.name[atom] in names]


def _measure(distances: dict[str, float], name: str, subtracted: str | None = None) -> float:
    return distances[name] - distances[subtracted] if subtracted else distances[name]

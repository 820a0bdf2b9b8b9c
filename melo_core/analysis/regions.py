"""Gives names to residue pairs, from the user's regions and a family's landmarks, and measures each named part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..base.arrays import Ints, runs
from ..base.geometry import rms_distance, superpose
from ..landmarks import Domain, find_landmarks
from ..model.comparison import Comparison
from ..model.regions import USER, FamilyState, NamedPart, Region
from ..pairing import MIN_PAIRS
from ..segments.bodies import MIN_BODY_RESIDUES
from .detectors.judge import motion_limit, shift_limit
from .motion import Motion, Setting

LONGEST_NAMED_ELEMENT = 45  # residues; a helix or loop keeps its name wherever it moves, a domain only as a whole
SHORTEST_NAMED, SHORTEST_UNNAMED = 4, 7  # residues, for a part of a moving stretch to be a finding by itself
MOST_SHARE = 0.7  # of a finding's residues, that must lie in the part that it is named after
RIGID_SHARE, RIGID_A = 0.3, 1.0  # a part turns as one if its own RMSD is under this share of its shift, or this


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredRegion(Region):
    """With what its sentence needs."""

    part: NamedPart
    motion: Motion


@dataclass(frozen=True, eq=False, kw_only=True)
class Conformation(FamilyState):
    """With the field's word for each of the two states."""

    word_a: str | None
    word_b: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class SaltBridge(FamilyState):
    """A family's key pair of charges, which is "formed" or "broken"."""

    ends: tuple[int, int]  # residues of the first structure


class Names:
    """The named parts of one comparison, the user's first."""

    def __init__(self, result: Comparison, regions: Sequence[NamedPart]) -> None:
        self._result = result
        self._domains = [] if result.unrelated else list(_paired_domains(result))
        landmarks = [part for a, b in self._domains for part in _landmarks(result, a, b)]
        counts = Counter(part.name for part in landmarks)
        landmarks = [replace(part, is_one_of_several=counts[part.name] > 1) for part in landmarks]
        self.parts = (*regions, *landmarks)
        # Each pair goes by the user's smallest region that has it or, failing that, by its landmark.
        self._part_of = np.full(result.pairs, -1)
        by_rank = sorted(enumerate(self.parts), key=lambda each: (each[1].source == USER, -len(each[1].indices)))
        for number, part in by_rank:
            self._part_of[part.indices] = number

    def split(self, stretch: Ints) -> list[Ints]:
        """A stretch, cut where it passes from one named part to another. Short ends stay with their neighbour."""
        numbers, is_broken = self._part_of[stretch], ~self._result.follows[stretch]
        own = []
        for run in runs(numbers):
            shortest = SHORTEST_NAMED if numbers[run.start] >= 0 else SHORTEST_UNNAMED
            is_cut_off = (run.start == 0 or is_broken[run.start]) and (run.stop == len(stretch) or is_broken[run.stop])
            if len(run) >= shortest or is_cut_off:
                own.append(run)
        cuts = [run.start for before, run in pairwise(own) if numbers[before.start] != numbers[run.start]]
        return np.split(stretch, cuts)

    def name_of(self, indices: Ints, peak: int) -> NamedPart | None:
        """The part that these pairs are, by and large. That of the user goes before a landmark."""
        fitting, is_own = [], np.zeros(self._result.pairs, dtype=bool)
        is_own[indices] = True
        for part in self.parts:
            shared = int(is_own[part.indices].sum())
            is_enough = len(part.indices) <= LONGEST_NAMED_ELEMENT or 2 * shared >= len(part.indices)
            is_most = shared >= MOST_SHARE * len(indices) or len(indices) - shared <= min(shared, 2 * SHORTEST_NAMED)
            # A motif of a few residues does not lend its name to a neighbour that moves farther.
            if is_most and is_enough and (len(part.indices) >= SHORTEST_UNNAMED or peak in part.indices):
                fitting.append((part.source == USER, shared / (len(indices) + len(part.indices) - shared), part))
        return max(fitting, key=lambda each: each[:2])[2] if fitting else None

    def holder_of(self, indices: Ints) -> NamedPart | None:
        """The part in which most of these pairs lie, however large it is."""
        numbers = self._part_of[indices]
        counts = np.bincount(numbers[numbers >= 0], minlength=1)
        return self.parts[counts.argmax()] if 2 * counts.max() >= len(indices) else None

    def states(self) -> Iterator[FamilyState]:
        """What the rules of each family say of the two structures."""
        for a, b in self._domains:
            if a and b:
                yield from _states(self._result, a, b)


def measure(setting: Setting, part: NamedPart) -> MeasuredRegion:
    """How a part moved, as the result is superposed."""
    result, indices = setting.result, part.indices
    motion = Motion(setting, indices, result.superposition, np.setdiff1d(result.segments[0].indices, indices))
    limit = min(shift_limit(result.displacement[result.segments[0].indices]), motion_limit(result))
    rotation = rmsd = None
    if len(indices) >= MIN_PAIRS:
        start, end = result.superposition.apply(result.ca_a[indices]), result.ca_b[indices]
        fit = superpose(start, end)
        rmsd = rms_distance(fit.apply(start), end)
        if len(indices) >= MIN_BODY_RESIDUES and rmsd <= max(RIGID_A, RIGID_SHARE * motion.shifts.mean()):
            rotation = fit.angle_deg
    return MeasuredRegion(
        name=part.name,
        source=part.source,
        residues=tuple(result.labels_a[indices].tolist()),
        indices=indices,
        moves=motion.farthest >= limit,
        shift=float(motion.shifts.mean()),
        largest_shift=motion.farthest,
        peak=str(result.labels_a[motion.peak]),
        rotation_deg=rotation,
        rmsd=rmsd,
        part=part,
        motion=motion,
    )


def _paired_domains(result: Comparison) -> Iterator[tuple[Domain | None, Domain | None]]:
    """Each domain of a compared chain, with that of the same family in its partner."""
    for index_a, index_b in dict.fromkeys((match.a.index, match.b.index) for match in result.pairing.matches):
        in_a = find_landmarks(result.a, result.a.chains[index_a])
        in_b = find_landmarks(result.b, result.b.chains[index_b])
        partner = np.full(len(result.a), -1)
        partner[result.pairing.index_a] = result.pairing.index_b
        unmatched = list(in_b)
        for a in in_a:
            partners = partner[_residues(a)]
            b = next((each for each in unmatched if np.isin(_residues(each), partners).any()), None)
            if b:
                unmatched.remove(b)
            if b is None or b.family == a.family:  # of two families, neither name would be right for both
                yield a, b
        yield from ((None, b) for b in unmatched)


def _landmarks(result: Comparison, a: Domain | None, b: Domain | None) -> Iterator[NamedPart]:
    """Each with the pairs that either structure counts to it, since a helix may be longer in one."""
    claims = []
    for domain, protein, index in ((a, result.a, result.pairing.index_a), (b, result.b, result.pairing.index_b)):
        if domain is None:
            continue
        pair_of = np.full(len(protein), -1)
        pair_of[index] = np.arange(result.pairs)
        for landmark in domain.landmarks:
            pairs = pair_of[landmark.residues]
            claims.append(NamedPart(landmark.name, landmark.article, domain.family, pairs[pairs >= 0]))
    # Where the two disagree, the larger landmark wins: a helix takes in the loop that it has grown into.
    owner = np.full(result.pairs, "", dtype=object)
    for claim in sorted(claims, key=lambda claim: len(claim.indices)):
        owner[claim.indices] = claim.name
    for name, claim in {claim.name: claim for claim in claims}.items():
        if len(indices := np.flatnonzero(owner == name)):
            yield replace(claim, indices=indices)


def _residues(domain: Domain) -> Ints:
    return np.concatenate([np.zeros(0, int), *(landmark.residues for landmark in domain.landmarks)])


def _states(result: Comparison, a: Domain, b: Domain) -> Iterator[FamilyState]:
    def place(landmark: str) -> dict:
        residues = np.concatenate([np.zeros(0, int), *(each.residues for each in a.landmarks if each.name == landmark)])
        chain = result.a.chain_names[result.a.chain[_residues(a)[0]]]
        return {
            "family": a.family,
            "chain": chain,
            "indices": np.flatnonzero(np.isin(result.pairing.index_a, residues)),
        }

    in_a, in_b = {state.name: state for state in a.states}, {state.name: state for state in b.states}
    for name, state in (in_a | in_b).items():
        first, second = in_a.get(name), in_b.get(name)
        yield Conformation(
            name=name,
            a=first.value if first else None,
            b=second.value if second else None,
            word_a=first.text if first else None,
            word_b=second.text if second else None,
            **place(state.landmark),
        )
    in_second = {pair.name: pair.is_formed for pair in b.pairs}
    words = {True: "formed", False: "broken", None: None}
    for pair in a.pairs:
        before, after = words[pair.is_formed], words[in_second.get(pair.name)]
        if before and after:
            yield SaltBridge(name=pair.name, a=before, b=after, ends=pair.residues, **place(pair.landmark))

"""The states among the members of a series, and how they move: data, which `report.states` puts into words."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from string import ascii_lowercase
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints, nullable
from ..base.geometry import distances
from ..base.lazy import lazy
from ..base.options import Options
from ..ensembles.components import principal_components
from ..ensembles.fitting import common_core, fit_all, fluctuation, turn_angles
from ..ensembles.switches import Switch
from ..ensembles.traces import Traces, mean_of_known
from ..model.findings import CHANGE_KINDS, Finding
from ..model.ranges import find_pairs
from ..model.series import Frame
from ..pairing import MIN_PAIRS
from ..structure import Protein
from .comparison import Analysis, analyse
from .ensemble import Ensemble
from .families import Families
from .frames import ScoredMembers

MOST_DESCRIBED = 8  # states whose representatives are compared
MOST_SEGMENTS = 4  # that are followed through the members
SAME_STRUCTURE_A = 0.01  # RMSD under which a member with the reference's name is the reference


@dataclass(frozen=True, eq=False)
class MemberPair:
    """The comparison of two members, by their numbers."""

    ensemble: Ensemble
    first: int
    second: int
    result: Analysis

    def columns(self, pairs: Ints) -> Ints:
        """The columns of the ensemble that hold these residue pairs."""
        return self.ensemble.member_columns(self.first, self.result.pairing.index_a[pairs])


@dataclass(frozen=True, eq=False)
class TurningPart:
    """`residues` of the reference, which are the residue `pairs` of the comparison in which they were seen to turn."""

    residues: Ints
    seen_in: MemberPair
    pairs: Ints


class States:
    """All that a `Series` holds but its sentences. `count` fixes the number of states, and `held` the core."""

    def __init__(
        self, scored: ScoredMembers, families: Families, options: Options, count: int | None, held: Ints | None
    ) -> None:
        self.scored, self.is_count_fixed = scored, bool(count)
        self.mean_sps = scored.sps.values
        self.groups = families.clusters(count)
        self.main, *self.other_folds = families.ensembles
        self.reference = self.main.anchor
        self._families, self._options, self._held = families, options, held

    @property
    def mean_c(self) -> Floats:
        return self.scored.mean_c()

    @lazy
    def cluster_of(self) -> Ints:
        """Each member's state, from 1; 0 for one that was not compared."""
        cluster = np.zeros(len(self.scored.frames), int)
        for number, group in enumerate(self.groups, start=1):
            cluster[group.members] = number
        return cluster

    @lazy
    def switches(self) -> list[Switch]:
        """In the family of the reference, where it has the residues."""
        found = next((group.switches for group in self.groups if group.ensemble is self.main), ())
        return [each for each in found if len(self.main.anchor_residues(each.columns))]

    # Which members are compared in full

    def largest_like(self, index: int) -> int:
        """The index of the largest group in the same family as this one."""
        return next(k for k, group in enumerate(self.groups) if group.ensemble is self.groups[index].ensemble)

    @lazy
    def differences(self) -> dict[int, MemberPair]:
        """By the index of a group: the representative of the largest in its family, compared with its own."""
        found = {}
        for index, group in enumerate(self.groups[:MOST_DESCRIBED]):
            largest = self.groups[self.largest_like(index)]
            if largest is group:
                continue
            if pair := self._pair(group.ensemble, largest.representative, group.representative):
                found[index] = pair
        return found

    @lazy
    def extremes(self) -> MemberPair | None:
        """One state, or a continuous motion, shows best between its ends along the first principal component."""
        main = self.main
        if len(main) < 2 or len(self.groups) > 1:
            return None
        projections, explained = principal_components(main.moved(main.fits(main.traces.common())))
        in_order = main.numbers[np.argsort(projections[:, 0], kind="stable")] if len(explained) else main.numbers
        return self._pair(main, int(in_order[0]), int(in_order[-1]))

    @lazy
    def against_reference(self) -> Analysis | None:
        """A single state's representative, compared with a reference that is none of the members."""
        is_member = any(
            frame.name == self.reference.name and (frame.rmsd or 0) < SAME_STRUCTURE_A for frame in self.scored.frames
        )
        if is_member or len(self.groups) > 1:
            return None
        representative = self._families.protein(self.groups[0].ensemble, self.groups[0].representative)
        return analyse(representative, self.reference, replace(self._options, fit=""), series=True)

    def pairs_in(self, ensemble: Ensemble) -> list[MemberPair]:
        return [each for each in (self.extremes, *self.differences.values()) if each and each.ensemble is ensemble]

    def _pair(self, ensemble: Ensemble, first: int, second: int) -> MemberPair | None:
        result = self._families.comparison(ensemble, first, second)
        return MemberPair(ensemble, first, second, result) if result else None

    # The superposition

    @lazy
    def core(self) -> Ints:
        """The residues of the reference on which the members are superposed."""
        return self.main.anchor_residues(self._main_core) if len(self.main) else np.zeros(0, dtype=int)

    @lazy
    def superpositions(self) -> Floats:
        """(members, 4, 4) motions, each onto the anchor of its family; NaN for a member that was not compared."""
        motions = np.full((len(self.scored.frames), 4, 4), np.nan)
        for ensemble in filter(len, (self.main, *self.other_folds)):
            core = self._main_core if ensemble is self.main else self._common_core(ensemble)
            motions[ensemble.numbers] = ensemble.fits(core)
        return motions

    @lazy
    def _main_core(self) -> Ints:
        return self._common_core(self.main) if self._held is None else self.main.anchor_columns(self._held)

    def _common_core(self, ensemble: Ensemble) -> Ints:
        """Within the core of the first pair comparison, since the least varying half could straddle a hinge."""
        limits = [ensemble.traces.common()]
        if pairs := self.pairs_in(ensemble):
            limits.append(pairs[0].columns(pairs[0].result.segments[0].indices))
        candidates: Ints = np.flatnonzero(np.isfinite(ensemble.target[:, 0]))
        for limit in limits:
            narrower = np.intersect1d(candidates, limit)
            if len(narrower) >= MIN_PAIRS:
                candidates = narrower
        return common_core(ensemble.traces, ensemble.target, candidates)

    @lazy
    def superposed(self) -> Traces:
        return self.main.moved(self.superpositions[self.main.numbers])

    # The spread and the motion, in the family of the reference

    @lazy
    def rmsf(self) -> Floats:
        if not len(self.main):
            return np.full(len(self.reference), np.nan)
        return self.main.by_residue(fluctuation(self.superposed.ca))

    @lazy
    def resolved(self) -> Floats:
        if not len(self.main):
            return np.full(len(self.reference), np.nan)
        return self.main.by_residue(np.isfinite(self.superposed.ca[..., 0]).mean(axis=0))

    @lazy
    def components(self) -> tuple[Floats, Floats]:
        """Each member's projections, and each component's share of the variance."""
        return principal_components(self.superposed) if len(self.main) else (np.zeros((0, 0)), np.zeros(0))

    @lazy
    def turning_parts(self) -> list[TurningPart]:
        """The parts that turn between the states, each once. Beside a chosen `fit`, the core may be one."""
        taken, found = np.zeros(len(self.reference), dtype=bool), list[TurningPart]()
        if self._held is not None:
            taken[self._held] = True
        for pair in self.pairs_in(self.main):
            parts = [each.indices for each in changes_of(pair.result) if each.kind == "turn"]
            if parts and self._held is not None:
                parts.insert(0, pair.result.segments[0].indices)
            for pairs in parts:
                residues = self.main.anchor_residues(pair.columns(pairs))
                if len(residues) >= MIN_PAIRS and taken[residues].mean() < 0.5:
                    taken[residues] = True
                    found.append(TurningPart(residues, pair, pairs))
        return found[:MOST_SEGMENTS]

    @lazy
    def frames(self) -> tuple[Frame, ...]:
        """The scored members, each with its states, turns and components, but without its local scores."""
        own: list[dict[str, Any]] = [{} for _ in self.scored.frames]
        for cluster, group in enumerate(self.groups, start=1):
            names = [f"{cluster}{letter}" for letter in ascii_lowercase] if group.substates.any() else [""]
            for number, substate in zip(group.members.tolist(), group.substates.tolist(), strict=True):
                own[number].update(cluster=cluster, substate=names[min(substate, len(names) - 1)])
        starts = list(dict.fromkeys(run.start for run in self.scored.runs.values()))
        for number, run in self.scored.runs.items():
            own[number].update(run=starts.index(run.start) + 1)
        turns = [self._turns(part) for part in self.turning_parts]
        projections, positions = self.components[0].tolist(), [(each.position + 1).tolist() for each in self.switches]
        for row, number in enumerate(self.main.numbers.tolist()):
            own[number].update(turns=tuple(each[row] for each in turns), components=tuple(projections[row]))
            own[number].update(positions=tuple(each[row] or None for each in positions))
        return tuple(replace(frame, **more) for frame, more in zip(self.scored.frames, own, strict=True))

    def largest_shift(self, switch: Switch) -> float:
        """Between any two of its positions."""
        ca = self.superposed.ca[:, switch.columns]
        means = [mean_of_known(ca[switch.position == each], np.nan) for each in range(switch.position.max() + 1)]
        return float(np.nanmax([distances(one, other) for one, other in combinations(means, 2)]))

    def _turns(self, part: TurningPart) -> list[float | None]:
        columns = self.main.anchor_columns(part.residues)
        return nullable(turn_angles(fit_all(self.superposed.ca, self.main.target, columns)))


def held_still(reference: Protein, fit: str) -> Ints | None:
    """The residues of the reference that `fit` names."""
    if not fit:
        return None
    itself = analyse(reference, reference, Options(fit=fit), series=True)
    return itself.pairing.index_a[find_pairs(itself, fit)]


def changes_of(result: Analysis) -> list[Finding]:
    """The confident changes or, failing those, a predicted model's doubts."""
    found = [each for each in result.findings if each.kind in CHANGE_KINDS]
    return [each for each in found if each.confident] or found

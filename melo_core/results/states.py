"""compare_states(): which states there are among many structures, and what tells them apart."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from .. import clusters as ensembles
from ..api import Comparison, Series, compare
from ..base import progress
from ..base.arrays import Floats, Ints, nullable, runs
from ..base.errors import MeloError
from ..base.options import ChainMapLike, Options
from ..base.paths import PathLike
from ..model.findings import CHANGE_KINDS, Finding
from ..model.ranges import find_pairs, residues_text
from ..model.series import Cluster, MainSegment
from ..report.findings import Voice, worded
from ..report.places import place_name
from ..report.words import counted, length
from ..structure import Protein
from ..structure.members import as_list, candidates_of, files_of, find_members, first_readable
from ..structure.trajectory import Trajectory
from .families import Families, Family, Group
from .frames import SCORING_SHARE, OnPaired, Scorer

MOST_DESCRIBED = 8  # states whose representatives are compared
MOST_SEGMENTS = 4
HEADLINE_STATES = 3
LONGEST_CLAUSES = 100  # characters; with the scores, the headline must fit the five lines of PyMOL's console
HOMOLOGUE_IDENTITY = 0.9  # below it, a difference may be one of sequence and not of state
MANY_BETWEEN = 0.08  # of the members; an even transition has a sixth, and separate states none
UNSURE = " (the models are unsure there)"


def compare_states(
    structures: Any,
    reference: Any = None,
    *,
    topology: PathLike | None = None,
    stride: int = 1,
    clusters: int | None = None,
    jobs: int | None = None,
    align: str = "auto",
    context: str = "auto",
    chain_map: ChainMapLike = None,
    repair: bool = False,
    fit: str | list[str] | None = None,
    on_paired: OnPaired | None = None,
) -> Series:
    """Find the states among many structures, and score each against one reference.

    Parameters
    ----------
    structures
        One or a list of: files, folders, proteins from `read`, trajectories (XTC, TRR, DCD, NetCDF), or an
        MDAnalysis Universe or AtomGroup. Each model or frame is one member. One that cannot be compared becomes a
        frame with its `error`.
    reference
        A protein or a file. By default the first member.
    topology
        The GRO, PSF, TPR, PRMTOP or PDB file of the trajectories.
    stride
        Take only every so many members.
    clusters
        The number of states. By default it is chosen from the data.
    jobs
        The number of processes. By default one for each core, where that saves time.
    align, context, chain_map, repair
        As for `compare`, from each member to the reference.
    fit
        The residues of the reference on which members are superposed. By default the common core.
    on_paired
        For viewers: called with the number of a member, or of a trajectory's first frame, its protein, and its
        paired residues with their partners in the reference.

    Examples
    --------
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> series = compare_states([ADK_OPEN, ADK_CLOSED])
    >>> [frame.cluster for frame in series.frames]
    [1, 2]
    """
    options = Options.parse(align, context, chain_map, repair, fit)
    for name, value in (("stride", stride), ("clusters", clusters), ("jobs", jobs)):
        if value is not None and not (isinstance(value, Integral) and value >= 1):
            raise MeloError(f"{name} cannot be {value!r}; use a whole number of 1 or more.")
    structures = as_list(structures)
    with ExitStack() as cleanup:
        members = find_members(structures, topology, stride or 1, cleanup)
        candidates = [candidate for member in members for candidate in candidates_of(member)]
        if not candidates:
            raise MeloError("There are no structures to compare; give several, or a reference.")
        if len(candidates) == 1 and reference is None:
            first_readable(candidates)  # a file that cannot be read counts as one structure
            raise MeloError(f"{candidates[0][0]} is only one structure; give several, or a reference.")
        if clusters and clusters > len(candidates):
            raise MeloError(f"{counted(len(candidates), 'structure')} cannot form {clusters} clusters; ask for fewer.")
        target = first_readable(
            candidates if reference is None else candidates_of(find_members([reference], None, 1, cleanup)[0])
        )
        held = _held_still(target, options)
        is_trajectory = all(isinstance(member, Trajectory) for member in members) and len(members) < len(candidates)
        if options.repair:  # rebuilt atoms belong to one frame
            members = list(candidates)
        families = Families(lambda number: candidates[number][1](), options, target)
        scorer = Scorer(target, replace(options, fit=""), families, len(candidates), on_paired)
        scored = scorer.run(members, jobs)
        progress.step("Finding the states", SCORING_SHARE)
        files = tuple(files_of(structures, topology, reference))
        scored = replace(scored, is_trajectory=is_trajectory, options=options.to_dict(), files=files)
        return _Summary(scored, target, families, families.clusters(clusters), held, bool(clusters)).series()


def _held_still(reference: Protein, options: Options) -> Ints | None:
    if not options.fit:
        return None
    itself = compare(reference, reference, fit=options.fit, series=True)
    return itself.pairing.index_a[find_pairs(itself, options.fit)]


@dataclass(frozen=True, eq=False)
class _Contrast:
    """The pair comparison of two members, by their numbers."""

    first: int
    second: int
    result: Comparison


class _Summary:
    """From the clusters to what a series says about them."""

    def __init__(
        self,
        scored: Series,
        reference: Protein,
        families: Families,
        groups: list[Group],
        held: Ints | None,
        fixed: bool,
    ) -> None:
        self._scored, self._reference, self._families, self._groups = scored, reference, families, groups
        self._main, self._held, self._is_fixed = families.families[0], held, fixed
        self._noun = "frame" if scored.is_trajectory else "structure"
        self._contrasts: dict[int, _Contrast] = {}  # by the index of the group that they describe
        for index, group in enumerate(groups[:MOST_DESCRIBED]):
            base = next(other for other in groups if other.family is group.family)
            if base is not group and (result := families.comparison(base.representative, group.representative)):
                self._contrasts[index] = _Contrast(base.representative, group.representative, result)
        self._between = max(group.between for group in groups)
        self._extremes = self._contrast_extremes() if len(groups) == 1 or self._between >= MANY_BETWEEN else None

    def series(self) -> Series:
        """The scored series, with all the rest filled in."""
        main, count = self._main, len(self._scored.frames)
        motions = np.full((count, 4, 4), np.nan)
        more: list[dict[str, Any]] = [{} for _ in range(count)]
        for number, group in enumerate(self._groups, start=1):
            for member in group.members.tolist():
                more[member]["cluster"] = number
        fields: dict[str, Any] = dict.fromkeys(["rmsf", "resolved"], np.full(len(self._reference), np.nan))
        for family in self._families.families[1:]:
            motions[family.numbers] = self._fits(family, self._core(family))
        if len(main.numbers):
            core = self._core(main)
            motions[main.numbers] = self._fits(main, core)
            superposed = replace(main.ensemble, ca=ensembles.moved(main.ensemble.ca, motions[main.numbers]))
            projections, explained = ensembles.principal_components(superposed)
            segments = self._segments()
            turns = [self._turns(superposed.ca, segment) for segment in segments]
            for row, number in enumerate(main.numbers.tolist()):
                more[number].update(components=tuple(projections[row].tolist()), turns=tuple(t[row] for t in turns))
            fields = {
                "rmsf": self._by_residue(ensembles.fluctuation(superposed.ca)),
                "resolved": self._by_residue(np.isfinite(superposed.ca[..., 0]).mean(axis=0)),
                "core": self._residues(core),
                "explained": tuple(explained.tolist()),
                "segments": segments,
            }
        tracks = {name: fields.pop(name) for name in ("rmsf", "resolved")}
        return replace(
            self._scored,
            **fields,
            tracks={**self._scored.tracks, **tracks},
            frames=tuple(replace(frame, **own) for frame, own in zip(self._scored.frames, more, strict=True)),
            headline=self._headline(tracks["rmsf"]),
            clusters=tuple(
                Cluster(index + 1, len(group.members), group.representative, self._text(index))
                for index, group in enumerate(self._groups)
            ),
            notes=(*self._notes(), *self._scored.notes),
            labels=tuple(self._reference.labels.tolist()),
            superpositions=motions,
            comparisons=tuple(each.result for each in (*self._contrasts.values(), self._extremes) if each),
        )

    # Geometry

    def _contrast_extremes(self) -> _Contrast | None:
        """A continuous motion shows best between its ends along the first principal component."""
        main = self._main
        if len(main.numbers) > 1:
            fits = self._fits(main, main.ensemble.common())
            along, _ = ensembles.principal_components(
                replace(main.ensemble, ca=ensembles.moved(main.ensemble.ca, fits))
            )
            first, last = main.numbers[np.argsort(along[:, :1].sum(axis=1), kind="stable")[[0, -1]]].tolist()
            if result := self._families.comparison(first, last):
                return _Contrast(first, last, result)
        return None

    def _columns(self, contrast: _Contrast, pairs: Ints) -> Ints:
        return self._families.columns(contrast.first, contrast.result.pairing.index_a[pairs])

    def _contrasts_in(self, family: Family) -> list[_Contrast]:
        return [each for each in (self._extremes, *self._contrasts.values()) if each and each.first in family.numbers]

    def _core(self, family: Family) -> Ints:
        """Within the core of the first pair comparison, since the least varying half could straddle a hinge."""
        if self._held is not None and family is self._main:
            return family.columns(family.anchor_places[self._held])
        candidates: Ints = np.flatnonzero(np.isfinite(family.target[:, 0]))
        limits = [family.ensemble.common()]
        limits += [self._columns(each, each.result.segments[0].indices) for each in self._contrasts_in(family)[:1]]
        for limit in limits:
            candidates = narrower if len(narrower := np.intersect1d(candidates, limit)) >= 3 else candidates
        return ensembles.common_core(family.ensemble, family.target, candidates)

    def _fits(self, family: Family, core: Ints) -> Floats:
        """A member that lacks the core is superposed on all that it has."""
        motions = ensembles.fit_all(family.ensemble.ca, family.target, core)
        lost = np.isnan(motions[:, 0, 0])
        motions[lost] = ensembles.fit_all(family.ensemble.ca[lost], family.target, np.arange(len(family.target)))
        return motions

    def _segments(self) -> tuple[MainSegment, ...]:
        """The parts that turn between the states, each once. Beside a chosen `fit`, the core may be one."""
        taken, found = np.zeros(len(self._reference), dtype=bool), list[MainSegment]()
        if self._held is not None:
            taken[self._held] = True
        for contrast in self._contrasts_in(self._main):
            result = contrast.result
            parts = [each.indices for each in _changes(result) if each.kind == "turn"]
            for pairs in [result.segments[0].indices] * bool(parts and self._held is not None) + parts:
                residues = self._residues(self._columns(contrast, pairs))
                if len(residues) >= 3 and taken[residues].mean() < 0.5 and len(found) < MOST_SEGMENTS:
                    taken[residues] = True
                    text = (
                        place_name(result, pairs).text
                        if self._is_named_alike(contrast)
                        else residues_text(self._reference, residues, ",")
                    )
                    found.append(MainSegment(f"S{len(found) + 1}", text, tuple(residues.tolist())))
        return tuple(found)

    def _turns(self, superposed: Floats, segment: MainSegment) -> list[float | None]:
        columns = self._main.columns(self._main.anchor_places[list(segment.indices)])
        rotations = ensembles.fit_all(superposed, self._main.target, columns)[:, :3, :3]
        return nullable(np.degrees(np.arccos(np.clip((np.trace(rotations, axis1=1, axis2=2) - 1) / 2, -1, 1))))

    def _residues(self, columns: Ints) -> Ints:
        """The reference's residues in these columns."""
        return np.flatnonzero(np.isin(self._main.anchor_places, self._main.places[columns]))

    def _by_residue(self, values: Floats) -> Floats:
        main, result = self._main, np.full(len(self._reference), np.nan)
        compared = main.anchor.selected & np.isin(main.anchor.chain, [chain for part in main.parts for chain in part])
        result[compared] = values[main.columns(main.anchor_places[compared])]
        return result

    # Words

    def _headline(self, rmsf: Floats) -> str:
        groups = self._groups
        total = sum(len(group.members) for group in groups)
        if len(groups) == 1:
            return self._single_state(total, rmsf)
        parts, clauses = [], 2 if len(groups) == 2 and not self._extremes else 1
        for index, group in enumerate(groups[1:HEADLINE_STATES], start=1):
            who = f"{len(group.members):,}" + f" of {counted(total, self._noun)}" * (index == 1)
            if len(group.members) == 1 and not self._scored.is_trajectory:
                who = self._name(group.representative)
            if index in self._contrasts:
                parts.append(f"in {who} {_difference(self._contrasts[index].result, clauses)}")
            else:
                parts.append(f"{who} {'is' if len(group.members) == 1 else 'are'} {self._text(index)}")
        rest = len(groups) - HEADLINE_STATES
        parts += [f"and {counted(rest, 'smaller one')}"] * (rest > 0)
        if self._extremes and len(groups) == 2:  # the representatives alone would understate a continuous motion
            parts.append(f"between the extremes {_difference(self._extremes.result, 1, passive=False)}")
        are_states = all(group.family is groups[0].family for group in groups) and not self._is_fixed
        text = "; ".join(parts)
        text = text.replace(UNSURE, "", max(text.count(UNSURE) - 1, 0))
        return f"{len(groups)} {'states' if are_states else 'clusters'}: {text}."

    def _single_state(self, total: int, rmsf: Floats) -> str:
        """With how it differs from a reference that is none of its members."""
        extremes, members = self._extremes, counted(total, self._noun)
        spread = f"the {members} lie {length(np.sqrt(np.nanmean(rmsf**2)))} (RMSD) from their mean" if extremes else ""
        if not extremes:
            text = f"1 state, of {members}."
        elif _changes(extremes.result):
            moves = _difference(extremes.result, 1, passive=False)
            text = f"1 state, with no distinct groups: {spread}, and between the extremes {moves}."
        else:
            text = f"1 state: {spread}, and even the extremes differ only within noise."
        if self._is_fixed:
            text = f"1 cluster, as asked, of {members}."
        if not any(frame.name == self._reference.name and (frame.rmsd or 0) < 0.01 for frame in self._scored.frames):
            options: dict[str, Any] = {**self._scored.options, "fit": ""}
            result = compare(
                self._families.protein(self._groups[0].representative), self._reference, **options, series=True
            )
            text += f" Against {self._reference.name}: {result.headline}"
        return text

    def _text(self, index: int) -> str:
        group = self._groups[index]
        if index == 0:
            return ""
        if contrast := self._contrasts.get(index):
            base = next(k for k, other in enumerate(self._groups, start=1) if other.family is group.family)
            return f"{_difference(contrast.result, 2)}, against cluster {base}"
        if group.family is not self._groups[0].family:
            return "of another fold"
        return "of another part of the protein" if index < MOST_DESCRIBED else ""

    def _notes(self) -> Iterator[str]:
        if self._extremes and len(self._groups) > 1:
            first, last = self._name(self._extremes.first), self._name(self._extremes.second)
            yield (
                f"The states are not sharply separated: {self._between:.0%} of the {self._noun}s lie midway. Between "
                f"the extremes, {first} and {last}, {_difference(self._extremes.result, 2, passive=False)}."
            )
        if self._scored.is_trajectory and len(self._groups) > 1:
            label = np.zeros(len(self._scored.frames), dtype=int)
            for number, group in enumerate(self._groups, start=1):
                label[group.members] = number
            scored = np.flatnonzero(label)
            first, *later = (scored[run.start] for run in runs(label[scored]))
            when = f"from cluster {label[first]} to cluster {label[later[0]]} at {self._name(later[0])}"
            yield (
                f"The state changes once, {when}."
                if len(later) == 1
                else f"The state changes {len(later):,} times, first {when}."
            )
        if renamed := next((each for each in self._contrasts.values() if not self._is_named_alike(each)), None):
            yield f"In the differences between states, residues are named as in {self._name(renamed.first)}."
        identities = [
            np.mean(each.result.letters_a == each.result.letters_b) for each in self._contrasts_in(self._main)
        ]
        if min(identities, default=1) < HOMOLOGUE_IDENTITY:
            yield (
                f"The members are homologues, down to {min(identities):.0%} identical, "
                "so differences may come from the sequence as much as from the state."
            )
        if apart := sum(len(family.numbers) for family in self._families.families[1:]):
            yield f"Of another fold than the reference, and not superposed on it: {counted(apart, self._noun)}."
        if len(self._main.numbers) > ensembles.SAMPLE:
            yield (
                f"The states were found in {ensembles.SAMPLE} {self._noun}s spread over the series, and the others "
                "joined the nearest. A state with under 1% of them can be missed."
            )

    def _is_named_alike(self, contrast: _Contrast) -> bool:
        """Whether the first structure names its residues as the reference does."""
        if contrast.first not in self._main.numbers:
            return False
        result = contrast.result
        residues = self._residues(self._columns(contrast, np.arange(result.pairs)))
        return set(self._reference.labels[residues]) <= set(result.labels_a)

    def _name(self, number: int) -> str:
        return self._scored.frames[number].name


def _difference(result: Comparison, most: int, passive: bool = True) -> str:
    """What sets the second structure apart from the first, as a clause."""
    if result.unrelated:
        return "the fold is another"
    findings = _changes(result) or [each for each in result.findings if each.kind == "order"]
    clauses = [worded(each, result, Voice(is_passive=passive)).summary for each in findings[:most]]
    if not clauses:
        return f"the backbone differs only within noise (RMSD {length(result.rmsd)})"
    text = " and ".join(clauses if sum(map(len, clauses)) <= LONGEST_CLAUSES else clauses[:1])
    return text + UNSURE * (not findings[0].confident)


def _changes(result: Comparison) -> list[Finding]:
    """The confident changes or, failing those, a predicted model's doubts."""
    found = [each for each in result.findings if each.kind in CHANGE_KINDS]
    return [each for each in found if each.confident] or found

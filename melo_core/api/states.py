"""compare_states(): which states there are among many structures, and what tells them apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.families import Families, check_related
from ..analysis.frames import SCORING_SHARE, OnPaired, score_members
from ..analysis.members import Members
from ..analysis.states import States, held_still
from ..base import progress
from ..base.arrays import Floats
from ..base.errors import MeloError
from ..base.lazy import lazy
from ..base.options import ChainMapLike, Options
from ..base.paths import PathLike
from ..model.members import ContactCourse, MemberShapes, SwitchingPart
from ..model.ranges import residues_text
from ..model.series import Cluster, Frame, MainSegment, WaitingFrame
from ..model.tracks import SERIES_TRACKS
from ..report import members as member_words
from ..report import states as words
from ..report.words import counted
from ..structure.members import as_list, candidates_of, files_of, find_members, first_readable
from .comparison import with_words
from .series import Series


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
        check_related([member for member in members if isinstance(member, tuple)])
        held = held_still(target, options.fit)
        families = Families(lambda number: candidates[number][1](), options, target)
        scored = score_members(members, target, options, families, jobs, on_paired)
        progress.step("Finding the states", SCORING_SHARE)
        states = States(scored, families, options, clusters, held)
        return _series(states, options, tuple(files_of(structures, topology, reference)))


class _NewSeries(Series):
    """One that is being computed. What takes long is left until it is first used."""

    _members: Members

    @lazy
    def contacts(self) -> tuple[ContactCourse, ...]:
        return tuple(member_words.worded_contact(self._members, each) for each in self._members.contacts())

    @lazy
    def shapes(self) -> MemberShapes | None:
        return self._members.shapes()


class _Tracks(Mapping[str, Floats]):
    """Each is computed at first use."""

    def __init__(self, states: States) -> None:
        self._values = {track.column: cache(partial(track.values, states)) for track in SERIES_TRACKS}

    def __getitem__(self, column: str) -> Floats:
        return self._values[column]()

    def __contains__(self, column: object) -> bool:
        return column in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _frames(members: Members) -> tuple[Frame, ...]:
    states, scored, ensemble = members.states, members.scored, members.ensemble
    frames = list(states.frames)
    for row, (number, run) in enumerate(zip(ensemble.numbers.tolist(), ensemble.runs.tolist(), strict=True)):
        own = {
            "mutations": members.mutations[run],
            "ligands": members.ligands(row),
            "departure": members.departures[row],
        }
        frames[number] = replace(frames[number], **own)
    for number, frame in enumerate(frames):
        if number in scored.local:
            frames[number] = replace(frame, **scored.local[number]._asdict())
        elif not frame.error:
            frames[number] = WaitingFrame.of(frame, partial(scored.local_scores, number), partial(scored.waits, number))
    return tuple(frames)


def _series(states: States, options: Options, files: tuple[Path, ...]) -> Series:
    """The data with their words."""
    members, reference = Members(states), states.reference
    frames = _frames(members)
    associations = tuple(member_words.worded_association(each, len(states.groups)) for each in members.associations)
    compared = [pair for pair in (*states.differences.values(), states.extremes) if pair]
    switches = []
    for switch in states.switches:
        residues, sizes = states.main.anchor_residues(switch.columns), np.bincount(switch.position + 1)[1:].tolist()
        place, shift = residues_text(reference, residues, ", "), round(states.largest_shift(switch), 2)
        switches.append(SwitchingPart(place, tuple(residues.tolist()), tuple(sizes), shift))
    series = _NewSeries(
        reference=reference.name,
        frames=frames,
        tracks=_Tracks(states),
        headline=words.headline(states, member_words.story(members, frames, associations)),
        clusters=tuple(
            Cluster(index + 1, len(group.members), group.representative, words.cluster_text(states, index))
            for index, group in enumerate(states.groups)
        ),
        segments=tuple(
            MainSegment(f"S{number}", words.part_name(states, part), tuple(part.residues.tolist()))
            for number, part in enumerate(states.turning_parts, start=1)
        ),
        notes=tuple(words.notes(states)),
        labels=tuple(reference.labels.tolist()),
        core=states.core,
        explained=tuple(states.components[1].tolist()),
        superpositions=states.superpositions,
        is_trajectory=states.scored.is_trajectory,
        comparisons=tuple(with_words(pair.result) for pair in compared),
        switches=tuple(switches),
        sites=tuple(member_words.worded_site(members, site) for site in members.sites),
        associations=associations,
        sampled_frames=tuple(states.main.numbers[members.sampled_rows].tolist()),
        options=options.to_dict(),
        files=files,
    )
    del vars(series)["contacts"], vars(series)["shapes"]  # their defaults, which would hide the computed ones
    vars(series).update(_members=members)
    return series

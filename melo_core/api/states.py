"""compare_states(): which states there are among many structures, and what tells them apart."""

from __future__ import annotations

from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from typing import Any

from ..analysis.families import Families
from ..analysis.frames import SCORING_SHARE, OnPaired, score_members
from ..analysis.states import States, held_still
from ..base import progress
from ..base.errors import MeloError
from ..base.options import ChainMapLike, Options
from ..base.paths import PathLike
from ..model.series import Cluster, MainSegment
from ..model.tracks import SERIES_TRACKS
from ..report import states as words
from ..report.words import counted
from ..structure.members import as_list, candidates_of, files_of, find_members, first_readable
from .comparison import _with_words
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
        held = held_still(target, options.fit)
        families = Families(lambda number: candidates[number][1](), options, target)
        scored = score_members(members, target, options, families, jobs, on_paired)
        progress.step("Finding the states", SCORING_SHARE)
        states = States(scored, families, options, clusters, held)
        return _series(states, options, tuple(files_of(structures, topology, reference)))


def _series(states: States, options: Options, files: tuple[Path, ...]) -> Series:
    """The data with their words."""
    compared = [pair for pair in (*states.differences.values(), states.extremes) if pair]
    return Series(
        reference=states.reference.name,
        frames=states.frames,
        tracks={track.column: track.values(states) for track in SERIES_TRACKS},
        headline=words.headline(states),
        clusters=tuple(
            Cluster(index + 1, len(group.members), group.representative, words.cluster_text(states, index))
            for index, group in enumerate(states.groups)
        ),
        segments=tuple(
            MainSegment(f"S{number}", words.part_name(states, part), tuple(part.residues.tolist()))
            for number, part in enumerate(states.turning_parts, start=1)
        ),
        notes=tuple(words.notes(states)),
        labels=tuple(states.reference.labels.tolist()),
        core=states.core,
        explained=tuple(states.components[1].tolist()),
        superpositions=states.superpositions,
        is_trajectory=states.scored.is_trajectory,
        comparisons=tuple(_with_words(pair.result) for pair in compared),
        options=options.to_dict(),
        files=files,
    )

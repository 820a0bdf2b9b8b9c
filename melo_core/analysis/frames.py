"""Streams the members of a series. Each is paired once, and that pairing both lays it in its ensemble and scores it.

VSS needs the surface, which takes twenty times as long as all else. So that of a long run waits until it is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..base.workers import core_count, run_in_order
from ..dssp import area_method
from ..model.series import Frame, LocalScores
from ..structure import Protein
from ..structure.members import Member, candidates_of, first_readable
from ..structure.trajectory import Trajectory
from .comparison import Analysis, analyse
from .contents import Contents
from .families import Families
from .runs import Pose, RunFrames
from .scoring import FrameScorer

OnPaired = Callable[[int, Protein, Ints, Ints], None]

SCORING_SHARE = 0.9  # of the progress bar
# Heavy atoms over all frames: of one job, which takes a third of a second with the surface; that are scored before
# workers would have started; whose surface is measured at once; and that are kept in memory, in 240 MB.
ATOMS_PER_JOB, LEAST_PARALLEL_ATOMS, MOST_EAGER_ATOMS, MOST_KEPT_ATOMS = 50_000, 500_000, 200_000, 20_000_000


class Means:
    """Each residue's mean over the members, to which they add as they are scored."""

    def __init__(self, residues: int) -> None:
        self._sums, self._counts = np.zeros((2, residues))

    def add(self, residues: Ints, values: Floats) -> None:
        """(members, residues) values, with NaN for none."""
        self._sums[residues] += np.nansum(values, axis=0)
        self._counts[residues] += np.isfinite(values).sum(axis=0)

    @property
    def values(self) -> Floats:
        return self._sums / np.where(self._counts > 0, self._counts, np.nan)


@dataclass(frozen=True, eq=False)
class _Run:
    """One structure, or the frames of a trajectory. The leading copy gives the scores, and all count in the means."""

    start: int  # the number of its first member
    copies: tuple[FrameScorer, ...]
    heavy_rows: Ints
    frames: RunFrames | None


def _local_scores(copies: Sequence[FrameScorer], xyz: Floats, quick: bool) -> tuple[list[LocalScores], list[Floats]]:
    """For (frames, heavy atoms, 3) positions: their scores, and each copy's c_i."""
    scores = [copy.score(xyz, quick) for copy in copies]
    own = [LocalScores(each.melo, each.vss, each.vss_unwrapped, each.quadrant) for each in scores[0]]
    return own, [np.array([each.local.c for each in of_copy]) for of_copy in scores]


@dataclass(eq=False)
class ScoredMembers:
    """The scores against the reference, and what pairing has found on the way. `frames` lack the local scores."""

    reference: Protein
    workers: int | None  # None for every core, where that saves time
    is_trajectory: bool
    frames: list[Frame] = field(default_factory=list)
    contents: dict[int, Contents] = field(default_factory=dict)  # by the number of each run's first member
    poses: dict[int, tuple[Pose, ...]] = field(default_factory=dict)  # of each frame that has ligands
    # Each run of the reference's fold, with the lesser of its paired shares.
    coverages: list[tuple[str, float]] = field(default_factory=list)
    with_copies: int = 0  # runs that have independent copies
    reading_notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.sps, self._c = Means(len(self.reference)), Means(len(self.reference))
        self.runs: dict[int, _Run] = {}  # of each frame of a trajectory
        self.local: dict[int, LocalScores] = {}
        self.reference_number = -1  # among its own frames it would only dilute the means

    def waits(self, number: int) -> bool:
        """Whether a frame's local scores are yet to be computed."""
        return number not in self.local

    def frame(self, number: int) -> Protein:
        """A frame of a trajectory, again."""
        run = self.runs[number]
        assert run.frames
        with run.frames.trajectory.kept_in_place():
            return run.frames.frame(number - run.start)

    def local_scores(self, number: int) -> LocalScores:
        if self.waits(number):
            self._score_locally([number])
        return self.local[number]

    def mean_c(self) -> Floats:
        """This computes all local scores."""
        self._score_locally(list(filter(self.waits, self.runs)))
        return self._c.values

    def workers_for(self, members: int) -> int:
        if area_method() == "viewer":  # a viewer's own function cannot go to another process
            return 1
        return self.workers or (core_count() if members * len(self.reference.heavy.xyz) >= LEAST_PARALLEL_ATOMS else 1)

    def take_local(self, run: _Run, numbers: list[int], scores: list[LocalScores], c: list[Floats]) -> None:
        self.local.update(zip(numbers, scores, strict=True))
        for copy, values in zip(run.copies, c, strict=True):
            self._c.add(copy.index_b, values[np.not_equal(numbers, self.reference_number)])

    def _score_locally(self, numbers: list[int]) -> None:
        with closing(run_in_order(self._jobs(numbers), min(self.workers_for(len(numbers)), len(numbers) or 1))) as done:
            for (run, own), scored in done:
                self.take_local(run, own, *scored)
                progress.step("Measuring the surfaces", len(self.local) / len(self.frames))
        for number in numbers:  # of frames that can no longer be read
            self.local.setdefault(number, LocalScores())

    def _jobs(self, numbers: list[int]) -> Iterator[tuple[tuple[_Run, list[int]], Callable]]:
        for run in dict.fromkeys(self.runs[number] for number in numbers):
            assert run.frames
            own, size = [each for each in numbers if self.runs[each] is run], ATOMS_PER_JOB // len(run.heavy_rows) + 1
            for start in range(0, len(own), size):
                read = {}
                with suppress(MeloError), run.frames.trajectory.kept_in_place():
                    for number in own[start : start + size]:
                        read[number] = run.frames.read(number - run.start)[run.heavy_rows]
                if read:
                    yield (run, list(read)), partial(_local_scores, run.copies, np.array(list(read.values())), True)


def score_members(
    members: Sequence[Member],
    reference: Protein,
    options: Options,
    families: Families,
    workers: int | None = None,
    on_paired: OnPaired | None = None,
) -> ScoredMembers:
    """Score every member, and add it to `families`."""
    candidates = [candidate for member in members for candidate in candidates_of(member)]
    trajectories = [member for member in members if isinstance(member, Trajectory)]
    scored = ScoredMembers(reference, workers, len(trajectories) == len(members) < len(candidates))
    if options.repair:  # rebuilt atoms belong to one frame
        members, trajectories = candidates, []
    scored.reading_notes = tuple(dict.fromkeys(note for each in trajectories for note in each.notes))
    scored.frames = [Frame(name) for name, _ in candidates]
    atoms = sum(len(each.names) * len(each.protein.heavy.xyz) for each in trajectories)
    stream = _Stream(scored, replace(options, fit=""), families, on_paired, keeps=atoms <= MOST_KEPT_ATOMS)
    with closing(run_in_order(stream.jobs(members), scored.workers_for(len(members) - len(trajectories)))) as done:
        for (run, numbers), local in done:
            scored.take_local(run, numbers, *local)
    if all(frame.error for frame in scored.frames):
        raise MeloError(scored.frames[0].error)
    if atoms <= MOST_EAGER_ATOMS:
        scored.mean_c()
    return scored


class _Stream:
    """Reads and pairs the members as their jobs are asked for, so that only a few structures are in memory."""

    def __init__(
        self, scored: ScoredMembers, options: Options, families: Families, on_paired: OnPaired | None, keeps: bool
    ) -> None:
        self._scored, self._options, self._families = scored, options, families
        self._on_paired, self._keeps = on_paired, keeps

    def jobs(self, members: Sequence[Member]) -> Iterator[tuple[tuple[_Run, list[int]], Callable]]:
        """For the local scores of each separate structure."""
        start, frames = 0, self._scored.frames
        for member in members:
            candidates = candidates_of(member)
            try:
                run, protein = self._add(member, start, first_readable(candidates))
            except MeloError as error:
                for number in range(start, start + len(candidates)):
                    frames[number] = replace(frames[number], error=str(error))
            else:
                if not run.frames:
                    yield (run, [start]), partial(_local_scores, run.copies, protein.heavy.xyz[None], False)
            start += len(candidates)

    def _add(self, member: Member, start: int, first: Protein) -> tuple[_Run, Protein]:
        scored = self._scored
        result = analyse(first, scored.reference, self._options, series=True)
        copies = cast(tuple[Analysis, ...], (result, *result.copies))
        scorers = tuple(FrameScorer.of(each.a, each.b, each.pairing, each.surroundings) for each in copies)
        laid = self._families.add_run(first, result)
        scored.with_copies += bool(result.copies)
        index_a, index_b = (
            np.concatenate([getattr(each, name) for each in scorers]) for name in ("index_a", "index_b")
        )
        if self._on_paired:
            self._on_paired(start, result.a, index_a, index_b)
        frames = RunFrames(member, index_a, self._keeps) if isinstance(member, Trajectory) else None
        run, protein = _Run(start, scorers, result.a.heavy.row, frames), result.a
        if not result.unrelated:
            scored.coverages.append((first.name, min(result.coverage_a, result.coverage_b)))
            contents = Contents.of_pair(result)
            scored.contents[start] = (
                replace(contents, held=[each.held for each in frames.ligands]) if frames else contents
            )

        count, size = (
            len(member.names) if isinstance(member, Trajectory) else 1,
            ATOMS_PER_JOB // len(protein.atoms) + 1,
        )
        for index in range(0, count, size):
            read = self._read(run, range(index, min(index + size, count))) if frames else {start: protein.atoms.xyz}
            for number, xyz in read.items():
                laid.add(number, xyz[protein.ca_rows])
                self._note_reference(
                    number, first.name if count == 1 else scored.frames[number].name, xyz[run.heavy_rows[0]]
                )
            if read:
                self._score(run, list(read), np.array([xyz[protein.ca_rows] for xyz in read.values()]))
            if read and frames and frames.ligands:
                scored.poses.update(zip(read, frames.poses(list(read.values())), strict=True))
            progress.step(f"Comparing {first.name}", SCORING_SHARE * (start + index) / len(scored.frames))
        return run, protein

    def _read(self, run: _Run, indices: range) -> dict[int, Floats]:
        """The positions of each frame that can be read, by its number."""
        assert run.frames
        read, frames = {}, self._scored.frames
        for index in indices:
            number = run.start + index
            try:
                read[number] = run.frames.read(index)
                frames[number] = Frame(frames[number].name, time=run.frames.trajectory.time(index))
                self._scored.runs[number] = run
            except MeloError as error:
                frames[number] = replace(frames[number], error=str(error))
        return read

    def _score(self, run: _Run, numbers: list[int], ca: Floats) -> None:
        """SPS and RMSD, from the (frames, residues, 3) Cα positions."""
        scored = self._scored
        for copy in run.copies:
            sps, rmsd, by_residue = copy.shifts(ca)
            scored.sps.add(copy.index_b, by_residue[np.not_equal(numbers, scored.reference_number)])
            if copy is run.copies[0]:
                for number, own_sps, own_rmsd in zip(numbers, sps, rmsd, strict=True):
                    scored.frames[number] = replace(scored.frames[number], sps=own_sps, rmsd=own_rmsd)

    def _note_reference(self, number: int, name: str, first_atom: Floats) -> None:
        """Files can share a name, but no first atom."""
        scored, reference = self._scored, self._scored.reference
        if (
            len(scored.frames) > 1
            and name == reference.name
            and np.allclose(first_atom, reference.heavy.xyz[0], atol=0.01)
        ):
            scored.reference_number = number

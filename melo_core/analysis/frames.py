"""Streams the members of a series. Each is paired once, and that pairing both lays it in its ensemble and scores it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..base.workers import core_count, run_in_order
from ..dssp import area_method
from ..model.series import Frame
from ..structure import Protein
from ..structure.members import Member, candidates_of, first_readable
from ..structure.trajectory import Trajectory
from .comparison import Analysis, analyse
from .families import Families
from .scoring import FrameScorer

OnPaired = Callable[[int, Protein, Ints, Ints], None]

SCORING_SHARE = 0.9  # of the progress bar
ATOMS_PER_JOB = 50_000  # over all frames of one job: a third of a second
LEAST_PARALLEL_ATOMS = 500_000  # over all frames; fewer are scored before the workers would have started


@dataclass(frozen=True, eq=False)
class ScoredMembers:
    """The scores against the reference, and what pairing has found on the way."""

    frames: tuple[Frame, ...]
    mean_sps: Floats  # for each residue of the reference
    mean_c: Floats
    is_trajectory: bool
    coverages: tuple[tuple[str, float], ...]  # each run of the reference's fold, with the lesser of its paired shares
    with_copies: int  # runs that have independent copies
    reading_notes: tuple[str, ...]


def score_members(
    members: Sequence[Member],
    reference: Protein,
    options: Options,
    families: Families,
    workers: int | None = None,
    on_paired: OnPaired | None = None,
) -> ScoredMembers:
    """Score every frame, and add it to `families`. `workers` is None for every core, where that saves time."""
    candidates = [candidate for member in members for candidate in candidates_of(member)]
    trajectories = [member for member in members if isinstance(member, Trajectory)]
    is_trajectory = len(trajectories) == len(members) < len(candidates)
    if options.repair:  # rebuilt atoms belong to one frame
        members, trajectories = candidates, []
    if area_method() == "viewer":  # a viewer's own function cannot go to another process
        workers = 1
    elif workers is None:
        workers = core_count() if len(candidates) * len(reference.heavy.xyz) >= LEAST_PARALLEL_ATOMS else 1

    stream = _Stream(reference, replace(options, fit=""), families, len(candidates), on_paired)
    scored: dict[int, Frame] = {}
    sums, counts = np.zeros((2, 2, len(reference)))
    with closing(run_in_order(stream.jobs(members), workers)) as results:
        for numbers, (frames, own_sums, own_counts) in results:
            scored.update(zip(numbers, frames, strict=True))
            sums += own_sums
            counts += own_counts
            done = (len(scored) + len(stream.failed)) / len(candidates)
            progress.step(f"Comparing {frames[-1].name}", SCORING_SHARE * done)
    if not scored:
        raise MeloError(stream.failed[0].error)
    mean_sps, mean_c = sums / np.where(counts > 0, counts, np.nan)
    return ScoredMembers(
        tuple(stream.failed.get(number) or scored[number] for number in range(len(candidates))),
        mean_sps,
        mean_c,
        is_trajectory,
        tuple(stream.coverages),
        stream.with_copies,
        tuple(dict.fromkeys(note for each in trajectories for note in each.notes)),
    )


@dataclass(frozen=True, eq=False)
class _Job:
    """Some frames of one run. The leading copy gives their scores, and all copies count in the means."""

    copies: tuple[FrameScorer, ...]
    frames: list[Frame]  # yet without scores
    xyz: Floats  # (frames, heavy atoms, 3)
    in_means: list[bool]
    residues: int  # of the reference

    def __call__(self) -> tuple[list[Frame], Floats, Floats]:
        """The frames, and the (2, residues) sums and counts of residue-wise SPS and c_i."""
        scores = [copy.score(self.xyz) for copy in self.copies]
        sums, counts = np.zeros((2, 2, self.residues))
        for copy, of_copy in zip(self.copies, scores, strict=True):
            values = np.array([(each.residue_sps, each.local.c) for each in of_copy])[self.in_means]
            sums[:, copy.index_b] += np.nansum(values, axis=0)
            counts[:, copy.index_b] += np.isfinite(values).sum(axis=0)
        frames = [
            replace(
                frame,
                melo=each.melo,
                vss=each.vss,
                sps=each.sps,
                vss_unwrapped=each.vss_unwrapped,
                rmsd=each.rmsd,
                quadrant=each.quadrant,
            )
            for frame, each in zip(self.frames, scores[0], strict=True)
        ]
        return frames, sums, counts


class _Stream:
    """Reads and pairs the members as their jobs are asked for, so that only a few frames are in memory."""

    def __init__(
        self, reference: Protein, options: Options, families: Families, count: int, on_paired: OnPaired | None
    ) -> None:
        self._reference, self._options, self._families = reference, options, families
        self._count, self._on_paired = count, on_paired
        self.failed: dict[int, Frame] = {}
        self.coverages: list[tuple[str, float]] = []
        self.with_copies = 0

    def jobs(self, members: Sequence[Member]) -> Iterator[tuple[list[int], _Job]]:
        """Each job, with the numbers of its frames."""
        start = 0
        for member in members:
            candidates = candidates_of(member)
            try:
                yield from self._jobs_of(member, start, first_readable(candidates))
            except MeloError as error:
                for number, (name, _) in enumerate(candidates, start):
                    self.failed[number] = Frame(name, error=str(error))
            start += len(candidates)

    def _jobs_of(self, member: Member, start: int, first: Protein) -> Iterator[tuple[list[int], _Job]]:
        result = analyse(first, self._reference, self._options, series=True)
        copies = cast(tuple[Analysis, ...], (result, *result.copies))
        scorers = tuple(FrameScorer.of(each.a, each.b, each.pairing, each.surroundings) for each in copies)
        run = self._families.add_run(first, result)
        if result.copies:
            self.with_copies += 1
        if not result.unrelated:
            self.coverages.append((first.name, min(result.coverage_a, result.coverage_b)))
        if self._on_paired:
            index_a = np.concatenate([each.pairing.index_a for each in copies])
            index_b = np.concatenate([each.pairing.index_b for each in copies])
            self._on_paired(start, result.a, index_a, index_b)

        ca_atoms = scorers[0].backbone_atoms[:, 1]
        count = len(member.names) if isinstance(member, Trajectory) else 1
        size = max(ATOMS_PER_JOB // len(result.a.heavy.xyz), 1)
        for index in range(0, count, size):
            read = list(self._read(member, result, start, range(index, min(index + size, count))))
            if not read:
                continue
            numbers, frames, positions = map(list, zip(*read, strict=True))
            in_means = []
            for number, frame, xyz in read:
                run.add(number, xyz[ca_atoms])
                in_means.append(self._counts_in_means(frame.name if count > 1 else first.name, xyz))
            yield numbers, _Job(scorers, frames, np.array(positions), in_means, len(self._reference))

    def _read(
        self, member: Member, result: Analysis, start: int, indices: range
    ) -> Iterator[tuple[int, Frame, Floats]]:
        """Of each frame that can be read: its number, its name and time, and its heavy atoms' positions."""
        if not isinstance(member, Trajectory):
            yield start, Frame(member[0]), result.a.heavy.xyz
            return
        for index in indices:
            try:
                xyz = member.coordinates(index).take(result.a.heavy.row, axis=0)
                yield start + index, Frame(member.names[index], time=member.time(index)), xyz
            except MeloError as error:
                self.failed[start + index] = Frame(member.names[index], error=str(error))

    def _counts_in_means(self, name: str, xyz: Floats) -> bool:
        """The reference among its own frames would only dilute them. Files can share a name, but no first atom."""
        is_reference = name == self._reference.name and np.allclose(xyz[0], self._reference.heavy.xyz[0], atol=0.01)
        return self._count == 1 or not is_reference

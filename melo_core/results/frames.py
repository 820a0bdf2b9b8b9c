"""The scores of many frames against one reference: paired once, streamed, and on every core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from .. import scores
from ..api import Comparison, Series, compare
from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import dot
from ..base.options import Options
from ..clusters import fit_all, moved
from ..dssp import DsspLayout, DsspTable, area_method, describe
from ..model.series import Frame
from ..pairing import choose_context
from ..report.headline import MUCH_UNPAIRED
from ..report.words import counted
from ..structure import Protein
from ..structure.members import Member, candidates_of, first_readable
from ..structure.trajectory import Trajectory
from .families import Families

Tag = TypeVar("Tag")
OnPaired = Callable[[int, Protein, Ints, Ints], None]

SCORING_SHARE = 0.9  # of the progress bar
ATOMS_PER_JOB = 50_000  # over all frames of one job: a third of a second
LEAST_PARALLEL_ATOMS = 500_000  # over all frames; fewer are scored before the workers would have started
JOBS_PER_WORKER = 2  # that wait or run, which bounds the memory
IDLE_SECONDS = 60  # after which a worker ends, also one whose parent was killed
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True, eq=False)
class Plan:
    """All that scoring one pairing needs, apart from the frame's coordinates."""

    layout: DsspLayout
    backbone_atoms: Ints  # (residues, 4) heavy atoms; -1 for a missing one
    index_a: Ints
    index_b: Ints
    table_b: DsspTable
    ca_b: Floats

    @classmethod
    def of(cls, result: Comparison) -> Plan:
        """For frames with the atoms of `result.a`."""
        a, b, pairing = result.a, result.b, result.pairing
        context = choose_context(a, b, pairing, result.options.context)
        in_a, in_b = (np.concatenate([part.residues for part in side]) for side in (pairing.chains_a, pairing.chains_b))
        return cls(
            DsspLayout.of(a, context.a, in_a, context.left_out[0]),
            a.heavy.backbone_index(len(a)),
            pairing.index_a,
            pairing.index_b,
            describe(b, context.b, in_b, context.left_out[1]),
            result.ca_b,
        )

    def score(self, names: Sequence[str], xyz: Floats) -> tuple[list[Frame], Floats]:
        """From (frames, heavy atoms, 3) positions: the scores, and (frames, 2, pairs) residue-wise SPS and c_i."""
        count, residues = len(xyz), len(self.backbone_atoms)
        areas = np.array([self.layout.areas(frame, quick=count > 1) for frame in xyz])
        backbones = xyz.take(self.backbone_atoms, axis=1)  # the layout passes over residues with a missing atom
        index_a, index_b = (self.index_a + residues * np.arange(count)[:, None]).ravel(), np.tile(self.index_b, count)
        local = scores.local_change(self.layout.table(backbones, areas), self.table_b, index_a, index_b)
        terms = np.array([local.vss_term, local.unwrapped_term]).reshape(2, count, -1).swapaxes(0, 1)
        ca = backbones[:, self.index_a, 1]
        residue_sps = np.array([scores.residue_sps(frame, self.ca_b) for frame in ca])
        offsets = moved(ca, fit_all(ca, self.ca_b, np.arange(len(self.ca_b)))) - self.ca_b
        rmsd = np.sqrt(dot(offsets, offsets).mean(axis=1)).tolist()
        frames = list(map(_frame, names, residue_sps, terms, rmsd))
        return frames, np.stack([residue_sps, local.c.reshape(count, -1)], axis=1)


def _frame(name: str, residue_sps: Floats, vss_terms: Floats, rmsd: float) -> Frame:
    sps, known = scores.rescale_score(residue_sps.mean()), vss_terms[:, ~np.isnan(vss_terms[0])]
    if not known.size:
        return Frame(name, sps, None, sps, None, rmsd)
    vss, unwrapped = map(scores.rescale_score, known.mean(axis=1))
    return Frame(name, max(sps, vss), vss, sps, unwrapped, rmsd, scores.quadrant(vss, sps))


@dataclass(frozen=True, eq=False)
class Job:
    """Some frames of one topology. The first plan gives their scores; further copies count in the means."""

    plans: tuple[Plan, ...]
    names: Sequence[str]
    xyz: Floats  # (frames, heavy atoms, 3)
    in_means: Sequence[bool]
    residues: int  # of the reference

    def __call__(self) -> tuple[list[Frame], Floats]:
        """The frames, and (2, 2, residues) sums and counts of residue-wise SPS and c_i."""
        frames, totals = list[Frame](), np.zeros((2, 2, self.residues))
        for plan in self.plans:
            scored, values = plan.score(self.names, self.xyz)
            frames, kept = frames or scored, values[list(self.in_means)]
            totals[:, :, plan.index_b] += np.nansum(kept, axis=0), np.isfinite(kept).sum(axis=0)
        return frames, totals


class Scorer:
    """Streams the members: pairs each topology, hands its Cα atoms to its family, and has the frames scored."""

    def __init__(
        self, reference: Protein, options: Options, families: Families, count: int, on_paired: OnPaired | None
    ) -> None:
        self._reference, self._options, self._families, self._on_paired = reference, options, families, on_paired
        self._count, self._with_copies, self._partial = count, 0, list[str]()
        self._frames: dict[int, Frame] = {}
        self._times: dict[int, float | None] = {}

    def run(self, members: Sequence[Member], workers: int | None) -> Series:
        """A series that holds only the scores."""
        totals = np.zeros((2, 2, len(self._reference)))
        atoms = self._count * len(self._reference.heavy.xyz)
        with closing(_run_jobs(self._jobs(members), atoms, workers)) as results:
            for numbers, (frames, sums) in results:
                for number, frame in zip(numbers, frames, strict=True):
                    self._frames[number] = replace(frame, time=self._times.get(number))
                totals += sums
                progress.step(f"Comparing {frames[-1].name}", SCORING_SHARE * len(self._frames) / self._count)
        ordered = tuple(self._frames[number] for number in range(self._count))
        if all(frame.error for frame in ordered):
            raise MeloError(ordered[0].error)
        mean_sps, mean_c = totals[0] / np.where(totals[1] > 0, totals[1], np.nan)
        return Series(
            self._reference.name, ordered, {"mean_sps": mean_sps, "mean_c": mean_c}, notes=tuple(self._notes(members))
        )

    def _notes(self, members: Sequence[Member]) -> Iterator[str]:
        yield from dict.fromkeys(note for each in members if isinstance(each, Trajectory) for note in each.notes)
        if self._partial:
            names = self._partial[0]
            if len(self._partial) > 1:
                names += f" and {len(self._partial) - 1:,} more"
            yield (
                f"Between the reference and {names}, {MUCH_UNPAIRED:.0%} or more of the residues have no partner, "
                "and count for nothing."
            )
        if self._with_copies:
            yield f"Independent copies were found in {counted(self._with_copies, 'structure')}; one stands for each."

    def _jobs(self, members: Sequence[Member]) -> Iterator[tuple[list[int], Job]]:
        start = 0
        for member in members:
            candidates = candidates_of(member)
            try:
                yield from self._jobs_of(member, start, first_readable(candidates))
            except MeloError as error:
                for number, (name, _) in enumerate(candidates, start):
                    self._frames[number] = Frame(name, error=str(error))
            start += len(candidates)

    def _jobs_of(self, member: Member, start: int, first: Protein) -> Iterator[tuple[list[int], Job]]:
        result = compare(first, self._reference, **self._options.to_dict(), series=True)
        parts = (result, *result.copies)
        plans, placement = tuple(map(Plan.of, parts)), self._families.place(first, result)
        self._with_copies += bool(result.copies)
        if min(result.coverage_a, result.coverage_b) <= 1 - MUCH_UNPAIRED and not result.unrelated:
            self._partial.append(first.name)
        if self._on_paired:
            pairs = np.concatenate([(part.pairing.index_a, part.pairing.index_b) for part in parts], axis=1)
            self._on_paired(start, result.a, *pairs)

        names = member.names if isinstance(member, Trajectory) else [member[0]]
        size = max(ATOMS_PER_JOB // len(result.a.heavy.xyz), 1)
        for chunk in range(0, len(names), size):
            read: dict[int, Floats] = {}
            for index in range(chunk, min(chunk + size, len(names))):
                try:
                    read[index] = self._heavy_atoms(member, index, result.a, start)
                except MeloError as error:
                    self._frames[start + index] = Frame(names[index], error=str(error))
                    continue
                placement.add(start + index, read[index][plans[0].backbone_atoms[:, 1]])
            if read:
                # The reference among its own frames would only dilute the means.
                in_means = [
                    self._count == 1 or not self._is_reference(names[index] if len(names) > 1 else first.name, xyz)
                    for index, xyz in read.items()
                ]
                job = Job(
                    plans, [names[index] for index in read], np.array([*read.values()]), in_means, len(self._reference)
                )
                yield [start + index for index in read], job

    def _is_reference(self, name: str, xyz: Floats) -> bool:
        """Files in different folders can share a name, and the first atom then tells them apart."""
        return name == self._reference.name and np.allclose(xyz[0], self._reference.heavy.xyz[0], atol=0.01)

    def _heavy_atoms(self, member: Member, index: int, paired: Protein, start: int) -> Floats:
        if not isinstance(member, Trajectory):
            return paired.heavy.xyz
        xyz = member.coordinates(index)
        self._times[start + index] = member.time(index)
        return xyz.take(paired.heavy.row, axis=0)


def _run_jobs(
    jobs: Iterable[tuple[Tag, Job]], atoms: int, workers: int | None
) -> Generator[tuple[Tag, tuple[list[Frame], Floats]], None, None]:
    """Each job's result, in order. `atoms` is about the number in all frames, and `workers` None for every core."""
    is_worth_it = atoms >= LEAST_PARALLEL_ATOMS if workers is None else workers > 1
    # Inside a viewer there is no loky, and its function for areas cannot go to another process.
    if is_worth_it and area_method() != "viewer" and find_spec("loky"):
        import loky

        if (workers := workers or loky.cpu_count()) > 1:
            yield from _in_processes(loky, jobs, workers)
            return
    for tag, job in jobs:
        yield tag, job()


def _in_processes(loky: Any, jobs: Iterable[tuple[Tag, Job]], workers: int) -> Iterator[tuple[Tag, Any]]:
    pool = loky.ProcessPoolExecutor(workers, timeout=IDLE_SECONDS, env=ONE_THREAD)
    waiting: deque[tuple[Tag, Any]] = deque()
    try:
        for tag, job in jobs:
            waiting.append((tag, pool.submit(job)))
            if len(waiting) > JOBS_PER_WORKER * workers:
                tag, future = waiting.popleft()
                yield tag, future.result()
        for tag, future in waiting:
            yield tag, future.result()
    except loky.BrokenProcessPool:
        raise MeloError("A worker process was killed, perhaps for want of memory; try fewer --jobs.") from None
    finally:
        pool.shutdown(kill_workers=True)

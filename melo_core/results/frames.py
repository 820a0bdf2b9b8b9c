"""The scores of many frames against one reference: paired once, streamed, and on every core."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from .. import scores
from ..arrays import Floats, Ints
from ..clusters import fit_all, moved
from ..dssp import DsspLayout, DsspTable, area_method, describe
from ..errors import MeloError
from ..geometry import dot
from ..pairing import choose_context
from .comparison import Comparison
from .series import Frame

Tag = TypeVar("Tag")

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
        numbered = replace(a.heavy, xyz=np.arange(len(a.heavy.xyz))[:, None]).backbone(len(a))[..., 0]
        atoms, layout = np.nan_to_num(numbered, nan=-1).astype(int), DsspLayout.of(a, context.a, in_a)
        return cls(layout, atoms, pairing.index_a, pairing.index_b, describe(b, context.b, in_b), result.ca_b)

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
    quadrant = (("Q1", "Q2"), ("Q4", "Q3"))[vss >= scores.THRESHOLD][sps >= scores.THRESHOLD]
    return Frame(name, max(sps, vss), vss, sps, unwrapped, rmsd, quadrant)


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
            frames, counted = frames or scored, values[list(self.in_means)]
            totals[:, :, plan.index_b] += np.nansum(counted, axis=0), np.isfinite(counted).sum(axis=0)
        return frames, totals


def run_jobs(
    jobs: Iterable[tuple[Tag, Job]], atoms: int, workers: int | None
) -> Iterator[tuple[Tag, tuple[list[Frame], Floats]]]:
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

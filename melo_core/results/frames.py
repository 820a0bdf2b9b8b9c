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
from ..dssp import DsspLayout, DsspTable, area_method, describe
from ..errors import MeloError
from ..geometry import rmsd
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

    def score(self, name: str, xyz: Floats) -> tuple[Frame, Floats]:
        """From the positions of the heavy atoms: the scores, and (2, pairs) residue-wise SPS and c_i."""
        backbone = xyz.take(self.backbone_atoms, axis=0)  # the layout passes over residues with a missing atom
        table = self.layout.table(backbone, self.layout.areas(xyz))
        local, ca = scores.local_change(table, self.table_b, self.index_a, self.index_b), backbone[self.index_a, 1]
        residue_sps = scores.residue_sps(ca, self.ca_b)
        sps, known = scores.rescale_score(residue_sps.mean()), ~np.isnan(local.vss_term)
        frame = Frame(name, sps, None, sps, None, rmsd(ca, self.ca_b))
        if known.any():
            vss, unwrapped = (
                scores.rescale_score(np.nanmean(terms)) for terms in (local.vss_term, local.unwrapped_term)
            )
            quadrant = (("Q1", "Q2"), ("Q4", "Q3"))[vss >= scores.THRESHOLD][sps >= scores.THRESHOLD]
            frame = Frame(name, max(sps, vss), vss, sps, unwrapped, frame.rmsd, quadrant)
        return frame, np.array([residue_sps, local.c])


@dataclass(frozen=True, eq=False)
class Job:
    """Some frames of one topology. The first plan gives their scores; further copies count in the means."""

    plans: tuple[Plan, ...]
    names: Sequence[str]
    xyz: Sequence[Floats]
    in_means: Sequence[bool]
    residues: int  # of the reference

    def __call__(self) -> tuple[list[Frame], Floats]:
        """The frames, and (2, 2, residues) sums and counts of residue-wise SPS and c_i."""
        frames, totals = [], np.zeros((2, 2, self.residues))
        for name, xyz, counts in zip(self.names, self.xyz, self.in_means, strict=True):
            for plan in self.plans:
                frame, values = plan.score(name, xyz)
                frames += [frame] * (plan is self.plans[0])
                if counts:
                    known = ~np.isnan(values)
                    totals[:, :, plan.index_b] += np.where(known, values, 0), known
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

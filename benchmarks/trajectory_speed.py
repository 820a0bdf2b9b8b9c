"""Frames against MDAnalysis's RMSF and MDTraj's surface area, and how time and memory grow with their number.

The frames are adenylate kinase's transition from MDAnalysisTests, back and forth, with noise.
"""

import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from melo_core import compare_states
from melo_core.dssp import areas_by
from melo_core.dssp.surface import SPHERE_POINTS
from melo_core.examples import ADK_OPEN

from .timing import Row, as_long, duration, faster, in_fresh_process, peak_megabytes

FRAMES = 10_000
NOISE_A = 0.05  # so that no two frames are equal
PEER_FRAMES = 50


@dataclass(frozen=True)
class Run:
    """One `compare_states` in a process of its own: reading, SPS, states and headline."""

    frames: int
    seconds: float  # of CPU per frame
    with_vss: float  # what a frame's VSS adds
    peak_mb: float
    peer_rmsf: float  # MDAnalysis's seconds per frame
    peer_heavy: float  # MDTraj's seconds per frame on the heavy atoms, which are all that MELO measures
    peer_all: float  # and with the hydrogens, as its users run it


def write_trajectory(path: Path, frames: int, seed: int = 0) -> Path:
    import MDAnalysis
    from MDAnalysisTests.datafiles import DCD, PSF

    universe, random = MDAnalysis.Universe(PSF, DCD), np.random.default_rng(seed)
    there = np.array([step.positions.copy() for step in universe.trajectory])
    cycle = np.concatenate([there, there[::-1]])
    with MDAnalysis.Writer(str(path), len(universe.atoms)) as writer:
        for number in range(frames):
            universe.atoms.positions = cycle[number % len(cycle)] + random.normal(0, NOISE_A, there[0].shape)
            writer.write(universe.atoms)
    return path


def align_and_rmsf(path: Path, topology: str) -> float:
    """MDAnalysis's seconds of CPU to superpose the frames on their Cα atoms and find the RMSF, as its guide does."""
    import MDAnalysis
    from MDAnalysis.analysis.align import AlignTraj
    from MDAnalysis.analysis.rms import RMSF

    start, universe = time.process_time(), MDAnalysis.Universe(topology, str(path))
    AlignTraj(universe, universe, select="name CA", in_memory=True).run()
    RMSF(universe.select_atoms("name CA")).run()
    return time.process_time() - start


def run(path: Path, topology: str) -> Run:
    with areas_by("zsasa"):
        compare_states(path, topology=topology, stride=10**9, reference=ADK_OPEN, jobs=1)  # the imports
        start = time.process_time()
        series = compare_states(path, topology=topology, jobs=1)
        seconds = (time.process_time() - start) / len(series.frames)
        start = time.process_time()
        measured = [frame.vss for frame in series.frames[:PEER_FRAMES]]
        with_vss = (time.process_time() - start) / len(measured)
    count, peak_mb = len(series.frames), peak_megabytes()
    return Run(
        count, seconds, with_vss, peak_mb, align_and_rmsf(path, topology) / count, *_peer_seconds(path, topology)
    )


def _peer_seconds(path: Path, topology: str) -> tuple[float, float]:
    import mdtraj

    frames, seconds = next(mdtraj.iterload(str(path), PEER_FRAMES, top=topology)), []
    for atoms in (frames.atom_slice(frames.topology.select("mass > 2")), frames):
        start = time.process_time()
        mdtraj.shrake_rupley(atoms, n_sphere_points=SPHERE_POINTS)
        seconds.append((time.process_time() - start) / len(atoms))
    return seconds[0], seconds[1]


def measure() -> list[Run]:
    """A run of a tenth of the frames, and one of all."""
    from MDAnalysisTests.datafiles import PSF

    runs = []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for count in (FRAMES // 10, FRAMES):
            write_trajectory(path := Path(folder, f"adk{count}.xtc"), count)
            runs.append(in_fresh_process(run, path, PSF))
    return runs


def rows(runs: list[Run]) -> list[Row]:
    few, many = runs
    growth = many.seconds / few.seconds
    return [
        as_long("A frame of adenylate kinase, states included", many.seconds, "MDAnalysis's RMSF", many.peer_rmsf),
        faster("Its VSS", many.with_vss, "MDTraj's area of the heavy atoms", many.peer_heavy),
        faster("Its VSS", many.with_vss, "MDTraj's area of all atoms", many.peer_all),
        Row(
            f"Time per frame, {many.frames:,} frames",
            duration(many.seconds),
            f"{few.frames:,} frames {duration(few.seconds)}",
            f"{growth:.2f}×",
        ),
        Row(f"Memory for {many.frames:,} frames", f"{many.peak_mb:.0f} MB"),
    ]

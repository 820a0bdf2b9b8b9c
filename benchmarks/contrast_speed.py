"""A contrast of runs against MDAnalysis's superposition and RMSF, and its contacts against mdciao's."""

import json
import subprocess
import tempfile
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from melo_core import contrast
from melo_core.analysis.groups.frame import MOST_DETAILED
from melo_core.analysis.groups.units import Groups, find_units
from melo_core.analysis.shares import CONTACT_A, NEIGHBOURS, find_details
from melo_core.base.options import Options

from .timing import Row, as_long, faster, in_fresh_process, peak_megabytes, python_with, seconds_of
from .trajectory_speed import align_and_rmsf, write_trajectory

FRAMES, MANY_FRAMES = 5_000, 100_000  # a side
MDCIAO = """
import json, sys, time, mdciao, mdtraj
run = mdtraj.load(sys.argv[1], top=sys.argv[2])
start = time.process_time()
group = mdciao.cli.interface(
    run, fragments="chains", interface_selection_1=[0], interface_selection_2=[0], self_interface=True,
    ctc_cutoff_Ang=float(sys.argv[3]), n_nearest=int(sys.argv[4]), ctc_control=1.0, min_freq=0, figures=False,
    no_disk=True, n_jobs=1, pbc=False, progressbar=False,
)
shares = group.frequency_per_contact(float(sys.argv[3]))
print(json.dumps([time.process_time() - start, group.res_idxs_pairs.tolist(), shares.tolist()]))
"""


def whole_contrast(paths: list[Path], topology: str) -> tuple[float, float]:
    """Its seconds of CPU, and the peak memory."""
    contrast(*paths, topology=topology, stride=10**9)  # the imports
    start = time.process_time()
    contrast(*paths, topology=topology)
    return time.process_time() - start, peak_megabytes()


def contacts(paths: list[Path], topology: str) -> list[Row]:
    """MELO's time includes the frames' secondary structure and rotamers, and reading them."""
    arguments = [paths[0], topology, str(CONTACT_A), str(NEIGHBOURS)]
    printed = subprocess.check_output([python_with("mdciao", "mdciao==1.1.0"), "-c", MDCIAO, *arguments], text=True)
    peer, pairs, shares = json.loads(printed.splitlines()[-1])
    theirs = {frozenset(pair): share for pair, share in zip(pairs, shares, strict=True)}
    with ExitStack() as cleanup:
        groups = Groups(find_units([[path] for path in paths], (topology, topology), cleanup), ("a", "b"), Options())
        seconds = seconds_of(lambda: find_details(groups.ensemble, groups.rows[0], groups.read))
    ours = {
        frozenset(int(label.rpartition(":")[2]) - 1 for label in (row.residue, row.what)): row.first
        for row in contrast(*paths, topology=topology).contacts
        if row.first
    }
    apart = np.array([abs(ours.get(pair, 0) - theirs.get(pair, 0)) for pair in {*ours, *theirs}])
    agreement = f"{np.sum(apart < 1e-6):,} are equal"
    return [
        faster(f"Contact frequencies in {MOST_DETAILED} frames", seconds, "mdciao", peer),
        Row(f"The frequencies of {len(apart):,} contacts", "", "mdciao", agreement),
    ]


def measure() -> list[Row]:
    from MDAnalysisTests.datafiles import PSF

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")

        def two_runs(frames: int) -> list[Path]:
            return [write_trajectory(Path(folder, f"run{seed}.xtc"), frames, seed) for seed in (0, 1)]

        rows = contacts(two_runs(MOST_DETAILED), PSF)
        paths = two_runs(FRAMES)
        seconds, _ = in_fresh_process(whole_contrast, paths, PSF)
        peer = sum(align_and_rmsf(path, PSF) for path in paths)
        many_seconds, megabytes = in_fresh_process(whole_contrast, two_runs(MANY_FRAMES), PSF)
    return [
        as_long(f"A whole contrast of {FRAMES:,} frames a side", seconds, "MDAnalysis's `AlignTraj` and `RMSF`", peer),
        Row(f"The same of {MANY_FRAMES:,} frames a side", f"{many_seconds:.0f} s, {megabytes:,.0f} MB", "", ""),
        *rows,
    ]

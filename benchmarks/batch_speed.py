"""Speed and memory of `melo batch`, all against all, on structures of 200 residues.

The whole command is timed, with start-up, reading and writing, in CPU seconds of all its processes.
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.structure.names import STANDARD_NAMES

from . import markdown
from .scoring_speed import Files, run_melopro
from .shared import domains
from .timing import Row

RESIDUES = 200
LID = range(118, 161)
STRUCTURES = 256  # in the largest run
JOBS = 2
# Kinds of pairs, by the share of each structure's residues that gets a random name.
MUTATED = {"conformers": 0.0, "point mutants": 0.005, "homologues": 0.2}

_METERED = """
import json, resource, sys
from melo_core.cli import main
status = main(sys.argv[1:])
own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
cpu = own.ru_utime + own.ru_stime + workers.ru_utime + workers.ru_stime
print(json.dumps({"cpu_seconds": cpu, "own_mb": own.ru_maxrss / 1024, "worker_mb": workers.ru_maxrss / 1024}))
sys.exit(status)
"""


def write_structures(folder: Path, count: int, mutated: float) -> list[str]:
    """Adenylate kinase cut to 200 residues, open and closed in turn, each with its lid at another angle."""
    random = np.random.default_rng(0)
    templates = [
        [line for line in path.read_text().splitlines() if line.startswith("ATOM") and int(line[22:26]) <= RESIDUES]
        for path in (ADK_OPEN, ADK_CLOSED)
    ]
    for number in range(count):
        (folder / f"s{number}.pdb").write_text(_variant(templates[number % 2], mutated, random))
    return [f"s{number}" for number in range(count)]


def _variant(lines: list[str], mutated: float, random: np.random.Generator) -> str:
    residue = np.array([int(line[22:26]) for line in lines])
    xyz = np.array([[float(line[start : start + 8]) for start in (30, 38, 46)] for line in lines])
    lid = np.flatnonzero(np.isin(residue, LID))
    hinge, axis = xyz[lid[0]].copy(), xyz[lid[-1]] - xyz[lid[0]]
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * random.uniform(-0.15, 0.15))
    xyz[lid] = turn.apply(xyz[lid] - hinge) + hinge
    names = sorted(STANDARD_NAMES.values())
    renamed = {number: random.choice(names) for number in range(1, RESIDUES + 1) if random.random() < mutated}
    atoms = (
        f"{line[:17]}{renamed.get(number, line[17:20])}{line[20:30]}{x:8.3f}{y:8.3f}{z:8.3f}{line[54:]}\n"
        for line, number, (x, y, z) in zip(lines, residue.tolist(), xyz.tolist(), strict=True)
    )
    return "".join(atoms) + "END\n"


def write_domains(folder: Path, count: int) -> list[str]:
    """Real Cα traces of about 200 residues, each of another fold."""
    near = sorted(domains().values(), key=lambda domain: abs(len(domain.ca) - RESIDUES))
    chosen = [next(d for d in near if d.fold == fold) for fold in list(dict.fromkeys(d.fold for d in near))[:count]]
    for number, domain in enumerate(chosen):
        atoms = (
            f"ATOM  {n:5d}  CA  {name} A{n:4d}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00\n"
            for n, (name, (x, y, z)) in enumerate(zip(domain.residue_names, domain.ca, strict=True), start=1)
        )
        (folder / f"d{number}.pdb").write_text("".join(atoms) + "END\n")
    return [f"d{number}" for number in range(len(chosen))]


def run_batch(folder: Path, pairs: list[tuple[str, str]], table: str, *flags: str) -> dict[str, float]:
    """Run the command, and return what it cost."""
    listing = folder / "list.csv"
    listing.write_text("protein1,protein2\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    arguments = ["batch", listing, "--structures", folder, "--out", folder / table, "--jobs", JOBS, *flags]
    return {"pairs": len(pairs), **metered(*arguments)}


def metered(*arguments: object) -> dict[str, float]:
    """What a command of melo costs."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _METERED, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1]) | {"seconds": time.perf_counter() - start}


def measure(melopro: Path) -> tuple[list[Row], str]:
    """A run with one pair for each two structures reads them all, so the difference is what the pairs cost."""
    rows, runs = [], {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, mutated in MUTATED.items():
            names = write_structures(folder, STRUCTURES // (4 if kind == "homologues" else 1), mutated)
            pairs = list(combinations(names, 2))
            neighbours = list(zip(names[::2], names[1::2], strict=True))
            few, many = run_batch(folder, neighbours, f"few {kind}.csv"), run_batch(folder, pairs, f"{kind}.csv")
            rate = (many["pairs"] - few["pairs"]) / (many["cpu_seconds"] - few["cpu_seconds"])
            theirs = 1 / run_melopro(melopro, Files(folder / "s0.pdb", folder / "s1.pdb", "A"))
            rows.append(
                Row(
                    f"`melo batch`, {kind}",
                    f"{rate:,.0f} pairs/s per core",
                    f"melopro {theirs:.1f}",
                    f"{rate / theirs:,.0f}× faster",
                )
            )
            runs[kind.capitalize()] = many
        pairs = list(combinations(write_structures(folder, STRUCTURES // 6, 0), 2))
        for flag in ("classic", "mammoth", "segments", "findings"):
            runs[f"Conformers with `--{flag}`"] = run_batch(folder, pairs, f"{flag}.csv", f"--{flag}")
        pairs = list(combinations(write_domains(folder, STRUCTURES // 16), 2))
        runs["Different folds, paired by TM-align"] = run_batch(folder, pairs, "folds.csv")
    cells = [
        [name, f"{run['pairs']:,}", f"{run['pairs'] / run['cpu_seconds']:,.0f}", f"{run['worker_mb']:.0f} MB"]
        for name, run in runs.items()
    ]
    return rows, markdown.table(["With start-up and reading", "Pairs", "A second per core", "A worker's memory"], cells)

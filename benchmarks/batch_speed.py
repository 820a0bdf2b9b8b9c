"""Speed and memory of `melo batch`, all against all, on structures of 200 residues.

The whole command is timed, with start-up, reading and writing, in CPU seconds of all its processes.
"""

import json
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.structure.names import STANDARD_NAMES

from . import markdown
from .shared import domains
from .timing import Row

RESIDUES = 200
LID = range(118, 161)
STRUCTURES = 320  # in the largest run
JOBS = 2
# Kinds of pairs, by the share of each structure's residues that gets a random name.
MUTATED = {"conformers": 0.0, "homologues": 0.2}

_METERED = """
import json, resource, sys
from melo_core.cli import main
status = main(sys.argv[1:])
own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
cpu = own.ru_utime + own.ru_stime + workers.ru_utime + workers.ru_stime
print(json.dumps({"cpu_seconds": cpu, "worker_mb": workers.ru_maxrss / 1024}))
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
    done = subprocess.run([sys.executable, "-c", _METERED, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    cost = json.loads(done.stdout.splitlines()[-1])
    rate = len(pairs) / cost["cpu_seconds"]
    return {"pairs": len(pairs), **cost, "pairs_per_core_second": rate}


def measure() -> tuple[list[Row], str]:
    runs = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def all_against_all(kind: str, count: int) -> list[tuple[str, str]]:
            return list(combinations(write_structures(folder, count, MUTATED[kind]), 2))

        pairs = all_against_all("conformers", STRUCTURES)
        few = run_batch(folder, pairs[::10], "tenth.csv")
        many = runs["Conformers of one sequence"] = run_batch(folder, pairs, "all.csv")
        pairs = all_against_all("conformers", STRUCTURES // 5)
        for flag in ("classic", "mammoth", "segments", "findings"):
            runs[f"The same with `--{flag}`"] = run_batch(folder, pairs, f"{flag}.csv", f"--{flag}")
        pairs = all_against_all("homologues", STRUCTURES // 4)
        runs["Homologues, each pair with its own alignment"] = run_batch(folder, pairs, "homologues.csv")
        pairs = list(combinations(write_domains(folder, STRUCTURES // 16), 2))
        runs["Different folds, paired by TM-align"] = run_batch(folder, pairs, "folds.csv")
    rate, growth = many["pairs_per_core_second"], many["worker_mb"] / few["worker_mb"]
    rows = [
        Row("`melo batch`, conformers", f"{rate:,.0f} pairs/s per core"),
        Row(
            "`melo batch`: a worker's memory",
            f"{many['worker_mb']:.0f} MB",
            f"a tenth of the pairs {few['worker_mb']:.0f} MB",
            f"{growth:.2f}× the memory",
        ),
    ]
    cells = [[name, f"{run['pairs']:,}", f"{run['pairs_per_core_second']:,.0f}"] for name, run in runs.items()]
    return rows, markdown.table(["Pairs", "Measured on", "Pairs a second per core"], cells)

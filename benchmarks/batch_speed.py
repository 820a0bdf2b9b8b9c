"""Speed and memory of `melo batch`, all against all, on structures of 200 residues.

Run `python -m benchmarks.batch_speed`. It times the whole command, with start-up, reading and writing, in CPU
seconds of all its processes, so that other load on the machine matters little. It needs Linux or macOS.
"""

import argparse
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

from . import folds

RESIDUES = 200
LID = range(118, 161)
TARGET_RATE = 200  # pairs a second per core
SCREEN = 2_000_000  # pairs
JOBS = 2
# Kinds of pairs, by the share of each structure's residues that gets a random name.
MUTATED = {"conformers": 0.0, "homologues": 0.2, "distant": 1.0}

# On Linux a process inherits its parent's ru_maxrss, so the command reads its own peak from /proc.
_METERED = """
import json, pathlib, re, resource, sys
from melo_core.cli import main
status = main(sys.argv[1:])
own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
unit = 2**20 if sys.platform == "darwin" else 2**10
proc = pathlib.Path("/proc/self/status")
peak = int(re.search(r"VmHWM:\\s*(\\d+)", proc.read_text())[1]) if proc.exists() else own.ru_maxrss
cpu = own.ru_utime + own.ru_stime + workers.ru_utime + workers.ru_stime
print(json.dumps({"cpu_seconds": cpu, "command_mb": peak / unit, "worker_mb": workers.ru_maxrss / unit}))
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
    near = sorted(folds.domains().values(), key=lambda domain: abs(len(domain.ca) - RESIDUES))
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
    return {"pairs": len(pairs), **cost, "pairs_per_core_second": rate, "screen_core_hours": SCREEN / rate / 3600}


def measure(structures: int = 320) -> dict:
    """The cost of each run by name; and the rate and the growth of peak memory that the targets are about."""
    runs = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def all_against_all(kind: str, count: int) -> list[tuple[str, str]]:
            return list(combinations(write_structures(folder, max(count, 2), MUTATED[kind]), 2))

        pairs = all_against_all("conformers", structures)
        runs["conformers, a tenth"] = run_batch(folder, pairs[::10], "tenth.csv")
        runs["conformers"] = run_batch(folder, pairs, "all.csv")
        resumed = run_batch(folder, pairs, "all.csv")
        for flag in ("--classic", "--mammoth", "--segments"):
            runs[f"conformers {flag}"] = run_batch(
                folder, all_against_all("conformers", structures // 4), f"{flag[2:]}.csv", flag
            )
        runs["homologues"] = run_batch(folder, all_against_all("homologues", structures // 2), "homologues.csv")
        runs["distant"] = run_batch(folder, all_against_all("distant", structures // 10), "distant.csv")
        if folds.FOLDS.is_dir():
            domains = write_domains(folder, max(structures // 10, 2))
            runs["different folds"] = run_batch(folder, list(combinations(domains, 2)), "folds.csv")
    few, many = runs["conformers, a tenth"], runs["conformers"]
    return {
        "runs": runs,
        "resume": {key: resumed[key] for key in ("pairs", "cpu_seconds", "command_mb")},
        "pairs_per_core_second": many["pairs_per_core_second"],
        "target": TARGET_RATE,
        "memory_ratio": max(many[peak] / few[peak] for peak in ("command_mb", "worker_mb")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--structures", type=int, default=320, metavar="N", help="in the largest run (default: 320)")
    result = measure(parser.parse_args().structures)
    print(f"{'':22}   pairs  pairs/s/core  core-hours for 2M  command MB  worker MB")
    for name, run in result["runs"].items():
        row = "{pairs:8,}{pairs_per_core_second:14.0f}{screen_core_hours:19.1f}{command_mb:12.0f}{worker_mb:11.0f}"
        print(f"{name:22}{row.format(**run)}")
    print("Resuming {pairs:,} rows: {cpu_seconds:.1f} CPU seconds, {command_mb:.0f} MB".format(**result["resume"]))
    print(
        "{pairs_per_core_second:.0f} pairs a second per core (target {target}); "
        "{memory_ratio:.2f} times the peak memory at ten times the pairs".format(**result)
    )


if __name__ == "__main__":
    main()

"""Memory and growth of time for large complexes. `python -m benchmarks.large_complex A B` measures one pair."""

import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from melo_core import compare, read
from melo_core.plots.figures import comparison_figure
from melo_core.plots.style import PRINT_DPI

from . import markdown
from .timing import Row, cpu_seconds, duration

COPIES = (12, 24, 47, 94)  # of 214 residues
ENTRIES = ("4ake", "1ake")
SPACING = (41.0, 35.0, 0.0)  # Å; neighbours share contacts in both conformations, and so count as one complex
JITTER = 0.1  # Å; no two copies of a deposited complex are exactly alike
RUNS = 2
MEMORY_TARGET = 1000  # MB
GROWTH_TARGET = 2  # power of the size

Run = dict[str, float]

_CIF_COLUMNS = (
    "id type_symbol label_atom_id label_alt_id label_comp_id auth_seq_id label_asym_id "
    "Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv"
)
_CIF_HEADER = "data_complex\nloop_\n" + "".join(f"_atom_site.{column}\n" for column in _CIF_COLUMNS.split())


def write_complexes(sources: list[Path], copies: int, folder: Path) -> list[Path]:
    """Two mmCIF files, each with copies of its source's first chain on the same flat lattice."""
    mobile, target = (read(source, "A") for source in sources)
    fit = compare(mobile, target).superposition
    side = int(np.ceil(np.sqrt(copies)))
    places = np.array(list(np.ndindex(side, side, 1))[:copies]) * SPACING
    random = np.random.default_rng(0)
    paths = []
    for protein, xyz in ((mobile, fit.apply(mobile.atoms.xyz)), (target, target.atoms.xyz)):
        atoms = protein.atoms
        (kept,) = np.nonzero((protein.residue_of_atom >= 0) & (atoms.chain == "A"))
        names = [f"{atoms.name[k]} {atoms.altloc[k] or '.'} {atoms.residue_name[k]} {atoms.number[k]}" for k in kept]
        lines = [
            f"{atoms.element[k]} {name} C{copy} {x:.3f} {y:.3f} {z:.3f}"
            for copy, place in enumerate(places)
            for k, name, (x, y, z) in zip(kept, names, random.normal(xyz[kept] + place, JITTER), strict=True)
        ]
        paths.append(folder / f"{protein.name}.cif")
        paths[-1].write_text(_CIF_HEADER + "".join(f"{serial} {line} 1 0\n" for serial, line in enumerate(lines, 1)))
    return paths


def analyse(a: str, b: str) -> Run:
    """Everything from the files to the drawn heatmap, and the peak memory of this process."""
    found = {}

    def work() -> None:
        result = compare(read(a), read(b)).finish()
        comparison_figure(result, "shift_map").savefig(io.BytesIO(), format="png", dpi=PRINT_DPI)
        found["residues"] = result.pairs

    found["seconds"] = cpu_seconds(work)
    # ru_maxrss would include the peak of the process that started this one.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return found | {"megabytes": int(kilobytes) * 1024 / 1e6}


def measure(sources: list[Path]) -> list[Run]:
    """The best of a few fresh processes at each size."""
    best, length = [], compare(*(read(source, "A") for source in sources)).pairs
    for copies in COPIES:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", __name__, *write_complexes(sources, copies, Path(folder))]
            runs = [json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout) for _ in range(RUNS)]
        best.append(min(runs, key=lambda run: run["seconds"]))
        if best[-1]["residues"] != copies * length:
            raise RuntimeError(f"The {copies} copies were not scored as one complex: {best[-1]}")
    return best


def rows(runs: list[Run]) -> list[Row]:
    smaller, largest = runs[-2:]
    # Fixed costs would flatter a fit over all sizes, so the last doubling counts.
    power = np.log(largest["seconds"] / smaller["seconds"]) / np.log(largest["residues"] / smaller["residues"])
    size, peak = f"{largest['residues']:,} residues", largest["megabytes"]
    return [
        Row(
            f"{size} and their heatmap: peak memory",
            f"{peak:.0f} MB",
            "",
            "",
            f"under {MEMORY_TARGET:,} MB",
            peak < MEMORY_TARGET,
        ),
        Row(
            f"{size} and their heatmap: time",
            duration(largest["seconds"]),
            f"half the size {duration(smaller['seconds'])}",
            f"size to the power {power:.2f}",
            f"at most {GROWTH_TARGET}",
            power <= GROWTH_TARGET,
        ),
    ]


def breakdown(runs: list[Run]) -> str:
    cells = [[f"{run['residues']:,}", duration(run["seconds"]), f"{run['megabytes']:.0f} MB"] for run in runs]
    return markdown.table(["Residues", "Time", "Peak memory"], cells, text_columns=0)


if __name__ == "__main__":
    print(json.dumps(analyse(*sys.argv[1:])))

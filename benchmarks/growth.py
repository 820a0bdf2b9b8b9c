"""How time and memory grow: with the size of a complex, with the number of copies, and with the length of a file."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from melo_core import compare, read
from melo_core.examples import ADK_OPEN
from melo_core.plots.figures import comparison_figure
from melo_core.plots.style import PRINT_DPI

from .shared import protein
from .timing import Row, duration, in_fresh_process, peak_megabytes, seconds_of

COMPLEX_SIZES, COPY_COUNTS = (24, 96), (30, 120)  # chains of 214 residues
TOUCHING = (41.0, 35.0, 0.0)  # Å; neighbours share contacts in both conformations, and so count as one complex
APART = (100.0, 100.0, 0.0)  # Å
JITTER = 0.1  # Å; no two copies of a deposited complex are exactly alike
MODELS = 2000

_CIF_COLUMNS = (
    "id type_symbol label_atom_id label_alt_id label_comp_id auth_seq_id label_asym_id "
    "Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv"
)
_CIF_HEADER = "data_complex\nloop_\n" + "".join(f"_atom_site.{column}\n" for column in _CIF_COLUMNS.split())


@dataclass(frozen=True)
class Run:
    """One piece of work in a process of its own."""

    seconds: float
    megabytes: float


def write_lattices(copies: int, spacing: tuple[float, ...], folder: Path) -> list[Path]:
    """Two mmCIF files, with copies of open and of closed adenylate kinase on the same flat lattice."""
    mobile, target = protein("4ake", "A"), protein("1ake", "A")
    fit = compare(mobile, target).superposition
    side = int(np.ceil(np.sqrt(copies)))
    places = np.array(list(np.ndindex(side, side, 1))[:copies]) * spacing
    random = np.random.default_rng(0)
    paths = []
    for each, xyz in ((mobile, fit.apply(mobile.atoms.xyz)), (target, target.atoms.xyz)):
        atoms = each.atoms
        (kept,) = np.nonzero((each.residue_of_atom >= 0) & (atoms.chain == "A"))
        names = [f"{atoms.name[k]} {atoms.altloc[k] or '.'} {atoms.residue_name[k]} {atoms.number[k]}" for k in kept]
        lines = [
            f"{atoms.element[k]} {name} C{copy} {x:.3f} {y:.3f} {z:.3f}"
            for copy, place in enumerate(places)
            for k, name, (x, y, z) in zip(kept, names, random.normal(xyz[kept] + place, JITTER), strict=True)
        ]
        paths.append(folder / f"{each.name}.cif")
        paths[-1].write_text(_CIF_HEADER + "".join(f"{serial} {line} 1 0\n" for serial, line in enumerate(lines, 1)))
    return paths


def analyse(a: Path, b: Path, copies: int, pairs: int) -> Run:
    """From the files to the drawn map. The result must have this many copies, of this many pairs."""

    def work(a: Path, b: Path) -> tuple[int, int]:
        result = compare(read(a), read(b)).finish()
        comparison_figure(result, "shift_map").savefig(io.BytesIO(), format="png", dpi=PRINT_DPI)
        return 1 + len(result.copies), result.pairs

    work(ADK_OPEN, ADK_OPEN)  # the imports
    found = []
    seconds = seconds_of(lambda: found.append(work(a, b)))
    if found != [(copies, pairs)]:
        raise RuntimeError(f"Expected {copies} copies of {pairs} pairs, and found {found}.")
    return Run(seconds, peak_megabytes())


def read_ends(path: Path, count: int) -> Run:
    return Run(seconds_of(lambda: (read(path, model=1), read(path, model=count))), peak_megabytes())


def _series(counts: tuple[int, ...], touching: bool, folder: Path) -> list[Run]:
    length, runs = len(protein("4ake", "A").selected_chains[0]), []
    for count in counts:
        expected = (1, count * length) if touching else (count, length)
        runs.append(
            in_fresh_process(analyse, *write_lattices(count, TOUCHING if touching else APART, folder), *expected)
        )
    return runs


def _growth(work: str, counts: tuple[int, ...], runs: list[Run]) -> Row:
    power = np.log(runs[-1].seconds / runs[0].seconds) / np.log(counts[-1] / counts[0])
    ours = f"{duration(runs[-1].seconds)}, {runs[-1].megabytes:.0f} MB"
    return Row(work, ours, f"a quarter of it {duration(runs[0].seconds)}", f"size to the power {power:.2f}")


def _two_models(folder: Path) -> Row:
    atoms = "".join(line for line in ADK_OPEN.read_text().splitlines(keepends=True) if line.startswith("ATOM"))
    runs = []
    for count in (2, MODELS):
        with (folder / "models.pdb").open("w") as file:
            file.writelines(f"MODEL {number + 1:8}\n{atoms}ENDMDL\n" for number in range(count))
        runs.append(in_fresh_process(read_ends, folder / "models.pdb", count))
    short, long = (f"{duration(run.seconds)}, {run.megabytes:.0f} MB" for run in runs)
    ratio, work = runs[1].megabytes / runs[0].megabytes, f"The first and last of {MODELS:,} models"
    return Row(work, long, f"a file of two {short}", f"{ratio:.2f}× the memory")


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        complexes, copies = _series(COMPLEX_SIZES, True, folder), _series(COPY_COUNTS, False, folder)
        return [
            _growth(f"A complex of {COMPLEX_SIZES[-1]} chains of 214 residues", COMPLEX_SIZES, complexes),
            _growth(f"{COPY_COUNTS[-1]} separate copies", COPY_COUNTS, copies),
            _two_models(folder),
        ]

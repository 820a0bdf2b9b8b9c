"""Our scores beside the paper's and those of other programs: melopro, mkdssp, TMscore and Biotite."""

import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from melo_core import Comparison, Protein
from melo_core.base.arrays import Floats
from melo_core.dssp import describe
from melo_core.scores import THRESHOLD

from .. import markdown
from ..shared import SHARED, ReferencePair, protein, reference_pairs
from ..timing import python_with
from . import threshold

BIOTITE = "1.6.0"
FOLD_PAIRS_PER_KIND = 50
# The paper's AP2 case study, with as many digits as it prints.
PAPER = {
    "2vgl/2xa7 A+B+M+S": {"vss": "0.31", "sps": "0.72", "rmsd": "9.258"},
    "2vgl/2xa7 M": {"vss": "0.384", "sps": "0.732"},
    "2vgl/2xa7 A+B": {"vss": "0.279", "sps": "0.549", "rmsd": "9.77"},
    "2vgl/2xa7 A": {"vss": "0.21", "sps": "0.36", "rmsd": "6.24", "tm_score": "0.74", "lddt": "0.79"},
}
PARTS = dict(zip(PAPER, ("Whole complex", "μ2", "α and β2", "α"), strict=True))
MEASURES = {"vss": "VSS", "sps": "SPS", "rmsd": "RMSD (Å)", "tm_score": "TM-score", "lddt": "lDDT"}


@cache
def _results() -> dict[ReferencePair, Comparison]:
    return {pair: pair.compare() for pair in reference_pairs().values()}


def melo_section(figures: Path) -> str:
    results = _results()
    same_side = sum(
        (result.vss >= THRESHOLD, result.sps >= THRESHOLD) == (pair.vss >= THRESHOLD, pair.sps >= THRESHOLD)
        for pair, result in results.items()
    )
    vss, sps, printed = (
        max(abs(getattr(result, ours) - getattr(pair, theirs)) for pair, result in results.items())
        for ours, theirs in (("vss", "vss"), ("sps", "sps_unrounded"), ("sps", "sps"))
    )
    rows = [
        [pair.name, f"{result.pairs:,}", *(f"{score:.3f}" for score in (result.vss, pair.vss, result.sps, pair.sps))]
        for pair, result in results.items()
    ]
    by_name = {pair.name: result for pair, result in results.items()}

    def cell(name: str, measure: str) -> str:
        ours = format(getattr(by_name[name], measure), ".2f" if measure == "rmsd" else ".3f")
        return f"{ours} ({PAPER[name][measure]})" if measure in PAPER[name] else ours

    paper = [[PARTS[name], *(cell(name, measure) for measure in MEASURES)] for name in PAPER]
    return f"""## VSS and SPS

Can the scores be cited as MELO's? The reference is melopro 0.1.2, the authors' own package, on mkdssp 4.2.2; we run
with `context=object` to match it. **Of {len(results)} comparisons, {same_side} fall in melopro's quadrant. VSS differs
by at most {vss:.3f} and SPS by at most {printed:.3f}.** melopro rounds coordinates to 0.1 Å and we do not; without its
rounding, SPS differs by at most {sps:.3f}. VSS differs most where two programs can place a gap differently.

{markdown.table(["Structures", "Residues", "VSS", "melopro's", "SPS", "melopro's"], rows)}

The paper's own example is the AP2 complex, closed and open (2vgl and 2xa7). Its values are in brackets.

{markdown.table(["Part of AP2", *MEASURES.values()], paper)}

Our two files are trimmed to their common residues, and melopro's VSS on them misses the paper's too. The paper's RMSD
of the whole complex may have dropped outliers, and its lDDT may use all atoms; ours use every Cα and nothing else."""


def _against_mkdssp(entry: str) -> tuple[dict[str, np.ndarray], Floats]:
    """Whether each of our values equals mkdssp's, to the digits that it prints; and the differences in area."""
    with gzip.open(SHARED / "reference" / "dssp" / f"{entry}.dssp.gz", "rt") as text:
        lines = [line for line in list(text)[1:] if line[13] != "!"]
    bonds = np.array([re.findall(r"(-?\d+), ?(-?\d\.\d)", line[38:83]) for line in lines], float)[:, [0, 2, 1, 3]]
    area, tco, *angles = np.genfromtxt([line[34:38] + line[83:115] for line in lines], delimiter=(4, 8, 6, 6, 6, 6)).T
    atoms = protein(entry).atoms
    ours = Protein.from_atoms(replace(atoms, occupancy=np.ones(len(atoms))), entry)  # a tie takes the first location
    found, labels = describe(ours, *[np.arange(len(ours))] * 2), ours.labels.tolist()
    residues = [labels.index(f"{line[11]}:{line[5:11].strip()}") for line in lines]
    rows, own = found.row_of_residue[residues], found.angles
    return {
        "Secondary structure": found.secondary[residues] == [line[16].replace(" ", "-") for line in lines],
        "Hydrogen-bond partners": found.bond_offsets[rows] == bonds[..., 0],
        "Hydrogen-bond energies": abs(found.bond_energies[rows] - bonds[..., 1]) <= 0.0501,
        "Backbone angles": abs(np.array([own.kappa, own.alpha, own.phi, own.psi])[:, rows] - angles).T <= 0.06,
        "TCO": abs(own.tco[rows] - tco) <= 0.0006,
    }, abs(found.area[rows] - area)


def dssp_section(figures: Path) -> str:
    entries = sorted(path.name.split(".")[0] for path in (SHARED / "reference" / "dssp").iterdir())
    matches, areas = zip(*map(_against_mkdssp, entries), strict=True)
    equal = {kind: np.concatenate([each[kind] for each in matches]) for kind in matches[0]}
    rows = [[kind, f"{values.size:,}", f"{np.sum(~values):,}"] for kind, values in equal.items()]
    return f"""## DSSP values

VSS is built from DSSP's description of each residue, which MELO computes itself. Here it is checked against mkdssp
4.2.2 on {len(entries)} entries, to the digits that mkdssp prints. mkdssp was given stripped files: the first model and
the first alternate location, without ligands or hydrogens.

{markdown.table(["Value", "Compared", "Different"], rows)}

Exposed area is sampled on other points than DSSP's, and differs by {np.concatenate(areas).mean():.1f} Å² a residue on
average."""


def run_tmscore(result: Comparison) -> tuple[float, float]:
    """The program's RMSD and TM-score. It pairs residues by number, so both files count the pairs from 1."""
    length = sum(map(len, result.pairing.chains_b))
    with tempfile.TemporaryDirectory() as folder:
        for name, ca in (("a.pdb", result.ca_a), ("b.pdb", result.ca_b)):
            (Path(folder) / name).write_text(_pdb_text(ca))
        command = ["TMscore", "a.pdb", "b.pdb", "-l", str(length)]
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    rmsd = re.search(r"common residues=\s*(\d+\.\d+)", output)
    tm_score = re.search(r"TM-score\s*=\s*([\d.]+)", output)
    if not (rmsd and tm_score):
        raise RuntimeError(f"Cannot find the scores in TMscore's output:\n{output}")
    return float(rmsd[1]), float(tm_score[1])


def _pdb_text(ca: Floats) -> str:
    return "".join(f"ATOM  {n:5}  CA  ALA A{n:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n" for n, (x, y, z) in enumerate(ca, 1))


def run_biotite(results: Sequence[Comparison]) -> list[dict]:
    # -I keeps the script's folder, whose modules could shadow others, off the path.
    command = [python_with("biotite", f"biotite=={BIOTITE}"), "-I", Path(__file__).with_name("biotite_lddt.py")]
    traces = json.dumps([[result.ca_a.tolist(), result.ca_b.tolist()] for result in results])
    return json.loads(subprocess.run(command, input=traces, check=True, stdout=subprocess.PIPE, text=True).stdout)


def side_by_side(results: Sequence[Comparison]) -> tuple[Floats, Floats, float]:
    """Our and their (n, 3) RMSD, TM-score and lDDT, and the largest difference in any residue's lDDT."""
    biotite = run_biotite(results)
    ours = np.array([(result.rmsd, result.tm_score, result.lddt) for result in results])
    theirs = np.column_stack([[run_tmscore(result) for result in results], [found["overall"] for found in biotite]])
    gaps = [r.lddt_by_residue - found["by_residue"] for r, found in zip(results, biotite, strict=True)]
    return ours, theirs, float(np.nanmax(np.abs(np.concatenate(gaps))))


def classic_section(figures: Path) -> str:
    drawn = [pair for kind in threshold.KINDS for pair in threshold.draw(kind, FOLD_PAIRS_PER_KIND)]
    results = [*_results().values(), *(threshold.compared(*pair) for pair in drawn)]
    ours, theirs, by_residue = side_by_side(results)
    rmsd, tm_score, lddt = np.abs(ours - theirs).max(axis=0)
    rows = [
        ["RMSD", "TMscore, which prints three decimals", f"{rmsd:.4f} Å"],
        ["TM-score", "TMscore", f"{tm_score:.4f}"],
        ["lDDT, overall and by residue", f"Biotite {BIOTITE}", f"{max(lddt, by_residue):.4f}"],
    ]
    lower = np.sum(ours[:, 1].round(4) < theirs[:, 1] - 1e-9)
    return f"""## RMSD, TM-score and lDDT

Two other programs were given the Cα atoms of our residue pairs: those of the comparisons above, and of {len(drawn)}
pairs of different proteins.

{markdown.table(["Measure", "Program", "Largest difference"], rows, text_columns=2)}

Both programs search for the highest TM-score, and ours finds a lower one than TMscore in {lower or "none"} of the
pairs."""

"""Our RMSD, TM-score and lDDT beside those of TMscore and Biotite, on the same residue pairs."""

import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from melo_core import Comparison
from melo_core.arrays import Floats
from melo_core.scores import lddt

from .. import markdown
from ..environments import python_with
from ..reference_pairs import reference_pairs
from . import fold_pairs

BIOTITE = "1.6.0"
FOLD_PAIRS_PER_KIND = 50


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
    gaps = [lddt(r.ca_a, r.ca_b)[1] - found["by_residue"] for r, found in zip(results, biotite, strict=True)]
    return ours, theirs, float(np.nanmax(np.abs(np.concatenate(gaps))))


def _signed(difference: float) -> str:
    return f"{difference:+.4f}" if round(difference, 4) else "0"


def section(figures: Path) -> str:
    pairs = reference_pairs()
    groups = {"The pairs above": side_by_side([pair.compare() for pair in pairs.values()])}
    for kind in fold_pairs.KINDS:
        groups[kind] = side_by_side([fold_pairs.compared(*pair) for pair in fold_pairs.draw(kind, FOLD_PAIRS_PER_KIND)])
    ours, theirs, _ = groups["The pairs above"]
    rows = [
        [
            name,
            *(f"{side[row, column]:.{digits}f}" for column, digits in enumerate((3, 4, 4)) for side in (ours, theirs)),
        ]
        for row, name in enumerate(pairs)
    ]
    ranges = [
        [
            name,
            str(len(a)),
            *(f"{_signed(gap.min())} to {_signed(gap.max())}" for gap in (a - b).T),
            f"{by_residue:.4f}",
        ]
        for name, (a, b, by_residue) in groups.items()
    ]
    return f"""## RMSD, TM-score and lDDT

The Zhang group's TMscore program and Biotite {BIOTITE} were given the Cα atoms of our residue pairs, and TMscore
also our normalising length.

{markdown.table(["Structures", "RMSD (Å)", "TMscore's", "TM-score", "TMscore's", "lDDT", "Biotite's"], rows)}

The range of our values minus theirs, here and on harder pairs from the [fold set](#the-threshold). A TM-score is
a maximum over superpositions, which both programs search for, so the higher value is the better one. TMscore
prints RMSD to 0.001 Å.

{markdown.table(["Pairs", "Number", "RMSD (Å)", "TM-score", "lDDT", "lDDT of one residue, at most"], ranges)}"""

"""One comparison: files to scores beside melopro, where the rest of the time goes, MAMMOTH, the morph and mmCIF."""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np

from melo_core import compare, mammoth, read
from melo_core.dssp import areas_by
from melo_core.pairing import sequences

from . import markdown
from .shared import changes_file, fold_pairs, structure
from .timing import Row, as_long, duration, faster, seconds_of

REQUIREMENTS = ("melopro==0.1.2", "pandas<3")
MORPHED = ("Adenylate kinase", "AP2")
ROUNDS = 3  # the programs take turns, so that a change in the machine's load reaches both
OUR_RUNS = 3  # in each round
SCORE_TOLERANCE = 0.02  # melopro rounds coordinates, and may place a gap otherwise
# The library for areas, OMP_NUM_THREADS, and the clock.
WAYS = {
    "With `fast`": ("zsasa", "", time.perf_counter),
    "With `fast`, one core": ("zsasa", "1", time.process_time),
    "With FreeSASA": ("freesasa", "1", time.process_time),
}

# Entries, and the chains that are compared. Those with a chain in their name are from changes/.
PAIRS = {
    "Adenylate kinase": ("4ake", "1ake", "A"),
    "Adenylate kinase, two closed": ("1ake", "2eck", "A"),
    "Glutamine-binding protein, backbone only": ("1ggg", "1wdn", "A"),
    "LAO-binding protein": ("2lao", "1lst", "A"),
    "Triosephosphate isomerase": ("1tim", "7tim", "A"),
    "Haemoglobin": ("4hhb", "1hho", "A,B"),
    "Ketopantoate reductase": ("1ks9", "1yjq", "A"),
    "Saccharopine dehydrogenase": ("3ugkA", "3uh1A", "A"),
    "Maltose-binding protein": ("1omp", "1anf", "A"),
    "Alcohol dehydrogenase": ("1adg", "2ohx", "A"),
    "Citrate synthase": ("1cts", "2cts", "A"),
    "Fascin": ("3p53A", "6i11A", "A"),
    "Lactoferrin": ("1lfh", "1lfg", "A"),
    "Spike, one chain of three": ("6vxx", "6vyb", "B"),
    "AP2": ("2vgl", "2xa7", "A,B,M,S"),
}
# Small proteins with many contacts that change, where findings weigh most.
RICH_IN_CONTACTS = {
    "MEF2B on DNA": ("6byy", "6bz1", "A,B"),
    "Calmodulin": ("1cll", "1cfd", "A"),
    "Myoglobin": ("1mbn", "1mbo", "A"),
}
WITH_LANDMARKS = {"β2-adrenoceptor": ("2rh1A", "3sn6R", ""), "Kinase p38": ("5tcoA", "3gcpA", "")}
IN_DETAIL = ("Adenylate kinase", "Lactoferrin", "AP2")
CHEMISTRY, FINDINGS = "Ligands and contacts", "Findings and landmarks"
STAGES = {
    "DSSP values and VSS": ("vss", "secondary"),
    "SPS": ("sps",),
    "Segments": ("segments",),
    "MAMMOTH": ("chains",),
    "RMSD, TM-score and lDDT": ("rmsd", "tm_score", "lddt"),
    CHEMISTRY: ("bound_ligands", "contacts"),
}


@dataclass(frozen=True)
class Files:
    """Two unpacked files, since melopro reads no gzip, and the chains to compare."""

    a: Path
    b: Path
    chains: str

    def scores(self) -> tuple[float | None, float, int]:
        """VSS, SPS and the number of pairs. Like melopro, count every chain of a file as context."""
        result = compare(read(self.a, self.chains), read(self.b, self.chains), context="object")
        return result.vss, result.sps, result.pairs


def unpacked(name: str, folder: Path) -> Path:
    source = structure(name)
    if not source.exists():
        return Path(shutil.copy(changes_file(name), folder))
    (folder / source.stem).write_bytes(gzip.decompress(source.read_bytes()))
    return folder / source.stem


def all_files(pairs: dict[str, tuple[str, str, str]]) -> Iterator[tuple[str, Files]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, (a, b, chains) in pairs.items():
            yield name, Files(unpacked(a, Path(folder)), unpacked(b, Path(folder)), chains)


def run_melopro(python: Path, files: Files) -> float:
    """The seconds of mkdssp and melopro's scoring. A run that gives other scores than ours is no baseline."""
    script = Path(__file__).with_name("melopro_run.py")
    command = [python, "-I", "-W", "ignore", script, files.a, files.b, files.chains, files.chains]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if not np.allclose([found["vss"], found["sps"]], files.scores()[:2], rtol=0, atol=SCORE_TOLERANCE):
        raise RuntimeError(f"melopro gave {found} for {files}, and we {files.scores()}.")
    return found["mkdssp"] + found["scoring"]


def against_melopro(python: Path) -> tuple[list[Row], str]:
    """`python` is that of melopro's environment. It uses one core, and its CPU time counts."""
    times, cells = {}, []
    for name, files in all_files(PAIRS):
        runs: dict[str, list[float]] = {way: [] for way in ("melopro", *WAYS)}
        for _ in range(ROUNDS):
            runs["melopro"].append(run_melopro(python, files))
            for way, (method, threads, clock) in [*WAYS.items()] * OUR_RUNS:
                with areas_by(method), patch.dict(os.environ, OMP_NUM_THREADS=threads):
                    runs[way].append(seconds_of(files.scores, clock))
        best = times[name] = {way: min(each) for way, each in runs.items()}
        own = [f"{duration(best[way])} ({best['melopro'] / best[way]:.0f}×)" for way in WAYS]
        cells.append([name, "/".join(PAIRS[name][:2]), f"{files.scores()[2]:,}", duration(best["melopro"]), *own])
    rows = []
    for way in WAYS:
        worst = min(times.values(), key=lambda best: best["melopro"] / best[way])
        rows.append(faster(f"{way}, the worst of {len(times)} pairs", worst[way], "melopro", worst["melopro"]))
    return rows, markdown.table(["Protein", "Entries", "Residues", "melopro", *WAYS], cells, text_columns=2)


def _stage_seconds(files: Files) -> dict[str, float]:
    """One comparison with no options, as a viewer needs it for the first picture."""
    sequences.forget()
    marks = {"": time.process_time()}
    a, b = read(files.a, files.chains or None), read(files.b, files.chains or None)
    marks["Reading"] = time.process_time()
    result = compare(a, b)
    marks["Pairing"] = time.process_time()
    for stage, parts in STAGES.items():
        for part in parts:
            getattr(result, part)
        marks[stage] = time.process_time()
    result.finish()
    marks[FINDINGS] = time.process_time()
    return {stage: end - start for (_, start), (stage, end) in pairwise(marks.items())}


def stages() -> tuple[list[Row], str]:
    """Each pair's stages come from one run, the quickest, so that they add up."""
    best, rows = {}, []
    for name, files in all_files(PAIRS | RICH_IN_CONTACTS | WITH_LANDMARKS):
        best[name] = min((_stage_seconds(files) for _ in range(ROUNDS * OUR_RUNS)), key=lambda run: sum(run.values()))
        if name in MORPHED:
            result = compare(read(files.a, files.chains), read(files.b, files.chains)).finish()
            seconds = seconds_of(partial(result.morph, 30))
            rows.append(Row(f"A morph of 30 frames: {name}", duration(seconds)))
    for title, added in (("Findings, ligands and contacts", (CHEMISTRY, FINDINGS)), (FINDINGS, (FINDINGS,))):
        seconds_added = {name: sum(best[name][stage] for stage in added) for name in best}
        rest = {name: sum(best[name].values()) - seconds_added[name] for name in best}
        ranked = sorted(best, key=lambda name: seconds_added[name] / rest[name])
        for which, name in (("worst", ranked[-1]), ("middle", ranked[len(ranked) // 2])):
            work = f"{title}, the {which} of {len(best)} pairs ({name})"
            rows.insert(0, as_long(work, seconds_added[name], "all else", rest[name]))
    # Whole milliseconds, so that the total is the sum of what is printed.
    columns = [{stage: round(1000 * seconds) for stage, seconds in best[name].items()} for name in IN_DETAIL]
    columns = [column | {"**Total**": sum(column.values())} for column in columns]
    cells = [[stage, *(str(column[stage] or "<1") for column in columns)] for stage in columns[0]]
    return rows, markdown.table(["Milliseconds", *IN_DETAIL], cells)


def mmcif() -> Row:
    """The same entry in both formats."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [unpacked(f"1igy.{suffix}.gz", Path(folder)) for suffix in ("cif", "pdb")]
        ours, pdb = np.min([[seconds_of(partial(read, path)) for path in paths] for _ in range(10)], axis=0)
    return Row("Reading an antibody (1igy) from mmCIF", duration(ours), f"as PDB {duration(pdb)}", "")


def against_tm_align(batch: int = 25) -> Row:
    """MAMMOTH on the fold set's pairs. The programs take turns after each `batch` of pairs."""
    from tmtools import tm_align

    pairs = [(pair.a.ca, pair.b.ca, pair.a.sequence, pair.b.sequence) for pair in fold_pairs()[::3]]
    ours = theirs = 0.0
    for first in range(0, len(pairs), batch):
        start = time.process_time()
        for ca_a, ca_b, _, _ in pairs[first : first + batch]:
            mammoth.align(ca_a, ca_b)
        middle = time.process_time()
        for pair in pairs[first : first + batch]:
            tm_align(*pair)
        ours, theirs = ours + middle - start, theirs + time.process_time() - middle
    work = f"MAMMOTH, the mean of {len(pairs)} pairs"
    return faster(work, ours / len(pairs), "TM-align", theirs / len(pairs))

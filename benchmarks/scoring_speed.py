"""From two files to the scores, and to the whole analysis, beside melopro."""

import gzip
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from melo_core import compare, read

from . import markdown
from .reference_pairs import ReferencePair, reference_pairs
from .timing import Row, cpu_seconds, duration, faster, forget_alignments

REQUIREMENTS = ("melopro==0.1.2", "pandas<3")
PAIRS = {"4ake/1ake": "4ake/1ake A", "1lfh/1lfg": "1lfh/1lfg A", "AP2": "2vgl/2xa7 A+B+M+S"}
SCORES_TARGET, ANALYSIS_TARGET = 15, 5
ROUNDS = 3  # the programs take turns, so that a change in the machine's load reaches both
OUR_RUNS = 3  # in each round
SCORE_TOLERANCE = 1e-4  # the reference table's last digit


@dataclass(frozen=True)
class Times:
    """CPU seconds for one pair."""

    scores: float
    analysis: float
    mkdssp: float
    melopro_scoring: float
    stages: dict[str, float]

    @property
    def melopro(self) -> float:
        return self.mkdssp + self.melopro_scoring


def run_melopro(python: Path, pair: ReferencePair) -> tuple[float, float]:
    """The seconds of mkdssp and of the scoring. A run that gives other scores than the reference is no baseline."""
    script = Path(__file__).with_name("melopro_run.py")
    command = [python, "-I", "-W", "ignore", script, pair.a, pair.b, pair.chains_a, pair.chains_b]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if not np.allclose([found["vss"], found["sps"]], [pair.vss, pair.sps], rtol=0, atol=SCORE_TOLERANCE):
        raise RuntimeError(f"melopro gave {found} for {pair.name}, not VSS {pair.vss} and SPS {pair.sps}.")
    return found["mkdssp"], found["scoring"]


def _scores(pair: ReferencePair) -> tuple[float | None, float]:
    result = pair.compare()
    return result.vss, result.sps


def _stages(pair: ReferencePair) -> Iterator[str]:
    """Do the whole analysis, and name each stage as it ends."""
    a, b = read(pair.a, pair.chains_a), read(pair.b, pair.chains_b)
    yield "Reading"
    result = compare(a, b, context="object")
    yield "Pairing"
    parts = {"DSSP values and VSS": "vss", "SPS": "sps", "Segments": "segments", "MAMMOTH": "chains"}
    for stage, attribute in parts.items():
        getattr(result, attribute)
        yield stage
    result.finish()
    yield "TM-score, lDDT and the rest"


def _stage_seconds(pair: ReferencePair) -> dict[str, float]:
    forget_alignments()
    marks = [("", time.process_time()), *((stage, time.process_time()) for stage in _stages(pair))]
    return {stage: end - start for (_, start), (stage, end) in pairwise(marks)}


def _unpacked(path: Path, folder: Path) -> Path:
    """melopro reads no gzip, and both programs get the same files."""
    plain = folder / path.stem
    plain.write_bytes(gzip.decompress(path.read_bytes()))
    return plain


def _time(python: Path, pair: ReferencePair) -> Times:
    theirs, ours = [], []
    for _ in range(ROUNDS):
        theirs.append(run_melopro(python, pair))
        for _ in range(OUR_RUNS):
            ours.append((cpu_seconds(lambda: _scores(pair)), cpu_seconds(lambda: pair.compare().finish())))
    stages = [_stage_seconds(pair) for _ in range(OUR_RUNS)]
    best = {stage: min(run[stage] for run in stages) for stage in stages[0]}
    return Times(*np.min(ours, axis=0).tolist(), *np.min(theirs, axis=0).tolist(), best)


def measure(python: Path) -> dict[str, Times]:
    """`python` is that of melopro's environment."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, key in PAIRS.items():
            pair = reference_pairs()[key]
            plain = replace(pair, a=_unpacked(pair.a, Path(folder)), b=_unpacked(pair.b, Path(folder)))
            times[name] = _time(python, plain)
    return times


def rows(times: dict[str, Times]) -> list[Row]:
    return [
        *(
            faster(f"Files to VSS and SPS, {n}", t.scores, "melopro", t.melopro, SCORES_TARGET)
            for n, t in times.items()
        ),
        *(faster(f"Whole analysis, {n}", t.analysis, "melopro", t.melopro, ANALYSIS_TARGET) for n, t in times.items()),
    ]


def breakdown(times: dict[str, Times]) -> str:
    columns = [t.stages | {"melopro: mkdssp": t.mkdssp, "melopro: scoring": t.melopro_scoring} for t in times.values()]
    return markdown.table(["Stage", *times], [[stage, *(duration(c[stage]) for c in columns)] for stage in columns[0]])

"""How long a user of PyMOL waits: at start-up, after the `melo` command, and after a click on the heatmap."""

import json
import subprocess
import sys
import tempfile

from tests.gui import Driven, running_pymol
from tests.reference import ROOT, structure

from . import markdown
from .timing import Row, duration

RUNS = 7
COMMAND_TARGET = 5  # times cealign
CLICK_TARGET = 0.1  # seconds
HEAVY = {"scipy": "SciPy", "matplotlib": "matplotlib", "Bio": "Biopython"}
SELECTIONS = ("4ake and chain A", "1ake and chain A")
CELLS = ((100, 1500), (700, 1250), (1400, 400))  # of AP2's heatmap, each between other segments
STEPS = {"command": "Command", "panel": "Painting the panel", "view": "Drawing the 3D view"}

Steps = dict[str, float]

_START_UP = """
import json, sys, time
import pymol
start = time.process_time()
import melo_pymol
print(json.dumps([time.process_time() - start, list(sys.modules)]))
"""


def start_up() -> Row:
    command = [sys.executable, "-c", _START_UP]
    runs = [json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout) for _ in range(3)]
    seconds, modules = min(runs)
    loaded = [name for module, name in HEAVY.items() if module in modules]
    result, target = f"loads {', '.join(loaded) or 'none'}", f"no {', '.join(HEAVY.values())}"
    return Row("`import melo_pymol`", duration(seconds), "", result, target, not loaded)


def measure() -> dict[str, Steps]:
    with tempfile.TemporaryDirectory() as folder, running_pymol(folder) as pymol:
        pymol(f"import sys; sys.path.append({str(ROOT)!r}); from benchmarks import pymol_stopwatch as stopwatch")
        runs = [
            {name: _run(pymol, name, ("4ake", "1ake"), SELECTIONS) for name in ("melo", "cealign")}
            for _ in range(RUNS + 1)
        ]
        _run(pymol, "melo", ("2vgl", "2xa7"), ("2vgl", "2xa7"))
        clicks = [[pymol(f"stopwatch.click{cell}") for cell in CELLS] for _ in range(RUNS)]
    return {
        # The first run pays for the imports and for building the panel.
        **{name: _best([run[name] for run in runs[1:]]) for name in ("melo", "cealign")},
        "click": max((_best(list(cell)) for cell in zip(*clicks, strict=True)), key=lambda steps: sum(steps.values())),
    }


def _run(pymol: Driven, command: str, entries: tuple[str, str], selections: tuple[str, str]) -> Steps:
    pymol(f"stopwatch.load{tuple(str(structure(entry)) for entry in entries)}")
    return pymol(f"stopwatch.{command}{selections}")


def _best(runs: list[Steps]) -> Steps:
    return {step: min(run[step] for run in runs) for step in STEPS}


def rows(times: dict[str, Steps]) -> list[Row]:
    found = []
    for suffix, steps in (("", ("command", "panel")), (", and the 3D view", tuple(STEPS))):
        melo, cealign, click = (sum(times[name][step] for step in steps) for name in ("melo", "cealign", "click"))
        found += [
            Row(
                f"PyMOL: `melo` to a painted panel{suffix}",
                duration(melo),
                f"`cealign` {duration(cealign)}",
                f"{melo / cealign:.1f}× as long",
                f"at most {COMMAND_TARGET}×",
                melo <= COMMAND_TARGET * cealign,
            ),
            Row(
                f"PyMOL: a click on AP2's heatmap{suffix}",
                duration(click),
                "",
                "",
                duration(CLICK_TARGET),
                click <= CLICK_TARGET,
            ),
        ]
    return found[::2] + found[1::2]


def breakdown(times: dict[str, Steps]) -> str:
    cells = [[label, *(duration(steps[step]) for steps in times.values())] for step, label in STEPS.items()]
    return markdown.table(["In PyMOL", "`melo`", "`cealign`", "Click on AP2"], cells)

"""How long a user of PyMOL waits: at start-up, after the `melo` command, and after a click on the heatmap."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from . import markdown
from .scoring_speed import PAIRS
from .shared import ROOT, structure
from .timing import Row, as_long, duration

RUNS = 7
SESSIONS = 4  # for the first `melo`; the first of them also writes Python's bytecode
HEAVY = {"scipy": "SciPy", "matplotlib": "matplotlib", "Bio": "Biopython"}
COMPARED = ("Adenylate kinase", "Maltose-binding protein", "Citrate synthase", "Lactoferrin")
STOPWATCH = Path(__file__).with_name("pymol_stopwatch.py")


def session(runs: int) -> dict[str, Any]:
    """What the stopwatch finds in a new PyMOL under Xvfb, with the plugin of this checkout."""
    pairs = {}
    for name in (*COMPARED, "AP2"):
        *entries, chains = PAIRS[name]
        selections = [f"{entry} and chain {chains.replace(',', '+')}" for entry in entries]
        pairs[name] = [str(structure(entry)) for entry in entries], selections
    with tempfile.TemporaryDirectory() as home:
        exchange = Path(home, "exchange.json")
        exchange.write_text(json.dumps({"pairs": pairs, "runs": runs}))
        Path(home, "melo_pymol").symlink_to(ROOT / "pymol_plugin")
        environment = os.environ | {"HOME": home, "MELO_STOPWATCH": str(exchange), "PYTHONDONTWRITEBYTECODE": ""}
        environment |= {"PYTHONPATH": f"{home}:{ROOT}", "QT_QPA_PLATFORM": "xcb"}
        environment["OMP_NUM_THREADS"] = ""  # areas get the cores that they get for a user
        display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24 -nolisten tcp"]
        command = [*display, sys.executable, "-m", "pymol", "-q", STOPWATCH]
        done = subprocess.run(command, cwd=home, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return json.loads(exchange.read_text())


def measure() -> tuple[list[Row], str]:
    firsts, found = [session(0) for _ in range(SESSIONS)], session(RUNS)
    times = {name: [np.min(found[name][command], axis=0) for command in ("melo", "cealign")] for name in COMPARED}
    melo, cealign = max(times.values(), key=lambda both: both[0][0] / both[1][0])
    click = np.min(found["clicks"], axis=0)[:, 0].max()
    loaded = ", ".join(name for module, name in HEAVY.items() if module in found["modules"]) or "no large library"
    command = f"PyMOL: `melo` to a drawn panel, the worst of {len(times)} pairs"
    rows = [
        as_long(command, melo[0], "`cealign`", cealign[0]),
        Row("PyMOL: the first `melo` of a session", duration(min(each["first"][0] for each in firsts))),
        Row("PyMOL: a click on AP2's map", duration(click)),
        Row("PyMOL: loading the plugin", duration(min(each["import"] for each in firsts)), "", f"loads {loaded}"),
    ]
    cells = [
        [name, duration(ours[0]), duration(theirs[0]), f"{ours[0] / theirs[0]:.1f}×", duration(ours[1])]
        for name, (ours, theirs) in times.items()
    ]
    return rows, markdown.table(["Protein", "`melo`", "`cealign`", "Ratio", "The 3D view afterwards"], cells)

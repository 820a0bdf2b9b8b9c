"""Measure every speed target beside its peer, and print the tables of docs/speed.md."""

import argparse
import os
import platform
import re
import shutil
import sys
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from tests.reference import ROOT, SHARED, structure

from . import large_complex, mammoth_speed, markdown, pymol_speed, scoring_speed
from .environments import python_with
from .timing import Row, faster

PAGE = ROOT / "docs" / "speed.md"
PROGRAMS = {"scores": ("mkdssp",), "mammoth": (), "pymol": ("Xvfb", "xdotool"), "large": ()}


def measure(parts: list[str], melopro: Path | None) -> dict[str, str]:
    """Markdown by the name of its place on the page."""
    rows: list[Row] = []
    details = {}
    if "scores" in parts:
        times = scoring_speed.measure(melopro or python_with("melopro", *scoring_speed.REQUIREMENTS))
        rows += scoring_speed.rows(times)
        details["scores"] = scoring_speed.breakdown(times)
    if "mammoth" in parts:
        found = mammoth_speed.measure()
        ours, theirs = found["mammoth_ms"] / 1000, found["tm_align_ms"] / 1000
        rows.append(faster(f"MAMMOTH, mean of {found['pairs']:,} pairs", ours, "TM-align", theirs, found["target"]))
    if "pymol" in parts:
        steps = pymol_speed.measure()
        rows += [*pymol_speed.rows(steps), pymol_speed.start_up()]
        details["pymol"] = pymol_speed.breakdown(steps)
    if "large" in parts:
        runs = large_complex.measure([structure(entry) for entry in large_complex.ENTRIES])
        rows += large_complex.rows(runs)
        details["large"] = large_complex.breakdown(runs)
    cells = [[*astuple(row)[:-1], "yes" if row.met else "**no**"] for row in rows]
    summary = markdown.table(["Work", "MELO", "Peer", "Result", "Target", "Met"], cells)
    return {"targets": f"{summary}\n\n{hardware()}", **details}


def hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "freesasa", "tmtools"))
    machine = f"{models[0]}, {os.cpu_count()} cores at load {os.getloadavg()[1]:.0f}"
    return f"{machine}, Linux, Python {platform.python_version()}, {libraries}."


def refreshed(page: str, blocks: dict[str, str]) -> str:
    """Replace what stands between <!-- name --> and <!-- /name --> by each block."""
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        page = f"{page[: page.index(opening)]}{opening}\n\n{block}\n\n{page[page.index(closing) :]}"
    return page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--write", action="store_true", help="put the tables in docs/speed.md")
    scope.add_argument("--only", nargs="+", choices=PROGRAMS, default=list(PROGRAMS), help="measure these parts")
    parser.add_argument("--melopro", type=Path, metavar="PYTHON", help="a Python that has melopro 0.1.2 and pandas<3")
    arguments = parser.parse_args()
    if not SHARED.is_dir():
        sys.exit(f"The reference data is not at {SHARED}.")
    if missing := [program for part in arguments.only for program in PROGRAMS[part] if not shutil.which(program)]:
        sys.exit(f"Not on the PATH: {', '.join(missing)}. On Debian, install dssp, xvfb and xdotool.")
    blocks = measure(arguments.only, arguments.melopro)
    print("\n\n".join(blocks.values()))
    if arguments.write:
        PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8"), blocks), encoding="utf-8")

"""Measure each kind of work beside its peer, and print the tables of docs/speed.md."""

import argparse
import os
import platform
import re
import shutil
import sys
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from . import batch_speed, contrast_speed, growth, markdown, pymol_speed, scan_speed, scoring_speed, trajectory_speed
from .shared import ROOT, SHARED
from .timing import Row, python_with

PAGE = ROOT / "docs" / "speed.md"
PARTS = ("scores", "stages", "pymol", "batch", "scan", "trajectory", "contrast", "growth", "mammoth")
WHOLE_SCAN = "whole-scan"  # which takes a quarter of an hour, and so is measured only when it is named
PROGRAMS = {"scores": "mkdssp", "batch": "mkdssp", "scan": "mkdssp", WHOLE_SCAN: "mkdssp", "pymol": "xvfb-run"}


def measure(part: str, arguments: argparse.Namespace) -> tuple[list[Row], str]:
    """The part's rows in the table of times, and its own table, if it has one."""

    def melopro() -> Path:
        return arguments.melopro or python_with("melopro", *scoring_speed.REQUIREMENTS)

    match part:
        case "scores":
            return scoring_speed.against_melopro(melopro())
        case "scan" | "whole-scan":
            return scan_speed.measure(melopro(), part == WHOLE_SCAN), ""
        case "stages":
            rows, table = scoring_speed.stages()
            return [*rows, scoring_speed.mmcif()], table
        case "pymol":
            return pymol_speed.measure()
        case "batch":
            return batch_speed.measure(melopro())
        case "trajectory":
            return trajectory_speed.rows(trajectory_speed.measure()), ""
        case "contrast":
            return contrast_speed.measure(), ""
        case "growth":
            return growth.measure(), ""
        case _:
            return [scoring_speed.against_tm_align()], ""


def hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "zsasa", "freesasa"))
    return f"{models[0]}, {os.cpu_count()} cores, Linux, Python {platform.python_version()}, {libraries}."


def block(rows: list[Row], details: str) -> str:
    """The tables of one part."""
    times = markdown.table(["Work", "MELO", "Beside", "Result"], [astuple(row) for row in rows])
    return "\n\n".join(filter(None, [times, details]))


def refreshed(page: str, blocks: dict[str, str]) -> str:
    """Replace what stands between <!-- name --> and <!-- /name --> by each block."""
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        page = f"{page[: page.index(opening)]}{opening}\n\n{block}\n\n{page[page.index(closing) :]}"
    return page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the tables in docs/speed.md")
    parser.add_argument("--only", nargs="+", choices=[*PARTS, WHOLE_SCAN], default=PARTS, help="measure these parts")
    parser.add_argument("--melopro", type=Path, metavar="PYTHON", help="a Python that has melopro 0.1.2 and pandas<3")
    arguments = parser.parse_args()
    if not SHARED.is_dir():
        sys.exit(f"The reference data is not at {SHARED}.")
    if missing := [
        program for part, program in PROGRAMS.items() if part in arguments.only and not shutil.which(program)
    ]:
        sys.exit(f"Not on the PATH: {', '.join(dict.fromkeys(missing))}. On Debian, install dssp, xvfb and xauth.")
    for part in arguments.only:
        text = block(*measure(part, arguments))
        print(text, end="\n\n", flush=True)
        if arguments.write:
            page = refreshed(PAGE.read_text(encoding="utf-8"), {part: text, "hardware": hardware()})
            PAGE.write_text(page, encoding="utf-8")

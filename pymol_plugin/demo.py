"""`python -m melo_pymol.demo`: MELO on adenylate kinase in PyMOL's window or, without a display, to files."""

import os
import sys
from pathlib import Path

import pymol
from pymol import cmd

from melo_core.examples import ADK_CLOSED, ADK_OPEN

from .commands import melo, melo_save

FOLDER = Path("melo_demo")


def show_example() -> None:
    melo(str(ADK_OPEN), str(ADK_CLOSED))
    cmd.orient("adk_open or adk_closed")
    cmd.zoom("adk_open or adk_closed", 3)


def write_example() -> None:
    show_example()
    melo_save(str(FOLDER))
    cmd.bg_color("white")
    cmd.png(str(FOLDER / "structures.png"), width=1200, height=900, ray=1, quiet=1)
    print(f" No display, so see the picture {FOLDER / 'structures.png'} and the heatmap {FOLDER / 'shift_map.png'}")


def main() -> None:
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    flags, step = ("-q", "show_example") if has_display else ("-cqky", "write_example")
    pymol.launch(["pymol", flags, "-d", f"_ /__import__('melo_pymol.demo').demo.{step}()"])


if __name__ == "__main__":
    main()

"""`python -m melo_pymol.demo`: MELO on adenylate kinase in PyMOL's window or, without a display, to files."""

import os
import sys
from pathlib import Path

import pymol
from pymol import cmd

FOLDER = Path("melo_demo")


def show_example() -> None:
    cmd.melo_demo()


def write_example() -> None:
    show_example()
    cmd.melo_save(str(FOLDER))
    cmd.melo_figure(str(FOLDER / "structures.png"), 1200)
    print(f" There is no display, so open {(FOLDER / 'report.html').resolve()}")


def main() -> None:
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    flags, step = ("-q", "show_example") if has_display else ("-cqky", "write_example")
    pymol.launch(["pymol", flags, "-d", f"_ /__import__('melo_pymol.demo').demo.{step}()"])


if __name__ == "__main__":
    main()

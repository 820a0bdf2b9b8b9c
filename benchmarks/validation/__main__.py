"""Rebuild docs/validation.md and its figures from ../shared."""

import argparse
import shutil
import sys
from pathlib import Path

from tests.reference import ROOT, SHARED

from .. import markdown
from . import chemistry, classic, dssp, length, location, mammoth, morph, rotations, scores, threshold
from .figures import FOLDER

SECTIONS = (scores, dssp, classic, location, rotations, chemistry, morph, threshold, length, mammoth)
INTRODUCTION = """<!-- Generated: edit benchmarks/validation/, not this page. -->

# Validation

Our numbers beside those of the papers and of other programs. `python -m benchmarks.validation` recomputes this
page in about five minutes. It needs the reference data in `../shared`, the `dev` extra and `TMscore` (Debian:
`tm-align`), and installs Biotite under `~/.cache/melo-benchmarks`.

Structures are from the wwPDB. The fold set's coordinates are from HOMSTRAD and the wwPDB, and its labels are by
the SCOP curators. "The paper" is *Measuring and locating the changes in protein structure using MELO*, except
under MAMMOTH."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs", metavar="DIR", help="in place of docs/")
    out = parser.parse_args().out
    if not SHARED.is_dir():
        sys.exit(f"The reference data is not at {SHARED}.")
    if not shutil.which("TMscore"):
        sys.exit("TMscore is not on the PATH; on Debian, install tm-align.")
    texts = []
    for module in SECTIONS:
        print(module.__doc__, file=sys.stderr)
        texts.append(module.section(out / FOLDER))
    titles = [text.splitlines()[0].removeprefix("## ") for text in texts]
    contents = "\n".join(f"- [{title}](#{title.lower().replace(',', '').replace(' ', '-')})" for title in titles)
    page = markdown.rewrapped("\n\n".join([INTRODUCTION, contents, *texts]))
    (out / "validation.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()

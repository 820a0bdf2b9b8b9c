"""Rebuild docs/validation.md and its figures from ../shared."""

import argparse
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from .. import markdown
from ..shared import ROOT, SHARED
from . import (
    chemistry,
    groups,
    held_out,
    landmarks,
    mammoth,
    morph,
    motions,
    scan,
    scores,
    series,
    states,
    stories,
    threshold,
    verdict,
)
from .figures import FOLDER

SECTIONS = (
    verdict.section,
    stories.section,
    held_out.section,
    motions.rotations_section,
    motions.location_section,
    landmarks.section,
    chemistry.section,
    morph.section,
    states.section,
    series.section,
    groups.section,
    scan.section,
    scores.melo_section,
    scores.dssp_section,
    scores.classic_section,
    threshold.section,
    mammoth.section,
)
INTRODUCTION = """<!-- Generated: edit benchmarks/validation/, not this page. -->

# Validation

How far can you trust what MELO says? This page sets it beside the labels of other groups, other programs and the
papers. "The paper" is *Measuring and locating the changes in protein structure using MELO*. "Model-labelled" means
that a language model gave the labels, from what is known of those proteins, and no person has checked them."""
CLOSING = [
    """## What is not as in the papers

- The verdict, the findings, the rigid segments with their angles, the contacts, the morph and the states are this
program's additions.
- TM-align stands in for US-align, where sequences are too different to pair.
- DSSP's values are computed here, and were compared with mkdssp's on [stripped files](#dssp-values) only.
- MAMMOTH's constants are [refitted](#mammoth), by the likelihood of the highest matches. The published ones are
reported too.
- The paper's cases of the ABC transporters, CRABP2, KRAS and glucokinase are not reproduced, nor is its test on 361
pairs from PSCDB, nor the MAMMOTH paper's test on CASP3. We do not have those data.""",
    """## Sources

Structures are from the wwPDB. The changed pairs and controls were labelled by the authors of BioEmu, PocketMiner,
CryptoSite and IOMemP, the Porter, Grant, Pierce and Ting labs, KLIFS, and PDBe's curators. The domains for the
threshold and MAMMOTH are from HOMSTRAD and the wwPDB, with folds and families by the SCOP curators.

`make validation` recomputes this page in about twenty minutes, and `python -m benchmarks.validation --only
states` one section. It needs the reference data in `../shared` and `TMscore`
(Debian: `tm-align`), and installs Biotite under `~/.cache/melo-benchmarks`. Set `CHIMERAX` to the ChimeraX program
for the comparisons with it.""",
]


def page(texts: list[str]) -> str:
    """The whole page, from the text of each section."""
    texts = [*texts, *CLOSING]
    titles = [text.splitlines()[0].removeprefix("## ") for text in texts]
    contents = "\n".join(f"- [{title}](#{title.lower().replace(',', '').replace(' ', '-')})" for title in titles)
    return markdown.rewrapped("\n\n".join([INTRODUCTION, contents, *texts]))


def module_of(section: Callable[[Path], str]) -> str:
    return section.__module__.rpartition(".")[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs", metavar="DIR", help="in place of docs/")
    modules = list(dict.fromkeys(map(module_of, SECTIONS)))
    parser.add_argument(
        "--only", nargs="+", choices=modules, default=modules, help="keep the other sections as they are"
    )
    arguments = parser.parse_args()
    out, only = arguments.out, arguments.only
    if not SHARED.is_dir():
        sys.exit(f"The reference data is not at {SHARED}.")
    if "scores" in only and not shutil.which("TMscore"):
        sys.exit("TMscore is not on the PATH; on Debian, install tm-align.")
    made = {}
    for place, section in enumerate(SECTIONS):
        if module_of(section) in only:
            made[place] = section(out / FOLDER)
            print(made[place].splitlines()[0], file=sys.stderr)
    earlier = re.split(r"\n\n(?=## )", (ROOT / "docs" / "validation.md").read_text(encoding="utf-8"))[1:]
    texts = [made.get(place) or earlier[place] for place in range(len(SECTIONS))]
    (out / "validation.md").write_text(page(texts), encoding="utf-8")


if __name__ == "__main__":
    main()

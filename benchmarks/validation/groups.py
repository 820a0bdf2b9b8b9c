"""How often a contrast calls like groups different, and how often it finds what is there."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from melo_core import Contrast, Protein, contrast, read
from melo_core.analysis.groups.findings import Found, differences
from melo_core.analysis.groups.study import Study
from melo_core.analysis.groups.units import Groups, find_units
from melo_core.base.options import Options
from melo_core.structure.symmetry import crystal_forms
from melo_core.structure.trajectory import from_universe, open_universe

from .. import markdown, simulated
from ..shared import SHARED, archive, story_file, table

DRAWS = 40
PARENTS = {"T4 lysozyme": "1l63", "Hen lysozyme": "4lyz", "Barnase": "1a2p"}
HELIX, PLANTED_A = range(108, 114), 0.5  # residue numbers of T4 lysozyme
HINGE_DEG, FRAMES, SLOW, FAST = 10, 50, 50, 5  # a simulated run's length, and its memory in frames

Draw = Callable[[np.random.Generator], tuple[Sequence[Any], Sequence[Any]]]


def findings_of(first: Sequence[Any], second: Sequence[Any]) -> list[Found]:
    """The supported ones. This leaves out the scores and words of a whole contrast, which take as long again."""
    units = find_units([list(first), list(second)], (None, None), ExitStack())
    study = Study(Groups(units, ("first", "second"), Options()), Options(), {})
    return [each for each in differences(study) if each.confident]


def count(draw: Draw, is_hit: Callable[[list[Found]], object] = len, draws: int = DRAWS) -> int:
    random = np.random.default_rng(1)
    return sum(bool(is_hit(findings_of(*draw(random)))) for _ in range(draws))


@cache
def crystals_like(parent: str) -> list[Protein]:
    """The archive's entries of that protein in that crystal form."""
    entries = [archive()[parent], *archive().values()]
    forms, letters = crystal_forms([each.cell for each in entries]), entries[0].chains[0].sequence
    words = {letters[start : start + 6] for start in range(len(letters) - 5)}
    alike = [each for each, form in zip(entries[1:], forms[1:], strict=True) if form == forms[0]]
    return [each for each in alike if sum(word in each.chains[0].sequence for word in words) > len(words) / 2]


def lysozymes(at_54_and_97: str) -> list[Protein]:
    def letters(protein: Protein) -> str:
        return "".join(protein.letters[np.isin(protein.labels, ["A:54", "A:97"])])

    return [each for each in crystals_like("1l63") if letters(each) == at_54_and_97]


def some(random: np.random.Generator, proteins: Sequence[Protein], size: int) -> list[Protein]:
    return [proteins[index] for index in random.choice(len(proteins), size, replace=False)]


def halves(proteins: Sequence[Protein], size: int) -> Draw:
    def draw(random: np.random.Generator) -> tuple[list[Protein], list[Protein]]:
        chosen = some(random, proteins, 2 * size)
        return chosen[:size], chosen[size:]

    return draw


def backgrounds(size: int) -> Draw:
    return lambda random: (some(random, lysozymes("CC"), size), some(random, lysozymes("TA"), size))


def planted(random: np.random.Generator) -> tuple[Sequence[Protein], list[Protein]]:
    """One direction for all of the second group, in the frame that the crystal form gives them."""
    first, second = halves(lysozymes("TA"), 5)(random)
    step = random.normal(size=3)
    step *= PLANTED_A / np.linalg.norm(step)
    return first, [simulated.shifted(each, HELIX[0], HELIX[-1], step) for each in second]


def leads_with_helix(findings: list[Found]) -> bool:
    numbers = [int(label.rpartition(":")[2]) for label in findings[0].residues] if findings else []
    return sum(number in HELIX for number in numbers) > len(numbers) / 2


def runs(size: int, memory: float, turn: float = 0) -> Draw:
    def draw(random: np.random.Generator) -> tuple[list[Any], list[Any]]:
        first, second = random.integers(2**31, size=(2, size)).tolist()
        return [simulated.run(k, FRAMES, memory) for k in first], [
            simulated.run(k, FRAMES, memory, turn) for k in second
        ]

    return draw


def ras() -> Contrast:
    rows = [row for row in table("stories/states.tsv") if row["group"] == "Ras"]
    gdp, gtp = ([read(story_file(row["structure"])) for row in rows if row["state"] == each] for each in ("GDP", "GTP"))
    return contrast(gdp, gtp, names=("GDP", "GTP"))


def receptor() -> Contrast:
    sides = []
    for name in ("apo", "bu72"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            whole = from_universe(open_universe(*(SHARED / f"stories/md/mor_{name}.{end}" for end in ("xtc", "gro"))))
        sides.append([whole.take(range(start, start + 10)) for start in (0, 10, 20)])
    return contrast(*sides, names=("apo", "BU72"))


def section(figures: Path) -> str:
    def cells(draws: Sequence[Draw | None], *more: Any) -> list[str]:
        return ["" if draw is None else f"{count(draw, *more)} of {DRAWS}" for draw in draws]

    alike = []
    for name, parent in PARENTS.items():
        entries = crystals_like(parent)
        draws = [halves(entries, size) if 2 * size <= len(entries) else None for size in (3, 5, 10)]
        alike.append([f"{name}, {len(entries)} entries", "", *cells(draws)])
    for speed, memory in (("slow", SLOW), ("fast", FAST)):
        alike.append([f"Simulated runs, {speed}", *cells([runs(1, memory), runs(3, memory), None, None])])
    different = [
        ["T4 lysozyme, C54T/C97A against the wild type", *cells([backgrounds(size) for size in (3, 5, 10)])],
        [f"A helix moved by {PLANTED_A} Å, found and placed first", *cells([None, planted, None], leads_with_helix)],
        [f"Simulated fast runs whose lid differs by {HINGE_DEG}°", *cells([runs(3, FAST, HINGE_DEG), None, None])],
    ]
    return f"""## Two groups

How often does [a contrast](contrast.md) call two like groups different? Each cell counts the random draws in which any
finding was supported. The crystals of a row share one crystal form. A simulated run has {FRAMES} frames of adenylate
kinase, whose lid swings by 3° and whose residues wander with a memory of {SLOW} frames (slow) or {FAST} (fast).
**The levels of the test were set on T4 lysozyme and on the simulated runs.**

{markdown.table(["False alarms", "1 a side", "3", "5", "10"], alike)}

And how often does it find what is there? The two mutations move their neighbours by about 0.3 Å.

{markdown.table(["Found", "3 a side", "5", "10"], different)}

Two real conditions, in MELO's own words:

- Ras: "{ras().headline}"
- The μ-opioid receptor without and with the agonist BU72, in three runs of ten frames each (from the Dror lab's PENSA):
"{receptor().headline}\""""

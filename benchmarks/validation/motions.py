"""The segments' angles beside DynDom's, and how well each colouring picks out the moving parts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import mannwhitneyu

from melo_core import Comparison, compare
from melo_core.base.arrays import Bools, Floats
from melo_core.base.geometry import distances, superpose
from melo_core.scores import shift_from

from .. import markdown
from ..shared import changes_comparison, protein, table
from .figures import BLUE, GREY, RED, embed, new_figure

CLOSE_DEG = 5
UNIT_STEPS = np.arange(101) / 100  # the paper's thresholds
DISTANCE_STEPS = np.arange(301) / 10  # Å


@dataclass(frozen=True, eq=False)
class Motion:
    """One part that turns against another. Residues in neither have no label."""

    name: str
    result: Comparison
    fixed: Bools
    moving: Bools
    rotation_deg: float

    @property
    def found_deg(self) -> float:
        """The turn between the segments that hold most of each part; 0 if that is one segment."""
        owners = (np.bincount(self.result.segment_of[part]).argmax() for part in (self.fixed, self.moving))
        first, second = (self.result.segments[owner].fit for owner in owners)
        return first.inverse().then(second).angle_deg


def _within(result: Comparison, ranges: str) -> Bools:
    """The pairs whose first residue lies in ranges written "1-29,80-112" or "1..29,80..112"."""
    number = np.array([result.a.keys[index].number for index in result.pairing.index_a])[:, None]
    first, last = np.array(re.findall(r"(-?\d+)(?:-|\.\.)(-?\d+)", ranges), dtype=int).T
    return ((number >= first) & (number <= last)).any(axis=1)


def _motion(name: str, result: Comparison, row: dict[str, str]) -> Motion:
    fixed, moving = (_within(result, row[part]) for part in ("fixed", "moving"))
    return Motion(name, result, fixed, moving, float(row["rotation_deg"]))


def dyndom_motions() -> list[Motion]:
    rows = table("changes/dyndom.tsv")
    return [_motion(f"{r['a']}/{r['b']}".replace("_bb", ""), changes_comparison(r["a"], r["b"]), r) for r in rows]


@cache
def _compared(a: str, b: str, chain: str) -> Comparison:
    return compare(protein(a, chain), protein(b, chain))


def textbook_motions() -> list[Motion]:
    rows = [row for row in table("reference/motions.tsv") if row["moving"]]
    name = "{a:.4}/{b:.4} {chains}:{moving}"
    return [_motion(name.format(**row), _compared(row["a"], row["b"], row["chains"]), row) for row in rows]


# Angles


def rotations_section(figures: Path) -> str:
    outside, textbook = dyndom_motions(), textbook_motions()
    gaps = np.array([abs(motion.found_deg - motion.rotation_deg) for motion in outside])
    far = [motion for motion, gap in zip(outside, gaps, strict=True) if gap > 2 * CLOSE_DEG]
    listed = ", ".join(f"{each.name} ({each.found_deg:.0f}° against {each.rotation_deg:.0f}°)" for each in far)
    largest = max(abs(motion.found_deg - motion.rotation_deg) for motion in textbook)
    return f"""## Rotations

Are the angles right? DynDom is the established program for domain motions. For its main motion in each of
{len(outside)} pairs, we take the turn between the two segments that hold most of its fixed and of its moving residues.
**The two angles differ by a median of {np.median(gaps):.1f}°**, and by at most {CLOSE_DEG}° in
{np.sum(gaps <= CLOSE_DEG)} pairs.

{embed(_angle_figure(outside, textbook), figures, "rotations", "Our angles against DynDom's and the textbook cases")}

An angle depends on where a program draws the parts, and the more so the less rigid they are. The difference is over
{2 * CLOSE_DEG}° for {listed or "no pair"}.

The {len(textbook)} textbook motions, such as the lid of adenylate kinase and the lobes of lactoferrin, are within
{largest:.1f}° of their labels. Those are model-labelled, and the segments' constants were chosen with them in view."""


def _angle_figure(outside: list[Motion], textbook: list[Motion]) -> Figure:
    figure, (axes,) = new_figure(1, 4.6)
    for motions, name, style, colour in ((outside, "DynDom", "o", BLUE), (textbook, "Textbook", "x", RED)):
        angles = np.array([(motion.rotation_deg, motion.found_deg) for motion in motions])
        axes.plot(*angles.T, style, markersize=5, color=colour, label=name, clip_on=False)
    axes.axline((0, 0), slope=1, linestyle=":", color=GREY, linewidth=1)
    ticks = range(0, 181, 45)
    axes.set(xlim=(0, 180), ylim=(0, 180), xticks=ticks, yticks=ticks)
    axes.set(xlabel="Reference angle (°)", ylabel="MELO's angle (°)")
    axes.legend(frameon=False, loc="upper left")
    return figure


# Colourings


@dataclass(frozen=True, eq=False)
class Measure:
    """A value for each residue pair, which is higher where more has changed."""

    name: str
    of: Callable[[Comparison], Floats]
    thresholds: Floats


def _deviation(result: Comparison) -> Floats:
    return distances(superpose(result.ca_a, result.ca_b).apply(result.ca_a), result.ca_b)


def _shift_from_core(result: Comparison) -> Floats:
    return shift_from(result.ca_a, result.ca_b, result.segments[0].indices)


MEASURES = (
    Measure("`sps` (the default)", lambda result: result.residue_sps, UNIT_STEPS),
    Measure("`shift`", _shift_from_core, UNIT_STEPS),
    Measure("`displacement`", lambda result: result.displacement, DISTANCE_STEPS),
    Measure("`c`", lambda result: result.c, UNIT_STEPS),
    Measure("`lddt`", lambda result: 1 - result.lddt_by_residue, UNIT_STEPS),
    Measure("Distance after an RMSD fit", _deviation, DISTANCE_STEPS),
    Measure("Guessing", lambda result: np.ones(result.pairs), np.ones(1)),
)


def f1(scores: Floats, moving: Bools, thresholds: Floats) -> Floats:
    """F1 at each threshold (the paper's equation 10). A score on the threshold is a change; NaN is none."""
    called = scores >= thresholds[:, None]
    return 2 * (called & moving).sum(axis=1) / (called.sum(axis=1) + moving.sum())


def fmax(curves: Sequence[Floats]) -> float:
    """The highest mean over the pairs' F1 curves that one common threshold reaches."""
    return float(np.mean(curves, axis=0).max())


def auroc(scores: Floats, marked: Bools) -> float:
    """The chance that a marked residue scores higher than an unmarked one. A tie counts half, and NaN is lowest."""
    scores = np.nan_to_num(scores, nan=-1)
    return float(mannwhitneyu(scores[marked], scores[~marked]).statistic / (marked.sum() * (~marked).sum()))


def location_section(figures: Path) -> str:
    rows = [row for row in table("changes/pairs.tsv") if row["region_by"] == "outside"]
    regions = [(result := changes_comparison(row["a"], row["b"]), _within(result, row["region"])) for row in rows]
    regions = [(result, marked) for result, marked in regions if 0 < marked.sum() < result.pairs]
    domains = [(motion, motion.fixed | motion.moving) for motion in dyndom_motions()]
    cells = []
    for measure in MEASURES:
        values = [(measure.of(each.result)[known], each.moving[known]) for each, known in domains]
        in_regions = np.mean([auroc(measure.of(result), marked) for result, marked in regions])
        in_domains = np.mean([auroc(*both) for both in values])
        best = fmax([f1(*both, measure.thresholds) for both in values])
        cells.append([measure.name, f"{in_regions:.2f}", f"{in_domains:.2f}", f"{best:.2f}"])
    return f"""## Locating the moving parts

Does the colour mark the right residues? "Regions" are the stretches that other groups marked as changing in
{len(regions)} of the pairs, and "domains" are DynDom's moving parts. The first two columns are the chance that a
residue in them is coloured more strongly than one outside (AUROC). Fmax is the paper's measure: how well one
threshold, the same for all pairs, picks them out. In all three 1 is perfect, and the last row is the score to beat.

{markdown.table(["Colouring", "Regions", "Domains", "Domains, Fmax"], cells)}

Read a colouring against its own key: no one value of `sps`, `c` or `lddt` means "moving" in every protein. To see
which domain moved, use the segments or `displacement`. `sps` colours both of two parts that move apart, and `c` and
`lddt` see a hinge rather than the domain that turns on it."""

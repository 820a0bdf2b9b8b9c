"""How well each per-residue measure picks out the moving parts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from melo_core import Comparison
from melo_core.arrays import Floats
from melo_core.geometry import distances, superpose
from melo_core.scores import lddt, shift_from

from .. import markdown
from .equations import Fmax, f1, fmax
from .figures import BLUE, GREEN, GREY, ORANGE, PINK, RED, embed, new_figure
from .motions import Motion, motions

UNIT_STEPS = np.arange(101) / 100  # the paper's thresholds
DISTANCE_STEPS = np.arange(301) / 10  # Å


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    of: Callable[[Comparison], Floats]
    thresholds: Floats
    colour: str
    low_is_change: bool = False

    def curves(self, cases: list[Motion], labelled_only: bool = True) -> list[Floats]:
        kept = [case.fixed | case.moving if labelled_only else slice(None) for case in cases]
        return [
            f1(self.of(case.result)[rows], case.moving[rows], self.thresholds, self.low_is_change)
            for case, rows in zip(cases, kept, strict=True)
        ]

    def share_called(self, cases: list[Motion], threshold: float) -> float:
        values = np.concatenate([self.of(case.result)[case.fixed] for case in cases])
        return float(np.mean(values <= threshold if self.low_is_change else values >= threshold))


def _deviation(result: Comparison) -> Floats:
    return distances(superpose(result.ca_a, result.ca_b).apply(result.ca_a), result.ca_b)


def _shift_from_core(result: Comparison) -> Floats:
    return shift_from(result.ca_a, result.ca_b, result.segments[0].indices)


MEASURES = SPS, C, LDDT, DEVIATION, CORE_SPS, CORE_DEVIATION = (
    Measure("SPS", lambda result: result.residue_sps, UNIT_STEPS, RED),
    Measure("c_i", lambda result: result.c, UNIT_STEPS, PINK),
    Measure("lDDT", lambda result: lddt(result.ca_a, result.ca_b)[1], UNIT_STEPS, GREEN, low_is_change=True),
    Measure("Deviation, all fitted", _deviation, DISTANCE_STEPS, ORANGE),
    Measure("SPS against the core", _shift_from_core, UNIT_STEPS, BLUE),
    Measure("Deviation, core fitted", lambda result: result.displacement, DISTANCE_STEPS, BLUE),
)


def section(figures: Path) -> str:
    cases, still = [m for m in motions() if m.parts], [m for m in motions() if not m.parts]
    best = {measure: fmax(measure.curves(cases), measure.thresholds) for measure in MEASURES}
    everything = Measure("Every residue called", lambda result: np.ones(result.pairs), np.ones(1), GREY)
    floor = fmax(everything.curves(cases), everything.thresholds)
    summary = [
        [
            measure.name,
            f"{found.value:.2f}",
            f"{found.threshold:g}{' Å' if measure.thresholds is DISTANCE_STEPS else ''}",
            f"{np.max(measure.curves(cases), axis=1).mean():.2f}",
            f"{fmax(measure.curves(cases, labelled_only=False), measure.thresholds).value:.2f}",
            f"{measure.share_called(still, found.threshold):.0%}",
        ]
        for measure, found in (best | {everything: floor}).items()
    ]
    summary[-1][2] = ""
    header = ["Measure", "Fmax", "Threshold", "Own threshold per pair", "Unlabelled as fixed", "Called in rigid pairs"]
    gain = best[SPS].by_pair - best[LDDT].by_pair
    swapped = [case.name for case in cases if np.median(case.result.segment_of[case.moving]) == 0]
    by_pair = [
        [case.name, *(f"{found.by_pair[row]:.2f}" for found in (*best.values(), floor)), f"{gain[row]:+.2f}"]
        for row, case in enumerate(cases)
    ]
    return f"""## Locating the moving parts

A residue is called moving when its value reaches a threshold. Fmax is the mean F1 over {len(cases)} pairs with a
domain motion, at the one threshold that makes it highest (the paper's equations 8 to 10). Deviation is the
Cα distance after a least-squares fit, on all residues or on the core of our [segments](segments.md). "SPS against the
core" averages over the distances to that core alone, as `melo_color shift` does.

{markdown.table(header, summary)}

Fmax counts only residues labelled fixed or moving, and calling all of them is the score to beat.
"Unlabelled as fixed" follows the paper and counts all others,
hinges included, as fixed. The last column is the share of fixed residues called in {len(still)} pairs without motion.

{embed(_figure(cases, floor), figures, "location", "Mean F1 against the threshold")}

F1 of each pair at the common thresholds. ΔF1 is that of SPS less that of lDDT (equation 11).

{markdown.table(["Structures", *(m.name for m in (*MEASURES, everything)), "ΔF1"], by_pair)}

SPS is ahead of lDDT on {np.sum(gain > 0)} of {len(cases)} pairs, by {gain.mean():+.2f} on average; the paper finds it
behind on none of its 119 domain motions. Against calling every residue, SPS gains {best[SPS].value - floor.value:.2f},
lDDT {best[LDDT].value - floor.value:.2f} and c_i {best[C].value - floor.value:.2f}. The last two are local, and see
a hinge rather than the domain that turns on it. SPS is symmetric: when two parts of like size move apart, both
score high, and a threshold that suits a large motion misses a small one.

The labels limit what this shows:

- They are model-labelled, from rigid-body fits of these same files. That favours deviation after a fit, and
above all the two measures that use our core, which is found in much the same way.
- They mark whole domains and no changed loops, which works against c_i and lDDT.
- Which of two parts is "fixed" is a convention. Where our core is the part labelled moving
({", ".join(swapped) or "no pair"}), the measures that use it fail.
- Each threshold is chosen on the pairs that it is scored on.
- The paper tests on 361 pairs from PSCDB, which we do not have. These few pairs cannot confirm its figures."""


def _figure(cases: list[Motion], floor: Fmax) -> Figure:
    figure, panels = new_figure(3, 10.5)
    layout = [
        ((SPS, CORE_SPS, C), (0, 0.3), ""),
        ((LDDT,), (0.5, 1), ""),
        ((DEVIATION, CORE_DEVIATION), (0, 15), " (Å)"),
    ]
    for axes, (measures, limits, unit) in zip(panels, layout, strict=True):
        for measure in measures:
            axes.plot(measure.thresholds, np.mean(measure.curves(cases), axis=0), measure.colour, label=measure.name)
        axes.axhline(floor.value, linestyle=":", color=GREY, linewidth=1, label="Every residue called")
        axes.set(xlim=limits, ylim=(0, 1.02), xlabel=f"Threshold{unit}")
        axes.legend(frameon=False, loc="lower left" if unit else "upper right")
    panels[0].set_ylabel("Mean F1")
    return figure

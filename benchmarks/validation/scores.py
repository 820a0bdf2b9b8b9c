"""VSS and SPS beside melopro's, and our scores beside those printed in the MELO paper."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from melo_core import Comparison
from melo_core.scores import THRESHOLD

from .. import markdown
from ..reference_pairs import ReferencePair, reference_pairs
from .figures import BLUE, GREY, RED, embed, new_figure

# The paper's AP2 case study, with as many digits as it prints.
PAPER = {
    "2vgl/2xa7 A+B+M+S": {"vss": "0.31", "sps": "0.72", "rmsd": "9.258"},
    "2vgl/2xa7 M": {"vss": "0.384", "sps": "0.732"},
    "2vgl/2xa7 A+B": {"vss": "0.279", "sps": "0.549", "rmsd": "9.77"},
    "2vgl/2xa7 A": {"vss": "0.21", "sps": "0.36", "rmsd": "6.24", "tm_score": "0.74", "lddt": "0.79"},
}
MEASURES = {"vss": "VSS", "sps": "SPS", "rmsd": "RMSD (Å)", "tm_score": "TM-score", "lddt": "lDDT"}

Results = dict[ReferencePair, Comparison]


def section(figures: Path) -> str:
    results = {pair: pair.compare() for pair in reference_pairs().values()}
    by_name = {pair.name: result for pair, result in results.items()}
    return f"## VSS and SPS\n\n{_melopro(results, figures)}\n\n{_paper(by_name)}"


def _melopro(results: Results, figures: Path) -> str:
    def largest(ours: str, theirs: str) -> str:
        gaps = {pair.name: abs(getattr(result, ours) - getattr(pair, theirs)) for pair, result in results.items()}
        return f"{max(gaps.values()):.4f} ({max(gaps, key=gaps.__getitem__)})"

    same_side = sum(
        (result.vss >= THRESHOLD, result.sps >= THRESHOLD) == (pair.vss >= THRESHOLD, pair.sps >= THRESHOLD)
        for pair, result in results.items()
    )
    same_count = sum(result.pairs == pair.pairs for pair, result in results.items())
    rows = [
        [
            pair.name,
            str(result.pairs),
            str(pair.pairs),
            *(f"{score:.4f}" for score in (result.vss, pair.vss, result.sps, pair.sps_unrounded, pair.sps)),
        ]
        for pair, result in results.items()
    ]
    header = ["Structures", "Pairs", "melopro", "VSS", "melopro", "SPS", "melopro, unrounded", "melopro"]
    return f"""### Against the authors' package

The reference is melopro 0.1.2 on mkdssp 4.2.2, and we run with `context=object` to match it. melopro takes its
coordinates from DSSP's table, which rounds them to 0.1 Å; "unrounded" is its formula at full precision.

Of {len(results)} comparisons, {same_side} fall in melopro's quadrant and {same_count} pair as many residues as it
does. The largest difference is {largest("vss", "vss")} in VSS and {largest("sps", "sps_unrounded")} in SPS, or
{largest("sps", "sps")} against the SPS that melopro prints.
Where two alignments score alike, the programs may place a gap
differently, and a few residues with other partners move VSS.

{markdown.table(header, rows)}

{embed(_difference_figure(results), figures, "scores", "Our VSS and SPS minus melopro's")}"""


def _paper(results: dict[str, Comparison]) -> str:
    def cell(name: str, measure: str) -> str:
        ours = format(getattr(results[name], measure), ".2f" if measure == "rmsd" else ".3f")
        return f"{ours} ({PAPER[name][measure]})" if measure in PAPER[name] else ours

    def largest(measure: str) -> float:
        return max(abs(getattr(results[name], measure) - float(PAPER[name][measure])) for name in PAPER)

    whole, chain_a = "2vgl/2xa7 A+B+M+S", "2vgl/2xa7 A"
    rows = [[name, *(cell(name, measure) for measure in MEASURES)] for name in PAPER]
    return f"""### Against the paper

The AP2 complex, closed and open, with the paper's values in brackets.

{markdown.table(["Structures", *MEASURES.values()], rows)}

SPS is within {largest("sps"):.3f} of the paper, but VSS only within {largest("vss"):.3f}. Our two files are trimmed
to their common residues, and melopro's VSS on them (above) misses the paper's too. Two other values do not reproduce:

- The RMSD of the whole complex is {results[whole].rmsd:.1f} Å over all {results[whole].pairs:,} pairs, against
{PAPER[whole]["rmsd"]} Å in the paper. A fit that drops outliers would give a lower value; ours drops none.
- The lDDT of chain A is {results[chain_a].lddt:.2f} against {PAPER[chain_a]["lddt"]}. Ours uses Cα atoms alone,
while lDDT in its original form uses all atoms."""


def _difference_figure(results: Results) -> Figure:
    figure, (vss, sps) = new_figure(2, 8.5)
    series = [(vss, "vss", "vss", BLUE, None), (sps, "sps", "sps", RED, "As printed")]
    for axes, ours, theirs, colour, label in [*series, (sps, "sps", "sps_unrounded", BLUE, "Unrounded")]:
        x, y = np.array([(getattr(pair, theirs), getattr(result, ours)) for pair, result in results.items()]).T
        axes.plot(x, y - x, "o", markersize=5, color=colour, label=label)
    vss.sharey(sps)
    for axes, name in ((vss, "VSS"), (sps, "SPS")):
        axes.axhline(0, linestyle=":", color=GREY, linewidth=1)
        axes.set(xlim=(-0.02, 1), xlabel=f"melopro's {name}", ylabel="Ours minus melopro's", title=name)
    sps.legend(frameon=False, loc="lower right")
    return figure

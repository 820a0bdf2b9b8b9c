"""How the scores drift with the number of aligned residues, on the fold set."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from melo_core.arrays import Floats

from .. import markdown
from .equations import WINDOW, centred_means
from .figures import BLUE, GREEN, GREY, RED, embed, new_figure
from .fold_pairs import KINDS, Sample, sample

FEWEST = 10  # pairs in a window
MEASURES = {"sps": "SPS", "tm_score": "TM-score", "lddt": "lDDT", "rmsd": "RMSD (Å)"}


def _drift(scores: Sample, measure: str) -> tuple[Floats, Floats]:
    return centred_means(scores.pairs, getattr(scores, measure), FEWEST)


def section(figures: Path) -> str:
    rows, steadiest = [], []
    for kind, scores in zip(KINDS, map(sample, KINDS), strict=True):
        middles = _drift(scores, "sps")[0]
        trends = {name: spearmanr(scores.pairs, getattr(scores, key)).statistic for key, name in MEASURES.items()}
        cells = [f"{np.ptp(_drift(scores, key)[1]):.2f} ({trends[name]:+.2f})" for key, name in MEASURES.items()]
        rows.append([kind, f"{middles[0] - WINDOW / 2 + 1:.0f}–{middles[-1] + WINDOW / 2:.0f}", *cells])
        steadiest.append(min(trends, key=lambda name: abs(trends[name])))
    return f"""## Dependence on length

Pairs are grouped in windows of {WINDOW} aligned residues, and each window's mean is centred on the mean of the
windows (equation 7). Windows with fewer than {FEWEST} pairs are left out. Each cell gives the range of the window
means and, in brackets, the rank correlation of the score with length over all pairs.

{markdown.table(["Pairs", "Aligned residues", *MEASURES.values()], rows)}

{embed(_figure(), figures, "length", "Centred mean scores against length")}

The paper finds MELO the steadiest measure. Here SPS has the weakest correlation with length in
{steadiest.count("SPS")} of the {len(KINDS)} groups. The test is not the paper's, which uses two million pairs above
70% identity: ours are far more distant, and one large family can fill a window."""


def _figure() -> Figure:
    figure, panels = new_figure(len(MEASURES), 10.5)
    for axes, (measure, name) in zip(panels, MEASURES.items(), strict=True):
        for kind, colour in zip(KINDS, (BLUE, GREEN, RED), strict=True):
            axes.plot(*_drift(sample(kind), measure), ".-", color=colour, label=kind)
        axes.axhline(0, linestyle=":", color=GREY, linewidth=1)
        axes.set(title=name, xlabel="Aligned residues")
    reach = max(np.abs(axes.get_ylim()).max() for axes in panels[:-1])
    for axes in panels[:-1]:  # the scores from 0 to 1 share a scale
        axes.set_ylim(-reach, reach)
    panels[0].set_ylabel("Centred mean")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure

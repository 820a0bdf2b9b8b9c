"""Where the posterior curves of "changed" and "similar" cross, on the fold set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from melo_core.arrays import Floats
from melo_core.scores import THRESHOLD

from .. import markdown
from .equations import crossing, posterior
from .figures import BLUE, GREEN, GREY, ORANGE, RED, embed, new_figure
from .fold_pairs import KINDS, MIN_LENGTH, OTHER_FOLD, SAME_FAMILY, SAME_FOLD, eligible, sample

EDGES = np.linspace(0, 1, 21)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2
FEWEST = 5  # scored pairs in a bin; a stray pair would decide an emptier one
# The paper takes SCOP2 families and CATH topologies as similar. A topology is nearest to a SCOP fold.
SIMILAR = {"Same family": (SAME_FAMILY,), "Same fold": (SAME_FAMILY, SAME_FOLD)}


def histogram(kinds: Sequence[str]) -> Floats:
    """The estimated number of all such pairs in each bin of SPS."""
    return sum(np.histogram(s.sps, EDGES)[0] * s.available / len(s.sps) for s in map(sample, kinds))


def curves(similar_kinds: Sequence[str]) -> dict[float, Floats]:
    """P(changed | SPS) by prior: an even one, then the share of changed pairs in the set."""
    similar, changed = histogram(similar_kinds), histogram([kind for kind in KINDS if kind not in similar_kinds])
    priors = (0.5, float(changed.sum() / (changed.sum() + similar.sum())))
    filled = sum(np.histogram(sample(kind).sps, EDGES)[0] for kind in KINDS) >= FEWEST
    return {prior: np.where(filled, posterior(changed, similar, prior), np.nan) for prior in priors}


def section(figures: Path) -> str:
    samples = [
        [
            kind,
            f"{s.available:,}",
            f"{len(s.sps):,}",
            f"{np.median(s.identity):.0%}",
            f"{np.median(s.sps):.2f}",
            f"{np.mean(s.sps >= THRESHOLD):.1%}",
        ]
        for kind, s in zip(KINDS, map(sample, KINDS), strict=True)
    ]
    crossings = [
        [name, f"{prior:.3f}", "none" if (score := crossing(MIDDLES, curve)) is None else f"{score:.2f}"]
        for name, kinds in SIMILAR.items()
        for prior, curve in curves(kinds).items()
    ]
    others = sample(OTHER_FOLD)
    header = ["Pairs", "In the set", "Scored", "Median identity", "Median SPS", f"SPS ≥ {THRESHOLD}"]
    return f"""## The threshold

The paper sets the threshold at {THRESHOLD}, where "changed" becomes more probable than "similar" among pairs of
classified domains (equations 5 and 6). We repeat that for SPS on the fold set's {len(eligible())} unbroken domains of
over {MIN_LENGTH} residues, with the default pairing. The set has Cα atoms only, so **the threshold of VSS is not
tested**.

{markdown.table(header, samples)}

{embed(_figure(), figures, "posterior", "Distributions of SPS, and the posterior curves")}

The crossing depends on what counts as similar and on the prior, whose value the paper's Methods do not give.
The second prior of each definition is the share of changed pairs in the set. SPS is counted in bins of
{EDGES[1]:.2f}, and bins with fewer than {FEWEST} scored pairs are left out.

{markdown.table(["Similar means", "Prior of changed", "Curves cross at SPS"], crossings)}

Under the set's own prior the crossing is rough: each scored pair of different folds stands for
{others.available / len(others.sps):.0f}, and only {np.sum(others.sps < THRESHOLD)} of them scored below {THRESHOLD}.
The threshold calls {np.mean(sample(SAME_FAMILY).sps >= THRESHOLD):.0%} of same-family pairs changed.
All these pairs are different proteins. They say nothing about how large a motion of one
protein must be to reach the threshold."""


def _figure() -> Figure:
    figure, (spread, *panels) = new_figure(3, 10.5)
    for kind, colour in zip(KINDS, (BLUE, GREEN, RED), strict=True):
        counts = histogram([kind])
        spread.stairs(100 * counts / counts.sum(), EDGES, color=colour, label=kind, linewidth=1.5)
    spread.set(ylabel="Pairs (%)", title="Distribution")
    spread.legend(loc="upper left", framealpha=1, edgecolor="white", fontsize=9, handlelength=1)
    for axes, (name, kinds) in zip(panels, SIMILAR.items(), strict=True):
        for curve, style, prior in zip(curves(kinds).values(), ("--", "-"), ("even", "the set's"), strict=True):
            axes.plot(MIDDLES, curve, style, color=ORANGE, label=f"Changed, {prior} prior")
            axes.plot(MIDDLES, 1 - curve, style, color=BLUE, label=f"Similar, {prior} prior")
        axes.set(ylabel="Posterior probability", title=f"Similar: {name.lower()}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower right", ncols=4, frameon=False, fontsize=9)
    for axes in (spread, *panels):
        axes.axvline(THRESHOLD, linestyle=":", color=GREY, linewidth=1)
        axes.set(xlim=(0, 1), xlabel="SPS")
    return figure

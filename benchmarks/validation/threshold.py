"""The paper's threshold of 0.5 and the scores' drift with length, on pairs from the fold set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from melo_core import Comparison, Protein, compare
from melo_core.base.arrays import Floats, Ints
from melo_core.base.geometry import distances
from melo_core.scores import THRESHOLD
from melo_core.structure import AtomTable

from .. import markdown
from ..shared import Domain, domains
from .figures import BLUE, GREEN, GREY, RED, embed, new_figure

SEED = 0
MIN_LENGTH = 80  # residues; the paper keeps longer domains
LONGEST_STEP = 4.2  # Å between successive Cα atoms of an unbroken chain
KINDS = SAME_FAMILY, SAME_FOLD, OTHER_FOLD = "Same family", "Same fold, other family", "Other fold"
PAIRS_PER_KIND = 700
EDGES = np.linspace(0, 1, 21)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2
FEWEST = 5  # scored pairs in a bin; a stray pair would decide an emptier one
# The paper takes SCOP2 families and CATH topologies as similar. A topology is nearest to a SCOP fold.
SIMILAR = {"Same family": (SAME_FAMILY,), "Same fold": (SAME_FAMILY, SAME_FOLD)}


@dataclass(frozen=True, eq=False)
class Sample:
    """Scores of pairs of one kind, drawn from the `available` ones."""

    available: int
    pairs: Floats
    identity: Floats
    sps: Floats
    tm_score: Floats
    lddt: Floats
    rmsd: Floats


@cache
def eligible() -> tuple[Domain, ...]:
    return tuple(
        domain
        for _, domain in sorted(domains().items())
        if len(domain.ca) > MIN_LENGTH and distances(domain.ca[1:], domain.ca[:-1]).max() <= LONGEST_STEP
    )


def _all_pairs(kind: str) -> Ints:
    first, second = pairs = np.array(np.triu_indices(len(eligible()), 1))
    family, fold = np.array([(domain.scop, domain.fold) for domain in eligible()]).T
    levels_apart = (family[first] != family[second]).astype(int) + (fold[first] != fold[second])
    return pairs.T[levels_apart == KINDS.index(kind)]


def draw(kind: str, count: int) -> list[tuple[Domain, Domain]]:
    drawn = np.random.default_rng(SEED).permutation(_all_pairs(kind))[:count]
    return [(eligible()[first], eligible()[second]) for first, second in drawn]


@cache
def _protein(domain: Domain) -> Protein:
    count = len(domain.ca)
    atoms = AtomTable.from_columns(
        number=np.arange(1, count + 1), residue_name=domain.residue_names, name=["CA"] * count, xyz=domain.ca
    )
    return Protein.from_atoms(atoms, domain.name)


def compared(a: Domain, b: Domain) -> Comparison:
    return compare(_protein(a), _protein(b))


@cache
def sample(kind: str) -> Sample:
    results = [compared(*pair) for pair in draw(kind, PAIRS_PER_KIND)]
    scores = np.array([(r.pairs, r.identity, r.sps, r.tm_score, r.lddt, r.rmsd) for r in results])
    return Sample(len(_all_pairs(kind)), *scores.T)


def posterior(changed: Floats, similar: Floats, prior: float) -> Floats:
    """P(changed | score) from each group's histogram and P(changed) (equation 5); NaN for an empty bin.

    Equation 6, P(similar | score), is one minus this.
    """
    joint_changed, joint_similar = prior * changed / changed.sum(), (1 - prior) * similar / similar.sum()
    with np.errstate(invalid="ignore"):
        return joint_changed / (joint_changed + joint_similar)


def crossing(scores: Floats, p_changed: Floats) -> float | None:
    """The score from which "changed" stays the likelier, interpolated; None where the curves never cross so."""
    scores, p_changed = scores[~np.isnan(p_changed)], p_changed[~np.isnan(p_changed)]
    (below,) = np.nonzero(p_changed < 0.5)
    if not len(below) or below[-1] == len(scores) - 1:
        return None
    around = slice(below[-1], below[-1] + 2)
    return float(np.interp(0.5, p_changed[around], scores[around]))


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
    samples = dict(zip(KINDS, map(sample, KINDS), strict=True))
    rows = [
        [kind, f"{len(s.sps):,}", f"{np.median(s.identity):.0%}", f"{np.mean(s.sps >= THRESHOLD):.1%}"]
        for kind, s in samples.items()
    ]
    found = [crossing(MIDDLES, curve) for kinds in SIMILAR.values() for curve in curves(kinds).values()]
    crossings = [score for score in found if score is not None]
    measures = {"sps": "SPS", "tm_score": "TM-score", "lddt": "lDDT", "rmsd": "RMSD"}
    trends = [
        [kind, *(f"{spearmanr(s.pairs, getattr(s, measure)).statistic:+.2f}" for measure in measures)]
        for kind, s in samples.items()
    ]
    return f"""## The threshold

The paper calls a score from {THRESHOLD} a structural change. It found that value on pairs of *different* proteins, as
the point from which two domains are more likely unrelated than related. So it says little about how far *one* protein
must move, and [the verdict](#the-verdict) does not use it. We repeated the analysis for SPS, on domains of over
{MIN_LENGTH} residues. They have Cα atoms only, so **the threshold of VSS is not tested**.

{markdown.table(["Domains", "Pairs", "Median identity", f"SPS from {THRESHOLD}"], rows)}

{embed(_figure(), figures, "threshold", "The distribution of SPS for related and unrelated domains")}

The paper's equations 5 and 6 put the threshold between {min(crossings):.2f} and {max(crossings):.2f} here. It
depends on whether "related" means one family or one fold, and on how common unrelated pairs are taken to be, which
the paper does not state.

The paper also finds that its score depends less on a protein's size than other measures do. The table has each
measure's rank correlation with the number of paired residues, where 0 is best. Our pairs are far more distant than
the paper's, which are above 70% identity.

{markdown.table(["Domains", *measures.values()], trends)}"""


def _figure() -> Figure:
    figure, (axes,) = new_figure(1, 6.5)
    for kind, colour in zip(KINDS, (BLUE, GREEN, RED), strict=True):
        counts = histogram([kind])
        axes.stairs(100 * counts / counts.sum(), EDGES, color=colour, label=kind, linewidth=1.5)
    axes.axvline(THRESHOLD, linestyle=":", color=GREY, linewidth=1)
    axes.set(xlim=(0, 1), xlabel="SPS", ylabel="Pairs (%)")
    axes.legend(loc="upper left", frameon=False)
    return figure

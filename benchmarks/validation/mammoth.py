"""MAMMOTH's statistics: the extreme-value fit, its test on unseen folds, and agreement with the original."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

from melo_core.base.arrays import Bools, Floats, Ints
from melo_core.mammoth import align
from melo_core.mammoth.significance import (
    GUMBEL_MEAN,
    GUMBEL_SD,
    PUBLISHED,
    REFITTED,
    Background,
    percent_matched,
)

from .. import markdown, shared
from .figures import BLUE, RED, embed, new_figure

SEED = 0
BAND_EDGES = (40, 55, 70, 85, 100, 130, 160, 200, 260, 340, 600)  # residues in the shorter chain
PAIRS_PER_BAND = 4000  # equal numbers, since long pairs are rare in a uniform draw
TAIL_SHARE = 0.1  # of each band; lower counts enter the fit only as "below the tail"
SPLITS = 10
LEVEL = 0.01  # of P

_BANDS = [f"{low}–{high - 1}" for low, high in pairwise(BAND_EDGES)]
_COLOURS = {"Published": RED, "Refitted": BLUE}


@dataclass(frozen=True, eq=False)
class Unrelated:
    """Aligned pairs of different folds, as parallel arrays."""

    fold_a: Ints
    fold_b: Ints
    shorter: Ints
    matched: Ints

    def __getitem__(self, which: Bools | Ints) -> Unrelated:
        return Unrelated(*(column[which] for column in astuple(self)))

    @property
    def band(self) -> Ints:
        return np.digitize(self.shorter, BAND_EDGES) - 1

    def p(self, background: Background) -> Floats:
        return chance(background, self.matched, self.shorter)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Pairs, each with its P from a fit that saw neither of its folds."""

    pairs: Unrelated
    p: Floats


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Our counts on the fold set's fixed pairs, beside the original program's results."""

    same_fold: Bools
    shorter: Ints
    matched: Ints
    program_matched: Ints
    program_p: Floats

    @property
    def p(self) -> dict[str, Floats]:
        return {
            "Original program": self.program_p,
            "Published": chance(PUBLISHED, self.matched, self.shorter),
            "Refitted": chance(REFITTED, self.matched, self.shorter),
        }


def chance(background: Background, matched: Ints, shorter: Ints) -> Floats:
    """P of at least `matched` residues, for whole arrays."""
    y = background.tail * (GUMBEL_SD * background.z(percent_matched(matched, shorter), shorter) + GUMBEL_MEAN)
    return -np.expm1(-np.exp(np.minimum(-y, 40)))


def draw_unrelated(per_band: int, seed: int, edges: Sequence[int] = BAND_EDGES) -> Unrelated:
    """Align up to `per_band` distinct different-fold pairs from each band of length."""
    domains = list(shared.domains().values())
    lengths = np.array([len(domain.ca) for domain in domains])
    fold = np.unique([domain.fold for domain in domains], return_inverse=True)[1]
    a, b = np.nonzero(fold[:, None] < fold)
    shorter = np.minimum(lengths[a], lengths[b])
    rng = np.random.default_rng(seed)
    bands = [np.flatnonzero((shorter >= low) & (shorter < high)) for low, high in pairwise(edges)]
    drawn = np.concatenate([rng.permutation(band)[:per_band] for band in bands])
    matched = np.array([align(domains[a[k]].ca, domains[b[k]].ca).matched for k in drawn])
    return Unrelated(fold[a[drawn]], fold[b[drawn]], shorter[drawn], matched)


def fit(pairs: Unrelated) -> Background:
    """The extreme-value distribution most likely to give these counts, censored below each band's tail."""
    band, floors = pairs.band, np.empty_like(pairs.matched)
    for k in np.unique(band):
        floors[band == k] = np.ceil(np.quantile(pairs.matched[band == k], 1 - TAIL_SHARE))
    # Each pair says that its count is at least `low` and less than `high`; a `low` of -1 is no bound.
    in_tail = pairs.matched >= floors
    bounds = [np.where(in_tail, pairs.matched, -1), np.where(in_tail, pairs.matched + 1, floors)]
    (low, high, shorter), repeats = np.unique([*bounds, pairs.shorter], axis=1, return_counts=True)

    def background(x: Floats) -> Background:
        # The search is over the moments at 100 residues, which hardly correlate with the powers.
        mean, mean_power, sd, sd_power = x.tolist()
        return Background(mean / 100**mean_power, mean_power, sd / 100**sd_power, sd_power, 1.0)

    def surprise(x: Floats) -> float:
        model = background(x)
        likelihood = np.where(low < 0, 1, chance(model, low, shorter)) - chance(model, high, shorter)
        return -repeats @ np.log(np.maximum(likelihood, 1e-300))

    found = minimize(surprise, [25, -0.75, 6, -0.6], method="Nelder-Mead", options={"maxiter": 5000})
    if not found.success:
        raise RuntimeError(f"The extreme-value fit failed: {found.message}")
    return background(found.x)


def hold_out(pairs: Unrelated, seed: int) -> HeldOut:
    """Halve the folds at random, and score the pairs within each half by a fit on those within the other."""
    half = np.random.default_rng(seed).permutation(max(pairs.fold_a.max(), pairs.fold_b.max()) + 1) % 2
    within = pairs[half[pairs.fold_a] == half[pairs.fold_b]]
    first = half[within.fold_a] == 0
    return HeldOut(within, np.where(first, within.p(fit(within[~first])), within.p(fit(within[first]))))


def passing_by_band(pairs: Unrelated, p: Floats, level: float = LEVEL) -> Floats:
    return np.bincount(pairs.band, p < level) / np.bincount(pairs.band)


def run_benchmark() -> Benchmark:
    pairs = shared.fold_pairs()
    results = [align(pair.a.ca, pair.b.ca) for pair in pairs]
    return Benchmark(
        same_fold=np.array([pair.same_fold for pair in pairs]),
        shorter=np.array([result.shorter for result in results]),
        matched=np.array([result.matched for result in results]),
        program_matched=np.array([pair.program_matched for pair in pairs]),
        program_p=np.exp([-pair.program_minus_ln_p for pair in pairs]),
    )


def section(figures: Path) -> str:
    """Most of its two CPU minutes go to aligning the pairs of the fit."""
    benchmark, unrelated, domains = run_benchmark(), draw_unrelated(PAIRS_PER_BAND, SEED), shared.domains().values()
    splits = [hold_out(unrelated, SEED + k) for k in range(SPLITS)]
    same = benchmark.same_fold
    header = ["P from", f"Same fold ({np.sum(same)} pairs)", f"Different folds ({np.sum(~same):,} pairs)"]
    rows = [[name, *(f"{np.mean(p[which] < LEVEL):.1%}" for which in (same, ~same))] for name, p in benchmark.p.items()]
    refit = _formula(fit(unrelated))
    shipped = "MELO uses these" if refit == _formula(REFITTED) else f"MELO uses {_formula(REFITTED)}"
    mirrored = np.mean([align(domain.ca, -domain.ca).significant for domain in domains])
    return f"""## MAMMOTH

Does MAMMOTH's P tell a shared fold from chance? The table has the share of pairs with P < {LEVEL}. "Original program"
is Turbo MAMMOTH 1.2, whose counts of matched residues correlate with ours at
{np.corrcoef(benchmark.matched, benchmark.program_matched)[0, 1]:.2f}. "Published" is our alignment with its constants,
and "Refitted" is what MELO reports.

{markdown.table(header, rows)}

The published constants pass too many long, unrelated chains, so we fitted them again, on the highest
{TAIL_SHARE:.0%} of the matches among {len(unrelated.matched):,} pairs of different folds. For a shorter chain of N
residues, the matched percentage then has {refit}. {shipped}. In the figure, each fit is tested on folds that it never
saw. A perfect one would lie on the dotted line.

{embed(_length_figure(splits), figures, "mammoth_length", "False positives by length")}

MAMMOTH is poor at telling left from right: it calls {mirrored:.0%} of the domains similar to their own mirror image.
MELO's verdict checks for that separately.

The matched residues for the pairs of the MAMMOTH paper's Table 1 mostly follow the program, which itself finds
fewer than the paper prints:

{_paper_table()}"""


def _formula(background: Background) -> str:
    mean, sd = f"{background.mean_factor:.1f} N^{background.mean_power:.4f}", f"N^{background.sd_power:.4f}"
    return f"a mean of {mean} and a standard deviation of {background.sd_factor:.1f} {sd}"


def _paper_table() -> str:
    pairs = shared.paper_pairs()
    counts = [(pair.paper_aligned, pair.program_matched, align(pair.a.ca, pair.b.ca).matched) for pair in pairs]
    names = ("Paper", "Original program", "MELO")
    rows = [[name, *map(str, row)] for name, row in zip(names, zip(*counts, strict=True), strict=True)]
    return markdown.table(["", *(f"{pair.a.name} {pair.b.name}" for pair in pairs)], rows)


def _length_figure(splits: list[HeldOut]) -> Figure:
    figure, (axes,) = new_figure(1, 8.5)
    for name, offset in (("Published", -0.1), ("Refitted", 0.1)):
        shares = 100 * np.array(
            [passing_by_band(s.pairs, s.p if name == "Refitted" else s.pairs.p(PUBLISHED)) for s in splits]
        )
        places = np.arange(len(_BANDS)) + offset
        axes.vlines(places, shares.min(axis=0), shares.max(axis=0), color=_COLOURS[name])
        axes.plot(places, shares.mean(axis=0), "o", color=_COLOURS[name], label=name)
    axes.axhline(100 * LEVEL, linestyle=":", color="black", linewidth=1)
    axes.set_xticks(range(len(_BANDS)), _BANDS, fontsize=9)
    axes.set(xlabel="Residues in the shorter chain", ylabel=f"Pairs with P < {LEVEL} (%)", ylim=(0, None))
    axes.set_title("Unrelated pairs that pass: mean and range over random halves of the folds")
    axes.legend(loc="upper left", frameon=False)
    return figure

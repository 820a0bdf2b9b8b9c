"""MAMMOTH's statistics: the extreme-value fit, its test on unseen folds, and agreement with the original."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

from melo_core.arrays import Bools, Floats, Ints
from melo_core.mammoth import align
from melo_core.mammoth.significance import (
    GUMBEL_MEAN,
    GUMBEL_SD,
    PUBLISHED,
    REFITTED,
    SIGNIFICANT,
    Background,
    percent_matched,
)

from .. import folds, markdown
from .figures import BLUE, GREEN, GREY, RED, embed, new_figure

SEED = 0
BAND_EDGES = (40, 55, 70, 85, 100, 130, 160, 200, 260, 340, 600)  # residues in the shorter chain
PAIRS_PER_BAND = 4000  # equal numbers, since long pairs are rare in a uniform draw
TAIL_SHARE = 0.1  # of each band; lower counts enter the fit only as "below the tail"
SPLITS = 10
LONG = 200  # residues
LEVEL = 0.01  # of P

_BANDS = [f"{low}–{high - 1}" for low, high in pairwise(BAND_EDGES)]
_COLOURS = {"Published": RED, "Refitted": BLUE, "Original program": GREY}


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
    domains = list(folds.domains().values())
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


def miscalibration(pairs: Unrelated, p: Floats, level: float) -> float:
    """The typical factor between `level` and the share of a band that passes it; 1 is perfect."""
    # Half a pair more keeps a band in which none passes finite.
    shares = passing_by_band(pairs, p, level) + 0.5 / np.bincount(pairs.band)
    return float(np.exp(np.sqrt(np.mean(np.log(shares / level) ** 2))))


def run_benchmark() -> Benchmark:
    pairs = folds.pairs()
    results = [align(pair.a.ca, pair.b.ca) for pair in pairs]
    return Benchmark(
        same_fold=np.array([pair.same_fold for pair in pairs]),
        shorter=np.array([result.shorter for result in results]),
        matched=np.array([result.matched for result in results]),
        program_matched=np.array([pair.program_matched for pair in pairs]),
        program_p=np.exp([-pair.program_minus_ln_p for pair in pairs]),
    )


def section(figures: Path) -> str:
    """Recompute everything (two to three CPU minutes), write the figures, and return the Markdown."""
    benchmark = run_benchmark()
    unrelated = draw_unrelated(PAIRS_PER_BAND, SEED)
    splits = [hold_out(unrelated, SEED + k) for k in range(SPLITS)]
    parts = [
        "## MAMMOTH",
        _recognition(benchmark, figures),
        _constants(unrelated, figures),
        _unseen_folds(splits, figures),
        _original_program(benchmark),
        _mirror_images(),
    ]
    return "\n\n".join(parts) + "\n"


def _recognition(benchmark: Benchmark, figures: Path) -> str:
    same, domains = benchmark.same_fold, folds.domains().values()
    table = markdown.table(
        ["P from", f"Different folds, P < {LEVEL}", f"Same fold, P < {LEVEL}", "Same fold, at 1% error"],
        [
            [
                name,
                f"{np.mean(p[~same] < LEVEL):.1%}",
                f"{np.mean(p[same] < LEVEL):.1%}",
                f"{np.mean(p[same] < np.quantile(p[~same], 0.01)):.1%}",
            ]
            for name, p in benchmark.p.items()
        ],
    )
    return f"""### Telling folds apart

The fold set holds {len(domains):,} Cα domains in {len({domain.fold for domain in domains})} folds, with
coordinates from HOMSTRAD and the wwPDB and labels by the SCOP curators. Its benchmark has {np.sum(~same):,}
pairs of different folds and {np.sum(same)} of one fold but different families. "Original program" is
Turbo MAMMOTH 1.2. "Published" and "Refitted" score our counts with its constants and with MELO's default
ones. The last column sets each threshold so that 1% of different-fold pairs pass.

{table}

{embed(_coverage_figure(benchmark), figures, "mammoth_coverage", "Coverage against error, and our counts")}"""


def _constants(unrelated: Unrelated, figures: Path) -> str:
    backgrounds = {"Published": PUBLISHED, "Refitted, as shipped": REFITTED, "This run's fit": fit(unrelated)}
    constants = markdown.table(
        ["Constants", "Mean PSI", "Standard deviation", "Tail factor"],
        [
            [
                name,
                f"{b.mean_factor:.2f} N^{b.mean_power:.4f}",
                f"{b.sd_factor:.2f} N^{b.sd_power:.4f}",
                f"{b.tail:.3f}",
            ]
            for name, b in backgrounds.items()
        ],
    )
    lengths = (20, 40, 100, 200, 400, 1000, 5000)
    needed = markdown.table(
        ["N", *(f"{n:,}" for n in lengths)],
        [
            [name, *(_needed(background, n) for n in lengths)]
            for name, background in (("Published", PUBLISHED), ("Refitted", REFITTED))
        ],
    )
    return f"""### The extreme-value fit

The fit uses {len(unrelated.matched):,} different-fold pairs, up to {PAIRS_PER_BAND:,} from each of
{len(_BANDS)} bands of the shorter length N, which runs from {unrelated.shorter.min()} to
{unrelated.shorter.max()}. It maximises the likelihood of the highest {TAIL_SHARE:.0%} of each band's counts,
and of how many fall below them. So it describes the tail, and its moments are those of the fitted curve
rather than of the sample. The benchmark above draws on the same domains.

{constants}

{embed(_tail_figure(unrelated), figures, "mammoth_tail", "Observed and fitted tails at three lengths")}

The fewest matched residues that give -ln P above {SIGNIFICANT}, within the fitted lengths and beyond them:

{needed}"""


def _unseen_folds(splits: list[HeldOut], figures: Path) -> str:
    def row(name: str, values: list[list[float]], style: str, ideal: float) -> list[str]:
        published, refitted = np.array(values).T
        closer = np.sum(np.abs(refitted - ideal) < np.abs(published - ideal))
        return [name, *(_spread(v, style) for v in (published, refitted)), f"{closer} of {len(splits)}"]

    both = [(split.pairs, (split.pairs.p(PUBLISHED), split.p)) for split in splits]
    rows = []
    for name, long in ((f"N ≤ {LONG}", False), (f"N > {LONG}", True)):
        shares = [[np.mean(p[(pairs.shorter > LONG) == long] < LEVEL) for p in ps] for pairs, ps in both]
        rows.append(row(f"Pairs with P < {LEVEL}, {name}", shares, ".1%", LEVEL))
    for level in (0.05, 0.01, 0.001):
        factors = [[miscalibration(pairs, p, level) for p in ps] for pairs, ps in both]
        rows.append(row(f"Error factor at P = {level}", factors, ".2f", 1))
    published, refitted = np.array([[passing_by_band(pairs, p) for p in ps] for pairs, ps in both]).mean(0)
    by_band = markdown.table(
        ["N", *_BANDS],
        [
            [name, *(f"{share:.1%}" for share in shares)]
            for name, shares in (("Published", published), ("Refitted", refitted))
        ],
    )
    return f"""### False positives on folds that the fit never saw

The folds are halved at random, {len(splits)} times. Pairs within one half are scored by a fit on the pairs
within the other. Cells give the mean and range over the splits, which share their domains and so are not
independent. The error factor is the root mean square ratio, on a log scale, between a band's share of
passing pairs and the nominal P: 1 is perfect.

{markdown.table(["Different folds", "Published", "Refitted", "Refit is closer"], rows)}

The share with P < {LEVEL} by length, which should be {LEVEL:.0%} throughout:

{by_band}

{embed(_length_figure(splits), figures, "mammoth_length", "False positives by length")}"""


def _original_program(benchmark: Benchmark) -> str:
    ours, theirs = benchmark.matched, benchmark.program_matched
    excess = np.log(benchmark.program_p) - np.log(chance(PUBLISHED, theirs, benchmark.shorter))
    rows = []
    for pair in folds.table1():
        result = align(pair.a.ca, pair.b.ca)
        scores = (pair.program_minus_ln_p, result.minus_ln_p_published, result.minus_ln_p)
        counts = (pair.paper_aligned, pair.program_matched, result.matched)
        rows.append([f"{pair.a.name}, {pair.b.name}", *map(str, counts), *(f"{s:.2f}" for s in scores)])
    header = ["Pair", "Paper", "Program", "MELO", "-ln P, program", "-ln P, published", "-ln P, refitted"]
    return f"""### Against the original program and the paper

On the benchmark our counts correlate with the program's at {np.corrcoef(ours, theirs)[0, 1]:.3f}, equal them
for {np.mean(ours == theirs):.0%} of pairs, and average {ours.mean():.1f} against its {theirs.mean():.1f}.
The program's own -ln P is lower than the published formula gives for its own count on
{np.mean(excess > 0):.0%} of pairs, by a median of {np.median(excess):.2f}, so equal counts do not give equal
scores.

Matched residues for the pairs of the paper's Table 1 that the fold set holds. Nothing was tuned on them.

{markdown.table(header, rows)}"""


def _mirror_images() -> str:
    results = [align(domain.ca, -domain.ca) for domain in folds.domains().values()]
    return f"""### Mirror images

Against its own mirror image, a domain has a median PSI of {np.median([r.psi for r in results]):.0f}, and
{np.mean([r.significant for r in results]):.0%} of the domains score as significant."""


def _needed(background: Background, shorter: int) -> str:
    (passing,) = np.nonzero(chance(background, np.arange(shorter + 1), shorter) < np.exp(-SIGNIFICANT))
    return str(passing[0]) if len(passing) else "never"


def _spread(values: Floats, style: str) -> str:
    return f"{values.mean():{style}} ({values.min():{style}}–{values.max():{style}})"


def _coverage_figure(benchmark: Benchmark) -> Figure:
    figure, (coverage, calibration, counts) = new_figure(3, 10.5)
    same = benchmark.same_fold
    for name, p in benchmark.p.items():
        thresholds = np.sort(p[~same])
        error = np.arange(1, len(thresholds) + 1) / len(thresholds)
        covered = np.mean(p[same] <= thresholds[:, None], axis=1)
        coverage.plot(error, 100 * covered, color=_COLOURS[name], label=name)
        calibration.plot(thresholds, error, color=_COLOURS[name])
    coverage.set(xscale="log", ylim=(0, 100), title="Coverage against error")
    coverage.set(xlabel="Share of different-fold pairs passed", ylabel="Same-fold pairs found (%)")
    coverage.legend(frameon=False, loc="lower right")
    calibration.plot([1e-4, 1], [1e-4, 1], ":", color="black", linewidth=1)
    calibration.set(xscale="log", yscale="log", title="Different folds")
    calibration.set(xlabel="Calculated P", ylabel="Observed P")
    for which, label, colour in ((same, "Same fold", GREEN), (~same, "Different folds", GREY)):
        points = benchmark.program_matched[which], benchmark.matched[which]
        counts.plot(*points, ".", markersize=3, color=colour, label=label)
    counts.axline((0, 0), slope=1, linestyle=":", color="black", linewidth=1)
    counts.set(xlabel="Original program", ylabel="MELO", title="Matched residues")
    counts.legend(frameon=False, markerscale=3, handletextpad=0)
    return figure


def _tail_figure(unrelated: Unrelated) -> Figure:
    figure, panels = new_figure(3, 10.5)
    for axes, band in zip(panels, (2, 5, 8), strict=True):
        pairs = unrelated[unrelated.band == band]
        counts = np.arange(10, pairs.matched.max() + 1)
        observed = np.mean(pairs.matched >= counts[:, None], axis=1)
        axes.plot(counts, observed, ".", markersize=4, color="black", label="Observed")
        for name, background in (("Published", PUBLISHED), ("Refitted", REFITTED)):
            expected = chance(background, counts[:, None], pairs.shorter).mean(axis=1)
            axes.plot(counts, expected, color=_COLOURS[name], label=name)
        axes.set(yscale="log", ylim=(1e-4, 1.5), xlabel="Matched residues", title=f"N = {_BANDS[band]}")
    panels[0].set_ylabel("Share of pairs with at least as many")
    panels[0].legend(frameon=False, loc="lower left")
    return figure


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
    axes.set_title("Different folds unseen by the fit: mean and range over the splits")
    axes.legend(loc="upper left")
    return figure

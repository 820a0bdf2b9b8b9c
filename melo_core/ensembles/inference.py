"""Which of many features differ between two groups of units, with false alarms controlled over all of them.

A unit is an independent structure or run. Each feature gets a moderated F test (Smyth 2004). Those are corrected
together: by relabelling the units (Westfall and Young 1993) or, where they are too few for that, by Bonferroni's rule.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, fdtri

from ..base.arrays import Bools, Floats
from .traces import mean_of_known

Design = Literal["replicates", "spread", "autocorrelation", "none"]

# The chance of any false alarm in a result. Both are under 5%, and more so where the tails of F must be trusted.
RELABELLED_LEVEL, BONFERRONI_LEVEL = 0.03, 0.01
FEWEST_SPLITS, MOST_SPLITS, SPLITS_AT_ONCE = 100, 500, 25  # five units a side can be split in 126 ways
LEAST_DF = 4  # as with three a side, or one against five; two a side gave up to 35% false alarms
LEAST_KNOWN = 3  # units of a group that must have a feature, if the group is as large
PRIOR_DF = 4  # the weight of the typical feature's variance in each one's own
VECTOR_DF = 1.5  # atoms vary more in one direction than in others, so a vector counts as fewer than three numbers
BLOCKS = 20  # of a run; their means are free of the fast motions that would hide a slow one
LEAST_SAMPLES = 4  # independent stretches in a run, below which it cannot tell its own error
LEAST_GROWTH = 0.1  # of the mean square step over a quarter of a run; less is noise, and no slow motion
# Of five structures a side or more, one that lies twice as far out as any other, and this far, is on its own there.
FEWEST_FOR_LONE, LONE_RATIO, LONE_A = 5, 2.0, 0.75
CONFIDENCE = 0.95
POWER_Z = 0.84  # standard errors beyond the limit, at which a difference is found four times in five


class Summary(NamedTuple):
    """Of one unit, for each feature; or of all units, with one more axis in front."""

    mean: Floats  # (features, 1 or 3); NaN where the unit lacks the feature
    spread: Floats  # the variance among its frames
    error: Floats  # the variance of its mean
    samples: Floats  # independent stretches


@dataclass(frozen=True, eq=False)
class Measure:
    """Features of one kind, which together get the part `weight` of the chance of a false alarm."""

    units: Summary
    weight: float
    least_sd: float  # units are never taken to agree better than this
    is_share: bool = False
    is_position: bool = False
    is_from_groups: bool = False  # its values depend on who is in which group, so relabelling flatters them

    @classmethod
    def of(cls, units: Sequence[Summary], weight: float, least_sd: float, **kind: bool) -> Measure:
        return cls(Summary(*map(np.array, zip(*units, strict=True))), weight, least_sd, **kind)


@dataclass(frozen=True, eq=False)
class Outcome:
    """For each feature of a measure. What could not be tested has a P of 1, and no margin."""

    first: Floats  # (features, 1 or 3) means over the units
    second: Floats
    size: Floats  # of their difference
    margin: Floats  # half of its 95% interval
    own_p: Floats
    p: Floats  # corrected for all features of all measures
    supported: Bools
    detectable: Floats  # the size that would have been supported four times in five


def summarise(blocks: Iterable[Floats], is_run: bool, most_samples: float = np.inf) -> Summary:
    """From the (frames, features, 1 or 3) values of one unit, in consecutive blocks of about equal length."""
    sizes, block_means, block_squares = [], [], []
    for block in blocks:
        sizes.append(len(block))
        block_means.append(mean_of_known(block.astype(float), np.nan))
        block_squares.append(mean_of_known(np.square(block - block_means[-1]).sum(axis=2), np.nan))
    means = np.array(block_means)
    weights = np.array(sizes)[:, None] * np.isfinite(means[..., 0])
    weights = weights / np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    mean = (weights[..., None] * np.nan_to_num(means)).sum(axis=0)
    offsets = np.nan_to_num(means - mean)
    squares = np.square(offsets).sum(axis=2)
    spread = (weights * (squares + np.nan_to_num(np.array(block_squares)))).sum(axis=0)
    if not is_run:
        return Summary(mean, spread, np.zeros(len(mean)), np.ones(len(mean)))
    samples = np.minimum(_independent_samples(offsets), most_samples)
    return Summary(mean, spread, squares.mean(axis=0) / np.maximum(samples - 1, 1), samples)


def _independent_samples(offsets: Floats) -> Floats:
    """From the correlation of each block with the next, with Kendall's correction for a short series."""
    count, total = len(offsets), np.square(offsets).sum(axis=(0, 2))
    varies = total > 1e-12
    correlation = (offsets[1:] * offsets[:-1]).sum(axis=(0, 2)) / np.where(varies, total, 1)
    if varies.any():  # among many features, some look fast by chance
        correlation = np.maximum(correlation, np.median(correlation[varies]))
    correlation = np.clip(correlation + (1 + 3 * correlation) / count, 0, 1)
    if offsets.shape[2] > 1 and varies.any():
        correlation = np.maximum(correlation, _slow_correlation(offsets[:, varies] / np.sqrt(total[varies, None])))
    return np.maximum(count * (1 - correlation) / (1 + correlation), 1)


def _slow_correlation(offsets: Floats) -> float:
    """That of a slow motion under fast noise, from how the mean square step of all features goes on growing."""
    lag = len(offsets) // 4
    if not lag:
        return 1.0
    short, middle, long = (np.square(offsets[k:] - offsets[:-k]).mean() for k in (1, 1 + lag, 1 + 2 * lag))
    if middle - short < LEAST_GROWTH * middle:
        return 0.0
    return float(np.clip((long - middle) / (middle - short), 0, 1) ** (1 / lag))


def design_of(is_second: Bools, is_run: Bools) -> Design:
    """What tells a difference from chance, given the group of each unit and whether it is a run."""
    is_alone = np.where(is_second, is_second.sum(), (~is_second).sum()) == 1
    if len(is_second) - 2 >= LEAST_DF:
        return "spread" if is_alone.any() else "replicates"
    return "autocorrelation" if is_run.any() and (is_run | is_alone).all() else "none"


def find_differences(measures: Mapping[str, Measure], is_second: Bools, is_run: Bools) -> dict[str, Outcome]:
    """The outcome of each measure."""
    design = design_of(is_second, is_run)
    if min(is_second.sum(), (~is_second).sum()) >= FEWEST_FOR_LONE and not is_run.any():
        measures = {name: _without_lone(each) if each.is_position else each for name, each in measures.items()}
    measures = {name: _with_errors(each, is_second, is_run) for name, each in measures.items()}
    tests = {name: _test(each, is_second, design) for name, each in measures.items()}
    # Each P is multiplied by the number of tests that it stands among.
    factors = {name: max(_varies(each).sum(), 1) / each.weight for name, each in measures.items()}
    splits = _other_splits(is_second) if design in ("replicates", "spread") else np.zeros((0, len(is_second)), bool)
    by_chance = np.full(len(splits), np.inf)
    for name, measure in measures.items():
        by_chance = np.minimum(by_chance, factors[name] * _least_p(measure, splits))
    by_chance.sort()
    is_relabelled = len(splits) >= FEWEST_SPLITS
    if is_relabelled:
        limit = by_chance[int(RELABELLED_LEVEL * (len(splits) + 1)) - 1]
    else:
        limit = by_chance.min(initial=BONFERRONI_LEVEL)

    outcomes = {}
    for name, (own_p, variance, df) in tests.items():
        mean, corrected = measures[name].units.mean, factors[name] * own_p
        first, second = mean_of_known(mean[~is_second], np.nan), mean_of_known(mean[is_second], np.nan)
        p = np.minimum(corrected, 1)
        if is_relabelled:
            p = (np.searchsorted(by_chance, corrected * (1 + 1e-6), "right") + 1) / (len(splits) + 1)
        own_limit = limit
        if measures[name].is_from_groups:
            own_limit, p = min(limit, BONFERRONI_LEVEL), np.maximum(p, np.minimum(corrected, 1))
        is_tested, error, rank = np.isfinite(variance), np.sqrt(variance), _rank(measures[name])
        critical = np.sqrt(fdtri(rank, rank * df, 1 - min(own_limit / factors[name], 1 - CONFIDENCE)))
        outcomes[name] = Outcome(
            first=first,
            second=second,
            size=np.linalg.norm(second - first, axis=1),
            margin=error * np.sqrt(fdtri(rank, rank * df, CONFIDENCE)),
            own_p=own_p,
            p=np.where(is_tested, p, 1),
            supported=(corrected * (1 + 1e-6) < own_limit) & (own_p < 1 - CONFIDENCE),  # a tie is no support
            detectable=error * (critical + POWER_Z),
        )
    return outcomes


def _rank(measure: Measure) -> float:
    return VECTOR_DF if measure.units.mean.shape[2] > 1 else 1.0


def _varies(measure: Measure) -> Bools:
    mean = measure.units.mean
    return (np.fmax.reduce(mean, axis=0) > np.fmin.reduce(mean, axis=0)).any(axis=1)


def _without_lone(measure: Measure) -> Measure:
    """One odd structure would hide what all others agree on. It is found without regard to the groups."""
    mean = measure.units.mean.copy()
    middle = np.ma.median(np.ma.masked_invalid(mean), axis=0).filled(np.nan)
    apart = np.nan_to_num(np.linalg.norm(mean - middle, axis=2))
    mean[apart > np.maximum(LONE_RATIO * np.sort(apart, axis=0)[-2], LONE_A)] = np.nan
    return replace(measure, units=measure.units._replace(mean=mean))


def _with_errors(measure: Measure, is_second: Bools, is_run: Bools) -> Measure:
    """With the error that each unit must be expected to have if the groups are alike."""
    mean, spread, error, samples = measure.units
    error, samples = error.copy(), samples.copy()
    if measure.is_share:
        # A run in which something never changes may be stuck. Only the others can tell how often it does change.
        changes = error > 1e-12
        part = np.where(changes, np.minimum(error / np.maximum(spread, 1e-12), 1), np.nan)
        part = np.where(changes, part, mean_of_known(part, 1.0))
        part = np.where(samples < LEAST_SAMPLES, 1, part)
        share = mean_of_known(mean[..., 0])
        error = share * (1 - share) * np.where(is_run[:, None], part, 1)
    for own in (is_second, ~is_second):
        if own.sum() == 1 and not is_run[own].any():  # one structure is like one frame, and not like a mean
            error[own] = np.maximum(error[own], mean_of_known(spread[~own]))
            samples[own] = samples[~own].mean(axis=0)
    return replace(measure, units=Summary(mean, spread, error, samples))


def _test(measure: Measure, is_second: Bools, design: Design) -> tuple[Floats, Floats, Floats]:
    """For each feature: P, the variance of the difference (NaN if untested), and its degrees of freedom."""
    count = measure.units.mean.shape[1]
    if design == "none" or not count:
        return np.ones(count), np.full(count, np.nan), np.ones(count)
    least_df = 0 if design == "autocorrelation" else LEAST_DF
    square, variance, floor, df = (each[0] for each in _between_units(measure, is_second[None], least_df))
    if design != "autocorrelation":
        return _p(measure, square, variance, floor, df), np.maximum(variance, floor), df
    _, _, error, samples = measure.units
    sizes = np.where(is_second, is_second.sum(), (~is_second).sum())[:, None]
    parts = np.maximum(error, measure.least_sd**2 / BLOCKS) / sizes**2
    own = np.where((samples >= LEAST_SAMPLES).all(axis=0) & np.isfinite(variance), parts.sum(axis=0), np.nan)
    own_df = parts.sum(axis=0) ** 2 / (parts**2 / np.maximum(samples - 1, 1)).sum(axis=0)  # Satterthwaite
    if len(is_second) > 2:  # the few replicates must agree too
        own, own_df = np.maximum(own, variance), np.minimum(own_df, df)
    return _p(measure, square, own, floor, own_df), own, own_df


def _between_units(measure: Measure, splits: Bools, least_df: int) -> tuple[Floats, Floats, Floats, Floats]:
    """For each split and feature: the squared difference, its variance by the units' scatter and by their own errors,
    and the degrees of freedom of the first."""
    mean, _, error, _ = measure.units
    known = np.isfinite(mean[..., 0])
    values, error = np.nan_to_num(mean - mean_of_known(mean)), np.where(known, error, 0)
    df = known.sum(axis=0) - 2
    is_tested = np.tile(df >= least_df, (len(splits), 1))
    centres, counts, scatters, floor = [], [], [], np.zeros(is_tested.shape)
    for group in (1.0 - splits, 1.0 * splits):
        count = group @ known
        is_tested &= count >= np.minimum(group.sum(axis=1, keepdims=True), LEAST_KNOWN)
        count = np.maximum(count, 1)
        centres.append(np.tensordot(group, values, 1) / count[..., None])
        scatters.append(group @ np.square(values).sum(axis=2) - count * np.square(centres[-1]).sum(axis=2))
        counts.append(count)
        floor += group @ error / count**2
    df = np.maximum(df, 0)
    pooled = (scatters[0] + scatters[1]) / np.maximum(df, 1)
    prior = np.full(pooled.shape, measure.least_sd**2)
    if not measure.is_share and df.any():
        prior = np.maximum(prior, np.median(pooled[:, df > 0], axis=1, keepdims=True))
        prior = np.maximum(prior, error.sum(axis=0) / (df + 2))
    # The prior only ever raises a variance: a loop that varies much is no accident.
    moderated = np.maximum(pooled, (df * pooled + PRIOR_DF * prior) / (df + PRIOR_DF))
    # Welch's variance is the larger where the smaller group scatters more.
    welch = sum(scatter / (count * np.maximum(count - 1, 1)) for scatter, count in zip(scatters, counts, strict=True))
    variance = np.where(is_tested, np.maximum(moderated * (1 / counts[0] + 1 / counts[1]), welch), np.nan)
    square = np.square(centres[1] - centres[0]).sum(axis=2)
    return square, variance, floor, np.broadcast_to(df + PRIOR_DF, square.shape)


def _p(measure: Measure, square: Floats, variance: Floats, floor: Floats, df: Floats) -> Floats:
    """A difference must stand out both from the scatter and from the units' own errors."""
    rank = _rank(measure)
    by_scatter = fdtrc(rank, rank * df, square / variance)
    return np.nan_to_num(np.maximum(by_scatter, chdtrc(rank, rank * square / np.maximum(floor, 1e-12))), nan=1.0)


def _least_p(measure: Measure, splits: Bools) -> Floats:
    """Of all features, for each split."""
    least, varies = np.ones(len(splits)), _varies(measure)
    if not varies.any():
        return least
    if measure.is_share:  # most never vary, and no prior depends on them
        measure = replace(measure, units=Summary(*(each[:, varies] for each in measure.units)))
    for start in range(0, len(splits), SPLITS_AT_ONCE):
        terms = square, variance, floor, _ = _between_units(measure, splits[start : start + SPLITS_AT_ONCE], LEAST_DF)
        is_large = square > 2 * np.maximum(variance, floor)  # P is costly, and that of the rest is over 0.13
        np.minimum.at(least, start + np.nonzero(is_large)[0], _p(measure, *(each[is_large] for each in terms)))
    return least


def _other_splits(is_second: Bools) -> Bools:
    """(splits, units): the other ways to part the units into groups of these sizes, or a fixed sample of them."""
    count, size = len(is_second), int(is_second.sum())
    if comb(count, size) > 2 * MOST_SPLITS:
        return np.random.default_rng(0).permuted(np.tile(is_second, (MOST_SPLITS - 1, 1)), axis=1)
    splits = np.array([np.isin(np.arange(count), chosen) for chosen in combinations(range(count), size)])
    if 2 * size == count:  # exchanging the groups gives the same split
        splits = splits[splits[:, 0] == is_second[0]]
    return splits[(splits != is_second).any(axis=1)]

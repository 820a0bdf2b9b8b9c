"""Each step of MAMMOTH against a slow, plain version of it."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from melo_core.mammoth import alignment, maxsub, significance

seeds = st.integers(0, 2**32 - 1)


def walk(rng, n):
    steps = rng.normal(size=(n, 3))
    return np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)


def coil(n, radius, turn_deg, rise):
    angles = np.radians(turn_deg) * np.arange(n)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), rise * np.arange(n)])


def svd_rotation(x, y):
    u, _, vt = np.linalg.svd(y.T @ x)
    return u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt


def slow_urms(a, b):
    def centred_windows(trace):
        steps = np.diff(trace, axis=0)
        units = steps / np.linalg.norm(steps, axis=1, keepdims=True)
        return [units[k : k + 7] - units[k : k + 7].mean(axis=0) for k in range(len(units) - 6)]

    def distance(x, y):
        return np.sqrt(np.sum((x @ svd_rotation(x, y).T - y) ** 2) / 7)

    return np.array([[distance(x, y) for y in centred_windows(b)] for x in centred_windows(a)])


@given(seeds)
def test_urms_equals_that_after_an_svd(seed):
    rng = np.random.default_rng(seed)
    a, b = walk(rng, 20), walk(rng, 25)
    assert alignment.urms(alignment.windows(a), alignment.windows(b)) == pytest.approx(slow_urms(a, b), abs=1e-3)


def test_urms_of_regular_shapes_whose_covariances_are_degenerate():
    helix, mirrored, zigzag = coil(10, 2.3, 100, 1.5), coil(10, 2.3, -100, 1.5), coil(10, 0.95, 180, 3.3)
    shapes = [helix, mirrored, zigzag, coil(10, 0, 0, 3.8)]
    for a in shapes:
        for b in shapes:
            # Squares, since single precision limits those, and the root magnifies its error near 0.
            found = alignment.urms(alignment.windows(a), alignment.windows(b))
            assert found**2 == pytest.approx(slow_urms(a, b) ** 2, abs=1e-3)


def test_similarity_matrix_is_equation_2_in_every_block(monkeypatch):
    monkeypatch.setattr(alignment, "BLOCK_CELLS", 100)
    rng = np.random.default_rng(0)
    a, b = walk(rng, 30), walk(rng, 35)
    chance = np.sqrt(2 - 2.84 / np.sqrt(7))
    expected = np.maximum(0, 10 * (chance - slow_urms(a, b)) / chance)
    assert (expected == 0).any()
    assert alignment.similarity_matrix(a, b) == pytest.approx(expected, abs=0.01)


def gap_cost(length):
    return 7 + 0.45 * length if length else 0


def slow_best_score(scores):
    """Tries every earlier cell before every cell. A path may start and end anywhere on the border."""
    height, width = scores.shape
    best = np.zeros((height, width))
    for i in range(height):
        for j in range(width):
            before = [best[k, m] - gap_cost(i - k - 1) - gap_cost(j - m - 1) for k in range(i) for m in range(j)]
            best[i, j] = scores[i, j] + max(before, default=0)
    return max(best[-1].max(), best[:, -1].max())


def path_score(scores, rows, columns):
    skipped = [*np.diff(rows) - 1, *np.diff(columns) - 1]
    assert min(skipped, default=0) >= 0
    return scores[rows, columns].sum(dtype=float) - sum(map(gap_cost, skipped))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (14, 22), (22, 14), (18, 18)])
@given(seed=seeds)
def test_path_scores_as_well_as_a_plain_search(shape, seed):
    rng = np.random.default_rng(seed)
    # Eighths are exact in single precision, and sparse high scores make gaps worth their cost.
    scores = (np.round(80 * rng.random(shape) ** 4) / 8).astype(np.float32)
    assert path_score(scores, *alignment.best_path(scores)) == pytest.approx(slow_best_score(scores))


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("margin", "taken"), [(0.01, True), (-0.01, False)])
def test_a_long_gap_is_taken_just_when_it_pays(margin, taken, transposed):
    scores = np.zeros((12, 32), dtype=np.float32)
    scores[range(10), range(10)] = 10
    scores[[10, 11], [30, 31]] = (gap_cost(20) + margin) / 2
    path = alignment.best_path(scores.T.copy() if transposed else scores)
    assert path[0 if transposed else 1].tolist() == [*range(10), *([30, 31] if taken else [10, 11])]


def slow_maxsub(a, b, starts):
    def distances_after_fit(members):
        x, y = a - a[members].mean(axis=0), b - b[members].mean(axis=0)
        return np.linalg.norm(x @ svd_rotation(x[members], y[members]).T - y, axis=1)

    largest = 0
    for start in starts:
        members = np.isin(np.arange(len(a)), range(start, start + 7))
        for reach in range(1, 8):
            members |= distances_after_fit(members) <= reach
            if np.sqrt(np.mean(distances_after_fit(members)[members] ** 2)) <= 4:
                largest = max(largest, members.sum())
    return largest


@pytest.mark.parametrize("cells", [{}, {"MERGE_CELLS": 0}, {"MERGE_CELLS": 0, "BLOCK_CELLS": 500}], ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_maxsub_equals_growing_each_seed_alone(seed, cells, monkeypatch):
    for name, value in cells.items():
        monkeypatch.setattr(maxsub, name, value)
    rng = np.random.default_rng(seed)
    a = walk(rng, 70)
    b = a + rng.normal(scale=0.5 * seed, size=a.shape)
    for hinge in (20, 45):
        b[hinge:] = Rotation.from_rotvec(rng.normal(size=3)).apply(b[hinge:] - b[hinge]) + b[hinge]
    starts = np.flatnonzero(rng.random(64) < 0.5)
    assert len(maxsub.largest_core(a, b, starts)) == slow_maxsub(a, b, starts)


@pytest.mark.parametrize("y", [-6, -4, -1, 0, 1e-9, 3, 20, 39.9, 40.1, 800])
def test_minus_ln_p_is_exact_in_both_tails(y):
    with localcontext() as context:
        context.prec = 500
        exact = -(1 - (-(-Decimal(y)).exp()).exp()).ln()
    assert significance.gumbel_minus_ln_p(y) == pytest.approx(float(exact), rel=1e-12, abs=0)


def test_minus_ln_p_does_not_overflow():
    assert significance.gumbel_minus_ln_p(-1e6) == 0
    assert significance.gumbel_minus_ln_p(1e6) == 1e6

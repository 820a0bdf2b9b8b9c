"""The validation page's statistics, on cases with known answers."""

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.validation.equations import centred_means, crossing, f1, fmax, posterior

SCORES = np.array([0.1, 0.2, 0.3, 0.4, 0.5])
MOVING = np.array([False, True, False, True, True])


def test_f1_counts_a_score_on_the_threshold_as_a_change():
    assert f1(SCORES, MOVING, np.array([0, 0.2, 0.4, 0.6])) == pytest.approx([6 / 8, 6 / 7, 4 / 5, 0])


def test_for_lddt_the_low_scores_are_the_changes():
    assert f1(SCORES, MOVING, np.array([0, 0.2, 0.5]), low_is_change=True) == pytest.approx([0, 2 / 5, 6 / 8])


def test_a_residue_without_a_value_is_missed():
    assert f1(np.array([np.nan, 1]), np.array([True, True]), np.zeros(1)) == pytest.approx([2 / 3])


def test_fmax_shares_one_threshold_and_weighs_pairs_alike():
    thresholds = np.array([0.2, 0.6])
    small = f1(np.array([0.1, 0.3]), np.array([False, True]), thresholds)
    large = f1(np.repeat([0.5, 0.7], 100), np.repeat([False, True], 100), thresholds)
    best = fmax([small, large], thresholds)
    assert (best.value, best.threshold) == (pytest.approx(5 / 6), 0.2)
    assert best.by_pair == pytest.approx([1, 2 / 3])


def test_the_posterior_weighs_likelihoods_by_the_prior_and_not_by_sample_size():
    found = posterior(changed=np.array([10, 30, 0]), similar=np.array([3, 1, 0]), prior=0.25)
    assert found == pytest.approx([0.1, 0.5, np.nan], nan_ok=True)


@pytest.mark.parametrize("prior", [0.5, 0.9, 0.1])
def test_two_normal_distributions_cross_where_theory_says(prior):
    scores, sd = np.linspace(0, 1, 201), 0.05
    curve = posterior(norm.pdf(scores, 0.6, sd), norm.pdf(scores, 0.3, sd), prior)
    assert crossing(scores, curve) == pytest.approx(0.45 - sd**2 * np.log(prior / (1 - prior)) / 0.3, abs=1e-4)


def test_the_last_crossing_counts_and_empty_bins_are_bridged():
    assert crossing(SCORES, np.array([0.2, 0.6, 0.25, np.nan, 0.75])) == pytest.approx(0.4)


@pytest.mark.parametrize("level", [0.2, 0.8])
def test_curves_that_never_meet_have_no_crossing(level):
    assert crossing(SCORES, np.full(5, level)) is None


def test_windows_are_closed_above_and_count_alike():
    lengths, values = np.array([1, 10, 20, 21, 40, 41]), np.array([1.0, 2, 3, 5, 7, 100])
    middles, means = centred_means(lengths, values, fewest=2)
    assert (middles.tolist(), means.tolist()) == ([10, 30], [-2, 2])

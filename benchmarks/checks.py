"""The benchmarks' own statistics and pages, on cases with known answers. `make test` runs them with pytest."""

import numpy as np
import pytest
from scipy.stats import norm

from melo_core.mammoth import CALIBRATED_LENGTHS
from melo_core.mammoth.significance import PUBLISHED, REFITTED, Background

from . import markdown, shared
from .speed import PAGE, PARTS, refreshed
from .validation import mammoth as validation
from .validation.motions import auroc, f1, fmax
from .validation.states import adjusted_rand_index
from .validation.stories import counted_findings, is_found, labelled_stretches
from .validation.threshold import crossing, posterior

needs_shared = pytest.mark.skipif(not shared.SHARED.is_dir(), reason="the reference data in ../shared is absent")

KNOWN = Background(900.0, -0.8, 90.0, -0.6, 1.0)
SCORES = np.array([0.1, 0.2, 0.3, 0.4, 0.5])
MOVING = np.array([False, True, False, True, True])


def test_f1_counts_a_score_on_the_threshold_as_a_change():
    assert f1(SCORES, MOVING, np.array([0, 0.2, 0.4, 0.6])) == pytest.approx([6 / 8, 6 / 7, 4 / 5, 0])


def test_a_residue_without_a_value_is_missed():
    assert f1(np.array([np.nan, 1]), np.array([True, True]), np.zeros(1)) == pytest.approx([2 / 3])


def test_fmax_shares_one_threshold_and_weighs_pairs_alike():
    thresholds = np.array([0.2, 0.6])
    small = f1(np.array([0.1, 0.3]), np.array([False, True]), thresholds)
    large = f1(np.repeat([0.5, 0.7], 100), np.repeat([False, True], 100), thresholds)
    assert fmax([small, large]) == pytest.approx(5 / 6)


def test_auroc_is_the_share_of_rightly_ordered_pairs():
    assert auroc(SCORES, MOVING) == pytest.approx(5 / 6)
    assert auroc(np.ones(5), MOVING) == 0.5


def test_the_rand_index_ignores_names_and_is_corrected_for_chance():
    assert adjusted_rand_index([0, 0, 1, 1], ["b", "b", "a", "a"]) == 1
    assert adjusted_rand_index([0, 0, 1, 1], [0, 1, 0, 1]) == pytest.approx(-0.5)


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


def simulated(count):
    """Counts whose chance of reaching any whole number is that of KNOWN."""
    rng = np.random.default_rng(0)
    shorter = np.exp(rng.uniform(np.log(40), np.log(600), count)).astype(int)
    z = (rng.gumbel(size=count) - np.euler_gamma) * np.sqrt(6) / np.pi
    psi = 900 * shorter**-0.8 + z * 90 * shorter**-0.6
    fold_a, fold_b = rng.integers(40, size=(2, count))
    return validation.Unrelated(fold_a, fold_b, shorter, np.floor(psi * shorter / 100).astype(int))


def test_the_fit_recovers_a_known_distribution():
    pairs = simulated(100_000)
    tail = pairs[(pairs.p(KNOWN) > 0.001) & (pairs.p(KNOWN) < 0.05)]
    assert np.log(tail.p(validation.fit(pairs))) == pytest.approx(np.log(tail.p(KNOWN)), abs=0.2)


def test_held_out_pairs_are_scored_by_a_fit_on_other_folds(monkeypatch):
    fitted_on = []

    def fit(pairs):
        fitted_on.append({*pairs.fold_a, *pairs.fold_b})
        return [KNOWN, PUBLISHED][len(fitted_on) - 1]

    monkeypatch.setattr(validation, "fit", fit)
    held = validation.hold_out(simulated(2000), seed=0)
    for background, seen in zip([KNOWN, PUBLISHED], fitted_on, strict=True):
        scored = held.pairs[held.p == held.pairs.p(background)]
        assert len(scored.matched) > 400
        assert seen.isdisjoint({*scored.fold_a, *scored.fold_b})


@pytest.mark.parametrize("background", [PUBLISHED, REFITTED], ids=["published", "refitted"])
def test_the_fit_and_the_product_share_one_formula(background):
    counts = np.arange(0, 151, 10)
    expected = [np.exp(-background.minus_ln_p(background.z(100 * k / 150, 150))) for k in counts]
    assert validation.chance(background, counts, np.array(150)) == pytest.approx(expected, rel=1e-9, abs=0)


@needs_shared
def test_the_refit_passes_fewer_long_unrelated_chains():
    pairs = validation.draw_unrelated(600, seed=1, edges=(201, 600))
    assert (pairs.fold_a != pairs.fold_b).all()
    refitted, published = (np.mean(pairs.p(background) < 0.01) for background in (REFITTED, PUBLISHED))
    assert 0 < refitted <= 0.02
    assert refitted < published


@needs_shared
def test_the_fold_set_is_read_whole():
    lengths = {row["domain"]: int(row["length"]) for row in shared.table("folds/labels.tsv")}
    assert {name: len(domain.ca) for name, domain in shared.domains().items()} == lengths
    assert all(pair.same_fold == (pair.a.fold == pair.b.fold) for pair in shared.fold_pairs())
    ordered = sorted(lengths.values())
    assert range(ordered[0], ordered[-2] + 1) == CALIBRATED_LENGTHS


def test_rewrapping_joins_prose_and_leaves_tables_alone():
    table = markdown.table(["a", "b"], [["x" * 200, "1"]])
    page = f"# Title\n\nOne\nsentence.\n\n{table}\n\n- first\nitem\n- second\n\n\n"
    assert markdown.rewrapped(page) == f"# Title\n\nOne sentence.\n\n{table}\n\n- first item\n- second\n"


def test_a_refresh_replaces_the_table_and_keeps_the_prose():
    page = "Before\n<!-- a -->\nold\n<!-- /a -->\nAfter\n"
    assert refreshed(page, {"a": "new"}) == "Before\n<!-- a -->\n\nnew\n\n<!-- /a -->\nAfter\n"


@pytest.mark.parametrize("name", [*PARTS, "hardware"])
def test_the_speed_page_has_a_place_for_each_table(name):
    assert "fresh figures" in refreshed(PAGE.read_text(encoding="utf-8"), {name: "fresh figures"})


@needs_shared
def test_the_findings_hold_the_labelled_stretches_and_the_controls_stay_quiet():
    rows = [(row, shared.story_comparison(row["a"], row["b"])) for row in shared.table("stories/pairs.tsv")]
    changes = [(row, result) for row, result in rows if row["changed"] == "1"]
    controls = [result for row, result in rows if row["changed"] == "0"]
    found = [is_found(result, each) for row, result in changes for each in labelled_stretches(result, row["region"])]
    assert np.mean(found) >= 0.88
    assert np.mean([result.changed for _, result in changes]) >= 0.88
    assert sum(result.changed for result in controls) <= 9
    assert np.mean([counted_findings(result) for result in controls]) <= 2.5

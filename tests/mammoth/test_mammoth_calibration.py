"""The extreme-value fit, and the benchmarks that report on MAMMOTH."""

import re

import numpy as np
import pytest

from benchmarks import folds, mammoth_speed
from benchmarks.validation import mammoth as validation
from melo_core.mammoth import CALIBRATED_LENGTHS
from melo_core.mammoth.significance import PUBLISHED, REFITTED, Background
from tests.reference import shared, table

KNOWN = Background(900.0, -0.8, 90.0, -0.6, 1.0)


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


def test_the_refit_passes_fewer_long_unrelated_chains():
    shared("folds")
    pairs = validation.draw_unrelated(600, seed=1, edges=(201, 600))
    assert (pairs.fold_a != pairs.fold_b).all()
    refitted, published = (np.mean(pairs.p(background) < 0.01) for background in (REFITTED, PUBLISHED))
    assert 0 < refitted <= 0.02
    assert refitted < published


def test_the_fold_set_is_read_whole():
    lengths = {row["domain"]: int(row["length"]) for row in table("folds/labels.tsv")}
    assert {name: len(domain.ca) for name, domain in folds.domains().items()} == lengths
    assert all(pair.same_fold == (pair.a.fold == pair.b.fold) for pair in folds.pairs())
    ordered = sorted(lengths.values())
    assert range(ordered[0], ordered[-2] + 1) == CALIBRATED_LENGTHS


def test_the_validation_section_links_the_figures_it_writes(tmp_path, monkeypatch):
    shared("folds")
    pairs, domains = folds.pairs()[::30], dict(list(folds.domains().items())[:5])
    monkeypatch.setattr(folds, "pairs", lambda: pairs)
    monkeypatch.setattr(folds, "domains", lambda: domains)
    monkeypatch.setattr(validation, "draw_unrelated", lambda *_: simulated(3000))
    monkeypatch.setattr(validation, "SPLITS", 2)
    text = validation.section(tmp_path)
    assert text.startswith("## ")
    linked = re.findall(r"\(images/validation/(mammoth_\w+\.png)\)", text)
    assert linked and sorted(linked) == sorted(path.name for path in tmp_path.iterdir())
    assert not re.search(r"\bnan\b", text)


def test_the_speed_benchmark_runs_both_programs_on_the_same_pairs(monkeypatch):
    shared("folds")
    ours, theirs = [], []
    monkeypatch.setattr(mammoth_speed.mammoth, "align", lambda a, b: ours.append((len(a), len(b))))
    monkeypatch.setattr(mammoth_speed, "tm_align", lambda a, b, s, t: theirs.append((len(s), len(t))))
    monkeypatch.setattr(mammoth_speed.time, "process_time", lambda: len(ours) + 5 * len(theirs))
    assert mammoth_speed.measure(every=30)["ratio"] == 5
    assert ours == theirs == [(len(pair.a.ca), len(pair.b.ca)) for pair in folds.pairs()[::30]]

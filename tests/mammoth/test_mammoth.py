"""`mammoth.align` as a user calls it."""

import doctest
import json
import subprocess
import sys
import tarfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.transform import Rotation

from melo_core import MeloError, mammoth
from melo_core.base import geometry
from tests.reference import ROOT, shared, table

from .test_mammoth_steps import coil, seeds, walk

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CHAIN = walk(np.random.default_rng(0), 60)


def moved(points, rng):
    return Rotation.from_rotvec(rng.normal(size=3)).apply(points) + rng.normal(scale=100, size=3)


def bent(points, hinge):
    arm = Rotation.from_rotvec([0, 0, 2]).apply(points[hinge:] - points[hinge]) + points[hinge]
    return np.vstack([points[:hinge], arm])


def changed(row, value):
    points = CHAIN.copy()
    points[row, 1] = value
    return points


def trace_of(text):
    lines = [line for line in text.splitlines() if line[12:16] == b" CA "]
    return np.array([[float(line[start : start + 8]) for start in (30, 38, 46)] for line in lines])


@pytest.fixture(scope="module")
def fold_results():
    """Each row of the fold set's pairs, with our result."""
    with tarfile.open(shared("folds/domains.tar.xz")) as archive:
        traces = {
            Path(member.name).stem: trace_of(archive.extractfile(member).read())
            for member in archive
            if member.isfile()
        }
    return [(row, mammoth.align(traces[row["a"]], traces[row["b"]])) for row in table("folds/pairs.tsv")]


@pytest.mark.parametrize("length", [mammoth.MIN_RESIDUES, 9, 20, 150])
@given(seed=seeds)
def test_a_moved_copy_matches_every_residue(length, seed):
    rng = np.random.default_rng(seed)
    a = walk(rng, length)
    b = moved(a, rng)
    result = mammoth.align(a, b)
    assert result.core_a.tolist() == result.core_b.tolist() == list(range(length))
    assert (result.psi, result.rmsd) == pytest.approx((100, 0), abs=1e-9)
    assert result.transform.apply(a) == pytest.approx(b, abs=1e-9)


@pytest.mark.parametrize(
    "a",
    [
        coil(40, 2.3, 100, 1.5),
        coil(40, 0.95, 180, 3.3),
        coil(40, 0, 0, 3.8),
        np.zeros((40, 3)),
        CHAIN.repeat(2, 0),
    ],
    ids=["helix", "zigzag", "line", "point", "coincident neighbours"],
)
def test_degenerate_shapes_match_their_copies(a):
    result = mammoth.align(a, moved(a, np.random.default_rng(1)))
    assert (result.psi, result.rmsd) == pytest.approx((100, 0), abs=1e-6)


@given(seeds)
def test_neither_order_nor_position_matters(seed):
    rng = np.random.default_rng(seed)
    a, b = walk(rng, 50), walk(rng, rng.choice([50, 70]))
    result, swapped = mammoth.align(a, b), mammoth.align(b, a)
    assert (swapped.core_b.tolist(), swapped.core_a.tolist()) == (
        result.core_a.tolist(),
        result.core_b.tolist(),
    )
    assert mammoth.align(moved(a, rng), moved(b, rng)).matched == result.matched


@given(seeds)
def test_the_core_is_in_chain_order_and_within_4_angstroms(seed):
    rng = np.random.default_rng(seed)
    a, b = walk(rng, 80), walk(rng, 55)
    result = mammoth.align(a, b)
    assert (np.diff(result.core_a) > 0).all() and (np.diff(result.core_b) > 0).all()
    assert result.rmsd == pytest.approx(geometry.rmsd(a[result.core_a], b[result.core_b]))
    assert result.rmsd <= 4
    assert result.psi == pytest.approx(100 * result.matched / 55)
    assert result.p == pytest.approx(np.exp(-result.minus_ln_p))


def test_residues_on_both_sides_of_a_missing_loop_find_their_partners():
    a = walk(np.random.default_rng(2), 120)
    kept = np.r_[0:50, 65:120]
    result = mammoth.align(a, a[kept])
    right = result.core_b[result.core_a == kept[result.core_b]]
    # The seven windows that span the break resemble nothing, so their residues may go either way.
    assert set(right) >= {*range(43), *range(50, 105)}


@pytest.mark.parametrize(("hinge", "larger"), [(130, range(130)), (70, range(70, 200))])
def test_the_core_of_a_hinged_chain_is_its_larger_part(hinge, larger):
    a = walk(np.random.default_rng(3), 200)
    result = mammoth.align(a, bent(a, hinge))
    assert result.core_a.tolist() == result.core_b.tolist()
    assert set(larger) <= set(result.core_a)
    assert result.matched < 165


def test_a_mirror_image_is_not_reflected_back():
    result = mammoth.align(CHAIN, -CHAIN)
    assert np.linalg.det(result.transform.rotation) == pytest.approx(1)
    assert result.psi < 100


def test_without_a_seed_nothing_matches():
    result = mammoth.align(coil(30, 0, 0, 3.8), coil(30, 2.3, 100, 1.5))
    assert (result.matched, result.psi, result.rmsd, result.significant) == (0, 0, 0, False)
    assert np.array_equal(result.transform.matrix, np.eye(4))
    assert CHAIN[result.core_a].shape == (0, 3)
    assert result.p == pytest.approx(1, abs=1e-3)


@pytest.mark.slow
def test_5000_residues_fit_in_300_megabytes():
    a = walk(np.random.default_rng(5), 5000)
    tracemalloc.start()
    try:
        result = mammoth.align(a, bent(a, 1500))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 300e6
    assert set(range(1500, 5000)) <= set(result.core_a)
    assert 50 < result.minus_ln_p < np.inf
    assert not result.calibrated


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (CHAIN[: mammoth.MIN_RESIDUES - 1], "too short"),
        (np.empty((0, 3)), "too short"),
        (CHAIN.T, r"shape \(3, 60\)"),
        (CHAIN.ravel(), "shape"),
        ([[0, 0, 0], [1, 1]], "real numbers"),
        ("4ake.pdb", "real numbers"),
        (None, "shape"),
        (CHAIN * 1j, "real numbers"),
        (changed(5, np.nan), "NaN or infinite in row 5"),
        (changed(6, -np.inf), "NaN or infinite in row 6"),
        (changed(7, 1e200), "beyond 100,000 Å in row 7"),
    ],
)
def test_bad_coordinates_are_named_in_one_line(bad, words):
    for arguments, which in (((bad, CHAIN), "first"), ((CHAIN, bad), "second")):
        with pytest.raises(MeloError, match=rf"\AThe {which} structure.*{words}.*\Z"):
            mammoth.align(*arguments)


def test_lists_integers_and_single_precision_are_accepted():
    whole = CHAIN.round()
    for given_as in (whole.tolist(), whole.astype(int), whole.astype(np.float32), whole.astype(object)):
        assert mammoth.align(given_as, whole).psi == 100


def test_to_dict_holds_plain_values():
    result = mammoth.align(CHAIN, bent(CHAIN, 35))
    values = result.to_dict()
    assert {"matched", "psi", "z", "p", "minus_ln_p"} <= values.keys()
    assert {type(value) for value in values.values()} == {int, float, bool}
    assert json.loads(json.dumps(values, allow_nan=False)) == {name: getattr(result, name) for name in values}


def matching(matched, shorter):
    core = np.arange(matched)
    return mammoth.MammothResult(core, core, shorter, geometry.Transform(np.eye(3), np.zeros(3)), 0.0)


def test_published_values_are_the_programs():
    result = matching(154, 166)
    assert result.psi == pytest.approx(92.77, abs=0.005)
    assert result.minus_ln_p_published == pytest.approx(20.6459, abs=5e-5)
    assert result.p_published == pytest.approx(np.exp(-20.6459), rel=1e-4, abs=0)


def test_significance_extrapolates_sanely():
    def needed(shorter):
        return next(k for k in range(1000) if matching(k, shorter).significant)

    lengths = np.array([mammoth.MIN_RESIDUES, 20, 40, 100, 300, 1000, 5000])
    counts = np.array([needed(shorter) for shorter in lengths])
    assert (np.diff(counts) > 0).all() and (np.diff(counts / lengths) < 0).all()
    assert not matching(20, 20).significant
    assert matching(40, 40).significant and matching(200, 1000).significant


def test_verdicts_follow_minus_ln_p():
    results = [matching(k, 150) for k in range(151)]
    for result in results:
        assert result.significant == (result.minus_ln_p > 4.5)
        assert result.borderline == (4 <= result.minus_ln_p <= 5.25)
    assert len({(result.significant, result.borderline) for result in results}) == 4
    assert [matching(10, n).calibrated for n in (20, 150, 1000)] == [False, True, False]


def test_the_documented_examples_run():
    for outcome in (doctest.testmod(mammoth.method), doctest.testfile(str(ROOT / "docs/mammoth.md"), False)):
        assert outcome.attempted and not outcome.failed


@pytest.mark.slow
def test_aligning_needs_no_scipy():
    code = "import sys, melo_core.mammoth; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("p", ["p", "p_published"])
def test_folds_are_told_apart(fold_results, p):
    assert np.mean([getattr(result, p) < 0.01 for pair, result in fold_results if pair["same_fold"] == "0"]) <= 0.02
    assert np.mean([getattr(result, p) < 0.01 for pair, result in fold_results if pair["same_fold"] == "1"]) >= 0.54


@pytest.mark.slow
def test_counts_follow_the_original_program(fold_results):
    ours, theirs = np.array([(result.matched, int(pair["matched"])) for pair, result in fold_results]).T
    assert np.corrcoef(ours, theirs)[0, 1] > 0.96
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.02)

"""Segments of generated chains, whose motions are known exactly."""

import doctest
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from melo_core.base.geometry import best_fits, distances, pair_terms, rmsd, squared_deviations, superpose
from melo_core.segments import find_segments
from melo_core.segments import motion as find
from melo_core.segments.bodies import WINDOW_RESIDUES, cheapest_labels
from melo_core.segments.motion import screw_axis

Z = np.array([0.0, 0.0, 1.0])


def unit(vector):
    return np.asarray(vector) / np.linalg.norm(vector)


def chain_through(*stretches, seed=0):
    """A Cα walk that fills a protein-sized ball for each (length, x of the ball's centre) in turn."""
    rng = np.random.default_rng(seed)
    trace = [np.array([stretches[0][1], 0.0, 0.0])]
    step = Z
    for length, x in stretches:
        radius = 3.2 * sum(size for size, other in stretches if other == x) ** (1 / 3)
        for _ in range(length):
            inward = np.array([x, 0, 0]) - trace[-1]
            step = unit(step + 0.5 * rng.normal(size=3) + 2 * unit(inward + 1e-9) * (inward @ inward > radius**2))
            trace.append(trace[-1] + 3.8 * step)
    return np.array(trace[1:])


def turned(points, degrees, pivot, direction=Z):
    return Rotation.from_rotvec(np.radians(degrees) * unit(direction)).apply(points - pivot) + pivot


def hinged(a, moving, degrees, direction=Z):
    """`a` with a range of residues turned about a line through the residue before it."""
    b = a.copy()
    b[moving] = turned(a[moving], degrees, a[moving[0] - 1], direction)
    return b


def noisy(points, sigma, seed=0):
    # A stream of its own: with the walk's random numbers, the noise would follow the chain's turns.
    return points + np.random.default_rng([seed, 1]).normal(scale=sigma, size=points.shape)


def elsewhere(points, seed):
    rng = np.random.default_rng(seed)
    return turned(points, rng.uniform(0, 180), rng.normal(scale=300, size=3), rng.normal(size=3))


def segments_of(a, b, chain=None, positions=None):
    n = len(a)
    chain = np.zeros(n, int) if chain is None else chain
    positions = np.arange(n) if positions is None else positions
    segments = find_segments(a, b, chain, positions, [f"A:{k}" for k in range(n)])
    assert sorted(np.concatenate([segment.indices for segment in segments])) == list(range(n))
    return segments


def names(segments):
    return [segment.name for segment in segments]


def partition_of(segments):
    return [(segment.name, segment.indices.tolist()) for segment in segments]


def misplaced(segment, expected):
    return len(np.setxor1d(segment.indices, expected))


TWO_DOMAINS = chain_through((150, 0), (90, 32))
SECOND = range(150, 240)
THREE_DOMAINS = chain_through((60, -30), (150, 0), (90, 32))


def test_the_documented_example_runs():
    outcome = doctest.testmod(find)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("sigma", [0, 0.3, 0.8, 1.3])
def test_noise_alone_is_one_core(sigma):
    (core,) = segments_of(TWO_DOMAINS, elsewhere(noisy(TWO_DOMAINS, sigma), 1))
    assert (core.name, core.kind, core.rotation_deg, core.shift) == ("core", "core", 0, 0)
    assert (core.hinges, len(core.hinge_indices), core.axis) == ((), 0, None)
    assert core.rmsd == pytest.approx(sigma * 3**0.5, rel=0.1, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("degrees", "sigma"),
    [(10, 0), (10, 0.3), (12, 0.4), (15, 0.5), (30, 1.0), (60, 0.3), (180, 0.2)],
)
def test_a_hinge_of_known_angle(degrees, sigma, seed):
    a = chain_through((150, 0), (90, 32), seed=seed)
    core, arm = segments_of(a, elsewhere(noisy(hinged(a, SECOND, degrees), sigma, seed), seed))
    assert (core.kind, arm.kind) == ("core", "rigid")
    assert arm.rotation_deg == pytest.approx(degrees, abs=2)
    assert len(arm.hinges) == 1
    # Residues close to the axis move less than the noise, and may fall on either side.
    assert misplaced(arm, SECOND) <= 8


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("degrees", [20, 120])
def test_at_low_resolution_the_angle_is_as_good_as_with_the_true_boundary(degrees, seed):
    a = chain_through((150, 0), (90, 32), seed=seed)
    b = noisy(hinged(a, SECOND, degrees), 1.3, seed)
    best = superpose(a[:150], b[:150]).inverse().then(superpose(a[150:], b[150:]))
    _, arm = segments_of(a, b)
    assert arm.rotation_deg == pytest.approx(best.angle_deg, abs=1)


def test_every_value_of_an_exact_screw_motion():
    direction, pivot = unit([1, 2, 2]), TWO_DOMAINS[149] + [0, 9, -9]
    b = TWO_DOMAINS.copy()
    b[SECOND] = turned(b[SECOND], 70, pivot, direction) + 4 * direction
    core, arm = segments_of(elsewhere(TWO_DOMAINS, 3), b)
    assert arm.residues == tuple(f"A:{k}" for k in SECOND)
    assert (arm.hinges, arm.hinge_indices.tolist()) == (("A:149",), [149])
    assert arm.rotation_deg == pytest.approx(70)
    assert arm.shift == pytest.approx(distances(TWO_DOMAINS, b)[SECOND].mean())
    assert arm.rmsd == pytest.approx(0, abs=1e-6)
    assert (arm.anchor, arm.anchor_rotation_deg) == (None, None)
    np.testing.assert_allclose(core.fit.apply(elsewhere(TWO_DOMAINS, 3)), TWO_DOMAINS, atol=1e-6)
    np.testing.assert_allclose(arm.fit.apply(elsewhere(TWO_DOMAINS, 3)[SECOND]), b[SECOND], atol=1e-6)
    np.testing.assert_allclose(arm.axis.direction, direction, atol=1e-6)
    nearest = pivot + (TWO_DOMAINS[SECOND].mean(axis=0) - pivot) @ direction * direction
    np.testing.assert_allclose(arm.axis.point, nearest, atol=1e-6)


@pytest.mark.parametrize("degrees", [5, -40, 179.9, 180])
def test_turning_about_the_axis_repeats_the_motion(degrees):
    b = turned(TWO_DOMAINS, degrees, np.array([3.0, -20, 7]), [2, -1, 0.5])
    axis = screw_axis(superpose(TWO_DOMAINS, b), TWO_DOMAINS.mean(axis=0))
    np.testing.assert_allclose(turned(TWO_DOMAINS, abs(degrees), axis.point, axis.direction), b, atol=1e-4)


def test_a_chain_that_only_slides_has_a_shift_but_no_axis_and_no_hinge():
    chain = (np.arange(240) >= 150).astype(int)
    _, slid = segments_of(TWO_DOMAINS, noisy(TWO_DOMAINS + 3 * chain[:, None] * Z, 0.2), chain)
    assert slid.indices.tolist() == list(SECOND)
    assert slid.shift == pytest.approx(3, abs=0.1)
    assert slid.rotation_deg < 1
    assert (slid.kind, slid.axis, slid.hinges) == ("rigid", None, ())


def test_a_domain_of_two_stretches_is_one_segment():
    a = chain_through((70, 0), (50, 32), (90, 0), (45, 32))
    moving = [*range(70, 120), *range(210, 255)]
    _, domain = segments_of(a, noisy(hinged(a, moving, 35, a[209] - a[69] + 20 * Z), 0.3))
    assert misplaced(domain, moving) <= 6
    assert len(domain.hinges) == 3
    assert domain.rotation_deg == pytest.approx(35, abs=1)


def test_a_body_may_span_chains():
    chain = np.repeat([0, 1, 2], [100, 100, 40])
    core, arm = segments_of(TWO_DOMAINS, noisy(hinged(TWO_DOMAINS, SECOND, 40), 0.3), chain)
    assert (set(chain[core.indices]), set(chain[arm.indices])) == ({0, 1}, {1, 2})


def test_a_hinge_within_a_moving_subunit_is_also_measured_against_that_subunit():
    a = chain_through((200, -40), (130, 0), (70, 32))
    b = hinged(hinged(a, range(330, 400), 50), range(200, 400), 30)
    segments = segments_of(a, b, np.repeat([0, 1], 200))
    _, subunit, tip = sorted(segments, key=lambda segment: segment.indices[0])
    assert (subunit.rotation_deg, tip.rotation_deg) == pytest.approx((30, 80), abs=0.5)
    assert (subunit.anchor, tip.anchor) == (None, subunit.name)
    assert tip.anchor_rotation_deg == pytest.approx(50, abs=0.5)


def test_the_larger_motion_comes_first_and_flexible_stretches_last():
    b = hinged(THREE_DOMAINS, range(210, 300), 15)
    b[:60] = turned(b[:60], 80, b[60])
    b[120:130] += 40 * np.sin(np.linspace(0.3, 2.8, 10))[:, None] * Z
    core, first, second, loop = segments = segments_of(THREE_DOMAINS, b)
    assert names(segments) == ["core", "S1", "S2", "F1"]
    assert len(core.indices) > len(second.indices) > len(first.indices)
    assert (first.rotation_deg, second.rotation_deg) == pytest.approx((80, 15), abs=0.5)
    assert (loop.kind, loop.rotation_deg, loop.axis) == ("flexible", None, None)
    assert (loop.indices.tolist(), loop.hinges) == (list(range(120, 130)), ("A:119", "A:130"))
    assert loop.shift == pytest.approx(distances(THREE_DOMAINS, b)[120:130].mean(), abs=0.1)


@pytest.mark.parametrize(("missing", "hinges"), [(0, 1), (4, 1), (5, 0)])
def test_no_hinge_is_placed_across_a_long_gap(missing, hinges):
    positions = np.arange(240) + missing * (np.arange(240) >= 150)
    b = TWO_DOMAINS.copy()
    b[SECOND] += 8 * Z
    assert len(segments_of(TWO_DOMAINS, b, positions=positions)[1].hinges) == hinges


def test_a_refolded_tail_is_flexible():
    b = TWO_DOMAINS.copy()
    b[200:] = b[199] + np.outer(np.arange(1, 41), [3.8, 0, 0])
    _, tail = segments_of(TWO_DOMAINS, noisy(b, 0.3))
    assert tail.kind == "flexible"
    assert misplaced(tail, range(200, 240)) <= 2


def test_one_stray_residue_is_not_a_segment():
    b = noisy(TWO_DOMAINS, 0.2)
    b[[0, 77, 239]] += 5 * Z
    assert names(segments_of(TWO_DOMAINS, b)) == ["core"]


@pytest.mark.parametrize("distance", [15, 60])
def test_a_misplaced_residue_does_not_hide_a_small_hinge(distance):
    b = noisy(hinged(TWO_DOMAINS, SECOND, 10), 0.2)
    b[200] += distance * Z
    _, arm, *_ = segments_of(TWO_DOMAINS, b)
    assert arm.rotation_deg == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("seed", range(4))
def test_unrelated_chains_are_mostly_flexible(seed):
    segments = segments_of(chain_through((150, 0), seed=seed), chain_through((150, 0), seed=seed + 10))
    assert sum(len(segment.indices) for segment in segments if segment.kind == "flexible") > 110
    assert segments[0].rmsd < 4
    assert len(segments) <= 6


@pytest.mark.parametrize("n", [3, 4, 7, 14])
def test_a_tiny_peptide_without_motion_is_one_core(n):
    assert names(segments_of(TWO_DOMAINS[:n], elsewhere(noisy(TWO_DOMAINS[:n], 0.2), 0))) == ["core"]


@pytest.mark.parametrize("points", [np.zeros((40, 3)), np.outer(np.arange(40), 3.8 * Z)], ids=["point", "line"])
def test_degenerate_coordinates_are_one_core(points):
    (core,) = segments_of(points, elsewhere(points, 0))
    assert core.rmsd == pytest.approx(0, abs=1e-6)


@given(st.integers(3, 90), st.integers(1, 12), st.sampled_from([0.1, 2, 30]), st.integers(0, 1000))
def test_any_input_has_a_largest_core_and_consistent_values(n, chains, sigma, seed):
    a, b = TWO_DOMAINS[:n], noisy(TWO_DOMAINS[:n], sigma, seed)
    core, *others = segments_of(a, b, np.sort(np.random.default_rng(seed).integers(chains, size=n)))
    assert core.kind == "core"
    for segment in others:
        assert segment.kind == "flexible" or len(segment.indices) <= len(core.indices)
        assert segment.rmsd == pytest.approx(rmsd(a[segment.indices], b[segment.indices]))
        assert not set(segment.hinge_indices) & set(segment.indices)


@given(st.integers(0, 1000))
def test_the_partition_ignores_frames_and_the_order_of_the_structures(seed):
    b = noisy(hinged(hinged(THREE_DOMAINS, range(60, 300), 25), range(210, 300), 40), 0.5, seed)
    b[-8:] = noisy(b[-8:], 6, seed)
    expected = partition_of(segments_of(THREE_DOMAINS, b))
    assert len(expected) > 2
    assert partition_of(segments_of(elsewhere(THREE_DOMAINS, seed), elsewhere(b, seed + 1))) == expected
    assert partition_of(segments_of(b, THREE_DOMAINS)) == expected


def test_a_long_chain_is_not_cut_where_its_windows_meet():
    a = chain_through((1000, 0), (2 * WINDOW_RESIDUES - 995, 55), (300, 100))
    moving = range(1000, 2 * WINDOW_RESIDUES + 5)
    _, middle = segments_of(a, noisy(hinged(a, moving, 40), 0.4))
    assert misplaced(middle, moving) <= 2


@pytest.mark.slow
def test_a_large_assembly_of_moving_chains_fits_in_little_memory():
    rng = np.random.default_rng(0)
    centres = 90.0 * np.array(list(itertools.product(range(5), range(4), range(4))))
    a = np.vstack([TWO_DOMAINS + centre for centre in centres])
    b = np.vstack([turned(TWO_DOMAINS, 25, np.zeros(3), rng.normal(size=3)) + centre for centre in centres])
    chain = np.repeat(np.arange(len(centres)), len(TWO_DOMAINS))
    tracemalloc.start()
    try:
        segments = segments_of(a, noisy(b, 0.3), chain)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sorted(chain[segment.indices].tolist() for segment in segments) == chain.reshape(80, -1).tolist()
    assert peak_bytes < 50e6


def test_summed_terms_give_the_same_fit_as_coordinates():
    a, b = TWO_DOMAINS, elsewhere(noisy(TWO_DOMAINS, 2), 0)
    terms = pair_terms(a, b)
    fit = superpose(a[:30], b[:30])
    squares = squared_deviations(best_fits(terms[None, :30].sum(axis=1)), terms)
    np.testing.assert_allclose(squares[0], distances(fit.apply(a), b) ** 2, atol=1e-8)


@given(st.integers(0, 1000))
def test_smoothing_finds_the_cheapest_of_all_labellings(seed):
    rng = np.random.default_rng(seed)
    costs, switch = rng.normal(size=(3, 7)), rng.uniform(size=7) * rng.integers(3, size=7)

    def total(labels):
        return costs[labels, range(7)].sum() + switch[1:][np.diff(labels) != 0].sum()

    cheapest = min(total(labels) for labels in itertools.product(range(3), repeat=7))
    assert total(cheapest_labels(costs, switch)) == pytest.approx(cheapest)

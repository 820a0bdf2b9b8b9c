"""Point groups and the motions of their subunits, in complexes built with known operators and in real ones."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.symmetry import find_symmetry
from tests.models import adk, built, labelled
from tests.reference import protein, shared

Z = np.array([0.0, 0, 1])
# Where the first subunit lies so that it touches its neighbours.
CENTRES = {
    "C2": (13, 0, 0),
    "C3": (18, 0, 0),
    "C4": (22, 0, 0),
    "C6": (30, 0, 0),
    "C12": (55, 0, 0),
    "D2": (9, 5, 21),
    "D3": (18, 4, 14),
    "D7": (35, 4, 14),
    "T": (8, 14, 25),
    "O": (10, 20, 38),
    "I": (12, 16, 62),
}


@cache
def kinase(state="open"):
    found = built(adk(state))
    return found.ca - found.ca.mean(axis=0), found.letters


def turned(points, degrees):
    """Turned about their own centre by a rotation vector."""
    centre = points.mean(axis=0)
    return Rotation.from_rotvec(degrees, degrees=True).apply(points - centre) + centre


def first_subunit(group):
    return kinase()[0] + CENTRES[group]


def copies(group, subunit=None):
    return [turn.apply(first_subunit(group) if subunit is None else subunit) for turn in Rotation.create_group(group)]


def elsewhere(points):
    return Rotation.from_rotvec([1, -2, 0.5]).apply(points) + np.array([40, -70, 15])


def with_raised_lid(points):
    raised = points.copy()
    raised[120:160] = turned(points[120:160], (0, 60, 0)) + 12 * Z
    return raised


def found(a, b, letters=None, noise=0.0, resolved=True):
    """The symmetry of two lists of chains, with the second structure in another frame."""
    letters = np.concatenate(letters or [kinase()[1]] * len(a))
    chain = np.repeat(np.arange(len(a)), [len(points) for points in a])
    position = np.concatenate([np.arange(len(points)) for points in a])
    errors = np.random.default_rng(0).normal(scale=noise, size=(2, len(chain), 3))
    columns = np.vstack(a) + errors[0], elsewhere(np.vstack(b)) + errors[1], chain, letters, position
    return find_symmetry(*(column[np.broadcast_to(resolved, len(chain))] for column in columns))


def of(a, b):
    result = melo_core.compare(a, b)
    arrays = result.ca_a, result.ca_b, result.pairing.chain, result.letters_a, result.sequence_position
    return result, find_symmetry(*arrays)


def breakers(symmetry):
    return [k for k, subunit in enumerate(symmetry.subunits) if subunit.breaks]


def assert_axis_is_z(symmetry):
    direction = elsewhere(Z) - elsewhere(0 * Z)
    assert np.linalg.norm(np.cross(symmetry.direction, direction)) < np.radians(0.1)
    assert np.linalg.norm(np.cross(symmetry.point - elsewhere(0 * Z), direction)) < 0.05


@pytest.mark.parametrize("group", CENTRES)
def test_a_noisy_complex_in_any_chain_order_has_its_group_and_is_still(group):
    chains = list(np.random.default_rng(1).permutation(copies(group)))
    symmetry = found(chains, chains, noise=0.3)
    assert (symmetry.group, len(symmetry.subunits), breakers(symmetry)) == (group, len(chains), [])
    assert symmetry.common.rotation_deg < 0.5
    assert symmetry.common.shift < 0.1


@pytest.mark.parametrize("group", ["C3", "C12", "D3", "T", "O", "I"])
def test_subunits_that_turn_and_move_outward_alike(group):
    radius = np.array(CENTRES[group]) * (1, 1, group in "TOI")
    radius = radius / np.linalg.norm(radius)
    moved = turned(first_subunit(group), 9 * radius) + 2 * radius
    exact, noisy = (found(copies(group), copies(group, moved), noise=noise) for noise in (0, 0.05))
    assert (exact.group, breakers(exact), breakers(noisy)) == (group, [], [])
    assert (exact.common.rotation_deg, exact.common.outward) == pytest.approx((9, 2), abs=0.1)
    for one, other in zip(exact.subunits, noisy.subunits, strict=True):
        assert one.rotation_deg == pytest.approx(other.rotation_deg, abs=0.1)
    assert (exact.common.twist_deg is None) == (group != "D3")


@pytest.mark.parametrize("group", ["D2", "D7"])
def test_two_rings_that_twist_and_part(group):
    moved = Rotation.from_rotvec(4 * Z, degrees=True).apply(first_subunit(group)) + Z
    symmetry = found(copies(group), copies(group, moved))
    assert_axis_is_z(symmetry)
    for motion in (symmetry.common, *symmetry.subunits):
        assert (motion.twist_deg, motion.slide, motion.outward) == pytest.approx((4, 1, 0), abs=0.01)


def test_a_pairing_that_is_rotated_round_the_ring_shows_no_motion():
    ring = copies("C6")
    symmetry = found(ring, ring[2:] + ring[:2])
    assert symmetry.group == "C6"
    assert symmetry.fit.apply(ring[0]) == pytest.approx(elsewhere(ring[2]), abs=0.01)


@pytest.mark.parametrize("group", ["C2", "C3", "C6", "D3"])
@pytest.mark.parametrize("k", [0, 1])
def test_a_raised_domain_breaks_the_symmetry_and_does_not_tilt_the_fit(group, k):
    a, b = copies(group), copies(group)
    b[k] = with_raised_lid(b[k])
    for symmetry in (found(a, b, noise=0.05), found(b, a, noise=0.05)):
        assert (symmetry.group, breakers(symmetry)) == (group, [k])
        assert symmetry.subunits[k].departing.tolist() == list(range(214 * k + 120, 214 * k + 160))
        assert max(subunit.rotation_deg for subunit in symmetry.subunits) < 0.1
        assert_axis_is_z(symmetry)


@pytest.mark.parametrize("group", ["C3", "C4", "C12", "D2", "D7"])
@pytest.mark.parametrize("degrees", [8, 40])
def test_a_subunit_that_turns_alone_breaks_the_symmetry(group, degrees):
    a, b = copies(group), copies(group)
    b[0] = turned(b[0], (degrees, 0, 0))
    for symmetry in (found(a, b), found(b, a)):
        assert (symmetry.group, breakers(symmetry)) == (group, [0])
        assert symmetry.subunits[0].rotation_deg == pytest.approx(degrees, abs=0.1)
        assert symmetry.common.rotation_deg < 0.1


def test_of_two_subunits_that_change_differently_neither_breaks_the_symmetry():
    a, b = copies("C2"), copies("C2")
    b[0] = with_raised_lid(b[0])
    b[1][30:60] += 12 * Z
    assert breakers(found(a, b)) == []


def test_a_small_turn_of_one_subunit_shows_through_noise():
    a, b = copies("C6"), copies("C6")
    b[2] = turned(b[2], (6, 0, 0))
    assert breakers(found(a, b, noise=0.3)) == [2]


def test_a_loose_end_breaks_no_symmetry():
    a, b = copies("C3"), copies("C3")
    b[0][-4:] += 15 * Z
    assert breakers(found(a, b)) == []


def test_subunits_that_turn_in_different_ways_share_no_motion():
    a = copies("C3")
    symmetry = found(
        a, [turned(points, (2, 0, 0)) + shift * Z for points, shift in zip(a, (0.6, 0, -0.6), strict=True)]
    )
    assert (symmetry.group, symmetry.common) == ("C3", None)


def test_a_ring_that_becomes_a_dimer_of_dimers_shares_the_lower_group():
    a, b = copies("C4"), copies("C4")
    b[1::2] = copies("C4", turned(first_subunit("C4"), (25, 0, 0)))[1::2]
    symmetry = found(a, b)
    assert (symmetry.group, [len(subunit.indices) for subunit in symmetry.subunits]) == ("C2", [428, 428])


def test_chains_may_resolve_different_residues():
    resolved = np.ones((3, 214), dtype=bool)
    resolved[0, :25] = resolved[1, 100:130] = resolved[2, 200:] = resolved[2, 50:53] = False
    symmetry = found(copies("C3"), copies("C3"), resolved=resolved.ravel())
    assert [len(subunit.indices) for subunit in symmetry.subunits] == resolved.sum(axis=1).tolist()
    assert_axis_is_z(symmetry)


@pytest.mark.parametrize(("partners", "size"), [(1, 214), (2, 214), (3, 314)])
def test_a_partner_belongs_to_the_subunits_only_if_all_have_it(partners, size):
    points, letters = kinase()
    chains = copies("C3") + copies("C3", points[:100] + np.array([24, 0, 25]))[:partners]
    symmetry = found(chains, chains, [letters] * 3 + [letters[::-1][:100]] * partners)
    assert [len(subunit.indices) for subunit in symmetry.subunits] == [size] * 3


@pytest.mark.parametrize(
    ("count", "degrees", "step", "radius"),
    [
        pytest.param(2, 180, 6, 13, id="two-fold screw"),
        pytest.param(2, 160, 0, 13, id="not half a turn"),
        pytest.param(2, 180, 0, 60, id="apart"),
        pytest.param(3, 0, 30, 0, id="translation"),
        pytest.param(6, 60, 2, 30, id="lock washer"),
        pytest.param(13, -166.7, 27.5, 15, id="filament"),
        pytest.param(5, 60, 0, 30, id="open arc"),
        pytest.param(23, 15, 0, 110, id="long open arc"),
        pytest.param(1, 0, 0, 0, id="one chain"),
    ],
)
def test_copies_that_form_no_closed_complex_have_no_group(count, degrees, step, radius):
    first = kinase()[0] + (radius, 0, 0)
    chains = [Rotation.from_rotvec(k * degrees * Z, degrees=True).apply(first) + k * step * Z for k in range(count)]
    assert found(chains, chains) is None


def test_a_dimer_that_loses_its_axis_has_no_group():
    a = copies("C2")
    assert found(a, [a[0], turned(a[1], 30 * Z)]) is None


def test_unrelated_chains_have_no_group():
    letters = kinase()[1]
    assert found(copies("C2"), copies("C2"), [letters, letters[::-1]]) is None


def test_the_pentamer_turns_and_widens():
    _, symmetry = of(*(melo_core.read(shared(f"stories/ring/ring{k}.pdb.gz")) for k in (0, 1)))
    assert (symmetry.group, breakers(symmetry)) == ("C5", [])
    for motion in (symmetry.common, *symmetry.subunits):
        assert motion.rotation_deg == pytest.approx(12, abs=0.3)
        assert motion.outward == pytest.approx(1.5, abs=0.1)  # the crystal's pentamer is not exactly symmetric


def test_the_dimers_of_haemoglobin_turn_against_each_other():
    _, symmetry = of(*(melo_core.read(shared("cases/assembly_as_models") / f) for f in ("one.pdb1.gz", "two.pdb.gz")))
    assert (symmetry.group, [len(subunit.indices) for subunit in symmetry.subunits]) == ("C2", [287, 287])
    assert 2 * symmetry.common.rotation_deg == pytest.approx(15, abs=1.5)  # Baldwin and Chothia 1979


def test_hiv_protease_keeps_its_two_fold_axis_with_an_inhibitor():
    free, bound = protein("1hhp"), protein("1hvr")
    mate = replace(free.atoms, xyz=free.atoms.xyz[:, [1, 0, 2]] * (1, 1, -1))  # y, x, -z of its space group
    _, symmetry = of(built(labelled([free.atoms, mate])), bound)
    assert (symmetry.group, breakers(symmetry)) == ("C2", [])


@pytest.mark.slow
def test_one_subunit_of_spike_raises_its_receptor_binding_domain():
    result, symmetry = of(protein("6vxx"), protein("6vyb"))
    assert (symmetry.group, breakers(symmetry)) == ("C3", [1])
    numbers = np.array([int(label.removeprefix("B:")) for label in result.labels_a[symmetry.subunits[1].departing]])
    assert np.mean((numbers >= 319) & (numbers <= 541)) > 0.8
    assert symmetry.common.rotation_deg < 1


@pytest.mark.parametrize("case", ["dimer_apart", "second_copy_moves"])
def test_separate_copies_have_no_group(case):
    assert of(*(melo_core.read(shared("cases") / case / f"{name}.pdb.gz") for name in ("one", "two")))[1] is None

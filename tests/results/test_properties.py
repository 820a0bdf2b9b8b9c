"""What must not change a result, on seeded random cases."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models import (
    ZERO,
    adk,
    assert_same_scores,
    clean,
    compared,
    edited,
    labelled,
    moved,
    only,
    part,
    ring,
    without,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

turns = st.tuples(*[st.floats(-180, 180)] * 3)
shifts = st.tuples(*[st.floats(-900, 900)] * 3)
gaps = st.lists(
    st.tuples(st.integers(1, 214), st.integers(0, 15)).map(lambda g: (g[0], sum(g))), min_size=1, max_size=4
)
labels = st.lists(st.sampled_from(["A", "B", "C", "a", "b", "AA", "1", ""]), min_size=3, max_size=3, unique=True)


@cache
def trimer(state):
    """Asymmetric, so that one assignment of chains is clearly the best."""
    subunits = ring(part(adk(state), 1, 110), 3, 14)
    return [moved(atoms, shift=(0, 0, rise)) for atoms, rise in zip(subunits, (0, 2, 6), strict=True)]


@cache
def trimers():
    return compared(labelled(trimer("open")), labelled(trimer("closed")))


@given(turns, shifts)
def test_a_moved_copy_scores_zero(turn, shift):
    copy = moved(adk(), turn, shift)
    result = compared(edited(copy, xyz=np.round(copy.xyz, 3)), clean().a)
    assert result.melo < ZERO
    assert (result.rmsd, result.tm_score, result.lddt) == pytest.approx((0, 1, 1), abs=0.001)


@given(turns, shifts)
def test_rigid_motion_changes_nothing(turn, shift):
    result = compared(moved(adk(), turn, shift), clean().b)
    assert_same_scores(result, clean(), 1e-6)
    np.testing.assert_allclose(result.c, clean().c, atol=1e-6)


@given(gaps, gaps)
def test_scores_are_symmetric(gaps_a, gaps_b):
    there = compared(without(adk(), *gaps_a), without(adk("closed"), *gaps_b))
    assert_same_scores(compared(there.b, there.a), there, 1e-9)


@given(gaps, st.integers(-500, 9000))
def test_shifting_the_numbers_changes_nothing(missing, offset):
    atoms = without(adk(), *missing)
    expected = compared(atoms, clean().b)
    assert_same_scores(compared(edited(atoms, number=atoms.number + offset), clean().b), expected, 1e-9)


@given(gaps, gaps)
def test_residues_of_one_protein_pair_by_their_numbers(gaps_a, gaps_b):
    result = compared(without(only(adk(), "CA"), *gaps_a), without(only(adk("closed"), "CA"), *gaps_b))
    assert result.labels_a.tolist() == [label for label in result.a.labels if label in result.b.labels]
    assert result.labels_a.tolist() == result.labels_b.tolist()


@given(labels, labels, st.permutations(range(3)))
def test_chain_labels_and_the_order_of_the_second_structure_change_nothing(labels_a, labels_b, order):
    """VSS counts a hydrogen bond's offset across chains, which are taken in the order of the first one's labels."""
    first = labelled(trimer("open"), sorted(labels_a, key=lambda label: (len(label or "_"), label or "_")))
    second = labelled([trimer("closed")[index] for index in order], labels_b)
    assert_same_scores(compared(first, second), trimers(), 1e-6)


@given(labels, st.permutations(range(3)))
def test_any_labels_of_the_first_structure_change_no_distance_score(labels_a, order):
    result = compared(labelled([trimer("open")[index] for index in order], labels_a), trimers().b)
    assert (result.sps, result.rmsd) == pytest.approx((trimers().sps, trimers().rmsd))


@given(st.permutations(range(3)))
def test_the_order_of_the_first_structure_changes_nothing(order):
    first = labelled([trimer("open")[index] for index in order], ["ABC"[index] for index in order])
    assert_same_scores(compared(first, trimers().b), trimers(), 1e-6)


@given(st.integers(0, 2**32 - 1))
def test_the_order_of_a_residues_atoms_changes_nothing(seed):
    order = np.lexsort((np.random.default_rng(seed).random(len(adk())), adk().number))
    assert_same_scores(compared(adk().take(order), clean().b), clean(), 1e-9)

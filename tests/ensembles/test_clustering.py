"""Clusters, core and components on ensembles whose states are known by construction."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

from melo_core.base.geometry import superpose
from melo_core.ensembles import clustering
from melo_core.ensembles.clustering import Clustering, silhouette
from melo_core.ensembles.components import principal_components
from melo_core.ensembles.fitting import common_core, fit_all
from melo_core.ensembles.states import StateFinder
from melo_core.ensembles.traces import Traces
from tests.models import adk, only

OPEN, CLOSED = (only(adk(state), "CA").xyz for state in ("open", "closed"))
LOOP = slice(70, 80)


def ensemble(*groups, noise=0.3, seed=0):
    """From pairs of a trace and a count; each member has its own noise and orientation."""
    random = np.random.default_rng(seed)
    ca = np.concatenate([trace + random.normal(0, noise, (count, *trace.shape)) for trace, count in groups])
    ca = ca @ Rotation.random(len(ca), random_state=seed).as_matrix() + random.normal(0, 30, (len(ca), 1, 3))
    resolved = np.isfinite(ca[..., 0])
    return Traces(ca, resolved, ~resolved)


def with_loop(trace, shift):
    trace = trace.copy()
    trace[LOOP] += shift
    return trace


def labels(members, count=None, differ=True):
    return StateFinder(members).states(lambda *_: differ, count).label.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_noise_alone_is_one_state(seed):
    assert labels(ensemble((OPEN, 25), noise=1.0, seed=seed)) == [0] * 25


def test_states_are_numbered_by_size():
    third = with_loop(OPEN, [25, 0, 0])
    assert labels(ensemble((OPEN, 5), (CLOSED, 9), (third, 7))) == [2] * 5 + [0] * 9 + [1] * 7


def test_several_members_a_side_show_a_shift_that_one_pair_cannot():
    shifted = with_loop(OPEN, [1.2, 0, 0])
    assert labels(ensemble((OPEN, 2), (shifted, 2), noise=0.1), differ=False) == [0] * 4
    assert labels(ensemble((OPEN, 6), (shifted, 5), noise=0.1), differ=False) == [0] * 6 + [1] * 5


def test_an_even_motion_is_one_state_with_no_part_that_switches():
    steps = [(OPEN + share * (superpose(CLOSED, OPEN).apply(CLOSED) - OPEN), 1) for share in np.linspace(0, 1, 60)]
    found = StateFinder(ensemble(*steps)).states(lambda *_: True)
    assert (found.label.tolist(), found.switches) == ([0] * 60, [])


def test_two_parts_switch_independently():
    lid, other = OPEN.copy(), with_loop(OPEN, [6, 0, 0])
    lid[125:155] += [0, 8, 0]
    found = StateFinder(ensemble((OPEN, 12), (lid, 9), (other, 8), (with_loop(lid, [6, 0, 0]), 5))).states(
        lambda *_: True
    )
    assert found.label.tolist() == [0] * 12 + [1] * 9 + [2] * 8 + [3] * 5
    of_lid, of_loop = found.switches
    assert (140 in of_lid.columns, of_lid.position.tolist()) == (True, [0] * 12 + [1] * 9 + [0] * 8 + [1] * 5)
    assert (75 in of_loop.columns, of_loop.position.tolist()) == (True, [0] * 21 + [1] * 13)


def test_a_state_of_five_frames_is_found_among_three_thousand():
    found = labels(ensemble((OPEN, 1701), (with_loop(OPEN, [6, 0, 0]), 5), (OPEN, 1294)))
    assert np.flatnonzero(found).tolist() == [*range(1701, 1706)]


def test_an_outlier_hides_no_states():
    members = ensemble((OPEN, 8), (with_loop(OPEN, [7, 0, 0]), 6), (OPEN[::-1], 1))
    assert labels(members) == [0] * 8 + [1] * 6 + [2]


def test_one_member_in_a_state_of_its_own_is_not_lost_among_many():
    found = labels(ensemble((OPEN, 30), (with_loop(OPEN, [0, 12, 0]), 20), (CLOSED, 1), noise=0.1))
    assert found == [0] * 30 + [1] * 20 + [2]


def test_a_loop_counts_even_if_a_member_lacks_it():
    found = labels(ensemble((OPEN, 6), (with_loop(OPEN, [8, 0, 0]), 4), (with_loop(OPEN, np.nan), 1)))
    assert len(set(found[:6])) == len(set(found[6:10])) == 1
    assert found[0] != found[6]


def test_a_loop_that_one_group_never_resolves_makes_a_state():
    assert labels(ensemble((OPEN, 6), (with_loop(OPEN, np.nan), 4), noise=0.1), differ=False) == [0] * 6 + [1] * 4


@pytest.mark.parametrize("count", [1, 2, 5, 6])
def test_a_given_number_is_met_even_by_identical_members(count):
    members = ensemble((OPEN, 1)).take(np.zeros(6, int))
    assert sorted(set(labels(members, count))) == list(range(count))


def test_members_beyond_the_sample_join_their_own_state_even_if_states_alternate(monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE", 20)
    monkeypatch.setattr(clustering, "BLOCK", 30)
    members = ensemble((OPEN, 60), (with_loop(CLOSED, np.nan), 60)).take(np.arange(120).reshape(2, 60).T.ravel())
    found = labels(members)
    assert found in ([0, 1] * 60, [1, 0] * 60)


def test_two_members_are_as_far_apart_as_their_distances():
    small_change = OPEN + np.random.default_rng(1).normal(0, 0.5, OPEN.shape)
    expected = np.sqrt(np.mean((cdist(OPEN, OPEN) - cdist(small_change, small_change)) ** 2))
    heights = Clustering(ensemble((OPEN, 1), (small_change, 1), noise=0)).heights()
    assert heights == pytest.approx([expected], rel=1e-4)


def test_the_silhouette_of_four_points_on_a_line():
    places = np.array([[0.0], [1], [4], [6]])
    expected = np.mean([1 - 1 / 5, 1 - 1 / 4, 1 - 2 / 3.5, 1 - 2 / 5.5])
    assert silhouette(cdist(places, places), [np.array([0, 1]), np.array([2, 3])]) == pytest.approx(expected)


def test_each_member_is_fitted_on_what_it_resolves():
    members, residues = ensemble((CLOSED, 1), (with_loop(CLOSED, np.nan), 1)), np.arange(60, 100)
    motions = fit_all(members.ca, OPEN, residues)
    for motion, ca, rows in zip(motions, members.ca, (residues, np.r_[60:70, 80:100]), strict=True):
        np.testing.assert_allclose(motion, superpose(ca[rows], OPEN[rows]).matrix, atol=1e-9)
    assert np.isnan(fit_all(members.ca, OPEN, np.arange(70, 80))[1]).all()


def test_the_common_core_leaves_out_the_moving_domains():
    core = common_core(ensemble((OPEN, 4), (CLOSED, 4)), OPEN, np.arange(214))
    assert len(core) > 100
    assert not np.isin(core, np.r_[37:58, 124:156]).any()


def test_three_members_lie_as_far_apart_in_their_components_as_their_rmsd():
    ca = np.array([OPEN, CLOSED, with_loop(OPEN, [5, 5, 0])])
    projections, explained = principal_components(Traces(ca, np.ones((3, 214), bool), np.zeros((3, 214), bool)))
    np.testing.assert_allclose(pdist(projections), pdist(ca.reshape(3, -1)) / np.sqrt(214))
    assert explained.sum() == pytest.approx(1)

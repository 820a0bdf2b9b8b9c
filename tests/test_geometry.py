"""Superposition, one at a time and in batches, against SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from melo_core import read
from melo_core.base import geometry
from melo_core.examples import ADK_CLOSED, ADK_OPEN

seeds = st.integers(0, 2**32 - 1)
by_either_method = pytest.mark.parametrize("count", [1, geometry.CLOSED_FORM_FROM], ids=["SVD", "closed form"])


@pytest.mark.filterwarnings("ignore:Optimal rotation is not uniquely")
@by_either_method
@given(seed=seeds)
def test_rotations_are_proper_and_best_also_for_flat_straight_and_mirrored_points(count, seed):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(9, 3))
    turn = Rotation.from_rotvec(rng.normal(size=3))
    octahedron = np.vstack([np.eye(3), -np.eye(3)])
    flattened = [cloud * scale for scale in ([1, 1, 1], [1, 1, 0], [1, 0.03, 0.03], [1, 0, 0], [0, 0, 0])]
    cases = [(x, turn.apply(x)) for x in [*flattened, octahedron]]
    cases += [(cloud, rng.normal(size=(9, 3))), (cloud, -cloud), (octahedron, -octahedron)]
    found = geometry.best_rotation(np.array([[x.T @ y for x, y in cases]] * count))
    for (x, y), matrix in zip(cases, found[-1], strict=True):
        assert matrix @ matrix.T == pytest.approx(np.eye(3), abs=1e-7)
        assert np.linalg.det(matrix) == pytest.approx(1)
        best = np.sum((Rotation.align_vectors(y, x)[0].apply(x) - y) ** 2)
        assert np.sum((x @ matrix.T - y) ** 2) == pytest.approx(best, abs=1e-7)


@by_either_method
def test_fits_from_sums_are_those_of_the_points_themselves(count):
    a, b = read(ADK_OPEN).ca, read(ADK_CLOSED).ca
    windows = 5 * np.arange(count)[:, None] + np.arange(9)
    terms = geometry.pair_terms(a, b)
    sums = terms[windows].sum(axis=1)
    squares = geometry.squared_deviations(geometry.best_fits(sums), terms)
    for rows, found, rmsd in zip(windows, squares, geometry.fitted_rmsds(sums), strict=True):
        x, y = a - a[rows].mean(axis=0), b - b[rows].mean(axis=0)
        turn, distance = Rotation.align_vectors(y[rows], x[rows])
        assert found == pytest.approx(np.sum((turn.apply(x) - y) ** 2, axis=1), abs=1e-6)
        assert rmsd == pytest.approx(distance / 3, abs=1e-6)


@given(seeds)
def test_every_window_of_a_moved_copy_fits_exactly(seed):
    a, rng = read(ADK_OPEN).ca, np.random.default_rng(seed)
    terms = geometry.pair_terms(a, Rotation.from_rotvec(rng.normal(size=3)).apply(a) + rng.normal(0, 100, 3))
    assert geometry.fitted_rmsds(terms[np.arange(200)[:, None] + np.arange(9)].sum(axis=1)).max() < 1e-4


@pytest.mark.parametrize("degrees", [2, 90, 179.9])
def test_the_axis_is_that_of_scipys_rotation_vector(degrees):
    axis = np.array([2, -3, 6]) / 7
    rotation = Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix()
    assert geometry.Transform(rotation, np.zeros(3)).axis == pytest.approx(axis)

"""The motion of a helix, on ideal helices that are moved by known amounts, and against HELANAL and DSSP."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from melo_core.segments.helices import helix_motion, is_helical
from tests.models import clean


def ideal(count=22):
    """Along z, centred on the origin."""
    angles, heights = np.radians(100) * np.arange(count), 1.5 * (np.arange(count) - (count - 1) / 2)
    return np.column_stack([2.3 * np.cos(angles), 2.3 * np.sin(angles), heights])


def turned(points, *degrees):
    return Rotation.from_rotvec(degrees, degrees=True).apply(points)


@pytest.mark.parametrize(("tilt", "roll", "slide"), [(25, 0, 0), (0, 40, 0), (0, -70, 0), (0, 0, -3), (15, 30, 0)])
def test_tilt_roll_and_slide_are_told_apart(tilt, roll, slide):
    second = turned(turned(ideal(), 0, 0, roll), tilt, 0, 0) + np.array([0, 0, slide])
    found = helix_motion(ideal(), second)
    assert (found.tilt, found.roll, found.slide) == pytest.approx((tilt, roll, slide), abs=1e-6)
    assert found.bend_b == pytest.approx(0, abs=1e-3)


def test_a_kink_has_its_angle_and_place():
    second = ideal()
    second[11:] = turned(second[11:], 0, 30, 0)
    found = helix_motion(ideal(), second)
    assert (found.bend_a, found.bend_b, found.bend_at) == pytest.approx((0, 30, 11), abs=2)


def test_the_tilt_of_a_real_helix_is_that_of_helanal():
    from MDAnalysis.analysis.helix_analysis import helix_analysis

    result, helix = clean(), slice(60, 73)  # residues 61 to 73
    a, b = result.superposition.apply(result.ca_a)[helix], result.ca_b[helix]
    axis_a, axis_b = (helix_analysis(points)["global_axis"] for points in (a, b))
    assert helix_motion(a, b).tilt == pytest.approx(np.degrees(np.arccos(abs(axis_a @ axis_b))), abs=3)


def test_a_trace_shows_the_helices_of_dssp():
    result = clean()
    assert np.mean(is_helical(result.ca_b, result.follows) == (result.ss_b == "H")) > 0.9

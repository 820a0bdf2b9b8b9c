"""The scale fits the change, noise stays quiet, and the colours work for every reader on black and on white."""

import numpy as np
import pytest

from melo_core import palette
from melo_core.coloring import Coloring, map_maximum, pair_colors, pair_values
from tests.models import adk, clean, compared, edited, refusal
from tests.reference import protein

# Machado, Oliveira and Fernandes 2009, at full severity, for linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def seen(colors, vision):
    """Luminance, and CIELAB."""
    rgb = palette.channels(colors) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    xyz = np.clip(linear @ np.transpose(VISION[vision]), 0, 1) @ TO_XYZ.T
    x, y, z = np.cbrt(xyz / TO_XYZ.sum(axis=1)).T
    return xyz[:, 1], np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_the_largest_change_stands_out_on_black_and_on_white(vision):
    luminance, lab = seen(palette.CHANGE, vision)
    assert min((luminance[-1] + 0.05) / 0.05, 1.05 / (luminance[-1] + 0.05)) >= 3  # WCAG's contrast for graphics
    from_still = np.linalg.norm(lab - lab[0], axis=1)
    assert np.all(np.diff(from_still) > 0)


@pytest.mark.parametrize("by", ["sps", "displacement", "lddt", "c"])
def test_a_change_reaches_the_top_of_the_scale_and_noise_stays_at_the_bottom(by):
    top = pair_colors(clean(), Coloring(by))[1].maximum
    assert 0.7 * top < np.nanmax(pair_values(clean(), Coloring(by)))
    noisy = compared(adk(), edited(adk(), xyz=np.random.default_rng(0).normal(adk().xyz, 0.05)))
    assert np.nanpercentile(pair_values(noisy, Coloring(by)), 95) < pair_colors(noisy, Coloring(by))[1].maximum / 4


def test_a_slight_motion_gets_a_narrower_scale_than_two_crystals():
    swing, crystals = compared(protein("1lfh"), protein("1lfg")), compared(protein("1aki"), protein("1hel"))
    assert pair_colors(swing, Coloring())[1].maximum == pytest.approx(0.16, rel=0.25)
    assert (pair_colors(crystals, Coloring())[1].maximum, map_maximum(crystals)) == (0.3, 0.5)


def test_the_key_has_units_and_the_users_scale():
    legend = pair_colors(clean(), Coloring.parse("Displacement", "8"))[1]
    assert (legend.title, legend.labels[0], legend.labels[-1]) == ("Displacement (Å)", "0", "8")
    assert pair_colors(clean(), Coloring("lddt"))[1].labels[0] == "1"
    assert "up to 1" in refusal(Coloring.parse, "sps", 8)

"""VSS against SPS, with the four quadrants (the MELO paper's Fig. 6a)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from .. import palette
from ..arrays import Floats
from ..scores import THRESHOLD
from .style import FONT_SIZE, LIGHT, Theme, styled

POINT_COLOR = palette.css(palette.CHANGE[3])
_CORNERS = {"Q1": (0, 0), "Q2": (1, 0), "Q3": (1, 1), "Q4": (0, 1)}
CROWD = 2000  # points, beyond which they shrink and vector files hold them as one image


def draw_quadrants(
    axes: Axes,
    sps: Sequence[float | None] | Floats,
    vss: Sequence[float | None] | Floats,
    theme: Theme = LIGHT,
    colors: Any = None,
) -> PathCollection:
    """One point for each pair of structures; a pair without VSS has none."""
    x, y = np.array(sps, dtype=float), np.array(vss, dtype=float)
    styled(axes, theme)
    ticks = np.linspace(0, 1, 5)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel="SPS (shift of segments)", ylabel="VSS (secondary structure)")
    for line in (axes.axhline, axes.axvline):
        line(THRESHOLD, color=theme.muted, linewidth=0.7, linestyle="--")
    for name, (right, top) in _CORNERS.items():
        corner = (0.48 + 0.52 * right, 0.48 + 0.52 * top)
        axes.text(*corner, name, ha="right", va="top", color=theme.muted, fontsize=FONT_SIZE + 1, weight="bold")
    if np.isnan(y).all():
        box = {"facecolor": theme.background, "edgecolor": "none"}
        axes.text(0.5, 0.75, "VSS needs full backbones", ha="center", color=theme.text, fontsize=FONT_SIZE, bbox=box)
    crowded = len(x) > CROWD
    return axes.scatter(
        x,
        y,
        s=4 if crowded else 22,
        c=POINT_COLOR if colors is None else colors,
        alpha=0.4 if crowded else 0.8,
        linewidths=0 if crowded else 0.4,
        edgecolors=theme.background,
        rasterized=crowded,
        zorder=3,
    )

"""VSS against SPS, with the four quadrants (the MELO paper's Fig. 6a).

A series' scores frame by frame, above its quadrant plot.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .. import palette
from ..arrays import Floats
from ..results.series import Series
from ..scores import THRESHOLD
from .style import FONT_SIZE, LIGHT, Theme, literal, shortened, styled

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


MOST_MARKERS = 120


class SeriesPlot:
    def __init__(self, figure: Figure, series: Series, theme: Theme = LIGHT) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        figure.set_layout_engine("constrained")
        self.trace, self.quadrants = figure.subplots(2, 1, height_ratios=(2, 3))
        self._sps = np.array([frame.sps for frame in series.frames], dtype=float)
        self._vss = np.array([frame.vss for frame in series.frames], dtype=float)
        self._numbers = np.arange(1, len(series.frames) + 1)

        styled(self.trace, theme)
        marker = "o" if len(series.frames) <= MOST_MARKERS else ""
        for name, values, color in (("SPS", self._sps, POINT_COLOR), ("VSS", self._vss, theme.strand)):
            self.trace.plot(self._numbers, values, marker=marker, markersize=3.5, linewidth=1, color=color, label=name)
        if any(frame.is_wrap_artefact for frame in series.frames):
            unwrapped = np.array([frame.vss_unwrapped for frame in series.frames], dtype=float)
            self.trace.plot(self._numbers, unwrapped, ":", linewidth=1.2, color=theme.strand, label="VSS on the circle")
        self.trace.axhline(THRESHOLD, color=theme.muted, linewidth=0.7, linestyle="--")
        self.trace.set(ylim=(-0.03, 1.03), xlim=(0.5, len(series.frames) + 0.5), ylabel="Score")
        self.trace.set_xlabel(f"Structure, against {literal(shortened(series.reference, 30))}")
        self.trace.xaxis.set_major_locator(MaxNLocator(integer=True, nbins="auto", min_n_ticks=1))
        self.trace.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0,
            ncols=3,
            columnspacing=1,
            frameon=False,
            fontsize=FONT_SIZE,
            labelcolor=theme.text,
        )
        draw_quadrants(self.quadrants, self._sps, self._vss, theme)

    def points(self) -> list[tuple[Axes, Floats]]:
        """Each set of points, as its axes and (frames, 2) data coordinates."""
        return [
            (self.trace, np.column_stack([self._numbers, self._sps])),
            (self.trace, np.column_stack([self._numbers, self._vss])),
            (self.quadrants, np.column_stack([self._sps, self._vss])),
        ]


def series_figure(series: Series) -> Figure:
    figure = Figure(figsize=(4.5, 6))
    SeriesPlot(figure, series)
    return figure

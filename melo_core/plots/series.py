"""A series' scores frame by frame, above its quadrant plot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..arrays import Floats
from ..scores import THRESHOLD
from ..series import Series
from .quadrant import POINT_COLOR, draw_quadrants
from .style import FONT_SIZE, LIGHT, Theme, literal, shortened, styled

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

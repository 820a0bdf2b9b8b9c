"""The score per frame and the quadrant plot. A click on a point opens that frame."""

import math

import numpy as np
from qtpy.QtCore import QPointF, Signal
from qtpy.QtGui import QMouseEvent, QPainter

from .. import palette
from ..plots.series import SeriesPlot
from ..plots.style import Theme
from ..report.words import score
from ..session.commands import Controller
from .canvas import Canvas, pen

REACH = 12  # pixels from a point that still count as on it


class SeriesView(Canvas):
    frame_chosen = Signal(int)  # counted from 1

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._plot: SeriesPlot | None = None

    def frame_positions(self, frame: int) -> list[QPointF]:
        """The points of one frame in this widget: SPS and VSS on the trace, then in the quadrants."""
        points = self._plot.points() if self.is_plotted() and self._plot else []
        return [self.point(axes, *xy[frame]) for axes, xy in points if math.isfinite(xy[frame].sum())]

    def plot(self, theme: Theme) -> bool:
        shown = self._controller.series
        self._plot = SeriesPlot(self.figure, shown.series, theme) if shown else None
        return shown is not None

    def decorate(self, painter: QPainter) -> None:
        if self._controller.frame is not None:
            painter.setPen(pen(palette.HIGHLIGHTS[0], 2))
            for point in self.frame_positions(self._controller.frame):
                painter.drawEllipse(point, 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index, shown = self._frame_at(event), self._controller.series
        if index is None or shown is None:
            self.hovered.emit("")
            return
        frame = shown.series.frames[index]
        self.hovered.emit(f"{frame.name}\nSPS {score(frame.sps)}, VSS {score(frame.vss)}; {frame.remark}")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (index := self._frame_at(event)) is not None:
            self.frame_chosen.emit(index + 1)

    def _frame_at(self, event: QMouseEvent) -> int | None:
        if not (self.is_plotted() and self._plot):
            return None
        here, ratio = self.under(event), self.devicePixelRatioF()
        mouse = np.array([here.x(), self.height() - here.y()])
        gaps = np.array(
            [np.hypot(*(axes.transData.transform(xy) / ratio - mouse).T) for axes, xy in self._plot.points()]
        )
        nearest = np.nan_to_num(gaps, nan=np.inf).min(axis=0)
        return int(nearest.argmin()) if nearest.min() <= REACH else None

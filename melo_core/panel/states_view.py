"""The states of a series: principal components and time course, above its members. A click opens one."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPainter
from qtpy.QtWidgets import QSplitter

from .. import palette
from ..api import Series
from ..base.arrays import Ints
from ..model.ranges import printed
from ..model.series import Frame
from ..model.terms import TERMS
from ..plots.drawing import PIXELS_PER_INCH, Theme
from ..plots.series import SeriesPlot
from ..plots.style import OwnFigure
from ..report.members import MOST_NAMED, ligand_names
from ..report.words import score
from ..session.commands import Action
from ..session.state import Session
from .canvas import Canvas, as_image, pen
from .widgets import Row, Table

REACH = 12  # pixels from a point that still count as on it
MOST_ROWS = 2000  # members; of more, the table lists each state's representative
HEADINGS = {
    "#": "Its place in the series.",
    "Cluster": f"{TERMS['State']} A star marks the member that represents it.",
    "MELO": TERMS["MELO-score"],
    "SPS": TERMS["SPS"],
    "RMSD": TERMS["RMSD"],
    "Stands out": TERMS["Departure"],
    "Structure": "Its scores are against the reference.",
}


class StatesView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._series: Series | None = None
        self._frame: int | None = None
        self._points = np.zeros((0, 0, 2))  # (plots, frames, 2) pixels; NaN where a frame has no value
        self.setMinimumHeight(260)

    def follow(self, series: Series, frame: int | None) -> None:
        if series is not self._series:
            self._series = series
            self.invalidate()
        self._frame = frame
        self.update()

    def frame_positions(self, frame: int) -> list[QPointF]:
        """The points of one member, counted from 0, in this widget."""
        points = self._points[:, frame] if self.is_plotted() else ()
        return [QPointF(*point) for point in points if np.isfinite(point).all()]

    def plot(self, theme: Theme) -> QImage | None:
        if self._series is None:
            return None
        ratio = self.devicePixelRatioF()
        figure = OwnFigure((self.width() / PIXELS_PER_INCH, self.height() / PIXELS_PER_INCH), PIXELS_PER_INCH * ratio)
        canvas, plot = FigureCanvasAgg(figure), SeriesPlot(figure, self._series, theme)
        canvas.draw()
        points = np.array([axes.transData.transform(xy) for axes, xy in plot.points()]) / ratio
        self._points = points * (1, -1) + (0, self.height())
        picture = as_image(np.asarray(canvas.buffer_rgba())[..., :3])
        picture.setDevicePixelRatio(ratio)
        return picture

    def decorate(self, painter: QPainter) -> None:
        painter.setPen(pen(palette.MARK, 2))
        for point in self.frame_positions(self._frame) if self._frame is not None else ():
            painter.drawEllipse(point, 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._frame_at(event)
        self.setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
        frame = None if index is None or self._series is None else self._series.frames[index]
        self.hovered.emit(f"{self.elided(frame.name, '')}\n{_scores(frame)}" if frame else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._frame_at(event)) is not None:
            self.requested.emit(Action("frame", (index + 1,)))

    def _frame_at(self, event: QMouseEvent) -> int | None:
        if not self.is_plotted():
            return None
        here = self.under(event)
        gaps = np.nan_to_num(np.linalg.norm(self._points - (here.x(), here.y()), axis=2), nan=np.inf).min(axis=0)
        return int(gaps.argmin()) if gaps.min() <= REACH else None


class StatesPage(QSplitter):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._series: Series | None = None
        self._listed: list[int] = []
        self.plot, self.members = StatesView(), Table()
        self.addWidget(self.plot)
        self.addWidget(self.members)
        self.setCollapsible(0, False)
        self.setSizes([4000, 1300])
        self.plot.hovered.connect(self.hovered)
        self.plot.requested.connect(self.requested)
        self.members.chosen.connect(lambda row: self.requested.emit(Action("frame", (self._listed[row] + 1,))))

    def follow(self, session: Session, picked: Ints) -> None:
        series = session.shown.result if session.shown else None
        if isinstance(series, Series) and series is not self._series:
            self._series, leaders = series, [cluster.representative for cluster in series.clusters]
            self._listed = list(range(len(series.frames))) if len(series.frames) <= MOST_ROWS else leaders
            has_melo = series.has_local_scores  # a long run's wait until they are asked for
            headings = {name: tip for name, tip in HEADINGS.items() if name != ("SPS" if has_melo else "MELO")}
            self.members.fill(headings, [_row(series.frames[k], k, k in leaders, has_melo) for k in self._listed])
            self.plot.follow(series, None)

    def mark_frame(self, frame: int | None) -> None:
        """Mark the member that the viewer shows, counted from 0."""
        if self._series:
            self.plot.follow(self._series, frame)
            self.members.mark(self._listed.index(frame) if frame in self._listed else None)


def _scores(frame: Frame) -> str:
    state = f"Cluster {frame.substate or frame.cluster}; " if frame.cluster else ""
    holds = "; ".join(filter(None, [" ".join(frame.mutations[:MOST_NAMED]), ligand_names(frame, MOST_NAMED)]))
    return frame.error or f"{state}SPS {score(frame.sps)}, RMSD {frame.rmsd:.1f} Å{'; ' if holds else ''}{holds}"


def _row(frame: Frame, index: int, is_representative: bool, has_melo: bool) -> Row:
    star, value, departure = " ★" if is_representative else "", frame.melo if has_melo else frame.sps, frame.departure
    cells: list[str | tuple[str, float]] = [
        (str(index + 1), index),
        (f"{frame.substate or frame.cluster}{star}", frame.cluster) if frame.cluster else "–",
        "failed" if value is None else (score(value), value),
        "" if frame.rmsd is None else (f"{frame.rmsd:.1f} Å", frame.rmsd),
        (f"{departure.z:.1f} at {printed(departure.residue)}", departure.z) if departure else "",
        frame.name,
    ]
    return Row(cells, f"{frame.name}\n{_scores(frame)}", palette.cluster_color(frame.cluster))

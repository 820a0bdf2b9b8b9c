"""A plot in the panel. It is painted once into a picture; what follows the mouse is painted on top."""

from itertools import pairwise

import numpy as np
from qtpy.QtCore import QPointF, QRectF, QSize, Qt, Signal
from qtpy.QtGui import QColor, QFont, QImage, QMouseEvent, QPainter, QPalette, QPen, QPolygonF, QWheelEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from ..plots.drawing import Box, Drawing, Image, Letters, Path, Text, Theme
from .widgets import theme_of

NO_PAIRS = np.zeros(0, int)
_ALIGNMENTS = {"left": 0, "center": 0.5, "right": 1}


def pen(color: int | str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(color), width, style)


def tint(color: int, alpha: int) -> QColor:
    made = QColor(color)
    made.setAlpha(alpha)
    return made


def rectangle(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.right - box.left, box.bottom - box.top)


class Canvas(QWidget):
    """Plots only while visible, and only after `invalidate`, a resize or a change of theme."""

    hovered = Signal(str)
    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self._picture = QImage()
        self._drawn_for: tuple[QSize, float, Theme] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(220, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def plot(self, theme: Theme) -> QImage | None:
        """The plot at the present size, or None if there is nothing to show."""
        raise NotImplementedError

    def decorate(self, painter: QPainter) -> None:
        """Paint highlights over the plot."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._drawn_for = None
        self.update()

    def is_plotted(self) -> bool:
        """Plot now if that is due, since mouse positions only make sense on an up-to-date plot."""
        wanted = (self.size(), self.devicePixelRatioF(), theme_of(self))
        if self._drawn_for != wanted:
            self._drawn_for = wanted
            picture = self.plot(wanted[2])
            self._picture = QImage() if picture is None else picture
        return not self._picture.isNull()

    def under(self, event: QMouseEvent | QWheelEvent) -> QPointF:
        """The centre of the pixel under the mouse, which matters where a cell is one pixel wide."""
        return QPointF(event.position()) + QPointF(0.5, 0.5) / self.devicePixelRatioF()

    def elided(self, name: str, beside: str, names_on_line: int = 1) -> str:
        """A structure's name for a hover line, shortened so that the rest of the line stays in sight."""
        metrics = self.fontMetrics()
        room = (self.width() - metrics.horizontalAdvance(beside)) // names_on_line
        return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)

    def painted(self, drawing: Drawing) -> QImage:
        """`drawing` as a picture of this widget's size and sharpness, in its font."""
        ratio = self.devicePixelRatioF()
        picture = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        picture.setDevicePixelRatio(ratio)
        picture.fill(QColor(drawing.theme.background))
        painter = QPainter(picture)
        try:
            for item in drawing.items:
                if isinstance(item, Path):
                    _paint_path(painter, item)
                elif isinstance(item, Image):
                    painter.drawImage(rectangle(item.box), as_image(item.pixels))
                else:
                    _paint_text(painter, item, QFont(self.font()))
        finally:
            painter.end()
        return picture

    def paintEvent(self, event: object) -> None:
        is_plotted = self.is_plotted()
        painter = QPainter(self)
        try:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Base))
            if is_plotted:
                painter.drawImage(QPointF(0, 0), self._picture)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.decorate(painter)
        finally:
            painter.end()

    def leaveEvent(self, event: object) -> None:
        self.hovered.emit("")


def as_image(pixels: np.ndarray) -> QImage:
    """A copy of (rows, columns, 3) bytes."""
    height, width, _ = pixels.shape
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def _paint_path(painter: QPainter, path: Path) -> None:
    points = np.asarray(path.points, dtype=float).tolist()
    # Smoothing would only blur boxes and rules.
    is_upright = len(points) <= 5 and all(one[0] == other[0] or one[1] == other[1] for one, other in pairwise(points))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_upright or path.width < 1)
    painter.setPen(pen(path.stroke, path.width) if path.stroke else QPen(Qt.PenStyle.NoPen))
    polygon = QPolygonF([QPointF(x, y) for x, y in points])
    if path.fill:
        painter.setBrush(QColor(path.fill))
        painter.drawPolygon(polygon)
    else:
        painter.drawPolyline(polygon)


def _paint_text(painter: QPainter, item: Text | Letters, font: QFont) -> None:
    if isinstance(item, Text):
        font.setBold(item.bold)
        words, align, turn = [(item.text, item.color, 0.0)], _ALIGNMENTS[item.align], item.turn
    else:
        font.setFamily("DejaVu Sans Mono")
        font.setStyleHint(QFont.StyleHint.Monospace)
        offsets = (item.pitch * np.arange(len(item.letters))).tolist()
        words, align, turn = list(zip(item.letters, item.colors, offsets, strict=True)), 0.5, 0
    font.setPixelSize(round(item.size))
    painter.save()
    painter.setFont(font)
    painter.translate(item.x, item.y)
    painter.rotate(-turn)
    metrics = painter.fontMetrics()
    for text, color, offset in words:
        painter.setPen(QColor(color))
        painter.drawText(QPointF(offset - align * metrics.horizontalAdvance(text), metrics.capHeight() / 2), text)
    painter.restore()

"""A plot in the panel. Matplotlib draws the figure once; Qt paints what follows the mouse on top."""

from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qtpy.QtCore import QPointF, QRectF, QSize, Qt, Signal
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPalette, QPen, QWheelEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from ..plots.style import DARK, LIGHT, Theme

PIXELS_PER_INCH = 100


def theme_of(widget: QWidget) -> Theme:
    background = widget.palette().color(QPalette.ColorRole.Base)
    return replace(DARK if background.lightness() < 128 else LIGHT, background=background.name())


def pen(color: int, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(color), width, style)


class Canvas(QWidget):
    """Draws only while visible, and only after `invalidate`, a resize or a change of theme."""

    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure()
        self._agg = FigureCanvasAgg(self.figure)
        self._image = QImage()
        self._drawn_for: tuple[QSize, float, Theme] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(220, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def plot(self, theme: Theme) -> bool:
        """Bring the figure up to date; False if there is nothing to show."""
        raise NotImplementedError

    def decorate(self, painter: QPainter) -> None:
        """Paint highlights over the figure."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._drawn_for = None
        self.update()

    def is_plotted(self) -> bool:
        """Draw now if that is due, since mouse positions only make sense on an up-to-date figure."""
        ratio, theme = self.devicePixelRatioF(), theme_of(self)
        if self._drawn_for != (self.size(), ratio, theme):
            self._drawn_for = (self.size(), ratio, theme)
            self.figure.set_dpi(PIXELS_PER_INCH * ratio)
            self.figure.set_size_inches(self.width() / PIXELS_PER_INCH, self.height() / PIXELS_PER_INCH)
            self._image = self._rendered(ratio) if self.plot(theme) else QImage()
        return not self._image.isNull()

    def under(self, event: QMouseEvent | QWheelEvent) -> QPointF:
        """The centre of the pixel under the mouse, which matters where a cell is one pixel wide."""
        return QPointF(event.position()) + QPointF(0.5, 0.5) / self.devicePixelRatioF()

    def point(self, axes: Axes, x: float, y: float) -> QPointF:
        """Data coordinates to this widget's."""
        across, up = axes.transData.transform((x, y)) / self.devicePixelRatioF()
        return QPointF(across, self.height() - up)

    def data_at(self, axes: Axes, point: QPointF) -> tuple[float, float]:
        ratio = self.devicePixelRatioF()
        x, y = axes.transData.inverted().transform((point.x() * ratio, (self.height() - point.y()) * ratio))
        return float(x), float(y)

    def rectangle(self, axes: Axes, left: float, top: float, right: float, bottom: float) -> QRectF:
        return QRectF(self.point(axes, left, top), self.point(axes, right, bottom)).normalized()

    def elided(self, name: str, beside: str, names_on_line: int = 1) -> str:
        """A structure's name for a hover line, shortened so that the rest of the line stays in sight."""
        metrics = self.fontMetrics()
        room = (self.width() - metrics.horizontalAdvance(beside)) // names_on_line
        return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)

    def paintEvent(self, event: object) -> None:
        is_plotted = self.is_plotted()
        painter = QPainter(self)
        try:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Base))
            if is_plotted:
                painter.drawImage(QPointF(0, 0), self._image)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.decorate(painter)
        finally:
            painter.end()

    def leaveEvent(self, event: object) -> None:
        self.hovered.emit("")

    def _rendered(self, ratio: float) -> QImage:
        self._agg.draw()
        pixels = self._agg.buffer_rgba()
        height, width, _ = pixels.shape
        image = QImage(bytes(pixels), width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()
        image.setDevicePixelRatio(ratio)
        return image

"""The heatmap under the mouse: hover, click, drag, zoom and pan."""

import itertools
import math

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent

from .. import palette
from ..arrays import Ints, runs
from ..plots.shift_map import ShiftMap, Span
from ..plots.style import Theme
from ..report.ranges import ranges_text
from ..report.words import residue_pair
from ..results import Comparison
from ..session.commands import Controller
from ..session.highlight import Highlight
from ..session.viewer import Action
from .canvas import Canvas, pen

DRAG_DISTANCE = 4  # pixels; a shorter move is a click
ZOOM_PER_NOTCH = 1.25
EDGE_BAR = 5  # pixels
MOST_BOXES = 400
OUTLINE = 0x202020


class MapView(Canvas):
    requested = Signal(object)  # an Action

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._map: ShiftMap | None = None
        self._theme: Theme | None = None
        self._result: Comparison | None = None
        self._picked: Ints = np.zeros(0, int)
        self._press: QPointF | None = None
        self._drag: QPointF | None = None
        self._panned_from: tuple[Span, Span] | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def mark_picked(self, pairs: Ints) -> None:
        self._picked = pairs
        self.update()

    def show_whole(self) -> None:
        self._result = None
        self.invalidate()

    def cell_position(self, row: float, column: float) -> QPointF:
        """Where a cell's centre is in this widget."""
        return self.point(self._plotted().axes, column, row)

    def plot(self, theme: Theme) -> bool:
        shown = self._controller.shown
        if shown is None:
            self._result = None
            return False
        if self._map is None or theme != self._theme:
            self._map, self._theme, self._result = ShiftMap(self.figure, theme), theme, None
        if shown.result is not self._result:
            self._result = shown.result
            self._map.show(shown.result)
        self._map.refresh(self._controller.map_style)
        return True

    def decorate(self, painter: QPainter) -> None:
        shift_map = self._plotted()
        painter.setClipRect(self._box(shift_map.rows, shift_map.columns))
        tint = QColor(palette.MARK)
        tint.setAlpha(110 if len(self._picked) < 10 else 40)
        for span in _spans(self._picked):
            for band in (self._box(span, shift_map.columns), self._box(shift_map.rows, span)):
                painter.fillRect(band.adjusted(-0.3, -0.3, 0.3, 0.3), tint)
        if highlight := self._controller.highlighted:
            self._outline(painter, highlight)
        if self._press is not None and self._drag is not None and not self._panned_from:
            painter.setPen(pen(OUTLINE, 1.2, Qt.PenStyle.DashLine))
            painter.drawRect(QRectF(self._press, self._drag).normalized())

    def _outline(self, painter: QPainter, highlight: Highlight) -> None:
        """Box the highlighted cells, show the 3D colours on the edges, and ring the marked cell."""
        shift_map, has_second = self._plotted(), bool(len(highlight.second))
        rows, columns = _spans(highlight.first), _spans(highlight.second if has_second else highlight.first)
        painter.setPen(pen(OUTLINE, 1.2))
        if len(rows) * len(columns) <= MOST_BOXES:
            for row, column in itertools.product(rows, columns):
                painter.drawRect(self._box(row, column))
        for band in (self._box(row, shift_map.columns) for row in rows):
            band.setWidth(EDGE_BAR)
            painter.fillRect(band, QColor(palette.HIGHLIGHTS[0]))
        for band in (self._box(shift_map.rows, column) for column in columns):
            band.setTop(band.bottom() - EDGE_BAR)
            painter.fillRect(band, QColor(palette.HIGHLIGHTS[has_second]))
        for color, width in ((0xFFFFFF, 4), (palette.MARK, 2)) if highlight.marks else ():
            painter.setPen(pen(color, width))
            painter.drawEllipse(self.cell_position(highlight.marks[0], highlight.marks[-1]), 5, 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.is_plotted():
            return
        self._press, self._drag = self.under(event), None
        pans = event.button() != Qt.MouseButton.LeftButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._panned_from = (self._plotted().rows, self._plotted().columns) if pans else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self.is_plotted() and self._result):
            return
        here = self.under(event)
        self.hovered.emit(self._described(self._result, *self._cell(here)) if self._is_on_map(here) else "")
        if self._press is None or (self._drag is None and (here - self._press).manhattanLength() < DRAG_DISTANCE):
            return
        self._drag = here
        if self._panned_from:
            shift_map, (rows, columns) = self._plotted(), self._panned_from
            across, down = np.subtract(self.data_at(shift_map.axes, self._press), self.data_at(shift_map.axes, here))
            shift_map.look_at((rows[0] + down, rows[1] + down), (columns[0] + across, columns[1] + across))
            self.invalidate()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, end, self._press, self._drag = self._press, self._drag, None, None
        self.update()
        if start is None or self._panned_from or not (self.is_plotted() and (result := self._result)):
            return
        if end is not None:
            sides = zip(self._cell(start), self._cell(self.under(event)), strict=True)
            texts = tuple(ranges_text(result, np.arange(min(ends), max(ends) + 1), "+") for ends in sides)
            self.requested.emit(Action("highlight", texts))
        elif self._is_on_map(start):
            cell = self._cell(start)
            names = tuple(dict.fromkeys(result.segments[result.segment_of[pair]].name for pair in cell))
            self.requested.emit(Action("highlight", names, {"mark": "+".join(result.labels_a[list(cell)])}))
        elif self._controller.highlighted:
            self.requested.emit(Action("highlight"))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.is_plotted():
            return
        shift_map = self._plotted()
        factor = ZOOM_PER_NOTCH ** (-event.angleDelta().y() / 120)
        x, y = self.data_at(shift_map.axes, self.under(event))
        rows, columns = (
            (pivot + (low - pivot) * factor, pivot + (high - pivot) * factor)
            for pivot, (low, high) in ((y, shift_map.rows), (x, shift_map.columns))
        )
        shift_map.look_at(rows, columns)
        self.invalidate()

    def _plotted(self) -> ShiftMap:
        if not (self.is_plotted() and self._map):
            raise RuntimeError("the map is empty")
        return self._map

    def _box(self, rows: Span, columns: Span) -> QRectF:
        return self.rectangle(self._plotted().axes, columns[0], rows[0], columns[1], rows[1])

    def _is_on_map(self, point: QPointF) -> bool:
        return self._box(self._plotted().rows, self._plotted().columns).contains(point)

    def _described(self, result: Comparison, row: int, column: int) -> str:
        numbers = residue_pair(result, row, column, "", "").splitlines()[-1]
        names = (self.elided(side.name, numbers, names_on_line=2) for side in (result.a, result.b))
        return residue_pair(result, row, column, *names)

    def _cell(self, point: QPointF) -> tuple[int, int]:
        """The row and column of the visible cell nearest to a point."""
        shift_map = self._plotted()
        x, y = self.data_at(shift_map.axes, point)
        row, column = (
            math.floor(min(max(value, low), high - 1e-6) + 0.5)
            for value, (low, high) in ((y, shift_map.rows), (x, shift_map.columns))
        )
        return row, column


def _spans(pairs: Ints) -> list[Span]:
    return [(pairs[run[0]] - 0.5, pairs[run[-1]] + 0.5) for run in runs(pairs - np.arange(len(pairs)))]

"""The heatmap under the mouse (hover, click, drag, zoom and pan), above the segments and the findings."""

import itertools
from dataclasses import replace

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QWheelEvent
from qtpy.QtWidgets import QCheckBox, QSplitter, QTabWidget, QWidget

from .. import palette
from ..api import Comparison
from ..base.arrays import Ints, runs
from ..coloring import map_maximum
from ..model.ranges import ranges_text
from ..model.regions import Region
from ..model.result import MapStyle
from ..plots.axes import Span
from ..plots.drawing import Theme
from ..plots.shift_map import ShiftMap
from ..report.words import residue_pair
from ..session.commands import Action
from ..session.state import Highlight, Session
from .canvas import NO_PAIRS, Canvas, pen, rectangle, tint
from .tables import FindingList, SegmentTable
from .widgets import ScaleBox, button, row, tooltip

DRAG_DISTANCE = 4  # pixels; a shorter move is a click
ZOOM_PER_NOTCH = 1.25
EDGE_BAR = 5  # pixels
MOST_BOXES = 400
OUTLINE = 0x202020
LEAST_LIST, MOST_LIST_SHARE = 94, 0.25  # pixels for the tables, and the share that they may take from a square map


class MapView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self._style, self._fitted = MapStyle(), palette.MAP_MAXIMUM
        self._window: tuple[Span, Span] | None = None
        self._highlight: Highlight | None = None
        self._picked = NO_PAIRS
        self._press: QPointF | None = None
        self._drag: QPointF | None = None
        self._panned_from: ShiftMap | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.whole = button("All", "Show the whole map again", lambda: self._look_at(None))
        self.whole.setParent(self)
        self.whole.setCursor(Qt.CursorShape.ArrowCursor)
        self.whole.move(2, 1)
        self.whole.hide()

    @property
    def maximum(self) -> float:
        return self._style.maximum or self._fitted

    def follow(self, result: Comparison, style: MapStyle, highlight: Highlight | None, picked: Ints) -> None:
        if result is not self._result:
            self._result, self._fitted = result, map_maximum(result)
            self._look_at(None)
        if style != self._style:
            self._style = style
            self.invalidate()
        self._highlight, self._picked = highlight, picked
        self.update()

    def cell_position(self, row: float, column: float) -> QPointF:
        """Where a cell's centre is in this widget."""
        self.is_plotted()
        return QPointF(self._map.columns.pixel(column), self._map.rows.pixel(row))

    def plot(self, theme: Theme) -> QImage | None:
        if self._result is None:
            return None
        style, size = replace(self._style, maximum=self.maximum), (self.width(), self.height())
        self._map = ShiftMap(self._result, style, size, theme, self._window, self.devicePixelRatioF())
        return self.painted(self._map)

    def decorate(self, painter: QPainter) -> None:
        rows, columns = self._map.rows.span, self._map.columns.span
        painter.setClipRect(rectangle(self._map.frame))
        color = tint(palette.MARK, 110 if len(self._picked) < 10 else 40)
        for span in spans(self._picked):
            for band in (self._box(span, columns), self._box(rows, span)):
                painter.fillRect(band.adjusted(-0.3, -0.3, 0.3, 0.3), color)
        if self._highlight:
            self._outline(painter, self._highlight)
        if self._press is not None and self._drag is not None and not self._panned_from:
            painter.setPen(pen(OUTLINE, 1.2, Qt.PenStyle.DashLine))
            painter.drawRect(QRectF(self._press, self._drag).normalized())

    def _outline(self, painter: QPainter, highlight: Highlight) -> None:
        """Box the highlighted cells, show the 3D colours on the edges, and ring the marked cell."""
        has_second = bool(len(highlight.second))
        rows, columns = spans(highlight.first), spans(highlight.second if has_second else highlight.first)
        painter.setPen(pen(OUTLINE, 1.2))
        if len(rows) * len(columns) <= MOST_BOXES:
            for cells in itertools.product(rows, columns):
                painter.drawRect(self._box(*cells))
        for band in (self._box(span, self._map.columns.span) for span in rows):
            band.setWidth(EDGE_BAR)
            painter.fillRect(band, QColor(highlight.colors[0]))
        for band in (self._box(self._map.rows.span, span) for span in columns):
            band.setTop(band.bottom() - EDGE_BAR)
            painter.fillRect(band, QColor(highlight.colors[has_second]))
        for color, width in ((0xFFFFFF, 4), (palette.MARK, 2)) if highlight.marks else ():
            painter.setPen(pen(color, width))
            painter.drawEllipse(self.cell_position(highlight.marks[0], highlight.marks[-1]), 5, 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.is_plotted():
            self._press, self._drag = self.under(event), None
            is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._panned_from = self._map if is_shifted or event.button() != Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self.is_plotted() and self._result):
            return
        here = self.under(event)
        if self._is_on_map(here):
            self.hovered.emit(self._described(self._result, *self._cell(here)))
        else:
            self.hovered.emit(
                f"{region.name}\nmoves up to {region.largest_shift:.1f} Å" if (region := self._region_at(here)) else ""
            )
        if self._press is None or (self._drag is None and (here - self._press).manhattanLength() < DRAG_DISTANCE):
            return
        self._drag = here
        if old := self._panned_from:
            step = here - self._press
            rows, columns = (
                (axis.pair(axis.start - moved), axis.pair(axis.stop - moved))
                for axis, moved in ((old.rows, step.y()), (old.columns, step.x()))
            )
            self._look_at((rows, columns) if self._window else None)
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
        elif region := self._region_at(start):
            self.requested.emit(Action("highlight", (ranges_text(result, region.indices, "+"),)))
        elif (pair := self._pair_on_bars(start)) is not None:
            self.requested.emit(SegmentTable.highlight_of(result.segments[result.segment_of[pair]]))
        elif self._highlight:
            self.requested.emit(Action("highlight"))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not (self.is_plotted() and self._result):
            return
        factor, here = ZOOM_PER_NOTCH ** (-event.angleDelta().y() / 120), self.under(event)
        rows, columns = (
            (axis.pair(at + (axis.start - at) * factor), axis.pair(at + (axis.stop - at) * factor))
            for axis, at in ((self._map.rows, here.y()), (self._map.columns, here.x()))
        )
        self._look_at((rows, columns) if rows[1] - rows[0] < self._result.pairs else None)

    def _look_at(self, window: tuple[Span, Span] | None) -> None:
        self._window = window
        self.whole.setVisible(window is not None)
        self.invalidate()

    def _box(self, rows: Span, columns: Span) -> QRectF:
        return QRectF(self.cell_position(rows[0], columns[0]), self.cell_position(rows[1], columns[1]))

    def _is_on_map(self, point: QPointF) -> bool:
        return rectangle(self._map.frame).contains(point)

    def _cell(self, point: QPointF) -> tuple[int, int]:
        return self._map.cell_at(point.x(), point.y())

    def _region_at(self, point: QPointF) -> Region | None:
        if (pair := self._pair_on_bars(point)) is None:
            return None
        frame = self._map.frame
        return self._map.rows.region_at(pair, max(frame.top - point.y(), point.x() - frame.right))

    def _pair_on_bars(self, point: QPointF) -> int | None:
        frame, (row, column) = rectangle(self._map.frame), self._cell(point)
        if frame.adjusted(0, -self._map.columns.bars_thickness, 0, 0).contains(point):
            return column
        return row if frame.adjusted(0, 0, self._map.rows.bars_thickness, 0).contains(point) else None

    def _described(self, result: Comparison, row: int, column: int) -> str:
        numbers = residue_pair(result, row, column, "", "").splitlines()[-1]
        names = (self.elided(name, numbers, names_on_line=2) for name in result.mapped_names)
        return residue_pair(result, row, column, *names)


class MapPage(QSplitter):
    """The map stays square, and the tables take the rest, until the user moves the divider."""

    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._result: Comparison | None = None
        self._is_divided_by_user = False
        self.map, self.segments, self.findings = MapView(), SegmentTable(), FindingList()
        self.signed, self.scale = QCheckBox("Signed"), ScaleBox("The change that gets the darkest colour in the map")
        self.signed.setToolTip(tooltip("Blue where two residues are closer in the second structure, red where farther"))
        self.lists = QTabWidget()
        self.lists.setDocumentMode(True)
        self.lists.addTab(self.segments, "Segments")
        self.lists.addTab(self.findings, "Findings")
        self.lists.setCornerWidget(row(QWidget(), self.signed, self.scale))
        self.lists.setMinimumSize(200, 60)
        self.addWidget(self.map)
        self.addWidget(self.lists)
        self.setCollapsible(0, False)

        self.splitterMoved.connect(lambda: setattr(self, "_is_divided_by_user", True))
        self.lists.currentChanged.connect(self._divide)
        self.signed.clicked.connect(lambda signed: self.requested.emit(Action("panel", (), {"signed": signed})))
        self.scale.chosen.connect(lambda top: self.requested.emit(Action("panel", (), {"maximum": top or "auto"})))
        self.map.hovered.connect(self.hovered)
        for view in (self.map, self.segments, self.findings):
            view.requested.connect(self.requested)

    def follow(self, session: Session, picked: Ints) -> None:
        if not (session.shown and (result := session.shown.comparison)):
            return
        self.map.follow(result, session.map_style, session.highlight, picked)
        self.signed.setChecked(session.map_style.signed)
        self.scale.show_value(self.map.maximum, session.map_style.maximum is None)
        self.segments.follow(result, session.highlight)
        self.findings.follow(result, session.highlight)
        if result is not self._result:
            self._result = result
            self.lists.setTabText(1, f"Findings ({len(result.findings)})")
            leads_with_turn = not result.findings or (result.findings[0].kind == "turn" and not result.groups)
            self.lists.setCurrentWidget(self.segments if leads_with_turn else self.findings)
            self._divide()

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        self._divide()

    def _divide(self) -> None:
        if not self._is_divided_by_user:
            wanted = self.lists.currentWidget().full_height + self.lists.tabBar().sizeHint().height()
            least = max(min(wanted, MOST_LIST_SHARE * self.height()), LEAST_LIST)
            for_map = int(min(self.height() - least, self.width() + 30))
            self.setSizes([for_map, self.height() - for_map - self.handleWidth()])


def spans(pairs: Ints) -> list[Span]:
    """The runs of consecutive pairs, from edge to edge."""
    return [(pairs[run[0]] - 0.5, pairs[run[-1]] + 0.5) for run in runs(pairs - np.arange(len(pairs)))]

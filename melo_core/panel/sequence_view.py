"""The VSS plot, scrollable and clickable. Only the lines in sight are drawn."""

import math

import numpy as np
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent
from qtpy.QtWidgets import QApplication, QScrollBar

from .. import palette
from ..arrays import Ints
from ..plots import sequence
from ..plots.style import Theme
from ..report import words
from ..report.columns import UNRESOLVED, Columns, alignment_columns
from ..report.ranges import ranges_text
from ..results import Comparison
from ..session.commands import Controller
from ..session.viewer import Action
from .canvas import Canvas, pen


class SequenceView(Canvas):
    requested = Signal(object)  # an Action

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._result: Comparison | None = None
        self._chains: list[Columns] = []
        self._plot: sequence.SequencePlot | None = None
        self._picked: Ints = np.zeros(0, int)
        self._reveal: int | None = None
        self._dragged: list[int] = []
        self.scrollbar = QScrollBar(Qt.Orientation.Vertical)
        self.scrollbar.valueChanged.connect(self.invalidate)

    def mark_picked(self, pairs: Ints) -> None:
        new = np.setdiff1d(pairs, self._picked)
        self._picked = pairs
        self._reveal = int(new[0]) if len(new) else None
        self.invalidate()

    def pair_position(self, pair: int) -> QPointF | None:
        """Where a pair's c_i cell is in this widget, if it is in sight."""
        boxes = self._plot.boxes(np.array([pair])) if self.is_plotted() and self._plot else []
        return self.rectangle(self._plot.axes, *boxes[0]).center() if boxes and self._plot else None

    def plot(self, theme: Theme) -> bool:
        shown = self._controller.shown
        if shown is None:
            self._result = self._plot = None
            return False
        is_new = shown.result is not self._result
        if is_new:
            self._result, self._chains = shown.result, alignment_columns(shown.result)
        width, height = self.figure.get_size_inches()
        lines = sequence.wrap(self._chains, sequence.columns_that_fit(width))
        room = (height - sequence.HEADER) / sequence.LINE
        first = self._scroll(lines, max(math.floor(room), 1), is_new)
        in_sight = lines[first : first + math.ceil(room)]
        self._plot = sequence.SequencePlot(
            self.figure, shown.result, in_sight, self._controller.coloring.c_maximum, theme
        )
        return True

    def _scroll(self, lines: list[sequence.Line], page: int, to_top: bool) -> int:
        """Fit the scroll bar to the lines, and return the first in sight."""
        first = 0 if to_top else self.scrollbar.value()
        wanted = next((number for number, line in enumerate(lines) if self._reveal in line.pairs), first)
        self._reveal = None
        self.scrollbar.blockSignals(True)
        self.scrollbar.setRange(0, max(len(lines) - page, 0))
        self.scrollbar.setPageStep(page)
        self.scrollbar.setValue(first if first <= wanted < first + page else wanted)
        self.scrollbar.blockSignals(False)
        return self.scrollbar.value()

    def decorate(self, painter: QPainter) -> None:
        if self._plot is None:
            return
        highlight = self._controller.highlighted
        marked = [(self._picked, palette.MARK)]
        if self._dragged:
            marked.append((np.arange(min(self._dragged), max(self._dragged) + 1), palette.HIGHLIGHTS[0]))
        elif highlight:
            marked += zip((highlight.first, highlight.second), palette.HIGHLIGHTS, strict=True)
        for pairs, color in marked:
            tint = QColor(color)
            tint.setAlpha(28)
            painter.setPen(pen(color, 1.2))
            painter.setBrush(tint)
            for box in self._plot.boxes(pairs):
                painter.drawRect(self.rectangle(self._plot.axes, *box))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (pair := self._pair_at(event)) >= 0:
            self._dragged = [pair, pair]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        column = self._column_at(event)
        self.hovered.emit(self._described(self._result, *column) if column and self._result else "")
        if self._dragged and (pair := self._pair_at(event)) >= 0:
            self._dragged[1] = pair
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged = self._dragged, []
        if dragged and self._result:
            text = ranges_text(self._result, np.arange(min(dragged), max(dragged) + 1), "+")
            self.requested.emit(Action("highlight", (text,), {"mark": text} if dragged[0] == dragged[1] else {}))
        elif self._controller.highlighted:
            self.requested.emit(Action("highlight"))

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self.scrollbar, event)

    def _column_at(self, event: QMouseEvent) -> tuple[Columns, int] | None:
        if not (self.is_plotted() and self._plot):
            return None
        return self._plot.column_at(*self.data_at(self._plot.axes, self.under(event)))

    def _pair_at(self, event: QMouseEvent) -> int:
        found = self._column_at(event)
        return int(found[0].pair[found[1]]) if found else -1

    def _described(self, result: Comparison, columns: Columns, column: int) -> str:
        pair = int(columns.pair[column])
        if pair >= 0:
            c = None if np.isnan(result.c[pair]) else float(result.c[pair])
            return (
                f"{words.paired_residue(result, pair)} ({result.segments[result.segment_of[pair]].name})\n"
                f"c_i {words.score(c)}, SPS {result.residue_sps[pair]:.3f}; "
                f"DSSP {result.ss_a[pair] or '?'} to {result.ss_b[pair] or '?'}"
            )
        lines = []
        for protein, index in ((result.a, columns.a[column]), (result.b, columns.b[column])):
            what = (
                words.residue(protein, index) if index >= 0 else "unresolved" if index == UNRESOLVED else "no partner"
            )
            lines.append(self.elided(protein.name, f": {what}") + f": {what}")
        return "\n".join(lines)

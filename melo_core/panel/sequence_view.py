"""Along the sequence: the displacement of the whole, above the VSS plot, of which only the lines in sight are drawn."""

import math
from collections.abc import Iterator

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPainter, QWheelEvent
from qtpy.QtWidgets import QApplication, QScrollBar, QWidget

from .. import palette
from ..api import Comparison
from ..base.arrays import Ints
from ..model.names import pair_place
from ..model.ranges import ranges_text
from ..plots import sequence
from ..plots.contrast import ProfilePlot
from ..plots.displacement import DisplacementPlot
from ..plots.drawing import Theme
from ..plots.names import NAME_ROW, name_rows
from ..report import words
from ..report.columns import UNRESOLVED, Columns, alignment_columns
from ..session.commands import Action
from ..session.state import Highlight, Session
from .canvas import NO_PAIRS, Canvas, pen, rectangle, tint
from .map_view import spans
from .widgets import column, row

DISPLACEMENT_HEIGHT = 125  # pixels


class _ResidueCanvas(Canvas):
    """A plot in which a click highlights a residue, and a drag a range."""

    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self._highlight: Highlight | None = None
        self._picked = NO_PAIRS
        self._dragged: list[int] = []

    def follow(self, result: Comparison, highlight: Highlight | None, picked: Ints) -> None:
        if result is not self._result:
            self._result = result
            self.invalidate()
        self._highlight, self._picked = highlight, picked
        self.update()

    def pair_at(self, point: QPointF) -> int:
        """The pair at a point, or -1."""
        raise NotImplementedError

    def boxes(self, pairs: Ints) -> Iterator[QRectF]:
        """Where the visible runs of `pairs` are."""
        raise NotImplementedError

    def pair_position(self, pair: int) -> QPointF | None:
        """Where a pair is in this widget, if it is in sight."""
        return next((box.center() for box in self.boxes(np.array([pair]))), None) if self.is_plotted() else None

    def described(self, result: Comparison, point: QPointF) -> str:
        if (pair := self.pair_at(point)) < 0:
            return ""
        c = "" if np.isnan(result.c[pair]) else f"c_i {result.c[pair]:.2f}, "
        before, after = (sequence.CLASSES.get(letters[pair], "loop") for letters in (result.ss_a, result.ss_b))
        structure = f": {' to '.join(dict.fromkeys([before, after]))}" if c else ""
        return (
            f"{words.paired_residue(result, pair)} ({pair_place(result, pair)}){structure}\n"
            f"{c}SPS {result.residue_sps[pair]:.3f}, moved {result.displacement[pair]:.1f} Å"
        )

    def decorate(self, painter: QPainter) -> None:
        marked = [(self._picked, palette.MARK)]
        if self._dragged:
            marked.append((np.arange(min(self._dragged), max(self._dragged) + 1), palette.HIGHLIGHTS[0]))
        elif highlight := self._highlight:
            marked += zip((highlight.first, highlight.second), highlight.colors, strict=True)
        for pairs, color in marked:
            painter.setPen(pen(color, 1.2))
            painter.setBrush(tint(color, 28))
            for box in self.boxes(pairs):
                painter.drawRect(box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.is_plotted():
            self._dragged = [pair, pair] if (pair := self.pair_at(self.under(event))) >= 0 else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.is_plotted() and self._result:
            self.hovered.emit(self.described(self._result, self.under(event)))
            if self._dragged and (pair := self.pair_at(self.under(event))) >= 0:
                self._dragged[1] = pair
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged = self._dragged, []
        self.update()
        if dragged and self._result:
            text = ranges_text(self._result, np.arange(min(dragged), max(dragged) + 1), "+")
            self.requested.emit(Action("highlight", (text,), {"mark": text} if dragged[0] == dragged[1] else {}))
        elif self._highlight:
            self.requested.emit(Action("highlight"))


class ProfileCanvas(_ResidueCanvas):
    """One whose plot lays all pairs side by side."""

    _plot: DisplacementPlot | ProfilePlot

    def pair_at(self, point: QPointF) -> int:
        frame, axis = self._plot.frame, self._plot.axis
        if not frame.left <= point.x() <= frame.right:
            return -1
        # Of several residues in one pixel, the one whose bar is seen.
        first, last = axis.pairs_under(point.x() + np.array([-0.5, 0.5]))
        if last - first <= 1:
            return int(axis.pairs_under(np.array(point.x())))
        return int(first + axis.result.displacement[first : last + 1].argmax())

    def boxes(self, pairs: Ints) -> Iterator[QRectF]:
        frame, axis = self._plot.frame, self._plot.axis
        for start, stop in spans(pairs):
            yield rectangle(frame._replace(left=axis.pixel(start), right=axis.pixel(stop)))


class DisplacementView(ProfileCanvas):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(DISPLACEMENT_HEIGHT)

    def follow(self, result: Comparison, highlight: Highlight | None, picked: Ints) -> None:
        self.setFixedHeight(DISPLACEMENT_HEIGHT + NAME_ROW * len(name_rows(result)))
        super().follow(result, highlight, picked)

    def plot(self, theme: Theme) -> QImage | None:
        if self._result is None:
            return None
        self._plot = DisplacementPlot(self._result, (self.width(), self.height()), theme, titled=False)
        return self.painted(self._plot)


class SequenceView(_ResidueCanvas):
    def __init__(self) -> None:
        super().__init__()
        self._chains: list[Columns] = []
        self._maximum: float | None = None
        self._wanted: int | None = None  # a pair to bring into sight
        self.setMinimumHeight(120)
        self.scrollbar = QScrollBar(Qt.Orientation.Vertical)
        self.scrollbar.valueChanged.connect(self.invalidate)

    def follow(self, result: Comparison, highlight: Highlight | None, picked: Ints) -> None:
        is_new_highlight = highlight is not self._highlight and highlight is not None
        news = np.setdiff1d(picked, self._picked)
        if result is not self._result:
            self._chains = alignment_columns(result)
            self.scrollbar.setValue(0)
            # Open at the highest c_i, which in a long protein would never be found by scrolling.
            news = result.local_changes[0].indices if result.local_changes else NO_PAIRS
        if is_new_highlight and highlight:
            news = np.array(highlight.marks) if highlight.marks else highlight.first
        if len(news):
            self._wanted = int(news[0])
            self.invalidate()
        super().follow(result, highlight, picked)

    def set_maximum(self, maximum: float | None) -> None:
        if maximum != self._maximum:
            self._maximum = maximum
            self.invalidate()

    def plot(self, theme: Theme) -> QImage | None:
        if (result := self._result) is None:
            return None
        lines = sequence.wrap(self._chains, sequence.columns_that_fit(self.width()))
        maximum = sequence.c_scale(result, self._maximum)
        room = self.height() - sequence.SequencePlot(result, [], maximum, self.width()).height
        tallest = sequence.LINE + NAME_ROW * len(name_rows(result))
        first = self._scroll(lines, max(math.floor(room / tallest), 1))
        shown = lines[first : first + math.ceil(room / sequence.LINE)]
        self._plot = sequence.SequencePlot(result, shown, maximum, self.width(), theme)
        return self.painted(self._plot)

    def _scroll(self, lines: list[sequence.Line], page: int) -> int:
        """Fit the scroll bar to the lines, and return the first in sight."""
        first, pair, self._wanted = self.scrollbar.value(), self._wanted, None
        wanted = first if pair is None else next(number for number, line in enumerate(lines) if pair in line.pairs)
        self.scrollbar.blockSignals(True)
        self.scrollbar.setRange(0, max(len(lines) - page, 0))
        self.scrollbar.setPageStep(page)
        self.scrollbar.setValue(first if first <= wanted < first + page else wanted)
        self.scrollbar.blockSignals(False)
        return self.scrollbar.value()

    def pair_at(self, point: QPointF) -> int:
        found = self._plot.column_at(point.x(), point.y())
        return int(found[0].pair[found[1]]) if found else -1

    def boxes(self, pairs: Ints) -> Iterator[QRectF]:
        return map(rectangle, self._plot.boxes(pairs))

    def described(self, result: Comparison, point: QPointF) -> str:
        found = self._plot.column_at(point.x(), point.y())
        if found is None or self.pair_at(point) >= 0:
            return super().described(result, point)
        lines = []
        for protein, index in ((result.a, found[0].a[found[1]]), (result.b, found[0].b[found[1]])):
            absence = "unresolved" if index == UNRESOLVED else "no partner"
            what = f": {words.residue(protein, index) if index >= 0 else absence}"
            lines.append(self.elided(protein.name, what) + what)
        return "\n".join(lines)

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self.scrollbar, event)


class SequencePage(QWidget):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.displacement, self.sequence = DisplacementView(), SequenceView()
        column(self, self.displacement, row(QWidget(), self.sequence, self.sequence.scrollbar))
        for view in (self.displacement, self.sequence):
            view.requested.connect(self.requested)
            view.hovered.connect(self.hovered)

    def follow(self, session: Session, picked: Ints) -> None:
        if (shown := session.shown) and shown.comparison:
            self.sequence.set_maximum(shown.coloring.maximum if shown.coloring.by == "c" else None)
            for view in (self.displacement, self.sequence):
                view.follow(shown.comparison, session.highlight, picked)

"""The sortable table of segments."""

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from .. import palette
from ..report.ranges import ranges_text
from ..report.words import motion
from ..results import Comparison
from ..segments import Segment
from ..session.viewer import Action
from .text import tooltip

HEADERS = ("Segment", "Size", "Turn °", "Shift Å", "Residues")


class _Cell(QTableWidgetItem):
    """Sorts by a value, not by its text."""

    def __init__(self, text: str, order: float, segment: Segment) -> None:
        super().__init__(text)
        self.order, self.segment = order, segment

    def __lt__(self, other: "_Cell") -> bool:
        return self.order < other.order


class SegmentTable(QTableWidget):
    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__(0, len(HEADERS))
        self.setHorizontalHeaderLabels(HEADERS)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setSectionResizeMode(len(HEADERS) - 1, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.itemClicked.connect(self._highlight)
        self.itemActivated.connect(self._highlight)

    def show_result(self, result: Comparison | None) -> None:
        self.setSortingEnabled(False)
        self.setRowCount(0)
        if result is None:
            return
        self.setRowCount(len(result.segments))
        for row, (segment, color) in enumerate(
            zip(result.segments, palette.segment_colors(result.segments), strict=True)
        ):
            for column, cell in enumerate(_cells(result, segment, row, color)):
                self.setItem(row, column, cell)
        self.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def _highlight(self, cell: _Cell) -> None:
        self.requested.emit(Action("highlight", (cell.segment.name,), {"axis": True} if cell.segment.axis else {}))


def _cells(result: Comparison, segment: Segment, rank: int, color: int) -> list[_Cell]:
    is_core, turn = segment.kind == "core", segment.rotation_deg
    own = f" ({segment.anchor_rotation_deg:.0f})" if segment.anchor else ""
    residues = ranges_text(result, segment.indices, ", ")
    cells = [
        _Cell(segment.name, rank, segment),
        _Cell(str(len(segment.indices)), len(segment.indices), segment),
        _Cell(
            "" if is_core else "flexible" if turn is None else f"{turn:.0f}{own}", -1 if turn is None else turn, segment
        ),
        _Cell("" if is_core else f"{segment.shift:.1f}", segment.shift, segment),
        _Cell(residues, float(segment.indices[0]), segment),
    ]
    swatch = QPixmap(12, 12)
    swatch.fill(QColor(color))
    cells[0].setIcon(QIcon(swatch))
    hinges = f"; hinges at {', '.join(segment.hinges)}" if segment.hinges else ""
    for cell in cells:
        cell.setToolTip(tooltip(residues if is_core else f"{residues} {motion(segment)}{hinges}"))
    for cell in cells[1:-1]:
        cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
    return cells

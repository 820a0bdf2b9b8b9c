"""The panel's views of a result, each on a tab."""

import numpy as np
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QHBoxLayout, QSplitter, QTabWidget, QVBoxLayout, QWidget

from ..arrays import Ints
from ..session.commands import COLORS, HIGHLIGHT, MAP_STYLE, RESULT, SERIES, Controller
from .controls import MapControls
from .map_view import MapView
from .report_view import ReportView
from .segment_table import SegmentTable
from .sequence_view import SequenceView
from .series_view import SeriesView

MAP_TAB, SEQUENCE_TAB, SERIES_TAB, REPORT_TAB = range(4)
HINTS = {
    MAP_TAB: "Click a cell or drag a box to see it in 3D.\nScroll to zoom; right-drag to pan.",
    SEQUENCE_TAB: "Click a residue, or drag along several,\nto see them in 3D.",
    SERIES_TAB: "Click a point to open that structure's comparison.",
    REPORT_TAB: "Click a residue range to see it in 3D.",
}


class ResultTabs(QTabWidget):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.picked: Ints = np.zeros(0, int)
        self.map, self.map_controls, self.segments = MapView(controller), MapControls(controller), SegmentTable()
        self.sequence, self.series, self.report = (
            SequenceView(controller),
            SeriesView(controller),
            ReportView(controller),
        )

        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.map)
        splitter.addWidget(self.segments)
        splitter.setCollapsible(0, False)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([440, 5 * self.segments.verticalHeader().defaultSectionSize() + 4])
        self.addTab(_page(QVBoxLayout(), self.map_controls, splitter), "Shift map")
        self.addTab(_page(QHBoxLayout(), self.sequence, self.sequence.scrollbar), "VSS plot")
        self.addTab(self.series, "States")
        self.addTab(self.report, "Report")

        self.map_controls.whole.clicked.connect(self.map.show_whole)
        for view in (self.map, self.map_controls, self.segments, self.sequence, self.report):
            view.requested.connect(self.requested)
        for canvas in (self.map, self.sequence, self.series):
            canvas.hovered.connect(self.hovered)

    @property
    def hint(self) -> str:
        return HINTS[self.currentIndex()]

    def mark_picked(self, pairs: Ints) -> None:
        if not np.array_equal(pairs, self.picked):
            self.picked = pairs
            self.map.mark_picked(pairs)
            self.sequence.mark_picked(pairs)

    def follow(self, change: str) -> None:
        shown, series = self._controller.shown, self._controller.series
        if change in (RESULT, SERIES):
            tab = self.currentIndex()
            for index, visible in ((MAP_TAB, shown), (SEQUENCE_TAB, shown), (SERIES_TAB, series)):
                self.setTabVisible(index, bool(visible))
            self.setCurrentIndex(tab if self.isTabVisible(tab) and shown else SERIES_TAB if series else MAP_TAB)
            self.report.refresh()
            self.series.invalidate()
        if change == RESULT:
            self.mark_picked(np.zeros(0, int))
            self.segments.show_result(shown.result if shown else None)
        if change in (RESULT, MAP_STYLE):
            self.map_controls.refresh()
            self.map.invalidate()
        if change in (RESULT, COLORS):
            self.sequence.invalidate()
        if change in (HIGHLIGHT, COLORS):
            self.map.update()
            self.sequence.update()


def _page(layout: QVBoxLayout | QHBoxLayout, *widgets: QWidget) -> QWidget:
    page = QWidget()
    layout.setContentsMargins(2, 3, 2, 2)
    layout.setSpacing(2)
    for widget in widgets:
        layout.addWidget(widget)
    page.setLayout(layout)
    return page

"""The sites of a series, each as a table of members against pocket residues; and a simulation's contacts."""

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from ..api import Series
from ..base.arrays import Ints
from ..ensembles.traces import sample
from ..model.ranges import printed
from ..report.members import POCKET_KEY, pocket_rows
from ..session.commands import Action
from ..session.state import Session
from .widgets import Row, Table, button, column, narrow_combo, row, tooltip

MOST_ROWS = 300  # of a long run, evenly spaced
COURSE_STEPS, SHADES = 16, "▁▃▅▇"
CONTACT_HEADINGS = {
    "Contact": "Two residues that touch in only some frames.",
    "From first to last frame": "The higher, the more often they touch.",
    "r": "How closely it goes with the main motion; positive if it forms as that goes on.",
}


class SitesPage(QWidget):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._series: Series | None = None
        self._listed: list[int] = []
        self.picker, self.pocket = narrow_combo(), QTableWidget()
        self.all_button = button("All in 3D", "Show every compound at this site", self._show_all)
        self.whole_button = button("Back", "Show the whole series again", lambda: self.requested.emit(Action("site")))
        column(self, row(QWidget(), self.picker, self.all_button, self.whole_button), self.pocket)
        self.pocket.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.pocket.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.pocket.setToolTip(tooltip(POCKET_KEY))
        self.pocket.horizontalHeader().setMinimumSectionSize(20)
        self.pocket.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 4)
        self.picker.currentIndexChanged.connect(self._fill)
        self.picker.activated.connect(self._show_all)
        self.pocket.cellClicked.connect(self._show_member)
        self.pocket.verticalHeader().sectionClicked.connect(self._show_member)

    def follow(self, session: Session, picked: Ints) -> None:
        named = session.shown
        if not (named and isinstance(named.result, Series)):
            return
        if named.result is not self._series:
            self._series = named.result
            self.picker.clear()
            self.picker.addItems([site.text for site in named.result.sites])
        if named.site:
            self.picker.setCurrentIndex(named.site.number - 1)
        self.whole_button.setEnabled(named.site is not None)

    def _fill(self, index: int) -> None:
        if self._series is None or index < 0:
            return
        site, table = self._series.sites[index], self.pocket
        rows = list(pocket_rows(self._series.frames, site))
        rows = [rows[k] for k in sample(len(rows), MOST_ROWS)]
        self._listed = [member for member, _, _ in rows]
        self.picker.setToolTip(tooltip(site.text))
        table.setRowCount(len(rows))
        table.setColumnCount(len(site.residues))
        names = zip(site.amino_acids, site.residues, strict=True)
        table.setHorizontalHeaderLabels([f"{name}\n{printed(label)}" for name, label in names])
        table.setVerticalHeaderLabels([f"{self._series.frames[member].name}  {what}" for member, what, _ in rows])
        for number, (_, _, marks) in enumerate(rows):
            for place, mark in enumerate(marks):
                cell = QTableWidgetItem(mark)
                cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                table.setItem(number, place, cell)
        table.resizeColumnsToContents()

    def _show_all(self) -> None:
        self.requested.emit(Action("site", (self.picker.currentIndex() + 1,)))

    def _show_member(self, number: int) -> None:
        self.requested.emit(Action("site", (self.picker.currentIndex() + 1,), {"member": self._listed[number] + 1}))


class ContactsPage(Table):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._series: Series | None = None
        self.chosen.connect(self._open_change)

    def follow(self, session: Session, picked: Ints) -> None:
        series = session.shown.result if session.shown else None
        if isinstance(series, Series) and series is not self._series:
            self._series, rows = series, []
            for each in series.contacts:
                closeness = f"{each.correlation:+.2f}", abs(each.correlation)
                rows.append(Row([" – ".join(map(printed, each.residues)), _course(each.present), closeness], each.text))
            self.fill(CONTACT_HEADINGS, rows)

    def _open_change(self, number: int) -> None:
        """The last frame in which the contact is not as it was at first."""
        assert self._series
        present = self._series.contacts[number].present
        last = present.rindex("0" if present[0] == "1" else "1")
        self.requested.emit(Action("frame", (self._series.sampled_frames[last] + 1,)))


def _course(present: str) -> str:
    steps = min(COURSE_STEPS, len(present))
    parts = (present[len(present) * k // steps : len(present) * (k + 1) // steps] for k in range(steps))
    return "".join(SHADES[round((len(SHADES) - 1) * part.count("1") / len(part))] for part in parts)

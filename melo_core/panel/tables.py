"""The lists whose rows highlight in 3D: segments, findings and chemistry. Also the report, whose ranges do."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from qtpy.QtCore import QSize, Qt, QUrl, Signal
from qtpy.QtGui import QColor, QKeyEvent
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QTextBrowser, QWidget

from .. import palette, report
from ..api import Comparison
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..model.ranges import Link, ranges_text
from ..model.terms import TERMS
from ..parts import finding_colors
from ..report.words import counted, motion
from ..segments import Segment
from ..session.commands import Action
from ..session.state import Highlight, NamedResult, Session
from .runner import Runner
from .widgets import Row, Table, column, link_color, narrow_combo, plain_label, swatch, theme_of, tooltip

if TYPE_CHECKING:
    from ..chemistry import ChemistryRow

SEGMENT_HEADINGS = {
    "Part": TERMS["Segment"],
    "Size": "The number of residues.",
    "Turn": f"{TERMS['Turn']} In brackets, the turn within its own chain.",
    "Shift": TERMS["Shift"],
    "Residues": "Named as in the first structure.",
}


class _Kind(NamedTuple):
    title: str
    attribute: str  # of a Comparison
    term: str
    if_empty: str


# By the option of the highlight command.
CHEMISTRY = {
    "contact": _Kind("Contacts gained and lost", "contacts", "Contact", "No contact is gained or lost."),
    "ligand": _Kind("Ligands and their pockets", "ligands", "Pocket", "Neither structure has a ligand here."),
    "side_chain": _Kind("Side chains that turned", "side_chains", "Rotamer", "No side chain changes its rotamer."),
    "interface": _Kind("Interfaces", "interfaces", "Interface", "No two chains or segments touch."),
    "mutation": _Kind("Around each mutation", "mutation_sites", "", "The paired residues are the same."),
}


def row_of(highlight: Highlight | None, kind: str) -> int | None:
    """Which row of a list is highlighted, counted from 0."""
    return highlight.row[1] - 1 if highlight and highlight.row and highlight.row[0] == kind else None


class SegmentTable(Table):
    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self.chosen.connect(self._highlight)

    @staticmethod
    def highlight_of(segment: Segment) -> Action:
        return Action("highlight", (segment.name,), {"axis": True} if segment.axis else {})

    def follow(self, result: Comparison, highlight: Highlight | None) -> None:
        if result is not self._result:
            self._result, colors = result, palette.segment_colors(result.segments)
            self.fill(SEGMENT_HEADINGS, [_segment_row(result, rank, color) for rank, color in enumerate(colors)])
            self.setColumnWidth(len(SEGMENT_HEADINGS) - 1, 0)  # so that it takes just the room that is left
        first = highlight.first if highlight and not len(highlight.second) else ()
        self.mark(next((k for k, each in enumerate(result.segments) if np.array_equal(each.indices, first)), None))

    def _highlight(self, number: int) -> None:
        if self._result:
            self.requested.emit(self.highlight_of(self._result.segments[number]))


def _segment_row(result: Comparison, rank: int, color: int) -> Row:
    segment = result.segments[rank]
    size, turn, residues = len(segment.indices), segment.rotation_deg, ranges_text(result, segment.indices, ", ")
    own = f" ({segment.anchor_rotation_deg:.0f}°)" if segment.anchor else ""
    cells: list[str | tuple[str, float]] = [(segment.name, rank), (str(size), size), "", ""]
    tip = f"{residues}\n{TERMS['Core']}"
    if segment.kind != "core":
        cells[2:] = (
            "flexible" if turn is None else (f"{turn:.0f}°{own}", turn),
            (f"{segment.shift:.1f} Å", segment.shift),
        )
        tip = f"{residues} {motion(segment)}."
        if segment.hinges:
            tip += f"\nHinges at {', '.join(segment.hinges)}."
    return Row([*cells, (residues, float(segment.indices[0]))], tip, color)


class FindingList(QListWidget):
    """Whole sentences; those that have a colour in the picture carry it. Notes follow in grey."""

    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self.setWordWrap(True)
        self.setSpacing(1)
        self.setAlternatingRowColors(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setIconSize(QSize(11, 11))
        self.itemClicked.connect(lambda item: self._highlight() if item.isSelected() else None)

    @property
    def full_height(self) -> int:
        """About the pixels that all findings need."""
        return self.count() * (2 * self.fontMetrics().lineSpacing() + 4) + 6

    def follow(self, result: Comparison, highlight: Highlight | None) -> None:
        if result is not self._result:
            self._result = result
            self.clear()
            colors = finding_colors(result)
            for finding in result.findings:
                item = QListWidgetItem(finding.text, self)
                item.setIcon(swatch(colors.get(finding, palette.GHOST)))
                item.setToolTip(tooltip(TERMS["Finding"] if finding.confident else TERMS["pLDDT"]))
            for note in result.notes:
                item = QListWidgetItem(note, self)
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setForeground(QColor(theme_of(self).muted))
        if (number := row_of(highlight, "finding")) is None:
            self.clearSelection()
        else:
            self.setCurrentRow(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentRow()
        super().keyPressEvent(event)
        if self.currentRow() != before or (before >= 0 and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            event.accept()
            self._highlight()

    def _highlight(self) -> None:
        if self.selectedItems():
            self.requested.emit(Action("highlight", (), {"finding": self.currentRow() + 1}))


class ChemistryPage(QWidget):
    """One list at a time. Areas and rotamers are computed when their list is first chosen, off the GUI thread."""

    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self._highlight: Highlight | None = None
        self._rows: Sequence[ChemistryRow] = ()
        self.kind, self.runner, self.table = narrow_combo(), Runner(), Table()
        self.caption, self.sentence = plain_label(wraps=True), plain_label(wraps=True)
        for name, kind in CHEMISTRY.items():
            self.kind.addItem(kind.title, name)
            self.kind.setItemData(self.kind.count() - 1, tooltip(TERMS.get(kind.term, "")), Qt.ItemDataRole.ToolTipRole)
        font = self.table.font()
        font.setPixelSize(self.fontInfo().pixelSize() - 1)
        self.table.setFont(font)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        column(self, self.kind, self.caption, self.runner, self.table, self.sentence)
        self.layout().setContentsMargins(3, 3, 3, 0)
        self.kind.activated.connect(self._load)
        self.runner.cancel_button.clicked.connect(lambda: self.caption.setText("Cancelled; choose a list to go on."))
        self.table.chosen.connect(lambda row: self.requested.emit(Action("highlight", (), {self._name: row + 1})))

    @property
    def _name(self) -> str:
        return self.kind.currentData()

    def follow(self, session: Session, picked: Ints) -> None:
        if not (session.shown and (result := session.shown.comparison)):
            return
        highlight, is_new = session.highlight, result is not self._result
        typed = self.kind.findData(highlight.row[0]) if highlight and highlight.row else -1
        is_other_list = highlight is not self._highlight and typed not in (-1, self.kind.currentIndex())
        self._result, self._highlight = result, highlight
        if is_other_list:
            self.kind.setCurrentIndex(typed)
        if is_new or is_other_list:
            self._load()
        self._mark()

    def _load(self) -> None:
        result, attribute = self._result, CHEMISTRY[self._name].attribute
        self._show_rows((), "")
        self.runner.start(lambda: getattr(result, attribute), self._loaded)

    def _loaded(self, outcome: Future[Any]) -> None:
        assert self._result
        try:
            rows = outcome.result()
        except MeloError as error:
            self.caption.setText(str(error))
            return
        names = f"a is {self._result.name_a} and b is {self._result.name_b}"
        found = f"{counted(len(rows), 'row')}, the most telling first; {names}."
        notes = self._result.chemistry_notes
        if self._result.unrelated and not rows:
            found = "Not compared, since the folds are unrelated."
        elif not rows:  # where atoms are missing, that is the reason
            found = "Nothing to list." if notes else CHEMISTRY[self._name].if_empty
        self._show_rows(rows, " ".join([found, *notes]))

    def _show_rows(self, rows: Sequence["ChemistryRow"], caption: str) -> None:
        self._rows = rows
        headings = dict.fromkeys(rows[0].COLUMNS if rows else (), "Click to sort")
        cells = [Row([(str(rank), rank), *map(_cell, row.cells())], row.text) for rank, row in enumerate(rows, start=1)]
        self.table.fill({"#": "Its rank, and its number for the highlight command"} | headings, cells)
        self.table.setHeaderHidden(not rows)
        if "Kind" in headings:  # in a narrow dock the numbers matter more
            self.table.header().moveSection(list(headings).index("Kind") + 1, len(headings))
        self.caption.setText(caption)
        self._mark()

    def _mark(self) -> None:
        number = row_of(self._highlight, self._name) if self._rows else None
        self.table.mark(number)
        self.sentence.setText("" if number is None else self._rows[number].text)
        self.sentence.setVisible(number is not None)


def _cell(value: str | float | None) -> str | tuple[str, float]:
    if value is None or isinstance(value, str):
        return value or "–"
    return f"{value:.{0 if isinstance(value, int) or value >= 100 else 1}f}", value


class ReportPage(QWidget):
    """The full report, written off the GUI thread since it needs areas."""

    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._named: NamedResult | None = None
        self._links: list[Link] = []
        self.runner, self.text = Runner(), QTextBrowser()
        self.text.setOpenLinks(False)
        self.text.anchorClicked.connect(self._highlight)
        self.runner.cancel_button.clicked.connect(lambda: setattr(self, "_named", None))  # to try again when reopened
        column(self, self.runner, self.text)

    def follow(self, session: Session, picked: Ints) -> None:
        old, self._named = self._named, session.shown
        if (new := session.shown) and not (old and old.result is new.result and old.comparison is new.comparison):
            self.text.clear()
            self.runner.start(lambda: _reports(new), self._show)

    def _show(self, outcome: Future[Any]) -> None:
        self._links = []
        self.text.document().setDefaultStyleSheet(f"a {{color: {link_color(self)}}}")
        try:
            self.text.setHtml("<hr>".join(report.as_html(each, self._address) for each in outcome.result()))
        except MeloError as error:
            self.text.setPlainText(str(error))

    def _address(self, link: Link) -> str:
        self._links.append(link)
        return f"range:{len(self._links) - 1}"

    def _highlight(self, url: QUrl) -> None:
        if self._named and (result := self._named.comparison):
            link = self._links[int(url.path())]
            of_places = Action("highlight", (ranges_text(result, link.pairs, "+"),))
            self.requested.emit(Action("highlight", (), dict([link.row])) if link.row else of_places)


def _reports(named: NamedResult) -> list[report.Report]:
    """That of the pair on show comes first."""
    if named.comparison and named.has_open_member:
        return [named.comparison.report(), named.result.report()]
    return [named.result.report()]

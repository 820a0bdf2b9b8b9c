"""A contrast: shift and flexibility along the sequence, its lists, and the values behind the chosen finding."""

from collections.abc import Sequence

from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QImage, QPainter
from qtpy.QtWidgets import QSplitter, QTabWidget

from ..api import Comparison, Contrast
from ..base.arrays import Ints
from ..model.contrast import Share
from ..model.ranges import ranges_text
from ..model.terms import TERMS
from ..plots.contrast import DISTRIBUTION_HEIGHT, ProfilePlot, distribution
from ..plots.drawing import Theme
from ..report import words
from ..session.commands import Action
from ..session.state import Session
from .canvas import Canvas
from .sequence_view import ProfileCanvas
from .tables import FindingList, row_of
from .widgets import Row, Table


class ProfileView(ProfileCanvas):
    contrast: Contrast | None = None

    def plot(self, theme: Theme) -> QImage | None:
        if self.contrast is None:
            return None
        self._plot = ProfilePlot(self.contrast, self.contrast.pair, (self.width(), self.height()), theme)
        return self.painted(self._plot)

    def described(self, result: Comparison, point: QPointF) -> str:
        pair = self.pair_at(point)
        row = next((each for each in self.contrast.residues if each.pair == pair), None) if self.contrast else None
        if row is None:
            return ""
        shift = f"shift {row.shift:.2f} Å, {'supported' if row.supported else 'not supported'}"
        return f"{words.paired_residue(result, pair)}: {shift}"


class DistributionView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Contrast, int] | None = None
        self.setFixedHeight(DISTRIBUTION_HEIGHT)

    def follow(self, result: Contrast, number: int) -> None:
        """Show a finding, counted from 1."""
        self._shown = result, number
        self.setVisible(bool(result.findings))
        self.invalidate()

    def plot(self, theme: Theme) -> QImage | None:
        if not (self._shown and self._shown[0].findings):
            return None
        return self.painted(distribution(*self._shown, self.width(), theme))

    def decorate(self, painter: QPainter) -> None:
        """It has no highlights."""


class ShareTable(Table):
    requested = Signal(object)  # an Action

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading, self._places = heading, list[str]()
        self.chosen.connect(lambda row: self.requested.emit(Action("highlight", (self._places[row],))))

    def follow(self, result: Contrast, shares: Sequence[Share]) -> None:
        shares = [each for each in shares if each.differs]
        self._places = [ranges_text(result.pair, result.pairs_of(each), "+") for each in shares]
        # A space keeps a group's name apart from the other headings.
        of_groups = {f"{name} ": f"The share of {name} that has it." for name in result.names}
        headings = {self._heading: "The supported differences come first.", **of_groups, "P": TERMS["P"]}
        self.fill(headings, list(map(_row, shares)))


def _row(share: Share) -> Row:
    percentages = [(f"{each:.0%}", each) for each in (share.first, share.second)]
    return Row([f"{share.residue} – {share.what}", *percentages, words.support(share.p, share.supported)])


class GroupsPage(QSplitter):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.profile, self.distribution, self.lists = ProfileView(), DistributionView(), QTabWidget()
        self.findings, self.contacts, self.rotamers = FindingList(), ShareTable("Contact"), ShareTable("Rotamer")
        self.lists.setDocumentMode(True)
        for title, view in (("Findings", self.findings), ("Contacts", self.contacts), ("Rotamers", self.rotamers)):
            self.lists.addTab(view, title)
            view.requested.connect(self.requested)
        for widget in (self.profile, self.lists, self.distribution):
            self.addWidget(widget)
        self.setChildrenCollapsible(False)
        self.setSizes([5000, 4000, DISTRIBUTION_HEIGHT])
        self.profile.requested.connect(self.requested)
        self.profile.hovered.connect(self.hovered)

    def follow(self, session: Session, picked: Ints) -> None:
        result, highlight = session.shown.result if session.shown else None, session.highlight
        if not isinstance(result, Contrast):
            return
        if result is not self.profile.contrast:
            self.profile.contrast = result
            self.contacts.follow(result, result.contacts)
            self.rotamers.follow(result, result.side_chains)
        self.profile.follow(result.pair, highlight, picked)
        self.findings.follow(result.pair, highlight)
        self.distribution.follow(result, (row_of(highlight, "finding") or 0) + 1)

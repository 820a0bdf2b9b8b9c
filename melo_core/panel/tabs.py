"""The views of a result, each on a tab. A tab is built, and brought up to date, only when it is in sight."""

from collections.abc import Callable
from typing import Any, NamedTuple

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QTabWidget, QWidget

from ..api import Contrast, Series
from ..base.arrays import Ints
from ..model.terms import TERMS
from ..report.members import POCKET_KEY
from ..session.state import NamedResult, Session
from .canvas import NO_PAIRS
from .groups_view import GroupsPage
from .map_view import MapPage
from .region_table import RegionTable
from .runner import Runner
from .sequence_view import SequencePage
from .sites_view import ContactsPage, SitesPage
from .tables import ChemistryPage, ReportPage
from .widgets import column, tooltip

WHOLE_SERIES = ("states", "sites", "contacts")  # the tabs that show all members, even while one is open


class _Tab(NamedTuple):
    title: str
    page: Callable[[], Any]
    is_offered: Callable[[NamedResult], bool]
    tip: str
    hint: str


def _states_page() -> QWidget:
    from .states_view import StatesPage  # matplotlib is slow to load

    return StatesPage()


def _has_pair(named: NamedResult) -> bool:
    return named.comparison is not None


def _has_plain_pair(named: NamedResult) -> bool:
    """What only the two representatives of a contrast do is no result of it."""
    return named.comparison is not None and not named.comparison.groups


def _has_named_parts(named: NamedResult) -> bool:
    return bool(_has_plain_pair(named) and named.comparison and (named.comparison.regions or named.comparison.symmetry))


TABS = {
    "states": _Tab(
        "States",
        _states_page,
        lambda named: isinstance(named.result, Series),  # it is that kind's own plot
        TERMS["State"],
        "Click a point or a row to open that structure's comparison with the reference.",
    ),
    "sites": _Tab(
        "Sites",
        SitesPage,
        lambda named: bool(named.clustered and named.clustered.sites),
        TERMS["Site"],
        f"Click a row to see that compound in its pocket. {POCKET_KEY}",
    ),
    "contacts": _Tab(
        "Contacts",
        ContactsPage,
        lambda named: isinstance(named.result, Series) and bool(named.result.sampled_frames),
        "The contacts that come and go, with those first that go with the main motion.",
        "Click a row to open a frame in which it has changed.",
    ),
    "groups": _Tab(
        "Groups",
        GroupsPage,
        lambda named: isinstance(named.result, Contrast),
        TERMS["Contrast"],
        "Click a finding to see it in 3D, with a point for each structure or run.",
    ),
    "map": _Tab(
        "Map",
        MapPage,
        _has_pair,
        TERMS["Heatmap"],
        "Click a cell or drag a box to see it in 3D.\nScroll to zoom; right-drag to pan.",
    ),
    "sequence": _Tab(
        "Sequence",
        SequencePage,
        _has_plain_pair,
        f"Displacement: {TERMS['Displacement']}\nc_i: {TERMS['c_i']}",
        "Click a residue, or drag along several, to see them in 3D.",
    ),
    "regions": _Tab(
        "Regions",
        RegionTable,
        _has_named_parts,
        "Your regions, a family's states and landmarks, and the subunits of a symmetric complex.",
        "Click a row to see it in 3D, or rest the mouse on it to read how it moved.",
    ),
    "chemistry": _Tab(
        "Chemistry",
        ChemistryPage,
        _has_plain_pair,
        "Ligands, contacts, side chains and interfaces that differ.",
        "Click a row, or step with the arrow keys, to see it in 3D. Click a heading to sort.",
    ),
    "report": _Tab("Report", ReportPage, lambda named: True, "Everything in words.", "Click a range to see it in 3D."),
}


class ResultTabs(QTabWidget):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._session, self._pages = Session(), dict[str, Any]()
        self._frame: int | None = None
        self.picked = NO_PAIRS
        self.setUsesScrollButtons(True)
        for index, tab in enumerate(TABS.values()):
            self.addTab(column(QWidget()), tab.title)
            self.setTabToolTip(index, tooltip(tab.tip))
        self.currentChanged.connect(self._update_page)

    @property
    def current(self) -> str:
        """The key in `TABS` of the tab in sight."""
        return list(TABS)[self.currentIndex()]

    @property
    def map(self) -> Any:
        return self.page("map").map

    def open(self, name: str) -> Any:
        """Bring a tab into sight, and return its page."""
        self.setCurrentIndex(list(TABS).index(name))
        return self.page(name)

    def page(self, name: str) -> Any:
        if name not in self._pages:
            page = self._pages[name] = TABS[name].page()
            page.requested.connect(self.requested)
            page.hovered.connect(self.hovered)
            self.widget(list(TABS).index(name)).layout().addWidget(page)
        return self._pages[name]

    def follow(self, session: Session) -> None:
        old, self._session = self._session.shown, session
        if (named := session.shown) is None:
            self.stop_work()
            return
        if not old or old.comparison is not named.comparison:
            self.picked = NO_PAIRS
        # The tab stays from one result to the next of its kind, so that they can be compared.
        offered = _offered(named)
        is_like = old and (old.result is named.result or _offered(old) == offered) and self.current in offered
        wanted = self.current if is_like else offered[0]
        self.blockSignals(True)
        for index, name in enumerate(TABS):
            if self.isTabVisible(index) != (name in offered):
                self.setTabVisible(index, name in offered)
        self.setCurrentIndex(list(TABS).index(wanted))
        self.blockSignals(False)
        self._frame = None
        self._update_page()

    def mark(self, picked: Ints, frame: int | None) -> None:
        """Show what is selected in the viewer, and the member of a series that it is at."""
        if picked.tolist() != self.picked.tolist():
            self.picked = picked
            self._update_page()
        if frame != self._frame and self.current == "states":
            self._frame = frame
            self.page("states").mark_frame(frame)

    def stop_work(self) -> None:
        for runner in self.findChildren(Runner):
            runner.cancel()

    def _update_page(self) -> None:
        if self._session.shown:
            self.page(self.current).follow(self._session, self.picked)


def _offered(named: NamedResult) -> list[str]:
    return [name for name, tab in TABS.items() if tab.is_offered(named)]

"""The panel: which result is shown, its headline and scores, its views, and the controls."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from qtpy.QtCore import QEvent, QSize, Qt, QTimer, Signal
from qtpy.QtWidgets import QPushButton, QWidget

from ..base.errors import MeloError
from ..session.commands import Action
from ..session.controller import Controller
from ..session.job import Job
from ..session.state import Session
from ..session.viewer import Entry
from .compare_form import CompareForm
from .controls import ResultBar, SceneControls
from .runner import Runner
from .summary import Summary
from .tabs import TABS, WHOLE_SERIES, ResultTabs
from .widgets import column, plain_label, theme_of

WIDTH, HEIGHT = 430, 860  # pixels
SHORT_HEIGHT = 660  # pixels; ChimeraX leaves 560 on a laptop's screen
POLL_MS, SLOWEST_POLL_MS = 200, 2000
POLL_SHARE = 0.1  # of the time, so that polling a huge scene does not slow the viewer
LONG_COMMANDS = ("compare", "contrast", "states", "frame", "morph", "save")
WELCOME = (
    "Pick two structures and press Compare. The first moves onto the second.\n\n"
    "To find the states of an ensemble, pick all states or all structures as the first.\n\n"
    "To test what differs between two conditions, press Groups and tick the members of each."
)


class Panel(QWidget):
    """Shows the controller's session. It changes nothing itself: each control asks for a logged command."""

    _changed = Signal()  # carries the news from any thread to the GUI's

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._controller, self._viewer = controller, controller.viewer
        self._session, self._running = Session(), ""
        self.form, self.bar, self.summary = CompareForm(controller), ResultBar(), Summary()
        self.runner, self.tabs, self.controls = Runner(), ResultTabs(), SceneControls()
        self.first, self.second, self.compare_button = self.form.first, self.form.second, self.form.compare_button
        self.new_button, self.score = self.bar.new_button, self.summary.score
        self.message, self.status, self._welcome = (plain_label(wraps=True) for _ in range(3))
        self.example_button = QPushButton("Try an example: adenylate kinase")
        self._lay_out()

        self.example_button.clicked.connect(lambda: self._request(Action("demo")))
        self.form.submitted.connect(self.compare_picked)
        self.new_button.toggled.connect(self._show_form)
        for source in (self.bar, self.summary, self.tabs, self.controls):
            source.requested.connect(self._request)
        self.tabs.hovered.connect(self._show_status)
        self.tabs.currentChanged.connect(self._show_summary)
        self._changed.connect(self._follow)
        self._listener = lambda old, new: self._changed.emit()
        controller.listeners.append(self._listener)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, HEIGHT)

    def detach(self) -> None:
        """Call before the host destroys the panel."""
        self.runner.cancel()
        self.tabs.stop_work()
        self._timer.stop()
        if self._listener in self._controller.listeners:
            self._controller.listeners.remove(self._listener)

    def compare_picked(self) -> None:
        """Compare what the pickers show, as the Compare button does."""
        self.form.offer_entries()
        with self._errors_shown():
            self._request(self.form.action())

    def compare_entries(self, first: Entry, second: Entry) -> None:
        """Compare two whole objects, whatever the pickers showed."""
        self._request(Action("compare", (first.selection, second.selection)))

    def resizeEvent(self, event: QEvent) -> None:
        self._show_status("")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            QTimer.singleShot(0, self._show_summary)  # once the children have the new colours

    def _lay_out(self) -> None:
        self._welcome.setText(WELCOME)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._results = column(QWidget(), self.summary, self.tabs, self.status, self.controls)
        self._results.layout().setStretchFactor(self.tabs, 1)
        # Progress and messages come last, so that nothing moves under the mouse when they appear.
        column(
            self,
            self.form,
            self._welcome,
            self.example_button,
            self.bar,
            self._results,
            self.runner,
            self.message,
            None,
        )
        self.layout().setStretchFactor(self._results, 1)
        self.layout().setContentsMargins(5, 4, 5, 4)

    def _follow(self) -> None:
        old, session = self._session.shown, self._controller.session
        self._session, named = session, session.shown
        self.message.hide()
        self.bar.follow(session)
        self.tabs.follow(session)
        self.controls.follow(session, self._controller.legend)
        for widget in (self.bar, self._results):
            widget.setVisible(named is not None)
        for widget in (self._welcome, self.example_button):
            widget.setVisible(named is None)
        if not (old and named and old.result is named.result and old.comparison is named.comparison):
            self.new_button.setChecked(False)
            self._show_form()
            self._show_summary()
        if named and named.clustered:
            self.tabs.mark(self.tabs.picked, self._controller.current_frame())

    def _show_form(self) -> None:
        named = self._session.shown
        is_wanted = named is None or self.new_button.isChecked()
        if is_wanted:
            self.form.offer_entries()
            for picker, loaded in ((self.first, named.a), (self.second, named.b)) if named else ():
                picker.choose(self._controller.name_of(loaded.handle) if loaded else None)
        self.form.setVisible(is_wanted)

    def _show_summary(self) -> None:
        if named := self._session.shown:
            self.summary.show_result(named, as_whole=self.tabs.current in WHOLE_SERIES)
            self._show_status("")

    def _show_status(self, hovered: str) -> None:
        """What lies under the mouse; otherwise the open member of a series, or how to use the tab."""
        named, tab, text = self._session.shown, self.tabs.current, hovered
        if not text and tab == "states" and named and named.comparison:
            text = f"{named.comparison.name_a} → {named.comparison.name_b}: {named.comparison.headline}"
        has_hint = tab in WHOLE_SERIES or (named and named.comparison)
        self.status.setText(text or (TABS[tab].hint if has_hint else ""))
        if (style := "" if text else f"color: {theme_of(self).muted}") != self.status.styleSheet():
            self.status.setStyleSheet(style)
        # A short panel lends the controls' room to this text, but only while the mouse is on a plot.
        is_short = self.height() < SHORT_HEIGHT
        lines = 2 * self.status.fontMetrics().lineSpacing() + 2
        self.status.setFixedHeight(self.controls.sizeHint().height() if is_short else lines)
        self.controls.setVisible(not (is_short and hovered))
        self.status.setVisible(bool(hovered) or not is_short)

    def _tell_of_file(self, action: Action) -> None:
        if action.command == "save":
            self._tell(f"Saved. Open report.html in {action.arguments[0]}")
        elif file := action.options.get("file"):
            self._tell(f"Saved {file}")

    def _tell(self, text: str, is_error: bool = False) -> None:
        self.message.setStyleSheet(f"color: {theme_of(self).alert}" if is_error else "")
        self.message.setText(text)
        self.message.show()

    def _poll(self) -> None:
        if not self.isVisible():
            return
        start = time.perf_counter()
        self._controller.refresh()
        if self.form.isVisible():
            self.form.offer_entries()
        if self._session.shown:
            self.tabs.mark(self._controller.picked_pairs(), self._controller.current_frame())
        spent_ms = 1000 * (time.perf_counter() - start)
        self._timer.setInterval(round(min(max(spent_ms / POLL_SHARE, POLL_MS), SLOWEST_POLL_MS)))

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        self.message.hide()
        try:
            yield
        except MeloError as error:
            self.controls.follow(self._session, self._controller.legend)  # takes back what was chosen in vain
            self.bar.follow(self._session)
            self._tell(str(error), is_error=True)

    def _request(self, action: Action) -> None:
        with self._errors_shown():
            if action.command not in LONG_COMMANDS and "fit" not in action.options:
                self._viewer.run(action)
                self._tell_of_file(action)
            elif self.runner.is_busy and not action.command == self._running == "frame":
                raise MeloError("MELO is still at work; wait for it, or cancel it.")
            else:
                self._start(self._controller.start(action), action, is_logged=False)

    def _start(self, job: Job[Any], action: Action, is_logged: bool) -> None:
        def finish(outcome: Future[Any]) -> None:
            with self._errors_shown():
                value = outcome.result()
                if not is_logged:
                    self._viewer.log(action)
                if isinstance(further := job.present(value), Job):
                    self._start(further, action, is_logged=True)
                else:
                    self.form.clear_name()
                    self._tell_of_file(action)

        self._running = action.command
        self.runner.start(job.work, finish)

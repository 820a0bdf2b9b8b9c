"""The panel: pickers on top, the headline, and the views of the result."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from qtpy.QtCore import QSize, Qt, QTimer, Signal
from qtpy.QtWidgets import QFileDialog, QGridLayout, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from ..errors import MeloError
from ..options import Options
from ..report import series_report, words
from ..session import series_commands
from ..session.commands import RESULT, SERIES, Controller
from ..session.job import Job
from ..session.viewer import Action, Entry, Source
from .canvas import theme_of
from .controls import ColorControls
from .pickers import StructurePicker
from .runner import Runner
from .tabs import ResultTabs
from .text import plain_label

WIDTH, HEIGHT = 430, 860  # pixels
POLL_MS, SLOWEST_POLL_MS = 200, 2000
POLL_SHARE = 0.1  # of the time, so that polling a huge scene does not slow the viewer
WELCOME = "Pick two structures and press Compare. The first moves onto the second."


class Panel(QWidget):
    """Shows the controller's state. Everything that it changes goes through a logged command."""

    _changed = Signal(str)  # carries changes from any thread to the GUI's

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._controller, self._viewer = controller, controller.viewer
        self._entries: list[Entry] | None = None
        self.first, self.second = StructurePicker(offers_all_states=True), StructurePicker(offers_all_states=False)
        self.compare_button, self.save_button, self.reset_button = map(QPushButton, ("Compare", "Save…", "Reset"))
        self.runner, self.colors, self.tabs = Runner(), ColorControls(controller), ResultTabs(controller)
        self.score, self.verdict = plain_label(), plain_label(wraps=True)
        self.error, self.status = plain_label(wraps=True), plain_label()
        self._results = QWidget()
        self._lay_out()

        self.compare_button.clicked.connect(self.compare_picked)
        self.save_button.clicked.connect(self._save)
        self.reset_button.clicked.connect(lambda: self._run(Action("reset")))
        self.colors.requested.connect(self._run)
        self.tabs.requested.connect(self._run)
        self.tabs.hovered.connect(self._show_status)
        self.tabs.currentChanged.connect(lambda: self._show_status(""))
        self.tabs.series.frame_chosen.connect(self._open_frame)
        self._changed.connect(self._follow)
        self._listener = self._changed.emit
        controller.listeners.append(self._listener)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)
        self._follow(RESULT)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, HEIGHT)

    def detach(self) -> None:
        """Call before the host destroys the panel."""
        self.runner.cancel()
        self._timer.stop()
        if self._listener in self._controller.listeners:
            self._controller.listeners.remove(self._listener)

    def compare_picked(self) -> None:
        """Compare what the pickers show, as the Compare button does."""
        self._offer_entries()
        mobile, target = self.first.source(self._viewer), self.second.source(self._viewer)
        if not (mobile and target):
            return
        states = {key: source.state for key, source in (("state1", mobile), ("state2", target)) if source.state}
        selections = (mobile.selection, target.selection)
        if self.first.wants_all_states:
            action = Action("states", selections, {"state": target.state} if target.state else {})
            self._start(action, lambda: series_commands.states(self._controller, mobile.selection, target, Options()))
        else:
            self._start(Action("compare", selections, states), lambda: self._comparison(mobile, target))

    def compare_entries(self, first: Entry, second: Entry) -> None:
        """Compare two whole objects, whatever the pickers showed."""
        self._offer_entries()
        for picker, entry in ((self.first, first), (self.second, second)):
            picker.choose(entry.name, set(), 1)
        self.compare_picked()

    def _comparison(self, mobile: Source, target: Source) -> Job[Any]:
        if mobile == target:
            raise MeloError("Both pickers show the same structure; choose another structure, chain or state.")
        return self._controller.compare(mobile, target, Options())

    def _lay_out(self) -> None:
        pickers = QGridLayout()
        for row, (text, picker) in enumerate((("From", self.first), ("To", self.second))):
            pickers.addWidget(QLabel(text), row, 0)
            pickers.addWidget(picker, row, 1)
        pickers.addWidget(self.compare_button, 0, 2)
        pickers.addWidget(self.reset_button, 1, 2)
        pickers.setColumnStretch(1, 1)
        self.reset_button.setToolTip("Give the structures their own colours back")
        self.save_button.setToolTip("Write the figures, tables and annotated structures to a folder")

        font = self.score.font()
        font.setBold(True)
        self.score.setFont(font)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setFixedHeight(2 * self.status.fontMetrics().lineSpacing() + 2)
        actions = QHBoxLayout()
        actions.addWidget(self.colors, 1)
        actions.addWidget(self.save_button)
        results = QVBoxLayout(self._results)
        results.setContentsMargins(0, 0, 0, 0)
        results.addLayout(actions)
        results.addWidget(self.tabs, 1)
        results.addWidget(self.status)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(5, 4, 5, 2)
        layout.addLayout(pickers)
        for widget in (self.runner, self.error, self.score, self.verdict):
            layout.addWidget(widget)
        layout.addWidget(self._results, 1000)
        layout.addStretch(1)
        for box in (pickers, results, layout):
            box.setSpacing(4)
        self.error.hide()

    def _follow(self, change: str) -> None:
        self.error.hide()
        self.tabs.follow(change)
        self.colors.refresh()
        if change in (RESULT, SERIES):
            self._show_headline()
            self._show_status("")
        if change == RESULT:
            self._offer_entries()
            self._show_sources()

    def _show_headline(self) -> None:
        shown, series = self._controller.shown, self._controller.series
        if shown:
            result = shown.result
            score = "MELO-score {}    VSS {}    SPS {}".format(*map(words.score, (result.melo, result.vss, result.sps)))
            verdict = words.verdict(result)
            verdict = f"{verdict[0].upper()}{verdict[1:]}."
        elif series:
            report = series_report(series.series)
            score, verdict = report.title.removeprefix("MELO: "), report.headline
        else:
            score, verdict = "", WELCOME
        self.score.setText(score)
        self.score.setVisible(bool(score))
        self.verdict.setText(verdict)
        self._results.setVisible(bool(shown or series))

    def _show_sources(self) -> None:
        if (shown := self._controller.shown) and not self.first.wants_all_states:
            for picker, placed in ((self.first, shown.a), (self.second, shown.b)):
                protein = placed.protein
                chains = {protein.keys[chain.residues[0]].chain for chain in protein.selected_chains}
                picker.choose(self._viewer.name_of(placed.handle), chains, placed.state)

    def _show_status(self, text: str) -> None:
        self.status.setText(text or self.tabs.hint)
        font = self.status.font()
        font.setItalic(not text)
        self.status.setFont(font)

    def _poll(self) -> None:
        if not self.isVisible():
            return
        start = time.perf_counter()
        self._controller.forget_deleted()
        self._offer_entries()
        if shown := self._controller.shown:
            self.tabs.mark_picked(shown.pairs(self._viewer.picked()))
        spent_ms = 1000 * (time.perf_counter() - start)
        self._timer.setInterval(round(min(max(spent_ms / POLL_SHARE, POLL_MS), SLOWEST_POLL_MS)))

    def _offer_entries(self) -> None:
        entries = self._viewer.entries()
        if entries != self._entries:
            self._entries = entries
            self.first.offer(entries, default=0)
            self.second.offer(entries, default=1)
            self.compare_button.setEnabled(bool(entries))
            self._show_sources()

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        self.error.hide()
        try:
            yield
        except MeloError as error:
            self.error.setStyleSheet(f"color: {theme_of(self).alert}")
            self.error.setText(str(error))
            self.error.show()

    def _run(self, action: Action) -> None:
        with self._errors_shown():
            self._viewer.run(action)

    def _start(self, action: Action, prepare: Callable[[], Job[Any]]) -> None:
        def finish(outcome: Future[Any]) -> None:
            with self._errors_shown():
                value = outcome.result()
                self._viewer.log(action)
                job.present(value)

        with self._errors_shown():
            job = prepare()
            self.runner.start(job.work, finish)

    def _open_frame(self, number: int) -> None:
        self._start(Action("frame", (str(number),)), lambda: series_commands.frame(self._controller, number))

    def _save(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder for MELO's figures and tables"):
            self._start(Action("save", (folder,)), lambda: self._controller.save(folder))

"""Runs a job's work off the GUI thread, with a progress bar and a Cancel button."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QWidget

from ..base import progress
from ..session.job import relay

POLL_MS = 5
PATIENCE_S = 0.25  # work that ends sooner shows no progress bar, which would only flicker


def _settle(outcome: Future[Any], function: Callable[[], Any]) -> None:
    try:
        outcome.set_result(function())
    except Exception as error:  # raised again on the thread that waits for it
        outcome.set_exception(error)


@dataclass(eq=False)
class _Run:
    outcome: Future[Any]
    when_done: Callable[[Future[Any]], None]
    text: str = "Working"
    done: float = 0.0
    cancelled: bool = False
    started: float = field(default_factory=time.monotonic)
    gui_call: tuple[Future[Any], Callable[[], Any]] | None = None  # what the worker wants done on the GUI thread

    def work(self, work: Callable[[], Any]) -> None:
        relay.set(self._call_on_gui_thread)
        with progress.reported_to(self._hear):
            _settle(self.outcome, work)

    def _hear(self, text: str, done: float | None) -> None:
        if self.cancelled:
            raise progress.Cancelled
        self.text, self.done = text, max(self.done, done or 0.0)

    def _call_on_gui_thread(self, function: Callable[[], Any]) -> Any:
        answer: Future[Any] = Future()
        self.gui_call = answer, function
        while not wait([answer], timeout=0.05).done:
            self._hear(self.text, None)
        return answer.result()


class Runner(QWidget):
    """The worker never touches Qt: a timer looks at it, so closing the panel under it is harmless."""

    def __init__(self) -> None:
        super().__init__()
        self._run: _Run | None = None
        self.bar, self.cancel_button = QProgressBar(), QPushButton("Cancel")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar)
        layout.addWidget(self.cancel_button)
        self.cancel_button.clicked.connect(self.cancel)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self.hide()

    @property
    def is_busy(self) -> bool:
        return self._run is not None

    def start(self, work: Callable[[], Any], when_done: Callable[[Future[Any]], None]) -> None:
        """Start `work`, in place of any that is still running."""
        self.cancel()
        self._run = _Run(Future(), when_done)
        self._timer.start(POLL_MS)
        threading.Thread(target=self._run.work, args=(work,), daemon=True).start()

    def cancel(self) -> None:
        """The work stops at its next step, and its outcome is dropped."""
        if self._run:
            self._run.cancelled = True
        self._run = None
        self._timer.stop()
        self.hide()

    def _poll(self) -> None:
        if (run := self._run) is None:
            return
        self.setVisible(time.monotonic() - run.started > PATIENCE_S)
        self.bar.setFormat(run.text.replace("%", "％"))
        self.bar.setValue(round(100 * run.done))
        if call := run.gui_call:
            run.gui_call = None
            _settle(*call)
        if run.outcome.done():
            self.cancel()
            run.when_done(run.outcome)

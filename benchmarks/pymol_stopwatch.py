"""Runs inside PyMOL, on its GUI thread: times commands and clicks up to the painted result."""

import time
from collections.abc import Callable
from typing import Any

from pymol import cmd, gui
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from .timing import forget_alignments


def load(*paths: str) -> None:
    """Start from fresh objects, which are already on the screen."""
    cmd.delete("all")
    for path in paths:
        cmd.load(path)
    cmd.zoom()
    forget_alignments()
    _draw_view()
    QApplication.processEvents()


def melo(first: str, second: str) -> dict[str, float]:
    return _timed(lambda: cmd.melo(first, second), with_panel=True)


def cealign(first: str, second: str) -> dict[str, float]:
    return _timed(lambda: cmd.cealign(second, first), with_panel=False)


def click(row: int, column: int) -> dict[str, float]:
    heatmap, controller = _panel().tabs.map, cmd._pymol._melo_instance.controller
    point, before = heatmap.cell_position(row, column).toPoint(), controller.highlighted
    times = _timed(lambda: QTest.mouseClick(heatmap, Qt.MouseButton.LeftButton, pos=point), with_panel=True)
    if controller.highlighted in (None, before):
        raise RuntimeError("The click highlighted nothing new.")
    return times


def _panel() -> Any:
    return cmd._pymol._melo_instance.dock.panel


def _draw_view() -> None:
    gui.get_qtwindow().pymolwidget.repaint()


def _timed(action: Callable[[], object], with_panel: bool) -> dict[str, float]:
    """Seconds on the clock. Each widget is painted by force, so that no work is left for later."""
    start = time.perf_counter()
    action()
    acted = time.perf_counter()
    if with_panel:
        if not _panel().tabs.map.isVisible():
            raise RuntimeError("The heatmap is not on the screen.")
        _panel().repaint()
    painted = time.perf_counter()
    _draw_view()
    return {"command": acted - start, "panel": painted - acted, "view": time.perf_counter() - painted}

"""Runs inside PyMOL, on its GUI thread: times commands and clicks up to the painted result, and then quits.

MELO_STOPWATCH names a JSON file with the task, which the answer replaces. The first `melo` also runs on release 0.1,
so nothing of MELO is imported before it but the plugin.
"""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pymol import cmd, gui
from qtpy.QtCore import QEvent, Qt, QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

CELLS = ((100, 1500), (700, 1250), (1400, 400))  # of AP2's heatmap, each between other segments


def load(paths: list[str]) -> None:
    """Start from fresh objects, which are already on the screen."""
    cmd.delete("all")
    for path in paths:
        cmd.load(path)
    cmd.zoom()
    if sequences := sys.modules.get("melo_core.pairing.sequences"):
        sequences.forget()
    draw_view()
    QTest.qWait(100)


def panel() -> Any:
    return cmd._pymol._melo_instance.dock.panel


def draw_view() -> None:
    gui.get_qtwindow().pymolwidget.repaint()


def timed(action: Callable[[], object], with_panel: bool = True) -> list[float]:
    """Seconds on the clock until the panel is painted, and those for the 3D view. Both are painted by force."""
    start = time.perf_counter()
    action()
    if with_panel:
        if not panel().isVisible():
            raise RuntimeError("The panel is not on the screen.")
        panel().repaint()
    painted = time.perf_counter()
    draw_view()
    return [painted - start, time.perf_counter() - painted]


def click(row: int, column: int) -> list[float]:
    heatmap, controller = panel().tabs.open("map").map, cmd._pymol._melo_instance.controller
    point, before = heatmap.cell_position(row, column).toPoint(), controller.session.highlight
    times = timed(lambda: QTest.mouseClick(heatmap, Qt.MouseButton.LeftButton, pos=point))
    if controller.session.highlight is None or controller.session.highlight is before:
        raise RuntimeError("The click highlighted nothing new.")
    return times


def measure(pairs: dict[str, Any], runs: int) -> dict[str, Any]:
    """`pairs` holds the files and selections by name. The clicks are on the last. No runs: only the first `melo`."""
    start = time.perf_counter()
    import melo_pymol  # noqa: F401

    found: dict[str, Any] = {"import": time.perf_counter() - start, "modules": list(sys.modules)}
    paths, selections = next(iter(pairs.values()))
    load(paths)

    def first() -> None:
        cmd.melo(*selections)
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # lays out the new panel

    found["first"] = timed(first)
    for name, (paths, (a, b)) in pairs.items() if runs else ():
        found[name] = {"cealign": [], "melo": []}
        for _ in range(runs if name != "AP2" else 1):
            if name != "AP2":  # cealign takes a minute there
                load(paths)
                found[name]["cealign"].append(timed(lambda a=a, b=b: cmd.cealign(b, a), with_panel=False))
            load(paths)
            found[name]["melo"].append(timed(lambda a=a, b=b: cmd.melo(a, b)))
    found["clicks"] = [[click(*cell) for cell in CELLS] for _ in range(runs)]
    return found


def main() -> None:
    exchange = Path(os.environ["MELO_STOPWATCH"])
    try:
        exchange.write_text(json.dumps(measure(**json.loads(exchange.read_text()))))
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    os._exit(0)


QTimer.singleShot(500, main)

"""Docks the shared panel, and makes room for it."""

from collections.abc import Callable
from typing import Any

from chimerax.core.tools import ToolInstance
from chimerax.ui import MainToolWindow
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QVBoxLayout

from melo_core.panel import Panel
from melo_core.session.controller import Controller

NARROWEST_VIEW, NARROWEST_LOG = 640, 330  # pixels


class MeloTool(ToolInstance):
    help = "help:user/tools/melo.html"

    def __init__(self, session: Any, controller: Controller, on_close: Callable[[], None]) -> None:
        super().__init__(session, "MELO")
        self._on_close = on_close
        self.tool_window = MainToolWindow(self)
        self.panel = Panel(controller)
        layout = QVBoxLayout(self.tool_window.ui_area)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.panel)
        # Below the Log and the model list, the map would be the size of a stamp.
        self.tool_window.manage("left" if session.ui.settings.default_tool_window_side == "right" else "right")
        if not self.tool_window.floating:
            _make_room(session.ui.main_window, self.panel)

    def delete(self) -> None:
        self.panel.detach()
        self._on_close()
        super().delete()


def _make_room(window: Any, ours: Any) -> None:
    """Enlarge a small window as far as the screen allows, and then narrow the Log rather than the 3D view."""
    screen, frame, view = window.screen().availableGeometry(), window.frameGeometry(), window.centralWidget()
    panel = ours.sizeHint()
    width = panel.width()
    lacking = NARROWEST_VIEW + width - view.width()
    if not (window.isMaximized() or window.isFullScreen()):
        wider = max(min(lacking, width, screen.width() - frame.width()), 0)
        taller = max(min(panel.height() - view.height(), screen.height() - frame.height()), 0)
        if wider or taller:
            window.resize(window.width() + wider, window.height() + taller)
            beyond = frame.adjusted(0, 0, wider, taller).bottomRight() - screen.bottomRight()
            window.move(frame.left() - max(beyond.x(), 0), frame.top() - max(beyond.y(), 0))
        lacking -= wider
    sides = (Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea)
    docks = [
        dock
        for dock in window.findChildren(QDockWidget)
        if window.dockWidgetArea(dock) in sides and not dock.isAncestorOf(ours)
    ]
    wide = [dock for dock in docks if dock.isVisible() and not dock.isFloating() and dock.width() > NARROWEST_LOG]
    if lacking > 0 and wide:
        window.resizeDocks(
            wide, [max(dock.width() - lacking, NARROWEST_LOG) for dock in wide], Qt.Orientation.Horizontal
        )

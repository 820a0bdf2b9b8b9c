"""Docks the shared panel, and answers the toolbar button."""

from typing import Any

from chimerax.core.tools import ToolInstance
from chimerax.ui import MainToolWindow
from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QDockWidget, QVBoxLayout

from melo_core.panel import Panel

from .instance import instance_for

NARROWEST_VIEW = 640  # pixels


class MeloTool(ToolInstance):
    help = "help:user/tools/melo.html"

    def __init__(self, session: Any) -> None:
        super().__init__(session, "MELO")
        self._instance = instance_for(session)
        self._instance.tool = self
        self.tool_window = MainToolWindow(self)
        self.panel = Panel(self._instance.controller)
        layout = QVBoxLayout(self.tool_window.ui_area)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.panel)
        # Below the Log and the model list, the map would be the size of a stamp.
        self.tool_window.manage("left" if session.ui.settings.default_tool_window_side == "right" else "right")
        if not self.tool_window.floating:
            _make_room(session.ui.main_window, self.panel.sizeHint())

    def delete(self) -> None:
        self.panel.detach()
        self._instance.tool = None
        super().delete()


def _make_room(window: Any, panel: QSize) -> None:
    """Enlarge a small window as far as the screen allows, and then narrow the Log rather than the 3D view."""
    screen, frame, view = window.screen().availableGeometry(), window.frameGeometry(), window.centralWidget()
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
    docks = [dock for dock in window.findChildren(QDockWidget) if window.dockWidgetArea(dock) in sides]
    wide = [dock for dock in docks if dock.isVisible() and not dock.isFloating() and dock.width() > width]
    if lacking > 0 and wide:
        window.resizeDocks(wide, [max(dock.width() - lacking, width) for dock in wide], Qt.Orientation.Horizontal)


def show_tool(session: Any) -> MeloTool:
    tool = instance_for(session).tool or MeloTool(session)
    tool.display(True)
    return tool


def press_button(session: Any) -> None:
    """Compare at once if there is nothing to choose."""
    panel, entries = show_tool(session).panel, instance_for(session).viewer.entries()
    if len(entries) == 2:
        panel.compare_entries(*entries)

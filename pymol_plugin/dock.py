"""Docks the panel in PyMOL's window without squeezing the 3D view."""

from typing import Any

from pmg_qt import pymol_gl_widget
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QStyle

from melo_core.panel import Panel
from melo_core.session.controller import Controller

NARROWEST_VIEW = 800  # pixels for the 3D view and PyMOL's object list
TITLE_BAR = 40  # pixels


class Dock(QDockWidget):
    def __init__(self, controller: Controller, window: Any) -> None:
        super().__init__("MELO", window)
        self.setObjectName("melo")
        self._window = window
        self._widened_by = 0
        self.panel = Panel(controller)
        self.setWidget(self.panel)
        self.hide()
        # Docking beside a QOpenGLWidget, the default on macOS, can abort PyMOL.
        if getattr(pymol_gl_widget, "USE_QOPENGLWIDGET", True):
            self.setAllowedAreas(Qt.DockWidgetArea.NoDockWidgetArea)
            self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
            self._float()
        else:
            for corner in (Qt.Corner.TopRightCorner, Qt.Corner.BottomRightCorner):
                window.setCorner(corner, Qt.DockWidgetArea.RightDockWidgetArea)
            window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)

    def reveal(self) -> None:
        if not self.isVisible():
            if self.isFloating() or not self._make_room():
                self._float()
            self.show()
            if not self.isFloating():
                self._window.resizeDocks([self], [self.panel.sizeHint().width()], Qt.Orientation.Horizontal)
        self.raise_()

    def closeEvent(self, event: Any) -> None:
        self.panel.runner.cancel()
        if not self.isFloating() and not self._window.isMaximized():
            self._window.resize(self._window.width() - self._widened_by, self._window.height())
        self._widened_by = 0
        super().closeEvent(event)

    def _make_room(self) -> bool:
        """Widen the window by the panel. False if the screen is too small for the 3D view beside it."""
        window, screen = self._window, self._window.screen().availableGeometry()
        separator = window.style().pixelMetric(QStyle.PixelMetric.PM_DockWidgetSeparatorExtent)
        needed = self.panel.sizeHint().width() + separator
        is_fixed = window.isMaximized() or window.isFullScreen()
        width = window.width() if is_fixed else min(window.width() + needed, max(screen.width(), window.width()))
        if width - needed < min(window.width(), NARROWEST_VIEW):
            return False
        if not is_fixed:
            self._widened_by = width - window.width()
            height = max(window.height(), min(self.panel.sizeHint().height(), screen.height() - TITLE_BAR))
            window.resize(width, height)
            left = max(screen.left(), min(window.x(), screen.right() - width))
            top = max(screen.top(), min(window.y(), screen.bottom() - height - TITLE_BAR))
            window.move(left, top)
        return True

    def _float(self) -> None:
        if self.isFloating():
            return
        screen, size = self._window.screen().availableGeometry(), self.panel.sizeHint()
        self.setFloating(True)
        self.resize(size.width(), min(size.height(), screen.height() - TITLE_BAR))
        beside = self._window.frameGeometry()
        self.move(
            min(beside.right() + 1, screen.right() - size.width()),
            max(min(beside.top(), screen.bottom() - self.height()), 0),
        )

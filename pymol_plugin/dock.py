"""Docks the panel in PyMOL's window without squeezing the 3D view."""

from typing import Any

from pmg_qt import pymol_gl_widget
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QDockWidget, QStyle

from melo_core.panel import Panel
from melo_core.session.controller import Controller

NARROWEST_VIEW = 800  # pixels for the 3D view and PyMOL's object list
TITLE_BAR = 40  # pixels
FOLLOW_MS = 500


class Dock(QDockWidget):
    def __init__(self, controller: Controller, window: Any) -> None:
        super().__init__("MELO", window)
        self.setObjectName("melo")
        self._window = window
        self._widened_by, self.was_closed = 0, False
        self.panel = Panel(controller)
        self.setWidget(self.panel)
        self.hide()
        # The panel lets marks follow their structures only while it is open.
        self._timer = QTimer(self)
        self._timer.timeout.connect(lambda: None if self.isVisible() else controller.refresh())
        self._timer.start(FOLLOW_MS)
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
        self.was_closed = False
        self.raise_()

    def closeEvent(self, event: Any) -> None:
        self.panel.runner.cancel()
        if not self.isFloating() and not self._window.isMaximized():
            self._window.resize(self._window.width() - self._widened_by, self._window.height())
        self._widened_by, self.was_closed = 0, True
        super().closeEvent(event)

    def coming_growth(self) -> tuple[int, int]:
        """By how many pixels the 3D view will widen and heighten once the panel is revealed."""
        if self.isVisible() or self.isFloating() or not (size := self._planned_size()):
            return 0, 0
        window, ratio = self._window, self._window.devicePixelRatioF()
        across, up = size[0] - self._needed_width() - window.width(), size[1] - window.height()
        return round(across * ratio), round(up * ratio)

    def _needed_width(self) -> int:
        separator = self._window.style().pixelMetric(QStyle.PixelMetric.PM_DockWidgetSeparatorExtent)
        return self.panel.sizeHint().width() + separator

    def _planned_size(self) -> tuple[int, int] | None:
        """The window's size with the panel in it. None if the screen is too small for the 3D view beside it."""
        window, screen, needed = self._window, self._window.screen().availableGeometry(), self._needed_width()
        width, height = window.width(), window.height()
        if not (window.isMaximized() or window.isFullScreen()):
            width = max(width, min(width + needed, screen.width()))
            height = max(height, min(self.panel.sizeHint().height(), screen.height() - TITLE_BAR))
        return (width, height) if width - needed >= min(window.width(), NARROWEST_VIEW) else None

    def _make_room(self) -> bool:
        window, screen = self._window, self._window.screen().availableGeometry()
        if (size := self._planned_size()) and size != (window.width(), window.height()):
            self._widened_by = size[0] - window.width()
            window.resize(*size)
            left = max(screen.left(), min(window.x(), screen.right() - size[0]))
            window.move(left, max(screen.top(), min(window.y(), screen.bottom() - size[1] - TITLE_BAR)))
        return size is not None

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

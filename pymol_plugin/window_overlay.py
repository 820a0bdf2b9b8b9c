"""Keeps the key and the labels over the 3D view of PyMOL's window, each as a small widget."""

from typing import Any

from PIL import Image
from pymol import CmdException
from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QLabel

from melo_core.session.overlay import text_height

from .overlay import Placed, background_of, pictures
from .scenery import Scenery

PROMPT_HEIGHT, FEEDBACK_LINE = 18, 12  # pixels of PyMOL's own prompt below the view, and of each further line


class WindowOverlay(QObject):
    def __init__(self, cmd: Any, scenery: Scenery, view: Any) -> None:
        super().__init__(view)
        self._cmd, self._scenery, self._view = cmd, scenery, view
        self._widgets: list[_Picture] = []
        # PyMOL must not be asked while it draws, so each frame is followed once it is done.
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._follow)
        view.installEventFilter(self)
        view.update()

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._timer.start(0)
        return False

    def _follow(self) -> None:
        if not self._cmd.lock_api.acquire(blocking=False):  # another thread is at work, and a frame will follow
            return
        try:
            placed = self._placed()
        except CmdException:  # PyMOL answers nothing while it exports a movie
            placed = []
        finally:
            self._cmd.lock_api.release()
        while len(self._widgets) < len(placed):
            self._widgets.append(_Picture(self._view))
        for widget, (image, corner) in zip(self._widgets, placed, strict=False):
            widget.put(image, corner)
        for widget in self._widgets[len(placed) :]:
            widget.hide()

    def _placed(self) -> list[Placed]:
        legend, labels = self._scenery.overlay()
        if not (legend or labels):
            return []
        size = self._cmd.get_viewport()
        height, above = text_height(size, self._view.devicePixelRatioF(), is_saved=False), self._above(size[1])
        placed = pictures(self._cmd, legend, labels, size, height, background_of(self._cmd))
        return [(image, (left, top + above)) for image, (left, top) in placed]

    def _above(self, view_height: int) -> int:
        """The pixels that the sequence takes above the 3D view: all that the prompt and the movie's bar leave."""
        setting = self._cmd.get_setting_int
        if not setting("seq_view") or setting("seq_view_location") or setting("seq_view_overlay"):
            return 0
        below = 0
        if lines := setting("internal_feedback"):
            below += PROMPT_HEIGHT + FEEDBACK_LINE * (lines - 1)
        if setting("movie_panel") and self._cmd.count_frames() > 1:
            below += setting("movie_panel_row_height")
        whole = round(self._view.height() * self._view.devicePixelRatioF())
        return max(whole - view_height - below * setting("display_scale_factor"), 0)


class _Picture(QLabel):
    """Opaque and cut to its outline, since not every system can blend a widget with OpenGL."""

    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self._image: Image.Image | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        if view.testAttribute(Qt.WidgetAttribute.WA_PaintOnScreen):  # it would paint over an ordinary child
            self.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)

    def put(self, image: Image.Image, corner: tuple[int, int]) -> None:
        ratio = self.devicePixelRatioF()
        if image is not self._image:
            self._image = image
            opaque = image.copy()
            opaque.putalpha(255)
            pixmap = _pixmap(opaque)
            pixmap.setDevicePixelRatio(ratio)
            self.setPixmap(pixmap)
            self.adjustSize()
            self.setMask(_pixmap(image).scaled(self.size()).mask())
        self.move(round(corner[0] / ratio), round(corner[1] / ratio))
        self.show()


def _pixmap(image: Image.Image) -> QPixmap:
    return QPixmap.fromImage(QImage(image.tobytes(), *image.size, QImage.Format.Format_RGBA8888).copy())

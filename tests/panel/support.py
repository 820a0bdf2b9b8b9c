"""Waiting, clicking and choosing, as a user does. Importing this skips a test module where there is no Qt."""

import time

import pytest

pytest.importorskip("qtpy.QtWidgets", reason="needs a Qt binding", exc_type=ImportError)

from qtpy import QtCore, QtGui, QtWidgets
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

__all__ = ["QTest", "Qt", "QtCore", "QtGui", "QtWidgets"]
PATIENCE = 90  # seconds; only a hang takes this long


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(2)
        time.sleep(0.005)  # lets a worker thread have the GIL


def pixel(point):
    return QPoint(int(point.x()), int(point.y()))


def click(widget, point=None):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=pixel(widget.rect().center() if point is None else point))


def drag(widget, start, end, button=Qt.MouseButton.LeftButton):
    QTest.mousePress(widget, button, pos=pixel(start))
    hover(widget, end)
    QTest.mouseRelease(widget, button, pos=pixel(end))


def hover(widget, point):
    none = Qt.MouseButton.NoButton
    point = QtCore.QPointF(pixel(point))
    event = QtGui.QMouseEvent(QtCore.QEvent.Type.MouseMove, point, point, none, none, Qt.KeyboardModifier.NoModifier)
    QtWidgets.QApplication.sendEvent(widget, event)


def click_row(view, number):
    click(view.viewport(), view.visualRect(view.model().index(number, 0)).center())


def choose(combo, text):
    index = combo.findText(text, Qt.MatchFlag.MatchContains)
    assert index >= 0
    combo.setCurrentIndex(index)
    combo.activated.emit(index)


def choose_entry(button, text):
    button.menu().aboutToShow.emit()
    next(entry for entry in button.menu().actions() if text in entry.text()).trigger()


def column(table, heading):
    index = [table.headerItem().text(k) for k in range(table.columnCount())].index(heading)
    return [table.topLevelItem(row).text(index) for row in range(table.topLevelItemCount())]

"""Labels and tooltips in which users' names stay text, though Qt would take them for HTML."""

import html

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QSizePolicy


def plain_label(wraps: bool = False) -> QLabel:
    """A label that never widens the dock."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wraps)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def tooltip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"

"""The rows of controls for the 3D colouring and for the heatmap."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QDoubleSpinBox, QHBoxLayout, QLabel, QPushButton, QWidget

from ..session.coloring import SERIES_MODES, TITLES, Coloring
from ..session.commands import Controller
from ..session.viewer import Action
from .pickers import narrow_combo

MOST_SHIFT_CHOICES = 30


def _maximum_box(tip: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setRange(0.01, 1)
    box.setSingleStep(0.05)
    box.setPrefix("max ")
    box.setKeyboardTracking(False)
    box.setToolTip(tip)
    return box


def _row(owner: QWidget, *widgets: QWidget | None) -> None:
    """Lay widgets side by side; None is a stretch."""
    layout = QHBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)


def _set_quietly(box: QDoubleSpinBox, value: float) -> None:
    box.blockSignals(True)
    box.setValue(value)
    box.blockSignals(False)


class ColorControls(QWidget):
    requested = Signal(object)  # an Action

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._choices: list[tuple[str, str]] = []
        self.by, self.maximum = narrow_combo(), _maximum_box("The value that gets the darkest colour in 3D")
        _row(self, QLabel("Colour"), self.by, self.maximum)
        self.by.activated.connect(self._request)
        self.maximum.valueChanged.connect(self._request)

    def refresh(self) -> None:
        shown, coloring = self._controller.shown, self._controller.coloring
        self._choices = [(by, "") for by in SERIES_MODES] if self._controller.series else []
        if shown:
            self._choices += [(by, "") for by in ("sps", "c", "segments") if by != "c" or shown.result.vss is not None]
            self._choices += [("shift", segment.name) for segment in shown.result.segments[:MOST_SHIFT_CHOICES]]
        current = (coloring.by, coloring.segment if coloring.by == "shift" else "")
        self._choices = list(dict.fromkeys([*self._choices, current, ("none", "")]))
        self.by.clear()
        self.by.addItems([f"Shift relative to {segment}" if segment else TITLES[by] for by, segment in self._choices])
        self.by.setCurrentIndex(self._choices.index(current))
        _set_quietly(self.maximum, coloring.maximum)
        self.maximum.setEnabled(coloring.by not in ("segments", "none"))

    def _request(self) -> None:
        by, segment = self._choices[self.by.currentIndex()]
        options: dict[str, object] = {"segment": segment} if segment else {}
        if (maximum := round(self.maximum.value(), 2)) != Coloring().maximum:
            options["maximum"] = maximum
        self.requested.emit(Action("color", (by,), options))


class MapControls(QWidget):
    requested = Signal(object)  # an Action

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.signed, self.whole = QCheckBox("Closer / farther"), QPushButton("Whole map")
        self.signed.setToolTip("Blue where two residues are closer in the second structure, red where they are farther")
        self.whole.setToolTip("Scroll on the map to zoom; drag with the right button, or with Shift, to pan")
        self.maximum = _maximum_box("The value that gets the darkest colour in the map")
        _row(self, self.signed, None, self.maximum, self.whole)
        self.signed.clicked.connect(lambda signed: self.requested.emit(Action("panel", (), {"signed": signed})))
        self.maximum.valueChanged.connect(
            lambda top: self.requested.emit(Action("panel", (), {"maximum": round(top, 2)}))
        )

    def refresh(self) -> None:
        self.signed.setChecked(self._controller.map_style.signed)
        _set_quietly(self.maximum, self._controller.map_style.maximum)

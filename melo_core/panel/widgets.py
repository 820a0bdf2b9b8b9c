"""The small widgets that the panel is made of. In all of them users' names stay text, though Qt would see HTML."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor, QIcon, QKeyEvent, QPalette, QPixmap
from qtpy.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QMenu,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..plots.drawing import DARK, LIGHT, Theme

SPACING = 4  # pixels
WIDEST_COLUMN = 220  # pixels; the tooltip has the rest


def theme_of(widget: QWidget) -> Theme:
    """The plots' colours for the host's light or dark theme."""
    background = widget.palette().color(QPalette.ColorRole.Base)
    return replace(DARK if background.lightness() < 128 else LIGHT, background=background.name())


def link_color(widget: QWidget) -> str:
    """Dark themes keep Qt's dark blue, which cannot be read on them."""
    return "#8ab8ff" if theme_of(widget).text == DARK.text else "#0b57b8"


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())


def plain_label(wraps: bool = False) -> QLabel:
    """A label that never widens the dock."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wraps)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def narrow_combo(tip: str = "") -> QComboBox:
    """A combo box whose long items do not widen the dock."""
    combo = QComboBox()
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(5)
    combo.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    combo.setToolTip(tooltip(tip))
    return combo


def button(text: str, tip: str, clicked: Callable[[], object] | None = None, menu: QMenu | None = None) -> QToolButton:
    """A button no wider than its text. With `clicked` and `menu`, the menu has an arrow of its own."""
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tooltip(tip))
    if clicked:
        made.clicked.connect(lambda: clicked())
    if menu:
        menu.setToolTipsVisible(True)
        made.setMenu(menu)
        modes = QToolButton.ToolButtonPopupMode
        made.setPopupMode(modes.MenuButtonPopup if clicked else modes.InstantPopup)
    return made


def add_entry(menu: QMenu, text: str, chosen: Callable[[], object], checked: bool | None = None) -> None:
    """Add an entry to a menu, with a tick box unless `checked` is None."""
    entry = menu.addAction(text.replace("&", "&&"))
    entry.setCheckable(checked is not None)
    entry.setChecked(bool(checked))
    entry.triggered.connect(lambda: chosen())


def row(owner: QWidget, *widgets: QWidget | None) -> QWidget:
    """Lay widgets side by side in `owner`; None is a stretch."""
    return _filled(owner, QHBoxLayout(owner), widgets)


def column(owner: QWidget, *widgets: QWidget | None) -> QWidget:
    """The same from top to bottom."""
    return _filled(owner, QVBoxLayout(owner), widgets)


def _filled(owner: QWidget, layout: QBoxLayout, widgets: Sequence[QWidget | None]) -> QWidget:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return owner


def swatch(color: int) -> QIcon:
    square = QPixmap(11, 11)
    square.fill(QColor(color))
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)  # Qt would tint it
    return icon


class _ShortSpinBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 4)

    def stepBy(self, steps: int) -> None:
        """By a fifth, whatever the scale, to two digits."""
        self.setValue(float(f"{self.value() * 1.2**steps:.2g}"))


class ScaleBox(QWidget):
    """The end of a colour scale. A button appears that fits it again, once the user has set it."""

    chosen = Signal(object)  # a number, or None for the fitted one

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.box = _ShortSpinBox()
        self.box.setPrefix("max ")
        self.box.setKeyboardTracking(False)
        self.box.setToolTip(tooltip(tip))
        self.box.valueChanged.connect(lambda value: self.chosen.emit(round(value, 3)))
        self.fit = button("Fit", "Fit the scale to the change again", lambda: self.chosen.emit(None))
        row(self, self.box, self.fit)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_value(self, value: float, is_fitted: bool, unit: str = "") -> None:
        self.box.blockSignals(True)
        self.box.setDecimals(1 if unit and round(value, 1) == value else 3)
        self.box.setRange(10 ** -self.box.decimals(), max(value, 99.9) if unit else 1)
        self.box.setSuffix(f" {unit}" if unit else "")
        self.box.setValue(value)
        self.box.blockSignals(False)
        self.fit.setVisible(not is_fitted)


@dataclass(frozen=True)
class Row:
    """A row of a `Table`. A cell is text, or text with the number that it sorts by."""

    cells: Sequence[str | tuple[str, float]]
    tip: str = ""
    color: int | None = None


class _Item(QTreeWidgetItem):
    def __init__(self, number: int, content: Row) -> None:
        super().__init__([cell if isinstance(cell, str) else cell[0] for cell in content.cells])
        self.number, self.cells = number, content.cells
        if content.color is not None:
            self.setIcon(0, swatch(content.color))
        tip = tooltip(content.tip)
        for index in range(len(content.cells)):
            self.setToolTip(index, tip)

    def __lt__(self, other: "_Item") -> bool:
        index = self.treeWidget().sortColumn()
        return _order(self.cells[index]) < _order(other.cells[index])


def _order(cell: str | tuple[str, float]) -> tuple[float, str]:
    """Text and empty cells sort below all numbers."""
    return (-float("inf"), cell.lower()) if isinstance(cell, str) else (cell[1], "")


class Table(QTreeWidget):
    """Sortable rows, chosen by mouse or keyboard."""

    chosen = Signal(int)  # the row's place among those given, whatever the order on show

    def __init__(self) -> None:
        super().__init__()
        self._items: list[_Item] = []
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.header().setMinimumSectionSize(20)
        self.header().setSectionsClickable(True)
        self.header().sortIndicatorChanged.connect(self._sort)
        self.itemClicked.connect(lambda item: self.chosen.emit(item.number))

    def fill(self, headings: dict[str, str], rows: Sequence[Row]) -> None:
        """Show `rows` in their own order, under headings that each have a tooltip."""
        self.clear()
        self.setColumnCount(0)  # forgets the order of the columns
        self.setColumnCount(len(headings))
        self.setHeaderLabels(list(headings))
        self.header().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._items = [_Item(number, content) for number, content in enumerate(rows)]
        self.addTopLevelItems(self._items)
        for index, (heading, tip) in enumerate(headings.items()):
            self.headerItem().setToolTip(index, tooltip(tip))
            wanted = max(self.sizeHintForColumn(index) + 6, self.fontMetrics().horizontalAdvance(heading) + 9)
            self.setColumnWidth(index, min(wanted, WIDEST_COLUMN))

    def mark(self, number: int | None) -> None:
        """Select a row and bring it into sight, without choosing it."""
        if number is None or number >= len(self._items):
            self.clearSelection()
        else:
            self.setCurrentItem(self._items[number])

    @property
    def full_height(self) -> int:
        """The pixels that all rows need."""
        return self.header().sizeHint().height() + len(self._items) * max(self.sizeHintForRow(0), 0) + 6

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentItem()
        super().keyPressEvent(event)
        item = self.currentItem()
        if item is not None and (item is not before or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            event.accept()
            self.chosen.emit(item.number)

    def _sort(self, index: int, order: Qt.SortOrder) -> None:
        # With sorting switched on from the start, Qt keeps room for an arrow in every heading.
        self.header().setSortIndicatorShown(index >= 0)
        if index >= 0:
            self.sortItems(index, order)

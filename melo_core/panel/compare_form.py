"""Chooses what to compare, and how, with no typing."""

from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QWidget,
)

from ..base.errors import MeloError
from ..model.terms import TERMS
from ..session.commands import COMMANDS, Action, Argument
from ..session.viewer import Entry, Viewer
from ..session.workspace import Workspace
from .widgets import SPACING, button, narrow_combo, row, tooltip

ALL_STATES, ALL_STRUCTURES = "all states", "all structures"
GROUP_ROWS = 6  # in sight at once
OPTION_LABELS = {
    "name": "Name",
    "names": "Group names",
    "regions": "Regions",
    "fit": "Hold still",
    "chain_map": "Chain map",
    "align": "Pair by",
    "context": "Context",
    "repair": "Repair",
    "mates": "Symmetry mates",
    "transform": "Superpose",
    "clusters": "Clusters",
}
PLACEHOLDERS = {
    "name": "from the structures",
    "names": "their own; or apo+holo",
    "regions": "names of selections; or lid=A:117-164",
    "fit": "the core; or A:1-29, or a selection",
    "chain_map": "found; or A:C B:D",
    "clusters": "of all states or structures; found from the data",
}


class StructurePicker(QWidget):
    """A structure, its chains and its state. With `offers_series`, also all its states, or all structures."""

    def __init__(self, offers_series: bool) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._shown: Entry | None = None
        self._offers_series = offers_series
        self.structure, self.state, self.chain_menu = narrow_combo(), QComboBox(), QMenu(self)
        self.chains = button("", "Tick the chains to compare; none ticked means all", menu=self.chain_menu)
        row(self, self.structure, self.chains, self.state)
        self.structure.currentIndexChanged.connect(self._show_entry)
        self.chain_menu.triggered.connect(self._name_chains)
        self._fill(None)

    @property
    def entry(self) -> Entry | None:
        index = self.structure.currentIndex()
        return self._entries[index] if 0 <= index < len(self._entries) else None

    @property
    def wants_series(self) -> bool:
        return self.state.currentText() == ALL_STATES or self.structure.currentIndex() == len(self._entries)

    @property
    def chosen_state(self) -> int | None:
        """Counted from 1; None where there is no choice."""
        return self.state.currentData() if self.state.count() > 1 and not self.wants_series else None

    def offer(self, entries: list[Entry], default: int) -> None:
        """Keep the choice if it is still there."""
        names = [entry.name for entry in entries]
        # With one object there was no choice to keep.
        kept = self.entry.name if self.entry and len(self._entries) > 1 else None
        self._entries = entries
        self.structure.blockSignals(True)
        self.structure.clear()
        self.structure.addItems(names)
        if self._offers_series and len(names) > 2:
            self.structure.addItem(ALL_STRUCTURES)
        self.structure.setCurrentIndex(names.index(kept) if kept in names else min(default, len(names) - 1))
        self.structure.blockSignals(False)
        self._show_entry()

    def choose(self, name: str | None) -> None:
        """Show the whole of a structure."""
        if name in [entry.name for entry in self._entries]:
            self.structure.setCurrentText(name)
            self._fill(self.entry)

    def selection(self, viewer: Viewer) -> str:
        if (entry := self.entry) is None:
            return ""
        return viewer.chains_of(entry, chains) if (chains := self._ticked()) else entry.selection

    def _ticked(self) -> list[str]:
        return [action.data() for action in self.chain_menu.actions() if action.isChecked()]

    def _show_entry(self) -> None:
        if self.entry != self._shown:
            self._fill(self.entry)

    def _fill(self, entry: Entry | None) -> None:
        self._shown = entry
        self.chain_menu.clear()
        for chain in entry.chains if entry else ():
            action = self.chain_menu.addAction(f"chain {chain.replace('&', '&&') or '(blank)'}")
            action.setCheckable(True)
            action.setData(chain)
        self.chains.setEnabled(len(self.chain_menu.actions()) > 1)
        self._name_chains()
        states = entry.states if entry else 1
        self.state.clear()
        if self._offers_series and states > 1:
            self.state.addItem(ALL_STATES)
        for state in range(1, states + 1):
            self.state.addItem(f"state {state}", state)
        self.state.setVisible(states > 1)

    def _name_chains(self) -> None:
        ticked = self._ticked()
        text = f"{len(ticked)} chains" if len(ticked) > 4 else ", ".join(chain or "(blank)" for chain in ticked)
        self.chains.setText(f"{text.replace('&', '&&') or 'all chains'} ")


class GroupPicker(QListWidget):
    """The objects, each with a tick box."""

    def __init__(self) -> None:
        super().__init__()
        self.setMaximumHeight(GROUP_ROWS * (self.fontMetrics().lineSpacing() + 4))
        self.setToolTip(tooltip("Tick the structures or runs of this group. Each counts once."))
        self._entries: list[Entry] = []

    def offer(self, entries: list[Entry]) -> None:
        """Keep the ticks of those that are still there."""
        ticked, self._entries = {entry.name for entry in self._ticked()}, entries
        self.clear()
        for entry in entries:
            item = QListWidgetItem(entry.name, self)
            item.setCheckState(Qt.CheckState.Checked if entry.name in ticked else Qt.CheckState.Unchecked)

    def selection(self) -> str:
        return _all_of(self._ticked())

    def _ticked(self) -> list[Entry]:
        return [each for k, each in enumerate(self._entries) if self.item(k).checkState() == Qt.CheckState.Checked]


def _all_of(entries: list[Entry]) -> str:
    return " | ".join(each.selection for each in entries)  # "or" in both hosts


class OptionsForm(QWidget):
    """A field for each option of a comparison or a series, made from its declaration."""

    def __init__(self) -> None:
        super().__init__()
        declared = {
            each.name: each for command in ("contrast", "states", "compare") for each in COMMANDS[command].arguments
        }
        self._arguments = [declared[name] for name in OPTION_LABELS]
        self.fields = {argument.name: _field(argument) for argument in self._arguments}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(SPACING)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in self.fields.items():
            field.setToolTip(tooltip(declared[name].help))
            layout.addRow(OPTION_LABELS[name], field)

    def values(self) -> dict[str, Any]:
        """Those that apply, and differ from their defaults."""
        given = {each: _value(field) for each in self._arguments if (field := self.fields[each.name]).isEnabled()}
        return {argument.name: value for argument, value in given.items() if value not in ("", argument.default)}


def _field(argument: Argument) -> QWidget:
    if argument.kind == "flag":
        field = QCheckBox()
        field.setChecked(argument.default)
    elif argument.kind == "choice":
        field = narrow_combo()
        field.addItems(argument.choices)
    else:
        field = QLineEdit()
        field.setPlaceholderText(PLACEHOLDERS[argument.name])
    return field


def _value(field: QWidget) -> str | bool:
    if isinstance(field, QCheckBox):
        return field.isChecked()
    return field.currentText() if isinstance(field, QComboBox) else field.text().strip()


class CompareForm(QWidget):
    """Options count only while they are in sight, so that none applies unseen."""

    submitted = Signal()

    def __init__(self, space: Workspace) -> None:
        super().__init__()
        self._space = space
        self._entries: list[Entry] | None = None
        self.first, self.second = StructurePicker(offers_series=True), StructurePicker(offers_series=False)
        self.compare_button, self.options_button = QPushButton("Compare"), QPushButton("Options")
        self.groups, self.groups_button = (GroupPicker(), GroupPicker()), QPushButton("Groups")
        self.groups_button.setToolTip(tooltip(TERMS["Contrast"]))
        self.options: OptionsForm | None = None
        for each in (self.options_button, self.groups_button):
            each.setCheckable(True)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(SPACING)
        rows = (
            (QLabel("From"), row(QWidget(), self.first, self.groups[0])),
            (QLabel("To"), row(QWidget(), self.second, self.groups[1])),
        )
        for number, widgets in enumerate(rows):
            for place, widget in enumerate(widgets):
                layout.addWidget(widget, number, place)
        # Beside an ensemble's pickers, the buttons would widen the dock.
        layout.addWidget(row(QWidget(), self.groups_button, self.options_button, None, self.compare_button), 2, 1)
        layout.setColumnStretch(1, 1)
        self.compare_button.clicked.connect(self.submitted)
        self.options_button.toggled.connect(self._show_options)
        self.groups_button.toggled.connect(self._show_groups)
        for picker in (self.first.structure, self.first.state):
            picker.currentIndexChanged.connect(self._offer_options)
        self._show_groups(False)

    def offer_entries(self) -> None:
        """Bring the pickers up to date with the viewer's objects."""
        entries = self._space.entries()
        if entries != self._entries:
            self._entries = entries
            self.first.offer(entries, default=0)
            self.second.offer(entries, default=1)
            for picker in self.groups:
                picker.offer(entries)
            self.compare_button.setEnabled(bool(entries))
            self._offer_options()

    def action(self) -> Action:
        """The command for what is chosen."""
        first, second, viewer = self.first, self.second, self._space.viewer
        if second.entry is None:
            raise MeloError("There is no protein to compare; load two structures.")
        options = self.options.values() if self.options and self.options_button.isChecked() else {}
        if self._command == "contrast":
            groups = tuple(picker.selection() for picker in self.groups)
            if not all(groups):
                raise MeloError("A group is empty; tick at least one structure or run in each list.")
            return Action("contrast", groups, options)
        selections = first.selection(viewer), second.selection(viewer)
        if first.wants_series:
            members = selections[0] or _all_of(self._entries or [])
            state = {"state": second.chosen_state} if second.chosen_state else {}
            return Action("states", (members, selections[1]), state | options)
        if (selections[0], first.chosen_state) == (selections[1], second.chosen_state):
            raise MeloError("Both pickers show the same structure; choose another structure, chain or state.")
        states = {"state1": first.chosen_state, "state2": second.chosen_state}
        return Action("compare", selections, {name: state for name, state in states.items() if state} | options)

    def clear_name(self) -> None:
        """Once a name is used, or the next comparison would replace that result."""
        if self.options:
            self.options.fields["name"].clear()

    def _show_options(self, is_shown: bool) -> None:
        if self.options is None:
            self.options = OptionsForm()
            self.layout().addWidget(self.options, 3, 0, 1, 2)
        self.options.setVisible(is_shown)
        self._offer_options()

    def _show_groups(self, is_shown: bool) -> None:
        for picker, group in zip((self.first, self.second), self.groups, strict=True):
            picker.setVisible(not is_shown)
            group.setVisible(is_shown)
        self._offer_options()

    @property
    def _command(self) -> str:
        if self.groups_button.isChecked():
            return "contrast"
        return "states" if self.first.wants_series else "compare"

    def _offer_options(self) -> None:
        declared = {argument.name for argument in COMMANDS[self._command].arguments}
        for name, field in self.options.fields.items() if self.options else ():
            field.setEnabled(name in declared)

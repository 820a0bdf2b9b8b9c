"""Chooses a structure, its chains and its state, with no typing."""

from qtpy.QtWidgets import QComboBox, QHBoxLayout, QMenu, QPushButton, QSizePolicy, QWidget

from ..session.viewer import Entry, Source, Viewer

ALL_STATES = "all states"


def narrow_combo() -> QComboBox:
    """A combo box whose long items do not widen the dock."""
    combo = QComboBox()
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(5)
    combo.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return combo


class StructurePicker(QWidget):
    def __init__(self, offers_all_states: bool) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._shown: Entry | None = None
        self._offers_all_states = offers_all_states
        self.structure, self.chains, self.state = narrow_combo(), QPushButton(), QComboBox()
        self.chain_menu = QMenu(self)
        self.chains.setMenu(self.chain_menu)
        self.chains.setToolTip("Tick the chains to compare; none ticked means all")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (self.structure, self.chains, self.state):
            layout.addWidget(widget)
        self.structure.currentIndexChanged.connect(self._show_entry)
        self.chain_menu.triggered.connect(self._name_chains)
        self._fill(None)

    @property
    def entry(self) -> Entry | None:
        index = self.structure.currentIndex()
        return self._entries[index] if 0 <= index < len(self._entries) else None

    @property
    def wants_all_states(self) -> bool:
        return self.state.currentText() == ALL_STATES

    def offer(self, entries: list[Entry], default: int) -> None:
        """Keep the choice if it is still there."""
        names = [entry.name for entry in entries]
        # With one object there was no choice to keep.
        kept = self.entry.name if self.entry and len(self._entries) > 1 else None
        self._entries = entries
        self.structure.blockSignals(True)
        self.structure.clear()
        self.structure.addItems(names)
        self.structure.setCurrentIndex(names.index(kept) if kept in names else min(default, len(names) - 1))
        self.structure.blockSignals(False)
        self._show_entry()

    def choose(self, name: str | None, chains: set[str], state: int) -> None:
        """Show what a command compared."""
        if name not in [entry.name for entry in self._entries]:
            return
        self.structure.setCurrentText(name)
        actions = self.chain_menu.actions()
        for action in actions:
            action.setChecked(action.data() in chains and len(chains) < len(actions))
        self._name_chains()
        self.state.setCurrentIndex(state - 1)

    def source(self, viewer: Viewer) -> Source | None:
        if (entry := self.entry) is None:
            return None
        selection = viewer.chains_of(entry, chains) if (chains := self._ticked()) else entry.selection
        has_choice = entry.states > 1 and not self.wants_all_states
        return Source(selection, self.state.currentIndex() + 1 if has_choice else None)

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
        self.state.addItems([f"state {state}" for state in range(1, states + 1)])
        if self._offers_all_states and states > 1:
            self.state.addItem(ALL_STATES)
        self.state.setVisible(states > 1)

    def _name_chains(self) -> None:
        ticked = self._ticked()
        text = f"{len(ticked)} chains" if len(ticked) > 4 else ", ".join(chain or "(blank)" for chain in ticked)
        self.chains.setText(text.replace("&", "&&") or "all chains")

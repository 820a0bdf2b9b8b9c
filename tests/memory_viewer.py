"""A Viewer over files, which lets the panel's own logic be tested under any Qt binding."""

from contextlib import nullcontext

from melo_core import MeloError
from melo_core.session.commands import Controller
from melo_core.session.viewer import Entry, LoadedStructure, Source


class MemoryViewer:
    def __init__(self, **states):
        self.states = states  # each object's proteins
        self.controller = Controller(self)
        self.actions, self.highlighted, self.painted, self.selected = [], {}, {}, {}

    def entries(self):
        return [Entry(name, name, states[0].chain_names, len(states)) for name, states in self.states.items()]

    def chains_of(self, entry, chains):
        return f"{entry.name}/{','.join(chains)}"

    def read(self, source):
        name, _, chains = source.selection.partition("/")
        if name not in self.states:
            raise MeloError(f"There is no {name}.")
        protein = self.states[name][(source.state or 1) - 1]
        return LoadedStructure(protein.select_chains(chains.split(",")) if chains else protein, name, source.state or 1)

    def split(self, selection):
        return [(f"state {state}", Source(selection, state)) for state in range(1, len(self.states[selection]) + 1)]

    def name_of(self, handle):
        return handle if handle in self.states else None

    def positions(self, handle, state, residues):
        protein = self.states[handle][state - 1]
        return protein.ca[[protein.keys.index(key) for key in residues]]

    def picked(self):
        return self.selected

    def undoable(self, name):
        return nullcontext()

    def paint(self, colors):
        self.painted = colors

    def highlight(self, colors):
        self.highlighted = colors

    def log(self, action):
        self.actions.append(action)

    def run(self, action):
        self.log(action)
        method = getattr(self.controller, {"panel": "style_map"}.get(action.command, action.command))
        method(*action.arguments, **action.options)

    def _ignore(self, *arguments):
        pass

    restore_colors = annotate = name_selections = show_legend = draw = move = _ignore
    bring_into_view = show_state = show_report = _ignore

"""A Viewer over proteins in memory, which lets the logic of the session and the panel be tested without a host."""

from dataclasses import replace
from uuid import uuid4

import numpy as np
from PIL import Image

from melo_core import MeloError
from melo_core.session.commands import COMMANDS
from melo_core.session.controller import Controller
from melo_core.session.viewer import UNTOUCHED, Entry

OWN_COLOR = 0x00FF00


class MemoryObject:
    """States that hold the same atoms."""

    def __init__(self, viewer, handle, tables):
        self._viewer, self.handle, self.tables, self.state = viewer, handle, list(tables), 1
        count = len(self.tables[0])
        self.values = {"color": np.full(count, OWN_COLOR)} | dict.fromkeys(
            ("ghost", "sticks", "hidden"), np.zeros(count, int)
        )
        self.attributes, self.state_colors, self.file = {}, {}, None

    def name(self):
        return next((name for name, each in self._viewer.objects.items() if each is self), None)

    def short_name(self):
        return self.name()

    def origin(self, state):
        return (self.file, state) if self.file else None

    def state_count(self):
        return len(self.tables)

    def current_state(self):
        return self.state

    def atom_ids(self):
        return np.arange(len(self.tables[0]))

    def read(self, state):
        return self.tables[state - 1], self.atom_ids()

    def cell(self, state):
        return None

    def coordinates(self, state):
        return self.tables[state - 1].xyz

    def properties(self, style):
        flags = {name: np.where(getattr(style, name), 1, UNTOUCHED) for name in ("sticks", "hidden")}
        return {"color": style.color, "ghost": style.ghost, **flags}

    def get(self, name):
        return self.values[name]

    def put(self, name, values, changed):
        self.values[name] = values

    def annotate(self, attributes):
        self.attributes = attributes

    def color_states(self, colors):
        self.state_colors = {state: color for state, color in colors.items() if color is not None}

    def move(self, transform, state):
        for number, table in enumerate(self.tables):
            if state in (None, number + 1):
                self.tables[number] = replace(table, xyz=transform.apply(table.xyz))

    def show_state(self, state):
        self.state = state

    def delete(self):
        del self._viewer.objects[self.name()]

    def residues(self, name, value):
        """The numbers of the residues whose Cα has this value."""
        table = self.tables[0]
        return table.number[(table.name == "CA") & (self.values[name] == value)].tolist()


class MemoryViewer:
    """Selections are NAME, NAME/A,B or NAME:10-20, and several of those joined by spaces."""

    has_attributes = True

    def __init__(self, **proteins):
        self.objects = {
            name: MemoryObject(self, name, [each.atoms for each in states]) for name, states in proteins.items()
        }
        self._chains = {name: states[0].chain_names for name, states in proteins.items()}
        self.controller = Controller(self)
        self.actions, self.reports, self.undo_steps = [], [], []
        self.selected = ""  # what the user has picked
        self.names, self.legend, self.shapes = {}, None, []
        self.settings = {"camera": None, "background": "black"}

    def entries(self):
        found = ((name, each) for name, each in self.objects.items() if each.handle in self._chains)
        return [Entry(name, name, self._chains[each.handle], each.state_count()) for name, each in found]

    def chains_of(self, entry, chains):
        return f"{entry.name}/{','.join(chains)}"

    def select(self, text, protein=True):
        return [self._select(word) for word in text.split(" ") if word != "|"]

    def _select(self, word):
        rest, _, numbers = word.partition(":")
        name, _, chains = rest.partition("/")
        if name not in self.objects:
            raise MeloError(f"There is no {name}.")
        table = self.objects[name].tables[0]
        first, last = map(int, numbers.split("-")) if numbers else (-np.inf, np.inf)
        in_chains = np.isin(table.chain, chains.split(",")) | (not chains)
        return self.objects[name], np.flatnonzero(in_chains & (table.number >= first) & (table.number <= last))

    def picked(self):
        return self.select(self.selected) if self.selected else []

    def find(self, handle):
        return next((each for each in self.objects.values() if each.handle == handle), None)

    def are_models(self, objects):
        return False

    def add_morph(self, name, morph):
        tables = [replace(morph.atoms, xyz=xyz) for xyz in morph.xyz]
        made = self.objects[name] = MemoryObject(self, f"morph {uuid4()}", tables)
        return made, made.atom_ids()

    def name_selections(self, selections):
        self.names = selections

    def show_legend(self, legend):
        self.legend = legend

    def draw(self, shapes):
        self.shapes = [shape for _, own in shapes for shape in own]

    def look(self, points, rotation, close_up=False):
        self.settings["camera"] = [points.mean(axis=0).tolist(), None if rotation is None else rotation.tolist()]

    def view_settings(self):
        return dict(self.settings)

    def set_view_settings(self, settings):
        self.settings = dict(settings)

    def style_figure(self):
        self.settings["background"] = "white"

    def check_rendering(self, width):
        pass

    def render(self, path, width, dpi):
        Image.new("RGB", (width, width), self.settings["background"]).save(path)

    def show_report(self, report):
        self.reports.append(report)

    def command_text(self, action):
        options = (f"{name}={value}" for name, value in action.options.items())
        return " ".join([COMMANDS[action.command].words, *map(str, action.arguments), *options])

    def assembly_command(self, name, handle):
        return f"build {name}"

    def log(self, action):
        self.actions.append(action)

    def run(self, action):
        self.log(action)
        return self.controller.run(action)

    def register_undo(self, name, undo, redo):
        self.undo_steps.append((undo, redo))

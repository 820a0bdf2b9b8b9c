"""The Viewer protocol in PyMOL's terms."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from melo_core import MeloError
from melo_core.arrays import Floats
from melo_core.geometry import Transform
from melo_core.report import Report, as_text
from melo_core.session.layers import HIGHLIGHT, PAINT
from melo_core.session.viewer import Action, Attributes, Colors, Entry, Legend, LoadedStructure, Residues, Shape, Source
from melo_core.structure import Protein, ResidueKey

from . import commands
from .host import main_window
from .reading import exactly, read_atoms, selected_objects, state_of
from .scenery import Scenery
from .tracked import Tracked

CONSOLE_WIDTH = 70  # characters
PROTEIN = "name CA and (polymer.protein or not (inorganic or solvent))"


class PymolViewer:
    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self._tracked: dict[str, Tracked] = {}
        self._scenery = Scenery(cmd)
        self._outline: tuple = ()
        self._entries: list[Entry] = []

    def entries(self) -> list[Entry]:
        cmd = self._cmd
        # The panel asks several times a second, and each question about an object passes over all atoms.
        outline = (cmd.get_names("objects"), cmd.count_atoms("all"), cmd.count_states("all"), cmd.get_chains("all"))
        if outline != self._outline:
            self._outline, self._entries = outline, [_entry(cmd, name) for name in cmd.get_object_list(f"({PROTEIN})")]
        return self._entries

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        return f"{entry.selection} and ({' or '.join(f'chain {_quoted(chain)}' for chain in chains)})"

    def read(self, source: Source) -> LoadedStructure:
        cmd = self._cmd
        expression, names = self._protein_objects(source.selection)
        if len(names) > 1:
            raise MeloError(
                f"The selection {source.selection!r} spans {len(names)} objects ({', '.join(names[:6])}); "
                "narrow it to one, or use melo_states to compare several."
            )
        state = state_of(cmd, names[0], source.state)
        atoms = read_atoms(cmd, names[0], state, expression)
        protein = Protein.from_atoms(atoms.table, _label(names[0], state, cmd.count_states(exactly(names[0]))))
        tracked = self._track(names[0])
        tracked.note(atoms)
        return LoadedStructure(protein, tracked.handle, state)

    def split(self, selection: str) -> list[tuple[str, Source]]:
        cmd = self._cmd
        expression, names = self._protein_objects(selection)
        selected = Counter(name for name, _ in cmd.index(expression))
        sources = []
        for name in names:
            # PyMOL evaluates a pattern such as model_* slowly, so a whole object goes by its name.
            is_whole = selected[name] == cmd.count_atoms(exactly(name))
            part = name if is_whole else f"{exactly(name)} and {expression}" if len(names) > 1 else selection
            states = range(1, cmd.count_states(exactly(name)) + 1)
            sources += [(_label(name, state, len(states)), Source(part, state)) for state in states]
        return sources

    def name_of(self, handle: str) -> str | None:
        return self._tracked[handle].name if handle in self._tracked else None

    def positions(self, handle: str, state: int, residues: Sequence[ResidueKey]) -> Floats:
        points = np.full((len(residues), 3), np.nan)
        if name := self.name_of(handle):
            for row, atom in enumerate(self._tracked[handle].ca_atoms(residues)):
                found = None if atom is None else self._cmd.get_coords(f"{exactly(name)} and index {atom + 1}", state)
                points[row] = np.nan if found is None else found[0]
        return points

    def picked(self) -> Residues:
        active = " or ".join(["?pk1", *map(exactly, self._cmd.get_names("selections", enabled_only=1))])
        atoms: dict[str, list[int]] = {}
        for name, index in self._cmd.index(active):
            atoms.setdefault(name, []).append(index - 1)
        return {
            handle: tracked.residues_of(np.array(atoms[name]))
            for handle, tracked in self._tracked.items()
            if tracked.last_name in atoms and (name := tracked.name) in atoms
        }

    def undoable(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    def paint(self, colors: Colors) -> None:
        for handle, tracked in self._tracked.items():
            tracked.recolor(PAINT, colors.get(handle, {}))

    def highlight(self, colors: Colors) -> None:
        for handle, tracked in self._tracked.items():
            tracked.recolor(HIGHLIGHT, colors.get(handle, {}))

    def restore_colors(self) -> None:
        for tracked in self._tracked.values():
            tracked.recolor(PAINT, {}, restore=True)

    def annotate(self, attributes: Attributes) -> None:
        """Open-source PyMOL has no custom properties, and B-factors are the user's."""

    def name_selections(self, group: str, selections: Mapping[str, Residues]) -> None:
        self._scenery.select(group, dict(zip(selections, self._selections(list(selections.values())), strict=True)))

    def show_legend(self, legend: Legend | None) -> None:
        self._scenery.show_legend(legend)

    def draw(self, shapes: Sequence[Shape]) -> None:
        self._scenery.draw(shapes)

    def move(self, handle: str, transform: Transform, state: int | None) -> None:
        if name := self.name_of(handle):
            # transform_object misplaces an object that has a state matrix.
            self._cmd.transform_selection(exactly(name), transform.matrix.ravel().tolist(), state or 0, homogenous=1)

    def bring_into_view(self, residues: Residues) -> None:
        (selection,) = self._selections([residues])
        low, high = np.array(self._cmd.get_extent(selection))
        centre = np.array(self._cmd.get_position())
        if np.any((centre < low) | (centre > high)):
            self._cmd.zoom(f"byobject {selection}")

    def show_state(self, handle: str, state: int) -> None:
        cmd, name = self._cmd, self.name_of(handle)
        if name and cmd.count_states(exactly(name)) > 1:
            cmd.set("state", state)
            if cmd.get_setting_int("state", name) != state:  # the object has a state of its own
                cmd.set("state", state, name)

    def show_report(self, report: Report) -> None:
        text = as_text(report)
        if main_window() and report.tables:  # its console is narrow, and shows only the last few lines
            text = f"{as_text(report, CONSOLE_WIDTH)}\n{textwrap.fill(report.headline, CONSOLE_WIDTH)}"
        print(textwrap.indent(text, " "))

    def run(self, action: Action) -> None:
        self.log(action)
        getattr(commands, _command_name(action))(*action.arguments, **action.options, _self=self._cmd)

    def log(self, action: Action) -> None:
        options = [f"{key}={int(value) if isinstance(value, bool) else value}" for key, value in action.options.items()]
        arguments = [f'"{text}"' if action.command == "save" else text for text in action.arguments]
        line = f"{_command_name(action)} {', '.join([*arguments, *options])}".rstrip()
        print(f"PyMOL>{line}")
        self._cmd.log(f"{line}\n", f"cmd.do({line!r})\n")

    @contextmanager
    def leaving_no_trace_on_error(self) -> Iterator[None]:
        """Reading an object marks it with a hidden selection, which a failed command must not leave behind."""
        known = set(self._tracked)
        try:
            yield
        except MeloError:
            for handle in set(self._tracked) - known:
                del self._tracked[handle]
                self._cmd.delete(handle)
            raise

    def snapshot(self) -> dict[str, Any]:
        objects = [tracked.snapshot() for tracked in self._tracked.values() if tracked.name]
        return {"objects": objects, "names": self._scenery.names}

    def restore(self, record: dict[str, Any]) -> None:
        self._tracked |= {saved["handle"]: Tracked.restore(self._cmd, saved) for saved in record["objects"]}
        self._scenery.names = record["names"]

    def _protein_objects(self, selection: str) -> tuple[str, list[str]]:
        expression, names = selected_objects(self._cmd, selection)
        with_protein = self._cmd.get_object_list(f"{expression} and {PROTEIN}")
        # Extending to whole residues is slow on large selections, which do not need it.
        with_protein = with_protein or self._cmd.get_object_list(f"(byres {expression}) and {PROTEIN}")
        if not with_protein:
            raise MeloError(
                f"The selection {selection!r} contains no protein; select at least part of a protein chain."
            )
        return expression, [name for name in names if name in with_protein]

    def _track(self, name: str) -> Tracked:
        names = set(self._cmd.get_names("objects"))
        likely = [each for each in self._tracked.values() if each.last_name == name or each.last_name not in names]
        for tracked in [*likely, *(self._tracked.values() if likely else ())]:
            if tracked.name == name:
                return tracked
        self._tracked = {handle: each for handle, each in self._tracked.items() if each.last_name}
        tracked = Tracked.start(self._cmd, name)
        return self._tracked.setdefault(tracked.handle, tracked)

    def _selections(self, groups: Sequence[Residues]) -> list[str]:
        handles = [handle for handle in dict.fromkeys(h for group in groups for h in group) if self.name_of(handle)]
        parts = [self._tracked[handle].selections([group.get(handle, ()) for group in groups]) for handle in handles]
        return [f"({' or '.join(part[number] for part in parts) or 'none'})" for number in range(len(groups))]


def _label(name: str, state: int, states: int) -> str:
    return f"{name} state {state}" if states > 1 else name


def _command_name(action: Action) -> str:
    return "melo" if action.command == "compare" else f"melo_{action.command}"


def _entry(cmd: Any, name: str) -> Entry:
    is_plain = name.replace("_", "").isalnum() and cmd.get_legal_name(name) == name
    chains = tuple(cmd.get_chains(f"{exactly(name)} and {PROTEIN}"))
    return Entry(name, name if is_plain else exactly(name), chains, cmd.count_states(exactly(name)))


def _quoted(chain: str) -> str:
    return chain if chain.isalnum() and len(chain) == 1 else f'"{chain}"'

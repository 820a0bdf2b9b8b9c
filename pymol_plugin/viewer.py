"""The Viewer protocol in PyMOL's terms."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from melo_core import MeloError
from melo_core.arrays import Floats
from melo_core.geometry import Transform
from melo_core.protein import Protein, ResidueKey
from melo_core.report import Report, as_text
from melo_core.view.viewer import Action, Attributes, Colors, Entry, Legend, Placed, Residues, Shape, Source

from . import commands
from .host import main_window
from .reading import exactly, read_atoms, selected_objects, state_of
from .scenery import Scenery
from .tracked import HIGHLIGHT, PAINT, Tracked

CONSOLE_WIDTH = 70  # characters
PROTEIN = "name CA and (polymer.protein or not (inorganic or solvent))"


class PymolViewer:
    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self._tracked: dict[str, Tracked] = {}
        self._scenery = Scenery(cmd)

    def entries(self) -> list[Entry]:
        cmd = self._cmd
        return [
            Entry(
                name,
                _spelled(cmd, name),
                tuple(cmd.get_chains(f"{exactly(name)} and {PROTEIN}")),
                cmd.count_states(exactly(name)),
            )
            for name in cmd.get_object_list(f"({PROTEIN})")
        ]

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        return f"{entry.selection} and ({' or '.join(f'chain {_quoted(chain)}' for chain in chains)})"

    def read(self, source: Source) -> Placed:
        cmd = self._cmd
        expression, names = self._protein_objects(source.selection)
        if len(names) > 1:
            raise MeloError(
                f"The selection {source.selection!r} spans {len(names)} objects ({', '.join(names[:6])}); "
                "narrow it to one, or use melo_states to compare several."
            )
        state = state_of(cmd, names[0], source.state)
        atoms = read_atoms(cmd, names[0], state, expression)
        protein = Protein.from_atoms(atoms.table, self._label(names[0], state))
        tracked = self._track(names[0])
        tracked.note(atoms)
        return Placed(protein, tracked.handle, state)

    def split(self, selection: str) -> list[tuple[str, Source]]:
        expression, names = self._protein_objects(selection)
        return [
            (
                self._label(name, state),
                Source(f"{exactly(name)} and {expression}" if len(names) > 1 else selection, state),
            )
            for name in names
            for state in range(1, self._cmd.count_states(exactly(name)) + 1)
        ]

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
            for handle, tracked in (self._tracked.items() if atoms else ())
            if (name := tracked.name) in atoms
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
        self._scenery.select(group, {name: self._selection(residues) for name, residues in selections.items()})

    def show_legend(self, legend: Legend | None) -> None:
        self._scenery.show_legend(legend)

    def draw(self, shapes: Sequence[Shape]) -> None:
        self._scenery.draw(shapes)

    def move(self, handle: str, transform: Transform, state: int | None) -> None:
        if name := self.name_of(handle):
            # transform_object misplaces an object that has a state matrix.
            self._cmd.transform_selection(exactly(name), transform.matrix.ravel().tolist(), state or 0, homogenous=1)

    def bring_into_view(self, residues: Residues) -> None:
        selection = self._selection(residues)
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

    def snapshot(self) -> dict[str, Any]:
        objects = [tracked.snapshot() for tracked in self._tracked.values() if tracked.name]
        return {"objects": objects, "names": self._scenery.names}

    def restore(self, record: dict[str, Any]) -> None:
        self._tracked |= {saved["handle"]: Tracked.restore(self._cmd, saved) for saved in record["objects"]}
        self._scenery.names = record["names"]

    def _protein_objects(self, selection: str) -> tuple[str, list[str]]:
        expression, names = selected_objects(self._cmd, selection)
        with_protein = self._cmd.get_object_list(f"(byres {expression}) and {PROTEIN}")
        if not with_protein:
            raise MeloError(
                f"The selection {selection!r} contains no protein; select at least part of a protein chain."
            )
        return expression, [name for name in names if name in with_protein]

    def _label(self, name: str, state: int) -> str:
        return f"{name} state {state}" if self._cmd.count_states(exactly(name)) > 1 else name

    def _track(self, name: str) -> Tracked:
        self._tracked = {handle: tracked for handle, tracked in self._tracked.items() if tracked.name}
        tracked = next((tracked for tracked in self._tracked.values() if tracked.name == name), None)
        tracked = tracked or Tracked.start(self._cmd, name)
        return self._tracked.setdefault(tracked.handle, tracked)

    def _selection(self, residues: Residues) -> str:
        present = [(self._tracked[handle], keys) for handle, keys in residues.items() if self.name_of(handle)]
        return f"({' or '.join(tracked.selection(tracked.atoms_of(keys)) for tracked, keys in present) or 'none'})"


def _command_name(action: Action) -> str:
    return "melo" if action.command == "compare" else f"melo_{action.command}"


def _spelled(cmd: Any, name: str) -> str:
    """As a user would type the name, where that is safe."""
    return name if name.replace("_", "").isalnum() and cmd.get_legal_name(name) == name else exactly(name)


def _quoted(chain: str) -> str:
    return chain if chain.isalnum() and len(chain) == 1 else f'"{chain}"'

"""The session's Viewer protocol in ChimeraX's terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from chimerax.atomic import selected_atoms
from chimerax.core.commands import log_equivalent_command, run
from chimerax.core.errors import UserError
from chimerax.core.undo import UndoAction
from chimerax.std_commands.coordset import coordset, coordset_slider
from chimerax.std_commands.sym import pdb_assemblies

from melo_core import MeloError
from melo_core.base.arrays import Floats, Ints
from melo_core.coloring import Legend
from melo_core.morph import Morph
from melo_core.report import Link, Report, as_html, as_text
from melo_core.session.commands import Action
from melo_core.session.controller import Controller
from melo_core.session.viewer import Entry, Selection, Shape

from . import selections
from .camera import Camera
from .command_text import command_text, quoted_path
from .objects import StructureObject, morph_structure
from .scenery import Scenery

MORPH_ROUNDS = 5  # there and back; then the slider takes over
MORPH_PAUSE = 2  # frames of the window for each of the morph


class _Step(UndoAction):
    def __init__(self, name: str, undo: Callable[[], None], redo: Callable[[], None]) -> None:
        super().__init__(name)
        self._undo, self._redo = undo, redo

    def undo(self) -> None:
        self._undo()

    def redo(self) -> None:
        self._redo()


class ChimeraxViewer:
    """It holds its controller, because links in the Log concern the result on show."""

    has_attributes = True

    def __init__(self, session: Any) -> None:
        self._session = session
        self.objects: dict[Any, Any] = {}  # for each structure that a command has named, its StructureObject
        self.scenery, self._names = Scenery(session), selections.Names(session)
        self.camera = Camera(session, self.scenery)
        self.controller = Controller(self)

    def entries(self) -> list[Entry]:
        return selections.entries(self._session)

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        return selections.chains_spec(entry.selection, chains)

    def select(self, text: str, protein: bool = True) -> Selection:
        return [self._indexed(*part) for part in selections.specified(self._session, text, protein)]

    def load(self, path: Path) -> str:
        (structure,), _ = self._session.open_command.open_data(str(path), log_info=False)
        self._session.models.add([structure])
        return selections.model_spec(structure)

    def picked(self) -> Selection:
        return [self._indexed(*part) for part in selected_atoms(self._session).by_structure if part[0] in self.objects]

    def find(self, handle: str) -> StructureObject | None:
        return next((each for each in reversed(self.objects.values()) if each.handle == handle and each.name()), None)

    def are_models(self, objects: Sequence[Any]) -> bool:
        return selections.are_submodels([each.structure for each in objects])

    def add_morph(self, name: str, morph: Morph) -> tuple[StructureObject, Ints]:
        session = self._session
        structure = morph_structure(session, name, morph)
        session.models.add([structure])
        if session.ui.is_gui:
            coordset_slider(session, [structure], pause_frames=MORPH_PAUSE)
            coordset(session, [structure], None, pause_frames=MORPH_PAUSE, loop=MORPH_ROUNDS, bounce=True)
        return self._indexed(structure, structure.atoms)

    def name_selections(self, selections: Mapping[str, Selection]) -> None:
        self._names.define({name: _atoms_of(selection) for name, selection in selections.items()})

    def show_legend(self, legend: Legend | None) -> None:
        self.camera.end_close_up()  # every command comes by here, before it aims the camera
        self.scenery.show_legend(legend)

    def draw(self, shapes: Sequence[tuple[Any, Sequence[Shape]]]) -> None:
        self.scenery.draw([(each.structure, own) for each, own in shapes])

    def look(self, points: Floats, rotation: Floats | None, close_up: bool = False) -> None:
        self.camera.look(points, rotation, close_up)

    def view_settings(self) -> dict[str, Any]:
        return self.camera.settings()

    def set_view_settings(self, settings: Mapping[str, Any]) -> None:
        self.camera.set_settings(settings)

    def style_figure(self) -> None:
        self.camera.style_figure()

    def check_rendering(self, width: int) -> None:
        self.camera.check_rendering(width)

    def render(self, path: Path, width: int, dpi: int | None) -> None:
        self.camera.render(path, width, dpi)

    def show_report(self, report: Report) -> None:
        """The Log scrolls to its end, so the headline comes last."""
        if self._session.ui.is_gui:
            parts = [replace(report, headline="", scores=()), replace(report, title="", tables=())]
            text = "".join(as_html(part, self._address) for part in (parts if report.scores else [report]))
            self._session.logger.info(text, is_html=True)
        else:
            self._session.logger.info(as_text(report, headline_last=bool(report.scores)))

    def command_text(self, action: Action) -> str:
        return command_text(action)

    def assembly_command(self, name: str, handle: str) -> str:
        """`sym` needs the header's operators. Without `copies` it only draws a large assembly."""
        if found := self.find(handle):
            structure, spec = found.structure, selections.model_spec(found.structure)
            if assemblies := pdb_assemblies(structure):
                return f"sym {spec} assembly {assemblies[0].id} copies true"
            if any("BIOMT" in line for line in structure.metadata.get("REMARK", ())):
                return f"sym {spec} biomt copies true"
        return "open its mmCIF file and use sym"

    def run(self, action: Action) -> None:
        try:
            run(self._session, command_text(action))
        except UserError as error:
            raise MeloError(str(error)) from None

    def log(self, action: Action) -> None:
        log_equivalent_command(self._session, command_text(action))

    def register_undo(self, name: str, undo: Callable[[], None], redo: Callable[[], None]) -> None:
        self._session.undo.register(_Step(name, undo, redo))

    def _indexed(self, structure: Any, atoms: Any) -> tuple[StructureObject, Ints]:
        if structure not in self.objects:
            self.objects[structure] = StructureObject(structure)
        return self.objects[structure], np.flatnonzero(structure.atoms.mask(atoms))

    def _address(self, link: Link | Path) -> str:
        if isinstance(link, Path):
            return "cxcmd:" + quote(f"open {quoted_path(str(link))}")
        if link.row and (name := self.controller.session.shown_name):
            actions = Action("show", (name,)), Action("highlight", (), dict([link.row]))
            return "cxcmd:" + quote("; ".join(map(command_text, actions)))
        found = _atoms_of(self.controller.atoms_of(np.array(link.pairs, dtype=int)))
        specs = [selections.residues_spec(structure, atoms.unique_residues) for structure, atoms in found if len(atoms)]
        return "cxcmd:" + quote(f"select {' '.join(specs) or 'clear'}")


def _atoms_of(selection: Sequence[tuple[Any, Ints]]) -> list[tuple[Any, Any]]:
    return [(each.structure, each.structure.atoms.filter(indices)) for each, indices in selection]

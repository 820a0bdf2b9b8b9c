"""The Viewer protocol in ChimeraX's terms."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import numpy as np
from chimerax.core.commands import log_equivalent_command, run
from chimerax.core.errors import UserError

from melo_core import MeloError
from melo_core.arrays import Floats
from melo_core.geometry import Transform
from melo_core.report import Link, Report, as_html, as_text
from melo_core.session import layers
from melo_core.session.commands import COLORS, HIGHLIGHT, RESULT, SERIES, Controller
from melo_core.session.viewer import Action, Attributes, Colors, Entry, Legend, LoadedStructure, Residues, Shape, Source
from melo_core.structure import Protein, ResidueKey

from . import placing, specs
from .entries import all_entries, entry_name
from .history import History
from .key import Key
from .marks import Marks
from .names import Names
from .reading import coordset_id, in_scene, read_atoms, state_of
from .spelling import command_text
from .tracked import Tracked


class ChimeraxViewer:
    """It holds its controller, because links in the Log and undo both concern the result on show."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._history = History(session)
        self.tracked: dict[str, Tracked] = {}
        self.key, self.marks, self.names = Key(session), Marks(session), Names(session, self._find)
        self.controller = Controller(self)

    def entries(self) -> list[Entry]:
        return all_entries(self._session)

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        return specs.chains_spec(entry.selection, chains)

    def read(self, source: Source) -> LoadedStructure:
        structure, atoms, wanted = specs.one_structure(self._session, source.selection, source.state)
        state = state_of(structure, wanted)
        reading = read_atoms(structure, state, atoms)
        protein = Protein.from_atoms(reading.table, _state_name(structure, state))
        handle = next((handle for handle, tracked in self._open() if tracked.structure is structure), None)
        if handle is None:
            handle = uuid.uuid4().hex
            self.tracked[handle] = Tracked(structure)
        self.tracked[handle].note(reading)
        return LoadedStructure(protein, handle, state)

    def split(self, selection: str) -> list[tuple[str, Source]]:
        parts = specs.specified_protein(self._session, selection)
        lasting = {structure: specs.part_spec(structure, atoms, selection) for structure, atoms in parts}
        return [
            (_state_name(structure, state), Source(spec, state))
            for structure, spec in lasting.items()
            for state in range(1, structure.num_coordsets + 1)
        ]

    def name_of(self, handle: str) -> str | None:
        return entry_name(tracked.structure) if (tracked := self._get(handle)) else None

    def positions(self, handle: str, state: int, residues: Sequence[ResidueKey]) -> Floats:
        points = np.full((len(residues), 3), np.nan)
        if not (tracked := self._get(handle)) or (number := coordset_id(tracked.structure, state)) is None:
            return points
        for row, residue in enumerate(map(tracked.residue, residues)):
            if residue is not None and (atom := residue.find_atom("CA")) is not None:
                points[row] = atom.coord if atom.num_alt_locs else atom.get_coordset_coord(number)
        return in_scene(tracked.structure, points)

    def picked(self) -> Residues:
        return {handle: keys for handle, tracked in self._open() if (keys := tracked.selected())}

    @contextmanager
    def undoable(self, name: str) -> Iterator[None]:
        with self._history.step(name):
            for capture in (self._capture_controller, self.key.capture, self.marks.capture, self.names.capture):
                self._history.keep(capture)
            yield

    def paint(self, colors: Colors) -> None:
        self._recolor(layers.PAINT, colors)

    def highlight(self, colors: Colors) -> None:
        self._recolor(layers.HIGHLIGHT, colors)

    def restore_colors(self) -> None:
        self._recolor(layers.PAINT, {}, restore=True)

    def annotate(self, attributes: Attributes) -> None:
        for handle, values in attributes.items():
            if tracked := self._get(handle):
                self._history.keep(tracked.capture_attributes, tracked.structure)
                tracked.annotate(values)

    def name_selections(self, group: str, selections: Mapping[str, Residues]) -> None:
        self.names.define({group: selections})

    def show_legend(self, legend: Legend | None) -> None:
        self.key.show(legend)

    def draw(self, shapes: Sequence[Shape]) -> None:
        self.marks.draw(shapes)

    def move(self, handle: str, transform: Transform, state: int | None) -> None:
        if tracked := self._get(handle):
            placing.move(self._history, tracked.structure, transform, state)

    def bring_into_view(self, residues: Residues) -> None:
        if found := self._find(residues):
            points = np.concatenate([part.atoms.scene_coords for _, part in found])
            placing.bring_into_view(self._history, self._session.main_view, points, [each for each, _ in found])

    def show_state(self, handle: str, state: int) -> None:
        if not (tracked := self._get(handle)):
            return
        structure = tracked.structure
        if (number := coordset_id(structure, state)) is not None:
            self._history.keep_property(structure, "active_coordset_id", structure)
            structure.active_coordset_id = number
        for model in (structure, *self._other_conformers(structure)):
            self._history.keep_property(model, "display", model)
            model.display = model is structure

    def show_report(self, report: Report) -> None:
        if self._session.ui.is_gui:
            self._session.logger.info(as_html(report, self._address), is_html=True)
        else:
            self._session.logger.info(as_text(report))

    def run(self, action: Action) -> None:
        try:
            run(self._session, command_text(action))
        except UserError as error:
            raise MeloError(str(error)) from None

    def log(self, action: Action) -> None:
        log_equivalent_command(self._session, command_text(action))

    def forget_closed(self) -> None:
        self.tracked = dict(self._open())
        self.controller.forget_deleted()
        self.names.forget_closed()
        self.key.remove_title_if_alone()

    def _open(self) -> list[tuple[str, Tracked]]:
        return [(handle, tracked) for handle, tracked in self.tracked.items() if tracked.is_open]

    def _get(self, handle: str) -> Tracked | None:
        tracked = self.tracked.get(handle)
        return tracked if tracked and tracked.is_open else None

    def _find(self, residues: Residues) -> list[tuple[Any, Any]]:
        """Each structure with those of the residues that it still has."""
        parts = ((tracked, keys) for handle, keys in residues.items() if (tracked := self._get(handle)))
        return [(tracked.structure, found) for tracked, keys in parts if len(found := tracked.residues(keys))]

    def _recolor(self, layer: str, colors: Colors, restore: bool = False) -> None:
        for handle, tracked in self._open():
            if colors.get(handle) or tracked.has_colors(layers.HIGHLIGHT) or restore:
                self._history.keep(tracked.capture_colors, tracked.structure)
                tracked.recolor(layer, colors.get(handle, {}), restore)

    def _address(self, link: Link) -> str:
        shown = self.controller.shown
        found = self._find(shown.residues(link.pairs)) if shown else []
        return "cxcmd:" + quote(f"select {' '.join(specs.residues_spec(*part) for part in found) or 'clear'}")

    def _other_conformers(self, structure: Any) -> list[Any]:
        """The sub-models of an NMR ensemble all show at once, and would bury the chosen one and the reference."""
        series = self.controller.series
        if series is None or len(structure.id) == 1:
            return []
        reference, *_ = specs.one_structure(self._session, series.reference.selection, series.reference.state)
        members = (tracked.structure for handle in series.members if (tracked := self._get(handle)))
        return [member for member in members if member.parent is structure.parent and member is not reference]

    def _capture_controller(self) -> Callable[[], None]:
        controller = self.controller
        held = {name: getattr(controller, name) for name in ("shown", "series", "frame", "coloring", "highlighted")}

        def bring_back() -> None:
            is_other = controller.shown is not held["shown"] or controller.series is not held["series"]
            for name, value in held.items():
                setattr(controller, name, value)
            for change in (RESULT, SERIES) if is_other else (COLORS, HIGHLIGHT):
                controller.announce(change)
            self.forget_closed()

        return bring_back


def _state_name(structure: Any, state: int) -> str:
    return specs.label(structure) + (f" state {state}" if structure.num_coordsets > 1 else "")

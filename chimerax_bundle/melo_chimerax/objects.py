"""A ChimeraX structure as the session sees it: atoms to read, to style and to move."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from chimerax.atomic import Atom, AtomicStructure, Residue
from chimerax.atomic.colors import element_colors
from chimerax.geometry import Place
from chimerax.pdb_matrices import unit_cell_parameters
from chimerax.std_commands.coordset import coordset_stop

from melo_core import MeloError, palette
from melo_core.base.arrays import Bools, Floats, Ints, run_starts
from melo_core.base.geometry import Transform
from melo_core.morph import Morph
from melo_core.session.viewer import UNTOUCHED, Style
from melo_core.structure import AtomTable, Cell

from .selections import entry_name, short_name

OPAQUE = 255
_RGB, _ALPHA = slice(0, 3), 3
# For each property of a style: whether the residue holds it, ChimeraX's name, and the part of a colour that it is.
_PROPERTIES: dict[str, tuple[bool, str, Any]] = {
    "atom color": (False, "colors", _RGB),
    "atom opacity": (False, "colors", _ALPHA),
    "atom shown": (False, "displays", None),
    "atom style": (False, "draw_modes", None),
    "ribbon color": (True, "ribbon_colors", _RGB),
    "ribbon opacity": (True, "ribbon_colors", _ALPHA),
    "ribbon shown": (True, "ribbon_displays", None),
    "ring color": (True, "ring_colors", _RGB),
    "backbone hidden": (True, "ribbon_hide_backbones", None),
}
LOCATION = "alternate location"
GAP_LABELS = "gap labels shown"  # ChimeraX writes "12 residues" on each gap of a chain, over everything else


class StructureObject:
    """The session's `HostObject`. Its states are the coordinate sets, counted from 1 whatever their IDs."""

    def __init__(self, structure: Any, handle: str = "") -> None:
        self.structure = structure
        self.handle = handle or uuid.uuid4().hex
        self.is_closed_by_melo = False
        self._atoms = structure.atoms
        self._pointers, self._ids = self._atoms.pointers.copy(), np.arange(len(self._atoms))
        self._next_id = len(self._ids)
        self._state_colors: dict[int, int] = {}
        self._colored_as = 0  # the state whose colour is on show, or 0 while that of the style is

    def name(self) -> str | None:
        return None if self.structure.deleted or self.structure.id is None else entry_name(self.structure)

    def short_name(self) -> str:
        return short_name(self.structure)

    def origin(self, state: int) -> tuple[Path, int] | None:
        """The models of a file are coordinate sets, or sub-models that are numbered in their order."""
        structure = self.structure
        if not (file := getattr(structure, "filename", None)):
            return None
        is_submodel = len(structure.id) > 1 and self.state_count() == 1
        return Path(file).absolute(), structure.id[-1] if is_submodel else state

    def state_count(self) -> int:
        return int(self.structure.num_coordsets)

    def current_state(self) -> int:
        return int(np.argmax(self.structure.coordset_ids == self.structure.active_coordset_id)) + 1

    def atom_ids(self) -> Ints:
        """A deleted atom drops out of our collection, so a new one that takes over its address is still new."""
        if not len(self._atoms) == len(self._ids) == self.structure.num_atoms:
            atoms, surviving = self.structure.atoms, self._ids[np.isin(self._pointers, self._atoms.pointers)]
            ids = np.append(surviving, -1)[self._atoms.indices(atoms)]
            new = np.flatnonzero(ids < 0)
            ids[new] = self._next_id + np.arange(len(new))
            self._atoms, self._pointers, self._ids = atoms, atoms.pointers.copy(), ids
            self._next_id += len(new)
        return self._ids

    def read(self, state: int) -> tuple[AtomTable, Ints]:
        residues = self.structure.residues
        atoms = residues.atoms
        stored = self._stored(state)[atoms.coord_indices]
        if np.isnan(stored).any():
            raise MeloError(f"State {state} of {self.name()} lacks some of the atoms; choose another state.")
        counts = np.maximum(atoms.num_alt_locs.astype(int), 1)
        atom = np.repeat(np.arange(len(atoms)), counts)
        xyz, occupancy, b_factor = stored[atom], atoms.occupancies[atom], atoms.bfactors[atom]
        altloc, has_locations = np.full(len(atom), "", "U1"), atoms.num_alt_locs > 0
        first_rows = (np.cumsum(counts) - counts)[has_locations].tolist()
        for each, first_row in zip(atoms.filter(has_locations), first_rows, strict=True):
            for row, location in enumerate(sorted(each.alt_locs), first_row):
                xyz[row], altloc[row] = each.get_alt_loc_coord(location), location.strip()
                occupancy[row] = each.get_alt_loc_occupancy(location)

        residue = residues.indices(atoms.residues)[atom]
        table = AtomTable.from_columns(
            chain=_stripped(residues.chain_ids)[residue],
            number=residues.numbers[residue],
            insertion=_stripped(residues.insertion_codes)[residue],
            residue_name=_stripped(residues.names)[residue],
            name=_stripped(atoms.names)[atom],
            altloc=altloc,
            element=_stripped(atoms.element_names)[atom],
            # An atom that was written as 0,0,0 has no place, wherever the model has been moved.
            xyz=np.where(xyz.any(axis=1)[:, None], self._placement().apply(xyz), 0),
            occupancy=occupancy,
            b_factor=b_factor,
        )
        return table, self.structure.atoms.indices(atoms)[atom]

    def cell(self, state: int) -> Cell | None:
        try:
            found = unit_cell_parameters(self.structure)
        except (ValueError, IndexError):  # a header that ChimeraX kept but cannot read
            return None
        if not found:
            return None
        (a, b, c), (alpha, beta, gamma) = found[:3], np.degrees(found[3:6]).tolist()
        cell = Cell.if_real(a, b, c, alpha, beta, gamma, found[6] or "P 1")
        return cell and cell.moved(self._placement())

    def coordinates(self, state: int) -> Floats:
        atoms = self.structure.atoms
        if state == self.current_state():  # with the alternate locations on show
            return self._placement().apply(atoms.coords)
        return self._placement().apply(self._stored(state)[atoms.coord_indices])

    def properties(self, style: Style) -> dict[str, Ints]:
        atoms, sticks, hidden = self.structure.atoms, style.sticks, style.hidden
        is_plain_stick = sticks & (style.color == UNTOUCHED) & (atoms.element_numbers != 6)
        opacity = np.where(style.ghost == UNTOUCHED, UNTOUCHED, OPAQUE * (100 - style.ghost) // 100)
        on_ribbon = np.where(style.is_ca, style.color, UNTOUCHED)
        # ChimeraX opens five chains or more as spheres, in which one structure buries the other.
        is_sphere = atoms.draw_modes == Atom.SPHERE_STYLE
        is_spacefill = style.is_ca.any() and is_sphere[style.is_ca].mean() > 0.5
        is_traced = is_spacefill & _in_residue_of(atoms, (on_ribbon != UNTOUCHED) & is_sphere)
        is_traced &= atoms.residues.polymer_types != Residue.PT_NONE
        # It also opens with the side chains and waters around ligands on show, among which ours would be lost.
        is_clutter = np.zeros(len(atoms), bool)
        if sticks.any() or is_traced.any():
            is_clutter = _in_residue_of(atoms, (on_ribbon != UNTOUCHED) & atoms.residues.ribbon_displays)
            is_clutter &= atoms.residues.polymer_types == Residue.PT_AMINO
            is_clutter |= atoms.structure_categories == "solvent"
        is_ion = atoms.num_bonds == 0
        return {
            "atom color": np.where(is_plain_stick, _packed(element_colors(atoms.element_numbers)), style.color),
            "atom opacity": np.where(sticks, OPAQUE, opacity),
            "atom shown": np.select([sticks, hidden | is_traced | is_clutter], [1, 0], UNTOUCHED),
            "atom style": np.select([sticks & is_ion, sticks], [Atom.BALL_STYLE, Atom.STICK_STYLE], UNTOUCHED),
            "ribbon color": on_ribbon,
            "ribbon opacity": np.where(style.is_ca, opacity, UNTOUCHED),
            "ribbon shown": np.select([hidden, is_traced], [0, 1], UNTOUCHED),
            "ring color": on_ribbon,
            "backbone hidden": np.where(sticks & style.is_ca, 0, UNTOUCHED),
            GAP_LABELS: np.where(on_ribbon != UNTOUCHED, 0, UNTOUCHED),
            LOCATION: np.full(len(atoms), UNTOUCHED) if style.location is None else style.location,
        }

    def color_states(self, colors: Mapping[int, int | None]) -> None:
        """Coordinate sets share their colours, so these are swapped in as each set comes on show."""
        self.follow_state(0)
        self._state_colors = {state: color for state, color in colors.items() if color is not None}
        self.follow_state()

    def follow_state(self, state: int | None = None) -> None:
        """Show the colour of a state, by default the one on show. State 0 has that of the style, the first's."""
        if not self._state_colors:
            return
        state = self.current_state() if state is None else state
        first = next(iter(self._state_colors.values()))
        old, new = (self._state_colors.get(each, first) for each in (self._colored_as, state))
        self._colored_as = state
        for name in ("atom color", "ribbon color", "ring color") if old != new else ():
            values = self._get(name)
            self.put(name, np.full_like(values, new), values == old)

    def get(self, name: str) -> Ints:
        self.follow_state(0)  # until the next frame is drawn
        return self._get(name)

    def _get(self, name: str) -> Ints:
        if name == GAP_LABELS:
            return np.full(self.structure.num_atoms, int(any(labels.display for labels in self._gap_labels())))
        if name == LOCATION:
            return np.array([ord(each or " ") for each in self.structure.atoms.alt_locs])
        is_residues, attribute, part = _PROPERTIES[name]
        atoms = self.structure.atoms
        values = getattr(atoms.residues if is_residues else atoms, attribute)
        return _packed(values) if part is _RGB else (values if part is None else values[:, part]).astype(np.int64)

    def put(self, name: str, values: Ints, changed: Bools) -> None:
        if name == GAP_LABELS:
            for labels in self._gap_labels():
                labels.display = bool(values[changed].any())
            return
        atoms = self.structure.atoms.filter(changed)
        if name == LOCATION:
            for atom, location in zip(atoms, map(chr, values[changed].tolist()), strict=True):
                if location in atom.alt_locs:
                    atom.alt_loc = location  # for its whole residue
            return
        is_residues, attribute, part = _PROPERTIES[name]
        holders = atoms.residues if is_residues else atoms
        wanted = getattr(holders, attribute)
        wanted[... if part is None else (slice(None), part)] = (
            palette.channels(values[changed]) if part is _RGB else values[changed]
        )
        setattr(holders, attribute, wanted)

    def annotate(self, attributes: Mapping[str, Sequence[Any]]) -> None:
        residues = self.structure.residues
        residue_of_atom = residues.indices(self.structure.atoms.residues).tolist()
        for name, values in attributes.items():
            known = {index: value for index, value in zip(residue_of_atom, values, strict=True) if value is not None}
            if known:
                kind = type(next(iter(known.values())))
                Residue.register_attr(self.structure.session, name, "MELO", attr_type=kind, can_return_none=True)
            for index, residue in enumerate(residues):
                if index in known or getattr(residue, name, None) is not None:
                    setattr(residue, name, known.get(index))

    def move(self, transform: Transform, state: int | None) -> None:
        structure = self.structure
        position = structure.scene_position
        motion = position.inverse() * Place(matrix=transform.matrix[:3]) * position
        if state is None or self.state_count() == 1:
            # All positions, so that the graphical clones of `sym` come along.
            structure.positions = structure.position * motion * structure.position.inverse() * structure.positions
        elif state <= self.state_count():  # coordinate sets share the position, so one moves only by new coordinates
            shown = structure.active_coordset_id
            structure.active_coordset_id = structure.coordset_ids[state - 1]
            structure.atoms.transform(motion)
            structure.active_coordset_id = shown

    def show_state(self, state: int) -> None:
        coordset_stop(self.structure.session, [self.structure])
        if state <= self.state_count():
            self.structure.active_coordset_id = self.structure.coordset_ids[state - 1]
        self.follow_state()

    def delete(self) -> None:
        self.is_closed_by_melo = True
        self.structure.session.models.close([self.structure])

    def _gap_labels(self) -> list[Any]:
        group = self.structure.pbg_map.get(self.structure.PBG_MISSING_STRUCTURE)
        return [] if group is None else group.child_models()

    def _placement(self) -> Transform:
        matrix = self.structure.scene_position.matrix
        return Transform(matrix[:, :3].copy(), matrix[:, 3].copy())

    def _stored(self, state: int) -> Floats:
        """A coordinate set in the structure's own frame, with NaN where it ends early or does not exist."""
        structure = self.structure
        xyz = np.full((structure.coordset_size, 3), np.nan)
        if 1 <= state <= self.state_count():
            stored = structure.coordset(int(structure.coordset_ids[state - 1])).xyzs[: len(xyz)]
            xyz[: len(stored)] = stored
        return xyz


def morph_structure(session: Any, name: str, morph: Morph) -> Any:
    """A structure with a coordinate set for each frame, and its atoms in the order of `morph.atoms`."""
    structure, table = AtomicStructure(session, name=name, auto_style=False, log_info=False), morph.atoms
    starts = run_starts(table.model, table.chain, table.segment, table.number, table.insertion, table.residue_name)
    columns = (table.residue_name, table.chain, table.number, table.insertion, table.name, table.element, starts)
    atoms = []
    for residue_name, chain, number, insertion, atom_name, element, is_first in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        if is_first:
            residue = structure.new_residue(residue_name, chain or " ", number, insertion or " ")
        atoms.append(structure.new_atom(atom_name, element.capitalize() or atom_name[0]))
        residue.add_atom(atoms[-1])
    for atom, xyz in zip(atoms, morph.xyz[0], strict=True):
        atom.coord = xyz
    for first, second in morph.bonds.tolist():
        structure.new_bond(atoms[first], atoms[second])
    structure.add_coordsets(np.ascontiguousarray(morph.xyz, dtype=np.float64))
    structure.active_coordset_id = structure.coordset_ids[0]
    structure.apply_auto_styling(style="small polymer")
    return structure


def _in_residue_of(atoms: Any, marked: Bools) -> Bools:
    residues = atoms.residues.pointers
    return np.isin(residues, residues[marked])


def _packed(rgba: np.ndarray) -> Ints:
    return rgba[:, :3].astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])


def _stripped(texts: Any) -> np.ndarray:
    return np.char.strip(np.asarray(texts, dtype=str))

"""What a host must provide: its objects, atom by atom, and its window.

Atoms are addressed by their index in the object's present order. Coordinates are in Å, in the scene as it is now.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import Transform
from .commands import Action

if TYPE_CHECKING:
    from ..coloring import Legend
    from ..morph import Morph
    from ..report import Report
    from ..structure import AtomTable, Cell

UNTOUCHED = -(2**40)  # stands for "leave it as the user has it"; outside any host's values

Selection = list[tuple["HostObject", Ints]]  # each object, with some of its atoms


@dataclass(frozen=True)
class Entry:
    """An object with protein in it, as the pickers offer it."""

    name: str
    selection: str
    chains: tuple[str, ...]
    states: int


@dataclass(frozen=True, eq=False)
class Style:
    """How MELO wants the atoms of one object to look. Arrays have one entry per atom."""

    color: Ints  # 0xRRGGBB or UNTOUCHED; always UNTOUCHED for N, O, S and H
    ghost: Ints  # the cartoon's transparency in percent, or UNTOUCHED
    sticks: Bools  # show these as sticks, also where they are `hidden`
    hidden: Bools  # take these out of sight
    is_ca: Bools  # the atom that stands for its residue's cartoon: Cα, or a nucleotide's P
    all_states: bool  # the object's states are one assembly, to be seen together
    held_state: int = 0  # the state to keep on show while a morph plays, where that would change it
    location: Ints | None = None  # for a host that shows one alternate location at a time: `ord` of it, or UNTOUCHED


@dataclass(frozen=True, eq=False)
class Shape:
    """A "ball" or "label" at `start`, or a "rod", "cone" or "dashes" from `start` to `end`."""

    kind: str
    start: Floats
    end: Floats
    radius: float
    color: int  # 0xRRGGBB
    text: str = ""
    # Of a label: "number", "name" for a residue or ligand, or "finding", which lies beyond a line from `end`.
    style: str = "number"


class HostObject(Protocol):
    """A PyMOL object or a ChimeraX structure. Once `name` gives None, no other method is called."""

    @property
    def handle(self) -> str:
        """Finds the object again after renaming and in a saved session. Asking for it may mark the object."""

    def name(self) -> str | None:
        """Its present name, as among the entries; None once it is deleted."""

    def short_name(self) -> str:
        """Its name without what the host adds to tell it from a namesake, such as a model number."""

    def origin(self, state: int) -> tuple[Path, int] | None:
        """The file that a state was read from, if the host knows it, and its model there, counted from 1."""

    def state_count(self) -> int: ...

    def current_state(self) -> int | None:
        """The state on show, counted from 1."""

    def atom_ids(self) -> Ints:
        """A number for each atom, which stays with it through edits and goes to no other. Called often."""

    def read(self, state: int) -> tuple[AtomTable, Ints]:
        """All atoms of one state in file order, with a row for each alternate location; and the atom of each row."""

    def cell(self, state: int) -> Cell | None: ...

    def coordinates(self, state: int) -> Floats:
        """(atoms, 3); NaN for an atom that this state lacks, and for all if there is no such state."""

    def properties(self, style: Style) -> dict[str, Ints]:
        """The host's own properties that make up a style: under any names, a value or UNTOUCHED for each atom."""

    def get(self, name: str) -> Ints:
        """One of those properties as it is now, for each atom."""

    def put(self, name: str, values: Ints, changed: Bools) -> None:
        """Set it. `values` covers all atoms, and differs from `get` where `changed`."""

    def annotate(self, attributes: Mapping[str, Sequence[Any]]) -> None:
        """Set residue attributes, if the host has them: for each name, a value or None for each atom."""

    def color_states(self, colors: Mapping[int, int | None]) -> None:
        """Give whole states a colour of their own, over that of their atoms; None takes it off."""

    def move(self, transform: Transform, state: int | None) -> None:
        """Move all atoms, ligands included: in one state, or in all of them for None."""

    def show_state(self, state: int) -> None: ...

    def delete(self) -> None:
        """Only asked of a morph."""


class Viewer(Protocol):
    """Only `select`, `check_rendering`, `render` and `run` raise MeloError."""

    @property
    def has_attributes(self) -> bool:
        """Whether residues can carry values of ours."""

    # Objects. One object of the host is always the same HostObject.

    def entries(self) -> list[Entry]:
        """The objects that hold protein. Polled."""

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        """The selection of some chains of an entry."""

    def select(self, text: str, protein: bool = True) -> Selection:
        """The atoms that `text` names, object by object; if `protein`, only of objects in which it touches protein.

        Raises MeloError where the text is no selection, or none is left.
        """

    def load(self, path: Path) -> str:
        """Open a structure file, and return what selects it."""

    def picked(self) -> Selection:
        """What the user has selected. Polled, so it must be quick."""

    def find(self, handle: str) -> HostObject | None:
        """The object with this handle, also in a session that was just opened."""

    def are_models(self, objects: Sequence[HostObject]) -> bool:
        """Whether these objects are the models of one file or assembly, and so count as the states of one."""

    def add_morph(self, name: str, morph: Morph) -> tuple[HostObject, Ints]:
        """A new object that plays at once, and its atom for each row of `morph.atoms`. The camera stays."""

    # What MELO adds to the scene. Each call replaces what the last one made, and leaves the camera alone.

    def name_selections(self, selections: Mapping[str, Selection]) -> None: ...

    def show_legend(self, legend: Legend | None) -> None: ...

    def draw(self, shapes: Sequence[tuple[HostObject, Sequence[Shape]]]) -> None:
        """Marks, each of which belongs to an object and moves with it."""

    # The window

    def look(self, points: Floats, rotation: Floats | None, close_up: bool = False) -> None:
        """Frame (n, 3) points, clear of the key. The rows of `rotation` are right, up and towards the viewer.

        In a close-up, what lies in front of the points is cut away.
        """

    def view_settings(self) -> dict[str, Any]:
        """The camera and all that `style_figure` changes, ready for JSON."""

    def set_view_settings(self, settings: Mapping[str, Any]) -> None: ...

    def style_figure(self) -> None:
        """A white background, and lighting for print."""

    def check_rendering(self, width: int) -> None:
        """Raises MeloError where `render` is known to fail."""

    def render(self, path: Path, width: int, dpi: int | None) -> None:
        """Write the view, key included, as a PNG file `width` pixels wide. Without `dpi`, a quick one for a movie."""

    # Commands

    def show_report(self, report: Report) -> None: ...

    def command_text(self, action: Action) -> str:
        """The command as a user of this host would type it."""

    def assembly_command(self, name: str, handle: str) -> str:
        """What to type to get the biological assembly of an object."""

    def run(self, action: Action) -> None:
        """Log a command and carry it out."""

    def log(self, action: Action) -> None:
        """Log the command for work that the panel did in the background."""

    def register_undo(self, name: str, undo: Callable[[], None], redo: Callable[[], None]) -> None:
        """Offer the command that has just run for undoing, where the host has that."""

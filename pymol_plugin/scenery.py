"""What MELO adds to the scene: named selections, the key, marks with their labels, and morphs.

Only a morph has atoms or is listed, since `alignto`, `centerofmass` and scripts would stumble over anything else.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from chempy import Atom, Bond
from chempy.models import Indexed

from melo_core.base.arrays import Floats, Ints, Strings
from melo_core.coloring import Legend
from melo_core.session.overlay import Label, labels_of
from melo_core.session.viewer import Shape

from .graphics import load_shapes
from .selections import exactly, new_object_name
from .syntax import main_window

if TYPE_CHECKING:
    from melo_core.morph import Morph

# A hidden selection. Once it is gone the scene has been replaced, and names like ours are the user's.
SENTINEL = "_melo_scenery"
MARKS = "_melo_marks"  # PyMOL does not list a name that starts with an underscore
OLD_SEGMENT = "MELO"  # of the pseudoatoms that carried the key and the labels in release 0.2
EVERY_CELL = -2  # of the grid
REST_FRAMES = 12  # of the movie, at each end of a morph


class Scenery:
    """Deletes only what it made, and never takes a name that the user has."""

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.names: Sequence[str] = ()  # of what we added
        self._legend: Legend | None = None
        self._key = ""  # the name of its object
        self._labels: list[Label] = []
        self.movie_length = 0  # of the movie that plays our morph, if we made it
        self.state_before_movie = 1

    def select(self, selections: Mapping[str, str]) -> None:
        cmd = self._cmd
        existing = set(cmd.get_names("all"))
        # In stored sessions there may also be listed objects for the key, the marks and the labels.
        earlier = set(self.names) if SENTINEL in existing else set()
        for name in earlier & existing:
            if cmd.get_type(name) != "object:molecule" or not cmd.count_atoms(
                f"{exactly(name)} and not segi {OLD_SEGMENT}"
            ):
                cmd.delete(name)
        names = [cmd.get_unused_name(name, 0) for name in selections]
        self.names = names
        with self._keeping_selection():
            if names:
                cmd.select(SENTINEL, "none", enable=0)
            for name, selection in zip(names, selections.values(), strict=True):
                cmd.select(name, selection, enable=0)

    def show_legend(self, legend: Legend | None) -> None:
        """An empty object stands for the key, so that scenes, `disable all` and `reinitialize` act on it.

        Each key has a name of its own, so that a scene with other colours does not switch this one on.
        """
        self._delete("_melo_key_")
        self._legend, self._key = legend, f"_melo_key_{zlib.crc32(repr(legend).encode()):x}"
        if legend:
            self._load_shapes(self._key, [], np.zeros(3))

    def draw(self, owned: Sequence[Sequence[Shape]], centre: Floats) -> None:
        """The marks of each structure. `centre` lies amid the atoms."""
        self._delete(MARKS)
        self._labels = [label for shapes in owned for label in labels_of(shapes)]
        solids = [shape for shapes in owned for shape in shapes if shape.kind != "label"]
        if solids or self._labels:
            self._load_shapes(MARKS, solids, centre)

    def overlay(self) -> tuple[Legend | None, list[Label]]:
        """The key and the labels that are on show."""
        enabled = self._cmd.get_names("objects", enabled_only=1)
        return self._legend if self._key in enabled else None, self._labels if MARKS in enabled else []

    def _load_shapes(self, name: str, shapes: Sequence[Shape], centre: Floats) -> None:
        with self._keeping_selection(), self._keeping_next_color():
            load_shapes(self._cmd, name, shapes, centre)
        self._cmd.set("grid_slot", EVERY_CELL, name)

    def _delete(self, prefix: str) -> None:
        for name in self._cmd.get_names("objects"):
            if name.startswith(prefix):
                self._cmd.delete(name)

    def add_morph(self, wanted: str, morph: "Morph", secondary: Strings) -> tuple[str, Ints]:
        """The new object's name, and its atom for each row."""
        cmd, atoms, model = self._cmd, morph.atoms, Indexed()
        name = new_object_name(cmd, wanted)
        columns = {
            "chain": atoms.chain,
            "segi": np.char.add(atoms.segment, atoms.model.astype(str)) if atoms.model.any() else atoms.segment,
            "resi": np.char.add(atoms.number.astype(str), atoms.insertion),
            "resi_number": atoms.number,
            "resn": atoms.residue_name,
            "name": atoms.name,
            "symbol": np.where(atoms.element == "", atoms.name.astype("U1"), np.char.capitalize(atoms.element)),
            "ss": secondary,
            "hetatm": (morph.pair < 0).astype(int),
            "coord": atoms.xyz,
            "id": np.arange(1, len(atoms) + 1),
        }
        for row in zip(*(column.tolist() for column in columns.values()), strict=True):
            model.add_atom(_atom(**dict(zip(columns, row, strict=True))))
        for ends in morph.bonds.tolist():
            model.add_bond(bond := Bond())
            bond.index = ends
        with self._keeping_selection(), self._keeping_next_color():
            cmd.load_model(model, name, state=1, zoom=0)
        for xyz in morph.xyz[1:]:
            cmd.load_coordset(xyz, name)
        whole = exactly(name)
        cmd.hide("everything", whole)
        for style, part in (("cartoon", "polymer"), ("sticks", "organic"), ("spheres", "inorganic")):
            cmd.show(style, f"{whole} and {part}")
        self._play(len(morph.xyz))
        return name, np.argsort(cmd.identify(whole))

    def _play(self, frames: int) -> None:
        """There and back, unless the user has a movie of their own."""
        cmd = self._cmd
        if cmd.get_movie_length() in (0, self.movie_length):
            self.state_before_movie = self.resting_state() or cmd.get_state()
            cmd.mset(f"1 x{REST_FRAMES} 1 -{frames} {frames} x{REST_FRAMES} {frames} -1")
            self.movie_length = cmd.get_movie_length()
            cmd.rewind()
        if main_window():
            cmd.mplay()

    def resting_state(self) -> int:
        """The state that the user was at, while our movie runs all objects through theirs; otherwise 0."""
        return self.state_before_movie if self.movie_length and self._cmd.get_movie_length() == self.movie_length else 0

    def end_movie(self, state: int | None) -> None:
        """Go to `state`, by default the one from before."""
        if before := self.resting_state():
            self._cmd.mstop()
            self._cmd.mset()
            self._cmd.frame(state or before)
        self.movie_length = 0

    @contextmanager
    def _keeping_selection(self) -> Iterator[None]:
        """Any new object or selection switches off the user's active selection."""
        active = self._cmd.get_names("selections", enabled_only=1)
        yield
        for name in active:
            self._cmd.enable(name)

    @contextmanager
    def _keeping_next_color(self) -> Iterator[None]:
        """The user's next object gets the colour that it would have had."""
        next_color = self._cmd.get_setting_int("auto_color_next")
        yield
        self._cmd.set("auto_color_next", next_color)


def _atom(**fields: Any) -> Atom:
    atom = Atom()
    vars(atom).update(fields)
    return atom

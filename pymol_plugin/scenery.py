"""What MELO adds to the scene: named selections, the key, marks with their labels, and morphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from chempy import Atom, Bond
from chempy.models import Indexed
from pymol import cgo

from melo_core import palette
from melo_core.arrays import Floats, Ints, Strings
from melo_core.coloring import Legend
from melo_core.session.viewer import Shape

from .objects import DIRECT_COLOR
from .selections import exactly
from .syntax import main_window

if TYPE_CHECKING:
    from melo_core.morph import Morph

# A hidden selection. Once it is gone the scene has been replaced, and names like ours are the user's.
SENTINEL = "_melo_scenery"
OURS = "MELO"  # the segment of the atoms that carry our labels
# Always drawn, but at a state that does not exist, so that `save` writes none of those atoms to the user's files.
UNSAVED = {"all_states": 1, "static_singletons": 0, "state": 2}
EVERY_CELL = -2  # of the grid
FRONT_COLOR = -6  # black or white, against the background
MONO_FONT, BOLD_FONT = 11, 7
KEY_FONT_SIZE, KEY_LINE, LABEL_SIZE = 12, 15, 16  # pixels
KEY_CORNER = (-0.96, -0.96, -0.99)  # from -1 to 1 across the view, and at the front
KEY_BLOCKS, KEY_WIDTH = 21, 44  # characters
LABEL_LIFT = 1.2  # 1 puts a label's edge on its point, and the rest is in Å
DASH_PERIOD = 0.36  # Å
REST_FRAMES = 12  # of the movie, at each end of a morph


class Scenery:
    """Deletes only what it made, and never takes a name that the user has."""

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.names: dict[str, list[str]] = {}
        self.key_lines = 0
        self.movie_length = 0  # of the movie that plays our morph, if we made it
        self.state_before_movie = 1

    def select(self, selections: Mapping[str, str]) -> None:
        # Format 1 kept these in groups of their own.
        with self._replacing("selections", selections, "segments", "highlight", "mammoth") as names:
            for name, selection in zip(names, selections.values(), strict=True):
                self._cmd.select(name, selection, enable=0)

    def show_legend(self, legend: Legend | None) -> None:
        """A ramp shows only numbers, so the key is text, with blocks for its colours, in a corner of the view."""
        pieces = _key_pieces(legend) if legend else []
        self.key_lines = max((line + 1 for line, _, _, _ in pieces), default=0)
        with self._replacing("legend", ["melo_legend"] * bool(pieces)) as names:
            for name in names:
                # All pieces share one anchor, so they stay in place at any size of the image.
                texts = [
                    " \n" * line + " " * column + text + "\n " * (self.key_lines - 1 - line)
                    for line, column, text, _ in pieces
                ]
                points = np.tile(self._cmd.get_position(), (len(pieces), 1))
                settings = {"label_relative_mode": 1, "label_screen_point": KEY_CORNER, "label_position": (1, 1, 0)}
                settings |= {"label_font_id": MONO_FONT, "label_size": KEY_FONT_SIZE}
                self._write(name, texts, points, [color for _, _, _, color in pieces], settings)

    def fit_to_view(self) -> None:
        """Put the key's atoms, which count for `zoom`, amid the view; and labels as far forward as is safe."""
        cmd, view = self._cmd, self._cmd.get_view()
        present, centre, front = cmd.get_names("objects"), view[12:15], -view[11] - view[15]
        for name in set(self.names.get("legend", ())).intersection(present):
            cmd.alter_state(1, exactly(name), "x, y, z = centre", space={"centre": centre})
        for name in set(self.names.get("labels", ())).intersection(present):
            room = np.maximum(front - np.linalg.norm(cmd.get_coords(exactly(name)) - centre, axis=1) - 1, 0)
            cmd.alter(exactly(name), "s.label_position = (0, q, room[resv])", space={"room": room.tolist()})
            cmd.rebuild(exactly(name))

    def scale_text(self, factor: float) -> None:
        for name in {*self.names.get("legend", ()), *self.names.get("labels", ())} & set(self._cmd.get_names()):
            self._cmd.set("label_size", round(self._cmd.get_setting_float("label_size", name) * factor, 3), name)

    def draw(self, owned: Sequence[Sequence[Shape]]) -> None:
        """The marks of each structure."""
        solids = [shape for shapes in owned for shape in shapes if shape.kind != "label"]
        with self._replacing("marks", ["melo_marks"] * bool(solids)) as names:
            for name in names:
                self._cmd.load_cgo([value for shape in solids for value in _graphics(shape)], name, state=1, zoom=0)
                self._cmd.set("grid_slot", EVERY_CELL, name)
        # A distance stands above its dashes in the first structure and below them in the second.
        labels = [
            (shape, (1, -1)[side % 2] * LABEL_LIFT * shape.text.endswith("Å"))
            for side, shapes in enumerate(owned)
            for shape in shapes
            if shape.kind == "label"
        ]
        with self._replacing("labels", ["melo_labels"] * bool(labels)) as names:
            for name in names:
                texts, colors = [each.text for each, _ in labels], [each.color for each, _ in labels]
                settings = {"label_font_id": BOLD_FONT, "label_size": LABEL_SIZE}
                self._write(name, texts, np.array([each.start for each, _ in labels]), colors, settings)
                self._cmd.alter(exactly(name), "q = lifts[resv]", space={"lifts": [lift for _, lift in labels]})
                self.fit_to_view()

    def _write(
        self, name: str, texts: Sequence[str], points: Floats, colors: Sequence[int | None], settings: Mapping[str, Any]
    ) -> None:
        cmd, model = self._cmd, Indexed()
        for number, point in enumerate(points.tolist()):
            model.add_atom(
                _atom(
                    name="PS1",
                    resn="PSD",
                    segi=OURS,
                    symbol="PS",
                    resi_number=number,
                    resi=str(number),
                    coord=point,
                    vdw=0.01,
                )
            )
        self._load(model, name)
        for setting, value in {**settings, **UNSAVED, "grid_slot": EVERY_CELL, "label_connector": 0}.items():
            cmd.set(setting, value, name)
        indices = [FRONT_COLOR if color is None else DIRECT_COLOR | color for color in colors]
        assign = "label = texts[resv]; s.label_color = colors[resv]"
        cmd.alter(exactly(name), assign, space={"texts": texts, "colors": indices})
        cmd.show_as("labels", exactly(name))
        cmd.mask(exactly(name), quiet=1)
        cmd.flag("ignore", exactly(name), "set")

    def add_morph(self, wanted: str, morph: "Morph", secondary: Strings) -> tuple[str, Ints]:
        """The new object's name, and its atom for each row."""
        cmd, atoms, model = self._cmd, morph.atoms, Indexed()
        name, active = cmd.get_unused_name(cmd.get_legal_name(wanted), 0), cmd.get_names("selections", enabled_only=1)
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
        self._load(model, name)
        for xyz in morph.xyz[1:]:
            cmd.load_coordset(xyz, name)
        whole = exactly(name)
        cmd.hide("everything", whole)
        for style, part in (("cartoon", "polymer"), ("sticks", "organic"), ("spheres", "inorganic")):
            cmd.show(style, f"{whole} and {part}")
        self._play(len(morph.xyz))
        for selection in active:
            cmd.enable(selection)
        return name, np.argsort(cmd.identify(whole))

    def _load(self, model: Indexed, name: str) -> None:
        """The user's next object gets the colour that it would have had."""
        next_color = self._cmd.get_setting_int("auto_color_next")
        self._cmd.load_model(model, name, state=1, zoom=0)
        self._cmd.set("auto_color_next", next_color)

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
    def _replacing(self, group: str, wanted: Iterable[str], *earlier: str) -> Iterator[list[str]]:
        """Delete the group's earlier objects, and give free names for its new ones."""
        cmd = self._cmd
        existing = set(cmd.get_names("all"))
        if SENTINEL not in existing:
            self.names = {}
        for name in (name for each in (group, *earlier) for name in self.names.pop(each, []) if name in existing):
            if cmd.get_type(name) != "object:molecule" or not cmd.count_atoms(f"{exactly(name)} and not segi {OURS}"):
                cmd.delete(name)
        active = cmd.get_names("selections", enabled_only=1)
        self.names[group] = [cmd.get_unused_name(name, 0) for name in wanted]
        if self.names[group] and SENTINEL not in existing:
            cmd.select(SENTINEL, "none", enable=0)
        yield self.names[group]
        for name in active:  # any new object or selection switches off the user's
            cmd.enable(name)


def _atom(**fields: Any) -> Atom:
    atom = Atom()
    vars(atom).update(fields)
    return atom


def _key_pieces(legend: Legend) -> list[tuple[int, int, str, int | None]]:
    """The line, column, text and colour of each piece; None is the colour of text."""
    pieces: list[tuple[int, int, str, int | None]] = [(0, 0, legend.title, None)]
    if legend.maximum is not None:
        colors = palette.change_colors(np.linspace(0, 1, KEY_BLOCKS), 1, legend.colors).tolist()
        low, middle, high = (legend.labels[place] for place in (0, len(legend.labels) // 2, -1))
        numbers = (low.ljust(5) + middle.center(KEY_BLOCKS - 10) + high.rjust(5)).rstrip()
        return [*pieces, *((1, column, "█", color) for column, color in enumerate(colors)), (2, 0, numbers, None)]
    line, column = 1, 0
    for color, label in zip(legend.colors, legend.labels, strict=True):
        if column and column + len(label) + 3 > KEY_WIDTH:
            line, column = line + 1, 0
        pieces += [(line, column, "██", color), (line, column + 3, label, None)]
        column += len(label) + 5
    return pieces


def _graphics(shape: Shape) -> list[float]:
    color, start, end = (palette.channels(shape.color) / 255).tolist(), shape.start.tolist(), shape.end.tolist()
    if shape.kind == "ball":
        return [cgo.COLOR, *color, cgo.SPHERE, *start, shape.radius]
    if shape.kind == "cone":
        return [cgo.CONE, *start, *end, shape.radius, 0.0, *color, *color, 1.0, 1.0]
    count = max(round(float(np.linalg.norm(shape.end - shape.start)) / DASH_PERIOD), 1) if shape.kind == "dashes" else 1
    rods = np.linspace(shape.start, shape.end, 2 * count).reshape(count, 6).tolist()
    kind = cgo.CYLINDER if shape.kind == "dashes" else cgo.SAUSAGE
    return [value for ends in rods for value in (kind, *ends, shape.radius, *color, *color)]

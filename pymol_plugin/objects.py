"""PyMOL's molecular objects as the session sees them: atoms in, colours and movement out."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from melo_core.base.arrays import Bools, Floats, Ints, repeats
from melo_core.base.geometry import Transform
from melo_core.session.viewer import UNTOUCHED, Style
from melo_core.structure import AtomTable, Cell

from .reading import read_atoms
from .selections import atoms_by_object, exactly, of_atoms, values_by_object

DIRECT_COLOR = 0x40000000  # marks a colour index as 0xRRGGBB
ATOM_COLORS = -1  # the value of cartoon_color that lets atom colours show
INHERITED = UNTOUCHED + 1  # an atom has no setting of its own, and the one that it inherits is not PyMOL's default
OWN_REPS, OTHER_REPS = ("sticks", "nonbonded"), ~(1 | 1 << 11)  # the rest, as bits of an atom's `reps`
# Settings that Cα atoms carry: PyMOL's index, its default, and the factor that makes a value whole.
ATOM_SETTINGS = {"cartoon_color": (236, -1, 1), "ribbon_color": (235, -1, 1), "cartoon_transparency": (279, 0, 100)}
OBJECT_SETTINGS = ("all_states", "state")
STATE_COLORS = ("cartoon_color", "ribbon_color")
# For more objects, one pass over all atoms is quicker than a question about each: with 150, recolouring takes a
# quarter of the time.
MANY = 12


class Objects:
    """Finds the one PymolObject of each object. Each question about an object passes over all of PyMOL's atoms."""

    def __init__(self, cmd: Any, resting_state: Callable[[], int]) -> None:
        self.cmd, self.resting_state = cmd, resting_state
        self.marked: dict[str, PymolObject] = {}
        self._answers: dict[tuple[str, str], Any] | None = None
        self._new_colors: dict[str, Ints] = {}  # by name, until they are set in one pass

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """While one of our commands runs, nothing is renamed or edited, so each question is asked once."""
        outer, self._answers = self._answers, {} if self._answers is None else self._answers
        try:
            yield
        finally:
            self.flush_colors()
            self._answers = outer

    def answer(self, handle: str, question: str, ask: Callable[[], Any]) -> Any:
        if (answers := self._answers) is None or not handle:
            return ask()
        if (handle, question) not in answers:
            answers[handle, question] = ask()
        return answers[handle, question]

    def surveyed(self, question: str, name: str, ask_all: Callable[[], dict[str, Any]]) -> Any:
        """An object's share of the answer for all, once many have asked within one command. Until then, None."""
        if (answers := self._answers) is None:
            return None
        if name not in answers.setdefault(("all", question), {}):
            askers = answers.setdefault(("askers", question), set())
            askers.add(name)
            if len(askers) > MANY:
                askers.clear()
                self.flush_colors()
                answers["all", question] = ask_all()
        return answers["all", question].get(name)

    def outdate(self, question: str, name: str) -> bool:
        """Drop an object's share of an answer for all. False if it had none."""
        return (self._answers or {}).get(("all", question), {}).pop(name, None) is not None

    def of_atoms(self, expression: str, name: str) -> list[Any] | None:
        """As `surveyed`, for an expression's value for each atom."""
        return self.surveyed(expression, name, partial(values_by_object, self.cmd.iterate, "all", expression))

    def first_states(self) -> dict[str, tuple[list[int], Floats]]:
        """The atoms that each object has in state 1, and their coordinates."""
        atoms = values_by_object(partial(self.cmd.iterate_state, 1), "all", "index - 1")
        parts = np.split(self.cmd.get_coords("all", 1), np.cumsum([len(each) for each in atoms.values()]))
        return {name: (each, xyz) for (name, each), xyz in zip(atoms.items(), parts, strict=False)}

    def set_colors(self, name: str, colors: Ints) -> None:
        self._new_colors[name] = colors
        if not self.outdate("color", name):
            self.flush_colors()

    def flush_colors(self) -> None:
        new, self._new_colors = {name: iter(each.tolist()) for name, each in self._new_colors.items()}, {}
        if new:
            where = "all" if len(new) > 1 else exactly(*new)
            self.cmd.alter(where, "color = next(new[model]) if model in new else color", space={"new": new})
            self.cmd.recolor(where)

    def colors(self, name: str) -> Any:
        """As `surveyed`, and those that wait to be set."""
        return self._new_colors[name] if name in self._new_colors else self.of_atoms("color", name)

    def water(self, name: str) -> Ints:
        return self.answer("all", "water", lambda: atoms_by_object(self.cmd, "solvent")).get(name, np.zeros(0, int))

    def users_of(self, setting: str) -> set[str]:
        """The objects in which some Cα atom has or inherits another value than the default."""

        def ask() -> set[str]:
            found: set[str] = set()
            test = f"_ = s.{setting} in (None, {ATOM_SETTINGS[setting][1]}) or keep(model)"
            self.cmd.iterate("name CA+BB+P", test, space={"keep": found.add})
            return found

        return self.answer("all", setting, ask)

    def forget(self, handle: str, name: str) -> None:
        """What was known of a deleted object, whose name a new one may take."""
        (self._answers or {}).pop((handle, "name"), None)
        self._new_colors.pop(name, None)
        for question in ("ID", "color", "xyz"):
            self.outdate(question, name)

    def named(self, names: Sequence[str]) -> list["PymolObject"]:
        present = set(self.cmd.get_names("all"))
        self.marked = {handle: each for handle, each in self.marked.items() if handle in present}
        found = {
            name: each for each in self.marked.values() if (name := each.last_name) in names and each.name() == name
        }
        if not set(names) <= set(found):  # new to us, or renamed
            found = {each.name() or "": each for each in self.marked.values()}
        return [found.get(name) or PymolObject(self, name) for name in names]

    def note_file(self, name: str, file: Path) -> None:
        """PyMOL itself does not remember where an object came from."""
        (found,) = self.named([name])
        self.marked[found.handle].file = file

    def find(self, handle: str) -> "PymolObject | None":
        found = self.marked[handle] = self.marked.get(handle) or PymolObject(self, "", handle)
        return found if found.name() else None


class PymolObject:
    """The handle is a hidden selection of the object's atoms, which PyMOL keeps through renaming and sessions."""

    def __init__(self, objects: Objects, name: str, handle: str = "") -> None:
        self._objects, self._cmd, self._handle = objects, objects.cmd, handle
        self.last_name: str | None = name
        self.motions: dict[int, Floats] = {0: np.eye(4)}  # our moves, by state or 0 for the rest, for the cell
        self.own_state_colors: dict[int, dict[str, int]] = {}  # beneath ours: by state, the user's settings
        self.file: Path | None = None  # if one of our commands loaded it
        self._identified: list[int] = []
        self._numbers: dict[tuple, int] | None = None  # only where PyMOL's IDs do not tell the atoms apart
        self._ids: Ints = np.zeros(0, int)

    @property
    def handle(self) -> str:
        if not self._handle:
            self._handle = f"_melo_{uuid.uuid4().hex[:12]}"
            self._cmd.select(self._handle, self._whole, enable=0)
            self._objects.marked[self._handle] = self
            self._objects.answer(self._handle, "name", lambda: [self.last_name])
        return self._handle

    @property
    def _whole(self) -> str:
        return exactly(self.last_name or "")

    def name(self) -> str | None:
        if self._handle:
            names = self._objects.answer(self._handle, "name", self._find)
            self.last_name = names[0] if names else None
        return self.last_name

    def short_name(self) -> str:
        return self.name() or ""

    def origin(self, state: int) -> tuple[Path, int] | None:
        return (self.file, state) if self.file else None

    def _find(self) -> list[str]:
        # A plain name is looked up; `?name` would be evaluated for every atom.
        return self._cmd.get_object_list(self._handle) if self._handle in self._cmd.get_names("selections") else []

    def state_count(self) -> int:
        return self._objects.answer(self._handle, "states", lambda: self._cmd.count_states(self._whole))

    def current_state(self) -> int | None:
        if (resting := self._objects.resting_state()) and self.get("state")[0] == INHERITED:
            return resting
        return self._cmd.get_setting_int("state", self.last_name)

    def atom_ids(self) -> Ints:
        return self._objects.answer(self._handle, "ids", self._identify)

    def _identify(self) -> Ints:
        identified = self._objects.of_atoms("ID", self.last_name or "") or self._cmd.identify(self._whole)
        if identified == self._identified:
            return self._ids
        is_unique = len(set(identified)) == len(identified)
        if not self._identified and not is_unique:  # merged from several files, or a state for each model
            self._numbers = {}
        self._identified = identified
        if self._numbers is None:
            self._ids = np.array(identified, dtype=np.int64) << 24 | (0 if is_unique else np.array(repeats(identified)))
        else:
            rows, numbers = self._gather("(ID, rank)"), self._numbers
            keys = zip(rows, repeats(rows), strict=True)
            self._ids = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
        return self._ids

    def _mask(self, selection: str) -> Bools:
        found = np.zeros(len(self.atom_ids()), bool)
        found[[index - 1 for _, index in self._cmd.index(f"{self._whole} and {selection}")]] = True
        return found

    def _gather(self, expression: str, part: str = "") -> list[Any]:
        found: list[Any] = []
        self._cmd.iterate(f"{self._whole} {part}", f"keep({expression})", space={"keep": found.append})
        return found

    def read(self, state: int) -> tuple[AtomTable, Ints]:
        table, atoms = read_atoms(self._cmd, self.last_name or "", state, self.coordinates(state))
        # Files put atoms of unknown place at 0,0,0, and the core knows them only there.
        origin = self.motions.get(state, self.motions[0])[:3, 3]
        table.xyz[np.abs(table.xyz - origin).max(axis=1) < 2e-4] = 0
        return table, atoms

    def cell(self, state: int) -> Cell | None:
        symmetry = self._cmd.get_symmetry(self._whole, state)
        if not (cell := Cell.if_real(*symmetry) if symmetry else None):
            return None
        matrix = np.reshape(self._cmd.get_object_matrix(self.last_name, state) or np.eye(4), (4, 4))
        for each in (matrix, self.motions.get(state, self.motions[0])):
            cell = cell if np.allclose(each, np.eye(4), atol=1e-6) else cell.moved(Transform(each[:3, :3], each[:3, 3]))
        return cell

    def coordinates(self, state: int) -> Floats:
        known = state == 1 and self._objects.surveyed("xyz", self.last_name or "", self._objects.first_states)
        count, (atoms, found) = len(self.atom_ids()), known or ([], self._cmd.get_coords(self._whole, state))
        if found is not None and len(found) == count:
            return found.astype(float)
        xyz = np.full((count, 3), np.nan)
        if found is not None:
            if not atoms:
                self._cmd.iterate_state(state, self._whole, "keep(index - 1)", space={"keep": atoms.append})
            xyz[atoms] = found
        return xyz

    def properties(self, style: Style) -> dict[str, Ints]:
        is_colored = style.color != UNTOUCHED
        lifted = np.where(is_colored & style.is_ca, ATOM_COLORS, UNTOUCHED)  # these settings would hide our colours
        # PyMOL draws water as red crosses, which would pass for change.
        is_water = np.zeros(len(is_colored), bool)
        is_water[self._objects.water(self.last_name or "")] = is_colored.any()
        hidden = style.hidden & ~style.hidden.all()  # a whole object is switched off, which is far quicker
        return {
            "color": np.where(is_colored, style.color | DIRECT_COLOR, UNTOUCHED),
            "cartoon_color": lifted,
            "ribbon_color": lifted,
            "cartoon_transparency": np.where(style.is_ca, style.ghost, UNTOUCHED),
            "sticks": np.where(style.sticks | hidden, style.sticks, UNTOUCHED),
            "nonbonded": np.where(hidden | is_water, 0, UNTOUCHED),
            "other reps": np.where(hidden, 0, UNTOUCHED),
            "enabled": np.full(len(hidden), 0 if style.hidden.all() else UNTOUCHED),
            "all_states": np.full(len(is_colored), 1 if style.all_states else UNTOUCHED),
            "state": np.full(len(is_colored), style.held_state or UNTOUCHED),
        }

    def get(self, name: str) -> Ints:
        count = len(self.atom_ids())
        if name == "enabled":
            return np.full(count, int(self.last_name in self._cmd.get_names("objects", enabled_only=1)))
        if name in OBJECT_SETTINGS:
            own = {index: value for index, _, value in self._cmd.get_object_settings(self.last_name) or ()}
            return np.full(count, own.get(self._cmd.setting._get_index(name), INHERITED))
        if name in OWN_REPS:
            return self._mask(f"rep {name}").astype(int)
        if name == "color" and (known := self._objects.colors(self.last_name or "")) is not None:
            return np.array(known)
        if name not in ATOM_SETTINGS:
            return np.array(self._gather("color" if name == "color" else f"reps & {OTHER_REPS}"))
        index, default, factor = ATOM_SETTINGS[name]
        values = np.full(count, default)
        if self.last_name not in self._objects.users_of(name):
            return values
        value = f"{default} if s.{name} in (None, {default}) else s.{name} if {index} in list(s) else {INHERITED}"
        for atom, own in self._gather(f"(index - 1, {value})", "and name CA+BB+P"):
            values[atom] = own if own == INHERITED else _color_index(own) if factor == 1 else round(own * factor)
        return values

    def put(self, name: str, values: Ints, changed: Bools) -> None:
        cmd, whole = self._cmd, self._whole
        if name == "enabled":
            (cmd.enable if values[changed][0] else cmd.disable)(self.last_name)
            return
        if name in OBJECT_SETTINGS:
            if (value := int(values[changed][0])) == INHERITED:
                cmd.unset(name, self.last_name)
            else:
                cmd.set(name, value, self.last_name)
            return
        if name in ATOM_SETTINGS:
            _, default, factor = ATOM_SETTINGS[name]
            self._objects.users_of(name).add(self.last_name or "")
            unset = (INHERITED, default) if self._inherits_default(name) else (INHERITED,)
            new = [
                None if each in unset else each / factor if factor > 1 else each for each in values[changed].tolist()
            ]
            changes = dict(zip(np.flatnonzero(changed).tolist(), new, strict=True))
            assign = f"_ = index - 1 in changes and s.__setitem__({name!r}, changes[index - 1])"
            cmd.alter(f"{whole} and name CA+BB+P", assign, space={"changes": changes})
            cmd.rebuild(whole)
            return
        if name in OWN_REPS:
            for switch, chosen in ((cmd.show, changed & (values > 0)), (cmd.hide, changed & (values == 0))):
                if chosen.any():
                    switch(name, of_atoms(self.last_name or "", np.flatnonzero(chosen)))
            return
        if name == "color":
            self._objects.set_colors(self.last_name or "", values)
            return
        cmd.alter(whole, f"reps = reps & {~OTHER_REPS} | take()", space={"take": iter(values.tolist()).__next__})
        cmd.rebuild(whole)

    def _inherits_default(self, setting: str) -> bool:
        return self._cmd.get_setting_tuple(setting, self.last_name)[1][0] == ATOM_SETTINGS[setting][1]

    def annotate(self, attributes: Mapping[str, Sequence[Any]]) -> None:
        """Open-source PyMOL has no custom properties, and B-factors are the user's."""

    def color_states(self, colors: Mapping[int, int | None]) -> None:
        for state, color in colors.items():
            if state > self.state_count():
                continue
            if state not in self.own_state_colors:
                own = {index: value for index, _, value in self._cmd.get_object_settings(self.last_name, state) or ()}
                indices = {setting: ATOM_SETTINGS[setting][0] for setting in STATE_COLORS}
                self.own_state_colors[state] = {name: own[index] for name, index in indices.items() if index in own}
            beneath = self.own_state_colors.pop(state) if color is None else {}
            for setting in STATE_COLORS:
                value = beneath.get(setting) if color is None else DIRECT_COLOR | color
                if value is None:
                    self._cmd.unset(setting, self.last_name, state)
                else:
                    text = f"0x{value - DIRECT_COLOR:06x}" if value >= DIRECT_COLOR else value
                    self._cmd.set(setting, text, self.last_name, state)

    def move(self, transform: Transform, state: int | None) -> None:
        cmd, name = self._cmd, self.last_name or ""
        is_one_of_many = self._objects.outdate("xyz", name) and self.state_count() == 1
        if is_one_of_many and np.array_equal(cmd.get_object_matrix(name, 1), np.eye(4).ravel()):
            cmd.load_coordset(transform.apply(cmd.get_coordset(name, 1)), name, 1)  # passes over no other object
        else:  # transform_object misplaces an object that has a state matrix
            cmd.transform_selection(self._whole, transform.matrix.ravel().tolist(), state or 0, homogenous=1)
        for each in [state] if state else self.motions:
            self.motions[each] = transform.matrix @ self.motions.get(each, self.motions[0])

    def show_state(self, state: int) -> None:
        cmd, name = self._cmd, self.last_name
        if self.state_count() > 1:
            cmd.mstop()
            cmd.set("state", state)
            if cmd.get_setting_int("state", name) != state:  # the object has a state of its own
                cmd.set("state", state, name)

    def delete(self) -> None:
        self._cmd.delete(self.last_name)
        self._cmd.delete(self.handle)
        self._objects.forget(self.handle, self.last_name or "")


def _color_index(value: Any) -> int:
    """PyMOL gives a colour that has no name as three fractions."""
    if isinstance(value, int):
        return value
    red, green, blue = (round(255 * part) for part in value)
    return DIRECT_COLOR | red << 16 | green << 8 | blue

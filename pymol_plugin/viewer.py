"""The Viewer protocol in PyMOL's terms."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from melo_core.base.arrays import Floats, Ints
from melo_core.coloring import Legend
from melo_core.report import Report, as_text
from melo_core.session.commands import Action
from melo_core.session.controller import Controller
from melo_core.session.job import Job, relay
from melo_core.session.state import Session
from melo_core.session.viewer import Entry, HostObject, Selection, Shape

from . import overlay, reading, selections
from .objects import Objects
from .scenery import Scenery
from .selections import PROTEIN, exactly
from .syntax import command_text, main_window

if TYPE_CHECKING:
    from melo_core.morph import Morph

CONSOLE_WIDTH = 70  # characters
LARGEST_KEY = 0.3  # of the view's height; no more is kept free for it
FILLED = 0.95  # of the view, by what is framed
FIGURE_SETTINGS = {
    "bg_rgb": "white",
    "opaque_background": 1,
    "orthoscopic": 1,
    "ray_shadow": 0,
    "antialias": 1,  # 2 takes three times as long, for nothing that shows at 300 dpi
    "ambient": 0.32,
    "specular": 0.15,
    "fog": 0.5,
}
RAY_SETTINGS = {"hash_max": 250}  # a finer grid of the scene, which takes memory and saves time
GHOST_SIZES = ("oval_length", "oval_width", "rect_length", "rect_width", "loop_radius")
SLIMMER = 0.7  # a ghost then lies inside a cartoon in the same place; at equal size the two speckle
MOVIE_SETTINGS = {"opaque_background": 1, "ray_shadow": 0, "antialias": 1}


class PymolViewer:
    has_attributes = False

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.scenery = Scenery(cmd)
        self.objects = Objects(cmd, self.scenery.resting_state)
        self._outline: tuple = ()
        self._entries: list[Entry] = []
        self.coming_growth = (0, 0)  # of the view, in pixels, once the running command has docked the panel
        self.controller = _Controller(self)
        self.controller.listeners.append(self._end_movie_without_morph)

    def _end_movie_without_morph(self, old: Session, new: Session) -> None:
        if not new.morphs:
            named = new.shown
            self.scenery.end_movie(named.frames[named.frame][1] if named and named.frame is not None else None)

    def entries(self) -> list[Entry]:
        cmd = self._cmd
        # The panel asks several times a second, and each question about an object passes over all atoms.
        outline = (cmd.get_names("objects"), cmd.count_atoms("all"), cmd.count_states("all"), cmd.get_chains("all"))
        if outline != self._outline:
            self._outline, self._entries = outline, _entries(cmd)
        return self._entries

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        return selections.of_chains(entry.selection, chains)

    def select(self, text: str, protein: bool = True) -> Selection:
        return self._selection(selections.selected_atoms(self._cmd, text, protein))

    def load(self, path: Path) -> str:
        return exactly(self.load_object(path))

    def load_object(self, path: Path) -> str:
        """Returns its name."""
        name = reading.load(self._cmd, path)
        self.objects.note_file(name, path.absolute())
        return name

    def picked(self) -> Selection:
        active = " or ".join(["?pk1", *map(exactly, self._cmd.get_names("selections", enabled_only=1))])
        return self._selection(selections.atoms_by_object(self._cmd, active))

    def _selection(self, atoms: Mapping[str, Ints]) -> Selection:
        return list(zip(self.objects.named(list(atoms)), atoms.values(), strict=True)) if atoms else []

    def find(self, handle: str) -> HostObject | None:
        return self.objects.find(handle)

    def are_models(self, objects: Sequence[HostObject]) -> bool:
        """As PyMOL names the blocks of a file that it loads as several objects, and the objects of `split_states`."""
        matches = [re.fullmatch(r"(.+)_\d{4,}", each.name() or "") for each in objects]
        stems = {found[1] if found else None for found in matches}
        return len(stems) == 1 and None not in stems

    def add_morph(self, name: str, morph: "Morph") -> tuple[HostObject, Ints]:
        # Its cartoon is that of the first structure, which it replaces.
        loaded = self.controller.with_pair().a
        secondary = np.full(morph.rows_a.max() + 1, "L")
        for part in loaded.parts if loaded else ():
            if tracked := self.controller.objects.get(part.handle):
                letters: list[str] = []
                self._cmd.iterate(exactly(tracked.host.name() or ""), "keep(ss)", space={"keep": letters.append})
                used = np.isin(part.row, morph.rows_a)
                secondary[part.row[used]] = np.array([*letters, "L"])[tracked.atoms(part.serials[used])]
        name, atoms = self.scenery.add_morph(name, morph, secondary[morph.rows_a])
        return self.objects.named([name])[0], atoms

    def name_selections(self, named: Mapping[str, Selection]) -> None:
        def expression(selection: Selection) -> str:
            return " or ".join(selections.of_atoms(each.name() or "", atoms) for each, atoms in selection) or "none"

        self.scenery.select({name: expression(selection) for name, selection in named.items()})

    def show_legend(self, legend: Legend | None) -> None:
        self.scenery.show_legend(legend)

    def draw(self, shapes: Sequence[tuple[HostObject, Sequence[Shape]]]) -> None:
        centre = np.mean(self._cmd.get_extent(exactly(shapes[0][0].name() or "")), axis=0) if shapes else np.zeros(3)
        self.scenery.draw([own for _, own in shapes], centre)

    def look(self, points: Floats, rotation: Floats | None, close_up: bool = False) -> None:
        view = self._cmd.get_view()
        axes = np.reshape(view[:9], (3, 3)).T if rotation is None else rotation
        seen = points @ axes.T
        middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
        x, y, z = (seen - middle).T
        width, height = np.maximum(np.add(self._cmd.get_viewport(), self.coming_growth), 100)
        legend, _ = self.scenery.overlay()
        key = min(overlay.key_share(legend, (int(width), int(height))), LARGEST_KEY) if legend else 0
        # Half the view's height, for each Å from the camera. What is framed lies above the key.
        slope = np.tan(np.radians(self._cmd.get_setting_float("field_of_view")) / 2)
        needed = np.maximum(np.abs(x) * height / width, np.abs(y) / (1 - key)) / (slope * FILLED)
        distance = float(np.max(needed + (0 if view[17] > 0 else z)))
        radius = float(np.sqrt(np.max(x**2 + y**2 + z**2)))
        centre = middle @ axes
        camera = (0.0, float(key * slope * distance), -distance)
        # Beyond what is framed there may be ligands or further chains, which only a close-up cuts away.
        planes = (
            max(distance - radius * (1 if close_up else 1.5), 1.0),
            distance + 2 * radius,
        )  # deep enough that fog leaves the back visible
        self._cmd.set_view((*axes.T.ravel().tolist(), *camera, *centre.tolist(), *planes, view[17]))

    def view_settings(self) -> dict[str, Any]:
        return {"view": list(self._cmd.get_view()), **{name: self._cmd.get(name) for name in FIGURE_SETTINGS}}

    def set_view_settings(self, settings: Mapping[str, Any]) -> None:
        self._cmd.set_view(settings["view"])
        self._set({name: value for name, value in settings.items() if name != "view"})

    def style_figure(self) -> None:
        self._set(FIGURE_SETTINGS)

    def _set(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            if self._cmd.get(name) != value:
                self._cmd.set(name, value)

    def check_rendering(self, width: int) -> None:
        """The ray tracer needs no window."""

    def render(self, path: Path, width: int, dpi: int | None) -> None:
        """The key and the labels get into it as into any picture from `png`: see `register`."""
        cmd = self._cmd
        self.objects.flush_colors()
        across, up = cmd.get_viewport()
        settings = RAY_SETTINGS if dpi else MOVIE_SETTINGS
        with ExitStack() as restore:
            restore.callback(self._set, {name: cmd.get(name) for name in settings})
            self._set(settings)
            for ghost in self._ghosts():
                own = {index for index, _, _ in cmd.get_object_settings(ghost) or ()}
                for name in (f"cartoon_{size}" for size in GHOST_SIZES):
                    if cmd.setting._get_index(name) not in own:
                        restore.callback(cmd.unset, name, ghost)
                        cmd.set(name, SLIMMER * cmd.get_setting_float(name), ghost)
            cmd.png(str(path), width=width, height=round(width * up / across), dpi=dpi or -1, ray=1, quiet=1)

    def _ghosts(self) -> list[str]:
        """The objects that are nothing but the ghost."""
        named = self.controller.session.shown
        if not (named and named.a and named.b) or named.ghost == "none":
            return []
        first, second = ({handle for handle, _ in each.places} for each in (named.a, named.b))
        return list(
            filter(None, map(self.controller.name_of, first - second if named.ghost == "first" else second - first))
        )

    def show_report(self, report: Report) -> None:
        # The window's console is narrow, and shows only the last five lines.
        text = as_text(report, CONSOLE_WIDTH, headline_last=True) if main_window() else as_text(report)
        print(textwrap.indent(text, " "))

    def command_text(self, action: Action) -> str:
        return command_text(action)

    def assembly_command(self, name: str, handle: str) -> str:
        is_entry = re.fullmatch(r"[1-9][a-zA-Z0-9]{3}", name)
        return f"set assembly, 1; fetch {name}, {name}_1" if is_entry else "set assembly, 1, then load its mmCIF file"

    def run(self, action: Action) -> None:
        self.log(action)
        self.controller.run(action)

    def log(self, action: Action) -> None:
        line = command_text(action)
        print(f"PyMOL>{line}")
        self._cmd.log(f"{line}\n", f"cmd.do({line!r})\n")

    def register_undo(self, name: str, undo: Callable[[], None], redo: Callable[[], None]) -> None:
        """Open-source PyMOL can undo only edits of coordinates."""


class _Controller(Controller):
    """Lets PyMOL's objects remember their answers through each step that runs on the viewer's thread."""

    viewer: PymolViewer

    def start(self, action: Action) -> Job[Any]:
        unchanging = self.viewer.objects.unchanging()
        job = unchanging(super().start)(action)

        def work() -> Any:
            outer = relay.get()
            relay.set(lambda function: outer(unchanging(function)))
            return job.work()

        return Job(lambda: copy_context().run(work), unchanging(job.present))


def _entries(cmd: Any) -> list[Entry]:
    found = []
    for name, chains in selections.values_by_object(cmd.iterate, PROTEIN, "chain").items():
        is_plain = name.replace("_", "").isalnum() and cmd.get_legal_name(name) == name
        selection = name if is_plain else exactly(name)
        found.append(Entry(name, selection, tuple(sorted(set(chains))), cmd.count_states(exactly(name))))
    return found

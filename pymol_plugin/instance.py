"""MELO in one PyMOL instance: runs commands, loads the files that they name, and docks the panel."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from melo_core import MeloError
from melo_core.base.paths import is_structure_file
from melo_core.session.commands import COMMANDS, Action, meant

from .objects import ATOM_SETTINGS, OBJECT_SETTINGS
from .overlay import draw_into
from .selections import new_object_name
from .storage import Storage
from .syntax import main_window, unquoted
from .viewer import PymolViewer


class Instance:
    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.viewer = PymolViewer(cmd)
        self.controller = self.viewer.controller
        self.controller.opens_panel.append(self.show_panel)
        self.controller.listeners.append(lambda old, new: self._add_overlay())
        self._storage = Storage(cmd, self.viewer)
        self.dock: Any = None
        self.overlay: Any = None

    def run(self, action: Action) -> Any:
        """Carry out a typed command. If it fails, what it has loaded or marked goes again."""
        action = meant(action)
        cmd, command = self._cmd, COMMANDS[action.command]
        values, arguments = command.bind(action), command.given(action)
        names, view, next_color = set(cmd.get_names("all")), cmd.get_view(), cmd.get("auto_color_next")
        try:
            for each in command.arguments:
                if each.name in arguments and (value := values[each.name]) and isinstance(value, str):
                    arguments[each.name] = self._meant(value, each.kind)
            if values.get("panel") or action.command == "demo":
                self.viewer.coming_growth = self._ask_dock(lambda dock: dock.coming_growth()) or (0, 0)
            with self.viewer.objects.unchanging():
                return self.controller.run(Action(action.command, (), arguments))
        except MeloError:
            if any(each.kind == "structure" for each in command.arguments):
                for name in set(cmd.get_names("all")) - names:
                    cmd.delete(name)
                cmd.set("auto_color_next", next_color)
                if cmd.get_view() != view:
                    cmd.set_view(view)
            raise
        finally:
            self.viewer.coming_growth = (0, 0)

    def _meant(self, text: str, kind: str) -> str:
        # With quotes removed, and ~ and $NAME expanded, as PyMOL's own commands do.
        path = Path(self._cmd.exp_path(unquoted(text)))
        if kind != "structure":
            return str(path) if kind in ("file", "folder") else unquoted(text)
        words = text.split()
        if len(words) > 1 and not os.path.exists(path):  # noqa: PTH110 (a long selection makes Path.exists raise)
            loaded = [self._loaded(word) if is_structure_file(word) or "/" in word else word for word in words]
            return text if loaded == words else " ".join(loaded)
        return self._loaded(text)

    def _loaded(self, text: str) -> str:
        """A file becomes an object, and a folder a group. Any other text, and any name in use, stays a selection."""
        cmd, path = self._cmd, Path(self._cmd.exp_path(unquoted(text)))
        if text in cmd.get_names("all"):
            return text
        if os.path.isdir(path) and path.name and cmd.get_legal_name(path.name) != f"{text}_":  # noqa: PTH112
            from melo_core.structure.members import structure_files

            if files := structure_files(path):
                group = new_object_name(cmd, path.name)
                cmd.group(group, " ".join(map(self.viewer.load_object, files)))
                return group
        elif is_structure_file(path) or (path.suffix and os.path.isfile(path)):  # noqa: PTH113
            return self.viewer.load(path)
        return text

    def follow_scene(self) -> None:
        """A scene stores colours but no settings, so the ghost's transparency must come and go with its grey."""
        with self.viewer.objects.unchanging():
            self.controller.display.follow_colors("color", [*ATOM_SETTINGS, *OBJECT_SETTINGS])

    def complete_picture(self, filename: str) -> None:
        """Add the key and the labels that are on show to the file that `png` has just written."""
        legend, labels = self.viewer.scenery.overlay()
        if not filename.endswith((".png", ".ppm")):  # as PyMOL names it
            filename += ".png"
        path = Path(self._cmd.exp_path(filename))
        if (legend or labels) and path.suffix == ".png" and path.is_file():
            draw_into(self._cmd, path, legend, labels)

    def show_panel(self) -> bool:
        """False where PyMOL has no window."""
        self._ask_dock(lambda dock: dock.reveal())
        return self.dock is not None

    def _add_overlay(self) -> None:
        if self.overlay or (window := main_window()) is None:
            return

        def add() -> Any:
            from .window_overlay import WindowOverlay

            return WindowOverlay(self._cmd, self.viewer.scenery, window.pymolwidget)

        self.overlay = self._cmd._call_in_gui_thread(add)

    def _ask_dock(self, question: Callable[[Any], Any]) -> Any:
        if (window := main_window()) is None:
            return None

        def ask() -> Any:
            from .dock import Dock

            self.dock = self.dock or Dock(self.controller, window)
            return question(self.dock)

        return self._cmd._call_in_gui_thread(ask)

    def snapshot(self) -> Any:
        # A session made by a headless script shows its panel when it is opened in a window.
        has_panel = bool(self.controller.session.results) and not (self.dock and self.dock.was_closed)
        return self._storage.snapshot(has_panel)

    def restore(self, record: Any) -> None:
        try:
            had_panel = self._storage.restore(record)
        except MeloError as error:  # the structures themselves have loaded
            print(f" MELO: {error}")
            return
        if had_panel:
            self.show_panel()

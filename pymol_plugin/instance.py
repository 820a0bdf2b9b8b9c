"""MELO's state in one PyMOL instance: the viewer, the controller and the docked panel."""

from typing import Any

from melo_core import MeloError
from melo_core.session import storage
from melo_core.session.commands import Controller

from .host import main_window
from .viewer import PymolViewer

PSE_FORMAT = 1


class Instance:
    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self.viewer = PymolViewer(cmd)
        self.controller = Controller(self.viewer)
        self.dock: Any = None

    def show_panel(self) -> bool:
        """False where PyMOL has no window."""
        if (window := main_window()) is None:
            return False

        def show() -> None:
            from .dock import Dock

            self.dock = self.dock or Dock(self.controller, window)
            self.dock.reveal()

        self._cmd._call_in_gui_thread(show)
        return True

    def snapshot(self) -> dict[str, Any] | None:
        """Builtins only, so that the session opens where MELO is absent."""
        result, viewer = storage.snapshot(self.controller), self.viewer.snapshot()
        if not (result or viewer["objects"]):
            return None
        # A session made by a headless script shows its panel when it is opened in a window.
        panel = bool(result) and (self.dock is None or self.dock.isVisible())
        return {"format": PSE_FORMAT, "result": result, "viewer": viewer, "panel": panel}

    def restore(self, record: dict[str, Any]) -> None:
        try:
            storage.check_format(record, PSE_FORMAT)
            self.viewer.restore(record["viewer"])
            if record["result"]:
                storage.restore(self.controller, record["result"])
        except MeloError as error:  # the structures themselves have loaded
            print(f" MELO: {error}")
            return
        if record["panel"]:
            self.show_panel()

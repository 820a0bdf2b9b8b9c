"""MELO's state in one ChimeraX session, and the triggers that keep it true."""

from typing import Any

from chimerax.core.models import REMOVE_MODELS

from melo_core import MeloError
from melo_core.dssp import use_area_function

from . import saving
from .surface import exposed_areas
from .viewer import ChimeraxViewer


class Instance:
    def __init__(self, session: Any) -> None:
        use_area_function(exposed_areas)
        self._session = session
        self.viewer = ChimeraxViewer(session)
        self.controller = self.viewer.controller
        self.tool: Any = None  # while the panel exists
        session.triggers.add_handler(REMOVE_MODELS, lambda *_: self.viewer.forget_closed())
        session.triggers.add_handler("begin save session", lambda *_: self._attach())
        session.triggers.add_handler("end save session", lambda *_: saving.detach(self.viewer))

    def show_panel(self) -> None:
        if self._session.ui.is_gui:
            from .tool import show_tool  # Qt's widgets are of no use without a window

            show_tool(self._session)

    def restore(self) -> None:
        try:
            had_panel = saving.restore(self._session, self.viewer)
        except MeloError as error:  # the structures themselves have opened
            self._session.logger.warning(str(error))
            return
        if had_panel:
            self.show_panel()

    def _attach(self) -> None:
        # A session made by a script without a window shows its panel when it is opened in one.
        has_panel = not self._session.ui.is_gui or (self.tool is not None and self.tool.displayed())
        saving.attach(self._session, self.viewer, has_panel)


def instance_for(session: Any) -> Instance:
    if not hasattr(session, "melo"):
        session.melo = Instance(session)
    return session.melo

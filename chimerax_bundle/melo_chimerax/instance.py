"""MELO in one ChimeraX session: the viewer, the triggers that keep it true, and ChimeraX's surface function."""

from typing import Any, cast

import numpy as np
from chimerax.core.models import ADD_MODELS, MODEL_ID_CHANGED, REMOVE_MODELS
from chimerax.surface import spheres_surface_area

from melo_core import MeloError
from melo_core.base.arrays import Floats
from melo_core.dssp import use_area_function

from .objects import StructureObject
from .storage import Storage
from .viewer import ChimeraxViewer

NUDGES = (0.0, 1e-4, 1e-3, 1e-2)  # Å


class Instance:
    """What `session.melo` holds."""

    def __init__(self, session: Any) -> None:
        use_area_function(exposed_areas)
        self._session = session
        self.viewer = ChimeraxViewer(session)
        self.controller = self.viewer.controller
        self.controller.opens_panel.append(self.show_panel)
        self.tool: Any = None  # while the panel exists
        self._has_new_ids = False
        self._storage = Storage(session, self.viewer)
        session.triggers.add_handler(REMOVE_MODELS, lambda _, models: self._forget(models))
        session.triggers.add_handler(ADD_MODELS, lambda _, models: self._restore_copies(models))
        session.triggers.add_handler(MODEL_ID_CHANGED, lambda *_: setattr(self, "_has_new_ids", True))
        session.triggers.add_handler("command finished", lambda *_: self._follow_ids())
        session.triggers.add_handler("graphics update", lambda *_: self._follow_states())
        session.triggers.add_handler("begin save session", lambda *_: self._attach())
        session.triggers.add_handler("end save session", lambda *_: self._storage.detach())

    def show_panel(self) -> bool:
        """False where there is no window."""
        if self._session.ui.is_gui:
            from .dock import MeloTool  # Qt's widgets are of no use without a window

            self.tool = self.tool or MeloTool(self._session, self.controller, lambda: setattr(self, "tool", None))
            self.tool.display(True)
        return bool(self._session.ui.is_gui)

    def press_button(self) -> None:
        """The toolbar's button opens the panel, and compares at once if there is nothing to choose."""
        if self.show_panel() and len(entries := self.controller.entries()) == 2:
            self.tool.panel.compare_entries(*entries)

    def restore(self) -> None:
        """Take over the results of a session that was just opened."""
        try:
            had_panel = self._storage.restore()
        except MeloError as error:  # the structures themselves have opened
            self._session.logger.warning(str(error))
            return
        if had_panel:
            self.show_panel()

    def _restore_copies(self, models: Any) -> None:
        """Those from `sym` are no part of a result, and no reset would reach them."""
        for tracked in filter(None, map(self.controller.objects.get, self.controller.objects.tracked)):
            source = cast(StructureObject, tracked.host).structure
            for model in models:
                is_named_so = model.name == source.name or model.name.startswith(f"{source.name} assembly ")
                is_like = is_named_so and model is not source and getattr(model, "num_atoms", 0) == source.num_atoms
                if is_like and np.array_equal(model.residues.ribbon_colors, source.residues.ribbon_colors):
                    tracked.restore_copy(StructureObject(model))

    def _follow_ids(self) -> None:
        if self._has_new_ids:
            self._has_new_ids = False
            self.controller.follow_names()

    def _follow_states(self, state: int | None = None) -> None:
        for each in self.viewer.objects.values():
            each.follow_state(state)

    def _attach(self) -> None:
        self._follow_states(0)
        # A session made by a script without a window shows its panel when it is opened in one.
        self._storage.attach(not self._session.ui.is_gui or (self.tool is not None and self.tool.displayed()))

    def _forget(self, models: Any) -> None:
        closed = [self.viewer.objects.pop(model) for model in models if model in self.viewer.objects]
        if not all(each.is_closed_by_melo for each in closed):  # which would be in the middle of a command
            self.controller.refresh()


def instance_for(session: Any) -> Instance:
    """The session's one instance, made at first use."""
    if not hasattr(session, "melo"):
        session.melo = Instance(session)
    return session.melo


def exposed_areas(centres: Floats, radii: Floats) -> Floats:
    """Exact areas of spheres in Å², in place of FreeSASA, which has no wheel for Linux or Apple silicon.

    ChimeraX answers -1 where four spheres meet in a point, so those are measured again after a nudge.
    """
    areas = np.full(len(radii), -1.0)
    directions = np.random.default_rng(0).normal(size=centres.shape)
    for nudge in NUDGES:
        areas = np.where(areas < 0, spheres_surface_area(centres + nudge * directions, radii), areas)
        if np.all(areas >= 0):
            return areas
    raise MeloError("ChimeraX cannot measure the surface of this structure; look for atoms that lie on one another.")

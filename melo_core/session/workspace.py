"""Holds the session value of one viewer. Commands hand it a new value, and it tells the viewer and the listeners."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..base.errors import MeloError
from ..report import Report
from .commands import Action, check_name
from .display import Display
from .state import NamedResult, Session, ViewChange
from .tracking import Objects
from .viewer import Entry, Viewer

LONGEST_STEM = 90  # characters of a name that MELO chooses, which leaves room for a number


class Workspace:
    """Commands check everything before they commit anything."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.objects = viewer, Objects(viewer)
        self.display = Display(viewer, self.objects)
        self.listeners: list[Callable[[Session, Session], None]] = []  # called with the old value and the new
        self.opens_panel: list[Callable[[], bool]] = []  # each returns False where there is no window
        self._session = Session()

    @property
    def session(self) -> Session:
        return self._session

    def commit(self, command: str, new: Session, look: Callable[[], None] | None = None, repaint: bool = False) -> None:
        """Make `new` the session, as one step to undo. `look` then points the camera."""
        old, before = self._session, self.display.view() if look else ""
        self.display.update(old, new, repaint)
        after = before
        if look:
            look()
            after = self.display.view()
        if after != before and command != "reset" and new.figure is None:
            views = new.views if new.views and new.views[-1].after == before else ()
            new = replace(new, views=(*views, ViewChange(before, after, new.moves != old.moves)))
        self._announce(new)
        undo, redo = ("", "") if after == before else (before, after)
        self.viewer.register_undo(
            self.viewer.command_text(Action(command)),
            lambda: self._revisit(new, old, undo),
            lambda: self._revisit(old, new, redo),
        )

    def adopt(self, session: Session) -> None:
        """Take over the value of a session that the host has just opened."""
        self.display.adopt(session)
        self._announce(session)

    def refresh(self) -> None:
        """Drop each result whose objects are all gone, and let marks follow their structures."""
        old = new = self._session
        for named in old.results:
            if not any(map(self.objects.get, named.handles)):
                new = new.without(named.name)
            elif named.morph and not self.objects.get(named.morph.handle):
                new = new.with_morph(named.name, None)
        if new is old:
            self.display.follow(new)
            return
        self.objects.forget_deleted()
        new = replace(new, moves=tuple(move for move in new.moves if move.handle in self.objects.tracked))
        if not new.results:
            new = Session(map_style=new.map_style, moves=new.moves)
        self.display.update(old, new)
        self._announce(new)

    def named(self, name: str) -> NamedResult:
        """The result of this name or, for none, the one on show."""
        session = self._session
        if found := session.find(name) if name else session.shown:
            return found
        if not session.results:
            raise self._missing("comparison", "compare")
        raise MeloError(f"There is no result {name!r}; there are {', '.join(each.name for each in session.results)}.")

    def with_pair(self) -> NamedResult:
        """The result on show if it has a pair of structures; otherwise the newest that has one."""
        shown = self._session.shown
        if shown and shown.clustered and not shown.comparison:
            frame = self.viewer.command_text(Action("frame"))
            raise MeloError(f"{shown.name} is a {shown.result.kind}; open one of its members with {frame} first.")
        if found := next((each for each in self._shown_then_newest() if each.comparison), None):
            return found
        raise self._missing("comparison", "compare")

    def with_clusters(self) -> NamedResult:
        """The same for a result whose members lie on a reference."""
        if found := next((each for each in self._shown_then_newest() if each.clustered), None):
            return found
        raise self._missing("series", "states")

    def adding(self, named: NamedResult, default: str, same: Iterable[NamedResult]) -> Session:
        """The session with a new result on show. `same` are the earlier results of the same structures."""
        session, earlier = self._session, list(same)
        if named.name:
            dropped = [each.name for each in earlier if not each.is_named and each.name != named.name]
            return session.without(*dropped).showing(named, name=check_name(named.name), is_named=True)
        if own := next((each for each in (session.shown, *reversed(earlier)) if each in earlier), None):
            return session.showing(named, name=own.name, is_named=own.is_named)
        stem = re.sub(r"[^\w.+-]+", "_", default)[:LONGEST_STEM]  # as `check_name` asks
        names = (stem, *(f"{stem}_{number}" for number in range(2, len(session.results) + 2)))
        return session.showing(named, name=next(name for name in names if not session.find(name)))

    def entries(self) -> list[Entry]:
        """The user's objects that hold protein."""
        morphs = {tracked.host.name() for tracked in filter(None, map(self.objects.get, self.objects.morphs))}
        return [entry for entry in self.viewer.entries() if entry.name not in morphs]

    def open_panel(self) -> bool:
        return any([opener() for opener in self.opens_panel])  # noqa: C419 (each must be called)

    def say(self, text: str) -> None:
        self.viewer.show_report(Report("", text, []))

    def _shown_then_newest(self) -> list[NamedResult]:
        session = self._session
        return [each for each in (session.shown, *reversed(session.results)) if each]

    def _missing(self, what: str, command: str) -> MeloError:
        text = self.viewer.command_text(Action(command))
        return MeloError(f"There is no {what} yet, or its structures are gone; run {text} first.")

    def _revisit(self, start: Session, end: Session, view: str) -> None:
        """Undo or redo the step from `start` to `end`. A morph that it brings is made again; others are left."""
        brought = []
        for named in (each for each in end.results if each.morph):
            before, now = start.find(named.name), self._session.find(named.name)
            is_brought = not (before and before.morph is named.morph)
            if is_brought:
                brought.append(named)
            end = end.with_morph(named.name, now.morph if now and not is_brought else None)
        self._go_to(end)
        self.refresh()
        for named in brought:
            if named.comparison and self._session.find(named.name):
                made = named.comparison.morph(named.morph_frames)
                self._go_to(self._session.with_morph(named.name, self.display.add_morph(named, made)))
        if view:
            self.display.set_view(view)

    def _go_to(self, session: Session) -> None:
        self.display.update(self._session, session)
        self._announce(session)

    def _announce(self, new: Session) -> None:
        old, self._session = self._session, new
        self.objects.morphs = new.morphs
        for listener in self.listeners:
            listener(old, new)

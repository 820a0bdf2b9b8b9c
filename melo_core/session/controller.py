"""Carries out commands and answers the panel's questions. Here are the commands that only change what is shown."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..api import Comparison
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.options import LONGEST_REGION_NAME
from ..coloring import Coloring, Legend, scale_maximum
from ..examples import ADK_CLOSED, ADK_OPEN
from ..model.document import Table
from ..model.names import parts_named
from ..model.ranges import find_pairs, ranges_text
from ..model.regions import Region
from ..model.result import MapStyle
from ..report import Report
from . import compare, contrast, highlight, outputs, pair, ranking, series, sites, titles
from .commands import COMMANDS, Action, meant
from .job import Job
from .reading import atoms_of_pairs, named_pairs, pairs_of_atoms
from .state import NamedResult
from .viewer import Selection
from .workspace import Workspace

_JOBS: dict[str, Callable[..., Job[Any]]] = {
    "compare": compare.compare,
    "lookup": compare.look_up,
    "contrast": contrast.contrast,
    "states": series.states,
    "frame": series.frame,
    "mammoth": ranking.mammoth,
    "morph": outputs.morph,
    "save": outputs.save,
}


class Controller(Workspace):
    """What hosts and the panel talk to."""

    def run(self, action: Action) -> Any:
        """Carry out a command, and return what it returns."""
        return self.start(action).run()

    def start(self, action: Action) -> Job[Any]:
        """Check a command and read what it needs from the viewer. The job does the rest."""
        action = meant(action)
        arguments = COMMANDS[action.command].bind(action)
        if action.command == "demo":
            return self.start(Action("compare", tuple(map(self.viewer.load, (ADK_OPEN, ADK_CLOSED)))))
        self.refresh()
        if action.command == "show" and (fit := arguments.pop("fit")):
            named = self.named(arguments.pop("name"))
            return pair.refit(self, named, fit, lambda refitted: self._bring_up(refitted, **arguments))
        if action.command in _JOBS:
            return _JOBS[action.command](self, **arguments)
        return Job(lambda: None, lambda _: getattr(self, f"_{action.command}")(**arguments))

    def follow_names(self) -> None:
        """After the host has given its objects other numbers."""
        results = tuple(pair.with_present_names(self, named) for named in self.session.results)
        if results != self.session.results:
            self._go_to(replace(self.session, results=results, highlight=None))

    def results(self) -> dict[str, Any]:
        """Each result of the session, by name."""
        self.refresh()
        return {named.name: named.result for named in self.session.results}

    @property
    def legend(self) -> Legend | None:
        """The key of the colouring on show."""
        return self.display.legend

    def name_of(self, handle: str) -> str | None:
        """An object's present name; None once it is deleted."""
        return tracked.host.name() if (tracked := self.objects.tracked.get(handle)) else None

    def picked_pairs(self) -> Ints:
        """The residue pairs on show that the user has selected in the viewer."""
        named = self.session.shown
        if not (named and named.comparison and (picked := self.viewer.picked())):
            return np.zeros(0, int)
        return pairs_of_atoms(named, self.objects.serials(picked, named.handles))

    def atoms_of(self, pairs: Ints) -> Selection:
        """Both residues of some of the pairs on show."""
        return self.objects.selection(atoms_of_pairs(self.session.shown, pairs)) if self.session.shown else []

    def current_frame(self) -> int | None:
        """The member of the series on show that the viewer is at, counted from 0."""
        named = self.session.shown
        if not (named and named.clustered):
            return None
        if named.site and named.site.member is not None:
            return named.site.member
        handle = named.frames[named.frame or 0][0]
        tracked = self.objects.get(handle)
        if tracked and tracked.host.state_count() > 1 and (handle, tracked.host.current_state()) in named.frames:
            return named.frames.index((handle, tracked.host.current_state()))
        return named.frame

    def _show(self, name: str, **options: Any) -> dict[str, Any] | None:
        if not name and all(value is None for value in options.values()):
            return self._list()
        self._bring_up(self.named(name), **options)
        return None

    def _bring_up(
        self, named: NamedResult, ghost: str | None, axes: bool | None, view: bool | None, **switches: Any
    ) -> None:
        old = self.session
        is_other = named is not old.shown or not named.is_drawn
        new = old.showing(named, ghost=ghost or named.ghost, axes=named.axes if axes is None else axes)
        new = replace(new, **{f"shows_{what}": value for what, value in switches.items() if value is not None})
        if not is_other:
            new = replace(new, highlight=old.highlight)
        movers = [move.result for move in old.moves if move.handle in named.handles]
        is_refitted = named.comparison is not self.named(named.name).comparison
        is_displaced = is_other and movers[-1:] != [named.name]  # another result has moved its objects since
        if named.comparison and named.is_superposed and (is_refitted or is_displaced):
            new = replace(new, moves=(*new.moves, *self.display.superposition(named)))
        looks = is_other if view is None else view
        self.commit("show", new, (lambda: self.display.frame_result(named)) if looks else None, repaint=is_other)

    def _list(self) -> dict[str, Any]:
        session = self.session
        rows = [
            (f"{'*' if each is session.shown else ' '} {each.name}", titles.summary(each.result))
            for each in session.results
        ]
        title = "MELO's results; * is shown" if rows else "MELO has no results yet."
        self.viewer.show_report(Report("", title, [Table("", rows)]))
        return self.results()

    def _color(self, by: str, segment: str, maximum: str | None) -> None:
        coloring = Coloring.parse(by, maximum, segment)
        if coloring.by == "none" and not self.session.results:
            return
        if coloring.kind.needs == "nothing":
            named = self.named("")
        else:
            named = self.with_clusters() if coloring.kind.needs == "series" else self.with_pair()
        if not named.offers(coloring.kind):
            track = coloring.kind.track
            cause = track.unavailable if track and track.unavailable else f"{named.name} has no values of {coloring.by}"
            raise MeloError(f"{cause}; colour by {named.first_coloring().by}.")
        if segment and named.comparison:
            pairs = named_pairs(self.objects, named, segment)
            text = ranges_text(named.comparison, pairs)  # a selection may change, so its residues are kept
            with suppress(MeloError):
                if np.array_equal(find_pairs(named.comparison, segment), pairs):
                    text = segment
            coloring = replace(coloring, segment=text)
        self.commit("color", self.session.showing(named, coloring=coloring), repaint=True)

    def _highlight(self, first: str, second: str, mark: str, axis: bool, view: bool | None, **rows: int | None) -> None:
        numbers = {kind: number for kind, number in rows.items() if number is not None}
        has_places = bool(first or second or mark or axis)
        earlier = self.session.highlight.earlier_view if self.session.highlight else ""
        zoom_out = partial(self.display.set_view, earlier) if earlier and view is not False else None
        if not (has_places or numbers):
            self.commit("highlight", replace(self.session, highlight=None), zoom_out)
            return
        if len(numbers) + has_places > 1:
            raise MeloError(f"Highlight either places or one row, such as a {next(iter(numbers))}; leave out the rest.")
        named = self.with_pair()
        assert named.comparison
        if numbers:
            chosen = highlight.of_row(named.comparison, numbers)
        else:
            chosen = highlight.of_places(self.objects, named, first, second, mark, axis)
        zooms = any(chosen.sticks) if view is None else view
        if zooms:
            chosen = replace(chosen, earlier_view=earlier or self.display.view())
        elif not zoom_out:
            chosen = replace(chosen, earlier_view=earlier)
        new = replace(self.session, shown_name=named.name, highlight=chosen)
        self.commit("highlight", new, partial(self.display.frame_highlight, new) if zooms else zoom_out)

    def _measure(self, selection: str, name: str, quiet: bool) -> Region:
        named = self.with_pair()
        result = named.comparison
        assert result
        if result.groups:
            command = self.viewer.command_text(Action("contrast"))
            raise MeloError(f"Two representatives prove nothing; to test a part, run {command} again with regions.")
        pairs = named_pairs(self.objects, named, selection)
        region = result.measure(ranges_text(result, pairs), name or _name_in(result, selection))
        if not quiet:
            self.say(region.text)
        return region

    def _site(self, number: int | None, member: int | None) -> Any:
        return sites.show_site(self, number, member)

    def _figure(self, file: str, width: int) -> Any:
        return outputs.figure(self, file, width)

    def _reset(self, name: str, position: bool) -> None:
        old = self.session
        if name:
            named = self.named(name)
            new = old.without(name)
            moved = {move.handle for move in old.moves if move.result == named.name}
            if named.is_superposed:  # an earlier result may have put them in place
                moved |= {each.handle for each in named.members or (named.a.parts if named.a else ())}
        else:
            none = Coloring("none")
            plain = (
                replace(each, is_drawn=False, coloring=none, morph=None, site=None, axes=False) for each in old.results
            )
            new = replace(old, results=tuple(plain), highlight=None)
            moved = {move.handle for move in old.moves}
        if position:
            new = replace(new, moves=tuple(move for move in old.moves if move.handle not in moved))
        if name and name != old.shown_name:
            self.commit("reset", new)
            return
        # Like a colour, the camera goes back only from where MELO put it, and not while other results stay on show.
        view, views = old.figure or self.display.view(), list(old.views)
        if not (name and new.results):
            while views and views[-1].after == view and (position or not views[-1].follows_move):
                view = views.pop().before
        results = tuple(replace(each, in_figure=False) if each.in_figure else each for each in new.results)
        new = replace(new, results=results, views=tuple(views), figure=None)
        self.commit("reset", new, lambda: self.display.set_view(view) if view != self.display.view() else None)

    def _panel(self, signed: bool | None, maximum: str | None) -> None:
        old = self.session.map_style
        style = MapStyle(old.signed if signed is None else signed, scale_maximum(maximum) if maximum else old.maximum)
        if style != old:
            self.commit("panel", replace(self.session, map_style=style))
        if not self.open_panel() and signed is None and maximum is None:
            save = self.viewer.command_text(Action("save"))
            raise MeloError(f"The panel needs a window; without one, {save} writes the plots to files.")


def _name_in(result: Comparison, text: str) -> str:
    """What a sentence can call the place: its text if that is a name, but nothing for ranges and expressions."""
    if same := parts_named(result.regions, text):
        return same[0].name
    if text in result.a.chain_names:
        return f"chain {text}"
    is_name = re.fullmatch(r"[^\W\d][\w.-]*", text) and len(text) <= LONGEST_REGION_NAME
    return text if is_name and text not in ("sele", "sel") else ""  # the hosts' words for what is picked

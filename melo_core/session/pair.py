"""A pair of structures on show, whether it is a result of its own or part of one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .. import api
from ..api import Comparison
from ..base.errors import MeloError
from ..base.options import Options
from ..model.ranges import ranges_text
from ..model.regions import USER
from ..structure import Protein
from .commands import Action
from .job import Job
from .reading import Reading, named_pairs
from .state import LoadedStructure, NamedResult, Session
from .workspace import Workspace


def host_commands(space: Workspace, a: LoadedStructure, b: LoadedStructure) -> dict[str, Any]:
    """The commands that a comparison's sentences may advise, in the host's spelling, as keywords of `compare`."""
    commands = {}
    for side, loaded in (("a", a), ("b", b)):
        if tracked := space.objects.get(loaded.handle):
            commands[side] = space.viewer.assembly_command(tracked.host.name() or "", tracked.handle)
    return {"assembly_commands": commands, "contrast_command": space.viewer.command_text(Action("contrast"))}


def finished(
    a: Protein,
    b: Protein,
    options: Options,
    commands: Mapping[str, Any],
    series: bool = False,
    regions: Mapping[str, str] | None = None,
) -> Comparison:
    """Their comparison, with all computed that is shown first."""
    return api.compare(a, b, **options.to_dict(), regions=regions, series=series, **commands).finish()


def opened(named: NamedResult, comparison: Comparison, a: Reading, b: Reading) -> NamedResult:
    """With the comparison of two readings as its pair."""
    return named.with_pair(comparison, a.tied_to(comparison.a), b.tied_to(comparison.b))


def tied(result: Comparison, a: Reading, b: Reading) -> NamedResult:
    """The comparison of two readings, as a result that has no name yet."""
    return NamedResult("", result, comparison=result, a=a.tied_to(result.a), b=b.tied_to(result.b))


def show_pair(space: Workspace, command: str, new: Session, transform: bool, view: bool, quiet: bool) -> None:
    named = new.shown
    assert named and named.comparison and named.a and named.b
    if transform:
        new = replace(new, moves=(*new.moves, *space.display.superposition(named)))
    space.commit(command, new, partial(space.display.frame_result, named) if view else None, repaint=True)
    if not quiet:
        space.viewer.show_report(named.comparison.report(full=False))


def refit(space: Workspace, named: NamedResult, fit: str, then: Callable[[NamedResult], Any]) -> Job[Comparison]:
    """The same comparison, from its own atoms, with another part held still."""
    old, a, b = named.comparison, named.a, named.b
    if not (old and a and b):
        raise MeloError(f"{named.name} is no comparison of two structures, so it has no part to hold still.")
    if old.groups:
        contrast = space.viewer.command_text(Action("contrast"))
        raise MeloError(f"What is held still is part of the test; run {contrast} again with fit.")
    text = "" if fit.lower() == "auto" else ranges_text(old, named_pairs(space.objects, named, fit))
    options, commands = replace(old.options, fit=text), host_commands(space, a, b)
    regions = {each.name: ranges_text(old, each.indices) for each in old.regions if each.source == USER}

    def present(result: Comparison) -> Comparison:
        then(opened(named, result, Reading(old.a, a), Reading(old.b, b)))
        return result

    return Job(lambda: finished(old.a, old.b, options, commands, series=not named.is_pair, regions=regions), present)

"""A pair of structures on show, whether it is a result of its own or part of one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import api
from ..api import Comparison
from ..base.errors import MeloError
from ..base.options import Options
from ..model.document import Table
from ..model.ranges import ranges_text
from ..model.regions import USER
from ..report.words import chain_names
from ..structure import Protein
from .commands import Action
from .job import Job
from .reading import Reading, named_pairs
from .scene import further_copies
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
    **more: Any,
) -> Comparison:
    """Their comparison, with all computed that is shown first."""
    return api.compare(a, b, **options.to_dict(), **more, **commands).finish()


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
        report = named.comparison.report(full=False)
        hidden = Table("Hidden", [[text] for text in _hidden_copies(space, named.comparison)])
        space.viewer.show_report(replace(report, tables=[*report.tables, hidden]))


def _hidden_copies(space: Workspace, result: Comparison) -> list[str]:
    places = []
    for side, protein in enumerate((result.a, result.b)):
        if chains := np.unique(protein.chain[further_copies(result, side)[:-1]]).tolist():
            places.append(f"{chain_names([protein.chain_names[index] for index in chains])} of {protein.name}")
    reset = space.viewer.command_text(Action("reset"))
    return [f"Further copies, with what is bound to them: {'; '.join(places)}. {reset} shows them."] if places else []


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
    regions = _user_regions(old)

    def present(result: Comparison) -> Comparison:
        then(opened(named, result, Reading(old.a, a), Reading(old.b, b)))
        return result

    series = False if named.is_pair else "a"
    return Job(lambda: finished(old.a, old.b, options, commands, series=series, regions=regions), present)


def with_present_names(space: Workspace, named: NamedResult) -> NamedResult:
    """A name may hold a model's number, which the user can change. Sentences name it too, so they are made again."""
    old, proteins = named.comparison, []
    if not (named.is_pair and old and named.a and named.b):
        return named
    for loaded, protein, _ in named.sides():
        tracked = space.objects.get(loaded.handle)
        stem = tracked.host.short_name() if tracked else ""
        if (
            tracked
            and loaded.short_name.startswith(stem)
            and protein.name != loaded.short_name
            and not protein.is_assembly
        ):
            name = f"{tracked.host.name()}{loaded.short_name.removeprefix(stem)}"
            protein = protein if name == protein.name else replace(protein, name=name)
        proteins.append(protein)
    if proteins == [old.a, old.b]:
        return named
    commands = host_commands(space, named.a, named.b)
    renamed = finished(proteins[0], proteins[1], old.options, commands, regions=_user_regions(old))
    return replace(named, result=renamed, comparison=renamed)


def _user_regions(result: Comparison) -> dict[str, str]:
    return {each.name: ranges_text(result, each.indices) for each in result.regions if each.source == USER}

"""The main command, which compares two structures; and the one that finds the other of the two in a scan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..api import Comparison, lookup
from ..api.lookup import NearestState
from ..base.errors import MeloError
from ..base.options import Options
from ..coloring import Coloring
from ..structure import Protein
from ..structure.members import with_distinct_names
from .commands import Action
from .job import Job
from .options import Place, places_as_text, read_place, read_regions, take_options
from .pair import finished, host_commands, show_pair, tied
from .reading import Reading, every_state, nth_state, read, read_if_single
from .series import series_job
from .state import NamedResult
from .workspace import Workspace


def compare(
    space: Workspace, obj1: str, obj2: str, state1: int | None, state2: int | None, color: str, ghost: str, **more: Any
) -> Job[Any]:
    """Read both structures now; the job scores, superposes, colours and reports."""
    options, regions, mates = take_options(more), more.pop("regions"), more.pop("mates")
    sources = every_state(space.objects, obj1)
    a = read_if_single(space.objects, sources, state1)
    if a is None:  # several structures against one
        if regions:
            measure = space.viewer.command_text(Action("measure"))
            raise MeloError(
                f"regions needs two structures, but {obj1!r} is several; leave it out, and use {measure} on a member."
            )
        if mates:
            raise MeloError(f"mates needs two structures, but {obj1!r} is several; leave it out.")
        reference = read(space.objects, obj2, state2, "frame")
        sources = [each for each in sources if state1 in (None, each.state)] or [nth_state(sources, state1 or 1)]
        frames = [replace(each, state_word="frame") for each in sources]
        by = {"c": "mean_c", "none": "none"}.get(color, "mean")
        return series_job(space, frames, reference, options, Coloring(by), clusters=None, **more)
    b = read(space.objects, obj2, state2)
    a, b = map(_renamed, (a, b), with_distinct_names(a.protein, b.protein))
    return _pair_job(
        space, a, b, options, read_regions(space, regions, a, b), Coloring(color), ghost, mates=mates, **more
    )


def _pair_job(
    space: Workspace,
    a: Reading,
    b: Reading,
    options: Options,
    regions: Mapping[str, Place],
    coloring: Coloring,
    ghost: str,
    *,
    mates: bool,
    name: str,
    transform: bool,
    view: bool,
    quiet: bool,
    panel: bool,
) -> Job[Comparison]:
    fit, commands = read_place(space, options.fit, a, b, regions), host_commands(space, a.loaded, b.loaded)
    as_text = places_as_text(a, b, options)

    def work() -> Comparison:
        chosen = replace(options, fit=as_text(fit, options.fit))
        ranges = {name: as_text(place, name) for name, place in regions.items()}
        return finished(a.protein, b.protein, chosen, commands, regions=ranges, mates=mates)

    def present(result: Comparison) -> Comparison:
        axes = None if transform and view else False
        named = replace(
            tied(result, a, b), name=name, coloring=coloring, ghost=ghost, axes=axes, is_superposed=transform
        )
        same = (each for each in space.session.results if each.is_pair and _same_pair(each, named))
        new = space.adding(named, f"{a.loaded.short_name}_vs_{b.loaded.short_name}", same)
        show_pair(space, "compare", new, transform, view, quiet)
        if panel:
            space.open_panel()
        return result

    return Job(work, present)


def _renamed(reading: Reading, protein: Protein) -> Reading:
    """The short name gains what the protein's name has gained."""
    suffix = protein.name.removeprefix(reading.protein.name)
    return Reading(protein, replace(reading.loaded, short_name=reading.loaded.short_name + suffix))


def _same_pair(first: NamedResult, second: NamedResult) -> bool:
    def chosen(named: NamedResult) -> list[object]:
        return [
            (loaded.places, [key[:4] for key, on in zip(protein.keys, protein.selected, strict=True) if on])
            for loaded, protein, _ in named.sides()
        ]

    return first.handles == second.handles and chosen(first) == chosen(second)


def look_up(space: Workspace, structure: str, scan: str, panel: bool) -> Job[list[NearestState]]:
    """The scan's structure is the one that moves, so that the change reads from the known to the new."""
    new = read(space.objects, structure, None)

    def present(found: list[NearestState]) -> list[NearestState]:
        if own := next((each for each in found if each.nearest), None):
            assert own.nearest
            known = read(space.objects, space.viewer.load(own.nearest.file), 1)
            a, b = (
                replace(each, protein=each.protein.select_chains([chain]))
                for each, chain in ((known, own.nearest.chain), (new, own.chain))
            )
            shown: dict[str, Any] = {"name": "", "transform": True, "view": True, "quiet": True, "panel": panel}
            _pair_job(space, a, b, Options(), {}, Coloring("sps"), "first", mates=False, **shown).run()
        space.say(" ".join(each.headline for each in found))
        return found

    return Job(lambda: lookup.look_up(new.protein, scan), present)

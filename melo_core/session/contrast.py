"""The command that compares two groups."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..api import Contrast
from ..api.contrast import contrast as compare_groups
from ..base.options import Options
from ..coloring import Coloring
from ..structure import Protein
from .commands import check_name
from .job import Job, on_viewer_thread
from .members import as_structures, of_same_members
from .options import places_as_text, read_place, read_regions
from .pair import opened
from .reading import Source, every_state, read_state
from .state import Member, NamedResult
from .workspace import Workspace


def contrast(
    space: Workspace,
    group1: str,
    group2: str,
    *,
    name: str,
    fit: str,
    regions: str,
    names: str,
    stride: int,
    align: str,
    transform: bool,
    view: bool,
    quiet: bool,
    panel: bool,
) -> Job[Contrast]:
    """Each selected object is a member, and its states are the frames of a run or the models of an ensemble."""
    if name:
        check_name(name)
    sides = [every_state(space.objects, selection, "frame") for selection in (group1, group2)]
    sources = [*sides[0], *sides[1]]
    structures = [as_structures(side, partial(_read, side))[0] for side in sides]
    given_names = re.split(r"\s*[,+]\s*|\s+", names) if names else _typed_names(group1, group2)
    places = {}
    if fit or regions:
        first, second = (read_state(side[0]) for side in sides)
        places = read_regions(space, regions, first, second)
        as_text = places_as_text(first, second, Options.parse(align=align))
        fit = as_text(read_place(space, fit, first, second, places), fit)
    ranges = {region: as_text(place, region) for region, place in places.items()}

    def work() -> Contrast:
        return compare_groups(*structures, names=given_names, stride=stride, align=align, fit=fit, regions=ranges)

    def present(result: Contrast) -> Contrast:
        pair = result.pair
        a, b = (
            read_state(next(source for source in side if source.name == own))
            for side, own in zip(sides, (pair.name_a, pair.name_b), strict=True)
        )
        by_handle = {source.tracked.handle: source.selected for source in sources}
        named = NamedResult(
            name,
            result,
            members=tuple(Member(handle, atoms, np.full(len(atoms), -1)) for handle, atoms in by_handle.items()),
            frames=tuple((source.tracked.handle, source.state) for source in sources),
            coloring=Coloring("supported"),
            axes=None if transform and view else False,
            is_superposed=transform,
        )
        named = opened(named, pair, a, b)
        new = space.adding(named, "_vs_".join(result.names), of_same_members(space.session, named))
        assert new.shown
        if transform:
            new = replace(new, moves=(*new.moves, *space.display.superposition(new.shown)))
        space.commit("contrast", new, partial(space.display.frame_result, named) if view else None, repaint=True)
        if not quiet:
            space.viewer.show_report(result.report(full=False))
        if panel:
            space.open_panel()
        return result

    return Job(work, present)


def _read(sources: Sequence[Source], number: int) -> Protein:
    return on_viewer_thread(lambda: read_state(sources[number])).protein


def _typed_names(*selections: str) -> list[str] | None:
    """The selections themselves where both are plain names, such as those of groups, or names with a star."""
    found = [re.fullmatch(r"%?([^\W\d][\w.-]*?)[_.-]?\*?", selection) for selection in selections]
    names = [each[1] for each in found if each]
    return names if len(set(names)) == 2 else None

"""The command that ranks models by their similarity to a target."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..api import Ranking, rank
from ..structure import Protein
from .commands import check_name
from .job import Job, on_viewer_thread
from .members import of_same_members, selected_member
from .reading import Source, every_state, read, read_state
from .state import Member, NamedResult
from .workspace import Workspace


def mammoth(
    space: Workspace, target: str, models: str, state: int | None, transform: bool, quiet: bool, name: str
) -> Job[Ranking]:
    """Rank each state of each selected object. A single model is superposed, and its matched core shown."""
    if name:
        check_name(name)
    fixed, sources = read(space.objects, target, state), every_state(space.objects, models)
    # A pattern such as "all" takes in the target, which would only top its own ranking.
    sources = [each for each in sources if (each.tracked.handle, each.state) not in fixed.loaded.places] or sources
    single = read_state(sources[0]) if len(sources) == 1 else None

    def protein_of(source: Source) -> Protein:
        return (single or on_viewer_thread(lambda: read_state(source))).protein

    def present(ranking: Ranking) -> Ranking:
        entry, places = ranking.entries[0], tuple((each.tracked.handle, each.state) for each in sources)
        members = {handle: Member(handle, np.zeros(0, int), np.zeros(0, int)) for handle, _ in places}
        matched = np.full(len(fixed.protein), -1)
        if single and entry.mammoth and entry.model_chain and entry.target_chain:
            matched[entry.target_chain.residues[entry.mammoth.core_b]] = 0
            own = np.full(len(single.protein), -1)
            own[entry.model_chain.residues[entry.mammoth.core_a]] = 0
            members = {single.loaded.handle: selected_member(single, own)}
        reference = (selected_member(fixed, matched), fixed.loaded.state)
        named = NamedResult(
            name,
            ranking,
            members=tuple(members.values()),
            frames=places,
            reference=reference,
            has_matched_core=single is not None,
        )
        new = space.adding(named, f"{fixed.loaded.short_name}_ranking", of_same_members(space.session, named))
        moves = []
        if single and transform and entry.mammoth and entry.mammoth.matched and places[0] not in fixed.loaded.places:
            handle, own_state = places[0]
            alone = own_state if handle == fixed.loaded.handle else None
            moves = space.display.move(new.shown_name or "", handle, alone, entry.mammoth.transform, own_state)
        look = partial(space.display.frame_result, named) if moves else None
        space.commit("mammoth", replace(new, moves=(*new.moves, *moves)), look, repaint=bool(single))
        if not quiet:
            space.viewer.show_report(ranking.report())
        return ranking

    return Job(lambda: rank(fixed.protein, [(each.name, partial(protein_of, each)) for each in sources]), present)

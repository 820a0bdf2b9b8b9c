"""The commands that find the states of many structures, and open one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import api
from ..api import Comparison, Series
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..coloring import Coloring
from ..structure import Protein
from .job import Job, on_viewer_thread
from .members import as_structures, of_same_members, read_member, selected_member
from .options import fit_of_series, take_options
from .pair import finished, host_commands, opened, show_pair
from .reading import Reading, Source, every_state, nth_state, read, read_state, spans_objects
from .scene import atoms_of_copies, in_other_chains
from .state import Member, NamedResult, Part, can_color
from .workspace import Workspace

_NO_ATOMS = np.zeros(0, int)


def states(space: Workspace, selection: str, reference: str, state: int | None, color: str, **more: Any) -> Job[Series]:
    """Compare every state of every selected object with `reference`, by default the first of them."""
    options = take_options(more)
    sources = every_state(space.objects, selection, "frame")
    if reference:
        target = read(space.objects, reference, state, "frame")
    elif len(sources) < 2:
        raise MeloError(f"{selection} has only one state; name a reference, or select several objects.")
    else:
        own = [each for each in sources if each.tracked is sources[0].tracked]
        target = read_state(nth_state(own if len(own) > 1 else sources, state or 1))
    return series_job(space, sources, target, options, Coloring(color), **more)


def series_job(
    space: Workspace,
    sources: Sequence[Source],
    target: Reading,
    options: Options,
    coloring: Coloring,
    *,
    clusters: int | None,
    name: str,
    transform: bool,
    view: bool,
    quiet: bool,
    panel: bool,
) -> Job[Series]:
    """Finds the states of `sources`, and shows them on `target`."""
    options = replace(options, fit=fit_of_series(space, options.fit, sources[0], target))
    reader = _MemberReader(sources, target, options)
    default_name = f"{sources[0].tracked.host.short_name()}_states"

    def work() -> Series:
        from .. import compare_states

        return compare_states(
            reader.structures,
            target.protein,
            clusters=clusters,
            jobs=1,
            on_paired=reader.on_paired,
            **options.to_dict(),
        )

    def present(series: Series) -> Series:
        named = NamedResult(
            name,
            series,
            members=reader.members(),
            frames=tuple((each.tracked.handle, each.state) for each in sources),
            reference=(reader.reference(), target.loaded.state),
            options=options,
            coloring=coloring,
            is_superposed=transform,
        )
        new = space.adding(named, default_name, of_same_members(space.session, named))
        moves = []
        for number, source in enumerate(sources if transform else ()):
            handle, motion = source.tracked.handle, series.superposition(number)
            if motion and (handle, source.state) not in target.loaded.places:
                state = source.state if source.tracked.host.state_count() > 1 else None
                moves += space.display.move(new.shown_name or "", handle, state, motion, source.state)
        look = partial(space.display.frame_result, named) if view else None
        space.commit("states", replace(new, moves=(*new.moves, *moves)), look, repaint=True)
        if not quiet:
            space.viewer.show_report(series.report())
        if panel:
            space.open_panel()
        return series

    return Job(work, present)


class _MemberReader:
    """Reads the members as they are compared, and notes what their atoms pair with and which are in the way."""

    def __init__(self, sources: Sequence[Source], target: Reading, options: Options) -> None:
        self._sources, self._target, self._options = sources, target, options
        self._latest: dict[int, Reading] = {}  # by number; one at a time, so that memory does not grow with the frames
        # By handle: the reference's residue for each serial number, and the atoms to hide.
        self._partners = {each.tracked.handle: np.full(each.tracked.size, -1) for each in sources}
        self._hidden: dict[str, Ints] = {}
        if (fixed := target.loaded.parts[0]).handle not in self._partners:
            self._hide_other_chains(fixed, target.protein)
        self.structures, self._first_frames = as_structures(sources, lambda number: self._read(number).protein)

    def on_paired(self, number: int, protein: Protein, index_a: Ints, index_b: Ints) -> None:
        reading = self._first_frames.get(number) or self._latest.get(number) or self._read(number)
        (part,) = reading.tied_to(protein).parts
        self._hide_other_chains(part, protein)
        if len(protein.selected_chains) > 1:
            self._hide_further_copies(part, protein)
        by_residue = np.full(len(protein) + 1, -1)
        by_residue[index_a] = index_b
        partners = self._partners[part.handle]
        partners[part.serials] = np.maximum(partners[part.serials], by_residue[part.residue])

    def members(self) -> tuple[Member, ...]:
        members = []
        for handle, source in {each.tracked.handle: each for each in self._sources}.items():
            atoms = _protein_atoms(source, self._partners[handle])
            members.append(Member(handle, atoms, self._partners[handle][atoms], self._hidden.get(handle, _NO_ATOMS)))
        return tuple(members)

    def reference(self) -> Member:
        member = selected_member(self._target, np.arange(len(self._target.protein)))
        return replace(member, hidden=self._hidden.get(member.handle, _NO_ATOMS))

    def _read(self, number: int) -> Reading:
        self._latest = {number: on_viewer_thread(lambda: read_state(self._sources[number]))}
        return self._latest[number]

    def _hide_other_chains(self, part: Part, protein: Protein) -> None:
        """Superposing several objects drops their other chains anywhere."""
        if spans_objects(self._sources):
            self._hidden[part.handle] = part.serials[in_other_chains(protein)[part.residue]]

    def _hide_further_copies(self, part: Part, protein: Protein) -> None:
        """The copy that stands for a member is the one that is superposed."""
        fixed, reference = self._target.loaded.parts[0], self._target.protein
        paired = api.compare(protein, reference, **replace(self._options, repair=False).to_dict(), series=True)
        for side, (own, its_protein) in enumerate(((part, protein), (fixed, reference))):
            if not len(self._hidden.get(own.handle, ())):
                self._hidden[own.handle] = atoms_of_copies(own, its_protein, paired, side)


def _protein_atoms(source: Source, partners: Ints) -> Ints:
    """The selected atoms, and all others of paired residues, without ligands and water."""
    is_protein = source.tracked.memory.is_protein[: len(partners)]
    return np.union1d(np.flatnonzero(partners >= 0), source.selected[is_protein[source.selected]])


def frame(space: Workspace, number: int, quiet: bool) -> Job[Comparison]:
    """Go to one structure of the series, counted from 1, and open the comparison of the reference with it."""
    named = space.with_clusters()
    assert named.reference
    from_reference = replace(named.options, chain_map=tuple(pair[::-1] for pair in named.options.chain_map))
    member = read_member(space, named, number)
    reference = read_state(Source.of_member(space.objects, *named.reference))
    return _opening(space, named, (reference, member), number, from_reference, quiet)


def open_main_difference(space: Workspace, named: NamedResult) -> None:
    """The representatives of the two largest states, or the two ends of a motion."""
    series = named.clustered
    if not (series and series.comparisons):
        raise MeloError(f"{named.name} has no two members that could be compared, so there is no difference to show.")
    names, main = [frame.name for frame in series.frames], series.comparisons[0]
    first, second = (names.index(name) + 1 for name in (main.name_a, main.name_b))
    readings = read_member(space, named, first), read_member(space, named, second)
    _opening(space, named, readings, second, replace(named.options, chain_map=(), fit=""), quiet=True).run()


def _opening(
    space: Workspace, named: NamedResult, readings: tuple[Reading, Reading], number: int, options: Options, quiet: bool
) -> Job[Comparison]:
    a, b = readings
    commands = host_commands(space, a.loaded, b.loaded)

    def present(result: Comparison) -> Comparison:
        before = named.coloring
        keeps = before.kind.needs in ("comparison", "nothing") and can_color(result, before.kind)
        look = {"coloring": before if keeps else Coloring("sps"), "ghost": named.ghost if named.comparison else "first"}
        axes = named.axes if named.comparison else None
        new = space.session.showing(opened(named, result, a, b), frame=number - 1, axes=axes, **look)
        show_pair(space, "frame", new, transform=False, view=named.site is not None, quiet=quiet)
        return result

    return Job(lambda: finished(a.protein, b.protein, options, commands, series="a"), present)

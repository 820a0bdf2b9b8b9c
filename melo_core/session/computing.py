"""The commands that compute a result: a comparison, a series of states, one of its members, and a ranking."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .. import api
from ..api import Comparison, Ranking, Series, rank
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.options import SCORING_OPTIONS, Options
from ..coloring import Coloring
from ..model.ranges import ranges_text, residues_text, split_places
from ..report import console_report, ranking_report, series_report
from ..structure import Cell, Protein
from .commands import check_name
from .job import Job, on_viewer_thread
from .reading import (
    Reading,
    Source,
    every_state,
    named_pairs,
    nth_state,
    pairs_of_atoms,
    read,
    read_if_single,
    read_state,
    spans_objects,
)
from .scene import atoms_of_copies, in_other_chains
from .state import LoadedStructure, Member, NamedResult, Session
from .tracking import Atoms
from .workspace import Workspace

Named = TypeVar("Named", Source, Protein)


def compare(
    space: Workspace, obj1: str, obj2: str, state1: int | None, state2: int | None, color: str, **more: Any
) -> Job[Any]:
    """Read both structures now; the job scores, superposes, colours and reports."""
    options = _checked(more)
    sources = every_state(space.objects, obj1)
    a = read_if_single(space.objects, sources, state1)
    b = read(space.objects, obj2, state2)
    if a is None:  # several structures against one
        del more["ghost"]
        by = {"c": "mean_c", "none": "none"}.get(color, "mean")
        sources = [each for each in sources if state1 in (None, each.state)] or [nth_state(sources, state1 or 1)]
        return _series(space, sources, b, options, Coloring(by), clusters=None, **more)
    if a.protein.name == b.protein.name and _with_chains(a).protein.name != _with_chains(b).protein.name:
        a, b = _with_chains(a), _with_chains(b)
    held, cures = _selected_fit(space, options.fit, a, b), _cures(space, a.loaded, b.loaded)

    def work() -> Comparison:
        chosen = options
        if held:  # only the pairing ties a selection in the second structure to the first
            paired = api.compare(a.protein, b.protein, **replace(options, fit="").to_dict())
            pairs = pairs_of_atoms(_tied(NamedResult(""), paired, a, b), held)
            if not len(pairs):
                raise MeloError(f"The selection {options.fit!r} holds no paired residue; select some to hold still.")
            chosen = replace(options, fit=ranges_text(paired, pairs))
        return _finished(a.protein, b.protein, chosen, cures)

    def present(result: Comparison) -> Comparison:
        named = NamedResult(
            more["name"], coloring=Coloring(color), ghost=more["ghost"], is_superposed=more["transform"]
        )
        named = replace(_tied(named, result, a, b), axes=None if more["transform"] and more["view"] else False)
        same = (each for each in space.session.results if not each.series and _same_pair(each, named))
        new = space.adding(named, f"{result.a.name}_vs_{result.b.name}", same)
        _show_comparison(space, "compare", new, more["transform"], more["view"], more["quiet"])
        if more["panel"]:
            space.open_panel()
        return result

    return Job(work, present)


def _with_chains(reading: Reading) -> Reading:
    """Named with its selected chains, to tell two parts of one object apart."""
    protein = reading.protein
    chains = "+".join(protein.chain_names[index] for index in np.unique(protein.chain[protein.selected]))
    return replace(reading, protein=replace(protein, name=f"{protein.name} chain {chains}"))


def _checked(arguments: dict[str, Any]) -> Options:
    """Take the scoring options out of a command's arguments, and check its name before the work."""
    if arguments["name"]:
        check_name(arguments["name"])
    return Options.parse(**{name: arguments.pop(name) for name in SCORING_OPTIONS})


def _selected_fit(space: Workspace, fit: str, a: Reading, b: Reading) -> Atoms:
    """The atoms of `fit` where it is a selection of the host, and not ranges, chains or segments."""
    if not fit or _is_places(fit, a.protein):
        return {}
    handles = {part.handle for reading in (a, b) for part in reading.loaded.parts}
    atoms = space.objects.serials(space.viewer.select(fit, protein=False), handles)
    if not atoms:
        raise MeloError(
            f"The selection {fit!r} lies in neither structure; select some of their residues to hold still."
        )
    return atoms


def _fit_of_series(space: Workspace, fit: str, first: Source, reference: Reading) -> str:
    """A selection of the host as ranges, which then name the same numbers in every member."""
    if not fit:
        return fit
    readings = (read_state(first), reference)
    atoms = _selected_fit(space, fit, *readings)
    for reading in readings:
        part = reading.loaded.parts[0]
        residues = np.setdiff1d(part.residue[np.isin(part.serials, atoms.get(part.handle, ()))], -1)
        if len(residues):
            return residues_text(reading.protein, residues)
    return fit


def _is_places(text: str, protein: Protein) -> bool:
    place = re.compile(r"core|[SF]\d+|([^/#:]+:)?-?\d+[A-Z]?(#\d+)?(--?\d+[A-Z]?(#\d+)?)?", re.IGNORECASE)
    return all(place.fullmatch(word) or word.removesuffix(":") in protein.chain_names for word in split_places(text))


def _tied(named: NamedResult, result: Comparison, a: Reading, b: Reading) -> NamedResult:
    return replace(named, comparison=result, a=a.tied_to(result.a), b=b.tied_to(result.b))


def _same_pair(first: NamedResult, second: NamedResult) -> bool:
    def chosen(named: NamedResult) -> list[object]:
        return [
            (loaded.places, [key[:4] for key, on in zip(protein.keys, protein.selected, strict=True) if on])
            for loaded, protein, _ in named.sides()
        ]

    return first.handles == second.handles and chosen(first) == chosen(second)


def _show_comparison(space: Workspace, command: str, new: Session, transform: bool, view: bool, quiet: bool) -> None:
    named = new.shown
    assert named and named.comparison and named.a and named.b
    if transform:
        new = replace(new, moves=(*new.moves, *space.display.superposition(named)))
    space.commit(command, new, partial(space.display.frame_result, named) if view else None, repaint=True)
    if not quiet:
        space.viewer.show_report(console_report(named.comparison))


def _cures(space: Workspace, a: LoadedStructure, b: LoadedStructure) -> dict[str, str]:
    """For each structure, the host's command that builds its assembly."""
    others = {side: space.objects.get(loaded.handle) for side, loaded in (("a", a), ("b", b))}
    return {
        side: space.viewer.assembly_command(tracked.host.name() or "", tracked.handle)
        for side, tracked in others.items()
        if tracked
    }


def _finished(a: Protein, b: Protein, options: Options, cures: Mapping[str, str], series: bool = False) -> Comparison:
    return api.compare(a, b, **options.to_dict(), series=series, assembly_commands=cures).finish()


def refit(space: Workspace, named: NamedResult, fit: str, then: Callable[[NamedResult], Any]) -> Job[Comparison]:
    """The same comparison, from its own atoms, with another part held still."""
    old, a, b = named.comparison, named.a, named.b
    if not (old and a and b):
        raise MeloError(f"{named.name} is no comparison of two structures, so it has no part to hold still.")
    text = "" if fit.lower() == "auto" else ranges_text(old, named_pairs(space.objects, named, fit))
    options, cures = replace(old.options, fit=text), _cures(space, a, b)

    def present(result: Comparison) -> Comparison:
        tied = _tied(replace(named, morph=None), result, Reading(old.a, a), Reading(old.b, b))
        then(tied)
        return result

    return Job(lambda: _finished(old.a, old.b, options, cures, series=bool(named.series)), present)


def states(space: Workspace, selection: str, reference: str, state: int | None, color: str, **more: Any) -> Job[Series]:
    """Compare every state of every selected object with `reference`, by default the first of them."""
    options = _checked(more)
    sources = every_state(space.objects, selection)
    if reference:
        target = read(space.objects, reference, state)
    elif len(sources) < 2:
        raise MeloError(f"{selection} has only one state; name a reference, or select several objects.")
    else:
        own = [each for each in sources if each.tracked is sources[0].tracked]
        target = read_state(nth_state(own if len(own) > 1 else sources, state or 1))
    return _series(space, sources, target, options, Coloring(color), **more)


def _series(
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
    sources, target = [_as_frame(each) for each in sources], replace(target, protein=_as_frame(target.protein))
    options = replace(options, fit=_fit_of_series(space, options.fit, sources[0], target))
    latest: dict[int, Reading] = {}  # by number; one at a time, so that memory does not grow with the frames
    partners = {each.tracked.handle: np.full(each.tracked.size, -1) for each in sources}

    aside: dict[str, Ints] = {}
    if spans_objects(sources) and (fixed := target.loaded.parts[0]).handle not in partners:
        aside[fixed.handle] = fixed.serials[in_other_chains(target.protein)[fixed.residue]]

    def protein_of(number: int) -> Protein:
        latest.clear()
        latest[number] = on_viewer_thread(lambda: read_state(sources[number]))
        return latest[number].protein

    def on_paired(number: int, protein: Protein, index_a: Ints, index_b: Ints) -> None:
        reading = first_frames.get(number) or latest.get(number)
        if reading is None:
            protein_of(number)
        reading = reading or latest[number]
        (part,) = reading.tied_to(protein).parts
        if spans_objects(sources):  # superposing them drops their other chains anywhere
            aside[part.handle] = part.serials[in_other_chains(protein)[part.residue]]
        if len(protein.selected_chains) > 1:  # the copy that stands for this member is the one that is superposed
            paired = api.compare(protein, target.protein, **replace(options, repair=False).to_dict(), series=True)
            for own, its_protein, side in ((part, protein, 0), (target.loaded.parts[0], target.protein, 1)):
                if len(copies := atoms_of_copies(own, its_protein, paired, side)) and not len(
                    aside.get(own.handle, ())
                ):
                    aside[own.handle] = copies
        partner = np.full(len(protein) + 1, -1)
        partner[index_a] = index_b
        partners[part.handle][part.serials] = np.maximum(partners[part.handle][part.serials], partner[part.residue])

    structures, first_frames = _structures(sources, protein_of)

    def work() -> Series:
        from ..results.states import compare_states

        return compare_states(
            structures, target.protein, clusters=clusters, jobs=1, on_paired=on_paired, **options.to_dict()
        )

    def present(series: Series) -> Series:
        members, none = [], np.zeros(0, int)
        for handle, source in {each.tracked.handle: each for each in sources}.items():
            atoms = _protein_atoms(source, partners[handle])
            members.append(Member(handle, atoms, partners[handle][atoms], aside.get(handle, none)))
        reference = _member(target, np.arange(len(target.protein)))
        named = NamedResult(
            name,
            series=series,
            members=tuple(members),
            frames=tuple((each.tracked.handle, each.state) for each in sources),
            reference=(replace(reference, aside=aside.get(reference.handle, none)), target.loaded.state),
            options=options,
            coloring=coloring,
            is_superposed=transform,
        )
        same = (each for each in space.session.results if each.series and _same_members(each, named))
        new = space.adding(named, f"{sources[0].tracked.host.name()}_states", same)
        moves = []
        for number, source in enumerate(sources if transform else ()):
            handle, motion = source.tracked.handle, series.superposition(number)
            if motion and (handle, source.state) not in target.loaded.places:
                state = source.state if source.tracked.host.state_count() > 1 else None
                moves += space.display.move(new.shown_name or "", handle, state, motion, source.state)
        look = partial(space.display.frame_result, named) if view else None
        space.commit("states", replace(new, moves=(*new.moves, *moves)), look, repaint=True)
        if not quiet:
            space.viewer.show_report(series_report(series))
        if panel:
            space.open_panel()
        return series

    return Job(work, present)


def _as_frame(named: Named) -> Named:
    """In a series a state is a cluster, so the viewer's states are called frames."""
    return replace(named, name=re.sub(r" state (\d+)$", r" frame \1", named.name))


def _structures(
    sources: Sequence[Source], protein_of: Callable[[int], Protein]
) -> tuple[list[Any], dict[int, Reading]]:
    """The input of `compare_states`, and the first frame of each object that is read as a trajectory."""
    from ..structure.trajectory import Trajectory

    numbers: dict[str, list[int]] = {}
    for number, source in enumerate(sources):
        numbers.setdefault(source.tracked.handle, []).append(number)
    structures: list[Any] = []
    first_frames = {}
    for own in numbers.values():
        frames = [sources[number] for number in own]
        if reading := _first_frame(frames):
            first_frames[own[0]] = reading
            coordinates = partial(_coordinates, frames, reading.loaded.parts[0].serials)
            structures.append(Trajectory(reading.protein, tuple(each.name for each in frames), coordinates))
        else:
            structures += [(sources[number].name, partial(protein_of, number)) for number in own]
    return structures, first_frames


def _first_frame(frames: Sequence[Source]) -> Reading | None:
    """The first state of an object whose states hold the same atoms, so that it need be read and paired only once."""
    host = frames[0].tracked.host
    if len(frames) < 2:
        return None
    present = np.isfinite(host.coordinates(frames[0].state)[:, 0])
    if not all(np.array_equal(present, np.isfinite(host.coordinates(each.state)[:, 0])) for each in frames[1:]):
        return None
    try:
        return read_state(frames[0])
    except MeloError:  # it is listed with its reason, and the others go on
        return None


def _coordinates(frames: Sequence[Source], serials: Ints, number: int) -> tuple[Floats, Cell | None]:
    tracked, state = frames[number].tracked, frames[number].state

    def now() -> tuple[Floats, Cell | None]:
        if tracked.host.name() is None:
            raise MeloError(f"{frames[number].name} has been deleted; load it again.")
        return tracked.positions(serials, state), tracked.host.cell(state)

    return on_viewer_thread(now)


def _protein_atoms(source: Source, partners: Ints) -> Ints:
    """The selected atoms, and all others of paired residues, without ligands and water."""
    is_protein = source.tracked.memory.is_protein[: len(partners)]
    return np.union1d(np.flatnonzero(partners >= 0), source.selected[is_protein[source.selected]])


def _member(reading: Reading, values: Ints) -> Member:
    """The selected residues of a structure's first part, each with its value."""
    part = reading.loaded.parts[0]
    selected = np.append(reading.protein.selected, False)[part.residue]
    return Member(part.handle, part.serials[selected], values[part.residue[selected]])


def _same_members(first: NamedResult, second: NamedResult) -> bool:
    def reference(named: NamedResult) -> object:
        return named.reference and (named.reference[0].handle, named.reference[1])

    return first.frames == second.frames and reference(first) == reference(second)


def frame(space: Workspace, number: int, quiet: bool) -> Job[Comparison]:
    """Go to one structure of the series, counted from 1, and open its full comparison."""
    named = space.holding("series")
    assert named.series and named.reference
    if not 1 <= number <= len(named.frames):
        raise MeloError(f"The series has no structure {number}; it has 1 to {len(named.frames)}.")
    if error := named.series.frames[number - 1].error:
        raise MeloError(error)
    handle, state = named.frames[number - 1]
    member = next(each for each in named.members if each.handle == handle)
    a, b = (
        read_state(_as_frame(Source.of_member(space.objects, *each))) for each in ((member, state), named.reference)
    )

    def present(result: Comparison) -> Comparison:
        before = named.coloring
        keeps = before.kind.needs in ("comparison", "nothing") and (before.by != "c" or result.vss is not None)
        opened = _tied(replace(named, frame=number - 1, morph=None), result, a, b)
        new = space.session.showing(opened, coloring=before if keeps else Coloring("sps"))
        _show_comparison(space, "frame", new, transform=False, view=False, quiet=quiet)
        return result

    cures = _cures(space, a.loaded, b.loaded)
    return Job(lambda: _finished(a.protein, b.protein, named.options, cures, series=True), present)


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
            members = {single.loaded.handle: _member(single, own)}
        reference = (_member(fixed, matched), fixed.loaded.state)
        named = NamedResult(name, ranking=ranking, members=tuple(members.values()), frames=places, reference=reference)
        same = (each for each in space.session.results if each.ranking and _same_members(each, named))
        new = space.adding(named, f"{ranking.target}_ranking", same)
        moves = []
        if single and transform and entry.mammoth and entry.mammoth.matched and places[0] not in fixed.loaded.places:
            handle, own_state = places[0]
            alone = own_state if handle == fixed.loaded.handle else None
            moves = space.display.move(new.shown_name or "", handle, alone, entry.mammoth.transform, own_state)
        look = partial(space.display.frame_result, named) if moves else None
        space.commit("mammoth", replace(new, moves=(*new.moves, *moves)), look, repaint=bool(single))
        if not quiet:
            space.viewer.show_report(ranking_report(ranking))
        return ranking

    return Job(lambda: rank(fixed.protein, [(each.name, partial(protein_of, each)) for each in sources]), present)

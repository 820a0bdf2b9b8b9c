"""What the results of many structures share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..structure import Cell, Protein
from .job import on_viewer_thread
from .reading import Reading, Source, read_state
from .state import Member, NamedResult, Session
from .workspace import Workspace


def selected_member(reading: Reading, values: Ints) -> Member:
    """The selected residues of a structure's first part, each with its value."""
    part = reading.loaded.parts[0]
    selected = np.append(reading.protein.selected, False)[part.residue]
    return Member(part.handle, part.serials[selected], values[part.residue[selected]])


def of_same_members(session: Session, named: NamedResult) -> Iterator[NamedResult]:
    """The earlier results that a new one replaces: those of its kind, members and reference."""

    def identity(each: NamedResult) -> object:
        reference = (each.reference[0].handle, each.reference[1]) if each.reference else None
        return each.result.kind, each.frames, reference

    return (each for each in session.results if identity(each) == identity(named))


def as_structures(
    sources: Sequence[Source], protein_of: Callable[[int], Protein]
) -> tuple[list[Any], dict[int, Reading]]:
    """The input of `compare_states` or `contrast`, and the first frame of each object that is read as a trajectory."""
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
            names = tuple(each.name for each in frames)
            structures.append(Trajectory(reading.protein, names, coordinates, may_be_ensemble=True))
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


def read_member(space: Workspace, named: NamedResult, number: int) -> Reading:
    """One structure of a series, counted from 1, as it is now."""
    assert named.clustered
    if not 1 <= number <= len(named.frames):
        raise MeloError(f"The series has no structure {number}; it has 1 to {len(named.frames)}.")
    if error := named.clustered.frames[number - 1].error:
        raise MeloError(error)
    handle, state = named.frames[number - 1]
    return read_state(
        Source.of_member(space.objects, next(each for each in named.members if each.handle == handle), state)
    )

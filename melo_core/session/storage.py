"""The session value as plain builtins, for the hosts' saved sessions.

Format 2 holds the results whole, so that opening computes nothing. Format 1 held only the atoms of one comparison.
"""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import api, palette, records
from ..api import Comparison, Ranking, Series
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..coloring import Coloring
from ..model.result import MapStyle
from ..store.packing import Unpacker
from ..structure import AtomTable, Protein
from .reading import Reading, Source, every_state, nth_state, read_state
from .state import Highlight, LoadedStructure, Member, NamedResult, Part, Session
from .tracking import Layer, Memory, Objects
from .viewer import UNTOUCHED
from .workspace import Workspace

SESSION_FORMAT = 2
_KINDS: dict[str, Any] = {"comparison": Comparison, "series": Series, "ranking": Ranking}

# For each handle, property and layer: our values and those beneath, for each atom.
Format1Layers = Mapping[str, Mapping[str, Mapping[str, tuple[Ints, Ints]]]]


@dataclass(frozen=True, eq=False)
class _Stored:
    session: Session
    objects: dict[str, tuple[Memory, Ints]]  # with the serial numbers of the present atoms
    deleted: dict[str, int]


def snapshot(space: Workspace) -> dict[str, Any] | None:
    """JSON-safe builtins; None where there is nothing to store."""
    space.refresh()
    space.objects.forget_deleted()
    session, objects = space.session, space.objects
    if not (session.results or session.moves):
        return None
    serials = {handle: each.serials() for handle, each in objects.tracked.items()}
    known = {handle: (each.memory, serials[handle]) for handle, each in objects.tracked.items()}
    held = [{kind: each.to_dict() for kind in _KINDS if (each := getattr(named, kind))} for named in session.results]
    stored = records.to_record(_Stored(session, known, objects.deleted))
    return {"format": SESSION_FORMAT, "session": records.pack(stored), "results": records.pack(held)}


def restore(space: Workspace, record: Mapping[str, Any]) -> None:
    """Bring back a snapshot. The viewer's own session holds the colours and positions."""
    check_format(record, SESSION_FORMAT)
    stored: _Stored = records.from_record(_Stored, records.unpack(record["session"]))
    named = tuple(
        replace(each, **{kind: api.from_record(result, Unpacker()) for kind, result in held.items()})
        for each, held in zip(stored.session.results, records.unpack(record["results"]), strict=True)
    )
    objects = space.objects
    objects.forget_deleted()
    for handle, (memory, serials) in stored.objects.items():
        objects.tracked.pop(handle, None)
        objects.deleted.pop(handle, None)
        if host := objects.viewer.find(handle):  # a session may have been saved in part
            objects.track(host).adopt(memory, serials)
        else:
            objects.deleted[handle] = len(memory.is_ca)
    objects.deleted |= stored.deleted
    _merge(space, replace(stored.session, results=named))


def _merge(space: Workspace, opened: Session) -> None:
    """A session that is opened beside what is there keeps the results whose objects are still there."""
    old, get = space.session, space.objects.get
    handles = {handle for named in opened.results for handle in named.handles}
    kept = [each for each in old.results if any(map(get, each.handles)) and not each.handles & handles]
    kept = [replace(each, name=f"{each.name}_earlier") if opened.find(each.name) else each for each in kept]
    moves = [move for move in old.moves if move.handle not in handles and get(move.handle)]
    space.adopt(replace(opened, results=(*kept, *opened.results), moves=(*moves, *opened.moves)))
    space.refresh()


def check_format(record: Mapping[str, Any], newest: int) -> None:
    if record["format"] > newest:
        raise MeloError("The session's comparison was saved by a newer MELO; upgrade MELO to open it.")


def unpack_format1(text: str) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))


def restore_format1(space: Workspace, record: Mapping[str, Any] | None, layers: Format1Layers) -> None:
    """Open what release 0.1 stored, and say that its comparison is computed anew."""
    objects = space.objects
    objects.forget_deleted()
    for handle, properties in layers.items():
        objects.tracked.pop(handle, None)
        objects.deleted.pop(handle, None)
        if host := objects.viewer.find(handle):
            tracked = objects.track(host)
            count = len(tracked.serials())
            tracked.memory.layers.update(
                ((layer, name), Layer(np.array(ours), np.array(beneath)))
                for name, held in properties.items()
                for layer, (ours, beneath) in held.items()
                if len(ours) == count and np.any(ours != UNTOUCHED)
            )
    if not record:
        _merge(space, Session())
        return
    coloring = Coloring(**record["coloring"])
    named = NamedResult("", frame=record["frame"], coloring=coloring, ghost="none", is_drawn=coloring.by != "none")
    named, highlight = _series_of_format1(objects, named, record["series"]), None
    opened = []
    if stored := record["comparison"]:
        if named.series and named.frame is None:  # the two were independent
            is_series = coloring.kind.needs == "series"
            opened.append(replace(named, coloring=coloring if is_series else Coloring("none")))
            named = NamedResult("", coloring=Coloring("none") if is_series else coloring, ghost="none")
        named, highlight = _comparison_of_format1(objects, named, stored)
    style = MapStyle(**record["map_style"])
    _merge(space, Session((*opened, named), named.name, highlight, style))
    if stored:
        space.say(
            "This session is from MELO 0.1, which stored no scores. They have been computed once from its stored "
            "atoms, and may differ from that release's; saving the session keeps them."
        )


def _comparison_of_format1(
    objects: Objects, named: NamedResult, record: Mapping[str, Any]
) -> tuple[NamedResult, Highlight | None]:
    a, b = (_protein_of_format1(record[side]) for side in "ab")
    # Stored atoms are already repaired, so opening needs no PDBFixer.
    result = api.compare(a, b, **record["options"] | {"repair": False})
    vars(result.finish())["options"] = Options.parse(**record["options"])
    loaded = (_found_again(objects, record[side], getattr(result, side)) for side in "ab")
    name = named.name or f"{a.name}_vs_{b.name}".replace(" ", "_").replace("#", "")
    named = replace(named, name=name, comparison=result, a=next(loaded), b=next(loaded))
    if not record["highlight"]:
        return named, None
    first, second, marks = (np.flatnonzero(np.isin(result.labels_a, labels)) for labels in record["highlight"])
    return named, Highlight(first, second, palette.HIGHLIGHTS, tuple(marks.tolist()))


def _protein_of_format1(record: Mapping[str, Any]) -> Protein:
    protein = Protein.from_atoms(AtomTable.from_columns(**unpack_format1(record["atoms"])), record["name"])
    return replace(protein, was_rebuilt=np.isin(protein.labels, record["rebuilt"]))


def _read_whole(objects: Objects, handle: str, state: int) -> Reading | None:
    if not (tracked := objects.get(handle)):
        objects.deleted[handle] = 0
        return None
    try:
        return read_state(Source(tracked, state, tracked.serials(), tracked.host.name() or ""))
    except MeloError:  # nothing is left of its protein
        return None


def _found_again(objects: Objects, record: Mapping[str, Any], protein: Protein) -> LoadedStructure:
    if reading := _read_whole(objects, record["handle"], record["state"]):
        return reading.tied_to(protein)
    none = np.zeros(0, int)
    return LoadedStructure((Part(record["handle"], record["state"], none, none, none),))


def _series_of_format1(objects: Objects, named: NamedResult, record: Mapping[str, Any] | None) -> NamedResult:
    if not record:
        return named
    members = {}
    for handle, rows in record["members"].items():
        partner, none = {tuple(row[:-1]): row[-1] for row in rows}, np.zeros(0, int)
        members[handle] = Member(handle, none, none)
        if reading := _read_whole(objects, handle, 1):
            (part,) = reading.loaded.parts
            residue = np.array([*(partner.get(tuple(key), -2) for key in reading.protein.keys), -2])[part.residue]
            members[handle] = Member(handle, part.serials[residue > -2], residue[residue > -2])

    def place(source: Mapping[str, Any]) -> tuple[str, int]:
        try:
            found = nth_state(every_state(objects, source["selection"]), source["state"] or 1)
        except MeloError:
            found = None
        if found and found.tracked.handle in members:
            return found.tracked.handle, found.state
        objects.deleted[""] = 0
        members.setdefault("", Member("", np.zeros(0, int), np.zeros(0, int)))
        return "", 1

    frames, (handle, state) = tuple(map(place, record["frames"])), place(record["reference"])
    return replace(
        named,
        name="states",
        series=api.from_record(record["scores"], Unpacker()),
        members=tuple(members[each] for each in dict(frames)),
        frames=frames,
        reference=(members[handle], state),
        options=Options.parse(**record["options"]),
    )

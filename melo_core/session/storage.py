"""The session value as plain builtins, for the hosts' saved sessions.

Opening has two steps. `read` checks everything and changes nothing, and `restore` then takes it over.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..base.errors import MeloError
from ..store import FORMAT, session_format2
from ..store.forms import INTEGER, TEXT, Damaged, part
from ..store.loading import explaining_damage
from ..store.packing import Unpacker, pack
from . import format1, schema
from .state import Session
from .tracking import Objects, TrackedObject
from .viewer import Viewer
from .workspace import Workspace


@dataclass(frozen=True, eq=False)
class Opened:
    """A stored session that has been checked, and tied to the objects that the viewer has loaded."""

    session: Session
    tracked: list[TrackedObject]
    deleted: dict[str, int]
    note: str = ""  # for the user


def snapshot(space: Workspace) -> dict[str, Any] | None:
    """JSON-safe builtins; None where there is nothing to store."""
    space.refresh()
    space.objects.forget_deleted()
    if not (space.session.results or space.session.moves):
        return None
    return {"format": FORMAT, "stored": pack(_written(space.session, space.objects))}


def _written(session: Session, objects: Objects) -> dict[str, Any]:
    stored = []
    for handle, tracked in objects.tracked.items():
        serials = tracked.serials()  # first, since new atoms make the memory grow
        stored.append(schema.StoredObject(handle, tracked.memory, serials))
    return schema.write(schema.StoredSession(session, tuple(stored), objects.deleted))


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Gives one line for whatever is wrong with a stored session. The host must then keep it, as that line says."""
    try:
        with explaining_damage("MELO's part of this session", "compare the structures again"):
            yield
    except MeloError as error:
        raise MeloError(f"{error} The structures are loaded, and saving the session keeps that part.") from None


def format_of(record: Any) -> int:
    """That of a record of ours or of a host's, if it can be read."""
    version = part(record, "format", INTEGER)
    if version > FORMAT:
        raise MeloError("MELO's part of this session was saved by a newer MELO; upgrade MELO to open it.")
    if version < 1:
        raise Damaged("has no known format")
    return version


def read(viewer: Viewer, record: Any) -> Opened:
    """What `snapshot` gave, in release 0.2 or later. Call it within `explaining_faults`."""
    unpacker = Unpacker()
    if format_of(record) == 2:
        session, results = (unpacker.unpack(part(record, key, TEXT)) for key in ("session", "results"))
        return _opened(viewer, session_format2.upgraded(session, results), unpacker)
    return _opened(viewer, unpacker.unpack(part(record, "stored", TEXT)), unpacker)


def read_format1(viewer: Viewer, record: Mapping[str, Any] | None, layers: format1.Layers) -> Opened:
    """The same for release 0.1, whose hosts stored the layers of colour themselves."""
    objects = Objects(viewer)  # of their own, so that a fault leaves those of the workspace as they are
    opened = _opened(viewer, _written(format1.session_of(objects, record, layers), objects), Unpacker())
    return replace(opened, note=format1.NOTE) if record and record["comparison"] else opened


def _opened(viewer: Viewer, record: Any, unpacker: Unpacker) -> Opened:
    stored = schema.read(record, unpacker)
    tracked, deleted = [], dict(stored.deleted)
    for each in stored.objects:
        if host := viewer.find(each.handle):  # a session may have been saved in part
            tracked.append(TrackedObject(host))
            tracked[-1].adopt(each.memory, each.serials)
        else:
            deleted[each.handle] = len(each.memory.is_ca)
    return Opened(stored.session, tracked, deleted)


def restore(space: Workspace, opened: Opened) -> None:
    """The viewer's own session holds the colours and positions."""
    objects = space.objects
    objects.forget_deleted()
    for handle in opened.deleted:
        objects.tracked.pop(handle, None)
    objects.deleted |= opened.deleted
    for tracked in opened.tracked:
        objects.add(tracked)
    _merge(space, opened.session)
    if opened.note:
        space.say(opened.note)


def _merge(space: Workspace, opened: Session) -> None:
    """A session that is opened beside what is there keeps the results whose objects are still there."""
    old, get = space.session, space.objects.get
    handles = {handle for named in opened.results for handle in named.handles}
    kept = [each for each in old.results if any(map(get, each.handles)) and not each.handles & handles]
    kept = [replace(each, name=f"{each.name}_earlier") if opened.find(each.name) else each for each in kept]
    moves = [move for move in old.moves if move.handle not in handles and get(move.handle)]
    space.adopt(replace(opened, results=(*kept, *opened.results), moves=(*moves, *opened.moves)))
    space.refresh()

"""The sessions of release 0.1. They held the atoms of one comparison and no scores, so it is scored once.

They named residues and not atoms, so these are looked up in the viewer. Nothing there is changed.
"""

from __future__ import annotations

import base64
import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import api, palette
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..coloring import Coloring
from ..store.forms import Damaged, part
from ..store.packing import Unpacker
from ..store.session_format2 import short_name
from ..structure import AtomTable, Protein
from .reading import Reading, Source, every_state, nth_state, read_state
from .schema import COLORING, MAP_STYLE
from .state import Highlight, LoadedStructure, Member, NamedResult, Part, Session
from .tracking import Layer, Objects
from .viewer import UNTOUCHED

# For each handle, property and layer: our values and those beneath, for each atom.
Layers = Mapping[str, Mapping[str, Mapping[str, tuple[Ints, Ints]]]]
NOTE = (
    "This session is from MELO 0.1, which stored no scores. They have been computed once from its stored "
    "atoms, and may differ from that release's; saving the session keeps them."
)
MOST_BYTES = 400_000_000  # of one structure's arrays; about twice what the largest that is read would take
_UNSELECTED = -2  # in place of a partner
_NO_ATOMS = np.zeros(0, int)


def unpack(text: str) -> dict[str, np.ndarray]:
    """Named arrays, from a .npz file in base 64."""
    try:
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(text))) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise Damaged(f"it unpacks to more than the limit of {MOST_BYTES // 10**6} MB for a structure")
            files = {name.removesuffix(".npy"): archive.open(name) for name in archive.namelist()}
            return {name: np.lib.format.read_array(file, allow_pickle=False) for name, file in files.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError):
        raise Damaged("its packed part cannot be unpacked") from None


def session_of(objects: Objects, record: Mapping[str, Any] | None, layers: Layers) -> Session:
    """The session that a record held. `objects`, which are empty, learn the layers."""
    for handle, properties in layers.items():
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
        return Session()
    results = [_series(objects, record["series"])] if record["series"] else []
    highlight = None
    if stored := record["comparison"]:
        pair = _pair(objects, stored)
        highlight = _highlight(pair, stored["highlight"])
        if results and record["frame"] is not None:
            results = [replace(results[0], comparison=pair.comparison, a=pair.a, b=pair.b, frame=record["frame"])]
        else:  # the two were independent
            results.append(pair)
    coloring: Coloring = part(record, "coloring", COLORING)
    results = [
        replace(each, coloring=coloring, is_drawn=coloring.by != "none") if each.offers(coloring.kind) else each
        for each in results
    ]
    return Session(tuple(results), results[-1].name, highlight, part(record, "map_style", MAP_STYLE))


def _pair(objects: Objects, record: Mapping[str, Any]) -> NamedResult:
    a, b = _protein(record["a"]), _protein(record["b"])
    # Stored atoms are already repaired, so opening needs no PDBFixer.
    result = api.compare(a, b, **record["options"] | {"repair": False})
    vars(result.finish())["options"] = Options.parse(**record["options"])
    return NamedResult(
        f"{a.name}_vs_{b.name}".replace(" ", "_").replace("#", ""),
        result,
        comparison=result,
        a=_found_again(objects, record["a"], result.a),
        b=_found_again(objects, record["b"], result.b),
        ghost="none",
    )


def _highlight(pair: NamedResult, places: list[list[str]] | None) -> Highlight | None:
    if not (places and pair.comparison):
        return None
    first, second, marks = (np.flatnonzero(np.isin(pair.comparison.labels_a, labels)) for labels in places)
    return Highlight(first, second, palette.HIGHLIGHTS, tuple(marks.tolist()))


def _protein(record: Mapping[str, Any]) -> Protein:
    protein = Protein.from_atoms(AtomTable.from_columns(**unpack(record["atoms"])), record["name"])
    return replace(protein, was_rebuilt=np.isin(protein.labels, record["rebuilt"]))


def _read_whole(objects: Objects, handle: str, state: int) -> Reading | None:
    if not (tracked := objects.get(handle)):
        objects.deleted[handle] = 0
        return None
    try:
        return read_state(Source(tracked, state, tracked.serials()))
    except MeloError:  # nothing is left of its protein
        return None


def _found_again(objects: Objects, record: Mapping[str, Any], protein: Protein) -> LoadedStructure:
    if reading := _read_whole(objects, record["handle"], record["state"]):
        parts = reading.tied_to(protein).parts
    else:
        parts = (Part(record["handle"], record["state"], _NO_ATOMS, _NO_ATOMS, _NO_ATOMS),)
    return LoadedStructure(parts, short_name(protein.name))


def _member(objects: Objects, handle: str, rows: list[list[Any]]) -> Member:
    """Each row is a residue's key, and then its partner in the reference."""
    if not (reading := _read_whole(objects, handle, 1)):
        return Member(handle, _NO_ATOMS, _NO_ATOMS)
    partner_of, (own,) = {tuple(key): partner for *key, partner in rows}, reading.loaded.parts
    by_residue = [partner_of.get(tuple(key), _UNSELECTED) for key in reading.protein.keys]
    partners = np.array([*by_residue, _UNSELECTED])[own.residue]
    return Member(handle, own.serials[partners != _UNSELECTED], partners[partners != _UNSELECTED])


def _series(objects: Objects, record: Mapping[str, Any]) -> NamedResult:
    members = {handle: _member(objects, handle, rows) for handle, rows in record["members"].items()}

    def place(source: Mapping[str, Any]) -> tuple[str, int]:
        try:
            found = nth_state(every_state(objects, source["selection"]), source["state"] or 1)
        except MeloError:
            found = None
        if found and found.tracked.handle in members:
            return found.tracked.handle, found.state
        objects.deleted[""] = 0
        members.setdefault("", Member("", _NO_ATOMS, _NO_ATOMS))
        return "", 1

    frames, (handle, state) = tuple(map(place, record["frames"])), place(record["reference"])
    return NamedResult(
        "states",
        api.from_record(record["scores"], Unpacker()),
        members=tuple(members[each] for each in dict(frames)),
        frames=frames,
        reference=(members[handle], state),
        options=Options.parse(**record["options"]),
        ghost="none",
    )

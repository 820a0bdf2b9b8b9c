"""The stored form of a session, field by field. Each keyword is a name in the code, and each text a stored key.

It lies here and not in `store`, because it names the session's classes.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import api
from ..base.arrays import Ints
from ..coloring import Coloring
from ..model.result import MapStyle
from ..model.tracks import COLORINGS
from ..store.comparison import OPTIONS
from ..store.forms import (
    FLAG,
    FLAGS,
    INTEGER,
    INTEGERS,
    NUMBER,
    POINTS,
    TEXT,
    TRANSFORM,
    Damaged,
    Form,
    check_indices,
    check_lengths,
    fields,
    fixed,
    many,
    one_of,
    optional,
    part,
)
from ..store.packing import Unpacker
from .commands import GHOSTS
from .highlight import ROW_LISTS
from .state import Highlight, LoadedStructure, Member, Move, NamedResult, Part, Session, SiteView, ViewChange
from .tracking import HIGHLIGHT, PAINT, Layer, Memory


@dataclass(frozen=True, eq=False)
class StoredObject:
    handle: str
    memory: Memory
    serials: Ints  # of the atoms that it had when it was saved


@dataclass(frozen=True, eq=False)
class StoredSession:
    session: Session
    objects: tuple[StoredObject, ...]
    deleted: Mapping[str, int]  # as in `Objects`


def mapping(key: Form, value: Form) -> Form:
    """A dict, stored as a list of pairs."""
    pairs = many(fixed(key, value))
    return Form(lambda values: pairs.write(values.items()), lambda stored: dict(pairs.read(stored)))


def _read_view(stored: Any) -> str:
    if TEXT.read(stored) and not isinstance(json.loads(stored), dict):
        raise Damaged("is not a view")
    return stored


_VIEW = Form(str, _read_view)
_PART = fields(
    Part,
    handle=("handle", TEXT),
    state=("state", INTEGER),
    serials=("serials", INTEGERS),
    residue=("residue", INTEGERS),
    row=("row", INTEGERS),
)
_LOADED = fields(LoadedStructure, parts=("parts", many(_PART)), short_name=("short_name", TEXT))
_MEMBER = fields(
    Member,
    handle=("handle", TEXT),
    serials=("serials", INTEGERS),
    residue=("residue", INTEGERS),
    hidden=("hidden", INTEGERS),
)
COLORING = fields(
    Coloring, by=("by", one_of(*COLORINGS)), maximum=("maximum", optional(NUMBER)), segment=("segment", TEXT)
)
MAP_STYLE = fields(MapStyle, signed=("signed", FLAG), maximum=("maximum", optional(NUMBER)))
_ATOMS = fixed(TEXT, INTEGERS)
_SITE = fields(
    SiteView,
    number=("number", INTEGER),
    member=("member", optional(INTEGER)),
    ligands=("ligands", many(_ATOMS)),
    pocket=("pocket", _ATOMS),
    state=("state", INTEGER),
)
_NAMED = fields(
    name=("name", TEXT),
    a=("a", optional(_LOADED)),
    b=("b", optional(_LOADED)),
    members=("members", many(_MEMBER)),
    frames=("frames", many(fixed(TEXT, INTEGER))),
    reference=("reference", optional(fixed(_MEMBER, INTEGER))),
    frame=("frame", optional(INTEGER)),
    options=("options", OPTIONS),
    site=("site", optional(_SITE)),
    has_matched_core=("has_matched_core", FLAG),
    is_named=("is_named", FLAG),
    is_drawn=("is_drawn", FLAG),
    coloring=("coloring", COLORING),
    ghost=("ghost", one_of(*GHOSTS)),
    axes=("axes", optional(FLAG)),
    morph=("morph", optional(_PART)),
    morph_frames=("morph_frames", INTEGER),
    in_figure=("in_figure", FLAG),
    is_superposed=("is_superposed", FLAG),
)
_DASHES = many(fixed(INTEGER, INTEGER, NUMBER))
_HIGHLIGHT = fields(
    Highlight,
    first=("first", INTEGERS),
    second=("second", INTEGERS),
    colors=("colors", fixed(INTEGER, INTEGER)),
    marks=("marks", many(INTEGER)),
    axis=("axis", TEXT),
    sticks=("sticks", fixed(many(INTEGER), many(INTEGER))),
    dashes=("dashes", fixed(_DASHES, _DASHES)),
    row=("row", optional(fixed(one_of(*ROW_LISTS), INTEGER))),
    earlier_view=("earlier_view", _VIEW),
)
_MOVE = fields(
    Move,
    result=("result", TEXT),
    handle=("handle", TEXT),
    state=("state", optional(INTEGER)),
    transform=("transform", TRANSFORM),
    sample_state=("sample_state", INTEGER),
    sample=("sample", INTEGERS),
    before=("before", POINTS),
)
_VIEW_CHANGE = fields(ViewChange, before=("before", _VIEW), after=("after", _VIEW), follows_move=("follows_move", FLAG))
_LAYER = fields(Layer, ours=("ours", INTEGERS), beneath=("beneath", INTEGERS))
_MEMORY = fields(
    Memory,
    is_ca=("is_ca", FLAGS),
    is_protein=("is_protein", FLAGS),
    keeps_color=("keeps_color", FLAGS),
    labels=("labels", INTEGERS),
    layers=("layers", mapping(fixed(one_of(PAINT, HIGHLIGHT), TEXT), _LAYER)),
)
_OBJECT = fields(StoredObject, handle=("handle", TEXT), memory=("memory", _MEMORY), serials=("serials", INTEGERS))


def _named_form(unpacker: Unpacker) -> Form:
    result_form = Form(lambda result: result.to_dict(), lambda record: api.from_record(record, unpacker))

    def write_named(named: NamedResult) -> dict[str, Any]:
        open_pair = optional(result_form).write(named.comparison if named.has_open_member else None)
        return _NAMED.write(named) | {"result": result_form.write(named.result), "open_pair": open_pair}

    def read_named(stored: Any) -> NamedResult:
        own, result = _NAMED.read(stored), part(stored, "result", result_form)
        open_pair = part(stored, "open_pair", optional(result_form))
        return NamedResult(result=result, comparison=(open_pair or result.pair) if own["a"] else None, **own)

    return Form(write_named, read_named)


def _whole_form(unpacker: Unpacker) -> Form:
    session = fields(
        Session,
        results=("results", many(_named_form(unpacker))),
        shown_name=("shown_name", optional(TEXT)),
        highlight=("highlight", optional(_HIGHLIGHT)),
        map_style=("map_style", MAP_STYLE),
        moves=("moves", many(_MOVE)),
        views=("views", many(_VIEW_CHANGE)),
        figure=("figure", optional(_VIEW)),
        shows_key=("shows_key", FLAG),
        shows_labels=("shows_labels", FLAG),
        shows_marks=("shows_marks", FLAG),
    )
    return fields(
        StoredSession,
        session=("session", session),
        objects=("objects", many(_OBJECT)),
        deleted=("deleted", mapping(TEXT, INTEGER)),
    )


def write(stored: StoredSession) -> dict[str, Any]:
    """Plain data with arrays in it, to be packed."""
    return _whole_form(Unpacker()).write(stored)


def read(record: Any, unpacker: Unpacker) -> StoredSession:
    """From what `write` gave. Raises Damaged, also where a part refers to what another does not have."""
    stored: StoredSession = _whole_form(unpacker).read(record)
    session, sizes = stored.session, dict(stored.deleted)
    for each in stored.objects:
        memory = each.memory
        layers = [values for layer in memory.layers.values() for values in (layer.ours, layer.beneath)]
        check_lengths("atoms", memory.is_ca, memory.is_protein, memory.keeps_color, memory.labels, *layers)
        sizes[each.handle] = len(memory.is_ca)
        _check_atoms(sizes, each.handle, each.serials)
    for move in session.moves:
        _check_atoms(sizes, move.handle, move.sample)
        check_lengths("moved atoms", move.sample, move.before)
    for named in session.results:
        _check_pair(named, sizes)
        _check_members(named, sizes)
        if not named.offers(named.coloring.kind):
            raise Damaged("has a colouring without values")
    if session.results and not session.shown:
        raise Damaged("shows a result that it does not have")
    if session.highlight:
        _check_highlight(session.highlight, session.shown)
    return stored


def _check_atoms(sizes: Mapping[str, int], handle: str, serials: Ints) -> None:
    if handle not in sizes:
        raise Damaged("refers to an object that it does not have")
    check_indices("atoms", serials, sizes[handle])


def _check_pair(named: NamedResult, sizes: Mapping[str, int]) -> None:
    if named.comparison and not (named.a and named.a.parts and named.b and named.b.parts):
        raise Damaged("has a pair without its two structures")
    parts = [(own, protein) for loaded, protein, _ in named.sides() for own in loaded.parts]
    if named.morph and named.comparison:
        parts.append((named.morph, named.comparison.a))
    for own, protein in parts:
        _check_atoms(sizes, own.handle, own.serials)
        check_lengths("atoms", own.serials, own.residue, own.row)
        check_indices("residues", own.residue, len(protein), lowest=-1)
        check_indices("atoms", own.row, len(protein.atoms), lowest=-1)


def _check_members(named: NamedResult, sizes: Mapping[str, int]) -> None:
    residues = 1  # a matched core counts as one
    if named.clustered:
        check_lengths("members", named.frames, named.clustered.frames)
        residues = max(map(len, named.result.tracks.values()), default=0)
    for member in named.all_members:
        _check_atoms(sizes, member.handle, member.serials)
        _check_atoms(sizes, member.handle, member.hidden)
        check_lengths("atoms", member.serials, member.residue)
        check_indices("residues", member.residue, residues, lowest=-1)
    if {handle for handle, _ in named.frames} != {member.handle for member in named.members}:
        raise Damaged("has other frames than members")
    for atoms in (named.site.pocket, *named.site.ligands) if named.site else ():
        _check_atoms(sizes, *atoms)
    if named.frame is not None:
        check_indices("members", named.frame, len(named.frames))


def _check_highlight(highlight: Highlight, shown: NamedResult | None) -> None:
    if not (shown and shown.comparison):
        raise Damaged("has a highlight without a pair of structures")
    for pairs in (highlight.first, highlight.second, highlight.marks):
        check_indices("residue pairs", pairs, shown.comparison.pairs)
    for sticks, dashes, (_, protein, _) in zip(highlight.sticks, highlight.dashes, shown.sides(), strict=True):
        ends = [row for start, end, _ in dashes for row in (start, end)]
        check_indices("atoms", [*sticks, *ends], len(protein.atoms))

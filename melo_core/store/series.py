"""The stored form of a series."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..model.members import Association, ContactCourse, Departure, MemberLigand, MemberShapes, Site, SwitchingPart
from ..model.series import Cluster, Frame, MainSegment, Series
from ..model.tracks import SERIES_TRACKS
from . import FORMAT, comparison
from .forms import (
    FLAG,
    INTEGER,
    INTEGERS,
    NUMBER,
    NUMBER_OR_NAN,
    POINTS,
    TEXT,
    TEXTS,
    Damaged,
    Form,
    array,
    check_indices,
    check_lengths,
    fields,
    fixed,
    in_saved_order,
    listed_array,
    many,
    optional,
    part,
    stamp,
)
from .packing import pack

_MAYBE_NUMBER = optional(NUMBER)
_TEXTS = many(TEXT)
_ROTAMERS = Form(dict, lambda stored: {TEXT.read(label): part(stored, label, TEXT) for label in stored})
_LIGAND = fields(
    MemberLigand,
    name=("name", TEXT),
    label=("label", TEXT),
    kind=("kind", TEXT),
    site=("site", optional(INTEGER)),
    covalent=("covalent", FLAG),
    attached=("attached", optional(TEXT)),
    contacts=("contacts", _TEXTS),
    rotamers=("rotamers", _ROTAMERS),
    shift=("shift", _MAYBE_NUMBER),
)
_DEPARTURE = fields(
    Departure,
    residue=("residue", TEXT),
    shift=("shift", NUMBER),
    z=("z", NUMBER),
    at_mutation=("at_mutation", optional(FLAG)),
    at_ligand=("at_ligand", optional(FLAG)),
)
_SWITCH = fields(
    SwitchingPart,
    residues=("residues", TEXT),
    indices=("indices", many(INTEGER)),
    sizes=("sizes", many(INTEGER)),
    shift=("shift", NUMBER),
)
_SITE = fields(
    Site,
    number=("number", INTEGER),
    kind=("kind", TEXT),
    residues=("residues", _TEXTS),
    amino_acids=("amino_acids", _TEXTS),
    members=("members", INTEGER),
    covalent=("covalent", INTEGER),
    text=("text", TEXT),
)
_ASSOCIATION = fields(
    Association,
    cluster=("cluster", INTEGER),
    kind=("kind", TEXT),
    what=("what", TEXT),
    inside=("inside", fixed(INTEGER, INTEGER)),
    outside=("outside", fixed(INTEGER, INTEGER)),
    p=("p", NUMBER),
    text=("text", TEXT),
)
_CONTACT = fields(
    ContactCourse,
    residues=("residues", fixed(TEXT, TEXT)),
    present=("present", TEXT),
    correlation=("correlation", NUMBER),
    text=("text", TEXT),
)
_SHAPES = fields(
    MemberShapes,
    numbers=("members", INTEGERS),
    ca=("ca", Form(lambda ca: ca.reshape(-1, 3), POINTS.read)),
    reference_ca=("reference_ca", POINTS),
    secondary=("secondary", TEXT),
    ligand_xyz=("ligand_xyz", POINTS),
    ligand_rows=("ligand_members", INTEGERS),
    ligand_sites=("ligand_sites", INTEGERS),
    ligand_elements=("ligand_elements", TEXTS),
)
_FRAME = fields(
    Frame,
    name=("name", TEXT),
    melo=("melo", _MAYBE_NUMBER),
    vss=("vss", _MAYBE_NUMBER),
    sps=("sps", _MAYBE_NUMBER),
    vss_unwrapped=("vss_unwrapped", _MAYBE_NUMBER),
    rmsd=("rmsd", _MAYBE_NUMBER),
    quadrant=("quadrant", optional(TEXT)),
    error=("error", TEXT),
    cluster=("cluster", optional(INTEGER)),
    turns=("turns", many(_MAYBE_NUMBER)),
    components=("components", many(NUMBER)),
    time=("time", _MAYBE_NUMBER),
    run=("run", optional(INTEGER)),
    substate=("substate", TEXT),
    positions=("positions", many(optional(INTEGER))),
    mutations=("mutations", _TEXTS),
    ligands=("ligands", many(_LIGAND)),
    departure=("departure", optional(_DEPARTURE)),
)
_CLUSTER = fields(
    Cluster,
    number=("number", INTEGER),
    size=("size", INTEGER),
    representative=("representative", INTEGER),
    text=("text", TEXT),
)
_SEGMENT = fields(MainSegment, name=("name", TEXT), residues=("residues", TEXT), indices=("indices", many(INTEGER)))
# Release 0.1 saved no options.
_OPTIONS = Form(dict, lambda stored: stored and comparison.OPTIONS.read(stored).to_dict())
_SERIES = fields(
    version=("version", TEXT),
    reference=("reference", TEXT),
    options=("options", _OPTIONS),
    headline=("headline", TEXT),
    is_trajectory=("is_trajectory", FLAG),
    clusters=("clusters", many(_CLUSTER)),
    segments=("segments", many(_SEGMENT)),
    switches=("switches", many(_SWITCH)),
    sites=("sites", many(_SITE)),
    associations=("associations", many(_ASSOCIATION)),
    frames=("frames", many(_FRAME)),
    contacts=("contacts", many(_CONTACT)),
    sampled_frames=("sampled_frames", many(INTEGER)),
    explained=("explained", many(NUMBER)),
    notes=("notes", many(TEXT)),
    labels=("labels", many(TEXT)),
    core=("core", listed_array(INTEGER, int)),
)
_TRACK = listed_array(NUMBER_OR_NAN)
_PACKED = fields(superpositions=("superpositions", array("f", 4, 4)), shapes=("shapes", optional(_SHAPES)))
IDENTITIES = {"frames": ["name"], "clusters": ["number"], "segments": ["name"]}


def write(series: Series) -> dict[str, Any]:
    # First, since that computes the local scores of all frames at once.
    tracks = {column: _TRACK.write(values) for column, values in series.tracks.items()}
    record = {"format": FORMAT, "kind": "series"} | _SERIES.write(series) | tracks
    record["comparisons"] = list(map(comparison.write, series.comparisons))
    stamps = {key: [stamp(row, identity) for row in record[key]] for key, identity in IDENTITIES.items()}
    return record | {"stored": pack(_PACKED.write(series) | {"stamps": stamps})}


def read(record: Any) -> Series:
    """From a record of the present format whose packed parts have been unpacked."""
    packed = part(record, "stored")
    ordered = {
        key: in_saved_order(key, part(record, key), identity, part(packed["stamps"], key, many(INTEGER)))
        for key, identity in IDENTITIES.items()
    }
    count = len(part(record, "labels"))
    series = Series(
        **_SERIES.read(record | ordered),
        **_PACKED.read(packed),
        # A track that is newer than the record has no values.
        tracks={
            track.column: part(record, track.column, _TRACK) if track.column in record else np.full(count, np.nan)
            for track in SERIES_TRACKS
        },
        comparisons=part(record, "comparisons", many(Form(comparison.write, comparison.read))),
    )
    if shapes := series.shapes:
        series = replace(series, shapes=replace(shapes, ca=shapes.ca.reshape(len(shapes.numbers), count, 3)))
        check_indices("members", shapes.numbers, len(series.frames))
        check_lengths("residues", series.labels, shapes.reference_ca, shapes.secondary)
        check_lengths("atoms", shapes.ligand_xyz, shapes.ligand_rows, shapes.ligand_sites, shapes.ligand_elements)
    if series.clusters:
        _check(series)
    return series


def _check(series: Series) -> None:
    check_lengths("members", series.frames, series.superpositions)
    check_lengths("residues", series.labels, *series.tracks.values())
    check_indices(
        "residues", [*series.core, *(k for each in series.segments for k in each.indices)], len(series.labels)
    )
    check_indices("members", series.sampled_frames, len(series.frames))
    check_lengths("sampled frames", series.sampled_frames, *(each.present for each in series.contacts))
    check_indices("sites", [each.site or 0 for frame in series.frames for each in frame.ligands], len(series.sites) + 1)
    check_indices("members", [cluster.representative for cluster in series.clusters], len(series.frames))
    if any(series.frames[cluster.representative].cluster != cluster.number for cluster in series.clusters):
        raise Damaged("has its members in another order than their clusters refer to")

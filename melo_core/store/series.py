"""The stored form of a series."""

from typing import Any

import numpy as np

from ..model.series import Cluster, Frame, MainSegment, Series
from ..model.tracks import SERIES_TRACKS
from . import FORMAT, comparison
from .forms import (
    FLAG,
    INTEGER,
    NUMBER,
    NUMBER_OR_NAN,
    TEXT,
    Damaged,
    Form,
    array,
    check_indices,
    check_lengths,
    fields,
    in_saved_order,
    listed_array,
    many,
    optional,
    part,
    stamp,
)
from .packing import pack

_MAYBE_NUMBER = optional(NUMBER)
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
    frames=("frames", many(_FRAME)),
    explained=("explained", many(NUMBER)),
    notes=("notes", many(TEXT)),
    labels=("labels", many(TEXT)),
    core=("core", listed_array(INTEGER, int)),
)
_TRACK = listed_array(NUMBER_OR_NAN)
_PACKED = fields(superpositions=("superpositions", array("f", 4, 4)))
IDENTITIES = {"frames": ["name"], "clusters": ["number"], "segments": ["name"]}


def write(series: Series) -> dict[str, Any]:
    record = {"format": FORMAT, "kind": "series"} | _SERIES.write(series)
    record |= {column: _TRACK.write(values) for column, values in series.tracks.items()}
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
    if series.clusters:
        _check(series)
    return series


def _check(series: Series) -> None:
    check_lengths("members", series.frames, series.superpositions)
    check_lengths("residues", series.labels, *series.tracks.values())
    check_indices(
        "residues", [*series.core, *(k for each in series.segments for k in each.indices)], len(series.labels)
    )
    check_indices("members", [cluster.representative for cluster in series.clusters], len(series.frames))
    if any(series.frames[cluster.representative].cluster != cluster.number for cluster in series.clusters):
        raise Damaged("has its members in another order than their clusters refer to")

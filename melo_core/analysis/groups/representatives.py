"""Lets the two representatives stand for their groups, so that all that draws a pair draws a contrast."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...base.geometry import distances, superpose
from ...model.comparison import GroupMeans
from ...model.contrast import Contrast
from ...segments.bodies import Pairs
from ...segments.motion import segments_of


def standing_for(contrast: Contrast) -> dict[str, Any]:
    """The fields in which the pair on show differs from the representatives' own comparison."""
    pair, core = contrast.comparison, contrast.core
    onto_second = superpose(contrast.means[1][core].astype(float), pair.ca_b[core])
    first, second = (onto_second.apply(mean.astype(float)) for mean in contrast.means)
    turns, shifts = ([each.indices for each in contrast.findings if each.kind == kind] for kind in ("turn", "shift"))
    means = Pairs.of(first, second, pair.pairing.chain, pair.sequence_position)
    segments = segments_of(means, pair.labels_a.tolist(), turns, shifts, core)
    name_of = {segment.indices.tobytes(): segment.name for segment in segments}
    moves = contrast.by_pair("supported") == 1
    return {
        "groups": GroupMeans(contrast.names, pair, first, second, moves, contrast.by_pair("margin")),
        "headline": contrast.headline,
        "changed": contrast.changed,
        "notes": contrast.notes,
        "findings": tuple(replace(each, segment=name_of.get(each.indices.tobytes())) for each in contrast.findings),
        "changed_pairs": np.flatnonzero(moves),
        "segments": segments,
        "superposition": superpose(pair.ca_a[core], pair.ca_b[core]),
        "tracks": {**pair.tracks, **contrast.tracks, "displacement": distances(first, second)},
        "symmetry": None,
        "copies": (),
    }

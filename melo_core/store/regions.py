"""The stored form of a comparison's named parts, family states and symmetry."""

from typing import Any

from ..model.comparison import Comparison
from ..model.regions import FamilyState, PointGroup, Region, SubunitMotion
from .forms import FLAG, NUMBER, TEXT, VECTOR, fields, many, optional, part
from .measurements import PairLabels

REGION = fields(
    name=("name", TEXT),
    source=("source", TEXT),
    moves=("moves", FLAG),
    shift=("shift", NUMBER),
    largest_shift=("largest_shift", NUMBER),
    peak=("peak", TEXT),
    rotation_deg=("rotation_deg", optional(NUMBER)),
    rmsd=("rmsd", optional(NUMBER)),
    text=("text", TEXT),
    residues=("residues", many(TEXT)),
)
STATE = fields(
    family=("family", TEXT),
    chain=("chain", TEXT),
    name=("name", TEXT),
    a=("a", optional(TEXT)),
    b=("b", optional(TEXT)),
    text=("text", TEXT),
)
SUBUNIT = fields(
    SubunitMotion,
    chains=("chains", many(TEXT)),
    rotation_deg=("rotation_deg", NUMBER),
    shift=("shift", NUMBER),
    outward=("outward", NUMBER),
    twist_deg=("twist_deg", optional(NUMBER)),
    slide=("slide", optional(NUMBER)),
    rmsd=("rmsd", NUMBER),
    breaks=("breaks", FLAG),
)
_SYMMETRY = fields(
    PointGroup,
    group=("group", TEXT),
    point=("point", VECTOR),
    direction=("direction", VECTOR),
    subunits=("subunits", many(SUBUNIT)),
)


def write(result: Comparison) -> dict[str, Any]:
    states = [STATE.write(each) | {"residues": result.labels_a[each.indices].tolist()} for each in result.family_states]
    return {
        "regions": many(REGION).write(result.regions),
        "family_states": states,
        "symmetry": optional(_SYMMETRY).write(result.symmetry),
    }


def read(record: Any, labels: PairLabels) -> dict[str, Any]:
    """Each row names its own residues."""
    regions = part(record, "regions", many(REGION))
    states = zip(part(record, "family_states", many(STATE)), part(record, "family_states"), strict=True)
    return {
        "regions": tuple(Region(indices=labels.pairs(own["residues"]), **own) for own in regions),
        "family_states": tuple(
            FamilyState(indices=labels.pairs(part(row, "residues", many(TEXT))), **own) for own, row in states
        ),
        "symmetry": part(record, "symmetry", optional(_SYMMETRY)),
    }

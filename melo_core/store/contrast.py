"""The stored form of a contrast."""

from typing import Any

from ..model.contrast import Contrast, Difference, GroupMember, ResidueShift, Share
from . import FORMAT, comparison
from .forms import (
    FLAG,
    INTEGER,
    NUMBER,
    NUMBER_OR_NAN,
    POINTS,
    TEXT,
    Form,
    check_indices,
    check_lengths,
    fields,
    fixed,
    listed_array,
    many,
    one_of,
    optional,
    part,
)
from .packing import pack

_FINDING = fields(
    Difference,
    kind=("kind", TEXT),
    text=("text", TEXT),
    summary=("summary", TEXT),
    place=("place", TEXT),
    label=("label", TEXT),
    name=("name", optional(TEXT)),
    peak=("peak", optional(TEXT)),
    confident=("confident", FLAG),
    size=("size", NUMBER),
    interval=("interval", optional(fixed(NUMBER, NUMBER))),
    unit=("unit", TEXT),
    p=("p", optional(NUMBER)),
    in_headline=("in_headline", FLAG),
    gives_angle=("gives_angle", FLAG),
    weight=("weight", NUMBER),
    residues=("residues", many(TEXT)),
    indices=("indices", listed_array(INTEGER, int)),
    quantity=("quantity", TEXT),
    values=("values", many(NUMBER_OR_NAN)),
)
_MEMBER = fields(
    GroupMember, name=("name", TEXT), group=("group", INTEGER), frames=("frames", INTEGER), is_run=("is_run", FLAG)
)
_RESIDUE = fields(
    ResidueShift,
    residue=("residue", TEXT),
    pair=("pair", optional(INTEGER)),
    shift=("shift", NUMBER_OR_NAN),
    margin=("margin", NUMBER_OR_NAN),
    p=("p", NUMBER_OR_NAN),
    supported=("supported", FLAG),
    rmsf_first=("rmsf_first", NUMBER_OR_NAN),
    rmsf_first_low=("rmsf_first_low", NUMBER_OR_NAN),
    rmsf_first_high=("rmsf_first_high", NUMBER_OR_NAN),
    rmsf_second=("rmsf_second", NUMBER_OR_NAN),
    rmsf_second_low=("rmsf_second_low", NUMBER_OR_NAN),
    rmsf_second_high=("rmsf_second_high", NUMBER_OR_NAN),
)
_SHARE = fields(
    Share,
    residue=("residue", TEXT),
    what=("what", TEXT),
    first=("first", NUMBER_OR_NAN),
    second=("second", NUMBER_OR_NAN),
    p=("p", NUMBER_OR_NAN),
    supported=("supported", FLAG),
)
_CONTRAST = fields(
    version=("version", TEXT),
    names=("names", fixed(TEXT, TEXT)),
    options=("options", Form(dict, lambda stored: comparison.OPTIONS.read(stored).to_dict())),
    changed=("changed", FLAG),
    headline=("headline", TEXT),
    design=("design", one_of("replicates", "spread", "autocorrelation", "none")),
    detectable=("detectable", optional(NUMBER)),
    confounders=("confounders", many(TEXT)),
    melo_within=("melo_within", fixed(optional(NUMBER), optional(NUMBER))),
    melo_between=("melo_between", optional(NUMBER)),
    notes=("notes", many(TEXT)),
    findings=("findings", many(_FINDING)),
    members=("members", many(_MEMBER)),
    core=("core", listed_array(INTEGER, int)),
    left_out=("left_out", many(fixed(TEXT, TEXT))),
    residues=("residues", many(_RESIDUE)),
    contacts=("contacts", many(_SHARE)),
    side_chains=("side_chains", many(_SHARE)),
    comparisons=("comparisons", fixed(Form(comparison.write, comparison.read))),
)
_MEANS = fixed(POINTS, POINTS)


def write(contrast: Contrast) -> dict[str, Any]:
    stored = pack({"means": _MEANS.write(contrast.means)})
    return {"format": FORMAT, "kind": "contrast"} | _CONTRAST.write(contrast) | {"stored": stored}


def read(record: Any) -> Contrast:
    """From a record of the present format whose packed parts have been unpacked."""
    contrast = Contrast(**_CONTRAST.read(record), means=part(part(record, "stored"), "means", _MEANS))
    pairs = contrast.comparison.pairs
    check_lengths("pairs", range(pairs), *contrast.means)
    check_lengths("members", contrast.members, *(each.values for each in contrast.findings))
    check_indices("pairs", [each.pair for each in contrast.residues if each.pair is not None], pairs)
    check_indices("pairs", [*contrast.core, *(pair for each in contrast.findings for pair in each.indices)], pairs)
    return contrast

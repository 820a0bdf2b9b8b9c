"""The stored form of what each copy in a comparison has: its scores, chains, segments and residues."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base.arrays import Ints, nullable
from ..model.comparison import ChainScores, Comparison, Structures
from ..model.tracks import PAIR_TRACKS
from ..pairing import Pairing
from ..segments import Axis, Segment
from ..structure import Protein
from .forms import (
    FLAG,
    INTEGER,
    INTEGERS,
    NUMBER,
    NUMBER_OR_NAN,
    TEXT,
    TRANSFORM,
    VECTOR,
    Damaged,
    Form,
    check_indices,
    fields,
    fixed,
    in_saved_order,
    many,
    one_of,
    optional,
    part,
    stamp,
)
from .mammoth import CORE, NUMBERS, read_mammoth
from .structures import read_matches, write_matches

SCORES = fields(
    melo=("melo", NUMBER),
    vss=("vss", optional(NUMBER)),
    sps=("sps", NUMBER),
    quadrant=("quadrant", optional(TEXT)),
    vss_unwrapped=("vss_unwrapped", optional(NUMBER)),
    pairs=("pairs", INTEGER),
    identity=("identity", NUMBER),
    coverage_a=("coverage_a", NUMBER),
    coverage_b=("coverage_b", NUMBER),
    alignment=("alignment", one_of("sequence", "structure", "mixed")),
    context=("context", one_of("object", "selection")),
    rmsd=("rmsd", NUMBER),
    tm_score=("tm_score", NUMBER),
    lddt=("lddt", optional(NUMBER)),
    unrelated=("unrelated", FLAG),
    chain_map=("chain_map", many(fixed(TEXT, TEXT))),
    mammoth=("mammoth", optional(NUMBERS)),
)
_CHAIN = fields(
    a=("a", TEXT),
    b=("b", TEXT),
    pairs=("pairs", INTEGER),
    identity=("identity", NUMBER),
    alignment=("alignment", TEXT),
    melo=("melo", NUMBER),
    vss=("vss", optional(NUMBER)),
    sps=("sps", NUMBER),
    rmsd=("rmsd", NUMBER),
    mammoth=("mammoth", optional(NUMBERS)),
)
_CHAIN_IDENTITY = ("a", "b", "pairs")
_SEGMENT = fields(
    name=("name", TEXT),
    kind=("kind", one_of("core", "rigid", "flexible")),
    rotation_deg=("rotation_deg", optional(NUMBER)),
    shift=("shift", NUMBER),
    anchor=("anchor", optional(TEXT)),
    anchor_rotation_deg=("anchor_rotation_deg", optional(NUMBER)),
    residues=("residues", many(TEXT)),
    hinges=("hinges", many(TEXT)),
    axis=("axis", optional(fields(Axis, point=("point", VECTOR), direction=("direction", VECTOR)))),
    slide=("slide", optional(NUMBER)),
    rmsd=("rmsd", NUMBER_OR_NAN),
    fit=("fit", TRANSFORM),
)
# The columns of the residues in their released order. Further tracks follow.
_COLUMNS = ("a", "b", "aa_a", "aa_b", "c", "vss_term", "sps", "displacement", "ss_a", "ss_b", "segment")
_PACKED = fields(noise=("noise", NUMBER), changed_pairs=("changed_pairs", INTEGERS))


class PairLabels:
    """Finds residue pairs by their names in the first structure."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._pair_of = {label: pair for pair, label in enumerate(labels)}

    def pairs(self, labels: Sequence[str]) -> Ints:
        if unknown := [label for label in labels if label not in self._pair_of]:
            raise Damaged(f"names {unknown[0]}, which is not among its residues")
        return np.array([self._pair_of[label] for label in labels], dtype=int)


def write_tables(result: Comparison) -> dict[str, Any]:
    return {
        "chains": many(_CHAIN).write(result.chains),
        "segments": many(_SEGMENT).write(result.segments),
        "residues": residue_rows(result),
    }


def residue_rows(result: Comparison) -> list[dict[str, Any]]:
    """A row for each residue pair."""
    values = {
        "a": result.labels_a.tolist(),
        "b": result.labels_b.tolist(),
        "aa_a": result.letters_a.tolist(),
        "aa_b": result.letters_b.tolist(),
        "ss_a": [letter or None for letter in result.ss_a.tolist()],
        "ss_b": [letter or None for letter in result.ss_b.tolist()],
        "segment": [result.segments[index].name for index in result.segment_of.tolist()],
    }
    columns = dict.fromkeys(_COLUMNS, ()) | values | {name: nullable(track) for name, track in result.tracks.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_packed(result: Comparison) -> dict[str, Any]:
    """What the tables do not hold."""
    is_core_fit = np.array_equal(result.superposition.matrix, result.segments[0].fit.matrix)
    return _PACKED.write(result) | {
        "matches": write_matches(result.pairing),
        "mammoth_cores": [optional(CORE).write(chain.mammoth) for chain in result.chains],
        "superposition": None if is_core_fit else TRANSFORM.write(result.superposition),
    }


def read_numbers(scores: Any, tables: Any) -> dict[str, Any]:
    """The attributes that a record without a packed part gives, with its rows in the order that they have."""
    return _read(scores, tables, part(tables, "chains"), part(tables, "residues"), cores=[], longest=None)


def read_measurements(scores: Any, tables: Any, packed: Any, a: Protein, b: Protein) -> dict[str, Any]:
    """The attributes of one copy, by their names in `Comparison`."""
    coverage = part(scores, "coverage_a", NUMBER), part(scores, "coverage_b", NUMBER)
    pairing = Pairing(read_matches(part(packed, "matches"), a, b), *coverage)
    chains = [{"a": match.a.name, "b": match.b.name, "pairs": len(match)} for match in pairing.matches]
    residues = [{"a": label} for label in a.labels[pairing.index_a].tolist()]
    found = _read(
        scores,
        tables,
        in_saved_order(
            "chains", part(tables, "chains"), _CHAIN_IDENTITY, [stamp(each, _CHAIN_IDENTITY) for each in chains]
        ),
        in_saved_order("residues", part(tables, "residues"), ["a"], [stamp(each, ["a"]) for each in residues]),
        part(packed, "mammoth_cores"),
        pairing.matches.index(pairing.longest),
    )
    if part(scores, "pairs") != len(residues):
        raise Damaged("has another number of pairs than of residues")
    check_indices("residue pairs", part(packed, "changed_pairs", INTEGERS), len(residues))
    found.update(_PACKED.read(packed), structures=Structures(a, b, pairing))
    if superposition := part(packed, "superposition", optional(TRANSFORM)):
        found.update(superposition=superposition)
    return found


def _read(
    scores: Any, tables: Any, chains: Any, rows: Any, cores: Sequence[Any], longest: int | None
) -> dict[str, Any]:
    def column(key: str, form: Any, dtype: type) -> np.ndarray:
        return np.array(part({"residues": rows}, "residues", many(_only(key, form))), dtype)

    def chain_scores(index: int, mammoth: Any, **numbers: Any) -> ChainScores:
        return ChainScores(**numbers, mammoth=mammoth and read_mammoth(mammoth, cores[index] if cores else None))

    def whole(mammoth: Any, chain_map: Any, **numbers: Any) -> dict[str, Any]:
        core = None if longest is None else cores[longest]
        return dict(numbers, chain_map=list(chain_map), mammoth=mammoth and read_mammoth(mammoth, core))

    labels = column("a", TEXT, str)
    segments = _segments(tables, PairLabels(labels.tolist()), len(labels))
    return dict(
        whole(**SCORES.read(scores)),
        chains=tuple(chain_scores(k, **own) for k, own in enumerate(part({"chains": chains}, "chains", many(_CHAIN)))),
        labels_a=labels,
        labels_b=column("b", TEXT, str),
        letters_a=column("aa_a", TEXT, str),
        letters_b=column("aa_b", TEXT, str),
        ss_a=column("ss_a", _LETTER, str),
        ss_b=column("ss_b", _LETTER, str),
        # A track that is newer than the record has no values.
        tracks={
            track.column: column(track.column, NUMBER_OR_NAN, float)
            if not rows or track.column in rows[0]
            else np.full(len(rows), np.nan)
            for track in PAIR_TRACKS
        },
        segments=segments,
        superposition=segments[0].fit if segments else None,
    )


def _only(key: str, form: Form) -> Form:
    """One column of a row."""
    return Form(form.write, lambda row: part(row, key, form))


_LETTER = Form(str, lambda stored: optional(TEXT).read(stored) or "")


def _segments(tables: Any, labels: PairLabels, count: int) -> tuple[Segment, ...]:
    def segment(residues: tuple[str, ...], hinges: tuple[str, ...], **others: Any) -> Segment:
        indices, hinge_indices = labels.pairs(residues), labels.pairs(hinges)
        return Segment(**others, residues=residues, indices=indices, hinges=hinges, hinge_indices=hinge_indices)

    segments = [segment(**own) for own in part(tables, "segments", many(_SEGMENT))]
    if sorted(pair for each in segments for pair in each.indices.tolist()) != list(range(count)):
        raise Damaged("does not have each residue in one segment")
    kinds = ("core", "rigid", "flexible")
    return tuple(sorted(segments, key=lambda each: (kinds.index(each.kind), len(each.name), each.name)))

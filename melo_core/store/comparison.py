"""The stored form of a comparison. What people and programs read stands in plain fields, and the rest is packed."""

from typing import Any

import numpy as np

from ..analysis.comparison import Analysis
from ..base.options import Options
from ..model.comparison import Comparison, Structures
from ..model.findings import Finding, Mutation, Stretch
from . import FORMAT, regions
from .chemistry import CONTACTS, INTERFACES, LIGANDS, MUTATION_SITES, SIDE_CHAINS
from .forms import (
    FLAG,
    INTEGER,
    INTEGERS,
    NUMBER,
    POINTS,
    TEXT,
    TEXTS,
    check_indices,
    check_lengths,
    fields,
    fixed,
    in_saved_order,
    many,
    optional,
    part,
    stamp,
)
from .measurements import SCORES, PairLabels, read_measurements, read_numbers, write_packed, write_tables
from .packing import pack
from .structures import PROTEIN, UNPAIRED

OPTIONS = fields(
    Options.parse,
    align=("align", TEXT),
    context=("context", TEXT),
    chain_map=("chain_map", many(fixed(TEXT, TEXT))),
    repair=("repair", FLAG),
    fit=("fit", TEXT),
)
_NAMES = fields(version=("version", TEXT), name_a=("a", TEXT), name_b=("b", TEXT), options=("options", OPTIONS))
_CHANGED = fields(changed=("changed", optional(FLAG)))
_FINDING = fields(
    kind=("kind", TEXT),
    text=("text", TEXT),
    segment=("segment", optional(TEXT)),
    confident=("confident", FLAG),
    residues=("residues", many(TEXT)),
    peak=("peak", optional(TEXT)),
    name=("name", optional(TEXT)),
    subunits=("subunits", INTEGER),
)
FINDING_IDENTITY = ("kind", "segment", "residues")
_PACKED_FINDING = fields(
    indices=("pairs", INTEGERS),
    summary=("summary", TEXT),
    place=("place", TEXT),
    label=("label", TEXT),
    gives_angle=("gives_angle", FLAG),
    in_headline=("in_headline", FLAG),
    weight=("weight", NUMBER),
)
_MUTATION = fields(residue=("residue", TEXT), a=("a", TEXT), b=("b", TEXT))
_STRETCH = fields(before=("ss_a", TEXT), after=("ss_b", TEXT), peak_c=("peak_c", NUMBER))
_PACKED = fields(
    still=("held_still", optional(INTEGERS)),
    unpaired=("unpaired", many(UNPAIRED)),
    secondary=("secondary", fixed(TEXTS, TEXTS)),
    view=("view", POINTS),
    chemistry_notes=("chemistry_notes", many(TEXT)),
)


def write(result: Comparison) -> dict[str, Any]:
    findings = many(_FINDING).write(result.findings)
    packed = _PACKED.write(result) | write_packed(result)
    packed |= {"a": PROTEIN.write(result.a), "b": PROTEIN.write(result.b)}
    packed["copies"] = [write_tables(copy) | write_packed(copy) for copy in result.copies]
    packed["findings"] = [
        _PACKED_FINDING.write(finding) | {"stamp": stamp(row, FINDING_IDENTITY)}
        for finding, row in zip(result.findings, findings, strict=True)
    ]
    packed["copy_stamps"] = [stamp(SCORES.write(copy), ["chain_map"]) for copy in result.copies]
    chemistry = {}
    for each, rows in (
        (LIGANDS, result.ligands),
        (CONTACTS, result.contacts),
        (SIDE_CHAINS, result.side_chains),
        (INTERFACES, result.interfaces),
        (MUTATION_SITES, result.mutation_sites),
    ):
        chemistry[each.key], packed[each.key] = each.write(rows)
    return {
        "format": FORMAT,
        "kind": "comparison",
        **_NAMES.write(result),
        **_CHANGED.write(result),
        "headline": result.headline,
        **SCORES.write(result),
        "findings": findings,
        **regions.write(result),
        "mutations": many(_MUTATION).write(result.mutations),
        **chemistry,
        "local_changes": [
            {"residues": result.labels_a[stretch.indices].tolist()} | _STRETCH.write(stretch)
            for stretch in result.local_changes
        ],
        **write_tables(result),
        "copies": [_CHANGED.write(copy) | SCORES.write(copy) for copy in result.copies],
        "notes": list(result.notes),
        "stored": pack(packed),
    }


def read(record: Any) -> Comparison:
    """From a record of the present format whose packed part has been unpacked. Release 0.1's has none."""
    packed, names = part(record, "stored"), _NAMES.read(record)
    words = dict(headline=part(record, "headline", TEXT), notes=list(part(record, "notes", many(TEXT))))  # noqa: C408
    if packed is None:
        return _without_structures(record, names | words, copies=part(record, "copies"))
    a, b = part(packed, "a", PROTEIN), part(packed, "b", PROTEIN)
    own = read_measurements(record, record, packed, a, b)
    structures = _structures(**own)
    ligands = LIGANDS.read(record, packed, structures)
    stamps = part(packed, "copy_stamps", many(INTEGER))
    copies = zip(in_saved_order("copies", part(record, "copies"), ["chain_map"], stamps), packed["copies"], strict=True)
    labels = PairLabels(a.labels[structures.pairing.index_a].tolist())
    result = Comparison(
        **names,
        **words,
        **own,
        **_CHANGED.read(record),
        **_PACKED.read(packed),
        **_by_residue(record, labels),
        **regions.read(record, labels),
        findings=_findings(record, packed, len(structures.pairing.index_a)),
        bound_ligands=ligands,
        ligands=ligands,
        contacts=CONTACTS.read(record, packed, structures),
        side_chains=SIDE_CHAINS.read(record, packed, structures),
        interfaces=INTERFACES.read(record, packed, structures),
        mutation_sites=MUTATION_SITES.read(record, packed, structures),
        copies=tuple(
            _copy(**names, **_CHANGED.read(row), **read_measurements(row, more, more, a, b)) for row, more in copies
        ),
    )
    check_lengths("residues", result.secondary[0], a)
    check_lengths("residues", result.secondary[1], b)
    for referred in (*(row.contacts for row in result.interfaces), *(row.contacts for row in result.mutation_sites)):
        check_indices("contacts", referred, len(result.contacts))
    return result


def _structures(structures: Structures, **_: Any) -> Structures:
    return structures


def _copy(structures: Structures, options: Options, **stored: Any) -> Comparison:
    """Only the scores and colours of a further copy are stored. Anything else is found when it is asked for."""
    copy = Analysis(structures, options)
    vars(copy).update(stored)
    return copy


def _findings(record: Any, packed: Any, pairs: int) -> tuple[Finding, ...]:
    more = part(packed, "findings")
    stamps = [part(each, "stamp", INTEGER) for each in more]
    rows = {"findings": in_saved_order("findings", part(record, "findings"), FINDING_IDENTITY, stamps)}
    shown = part(rows, "findings", many(_FINDING))
    findings = tuple(Finding(**own, **_PACKED_FINDING.read(rest)) for own, rest in zip(shown, more, strict=True))
    for finding in findings:
        check_indices("residue pairs", finding.indices, pairs)
    return findings


def _by_residue(record: Any, labels: PairLabels) -> dict[str, Any]:
    """The lists whose rows name their own residues."""

    def mutation(residue: str, **letters: Any) -> Mutation:
        return Mutation(residue=residue, index=int(labels.pairs([residue])[0]), **letters)

    rows = zip(part(record, "local_changes"), part(record, "local_changes", many(_STRETCH)), strict=True)
    return dict(  # noqa: C408
        mutations=tuple(mutation(**own) for own in part(record, "mutations", many(_MUTATION))),
        local_changes=tuple(Stretch(labels.pairs(part(row, "residues", many(TEXT))), **own) for row, own in rows),
    )


def _without_structures(record: Any, common: dict[str, Any], copies: list[Any]) -> Comparison:
    none, no_letters = np.zeros(0, int), np.zeros(0, str)
    return Comparison(
        **common,
        **read_numbers(record, record),
        **_by_residue(record, PairLabels([part(row, "a") for row in part(record, "residues")])),
        copies=tuple(_without_structures(copy, common, []) for copy in copies),
        structures=None,
        changed=None,
        changed_pairs=none,
        still=None,
        noise=np.nan,
        view=np.eye(3),
        secondary=(no_letters, no_letters),
        findings=(),
        regions=(),
        family_states=(),
        symmetry=None,
        unpaired=(),
        bound_ligands=(),
        ligands=(),
        contacts=(),
        side_chains=(),
        interfaces=(),
        mutation_sites=(),
        chemistry_notes=(),
    )

"""compare(), and the Comparison that it returns: the measurements, what they mean, and their stored form."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, get_type_hints

import numpy as np

from .. import __version__, chemistry, records
from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.lazy import lazy
from ..base.options import ChainMapLike, Options
from ..mammoth import MammothResult
from ..pairing import MIN_PAIRS, LikeFold, Unpaired, pair_proteins
from ..structure import Protein
from ..structure.repair import repaired
from .differences import Mutation, find_mutations, order_findings, unpaired_findings
from .findings import Finding, Stretch, backbone_findings, local_changes
from .headline import write_headline, write_notes
from .measurements import Measurements
from .notebook import InNotebook
from .ranges import find_pairs
from .record import RESULT_FORMAT, read_fields, score_fields, table_fields
from .view import best_view

if TYPE_CHECKING:
    from ..morph import Morph

HIGHER_SCORE = 0.05  # by which another copy must exceed the first to lead

_CHEMISTRY = ("ligands", "contacts", "side_chains", "interfaces", "mutation_sites")
# Parts that the JSON's own fields do not hold in full. Of further copies only the scores and colours are shown.
_PARTS_OF_COPIES = ("has_related_sequences", "follows", "starts_range", "superposition", "noise", "changed_pairs")
_STORED_PARTS = (
    *_PARTS_OF_COPIES,
    *("secondary", "view", "findings", "mutations", "local_changes", "chemistry_notes", "bound_ligands", *_CHEMISTRY),
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Measurements, InNotebook):
    """What changed from `a` to `b`. Each part is computed at first use; a loaded result reads it back instead.

    Lengths are in Å, and an unavailable score is None. Arrays have one entry per residue pair, in the order
    of `a`, and hold NaN where a value is unavailable.

    Attributes
    ----------
    a, b : Protein
        The two structures, as they were scored.
    options : Options
        What was asked for.
    copies : tuple of Comparison
        Further, independent copies in the same two files.
    """

    copies: tuple[Comparison, ...] = ()
    unpaired: tuple[Unpaired, ...] = ()
    like_folds: tuple[LikeFold, ...] = ()
    pairing_notes: tuple[str, ...] = ()
    free: Measurements | None = field(default=None, metadata={"stored": False})  # the same without `still`
    assembly_cure: str = ""  # a viewer's own way to build a missing assembly, with {name} for the structure

    def __repr__(self) -> str:
        return f"<Comparison of {self.name_a} and {self.name_b}: MELO-score {self.melo:.3f}>"

    # The verdict

    @lazy
    def changed(self) -> bool:
        """Whether the backbone differs beyond the noise of this pair. Unrelated folds do."""
        return self.unrelated or any(finding.is_change for finding in self._backbone_findings)

    @lazy
    def headline(self) -> str:
        """What changed, or that nothing did, in a sentence or two."""
        strands = [each for each in self.bound_ligands if each.kind == "nucleic acid" and each.has_moved]
        farthest = max(strands, key=lambda each: each.largest_shift or 0, default=None)
        strand = farthest.summary(self.name_a, self.name_b) if farthest else ""
        return write_headline(self._without_fit, self.findings, self.mutations, self.still is not None, strand)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        """The differences, the most important first."""
        others = unpaired_findings(self, self.unpaired, self.like_folds, self.assembly_cure)
        if not self.unrelated:
            others += [*map(self._ligand_finding, filter(lambda ligand: ligand.is_finding, self.bound_ligands))]
            others += order_findings(self)
        return tuple(sorted([*self._backbone_findings, *others], key=lambda finding: not finding.confident))

    @lazy
    def changed_pairs(self) -> Ints:
        """The pairs that the changes concern."""
        parts = [finding.indices for finding in self._backbone_findings if finding.is_change]
        return np.unique(np.concatenate([np.zeros(0, int), *parts]))

    @lazy
    def mutations(self) -> tuple[Mutation, ...]:
        """The pairs of different amino acids."""
        return find_mutations(self)

    @lazy
    def local_changes(self) -> tuple[Stretch, ...]:
        """The stretches whose own conformation changed, the most changed first."""
        return local_changes(self)

    @lazy
    def notes(self) -> list[str]:
        """What a reader must know to take the numbers rightly, the most important first."""
        own = write_notes(self, len(self.copies), self.unpaired)
        return list(dict.fromkeys([*self.pairing_notes, *own, *self.chemistry_notes]))

    @lazy
    def view(self) -> Floats:
        """(3, 3) rows for the screen's right, up and towards the viewer, in `b`'s frame: along the main hinge."""
        return best_view(self, self.findings)

    @lazy
    def _backbone_findings(self) -> list[Finding]:
        return backbone_findings(self._without_fit, self)

    @property
    def _without_fit(self) -> Measurements:
        """The verdict is reached on this, so that the choice of a frame cannot change it."""
        return self.free or self

    # The chemistry

    @lazy
    def chemistry_notes(self) -> tuple[str, ...]:
        """What the lists below cannot show, for want of atoms."""
        return chemistry.chemistry_notes(self._atoms)

    @lazy
    def bound_ligands(self) -> tuple[chemistry.Ligand, ...]:
        """`ligands` without the areas of their pockets, which take longer."""
        return chemistry.find_ligands(self._atoms)

    @lazy
    def ligands(self) -> tuple[chemistry.Ligand, ...]:
        """Ligands, ions and nucleic acids, each with its pocket and whether that opens or closes."""
        return chemistry.measure_pockets(self._atoms, self.bound_ligands)

    @lazy
    def contacts(self) -> tuple[chemistry.Contact, ...]:
        """The contacts gained and lost, the most telling first."""
        found = () if self.unrelated else chemistry.find_contacts(self._atoms)
        return tuple(contact for contact in found if not self._joins_overlapping_chains(contact))

    @lazy
    def side_chains(self) -> tuple[chemistry.SideChain, ...]:
        """The side chains that change their rotamer; buried ones and those in pockets first."""
        return () if self.unrelated else chemistry.find_side_chains(self._atoms)

    @lazy
    def interfaces(self) -> tuple[chemistry.Interface, ...]:
        """For each two chains or segments that touch, the buried area and the contacts that changed."""
        return () if self.unrelated or self.overlaps else chemistry.find_interfaces(self._atoms, self.contacts)

    @lazy
    def mutation_sites(self) -> tuple[chemistry.MutationSite, ...]:
        """What changed around each mutation."""
        mutated = [mutation.index for mutation in self.mutations]
        return chemistry.find_mutation_sites(self._atoms, mutated, self.contacts, self.side_chains) if mutated else ()

    @lazy
    def _atoms(self) -> chemistry.PairedAtoms:
        pairing = self.pairing
        return chemistry.PairedAtoms(
            self.a, self.b, pairing.index_a, pairing.index_b, self.segments, self.superposition
        )

    def _joins_overlapping_chains(self, contact: chemistry.Contact) -> bool:
        if not self.overlaps:
            return False
        chains = self.a.chain[self.pairing.index_a[list(contact.indices)]]
        return (chains.min(), chains.max()) in self.overlaps

    def _ligand_finding(self, ligand: chemistry.Ligand) -> Finding:
        summary = ligand.summary(self.name_a, self.name_b)
        return Finding("ligand", ligand.text, tuple(ligand.pocket), np.array(ligand.indices, dtype=int), summary)

    # Everything

    def morph(self, frames: int = 30) -> Morph:
        """All-atom frames from `a` to `b`, both included. They illustrate the change, and are no pathway."""
        from ..morph import make_morph

        return make_morph(self._atoms, frames)

    def finish(self) -> Comparison:
        """Compute now all that the report and the first picture show, so that showing them never waits."""
        stages = {
            "Describing the residues": ("c",),
            "Comparing distances": ("residue_sps",),
            "Finding the segments": ("segments",),
            "Running MAMMOTH": ("chains",),
            "Scoring": ("rmsd", "tm_score", "lddt"),
        }
        for number, (text, parts) in enumerate(stages.items(), start=1):
            progress.step(text, number / (len(stages) + 2))
            for comparison in (self, *self.copies):
                for part in parts:
                    getattr(comparison, part)
        progress.step("Finding what changed", 1 - 1 / (len(stages) + 2))
        for part in ("headline", "local_changes", "contacts", "notes", "view"):
            getattr(self, part)
        return self

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return {
            "format": RESULT_FORMAT,
            "kind": "comparison",
            "version": self.version,
            "a": self.name_a,
            "b": self.name_b,
            "options": self.options.to_dict(),
            "changed": self.changed,
            "headline": self.headline,
            **score_fields(self),
            "findings": [_finding_record(finding) for finding in self.findings],
            "mutations": [{"residue": each.residue, "a": each.a, "b": each.b} for each in self.mutations],
            **{name: [row.to_dict() for row in getattr(self, name)] for name in _CHEMISTRY},
            "local_changes": [_stretch_record(stretch, self) for stretch in self.local_changes],
            **table_fields(self),
            "copies": [{"changed": each.changed} | score_fields(each) for each in self.copies],
            "notes": list(self.notes),
            "stored": self._stored,
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Comparison:
        """The result that `to_dict` gave, of this or an earlier release. Nothing that it holds is computed again."""
        if record["format"] == 1:
            return _Format1.read(record)
        stored = records.unpack(record["stored"])
        kinds = {"result": Comparison, "alignments": list[list[MammothResult | None]]}
        whole = records.from_record(kinds, stored["whole"])
        result = whole["result"]
        hints = {name: get_type_hints(getattr(cls, name).compute)["return"] for name in _STORED_PARTS}
        own = [record, *(each | tables for each, tables in zip(record["copies"], stored["tables"], strict=True))]
        for each, public, parts, cores in zip(
            (result, *result.copies), own, stored["parts"], whole["alignments"], strict=True
        ):
            vars(each).update(read_fields(public, cores) | records.from_record(hints, parts), changed=public["changed"])
        findings = (
            replace(each, text=public["text"]) for each, public in zip(result.findings, record["findings"], strict=True)
        )
        vars(result).update(findings=tuple(findings), headline=record["headline"], notes=list(record["notes"]))
        vars(result).update(name_a=record["a"], name_b=record["b"], version=record["version"], _stored=record["stored"])
        return result

    @lazy
    def version(self) -> str:
        """The release of MELO that computed this result."""
        return __version__

    @lazy
    def _stored(self) -> str:
        """The two structures and all that is not in the JSON's other fields, packed."""
        everything = (self, *self.copies)
        alignments = [[each.mammoth, *(chain.mammoth for chain in each.chains)] for each in everything]
        names = [_STORED_PARTS, *[_PARTS_OF_COPIES] * len(self.copies)]
        parts = [{name: getattr(each, name) for name in own} for each, own in zip(everything, names, strict=True)]
        return records.pack(
            {
                "whole": records.to_record({"result": self, "alignments": alignments}),
                "parts": list(map(records.to_record, parts)),
                "tables": list(map(table_fields, self.copies)),
            }
        )


class _Format1(Comparison):
    """A result of release 0.1, as it was saved: the numbers, without findings and without the structures."""

    @classmethod
    def read(cls, record: dict[str, Any], first: dict[str, Any] | None = None) -> Comparison:
        result, main = object.__new__(cls), first or record
        vars(result).update(read_fields(record), name_a=main["a"], name_b=main["b"], _record=copy.deepcopy(record))
        pair_of = {row["a"]: pair for pair, row in enumerate(record.get("residues", ()))}
        stretches = [
            Stretch(
                np.array([pair_of[label] for label in each["residues"]]), each["ss_a"], each["ss_b"], each["peak_c"]
            )
            for each in record.get("local_changes", ())
        ]
        vars(result).update(
            dict.fromkeys(["findings", "mutations", "chemistry_notes", "bound_ligands", *_CHEMISTRY], ()),
            changed=None,
            headline=f"Saved by MELO {main['version']}, which gave no verdict; compare the structures again for one.",
            version=main["version"],
            options=Options.parse(**main["options"]),
            notes=list(record.get("notes", ())),
            local_changes=tuple(stretches),
            copies=tuple(cls.read(each, record) for each in record.get("copies", ())),
        )
        return result

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._record)

    def __getattr__(self, name: str) -> Any:
        if name in {field.name for field in fields(Comparison)}:
            raise MeloError(f"MELO {self.version} saved no coordinates in its result; compare the structures again.")
        raise AttributeError(name)


def compare(
    a: Protein,
    b: Protein,
    *,
    align: str = "auto",
    context: str = "auto",
    chain_map: ChainMapLike = None,
    repair: bool = False,
    fit: str | list[str] | None = None,
    series: bool = False,
) -> Comparison:
    """Pair the residues of two proteins. Each score and finding is computed when it is first asked for.

    Parameters
    ----------
    a, b
        Proteins from `read`. Changes are told from `a` to `b`, and `a` is superposed on `b`.
    align
        "sequence" (Smith-Waterman), "structure" (TM-align) or "auto": by sequence wherever sequences match.
    context
        Whether chains outside the comparison count for surface and hydrogen bonds: "object" (yes),
        "selection" (no) or "auto": both are described from what they share.
    chain_map
        Chain pairs to score as one complex, such as "A:C B:D" or {"A": "C"}. By default they are found.
    repair
        Rebuild incomplete side chains first, on a copy. Needs PDBFixer.
    fit
        The part of `a` to hold still, such as "A:1-29,80-112", "B" or "S1". Everything is still scored.
    series
        For viewers and series: whether `b` is the reference of a series, whose bound chains stay one complex.

    Examples
    --------
    >>> from melo_core import read
    >>> from melo_core.examples import ADK_CLOSED, ADK_OPEN
    >>> result = compare(read(ADK_OPEN), read(ADK_CLOSED))
    >>> result.changed, result.pairs, round(result.melo, 1)
    (True, 214, 0.7)
    """
    if not (isinstance(a, Protein) and isinstance(b, Protein)):
        raise MeloError("compare takes two proteins; load each file with melo_core.read(path).")
    options = Options.parse(align, context, chain_map, repair, fit)
    if options.repair:
        a, b = repaired(a), repaired(b)
    progress.step("Pairing residues", 0.0)
    paired = pair_proteins(a, b, options, series=series)
    copies = [Comparison(paired.a, paired.b, options, pairing) for pairing in paired.copies]
    if options.fit:
        first, still = _held_still(copies, options.fit)
    else:
        first, still = _leading(copies), None
    others = tuple(each for each in copies if each is not first)
    result = Comparison(
        paired.a,
        paired.b,
        options,
        first.pairing,
        still,
        others,
        paired.unpaired,
        paired.like_folds,
        paired.notes,
        None if still is None else first,
    )
    if still is None:
        vars(result).update(vars(first) | vars(result))  # keeps what choosing the copy has computed
    return result


def _leading(copies: list[Comparison]) -> Comparison:
    """The first copy, unless it would hide a change or a clearly higher score in another."""
    first = copies[0]
    if len(copies) == 1:
        return first
    progress.step("Comparing the copies")
    highest = max(copies, key=lambda each: (each.changed, round(each.melo, 6)))
    return highest if highest.changed != first.changed or highest.melo >= first.melo + HIGHER_SCORE else first


def _held_still(copies: list[Comparison], text: str) -> tuple[Comparison, Ints]:
    """The copy in which `text` names pairs, with those pairs; but never a copy that would hide a change."""
    leading, errors = _leading(copies), []
    for each in sorted(copies, key=lambda each: each is not leading):
        try:
            still = find_pairs(each, text)
        except MeloError as error:
            errors.append(error)
            continue
        if each is not leading and each.changed != leading.changed:
            each, still = leading, _like_pairs(each, still, leading)
        if len(still) < MIN_PAIRS:
            raise MeloError(f"fit names only {len(still)} paired residues; name at least {MIN_PAIRS} to hold still.")
        return each, still
    raise MeloError(f"Cannot use fit={text}. {errors[0]}")


def _like_pairs(copy: Comparison, pairs: Ints, other: Comparison) -> Ints:
    """The pairs of another copy that are the same residues of the protein."""
    own, others = (
        replace(copy.a, selected=np.isin(np.arange(len(copy.a)), each.pairing.index_a)) for each in (copy, other)
    )
    between = pair_proteins(own, others, Options(), series=True).copies[0]
    residues = between.index_b[np.isin(between.index_a, copy.pairing.index_a[pairs])]
    return np.flatnonzero(np.isin(other.pairing.index_a, residues))


def _finding_record(finding: Finding) -> dict[str, Any]:
    record = {name: getattr(finding, name) for name in ("kind", "text", "segment", "confident")}
    return record | {"residues": list(finding.residues)}


def _stretch_record(stretch: Stretch, result: Comparison) -> dict[str, Any]:
    residues = result.labels_a[stretch.indices].tolist()
    return {"residues": residues, "ss_a": stretch.before, "ss_b": stretch.after, "peak_c": stretch.peak_c}

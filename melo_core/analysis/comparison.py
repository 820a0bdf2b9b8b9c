"""From two proteins to the data of their comparison: which copy leads, the verdict, the findings and the chemistry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from .. import chemistry
from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import Transform
from ..base.lazy import lazy
from ..base.options import Options
from ..model.comparison import Comparison, Structures
from ..model.findings import Finding, Mutation, Stretch
from ..model.ranges import find_pairs
from ..model.regions import FamilyState, NamedPart, PointGroup, Region
from ..pairing import MIN_PAIRS, LikeFold, pair_proteins
from ..structure import Protein
from ..structure.repair import repaired
from ..symmetry import Symmetry, find_symmetry
from .detectors import find_motions, in_detail
from .detectors.differences import find_ligand_changes, find_mutations, find_order, find_unpaired
from .detectors.judge import Judge
from .detectors.ranks import by_rank, in_order
from .detectors.refolding import find_local_changes
from .detectors.subunits import SMALLEST_RING, Concerted, point_group, said_once, with_concerted_motion
from .measurements import Measurements
from .regions import Names, measure
from .view import best_view

HIGHER_SCORE = 0.05  # by which another copy must exceed the first to lead


class Analysis(Measurements):
    """All that `Comparison` describes but its sentences."""

    like_folds: tuple[LikeFold, ...] = ()
    pairing_notes: tuple[str, ...] = ()
    has_mates = False  # that would complete one of the two
    user_regions: tuple[NamedPart, ...] = ()

    def __init__(self, structures: Structures, options: Options, still: Ints | None = None) -> None:
        super().__init__(structures, options, still)
        vars(self).update(copies=(), unpaired=())

    @lazy
    def without_fit(self) -> Measurements:
        """The verdict is reached on this, so that the choice of a frame cannot change it."""
        return Measurements(Structures(self.a, self.b, self.pairing), self.options)

    @lazy
    def changed(self) -> bool:
        return self.unrelated or any(finding.is_change for finding in self._motions)

    @lazy
    def _judge(self) -> Judge:
        return Judge(self if self.still is None else self.without_fit, self)

    @lazy
    def _motions(self) -> list[Finding]:
        """What the verdict rests on."""
        return find_motions(self._judge)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        found = by_rank(in_detail(self._judge, self._concerted_motions, self._names))
        if self._symmetry:
            found = by_rank(said_once(self, self._symmetry, found))
        is_swapped = any(finding.kind == "swap" for finding in found)
        unpaired = find_unpaired(
            self, self.unpaired, self.like_folds, may_lack_assembly=not (is_swapped or self.has_mates)
        )
        others = [] if self.unrelated else [*find_ligand_changes(self.bound_ligands), *find_order(self)]
        return in_order(found, unpaired, others)

    @lazy
    def changed_pairs(self) -> Ints:
        parts = [finding.indices for finding in self._concerted_motions if finding.is_change]
        return np.unique(np.concatenate([np.zeros(0, int), *parts]))

    # Named parts and subunits

    @lazy
    def _names(self) -> Names:
        return Names(self, self.user_regions)

    @lazy
    def regions(self) -> tuple[Region, ...]:
        return tuple(measure(self._judge.setting, part) for part in self._names.parts)

    @lazy
    def family_states(self) -> tuple[FamilyState, ...]:
        return tuple(self._names.states())

    @lazy
    def _symmetry(self) -> Symmetry | None:
        if self.unrelated:
            return None
        return find_symmetry(self.ca_a, self.ca_b, self.pairing.chain, self.letters_a, self.sequence_position)

    @lazy
    def symmetry(self) -> PointGroup | None:
        return point_group(self, self._symmetry) if self._symmetry else None

    @lazy
    def _concerted_motions(self) -> list[Finding]:
        """With the subunits of a ring that move alike as one finding, unless the user holds a part still."""
        may_be_ring = self.still is None and len(self.pairing.matches) >= SMALLEST_RING and len(self.segments) > 1
        if may_be_ring and self._symmetry:
            return with_concerted_motion(self, self._symmetry, self._motions)
        return self._motions

    @lazy
    def superposition(self) -> Transform:
        """In a ring whose subunits all move, none is a core."""
        motions = self._concerted_motions if len(self.pairing.matches) >= SMALLEST_RING else []
        if any(isinstance(finding, Concerted) for finding in motions) and self._symmetry:
            return self._symmetry.fit
        return self.core_superposition

    @lazy
    def mutations(self) -> tuple[Mutation, ...]:
        return find_mutations(self)

    @lazy
    def local_changes(self) -> tuple[Stretch, ...]:
        return find_local_changes(self)

    @lazy
    def view(self) -> Floats:
        return best_view(self, self.findings)

    # The chemistry

    @lazy
    def atoms(self) -> chemistry.PairedAtoms:
        return paired_atoms(self)

    @lazy
    def bound_ligands(self) -> tuple[chemistry.Ligand, ...]:
        return chemistry.find_ligands(self.atoms)

    @lazy
    def ligands(self) -> tuple[chemistry.Ligand, ...]:
        return chemistry.measure_pockets(self.atoms, self.bound_ligands)

    @lazy
    def contacts(self) -> tuple[chemistry.Contact, ...]:
        found = () if self.unrelated else chemistry.find_contacts(self.atoms)
        return tuple(contact for contact in found if not self._joins_overlapping_chains(contact))

    @lazy
    def side_chains(self) -> tuple[chemistry.SideChain, ...]:
        return () if self.unrelated else chemistry.find_side_chains(self.atoms)

    @lazy
    def interfaces(self) -> tuple[chemistry.Interface, ...]:
        return () if self.unrelated or self.overlaps else chemistry.find_interfaces(self.atoms, self.contacts)

    @lazy
    def mutation_sites(self) -> tuple[chemistry.MutationSite, ...]:
        mutated = [mutation.index for mutation in self.mutations]
        return chemistry.find_mutation_sites(self.atoms, mutated, self.contacts, self.side_chains) if mutated else ()

    def _joins_overlapping_chains(self, contact: chemistry.Contact) -> bool:
        if not self.overlaps:
            return False
        chains = self.a.chain[self.pairing.index_a[list(contact.indices)]]
        return (chains.min(), chains.max()) in self.overlaps


def paired_atoms(result: Comparison) -> chemistry.PairedAtoms:
    result = result.groups.representatives if result.groups else result
    pairing = result.pairing
    return chemistry.PairedAtoms(
        result.a, result.b, pairing.index_a, pairing.index_b, result.segments, result.superposition
    )


def analyse(
    a: Protein,
    b: Protein,
    options: Options,
    *,
    series: bool | str = False,
    regions: Mapping[str, str] | None = None,
    mates: bool = False,
) -> Analysis:
    """Pair the residues; all else is computed at first use.

    `series` and `mates` are as for `pair_proteins`. `regions` has the ranges of each name.
    """
    if options.repair:
        a, b = repaired(a), repaired(b)
    progress.step("Pairing residues", 0.0)
    paired = pair_proteins(a, b, options, series=series, mates=mates)
    copies = [Analysis(Structures(paired.a, paired.b, pairing), options) for pairing in paired.copies]
    result = first = _leading(copies)
    if options.fit:
        first, still = _held_still(copies, first, options.fit, regions or {})
        result = Analysis(Structures(paired.a, paired.b, first.pairing), options, still)
        vars(result)["without_fit"] = first
    others = tuple(each for each in copies if each is not first)
    vars(result)["user_regions"] = _user_regions(first, copies, regions or {})
    # The leading copy speaks for the two files.
    vars(result).update(
        copies=others,
        unpaired=paired.unpaired,
        like_folds=paired.like_folds,
        pairing_notes=paired.notes,
        has_mates=paired.has_mates,
    )
    return result


def _leading(copies: list[Analysis]) -> Analysis:
    """The first copy, unless it would hide a change or a clearly higher score in another."""
    first = copies[0]
    if len(copies) == 1:
        return first
    progress.step("Comparing the copies")
    highest = max(copies, key=lambda each: (each.changed, round(each.melo, 6)))
    return highest if highest.changed != first.changed or highest.melo >= first.melo + HIGHER_SCORE else first


def _held_still(
    copies: list[Analysis], leading: Analysis, text: str, regions: Mapping[str, str]
) -> tuple[Analysis, Ints]:
    """The copy in which `text` names pairs, with those pairs; but never a copy that would hide a change."""
    errors = []
    for each in sorted(copies, key=lambda each: each is not leading):
        try:
            still = find_pairs(each, text, partial(_named_parts, each, copies, regions))
        except MeloError as error:
            errors.append(error)
            continue
        if each is not leading and each.changed != leading.changed:
            each, still = leading, _like_pairs(each, still, leading)
        if len(still) < MIN_PAIRS:
            raise MeloError(f"fit names only {len(still)} paired residues; name at least {MIN_PAIRS} to hold still.")
        return each, still
    raise MeloError(f"Cannot use fit={text}. {errors[0]}")


def _named_parts(copy: Analysis, copies: list[Analysis], regions: Mapping[str, str]) -> tuple[NamedPart, ...]:
    """Asking the copy for its own would fix them before the user's regions are set."""
    return Names(copy, _user_regions(copy, copies, regions)).parts


def _user_regions(copy: Analysis, copies: list[Analysis], regions: Mapping[str, str]) -> tuple[NamedPart, ...]:
    others = tuple(each for each in copies if each is not copy)
    return tuple(NamedPart.of_user(name, _region(copy, others, name, text)) for name, text in regions.items())


def _region(leading: Analysis, others: tuple[Analysis, ...], name: str, text: str) -> Ints:
    """The pairs of the leading copy that `text` names, in it or in another copy."""
    errors = []
    for each in (leading, *others):
        try:
            pairs = find_pairs(each, text, partial(_named_parts, each, [], {}))
        except MeloError as error:
            errors.append(str(error))
            continue
        if each is not leading:
            pairs = _like_pairs(each, pairs, leading)
        if len(pairs):
            return pairs
        errors.append("It holds no paired residue.")
    raise MeloError(f"Cannot use the region {name}={text}. {errors[0]}")


def _like_pairs(copy: Comparison, pairs: Ints, other: Comparison) -> Ints:
    """The pairs of another copy that are the same residues of the protein."""
    residues = np.arange(len(copy.a))
    own, others = (replace(copy.a, selected=np.isin(residues, each.pairing.index_a)) for each in (copy, other))
    between = pair_proteins(own, others, Options(), series=True).copies[0]
    like = between.index_b[np.isin(between.index_a, copy.pairing.index_a[pairs])]
    return np.flatnonzero(np.isin(other.pairing.index_a, like))

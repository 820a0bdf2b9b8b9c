"""The first sentence, made from the top findings, and the caveats that go with the numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import SupportsInt

import numpy as np

from ..base.arrays import Ints
from ..base.geometry import rmsd
from ..mammoth import MIN_RESIDUES
from ..pairing import Unpaired
from ..pairing.sequences import lacks_sequence
from ..scores import THRESHOLD, is_wrap_artefact
from ..structure import Protein
from ..structure.overlap import overlapping_chains
from .differences import Mutation
from .findings import CHANGE_KINDS, Finding, length, motion_limit, sentence
from .measurements import Measurements
from .ranges import chain_names, enumerated

MUCH_UNPAIRED = 0.2  # of a structure; the headline then says so
HOMOLOGUE = 0.2  # of the pairs; with more of them different, it is another protein and no mutant
MINOR = 0.1  # of the top finding's weight; a lesser one stays out of the headline
DOUBTFUL, DOUBTFUL_RESIDUES = 0.6, 3  # so many residues at this share of a change's limit are not plainly still
MOST_MUTATIONS = 3  # that a headline names
LONGEST_CLAUSES = 140  # characters; with the scores, the headline must fit the five lines of PyMOL's console
SHORTEST_FITTED_DOMAIN = 80  # residues, in the sets on which MELO's threshold was fitted


def write_headline(
    result: Measurements, findings: Sequence[Finding], mutations: Sequence[Mutation], has_fit: bool, strand: str
) -> str:
    """What changed, or that nothing did; and what was left out, where that is much.

    `strand` says how a bound nucleic acid has moved, if one has.
    """
    changes = [finding for finding in findings if finding.is_change]
    if changes and changes[0].kind == "mirror":
        return sentence(changes[0].summary)
    if result.unrelated:
        evidence = "MAMMOTH finds no significant similarity" if result.mammoth else "they are too short to test"
        return f"Unrelated folds: the sequences do not match, and {evidence}."
    missing = [found for found in findings if found.kind == "unpaired" and found.weight >= MUCH_UNPAIRED][:1]
    if changes:
        sentences = [_changes(changes[:1] if missing else changes, has_fit)]
        if strand and not missing:
            sentences.append(sentence(strand))
    else:
        sentences = [_no_change(result, findings, bool(missing), strand)]
    has_sequences = not any(lacks_sequence(chain) for chain in (result.pairing.longest.a, result.pairing.longest.b))
    if has_sequences and not result.has_related_sequences:
        sentences.insert(0, "Different proteins of similar fold.")
    elif len(mutations) > HOMOLOGUE * result.pairs:
        sentences.insert(0, f"Related proteins ({1 - len(mutations) / result.pairs:.0%} identical).")
    names = list(dict.fromkeys(mutation.text for mutation in mutations))
    if 0 < len(names) <= MOST_MUTATIONS and not missing and len(" ".join(sentences)) <= LONGEST_CLAUSES:
        sentences.append(f"Mutation{'s' * (len(names) > 1)} {enumerated(names)}.")
    left_out = [sentence(found.summary) for found in missing]
    # "No change" of half a complex would mislead as the opening words.
    return " ".join([*sentences, *left_out] if changes else [*left_out, *sentences])


def _changes(changes: Sequence[Finding], has_fit: bool) -> str:
    top = [finding for finding in changes[:2] if finding.weight >= MINOR * changes[0].weight]
    if sum(len(finding.summary) for finding in top) > LONGEST_CLAUSES - 30:
        top = top[:1]
    against = " against the part held still" if has_fit else " against the rest"
    if all(finding.kind == "turn" for finding in top):
        joint = ", and " if any(" and " in finding.summary for finding in top) else " and "
        clause = joint.join(finding.summary for finding in top) + against
    else:
        clause = ", and ".join(finding.summary + against * (finding.kind == "turn") for finding in top)
    # Small further loops are no news; another change of like size is.
    more = sum(finding.weight >= top[-1].weight / 2 for finding in changes[len(top) :])
    return sentence(clause + (f", with {counted(more, 'more change')} of like size" if more else ""))


def _no_change(result: Measurements, findings: Sequence[Finding], is_partial: bool, strand: str) -> str:
    doubts = [finding for finding in findings if finding.kind in CHANGE_KINDS]
    if doubts:
        return f"The backbone differs only where the predicted model is unsure: {doubts[0].summary}."
    loose = result.displacement > max(motion_limit(result), result.displacement.min())
    kept = result.displacement[~loose]
    spread = f"RMSD {length(rmsd(result.ca_a[~loose], result.ca_b[~loose]))}"
    apart = f", apart from {counted(loose.sum(), 'loose residue')}" if loose.any() else ""
    is_doubtful = np.sum(kept >= DOUBTFUL * motion_limit(result)) >= DOUBTFUL_RESIDUES
    if strand:
        how = "shows no clear change" if is_doubtful or loose.any() else "stays as it was"
        return f"{sentence(strand)} The protein {how} ({spread})."
    if is_partial:
        return f"What is paired {'shows no clear change' if is_doubtful or loose.any() else 'is unchanged'}."
    if is_doubtful:
        verdict = f"The backbone shows no clear change ({spread}): it shifts by {length(kept.max())} at most{apart}."
    else:
        verdict = f"The backbone is unchanged within noise ({spread}){apart}."
    others = [finding for finding in findings if finding.kind in ("ligand", "order")]
    return " ".join([verdict, *(sentence(finding.summary) for finding in others[:1])])


def write_notes(result: Measurements, copies: int, unpaired: Sequence[Unpaired]) -> Iterator[str]:
    """What a reader must know to take the numbers rightly, the most important first."""
    sides = (("a", result.a, result.pairing.index_a), ("b", result.b, result.pairing.index_b))
    yield from (*result.a.notes, *result.b.notes)
    if copies:
        yield (
            f"The files hold {copies + 1} independent copies, so each is scored by itself. "
            "Give a chain map to score them as one complex."
        )
    if result.alignment != "sequence" and not result.unrelated:
        yield "Residues were paired by structure. That can stagger moving parts, so SPS can understate a motion."
    for side, protein, _ in sides:
        yield from _on_leftovers(protein, [part for part in unpaired if part.side == side])
        if overlaps := sorted({index for pair in overlapping_chains(protein) for index in pair}):
            names = chain_names([protein.chain_names[index] for index in overlaps])
            yield sentence(f"{names} of {protein.name} overlap, so each is described by itself")
        if protein.header.plddt:
            yield f"{protein.name} is a predicted model, whose file gives its pLDDT."
        elif protein.plddt is not None:
            yield f"The B-factors of {protein.name} are read as a predicted model's pLDDT."
    if result.is_cut_out:
        yield "One structure lacks much that the other has, so VSS describes both from the residues that they share."
    for _, protein, paired in sides:
        yield from _on_missing_atoms(protein, paired)
    if is_wrap_artefact(result.vss, result.vss_unwrapped):
        yield (
            "Part of VSS comes from backbone angles near ±180° that flip sign. "
            f"With angles compared on the circle it is {result.vss_unwrapped:.3f}."
        )
    if result.pairs <= SHORTEST_FITTED_DOMAIN:
        yield f"The MELO-score's threshold of {THRESHOLD} was fitted on over {SHORTEST_FITTED_DOMAIN} residues."
    if result.mammoth is None:
        yield f"MAMMOTH is unavailable: it needs chains of at least {MIN_RESIDUES} residues."
    elif not result.mammoth.calibrated:
        yield (
            f"MAMMOTH's P-value is extrapolated: a chain of {result.mammoth.shorter} residues "
            "is outside the range of the single domains that it was fitted on."
        )


def _on_missing_atoms(protein: Protein, paired: Ints) -> Iterator[str]:
    has_backbone = protein.has_backbone[paired]
    incomplete = int(np.sum(protein.lacks_side_chain_atoms[paired] & has_backbone))
    if not has_backbone.any():
        only = "has only Cα atoms" if np.all(protein.heavy.name == "CA") else "lacks backbone atoms"
        yield f"VSS is unavailable: {protein.name} {only}, and VSS needs N, CA, C and O. The MELO-score is SPS alone."
    elif not has_backbone.all():
        yield f"{protein.name} lacks backbone atoms in {counted(np.sum(~has_backbone), 'residue')}, left out of VSS."
    if incomplete and protein.side_chain_atoms[paired].max() == 0:
        yield (
            f"{protein.name} is backbone-only: {counted(incomplete, 'missing side chain')} raise its surface area, "
            "which enters VSS. The repair option rebuilds them."
        )
    elif incomplete:
        yield f"{protein.name} has {counted(incomplete, 'incomplete side chain')}, which the repair option rebuilds."
    if rebuilt := protein.was_rebuilt[paired].sum():
        yield f"PDBFixer rebuilt {counted(rebuilt, 'side chain')} on a copy of {protein.name}."


def _on_leftovers(protein: Protein, unpaired: Sequence[Unpaired]) -> Iterator[str]:
    if spare := [part.chain for part in unpaired if part.kind == "crystal copy"]:
        yield f"Not compared, for want of a partner: {chain_names(spare)} of {protein.name}, a further copy."
    if scraps := sum(len(part.residues) for part in unpaired if part.kind == "fragments"):
        yield f"Left out: {counted(scraps, 'residue')} of {protein.name}, in fragments too short to place."


def counted(number: SupportsInt, noun: str) -> str:
    """As in "1 residue" and "1,200 residues"."""
    return f"{int(number):,} {noun}{'s' * (int(number) != 1)}"

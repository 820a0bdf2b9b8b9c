"""The first sentence of a comparison, made from its top findings."""

from collections.abc import Sequence

import numpy as np

from ..analysis.comparison import Analysis
from ..analysis.detectors.differences import LigandChange
from ..analysis.detectors.judge import motion_limit
from ..base.geometry import rmsd
from ..model.comparison import Comparison
from ..model.findings import CHANGE_KINDS, Finding
from ..pairing import lacks_sequence
from .words import counted, enumerated, length, plural, sentence

MUCH_UNPAIRED = 0.2  # of a structure; the headline then says so
MOST_MUTATED = 0.2  # of the pairs; with more of them different, it is another protein and no mutant
MINOR = 0.1  # of the top finding's weight; a lesser one stays out of the headline
DOUBTFUL, DOUBTFUL_RESIDUES = 0.6, 3  # so many residues at this share of a change's limit are not plainly still
MOST_MUTATIONS = 3  # that a headline names
LONGEST_CLAUSES = 140  # characters; with the scores, the headline must fit the five lines of PyMOL's console


def headline(result: Analysis, findings: Sequence[Finding]) -> str:
    """What changed, or that nothing did; and what was left out, where that is much. `findings` have their words."""
    changes = [finding for finding in findings if finding.is_change]
    if changes and changes[0].kind == "mirror":
        return sentence(changes[0].summary)
    if result.unrelated:
        evidence = "MAMMOTH finds no significant similarity" if result.mammoth else "they are too short to test"
        return f"Unrelated folds: the sequences do not match, and {evidence}."
    missing = [found for found in findings if found.kind == "unpaired" and found.weight >= MUCH_UNPAIRED][:1]
    sentences, strand = _kinship(result), _strand_motion(findings)
    if changes:
        sentences.append(_changes(changes[:1] if missing else changes, has_fit=result.still is not None))
        if strand and not missing:
            sentences.append(sentence(strand))
    else:
        sentences.append(
            _no_change(result if result.still is None else result.without_fit, findings, bool(missing), strand)
        )
    names = list(dict.fromkeys(mutation.text for mutation in result.mutations))
    if 0 < len(names) <= MOST_MUTATIONS and not missing and len(" ".join(sentences)) <= LONGEST_CLAUSES:
        sentences.append(f"{plural(len(names), 'Mutation')} {enumerated(names)}.")
    left_out = [sentence(found.summary) for found in missing]
    # "No change" of half a complex would mislead as the opening words.
    return " ".join([*sentences, *left_out] if changes else [*left_out, *sentences])


def _kinship(result: Analysis) -> list[str]:
    """A sentence where the two are not one protein."""
    longest = result.pairing.longest
    if not (result.has_related_sequences or lacks_sequence(longest.a) or lacks_sequence(longest.b)):
        return ["Different proteins of similar fold."]
    if len(result.mutations) > MOST_MUTATED * result.pairs:
        return [f"Related proteins ({1 - len(result.mutations) / result.pairs:.0%} identical)."]
    return []


def _strand_motion(findings: Sequence[Finding]) -> str:
    """The clause for the bound nucleic acid that has moved farthest, if any has."""
    ligands = [each for each in findings if isinstance(each, LigandChange)]
    moved = [each for each in ligands if each.ligand.kind == "nucleic acid" and each.ligand.has_moved]
    return max(moved, key=lambda each: each.ligand.largest_shift or 0).summary if moved else ""


def _changes(changes: Sequence[Finding], has_fit: bool) -> str:
    top = [finding for finding in changes[:2] if finding.weight >= MINOR * changes[0].weight]
    if sum(len(finding.summary) for finding in top) > LONGEST_CLAUSES - 30:
        top = top[:1]
    against = "against the part held still" if has_fit else "against the rest"
    if all(finding.kind == "turn" for finding in top):
        joint = ", and " if any(" and " in finding.summary for finding in top) else " and "
        clause = f"{joint.join(finding.summary for finding in top)} {against}"
    else:
        clause = ", and ".join(f"{each.summary} {against}" if each.kind == "turn" else each.summary for each in top)
    # Small further loops are no news; another change of like size is.
    if more := sum(finding.weight >= top[-1].weight / 2 for finding in changes[len(top) :]):
        clause += f", with {counted(more, 'more change')} of like size"
    return sentence(clause)


def _no_change(result: Comparison, findings: Sequence[Finding], is_partial: bool, strand: str) -> str:
    if doubts := [finding for finding in findings if finding.kind in CHANGE_KINDS]:
        return f"The backbone differs only where the predicted model is unsure: {doubts[0].summary}."
    loose = result.displacement > max(motion_limit(result), result.displacement.min())
    kept = result.displacement[~loose]
    is_doubtful = np.sum(kept >= DOUBTFUL * motion_limit(result)) >= DOUBTFUL_RESIDUES
    spread = f"RMSD {length(rmsd(result.ca_a[~loose], result.ca_b[~loose]))}"
    is_unclear = is_doubtful or loose.any()
    if strand:
        return (
            f"{sentence(strand)} The protein {'shows no clear change' if is_unclear else 'stays as it was'} ({spread})."
        )
    if is_partial:
        return f"What is paired {'shows no clear change' if is_unclear else 'is unchanged'}."
    apart = f", apart from {counted(loose.sum(), 'loose residue')}" if loose.any() else ""
    if is_doubtful:
        verdict = f"The backbone shows no clear change ({spread}): it shifts by {length(kept.max())} at most{apart}."
    else:
        verdict = f"The backbone is unchanged within noise ({spread}){apart}."
    others = [finding for finding in findings if finding.kind in ("ligand", "order")]
    return " ".join([verdict, *(sentence(finding.summary) for finding in others[:1])])

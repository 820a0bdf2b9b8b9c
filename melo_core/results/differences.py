"""What one structure has and the other lacks: mutations, resolved residues, subunits and other unpaired parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Ints, runs
from ..pairing import LikeFold, Unpaired
from ..structure import Protein
from .findings import Finding, sentence
from .measurements import LONG_GAP, Measurements
from .ranges import chain_names, residues_text

MOST_STRETCHES = 2  # that a sentence names
UNBROKEN_SHARE = 0.9  # of the pairs follow the pair before, except in a cut-out
PLACEHOLDER_RUN = 8  # glycines or alanines in a row that stand for an unknown sequence


@dataclass(frozen=True)
class Mutation:
    """A pair of different amino acids: `a` at `residue` of the first structure is `b` in the second."""

    residue: str
    a: str
    b: str
    index: int  # among the residue pairs

    @property
    def text(self) -> str:
        """As in D83V."""
        return f"{self.a}{self.residue.rpartition(':')[2]}{self.b}"


def find_mutations(result: Measurements) -> tuple[Mutation, ...]:
    """None between proteins whose sequences are unrelated, and none against an unknown residue."""
    a, b = result.letters_a, result.letters_b
    differs = (a != b) & (a != "X") & (b != "X") & result.has_related_sequences
    for letters in (a, b) if differs.sum() >= PLACEHOLDER_RUN / 2 else ():
        for run in runs(letters):
            differs[run] &= len(run) < PLACEHOLDER_RUN or letters[run.start] not in "GA"
    return tuple(Mutation(str(result.labels_a[k]), str(a[k]), str(b[k]), k) for k in np.flatnonzero(differs).tolist())


def order_findings(result: Measurements) -> list[Finding]:
    """Inner stretches that one structure resolves where the other has a gap, the longest first."""
    pairing, found = result.pairing, []
    if np.mean(result.follows) < UNBROKEN_SHARE:  # the gaps of a pocket were cut, and say nothing of order
        return []
    sides = ((result.a, pairing.index_a), (result.b, pairing.index_b))
    for pair in np.flatnonzero(result.starts_range[1:] & (np.diff(pairing.chain) == 0)).tolist():
        for (protein, index), (other, other_index) in (sides, sides[::-1]):
            own = np.arange(index[pair] + 1, index[pair + 1])
            flanks = other_index[pair : pair + 2]
            unresolved = int(np.diff(other.sequence_position[flanks])[0] - np.diff(flanks)[0])
            # Far more residues than the gap has room for are an insertion or a fusion partner.
            is_filled = len(own) - (flanks[1] - flanks[0] - 1) >= LONG_GAP and len(own) <= 2 * unresolved + LONG_GAP
            if is_filled and unresolved and protein.selected[own].all():
                labels = _as_in_first(result, protein, own, pair)
                span = f"{labels[0]}-{labels[-1].rpartition(':')[2]}"
                verb = "modelled" if protein.plddt is not None else "resolved"
                summary = f"{span} is {verb} only in {protein.name}"
                text = f"{summary} ({len(own)} residues)."
                found.append(Finding("order", text, labels, np.array([pair, pair + 1]), summary, weight=len(own)))
    return sorted(found, key=lambda finding: -finding.weight)


def unpaired_findings(
    result: Measurements, unpaired: Sequence[Unpaired], like_folds: Sequence[LikeFold], assembly_cure: str
) -> list[Finding]:
    """Subunits and large stretches without a partner, the largest first. `weight` is their share of the structure."""
    found = []
    for side, other in ("ab", "ba"):
        # Beside another subunit or a lacking domain, the two are different complexes, and no assembly would help.
        is_half = not any((part.side, part.kind) in ((other, "subunit"), (side, "stretch")) for part in unpaired)
        cure = _assembly_cure(getattr(result, other), other, assembly_cure) if is_half else ""
        for kind in ("copy", "subunit", "stretch"):
            if parts := [part for part in unpaired if (part.side, part.kind) == (side, kind)]:
                found.append(_unpaired_finding(result, parts, cure * (kind == "copy")))
    weight = max((finding.weight for finding in found), default=0.0)
    return sorted(
        [*(_like_fold_finding(result, like, weight) for like in like_folds), *found], key=lambda each: -each.weight
    )


def _assembly_cure(protein: Protein, side: str, in_viewer: str) -> str:
    if not protein.selected.all():  # the user chose the chains
        return ""
    if in_viewer:
        return f": {in_viewer.format(name=protein.name)}"
    if protein.assemblies:
        return f": use the assembly of {protein.name} (--assembly-{side} {protein.assemblies[0].name})"
    return f": download the assembly of {protein.name}, whose header has none for --assembly-{side}"


def _unpaired_finding(result: Measurements, parts: Sequence[Unpaired], cure: str) -> Finding:
    side, kind = parts[0].side, parts[0].kind
    protein, total = getattr(result, side), result.pairs / getattr(result, f"coverage_{side}")
    residues = np.sort(np.concatenate([part.residues for part in parts]))
    names = list(dict.fromkeys(part.chain for part in parts))
    what, is_plural = f"{chain_names(names)} of {protein.name}", len(names) > 1
    if kind == "subunit":
        what += ", different subunits," if is_plural else ", a different subunit,"
    elif kind == "stretch" and len(parts) <= MOST_STRETCHES and not _is_scattered(result, residues):
        what, is_plural = f"{residues_text(protein, residues, ', ')} of {protein.name}", len(parts) > 1
    elif kind == "stretch":
        in_chains = protein.selected & np.isin(protein.chain, protein.chain[residues])
        residues = np.setdiff1d(np.flatnonzero(in_chains), getattr(result.pairing, f"index_{side}"))
        what, is_plural = f"{len(residues)} residues in {what}", True
    summary = f"{what} {'have' if is_plural else 'has'} no partner{cure}"
    text = f"{sentence(summary)} That leaves out {len(residues)} residues, {len(residues) / total:.0%} of it."
    labels = tuple(protein.labels[residues].tolist()) if side == "a" else ()
    return Finding("unpaired", text, labels, np.zeros(0, int), summary, weight=len(residues) / total)


def _is_scattered(result: Measurements, residues: Ints) -> bool:
    """Whether a few ranges would not tell what is left out, as of a pocket."""
    return len(runs(residues - np.arange(len(residues)))) > MOST_STRETCHES or bool(
        np.mean(result.follows) < UNBROKEN_SHARE
    )


def _like_fold_finding(result: Measurements, like: LikeFold, weight: float) -> Finding:
    chains = f"chain {like.chain_a} of {result.name_a} and chain {like.chain_b} of {result.name_b}"
    summary = f"{chains} are different subunits"
    text = f"{summary} of like fold (TM-score {like.tm_score:.2f}); the chain map {like.chain_map} compares them"
    (chain,) = (chain for chain in result.a.selected_chains if chain.name == like.chain_a)
    labels = tuple(result.a.labels[chain.residues].tolist())
    return Finding("unpaired", sentence(text), labels, np.zeros(0, int), summary, weight=weight)


def _as_in_first(result: Measurements, protein: Protein, residues: Ints, pair: int) -> tuple[str, ...]:
    """The names that residues after `pair` have, or would have, in the first structure."""
    if protein is result.a:
        return tuple(protein.labels[residues].tolist())
    flank_a, flank_b = result.pairing.index_a[pair], result.pairing.index_b[pair]
    chain = result.a.chain_names[result.a.chain[flank_a]]
    steps = protein.sequence_position[residues] - protein.sequence_position[flank_b]
    return tuple(f"{chain}:{result.a.keys[flank_a].number + step}" for step in steps.tolist())

"""What one structure has and the other lacks: mutations, resolved residues, ligands, subunits and other parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Ints, runs
from ...chemistry import Ligand
from ...model.comparison import LONG_GAP
from ...model.findings import Finding, Mutation
from ...pairing import LikeFold, Unpaired
from ...structure import Protein
from ..measurements import Measurements

MOST_STRETCHES = 2  # that are listed one by one
PLACEHOLDER_RUN = 8  # glycines or alanines in a row that stand for an unknown sequence
_NO_PAIRS = np.zeros(0, int)


@dataclass(frozen=True, eq=False, kw_only=True)
class Order(Finding):
    """An inner stretch that only `protein` resolves."""

    kind: str = "order"
    protein: Protein


@dataclass(frozen=True, eq=False, kw_only=True)
class LigandChange(Finding):
    """A ligand that tells the structures apart."""

    kind: str = "ligand"
    ligand: Ligand


@dataclass(frozen=True, eq=False, kw_only=True)
class LeftOut(Finding):
    """Residues of one structure that have no partner. `weight` is their share of it."""

    kind: str = "unpaired"
    side: str  # "a" or "b"
    what: str  # "copy", "subunit" or "stretch" as in `Unpaired`; or "scattered", where a few ranges would not tell
    chains: tuple[str, ...]
    own_residues: Ints
    parts: int
    lacks_assembly: bool  # the other structure looks like a part of this one's complex


@dataclass(frozen=True, eq=False, kw_only=True)
class OtherSubunit(Finding):
    """Two chains without a partner that share a fold."""

    kind: str = "unpaired"
    like: LikeFold


def find_mutations(result: Measurements) -> tuple[Mutation, ...]:
    """None between proteins whose sequences are unrelated, and none against an unknown residue or a placeholder."""
    a, b = result.letters_a, result.letters_b
    differs = (a != b) & (a != "X") & (b != "X") & result.has_related_sequences
    if differs.sum() >= PLACEHOLDER_RUN / 2:
        for letters in (a, b):
            for run in runs(letters):
                if len(run) >= PLACEHOLDER_RUN and letters[run.start] in "GA":
                    differs[run] = False
    return tuple(Mutation(str(result.labels_a[k]), str(a[k]), str(b[k]), k) for k in np.flatnonzero(differs).tolist())


def find_ligand_changes(ligands: Sequence[Ligand]) -> Iterator[LigandChange]:
    for ligand in ligands:
        if ligand.is_finding:
            yield LigandChange(residues=tuple(ligand.pocket), indices=np.array(ligand.indices, int), ligand=ligand)


def find_order(result: Measurements) -> list[Order]:
    """Inner stretches that one structure resolves where the other has a gap, the longest first."""
    if result.pairing.has_pocket:  # the gaps of a pocket were cut, and say nothing of order
        return []
    pairing, found = result.pairing, []
    first, second = (result.a, pairing.index_a), (result.b, pairing.index_b)
    for pair in np.flatnonzero(result.starts_range[1:] & (np.diff(pairing.chain) == 0)).tolist():
        for (protein, index), (other, other_index) in ((first, second), (second, first)):
            own = np.arange(index[pair] + 1, index[pair + 1])
            before, after = other_index[pair : pair + 2]
            in_other = after - before - 1
            unresolved = int(other.sequence_position[after] - other.sequence_position[before] - 1 - in_other)
            # Far more residues than the gap has room for are an insertion or a fusion partner.
            is_filled = len(own) - in_other >= LONG_GAP and len(own) <= 2 * unresolved + LONG_GAP
            if is_filled and unresolved and protein.selected[own].all():
                labels = _as_in_first(result, protein, own, pair)
                found.append(
                    Order(residues=labels, indices=np.array([pair, pair + 1]), weight=len(own), protein=protein)
                )
    return sorted(found, key=lambda finding: -finding.weight)


def find_unpaired(
    result: Measurements, unpaired: Sequence[Unpaired], like_folds: Sequence[LikeFold], may_lack_assembly: bool
) -> list[Finding]:
    """Subunits and large stretches without a partner, the largest first."""
    found = []
    for side, other in ("ab", "ba"):
        # Beside another subunit or a lacking domain, the two are different complexes, and no assembly would help.
        is_half = not any((part.side, part.kind) in ((other, "subunit"), (side, "stretch")) for part in unpaired)
        is_chosen = not getattr(result, other).selected.all()
        spare = sum(len(part.residues) for part in unpaired if (part.side, part.kind) == (side, "crystal copy"))
        total = int(getattr(result, side).selected.sum()) - spare
        for kind in ("copy", "subunit", "stretch"):
            if parts := [part for part in unpaired if (part.side, part.kind) == (side, kind)]:
                lacks_assembly = may_lack_assembly and kind == "copy" and is_half and not is_chosen
                found.append(_left_out(result, parts, total, lacks_assembly))
    weight = max((finding.weight for finding in found), default=0.0)
    chains = {chain.name: tuple(result.a.labels[chain.residues].tolist()) for chain in result.a.selected_chains}
    alike = [
        OtherSubunit(residues=chains[like.chain_a], indices=_NO_PAIRS, weight=weight, like=like) for like in like_folds
    ]
    return sorted([*alike, *found], key=lambda each: -each.weight)


def _left_out(result: Measurements, parts: Sequence[Unpaired], total: int, lacks_assembly: bool) -> LeftOut:
    """`parts` are those of every copy that is compared, and `total` counts the residues of all those copies."""
    side, what = parts[0].side, parts[0].kind
    protein, paired = (result.a, result.pairing.index_a) if side == "a" else (result.b, result.pairing.index_b)
    residues = np.sort(np.concatenate([part.residues for part in parts]))
    ranges = max(len(parts), len(runs(residues - np.arange(len(residues)))))
    if what == "stretch" and (ranges > MOST_STRETCHES or result.pairing.has_pocket):
        in_chains = protein.selected & np.isin(protein.chain, protein.chain[residues])
        what, residues = "scattered", np.setdiff1d(np.flatnonzero(in_chains), paired)
    return LeftOut(
        residues=tuple(protein.labels[residues].tolist()) if side == "a" else (),
        indices=_NO_PAIRS,
        weight=len(residues) / total,
        side=side,
        what=what,
        chains=tuple(dict.fromkeys(part.chain for part in parts)),
        own_residues=residues,
        parts=len(parts),
        lacks_assembly=lacks_assembly,
    )


def _as_in_first(result: Measurements, protein: Protein, residues: Ints, pair: int) -> tuple[str, ...]:
    """The names that residues after `pair` have, or would have, in the first structure."""
    if protein is result.a:
        return tuple(protein.labels[residues].tolist())
    flank_a, flank_b = result.pairing.index_a[pair], result.pairing.index_b[pair]
    chain = result.a.chain_names[result.a.chain[flank_a]]
    steps = protein.sequence_position[residues] - protein.sequence_position[flank_b]
    return tuple(f"{chain}:{result.a.keys[flank_a].number + step}" for step in steps.tolist())

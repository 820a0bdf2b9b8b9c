"""From two proteins to their paired residues, one pairing for each independent copy, and what is left over."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Ints, runs
from ..base.errors import MeloError
from ..base.geometry import rmsd
from ..base.options import ChainMap, Options
from ..structure import Assembly, Chain, Protein
from . import folds
from .copies import (
    chain_contacts,
    components,
    independent_copies,
    is_large,
    kind_numbers,
    label_order,
    merged_chains,
    sort_into_kinds,
)
from .evidence import LONGEST_LOOP
from .images import is_crystal, put_back
from .matches import MIN_PAIRS, LikeFold, Match, PairedStructures, Pairing, Unpaired
from .sequences import align_conformers
from .stretches import Matcher

LIKE_FRAMES = 3.0  # Å RMSD; within it, the chains of a series pair in the order that they have
MOST_FOLD_TRIALS = 6  # alignments spent on naming leftover chains of like fold, the likeliest first
LONGEST_NAMED_FOLD = 1000  # residues; TM-align takes seconds beyond


def pair_proteins(a: Protein, b: Protein, options: Options, *, series: bool = False) -> PairedStructures:
    """Pair the selected residues of two proteins.

    In a `series`, `b` is the reference: chains that touch in it stay one complex in other frames of the same atoms,
    unless it is a crystal, and no assembly is built, so that residue indices hold.
    """
    paired = _paired(a, b, options, series)
    is_as_given = series or options.chain_map or options.context != "auto"
    if any(left.kind == "copy" for left in paired.unpaired) and not is_as_given:
        paired = _with_assembly(paired, options) if a.selected.all() and b.selected.all() else paired
    if paired.unpaired and not (options.chain_map or series):
        return replace(paired, like_folds=tuple(_like_folds(paired)))
    return paired


def _paired(a: Protein, b: Protein, options: Options, series: bool) -> PairedStructures:
    matches, unplaced = _matches(a, b, options, series)
    a, b, notes = put_back(a, b, matches)
    if notes:
        matches, unplaced = _matches(a, b, options, series)
    if options.chain_map or len(matches) < 2:
        groups = [matches]
    else:
        are_frames = series and len(a.atoms) == len(b.atoms) and not is_crystal(b)
        groups = independent_copies(a, b, matches, holds_together=are_frames)
    found = max(sum(map(len, group)) for group in groups)
    if found < MIN_PAIRS:
        raise MeloError(
            f"Too few residues of {a.name} and {b.name} pair up ({found}; at least {MIN_PAIRS} are needed); "
            "select longer stretches of the same or related chains."
        )
    groups = [sorted(group, key=lambda m: m.a.residues[0]) for group in groups if sum(map(len, group)) >= MIN_PAIRS]
    # The first copy leads, unless it is only a part of what the others hold.
    groups.sort(key=lambda group: (-len({m.a.index for m in group}), min(label_order(m.a) for m in group)))
    sides = [
        _left_over(side, protein, groups, fragments, bool(options.chain_map))
        for side, protein, fragments in zip("ab", (a, b), unplaced, strict=True)
    ]
    copies = tuple(
        Pairing(tuple(group), *(sum(map(len, group)) / totals[number] for totals, _ in sides))
        for number, group in enumerate(groups)
    )
    return PairedStructures(a, b, copies, (*sides[0][1], *sides[1][1]), notes=tuple(notes))


def _matches(a: Protein, b: Protein, options: Options, series: bool) -> tuple[list[Match], list[list[Ints]]]:
    """All matches, and the fragments of each side that could not be placed."""
    chains_a, chains_b = a.selected_chains, b.selected_chains
    if options.chain_map:
        matchers = [Matcher(a, b, [first], [second]) for first, second in _mapped(a, b, options.chain_map)]
    elif options.align != "structure" and (matches := _as_conformers(a, b, series)):
        return matches, [[], []]
    else:
        matchers = [Matcher(a, b, chains_a, chains_b, _chosen_partners(a, b))]
    matches = [match for matcher in matchers for match in matcher.pair(options.align)]
    return matches, [[run for matcher in matchers for run in matcher.unplaced[side]] for side in (0, 1)]


def _chosen_partners(a: Protein, b: Protein) -> dict[str, str]:
    """Where as many chains were chosen of each structure: for each name in `b`, that of its intended partner."""
    names_a, names_b = _chosen_names(a), _chosen_names(b)
    if len(names_a) != len(names_b):
        return {}
    return dict(zip(names_b, names_a, strict=True))


def _chosen_names(protein: Protein) -> list[str]:
    """The chains that the user chose; none where all are selected. A viewer's selection has no order."""
    if len(protein.selected_chains) == len(protein.chains):
        return []
    return [chain.name for chain in sorted(protein.selected_chains, key=label_order)]


def _as_conformers(a: Protein, b: Protein, series: bool) -> list[Match]:
    """The matches in the commonest cases, which leave nothing to choose: one subunit each, or two like frames."""
    chains_a, chains_b = a.selected_chains, b.selected_chains
    if len(chains_a) != len(chains_b):
        return []
    has_subunits = len(chains_a) > 1 or (merged_chains(a, chains_a) and merged_chains(b, chains_b))
    if has_subunits and not (series and _are_like_frames(chains_a, chains_b)):
        return []
    matches = []
    for chain_a, chain_b in zip(chains_a, chains_b, strict=True):
        found = align_conformers(chain_a, chain_b)
        if not found:
            return []
        matches.append(Match(chain_a, chain_b, found.rows_a, found.rows_b, found.method, found.related))
    return matches


def _are_like_frames(chains_a: Sequence[Chain], chains_b: Sequence[Chain]) -> bool:
    if [chain.sequence for chain in chains_a] != [chain.sequence for chain in chains_b]:
        return False
    ca_a, ca_b = (np.concatenate([chain.ca for chain in chains]) for chains in (chains_a, chains_b))
    return rmsd(ca_a, ca_b) <= LIKE_FRAMES


def _mapped(a: Protein, b: Protein, chain_map: ChainMap) -> Iterator[tuple[Chain, Chain]]:
    firsts, seconds = zip(*chain_map, strict=True)
    return zip(_named_chains(a, firsts), _named_chains(b, seconds), strict=True)


def _named_chains(protein: Protein, names: Sequence[str]) -> list[Chain]:
    selected = {chain.index: chain for chain in protein.selected_chains}
    chains = []
    for name in names:
        found = [selected[index] for index in protein.find_chains(name) if index in selected]
        if not found:
            offered = ", ".join(chain.name for chain in selected.values())
            raise MeloError(f"Chain {name} of {protein.name} is in the chain map but not selected ({offered}).")
        if found[0] in chains:
            raise MeloError(f"The chain map names chain {name} of {protein.name} twice; give each chain one partner.")
        chains.append(found[0])
    return chains


def _left_over(
    side: str, protein: Protein, groups: list[list[Match]], unplaced: list[Ints], is_mapped: bool
) -> tuple[list[int], list[Unpaired]]:
    """For one structure: the residues that each copy's coverage counts, and all that has no partner."""
    parts = [[(m.a, m.rows_a) if side == "a" else (m.b, m.rows_b) for m in group] for group in groups]
    totals = [sum(len(part) for part, _ in group) for group in parts]
    copy_of = {part.index: number for number, group in enumerate(parts) for part, _ in group}
    left = []
    if unplaced or any(len(part) - len(rows) > LONGEST_LOOP for group in parts for part, rows in group):
        is_free, is_fragment = protein.selected.copy(), np.zeros(len(protein), dtype=bool)
        is_free[np.concatenate([part.residues[rows] for group in parts for part, rows in group])] = False
        is_fragment[np.concatenate([np.zeros(0, int), *unplaced])] = True
        for chain in protein.selected_chains:
            free = chain.residues[is_free[chain.residues]] if chain.index in copy_of else chain.residues[:0]
            left += [Unpaired(side, "fragments", chain.name, free[is_fragment[free]])] * int(is_fragment[free].any())
            free = free[~is_fragment[free]]
            stretches = [free[run] for run in runs(chain.residues.searchsorted(free) - np.arange(len(free)))]
            stretches = [free] if 2 * len(free) > len(chain) and len(stretches) > 2 else stretches  # around a pocket
            left += [Unpaired(side, "stretch", chain.name, run) for run in stretches if len(run) > LONGEST_LOOP]
    spare = sorted((chain for chain in protein.selected_chains if chain.index not in copy_of), key=label_order)
    for chain, kind, copy in _spare_chains(protein, spare, copy_of) if spare else ():
        left.append(Unpaired(side, kind, chain.name, chain.residues))
        totals[copy] += len(chain) * (kind != "crystal copy" and not is_mapped)
    return totals, left


def _spare_chains(protein: Protein, spare: list[Chain], copy_of: dict[int, int]) -> list[tuple[Chain, str, int]]:
    """Each chain without a partner, with its kind of `Unpaired` and the compared copy that it touches most."""
    contacts, kind_of = chain_contacts(protein), kind_numbers(protein.selected_chains)
    indices, lengths = [chain.index for chain in spare], np.array([len(chain) for chain in spare])
    compared = {kind_of[index] for index in copy_of}
    is_copy = np.array([kind_of[index] in compared for index in indices])
    with_copies = np.zeros((max(copy_of.values()) + 1, len(spare)), dtype=int)
    np.add.at(with_copies, list(copy_of.values()), contacts[np.ix_(list(copy_of), indices)])
    among = contacts[np.ix_(indices, indices)]
    is_joined = is_large(among, np.minimum.outer(lengths, lengths))
    # Another protein, or a copy of one that a further complex needs, goes with the chain that it touches most.
    kinds = np.array([kind_of[index] for index in indices])
    with_others = among * (kinds[:, None] != kinds)
    for number in np.flatnonzero(with_others.max(axis=1) > with_copies.max(axis=0)).tolist():
        is_joined[number, with_others[number].argmax()] = True
    found, waiting = [], components(is_joined)
    while waiting:  # what joins the complex may bind more
        touching = [with_copies[:, cluster].sum(axis=1) for cluster in waiting]
        joins = [
            protein.is_assembly or not is_copy[cluster].any() or is_large(counts.max(), lengths[cluster].sum())
            for cluster, counts in zip(waiting, touching, strict=True)
        ]
        is_last = not any(joins)
        for cluster, counts, is_bound in zip(waiting, touching, joins, strict=True):
            for number in cluster if is_bound or is_last else ():
                kind = "crystal copy" if is_last else "copy" if is_copy[number] else "subunit"
                found.append((spare[number], kind, int(counts.argmax())))
                with_copies[counts.argmax()] += among[number]
        waiting = [cluster for cluster, is_bound in zip(waiting, joins, strict=True) if not (is_bound or is_last)]
    return sorted(found, key=lambda entry: label_order(entry[0]))


def _with_assembly(paired: PairedStructures, options: Options) -> PairedStructures:
    """Where one file holds a part of the other's complex, let its own assembly supply the rest."""
    for side, protein, other in (("b", paired.a, paired.b), ("a", paired.b, paired.a)):
        if not any(left.side == side and left.kind == "copy" for left in paired.unpaired):
            continue
        larger = [one for one in protein.assemblies if _size(protein, one) > _compared(paired)]
        best = paired
        for assembly in sorted(larger, key=lambda one: _size(protein, one)):
            try:
                built = protein.assembly(assembly.name)
            except MeloError:  # too large, or its copies coincide; the files are then scored as they are
                continue
            found = _paired(*((built, other) if side == "b" else (other, built)), options, series=False)
            if _compared(found) > _compared(best) and len(found.copies[0].matches) > len(best.copies[0].matches):
                note = (
                    f"{protein.name} holds only a part of the complex in {other.name}, so assembly {assembly.name} "
                    "of its header was built and scored. Name its chains to score the file as it is."
                )
                best = replace(found, notes=(note, *found.notes))
            if not any(left.side == side and left.kind == "copy" for left in best.unpaired):
                break
        if best is not paired:
            return best
    return paired


def _size(protein: Protein, assembly: Assembly) -> int:
    return sum(len(chain) * assembly.copies(protein.keys[chain.residues[0]].chain) for chain in protein.chains)


def _compared(paired: PairedStructures) -> int:
    return len(paired.copies[0].index_a)


def _like_folds(paired: PairedStructures) -> Iterator[LikeFold]:
    """Leftover chains that are different proteins of one fold. Without TM-align, none is named."""
    kinds = []
    for side, protein in (("a", paired.a), ("b", paired.b)):
        names = {
            left.chain: left.kind for left in paired.unpaired if left.side == side and left.kind in ("subunit", "copy")
        }
        chains = [
            chain for chain in protein.selected_chains if chain.name in names and len(chain) <= LONGEST_NAMED_FOLD
        ]
        kinds.append([kind[0] for kind in sort_into_kinds(chains)])
    trials = [
        (a, b) for a in kinds[0] for b in kinds[1] if folds.may_share_fold(a, b) and folds.can_align_structures(a, b)
    ]
    trials.sort(key=lambda pair: abs(np.log(len(pair[0]) / len(pair[1]))))
    scored = [(folds.align_structures(a, b).score, a, b) for a, b in trials[:MOST_FOLD_TRIALS]]
    named: set[tuple[str, str]] = set()
    for score, a, b in sorted(scored, key=lambda entry: -entry[0]):
        if score >= folds.SAME_FOLD and named.isdisjoint({("a", a.name), ("b", b.name)}):
            named |= {("a", a.name), ("b", b.name)}
            yield LikeFold(a.name, b.name, score, f"{a.name}:{b.name}")

"""From two proteins to their paired residues, one pairing for each independent copy, and what is left over."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Ints
from ..base.errors import MeloError
from ..base.geometry import rmsd
from ..base.options import ChainMap, Options
from ..structure import Assembly, Chain, Protein
from .copies import (
    LARGE_INTERFACE,
    bound_contacts,
    components,
    contacts_between,
    is_shared_interface,
    label_order,
    merged_chains,
)
from .images import is_crystal, put_back
from .independent import independent_copies
from .matches import MIN_PAIRS, Match, PairedStructures, Pairing
from .mates import Mates, find_mates
from .methods import match_chains
from .sequences import align_conformers
from .unpaired import left_over, like_folds

LIKE_FRAMES = 3.0  # Å RMSD; within it, the chains of a series pair in the order that they have


def pair_proteins(
    a: Protein, b: Protein, options: Options, *, series: bool | str = False, mates: bool = False
) -> PairedStructures:
    """Pair the selected residues of two proteins.

    In a `series`, `b` is the reference, unless that is "a": chains that touch in it stay one complex in other frames
    of the same atoms, unless it is a crystal, and no assembly is built, so that residue indices hold.
    With `mates`, the crystal's symmetry may supply chains that one structure lacks.
    """
    paired = _paired(a, b, options, series)
    is_as_given = series or options.chain_map or options.context != "auto"
    if not is_as_given and a.selected.all() and b.selected.all():
        paired = _with_assembly(paired, options)
    if paired.unpaired and not (options.chain_map or series) and (found := find_mates(paired)):
        offered = replace(paired, notes=(found.offer, *paired.notes), has_mates=True)
        paired = _with_mates(paired, found, options) if mates else offered
    if paired.unpaired and not (options.chain_map or series):
        return replace(paired, like_folds=tuple(like_folds(paired)))
    return paired


def _paired(a: Protein, b: Protein, options: Options, series: bool | str) -> PairedStructures:
    matches, unplaced_a, unplaced_b = _matches(a, b, options, bool(series))
    a, b, notes = put_back(a, b, matches)
    if notes:
        matches, unplaced_a, unplaced_b = _matches(a, b, options, bool(series))
    if options.chain_map or len(matches) < 2:
        groups = [matches]
    else:
        side, reference = ("a", a) if series == "a" else ("b", b)
        are_frames = series and len(a.atoms) == len(b.atoms) and not is_crystal(reference)
        groups = independent_copies(a, b, matches, holds_together=side if are_frames else "")
    found = max(sum(map(len, group)) for group in groups)
    if found < MIN_PAIRS:
        raise MeloError(
            f"Too few residues of {a.name} and {b.name} pair up ({found}; at least {MIN_PAIRS} are needed); "
            "select longer stretches of the same or related chains."
        )
    groups = [sorted(group, key=lambda m: m.a.residues[0]) for group in groups if sum(map(len, group)) >= MIN_PAIRS]
    # The first copy leads, unless it is only a part of what the others hold.
    groups.sort(key=lambda group: (-len({m.a.index for m in group}), min(label_order(m.a) for m in group)))
    totals_a, left_a = left_over("a", a, groups, unplaced_a, bool(options.chain_map))
    totals_b, left_b = left_over("b", b, groups, unplaced_b, bool(options.chain_map))
    copies = []
    for group, total_a, total_b in zip(groups, totals_a, totals_b, strict=True):
        pairs = sum(map(len, group))
        copies.append(Pairing(tuple(group), pairs / total_a, pairs / total_b))
    return PairedStructures(a, b, tuple(copies), (*left_a, *left_b), notes=tuple(notes))


def _matches(a: Protein, b: Protein, options: Options, series: bool) -> tuple[list[Match], list[Ints], list[Ints]]:
    """All matches, and the fragments of each structure that could not be placed."""
    if options.chain_map:
        matches, unplaced_a, unplaced_b = [], [], []
        for chain_a, chain_b in _mapped(a, b, options.chain_map):
            found, in_a, in_b = match_chains(a, b, [chain_a], [chain_b], options.align, {})
            matches += found
            unplaced_a += in_a
            unplaced_b += in_b
        return matches, unplaced_a, unplaced_b
    if options.align != "structure" and (matches := _as_conformers(a, b, series)):
        return matches, [], []
    return match_chains(a, b, a.selected_chains, b.selected_chains, options.align, _chosen_partners(a, b))


def _chosen_partners(a: Protein, b: Protein) -> dict[str, str]:
    """Where as many chains were chosen of each structure: for each name in `b`, that of its intended partner."""
    names_a, names_b = _chosen_names(a), _chosen_names(b)
    if len(names_a) != len(names_b):
        return {}
    return dict(zip(names_b, names_a, strict=True))


def _chosen_names(protein: Protein) -> list[str]:
    """The chains that the user chose; none where all are selected. A viewer's selection has no order."""
    if protein.named_chains:
        selected = {chain.index for chain in protein.selected_chains}
        return [protein.chain_names[index] for index in protein.named_chains if index in selected]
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
    sequences = [chain.sequence for chain in chains_a]
    # Copies of one subunit may fit better in another order.
    if sequences != [chain.sequence for chain in chains_b] or len(set(sequences)) < len(sequences):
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


def _with_assembly(paired: PairedStructures, options: Options) -> PairedStructures:
    """Where one file holds a part of the other's complex, let its own assembly supply the rest."""
    for side, protein, other in (("b", paired.a, paired.b), ("a", paired.b, paired.a)):
        if not (protein.assemblies and _has_more(paired, side)):
            continue
        larger = [one for one in protein.assemblies if _size(protein, one) > _compared(paired)]
        best = paired
        for assembly in sorted(larger, key=lambda one: _size(protein, one)):
            try:
                built = protein.assembly(assembly.name)
            except MeloError:  # too large, or its copies coincide; the files are then scored as they are
                continue
            a, b = (built, other) if side == "b" else (other, built)
            found = _paired(a, b, options, series=False)
            is_more = _compared(found) > _compared(best) and len(found.copies[0].matches) > len(best.copies[0].matches)
            if is_more and _count_parts(found) <= _count_parts(paired):
                note = (
                    f"{protein.name} holds only a part of the complex in {other.name}, so assembly {assembly.name} "
                    "of its header was built and scored. Name its chains to score the file as it is."
                )
                best = replace(found, notes=(note, *found.notes))
            if not _has_more(best, side):
                break
        if best is not paired:
            both = _with_assembly(best, options)  # the other file may now be the one that holds a part
            return both if both is best else replace(both, notes=(best.notes[0], *both.notes))
    return paired


def _count_parts(paired: PairedStructures) -> int:
    """Into how many parts the first copy falls, if only the interfaces that both structures have hold it together."""
    contacts = contacts_between([[match] for match in paired.copies[0].matches])
    return len(components(is_shared_interface(*contacts)))


def _with_mates(paired: PairedStructures, mates: Mates, options: Options) -> PairedStructures:
    built = mates.built()
    found = _paired(*((built, paired.b) if mates.half is paired.a else (paired.a, built)), options, series=False)
    return replace(found, notes=(mates.note, *found.notes))


def _has_more(paired: PairedStructures, side: str) -> bool:
    """Whether the complex on this side has more copies of a chain than are compared as one."""
    if any(left.side == side and left.kind == "copy" for left in paired.unpaired):
        return True
    first, *others = ([chain.index for chain in getattr(each, f"chains_{side}")] for each in paired.copies)
    with_first = bound_contacts(getattr(paired, side))[first].sum(axis=0)
    return any(with_first[own].sum() >= LARGE_INTERFACE for own in others)


def _size(protein: Protein, assembly: Assembly) -> int:
    return sum(len(chain) * assembly.copies(protein.keys[chain.residues[0]].chain) for chain in protein.chains)


def _compared(paired: PairedStructures) -> int:
    return len(paired.copies[0].index_a)

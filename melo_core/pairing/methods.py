"""The order in which sequence, shape, geometry and fold are tried, under each value of the option `align`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..base.arrays import Ints
from ..structure import Chain, Protein
from . import folds, shapes
from .alignment import Aligner, Alignment
from .assignment import WIDE_MARGIN
from .candidates import SHORTEST_STRETCH
from .copies import merged_chains, sort_into_kinds
from .fit import fitting_pairs, without_unlike_domains
from .fragments import place_fragments
from .fusions import misplaced_partners
from .letters import SHORTEST_OVERLAP, lacks_sequence
from .matches import Match, is_pocket
from .sequences import align_regardless, align_sequences
from .stretches import Matcher

ROUNDING = 0.01  # Å; an RMSD that only rounding makes


def match_chains(
    a: Protein, b: Protein, chains_a: Sequence[Chain], chains_b: Sequence[Chain], align: str, intended: dict[str, str]
) -> tuple[list[Match], list[Ints], list[Ints]]:
    """All that belongs together, and the fragments of each structure that had no certain place.

    `intended` has, for the name of a chain of `b`, the partner that the user gave it.
    """
    matcher = Matcher(a, b, chains_a, chains_b, intended)
    has_several_chains = len(chains_a) + len(chains_b) > 2
    unplaced: tuple[list[Ints], list[Ints]] = ([], [])
    if align == "structure":
        if has_several_chains:
            matcher.pair_stretches(by_trusted_sequence, realign=_by_structure, whole_only=True)
            matcher.pair_stretches(_by_fold, whole_only=True)
    elif align == "sequence":
        matcher = _paired_by_sequence(matcher, align_sequences)
        unplaced = place_fragments(matcher.a, matcher.b)
    else:
        matcher = _paired_by_sequence(matcher, by_trusted_sequence)
        if any(map(lacks_sequence, matcher.a.free_stretches() + matcher.b.free_stretches())):
            matcher.pair_stretches(partial(_by_shape, matcher))
        unplaced = place_fragments(matcher.a, matcher.b)
        if has_several_chains and _may_pair_by_fold(matcher):
            matcher.pair_stretches(_by_like_domains, whole_only=True)
    if not len(matcher.a.paired):
        _pair_least_unlike(matcher, align)
    matches = matcher.matches()
    if fusion_partners := misplaced_partners(a, b, matches):
        for match in fusion_partners:
            matcher.a.partner[match.a.residues] = matcher.b.partner[match.b.residues] = -1
        matches = matcher.matches()
    return matches, *unplaced


def by_trusted_sequence(a: Chain, b: Chain) -> list[Alignment]:
    return [alignment for alignment in align_sequences(a, b) if alignment.is_trusted]


def _paired_by_sequence(matcher: Matcher, aligner: Aligner) -> Matcher:
    """Copies under one label may come in another order in each file: then try those chains cut at their breaks.

    No other chain is cut, since a part that lies in the place of another chain's has swapped, which is a change.
    """
    matcher.pair_stretches(aligner)
    a, b = matcher.a, matcher.b
    merged_a, merged_b = merged_chains(a.protein, a.chains), merged_chains(b.protein, b.chains)
    if not (merged_a and merged_b and matcher.found) or matcher.rmsd() <= ROUNDING:
        return matcher
    cut = Matcher(a.protein, b.protein, a.chains, b.chains, matcher.intended)
    for selection, chains in ((cut.a, merged_a), (cut.b, merged_b)):
        selection.starts_subunit[[start for chain in chains for start in _starts_after_breaks(chain)]] = True
    cut.pair_stretches(aligner)
    is_complete = cut.found and len(cut.a.free) <= len(a.free) + SHORTEST_STRETCH
    return cut if is_complete and cut.rmsd() < WIDE_MARGIN * matcher.rmsd() else matcher


def _starts_after_breaks(chain: Chain) -> Iterator[int]:
    """The residues at which another molecule could begin."""
    last = 0
    for row in (np.flatnonzero(np.diff(chain.sequence_position) > 1) + 1).tolist():
        if last + SHORTEST_OVERLAP <= row <= len(chain) - SHORTEST_OVERLAP:
            last = row
            yield int(chain.residues[row])


def _may_pair_by_fold(matcher: Matcher) -> bool:
    """Beside chains that pair by sequence, those of like fold are different subunits. A peptide does not count."""
    paired = len(matcher.a.paired)
    if not paired:
        return True
    longest_a, longest_b = max(matcher.a.chains, key=len), max(matcher.b.chains, key=len)
    return paired < SHORTEST_OVERLAP and folds.can_align_structures(longest_a, longest_b)


def _by_shape(matcher: Matcher, a: Chain, b: Chain) -> list[Alignment]:
    if not (lacks_sequence(a) or lacks_sequence(b)):
        return []
    return shapes.align_shapes(a, b, matcher.a.numbers[a.residues], matcher.b.numbers[b.residues])


def _by_structure(a: Chain, b: Chain) -> list[Alignment]:
    return [folds.align_structures(a, b, related=any(found.related for found in align_sequences(a, b)))]


def _by_fold(a: Chain, b: Chain) -> list[Alignment]:
    if not (folds.may_share_fold(a, b) or align_sequences(a, b)):
        return []
    return [found for found in _by_structure(a, b) if found.related or found.score >= folds.SAME_FOLD]


def _by_like_domains(a: Chain, b: Chain) -> list[Alignment]:
    return [without_unlike_domains(a, b, found) for found in _by_fold(a, b)]


def _pair_least_unlike(matcher: Matcher, align: str) -> None:
    """Where nothing corresponds, pair the two chains on which to say so."""
    chains_a, chains_b = ([kind[0] for kind in sort_into_kinds(own.chains)] for own in (matcher.a, matcher.b))
    found = {(a, b): _align_regardless(matcher, a, b, align) for a in chains_a for b in chains_b}
    a, b = max(found, key=lambda pair: (found[pair].method == "structure", found[pair].score * len(found[pair])))
    matcher.add(a, b, found[a, b])


def _align_regardless(matcher: Matcher, a: Chain, b: Chain, align: str) -> Alignment:
    if align == "structure":
        return _by_structure(a, b)[0]
    has_pocket = is_pocket(matcher.a.chains) or is_pocket(matcher.b.chains)
    if align == "sequence" or (min(len(a), len(b)) < folds.SHORTEST_CHAIN and not has_pocket):
        return align_regardless(a, b)
    if lacks_sequence(a) or lacks_sequence(b):
        by_number = shapes.align_numbers(matcher.a.numbers[a.residues], matcher.b.numbers[b.residues])
        if by_number:
            return by_number
    found = _by_structure(a, b)[0]
    if has_pocket:  # TM-align finds a place for any few fragments
        return found.only(fitting_pairs(a, b, found))
    return without_unlike_domains(a, b, found)

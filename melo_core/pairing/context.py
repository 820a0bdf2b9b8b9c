"""Which chains surround the compared ones when DSSP values are computed, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..geometry import superpose
from ..structure import Protein
from .chains import Assigner, same_proteins
from .matches import Match, Pairing


@dataclass(frozen=True)
class ChainOrder:
    """The chains that DSSP sees of each structure. Partners come in one order, so their offsets compare."""

    context: str  # "object" or "selection"
    a: tuple[int, ...]
    b: tuple[int, ...]


def order_chains(a: Protein, b: Protein, pairing: Pairing, context: str) -> ChainOrder:
    """Apply `context`; auto includes the other chains only where both objects hold the same ones."""
    partners = [(match.a.index, match.b.index) for match in _along_whole_chains(pairing)]
    if context == "object" or (context == "auto" and len(a.chains) == len(b.chains)):
        others = _other_partners(a, b, pairing)
        all_a, all_b = _sides(partners + others if _has_pieces(pairing) else sorted(partners + others))
        if context == "object" or len(all_a) == len(all_b) == len(a.chains):
            return ChainOrder("object", _among_the_rest(all_a, a), _among_the_rest(all_b, b))
    return ChainOrder("selection", *_sides(partners))


def _has_pieces(pairing: Pairing) -> bool:
    return len(pairing.chains_a) > len(pairing.chains_b)


def _along_whole_chains(pairing: Pairing) -> Sequence[Match]:
    """The chain pairs in the order of the structure whose chains are not cleaved."""
    if _has_pieces(pairing):
        return sorted(pairing.matches, key=lambda match: (match.b.index, match.rows_b[0]))
    return pairing.matches


def _other_partners(a: Protein, b: Protein, pairing: Pairing) -> list[tuple[int, int]]:
    """The chains outside the comparison that both objects hold."""
    others_a, others_b = (
        [chain for chain in protein.chains if all(chain.index != other.index for other in paired)]
        for protein, paired in ((a, pairing.chains_a), (b, pairing.chains_b))
    )
    kinds = same_proteins(others_a, others_b)
    if not kinds:
        return []
    if len(others_a) == len(others_b) == 1:
        return [(others_a[0].index, others_b[0].index)]
    fit = superpose(a.ca[pairing.index_a], b.ca[pairing.index_b])
    return [(pair.a.index, pair.b.index) for pair in Assigner(kinds).nearest(fit)]


def _sides(partners: list[tuple[int, int]]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    side_a, side_b = (tuple(dict.fromkeys(side)) for side in zip(*partners, strict=True))
    return side_a, side_b


def _among_the_rest(ordered: tuple[int, ...], protein: Protein) -> tuple[int, ...]:
    """All chains: those without a partner in their places, and the others in the given order."""
    upcoming = iter(ordered)
    return tuple(next(upcoming) if chain.index in ordered else chain.index for chain in protein.chains)


@dataclass(frozen=True, eq=False)
class Context:
    """The residues that DSSP sees of each structure. Partners come in one order, so their offsets compare."""

    name: str  # "object" or "selection"
    a: Ints
    b: Ints
    is_cut_out: bool = False  # both sides were cut down to the residues that they share


def choose_context(a: Protein, b: Protein, pairing: Pairing, context: str) -> Context:
    """Apply the option `context`."""
    order = order_chains(a, b, pairing, context)
    sides = (np.concatenate([p.chains[k].residues for k in chains]) for p, chains in ((a, order.a), (b, order.b)))
    return Context(order.context, *sides)

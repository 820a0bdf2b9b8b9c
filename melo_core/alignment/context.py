"""Which chains surround the compared ones when DSSP values are computed, and in which order."""

from dataclasses import dataclass

from ..geometry import superpose
from ..protein import Protein
from .assignment import Assigner
from .kinds import same_proteins
from .pairing import Pairing


@dataclass(frozen=True)
class ChainOrder:
    """The chains that DSSP sees of each structure. Partners come in one order, so their offsets compare."""

    context: str  # "object" or "selection"
    a: tuple[int, ...]
    b: tuple[int, ...]


def order_chains(a: Protein, b: Protein, pairing: Pairing, context: str) -> ChainOrder:
    """Apply `context`; auto includes the other chains only where both objects hold the same ones."""
    paired_a = tuple(chain.index for chain in pairing.chains_a)
    paired_b = tuple(chain.index for chain in pairing.chains_b)
    all_a, all_b = tuple(range(len(a.chains))), tuple(range(len(b.chains)))
    if context == "auto":
        partners = _partners_of_all(a, b, pairing)
        if partners is not None:
            return ChainOrder("object", all_a, partners)
    if context != "object":
        return ChainOrder("selection", paired_a, paired_b)
    in_partner_order = iter(paired_b)
    return ChainOrder("object", all_a, tuple(next(in_partner_order) if i in paired_b else i for i in all_b))


def _partners_of_all(a: Protein, b: Protein, pairing: Pairing) -> tuple[int, ...] | None:
    """The partner of every chain of `a`; None unless both objects hold the same set of chains."""
    partner = {match.a.index: match.b.index for match in pairing.matches}
    others_a = [chain for chain in a.chains if chain.index not in partner]
    others_b = [chain for chain in b.chains if chain.index not in partner.values()]
    if len(a.chains) != len(b.chains) or len(others_a) != len(others_b):
        return None
    if others_a and (kinds := same_proteins(others_a, others_b)):
        fit = superpose(a.ca[pairing.index_a], b.ca[pairing.index_b])
        partner |= {pair.a.index: pair.b.index for pair in Assigner(kinds).nearest(fit)}
    if len(set(partner.values())) < len(b.chains):
        return None
    return tuple(partner[chain.index] for chain in a.chains)

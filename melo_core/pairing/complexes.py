"""From two proteins to their paired residues, one pairing for each independent copy."""

from collections.abc import Iterable, Sequence

from ..errors import MeloError
from ..options import ChainMap, Options
from ..structure import Chain, Protein
from . import matches as new
from .chains import Assigner, ChainPair, Correspondence, add_pieces, by_sequence, by_structure, sort_into_kinds
from .copies import independent_copies, rejoined
from .matches import MIN_PAIRS, PairedStructures, Pairing, Unpaired
from .residues import Match, pair_residues


def pair_proteins(a: Protein, b: Protein, options: Options, *old: ChainMap, series: bool = False) -> PairedStructures:
    """Pair the selected residues. In a `series`, `b` is the reference."""
    if old:
        return _copies(a, b, options, *old)  # type: ignore
    copies = _copies(a, b, options.align, options.chain_map)
    unpaired = [
        Unpaired(side, "subunit", chain.name, chain.residues)
        for side, protein in (("a", a), ("b", b))
        for chain in protein.selected_chains
        if all(chain.index != getattr(m, side).index for copy in copies for m in copy.matches)
    ]
    return PairedStructures(a, b, tuple(copies), tuple(unpaired))


def _copies(a: Protein, b: Protein, align: str, chain_map: ChainMap) -> list[Pairing]:
    """Pair the selected residues. The first pairing is the headline; any others are independent copies."""
    chains_a, chains_b = a.selected_chains, b.selected_chains
    if chain_map:
        groups = [_mapped(a, b, chain_map, align)]
    elif len(chains_a) == len(chains_b) == 1:
        groups = [[pair_residues(chains_a[0], chains_b[0], align)]]
    else:
        groups = _automatic(chains_a, chains_b, align)
    groups = [sorted((match for match in group if len(match)), key=_position_in_a) for group in groups]
    found = max((sum(map(len, group)) for group in groups), default=0)
    if found < MIN_PAIRS:
        raise MeloError(
            f"Too few residues of {a.name} and {b.name} pair up ({found}; at least {MIN_PAIRS} are needed); "
            "select longer stretches of the same or related chains."
        )
    usable = [group for group in groups if sum(map(len, group)) >= MIN_PAIRS]
    # The first copy leads, unless it is only a part of what the others hold.
    usable.sort(key=lambda group: (-len(group), group[0].a.index))
    return [
        Pairing(tuple(new.Match(m.a, m.b, m.rows_a, m.rows_b, m.method, m.related) for m in group)) for group in usable
    ]


def _position_in_a(match: Match) -> tuple[int, int]:
    return match.a.index, int(match.rows_a[0])


def _mapped(a: Protein, b: Protein, chain_map: ChainMap, align: str) -> list[Match]:
    firsts, seconds = zip(*chain_map, strict=True)
    pairs = zip(_named_chains(a, firsts), _named_chains(b, seconds), strict=True)
    return [pair_residues(first, second, align) for first, second in pairs]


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


def _automatic(chains_a: Sequence[Chain], chains_b: Sequence[Chain], align: str) -> list[list[Match]]:
    kinds = by_sequence(chains_a, chains_b)
    if align != "sequence":
        kinds += by_structure(
            _without(chains_a, (chain for kind in kinds for chain in kind.chains_a)),
            _without(chains_b, (chain for kind in kinds for chain in kind.chains_b)),
        )
    if not kinds:
        return [[_least_unlike(chains_a, chains_b, align)]]
    groups = _complexes(kinds, align)
    if align != "structure":
        paired = [match for group in groups for match in group]
        add_pieces(groups, _without(chains_a, (m.a for m in paired)), _without(chains_b, (m.b for m in paired)))
        if len(groups) > 1 and sum(map(len, groups)) > len(paired):
            return rejoined(groups)
    return groups


def _without(chains: Sequence[Chain], used: Iterable[Chain]) -> list[Chain]:
    taken = set(used)
    return [chain for chain in chains if chain not in taken]


def _least_unlike(chains_a: Sequence[Chain], chains_b: Sequence[Chain], align: str) -> Match:
    """Where nothing corresponds, the one chain pair on which to say so."""
    matches = [pair_residues(a[0], b[0], align) for a in sort_into_kinds(chains_a) for b in sort_into_kinds(chains_b)]
    return max(matches, key=lambda match: match.score * len(match))


def _complexes(kinds: list[Correspondence], align: str) -> list[list[Match]]:
    """Settle one complex at a time, since a superposition on one copy says nothing about the others."""
    matches: dict[tuple[Chain, Chain], Match] = {}

    def match_of(pair: ChainPair) -> Match:
        if (pair.a, pair.b) not in matches:
            matches[pair.a, pair.b] = pair_residues(pair.a, pair.b, align)
        return matches[pair.a, pair.b]

    assigner = Assigner(kinds)
    settled: list[ChainPair] = []
    while pairs := assigner.best(taken=settled):
        anchors_group = independent_copies([match_of(pair) for pair in pairs], [pair.kind for pair in pairs])[0]
        settled += [pairs[index] for index in anchors_group]
    groups = independent_copies([match_of(pair) for pair in settled], [pair.kind for pair in settled])
    return [[match_of(settled[index]) for index in group] for group in groups]

"""Which residues surround the compared ones when DSSP values are computed, and in which order.

VSS holds surface areas and the offsets of hydrogen bonds along the list of residues. So it compares like with
like only if both structures are described from the same residues, in one order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Ints
from ..structure import Chain, Protein
from .copies import chain_contacts, label_order, sharing_chains
from .evidence import LONGEST_LOOP, UNKNOWN, codes
from .matches import Match, Pairing
from .sequences import known_letters
from .stretches import Matcher

CUT_OUT = 0.15  # of the compared chains; missing loops and frayed ends seldom make up more
MOST_CHAINS = 24  # of a larger object, only the chains that touch the compared ones are context


@dataclass(frozen=True, eq=False)
class Context:
    """The residues that DSSP sees of each structure. Partners come in one order, so their offsets compare."""

    name: str  # "object" or "selection"
    a: Ints
    b: Ints
    is_cut_out: bool = False  # both sides were cut down to the residues that they share
    # Rows of each `Protein.heavy` that cover no surface, since the other structure was cut or built without them.
    left_out: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())


def choose_context(a: Protein, b: Protein, pairing: Pairing, context: str) -> Context:
    """Apply the option `context`. Auto leaves out what only one structure holds: chains, domains, or most of it.

    In a cut-out, and in stretches without a sequence, that goes for atoms too.
    """
    found = _residues(a, b, pairing, context)
    is_partial = context == "auto" and (found.is_cut_out or _has_unknown(pairing.matches))
    return _with_shared_atoms(a, b, pairing, found) if is_partial else found


def _has_unknown(matches: Sequence[Match]) -> bool:
    return any(UNKNOWN * 3 in known_letters(part.sequence) for match in matches for part in (match.a, match.b))


def _with_shared_atoms(a: Protein, b: Protein, pairing: Pairing, context: Context) -> Context:
    index_a, index_b = pairing.index_a, pairing.index_b
    is_whole = a.has_backbone[index_a] & b.has_backbone[index_b]
    if not is_whole.any():  # there is no VSS, and each side keeps its own secondary structure
        return context
    letters_a, letters_b = (
        codes("".join(known_letters(chain.sequence) for chain in side.chains))[index]
        for side, index in ((a, index_a), (b, index_b))
    )
    is_alike = (letters_a == ord(UNKNOWN)) | (letters_b == ord(UNKNOWN)) | (letters_a == letters_b) & context.is_cut_out
    atoms_a, atoms_b = _atoms_by_name(a, index_a[is_alike]), _atoms_by_name(b, index_b[is_alike])
    only_a, only_b = (
        tuple(row for key, row in own.items() if key not in other)
        for own, other in ((atoms_a, atoms_b), (atoms_b, atoms_a))
    )
    in_a, in_b = (
        own[~np.isin(own, index[is_alike & ~is_whole])] for own, index in ((context.a, index_a), (context.b, index_b))
    )
    return replace(context, a=in_a, b=in_b, left_out=(only_a, only_b))


def _atoms_by_name(protein: Protein, residues: Ints) -> dict[tuple[int, str], int]:
    """The rows of `protein.heavy` in these residues, by the position of the residue among them and the atom's name."""
    position = np.full(len(protein), -1)
    position[residues] = np.arange(len(residues))
    rows = np.flatnonzero((owner := position[protein.heavy.residue]) >= 0)
    keys = zip(owner[rows].tolist(), protein.heavy.name[rows].tolist(), strict=True)
    return dict(zip(keys, rows.tolist(), strict=True))


def _residues(a: Protein, b: Protein, pairing: Pairing, context: str) -> Context:
    if len(pairing.matches) == 1 and len(pairing.index_a) == len(a) == len(b):
        return Context("selection" if context == "selection" else "object", pairing.index_a, pairing.index_b)
    groups = [_on_whole_chains(a, b, group) for group in sharing_chains(pairing.matches)]
    matches = [match for group, _ in groups for match in group]
    if context == "auto" and _is_cut_out([match for group, is_absent in groups if is_absent for match in group]):
        shared = Pairing(tuple(_in_order(matches)))
        return Context("selection", shared.index_a, shared.index_b, is_cut_out=True)
    if context != "selection":
        others_a, others_b = _others(a, pairing.chains_a, context), _others(b, pairing.chains_b, context)
        if context == "object" or (len(a.chains) == len(b.chains) and len(others_a) == len(others_b)):
            partners = Matcher(a, b, others_a, others_b).pair_beside(matches) if others_a and others_b else []
            rest_a, rest_b = _without(others_a, [m.a for m in partners]), _without(others_b, [m.b for m in partners])
            if context == "object" or not (rest_a or rest_b or _is_cut_out(partners)):
                ordered = _in_order(matches + partners)
                return Context("object", _among([m.a for m in ordered], rest_a), _among([m.b for m in ordered], rest_b))
    ordered = _in_order(matches)
    return Context("selection", _among([m.a for m in ordered], []), _among([m.b for m in ordered], []))


def _on_whole_chains(a: Protein, b: Protein, matches: list[Match]) -> tuple[list[Match], bool]:
    """The matches with the unselected residues of their chains, so that a selection exposes no false surface.

    Also whether what they leave unpaired is really absent from the other structure. It is not where the
    selections are different parts of whole chains, such as two domains of one fold.
    """
    selected = Pairing(tuple(matches))
    whole_a, whole_b = [a.chains[c.index] for c in selected.chains_a], [b.chains[c.index] for c in selected.chains_b]
    parts = zip(selected.chains_a + selected.chains_b, whole_a + whole_b, strict=True)
    is_whole = [len(part) == len(chain) for part, chain in parts]
    if all(is_whole):
        is_distant = any(match.method == "structure" and not _has_unknown([match]) for match in matches)
        return matches, not is_distant  # distant folds always lack much
    matcher, index_a, index_b = Matcher(a, b, whole_a, whole_b), selected.index_a, selected.index_b
    matcher.pair_beside([])
    in_b, in_a = matcher.a.partner, matcher.b.partner
    agrees = np.mean(in_b[index_a] == index_b) >= 0.9
    in_b[np.isin(in_b, index_b) | ~agrees] = in_a[np.isin(in_a, index_a) | ~agrees] = -1
    in_b[index_a], in_a[index_b] = index_b, index_a
    return matcher.matches(), bool(agrees or any(is_whole))


def _is_cut_out(matches: Sequence[Match]) -> bool:
    """Whether one structure lacks a domain or a good share of the other, or is a partial model with UNK in it."""
    share = 0 if _has_unknown(matches) else CUT_OUT
    for side in ([(m.a, m.rows_a) for m in matches], [(m.b, m.rows_b) for m in matches]):
        lacking = [np.diff(rows, prepend=-1, append=len(part)) - 1 for part, rows in side if len(rows) < len(part)]
        missing = np.concatenate([[0], *lacking])
        if missing.max() > LONGEST_LOOP or missing.sum() > share * sum(len(part) for part, _ in side):
            return True
    return False


def _others(protein: Protein, compared: Sequence[Chain], context: str) -> list[Chain]:
    """The chains outside the comparison. Many separate copies must not each describe all the others."""
    if context == "auto" and len(protein.chains) > MOST_CHAINS:
        touching = chain_contacts(protein)[[chain.index for chain in compared]].any(axis=0)
        return _without([protein.chains[index] for index in np.flatnonzero(touching)], compared)
    return _without(protein.chains, compared)


def _without(chains: Sequence[Chain], used: Sequence[Chain]) -> list[Chain]:
    indices = {chain.index for chain in used}
    return [chain for chain in chains if chain.index not in indices]


def _in_order(matches: list[Match]) -> list[Match]:
    """By the labels of the structure that has fewer chains, whose chains then stay in one piece."""
    has_pieces = len({match.a.index for match in matches}) > len({match.b.index for match in matches})
    return sorted(matches, key=lambda match: label_order(match.b if has_pieces else match.a))


def _among(ordered: list[Chain], rest: list[Chain]) -> Ints:
    """The residues of all: the `rest` where their labels put them, and the others in the given order."""
    upcoming = iter(ordered)
    everything = sorted(ordered + rest, key=label_order)
    return np.concatenate([(chain if chain in rest else next(upcoming)).residues for chain in everything])

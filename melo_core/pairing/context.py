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
from .letters import LONGEST_LOOP, UNKNOWN, codes, known_letters
from .matches import Match, Pairing
from .methods import by_trusted_sequence
from .sequences import align_conformers
from .stretches import Matcher

MUCH = 0.15  # of the compared chains; missing loops and frayed ends seldom make up more
AGREEING = 0.9  # of the selected pairs, for the whole chains to pair as the selections do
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

    Where both are cut down so, and in stretches without a sequence, that goes for atoms too.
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
    letters_a, letters_b = _letters(a)[index_a], _letters(b)[index_b]
    is_trimmed = (letters_a == ord(UNKNOWN)) | (letters_b == ord(UNKNOWN))
    if context.is_cut_out:
        is_trimmed |= letters_a == letters_b
    atoms_a, atoms_b = _atoms_by_name(a, index_a[is_trimmed]), _atoms_by_name(b, index_b[is_trimmed])
    only_a = tuple(row for key, row in atoms_a.items() if key not in atoms_b)
    only_b = tuple(row for key, row in atoms_b.items() if key not in atoms_a)
    is_dropped = is_trimmed & ~is_whole
    in_a, in_b = (
        context.a[~np.isin(context.a, index_a[is_dropped])],
        context.b[~np.isin(context.b, index_b[is_dropped])],
    )
    return replace(context, a=in_a, b=in_b, left_out=(only_a, only_b))


def _letters(protein: Protein) -> Ints:
    return codes("".join(known_letters(chain.sequence) for chain in protein.chains))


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
    matches, with_absences = [], []
    for group in sharing_chains(pairing.matches):
        on_whole_chains, is_rest_absent = _on_whole_chains(a, b, group)
        matches += on_whole_chains
        if is_rest_absent:
            with_absences += on_whole_chains
    if context == "auto" and _lacks_much(with_absences):
        shared = Pairing(tuple(_in_order(matches)))
        return Context("selection", shared.index_a, shared.index_b, is_cut_out=True)
    if context != "selection" and (found := _with_other_chains(a, b, pairing, matches, context)):
        return found
    return _context("selection", matches, [], [])


def _with_other_chains(a: Protein, b: Protein, pairing: Pairing, matches: list[Match], context: str) -> Context | None:
    """The context "object". Auto takes it only where both structures hold the same other chains."""
    others_a, others_b = _others(a, pairing.chains_a, context), _others(b, pairing.chains_b, context)
    if context == "auto" and (len(a.chains) != len(b.chains) or len(others_a) != len(others_b)):
        return None
    partners = []
    if len(others_a) == len(others_b) == 1 and (found := align_conformers(others_a[0], others_b[0])):
        partners = [Match(others_a[0], others_b[0], found.rows_a, found.rows_b, found.method, found.related)]
    elif others_a and others_b:
        matcher = Matcher(a, b, others_a, others_b, {})
        matcher.found += matches
        matcher.pair_stretches(by_trusted_sequence)
        partners = matcher.matches()
    rest_a = _without(others_a, [match.a for match in partners])
    rest_b = _without(others_b, [match.b for match in partners])
    if context == "auto" and (rest_a or rest_b or _lacks_much(partners)):
        return None
    return _context("object", matches + partners, rest_a, rest_b)


def _context(name: str, matches: list[Match], rest_a: list[Chain], rest_b: list[Chain]) -> Context:
    ordered = _in_order(matches)
    return Context(name, _among([match.a for match in ordered], rest_a), _among([match.b for match in ordered], rest_b))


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
    matcher, index_a, index_b = Matcher(a, b, whole_a, whole_b, {}), selected.index_a, selected.index_b
    matcher.pair_stretches(by_trusted_sequence)
    partner = matcher.a.partner.copy()
    agrees = np.mean(partner[index_a] == index_b) >= AGREEING
    if not agrees:
        partner[:] = -1
    partner[np.isin(partner, index_b)] = -1
    partner[index_a] = index_b
    matcher.a.replace_pairs(matcher.b, partner)
    return matcher.matches(), bool(agrees or any(is_whole))


def _lacks_much(matches: Sequence[Match]) -> bool:
    """Whether one structure lacks a domain or a good share of the other, or is a partial model with UNK in it."""
    share = 0 if _has_unknown(matches) else MUCH
    sides = [(m.a, m.rows_a) for m in matches], [(m.b, m.rows_b) for m in matches]
    return any(leaves_much(parts, share) for parts in sides)


def leaves_much(parts: Sequence[tuple[Chain, Ints]], share: float = MUCH) -> bool:
    """Whether these paired rows of some chains leave out more than a loop, or more than this share of them."""
    missing = sum(len(part) - len(rows) for part, rows in parts)
    if missing > share * sum(len(part) for part, _ in parts):
        return True
    gaps = (np.diff(rows, prepend=-1, append=len(part)) - 1 for part, rows in parts)
    return missing > LONGEST_LOOP and any(each.max() > LONGEST_LOOP for each in gaps)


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
    """By the labels of the structure that has fewer chains, whose chains then stay whole."""
    a_has_more = len({match.a.index for match in matches}) > len({match.b.index for match in matches})
    return sorted(matches, key=lambda match: label_order(match.b if a_has_more else match.a))


def _among(ordered: list[Chain], rest: list[Chain]) -> Ints:
    """The residues of all: the `rest` where their labels put them, and the others in the given order."""
    upcoming = iter(ordered)
    everything = sorted(ordered + rest, key=label_order)
    return np.concatenate([(chain if chain in rest else next(upcoming)).residues for chain in everything])

"""Joins residues into peptide chains, and names the chains."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..base.geometry import distances
from .names import parent_letter, words
from .residues import ResidueKey

PEPTIDE_BOND_LIMIT = 2.5  # Å from C to N; DSSP's limit for a chain break
STRICT_BOND_LIMIT = 2.0  # Å, for a bond that the order of the file does not vouch for
CA_STEP_LIMIT = 4.3  # Å between successive Cα atoms, used where C or N is missing
CA_STEP = 3.8  # Å; the farthest that one residue reaches
ROUGH_STEP_LIMIT = 5.5  # Å; successive Cα atoms of a poor model, still not a free amino acid
ROUGH_BOND_LIMIT = 3.0  # Å from C to N, likewise
STEP_SPREAD = 0.1  # Å; most steps of a refined model are this close to CA_STEP
CUT_OUT_FRAGMENTS, CUT_OUT_LENGTH = 4, 8  # a pocket has at least so many fragments, of at most this mean length
ROUGH_SHARE = 0.1  # of a chain's bonds; no structure has that many missing loops
LONGEST_LINKER = 60  # unresolved residues between two repeats of one chain
REPEAT_WORDS, REPEAT_SHARE = 10, 0.8  # a fragment with as many words, and that share of them known, is a repeat
BLANK_CHAIN = "_"


@dataclass
class ChainBuilder:
    """One chain, as its unbroken fragments of residue indices."""

    label: str
    fragments: list[list[int]] = field(default_factory=list)
    segments: set[str] = field(default_factory=set)
    numbers: set[tuple[int, str]] = field(default_factory=set)
    words: set[str] = field(default_factory=set)

    @property
    def last(self) -> int:
        return self.fragments[-1][-1]

    @property
    def residues(self) -> list[int]:
        return [residue for fragment in self.fragments for residue in fragment]


def are_bonded(
    before: Floats, after: Floats, bond_limit: float = PEPTIDE_BOND_LIMIT, step_limit: float = CA_STEP_LIMIT
) -> Bools:
    """Whether a peptide bond joins each pair of (n, 4, 3) backbones."""
    bond = distances(before[:, 2], after[:, 0])
    return np.where(np.isnan(bond), distances(before[:, 1], after[:, 1]) <= step_limit, bond <= bond_limit)


@dataclass(frozen=True, eq=False)
class Residues:
    """What decides on chains, for every residue with a CA atom, in file order."""

    keys: list[ResidueKey]
    letters: list[str | None]  # None for a name that is not known as an amino acid
    backbone: Floats  # (residues, 4, 3)
    label: Strings  # of the chain
    model: Ints  # of an assembly
    has_oxt: Bools
    before_ter: Bools  # a TER record follows


def build_chains(residues: Residues) -> list[ChainBuilder]:
    """The protein chains, in file order. Ions named CA and free amino acids are in none of them."""
    keys, backbone = residues.keys, residues.backbone
    bonded = are_bonded(backbone[:-1], backbone[1:])
    is_linked = (np.append(False, bonded) & np.append(bonded, False))[: len(keys)]
    is_named = np.array(list(map(bool, residues.letters)), dtype=bool)
    is_placed = np.isfinite(backbone[:, :3, 0])
    members = np.flatnonzero(is_placed[:, 1] & (is_named | is_linked | is_placed.all(axis=1)))
    by_label: dict[tuple[int, str], list[int]] = defaultdict(list)
    for span in runs(residues.model[members], residues.label[members]):
        first = members[span.start]
        by_label[int(residues.model[first]), keys[first].chain] += members[span.start : span.stop].tolist()

    fragments_by_label = [_fragments(indices, keys, backbone) for indices in by_label.values()]
    is_pocket = _is_cut_out([fragment for fragments in fragments_by_label for fragment in fragments], residues)
    chains: list[ChainBuilder] = []
    for (_, label), fragments in zip(by_label, fragments_by_label, strict=True):
        kept = _without_ligands(fragments, residues, is_pocket or _is_cut_out(fragments, residues))
        chains += _molecules(label, kept, residues)
    return sorted(chains, key=lambda chain: min(map(min, chain.fragments)))


def _fragments(indices: list[int], keys: list[ResidueKey], backbone: Floats) -> list[list[int]]:
    """The unbroken runs among the residues of one chain label."""
    fragments = _bonded_runs(np.array(indices), backbone)
    if len(fragments) == 1:
        return fragments
    return _rejoined(_bonded_runs(_insertions_in_order(indices, keys, backbone), backbone), keys, backbone)


def _is_cut_out(fragments: list[list[int]], residues: Residues) -> bool:
    """Whether these are the short fragments of a pocket. A free amino acid, which has an OXT, is none."""
    lengths = [len(run) for run in fragments if residues.letters[run[-1]] and not residues.has_oxt[run[0]]]
    return len(lengths) >= CUT_OUT_FRAGMENTS and sum(lengths) <= CUT_OUT_LENGTH * len(lengths)


def _insertions_in_order(indices: list[int], keys: list[ResidueKey], backbone: Floats) -> Ints:
    """Sorting by insertion code reverses IMGT's 112B 112A 112, and a Cα trace is bonded either way round."""
    order = np.array(indices)
    if not any(keys[index].insertion for index in indices):
        return order
    for span in runs(np.array([keys[index].number for index in indices])):
        if len(span) == 1:
            continue
        turned = order.copy()
        turned[span] = order[span][::-1]
        with_neighbours = slice(max(span.start - 1, 0), span.stop + 1)
        if _bond_count(backbone[turned[with_neighbours]]) > _bond_count(backbone[order[with_neighbours]]):
            order = turned
    return order


def _bond_count(backbone: Floats) -> int:
    return int(are_bonded(backbone[:-1], backbone[1:]).sum())


def _bonded_runs(residues: Ints, backbone: Floats) -> list[list[int]]:
    breaks = np.flatnonzero(~are_bonded(backbone[residues[:-1]], backbone[residues[1:]])) + 1
    return [run.tolist() for run in np.split(residues, breaks)]


def _followers(fragments: list[list[int]], keys: list[ResidueKey], backbone: Floats) -> dict[int, int]:
    """For each fragment, the one that is bonded to its end. Without N and C, the numbering must agree too."""
    from scipy.spatial import cKDTree

    heads, tails = (backbone[[fragment[end] for fragment in fragments]] for end in (0, -1))
    with_head, with_tail = (np.flatnonzero(np.isfinite(ends[:, 1, 0])) for ends in (heads, tails))
    near = cKDTree(heads[with_head, 1]).query_ball_point(tails[with_tail, 1], CA_STEP_LIMIT)
    follower = {}
    for before, candidates in zip(with_tail.tolist(), near, strict=True):
        for after in with_head[candidates].tolist():
            bond = distances(tails[before, 2], heads[after, 0])
            is_next = keys[fragments[after][0]].number == keys[fragments[before][-1]].number + 1
            if after != before and (is_next if np.isnan(bond) else bond < STRICT_BOND_LIMIT):
                follower[before] = after
    return follower


def _rejoined(fragments: list[list[int]], keys: list[ResidueKey], backbone: Floats) -> list[list[int]]:
    """Join fragments that are bonded but not adjacent in the file, such as an MSE listed with the ligands."""
    follower = _followers(fragments, keys, backbone)
    followers = set(follower.values())
    waiting = dict(enumerate(fragments))
    joined = []
    # Fragments that follow another come last, so that only a cyclic peptide starts at one of them.
    for start in sorted(waiting, key=lambda index: index in followers):
        chain, index = [], start
        while index in waiting:
            chain += waiting.pop(index)
            index = follower.get(index, -1)
        if chain:
            joined.append(chain)
    return sorted(joined, key=min)


def _without_ligands(fragments: list[list[int]], residues: Residues, is_cut_out: bool) -> list[list[int]]:
    """Keep a lone amino acid only where it has a place in the chain, or the chain is a cut-out of such fragments."""
    keys, backbone = residues.keys, residues.backbone

    def belongs(position: int) -> bool:
        residue = fragments[position][0]
        if not parent_letter(keys[residue].name):
            return False
        if is_cut_out and not residues.has_oxt[residue]:
            return True
        before = [fragments[position - 1][-1]] if position else []
        after = [fragments[position + 1][0]] if position + 1 < len(fragments) else []
        stretch = backbone[[*before, residue, *after]]
        if are_bonded(stretch[:-1], stretch[1:], ROUGH_BOND_LIMIT, ROUGH_STEP_LIMIT).any():
            return True
        return (
            bool(before and after)
            and position < last_peptide
            and (keys[before[0]].number < keys[residue].number < keys[after[0]].number)
        )

    last_peptide = max((position for position, run in enumerate(fragments) if len(run) > 1), default=-1)
    return [fragment for position, fragment in enumerate(fragments) if len(fragment) > 1 or belongs(position)]


def _molecules(label: str, fragments: list[list[int]], residues: Residues) -> list[ChainBuilder]:
    """Split the fragments of one chain label into molecules."""
    keys, ca = residues.keys, residues.backbone[:, 1]
    if len(fragments) == 1:
        return [ChainBuilder(label, fragments, {keys[residue].segment for residue in fragments[0]})]
    chains: list[ChainBuilder] = []
    for fragment in fragments:
        segments = {keys[residue].segment for residue in fragment}
        numbers = {(keys[residue].number, keys[residue].insertion) for residue in fragment}
        same_segment = [chain for chain in chains if chain.segments & segments]
        chain = (same_segment or chains or [ChainBuilder(label)])[-1]
        if fragment[-1] - fragment[0] > 1.25 * len(fragment):  # copies listed residue by residue
            free = [other for other in same_segment if numbers.isdisjoint(other.numbers)]
            chain = min(free, key=lambda other: distances(ca[other.last], ca[fragment[0]]).item(), default=chain)
        starts_molecule = not chains or not numbers.isdisjoint(chain.numbers)
        sequence = words("".join([residues.letters[residue] or "X" for residue in fragment]))
        if not starts_molecule:
            step = keys[fragment[0]].number - keys[chain.last].number
            has_linker = 1 < step <= LONGEST_LINKER and distances(ca[chain.last], ca[fragment[0]]) <= CA_STEP * step
            repeats = len(sequence) >= REPEAT_WORDS and len(sequence & chain.words) >= REPEAT_SHARE * len(sequence)
            other_segment = not same_segment and "" not in segments | chain.segments
            is_terminus = residues.has_oxt[chain.last] or residues.before_ter[chain.last]
            is_unlabelled_end = not label and (other_segment or (is_terminus and step == 1))
            starts_molecule = is_unlabelled_end or (repeats and not has_linker)
        if starts_molecule:
            chain = ChainBuilder(label)
            chains.append(chain)
        chain.fragments.append(fragment)
        chain.segments |= segments
        chain.numbers |= numbers
        chain.words |= sequence
    for chain in chains:
        if len(chain.segments) > 1:  # viewers save atoms sorted by segment, which shuffles such a chain
            chain.fragments.sort(key=lambda fragment: keys[fragment[0]].number)
    return chains


def chain_names(chains: list[ChainBuilder]) -> tuple[str, ...]:
    """The author's chain labels; chains that share one are told apart by segment ID, or else counted."""
    segments = defaultdict(set)
    for chain in chains:
        segments[chain.label].add(max(chain.segments))
    seen: Counter[str] = Counter()
    names = []
    for chain in chains:
        segment = max(chain.segments)
        is_label_asym_id = chain.label and re.fullmatch("[A-Z]{1,2}", segment)
        by_segment = len(segments[chain.label]) > 1 and not is_label_asym_id
        name = ".".join(filter(None, [chain.label, segment if by_segment else ""])) or BLANK_CHAIN
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return tuple(names)


def sequence_positions(number: Ints, ca: Floats, bonded: Bools) -> Ints:
    """Positions of one chain's residues in its full sequence, with room for the unresolved ones.

    `bonded[i]` says whether residue i follows residue i - 1. At a break the numbering tells how many
    residues are missing, unless the distance proves that there are more. In a rough model only a long one does.
    """
    steps = np.where(bonded[1:], 1, np.maximum(np.diff(number), 1))
    apart = distances(ca[1:], ca[:-1])
    has_many_breaks = np.sum(~bonded[1:] & (steps == 1)) > max(ROUGH_SHARE * len(steps), 3)
    # A renumbered pocket has as many, but its bonded steps are exact.
    is_exact = np.abs(apart[apart < ROUGH_STEP_LIMIT] - CA_STEP) < STEP_SPREAD
    is_rough = has_many_breaks and 2 * is_exact.sum() <= len(is_exact)
    needed = np.maximum(np.ceil(apart / CA_STEP_LIMIT - 0.3).astype(int), 2)
    is_proven = ~bonded[1:] & (apart > (2 * CA_STEP if is_rough else 0))
    return np.concatenate([[0], np.cumsum(np.where(is_proven, np.maximum(steps, needed), steps))])

"""Threads residues into peptide chains, and names the chains."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints
from ..geometry import distances
from .atoms import ResidueKey
from .names import parent_letter, words

PEPTIDE_BOND_LIMIT = 2.5  # Å from C to N; DSSP's limit for a chain break
STRICT_BOND_LIMIT = 2.0  # Å, for a bond that the order of the file does not vouch for
CA_STEP_LIMIT = 4.3  # Å between successive Cα atoms, used where C or N is missing
CA_STEP = 3.8  # Å; the farthest that one residue reaches
ROUGH_STEP_LIMIT = 5.5  # Å; successive Cα atoms of a poor model, still not a free amino acid
ROUGH_BOND_LIMIT = 3.0  # Å from C to N, likewise
SKIP_STEP = 4.9  # Å; Cα atoms with one residue between them are never closer
ROUGH_SHARE = 0.1  # of a chain's bonds; no structure has that many missing loops
LONGEST_LINKER = 60  # unresolved residues between two repeats of one chain
REPEAT_WORDS, REPEAT_SHARE = 10, 0.8  # a fragment with as many words, and that share of them known, is a repeat
BLANK_CHAIN = "_"


@dataclass
class Thread:
    """One chain, as its unbroken fragments of residue indices."""

    label: str
    fragments: list[list[int]] = field(default_factory=list)
    segments: set[str] = field(default_factory=set)
    numbers: set[tuple[int, str]] = field(default_factory=set)
    words: set[str] = field(default_factory=set)

    @property
    def residues(self) -> list[int]:
        return [residue for fragment in self.fragments for residue in fragment]


def are_bonded(
    before: Floats, after: Floats, bond_limit: float = PEPTIDE_BOND_LIMIT, step_limit: float = CA_STEP_LIMIT
) -> Bools:
    """Whether a peptide bond joins each pair of (n, 4, 3) backbones."""
    bond = distances(before[:, 2], after[:, 0])
    return np.where(np.isnan(bond), distances(before[:, 1], after[:, 1]) <= step_limit, bond <= bond_limit)


def thread_chains(keys: list[ResidueKey], backbone: Floats, has_oxt: Bools) -> list[Thread]:
    """The protein chains, in file order. Ions named CA and free amino acids are in none of them."""
    has_backbone = np.isfinite(backbone[:, :3, 0].sum(axis=1))
    bonded = are_bonded(backbone[:-1], backbone[1:])
    is_linked = np.append(False, bonded) & np.append(bonded, False)
    by_label = defaultdict(list)
    for index, (key, fits) in enumerate(zip(keys, (has_backbone | is_linked)[: len(keys)].tolist(), strict=True)):
        if fits or parent_letter(key.name):
            by_label[key.chain].append(index)

    threads: list[Thread] = []
    for label, residues in by_label.items():
        fragments = _rejoined(_bonded_runs(np.array(residues), backbone), keys, backbone)
        threads += _gathered(label, _without_ligands(fragments, keys, backbone), keys, backbone[:, 1], has_oxt)
    return sorted(threads, key=lambda thread: min(thread.residues))


def _bonded_runs(residues: Ints, backbone: Floats) -> list[list[int]]:
    breaks = np.flatnonzero(~are_bonded(backbone[residues[:-1]], backbone[residues[1:]])) + 1
    return [run.tolist() for run in np.split(residues, breaks)]


def _followers(fragments: list[list[int]], keys: list[ResidueKey], backbone: Floats) -> dict[int, int]:
    """For each fragment, the one that is bonded to its end. Without N and C, the numbering must agree too."""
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
    if len(fragments) == 1:
        return fragments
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


def _without_ligands(fragments: list[list[int]], keys: list[ResidueKey], backbone: Floats) -> list[list[int]]:
    """Keep a lone amino acid only where it has a place in the chain."""

    def belongs(position: int) -> bool:
        residue = fragments[position][0]
        if not parent_letter(keys[residue].name):
            return False
        before = [fragments[position - 1][-1]] if position else []
        after = [fragment[0] for fragment in fragments[position + 1 : position + 2]]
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


def _gathered(
    label: str, fragments: list[list[int]], keys: list[ResidueKey], ca: Floats, has_oxt: Bools
) -> list[Thread]:
    """Split the fragments of one chain label into molecules."""
    threads: list[Thread] = []
    for fragment in fragments:
        segments = {keys[residue].segment for residue in fragment}
        numbers = {(keys[residue].number, keys[residue].insertion) for residue in fragment}
        same_segment = [thread for thread in threads if thread.segments & segments]
        thread = (same_segment or threads or [Thread(label)])[-1]
        starts_molecule = not threads or not numbers.isdisjoint(thread.numbers)
        sequence = words("".join(parent_letter(keys[residue].name) or "X" for residue in fragment))
        if not starts_molecule:
            end = thread.fragments[-1][-1]
            step = keys[fragment[0]].number - keys[end].number
            has_linker = 1 < step <= LONGEST_LINKER and distances(ca[end], ca[fragment[0]]) <= CA_STEP * step
            repeats = len(sequence) >= REPEAT_WORDS and len(sequence & thread.words) >= REPEAT_SHARE * len(sequence)
            other_segment = not same_segment and "" not in segments | thread.segments
            is_unlabelled_end = not label and (other_segment or (has_oxt[end] and step == 1))
            starts_molecule = is_unlabelled_end or (repeats and not has_linker)
        if starts_molecule:
            thread = Thread(label)
            threads.append(thread)
        thread.fragments.append(fragment)
        thread.segments |= segments
        thread.numbers |= numbers
        thread.words |= sequence
    for thread in threads:
        if len(thread.segments) > 1:  # viewers save atoms sorted by segment, which shuffles such a chain
            thread.fragments.sort(key=lambda fragment: keys[fragment[0]].number)
    return threads


def chain_names(threads: list[Thread]) -> tuple[str, ...]:
    """The author's chain labels; chains that share one are told apart by segment ID, or else counted."""
    segments = defaultdict(set)
    for thread in threads:
        segments[thread.label].add(max(thread.segments))
    seen: Counter[str] = Counter()
    names = []
    for thread in threads:
        segment = max(thread.segments)
        is_label_asym_id = thread.label and re.fullmatch("[A-Z]{1,2}", segment)
        by_segment = len(segments[thread.label]) > 1 and not is_label_asym_id
        name = ".".join(filter(None, [thread.label, segment if by_segment else ""])) or BLANK_CHAIN
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return tuple(names)


def sequence_places(number: Ints, ca: Floats, bonded: Bools) -> Ints:
    """Positions of one chain's residues in its full sequence, with room for the unresolved ones.

    `bonded[i]` says whether residue i follows residue i - 1. At a break the numbering tells how many
    residues are missing, unless the distance proves that there are more. In a rough model it proves nothing.
    """
    steps = np.where(bonded[1:], 1, np.maximum(np.diff(number), 1))
    is_rough = np.sum(~bonded[1:] & (steps == 1)) > max(ROUGH_SHARE * len(steps), 3)
    if not is_rough:
        apart = distances(ca[1:], ca[:-1])
        needed = np.maximum(np.ceil(apart / CA_STEP_LIMIT - 0.3).astype(int), 1 + (apart > SKIP_STEP))
        steps = np.where(bonded[1:], 1, np.maximum(steps, needed))
    return np.concatenate([[0], np.cumsum(steps)])

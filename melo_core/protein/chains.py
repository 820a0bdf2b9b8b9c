"""Threads residues into peptide chains, and names the chains."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints
from ..geometry import distances
from .names import parent_letter
from .residues import ResidueKey

PEPTIDE_BOND_LIMIT = 2.5  # Å from C to N; DSSP's limit for a chain break
CA_STEP_LIMIT = 4.3  # Å between successive Cα atoms, used where C or N is missing
CA_STEP = 3.8  # Å; the farthest that one residue reaches
ROUGH_STEP_LIMIT = 5.5  # Å; successive Cα atoms of a poor model, still not a free amino acid
BLANK_CHAIN = "_"


@dataclass
class Thread:
    """One chain, as its unbroken fragments of residue indices."""

    label: str
    fragments: list[list[int]] = field(default_factory=list)
    segments: set[str] = field(default_factory=set)
    numbers: set[tuple[int, str]] = field(default_factory=set)

    @property
    def residues(self) -> list[int]:
        return [residue for fragment in self.fragments for residue in fragment]


def are_bonded(before: Floats, after: Floats) -> Bools:
    """Whether a peptide bond joins each pair of (n, 4, 3) backbones."""
    bond = distances(before[:, 2], after[:, 0])
    return np.where(np.isnan(bond), distances(before[:, 1], after[:, 1]) <= CA_STEP_LIMIT, bond <= PEPTIDE_BOND_LIMIT)


def thread_chains(keys: list[ResidueKey], backbone: Floats, has_oxt: Bools) -> list[Thread]:
    """The protein chains, in file order. Ions named CA and free amino acids are in none of them."""
    has_backbone = np.isfinite(backbone[:, :3, 0].sum(axis=1))
    by_label = defaultdict(list)
    for index, (key, complete) in enumerate(zip(keys, has_backbone.tolist(), strict=True)):
        if complete or parent_letter(key.name):
            by_label[key.chain].append(index)

    threads: list[Thread] = []
    for label, residues in by_label.items():
        fragments = _rejoined(_bonded_runs(np.array(residues), backbone), backbone)
        threads += _gathered(label, _without_ligands(fragments, keys, backbone), keys, has_oxt)
    return sorted(threads, key=lambda thread: min(thread.residues))


def _bonded_runs(residues: Ints, backbone: Floats) -> list[list[int]]:
    breaks = np.flatnonzero(~are_bonded(backbone[residues[:-1]], backbone[residues[1:]])) + 1
    return [run.tolist() for run in np.split(residues, breaks)]


def _rejoined(fragments: list[list[int]], backbone: Floats) -> list[list[int]]:
    """Join fragments that are bonded but not adjacent in the file, such as an MSE listed with the ligands."""
    heads = backbone[[fragment[0] for fragment in fragments], 0]
    tails = backbone[[fragment[-1] for fragment in fragments], 2]
    with_head, with_tail = (np.flatnonzero(np.isfinite(ends).all(axis=1)) for ends in (heads, tails))
    if len(fragments) == 1 or not len(with_head) or not len(with_tail):
        return fragments
    gap, nearest = cKDTree(heads[with_head]).query(tails[with_tail])
    bonded = gap < 0.8 * PEPTIDE_BOND_LIMIT  # stricter, since file order does not vouch for these bonds
    follower = dict(zip(with_tail[bonded].tolist(), with_head[nearest[bonded]].tolist(), strict=True))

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
        if np.any(distances(backbone[before + after, 1], backbone[residue, 1]) <= ROUGH_STEP_LIMIT):
            return True
        return (
            bool(before and after)
            and position < last_peptide
            and (keys[before[0]].number < keys[residue].number < keys[after[0]].number)
        )

    last_peptide = max((position for position, run in enumerate(fragments) if len(run) > 1), default=-1)
    return [fragment for position, fragment in enumerate(fragments) if len(fragment) > 1 or belongs(position)]


def _gathered(label: str, fragments: list[list[int]], keys: list[ResidueKey], has_oxt: Bools) -> list[Thread]:
    """Split the fragments of one chain label into molecules."""
    threads: list[Thread] = []
    for fragment in fragments:
        segments = {keys[residue].segment for residue in fragment}
        numbers = {(keys[residue].number, keys[residue].insertion) for residue in fragment}
        same_segment = [thread for thread in threads if thread.segments & segments]
        thread = (same_segment or threads or [Thread(label)])[-1]
        starts_molecule = not threads or not numbers.isdisjoint(thread.numbers)
        if not label and not starts_molecule:
            end = thread.fragments[-1][-1]
            other_segment = not same_segment and "" not in segments | thread.segments
            starts_molecule = other_segment or (has_oxt[end] and keys[fragment[0]].number == keys[end].number + 1)
        if starts_molecule:
            thread = Thread(label)
            threads.append(thread)
        thread.fragments.append(fragment)
        thread.segments |= segments
        thread.numbers |= numbers
    for thread in threads:
        if len(thread.segments) > 1:  # viewers save atoms sorted by segment, which shuffles such a chain
            thread.fragments.sort(key=lambda fragment: keys[fragment[0]].number)
    return threads


def chain_names(threads: list[Thread]) -> tuple[str, ...]:
    """The author's chain labels; chains that share one are told apart by segment ID, or else counted."""
    sharing = Counter(thread.label for thread in threads)
    seen: Counter[str] = Counter()
    names = []
    for thread in threads:
        segment = max(thread.segments)
        rivals = [other for other in threads if other.label == thread.label] if sharing[thread.label] > 1 else []
        by_segment = any(max(other.segments) != segment for other in rivals)
        name = ".".join(filter(None, [thread.label, segment if by_segment else ""])) or BLANK_CHAIN
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return tuple(names)


def sequence_places(number: Ints, ca: Floats, bonded: Bools) -> Ints:
    """Positions of one chain's residues in its full sequence, with room for the unresolved ones.

    `bonded[i]` says whether residue i follows residue i - 1. At a break the numbering tells how many
    residues are missing, unless the distance proves that there are more.
    """
    needed = np.ceil(distances(ca[1:], ca[:-1]) / (CA_STEP + 0.5) - 0.3).astype(int)
    steps = np.where(bonded[1:], 1, np.maximum(np.maximum(np.diff(number), needed), 1))
    return np.concatenate([[0], np.cumsum(steps)])

"""What changed in the backbone, judged against the noise of this pair: turns, loops, refolding and interfaces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import SupportsFloat

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..base.geometry import distances, rmsd
from ..base.lazy import lazy
from ..segments import Segment
from .measurements import Measurements, typical, window_rmsds
from .ranges import chain_names, enumerated, place_name

CHANGE_KINDS = ("turn", "loop", "refolding", "interface", "mirror")  # the others do not make `changed` true

# A part has moved if three of its residues lie further than this from their place. Two crystals of one protein
# stay under the least motion, and NMR models under the part that grows with the noise.
MOVED_RESIDUES, LEAST_MOTION_A, MOTION_PER_NOISE = 3, 2.2, 4.0
MOST_NOISE_A = 1.0  # beyond, the windows have refolded, which is no noise
END_RESIDUES, FRAYED_RESIDUES = 4, 8  # not judged at the end of a chain, and where that is coil in both
GAP_RESIDUES = 2  # beside a gap, where the map was poor; they must move twice as far
CONFIDENT_PLDDT = 70  # Jumper et al. 2021: from here the backbone is mostly right

REFOLDED_SHARE = 0.25  # of all residues; only fold switches change so many
REFOLDED_RUN = 8  # residues of helix or strand; two crystals of one protein lose up to six
RESHAPED_A = 1.0  # RMSD of a stretch by itself; under it, a new DSSP letter is only a hydrogen bond at its limit

CHANGED_C = 0.1  # residues that keep their backbone angles exceed it about once in a thousand
BRIDGED_GAP = 3  # quiet residues that do not end a local change
FLANK = 2  # residues on either side that show whether the trace turns another way

CONTACT_A, BROKEN_A = 10.0, 12.0  # between Cα atoms
LEAST_INTERFACE = 50  # contacts; chains that only brush against each other have fewer
KEPT_SHARE, APART_SHARE = 0.5, 0.2  # of an interface's contacts: fewer kept is a new packing, fewer left is none

PIVOT_RADII = 4  # a part whose axis lies further off than this many of its radii shifts more than it turns
CLEAR_TURN_DEG = 10
SECONDARY_WORDS = ("loop", "helix", "strand")


@dataclass(frozen=True, eq=False)
class Finding:
    """One thing that differs between the two structures.

    Attributes
    ----------
    kind : {"turn", "loop", "refolding", "order", "interface", "mirror", "ligand", "unpaired"}
    text : str
        A sentence that says it.
    residues : tuple of str
        Where, named as in the first structure.
    indices : (m,) array
        The positions of those among the residue pairs; for residues without a partner, of their neighbours.
    summary : str
        The clause for a headline.
    segment : str or None
        The segment that it is about.
    confident : bool
        False where it rests on residues of a predicted model with a pLDDT under 70.
    weight : float
        Ranks findings of like importance: for a change, about the summed square of the motions, in Å².
    """

    kind: str
    text: str
    residues: tuple[str, ...]
    indices: Ints
    summary: str = ""
    segment: str | None = None
    confident: bool = True
    weight: float = 0.0

    @property
    def is_change(self) -> bool:
        """Whether it makes the comparison's `changed` true."""
        return self.kind in CHANGE_KINDS and self.confident


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive residue pairs whose local conformation changed, with their DSSP letters in each structure."""

    indices: Ints
    before: str
    after: str
    peak_c: float

    @property
    def text(self) -> str:
        """What happened, such as "helix to loop"."""
        before, after = (secondary_class(np.array(list(letters))) for letters in (self.before, self.after))
        steps = _transitions(before, after)
        if steps:
            return " and ".join(map(" to ".join, steps))
        return ("the loop takes another path", "the helix kinks", "the strand bends")[np.bincount(before).argmax()]


def length(angstroms: float) -> str:
    """A distance with two significant digits."""
    return f"{angstroms:.0f} Å" if angstroms >= 9.95 else f"{angstroms:.1f} Å"


def sentence(clause: str) -> str:
    """Only our own opening words get a capital, since a name or a chain's label keeps its case."""
    is_ours = clause.startswith(("chain ", "chains ", "the ", "residues "))
    return f"{clause[0].upper() if is_ours else clause[0]}{clause[1:]}."


def secondary_class(letters: Strings) -> Ints:
    """Indices into `SECONDARY_WORDS` for DSSP letters."""
    helix = (letters == "H") | (letters == "G") | (letters == "I")
    return helix + 2 * ((letters == "E") | (letters == "B"))


def motion_limit(result: Measurements) -> float:
    """Å that a residue must move to stand out from the noise of this pair."""
    return LEAST_MOTION_A + MOTION_PER_NOISE * min(result.noise, MOST_NOISE_A)


def backbone_findings(result: Measurements, fitted: Measurements) -> list[Finding]:
    """The changes of the backbone, the most important first and a model's doubts last.

    They are judged on `result`, which has no `fit`, and given with the segments of `fitted`, which may have one.
    """
    judge = _Judge(result, fitted)
    if mirror := judge.mirror():
        return [mirror]
    if result.unrelated:
        return []
    refolded = list(judge.refolding())
    covered = np.zeros(result.pairs, dtype=bool)
    for finding in refolded:
        covered[finding.indices] = True
    motions = [finding for finding in judge.motions() if covered[finding.indices].mean() < 0.5]
    return sorted([*refolded, *motions, *judge.interfaces()], key=lambda found: (not found.confident, -found.weight))


def local_changes(result: Measurements) -> tuple[Stretch, ...]:
    """The stretches around residues of high c_i, away from ends and gaps, where the Cα trace changes too."""
    if result.unrelated:
        return ()
    fragment = np.cumsum(~result.follows, dtype=int)
    changed = np.flatnonzero(
        (result.c > CHANGED_C) & (_steps_from_edge(fragment) > 0) & (_steps_from_edge(result.pairing.chain) >= FLANK)
    )
    apart = np.cumsum(np.diff(changed, prepend=0) > BRIDGED_GAP + 1)
    stretches = []
    for run in runs(fragment[changed], apart):
        indices = np.arange(changed[run[0]], changed[run[-1]] + 1)
        if _is_reshaped(result, indices):
            before, after = ("".join(letter or "?" for letter in ss[indices]) for ss in (result.ss_a, result.ss_b))
            stretches.append(Stretch(indices, before, after, float(np.nanmax(result.c[indices]))))
    return tuple(sorted(stretches, key=lambda stretch: -np.nansum(result.c[stretch.indices])))


class _Judge:
    """Holds what all kinds of finding are judged by."""

    def __init__(self, result: Measurements, fitted: Measurements) -> None:
        self._result, self._fitted = result, fitted
        self._limit = motion_limit(result)

    def mirror(self) -> Finding | None:
        """Distances cannot see a change of hand. A fit with reflection can, also of another conformer."""
        result = self._result
        reflected = -result.ca_a
        is_mirror = result.rmsd > LEAST_MOTION_A and (
            rmsd(reflected, result.ca_b) < result.rmsd / 4
            or (result.noise > 0.5 and typical(window_rmsds(reflected, result.ca_b, result.follows)) < result.noise / 2)
        )
        summary = f"{result.name_b} is a mirror image of {result.name_a}"
        text = f"{summary}: no motion turns one into the other, and scores from distances cannot see that."
        return self._finding("mirror", np.arange(result.pairs), text, summary, 0, True) if is_mirror else None

    def motions(self) -> Iterator[Finding]:
        """A turn for each rigid part, and a loop for each flexible stretch, that moved beyond the noise."""
        for segment in self._result.segments[1:]:
            motion, limits = self._own_motion(segment), self._limits[segment.indices]
            moved, judged = motion >= limits, motion[np.isfinite(limits)]
            if moved.sum() >= MOVED_RESIDUES:
                confident = np.sum(moved & self._is_confident[segment.indices]) >= MOVED_RESIDUES
                confident &= segment.kind == "flexible" or self._is_mostly_confident(segment.indices)
                kind = "loop" if segment.kind == "flexible" else "turn"
                shown = self._as_fitted(segment)
                words = self._loop_words(shown, judged.max()) if kind == "loop" else self._turn_words(shown)
                found = self._finding(kind, shown.indices, *words, float(judged @ judged), bool(confident))
                yield replace(found, segment=shown.name)

    def _as_fitted(self, segment: Segment) -> Segment:
        """The same segment under the `fit`. If that holds it still, the former core moves in its place."""
        segments, segment_of = self._fitted.segments, self._fitted.segment_of
        index = segment_of[segment.indices[0]]
        return segments[index or segment_of[self._result.segments[0].indices[0]]]

    def refolding(self) -> Iterator[Finding]:
        """Read from the secondary-structure letters, since VSS is a mean."""
        result = self._result
        before, after = self._classes
        known = (result.ss_a != "") & (result.ss_b != "")
        differs = known & (before != after)
        is_switch = differs.sum() >= max(REFOLDED_SHARE * known.sum(), REFOLDED_RUN)
        if is_switch and np.sum(result.displacement >= self._limits) >= MOVED_RESIDUES:
            # A poor model loses hydrogen bonds everywhere, so the places are those where the trace changes too.
            reshaped = differs & (result.window_rmsds >= RESHAPED_A)
            seeds = differs = reshaped if reshaped.sum() >= REFOLDED_RUN else differs
        else:
            seeds = np.zeros(result.pairs, dtype=bool)
            for letters in (result.ss_a, result.ss_b):
                for run in runs(differs & ((letters == "H") | (letters == "E")), letters, np.cumsum(~result.follows)):
                    is_lost = len(run) >= REFOLDED_RUN and differs[run.start] and letters[run.start] in "HE"
                    seeds[run] |= is_lost and _is_reshaped(result, np.array(run))
        changed = np.flatnonzero(differs)
        reach = 2 * REFOLDED_RUN if seeds is differs else BRIDGED_GAP + 1
        stretches = runs(result.pairing.chain[changed], np.cumsum(np.diff(changed, prepend=0) > reach))
        longest = min(max(map(len, stretches), default=0), REFOLDED_RUN)
        for run in stretches:
            if seeds[changed[run]].any() and len(run) >= longest:
                indices = np.arange(changed[run[0]], changed[run[-1]] + 1)
                how = _refolding_words(before[changed[run]], after[changed[run]])
                summary = f"{place_name(result, indices)} refolds {how}".rstrip()
                text = f"{summary}: {len(run)} of its {len(indices)} residues change their secondary structure"
                # Refolding in place matters as much as a large motion.
                weight = 2 * np.sum(np.maximum(result.displacement[indices], 2 * self._limit) ** 2)
                yield self._finding(
                    "refolding", indices, sentence(text), summary, weight, self._is_mostly_confident(indices)
                )

    def interfaces(self) -> Iterator[Finding]:
        """Chains that come apart, come together or pack anew."""
        result = self._result
        chain = result.a.chain[result.pairing.index_a]
        if chain[0] == chain[-1] or len(result.segments) == 1:
            return
        sides = (_contacts(result.ca_a, result.ca_b, chain), _contacts(result.ca_b, result.ca_a, chain))
        none = (np.zeros((0, 2), int), 0)
        for chains in sorted(sides[0].keys() | sides[1].keys()):
            (in_a, kept_a), (in_b, kept_b) = (side.get(chains, none) for side in sides)
            larger, kept = (in_a, kept_a) if len(in_a) >= len(in_b) else (in_b, kept_b)
            if len(larger) < LEAST_INTERFACE or kept >= KEPT_SHARE * len(larger):
                continue
            in_both = np.sum(distances(*(result.ca_b if larger is in_a else result.ca_a)[larger.T]) <= CONTACT_A)
            names = chain_names([result.a.chain_names[index] for index in chains])
            is_apart = min(len(in_a), len(in_b)) <= APART_SHARE * len(larger)
            how = ("come apart" if larger is in_a else "come together") if is_apart else "pack in another way"
            counts = f"{len(in_a)} Cα contacts in {result.name_a} and {len(in_b)} in {result.name_b}"
            # Where a whole subunit leaves, that is the news, and its turn is not.
            is_subunit = any(result.displacement[chain == index].min() > self._limit for index in chains)
            weight = (len(larger) - kept) * self._limit**2 + np.sum(result.displacement**2) * (is_apart and is_subunit)
            indices = np.unique(larger)
            text = sentence(f"{names} {how}: they have {counts}, of which {in_both} are kept")
            if chains in result.overlaps:
                how = f"overlap in {result.overlaps[chains]}"
                text = sentence(f"{names} {how}, which no real molecules can")
            yield self._finding(
                "interface", indices, text, f"{names} {how}", weight, self._is_mostly_confident(indices)
            )

    @lazy
    def _classes(self) -> tuple[Ints, Ints]:
        return secondary_class(self._result.ss_a), secondary_class(self._result.ss_b)

    @lazy
    def _limits(self) -> Floats:
        """Å that each residue must move. Ends and the edges of gaps wave about in any two structures."""
        result = self._result
        chain, is_coil = result.pairing.chain, (self._classes[0] == 0) & (self._classes[1] == 0)
        factor = np.where(_steps_from_edge(np.cumsum(~result.follows)) < GAP_RESIDUES, 2.0, 1.0)
        factor[_steps_from_edge(chain) < END_RESIDUES] = np.inf
        for run in runs(chain):
            for end in (run[:FRAYED_RESIDUES], run[-FRAYED_RESIDUES:]):
                factor[end] *= np.inf if is_coil[end].all() else 1
        is_all_ends = np.mean(factor == 1) < 1 / 3  # a peptide, or a pocket cut into scraps
        return self._limit * (np.ones(result.pairs) if is_all_ends else factor)

    @lazy
    def _is_confident(self) -> Bools:
        result = self._result
        confident = np.ones(result.pairs, dtype=bool)
        for protein, index in ((result.a, result.pairing.index_a), (result.b, result.pairing.index_b)):
            if protein.plddt is not None:
                confident &= protein.plddt[index] >= CONFIDENT_PLDDT
        return confident

    def _is_mostly_confident(self, indices: Ints) -> bool:
        return bool(self._is_confident[indices].mean() >= 0.5)

    def _own_motion(self, segment: Segment) -> Floats:
        """Å for each residue. A loop is measured against the neighbouring part that explains it best."""
        result, indices = self._result, segment.indices
        around = {
            result.segments[index]
            for index in result.segment_of[np.clip(indices[[0, -1]] + [-1, 1], 0, result.pairs - 1)]
        }
        fits = [part.fit for part in around if part.kind != "flexible"]
        if segment.kind == "rigid" or not fits:
            return result.displacement[indices]
        return min((distances(fit.apply(result.ca_a[indices]), result.ca_b[indices]) for fit in fits), key=np.sum)

    def _turn_words(self, segment: Segment) -> tuple[str, str]:
        result, angle = self._result, segment.rotation_deg or 0.0
        name, points = place_name(result, segment.indices), result.ca_a[segment.indices]
        radius = np.sqrt(points.var(axis=0).sum())
        s = "" if name.startswith("chains") else "s"
        is_shift = segment.axis is None or np.radians(angle) * PIVOT_RADII * radius < segment.shift
        turns, moves = f"turn{s} {angle:.0f}°", f"move{s} {length(segment.shift)}"
        summary = f"{name} {turns}" if not is_shift else f"{name} {moves}" + f" and {turns}" * (angle >= CLEAR_TURN_DEG)
        text = f"{name} {turns} against the core"
        text += f" ({segment.anchor_rotation_deg:.0f}° against {segment.anchor})" if segment.anchor else ""
        text += f" and {moves}"
        text += "" if segment.slide is None else f", sliding {length(abs(segment.slide))} along its axis"
        hinges = f"; hinge{'s' * (len(segment.hinges) > 1)} at {enumerated(segment.hinges)}"
        return sentence(f"{text} ({segment.name}{hinges * (0 < len(segment.hinges) <= 4)})"), summary

    def _loop_words(self, segment: Segment, farthest: float) -> tuple[str, str]:
        result, indices = self._result, segment.indices
        before, after = (classes[indices] for classes in self._classes)
        is_end = _steps_from_edge(result.pairing.chain)[indices].min() == 0
        kinds = np.bincount(np.concatenate([before, after]), minlength=3) / (2 * len(indices))
        noun = SECONDARY_WORDS[kinds.argmax()] if kinds.max() >= 2 / 3 and result.ss_a[indices[0]] else "stretch"
        noun = "tail" if is_end and noun == "loop" else "stretch" if len(indices) > 30 else noun
        summary = f"the {noun} {place_name(result, indices)} moves up to {length(farthest)}"
        steps = " and ".join(map(" to ".join, _transitions(before, after)))
        return sentence(f"{summary} ({segment.name}{', ' * bool(steps)}{steps})"), summary

    def _finding(
        self, kind: str, indices: Ints, text: str, summary: str, weight: SupportsFloat, confident: bool
    ) -> Finding:
        doubt = "" if confident else f" The model is unsure here (pLDDT under {CONFIDENT_PLDDT})."
        residues = tuple(self._result.labels_a[indices].tolist())
        return Finding(kind, text + doubt, residues, indices, summary, None, bool(confident), float(weight))


def _steps_from_edge(group: Ints) -> Ints:
    """How far each element lies from the nearer end of its run of equal, ascending values."""
    index = np.arange(len(group))
    return np.minimum(index - np.searchsorted(group, group), np.searchsorted(group, group, "right") - 1 - index)


def _is_reshaped(result: Measurements, indices: Ints) -> bool:
    around = slice(max(indices[0] - FLANK, 0), indices[-1] + FLANK + 1)
    return rmsd(result.ca_a[around], result.ca_b[around]) >= RESHAPED_A


def _transitions(before: Ints, after: Ints) -> list[tuple[str, str]]:
    """Up to two changes of secondary structure that a quarter of the residues or more make."""
    steps = Counter(zip(before.tolist(), after.tolist(), strict=True)).most_common()
    found = [step for step, count in steps if step[0] != step[1] and count >= REFOLDED_SHARE * len(before)]
    return [(SECONDARY_WORDS[first], SECONDARY_WORDS[second]) for first, second in found[:2]]


def _refolding_words(before: Ints, after: Ints) -> str:
    """A swap of helix and strand is the news even where more residues become loop. A mixture gets no words."""
    steps = _transitions(before, after)
    swaps = [step for step in steps if "loop" not in step]
    is_told = (
        sum(np.mean((before == SECONDARY_WORDS.index(a)) & (after == SECONDARY_WORDS.index(b))) for a, b in steps)
        >= 2 / 3
    )
    return " and ".join(f"from {first} to {second}" for first, second in swaps or (steps if is_told else []))


def _contacts(ca: Floats, other: Floats, chain: Ints) -> dict[tuple[int, int], tuple[Ints, int]]:
    """For each two chains, their (k, 2) pairs in contact in `ca`, and how many of those `other` keeps."""
    found = cKDTree(ca).query_pairs(CONTACT_A, output_type="ndarray")
    found = found[chain[found[:, 0]] != chain[found[:, 1]]]
    found = found[np.lexsort(chain[found].T)]
    kept = distances(other[found[:, 0]], other[found[:, 1]]) < BROKEN_A
    groups = runs(*chain[found].T)
    return {tuple(chain[found[run.start]].tolist()): (found[run], int(kept[run].sum())) for run in groups}

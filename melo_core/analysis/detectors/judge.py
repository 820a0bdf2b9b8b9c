"""What every change of the backbone is judged by: the noise of this pair, and a predicted model's confidence."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints, Strings, run_starts, runs
from ...base.geometry import distances
from ...base.lazy import lazy
from ...model.comparison import Comparison
from ...segments import Segment
from ..measurements import Measurements
from ..motion import Motion, Setting

# A part has moved if three of its residues lie further than this from their place. Two crystals of one protein
# stay under the least motion, and NMR models under the part that grows with the noise.
MOVED_RESIDUES, LEAST_MOTION_A, MOTION_PER_NOISE = 3, 2.2, 4.0
MOST_NOISE_A = 1.0  # beyond, the windows have refolded, which is no noise
END_RESIDUES, FRAYED_RESIDUES = 4, 8  # not judged at the end of a chain, and where that is coil in both
GAP_RESIDUES = 2  # beside a gap, where the map was poor; they must move twice as far
ELEMENT_SHARE = 0.7  # of the limit, for a helix or strand, which its hydrogen bonds hold better than a loop
LEAST_SHIFT_A, SHIFT_PER_MEDIAN = 1.0, 3.0  # a residue beyond both stands out, though it may be no change
CARRIED = 2.0  # a stretch is measured against its own rigid part if the picture shows so many times more or less

LOOP, HELIX, STRAND = range(3)


class Judge:
    """`result` has no `fit`, so that the choice of a frame cannot change a verdict. `fitted` may have one."""

    def __init__(self, result: Measurements, fitted: Measurements) -> None:
        self.result, self.fitted = result, fitted
        self.limit, self.setting = motion_limit(result), Setting(fitted)

    # How far each residue has moved

    @lazy
    def displacement(self) -> Floats:
        """Å against the core."""
        return distances(self.result.segments[0].fit.apply(self.result.ca_a), self.result.ca_b)

    @lazy
    def own_shifts(self) -> Floats:
        """Å against the rigid part that carries it."""
        result, shifts = self.result, self.displacement.copy()
        for segment, carrier in zip(result.segments[1:], self._carriers[1:], strict=True):
            indices = segment.indices
            shifts[indices] = distances(carrier.fit.apply(result.ca_a[indices]), result.ca_b[indices])
        return shifts

    @lazy
    def _carriers(self) -> list[Segment]:
        """For each segment, itself if it is rigid; otherwise the neighbouring part that explains it best."""
        result, carriers = self.result, []
        for segment in result.segments:
            indices, candidates = segment.indices, [segment]
            if segment.kind == "flexible":
                flanks = np.clip([indices[0] - 1, indices[-1] + 1], 0, result.pairs - 1)
                neighbours = [result.segments[index] for index in result.segment_of[flanks]]
                candidates = [part for part in neighbours if part.kind != "flexible"] or [result.segments[0]]
            shifts = [distances(part.fit.apply(result.ca_a[indices]), result.ca_b[indices]) for part in candidates]
            carriers.append(candidates[int(np.argmin(np.sum(shifts, axis=1)))])
        return carriers

    def body_of_chain(self, pair: int) -> Segment:
        """The rigid part that holds most of this pair's chain."""
        result = self.result
        in_chain = result.segment_of[result.pairing.chain == result.pairing.chain[pair]]
        counts = np.bincount(in_chain, minlength=len(result.segments))
        counts[[segment.kind == "flexible" for segment in result.segments]] = 0
        return result.segments[counts.argmax()]

    @lazy
    def placed_by_chain(self) -> Floats:
        """The first structure, with each chain superposed by its own largest rigid part."""
        chains = runs(self.result.pairing.chain)
        return np.concatenate([self.body_of_chain(run.start).fit.apply(self.result.ca_a[run]) for run in chains])

    # The same motions as the sentences give them

    def as_fitted(self, segment: Segment) -> Segment:
        """The same segment under the `fit`. If that holds it still, the former core moves in its place."""
        segments, segment_of = self.fitted.segments, self.fitted.segment_of
        index = segment_of[segment.indices[0]]
        return segments[index or segment_of[self.result.segments[0].indices[0]]]

    def motion_of_part(self, shown: Segment) -> Motion:
        """Of a rigid part under the `fit`, against the part on which its chain hinges."""
        base = next(each for each in self.fitted.segments if each.name == (shown.anchor or "core"))
        return Motion(self.setting, shown.indices, base.fit, base.indices, shown.anchor or "")

    def motion_of_stretch(self, indices: Ints) -> Motion:
        return self._motion(indices, self._carriers[self.result.segment_of[indices[len(indices) // 2]]])

    def motion_in_chain(self, indices: Ints) -> Motion:
        return self._motion(indices, self.body_of_chain(indices[0]))

    def _motion(self, indices: Ints, carrier: Segment) -> Motion:
        """As the picture shows it, unless most of that is the motion of the part that carries it."""
        core = self.fitted.segments[0]
        shown = Motion(self.setting, indices, core.fit, carrier.indices)
        if carrier is core:
            return shown
        name = self.fitted.segments[self.fitted.segment_of[carrier.indices[0]]].name
        own = Motion(self.setting, indices, carrier.fit, carrier.indices, name)
        return shown if 1 / CARRIED < shown.shifts.max() / max(own.shifts.max(), 1e-9) < CARRIED else own

    # What counts

    @lazy
    def chain_ends(self) -> tuple[Bools, Bools]:
        """Whether each pair is the first residue of a chain, and the last, in one of the structures."""
        result = self.result
        firsts, lasts = np.zeros((2, result.pairs), dtype=bool)
        for protein, index in ((result.a, result.pairing.index_a), (result.b, result.pairing.index_b)):
            starts = run_starts(protein.chain)
            firsts |= starts[index]
            lasts |= np.append(starts[1:], True)[index]
        return firsts, lasts

    @lazy
    def classes(self) -> tuple[Ints, Ints]:
        """LOOP, HELIX or STRAND for each pair, in each structure."""
        return secondary_class(self.result.ss_a), secondary_class(self.result.ss_b)

    @lazy
    def limits(self) -> Floats:
        """Å that each residue must move. Ends and the edges of gaps wave about in any two structures."""
        result = self.result
        chain, is_coil = result.pairing.chain, (self.classes[0] == LOOP) & (self.classes[1] == LOOP)
        factor = np.where(steps_from_edge(np.cumsum(~result.follows)) < GAP_RESIDUES, 2.0, 1.0)
        factor[steps_from_edge(chain) < END_RESIDUES] = np.inf
        for run in runs(chain):
            for end in (run[:FRAYED_RESIDUES], run[-FRAYED_RESIDUES:]):
                if is_coil[end].all():
                    factor[end] = np.inf
        is_all_ends = np.mean(factor == 1) < 1 / 3  # a peptide, or a pocket in short fragments
        if is_all_ends:
            return np.full(result.pairs, self.limit)
        factor[(self.classes[0] != LOOP) & (self.classes[1] != LOOP) & (factor == 1)] = ELEMENT_SHARE
        return self.limit * factor

    def count_confident(self, indices: Ints) -> int:
        return int(self.setting.is_confident[indices].sum())

    def is_mostly_confident(self, indices: Ints) -> bool:
        return 2 * self.count_confident(indices) >= len(indices)

    def labels(self, indices: Ints) -> tuple[str, ...]:
        return tuple(self.result.labels_a[indices].tolist())


def motion_limit(result: Comparison) -> float:
    """Å that a residue must move to stand out from the noise of this pair."""
    return LEAST_MOTION_A + MOTION_PER_NOISE * min(result.noise, MOST_NOISE_A)


def shift_limit(shifts: Floats) -> float:
    """Å that a residue must move to stand out among these."""
    return max(LEAST_SHIFT_A, SHIFT_PER_MEDIAN * float(np.median(shifts)))


def secondary_class(letters: Strings) -> Ints:
    """LOOP, HELIX or STRAND for DSSP letters."""
    is_helix, is_strand = (letters == "H") | (letters == "G") | (letters == "I"), (letters == "E") | (letters == "B")
    return np.where(is_helix, HELIX, np.where(is_strand, STRAND, LOOP))


def steps_from_edge(group: Ints) -> Ints:
    """How far each element lies from the nearer end of its run of equal, ascending values."""
    index = np.arange(len(group))
    return np.minimum(index - np.searchsorted(group, group), np.searchsorted(group, group, "right") - 1 - index)

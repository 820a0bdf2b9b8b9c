"""What every change of the backbone is judged by: the noise of this pair, and a predicted model's confidence."""

import numpy as np

from ...base.arrays import Bools, Ints, Strings, runs
from ...base.geometry import rmsd
from ...base.lazy import lazy
from ...model.comparison import Comparison
from ..measurements import Measurements

# A part has moved if three of its residues lie further than this from their place. Two crystals of one protein
# stay under the least motion, and NMR models under the part that grows with the noise.
MOVED_RESIDUES, LEAST_MOTION_A, MOTION_PER_NOISE = 3, 2.2, 4.0
MOST_NOISE_A = 1.0  # beyond, the windows have refolded, which is no noise
END_RESIDUES, FRAYED_RESIDUES = 4, 8  # not judged at the end of a chain, and where that is coil in both
GAP_RESIDUES = 2  # beside a gap, where the map was poor; they must move twice as far
CONFIDENT_PLDDT = 70  # Jumper et al. 2021: from here the backbone is mostly right
RESHAPED_A = 1.0  # RMSD of a stretch by itself; under it, a new DSSP letter is only a hydrogen bond at its limit
FLANK = 2  # residues on either side that show whether the trace turns another way

LOOP, HELIX, STRAND = range(3)


class Judge:
    """`result` has no `fit`, so that the choice of a frame cannot change a verdict. `fitted` may have one."""

    def __init__(self, result: Measurements, fitted: Measurements) -> None:
        self.result, self.fitted = result, fitted
        self.limit = motion_limit(result)

    @lazy
    def classes(self) -> tuple[Ints, Ints]:
        """LOOP, HELIX or STRAND for each pair, in each structure."""
        return secondary_class(self.result.ss_a), secondary_class(self.result.ss_b)

    @lazy
    def limits(self) -> np.ndarray:
        """Å that each residue must move. Ends and the edges of gaps wave about in any two structures."""
        result = self.result
        chain, is_coil = result.pairing.chain, (self.classes[0] == LOOP) & (self.classes[1] == LOOP)
        factor = np.where(steps_from_edge(np.cumsum(~result.follows)) < GAP_RESIDUES, 2.0, 1.0)
        factor[steps_from_edge(chain) < END_RESIDUES] = np.inf
        for run in runs(chain):
            for end in (run[:FRAYED_RESIDUES], run[-FRAYED_RESIDUES:]):
                if is_coil[end].all():
                    factor[end] = np.inf
        is_all_ends = np.mean(factor == 1) < 1 / 3  # a peptide, or a pocket cut into scraps
        return self.limit * (np.ones(result.pairs) if is_all_ends else factor)

    @lazy
    def is_confident(self) -> Bools:
        """False for each pair of which a predicted model is unsure."""
        result = self.result
        confident = np.ones(result.pairs, dtype=bool)
        for protein, index in ((result.a, result.pairing.index_a), (result.b, result.pairing.index_b)):
            if protein.plddt is not None:
                confident &= protein.plddt[index] >= CONFIDENT_PLDDT
        return confident

    def is_mostly_confident(self, indices: Ints) -> bool:
        return bool(self.is_confident[indices].mean() >= 0.5)

    def labels(self, indices: Ints) -> tuple[str, ...]:
        return tuple(self.result.labels_a[indices].tolist())


def motion_limit(result: Comparison) -> float:
    """Å that a residue must move to stand out from the noise of this pair."""
    return LEAST_MOTION_A + MOTION_PER_NOISE * min(result.noise, MOST_NOISE_A)


def secondary_class(letters: Strings) -> Ints:
    """LOOP, HELIX or STRAND for DSSP letters."""
    is_helix, is_strand = (letters == "H") | (letters == "G") | (letters == "I"), (letters == "E") | (letters == "B")
    return np.where(is_helix, HELIX, np.where(is_strand, STRAND, LOOP))


def steps_from_edge(group: Ints) -> Ints:
    """How far each element lies from the nearer end of its run of equal, ascending values."""
    index = np.arange(len(group))
    return np.minimum(index - np.searchsorted(group, group), np.searchsorted(group, group, "right") - 1 - index)


def is_reshaped(result: Comparison, indices: Ints) -> bool:
    """Whether the Cα trace of these consecutive pairs takes another course."""
    around = slice(max(indices[0] - FLANK, 0), indices[-1] + FLANK + 1)
    return rmsd(result.ca_a[around], result.ca_b[around]) >= RESHAPED_A

"""How some residues moved, in the terms of the field: how far, which way, and what a helix among them does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Floats, Ints, runs
from ..base.geometry import Transform, distances, rmsd, superpose
from ..base.lazy import lazy
from ..chemistry import Ligand
from ..model.comparison import Comparison
from ..segments.helices import SHORTEST_HELIX, HelixMotion, helix_motion, is_helical

CONFIDENT_PLDDT = 70  # Jumper et al. 2021: from here the backbone is mostly right
ALONG = 0.55  # of a motion, for it to go in a direction
NEAR_LIGAND_A = 7.0  # from a Cα to a ligand that its side chain can touch
OPENS_A, OPENS_SHARE = 1.0, 0.25  # the least change in the distance of two domains: in Å, and of the part's shift
SMALLEST_DOMAIN = 30  # residues
HELIX_TURN = 4  # residues; fewer that move tell nothing of their helix
LEAST_POCKET = 8  # residues; a molecule that touches fewer, such as a detergent, is no landmark for a motion
WIDEST_OPENING_DEG = 90  # a domain that turns further packs anew, and neither opens nor closes
RESHAPED_A = 1.0  # RMSD of a stretch by itself; under it, a new DSSP letter is only a hydrogen bond at its limit
FLANK = 2  # residues on either side that show whether the trace turns another way
LONGEST_KINK = 2  # residues within one helix that do not look helical

Direction = Literal["outward", "inward", "toward", "away", "opens", "closes"]


@dataclass(frozen=True, eq=False)
class Helix:
    """Consecutive residue pairs that are a helix in both structures."""

    indices: Ints
    motion: HelixMotion


class Setting:
    """What every motion of one comparison is described against."""

    def __init__(self, result: Comparison) -> None:
        self.result = result

    @lazy
    def is_confident(self) -> Bools:
        """False for each pair of which a predicted model is unsure."""
        result = self.result
        confident = np.ones(result.pairs, dtype=bool)
        for protein, index in ((result.a, result.pairing.index_a), (result.b, result.pairing.index_b)):
            if protein.plddt is not None:
                confident &= protein.plddt[index] >= CONFIDENT_PLDDT
        return confident

    @lazy
    def is_helix(self) -> tuple[Bools, Bools]:
        """For each pair, in each structure. Where either lacks the atoms for DSSP, the traces of both decide."""
        result = self.result
        is_known = (result.ss_a != "") & (result.ss_b != "")
        in_a, in_b = (
            np.where(is_known, np.isin(letters, list("HGI")), is_helical(ca, result.follows))
            for letters, ca in ((result.ss_a, result.ca_a), (result.ss_b, result.ca_b))
        )
        return in_a, in_b

    @lazy
    def helix_of(self) -> Ints:
        """A number that the pairs of one helix of both structures share, kinks included; elsewhere -1."""
        helical = np.flatnonzero(self.is_helix[0] & self.is_helix[1])
        numbers = np.full(self.result.pairs, -1)
        for number, helix in enumerate(stretches(self.result, helical, LONGEST_KINK)):
            numbers[helix] = number
        return numbers

    @lazy
    def ligands(self) -> list[tuple[Ligand, Floats]]:
        """The molecules that tell the structures apart, with their atoms in the second structure's frame."""
        result, found = self.result, []
        for ligand in result.bound_ligands:
            is_molecule = ligand.kind in ("ligand", "peptide", "nucleic acid")
            if ligand.is_finding and is_molecule and len(ligand.indices) >= LEAST_POCKET:
                in_a = ligand.found_in == "a" and not ligand.in_its_place
                protein, index = (result.a, result.pairing.index_a) if in_a else (result.b, result.pairing.index_b)
                rows = np.array(ligand.rows_a if in_a else ligand.rows_b, dtype=int)
                xyz = protein.atoms.xyz[rows[~np.isin(protein.residue_of_atom[rows], index)]]
                if len(xyz):
                    found.append((ligand, result.superposition.apply(xyz) if in_a else xyz))
        return found


class Motion:
    """The residue pairs `indices`, with the first structure placed by `fit`. Each fact is found at first use.

    `base` holds the pairs that they move against, and `against` names those unless they are the core on show.
    """

    def __init__(self, setting: Setting, indices: Ints, fit: Transform, base: Ints, against: str = "") -> None:
        self._setting, self._result, self._fit, self._base = setting, setting.result, fit, base
        self.indices, self.against = indices, against
        self._start, self._end = fit.apply(self._result.ca_a[indices]), self._result.ca_b[indices]
        self.shifts = distances(self._start, self._end)

    @lazy
    def _counted_shifts(self) -> Floats:
        """Zero where a predicted model is unsure, unless it is unsure of all."""
        is_confident = self._setting.is_confident[self.indices]
        return np.where(is_confident, self.shifts, 0) if is_confident.any() else self.shifts

    @property
    def farthest(self) -> float:
        """The largest shift in Å."""
        return float(self._counted_shifts.max())

    @property
    def peak(self) -> int:
        """The pair that has it."""
        return int(self.indices[self._counted_shifts.argmax()])

    @property
    def has_unsure_peak(self) -> bool:
        """Whether residues of which a model is unsure lie even farther."""
        return bool(self.shifts.max() > self.farthest)

    @lazy
    def _leading(self) -> Bools:
        """The residues that move at least half as far as the peak."""
        return self._counted_shifts >= self.farthest / 2

    # A stretch

    @lazy
    def direction(self) -> tuple[Direction | None, Ligand | None]:
        """Toward or away from a ligand nearby, or outward or inward; None for a motion across these."""
        # A helix lines the protein, and a loop a site.
        if self.helix and self._radial:
            return self._radial, None
        start, end = self._start[self._leading], self._end[self._leading]
        for ligand, xyz in self._setting.ligands:
            before, after = cdist(start, xyz).min(axis=1), cdist(end, xyz).min(axis=1)
            if self._is_along(after - before) and min(before.min(), after.min()) <= NEAR_LIGAND_A:
                return "away" if after.mean() > before.mean() else "toward", ligand
        return self._radial, None

    @lazy
    def _radial(self) -> Direction | None:
        """Against the middle of the rest of its chain."""
        chain = self._result.pairing.chain
        is_rest = chain == chain[self.peak]
        is_rest[self.indices] = False
        if is_rest.sum() < SMALLEST_DOMAIN:
            return None
        start, end = _from_middle(np.stack([self._start, self._end])[:, self._leading], self._result.ca_b[is_rest])
        if not self._is_along(end - start):
            return None
        return "outward" if end.mean() > start.mean() else "inward"

    def _is_along(self, changes: Floats) -> bool:
        """Whether these changes of a distance are most of the motion of the leading residues."""
        return bool(abs(changes.mean()) >= ALONG * self.shifts[self._leading].mean())

    @lazy
    def helix(self) -> Helix | None:
        """The helix that at least half of the residues lie in."""
        numbers = self._setting.helix_of[self.indices]
        counts = np.bincount(numbers[numbers >= 0], minlength=1)
        whole = np.flatnonzero(self._setting.helix_of == counts.argmax())
        if counts.max() < max(len(self.indices) / 2, HELIX_TURN) or len(whole) < SHORTEST_HELIX:
            return None
        own = np.intersect1d(whole, self.indices)
        indices = own if len(own) >= SHORTEST_HELIX else whole
        return Helix(indices, self._helix_motion(indices))

    @lazy
    def whole_helix(self) -> Helix | None:
        """The same with its still part, against which it may kink."""
        if self.helix is None:
            return None
        whole = np.flatnonzero(self._setting.helix_of == self._setting.helix_of[self.helix.indices[0]])
        return self.helix if len(whole) == len(self.helix.indices) else Helix(whole, self._helix_motion(whole))

    def _helix_motion(self, indices: Ints) -> HelixMotion:
        return helix_motion(self._fit.apply(self._result.ca_a[indices]), self._result.ca_b[indices])

    @lazy
    def helix_growth(self) -> int:
        """By how many residues in a row these are a helix only in the second structure; negative for the first."""
        is_shared, growths = self._setting.helix_of[self.indices] >= 0, []
        for is_helix in self._setting.is_helix:
            own = stretches(self._result, self.indices[is_helix[self.indices] & ~is_shared])
            long = (run for run in own if len(run) >= HELIX_TURN and is_reshaped(self._result, run))
            growths.append(max(map(len, long), default=0))
        return 0 if all(growths) else growths[1] - growths[0]

    # A domain

    @lazy
    def opening(self) -> tuple[Direction | None, Ligand | None]:
        """Whether a domain opens or closes against another of its chain, and the ligand that it closes on."""
        chain = self._result.pairing.chain
        base = self._base[np.isin(chain[self._base], chain[self.indices])]
        if min(len(base), len(self.indices)) < SMALLEST_DOMAIN:
            return None, None
        if superpose(self._start, self._end).angle_deg > WIDEST_OPENING_DEG:
            return None, None
        centre = self._result.ca_b[base].mean(axis=0)
        change = distances(self._end.mean(axis=0), centre) - distances(self._start.mean(axis=0), centre)
        if abs(change) < max(OPENS_A, OPENS_SHARE * self.shifts.mean()):
            return None, None
        if change > 0:
            return "opens", None
        gained = (ligand for ligand, _ in self._setting.ligands if ligand.found_in == "b")
        between = (each for each in gained if all(np.isin(each.indices, part).any() for part in (base, self.indices)))
        return "closes", max(between, key=lambda ligand: len(ligand.indices), default=None)


def stretches(result: Comparison, pairs: Ints, bridged: int = 0) -> list[Ints]:
    """Ascending pairs as runs along their chains. A run takes in up to `bridged` other pairs in a row."""
    apart = np.cumsum(np.diff(pairs, prepend=0) > bridged + 1)
    fragment = np.cumsum(~result.follows)[pairs]
    return [np.arange(pairs[run[0]], pairs[run[-1]] + 1) for run in runs(apart, fragment)]


def is_reshaped(result: Comparison, indices: Ints) -> bool:
    """Whether the Cα trace of these consecutive pairs takes another course."""
    around = slice(max(indices[0] - FLANK, 0), indices[-1] + FLANK + 1)
    return rmsd(result.ca_a[around], result.ca_b[around]) >= RESHAPED_A


def _from_middle(points: Floats, body: Floats) -> Floats:
    """Å from a line along the body's long axis, which shrinks to the centre as the body gets round."""
    centre = body.mean(axis=0)
    variances, axes = np.linalg.eigh((body - centre).T @ (body - centre) / len(body))
    half_length = np.sqrt(3 * (variances[2] - variances[1]))  # that of a rod with this variance
    along = np.clip((points - centre) @ axes[:, 2], -half_length, half_length)
    return distances(points, centre + along[..., None] * axes[:, 2])

"""Secondary structure from hydrogen bonds and angles, by Kabsch and Sander's rules as DSSP 4 applies them."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Ints, Strings
from .backbone import UNDEFINED, Angles, Bonds

LOOP = "-"
NO_PARTNER = -1
BOND_ENERGY_LIMIT = -0.5  # kcal/mol; weaker bonds build no structure
BEND_ANGLE = 70.0  # degrees of kappa
POLYPROLINE_PHI, POLYPROLINE_PSI, POLYPROLINE_TOLERANCE = -75.0, 145.0, 29.0  # degrees
BULGE_SHORT_GAP, BULGE_LONG_GAP = 1, 4  # extra residues that a bulge may add to the two strands


@dataclass(frozen=True, eq=False)
class _Pattern:
    """Answers questions on bonds and breaks for arrays of residue indices, also out of range."""

    acceptors: Ints
    fragment: Ints

    def unbroken(self, first: Ints, last: Ints) -> Bools:
        inside = (first >= 0) & (last < len(self.fragment))
        return inside & (self.fragment.take(first, mode="clip") == self.fragment.take(last, mode="clip"))

    def donates(self, donor: Ints, acceptor: Ints) -> Bools:
        return (self.acceptors.take(donor, axis=0, mode="clip") == acceptor[:, None]).any(axis=1)


@dataclass
class _Ladder:
    """Consecutive bridges between i_first..i_last and j_first..j_last."""

    direction: int  # +1 parallel, -1 antiparallel
    i_first: int
    i_last: int
    j_first: int
    j_last: int


def secondary_structure(donated: Bonds, angles: Angles, fragment: Ints) -> Strings:
    """One of H, G, I, P, E, B, T, S or - for each residue."""
    pattern = _Pattern(np.where(donated.energy < BOND_ENERGY_LIMIT, donated.partner, NO_PARTNER), fragment)
    letters = np.full(len(fragment), LOOP)
    for ladder in _bulges_joined(_ladders(pattern), fragment):
        for ends in ((ladder.i_first, ladder.i_last), (ladder.j_first, ladder.j_last)):
            strand = letters[min(ends) : max(ends) + 1]
            strand[strand != "E"] = "E" if ladder.i_last > ladder.i_first else "B"

    index = np.arange(len(fragment))
    turns = {n: pattern.unbroken(index, index + n) & pattern.donates(index + n, index) for n in (3, 4, 5)}
    for n, letter, replaces in ((4, "H", "-EBH"), (3, "G", "-G"), (5, "I", "-IH")):
        helices = _windows(np.flatnonzero(turns[n][1:] & turns[n][:-1]) + 1, n)
        letters[helices[np.isin(letters[helices], list(replaces)).all(axis=1)]] = letter

    def fill_loops(residues: Ints, letter: str) -> None:
        letters[residues[letters[residues] == LOOP]] = letter

    for n, starts in turns.items():
        fill_loops(_windows(np.flatnonzero(starts) + 1, n - 1).ravel(), "T")
    fill_loops(np.flatnonzero((angles.kappa > BEND_ANGLE) & (angles.kappa != UNDEFINED)), "S")
    extended = np.maximum(abs(angles.phi - POLYPROLINE_PHI), abs(angles.psi - POLYPROLINE_PSI)) <= POLYPROLINE_TOLERANCE
    fill_loops(_windows(np.flatnonzero(extended[:-2] & extended[1:-1] & extended[2:]), 3).ravel(), "P")
    return letters


def _windows(starts: Ints, length: int) -> Ints:
    return starts[:, None] + np.arange(length)


def _ladders(pattern: _Pattern) -> list[_Ladder]:
    donor, rank = np.nonzero(pattern.acceptors >= 0)
    acceptor = pattern.acceptors[donor, rank]
    # Each kind of bridge contains a bond at one of these offsets from its two residues.
    sites = np.concatenate([np.stack([donor - d, acceptor + a], axis=1) for d, a in ((0, 0), (1, 0), (1, 1))])
    i, j = np.unique(np.sort(sites, axis=1), axis=0).T
    possible = (j - i >= 3) & pattern.unbroken(i - 1, i + 1) & pattern.unbroken(j - 1, j + 1)
    i, j = i[possible], j[possible]
    bond = pattern.donates
    parallel = (bond(i + 1, j) & bond(j, i - 1)) | (bond(j + 1, i) & bond(i, j - 1))
    antiparallel = (bond(i + 1, j - 1) & bond(j + 1, i - 1)) | (bond(j, i) & bond(i, j))
    directions = np.where(parallel, 1, np.where(antiparallel, -1, 0))

    ladders: list[_Ladder] = []
    ending_at: dict[tuple[int, int, int], _Ladder] = {}
    for first, second, direction in np.stack([i, j, directions], axis=1)[directions != 0].tolist():
        ladder = ending_at.pop((first - 1, second - direction, direction), None)
        if ladder is None:
            ladder = _Ladder(direction, first, first, second, second)
            ladders.append(ladder)
        ladder.i_last, ladder.j_last = first, second
        ending_at[first, second, direction] = ladder
    return ladders


def _bulges_joined(ladders: list[_Ladder], fragment: Ints) -> list[_Ladder]:
    joined: list[_Ladder] = []
    within_reach: list[_Ladder] = []
    for ladder in ladders:
        within_reach = [earlier for earlier in within_reach if ladder.i_first - earlier.i_last - 1 <= BULGE_LONG_GAP]
        before = next((earlier for earlier in within_reach if _is_bulge(earlier, ladder, fragment)), None)
        if before is None:
            joined.append(ladder)
            within_reach.append(ladder)
        else:
            before.i_last, before.j_last = ladder.i_last, ladder.j_last
    return joined


def _is_bulge(before: _Ladder, after: _Ladder, fragment: Ints) -> bool:
    gap_i = after.i_first - before.i_last - 1
    gap_j = (after.j_first - before.j_last) * after.direction - 1
    return bool(
        before.direction == after.direction
        and gap_i >= 0
        and gap_j >= -1
        and min(gap_i, gap_j) <= BULGE_SHORT_GAP
        and max(gap_i, gap_j) <= BULGE_LONG_GAP
        and fragment[before.i_first] == fragment[after.i_last]
        and fragment[before.j_first] == fragment[after.j_last]
    )

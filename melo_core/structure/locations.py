"""Which of several alternate locations counts: the most occupied, and the first at a tie.

`location_ranks` decides that for all. An amino acid takes each atom from the best location that has it (see
`residues`); any other molecule keeps only its best location, so that no atoms of two poses are joined.
"""

from collections import defaultdict

import numpy as np

from ..base.arrays import Bools, Ints, run_starts
from ..base.geometry import distances
from ..base.neighbours import close_pairs
from .atoms import AtomTable

SAME_PLACE = 1.0  # Å; less than any bond between heavy atoms, and more than the error of a minor location
TOO_CLOSE = 2.5  # Å; atoms of two molecules that are there at the same time keep farther apart
FULL_OCCUPANCY = 1.01  # two occupancies add up to this at most if they exclude each other, with rounding


def location_ranks(atoms: AtomTable) -> Ints:
    """For each row, a number that is lowest for the most occupied location of its residue, the first at a tie.

    A location is judged by its mean occupancy, so that the atoms of one conformer stay together.
    """
    ranks = np.zeros(len(atoms), dtype=int)
    rows = np.flatnonzero(atoms.altloc != "")
    if len(rows):
        location = _locations(atoms, rows)
        means = np.bincount(location, np.nan_to_num(atoms.occupancy[rows])) / np.bincount(location)
        occupancy, label = means.round(3)[location], atoms.altloc[rows]
        order = np.lexsort((label, -occupancy))
        ranks[rows[order]] = np.cumsum(run_starts(label[order], occupancy[order]))
    return ranks


def _locations(atoms: AtomTable, rows: Ints) -> Ints:
    """Numbers from 0 that are equal for the rows of one location of one residue, whichever its amino acid."""
    columns = (atoms.model, atoms.chain, atoms.segment, atoms.number, atoms.insertion, atoms.altloc)
    number_of: dict[tuple, int] = {}
    keys = zip(*(column[rows].tolist() for column in columns), strict=True)
    return np.array([number_of.setdefault(key, len(number_of)) for key in keys], dtype=int)


def is_main_location(atoms: AtomTable, rows: Ints, residue: Ints) -> Bools:
    """For some rows and a number for the residue of each, False for all but the residue's most occupied location."""
    is_labelled = atoms.altloc[rows] != ""
    if not is_labelled.any():
        return ~is_labelled
    rank = location_ranks(atoms)[rows]
    best = np.full(residue.max() + 1, rank.max())
    np.minimum.at(best, residue[is_labelled], rank[is_labelled])
    return rank <= best[residue]


def is_lesser_alternative(atoms: AtomTable, rows: Ints, residue: Ints) -> Bools:
    """True for the rows of a residue that cannot be there together with a more occupied one, or an earlier one.

    Alternate locations may have numbers of their own, and a molecule on a symmetry axis lies on its own copy.
    """
    pairs = close_pairs(atoms.xyz[rows], TOO_CLOSE)
    pairs = pairs[residue[pairs[:, 0]] != residue[pairs[:, 1]]]
    if not len(pairs):
        return np.zeros(len(rows), dtype=bool)
    one, other = rows[pairs.T]
    coincide = distances(atoms.xyz[one], atoms.xyz[other]) < SAME_PLACE
    labels = atoms.altloc[one], atoms.altloc[other]
    labels_differ = (labels[0] != labels[1]) & (labels[0] != "") & (labels[1] != "")
    take_turns = atoms.occupancy[one] + atoms.occupancy[other] <= FULL_OCCUPANCY
    # Without partial occupancies, a copy lies on most atoms of a residue of its name; a clash only on a few.
    covered = np.bincount(residue[np.unique(pairs[coincide])], minlength=residue.max() + 1)
    is_covered = 2 * covered > np.bincount(residue)
    is_copy = (atoms.residue_name[one] == atoms.residue_name[other]) & is_covered[residue[pairs]].all(axis=1)
    pairs = pairs[(take_turns & (labels_differ | coincide)) | (is_copy & coincide)]
    excludes = defaultdict(set)
    for first, second in residue[pairs].tolist():
        excludes[first].add(second)
        excludes[second].add(first)
    occupancy = {each: round(float(atoms.occupancy[rows[residue == each]].mean()), 3) for each in excludes}
    lesser: set[int] = set()
    for each in sorted(excludes, key=lambda each: (-occupancy[each], each)):
        if each not in lesser:
            lesser |= excludes[each]
    return np.isin(residue, list(lesser))

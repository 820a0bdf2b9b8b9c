"""The places that a short fragment can have in the other structure, and how well it fits each.

A place fits if the fragment lies there as it does among the paired residues around it. Distances judge this,
so nothing is superposed, and a motion elsewhere does not matter. A fragment is an array of residues, and its places
are the rows of a (places, residues) array.
"""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import distances
from .letters import UNKNOWN
from .selection import Selection

IN_PLACE = 1.5  # Å, root mean square change of the distances; a helix slipped by one residue changes them by 2
CLEARLY_BETTER = 0.7  # of the next misfit
LETTERS_PER_MUTATION = 4  # a whole fragment may differ in one of so many
SURROUNDINGS = 24  # paired residues nearest to a fragment
SAMPLE = 12  # residues that stand for a longer fragment
PLACES_AT_ONCE = 1000  # bounds memory


def find_places(fragment: Ints, own: Selection, other: Selection, among: Ints, mismatches: int) -> Ints:
    """The unbroken stretches of the residues `among` whose letters allow the fragment."""
    length = len(fragment)
    last = among[length - 1 :]
    first = among[: len(last)]
    starts = first[(last - first == length - 1) & (other.fragment[first] == other.fragment[last])]
    differing = np.zeros(len(starts), dtype=int)
    for step in np.flatnonzero(own.letters[fragment] != ord(UNKNOWN)).tolist():
        differing += other.letters[starts + step] != own.letters[fragment[step]]
        starts, differing = starts[differing <= mismatches], differing[differing <= mismatches]
    return starts[:, None] + np.arange(length)


def misfits(fragment: Ints, places: Ints, own: Selection, other: Selection, partner: Ints) -> Floats:
    """For each place, the change in Å of the fragment's distances to itself and to the paired residues around it."""
    ca, other_ca = own.protein.ca, other.protein.ca
    sample = np.unique(np.arange(SAMPLE) * (len(fragment) - 1) // (SAMPLE - 1))
    paired = np.flatnonzero(partner >= 0)
    around = paired[np.argsort(distances(ca[paired], ca[fragment].mean(axis=0)))[:SURROUNDINGS]]
    before = distances(ca[fragment[sample], None], ca[np.append(fragment[sample], around)])
    found = []
    for some in np.array_split(places[:, sample], len(places) // PLACES_AT_ONCE + 1):
        with_around = np.hstack([some, np.broadcast_to(partner[around], (len(some), len(around)))])
        after = distances(other_ca[some][:, :, None], other_ca[with_around][:, None])
        found.append(np.sqrt(np.mean((after - before) ** 2, axis=(1, 2))))
    return np.concatenate(found)

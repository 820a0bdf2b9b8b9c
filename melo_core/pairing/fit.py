"""Checks pairs against the structures, where no sequence vouches for them.

A stretch fits if its residues have the same neighbours at the same distances in both structures. Nothing is
superposed, so a hinge elsewhere does not matter. A stretch in the wrong register, or of another protein, does not fit.
"""

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Ints, runs
from ..base.geometry import distances
from ..structure import Chain
from ..structure.models import CONTACT_DISTANCE
from .alignment import Alignment
from .evidence import LONGEST_DIVERGENT, peaks

SAME_DISTANCE = 1.5  # Å; a contact that changes less is kept
HELIX_TURN = 4  # residues; closer ones are in contact in any register
# A stretch scores 1 for each contact that it keeps, and -1 for each that it does not. These limits were chosen on
# homologues with unrelated domains fused to them.
LEAST_SCORE, LARGEST_FALL = 80, 40
GAP_COST = 4  # for each skipped residue; TM-align skips many to pair unrelated domains
SHORTEST_DOMAIN = 40  # residues that must fit before the rest can be told from them


def kept_contacts(a: Chain, b: Chain, alignment: Alignment) -> int:
    """How many contacts the pairs keep, to compare two alignments of the same chains."""
    return int(_contacts(a, b, alignment)[0].sum())


def fitting_pairs(a: Chain, b: Chain, alignment: Alignment) -> Bools:
    """Whether each pair lies in a stretch that fits."""
    kept, changed = _contacts(a, b, alignment)
    scores = kept - changed
    scores[1:] -= GAP_COST * (np.diff(alignment.rows_a) + np.diff(alignment.rows_b) - 2)
    fits = np.zeros(len(alignment), dtype=bool)
    for first, last in peaks(scores.tolist(), LEAST_SCORE, LARGEST_FALL):
        fits[first : last + 1] = True
    return fits


def without_unlike_domains(a: Chain, b: Chain, alignment: Alignment) -> Alignment:
    """Unpair where both chains have a whole domain that does not fit, such as two different fusion partners."""
    fits = fitting_pairs(a, b, alignment)
    if fits.sum() < SHORTEST_DOMAIN:
        return alignment
    # The chains' ends count as pairs, so that pair k is at k + 1.
    rows_a, rows_b = np.r_[-1, alignment.rows_a, len(a)], np.r_[-1, alignment.rows_b, len(b)]
    is_kept = fits.copy()
    for run in runs(fits):
        before, after = run.start, run.stop + 1
        between = min(rows_a[after] - rows_a[before], rows_b[after] - rows_b[before]) - 1
        if between <= LONGEST_DIVERGENT:
            is_kept[run] = True
    return alignment.only(is_kept)


def _contacts(a: Chain, b: Chain, alignment: Alignment) -> tuple[Ints, Ints]:
    """For each pair, how many of its contacts in the two structures are kept, and how many are not."""
    ca_a, ca_b = a.ca[alignment.rows_a], b.ca[alignment.rows_b]
    contacts = np.vstack([cKDTree(ca).query_pairs(CONTACT_DISTANCE, output_type="ndarray") for ca in (ca_a, ca_b)])
    contacts = contacts[contacts[:, 1] - contacts[:, 0] > HELIX_TURN]
    first, second = contacts.T
    is_kept = np.abs(distances(ca_a[first], ca_a[second]) - distances(ca_b[first], ca_b[second])) < SAME_DISTANCE
    kept = np.bincount(contacts[is_kept].ravel(), minlength=len(alignment))
    changed = np.bincount(contacts[~is_kept].ravel(), minlength=len(alignment))
    return kept, changed

"""Checks pairs against the structures, where no sequence vouches for them.

A stretch fits if its residues have the same neighbours at the same distances in both structures. That needs no
superposition, so a hinge elsewhere does not matter. A stretch in the wrong register, or of another protein, does not
fit. Only the short doubtful stretches of a sequence alignment are superposed, by the pairs beside them.
"""

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Ints, runs
from ..base.geometry import distances, superpose
from ..structure import Chain
from ..structure.models import CONTACT_DISTANCE
from .alignment import Alignment
from .anchors import peaks
from .evidence import LONGEST_DIVERGENT
from .letters import SAME_PROTEIN, SHORTEST_OVERLAP

SAME_DISTANCE = 1.5  # Å; a contact that changes less is kept
HELIX_TURN = 4  # residues; closer ones are in contact in any register
# A stretch scores 1 for each contact that it keeps, and -1 for each that it does not. These limits were chosen on
# homologues with unrelated domains fused to them.
LEAST_SCORE, LARGEST_FALL = 80, 40
GAP_COST = 4  # for each skipped residue; TM-align skips many to pair unrelated domains
LEAST_FITTING = 40  # residues that must fit before the rest can be told from them
FLANK = 20  # pairs on either side of a doubtful stretch, by which it is superposed
GOOD_FIT = 4.0  # Å; the median deviation of equivalent residues, even in distant homologues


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
    if fits.sum() < LEAST_FITTING:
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


def without_doubtful_misfits(a: Chain, b: Chain, alignment: Alignment) -> Alignment:
    """Unpair the doubtful stretches that superpose neither by themselves nor between their neighbours."""
    if not alignment.doubtful:
        return alignment
    ca_a, ca_b = a.ca[alignment.rows_a], b.ca[alignment.rows_b]

    def superposes(pairs: Ints, by: Ints) -> bool:
        moved = superpose(ca_a[by], ca_b[by]).apply(ca_a[pairs])
        return bool(np.median(distances(moved, ca_b[pairs])) < GOOD_FIT)

    every, is_kept = np.arange(len(alignment)), np.ones(len(alignment), dtype=bool)
    skipped_a = a.sequence_position[alignment.rows_a] - every
    skipped_b = b.sequence_position[alignment.rows_b] - every
    for span in alignment.doubtful:
        pairs = every[span]
        flanks = np.r_[every[max(span.start - FLANK, 0) : span.start], every[span.stop : span.stop + FLANK]]
        if not len(flanks) or (len(pairs) >= SHORTEST_OVERLAP and superposes(pairs, by=pairs)):
            continue
        for block in runs(skipped_a[span], skipped_b[span]):
            is_kept[pairs[block]] = superposes(pairs[block], by=flanks)
    alignment = alignment.only(is_kept)
    # Two different fusion partners may hold a match by chance.
    return without_unlike_domains(a, b, alignment) if alignment.identity < SAME_PROTEIN else alignment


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

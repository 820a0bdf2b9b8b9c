"""The steps of MAMMOTH, in order."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..geometry import Transform, superpose
from .alignment import best_path, residue_pairs
from .maxsub import SEED_SIMILARITY, largest_core
from .result import MammothResult
from .trace import checked_trace
from .urms import similarity_matrix


def align(ca_a: ArrayLike, ca_b: ArrayLike) -> MammothResult:
    """Find the common core of two chains from their shapes alone, and the chance of finding one as large.

    Parameters
    ----------
    ca_a, ca_b : (n, 3) and (m, 3) array-like
        The Cα coordinates of one chain each, in Å and in chain order.

    Returns
    -------
    MammothResult
        The matched residues, their superposition, and PSI, Z, P and -ln P.

    Raises
    ------
    MeloError
        If a chain has fewer than `MIN_RESIDUES` residues, the wrong shape, or unusable coordinates.

    References
    ----------
    Ortiz, Strauss and Olmea (2002). MAMMOTH (Matching molecular models obtained from theory): an
    automated method for model comparison. Protein Science 11.

    Examples
    --------
    A chain against a moved copy that lacks its first ten residues:

    >>> import numpy as np
    >>> from melo_core import mammoth
    >>> chain = np.random.default_rng(0).normal(scale=2.2, size=(100, 3)).cumsum(axis=0)
    >>> result = mammoth.align(chain, chain[10:] + [5, 0, 0])
    >>> result.matched, result.psi, result.significant
    (90, 100.0, True)
    >>> int(result.core_a[0]), int(result.core_b[0])
    (10, 0)
    """
    a, b = checked_trace(ca_a, "first"), checked_trace(ca_b, "second")
    shorter = min(len(a), len(b))
    # A fixed order gives one answer for both orders, and the alignment loops over the shorter chain.
    if (len(a), a.tobytes()) <= (len(b), b.tobytes()):
        core_a, core_b = _common_core(a, b)
    else:
        core_b, core_a = _common_core(b, a)
    if not len(core_a):
        return MammothResult(core_a, core_b, shorter, Transform(np.eye(3), np.zeros(3)), 0.0)
    mobile, target = a[core_a], b[core_b]
    transform = superpose(mobile, target)
    rmsd = float(np.linalg.norm(transform.apply(mobile) - target)) / len(core_a) ** 0.5
    return MammothResult(core_a, core_b, shorter, transform, rmsd)


def _common_core(a: Floats, b: Floats) -> tuple[Ints, Ints]:
    scores = similarity_matrix(a, b)
    rows, columns = best_path(scores)
    in_a, in_b = residue_pairs(rows, columns)
    (seeds,) = (scores[rows, columns] > SEED_SIMILARITY).nonzero()
    core = largest_core(a[in_a], b[in_b], seeds)
    return in_a[core], in_b[core]

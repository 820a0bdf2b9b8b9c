"""MAMMOTH from two Cα traces to their common core and its significance."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import Transform, superpose
from ..base.lazy import lazy
from .alignment import WINDOW, best_path, residue_pairs, similarity_matrix
from .maxsub import SEED_SIMILARITY, largest_core
from .significance import BORDERLINE, CALIBRATED_LENGTHS, PUBLISHED, REFITTED, SIGNIFICANT, percent_matched

MIN_RESIDUES = WINDOW + 1  # the atoms of one window
MAX_COORDINATE = 1e5  # Å; ten times what a PDB file can hold


@dataclass(frozen=True, eq=False)
class MammothResult:
    """The common core of two chains, and the significance of their *similarity*.

    Attributes
    ----------
    core_a, core_b : (matched,) int arrays
        Indices of the matched residues, in ascending order: core_a[k] pairs with core_b[k].
    shorter : int
        The length of the shorter chain, N.
    transform : Transform
        Puts the core of the first chain on that of the second; the identity if nothing matched.
    rmsd : float
        Of the core after that motion, in Å; 0 if nothing matched.
    """

    core_a: Ints
    core_b: Ints
    shorter: int
    transform: Transform
    rmsd: float

    @lazy
    def matched(self) -> int:
        """The number of residue pairs in the core."""
        return len(self.core_a)

    @lazy
    def psi(self) -> float:
        """The core as a percentage of the shorter chain."""
        return percent_matched(self.matched, self.shorter)

    @lazy
    def z(self) -> float:
        """Standard deviations by which `psi` exceeds that of unrelated chains of this length."""
        return REFITTED.z(self.psi, self.shorter)

    @lazy
    def minus_ln_p(self) -> float:
        """-ln `p`, which stays exact where `p` is too small for a float."""
        return REFITTED.minus_ln_p(self.z)

    @lazy
    def p(self) -> float:
        """The chance that chains of different folds match as well."""
        return math.exp(-self.minus_ln_p)

    @lazy
    def z_published(self) -> float:
        """`z` with the MAMMOTH program's constants."""
        return PUBLISHED.z(self.psi, self.shorter)

    @lazy
    def minus_ln_p_published(self) -> float:
        """`minus_ln_p` with the MAMMOTH program's constants."""
        return PUBLISHED.minus_ln_p(self.z_published)

    @lazy
    def p_published(self) -> float:
        """`p` with the MAMMOTH program's constants."""
        return math.exp(-self.minus_ln_p_published)

    @lazy
    def significant(self) -> bool:
        """Whether -ln P is above 4.5, which is about P < 0.01."""
        return self.minus_ln_p > SIGNIFICANT

    @lazy
    def borderline(self) -> bool:
        """Whether -ln P is from 4.0 to 5.25, where a predicted model tends to be only partly right."""
        return BORDERLINE[0] <= self.minus_ln_p <= BORDERLINE[1]

    @lazy
    def calibrated(self) -> bool:
        """Whether `shorter` is among the lengths on which the statistics were fitted."""
        return self.shorter in CALIBRATED_LENGTHS

    def to_dict(self) -> dict[str, Any]:
        """The numbers and verdicts, as plain Python values."""
        return {name: getattr(self, name) for name in _REPORTED}


_REPORTED = (
    "matched",
    "psi",
    "z",
    "p",
    "minus_ln_p",
    "z_published",
    "p_published",
    "minus_ln_p_published",
    "shorter",
    "rmsd",
    "significant",
    "borderline",
    "calibrated",
)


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
    a, b = _checked_trace(ca_a, "first"), _checked_trace(ca_b, "second")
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


def _checked_trace(coordinates: ArrayLike, which: str) -> Floats:
    """`coordinates` as an (n, 3) array, or a MeloError about the `which` ("first", "second") structure."""
    subject = f"The {which} structure"
    try:
        given = np.asarray(coordinates)
        # A table with other columns yields objects; text and complex numbers are refused.
        trace = given.astype(np.float64, casting="unsafe" if given.dtype == object else "same_kind")
    except (TypeError, ValueError, OverflowError):
        raise MeloError(
            f"{subject} is not an array of real numbers: give its Cα coordinates as an (n, 3) array."
        ) from None
    if trace.ndim != 2 or trace.shape[1] != 3:
        raise MeloError(f"{subject} has shape {trace.shape}: give its Cα coordinates as an (n, 3) array.")
    if len(trace) < MIN_RESIDUES:
        raise MeloError(
            f"{subject} is too short for MAMMOTH: it needs {MIN_RESIDUES} residues and has {len(trace)}. "
            "Choose a longer chain."
        )
    if not np.abs(trace).max() <= MAX_COORDINATE:
        row = int(np.argmin((np.abs(trace) <= MAX_COORDINATE).all(axis=1)))
        fault = f"beyond {MAX_COORDINATE:,.0f} Å" if np.isfinite(trace[row]).all() else "NaN or infinite"
        raise MeloError(f"{subject} has a coordinate that is {fault} in row {row}: correct or remove that residue.")
    return trace


def _common_core(a: Floats, b: Floats) -> tuple[Ints, Ints]:
    scores = similarity_matrix(a, b)
    rows, columns = best_path(scores)
    in_a, in_b = residue_pairs(rows, columns)
    (seeds,) = (scores[rows, columns] > SEED_SIMILARITY).nonzero()
    core = largest_core(a[in_a], b[in_b], seeds)
    return in_a[core], in_b[core]

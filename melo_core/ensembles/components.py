"""The directions in which the members of a stack differ most."""

import numpy as np

from ..base.arrays import Floats, Ints
from .traces import BLOCK, SAMPLE, Traces, mean_of_known, sample

COMPONENTS = 3  # that are kept


def principal_components(traces: Traces) -> tuple[Floats, Floats]:
    """Of superposed traces: (members, k) projections, and each component's share of the variance.

    Projections are in Å of RMSD, and rise from the first member. A missing residue is taken at its mean position.
    """
    used = traces.judged.any(axis=0)

    def positions(members: Ints | slice) -> Floats:
        part = traces.take(members)
        return np.where(part.judged[..., None], part.ca, np.nan)[:, used].reshape(len(part), -1).astype(float)

    offsets = positions(sample(len(traces), SAMPLE))
    centre = mean_of_known(offsets, np.nan)
    offsets = np.nan_to_num(offsets - centre)
    variances, vectors = np.linalg.eigh(offsets @ offsets.T)
    # Below a thousandth of an ångström there is only the rounding of coordinates.
    kept = np.flatnonzero(variances > 1e-6 * offsets.size)[::-1][:COMPONENTS]
    axes = offsets.T @ vectors[:, kept] / np.sqrt(variances[kept] * used.sum())
    blocks = (positions(slice(start, start + BLOCK)) for start in range(0, len(traces), BLOCK))
    projections = np.concatenate([np.nan_to_num(block - centre) @ axes for block in blocks])
    return projections * np.where(projections[0] > 0, -1, 1), variances[kept] / max(variances.sum(), 1e-12)

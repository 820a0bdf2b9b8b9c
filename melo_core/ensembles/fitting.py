"""Superposing a stack of Cα traces, and their spread. A stack is (members, residues, 3), with NaN for a gap."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import best_rotation, dot
from .traces import BLOCK, Traces, mean_of_known, sample

CORE_MEMBERS, CORE_ROUNDS = 100, 6  # from which, and in how many refits, the core is found
CORE_SPREAD, LEAST_SPREAD_A = 1.5, 0.1  # the core varies by at most this many times the median, plus rounding


def fit_all(ca: Floats, target: Floats, residues: Ints) -> Floats:
    """(members, 4, 4) least-squares motions of each member's `residues` onto (residues, 3) `target`.

    They are NaN for a member that resolves fewer than three of them.
    """
    motions = np.tile(np.eye(4), (len(ca), 1, 1))
    for start in range(0, len(ca), BLOCK):
        mobile, fixed = ca[start : start + BLOCK, residues].astype(float), target[residues]
        weight = np.isfinite(mobile[..., :1] + fixed[:, :1])
        count = weight.sum(axis=1)
        mobile, fixed = np.where(weight, mobile, 0), np.where(weight, fixed, 0)
        mobile_centre, fixed_centre = (points.sum(axis=1) / np.maximum(count, 1) for points in (mobile, fixed))
        rotation = best_rotation(((mobile - mobile_centre[:, None]) * weight).swapaxes(1, 2) @ fixed)
        block = motions[start : start + BLOCK]
        block[:, :3, :3], block[:, :3, 3] = rotation, fixed_centre - np.einsum("mij,mj->mi", rotation, mobile_centre)
        block[count[:, 0] < 3] = np.nan
    return motions


def moved(ca: Floats, motions: Floats) -> Floats:
    """The stack with each member's (4, 4) motion applied."""
    motions = motions.astype(ca.dtype)
    result = ca @ motions[:, :3, :3].swapaxes(1, 2)
    result += motions[:, None, :3, 3]
    return result


def fluctuation(ca: Floats) -> Floats:
    """Each residue's RMS distance in Å from its mean position in a superposed stack; NaN where none has it."""
    offsets = ca - mean_of_known(ca)
    return np.sqrt(mean_of_known(dot(offsets, offsets), np.nan)).astype(float)


def common_core(traces: Traces, target: Floats, candidates: Ints) -> Ints:
    """Those of the `candidates` that vary least, among the members and `target`, once they are superposed."""
    ca, core = np.concatenate([traces.ca[sample(len(traces), CORE_MEMBERS)], target[None]]), candidates
    for _ in range(CORE_ROUNDS):
        spread = fluctuation(moved(ca, fit_all(ca, target, core)))[candidates]
        kept = candidates[spread <= CORE_SPREAD * np.median(spread) + LEAST_SPREAD_A]
        core = kept if len(kept) >= 3 else core
    return core


def turn_angles(motions: Floats) -> Floats:
    """Degrees by which each (4, 4) motion turns."""
    cosines = (np.trace(motions[:, :3, :3], axis1=1, axis2=2) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))

"""A stack of Cα traces on common residues."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, Ints

SAMPLE = 400  # members in which clusters and components are sought, so that time stays linear
BLOCK = 2000  # members that are worked on at once
COMMON_SHARE = 0.8  # of the members, for a residue to count as resolved, or unresolved, in all of them


@dataclass(frozen=True, eq=False)
class Traces:
    """Structures of one family, on common residues.

    Attributes
    ----------
    ca : (members, residues, 3) array
        In Å, with NaN where a member lacks a residue.
    judged : (members, residues) bool array
        Resolved residues whose place means something, unlike the last few of a chain.
    disordered : (members, residues) bool array
        Residues inside a chain that the member has, but does not resolve.
    """

    ca: Floats
    judged: Bools
    disordered: Bools

    def __len__(self) -> int:
        return len(self.ca)

    def take(self, members: Ints | slice) -> Traces:
        return Traces(self.ca[members], self.judged[members], self.disordered[members])

    def common(self) -> Ints:
        """The residues that nearly all members resolve."""
        attendance = self.judged.sum(axis=0)
        return np.flatnonzero(attendance >= COMMON_SHARE * attendance.max())


def sample(count: int, most: int) -> Ints:
    """At most `most` of `count` indices, one from each equal part. Even steps could fall in step with a period."""
    edges = np.linspace(0, count, min(count, most) + 1).round().astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def mean_of_known(values: Floats, otherwise: float = 0.0) -> Floats:
    """Over the first axis and without NaN; `otherwise` where there is nothing else."""
    mean = values.mean(axis=0)
    if (gaps := np.isnan(mean)).any():
        part = values[:, gaps]
        count = np.isfinite(part).sum(axis=0)
        mean[gaps] = np.where(count, np.nansum(part, axis=0) / np.maximum(count, 1), otherwise)
    return mean

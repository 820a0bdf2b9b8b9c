"""The scores of all against all, and the clusters of the structures."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, Ints
from ..scores import THRESHOLD

SCORE_COLUMNS = ("melo", "vss", "sps", "vss_unwrapped", "tm_score", "lddt")


@dataclass(frozen=True, eq=False)
class Scores:
    """Symmetric (n, n) matrices, with NaN on the diagonal and wherever a score is unavailable."""

    melo: Floats
    vss: Floats
    sps: Floats
    vss_unwrapped: Floats
    tm_score: Floats
    lddt: Floats

    def take(self, rows: Ints) -> "Scores":
        """The scores among these structures."""
        return Scores(*(getattr(self, name)[np.ix_(rows, rows)] for name in SCORE_COLUMNS))

    def without_vss(self) -> int:
        """How many scored pairs have no VSS."""
        return int(np.triu(np.isnan(self.vss) & ~np.isnan(self.melo)).sum())

    def wrap_artefacts(self) -> int:
        """How many pairs reach the threshold only because angles near ±180° change sign."""
        return int(np.triu((self.vss >= THRESHOLD) & (np.maximum(self.vss_unwrapped, self.sps) < THRESHOLD)).sum())


@dataclass(frozen=True, eq=False)
class Grouping:
    """The structures that have a score, in the order of their tree."""

    names: list[str]
    scores: Scores
    cluster: Ints  # from 1, the largest first
    branches: Floats  # (n - 1, 4, 2): the corners of each fork of the tree, as place and height

    @property
    def count(self) -> int:
        """The number of clusters."""
        return int(self.cluster.max())

    def members(self, cluster: int) -> Ints:
        """The rows of one cluster."""
        return np.flatnonzero(self.cluster == cluster)

    def mean_within(self) -> Floats:
        """Each structure's mean MELO-score against the rest of its cluster; NaN if it has none."""
        known = (self.cluster[:, None] == self.cluster) & ~np.isnan(self.scores.melo)
        sums, counts = np.sum(self.scores.melo, axis=1, where=known), known.sum(axis=1)
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)

    def representatives(self) -> list[int]:
        """For each cluster, the member that is closest to the others."""
        means = np.nan_to_num(self.mean_within(), nan=np.inf)
        clusters = map(self.members, range(1, self.count + 1))
        return [int(members[np.argmin(means[members])]) for members in clusters]

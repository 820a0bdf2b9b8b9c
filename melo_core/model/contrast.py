"""What a contrast of two groups holds. A difference is always that of the second group from the first."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints
from .comparison import Comparison
from .findings import Finding
from .tracks import CONTRAST_TRACKS

LISTED_SHARE = 0.3  # between the groups


@dataclass(frozen=True, eq=False, kw_only=True)
class Difference(Finding):
    """A finding of a contrast. Its `indices` are residue pairs of the representatives.

    Attributes
    ----------
    kind : str
        "turn", "shift", "state", "order", "refolding", "flexibility", "ligand", "contact" or "rotamer".
    confident : bool
        Whether it is supported. With too little data, the largest differences are listed without support.
    size : float
        The second group's mean less the first's, in `unit`: "Å", "°", or "" for a share.
    interval : (float, float) or None
        The 95% interval of `size`, which does not allow for its having been picked as the largest.
    p : float or None
        The chance of such evidence anywhere in the result, if the groups were alike.
    quantity, values
        What was measured, and its value in each of the contrast's `members`; NaN where one lacks it.
    """

    size: float
    interval: tuple[float, float] | None
    unit: str
    p: float | None
    quantity: str = ""
    values: tuple[float, ...]

    @property
    def is_change(self) -> bool:
        return self.confident


@dataclass(frozen=True)
class GroupMember:
    """One independent structure or run, of `group` 1 or 2. `frames` counts its frames, models or copies."""

    name: str
    group: int
    frames: int
    is_run: bool


@dataclass(frozen=True)
class ResidueShift:
    """One residue, in Å. `margin` is half of the 95% interval of its shift, and `pair` its place in `comparison`.

    Each RMSF comes with its band: the range of the runs, or the 95% interval for structures. NaN is for no value.
    """

    residue: str
    pair: int | None
    shift: float
    margin: float
    p: float
    supported: bool
    rmsf_first: float
    rmsf_first_low: float
    rmsf_first_high: float
    rmsf_second: float
    rmsf_second_low: float
    rmsf_second_high: float


@dataclass(frozen=True)
class Share:
    """The share of each group that has something: a contact with the partner `what`, or the rotamer `what`."""

    residue: str
    what: str
    first: float
    second: float
    p: float  # NaN if it was not tested
    supported: bool

    @property
    def differs(self) -> bool:
        """Whether it is worth a row on a screen."""
        return self.supported or abs(self.second - self.first) >= LISTED_SHARE


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast:
    """What differs between two groups of structures or runs, and whether that is more than chance.

    Attributes
    ----------
    names
        Those of the two groups.
    changed
        Whether any difference is supported, however small.
    headline
        The main differences or, without any, the smallest shift that would have shown.
    findings : tuple of Difference
        The most important first.
    design
        What the test rests on: "replicates", the "spread" of one group, the "autocorrelation" of runs, or "none".
    detectable
        The shift of a typical residue, in Å, that would have been found four times in five.
    confounders
        What else parts the groups: "crystal form", "method" or "resolution".
    members : tuple of GroupMember
        The independent structures and runs.
    left_out
        The name and the cause of each that could not be used.
    residues : tuple of ResidueShift
        Each residue's mean shift and flexibility.
    contacts, side_chains : tuple of Share
        Every contact, and the rotamers whose shares differ; the supported ones first.
    melo_within, melo_between
        The median MELO-score of a few pairs within each group, and between the two.
    comparisons
        Holds the comparison of the two representatives, which `comparison` also gives.
    means
        The (pairs, 3) mean Cα positions of each group, for the residue pairs of that comparison.
    core
        The pairs on which all members are superposed.
    """

    version: str
    names: tuple[str, str]
    options: dict[str, Any]
    changed: bool
    headline: str
    findings: tuple[Difference, ...]
    notes: tuple[str, ...]
    design: str
    detectable: float | None
    confounders: tuple[str, ...]
    members: tuple[GroupMember, ...]
    left_out: tuple[tuple[str, str], ...]
    residues: tuple[ResidueShift, ...]
    contacts: tuple[Share, ...]
    side_chains: tuple[Share, ...]
    melo_within: tuple[float | None, float | None]
    melo_between: float | None
    comparisons: tuple[Comparison, ...]
    means: tuple[Floats, Floats]
    core: Ints
    files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<Contrast of {self.names[0]} and {self.names[1]}: {self.headline}>"

    @property
    def comparison(self) -> Comparison:
        return self.comparisons[0]

    def pairs_of(self, share: Share) -> Ints:
        """The residue pairs of the representatives that a contact or a rotamer belongs to."""
        return np.flatnonzero(np.isin(self.comparison.labels_a, [share.residue, share.what]))

    def by_pair(self, field: str) -> Floats:
        """A field of `residues`, for each residue pair of the representatives."""
        values = np.full(self.comparison.pairs, np.nan)
        for each in self.residues:
            if each.pair is not None:
                values[each.pair] = getattr(each, field)
        return values

    @property
    def tracks(self) -> Mapping[str, Floats]:
        """For the residue pairs of the representatives."""
        return {track.column: track.values(self) for track in CONTRAST_TRACKS}

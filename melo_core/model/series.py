"""Series: the states of an ensemble or trajectory, and the scores of each member against one reference."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from ..base.arrays import Floats, Ints
from ..base.geometry import Transform
from ..base.lazy import lazy
from ..scores import is_wrap_artefact
from .comparison import Comparison
from .members import Association, ContactCourse, Departure, MemberLigand, MemberShapes, Site, SwitchingPart


class LocalScores(NamedTuple):
    """Those that need the surface."""

    melo: float | None = None
    vss: float | None = None
    vss_unwrapped: float | None = None
    quadrant: str | None = None


@dataclass(frozen=True)
class Frame:
    """One member: its scores against the reference, or the reason why there are none.

    Attributes
    ----------
    cluster : int or None
        Its state, from 1 for the largest.
    turns : tuple of float or None
        Degrees by which each of the series' `segments` is turned against the core, compared with the reference.
    components : tuple of float
        Its place along the first principal components, in Å of RMSD.
    time : float or None
        In ps, where a trajectory gives it.
    run : int or None
        Which of the trajectories it belongs to, from 1.
    substate : str
        Such as "1b", where its state holds groups that differ only in loose loops or in details; otherwise empty.
    positions : tuple of int or None
        That of each of the series' `switches`, from 1 for the commonest.
    mutations : tuple of str
        Against the reference, such as "M102K".
    ligands : tuple of MemberLigand
    departure : Departure or None
    """

    name: str
    melo: float | None = None
    vss: float | None = None
    sps: float | None = None
    vss_unwrapped: float | None = None
    rmsd: float | None = None
    quadrant: str | None = None
    error: str = ""
    cluster: int | None = None
    turns: tuple[float | None, ...] = ()
    components: tuple[float, ...] = ()
    time: float | None = None
    run: int | None = None
    substate: str = ""
    positions: tuple[int | None, ...] = ()
    mutations: tuple[str, ...] = ()
    ligands: tuple[MemberLigand, ...] = ()
    departure: Departure | None = None

    @property
    def is_wrap_artefact(self) -> bool:
        """Whether VSS passes the threshold only because angles near ±180° change sign."""
        return is_wrap_artefact(self.vss, self.vss_unwrapped)

    @property
    def remark(self) -> str:
        """The quadrant as it is shown."""
        quadrant = self.quadrant or "-"
        return f"{quadrant} (VSS high by ±180°)" if self.is_wrap_artefact else quadrant


class WaitingFrame(Frame):
    """One of a long run, whose local scores are computed when one of them is first read."""

    _score: Callable[[], LocalScores]
    is_waiting: Callable[[], bool]

    @classmethod
    def of(cls, frame: Frame, score: Callable[[], LocalScores], is_waiting: Callable[[], bool]) -> Frame:
        waiting = object.__new__(cls)
        vars(waiting).update({name: value for name, value in vars(frame).items() if name not in LocalScores._fields})
        vars(waiting).update(_score=score, is_waiting=is_waiting)
        return waiting

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and astuple(self) == astuple(other)

    def __hash__(self) -> int:
        return hash(self.name)

    @lazy
    def melo(self) -> float | None:
        return self._score().melo

    @lazy
    def vss(self) -> float | None:
        return self._score().vss

    @lazy
    def vss_unwrapped(self) -> float | None:
        return self._score().vss_unwrapped

    @lazy
    def quadrant(self) -> str | None:
        return self._score().quadrant


@dataclass(frozen=True)
class Cluster:
    """One state. `representative` indexes the frames, and `text` says what sets it apart from a larger state."""

    number: int
    size: int
    representative: int
    text: str = ""


@dataclass(frozen=True)
class MainSegment:
    """A rigid part whose turn is followed through the frames. `residues` and `indices` are of the reference."""

    name: str
    residues: str
    indices: tuple[int, ...]


def _empty() -> Any:
    return np.zeros(0)


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """Which states there are among many structures. A series of release 0.1 has only its scores.

    Attributes
    ----------
    reference : str
    frames : tuple of Frame
    tracks : mapping
        Each value that the reference's residues have, by its name in the table of residues.
    headline : str
    clusters : tuple of Cluster
    segments : tuple of MainSegment
    labels : tuple of str
        The names of the reference's residues.
    core : array
        The residues on which the members are superposed.
    explained : tuple of float
        Each principal component's share of the variance.
    superpositions : (frames, 4, 4) array
        See `superposition`.
    is_trajectory : bool
        Whether the members are the frames of one object, in their order.
    comparisons : tuple of Comparison
        Of the largest state's representative with that of each further state; or, for one state, of its extremes.
    switches : tuple of SwitchingPart
    sites : tuple of Site
    associations : tuple of Association
        What goes with the states, the strongest first.
    contacts : tuple of ContactCourse
        Of a simulation, those that change most closely with the motion first.
    sampled_frames : tuple of int
        The frames, from 0, in which those were sought.
    """

    reference: str
    frames: tuple[Frame, ...]
    tracks: Mapping[str, Floats]
    headline: str = ""
    clusters: tuple[Cluster, ...] = ()
    segments: tuple[MainSegment, ...] = ()
    notes: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    core: Ints = field(default_factory=_empty)
    explained: tuple[float, ...] = ()
    superpositions: Floats = field(default_factory=_empty)
    is_trajectory: bool = False
    comparisons: tuple[Comparison, ...] = ()
    switches: tuple[SwitchingPart, ...] = ()
    sites: tuple[Site, ...] = ()
    associations: tuple[Association, ...] = ()
    contacts: tuple[ContactCourse, ...] = ()
    sampled_frames: tuple[int, ...] = ()
    shapes: MemberShapes | None = None
    options: dict[str, Any] = field(default_factory=dict)
    version: str = __version__
    files: tuple[Path, ...] = ()  # that it was read from

    def __repr__(self) -> str:
        return f"<Series of {len(self.frames)} against {self.reference}: {self.headline}>"

    @property
    def has_local_scores(self) -> bool:
        """False for a long run until the MELO-score and VSS of all frames have been computed, as saving does."""
        return not any(isinstance(frame, WaitingFrame) and frame.is_waiting() for frame in self.frames)

    @property
    def mean_sps(self) -> Floats:
        """For each residue of the reference, the mean SPS over the other members; NaN where none paired it."""
        return self.tracks["mean_sps"]

    @property
    def mean_c(self) -> Floats:
        """The same for c_i."""
        return self.tracks["mean_c"]

    @property
    def rmsf(self) -> Floats:
        """Each Cα's RMS distance in Å from its mean position, with the common cores superposed."""
        return self.tracks["rmsf"]

    @property
    def resolved(self) -> Floats:
        """The share of the members that have each residue."""
        return self.tracks["resolved"]

    def superposition(self, index: int) -> Transform | None:
        """The motion that puts a frame's common core on the reference's; None for one that has none."""
        if not len(self.superpositions) or np.isnan(matrix := self.superpositions[index]).any():
            return None
        return Transform(matrix[:3, :3], matrix[:3, 3])

"""Series: the states of an ensemble or trajectory, and the scores of each member against one reference."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, records
from ..base.arrays import Floats, Ints, nullable
from ..base.geometry import Transform
from ..scores import is_wrap_artefact
from .comparison import Comparison
from .notebook import InNotebook

SERIES_FORMAT = 2

_PLAIN = ("version", "reference", "options", "headline", "is_trajectory")
_LISTS = ("explained", "notes", "labels")
_PER_RESIDUE = ("mean_sps", "mean_c", "rmsf", "resolved")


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

    @property
    def is_wrap_artefact(self) -> bool:
        """Whether VSS passes the threshold only because angles near ±180° change sign."""
        return is_wrap_artefact(self.vss, self.vss_unwrapped)

    @property
    def remark(self) -> str:
        """The quadrant as it is shown."""
        return (self.quadrant or "-") + " (VSS high by ±180°)" * self.is_wrap_artefact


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
class Series(InNotebook):
    """Which states there are among many structures. A series of release 0.1 has only the first four fields.

    Attributes
    ----------
    reference : str
    frames : tuple of Frame
    mean_sps, mean_c : (residues,) arrays
        For each residue of the reference, the mean over the other members; NaN where none paired it.
    headline : str
    clusters : tuple of Cluster
    segments : tuple of MainSegment
    labels : tuple of str
        The names of the reference's residues.
    rmsf : (residues,) array
        Each Cα's RMS distance in Å from its mean position, with the common cores superposed.
    resolved : (residues,) array
        The share of the members that have each residue.
    core : array
        The residues on which the members are superposed.
    explained : tuple of float
        Each principal component's share of the variance.
    superpositions : (frames, 4, 4) array
        See `superposition`.
    is_trajectory : bool
        Whether the members are the frames of one object, in their order.
    comparisons : tuple of Comparison
        Of the largest state's representative with that of each further state. Then, where there is one state
        or the motion is continuous, of the two extremes.
    """

    reference: str
    frames: tuple[Frame, ...]
    mean_sps: Floats
    mean_c: Floats
    headline: str = "Saved by MELO 0.1, which found no states; compare the structures again for them."
    clusters: tuple[Cluster, ...] = ()
    segments: tuple[MainSegment, ...] = ()
    notes: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    rmsf: Floats = field(default_factory=_empty)
    resolved: Floats = field(default_factory=_empty)
    core: Ints = field(default_factory=_empty)
    explained: tuple[float, ...] = ()
    superpositions: Floats = field(default_factory=_empty)
    is_trajectory: bool = False
    comparisons: tuple[Comparison, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    version: str = __version__
    files: tuple[Path, ...] = field(default=(), metadata={"stored": False})  # that it was read from

    def __repr__(self) -> str:
        return f"<Series of {len(self.frames)} against {self.reference}: {self.headline}>"

    def superposition(self, index: int) -> Transform | None:
        """The motion that puts a frame's common core on the reference's; None for one that has none."""
        if not len(self.superpositions) or np.isnan(matrix := self.superpositions[index]).any():
            return None
        return Transform(matrix[:3, :3], matrix[:3, 3])

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON. `from_dict` and `melo_core.load` read it back."""
        return {
            "format": SERIES_FORMAT,
            "kind": "series",
            **{name: getattr(self, name) for name in _PLAIN},
            **{name: list(map(_plain, getattr(self, name))) for name in ("clusters", "segments", "frames")},
            **{name: list(getattr(self, name)) for name in _LISTS},
            **{name: nullable(getattr(self, name)) for name in _PER_RESIDUE},
            "core": self.core.tolist(),
            "comparisons": [comparison.to_dict() for comparison in self.comparisons],
            "superpositions": records.to_record(self.superpositions),
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Series:
        """The series that `to_dict` gave, of this or an earlier release."""
        arrays: dict[str, Any] = {name: np.array(record[name], dtype=float) for name in _PER_RESIDUE if name in record}
        frames = _rows(Frame, record["frames"])
        if record["format"] == 1 or not record["clusters"]:
            return cls(record["reference"], frames, **arrays, version="0.1.0")
        plain: dict[str, Any] = {name: record[name] for name in _PLAIN} | {name: tuple(record[name]) for name in _LISTS}
        return cls(
            **plain,
            **arrays,
            frames=frames,
            clusters=_rows(Cluster, record["clusters"]),
            segments=_rows(MainSegment, record["segments"]),
            core=np.array(record["core"], dtype=int),
            comparisons=tuple(map(Comparison.from_dict, record["comparisons"])),
            superpositions=records.from_record(np.ndarray, record["superpositions"]),
        )


def _plain(row: Any) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(row).items()}


def _rows(kind: Any, rows: list[dict[str, Any]]) -> tuple[Any, ...]:
    """Fields that a later release has added are passed over."""
    known = kind.__dataclass_fields__
    return tuple(
        kind(
            **{name: tuple(value) if isinstance(value, list) else value for name, value in row.items() if name in known}
        )
        for row in rows
    )

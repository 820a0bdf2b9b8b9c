"""What is reported about one segment."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..arrays import Ints
from ..geometry import Transform
from .axis import Axis

Kind = Literal["core", "rigid", "flexible"]


@dataclass(frozen=True, eq=False)
class Segment:
    """Residues that move as one rigid body, or a stretch that fits no such body.

    Attributes
    ----------
    name : str
        "core", then "S1", "S2", ... for rigid parts and "F1", "F2", ... for flexible stretches.
    kind : {"core", "rigid", "flexible"}
    indices : (m,) array
        Sorted positions among the residue pairs.
    residues : tuple of str
        The labels of those pairs.
    rotation_deg : float or None
        The turn relative to the core: 0 for the core, None for a flexible stretch.
    shift : float
        Mean Cα displacement in Å with the cores superposed; 0 for the core.
    rmsd : float
        Cα RMSD in Å under the segment's own `fit`.
    hinges : tuple of str
        The residue just outside, wherever the chain runs on into another segment. Empty for the core.
    hinge_indices : (h,) array
        The positions of the hinges among the residue pairs.
    fit : Transform
        The least-squares motion of this segment from the first structure onto the second.
    axis : Axis or None
        The screw axis relative to the core; None where there is no turn to speak of.
    anchor : str or None
        In a complex, the name of the largest rigid part that shares a chain with this one, unless
        that is the core or this part itself.
    anchor_rotation_deg : float or None
        The turn relative to the anchor: the motion within the chain, without that of the whole subunit.
    """

    name: str
    kind: Kind
    indices: Ints
    residues: tuple[str, ...]
    rotation_deg: float | None
    shift: float
    rmsd: float
    hinges: tuple[str, ...]
    hinge_indices: Ints
    fit: Transform
    axis: Axis | None
    anchor: str | None = None
    anchor_rotation_deg: float | None = None

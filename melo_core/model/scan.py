"""What a scan of an archive finds: chains, their families, and the changes between the families' states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .members import Association


@dataclass(frozen=True)
class ChainFacts:
    """One protein chain of a file, or with `error` a file that could not be read."""

    chain: str = ""  # as MELO names it
    label: str = ""  # as the file does
    sequence: str = ""
    ligands: Sequence[str] = ()
    ions: Sequence[str] = ()
    touching: Sequence[str] = ()  # other chains of the file
    title: str = ""
    molecule: str = ""  # its name in the header
    accession: str = ""
    method: str = ""
    resolution: float | None = None
    ph: float | None = None
    temperature: float | None = None
    cell: Sequence[Any] = ()  # a crystal's six parameters and its space group
    is_predicted: bool = False
    error: str = ""


@dataclass(frozen=True)
class StateChange:
    """What tells two states of a family apart, from their representatives.

    Attributes
    ----------
    states : (int, int)
        From 1.
    kind, place : str
        Those of the first finding.
    size, weight : float
        How far that moves in Å; and the summed square of all changes' motions, in Å².
    superposition, view : list of float
        The (4, 4) motion that puts the first on the second, and the (3, 3) directions of view, row by row.
    """

    states: Sequence[int]
    headline: str
    changed: bool
    kind: str
    place: str
    size: float
    turn: float | None
    weight: float
    is_at_end: bool  # all that changes lies at an end of the chain
    melo: float
    vss: float | None
    sps: float
    rmsd: float
    identity: float
    moved_identity: float  # among the residues of the first finding
    mutations: Sequence[str]
    superposition: Sequence[float]
    view: Sequence[float]


@dataclass(frozen=True)
class StateTrace:
    """A representative for the index's 3D view. Residues with one `column` are partners."""

    xyz: Sequence[float]
    columns: Sequence[int]
    residues: Sequence[str]
    secondary: str


@dataclass(frozen=True)
class FamilyStates:
    """Lists have an entry for each member of the family, or for each state. Members count from 0."""

    state: Sequence[int] = ()  # 0 for a member that could not be placed
    mutations: Sequence[Sequence[str]] = ()  # against the commonest letters
    representatives: Sequence[int] = ()
    traces: Sequence[StateTrace] = ()  # none for a single state
    changes: Sequence[StateChange] = ()
    error: str = ""


@dataclass(eq=False)
class ScanMember:
    """A chain in its place."""

    name: str
    file: str
    entry: str  # the file's name in the tables
    facts: ChainFacts
    family: int | None = None
    state: int | None = None
    is_representative: bool = False
    mutations: Sequence[str] = ()
    partners: Sequence[str] = ()
    crystal_form: str = ""


@dataclass(eq=False)
class Family:
    """Chains that are joined by pairs over the identity limit. Its `number` counts from 1 for the largest."""

    number: int
    members: list[ScanMember]
    states: FamilyStates
    associations: Sequence[Association] = ()
    # By two states, the lower first: how many scored pairs of members they have, and how many reach the threshold.
    pairs: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)

    def representative(self, state: int) -> ScanMember:
        return self.members[self.states.representatives[state - 1]]

    def size(self, state: int) -> int:
        return self.states.state.count(state)

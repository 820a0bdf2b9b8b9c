"""What a host must provide."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..arrays import Floats
from ..geometry import Transform
from ..report import Report
from ..structure import Protein, ResidueKey

# A handle is the host's name for an object that was read. It outlives renaming, and is saved in sessions.
Residues = dict[str, list[ResidueKey]]
Colors = dict[str, dict[ResidueKey, int]]  # 0xRRGGBB
Attributes = dict[str, dict[ResidueKey, dict[str, Any]]]


@dataclass(frozen=True)
class Entry:
    """An object with protein in it, as the pickers offer it."""

    name: str
    selection: str
    chains: tuple[str, ...]
    states: int


@dataclass(frozen=True)
class Source:
    """A selection in the host's language, and a state counted from 1; None is the one on show."""

    selection: str
    state: int | None = None


@dataclass(frozen=True, eq=False)
class LoadedStructure:
    """A protein, and where in the viewer it came from."""

    protein: Protein
    handle: str
    state: int


@dataclass(frozen=True)
class Legend:
    """Evenly spaced colours with their labels: a gradient from 0 to `maximum`, or separate swatches."""

    title: str
    colors: tuple[int, ...]
    labels: tuple[str, ...]
    maximum: float | None = None


@dataclass(frozen=True, eq=False)
class Shape:
    """A "ball" at `start`, or a "rod" or "cone" from `start` to `end`, in scene coordinates."""

    kind: str
    start: Floats
    end: Floats
    radius: float
    color: int


@dataclass(frozen=True)
class Action:
    """A command, named and spelled as the controller's method and its keywords are."""

    command: str
    arguments: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


class Viewer(Protocol):
    """Methods pass over objects and residues that no longer exist. Only reading raises MeloError."""

    def entries(self) -> list[Entry]:
        """The objects that hold protein."""

    def chains_of(self, entry: Entry, chains: Sequence[str]) -> str:
        """The selection of some chains of an entry."""

    def read(self, source: Source) -> LoadedStructure:
        """The whole object that holds the selection, with the selection marked."""

    def split(self, selection: str) -> list[tuple[str, Source]]:
        """A name and a source for each state of each object that holds selected protein."""

    def name_of(self, handle: str) -> str | None:
        """The object's present name among the entries; None once it is deleted."""

    def positions(self, handle: str, state: int, residues: Sequence[ResidueKey]) -> Floats:
        """Where the Cα atoms are now, (n, 3); NaN for any that is gone."""

    def picked(self) -> Residues:
        """What the user has selected in objects that were read. Polled, so it must be quick."""

    def undoable(self, name: str) -> AbstractContextManager[None]:
        """Makes the changes within one step to undo, where the host has that. May be nested."""

    def paint(self, colors: Colors) -> None:
        """Colour residues, and end any highlight."""

    def highlight(self, colors: Colors) -> None:
        """Colour residues until the next call of `highlight` or `paint`."""

    def restore_colors(self) -> None:
        """Give back the colours that `paint` and `highlight` covered."""

    def annotate(self, attributes: Attributes) -> None:
        """Set residue attributes, where the host has them. None stands for no value."""

    def name_selections(self, group: str, selections: Mapping[str, Residues]) -> None:
        """Replace the named selections that an earlier call made for `group`."""

    def show_legend(self, legend: Legend | None) -> None: ...

    def draw(self, shapes: Sequence[Shape]) -> None:
        """Replace the shapes drawn before, without moving the camera."""

    def move(self, handle: str, transform: Transform, state: int | None) -> None:
        """Move a whole object, ligands included: one state, or all of them for None."""

    def bring_into_view(self, residues: Residues) -> None:
        """Point the camera at these residues, if they are not in view."""

    def show_state(self, handle: str, state: int) -> None: ...

    def show_report(self, report: Report) -> None: ...

    def run(self, action: Action) -> None:
        """Log a command and carry it out."""

    def log(self, action: Action) -> None:
        """Log the command for work that the panel did in the background."""

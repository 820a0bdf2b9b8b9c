"""The session value: the named results, which of them is shown, and how. Only commands make a new one.

Atoms are held by their serial numbers in `tracking.TrackedObject`, which outlive edits of the objects.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..api import Comparison
from ..base.arrays import Floats, Ints
from ..base.geometry import Transform
from ..base.options import Options
from ..coloring import Coloring, has_values
from ..model import comparison as comparison_model
from ..model.members import Site
from ..model.result import MapStyle, Result
from ..model.series import Cluster, Frame
from ..model.tracks import COLORINGS, ColoringKind
from ..structure import Protein


@runtime_checkable
class Clustered(Protocol):
    """What a result offers whose members are laid on one reference, each in a cluster."""

    @property
    def frames(self) -> Sequence[Frame]: ...

    @property
    def clusters(self) -> Sequence[Cluster]: ...

    @property
    def sites(self) -> Sequence[Site]: ...

    @property
    def labels(self) -> Sequence[str]:
        """Of the reference's residues."""

    @property
    def is_trajectory(self) -> bool: ...

    @property
    def has_local_scores(self) -> bool: ...

    @property
    def comparisons(self) -> Sequence[comparison_model.Comparison]:
        """Of members that represent the clusters; the main one first."""

    def superposition(self, index: int) -> Transform | None:
        """What puts a member on the reference."""


@dataclass(frozen=True, eq=False)
class Part:
    """The atoms of one state of one object, tied to a protein. Arrays have one entry per atom or location."""

    handle: str
    state: int
    serials: Ints
    residue: Ints  # index into the protein's residues, or -1
    row: Ints  # row of the protein's table of atoms, or -1


@dataclass(frozen=True, eq=False)
class LoadedStructure:
    """Where in the viewer a protein came from: one part, or several that make up an assembly."""

    parts: tuple[Part, ...]
    short_name: str  # the protein's name, made from `HostObject.short_name`

    @property
    def handle(self) -> str:
        return self.parts[0].handle

    @property
    def state(self) -> int:
        return self.parts[0].state

    @property
    def places(self) -> tuple[tuple[str, int], ...]:
        return tuple((part.handle, part.state) for part in self.parts)


@dataclass(frozen=True, eq=False)
class Member:
    """One of the many objects of a result. `serials` and `residue` have one entry per selected atom."""

    handle: str
    serials: Ints
    residue: Ints  # the reference's residue that the atom's own pairs with, or -1
    hidden: Ints = field(default_factory=lambda: np.zeros(0, int))  # atoms of further copies and other chains


@dataclass(frozen=True, eq=False)
class Highlight:
    """Residue pairs that stand out. Rows and dashes are given for the first and for the second structure."""

    first: Ints
    second: Ints
    colors: tuple[int, int]
    marks: tuple[int, ...] = ()
    axis: str = ""  # the segment whose axis is drawn
    sticks: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())  # rows of the tables of atoms
    dashes: tuple[tuple[tuple[int, int, float], ...], ...] = ((), ())  # two rows and their distance in Å
    row: tuple[str, int] | None = None  # such as ("contact", 3), if that is what it shows
    earlier_view: str = ""  # where the camera was before it zoomed in, as JSON


@dataclass(frozen=True, eq=False)
class SiteView:
    """The compounds at one site of a series, in the pocket of one structure. Atoms are a handle and serial numbers."""

    number: int
    member: int | None  # the only one that is shown, counted from 0
    ligands: tuple[tuple[str, Ints], ...]
    pocket: tuple[str, Ints]
    state: int  # of the pocket's object


@dataclass(frozen=True, eq=False)
class Move:
    """One superposition, with a few atoms and their earlier places, by which the object finds its way back."""

    result: str
    handle: str
    state: int | None  # None for all
    transform: Transform
    sample_state: int
    sample: Ints  # the serial numbers of those atoms
    before: Floats


@dataclass(frozen=True)
class ViewChange:
    """The viewer's settings, as JSON, before and after a command pointed the camera."""

    before: str
    after: str
    follows_move: bool  # the earlier view suits only the earlier positions


def can_color(comparison: Comparison, kind: ColoringKind) -> bool:
    """False for a track that this pair lacks, such as c_i without a backbone."""
    if kind.track and (kind.track.unavailable or kind.needs == "contrast"):
        return has_values(comparison.tracks, kind.track)
    return True


@dataclass(frozen=True, eq=False)
class NamedResult:
    """A result of any kind, tied to the viewer's objects.

    What can be done with it follows from what it has: a pair of structures on show, members, and tracks.
    """

    name: str
    result: Result
    # The pair on show: the result itself, or for instance one of its members against the reference.
    comparison: Comparison | None = None
    a: LoadedStructure | None = None
    b: LoadedStructure | None = None
    # Its many structures, if it has more than a pair.
    members: tuple[Member, ...] = ()
    frames: tuple[tuple[str, int], ...] = ()  # the handle and state of each structure
    reference: tuple[Member, int] | None = None  # with its state
    frame: int | None = None  # the one that is open as the pair, counted from 0
    options: Options = field(default_factory=Options)  # for opening one
    site: SiteView | None = None  # on show in place of a pair
    has_matched_core: bool = False  # then `residue` of the members and the reference is 0 in that core
    # How it is shown.
    is_named: bool = False  # by the user
    is_drawn: bool = True  # False after a reset
    coloring: Coloring = field(default_factory=lambda: Coloring("none"))
    ghost: str = "second"
    axes: bool | None = False  # None draws only the arc of the main turn
    morph: Part | None = None  # tied to the first structure
    morph_frames: int = 0  # of its last morph
    in_figure: bool = False
    is_superposed: bool = False

    @property
    def clustered(self) -> Clustered | None:
        """The result, if it lays its members on the reference."""
        return self.result if isinstance(self.result, Clustered) else None

    @property
    def is_pair(self) -> bool:
        """Whether the pair on show is all of the result."""
        return self.comparison is self.result

    @property
    def has_open_member(self) -> bool:
        """Whether the pair on show is a further comparison, which the result itself does not hold."""
        return self.comparison is not None and self.comparison is not self.result.pair

    @property
    def all_members(self) -> list[Member]:
        """The members, and the reference last."""
        return [*self.members, self.reference[0]] if self.reference else list(self.members)

    @property
    def handles(self) -> set[str]:
        """The objects that it was computed from."""
        parts = [part for loaded in (self.a, self.b) if loaded for part in loaded.parts]
        return {part.handle for part in parts} | {member.handle for member in self.all_members}

    def member_values(self, kind: ColoringKind) -> Floats | None:
        """The result's track for a colouring, with a value for each residue of the reference."""
        values = self.result.tracks.get(kind.track.column) if kind.track and self.clustered else None
        return values if values is not None and len(values) else None

    def offers(self, kind: ColoringKind) -> bool:
        """Whether it can be coloured in this way."""
        if kind.needs == "nothing":
            return True
        if kind.needs != "series":
            return self.comparison is not None and can_color(self.comparison, kind)
        if not (self.clustered and kind.track):
            return self.clustered is not None
        return not self.clustered.has_local_scores or self.member_values(kind) is not None  # asking would compute them

    def first_coloring(self, needs: str | None = None) -> Coloring:
        """The first that it offers: of all colourings, or of those with these needs."""
        kinds = (kind for kind in COLORINGS.values() if needs in (None, kind.needs))
        return Coloring(next((kind.name for kind in kinds if self.offers(kind)), "none"))

    def with_pair(self, comparison: Comparison, a: LoadedStructure, b: LoadedStructure) -> NamedResult:
        """With another pair on show. A morph of the earlier pair ends."""
        result = comparison if self.is_pair else self.result
        return replace(self, result=result, comparison=comparison, a=a, b=b, morph=None, site=None)

    def sides(self) -> Iterator[tuple[LoadedStructure, Protein, Ints]]:
        """Each structure of the pair, with its protein and paired residues."""
        if (result := self.comparison) and self.a and self.b:
            yield self.a, result.a, result.pairing.index_a
            yield self.b, result.b, result.pairing.index_b


@dataclass(frozen=True, eq=False)
class Session:
    """Everything that MELO has made of a viewer's session."""

    results: tuple[NamedResult, ...] = ()  # the oldest first
    shown_name: str | None = None
    highlight: Highlight | None = None  # in the result that is shown
    map_style: MapStyle = field(default_factory=MapStyle)
    moves: tuple[Move, ...] = ()
    views: tuple[ViewChange, ...] = ()  # since the user last touched the camera
    figure: str | None = None  # while a figure is set up, the viewer's earlier settings as JSON
    shows_key: bool = True
    shows_labels: bool = True
    shows_marks: bool = True  # without them, their labels go too

    @property
    def shown(self) -> NamedResult | None:
        return self.find(self.shown_name)

    @property
    def morphs(self) -> set[str]:
        """The handles of the objects that play them."""
        return {named.morph.handle for named in self.results if named.morph}

    def find(self, name: str | None) -> NamedResult | None:
        return next((each for each in self.results if each.name == name), None)

    def showing(self, result: NamedResult, **changes: Any) -> Session:
        """With `result`, changed and drawn, on show. It takes the place of one of its name.

        Another result's morph of the same objects ends, since it would stand in for a structure of this one.
        """
        if not result.is_drawn:
            changes = {"coloring": result.first_coloring()} | changes
        result = replace(result, is_drawn=True, **changes)
        others = (
            replace(each, morph=None) if each.morph and each.handles & result.handles else each for each in self.results
        )
        results = tuple(result if each.name == result.name else each for each in others)
        if not self.find(result.name):
            results += (result,)
        return replace(self, results=results, shown_name=result.name, highlight=None)

    def with_morph(self, name: str, morph: Part | None) -> Session:
        """With another morph, or none, for the result of this name."""
        results = (replace(each, morph=morph) if each.name == name else each for each in self.results)
        return replace(self, results=tuple(results))

    def without(self, *names: str) -> Session:
        """Without these results. If the one on show goes, the newest takes its place."""
        results = tuple(each for each in self.results if each.name not in names)
        if self.shown_name not in names:
            return replace(self, results=results)
        return replace(self, results=results, shown_name=results[-1].name if results else None, highlight=None)

"""Makes the viewer show a session value, changing only what differs from the one before."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING

import numpy as np

from ..api import Comparison
from ..base.arrays import Floats
from ..base.geometry import Transform, normalized
from ..coloring import Legend
from . import marks, scene
from .reading import motion_between, placement, positions, spread
from .state import Clustered, Move, NamedResult, Part, Session, SiteView
from .tracking import HIGHLIGHT, PAINT, Objects, TrackedObject
from .viewer import UNTOUCHED, Shape, Style, Viewer

if TYPE_CHECKING:
    from ..morph import Morph

MARGIN = 2.5  # Å about the atoms that are framed


class Display:
    """The one place that writes to the viewer's scene."""

    def __init__(self, viewer: Viewer, objects: Objects) -> None:
        self._viewer, self._objects = viewer, objects
        self._paint, self._highlighted = scene.Painting(objects), set[str]()
        self._shapes: dict[str, list[Shape]] = {}
        self._whose = ""
        self.legend: Legend | None = None

    def update(self, old: Session, new: Session, repaint: bool = False) -> None:
        """Go from `old` to `new`. `repaint` also covers what the user has coloured since, in the result on show.

        Whatever can fail is worked out before anything changes.
        """
        is_same = new.results is old.results and new.shown_name == old.shown_name
        painting = self._paint if is_same else scene.paint(self._objects, new)
        self._move(old.moves, new.moves)
        for handle in old.morphs - new.morphs:
            if tracked := self._objects.get(handle):
                tracked.host.delete()
        self._restyle(painting, new, _colored(new.shown) if repaint and new.shown else set())
        if _comparisons(old) != _comparisons(new):
            self._annotate(new, {handle for named in (*old.results, *new.results) for handle in _compared(named)})
        for handle, state in _chosen_states(new.shown) if _choice(new.shown) is not _choice(old.shown) else ():
            if tracked := self._objects.get(handle):
                tracked.host.show_state(state)
        self._show_additions(new)

    def adopt(self, session: Session) -> None:
        """Take over a scene that the host has just opened, in which atoms already look as `session` says."""
        self._paint = scene.paint(self._objects, session)
        self._highlighted = set(self._objects.tracked)
        for handle, colors in self._paint.state_colors.items():
            if tracked := self._objects.get(handle):
                tracked.host.color_states(colors)
        self._show_additions(session)

    def follow(self, session: Session) -> None:
        """Draw the marks again if their structures have moved, and the key if one that it names is gone."""
        if session.shown and scene.whose(self._objects, session.shown) != self._whose:
            self._paint = scene.paint(self._objects, session)
            self._show_additions(session)
        elif self._shapes:
            now = marks.shapes(self._objects, session)
            before, after = _ends(self._shapes), _ends(now)
            if before.shape != after.shape or not np.allclose(before, after, atol=0.01):
                self._draw(now)

    def follow_colors(self, color: str, properties: Sequence[str]) -> None:
        """After the host has brought back other colours, keep `properties` only where MELO's colours are on show.

        `color` is the name of the property that holds them.
        """
        objects = list(filter(None, map(self._objects.get, self._objects.tracked)))
        # A ghost is grey with and without a highlight, so all objects are asked about that.
        is_lit = all(
            _has_colors(each, HIGHLIGHT, color) for each in objects if (HIGHLIGHT, color) in each.memory.layers
        )
        for tracked in objects:
            layers = []
            if is_lit and (HIGHLIGHT, color) in tracked.memory.layers:
                layers = [PAINT, HIGHLIGHT]
            elif (PAINT, color) not in tracked.memory.layers or _has_colors(tracked, PAINT, color):
                layers = [PAINT]
            for name in properties:
                _show_layers(tracked, name, layers)
            colors = self._paint.state_colors.get(tracked.handle, {})
            tracked.host.color_states(colors if layers else dict.fromkeys(colors))

    def add_morph(self, named: NamedResult, morph: Morph) -> Part:
        """A new object that plays `morph` where the second structure is now."""
        assert named.comparison
        moved = placement(self._objects, named, 1)
        xyz = moved.apply(morph.key_frames) if moved else morph.key_frames
        placed = replace(morph, key_frames=xyz, atoms=replace(morph.atoms, xyz=xyz[0]))
        host, atoms = self._viewer.add_morph(f"{named.name}_morph", placed)
        tracked, rows = self._objects.track(host), np.asarray(morph.rows_a)
        return Part(tracked.handle, 1, tracked.note(morph.atoms, atoms), named.comparison.a.residue_of_atom[rows], rows)

    def view(self) -> str:
        return json.dumps(self._viewer.view_settings())

    def set_view(self, view: str) -> None:
        self._viewer.set_view_settings(json.loads(view))

    def frame_result(self, named: NamedResult) -> None:
        """Look along the main hinge at the compared chains; at a ranking, from where the camera is."""
        rotation: Floats | None
        if named.site:
            self._frame_site(named, named.site)
            return
        if named.comparison:
            moved = placement(self._objects, named, 1)
            points = self._pair_points(named, named.comparison)
            rotation = named.comparison.view @ moved.rotation.T if moved else None
        else:
            points = self._member_points(named)
            rotation = _view_of(named.clustered) if named.clustered and named.is_superposed else None
        self._look([_ends(self._shapes), *points], rotation)

    def _frame_site(self, named: NamedResult, site: SiteView) -> None:
        """From outside the protein."""
        states = dict(reversed(named.frames)) | {site.pocket[0]: site.state}
        objects = [(self._objects.get(handle), serials) for handle, serials in (*site.ligands, site.pocket)]
        points = [tracked.positions(serials, states[tracked.handle]) for tracked, serials in objects if tracked]
        if points:
            outward = np.nanmean(np.concatenate(points), axis=0) - np.nanmean(self._member_points(named)[-1], axis=0)
            towards = normalized(outward)
            right = normalized(np.cross(np.eye(3)[np.abs(towards).argmin()], towards))
            self._look(points, np.array([right, np.cross(towards, right), towards]), close_up=True)

    def _pair_points(self, named: NamedResult, pair: Comparison) -> list[Floats]:
        """The Cα atoms of the paired chains, and of copies that the other structure lacks."""
        points = []
        for side, (loaded, protein, _) in enumerate(named.sides()):
            missing = [each.residues for each in pair.unpaired if (each.kind, each.side) == ("copy", "ab"[side])]
            residues = np.concatenate([np.flatnonzero(scene.in_paired_chains(pair, side)), *missing])
            points.append(positions(self._objects, loaded, protein.ca_rows[residues]))
        return points

    def _member_points(self, named: NamedResult) -> list[Floats]:
        """The Cα atoms on show in each member, over its whole motion, and last those of the reference."""
        states = defaultdict(list)
        for handle, state in named.frames:
            states[handle].append(state)
        shown = [(each, states[each.handle][k]) for each in named.members for k in spread(len(states[each.handle]))]
        if named.reference:
            shown.append(named.reference)
        points = []
        for member, state in shown:
            if tracked := self._objects.get(member.handle):
                seen = np.setdiff1d(member.serials[tracked.memory.is_ca[member.serials]], member.hidden)
                points.append(tracked.positions(seen, state))
        return points

    def frame_highlight(self, session: Session) -> None:
        named, highlight, points = session.shown, session.highlight, []
        assert named and highlight
        for sticks, (loaded, protein, index) in zip(highlight.sticks, named.sides(), strict=True):
            rows = protein.ca_rows[index[np.union1d(highlight.first, highlight.second)]]
            points.append(positions(self._objects, loaded, np.array([*rows, *sticks], dtype=int)))
        cloud, rotation = np.concatenate(points), None
        cloud = cloud[np.isfinite(cloud).all(axis=1)]
        if (
            any(highlight.sticks)
            and len(cloud) > 3
            and named.comparison
            and (moved := placement(self._objects, named, 1))
        ):
            # Face on, so that distances show at their length, and from the side that has less protein in the way.
            centre = cloud.mean(axis=0)
            towards, _, right = np.linalg.eigh(np.cov(cloud.T))[1].T
            towards = towards if towards @ (centre - moved.apply(named.comparison.ca_b).mean(axis=0)) > 0 else -towards
            rotation = np.array([right, np.cross(towards, right), towards])
        self._look(points, rotation, close_up=any(highlight.sticks))

    def superposition(self, named: NamedResult) -> list[Move]:
        """The moves that put the first structure on the second, from wherever they are now."""
        assert named.comparison and named.a and named.b
        first, second = (placement(self._objects, named, side) for side in (0, 1))
        if not (first and second) or set(named.a.places) & set(named.b.places):
            return []
        motion = first.inverse().then(named.comparison.superposition).then(second)
        fixed = {handle for handle, _ in named.b.places}
        # Between two states of one object, only the first state moves.
        places = {(handle, state if handle in fixed else None): state for handle, state in reversed(named.a.places)}
        return [move for place, state in places.items() for move in self.move(named.name, *place, motion, state)]

    def move(self, result: str, handle: str, state: int | None, motion: Transform, sample_state: int) -> list[Move]:
        """A move of an object from where it is now; none if it is gone, or would stay in place."""
        tracked = self._objects.get(handle)
        if not tracked or np.allclose(motion.matrix, np.eye(4), atol=1e-4):
            return []
        xyz = tracked.host.coordinates(sample_state)
        present = np.flatnonzero(np.isfinite(xyz[:, 0]))
        sample = present[spread(len(present))]
        return [Move(result, handle, state, motion, sample_state, tracked.serials()[sample], xyz[sample])]

    def _look(self, points: Sequence[Floats], rotation: Floats | None, close_up: bool = False) -> None:
        cloud = np.concatenate(points)
        cloud = cloud[np.isfinite(cloud).all(axis=1)]
        if len(cloud):
            corners = MARGIN * np.vstack([np.eye(3), -np.eye(3)])
            self._viewer.look((cloud[:, None] + corners).reshape(-1, 3), rotation, close_up)

    def _move(self, old: Sequence[Move], new: Sequence[Move]) -> None:
        kept = set(old) & set(new)
        for move in reversed(old):
            if move not in kept and (tracked := self._objects.get(move.handle)):
                back = motion_between(tracked.positions(move.sample, move.sample_state), move.before)
                tracked.host.move(back or move.transform.inverse(), move.state)
        for move in new:
            if move not in kept and (tracked := self._objects.get(move.handle)):
                tracked.host.move(move.transform, move.state)

    def _restyle(self, painting: scene.Painting, session: Session, forced: set[str]) -> None:
        before, named, highlight = self._paint, session.shown, session.highlight
        lit = scene.paint_highlight(self._objects, named, highlight).styles if named and highlight else {}
        for handle in {*before.styles, *painting.styles, *lit, *self._highlighted}:
            styles = {HIGHLIGHT: lit.get(handle)}
            if handle in forced or not _same_style(before.styles.get(handle), painting.styles.get(handle)):
                styles[PAINT] = painting.styles.get(handle)
            old, new = (each.state_colors.get(handle, {}) for each in (before, painting))
            is_touched = PAINT in styles or handle in lit or handle in self._highlighted or old != new
            if is_touched and (tracked := self._objects.get(handle)):
                tracked.apply(styles, force=handle in forced)
                if old != new:
                    tracked.host.color_states(dict.fromkeys(old) | new)
        self._paint, self._highlighted = painting, set(lit)

    def _annotate(self, session: Session, handles: set[str]) -> None:
        for tracked in filter(None, map(self._objects.get, handles) if self._viewer.has_attributes else ()):
            serials = tracked.serials()
            tracked.host.annotate(scene.attributes(session, tracked.handle, serials, tracked.size))

    def _show_additions(self, session: Session) -> None:
        named, highlight = session.shown, session.highlight
        selections = scene.selections(session)
        self._viewer.name_selections({name: self._objects.selection(atoms) for name, atoms in selections.items()})
        legend = self.legend = self._paint.legend
        self._whose = scene.whose(self._objects, named) if named else ""
        if named and named.comparison and highlight:
            legend = scene.highlight_legend(named.comparison, highlight, self._whose)
        self._viewer.show_legend(legend if session.shows_key and legend and legend.colors else None)
        self._draw(marks.shapes(self._objects, session))

    def _draw(self, shapes: dict[str, list[Shape]]) -> None:
        self._shapes = shapes
        owners = {handle: self._objects.get(handle) for handle in shapes}
        self._viewer.draw([(tracked.host, shapes[handle]) for handle, tracked in owners.items() if tracked])


def _has_colors(tracked: TrackedObject, layer: str, color: str) -> bool:
    """Whether most atoms that a layer has coloured have that colour now. The user may have changed a few."""
    ours = tracked.memory.layers[layer, color].ours[tracked.serials()]
    return 2 * np.sum(ours == tracked.host.get(color)) > np.sum(ours != UNTOUCHED)


def _show_layers(tracked: TrackedObject, name: str, shown: Sequence[str]) -> None:
    """Give a property the values of some layers only. All of them are still remembered."""
    layers = {each: layer for each in (PAINT, HIGHLIGHT) if (layer := tracked.memory.layers.get((each, name)))}
    if not layers:
        return
    serials = tracked.serials()
    values = before = tracked.host.get(name)
    for layer in reversed(layers.values()):
        values = np.where(values == layer.ours[serials], layer.beneath[serials], values)
    for each, layer in layers.items():
        if each in shown:
            is_covered = (layer.ours[serials] != UNTOUCHED) & (values == layer.beneath[serials])
            values = np.where(is_covered, layer.ours[serials], values)
    if (changed := values != before).any():
        tracked.host.put(name, values, changed)


def _view_of(series: Clustered) -> Floats | None:
    """Along the hinge between the two largest states, once the members are superposed."""
    for result in series.comparisons[:1]:
        for number, frame in enumerate(series.frames):
            if frame.name == result.name_b and (moved := series.superposition(number)):
                return result.view @ moved.rotation.T
    return None


def _choice(named: NamedResult | None) -> object:
    return named and (named.site or named.a)


def _chosen_states(named: NamedResult | None) -> list[tuple[str, int]]:
    """The frames that MELO has chosen, and must bring on show."""
    if named and named.site and named.site.member is not None:
        return [named.frames[named.site.member]]
    if not (named and named.a and named.b and named.comparison) or named.is_pair:
        return []
    return [named.frames[named.frame]] if named.frame is not None else [named.b.places[0], named.a.places[0]]


def _compared(named: NamedResult) -> list[str]:
    return [part.handle for loaded, _, _ in named.sides() for part in loaded.parts]


def _colored(named: NamedResult) -> set[str]:
    return set(_compared(named)) if named.comparison and named.coloring.kind.needs != "series" else named.handles


def _comparisons(session: Session) -> list[object]:
    return [session.shown_name, *(named.comparison for named in session.results)]


def _ends(shapes: dict[str, list[Shape]]) -> Floats:
    return np.array([(shape.start, shape.end) for each in shapes.values() for shape in each]).reshape(-1, 3)


def _same_style(first: Style | None, second: Style | None) -> bool:
    if first is second or not (first and second):
        return first is second
    return all(np.array_equal(getattr(first, each.name), getattr(second, each.name)) for each in fields(Style))

"""What MELO adds to the scene: the key, and the marks that belong to each structure."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from chimerax.core.models import Model
from chimerax.geometry import translation, vector_rotation
from chimerax.surface import combine_geometry_vntc, cone_geometry, cylinder_geometry, sphere_geometry2

from melo_core import palette
from melo_core.base.arrays import Floats
from melo_core.coloring import Legend
from melo_core.session.overlay import Label, labels_of
from melo_core.session.viewer import Shape

from .overlay import Key, Labels

# Our models are numbered from here, so that the user's next file gets the number that a script expects.
FIRST_MODEL_ID = 900
BALL_TRIANGLES, SIDES = 400, 16
DASH_PERIOD, DASH_SHARE = 0.45, 0.55  # Å, and the part of it that is drawn


def add_model(session: Any, model: Any, parent: Any = None) -> None:
    """By its number: after `minimum_id`, ChimeraX would number the user's next models on from ours."""
    numbers = ((*(parent.id if parent else ()), number) for number in count(FIRST_MODEL_ID))
    model.id = next(number for number in numbers if not session.models.have_id(number))
    session.models.add([model], parent=parent, root_model=parent is None)


class Marks(Model):
    """Shapes as a sub-model of their structure, so that they move, tile, hide and close with it."""

    SESSION_SAVE = pickable = casts_shadows = False  # a click reaches the residue under a mark

    labels: Sequence[Label] = ()

    def show_shapes(self, shapes: Sequence[Shape]) -> None:
        inward = self.scene_position.inverse()
        self.remove_all_drawings()
        self.labels = [label._replace(ends=inward * label.ends) for label in labels_of(shapes)]
        if solids := [solid for shape in shapes for solid in _solids(shape)]:
            vertices, normals, triangles, colors = combine_geometry_vntc(solids)
            # A drawing of its own, which `color #1` passes over.
            drawing = self.new_drawing("shapes")
            drawing.set_geometry(inward * vertices, inward.transform_vectors(normals), triangles)
            drawing.vertex_colors, drawing.pickable = colors, False


class Scenery:
    """Each call replaces what the last one made."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._key: Any = None
        self._marks: dict[Any, Marks] = {}
        self._labels: Labels | None = None

    @property
    def key(self) -> Key | None:
        """The key, unless the user has closed or hidden it."""
        return self._key if _is_open(self._key) and self._key.display else None

    def show_legend(self, legend: Legend | None) -> None:
        if legend is None:
            self._close([self._key])
        elif _is_open(self._key):
            self._key.legend = legend
            self._key.redraw_needed()
        else:
            self._key = Key(self._session, legend)
            add_model(self._session, self._key)

    def draw(self, shapes: Sequence[tuple[Any, Sequence[Shape]]]) -> None:
        """Shapes in scene coordinates, for each structure."""
        earlier, self._marks = self._marks, {}
        for structure, own in shapes:
            if not _is_open(marks := earlier.pop(structure, None)):
                marks = Marks("MELO marks", self._session)
                add_model(self._session, marks, structure)
            assert marks
            marks.show_shapes(own)
            self._marks[structure] = marks
        self._close(list(earlier.values()))
        view = self._session.main_view
        if self._labels in view.overlays():
            view.remove_overlays([self._labels])
        if any(marks.labels for marks in self._marks.values()):
            self._labels = Labels(view, self.labels)

    def labels(self) -> Iterator[Label]:
        """Those on show, in scene coordinates."""
        for marks in filter(_is_open, self._marks.values()):
            if marks.visible:
                yield from (label._replace(ends=marks.scene_position * label.ends) for label in marks.labels)

    def shown_points(self) -> Floats:
        """(n, 3) places of the marks on show."""
        shown = [marks for marks in self._marks.values() if _is_open(marks) and marks.visible]
        solids = [marks.scene_position * part.vertices for marks in shown for part in marks.child_drawings()]
        return np.vstack([np.empty((0, 3)), *solids, *(label.ends for label in self.labels())])

    def _close(self, models: Sequence[Any]) -> None:
        if still_open := list(filter(_is_open, models)):
            self._session.models.close(still_open)


def _is_open(model: Any) -> bool:
    return model is not None and not model.deleted and model.id is not None


def _solids(shape: Shape) -> Iterator[tuple[Any, ...]]:
    """Vertices, normals, triangles and colours of each solid of a shape."""
    along = shape.end - shape.start
    length = float(np.linalg.norm(along))
    if shape.kind == "label" or (shape.kind != "ball" and not length):
        return
    if shape.kind == "ball":
        vertices, normals, triangles = sphere_geometry2(BALL_TRIANGLES)
        vertices, places = vertices * shape.radius, [translation(shape.start)]
    else:
        count = max(round(length / DASH_PERIOD), 2) if shape.kind == "dashes" else 1
        height = length * DASH_SHARE / count if shape.kind == "dashes" else length
        geometry = cone_geometry if shape.kind == "cone" else cylinder_geometry
        vertices, normals, triangles = geometry(radius=shape.radius, height=height, nc=SIDES)
        turn = vector_rotation((0, 0, 1), along / length)
        places = [translation(shape.start + along * (index + 0.5) / count) * turn for index in range(count)]
    colors = np.tile(np.append(palette.channels(shape.color), 255).astype(np.uint8), (len(vertices), 1))
    for place in places:
        yield place * vertices, place.transform_vectors(normals), triangles, colors

"""MELO's state in a .pse file. It is made of builtins only, so that the session opens where MELO is absent."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from melo_core import MeloError
from melo_core.base.geometry import Transform
from melo_core.session import format1, storage
from melo_core.session.schema import mapping
from melo_core.session.viewer import UNTOUCHED
from melo_core.store import FORMAT
from melo_core.store.forms import FLAG, INTEGER, TEXT, TRANSFORM, Form, fields, many, optional, part

from .objects import ATOM_COLORS
from .viewer import PymolViewer

Record = dict[str, Any]

_MATRIX = Form(
    lambda matrix: TRANSFORM.write(Transform(matrix[:3, :3], matrix[:3, 3])), lambda rows: TRANSFORM.read(rows).matrix
)
_OBJECT = fields(
    handle=("handle", TEXT),
    file=("file", optional(Form(str, lambda stored: Path(TEXT.read(stored))))),
    motions=("motions", mapping(INTEGER, _MATRIX)),
    own_state_colors=("state_colors", mapping(INTEGER, mapping(TEXT, INTEGER))),
)
_SCENERY = fields(
    names=("names", many(TEXT)),
    movie_length=("movie_length", INTEGER),
    state_before_movie=("state_before_movie", INTEGER),
)
_AS_IT_IS = Form(lambda value: value, lambda stored: stored)


class Storage:
    """A state that cannot be opened is kept as it is, for as long as the scene that it came with."""

    def __init__(self, cmd: Any, viewer: PymolViewer) -> None:
        self._cmd, self._viewer = cmd, viewer
        self._unopened: dict[str, Any] = {}  # by the name of a hidden selection, which ends with the scene

    def snapshot(self, has_panel: bool) -> Any:
        """None where there is nothing to store."""
        present = self._cmd.get_names("selections")
        self._unopened = {name: record for name, record in self._unopened.items() if name in present}
        unopened = list(self._unopened.values())
        result = storage.snapshot(self._viewer.controller)
        if result is None and len(unopened) <= 1:  # in its own place, where a newer MELO finds it
            return unopened[0] if unopened else None
        return {
            "format": FORMAT,
            "result": result,
            "scenery": _SCENERY.write(self._viewer.scenery),
            "objects": many(_OBJECT).write(self._viewer.objects.marked.values()),
            "panel": has_panel,
            "unopened": unopened,
        }

    def restore(self, record: Any) -> bool:
        """Take over all of a stored state, or raise MeloError and take over none. True if the panel was open."""
        viewer = self._viewer
        try:
            with storage.explaining_faults():
                version = storage.format_of(record)
                own = record if version == FORMAT else _upgraded(record)
                scenery, objects = part(own, "scenery", _SCENERY), part(own, "objects", many(_OBJECT))
                has_panel, unopened = part(own, "panel", FLAG), part(own, "unopened", many(_AS_IT_IS))
                opened = None
                if version == 1:
                    layers = {each["handle"]: _format1_layers(each["layers"]) for each in record["viewer"]["objects"]}
                    opened = storage.read_format1(viewer, record["result"], layers)
                elif part(record, "result") is not None:
                    opened = storage.read(viewer, record["result"])
        except MeloError:
            self._keep(record)
            raise
        for each in unopened:
            self._keep(each)
        vars(viewer.scenery).update(scenery)
        for each in objects:
            if found := viewer.objects.find(each.pop("handle")):
                vars(found).update(each)
        if opened:
            storage.restore(viewer.controller, opened)
        return has_panel

    def _keep(self, record: Any) -> None:
        name = f"_melo_unopened_{hashlib.sha256(ascii(record).encode()).hexdigest()[:12]}"
        self._cmd.select(name, "none", enable=0)
        self._unopened[name] = record


def _upgraded(record: Record) -> Record:
    """PyMOL's own part of format 1 or 2, in format 3. They held all settings of a state, by PyMOL's indices."""
    viewer, settings = record["viewer"], {236: "cartoon_color", 235: "ribbon_color"}

    def colors(handle: str) -> list[Any]:
        return [
            [state, [[name, values[index]] for index, name in settings.items() if index in values]]
            for state, values in viewer.get("state_colors", {}).get(handle, {}).items()
        ]

    scenery = {
        "names": [name for group in viewer["names"].values() for name in group],
        "movie_length": viewer.get("movie_length", 0),
        "state_before_movie": viewer.get("state_before_movie", 1),
    }
    objects = [
        {
            "handle": handle,
            "file": None,
            "motions": [[state, matrix[:3]] for state, matrix in motions],
            "state_colors": colors(handle),
        }
        for handle, motions in viewer.get("motions", {}).items()
    ]
    return {"scenery": scenery, "objects": objects, "panel": record["panel"], "unopened": []}


def _format1_layers(text: str) -> dict[str, Any]:
    arrays = format1.unpack(text)
    layers = {"color": {name: (arrays[f"{name} ours"], arrays[f"{name} beneath"]) for name in ("paint", "highlight")}}
    for setting in ("cartoon_color", "ribbon_color"):
        layers[setting] = {"paint": (np.where(arrays[setting] != UNTOUCHED, ATOM_COLORS, UNTOUCHED), arrays[setting])}
    return layers

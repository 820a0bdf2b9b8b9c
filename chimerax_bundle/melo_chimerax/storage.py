"""MELO's state in a .cxs file.

It travels as JSON in an attribute of the structures, which have it only while the file is written or read.
A state manager would be the usual way, but ChimeraX then refuses the whole file where the bundle is absent.
For that reader the file also holds a key of ChimeraX's own kind in place of ours.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from chimerax.atomic import Structure
from chimerax.color_key.model import get_model
from chimerax.label.label2d import Labels, find_label, label_create, session_labels

from melo_core import MeloError, palette
from melo_core.coloring import Legend
from melo_core.session import storage
from melo_core.session.viewer import UNTOUCHED

from .objects import StructureObject
from .scenery import add_model
from .viewer import ChimeraxViewer

CXS_FORMAT = 2
SESSION_ATTRIBUTE = "_melo_session"
KEY_TITLE = "melo_key_title"  # the name of a 2D label
KEY_FONT_SIZE = 14
# In shares of the window.
KEY_CORNER, KEY_HEIGHT, KEY_TITLE_GAP, KEY_WIDTH, SWATCH_WIDTH = (0.06, 0.065), 0.025, 0.008, 0.42, 0.11


class Storage:
    """Writes the state into the structures before a save, and takes it out of them after it and after opening."""

    def __init__(self, session: Any, viewer: ChimeraxViewer) -> None:
        self._session, self._viewer = session, viewer
        self._key_labels: Sequence[str] = ()

    def attach(self, has_panel: bool) -> None:
        """Each structure gets its handle, and the first also all the rest."""
        if (snapshot := storage.snapshot(self._viewer.controller)) is None:
            return
        key = self._viewer.scenery.key
        self._key_labels = _add_plain_key(self._session, key.legend) if key else ()
        shared: Any = {"session": snapshot, "panel": has_panel, "legend": {"labels": self._key_labels}}
        shared["close-up"] = self._viewer.camera.is_close_up
        Structure.register_attr(self._session, SESSION_ATTRIBUTE, "MELO", attr_type=str)
        for structure, each in self._viewer.objects.items():
            record = {"format": CXS_FORMAT, "handle": each.handle, "shared": shared}
            setattr(structure, SESSION_ATTRIBUTE, json.dumps(record))
            shared = None

    def detach(self) -> None:
        for structure in self._viewer.objects:
            vars(structure).pop(SESSION_ATTRIBUTE, None)
        _remove_plain_key(self._session, self._key_labels)
        self._key_labels = ()

    def restore(self) -> bool:
        """Take over what the structures carry. True if the panel was open."""
        controller = self._viewer.controller
        carriers = [model for model in self._session.models.list() if hasattr(model, SESSION_ATTRIBUTE)]
        records = {structure: json.loads(vars(structure).pop(SESSION_ATTRIBUTE)) for structure in carriers}
        version = max(record["format"] for record in records.values())
        if version > CXS_FORMAT:
            raise MeloError("The session's comparison was saved by a newer MELO; upgrade MELO to open it.")
        if not (shared := next((record["shared"] for record in records.values() if record["shared"]), None)):
            return False
        handles = {record["handle"] for record in records.values()}  # a file may be combined with its own session
        self._viewer.objects = {key: each for key, each in self._viewer.objects.items() if each.handle not in handles}
        self._viewer.objects |= {each: StructureObject(each, record["handle"]) for each, record in records.items()}
        if version == 1:
            layers = {record["handle"]: _format1_layers(each, record["structure"]) for each, record in records.items()}
            storage.restore_format1(controller, shared["result"], layers)
        else:
            storage.restore(controller, shared["session"])
            self._viewer.camera.is_close_up = shared["close-up"]
        return bool(shared["panel"] and controller.session.shown)


def drop_plain_key(table: dict[Any, Any]) -> None:
    """Take the plain key out of the models of a file, by their numbers, before they join the session.

    Any later, and `open ... combine true` would add it twice, which breaks ChimeraX's list of models.
    """
    for structure in [model for model in table.values() if hasattr(model, SESSION_ATTRIBUTE)]:
        record = json.loads(getattr(structure, SESSION_ATTRIBUTE))
        if record["format"] <= CXS_FORMAT and record["shared"] and (legend := record["shared"]["legend"]):
            _remove_plain_key(structure.session, legend["labels"])
    for number in [number for number, model in table.items() if model and model.deleted]:
        del table[number]


def _format1_layers(structure: Any, record: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The colours that MELO had covered. Those of ribbons and rings were kept for each residue."""
    if record["size"] != [structure.num_atoms, structure.num_residues]:  # edited where the bundle was absent
        return {}
    arrays, atoms = storage.unpack_format1(record["colors"]), structure.atoms
    residue, is_ca = structure.residues.indices(atoms.residues), atoms.names == "CA"

    def by_atom(kind: str, values: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(values if kind == "atom" else np.where(is_ca, values[:, residue], UNTOUCHED))

    return {
        f"{kind} color": {layer: by_atom(kind, arrays[f"{kind} {layer}"]) for layer in ("paint", "highlight")}
        for kind in ("atom", "ribbon", "ring")
    }


def _add_plain_key(session: Any, legend: Legend) -> Sequence[str]:
    """Gives its labels, or none where ChimeraX's one key is the user's or cannot show a single colour."""
    if get_model(session, create=False) is not None or len(legend.colors) < 2:
        return ()
    is_graded = legend.maximum is not None
    labels = ["" if is_graded and place % 2 else text for place, text in enumerate(legend.labels)]
    key = get_model(session, add_created=False)
    key.pos, key.font_size, key.border_width = KEY_CORNER, KEY_FONT_SIZE, 1
    key.size = (KEY_WIDTH if is_graded else SWATCH_WIDTH * len(labels), KEY_HEIGHT)
    rgbas = [(*(palette.channels(color) / 255).tolist(), 1.0) for color in legend.colors]
    key.rgbas_and_labels = list(zip(rgbas, labels, strict=True))
    key.color_treatment = key.CT_BLENDED if is_graded else key.CT_DISTINCT
    key.numeric_label_spacing = key.NLS_EQUAL
    added = [key] if session_labels(session) else [key, Labels(session)]
    for model in added:
        add_model(session, model)
    top = KEY_CORNER[1] + KEY_HEIGHT + KEY_TITLE_GAP
    label_create(session, KEY_TITLE, text=legend.title, size=KEY_FONT_SIZE, xpos=KEY_CORNER[0], ypos=top)
    return labels


def _remove_plain_key(session: Any, labels: Sequence[str]) -> None:
    """A key with other labels has become the user's."""
    key, title = get_model(session, create=False), find_label(session, KEY_TITLE)
    if labels and key is not None and {label for _, label in key.rgbas_and_labels} <= {"", *labels}:
        session.models.close([key])
    if labels and title is not None:
        title.delete()

"""MELO's state in a .cxs file.

It travels as JSON in an attribute of the structures, which have it only while the file is written or read.
A state manager would be the usual way, but ChimeraX then refuses the whole file where the bundle is absent.
For that reader the file also holds a key of ChimeraX's own kind in place of ours.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from chimerax.atomic import Structure
from chimerax.color_key.model import get_model
from chimerax.label.label2d import Labels, find_label, label_create, session_labels

from melo_core import MeloError, palette
from melo_core.coloring import Legend
from melo_core.session import format1, storage
from melo_core.session.viewer import UNTOUCHED
from melo_core.store import FORMAT
from melo_core.store.forms import FLAG, TEXT, many, part

from .objects import StructureObject
from .scenery import add_model
from .viewer import ChimeraxViewer

SESSION_ATTRIBUTE = "_melo_session"
UNOPENED_ATTRIBUTE = "_melo_unopened"
KEY_TITLE = "melo_key_title"  # the name of a 2D label
KEY_FONT_SIZE = 14
# In shares of the window.
KEY_CORNER, KEY_HEIGHT, KEY_TITLE_GAP, KEY_WIDTH, SWATCH_WIDTH = (0.06, 0.065), 0.025, 0.008, 0.42, 0.11


class Storage:
    """Writes the state into the structures before a save, and takes it out of them after it and after opening.

    A state that cannot be opened stays with its structures as it is, in an attribute of its own.
    """

    def __init__(self, session: Any, viewer: ChimeraxViewer) -> None:
        self._session, self._viewer = session, viewer
        self._key_labels: Sequence[str] = ()
        self._has_own_state = True  # in the file that is being written

    def attach(self, has_panel: bool) -> None:
        """Each structure gets its handle, and the first also all the rest."""
        snapshot = storage.snapshot(self._viewer.controller)
        self._has_own_state = snapshot is not None
        Structure.register_attr(self._session, SESSION_ATTRIBUTE, "MELO", attr_type=str)
        if snapshot is None:
            for structure in _carriers(self._session, UNOPENED_ATTRIBUTE):
                _put_back(structure)
            return
        key = self._viewer.scenery.key
        self._key_labels = _add_plain_key(self._session, key.legend) if key else ()
        shared: Any = {
            "session": snapshot,
            "panel": has_panel,
            "legend": {"labels": self._key_labels},
            "close-up": self._viewer.camera.is_close_up,
        }
        for structure, each in self._viewer.objects.items():
            record = {"format": FORMAT, "handle": each.handle, "shared": shared}
            setattr(structure, SESSION_ATTRIBUTE, json.dumps(record))
            shared = None

    def detach(self) -> None:
        for structure in _carriers(self._session, SESSION_ATTRIBUTE):
            text = vars(structure).pop(SESSION_ATTRIBUTE)
            if not self._has_own_state:
                _keep(structure, text)
        _remove_plain_key(self._session, self._key_labels)
        self._key_labels = ()

    def restore(self) -> bool:
        """Take over all that the structures carry, or raise MeloError and take none. True if the panel was open."""
        texts = {each: vars(each).pop(SESSION_ATTRIBUTE) for each in _carriers(self._session, SESSION_ATTRIBUTE)}
        viewer, earlier = self._viewer, self._viewer.objects
        try:
            with storage.explaining_faults():
                records = {structure: json.loads(text) for structure, text in texts.items()}
                version = max(map(storage.format_of, records.values()))
                if not (shared := next(filter(None, (part(each, "shared") for each in records.values())), None)):
                    return False
                has_panel = part(shared, "panel", FLAG)
                is_close_up = version > 1 and part(shared, "close-up", FLAG)
                handles = {structure: part(record, "handle", TEXT) for structure, record in records.items()}
                # A file may be combined with its own session.
                viewer.objects = {key: each for key, each in earlier.items() if each.handle not in handles.values()}
                viewer.objects |= {each: StructureObject(each, handle) for each, handle in handles.items()}
                if version == 1:
                    layers = {handles[each]: _format1_layers(each, records[each]["structure"]) for each in records}
                    opened = storage.read_format1(viewer, shared["result"], layers)
                else:
                    opened = storage.read(viewer, part(shared, "session"))
        except MeloError:
            viewer.objects = earlier
            for structure, text in texts.items():
                _keep(structure, text)
            raise
        storage.restore(viewer.controller, opened)
        viewer.camera.is_close_up = is_close_up
        return bool(has_panel and viewer.controller.session.shown)


def _carriers(session: Any, attribute: str) -> list[Any]:
    return [model for model in session.models.list() if hasattr(model, attribute)]


def _keep(structure: Any, text: str) -> None:
    Structure.register_attr(structure.session, UNOPENED_ATTRIBUTE, "MELO", attr_type=list)
    setattr(structure, UNOPENED_ATTRIBUTE, [*getattr(structure, UNOPENED_ATTRIBUTE, ()), text])


def _put_back(structure: Any) -> None:
    """Move the latest unopened state to its own place, where a newer MELO finds it."""
    *others, latest = vars(structure).pop(UNOPENED_ATTRIBUTE)
    setattr(structure, SESSION_ATTRIBUTE, latest)
    if others:
        setattr(structure, UNOPENED_ATTRIBUTE, others)


def drop_plain_key(table: dict[Any, Any]) -> None:
    """Take the plain key out of the models of a file, by their numbers, before they join the session.

    Any later, and `open ... combine true` would add it twice, which breaks ChimeraX's list of models.
    """
    for structure in [model for model in table.values() if hasattr(model, SESSION_ATTRIBUTE)]:
        with suppress(MeloError), storage.explaining_faults():  # `restore` reports the fault
            record = json.loads(getattr(structure, SESSION_ATTRIBUTE))
            storage.format_of(record)
            if record["shared"] and (legend := record["shared"]["legend"]):
                _remove_plain_key(structure.session, part(legend, "labels", many(TEXT)))
    for number in [number for number, model in table.items() if model and model.deleted]:
        del table[number]


def _format1_layers(structure: Any, record: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The colours that MELO had covered. Those of ribbons and rings were kept for each residue."""
    if record["size"] != [structure.num_atoms, structure.num_residues]:  # edited where the bundle was absent
        return {}
    arrays, atoms = format1.unpack(record["colors"]), structure.atoms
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

"""MELO's state in a .cxs file.

It travels as JSON in an attribute of the structures, which have it only while the file is written or read.
A state manager would be the usual way, but ChimeraX then refuses the whole file where the bundle is absent.
"""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from chimerax.atomic import Structure

from melo_core.session import storage
from melo_core.session.viewer import Legend, Shape
from melo_core.structure import ResidueKey

from . import SESSION_ATTRIBUTE
from .tracked import Tracked
from .viewer import ChimeraxViewer

CXS_FORMAT = 1


def attach(session: Any, viewer: ChimeraxViewer, has_panel: bool) -> None:
    """Each structure that was read gets its own record, and the first also that of the result."""
    viewer.forget_closed()
    for number, (handle, tracked) in enumerate(viewer.tracked.items()):
        Structure.register_attr(session, SESSION_ATTRIBUTE, "MELO", attr_type=str)
        record = {
            "format": CXS_FORMAT,
            "handle": handle,
            "structure": tracked.snapshot(),
            "shared": None if number else _shared_record(viewer, has_panel),
        }
        setattr(tracked.structure, SESSION_ATTRIBUTE, json.dumps(record, default=lambda array: array.tolist()))


def detach(viewer: ChimeraxViewer) -> None:
    for tracked in viewer.tracked.values():
        vars(tracked.structure).pop(SESSION_ATTRIBUTE, None)


def restore(session: Any, viewer: ChimeraxViewer) -> bool:
    """Take over what the structures carry. True if the panel showed a result."""
    carriers = [model for model in session.models.list() if hasattr(model, SESSION_ATTRIBUTE)]
    records = [json.loads(vars(structure).pop(SESSION_ATTRIBUTE)) for structure in carriers]
    for record in records:
        storage.check_format(record, CXS_FORMAT)
    for structure, record in zip(carriers, records, strict=True):
        tracked = viewer.tracked[record["handle"]] = Tracked(structure)
        tracked.restore(record["structure"])
    shared = next((record["shared"] for record in records if record["shared"]), None)
    if shared is None:
        return False
    if shared["result"]:
        storage.restore(viewer.controller, shared["result"])
    _restore_scenery(viewer, shared)
    return bool(shared["result"] and shared["panel"])


def _shared_record(viewer: ChimeraxViewer, has_panel: bool) -> dict[str, Any]:
    return {
        "result": storage.snapshot(viewer.controller),
        "panel": has_panel,
        "legend": viewer.key.legend and asdict(viewer.key.legend),
        "shapes": [asdict(shape) for shape in viewer.marks.shapes],
        "names": viewer.names.groups,
    }


def _restore_scenery(viewer: ChimeraxViewer, shared: dict[str, Any]) -> None:
    if legend := shared["legend"]:  # ChimeraX restores the key itself; this makes it ours again
        viewer.key.adopt(Legend(**legend | {part: tuple(legend[part]) for part in ("colors", "labels")}))
    viewer.draw(
        [Shape(**shape | {end: np.array(shape[end]) for end in ("start", "end")}) for shape in shared["shapes"]]
    )
    for group, selections in shared["names"].items():
        named = {
            name: {handle: [ResidueKey(*key) for key in keys] for handle, keys in residues.items()}
            for name, residues in selections.items()
        }
        viewer.name_selections(group, named)

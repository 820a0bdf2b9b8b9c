"""The controller's state as plain builtins, for saved sessions.

The atoms are stored as they were scored, so later edits of the objects do not change a saved result.
"""

import base64
import io
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..errors import MeloError
from ..options import Options
from ..palette import MapStyle
from ..results import compare
from ..results.series import Series
from ..structure import AtomTable, Protein, ResidueKey
from .coloring import Coloring
from .commands import MAP_STYLE, RESULT, SERIES, Controller
from .highlight import Highlight
from .state import DisplayedResult, DisplayedSeries
from .viewer import LoadedStructure, Source

SESSION_FORMAT = 1


def snapshot(controller: Controller) -> dict[str, Any] | None:
    """None where there is nothing to store."""
    controller.forget_deleted()
    shown, series = controller.shown, controller.series
    if not (shown or series):
        return None
    return {
        "format": SESSION_FORMAT,
        "comparison": shown and _comparison_record(shown, controller.highlighted),
        "series": series and _series_record(series),
        "frame": controller.frame,
        "coloring": asdict(controller.coloring),
        "map_style": asdict(controller.map_style),
    }


def restore(controller: Controller, record: dict[str, Any]) -> None:
    """Bring back a snapshot. The viewer's own session holds the colours and positions."""
    check_format(record, SESSION_FORMAT)
    shown, highlighted = _comparison(record["comparison"]) if record["comparison"] else (None, None)
    controller.shown, controller.highlighted = shown, highlighted
    controller.series = record["series"] and _series(record["series"])
    controller.frame = record["frame"]
    controller.coloring = Coloring(**record["coloring"])
    controller.map_style = MapStyle(**record["map_style"])
    for change in (MAP_STYLE, SERIES, RESULT):
        controller.announce(change)


def check_format(record: dict[str, Any], newest: int) -> None:
    if record["format"] > newest:
        raise MeloError("The session's comparison was saved by a newer MELO; upgrade MELO to open it.")


def pack(arrays: dict[str, Any]) -> str:
    """Arrays as compressed text; a pickled array would make the session unreadable for other NumPy versions."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return base64.b64encode(buffer.getvalue()).decode()


def unpack(text: str) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))


def _comparison_record(shown: DisplayedResult, highlight: Highlight | None) -> dict[str, Any]:
    def labels(pairs: Any) -> list[str]:
        return shown.result.labels_a[np.array(pairs, dtype=int)].tolist()

    return {
        "a": _placed_record(shown.a),
        "b": _placed_record(shown.b),
        "options": shown.result.options.to_dict(),
        "highlight": highlight and [labels(pairs) for pairs in (highlight.first, highlight.second, highlight.marks)],
    }


def _comparison(record: dict[str, Any]) -> tuple[DisplayedResult, Highlight | None]:
    a, b = _placed(record["a"]), _placed(record["b"])
    # Stored atoms are already repaired, so opening needs no PDBFixer.
    result = compare(a.protein, b.protein, **record["options"] | {"repair": False})
    shown = DisplayedResult(replace(result, options=Options.parse(**record["options"])), a, b)
    if not record["highlight"]:
        return shown, None
    pair_of = {label: index for index, label in enumerate(result.labels_a.tolist())}
    first, second, marks = ([pair_of[label] for label in part if label in pair_of] for part in record["highlight"])
    return shown, Highlight(np.array(first, dtype=int), np.array(second, dtype=int), tuple(marks), None)


def _placed_record(placed: LoadedStructure) -> dict[str, Any]:
    protein = placed.protein
    return {
        "handle": placed.handle,
        "state": placed.state,
        "name": protein.name,
        "atoms": pack(protein.atoms.columns()),
        "rebuilt": protein.labels[protein.was_rebuilt].tolist(),
    }


def _placed(record: dict[str, Any]) -> LoadedStructure:
    protein = Protein.from_atoms(AtomTable.from_columns(**unpack(record["atoms"])), record["name"])
    return LoadedStructure(
        replace(protein, was_rebuilt=np.isin(protein.labels, record["rebuilt"])), record["handle"], record["state"]
    )


def _series_record(shown: DisplayedSeries) -> dict[str, Any]:
    return {
        "scores": shown.series.to_dict(),
        "frames": [asdict(source) for source in shown.frames],
        "reference": asdict(shown.reference),
        "options": shown.options.to_dict(),
        "members": {
            handle: [[*key, residue] for key, residue in partners.items()] for handle, partners in shown.members.items()
        },
    }


def _series(record: dict[str, Any]) -> DisplayedSeries:
    return DisplayedSeries(
        Series.from_dict(record["scores"]),
        tuple(Source(**source) for source in record["frames"]),
        Source(**record["reference"]),
        Options.parse(**record["options"]),
        {handle: {ResidueKey(*row[:-1]): row[-1] for row in rows} for handle, rows in record["members"].items()},
    )

"""The scoring options of a command, of which `fit` may be a selection of the host."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..base.errors import MeloError
from ..base.options import SCORING_OPTIONS, Options
from ..model.ranges import residues_text, split_places
from ..structure import Protein
from .commands import check_name
from .reading import Reading, Source, read_state
from .tracking import Atoms
from .workspace import Workspace


def take_options(arguments: dict[str, Any]) -> Options:
    """Take the scoring options out of a command's arguments, and check its name before the work."""
    if arguments["name"]:
        check_name(arguments["name"])
    return Options.parse(**{name: arguments.pop(name) for name in SCORING_OPTIONS})


def selected_fit(space: Workspace, fit: str, a: Reading, b: Reading) -> Atoms:
    """The atoms of `fit` where it is a selection of the host, and not ranges, chains or segments."""
    if not fit or _is_places(fit, a.protein):
        return {}
    handles = {part.handle for reading in (a, b) for part in reading.loaded.parts}
    atoms = space.objects.serials(space.viewer.select(fit, protein=False), handles)
    if not atoms:
        raise MeloError(
            f"The selection {fit!r} lies in neither structure; select some of their residues to hold still."
        )
    return atoms


def fit_of_series(space: Workspace, fit: str, first: Source, reference: Reading) -> str:
    """A selection of the host as ranges, which then name the same numbers in every member."""
    if not fit:
        return fit
    readings = (read_state(first), reference)
    atoms = selected_fit(space, fit, *readings)
    for reading in readings:
        part = reading.loaded.parts[0]
        residues = np.setdiff1d(part.residue[np.isin(part.serials, atoms.get(part.handle, ()))], -1)
        if len(residues):
            return residues_text(reading.protein, residues)
    return fit


def _is_places(text: str, protein: Protein) -> bool:
    place = re.compile(r"core|[SF]\d+|([^/#:]+:)?-?\d+[A-Z]?(#\d+)?(--?\d+[A-Z]?(#\d+)?)?", re.IGNORECASE)
    return all(place.fullmatch(word) or word.removesuffix(":") in protein.chain_names for word in split_places(text))

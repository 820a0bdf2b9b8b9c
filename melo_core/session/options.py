"""The scoring options of a command, and its `fit` and `regions`, which may be selections of the host."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from .. import api
from ..base.errors import MeloError
from ..base.options import SCORING_OPTIONS, Options, parse_regions
from ..landmarks import find_landmarks
from ..model.names import spelling
from ..model.ranges import join_names, ranges_text, residues_text, split_places
from ..structure import Protein
from .commands import check_name
from .pair import tied
from .reading import Reading, Source, pairs_of_atoms, read_state
from .tracking import Atoms
from .workspace import Workspace

_RANGE = re.compile(r"([^/#:]+:)?-?\d+[A-Z]?(#\d+)?(--?\d+[A-Z]?(#\d+)?)?", re.IGNORECASE)
_SEGMENT = re.compile(r"core|[SF]\d+", re.IGNORECASE)

Place = str | Atoms  # text that the comparison reads, or the atoms of a selection of the host


def take_options(arguments: dict[str, Any]) -> Options:
    """Take the scoring options out of a command's arguments, and check its name before the work."""
    if arguments["name"]:
        check_name(arguments["name"])
    return Options.parse(**{name: arguments.pop(name) for name in SCORING_OPTIONS})


def read_place(space: Workspace, text: str, a: Reading, b: Reading, regions: Iterable[str] = ()) -> Place:
    """A selection of the host goes after ranges, chains and segments, and before `regions` and landmarks."""
    if _is_places(text, a.protein):
        return text
    try:
        return _selected(space, text, a, b)
    except MeloError:
        if _is_places(text, a.protein, [*regions, *_landmark_names(a.protein), *_landmark_names(b.protein)]):
            return text
        raise


def read_regions(space: Workspace, given: str | Mapping[str, str], a: Reading, b: Reading) -> dict[str, Place]:
    """The place of each of the user's regions. A name alone is that of a selection."""
    regions: dict[str, Place] = {}
    for name, text in parse_regions(_entries(given) if isinstance(given, str) else given).items():
        try:
            regions[name] = _selected(space, text, a, b) if text == name else read_place(space, text, a, b)
        except MeloError as error:
            raise MeloError(f"Cannot use the region {name}. {error}") from None
    return regions


def places_as_text(a: Reading, b: Reading, options: Options) -> Callable[[Place, str], str]:
    """What turns a place, with the name that the user gave it, into ranges of the first structure."""

    @cache
    def paired() -> api.Comparison:
        """Only the pairing ties selected atoms of the second structure to the first. Nothing is scored for it."""
        return api.compare(a.protein, b.protein, **replace(options, fit="").to_dict())

    def as_text(place: Place, name: str) -> str:
        if isinstance(place, str):
            return place
        for copy in (paired(), *paired().copies):
            if len(pairs := pairs_of_atoms(tied(copy, a, b), place)):
                return ranges_text(copy, pairs)
        raise MeloError(f"The selection {name!r} holds no paired residue; select some that both structures have.")

    return as_text


def fit_of_series(space: Workspace, fit: str, first: Source, reference: Reading) -> str:
    """A selection of the host as ranges, which then name the same numbers in every member."""
    if not fit:
        return fit
    readings = (read_state(first), reference)
    atoms = read_place(space, fit, *readings)
    if isinstance(atoms, str):
        return fit
    for reading in readings:
        part = reading.loaded.parts[0]
        residues = np.setdiff1d(part.residue[np.isin(part.serials, atoms.get(part.handle, ()))], -1)
        if len(residues):
            return residues_text(reading.protein, residues)
    return fit


def _entries(text: str) -> list[str]:
    """Each region as name=residues.

    >>> _entries("TM6, lid = A:1-29,80-112 site")
    ['TM6=TM6', 'lid=A:1-29+80-112', 'site=site']
    """
    entries: list[str] = []
    takes_ranges = False
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*([=+])\s*", r"\1", text)):
        if "=" in word:
            entries.append(word)
            takes_ranges = True
        elif takes_ranges and all(map(_RANGE.fullmatch, word.split("+"))):
            entries[-1] += f"+{word}"
        else:
            entries += [f"{name}={name}" for name in split_places(word)]
            takes_ranges = False
    return entries


def _selected(space: Workspace, text: str, a: Reading, b: Reading) -> Atoms:
    handles = {part.handle for reading in (a, b) for part in reading.loaded.parts}
    atoms = space.objects.serials(space.viewer.select(text, protein=False), handles)
    if not atoms:
        raise MeloError(f"The selection {text!r} lies in neither structure; select some of their residues.")
    return atoms


def _landmark_names(protein: Protein) -> list[str]:
    domains = [domain for chain in protein.chains for domain in find_landmarks(protein, chain)]
    return [landmark.name for domain in domains for landmark in domain.landmarks]


def _is_places(text: str, protein: Protein, names: Sequence[str] = ()) -> bool:
    spellings = set(map(spelling, names))
    return all(
        _RANGE.fullmatch(word)
        or _SEGMENT.fullmatch(word)
        or word.removesuffix(":") in protein.chain_names
        or spelling(word) in spellings
        for word in join_names(split_places(text), names)
    )

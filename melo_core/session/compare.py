"""The main command, which compares two structures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .. import api
from ..api import Comparison
from ..base.errors import MeloError
from ..base.options import Options
from ..coloring import Coloring
from ..model.ranges import ranges_text
from .job import Job
from .options import selected_fit, take_options
from .pair import assembly_commands, finished, show_pair
from .reading import Reading, every_state, nth_state, pairs_of_atoms, read, read_if_single
from .series import series_job
from .state import NamedResult
from .tracking import Atoms
from .workspace import Workspace


def compare(
    space: Workspace, obj1: str, obj2: str, state1: int | None, state2: int | None, color: str, ghost: str, **more: Any
) -> Job[Any]:
    """Read both structures now; the job scores, superposes, colours and reports."""
    options = take_options(more)
    sources = every_state(space.objects, obj1)
    a = read_if_single(space.objects, sources, state1)
    if a is None:  # several structures against one
        reference = read(space.objects, obj2, state2, "frame")
        sources = [each for each in sources if state1 in (None, each.state)] or [nth_state(sources, state1 or 1)]
        frames = [replace(each, state_word="frame") for each in sources]
        by = {"c": "mean_c", "none": "none"}.get(color, "mean")
        return series_job(space, frames, reference, options, Coloring(by), clusters=None, **more)
    b = read(space.objects, obj2, state2)
    if a.protein.name == b.protein.name and _with_chains(a).protein.name != _with_chains(b).protein.name:
        a, b = _with_chains(a), _with_chains(b)
    return _pair_job(space, a, b, options, Coloring(color), ghost, **more)


def _pair_job(
    space: Workspace,
    a: Reading,
    b: Reading,
    options: Options,
    coloring: Coloring,
    ghost: str,
    *,
    name: str,
    transform: bool,
    view: bool,
    quiet: bool,
    panel: bool,
) -> Job[Comparison]:
    held, commands = selected_fit(space, options.fit, a, b), assembly_commands(space, a.loaded, b.loaded)

    def work() -> Comparison:
        chosen = replace(options, fit=_held_ranges(a, b, options, held)) if held else options
        return finished(a.protein, b.protein, chosen, commands)

    def present(result: Comparison) -> Comparison:
        axes = None if transform and view else False
        named = replace(
            _tied(result, a, b), name=name, coloring=coloring, ghost=ghost, axes=axes, is_superposed=transform
        )
        same = (each for each in space.session.results if each.is_pair and _same_pair(each, named))
        new = space.adding(named, f"{a.loaded.short_name}_vs_{b.loaded.short_name}", same)
        show_pair(space, "compare", new, transform, view, quiet)
        if panel:
            space.open_panel()
        return result

    return Job(work, present)


def _held_ranges(a: Reading, b: Reading, options: Options, held: Atoms) -> str:
    """Selected atoms as ranges of the first structure. Only the pairing ties those of the second to it."""
    paired = api.compare(a.protein, b.protein, **replace(options, fit="").to_dict())
    pairs = pairs_of_atoms(_tied(paired, a, b), held)
    if not len(pairs):
        raise MeloError(f"The selection {options.fit!r} holds no paired residue; select some to hold still.")
    return ranges_text(paired, pairs)


def _with_chains(reading: Reading) -> Reading:
    """Named with its selected chains, to tell two parts of one object apart."""
    protein, loaded = reading.protein, reading.loaded
    chains = "+".join(protein.chain_names[index] for index in np.unique(protein.chain[protein.selected]))
    return Reading(
        replace(protein, name=f"{protein.name} chain {chains}"),
        replace(loaded, short_name=f"{loaded.short_name} chain {chains}"),
    )


def _tied(result: Comparison, a: Reading, b: Reading) -> NamedResult:
    return NamedResult("", result, comparison=result, a=a.tied_to(result.a), b=b.tied_to(result.b))


def _same_pair(first: NamedResult, second: NamedResult) -> bool:
    def chosen(named: NamedResult) -> list[object]:
        return [
            (loaded.places, [key[:4] for key, on in zip(protein.keys, protein.selected, strict=True) if on])
            for loaded, protein, _ in named.sides()
        ]

    return first.handles == second.handles and chosen(first) == chosen(second)

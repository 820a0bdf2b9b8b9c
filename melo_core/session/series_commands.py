"""The commands on many structures at once: states against a reference, and models against a target."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .. import palette
from ..errors import MeloError
from ..options import Options, choice
from ..report import ranking_report, series_report
from ..results import Comparison
from ..results.ranking import Ranking, rank
from ..results.series import Series, compare_series
from ..structure import Protein, ResidueKey
from .coloring import SERIES_MODES, Coloring
from .commands import RESULT, SERIES, Controller
from .job import Job, on_viewer_thread
from .state import DisplayedSeries, keys_of, selected_keys
from .viewer import Colors, LoadedStructure, Residues, Source


def states(
    controller: Controller,
    selection: str,
    reference: Source | None,
    options: Options,
    color: str = "mean",
    quiet: bool = False,
) -> Job[Series]:
    """Compare every state of every selected object with `reference`, by default the first of them."""
    color = choice("color", color, [*SERIES_MODES, "none"])
    viewer = controller.viewer
    frames = viewer.split(selection)
    if reference is None and len(frames) < 2:
        raise MeloError(f"{selection} has only one state; name a reference, or select several objects.")
    source = reference or frames[0][1]
    target = viewer.read(source)
    members: dict[str, dict[ResidueKey, int]] = {}
    read: dict[int, LoadedStructure] = {}

    def reader(number: int) -> Callable[[], Protein]:
        def protein() -> Protein:
            read.clear()
            read[number] = on_viewer_thread(lambda: viewer.read(frames[number][1]))
            return read[number].protein

        return protein

    def note_partners(number: int, result: Comparison) -> None:
        if (placed := read[number]).handle not in members:
            members[placed.handle] = partners = dict.fromkeys(selected_keys(placed), -1)
            for part in (result, *result.copies):
                partners.update(zip(keys_of(placed, part.pairing.index_a), part.pairing.index_b.tolist(), strict=True))

    def present(series: Series) -> None:
        own = zip(selected_keys(target), np.flatnonzero(target.protein.selected).tolist(), strict=True)
        members.setdefault(target.handle, {}).update(own)
        sources = tuple(frame for _, frame in frames)
        with viewer.undoable("melo states"):
            controller.highlight()
            controller.series = DisplayedSeries(
                series, sources, replace(source, state=source.state or target.state), options, members
            )
            controller.shown = controller.frame = None
            viewer.name_selections("segments", {})
            controller.announce(RESULT)
            if color != "none":
                controller.color(color)
        if not quiet:
            viewer.show_report(series_report(series))
        controller.announce(SERIES)

    candidates = [(name, reader(number)) for number, (name, _) in enumerate(frames)]
    return Job(lambda: compare_series(candidates, target.protein, options, note_partners), present)


def frame(controller: Controller, number: int, quiet: bool = False) -> Job[Comparison]:
    """Go to one structure of the series, counted from 1, and open its full comparison."""
    shown, viewer = controller.required_series(), controller.viewer
    if not 1 <= number <= len(shown.frames):
        raise MeloError(f"The series has no structure {number}; it has 1 to {len(shown.frames)}.")
    if error := shown.series.frames[number - 1].error:
        raise MeloError(error)
    a, b = viewer.read(shown.frames[number - 1]), viewer.read(shown.reference)
    if not {a.handle, b.handle} <= shown.members.keys():  # another object has taken its name
        raise MeloError("A structure of the series has been deleted or replaced; compare the states again.")
    before = controller.coloring
    coloring = before if before.by in ("sps", "segments", "none") else Coloring("sps")
    if before.by == "c" and shown.series.frames[number - 1].vss is not None:
        coloring = before
    # Browsing must not shift one frame of a trajectory against the others.
    job = controller.comparing(a, b, shown.options, coloring, transform=a.handle != b.handle, quiet=quiet)

    def present(result: Comparison) -> None:
        with viewer.undoable("melo frame"):
            viewer.show_state(a.handle, a.state)
            job.present(result)
            controller.frame = number - 1
        controller.announce(SERIES)

    return Job(job.work, present)


def mammoth(
    controller: Controller, target: Source, models: str, transform: bool = True, quiet: bool = False
) -> Ranking:
    """Rank each state of each selected object. A single model is superposed, and its matched core shown."""
    viewer = controller.viewer
    fixed = viewer.read(target)
    sources = viewer.split(models)
    # A pattern such as "all" takes in the target, which would only top its own ranking.
    sources = [(name, source) for name, source in sources if name != fixed.protein.name] or sources

    def reader(source: Source) -> Callable[[], Protein]:
        return lambda: viewer.read(source).protein

    ranking = rank(fixed.protein, [(name, reader(source)) for name, source in sources])
    if len(sources) == 1:
        _show_matched_core(controller, viewer.read(sources[0][1]), fixed, ranking, transform)
    if not quiet:
        viewer.show_report(ranking_report(ranking))
    return ranking


def _show_matched_core(
    controller: Controller, model: LoadedStructure, target: LoadedStructure, ranking: Ranking, transform: bool
) -> None:
    viewer, (entry,) = controller.viewer, ranking.entries
    if not (entry.mammoth and entry.model_chain and entry.target_chain):
        return
    colors: Colors = {}
    core: Residues = {}
    cores = (entry.model_chain.residues[entry.mammoth.core_a], entry.target_chain.residues[entry.mammoth.core_b])
    for placed, residues, color in zip((model, target), cores, palette.HIGHLIGHTS, strict=True):
        matched = keys_of(placed, residues)
        core.setdefault(placed.handle, []).extend(matched)
        colors.setdefault(placed.handle, {}).update(dict.fromkeys(selected_keys(placed), palette.UNPAIRED))
        colors[placed.handle].update(dict.fromkeys(matched, color))
    with viewer.undoable("mammoth"):
        controller.highlight()
        if transform and entry.mammoth.matched:
            controller.superpose(model, target, entry.mammoth.transform, core)
        viewer.paint(colors)
        viewer.show_legend(None)
        viewer.name_selections("mammoth", {"melo_matched": core})

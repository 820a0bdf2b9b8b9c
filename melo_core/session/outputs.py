"""The commands that make something to show others: a morph, a figure and a saved folder."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..base import progress
from ..base.errors import MeloError
from ..base.paths import is_structure_file
from ..base.writing import check_file, new_file
from ..callouts import callouts
from ..coloring import Coloring, maximum_for
from ..model.document import Report
from .job import Job, on_viewer_thread
from .series import open_main_difference
from .state import NamedResult
from .workspace import Workspace

if TYPE_CHECKING:
    from ..morph import Morph

FIGURE_DPI = 300
WIDTHS = (100, 8000)  # pixels; the most is a poster's 68 cm, and takes about 1 GB to render
FRAME_MS, END_MS = 50, 600  # a GIF rests at both structures
LARGEST_GIF = 250_000_000  # frames × width²; Pillow holds each pixel three times while it writes


def morph(space: Workspace, frames: int, file: str, width: int) -> Job[Morph]:
    """Add an object that plays the comparison on show, and write it to `file` if one is given."""
    named = space.with_pair()
    result, path = named.comparison, _target(space, file, width)
    assert result
    if path and not (path.suffix.lower() == ".gif" or is_structure_file(path)):
        raise MeloError(f"Cannot tell what to write to {path.name}; end its name in .pdb, .cif or .gif.")
    if path and is_structure_file(path):
        _check_morph_file(path)
    elif path:
        if frames * width**2 > LARGEST_GIF:
            raise MeloError(f"A GIF of {frames} frames at {width} pixels is too large; ask for fewer of either.")
        space.viewer.check_rendering(width)

    def work() -> Morph:
        made = result.morph(frames)
        if path and is_structure_file(path):
            from ..export.structures import write_morph

            write_morph(made, path, inputs=space.objects.files)
        return made

    def present(made: Morph) -> Morph | Job[None]:
        current = space.session.find(named.name)
        if not current or current.comparison is not result:
            raise MeloError(f"{named.name} has changed since its morph was started; start it again.")
        if old := current.morph and space.objects.get(current.morph.handle):
            old.host.delete()  # first, so that the new one gets its name
        part = space.display.add_morph(current, made)
        highlight = space.session.highlight if current is space.session.shown else None
        new = space.session.showing(current, morph=part, morph_frames=frames)
        space.commit("morph", replace(new, highlight=highlight))

        def written(_: None = None) -> Morph:
            if path:
                space.say(f"MELO wrote {frames} frames to {path.resolve()}")
            return made

        if path and not is_structure_file(path):
            return Job(partial(_write_animation, space, part.handle, frames, path, width), written)
        return written()

    return Job(work, present)


def _check_morph_file(path: Path) -> None:
    """A viewer cannot tell which files the user has loaded, so a morph replaces no structure but an earlier morph."""
    from ..export.structures import is_morph_file, model_format

    model_format(path)
    if path.exists() and path.stat().st_size and not is_morph_file(path):
        raise MeloError(f"{path} exists and is no morph of MELO's, so it is left alone; choose another name.")


def _write_animation(space: Workspace, handle: str, count: int, path: Path, width: int) -> None:
    """Frame by frame, so that the panel can cancel it. The camera is held, as the window is live in between."""
    from PIL import Image

    def render(state: int, file: Path) -> None:
        if not (tracked := space.objects.get(handle)):
            raise MeloError(f"The morph is gone, so {path.name} was not written; make the morph again.")
        if space.display.view() != view:
            space.display.set_view(view)
        tracked.host.show_state(state)
        _render(space, file, width, None)

    def picture_of(state: int, file: Path) -> Image.Image:
        on_viewer_thread(partial(render, state, file))
        with Image.open(file) as picture:
            return picture.convert("RGB")

    view = on_viewer_thread(space.display.view)
    with new_file(path, space.objects.files) as draft:
        # One set of colours for all frames, so that what stands still does not flicker, and is stored once.
        file, pictures = draft.with_name("frame.png"), list[Image.Image]()
        colors = picture_of(count // 2 + 1, file).quantize(255)
        for state in range(count, 0, -1):  # which leaves the first on show
            progress.step("Rendering the animation", 1 - state / count)
            picture = picture_of(state, file).resize(colors.size)
            pictures.insert(0, picture.quantize(palette=colors, dither=Image.Dither.NONE))
        first, *rest = pictures
        # Quantizing rounds colours, and a background that is nearly white would show on a page.
        entries, index = first.getpalette() or [], int(np.asarray(first)[0, -1])
        entries[3 * index : 3 * index + 3] = np.asarray(picture)[0, -1].tolist()
        for each in (first, *rest):
            each.putpalette(entries)
        durations = ([END_MS] + [FRAME_MS] * (count - 2)) * 2
        first.save(draft, "GIF", save_all=True, append_images=rest + rest[-2::-1], duration=durations, loop=0)
        progress.step("Writing the animation", 1.0)


def figure(space: Workspace, file: str, width: int) -> Path | None:
    """Set up the figure, unless that is done and only a file is asked for; then render it to `file`."""
    shown = space.session.shown
    named, path = shown if shown and shown.clustered else space.with_pair(), _target(space, file, width)
    if path and path.suffix.lower() != ".png":
        raise MeloError(f"A figure is written as PNG, not as {path.name}; end its name in .png.")
    if path:
        space.viewer.check_rendering(width)
    if not (named.comparison or named.site):
        open_main_difference(space, named)
        named = space.named("")
    old = space.session
    if not (path and named.in_figure and named is old.shown):
        result = named.comparison
        has_parts = result and result.changed and len(result.segments) > 1 and not result.groups
        coloring = Coloring("segments") if has_parts else named.coloring
        if coloring.by == "none":
            coloring = named.first_coloring()
        leads_with_turn = result and any(each.turning for each in callouts(result))
        new = old.showing(named, coloring=coloring, axes=True if leads_with_turn else None, in_figure=True)

        def look() -> None:
            space.viewer.style_figure()
            space.display.frame_result(named)

        space.commit("figure", replace(new, figure=old.figure or space.display.view()), look, repaint=True)
    if path:
        with new_file(path, space.objects.files) as draft:
            _render(space, draft, width, FIGURE_DPI)
        space.say(f"MELO wrote the figure to {path.resolve()}")
    return path


def default_folder(named: NamedResult) -> str:
    return f"melo_{named.name}"


def save(space: Workspace, folder: str, b_factor: str, name: str, embed_3dmol: str) -> Job[list[Path]]:
    from ..export import save_results  # matplotlib is slow to import, and only figures need it
    from ..export.page import PAGE_FILE

    session, named = space.session, space.named(name)
    result, by_c = named.comparison, named.coloring.by == "c"
    c_maximum = maximum_for(result, named.coloring) if result and by_c else None

    def work() -> list[Path]:
        return save_results(
            result if named.has_open_member else named.result,
            folder or default_folder(named),
            b_factor,
            map_style=session.map_style,
            c_maximum=c_maximum,
            series=named.result if named.has_open_member else None,
            embed_3dmol=Path(embed_3dmol) if embed_3dmol else None,
            inputs=space.objects.files,
        )

    def present(paths: list[Path]) -> list[Path]:
        page = paths[0].with_name(PAGE_FILE).resolve()
        space.viewer.show_report(
            Report("", f"MELO saved {named.name} as {len(paths)} files; open {page}", [], file=page)
        )
        return paths

    return Job(work, present)


def _target(space: Workspace, file: str, width: int) -> Path | None:
    """The file to write, checked before the scene is changed for it."""
    if not WIDTHS[0] <= width <= WIDTHS[1]:
        raise MeloError(f"width cannot be {width}; give {WIDTHS[0]} to {WIDTHS[1]} pixels.")
    path = Path(file).expanduser() if file else None
    if path and not path.parent.is_dir():
        raise MeloError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path:
        check_file(path, space.objects.files)
    return path


def _render(space: Workspace, file: Path, width: int, dpi: int | None) -> None:
    """PyMOL reports no failure to write, so the picture is read back."""
    from PIL import Image

    space.viewer.render(file, width, dpi)
    try:
        with Image.open(file) as picture:
            picture.verify()
    except (OSError, SyntaxError):
        raise OSError("the viewer left the picture unfinished, as it does on a full disk") from None

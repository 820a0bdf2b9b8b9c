"""Which files a saved result consists of."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..base import progress
from ..base.errors import MeloError
from ..base.options import choice
from ..base.paths import PathLike
from ..base.writing import new_files
from ..model.result import MapStyle, Result, Scales
from ..model.tracks import B_FACTORS
from ..plots.style import save_figure
from ..report import as_text
from ..store.loading import RESULT_FILE
from .downloads import downloads_in
from .page import PAGE_FILE, page_html, read_library
from .tables import write_tables

SERIES_FILE = "states.json"  # a series that is saved beside the comparison of one of its members


def save_results(
    result: Result | None,
    folder: PathLike,
    b_factor: str = "sps",
    *,
    map_style: MapStyle | None = None,
    c_maximum: float | None = None,
    series: Result | None = None,
    embed_3dmol: PathLike | None = None,
    inputs: Iterable[PathLike] = (),
) -> list[Path]:
    """Write everything about a Comparison, Series or Ranking, which `melo_core.load` reads back. Returns the files.

    An earlier result in `folder` is replaced. If any other file is in the way, or one of the earlier files is
    read-only or an input of this result, nothing is changed.

    Parameters
    ----------
    b_factor
        The value that the copies of the structures carry: "sps", "c", "displacement", "lddt" or "segments".
    map_style, c_maximum
        The scales of the heatmap and of c_i in the plots. By default they fit the change.
    series
        A series to save beside the comparison of one of its members.
    embed_3dmol
        A copy of 3Dmol-min.js to put into report.html, whose 3D view then needs no network.
    inputs
        Files that must not be replaced, beside those that the result was read from.
    """
    b_factor = choice("b_factor", b_factor, B_FACTORS)
    main = series if result is None else result
    if main is None or not hasattr(main, "to_dict"):
        raise MeloError("save_results takes a result of compare, compare_states or load, and then the folder.")
    results = {RESULT_FILE: main}
    if series is not None and series is not main:
        if main.kind != "comparison":
            raise MeloError(f"A series is saved beside a comparison, not a {main.kind}; give each a folder of its own.")
        results[SERIES_FILE] = series
    scales = Scales(map_style or MapStyle(), c_maximum)
    library = read_library(embed_3dmol) if embed_3dmol else None
    folder = Path(folder).expanduser()
    kept = [file for each in results.values() for file in each.files] + [Path(each).expanduser() for each in inputs]
    with new_files(folder, kept) as draft:
        for name, each in results.items():
            each.write_own_files(draft, b_factor)
            _write_text(draft / name, json.dumps(each.to_dict(), indent=1, allow_nan=False))
            progress.step("Writing the tables")
            write_tables(each, draft)
            for stem, draw in each.figures(scales).items():
                progress.step("Drawing the figures")
                save_figure(draw(), draft / stem)
        _write_text(draft / "report.txt", "\n\n".join(as_text(each.report()) for each in results.values()))
        first = main.page().comparisons if SERIES_FILE in results else ()
        page = page_html(results.get(SERIES_FILE, main), scales, library, first, downloads_in(draft))
        (draft / PAGE_FILE).write_bytes(page.encode(errors="replace"))
        names = sorted(path.name for path in draft.iterdir())
    return [folder / name for name in names]


def _write_text(path: Path, text: str) -> None:
    path.write_text(f"{text}\n", encoding="utf-8", errors="replace")

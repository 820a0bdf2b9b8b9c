"""Which files a saved result consists of."""

import json
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from ..base import progress
from ..base.errors import MeloError
from ..base.options import choice
from ..base.paths import PathLike
from ..base.writing import new_files
from ..model.comparison import Comparison
from ..model.result import MapStyle, Result
from ..model.series import Series
from ..model.tracks import B_FACTORS
from ..plots.figures import comparison_figures
from ..plots.series import series_figures
from ..plots.style import save_figure
from ..report import as_text, comparison_report, ranking_report, series_report
from ..report.columns import as_fasta
from ..store.loading import RESULT_FILE
from .page import PAGE_FILE, page_html, read_library
from .structures import write_structures
from .tables import write_matrix, write_tables

SERIES_FILE = "states.json"  # a series that is saved beside the comparison of one of its members


def save_results(
    result: Result | None,
    folder: PathLike,
    b_factor: str = "sps",
    *,
    map_style: MapStyle | None = None,
    c_maximum: float | None = None,
    series: Series | None = None,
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
    if not hasattr(main, "to_dict"):
        raise MeloError("save_results takes a result of compare, compare_states or load, and then the folder.")
    beside = series if isinstance(main, Comparison) else None
    library = read_library(embed_3dmol) if embed_3dmol else None
    folder = Path(folder).expanduser()
    kept = [*_input_files(main), *(series.files if series else ()), *(Path(each).expanduser() for each in inputs)]
    with new_files(folder, kept) as draft:
        _write_texts(main, beside, draft)
        if isinstance(main, Comparison):
            write_matrix(main, draft)
            write_structures(main, draft, b_factor)
        for each in filter(None, (main, beside)):
            progress.step("Writing the tables")
            write_tables(each, draft)
            for stem, figure in result_figures(each, map_style, c_maximum).items():
                progress.step("Drawing the figures")
                save_figure(figure, draft / stem)
        page = page_html(main, beside, map_style, c_maximum, library)
        (draft / PAGE_FILE).write_bytes(page.encode(errors="replace"))
        names = sorted(path.name for path in draft.iterdir())
    return [folder / name for name in names]


def _input_files(result: Result) -> Iterable[Path]:
    if isinstance(result, Comparison):
        return [protein.header.file for protein in (result.a, result.b) if protein.header.file]
    return result.files


def result_figures(
    result: Result, map_style: MapStyle | None = None, c_maximum: float | None = None
) -> dict[str, Figure]:
    """A result's figures, by the stem of their files. A ranking has none."""
    if isinstance(result, Comparison):
        return comparison_figures(result, map_style, c_maximum)
    return series_figures(result) if isinstance(result, Series) else {}


def _write_texts(result: Result, series: Series | None, folder: Path) -> None:
    texts = {RESULT_FILE: json.dumps(result.to_dict(), indent=1, allow_nan=False)}
    if isinstance(result, Comparison):
        reports = [comparison_report(result)]
        texts["alignment.fasta"] = as_fasta(result).rstrip()
    else:
        reports = [series_report(result) if isinstance(result, Series) else ranking_report(result)]
    if series:
        texts[SERIES_FILE] = json.dumps(series.to_dict(), indent=1, allow_nan=False)
        reports.append(series_report(series))
    texts["report.txt"] = "\n\n".join(map(as_text, reports))
    for name, text in texts.items():
        (folder / name).write_text(f"{text}\n", encoding="utf-8", errors="replace")

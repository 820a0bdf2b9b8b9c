"""Results in a notebook: how they display themselves, their figures, and their tables for pandas."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure

from ..base.errors import MeloError
from ..base.options import choice
from ..model.comparison import Comparison
from ..model.result import Result
from ..model.series import Series
from ..plots.drawing import PIXELS_PER_INCH
from ..plots.figures import comparison_figure
from ..plots.series import series_figure
from ..report import ranking_report, score_lines, series_report
from .folder import result_figures
from .page import render
from .pictures import figure_address, figure_png
from .tables import result_tables

MOST_FINDINGS, MOST_ROWS = 5, 12


def figures(result: Result, name: str | None = None) -> dict[str, Figure] | Figure:
    """The figures of a saved folder by name, or the one that is named."""
    if name is not None and isinstance(result, Comparison):
        return _displayable(comparison_figure(result, name))
    found = _Figures({stem: _displayable(figure) for stem, figure in result_figures(result).items()})
    if not found:
        raise MeloError("A ranking has no figure; its table() holds the numbers.")
    return found if name is None else found[choice("The figure", name, found)]


class _Figures(dict[str, Figure]):
    """Displays its figures, where a plain dict would list their names."""

    def _repr_html_(self) -> str:
        return "".join(render("notebook.html", picture=_picture(figure), headline=None) for figure in self.values())


def _displayable(figure: Figure) -> Figure:
    """By itself, a notebook shows a figure only once pyplot has been used."""
    vars(figure)["_repr_png_"] = partial(_sized_png, figure)
    return figure


def _sized_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    return figure_png(figure), {"width": round(figure.get_figwidth() * PIXELS_PER_INCH)}


def data_frame(result: Result, name: str | None = None) -> Any:
    """A table of a saved folder as a pandas DataFrame; by default that of the residues, members or models."""
    tables = result_tables(result)
    make = tables[next(iter(tables)) if name is None else choice("The table", name, tables)]
    try:
        import pandas
    except ImportError:
        raise MeloError("table() needs pandas; install it with: pip install pandas") from None
    columns, rows = make()
    return pandas.DataFrame(list(rows), columns=[column for column in columns if column != "format"])


def as_html(result: Result) -> str:
    """The headline and scores, with the heatmap of a comparison, the plots of a series or the top of a ranking."""
    if isinstance(result, Comparison):
        try:
            picture = _picture(comparison_figure(result, "shift_map"))
        except MeloError:  # release 0.1 saved no coordinates
            picture = None
        texts = [finding.text for finding in result.findings]
        if len(texts) > MOST_FINDINGS + 1:
            texts[MOST_FINDINGS:] = [f'And {len(texts) - MOST_FINDINGS} more, in table("findings").']
        title, headline, scores = f"MELO: {result.name_a} against {result.name_b}", result.headline, score_lines(result)
        content: dict[str, Any] = {"lines": [*texts, *result.notes], "table": None}
    else:
        report = series_report(result) if isinstance(result, Series) else ranking_report(result)
        picture = _picture(series_figure(result)) if isinstance(result, Series) else None
        title, headline, scores = report.title, report.headline, list(report.scores)
        content = {"lines": getattr(result, "notes", ()), "table": report.tables[0], "most_rows": MOST_ROWS}
    return render("notebook.html", title=title, headline=headline, scores=scores, picture=picture, **content)


def _picture(figure: Figure) -> dict[str, Any]:
    return {"address": figure_address(figure), "width": round(figure.get_figwidth() * PIXELS_PER_INCH)}

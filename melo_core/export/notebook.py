"""Results in a notebook: how they display themselves, their figures, and their tables for pandas."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure

from ..base.errors import MeloError
from ..base.options import choice
from ..model.result import Result
from ..plots.drawing import PIXELS_PER_INCH
from .page import render
from .pictures import figure_address, figure_png

MOST_FINDINGS, MOST_ROWS = 5, 12


def figures(result: Result, name: str | None = None) -> dict[str, Figure] | Figure:
    """The figures of a saved folder by name, or the one that is named."""
    drawers = result.figures()
    if not drawers:
        raise MeloError(f"A {result.kind} has no figure; its table() holds the numbers.")
    if name is not None:
        return _displayable(drawers[choice("The figure", name, drawers)]())
    return _Figures({stem: _displayable(draw()) for stem, draw in drawers.items()})


class _Figures(dict[str, Figure]):
    """Displays its figures, where a plain dict would list their names."""

    def _repr_html_(self) -> str:
        return "".join(render("notebook.html", picture=_picture(figure), report=None) for figure in self.values())


def _displayable(figure: Figure) -> Figure:
    """By itself, a notebook shows a figure only once pyplot has been used."""
    vars(figure)["_repr_png_"] = partial(_sized_png, figure)
    return figure


def _sized_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    return figure_png(figure), {"width": round(figure.get_figwidth() * PIXELS_PER_INCH)}


def data_frame(result: Result, name: str | None = None) -> Any:
    """A table of a saved folder as a pandas DataFrame; by default that of the residues, members or models."""
    tables = result.tables()
    make = tables[next(iter(tables)) if name is None else choice("The table", name, tables)]
    try:
        import pandas
    except ImportError:
        raise MeloError("table() needs pandas; install it with: pip install pandas") from None
    columns, rows = make()
    return pandas.DataFrame(list(rows), columns=[column for column in columns if column != "format"])


def as_html(result: Result) -> str:
    """The headline, scores, findings and notes, with the main figure and the report's first table of columns."""
    report = result.report(full=False)
    findings = [finding.text for finding in result.findings]
    if len(findings) > MOST_FINDINGS + 1:
        findings[MOST_FINDINGS:] = [f'And {len(findings) - MOST_FINDINGS} more, in table("findings").']
    return render(
        "notebook.html",
        report=report,
        lines=[*findings, *result.notes],
        table=next((table for table in report.tables if table.header), None),
        most_rows=MOST_ROWS,
        picture=_picture(result.figures()[result.main_figure]()) if result.main_figure else None,
    )


def _picture(figure: Figure) -> dict[str, Any]:
    return {"address": figure_address(figure), "width": round(figure.get_figwidth() * PIXELS_PER_INCH)}

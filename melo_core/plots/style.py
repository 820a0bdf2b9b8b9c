"""What all matplotlib figures share: independence of the user's settings, themes, and saving."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .drawing import LIGHT, Theme

FONT_SIZE = 8  # points
PRINT_DPI = 300
LONGEST_RASTER = 12_000  # pixels
FORMATS = ("png", "svg", "pdf")

# Text stays editable in drawing programs, and the same figure gives the same SVG.
_SETTINGS: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "melo", "font.size": FONT_SIZE}
# The settings are global: two threads that each put back what they found would leave ours in place of the user's.
_SETTINGS_LOCK = threading.RLock()


@contextmanager
def own_style() -> Iterator[None]:
    """matplotlib's built-in settings in place of the user's. Decorate whatever makes artists with `@own_style()`."""
    with _SETTINGS_LOCK, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        yield


class OwnFigure(Figure):
    """A figure that is also drawn and saved in `own_style`, since ticks and fonts are settled only then."""

    @own_style()
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)

    @own_style()
    def draw(self, renderer: Any) -> None:
        super().draw(renderer)

    @own_style()
    def savefig(self, *arguments: Any, **options: Any) -> None:
        super().savefig(*arguments, **options)


def literal(text: str) -> str:
    """Keep matplotlib from reading users' text as mathematics."""
    return text.replace("$", r"\$")


def styled(axes: Axes, theme: Theme = LIGHT) -> Axes:
    """Give `axes` the theme's colours and our type size."""
    axes.set_facecolor(theme.background)
    axes.tick_params(colors=theme.muted, labelcolor=theme.text, labelsize=FONT_SIZE, length=2.5, pad=2)
    for label in (axes.xaxis.label, axes.yaxis.label, axes.title):
        label.set(color=theme.text, fontsize=FONT_SIZE + 0.5)
    for spine in axes.spines.values():
        spine.set(color=theme.muted, linewidth=0.7)
    return axes


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write PNG, SVG and PDF files, with text that drawing programs can edit."""
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in FORMATS]
    for path in paths:
        write_figure(figure, path)
    return paths


@own_style()
def write_figure(figure: Figure, path: Path) -> None:
    """One file, in the format that its name ends with."""
    figure.savefig(path, dpi=min(PRINT_DPI, LONGEST_RASTER / max(figure.get_size_inches())))

"""What all figures share: themes, colour maps, and saving."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from .. import palette

FONT_SIZE = 8  # points
PRINT_DPI = 300
LONGEST_RASTER = 12_000  # pixels
FORMATS = ("png", "svg", "pdf")

CHANGE_COLORMAP = LinearSegmentedColormap.from_list("melo", [palette.css(color) for color in palette.CHANGE])
SIGNED_COLORMAP = LinearSegmentedColormap.from_list("melo_signed", [palette.css(color) for color in palette.SIGNED])


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    muted: str
    faint: str
    helix: str
    strand: str
    alert: str


LIGHT = Theme("#ffffff", "#1c1c1c", "#8a8a8a", "#e6e6e6", helix="#41506b", strand="#5fb3b3", alert="#d40000")
DARK = Theme("#2b2b2b", "#e8e8e8", "#909090", "#454545", helix="#b3bfd9", strand="#3d9999", alert="#ff6b6b")


def literal(text: str) -> str:
    """Keep matplotlib from reading users' text as mathematics."""
    return text.replace("$", r"\$")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 2) + 1 :]}"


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
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        for path in paths:
            figure.savefig(path, dpi=min(PRINT_DPI, LONGEST_RASTER / max(figure.get_size_inches())))
    return paths

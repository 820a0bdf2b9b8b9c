"""A comparison's figures by name, printed with matplotlib."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from ..base.options import choice
from ..coloring import map_maximum
from ..model.comparison import Comparison
from ..model.result import FITTED_SCALES, MapStyle, Scales
from .displacement import DisplacementPlot
from .drawing import PIXELS_PER_INCH, Drawing, Image, Letters, Path, Text
from .motion import MotionPlot
from .sequence import c_scale, printed_sequence_plot
from .shift_map import ShiftMap
from .style import PRINT_DPI, OwnFigure, own_style

FIGURES = ("motion", "shift_map", "vss_plot", "displacement")
MAP_SIZE, DISPLACEMENT_SIZE = (520, 560), (700, 250)  # pixels of a hundredth of an inch
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
MOST_VECTOR_PATHS = 6000  # in one layer; vector files hold more as an image


def comparison_figure(result: Comparison, name: str, scales: Scales = FITTED_SCALES) -> Figure:
    """One of `FIGURES`."""
    return as_figure(comparison_drawing(result, name, scales))


def comparison_drawing(result: Comparison, name: str, scales: Scales = FITTED_SCALES) -> Drawing:
    """One of `FIGURES` at its printed size, which can also say what lies at a point."""
    name, style = choice("The figure", name, FIGURES), scales.map_style
    if name == "shift_map":
        style = MapStyle(style.signed, style.maximum or map_maximum(result))
        return ShiftMap(result, style, MAP_SIZE, density=PRINT_DPI / PIXELS_PER_INCH)
    if name == "vss_plot":
        return printed_sequence_plot(result, c_scale(result, scales.c_maximum))
    return MotionPlot(result) if name == "motion" else DisplacementPlot(result, DISPLACEMENT_SIZE)


@own_style()
def as_figure(drawing: Drawing) -> Figure:
    """A figure with one pair of axes, whose data coordinates are the drawing's pixels."""
    size = drawing.width / PIXELS_PER_INCH, drawing.height / PIXELS_PER_INCH
    figure = OwnFigure(size, facecolor=drawing.theme.background)
    axes = figure.add_axes((0, 0, 1, 1), autoscale_on=False, xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    # An artist for each of thousands of paths and letters would take seconds.
    _add_letters(axes, [item for item in drawing.items if isinstance(item, Letters)])
    shapes = [item for item in drawing.items if isinstance(item, Path | Image)]
    for layer, (is_path, items) in enumerate(groupby(shapes, lambda item: isinstance(item, Path))):
        if is_path:
            _add_paths(axes, [item for item in items if isinstance(item, Path)], layer / len(shapes))
        for (left, top, right, bottom), pixels in (item for item in items if isinstance(item, Image)):
            extent = (left, right, bottom, top)
            axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none", zorder=layer / len(shapes))
    for text in (item for item in drawing.items if isinstance(item, Text)):
        _add_text(axes, text)
    return figure


def _add_paths(axes: Axes, paths: Sequence[Path], layer: float) -> None:
    collection = PathCollection(
        [Outline(np.asarray(path.points, dtype=float)) for path in paths],
        facecolors=[path.fill or "none" for path in paths],
        edgecolors=[path.stroke or "none" for path in paths],
        linewidths=[path.width * POINTS_PER_PIXEL for path in paths],
        capstyle="round",
        joinstyle="round",
        rasterized=len(paths) > MOST_VECTOR_PATHS,
        clip_on=False,
        zorder=layer,
    )
    axes.add_collection(collection, autolim=False)


def _add_letters(axes: Axes, rows: Sequence[Letters]) -> None:
    """Outlines, which keep their columns in any program. Vector files define each once and repeat it."""
    places = defaultdict(list)
    for row in rows:
        for column, (letter, color) in enumerate(zip(row.letters, row.colors, strict=True)):
            places[letter, color, row.size].append((row.x + column * row.pitch, row.y))
    for (letter, color, size), offsets in places.items():
        glyphs = PathCollection([_glyph(letter)], offsets=offsets, offset_transform=axes.transData, facecolors=color)
        transform = Affine2D().scale(size / PIXELS_PER_INCH) + axes.figure.dpi_scale_trans
        glyphs.set(transform=transform, snap=False, linewidth=0, clip_on=False, zorder=2)
        axes.add_collection(glyphs, autolim=False)


@cache
def _glyph(letter: str) -> Outline:
    """A monospaced letter of size 1, centred on the origin."""
    outline = TextPath((0, 0), letter, size=100, prop=FontProperties(family="DejaVu Sans Mono"))
    return Affine2D().translate(-30, -36).scale(0.01).transform_path(outline)


def _add_text(axes: Axes, text: Text) -> None:
    # The baseline lies this far below the middle of digits and capitals, whatever letters the text has.
    drop = 0.36 * text.size * np.exp(-1j * np.radians(text.turn)) * 1j
    axes.text(
        text.x + drop.real,
        text.y + drop.imag,
        text.text,
        color=text.color,
        ha=text.align,
        va="baseline",
        rotation=text.turn,
        rotation_mode="anchor",
        fontsize=text.size * POINTS_PER_PIXEL,
        weight="bold" if text.bold else "normal",
        parse_math=False,
    )

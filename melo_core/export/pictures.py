"""Plots as parts of a page: drawings as SVG that knows which residue lies where, and figures as small PNGs."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import PIL.Image
from markupsafe import Markup
from matplotlib.figure import Figure

from ..coloring import map_maximum
from ..model.comparison import Comparison
from ..model.result import MapStyle
from ..plots.displacement import DisplacementPlot
from ..plots.drawing import Box, Drawing, Image, Letters, Path, Text
from ..plots.sequence import SequencePlot, c_scale, columns_that_fit, printed_sequence_plot, wrap
from ..plots.shift_map import ShiftMap
from ..report.columns import alignment_columns

SCREEN_DPI = 200
# Pixels. A plot is laid out for each width, since one that is only scaled down has text too small for a phone.
WIDTHS = {"wide": 620, "narrow": 350}
MAP_SIZE, MAP_DENSITY, DISPLACEMENT_HEIGHT = (430, 468), 2, 190
LONG_ALIGNMENT = 600  # columns; a longer one is first shown as an overview
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}

Strip = tuple[Box, list[int]]  # the pairs that lie side by side in a box; -1 for a column without one


@dataclass(frozen=True)
class Plot:
    """The elements of an SVG picture of `width` by `height` pixels. The style sheet chooses among them by `variant`."""

    variant: str
    width: float
    height: float
    svg: Markup
    strips: list[Strip]


def map_plots(result: Comparison, style: MapStyle) -> list[Plot]:
    """The heatmap by size and with signs. The strip holds the pair of each drawn cell, for rows and columns alike."""
    plots, fitted = [], replace(style, maximum=style.maximum or map_maximum(result))
    for variant, signed in (("unsigned", False), ("signed", True)):
        drawing = ShiftMap(result, replace(fitted, signed=signed), MAP_SIZE, density=MAP_DENSITY)
        frame = drawing.frame
        count = min(result.pairs, round((frame.right - frame.left) * MAP_DENSITY))
        middles = np.linspace(frame.left, frame.right, 2 * count + 1)[1::2]
        pairs = list(range(count)) if count == result.pairs else [drawing.cell_at(x, frame.top)[1] for x in middles]
        plots.append(plot_of(variant, drawing, [(frame, pairs)]))
    return plots


def displacement_plots(result: Comparison) -> list[Plot]:
    """One for each of `WIDTHS`."""
    drawings = {name: DisplacementPlot(result, (width, DISPLACEMENT_HEIGHT)) for name, width in WIDTHS.items()}
    return [plot_of(name, each, [(each.frame, list(range(result.pairs)))]) for name, each in drawings.items()]


def sequence_plots(result: Comparison, c_maximum: float | None) -> tuple[list[Plot], Plot | None]:
    """The whole alignment for each of `WIDTHS` and, where that is long, an overview."""
    chains, maximum = alignment_columns(result), c_scale(result, c_maximum)

    def plot(variant: str, drawing: SequencePlot) -> Plot:
        boxes = drawing.boxes(np.arange(-1, result.pairs))  # with every column chosen, one for each line
        return plot_of(
            variant, drawing, [(box, line.pairs.tolist()) for box, line in zip(boxes, drawing.lines, strict=True)]
        )

    whole = [
        plot(name, SequencePlot(result, wrap(chains, columns_that_fit(width)), maximum, width))
        for name, width in WIDTHS.items()
    ]
    is_long = sum(len(columns.pair) for columns in chains) > LONG_ALIGNMENT
    return whole, plot("overview", printed_sequence_plot(result, maximum)) if is_long else None


def figure_address(figure: Figure) -> str:
    """A data: address of the figure, sharp on a screen. Its 256 colours take a third of the room of all."""
    return _address(PIL.Image.open(io.BytesIO(figure_png(figure))).convert("RGB"))


def figure_png(figure: Figure) -> bytes:
    """The figure at `SCREEN_DPI`."""
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=SCREEN_DPI, pil_kwargs={"compress_level": 1})
    return stream.getvalue()


def _address(image: PIL.Image.Image) -> str:
    stream = io.BytesIO()
    # Of Pillow's methods, this one alone keeps white exactly white.
    image.quantize(method=PIL.Image.Quantize.MAXCOVERAGE, dither=PIL.Image.Dither.NONE).save(stream, "png")
    return f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"


def plot_of(variant: str, drawing: Drawing, strips: list[Strip]) -> Plot:
    rounded = [(Box(*(round(float(edge), 2) for edge in box)), pairs) for box, pairs in strips]
    return Plot(variant, round(drawing.width), round(drawing.height), Markup().join(_elements(drawing)), rounded)


def _elements(drawing: Drawing) -> Iterator[Markup]:
    """Formatting with Markup escapes the values, so names stay text."""
    for item in drawing.items:
        if isinstance(item, Path):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.asarray(item.points).tolist())
            stroke = Markup(' stroke="{}" stroke-width="{:g}"').format(item.stroke, item.width) if item.stroke else ""
            yield Markup('<path d="M{}" fill="{}"{}/>').format(points, item.fill or "none", stroke)
        elif isinstance(item, Image):
            left, top, right, bottom = item.box
            yield Markup(
                '<image x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" preserveAspectRatio="none" href="{}"/>'
            ).format(left, top, right - left, bottom - top, _address(PIL.Image.fromarray(item.pixels)))
        elif isinstance(item, Text):
            yield _text(item)
        else:
            yield from _letters(item)


def _text(text: Text) -> Markup:
    bold = Markup(' font-weight="600"' if text.bold else "")
    return Markup(
        '<text transform="translate({:.1f} {:.1f}) rotate({:g})" dy=".36em" fill="{}" font-size="{:g}" '
        'text-anchor="{}"{}>{}</text>'
    ).format(text.x, text.y, -text.turn, text.color, text.size, _ANCHORS[text.align], bold, text.text)


def _letters(row: Letters) -> Iterator[Markup]:
    for color, run in groupby(range(len(row.letters)), row.colors.__getitem__):
        columns = list(run)
        places = " ".join(f"{row.x + column * row.pitch:.1f}" for column in columns)
        yield Markup('<text class="letters" x="{}" y="{:.1f}" dy=".36em" fill="{}" font-size="{:g}">{}</text>').format(
            places, row.y, color, row.size, "".join(row.letters[column] for column in columns)
        )

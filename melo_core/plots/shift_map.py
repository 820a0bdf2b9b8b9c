"""The segment-shift heatmap (the MELO paper's Fig. 2c), with chain, segment and secondary-structure bars."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .. import palette
from ..arrays import Floats, Ints, Strings, runs
from ..palette import MapStyle
from ..results import Comparison
from ..scores import shifts
from .style import CHANGE_COLORMAP, FONT_SIZE, LIGHT, PRINT_DPI, SIGNED_COLORMAP, Theme, literal, shortened, styled

# Inches, so that text keeps its room in a narrow dock.
LEFT, BOTTOM, EDGE = 0.56, 0.38, 0.06
SCALE, SHORTEST_WITH_SCALE = 0.54, 3.0
TRACKS, TRACK_GAP, CHAIN_NAMES = 0.25, 0.03, 0.17
TICK_SPACING, LETTER_WIDTH = 0.48, 0.075
SECONDARY_SHARE = 0.36  # of the tracks' thickness; segments take the rest
MOST_CHAIN_DIVIDERS = 130

Span = tuple[float, float]


class ShiftMap:
    """Rows are residues of the first structure and columns those of the second, both as pair indices."""

    def __init__(self, figure: Figure, theme: Theme = LIGHT) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        self.figure, self._theme = figure, theme
        self.axes, self._bar, self._top, self._right = (figure.add_axes((0, 0, 1, 1)) for _ in range(4))
        styled(self.axes, theme)
        styled(self._bar, theme).set_yticks([])
        self._top.set_axis_off()
        self._right.set_axis_off()
        self._cells, self._scale, self._top_image, self._right_image = (
            axes.imshow(np.zeros((1, 1)), aspect="auto", interpolation="none")
            for axes in (self.axes, self._bar, self._top, self._right)
        )
        self._legend = figure.legend(
            [Line2D([], [], color=color, linewidth=5, solid_capstyle="butt") for color in (theme.helix, theme.strand)],
            ["helix", "strand"],
            loc="upper right",
            borderaxespad=0,
            borderpad=0,
            handlelength=1.2,
            handletextpad=0.4,
            labelspacing=0.2,
            frameon=False,
            fontsize=FONT_SIZE,
            labelcolor=theme.text,
        )
        self._annotations: list[Artist] = []
        self.rows: Span = (0, 1)
        self.columns: Span = (0, 1)

    def show(self, result: Comparison) -> None:
        """Take up the whole of a result. Like `look_at`, it shows at the next `refresh`."""
        self._result = result
        self._segment_colors = np.array(palette.segment_colors(result.segments))
        whole = (-0.5, result.pairs - 0.5)
        self._top_image.set(data=self._tracks(result.ss_b)[::-1], extent=(*whole, 0, 1))
        self._right_image.set(data=self._tracks(result.ss_a).transpose(1, 0, 2), extent=(0, 1, *whole[::-1]))
        self.rows = self.columns = whole

    def look_at(self, rows: Span, columns: Span) -> None:
        """Zoom or pan, as far as the map's edges allow."""
        self.rows, self.columns = self._within_map(rows), self._within_map(columns)

    def refresh(self, style: MapStyle, dpi: float | None = None) -> None:
        """Fit the figure's present size, and compute only as many cells as there are pixels."""
        side = self._lay_out()
        self._show_scale(style)
        for axis, protein in ((self.axes.yaxis, self._result.a), (self.axes.xaxis, self._result.b)):
            name = literal(shortened(protein.name, max(int(side / LETTER_WIDTH) - 10, 14)))
            axis.set_label_text(f"Residue of {name}" if self._bar.get_visible() else name)
            axis.labelpad = 2
        pixels = int(side * (dpi or self.figure.dpi))
        rows, columns = (self._sampled(span, pixels) for span in (self.rows, self.columns))
        cells = shifts(self._result.ca_a, self._result.ca_b, rows, columns)
        extent = (columns[0] - 0.5, columns[-1] + 0.5, rows[-1] + 0.5, rows[0] - 0.5)
        self._cells.set(data=(cells if style.signed else np.abs(cells)).astype(np.float32), extent=extent)
        self.axes.set_xticks(*self._ticks(self._result.labels_b, self.columns, side))
        self.axes.set_yticks(*self._ticks(self._result.labels_a, self.rows, side))
        self.axes.set(xlim=self.columns, ylim=self.rows[::-1])
        self._top.set(xlim=self.columns, ylim=(0, 1))
        self._right.set(xlim=(0, 1), ylim=self.rows[::-1])
        self._annotate(side)

    def _show_scale(self, style: MapStyle) -> None:
        low = -style.maximum if style.signed else 0
        colors = {"cmap": SIGNED_COLORMAP if style.signed else CHANGE_COLORMAP, "norm": Normalize(low, style.maximum)}
        self._cells.set(**colors)
        self._scale.set(data=np.linspace(low, style.maximum, 256)[None], extent=(low, style.maximum, 0, 1), **colors)
        ticks = np.linspace(low, style.maximum, 3)
        self._bar.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        self._bar.set_xlim(low, style.maximum)
        meaning = "← closer   Distance   farther →" if style.signed else "Relative change of distance"
        self._bar.set_xlabel(meaning, labelpad=1, fontsize=FONT_SIZE)

    def _within_map(self, span: Span) -> Span:
        count = self._result.pairs
        size = min(max(span[1] - span[0], 3), count)
        start = min(max(span[0], -0.5), count - 0.5 - size)
        return start, start + size

    def _sampled(self, span: Span, pixels: int) -> Ints:
        first, last = max(math.floor(span[0] + 0.5), 0), min(math.ceil(span[1] - 0.5), self._result.pairs - 1)
        return np.linspace(first, last, min(last - first + 1, max(pixels, 2))).round().astype(int)

    def _lay_out(self) -> float:
        """Place the axes; returns the side of the map in inches."""
        width, height = self.figure.get_size_inches()
        outside = EDGE + TRACKS + TRACK_GAP + CHAIN_NAMES * (len(self._result.chain_map) > 1)
        has_scale = height >= SHORTEST_WITH_SCALE
        for artist in (self._bar, self._legend):
            artist.set_visible(has_scale)
        side = max(min(width - LEFT - outside, height - BOTTOM - SCALE * has_scale - outside), 0.3)
        left, bottom = LEFT + (width - LEFT - outside - side) / 2, height - outside - side

        def place(axes: Axes, x: float, y: float, across: float, up: float) -> None:
            axes.set_position((x / width, y / height, across / width, up / height))

        place(self.axes, left, bottom, side, side)
        place(self._top, left, bottom + side + TRACK_GAP, side, TRACKS)
        place(self._right, left + side + TRACK_GAP, bottom, TRACKS, side)
        place(self._bar, left, bottom - SCALE, max(side - 0.55, 0.2), 0.1)
        self._legend.set_bbox_to_anchor(((left + side + TRACKS + TRACK_GAP) / width, (bottom - 0.42) / height))
        return side

    def _tracks(self, secondary: Strings) -> Floats:
        """An image whose rows run from the map outwards: secondary structure, a gap, segments."""
        theme = self._theme
        structure = np.tile(to_rgb(theme.background), (len(secondary), 1))
        structure[np.isin(secondary, list("HGI"))] = to_rgb(theme.helix)
        structure[secondary == "E"] = to_rgb(theme.strand)
        gap = np.tile(to_rgb(theme.background), (len(secondary), 1))
        segments = palette.channels(self._segment_colors[self._result.segment_of]) / 255
        return np.array([structure] * 3 + [gap] + [segments] * 7)

    def _ticks(self, labels: Strings, span: Span, side: float) -> tuple[list[int], list[str]]:
        """Residues with round author numbers, far enough apart for their labels."""
        spacing = TICK_SPACING / side * (span[1] - span[0])
        rounds = [step * 10**power for power in range(6) for step in (1, 2, 5)]
        visible = range(math.ceil(span[0]), math.floor(span[1]) + 1)
        numbers = {index: str(labels[index]).rpartition(":")[2] for index in visible}
        ticks: list[int] = []
        for step in reversed([step for step in rounds if step <= max(2.5 * spacing, 1)]):
            for index, number in numbers.items():
                is_round = number.removeprefix("-").isdigit() and int(number) % step == 0
                if is_round and (not ticks or index - ticks[-1] >= 0.8 * spacing):
                    ticks.append(index)
            if len(ticks) >= min(3, len(visible)):
                break
            ticks = []
        ticks = ticks or [visible[0], visible[-1]]
        return ticks, [numbers[index] for index in ticks]

    def _annotate(self, side: float) -> None:
        for artist in self._annotations:
            artist.remove()
        self._annotations = []
        result = self._result
        for run in runs(result.segment_of):
            index = result.segment_of[run.start]
            is_dark = palette.channels(self._segment_colors[index]) @ (0.3, 0.59, 0.11) < 135
            name = result.segments[index].name
            self._name(run, side, name, name, (1 + SECONDARY_SHARE) / 2, color="white" if is_dark else "#1c1c1c")
        chains = runs(result.pairing.chain)
        if len(chains) > 1:
            for run, (in_a, in_b) in zip(chains, result.chain_map, strict=True):
                self._name(
                    run, side, in_a, in_b, 1 + 0.55 * CHAIN_NAMES / TRACKS, color=self._theme.text, weight="bold"
                )
        if 1 < len(chains) <= MOST_CHAIN_DIVIDERS:
            edges = [run.start - 0.5 for run in chains[1:]]
            line: dict[str, Any] = {"colors": "#333333", "linewidths": 0.7 if len(chains) < 20 else 0.2}
            self._annotations += [
                self.axes.hlines(edges, *self.columns, **line),
                self.axes.vlines(edges, *self.rows, **line),
            ]

    def _name(self, run: range, side: float, in_a: str, in_b: str, offset: float, **style: str) -> None:
        """Write a name over the visible part of `run` on both tracks, where it fits."""
        for axes, span, name in ((self._top, self.columns, in_b), (self._right, self.rows, in_a)):
            start, stop = max(run.start - 0.5, span[0]), min(run.stop - 0.5, span[1])
            if (stop - start) / (span[1] - span[0]) * side >= LETTER_WIDTH * (len(name) + 0.3):
                on_top = axes is self._top
                x, y = ((start + stop) / 2, offset - 0.03) if on_top else (offset - 0.03, (start + stop) / 2)
                text = axes.text(x, y, literal(name), ha="center", va="center", fontsize=FONT_SIZE - 0.5)
                text.set(rotation=0 if on_top or len(name) < 2 else -90, **style)
                self._annotations.append(text)


def shift_map_figure(result: Comparison, style: MapStyle) -> Figure:
    figure = Figure(figsize=(5.5, 5.88))
    shift_map = ShiftMap(figure)
    shift_map.show(result)
    shift_map.refresh(style, PRINT_DPI)
    return figure

"""The segment-shift heatmap (the MELO paper's Fig. 2c), with chain, segment and secondary-structure bars."""

from dataclasses import replace

import numpy as np

from .. import palette
from ..base.arrays import Ints, run_starts
from ..model.comparison import Comparison
from ..model.result import MapStyle
from ..scores import shifts
from .axes import ResidueAxis, Span, draw_scale, draw_structure_key
from .drawing import LIGHT, Box, Drawing, Image, Text, Theme, fitted

# Pixels, so that text keeps its room in a narrow dock.
LEFT, BOTTOM, EDGE = 48, 33, 4
SCALE_BELOW, SCALE_BESIDE, SCALE_THICKNESS = 42, 66, 9
SMALLEST_SIDE, SMALLEST_WITH_SCALE = 30, 150
FEWEST_SHOWN = 3  # residues, at the closest zoom
LEVELS = 255  # of colour; odd, so that no change has a level of its own on the signed scale
FADED_GREY, FADED_SHARE = 240, 0.25  # a cell without support keeps this share of its colour
DIVIDER = "#333333"


class ShiftMap(Drawing):
    """Rows are residues of the first structure and columns those of the second, both as pair indices.

    `style.maximum` must be a number. `window` holds the rows and columns to show, and is kept within the map.
    No more cells are computed than there are pixels, of which there are `density` to each of the drawing's.
    """

    def __init__(
        self,
        result: Comparison,
        style: MapStyle,
        size: tuple[float, float],
        theme: Theme = LIGHT,
        window: tuple[Span, Span] | None = None,
        density: float = 1,
    ) -> None:
        super().__init__(*size, theme)
        whole = (-0.5, result.pairs - 0.5)
        spans = [_within(span, result.pairs) for span in window or (whole, whole)]
        rows = ResidueAxis(result, spans[0], 0, 1, vertical=True)
        columns = ResidueAxis(result, spans[1], 0, 1, second=True)
        scale = self._lay_out(rows.bars_thickness, columns.bars_thickness)
        frame = self.frame
        self.rows = replace(rows, start=frame.top, stop=frame.bottom)
        self.columns = replace(columns, start=frame.left, stop=frame.right)
        self._row_pairs, self._column_pairs = (_shown_pairs(axis, density) for axis in (self.rows, self.columns))

        colors = palette.SIGNED if style.signed else palette.MAP_CHANGE
        high = style.maximum or palette.MAP_MAXIMUM
        low = -high if style.signed else 0
        self._draw_cells(result, colors, low, high)
        self._draw_axes(result)
        if scale:
            title = "← closer   farther →" if style.signed else "Relative change of distance"
            if result.groups and not style.signed:
                title = "Relative change, faded if unsupported"
            draw_scale(self, scale, colors, low, high, title)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The row and column of the cell that is drawn nearest to a point."""
        row, column = (
            int(pairs[np.clip(int((at - axis.start) / (axis.stop - axis.start) * len(pairs)), 0, len(pairs) - 1)])
            for axis, pairs, at in ((self.rows, self._row_pairs, y), (self.columns, self._column_pairs, x))
        )
        return row, column

    def _lay_out(self, right: float, top: float) -> Box | None:
        """Place the map as large as it can be; returns the place of the colour scale, below or beside it."""
        across, down = self.width - LEFT - right - EDGE, self.height - BOTTOM - top - EDGE
        below, beside = min(across, down - SCALE_BELOW), min(across - SCALE_BESIDE, down)
        has_scale = max(below, beside) >= SMALLEST_WITH_SCALE
        is_beside = has_scale and beside > below
        side = int(max(below, beside) if has_scale else max(min(across, down), SMALLEST_SIDE))
        spare = across - side - (SCALE_BESIDE if is_beside else 0)
        left, upper = LEFT + max(spare, 0) // 2, EDGE + top
        self.frame = frame = Box(left, upper, left + side, upper + side)
        if not has_scale:
            return None
        if is_beside:
            x = frame.right + right + 8
            draw_structure_key(self, x, frame.bottom + 3)
            reach = min(side / 2 - 8, 90)
            return Box(x, upper + side / 2 - reach, x + SCALE_THICKNESS, upper + side / 2 + reach)
        y = frame.bottom + BOTTOM + 3
        draw_structure_key(self, frame.right + right - 50, y)
        return Box(left, y, left + min(side + right - 72, 260), y + SCALE_THICKNESS)

    def _draw_cells(self, result: Comparison, colors: tuple[int, ...], low: float, high: float) -> None:
        (rows, row_of), (columns, column_of) = (
            np.unique(pairs, return_inverse=True) for pairs in (self._row_pairs, self._column_pairs)
        )
        cells = shifts(*result.mapped_ca, rows, columns)
        shares = ((cells if low else np.abs(cells)) - low) / (high - low)
        levels = (shares.clip(0, 1) * (LEVELS - 1) + 0.5).astype(np.uint8)
        ramp = palette.channels(palette.change_colors(np.linspace(0, 1, LEVELS), 1, colors)).astype(np.uint8)
        pixels = ramp.take(levels, axis=0)
        if result.groups:
            is_faded = ~result.groups.supports(rows, columns)
            pixels[is_faded] = FADED_GREY + FADED_SHARE * (pixels[is_faded] - float(FADED_GREY))
        self.add(Image(self.frame, pixels.take(column_of, axis=1).take(row_of, axis=0)))

    def _draw_axes(self, result: Comparison) -> None:
        frame, theme = self.frame, self.theme
        self.rows.draw_dividers(self, frame.left, frame.right, DIVIDER)
        self.columns.draw_dividers(self, frame.top, frame.bottom, DIVIDER)
        self.box(frame, stroke=theme.muted)
        self.rows.draw_numbers(self, frame.left)
        self.columns.draw_numbers(self, frame.bottom)
        self.rows.draw_bars(self, frame.right)
        self.columns.draw_bars(self, frame.top)
        room = frame.right - frame.left + 30
        of_a, of_b = (f"Residue of {fitted(name, room - 70)}" for name in result.mapped_names)
        self.add(
            Text(frame.left - LEFT + 9, (frame.top + frame.bottom) / 2, of_a, theme.text, "center", turn=90),
            Text((frame.left + frame.right) / 2, frame.bottom + BOTTOM - 9, of_b, theme.text, "center"),
        )


def _within(span: Span, count: int) -> Span:
    size = min(max(span[1] - span[0], FEWEST_SHOWN), count)
    start = min(max(span[0], -0.5), count - 0.5 - size)
    return start, start + size


def _shown_pairs(axis: ResidueAxis, density: float) -> Ints:
    """The pair for each pixel. Of several in one pixel it is the most shifted, so that no moving loop drops out."""
    count = max(round((axis.stop - axis.start) * density), 1)
    edges = axis.pairs_under(np.linspace(axis.start, axis.stop, count + 1))
    if axis.span[1] - axis.span[0] <= count:
        return axis.pairs_under(np.linspace(axis.start, axis.stop, 2 * count + 1)[1::2])
    pairs = np.arange(edges[0], edges[-1] + 1)
    pixel = np.searchsorted(edges[:-1], pairs, side="right")
    order = np.lexsort((-axis.result.residue_sps[pairs], pixel))
    return pairs[order[run_starts(pixel[order])]]

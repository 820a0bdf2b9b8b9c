"""The plots of a contrast: shift and flexibility along the sequence, and the values behind a finding."""

import numpy as np

from .. import palette
from ..base.arrays import Floats, runs
from ..model.comparison import Comparison
from ..model.contrast import Contrast, Difference
from .axes import TICK, ResidueAxis, draw_grid, round_values
from .displacement import EDGE, LEFT, RIGHT
from .drawing import LIGHT, SMALL_TEXT_SIZE, Box, Drawing, Path, Text, Theme, fitted, text_width

GROUP_COLORS = palette.CLUSTERS[:2]
SUPPORTED_COLOR = palette.CHANGE[-1]
PROFILE_SIZE = (700, 360)  # pixels
KEY_ROW, NUMBERS_ROW, POINT_RADIUS = 18, 20, 3.2  # pixels
DISTRIBUTION_WIDTH, DISTRIBUTION_HEIGHT, NAME_ROOM = 350, 104, 76  # pixels
BAND_PALENESS = 0.75  # the share of the background in a band's colour
LEAST_TOP_A = 0.5  # of an axis
MOST_DISTRIBUTIONS = 8  # in the saved figure, two in a row


class ProfilePlot(Drawing):
    """The mean shift with its 95% interval, above each group's RMSF with its band. `pair` is the one on show."""

    def __init__(self, result: Contrast, pair: Comparison, size: tuple[float, float], theme: Theme = LIGHT) -> None:
        super().__init__(*size, theme)
        self.axis = ResidueAxis(pair, (-0.5, pair.pairs - 0.5), LEFT, self.width - RIGHT)
        self.frame = frame = Box(LEFT, EDGE + self.axis.bars_thickness, self.width - RIGHT, self.height - NUMBERS_ROW)
        self._x = np.array([self.axis.pixel(index) for index in range(pair.pairs)])
        self._stretch = np.cumsum(~pair.follows)
        middle = frame.top + 0.55 * (frame.bottom - frame.top)
        self._draw_shift(result, frame._replace(bottom=middle))
        self._draw_flexibility(result, frame._replace(top=middle + 6))
        self.axis.draw_dividers(self, frame.top, frame.bottom, theme.muted)
        self.axis.draw_numbers(self, frame.bottom)
        self.axis.draw_bars(self, frame.top)

    def _draw_shift(self, result: Contrast, box: Box) -> None:
        shift, margin = result.by_pair("shift"), result.by_pair("margin")
        ink = int(self.theme.muted[1:], 16)
        key = {"95% interval": self._pale(ink), "supported": palette.css(SUPPORTED_COLOR)}
        frame, top = self._lay_out(box, "Shift (Å)", key, np.fmax(shift, shift + margin))
        self._draw_band(frame, top, np.maximum(shift - margin, 0), shift + margin, ink)
        self._draw_line(frame, top, shift, self.theme.text)
        is_supported = result.by_pair("supported") == 1
        for x, y in zip(self._x[is_supported], _heights(frame, top, shift)[is_supported], strict=True):
            self.add(_point(x, y, 2.2, palette.css(SUPPORTED_COLOR)))

    def _draw_flexibility(self, result: Contrast, box: Box) -> None:
        sides = [[result.by_pair(f"rmsf_{side}{end}") for end in ("", "_low", "_high")] for side in ("first", "second")]
        room = (box.right - box.left) / 2 - 30
        key = {fitted(name, room): palette.css(color) for name, color in zip(result.names, GROUP_COLORS, strict=True)}
        frame, top = self._lay_out(box, "RMSF (Å)", key, np.concatenate([rmsf for rmsf, _, _ in sides]) * 1.3)
        for (_, low, high), color in zip(sides, GROUP_COLORS, strict=True):
            self._draw_band(frame, top, low, high, color)
        for (rmsf, _, _), color in zip(sides, GROUP_COLORS, strict=True):
            self._draw_line(frame, top, rmsf, palette.css(color))

    def _lay_out(self, box: Box, title: str, key: dict[str, str], values: Floats) -> tuple[Box, float]:
        """Draw the key, the title and the grid. Returns the frame of the data, and the value at its top."""
        frame, theme = box._replace(top=box.top + KEY_ROW), self.theme
        top = 1.05 * float(np.nanmax(values, initial=LEAST_TOP_A))
        draw_grid(self, frame, top)
        self.line([(frame.left, frame.top), (frame.left, frame.bottom), (frame.right, frame.bottom)], theme.muted)
        self.add(Text(9, (frame.top + frame.bottom) / 2, title, theme.text, "center", turn=90))
        x, y = frame.left + 4, box.top + KEY_ROW / 2
        for name, color in key.items():
            self.box(Box(x, y - 4, x + 10, y + 4), color)
            self.add(Text(x + 14, y, name, theme.text, size=SMALL_TEXT_SIZE))
            x += 26 + text_width(name, SMALL_TEXT_SIZE)
        return frame, top

    def _known_runs(self, values: Floats) -> list[range]:
        return [run for run in runs(np.isfinite(values), self._stretch) if np.isfinite(values[run.start])]

    def _draw_line(self, frame: Box, top: float, values: Floats, color: str) -> None:
        points = np.column_stack([self._x, _heights(frame, top, values)])
        for run in self._known_runs(values):
            self.line(points[run], color)

    def _draw_band(self, frame: Box, top: float, low: Floats, high: Floats, color: int) -> None:
        lower, upper = (np.column_stack([self._x, _heights(frame, top, values)]) for values in (low, high))
        for run in self._known_runs(low + high):
            self.add(Path(np.concatenate([lower[run], upper[run][::-1]]), self._pale(color)))

    def _pale(self, color: int) -> str:
        return palette.css(palette.mixed(color, int(self.theme.background[1:], 16), BAND_PALENESS))


def distribution(result: Contrast, number: int, width: float = DISTRIBUTION_WIDTH, theme: Theme = LIGHT) -> Drawing:
    """The values behind one finding, counted from 1."""
    drawing = Drawing(width, DISTRIBUTION_HEIGHT, theme)
    _draw_distribution(drawing, Box(0, 0, width, DISTRIBUTION_HEIGHT), result, number)
    return drawing


def distributions(result: Contrast) -> Drawing:
    """Those of the first findings."""
    count = min(len(result.findings), MOST_DISTRIBUTIONS)
    drawing = Drawing(min(count, 2) * DISTRIBUTION_WIDTH, (count + 1) // 2 * DISTRIBUTION_HEIGHT)
    for index in range(count):
        left, top = index % 2 * DISTRIBUTION_WIDTH, index // 2 * DISTRIBUTION_HEIGHT
        box = Box(left, top, left + DISTRIBUTION_WIDTH, top + DISTRIBUTION_HEIGHT)
        _draw_distribution(drawing, box, result, index + 1)
    return drawing


def _draw_distribution(drawing: Drawing, box: Box, result: Contrast, number: int) -> None:
    """A row for each group, with a point for each structure or run and a bar at their mean."""
    finding, theme = result.findings[number - 1], drawing.theme
    frame = Box(box.left + NAME_ROOM, box.top + 22, box.right - 16, box.bottom - NUMBERS_ROW - 4)
    title = fitted(f"{number}. {finding.quantity}", box.right - box.left - 8)
    drawing.add(Text(box.left + 4, box.top + 11, title, theme.text))
    limits = _limits(finding)

    def across(values: Floats) -> Floats:
        return np.interp(values, limits, (frame.left, frame.right))

    ticks = round_values(*limits, frame.right - frame.left, spacing=44)
    for value, x in zip(ticks, across(ticks), strict=True):
        drawing.line([(x, frame.top), (x, frame.bottom + TICK)], theme.faint)
        text = f"{value:g}".replace("-", "−") if finding.unit else f"{value:.0%}"
        drawing.add(Text(x, frame.bottom + TICK + 7, text, theme.text, "center", SMALL_TEXT_SIZE))
    values, groups = np.array(finding.values), np.array([each.group for each in result.members])
    half = (frame.bottom - frame.top) / 4
    for index, (name, color) in enumerate(zip(result.names, GROUP_COLORS, strict=True)):
        y, xs = frame.top + (2 * index + 1) * half, across(values[(groups == index + 1) & np.isfinite(values)])
        drawing.add(Text(frame.left - 6, y, fitted(name, NAME_ROOM - 8), theme.text, "right"))
        # Spread from top to bottom, so that equal values do not hide each other.
        for x, offset in zip(xs, np.linspace(-half, half, len(xs) + 2)[1:-1], strict=True):
            drawing.add(_point(x, y + 0.8 * offset, POINT_RADIUS, palette.css(color), theme.background))
        if len(xs):
            drawing.line([(xs.mean(), y - half + 2), (xs.mean(), y + half - 2)], theme.text, 1.5)


def _limits(finding: Difference) -> tuple[float, float]:
    low, high = (np.nanmin(finding.values), np.nanmax(finding.values)) if finding.unit else (0, 1)
    room = max(0.06 * (high - low), 0.01)
    return float(low - room), float(high + room)


def _heights(frame: Box, top: float, values: Floats) -> Floats:
    return frame.bottom - np.minimum(values / top, 1) * (frame.bottom - frame.top)


def _point(x: float, y: float, radius: float, color: str, rim: str | None = None) -> Path:
    angles = np.linspace(0, 2 * np.pi, 13)
    return Path(np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]), color, rim, 0.5)

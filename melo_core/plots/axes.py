"""What stands around the data of a drawing: residue numbers, the bars of segments and chains, and colour scales."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import palette
from ..base.arrays import Floats, Ints, runs
from ..model.comparison import Comparison
from ..model.regions import Region
from .drawing import SMALL_TEXT_SIZE, Box, Drawing, Text, ink_on, text_width
from .names import NAME_ROW, NamedRun, draw_names, name_rows

TICK, TICK_SPACING = 3, 46  # pixels: a tick's length, and the least room for its number
STRUCTURE_BAR, SEGMENT_BAR, CHAIN_NAMES, BAR_GAP = 5, 14, 14, 2  # pixels thick
NAMES_OFFSET = 2 * BAR_GAP + STRUCTURE_BAR + SEGMENT_BAR  # pixels from the data to the first row of names
GRID_SPACING = 24  # pixels at least
MOST_CHAIN_DIVIDERS = 130  # more lines would hide the data

Span = tuple[float, float]  # of pair indices; pair i reaches from i - 0.5 to i + 0.5


@dataclass(frozen=True, eq=False)
class ResidueAxis:
    """Lays the pairs of `span` between two pixel positions, named as in the first or the second structure."""

    result: Comparison
    span: Span
    start: float
    stop: float
    vertical: bool = False
    second: bool = False

    def pixel(self, pair: float) -> float:
        return self.start + (pair - self.span[0]) / (self.span[1] - self.span[0]) * (self.stop - self.start)

    def pair(self, pixel: float) -> float:
        """The inverse of `pixel`."""
        return self.span[0] + (pixel - self.start) / (self.stop - self.start) * (self.span[1] - self.span[0])

    def pairs_under(self, pixels: Floats) -> Ints:
        """The nearest visible pair at each position."""
        low, high = self.span
        return np.floor(np.interp(pixels, (self.start, self.stop), (low, high - 1e-6)) + 0.5).astype(int)

    def ticks(self) -> dict[int, str]:
        """Pairs with round author numbers, far enough apart for their labels."""
        low, high = self.span
        spacing = TICK_SPACING * (high - low) / (self.stop - self.start)
        visible = np.arange(math.ceil(low), math.floor(high) + 1)
        labels = (self.result.labels_b if self.second else self.result.labels_a)[visible]
        numbers = dict(zip(visible.tolist(), np.char.rpartition(labels, ":")[:, 2].tolist(), strict=True))
        plain = {pair: int(number) for pair, number in numbers.items() if number.removeprefix("-").isdigit()}
        steps = [step * 10**power for power in range(6) for step in (1, 2, 5)]
        for step in reversed([step for step in steps if step < max(2 * spacing, 2)]):
            ticks: list[int] = []
            for pair in (pair for pair, number in plain.items() if number % step == 0):
                if not ticks or pair - ticks[-1] >= 0.8 * spacing:
                    ticks.append(pair)
            if len(ticks) >= min(3, len(visible), (high - low) // spacing) and ticks:
                return {pair: numbers[pair] for pair in ticks}
        return {pair: numbers[pair] for pair in (int(visible[0]), int(visible[-1]))}

    def chains(self) -> list[tuple[range, str]]:
        """Each run of pairs that lies in one chain, with its name."""
        pairing = self.result.pairing
        chains = [match.b if self.second else match.a for match in pairing.matches]
        indices = np.array([chain.index for chain in chains])[pairing.chain]
        return [(run, chains[pairing.chain[run.start]].name) for run in runs(indices)]

    @property
    def bars_thickness(self) -> float:
        names = CHAIN_NAMES if len(self.chains()) > 1 else 0
        return NAMES_OFFSET + names + NAME_ROW * len(name_rows(self.result))

    def region_at(self, pair: int, distance: float) -> Region | None:
        """The smallest region or landmark of a pair, in the row of names that lies `distance` pixels from the data."""
        row = math.floor((distance - NAMES_OFFSET) / NAME_ROW)
        rows = name_rows(self.result)
        found = [region for region in rows[row] if pair in region.indices] if 0 <= row < len(rows) else []
        return min(found, key=lambda region: len(region.indices), default=None)

    def draw_numbers(self, drawing: Drawing, edge: float) -> None:
        """Ticks and numbers, below a horizontal axis or left of a vertical one."""
        theme = drawing.theme
        for pair, number in self.ticks().items():
            at = self.pixel(pair)
            if self.vertical:
                drawing.line([(edge, at), (edge - TICK, at)], theme.muted)
                drawing.add(Text(edge - TICK - 2, at, number, theme.text, "right", SMALL_TEXT_SIZE))
            else:
                drawing.line([(at, edge), (at, edge + TICK)], theme.muted)
                drawing.add(Text(at, edge + TICK + 7, number, theme.text, "center", SMALL_TEXT_SIZE))

    def draw_bars(self, drawing: Drawing, edge: float) -> None:
        """Secondary structure, segments, regions and chains, above a horizontal axis or right of a vertical one."""
        result, theme = self.result, drawing.theme
        letters = result.ss_b if self.second else result.ss_a
        fills = np.select([np.isin(letters, list("HGI")), letters == "E"], [theme.helix, theme.strand], "")
        for run in runs(fills):
            if fills[run.start] and (box := self._bar(run, edge, BAR_GAP, STRUCTURE_BAR)):
                drawing.box(box, str(fills[run.start]))
        colors, offset = palette.segment_colors(result.segments), 2 * BAR_GAP + STRUCTURE_BAR
        for run in runs(result.segment_of):
            if box := self._bar(run, edge, offset, SEGMENT_BAR):
                index = result.segment_of[run.start]
                drawing.box(box, palette.css(colors[index]))
                self._name(drawing, box, result.segments[index].name, ink_on(colors[index]))
        offset = NAMES_OFFSET
        for regions in name_rows(result):
            at = edge + offset if self.vertical else edge - offset
            draw_names(drawing, self._named_runs(regions), (self.start, self.stop), at, self.vertical)
            offset += NAME_ROW
        chains = self.chains()
        if len(chains) == 1:
            return
        for run, name in chains:
            if box := self._bar(run, edge, offset, CHAIN_NAMES):
                self._name(drawing, box, name, theme.text, bold=True)

    def draw_dividers(self, drawing: Drawing, start: float, stop: float, color: str) -> None:
        """A line between each two chains, across the data."""
        chains = self.chains()
        if len(chains) > MOST_CHAIN_DIVIDERS:
            return
        for run, _ in chains[1:]:
            if self.span[0] < run.start - 0.5 < self.span[1]:
                at = self.pixel(run.start - 0.5)
                ends = [(start, at), (stop, at)] if self.vertical else [(at, start), (at, stop)]
                drawing.line(ends, color, 1 if len(chains) < 20 else 0.3)

    def _named_runs(self, regions: Sequence[Region]) -> list[NamedRun]:
        """Those that are in sight."""
        found = []
        for region in regions:
            for run in runs(region.indices - np.arange(len(region.indices))):
                pairs = region.indices[run]
                low, high = max(pairs[0] - 0.5, self.span[0]), min(pairs[-1] + 0.5, self.span[1])
                if low < high:
                    found.append(NamedRun(region, self.pixel(low), self.pixel(high)))
        return found

    def _bar(self, run: range, edge: float, offset: float, thickness: float) -> Box | None:
        start, stop = self.pixel(max(run.start - 0.5, self.span[0])), self.pixel(min(run.stop - 0.5, self.span[1]))
        if start >= stop:
            return None
        if self.vertical:
            return Box(edge + offset, start, edge + offset + thickness, stop)
        return Box(start, edge - offset - thickness, stop, edge - offset)

    def _name(self, drawing: Drawing, box: Box, name: str, color: str, bold: bool = False) -> None:
        if text_width(name, SMALL_TEXT_SIZE) + 2 <= (box.bottom - box.top if self.vertical else box.right - box.left):
            turn = -90 if self.vertical and len(name) > 1 else 0
            x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
            drawing.add(Text(x, y, name, color, "center", SMALL_TEXT_SIZE, bold, turn))


def round_values(low: float, high: float, pixels: float, spacing: float = GRID_SPACING) -> Floats:
    """Those between `low` and `high`, for an axis of so many pixels."""
    steps = (step * 10.0**power for power in range(-2, 12) for step in (1, 2, 5))
    step = next(step for step in steps if step * max(pixels, 1) / (high - low) >= spacing)
    return np.arange(math.ceil(low / step), high / step) * step + 0.0  # without a -0


def draw_grid(drawing: Drawing, frame: Box, maximum: float) -> None:
    """Lines across a frame whose values rise from 0, with their numbers at its left."""
    theme = drawing.theme
    for value in round_values(0, maximum, frame.bottom - frame.top):
        y = frame.bottom - value / maximum * (frame.bottom - frame.top)
        drawing.line([(frame.left, y), (frame.right, y)], theme.faint)
        drawing.line([(frame.left - TICK, y), (frame.left, y)], theme.muted)
        drawing.add(Text(frame.left - TICK - 2, y, f"{value:g}", theme.text, "right", SMALL_TEXT_SIZE))


def draw_scale(drawing: Drawing, box: Box, colors: Sequence[int], low: float, high: float, title: str) -> None:
    """A colour scale with three numbers and a title: below a flat `box`, and right of an upright one."""
    theme, ramp = drawing.theme, palette.change_colors(np.linspace(0, 1, 128), 1, colors)
    is_upright = box.bottom - box.top > box.right - box.left
    drawing.image(box, ramp[::-1, None] if is_upright else ramp[None])
    drawing.box(box, stroke=theme.muted)
    labels = [f"{value:.3g}".replace("-", "−") for value in np.linspace(low, high, 3)]
    if is_upright:
        for y, label in zip(np.linspace(box.bottom, box.top, 3), labels, strict=True):
            drawing.add(Text(box.right + 3, y, label, theme.text, size=SMALL_TEXT_SIZE))
        x = box.right + 11 + max(text_width(label, SMALL_TEXT_SIZE - 1) for label in labels)
        drawing.add(Text(x, (box.top + box.bottom) / 2, title, theme.text, "center", SMALL_TEXT_SIZE, turn=90))
    else:
        for x, label in zip(np.linspace(box.left, box.right, 3), labels, strict=True):
            drawing.add(Text(x, box.bottom + 8, label, theme.text, "center", SMALL_TEXT_SIZE))
        drawing.add(Text((box.left + box.right) / 2, box.bottom + 21, title, theme.text, "center", SMALL_TEXT_SIZE))


def draw_structure_key(drawing: Drawing, left: float, top: float) -> None:
    """What the colours of the secondary-structure bar mean; 50 by 24 pixels."""
    theme = drawing.theme
    for y, name, color in ((top + 5, "helix", theme.helix), (top + 18, "strand", theme.strand)):
        drawing.box(Box(left, y - 2.5, left + 12, y + 2.5), color)
        drawing.add(Text(left + 16, y, name, theme.text, size=SMALL_TEXT_SIZE))

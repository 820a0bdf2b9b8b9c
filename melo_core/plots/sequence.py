"""The VSS plot (the MELO paper's Fig. 1c): two sequences, their secondary structure, and c_i between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from .. import palette
from ..arrays import Ints, Strings, runs
from ..report.columns import UNRESOLVED, Columns, alignment_columns
from ..results import Comparison
from ..structure import Protein
from .style import FONT_SIZE, LIGHT, Theme, literal, shortened

# The plot's unit is the inch, with y running downwards.
COLUMN, LEFT, RIGHT, HEADER, LINE = 0.098, 0.78, 0.1, 0.5, 1.08
NUMBERS, LETTERS, STRUCTURE, BAND = 0.385, 0.265, 0.138, 0.065  # distances from the middle of a line
LETTER_SIZE = 0.125
NAME_LENGTH = 10
PRINTED_COLUMNS, SHORTEST_PRINTED_LINE, MOST_PRINTED_LINES = 60, 25, 40

Polygon = list[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Line:
    """The columns from `start` to `stop` of one chain pair."""

    columns: Columns
    start: int
    stop: int

    @property
    def pairs(self) -> Ints:
        return self.columns.pair[self.start : self.stop]


def wrap(chains: Sequence[Columns], width: int) -> list[Line]:
    """Lines of at most `width` columns, evened out within a chain so that none is a stub."""
    lines = []
    for columns in chains:
        count = len(columns.pair)
        even = math.ceil(count / math.ceil(count / width))
        lines += [Line(columns, start, min(start + even, count)) for start in range(0, count, even)]
    return lines


def columns_that_fit(inches: float) -> int:
    return max(int((inches - LEFT - RIGHT) / COLUMN), 5)


class SequencePlot:
    """Draws lines of the alignment from the top of the figure, as many as it is given."""

    def __init__(self, figure: Figure, result: Comparison, lines: Sequence[Line], maximum: float, theme: Theme) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        self.axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        width, height = figure.get_size_inches()
        self.axes.set(xlim=(0, width), ylim=(height, 0))
        self.lines, self._result, self._maximum, self._theme = lines, result, maximum, theme
        # Thousands of Text artists would take seconds, so letters and shapes are drawn as two collections.
        self._shapes: list[tuple[Polygon, str]] = []
        self._letters: list[tuple[str, float, float, str]] = []
        self._header()
        for number, line in enumerate(lines):
            self._line(line, HEADER + (number + 0.5) * LINE)
        polygons, fills = zip(*self._shapes, strict=True)
        self.axes.add_collection(PolyCollection(polygons, facecolors=fills, edgecolors=fills, linewidths=0.15))
        if self._letters:
            letters, x, y, colors = zip(*self._letters, strict=True)
            glyphs = PathCollection(
                [_glyph(letter) for letter in letters],
                offsets=np.column_stack([x, y]),
                offset_transform=self.axes.transData,
                facecolors=colors,
                linewidths=0,
            )
            glyphs.set(transform=figure.dpi_scale_trans, snap=False)
            self.axes.add_collection(glyphs, autolim=False)

    def column_at(self, x: float, y: float) -> tuple[Columns, int] | None:
        number, column = math.floor((y - HEADER) / LINE), math.floor((x - LEFT) / COLUMN)
        if 0 <= number < len(self.lines) and 0 <= column < len(self.lines[number].pairs):
            return self.lines[number].columns, self.lines[number].start + column
        return None

    def boxes(self, pairs: Ints) -> list[tuple[float, float, float, float]]:
        """The left, top, right and bottom of each visible run of `pairs`."""
        reach = LETTERS + LETTER_SIZE / 2
        boxes = []
        for number, line in enumerate(self.lines):
            middle, chosen = HEADER + (number + 0.5) * LINE, np.isin(line.pairs, pairs)
            boxes += [
                (LEFT + run.start * COLUMN, middle - reach, LEFT + run.stop * COLUMN, middle + reach)
                for run in runs(chosen)
                if chosen[run.start]
            ]
        return boxes

    def _text(self, x: float, y: float, text: str, color: str, align: str = "left", size: float = FONT_SIZE) -> None:
        self.axes.text(x, y, text, color=color, ha=align, va="center_baseline", fontsize=size)

    def _header(self) -> None:
        theme, x, y = self._theme, 0.42, 0.14
        self._text(x - 0.06, y, "$c_i$  0", theme.text, "right")
        for step, color in enumerate(palette.change_colors(np.linspace(0, 1, 30), 1)):
            self._shapes.append((_box(x + step * 0.02, x + (step + 1) * 0.02, y, 0.05), palette.css(color)))
        self._text(x + 0.65, y, f"{self._maximum:g}", theme.text)
        self._text(x + 0.98, y, "mutated", theme.alert)
        self._text(x + 1.52, y, "not in both", theme.muted)
        for left, letter, name in (
            (0.1, "H", "helix"),
            (0.82, "E", "strand"),
            (1.64, "T", "turn"),
            (2.32, "-", "loop"),
        ):
            self._structure(letter, left, left + 0.28, y + 0.22)
            self._text(left + 0.33, y + 0.22, name, theme.text)

    def _line(self, line: Line, middle: float) -> None:
        result, theme, columns = self._result, self._theme, line.columns
        a, b, pairs = columns.a[line.start : line.stop], columns.b[line.start : line.stop], line.pairs
        colors = palette.change_colors(result.c[pairs], self._maximum)
        for column, (pair, color) in enumerate(zip(pairs.tolist(), colors.tolist(), strict=True)):
            fill = theme.faint if pair < 0 or np.isnan(result.c[pair]) else palette.css(color)
            self._shapes.append((_box(LEFT + column * COLUMN, LEFT + (column + 1) * COLUMN, middle, BAND), fill))
        mutated = result.a.letters[np.maximum(a, 0)] != result.b.letters[np.maximum(b, 0)]
        inks = np.where(pairs < 0, theme.muted, np.where(mutated, theme.alert, theme.text))
        self._text(LEFT - 0.06, middle, "$c_i$", theme.text, "right")
        for protein, description, residues, chain, sign in (
            (result.a, result.dssp_tables[0], a, columns.match.a, -1),
            (result.b, result.dssp_tables[1], b, columns.match.b, 1),
        ):
            name = literal(shortened(protein.name, NAME_LENGTH))
            self._text(LEFT - 0.06, middle + sign * LETTERS, name, theme.text, "right", FONT_SIZE - 0.5)
            if len(result.chain_map) > 1:
                label = f"chain {literal(shortened(chain.name, 6))}"
                self._text(LEFT - 0.1, middle + sign * NUMBERS, label, theme.muted, "right", FONT_SIZE - 1.5)
            self._sequence(protein, residues, inks, middle, sign)
            letters = np.where(residues >= 0, description.secondary[np.maximum(residues, 0)], "")
            for run in runs(letters):
                left, right = LEFT + run.start * COLUMN, LEFT + run.stop * COLUMN
                self._structure(letters[run.start], left, right, middle + sign * STRUCTURE)

    def _sequence(self, protein: Protein, residues: Ints, inks: Strings, middle: float, sign: int) -> None:
        last_numbered = -9
        for column, (residue, ink) in enumerate(zip(residues.tolist(), inks.tolist(), strict=True)):
            x = LEFT + (column + 0.5) * COLUMN
            letter = protein.letters[residue] if residue >= 0 else "·" if residue == UNRESOLVED else "-"
            self._letters.append((letter, x, middle + sign * LETTERS, ink))
            if residue == UNRESOLVED:
                box = _box(x - COLUMN / 2, x + COLUMN / 2, middle + sign * LETTERS, LETTER_SIZE / 2)
                self._shapes.append((box, self._theme.faint))
            if residue >= 0 and protein.keys[residue].number % 10 == 0 and column - last_numbered > 3:
                number, last_numbered = protein.labels[residue].rpartition(":")[2], column
                self._text(x, middle + sign * NUMBERS, number, self._theme.muted, "center", FONT_SIZE - 1.5)

    def _structure(self, letter: str, left: float, right: float, y: float) -> None:
        theme = self._theme
        if letter in ("H", "G", "I"):
            self._shapes.append((_box(left, right, y, 0.038 if letter == "H" else 0.026), theme.helix))
        elif letter in ("E", "B"):
            neck = right - min(0.08, right - left)
            upper = [(left, y - 0.024), (neck, y - 0.024), (neck, y - 0.052), (right, y)]
            self._shapes.append((upper + [(x, 2 * y - top) for x, top in upper[-2::-1]], theme.strand))
        elif letter:
            self._shapes.append((_box(left, right, y, 0.017 if letter == "T" else 0.006), theme.muted))


def _box(left: float, right: float, middle: float, reach: float) -> Polygon:
    return [(left, middle - reach), (right, middle - reach), (right, middle + reach), (left, middle + reach)]


@cache
def _glyph(letter: str) -> Path:
    """A monospaced letter, centred on the origin, in inches."""
    outline = TextPath((0, 0), letter, size=100, prop=FontProperties(family="DejaVu Sans Mono"))
    return Affine2D().translate(-30, -36).scale(LETTER_SIZE / 100).transform_path(outline)


def sequence_figure(result: Comparison, maximum: float = palette.RESIDUE_MAXIMUM) -> Figure:
    chains = alignment_columns(result)
    total = sum(len(columns.pair) for columns in chains)
    # Very large complexes get longer lines, so that the page keeps a printable shape.
    width = max(PRINTED_COLUMNS, 10 * math.ceil(min(total / MOST_PRINTED_LINES, max(len(c.pair) for c in chains)) / 10))
    lines = wrap(chains, width)
    longest = max(SHORTEST_PRINTED_LINE, *(line.stop - line.start for line in lines))
    figure = Figure(figsize=(LEFT + longest * COLUMN + RIGHT, HEADER + len(lines) * LINE))
    SequencePlot(figure, result, lines, maximum, LIGHT)
    return figure

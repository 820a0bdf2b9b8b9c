"""The VSS plot (the MELO paper's Fig. 1c): two sequences, their secondary structure, and c_i between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import palette
from ..base.arrays import Ints, Strings, runs
from ..coloring import Coloring, maximum_for
from ..model.comparison import Comparison
from ..report.columns import UNRESOLVED, Columns, alignment_columns
from ..structure import Protein
from .drawing import LIGHT, SMALL_TEXT_SIZE, Box, Drawing, Letters, Path, Text, Theme, shortened, text_width
from .names import NAME_ROW, NamedRun, draw_names, name_rows

# Pixels. The rows of a line lie at these distances above and below its middle.
COLUMN, LEFT, RIGHT, KEY_ROW, HEADING = 9.5, 72, 10, 17, 24
BAND, STRUCTURE, LETTERS, NUMBERS = 6, 13, 25, 37
LINE, OVERVIEW_LINE, OVERVIEW_NUMBERS = 96, 60, 26
LETTER_SIZE, NUMBER_SPACING = 12, 40
NAME_LENGTH = 10
NAME_DROP = 5  # pixels by which a row of names reaches into the margin of its line

# A printed plot is one page. A longer alignment gets an overview without letters, and its most changed lines in full.
PRINTED_COLUMNS, SHORTEST_PRINTED_LINE, MOST_PRINTED_LINES = 70, 40, 11
OVERVIEW_LINES, DETAILED_LINES = 9, 4

# The paper's seven classes, by DSSP letter. Shapes differ as well as colours, for print in grey.
CLASSES = {
    "H": "α-helix",
    "G": "3₁₀-helix",
    "I": "π-helix",
    "P": "κ-helix (PPII)",
    "E": "β-strand",
    "B": "β-bridge",
    "T": "turn",
    "-": "loop",
}
CLASS_COLORS = {"G": "#5b8fd9", "I": "#a060c8", "P": "#7fa32e"}


@dataclass(frozen=True, eq=False)
class Line:
    """The columns from `start` to `stop` of one chain pair, `pitch` pixels apart; below COLUMN without letters."""

    columns: Columns
    start: int
    stop: int
    pitch: float = COLUMN
    heading: str = ""

    @property
    def pairs(self) -> Ints:
        return self.columns.pair[self.start : self.stop]

    @property
    def has_letters(self) -> bool:
        return self.pitch >= COLUMN

    def x(self, column: float) -> float:
        """The left edge of one of the line's columns."""
        return LEFT + column * self.pitch


def wrap(chains: Sequence[Columns], width: int, pitch: float = COLUMN) -> list[Line]:
    """Lines of at most `width` columns, evened out within a chain so that the last is not much shorter."""
    lines = []
    for columns in chains:
        count = len(columns.pair)
        even = math.ceil(count / math.ceil(count / width))
        lines += [Line(columns, start, min(start + even, count), pitch) for start in range(0, count, even)]
    return lines


def columns_that_fit(pixels: float) -> int:
    return max(int((pixels - LEFT - RIGHT) / COLUMN), 5)


def c_scale(result: Comparison, maximum: float | None = None) -> float:
    """The darkest c_i: as given, or as the colouring by c_i fits it."""
    return maximum or (1.0 if result.vss is None else maximum_for(result, Coloring("c")))


class SequencePlot(Drawing):
    """The key, then as many lines as are given. Its height follows from them; `maximum` is the darkest c_i."""

    def __init__(self, result: Comparison, lines: Sequence[Line], maximum: float, width: float, theme: Theme = LIGHT):
        super().__init__(width, 0, theme)
        self.lines, self._result, self._maximum = lines, result, maximum
        self._middles: list[float] = []
        self.height = self._draw_key()
        for line in lines:
            if line.heading:
                self.add(Text(8, self.height + HEADING - 9, line.heading, theme.text, bold=True))
                self.height += HEADING
            self._draw_names(line)
            room = LINE if line.has_letters else OVERVIEW_LINE
            self._middles.append(self.height + room / 2 - (0 if line.has_letters else 3))
            self._draw_line(line, self._middles[-1])
            self.height += room

    def column_at(self, x: float, y: float) -> tuple[Columns, int] | None:
        """The chain pair and its column at a point."""
        for line, middle in zip(self.lines, self._middles, strict=True):
            column = math.floor((x - LEFT) / line.pitch)
            if abs(y - middle) <= LINE / 2 and 0 <= column < len(line.pairs):
                return line.columns, line.start + column
        return None

    def boxes(self, pairs: Ints) -> list[Box]:
        """The place of each visible run of `pairs`."""
        reach, boxes = LETTERS + LETTER_SIZE / 2, []
        for line, middle in zip(self.lines, self._middles, strict=True):
            chosen = np.isin(line.pairs, pairs)
            edges = [(line.x(run.start), line.x(run.stop)) for run in runs(chosen) if chosen[run.start]]
            boxes += [Box(left, middle - reach, right, middle + reach) for left, right in edges]
        return boxes

    def _draw_key(self) -> float:
        """Fill rows from the left; returns their height."""
        theme, x, y = self.theme, 8.0, 11.0

        def place(room: float) -> float:
            nonlocal x, y
            if x + room > self.width and x > 8:
                x, y = 8, y + KEY_ROW
            x += room + 10
            return x - room - 10

        left = place(128)
        ramp = palette.change_colors(np.linspace(0, 1, 64), 1, palette.MAP_CHANGE)
        self.image(Box(left + 34, y - 5, left + 98, y + 5), ramp[None])
        self._label(left + 30, y, "cᵢ  0", theme.text, "right")
        self.add(Text(left + 102, y, f"{self._maximum:g}", theme.text, size=SMALL_TEXT_SIZE))
        for name, color in (("mutated", theme.alert), ("not in both", theme.muted)):
            left = place(text_width(name, SMALL_TEXT_SIZE - 1))
            self.add(Text(left, y, name, color, size=SMALL_TEXT_SIZE))
        x = self.width  # so that the classes start a new row
        for letter, name in CLASSES.items():
            length = 10 if letter == "B" else 19
            left = place(length + 4 + text_width(name, SMALL_TEXT_SIZE - 1.5))
            self._draw_structure(letter, left, left + length, y)
            self.add(Text(left + length + 4, y, name, theme.text, size=SMALL_TEXT_SIZE))
        return y + 14

    def _draw_names(self, line: Line) -> None:
        """Rows of regions and landmarks, which add to the height."""
        for regions in reversed(name_rows(self._result)):
            found = []
            for region in regions:
                inside = np.isin(line.pairs, region.indices)
                found += [
                    NamedRun(region, line.x(run.start), line.x(run.stop)) for run in runs(inside) if inside[run.start]
                ]
            if found:
                self.height += NAME_ROW
                draw_names(self, found, (LEFT, self.width - RIGHT), self.height + NAME_DROP)

    def _label(self, x: float, y: float, text: str, color: str, align: str = "center", less: float = 0) -> None:
        self.add(Text(x, y, text, color, "right" if align == "right" else "center", SMALL_TEXT_SIZE - less))

    def _draw_line(self, line: Line, middle: float) -> None:
        result, theme, columns, pairs = self._result, self.theme, line.columns, line.pairs
        a, b = columns.a[line.start : line.stop], columns.b[line.start : line.stop]
        c = np.where(pairs >= 0, result.c[pairs], np.nan)
        colors = palette.change_colors(c, self._maximum, palette.MAP_CHANGE)
        band = Box(line.x(0), middle - BAND, line.x(len(pairs)), middle + BAND)
        self.image(band, np.where(np.isnan(c), int(theme.faint[1:], 16), colors)[None])
        mutated = (pairs >= 0) & (result.a.letters[np.maximum(a, 0)] != result.b.letters[np.maximum(b, 0)])
        inks = np.where(pairs < 0, theme.muted, np.where(mutated, theme.alert, theme.text))
        self._label(LEFT - 6, middle, "cᵢ", theme.text, "right")
        names_chains = len({(match.a.index, match.b.index) for match in result.pairing.matches}) > 1
        for protein, secondary, residues, chain, sign in (
            (result.a, result.secondary[0], a, columns.match.a, -1),
            (result.b, result.secondary[1], b, columns.match.b, 1),
        ):
            name_y = middle + sign * (LETTERS if line.has_letters else STRUCTURE)
            self._label(LEFT - 6, name_y, shortened(protein.name, NAME_LENGTH), theme.text, "right")
            letters = np.where(residues >= 0, secondary[np.maximum(residues, 0)], "")
            for run in runs(letters):
                self._draw_structure(letters[run.start], line.x(run.start), line.x(run.stop), middle + sign * STRUCTURE)
            if line.has_letters:
                self._draw_letters(line, protein, residues, inks, name_y)
            if line.has_letters or sign < 0:
                y = middle + sign * (NUMBERS if line.has_letters else OVERVIEW_NUMBERS)
                self._draw_numbers(line, protein, residues, y)
                if names_chains:
                    self._label(LEFT - 12, y, f"chain {shortened(chain.name, 4)}", theme.muted, "right", less=1)
        if line.has_letters:
            return
        for column in np.flatnonzero(mutated).tolist():
            self.box(Box(line.x(column), middle + 20, line.x(column + 1), middle + 24), theme.alert)

    def _draw_letters(self, line: Line, protein: Protein, residues: Ints, inks: Strings, y: float) -> None:
        absent = residues == UNRESOLVED
        for run in (run for run in runs(absent) if absent[run.start]):
            self.box(Box(line.x(run.start), y - 6, line.x(run.stop), y + 6), self.theme.faint)
        letters = np.where(residues >= 0, protein.letters[np.maximum(residues, 0)], np.where(absent, "·", "-"))
        self.add(Letters(line.x(0.5), y, line.pitch, letters.tolist(), inks.tolist(), LETTER_SIZE))

    def _draw_numbers(self, line: Line, protein: Protein, residues: Ints, y: float) -> None:
        step = next(10 * step for step in (1, 2, 5, 10, 20, 50, 100, 10**4) if 10 * step * line.pitch >= NUMBER_SPACING)
        last = -math.inf
        for column in np.flatnonzero(residues >= 0).tolist():
            x = line.x(column + 0.5)
            if protein.keys[residues[column]].number % step == 0 and x - last >= 0.8 * NUMBER_SPACING:
                self._label(x, y, protein.labels[residues[column]].rpartition(":")[2], self.theme.muted, less=1)
                last = x

    def _draw_structure(self, letter: str, left: float, right: float, y: float) -> None:
        theme = self.theme
        if letter in ("H", "G", "I"):
            reach = {"H": 3.8, "G": 2.4, "I": 5.2}[letter]
            self.box(Box(left, y - reach, right, y + reach), CLASS_COLORS.get(letter, theme.helix))
        elif letter == "P":
            x = np.linspace(left, right, max(round((right - left) / 3.2), 2) + 1)
            self.line(np.column_stack([x, y + 2.2 * (-1) ** np.arange(len(x))]), CLASS_COLORS[letter], 1.6)
        elif letter == "E":
            neck = right - min(8, 0.6 * (right - left))
            upper = [(left, y - 2.4), (neck, y - 2.4), (neck, y - 5.2), (right, y)]
            lower = [(x, 2 * y - top) for x, top in reversed(upper[:-1])]  # mirrored, without the tip
            self.add(Path(upper + lower, theme.strand))
        elif letter == "B":
            middle = (left + right) / 2
            self.add(Path([(left, y), (middle, y - 4.5), (right, y), (middle, y + 4.5)], theme.strand))
        elif letter == "T":
            arc = np.linspace(0, math.pi, 9)
            x = (left + right) / 2 - (right - left) / 2 * np.cos(arc)
            self.line(np.column_stack([x, y - 4.2 * np.sin(arc)]), theme.text, 1.3)
        elif letter:
            self.box(Box(left, y - 0.5, right, y + 0.5), theme.muted)


def printed_sequence_plot(result: Comparison, maximum: float) -> SequencePlot:
    """The whole alignment, on about one page."""
    chains = alignment_columns(result)
    lines = wrap(chains, PRINTED_COLUMNS)
    if len(lines) > MOST_PRINTED_LINES:
        lines = _overview(chains) + _most_changed(result, lines)
    longest = max(SHORTEST_PRINTED_LINE * COLUMN, *(len(line.pairs) * line.pitch for line in lines))
    return SequencePlot(result, lines, maximum, LEFT + longest + RIGHT)


def _overview(chains: Sequence[Columns]) -> list[Line]:
    longest = max(len(columns.pair) for columns in chains)
    width = max(math.ceil(longest / max(OVERVIEW_LINES // len(chains), 1)), 2 * PRINTED_COLUMNS)
    return wrap(chains, width, PRINTED_COLUMNS * COLUMN / width)


def _most_changed(result: Comparison, lines: Sequence[Line]) -> list[Line]:
    """The lines with the top local changes and then the mutations, in the order of the sequence."""
    places = [stretch.indices[len(stretch.indices) // 2] for stretch in result.local_changes[: 4 * DETAILED_LINES]]
    places += np.flatnonzero(result.letters_a != result.letters_b)[:DETAILED_LINES].tolist()
    found = dict.fromkeys(next(number for number, line in enumerate(lines) if pair in line.pairs) for pair in places)
    chosen = [lines[number] for number in sorted(list(found)[:DETAILED_LINES])]
    return [replace(line, heading="The largest local differences, in full") for line in chosen[:1]] + chosen[1:]

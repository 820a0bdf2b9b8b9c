"""Both Cα traces, facing the main change: the first in the colours of its parts, the second as a grey ghost."""

import math
import textwrap
from dataclasses import dataclass

import numpy as np

from .. import palette
from ..base.arrays import Floats, Ints, Strings, runs
from ..callouts import Callout, callouts
from ..model.comparison import Comparison
from ..model.ranges import ranges_text
from ..parts import ColoredPart, colored_parts, part_colors
from ..report.words import length
from ..segments import Segment
from .drawing import LIGHT, Box, Drawing, Path, Text, fitted, text_width

WIDTH, TALLEST, MARGIN, KEY_ROW = 650, 640, 26, 19  # pixels
LARGEST_SCALE = 14  # pixels per Å, so that a peptide does not fill the page
LABEL_SIZE, KEY_SIZE, LABEL_ROOM = 14, 12, 72
HEADLINE_LENGTH = 76  # characters in the key
NAME_WIDTH, MOTION_WIDTH, LETTER_WIDTH = 130, 209, 8  # pixels in the key, at most
LONGEST_BOND = 4.5  # Å between Cα atoms; 3.8 in a trans peptide
COIL_SCALE = 4.5  # pixels per Å, below which the turns of a helix only clutter, and it is drawn as a rod
LOOP_WIDTH, HELIX_WIDTH, ROD_WIDTH, STRAND_WIDTH = 0.55, 1.15, 3.0, 1.5  # Å
GHOST_BEHIND = 3.0  # Å by which the ghost is set back, so that it shows only where it lies elsewhere
FOG = 0.65  # the share of white in the farthest colour
CORE_PALENESS = 0.4  # the share of white in the core's colour, so that what moves stands out
GHOST_FILL, GHOST_EDGE = 0xDCDCDC, 0x828282
MOST_KEY_ROWS = 7
ARC_CLEARANCE = 3.0  # Å
SHORTEST_ARROW = 10  # pixels
END_ON = 0.9  # cosine of the angle to the line of sight, from which an axis is drawn as a point


@dataclass(frozen=True, eq=False)
class _Band:
    """One residue's part of a trace, as the two edges of a band."""

    depth: float
    left: Floats
    right: Floats
    fill: int
    edge: int


class MotionPlot(Drawing):
    """An orthographic view in the direction of `Comparison.view`, with the cores superposed."""

    def __init__(self, result: Comparison) -> None:
        self._result, self._view = result, result.view
        first = result.superposition.apply(result.ca_a)
        # Between unrelated folds or mirror images nothing moves, whatever parts happen to fit.
        self._has_motion = not (result.unrelated or any(finding.kind == "mirror" for finding in result.findings))
        shown = callouts(result)
        turning = [each.turning for each in shown if each.turning]
        arcs = [_arc(segment, first[segment.indices]) for segment in turning]
        points = [[each.point] for each in shown if not each.turning]
        seen = np.concatenate([first, result.ca_b, *arcs, *points]) @ self._view.T
        low, high = seen.min(axis=0) - 2, seen.max(axis=0) + 2
        across, up, _ = high - low
        self.scale = min(
            (WIDTH - 2 * (LABEL_ROOM if shown else MARGIN)) / across, (TALLEST - 2 * MARGIN) / up, LARGEST_SCALE
        )
        super().__init__(WIDTH, up * self.scale + 2 * MARGIN, LIGHT)
        self._middle, self._depths = (low + high) / 2, (low[2], high[2])
        self._centre = np.array([WIDTH / 2, self.height / 2])
        self._labels: list[tuple[Floats, Floats]] = []  # the middle of each, and half its size

        self._parts = colored_parts(result)
        self._core_color = palette.mixed(palette.CORE, 0xFFFFFF, CORE_PALENESS if len(self._parts) > 1 else 0)
        colors = part_colors(result, self._parts)
        colors[colors == palette.CORE] = self._core_color
        if not self._has_motion:
            colors[:] = palette.CORE
        bands = self._trace(first, result.ss_a, colors) + self._trace(result.ca_b, result.ss_b, None)
        for band in sorted(bands, key=lambda band: band.depth):
            self._draw_band(band)
        for callout in shown:
            if callout.turning:
                self._draw_turn(callout.turning, first[callout.turning.indices], callout)
            else:
                self._draw_shift(callout)
        self._draw_key(bool(turning))

    def project(self, xyz: Floats) -> Floats:
        """(n, 3) Å in the second structure's frame to (n, 2) pixels."""
        return self._centre + (xyz @ self._view.T - self._middle)[..., :2] * (self.scale, -self.scale)

    def _trace(self, ca: Floats, letters: Strings, colors: Ints | None) -> list[_Band]:
        """A band along each unbroken run of residues. Without `colors` it is the ghost."""
        is_helix, is_strand = np.isin(letters, list("HGI")), letters == "E"
        has_coils = self.scale >= COIL_SCALE
        widths = np.select([is_helix, is_strand], [HELIX_WIDTH if has_coils else ROD_WIDTH, STRAND_WIDTH], LOOP_WIDTH)
        widths = np.maximum(widths * self.scale, 1.8) * (0.85 if colors is None else 1)
        steps = 14 if has_coils else 2  # points for each residue
        breaks = np.cumsum(np.r_[0, np.linalg.norm(np.diff(ca, axis=0), axis=1) > LONGEST_BOND])
        bands = []
        for run in (run for run in runs(breaks) if len(run) > 1):
            guide = _smoothed(ca[run], np.where(is_strand[run], 1.0, np.where(is_helix[run], 0, 0.4)))
            for _ in range(0 if has_coils else 3):
                guide = _smoothed(guide, np.where(is_helix[run], 1.0, 0.3))
            curve = _spline(guide, steps)
            reach = np.interp(np.arange(len(curve)) / steps, np.arange(len(run)), widths[run]) / 2
            left, right = _edges(self.project(curve), reach)
            depths = guide @ self._view[2]
            if colors is None:
                depths -= GHOST_BEHIND
            for row, pair in enumerate(run):
                part = slice(max(row * steps - steps // 2, 0), row * steps + steps // 2 + 1)
                if colors is None:
                    fill, edge = GHOST_FILL, GHOST_EDGE
                else:
                    fill, edge = colors[pair], palette.mixed(colors[pair], 0, 0.6)
                bands.append(_Band(depths[row], left[part], right[part], fill, edge))
        return bands

    def _draw_band(self, band: _Band) -> None:
        fog = FOG * float(np.interp(band.depth, self._depths, (1, 0))) ** 1.5
        fill, edge = (palette.css(palette.mixed(color, 0xFFFFFF, fog)) for color in (band.fill, band.edge))
        self.line(band.left, edge, 1.4)
        self.line(band.right, edge, 1.4)
        self.add(Path(np.concatenate([band.left, band.right[::-1]]), fill))
        # Where a helix turns sharply its edges cross; a round line along the middle covers that, and the seams.
        self.line((band.left + band.right) / 2, fill, np.linalg.norm(band.left - band.right, axis=1).min())

    def _draw_turn(self, segment: Segment, ca: Floats, callout: Callout) -> None:
        """The axis, and the path of the segment's centre about it, with the angle."""
        assert segment.axis is not None
        point, direction, ink = segment.axis.point, segment.axis.direction, self.theme.text
        color = palette.css(callout.color)
        arc, pivot = self.project(_arc(segment, ca)), self.project(point)
        self._draw_dashes(pivot, arc[0])
        self._draw_dashes(self.project(point + (segment.slide or 0) * direction), arc[-1])
        if abs(direction @ self._view[2]) < END_ON:
            reach = max(np.abs((ca - point) @ direction).max(), 10)
            self._draw_outlined(self.project(point + np.outer((-reach, reach), direction)), color, 2)
        circle = np.exp(1j * np.linspace(0, 2 * math.pi, 25))
        for size, fill in ((7.5, self.theme.background), (6, ink), (4.2, color)):
            self.add(Path(pivot + size * np.column_stack([circle.real, circle.imag]), fill))
        self._draw_arrow(arc)
        self._draw_label(callout.text, arc[len(arc) // 2], pivot, color)

    def _draw_shift(self, callout: Callout) -> None:
        """A straight arrow from the finding's peak to its new place, and a line from there to the label."""
        start, end, point = (self.project(xyz) for xyz in (callout.tail, callout.tip, callout.point))
        if callout.has_arrow and math.dist(start, end) >= SHORTEST_ARROW:
            self._draw_arrow(np.linspace(start, end, 24))
        self._draw_label(callout.text, point, start, palette.css(callout.color), has_line=True)

    def _draw_outlined(self, points: Floats, color: str, width: float) -> None:
        self.line(points, self.theme.background, width + 3.5)
        if color != self.theme.text:
            self.line(points, self.theme.text, width + 1.4)
        self.line(points, color, width)

    def _draw_dashes(self, start: Floats, end: Floats) -> None:
        points = np.linspace(start, end, 2 * max(int(math.dist(start, end) / 8), 1))
        for dash in points.reshape(-1, 2, 2):
            self.line(dash, self.theme.text, 0.9)

    def _draw_arrow(self, path: Floats) -> None:
        to_tip = np.linalg.norm(path - path[-1], axis=1)
        size = min(12, max(0.6 * to_tip.max(), 6))
        neck = max(np.flatnonzero(to_tip >= size), default=0)
        along = (path[-1] - path[neck]) / max(to_tip[neck], 1e-9) * size
        side = along[::-1] * (0.42, -0.42)
        head = np.array([path[-1], path[-1] - along + side, path[-1] - along - side, path[-1]])
        self.add(Path(head, self.theme.background, self.theme.background, 3.5))
        self._draw_outlined(np.array([*path[: neck + 1], path[-1] - 0.8 * along]), self.theme.text, 2.2)
        self.add(Path(head, self.theme.text))

    def _draw_label(self, text: str, near: Floats, pivot: Floats, color: str, has_line: bool = False) -> None:
        """Beyond the arrow, on the page, and clear of the labels before it."""
        half = np.array([text_width(text, LABEL_SIZE) / 2, LABEL_SIZE / 2]) + 4
        away = (near - pivot) / max(math.dist(near, pivot), 1e-9)
        limits = half, np.array([self.width, self.height]) - half
        start = near + away * (np.abs(away) @ half + 5)
        places = [np.clip(start + np.array([0, step * half[1]]), *limits) for step in (0, -2, 2, -4, 4)]
        free = (each for each in places if all((np.abs(each - at) >= half + size).any() for at, size in self._labels))
        place = next(free, places[0])
        self._labels.append((place, half))
        if has_line:
            self.line(np.array([pivot, np.clip(pivot, place - half, place + half)]), self.theme.text, 0.9)
        self.box(Box(*(place - half), *(place + half)), self.theme.background, color)
        self.add(Text(place[0], place[1], text, self.theme.text, "center", LABEL_SIZE, bold=True))

    def _draw_key(self, has_axes: bool) -> None:
        result, theme, top = self._result, self.theme, self.height + KEY_ROW / 2
        bar = next(bar for bar in (10, 50, 200, 10**4) if bar * self.scale >= 20)
        right = self.width - MARGIN
        self.line([(right - bar * self.scale, top + 3), (right, top + 3)], theme.text, 2)
        self.add(Text(right - bar * self.scale / 2, top - 7, f"{bar} Å", theme.text, "center", KEY_SIZE))
        name_a, name_b = (fitted(protein.name, 130, KEY_SIZE) for protein in (result.a, result.b))
        title = f"{name_a} in colour, {name_b} in grey"
        if has_axes:
            title += "; a dot marks each axis"
        self.add(Text(MARGIN, top, title, theme.text, size=KEY_SIZE))
        bottom = self._draw_segment_rows(top) if self._has_motion else self._draw_headline(top)
        self.height = bottom + KEY_ROW

    def _draw_headline(self, y: float) -> float:
        """Below `y`; returns where its last line lies."""
        for line in textwrap.wrap(self._result.headline, HEADLINE_LENGTH):
            y += KEY_ROW
            self.add(Text(MARGIN, y, line, self.theme.text, size=KEY_SIZE, bold=True))
        return y

    def _draw_segment_rows(self, top: float) -> float:
        """Below `top`; returns where the last row lies."""
        result, theme, y = self._result, self.theme, top
        rows = self._parts
        names = [fitted(part.name, NAME_WIDTH, KEY_SIZE) for part in rows[:MOST_KEY_ROWS]]
        left = MARGIN + 26
        middle = left + 1.15 * max(text_width(name, KEY_SIZE) for name in names) + 12  # bold type is wider
        right = middle + MOTION_WIDTH
        for number, (part, name) in enumerate(zip(rows, names, strict=False), start=1):
            y = top + number * KEY_ROW + 3
            color = self._core_color if part.color == palette.CORE else part.color
            self.box(Box(MARGIN, y - 5, MARGIN + 18, y + 5), palette.css(color))
            room = int((WIDTH - right) / LETTER_WIDTH)
            residues = textwrap.shorten(
                ranges_text(result, part.indices, ", "), room, break_on_hyphens=False, placeholder=" …"
            )
            self.add(
                Text(left, y, name, theme.text, size=KEY_SIZE, bold=True),
                Text(middle, y, _motion_text(result, part), theme.text, size=KEY_SIZE),
                Text(right, y, residues, theme.text, size=KEY_SIZE),
            )
        if len(rows) > MOST_KEY_ROWS:
            y += KEY_ROW
            self.add(Text(MARGIN + 26, y, f"and {len(rows) - MOST_KEY_ROWS} more", theme.muted, size=KEY_SIZE))
        return y


def _arc(segment: Segment, ca: Floats) -> Floats:
    """The path, in Å, of a point just outside the segment, where the turn is easiest to see."""
    assert segment.axis is not None and segment.rotation_deg is not None
    point, direction = segment.axis.point, segment.axis.direction
    arm = ca.mean(axis=0) - point
    radius = float(np.linalg.norm(arm))
    outward = arm / radius if radius > 1e-6 else np.linalg.svd(direction[None])[2][1]
    arm = outward * (((ca - point) @ outward).max() + ARC_CLEARANCE)
    shares = np.linspace(0, 1, 24)[:, None]
    angles, slide = shares * math.radians(segment.rotation_deg), shares * (segment.slide or 0) * direction
    return point + arm * np.cos(angles) + np.cross(direction, arm) * np.sin(angles) + slide


def _motion_text(result: Comparison, part: ColoredPart) -> str:
    segment = part.segment
    if segment and segment.kind == "core":
        return "held still" if len(result.segments) > 1 else f"one piece, RMSD {result.rmsd:.2f} Å"
    if not segment or segment.rotation_deg is None:
        return f"moves up to {length(float(result.displacement[part.indices].max()))}"
    if segment.axis is None:
        return f"slides {segment.shift:.1f} Å"
    return f"turns {segment.rotation_deg:.0f}°, moves {segment.shift:.1f} Å"


def _smoothed(points: Floats, strength: Floats) -> Floats:
    """Each inner point drawn towards its neighbours; a strength of 1 flattens the pleat of a strand."""
    smoothed = points.copy()
    smoothed[1:-1] += strength[1:-1, None] * (points[:-2] + points[2:] - 2 * points[1:-1]) / 4
    return smoothed


def _spline(points: Floats, steps: int) -> Floats:
    """A Hermite curve through the points, with tangents long enough to make a helix round."""
    tangents = 1.5 * np.gradient(points, axis=0)
    t = np.linspace(0, 1, steps, endpoint=False)[:, None]
    weights = (2 * t**3 - 3 * t**2 + 1, t**3 - 2 * t**2 + t, 3 * t**2 - 2 * t**3, t**3 - t**2)
    terms = (points[:-1], tangents[:-1], points[1:], tangents[1:])
    curve = sum(weight * term[:, None] for weight, term in zip(weights, terms, strict=True))
    return np.concatenate([np.reshape(curve, (-1, 3)), points[-1:]])


def _edges(line: Floats, reach: Floats) -> tuple[Floats, Floats]:
    along = np.gradient(line, axis=0)
    side = along[:, ::-1] * (1, -1) * (reach / np.maximum(np.linalg.norm(along, axis=1), 1e-9))[:, None]
    return line + side, line - side

"""Rows that name the user's regions and the landmarks along a plot's residues."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.comparison import Comparison
from ..model.regions import USER, Region
from .drawing import SMALL_TEXT_SIZE, Box, Drawing, Text, fitted, text_width

NAME_ROW, RULE, RULE_GAP = 16, 2, 2  # pixels: a row, the rule along its residues, and the gap before that
LEAST_RULE = 1.5  # pixels; a rule is shortened by this, so that neighbours stay apart
MOST_OVERHANG = 45  # pixels by which a name may pass each end of its rule


class NamedRun(NamedTuple):
    """Consecutive residues of a region, between two pixel positions."""

    region: Region
    start: float
    stop: float


def name_rows(result: Comparison) -> list[list[Region]]:
    """The landmarks, and then the user's regions. A row without any is left out."""
    landmarks = [region for region in result.regions if region.source != USER]
    own = [region for region in result.regions if region.source == USER]
    return [row for row in (landmarks, own) if row]


def draw_names(
    drawing: Drawing, named_runs: Sequence[NamedRun], limits: tuple[float, float], edge: float, vertical: bool = False
) -> None:
    """One row above `edge`, or right of it. Where names would collide, the part that moves farthest keeps its own."""
    theme = drawing.theme
    taken: list[NamedRun] = []
    for region, start, stop in sorted(named_runs, key=lambda run: (-run.region.largest_shift, run.start - run.stop)):
        is_own = region.source == USER
        color = theme.text if is_own else theme.muted
        end = max(stop - LEAST_RULE, start + LEAST_RULE)
        if vertical:
            drawing.box(Box(edge + RULE_GAP, start, edge + RULE_GAP + RULE, end), color)
        else:
            drawing.box(Box(start, edge - RULE_GAP - RULE, end, edge - RULE_GAP), color)

        room = min(stop - start + 2 * MOST_OVERHANG, limits[1] - limits[0])
        name = fitted(region.name, room, SMALL_TEXT_SIZE)
        half = text_width(name, SMALL_TEXT_SIZE) / 2
        middle = min(max((start + stop) / 2, limits[0] + half), limits[1] - half)
        if any(other.start < middle + half + 1 and middle - half - 1 < other.stop for other in taken):
            continue
        taken.append(NamedRun(region, middle - half, middle + half))
        across = (RULE_GAP + RULE + NAME_ROW) / 2
        if vertical:
            drawing.add(Text(edge + across, middle, name, theme.text, "center", SMALL_TEXT_SIZE, is_own, -90))
        else:
            drawing.add(Text(middle, edge - across, name, theme.text, "center", SMALL_TEXT_SIZE, is_own))

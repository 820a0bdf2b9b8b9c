"""The figures of an all-against-all comparison: score map, quadrant plot and violin plots."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from .. import palette
from ..base.arrays import Floats, Ints
from ..model.matrix import Grouping
from ..report.words import counted
from ..scores import THRESHOLD
from .drawing import LIGHT, shortened
from .series import draw_quadrants
from .style import FONT_SIZE, OwnFigure, literal, own_style, styled

OWN_COLORS = 6  # clusters; smaller ones share the last colour
CLUSTER_COLORS = (*(palette.css(palette.cluster_color(number + 1)) for number in range(OWN_COLORS)), "#3a3a3a")
SCORE_COLORMAP = LinearSegmentedColormap.from_list("melo_scores", list(map(palette.css, palette.MAP_CHANGE)))
BETWEEN_COLOR, FAILED_COLOR = "#9a9a9a", "#b8b8b8"
MOST_NAMES, MOST_WRITTEN_SCORES, LONGEST_NAME = 60, 12, 28
MOST_POINTS = 50_000  # pairs drawn; more only hide each other
FEWEST_FOR_VIOLIN, MOST_DOTS = 8, 100
TREE_HEIGHT, STRIP_HEIGHT, MARGIN, CHARACTER_WIDTH = 0.9, 0.16, 0.15, 0.075  # inches


@dataclass(frozen=True, eq=False)
class PairSet:
    """Some pairs of structures, as their rows and columns in the matrices."""

    label: str
    color: str
    cells: tuple[Ints, Ints]

    def __len__(self) -> int:
        return len(self.cells[0])


@own_style()
def score_map(grouping: Grouping) -> Figure:
    """Every MELO-score, in the order of the tree above it, with the clusters marked."""
    count = len(grouping.names)
    names = [shortened(name, LONGEST_NAME) for name in grouping.names] if count <= MOST_NAMES else []
    side = float(np.clip(0.42 * count, 2.4, max(5.0, 0.13 * min(count, MOST_NAMES)) if names else 6.0))
    edge = MARGIN + max(CHARACTER_WIDTH * max(map(len, names), default=0) + 0.1, 0.5)
    width, height = edge + side + 0.95, edge + side + STRIP_HEIGHT + TREE_HEIGHT + 0.5
    figure = OwnFigure((width, height), facecolor=LIGHT.background)

    def axes_at(left: float, bottom: float, across: float, up: float) -> Axes:
        return styled(figure.add_axes((left / width, bottom / height, across / width, up / height)), LIGHT)

    _draw_scores(axes_at(edge, edge, side, side), axes_at(edge + side + 0.15, edge, 0.13, min(side, 2.4)), grouping)
    _name_structures(figure.axes[0], names, count)
    _draw_strip(axes_at(edge, edge + side + 0.03, side, STRIP_HEIGHT), grouping, side)
    _draw_tree(axes_at(edge, edge + side + STRIP_HEIGHT + 0.06, side, TREE_HEIGHT), grouping)
    return figure


@own_style()
def quadrant_plot(grouping: Grouping) -> Figure:
    """VSS against SPS for the pairs within each cluster, and for those between clusters."""
    figure = OwnFigure((6.2, 4.2), facecolor=LIGHT.background)
    axes = figure.add_axes((0.1, 0.11, 0.555, 0.82))
    sets = _pair_sets(grouping)
    rows, columns = np.concatenate([pairs.cells for pairs in sets], axis=1)
    colors = np.repeat(np.arange(len(sets)), [len(pairs) for pairs in sets])
    shown = _sample(len(rows))[::-1]  # pairs between clusters go underneath
    sps, vss = (matrix[rows, columns] for matrix in (grouping.scores.sps, grouping.scores.vss))
    rgba = to_rgba_array([pairs.color for pairs in sets])
    draw_quadrants(axes, sps[shown], vss[shown], LIGHT, rgba[colors[shown]])

    title = counted(len(rows), "pair") + (f", {len(shown):,} of them drawn" if len(shown) < len(rows) else "")
    if without := int(np.isnan(vss).sum()):
        title += f"; {without:,} without VSS not shown"
    axes.set_title(title, fontsize=FONT_SIZE + 0.5, color=LIGHT.text)
    keys = [
        Line2D(
            [], [], marker="o", markersize=5, linestyle="", color=pairs.color, label=f"{pairs.label} ({len(pairs):,})"
        )
        for pairs in sets
    ]
    axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=FONT_SIZE)
    return figure


@own_style()
def violin_plots(grouping: Grouping) -> Figure:
    """The spread of each score within each cluster, and between clusters (the MELO paper's Fig. 6b)."""
    sets = _pair_sets(grouping)
    own = {"MELO-score": grouping.scores.melo, "VSS": grouping.scores.vss, "SPS": grouping.scores.sps}
    classic = {"TM-score": grouping.scores.tm_score, "lDDT": grouping.scores.lddt}
    scores = own | {name: matrix for name, matrix in classic.items() if np.isfinite(matrix).any()}
    size = (max(3.4, 0.8 + 0.95 * len(sets)), 0.8 + 1.6 * len(scores))
    figure = OwnFigure(size, facecolor=LIGHT.background, layout="constrained")
    for axes, (name, matrix) in zip(figure.subplots(len(scores), sharex=True), scores.items(), strict=True):
        styled(axes, LIGHT).set(ylabel=name, ylim=(-0.04, 1.04), xlim=(-0.6, len(sets) - 0.4))
        axes.spines[["top", "right"]].set_visible(False)
        if name in own:
            axes.axhline(THRESHOLD, color=LIGHT.muted, linewidth=0.7, linestyle="--")
        for place, pairs in enumerate(sets):
            _draw_violin(axes, place, matrix[pairs.cells], pairs.color)
    labels = [pairs.label.replace(" ", "\n", 1) + f"\n{counted(len(pairs), 'pair')}" for pairs in sets]
    figure.axes[-1].set_xticks(range(len(sets)), labels)
    return figure


def _draw_scores(axes: Axes, bar: Axes, grouping: Grouping) -> None:
    melo = grouping.scores.melo.copy()
    np.fill_diagonal(melo, 0.0)
    colormap = SCORE_COLORMAP.with_extremes(bad=FAILED_COLOR)
    image = axes.imshow(melo, cmap=colormap, vmin=0, vmax=1, interpolation="nearest", aspect="auto")
    label = "MELO-score" + (" (grey: failed)" if np.isnan(melo).any() else "")
    axes.figure.colorbar(image, cax=bar, ticks=np.linspace(0, 1, 5), label=label)
    styled(bar, LIGHT).axhline(THRESHOLD, color=LIGHT.text, linewidth=0.7, linestyle="--")
    if len(melo) <= MOST_WRITTEN_SCORES:
        for row, column in np.argwhere(~np.isnan(grouping.scores.melo)).tolist():
            is_dark = np.dot(colormap(melo[row, column])[:3], (0.3, 0.59, 0.11)) < 0.55
            color = LIGHT.background if is_dark else LIGHT.text
            axes.text(column, row, f"{melo[row, column]:.2f}", ha="center", va="center", size=FONT_SIZE, color=color)
    for cluster in range(1, grouping.count + 1):
        members = grouping.members(cluster)
        corner = (members[0] - 0.5,) * 2
        axes.add_patch(Rectangle(corner, len(members), len(members), fill=False, color=LIGHT.text, linewidth=0.7))


def _name_structures(axes: Axes, names: list[str], count: int) -> None:
    labels = [literal(name) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90)
    axes.set_yticks(range(len(names)), labels)
    if not names:
        axes.set_xlabel(f"{count:,} structures, in the order of clusters.csv")


def _draw_strip(axes: Axes, grouping: Grouping, inches: float) -> None:
    count = len(grouping.names)
    axes.set(xlim=(-0.5, count - 0.5), ylim=(0, 1))
    axes.set_axis_off()
    for cluster in range(1, grouping.count + 1):
        members, color = grouping.members(cluster), CLUSTER_COLORS[min(cluster - 1, OWN_COLORS)]
        strip = Rectangle((members[0] - 0.5, 0), len(members), 1, facecolor=color, edgecolor="white", linewidth=0.4)
        axes.add_patch(strip)
        if inches * len(members) / count > CHARACTER_WIDTH * (len(str(cluster)) + 0.5):
            style = {"ha": "center", "va": "center", "size": FONT_SIZE - 1, "color": "white", "weight": "bold"}
            axes.text(float(members.mean()), 0.45, str(cluster), style)


def _draw_tree(axes: Axes, grouping: Grouping) -> None:
    count = len(grouping.names)
    axes.add_collection(LineCollection(list(grouping.branches), colors=LIGHT.text, linewidths=0.7, clip_on=False))
    axes.set(xlim=(-0.5, count - 0.5), ylim=(0, 1), xticks=[], yticks=[0, THRESHOLD, 1], ylabel="mean score")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    title = f"{counted(count, 'structure')} in {counted(grouping.count, 'cluster')}"
    axes.set_title(title, fontsize=FONT_SIZE + 1, color=LIGHT.text)


def _draw_violin(axes: Axes, place: int, values: Floats, color: str) -> None:
    values = values[~np.isnan(values)]
    if not len(values):
        axes.text(place, 0.2, "unavailable", ha="center", size=FONT_SIZE, color=LIGHT.muted)
        return
    # A density needs enough values, and ones that differ.
    if len(values) >= FEWEST_FOR_VIOLIN and np.ptp(values) > 1e-4:
        axes.violinplot([values[_sample(len(values))]], [place], widths=0.8, showextrema=False)
        axes.collections[-1].set(facecolor=color, edgecolor=color, alpha=0.45, linewidth=0.6)
    if len(values) <= MOST_DOTS:
        spread = np.linspace(-0.15, 0.15, len(values) + 2)[1:-1]
        axes.scatter(place + spread, values, s=10, color=color, linewidths=0, zorder=3)
    axes.hlines(np.median(values), place - 0.22, place + 0.22, color=LIGHT.text, linewidth=1, zorder=2)


def _pair_sets(grouping: Grouping) -> list[PairSet]:
    """The scored pairs within each of the larger clusters, within the others, and between clusters."""
    scored = np.triu(~np.isnan(grouping.scores.melo))
    within = np.where(grouping.cluster[:, None] == grouping.cluster, grouping.cluster, 0)
    kinds = [
        *((f"within cluster {n}", CLUSTER_COLORS[n - 1], within == n) for n in range(1, OWN_COLORS + 1)),
        ("within the others", CLUSTER_COLORS[-1], within > OWN_COLORS),
        ("between clusters", BETWEEN_COLOR, within == 0),
    ]
    sets = []
    for label, color, chosen in kinds:
        rows, columns = np.nonzero(scored & chosen)
        if len(rows):
            sets.append(PairSet(label, color, (rows, columns)))
    return sets


def _sample(count: int) -> Ints:
    """At most MOST_POINTS indices, ascending, and the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, MOST_POINTS), replace=False))


FIGURES = {"score_map": score_map, "quadrants": quadrant_plot, "violins": violin_plots}  # by the stem of their files

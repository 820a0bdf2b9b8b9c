"""The plots of a contrast. Each `draw_` function fills matplotlib axes, for the panel and for saved figures alike."""

from __future__ import annotations

import textwrap
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .. import palette
from ..model.contrast import Contrast, Difference
from ..model.ranges import printed
from .drawing import LIGHT, Theme
from .style import OwnFigure, literal, own_style, styled

GROUP_COLORS = [palette.css(color) for color in palette.CLUSTERS[:2]]
SUPPORTED_COLOR = palette.css(palette.CHANGE[-1])
FADED = 0.25  # the opacity of a cell without support
MOST_CELLS = 800  # along the heatmap; of a larger complex, residues are skipped evenly
LEAST_TOP_A = 0.5  # of the heatmap's scale
MOST_DRAWN, PER_ROW = 8, 4  # findings in the saved figure


def _name_residues(axis: Axis, labels: list[str]) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True))
    axis.set_major_formatter(
        FuncFormatter(lambda at, _: literal(printed(labels[int(at)])) if 0 <= at < len(labels) else "")
    )


@own_style()
def draw_profile(figure: Figure, result: Contrast, theme: Theme = LIGHT) -> None:
    """Shift and flexibility along the sequence, with their bands. x counts the contrast's residues."""
    top, bottom = (styled(axes, theme) for axes in figure.subplots(2, sharex=True))

    def column(name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in result.residues])

    x, shift, margin, supported = (
        np.arange(len(result.residues)),
        column("shift"),
        column("margin"),
        column("supported"),
    )
    top.fill_between(
        x, np.maximum(shift - margin, 0), shift + margin, color=theme.muted, alpha=0.25, lw=0, label="95% interval"
    )
    top.plot(x, shift, color=theme.text, lw=0.8)
    top.plot(x[supported], shift[supported], "o", color=SUPPORTED_COLOR, ms=3, label="supported")
    for side, name, color in zip(("first", "second"), result.names, GROUP_COLORS, strict=True):
        bottom.fill_between(x, column(f"rmsf_{side}_low"), column(f"rmsf_{side}_high"), color=color, alpha=0.25, lw=0)
        bottom.plot(x, column(f"rmsf_{side}"), color=color, lw=1, label=f" {literal(name)}")
    for axes, label in ((top, "Mean shift (Å)"), (bottom, "RMSF (Å)")):
        axes.set(ylabel=label, xlim=(-0.5, len(x) - 0.5), ylim=(0, None))
        axes.legend(
            frameon=False, ncols=2, labelcolor=theme.text, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0
        )
    _name_residues(bottom.xaxis, [each.residue for each in result.residues])


@own_style()
def draw_map(figure: Figure, result: Contrast, theme: Theme = LIGHT) -> None:
    """The changes of mean distances. x and y count the residue pairs of the representatives."""
    axes, pairs = styled(figure.subplots(), theme), result.comparison.pairs
    change, supported = result.distance_changes(slice(None, None, pairs // MOST_CELLS + 1))
    top = max(float(np.nanquantile(np.abs(change[supported] if supported.any() else change), 0.98)), LEAST_TOP_A)
    colors = LinearSegmentedColormap.from_list("signed", [palette.css(color) for color in palette.SIGNED])
    alpha, extent = np.where(supported, 1, FADED), (-0.5, pairs - 0.5, pairs - 0.5, -0.5)
    axes.set_facecolor("white")
    image = axes.imshow(change, colors, vmin=-top, vmax=top, alpha=alpha, extent=extent, interpolation="nearest")
    bar = figure.colorbar(image, shrink=0.7, label=literal(f"Farther apart in {result.names[1]} (Å)"))
    styled(bar.ax, theme)
    axes.set_title("Changes of distance; faded where unsupported", color=theme.text, fontsize="medium")
    for axis in (axes.xaxis, axes.yaxis):
        _name_residues(axis, result.comparison.labels_a.tolist())


@own_style()
def draw_finding(axes: Axes, result: Contrast, finding: Difference, theme: Theme = LIGHT) -> None:
    """A point for each structure or run, and a bar for each group's mean."""
    styled(axes, theme)
    values, groups = np.array(finding.values), np.array([each.group for each in result.members])
    for at, color in enumerate(GROUP_COLORS):
        own = values[(groups == at + 1) & np.isfinite(values)]
        offsets = np.linspace(-0.25, 0.25, len(own) + 2)[1:-1]
        axes.plot(at + offsets, own, "o", color=color, ms=4, alpha=0.8, mew=0)
        axes.hlines(own.mean(), at - 0.3, at + 0.3, color=theme.text, lw=1)
    axes.set_xticks([0, 1], map(literal, result.names))
    axes.set_xlim(-0.6, 1.6)
    axes.set_title(literal(textwrap.fill(finding.quantity, 28)), color=theme.text, fontsize="medium")
    if not finding.unit:
        axes.set_ylim(-0.05, 1.05)


def profile_figure(result: Contrast) -> Figure:
    figure = OwnFigure(figsize=(7.2, 3.8), layout="constrained")
    draw_profile(figure, result)
    return figure


def map_figure(result: Contrast) -> Figure:
    figure = OwnFigure(figsize=(5.4, 4.5), layout="constrained")
    draw_map(figure, result)
    return figure


@own_style()
def findings_figure(result: Contrast) -> Figure:
    findings = result.findings[:MOST_DRAWN]
    rows = -(-len(findings) // PER_ROW)
    figure = OwnFigure(figsize=(7.2, 2.1 * rows), layout="constrained")
    for number, finding in enumerate(findings, start=1):
        axes = figure.add_subplot(rows, PER_ROW, number)
        draw_finding(axes, result, replace(finding, quantity=f"{number}. {finding.quantity}"))
    return figure

"""The figures of a series: principal components, time courses, variability, and VSS against SPS."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .. import palette
from ..base.arrays import Floats, runs
from ..model.members import MINOR_KINDS
from ..model.ranges import printed
from ..model.series import Series
from ..scores import THRESHOLD
from .drawing import LIGHT, Theme, shortened
from .style import FONT_SIZE, OwnFigure, literal, own_style, styled

POINT_COLOR = palette.css(palette.CORE)
CROWD = 2000  # points, beyond which they shrink and vector files hold them as one image
MOST_MARKERS = 120  # frames, beyond which a time course is only a line
MOST_NAMES, LONGEST_NAME = 30, 16  # of separate structures along an axis
MOST_KEYS, SCREEN_BINS = 6, 80
INCHES_PER_NAME, CHARACTER_INCHES = 0.13, 0.075
TALL_INCHES = 4.5  # from here there is room for both scores and turns
LINE_STYLES = ("-", "--", ":", "-.")  # colours are kept for the states
_CORNERS = {"Q1": (0, 0), "Q2": (1, 0), "Q3": (1, 1), "Q4": (0, 1)}

Points = list[tuple[Axes, Floats]]


@own_style()
def draw_quadrants(
    axes: Axes,
    sps: Sequence[float | None] | Floats,
    vss: Sequence[float | None] | Floats,
    theme: Theme = LIGHT,
    colors: Any = None,
) -> PathCollection:
    """One point for each pair of structures; a pair without VSS has none."""
    x, y = np.array(sps, dtype=float), np.array(vss, dtype=float)
    styled(axes, theme)
    ticks = np.linspace(0, 1, 5)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel="SPS (shift of segments)", ylabel="VSS (secondary structure)")
    for line in (axes.axhline, axes.axvline):
        line(THRESHOLD, color=theme.muted, linewidth=0.7, linestyle="--")
    for name, (right, top) in _CORNERS.items():
        corner = (0.48 + 0.52 * right, 0.48 + 0.52 * top)
        axes.text(*corner, name, ha="right", va="top", color=theme.muted, fontsize=FONT_SIZE + 1, weight="bold")
    if np.isnan(y).all():
        box = {"facecolor": theme.background, "edgecolor": "none"}
        axes.text(0.5, 0.75, "VSS needs full backbones", ha="center", color=theme.text, fontsize=FONT_SIZE, bbox=box)
    crowded = len(x) > CROWD
    return axes.scatter(
        x,
        y,
        s=4 if crowded else 22,
        c=POINT_COLOR if colors is None else colors,
        alpha=0.4 if crowded else 0.8,
        linewidths=0 if crowded else 0.4,
        edgecolors=theme.background,
        rasterized=crowded,
        zorder=3,
    )


class SeriesPlot:
    """The principal components above the time course, drawn into `figure`. `in_full` suits a page of its own."""

    @own_style()
    def __init__(self, figure: Figure, series: Series, theme: Theme = LIGHT, *, in_full: bool = False) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        figure.set_layout_engine("constrained")
        self._series, self._theme, self._points = series, theme, Points()
        self._colors = [palette.css(palette.cluster_color(frame.cluster)) for frame in series.frames]
        self._x, x_label = _course(series)
        has_turns = bool(series.segments)
        has_scores = in_full or not has_turns or bool(figure.get_figheight() >= TALL_INCHES)
        courses = [name for name, is_shown in (("scores", has_scores), ("turns", has_turns)) if is_shown]
        top = (
            ["components", "quadrants"] if in_full and series.explained and series.has_local_scores else ["components"]
        )
        layout = [top, *([name] * len(top) for name in courses)]
        axes = figure.subplot_mosaic(layout, height_ratios=[1.7 if in_full else 1.3, *[1] * len(courses)])  # type: ignore[arg-type]
        self._ends = [run.stop for run in runs(np.array([frame.run or 0 for frame in series.frames]))][:-1]
        (self._draw_components if series.explained else self._draw_quadrants)(axes["components"])
        if "quadrants" in axes:
            self._draw_quadrants(axes["quadrants"])
        for name in courses:
            (self._draw_scores if name == "scores" else self._draw_turns)(styled(axes[name], theme))
            self._label_course(axes[name], x_label, is_lowest=name == courses[-1])

    def points(self) -> Points:
        """Each set of points, as its axes and (frames, 2) data coordinates; NaN for a frame that has none."""
        return self._points

    def _values(self, name: str, index: int | None = None) -> Floats:
        values = [getattr(frame, name) for frame in self._series.frames]
        return np.array(values if index is None else [each[index] if each else None for each in values], dtype=float)

    def _by_run(self, *values: Floats) -> list[Floats]:
        """With a gap after each run, so that no line joins two."""
        return [np.insert(each, self._ends, np.nan) for each in values]

    def _draw_components(self, axes: Axes) -> None:
        series, theme = self._series, self._theme
        x = self._values("components", 0)
        y = self._values("components", 1) if len(series.explained) > 1 else 0 * x
        self._points.append((styled(axes, theme), np.column_stack([x, y])))
        if series.is_trajectory and len(x) <= CROWD:
            axes.plot(*self._by_run(x, y), color=theme.muted, linewidth=0.5, alpha=0.6)
        self._scatter(axes, x, y, 24)
        chosen = [each.representative for each in series.clusters[:MOST_KEYS]] if len(series.clusters) > 1 else []
        axes.scatter(x[chosen], y[chosen], s=60, facecolors="none", edgecolors=theme.text, linewidths=0.9, zorder=4)
        labels = [f"PC{k} ({share:.0%}), Å" for k, share in enumerate(series.explained, start=1)]
        axes.set(xlabel=labels[0], ylabel=labels[1] if len(labels) > 1 else "")
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.12)
        axes.locator_params(nbins=5)
        keys = [
            Line2D(
                [], [], marker="o", markersize=5, linestyle="", color=palette.css(palette.cluster_color(each.number))
            )
            for each in series.clusters[:MOST_KEYS]
        ]
        names = [f"{each.number} ({each.size:,})" for each in series.clusters[:MOST_KEYS]]
        names[0] = f"Cluster {names[0]}"
        _key(axes, theme, keys, names)

    def _draw_quadrants(self, axes: Axes) -> None:
        sps, vss = self._values("sps"), self._values("vss")
        draw_quadrants(axes, sps, vss, self._theme, self._colors if self._series.clusters else None)
        self._points.append((axes, np.column_stack([sps, vss])))

    def _draw_scores(self, axes: Axes) -> None:
        lines = {"SPS": self._values("sps")}
        if self._series.has_local_scores:
            lines["VSS"] = self._values("vss")
        if "VSS" in lines and any(frame.is_wrap_artefact for frame in self._series.frames):
            lines["VSS on the circle"] = self._values("vss_unwrapped")
        self._draw_lines(axes, {name: values for name, values in lines.items() if np.isfinite(values).any()})
        axes.axhline(THRESHOLD, color=self._theme.faint, linewidth=0.9, zorder=0)
        axes.set(ylim=(-0.05, 1.05), yticks=[0, THRESHOLD, 1], ylabel="Score")

    def _draw_turns(self, axes: Axes) -> None:
        segments = self._series.segments
        room = int(axes.figure.bbox.width / axes.figure.dpi * 12 / min(len(segments), 2)) - 6
        names = [literal(shortened(each.residues, max(room, 10))) for each in segments]
        self._draw_lines(axes, {name: self._values("turns", k) for k, name in enumerate(names)}, columns=2)
        axes.set(ylabel="Turn, °", ylim=(-0.06 * axes.get_ylim()[1], 1.05 * axes.get_ylim()[1]))
        axes.locator_params(axis="y", nbins=4)

    def _draw_lines(self, axes: Axes, lines: dict[str, Floats], columns: int = 3) -> None:
        """The frames of a trajectory are joined, over their state's colour; separate structures are only points."""
        series, theme, keys = self._series, self._theme, []
        for number, values in enumerate(lines.values()):
            self._points.append((axes, np.column_stack([self._x, values])))
            shade = (theme.text, theme.strand, theme.muted, theme.helix)[number]
            if series.is_trajectory:
                style = LINE_STYLES[number if len(values) <= MOST_MARKERS else 0]
                width = 1 if len(values) <= CROWD else 0.4
                keys += axes.plot(*self._by_run(self._x, values), style, color=shade, linewidth=width)
            else:
                marker = "o^sD"[number]
                self._scatter(axes, self._x, values, 18, marker)
                keys.append(Line2D([], [], marker=marker, markersize=4, linestyle="", color=theme.muted))
        for end in self._ends if series.is_trajectory and len(self._ends) < MOST_NAMES else ():
            axes.axvline(self._x[end - 1 : end + 1].mean(), color=theme.muted, linewidth=0.6, linestyle=":")
        if series.is_trajectory and len(series.clusters) > 1:
            strip = palette.channels([palette.cluster_color(frame.cluster) for frame in series.frames])[None] / 255
            shown: Any = {"transform": axes.get_xaxis_transform(), "alpha": 0.22, "zorder": -1, "aspect": "auto"}
            limits = axes.get_ylim()
            axes.imshow(strip, extent=(*self._limits(), 0, 1), interpolation="nearest", **shown)
            axes.set_ylim(limits)
        _key(axes, theme, keys, list(lines), columns)

    def _scatter(self, axes: Axes, x: Floats, y: Floats, size: float, marker: str = "o") -> None:
        is_crowd, edge = len(x) > CROWD, self._theme.background
        size *= 0.15 if is_crowd else 1 if len(x) <= MOST_MARKERS else 0.5
        look: Any = {"linewidths": 0 if is_crowd else 0.4, "edgecolors": edge, "rasterized": is_crowd, "zorder": 3}
        axes.scatter(x, y, s=size, c=self._colors, marker=marker, **look)

    def _limits(self) -> tuple[float, float]:
        step = (self._x[-1] - self._x[0]) / (len(self._x) - 1) if len(self._x) > 1 else 1.0
        return self._x[0] - step / 2, self._x[-1] + step / 2

    def _label_course(self, axes: Axes, label: str, is_lowest: bool) -> None:
        series, width = self._series, axes.figure.bbox.width / axes.figure.dpi
        axes.set_xlim(self._limits())
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=not label.startswith("Time"), steps=[1, 2, 5, 10]))
        if not series.is_trajectory and len(self._x) <= min(MOST_NAMES, (width - 0.6) / INCHES_PER_NAME):
            names = [literal(shortened(name, LONGEST_NAME)) for name in _short_names(series)]
            is_tight = len(names) * (max(map(len, names)) + 1) * CHARACTER_INCHES > width - 0.6
            axes.set_xticks(self._x, names, rotation=90 if is_tight else 0)
        axes.tick_params(labelbottom=is_lowest)
        if is_lowest:
            room = int((width - 0.6) / CHARACTER_INCHES) - len(label) - len(", against ")
            axes.set_xlabel(f"{label}, against {literal(shortened(series.reference, max(room, 8)))}")


def _course(series: Series) -> tuple[Floats, str]:
    """The members' places along the axis, and its title. Times count only where they rise evenly."""
    times = np.array([frame.time for frame in series.frames], dtype=float)
    steps = np.diff(times)
    if len(steps) and np.all(steps > 0) and np.ptp(steps) < 0.1 * steps.mean():
        return (times / 1000, "Time in ns") if np.ptp(times) >= 2000 else (times, "Time in ps")
    return np.arange(1.0, len(times) + 1), "Frame" if series.is_trajectory else "Structure"


def _short_names(series: Series) -> list[str]:
    """Without the words that all of them start with, as in "1ael model"."""
    words = [frame.name.split(" ") for frame in series.frames]
    while len(words) > 1 and all(len(each) > 1 and each[0] == words[0][0] for each in words):
        words = [each[1:] for each in words]
    return [" ".join(each) for each in words]


def _key(axes: Axes, theme: Theme, keys: list[Any], names: list[str], columns: int = 3) -> None:
    spacing = {"borderaxespad": 0, "borderpad": 0.2, "columnspacing": 0.9, "handletextpad": 0.3, "labelspacing": 0.2}
    place: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "handlelength": 1.6, **spacing}
    legend = axes.legend(keys, ["-"] * len(keys), ncols=columns, frameon=False, labelcolor=theme.text, **place)
    for text, name in zip(legend.get_texts(), names, strict=True):  # matplotlib would drop a name that starts with _
        text.set_text(name)


@own_style()
def series_plot(series: Series) -> tuple[Figure, SeriesPlot]:
    """The principal components, the quadrants and the time course."""
    figure = OwnFigure(figsize=(6.6, 6.2 if series.segments else 4.8))
    return figure, SeriesPlot(figure, series, in_full=True)


def series_figure(series: Series) -> Figure:
    return series_plot(series)[0]


@own_style()
def variability_figure(series: Series) -> Figure:
    """Along the reference's sequence: RMSF, the mean scores and, where that varies, the share that is resolved."""
    compared = np.flatnonzero(np.isfinite(series.resolved))
    has_gaps = bool(np.any(series.resolved[compared] < 1))
    figure = OwnFigure(figsize=(6.6, 4.2 if has_gaps else 3.4), layout="constrained")
    heights = [3, 2, 1.2] if has_gaps else [3, 2]
    rows = [styled(axes) for axes in figure.subplots(len(heights), sharex=True, height_ratios=heights)]
    x = np.arange(len(compared))
    chains = np.array([series.labels[residue].rpartition(":")[0] for residue in compared.tolist()])
    for run in runs(chains):
        rows[0].plot(x[run], series.rmsf[compared[run]], color=LIGHT.text, linewidth=1)
        means = [
            rows[1].plot(x[run], values[compared[run]], color=color, linewidth=1)[0]
            for values, color in ((series.mean_sps, LIGHT.text), (series.mean_c, LIGHT.strand))
        ]
        for axes in rows if run.start else ():
            axes.axvline(run.start - 0.5, color=LIGHT.muted, linewidth=0.6)
    parts = {"common core": (series.core, palette.CORE)}
    for each, color in zip(series.segments, palette.RIGID, strict=False):
        parts[literal(shortened(each.residues, 24))] = (np.array(each.indices), color)
    band: Any = {"transform": rows[0].get_xaxis_transform(), "alpha": 0.22, "linewidth": 0, "step": "mid"}
    bands = [
        rows[0].fill_between(x, 0, np.isin(compared, residues), color=palette.css(color), **band)
        for residues, color in parts.values()
    ]
    _key(rows[0], LIGHT, bands, list(parts))
    _key(rows[1], LIGHT, means, ["residue-wise SPS", "c_i"])
    rows[0].set(ylabel="RMSF, Å", ylim=(0, None))
    rows[1].set(ylabel="Mean change", ylim=(0, None))
    if has_gaps:
        rows[2].fill_between(x, series.resolved[compared], step="mid", color=LIGHT.muted, linewidth=0)
        rows[2].set(ylabel="Resolved", ylim=(0, 1), yticks=[0, 1], yticklabels=["none", "all"])
    labels = [literal(printed(series.labels[residue])) for residue in compared.tolist()]
    rows[-1].set(xlim=(-0.5, len(x) - 0.5), xlabel=f"Residue of {literal(shortened(series.reference, 40))}")
    rows[-1].xaxis.set_major_locator(MaxNLocator(8, integer=True))
    rows[-1].xaxis.set_major_formatter(FuncFormatter(lambda at, _: labels[int(at)] if 0 <= at < len(labels) else ""))
    return figure


@own_style()
def contacts_figure(series: Series) -> Figure:
    """When the contacts that follow the motion most closely are made, one above the other."""
    contacts = series.contacts[:MOST_NAMES]
    figure = OwnFigure(figsize=(6.6, 0.9 + INCHES_PER_NAME * len(contacts)), layout="constrained")
    axes, (x, label) = styled(figure.subplots()), _course(series)
    x = x[list(series.sampled_frames)]
    edges = np.concatenate([x[:1], (x[:-1] + x[1:]) / 2, x[-1:]])
    shades = [[int(each) * (1 if contact.correlation > 0 else 2) for each in contact.present] for contact in contacts]
    colors = ListedColormap([LIGHT.background, *map(palette.css, (palette.CORE, palette.CHANGE[-1]))])
    axes.pcolormesh(edges, np.arange(len(contacts) + 1), np.array(shades), cmap=colors, vmin=0, vmax=2, rasterized=True)
    names = [literal(" – ".join(map(printed, each.residues))) for each in contacts]
    axes.set_yticks(np.arange(len(contacts)) + 0.5, names, fontsize=FONT_SIZE - 1)
    axes.set(xlabel=label, ylim=(len(contacts), 0))
    _key(axes, LIGHT, [Patch(color=colors(k)) for k in (1, 2)], ["forms with the motion", "breaks with it"])
    return figure


@own_style()
def ligands_figure(series: Series) -> Figure:
    """How far each ligand of a simulation lies from its first pose."""
    figure = OwnFigure(figsize=(6.6, 2.4), layout="constrained")
    axes, (x, label) = styled(figure.subplots()), _course(series)
    courses = defaultdict(list)
    for place, frame in zip(x, series.frames, strict=True):
        for each in frame.ligands:
            if each.kind not in MINOR_KINDS and each.shift is not None:
                courses[f"{each.name} {printed(each.label)}", frame.run].append((place, each.shift))
    colors = dict(zip(dict.fromkeys(name for name, _ in courses), cycle(map(palette.css, palette.CLUSTERS))))
    lines = {
        name: axes.plot(*np.transpose(own), color=colors[name], linewidth=1)[0] for (name, _), own in courses.items()
    }
    axes.set(xlabel=label, ylabel="From its first pose, Å", ylim=(0, None))
    _key(axes, LIGHT, list(lines.values())[:MOST_KEYS], list(map(literal, lines))[:MOST_KEYS])
    return figure


@own_style()
def screen_figure(
    sps: Floats, vss: Floats, changes: Sequence[tuple[float, float | None]]
) -> tuple[Figure, list[float]]:
    """The MELO paper's plot of a whole screen, with the changes on it; and where its 0 and 1 lie, from the top left."""
    figure = OwnFigure(figsize=(4.2, 3.6))
    axes = figure.add_axes((0.13, 0.13, 0.7, 0.7 * 4.2 / 3.6))
    points = np.array(changes, dtype=float).reshape(-1, 2)
    draw_quadrants(axes, points[:, 0], points[:, 1], colors=palette.css(palette.CHANGE[-1]))
    is_known = np.isfinite(sps + vss)
    counts = np.histogram2d(vss[is_known], sps[is_known], SCREEN_BINS, [(0, 1), (0, 1)])[0]
    shades = LinearSegmentedColormap.from_list("pairs", ["#c5d8ec", "#0b2f5c"])
    image = axes.imshow(counts, shades, LogNorm(1, max(counts.max(), 10)), origin="lower", extent=(0, 1, 0, 1))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    figure.colorbar(image, figure.add_axes((0.85, 0.13, 0.025, 0.4)), label="Pairs")
    (left, bottom), (right, top) = (axes.transData + figure.transFigure.inverted()).transform([(0, 0), (1, 1)]).tolist()
    return figure, [left, 1 - bottom, right, 1 - top]

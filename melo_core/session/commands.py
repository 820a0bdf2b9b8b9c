"""One comparison on show, and every command that acts on it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..errors import MeloError
from ..geometry import Transform
from ..options import Options
from ..palette import MapStyle
from ..report import Report, comparison_report
from ..results import Comparison, compare
from .coloring import SERIES_MODES, Coloring, comparison_colors, scale_maximum, series_colors
from .highlight import Highlight
from .job import Job
from .state import DisplayedResult, DisplayedSeries
from .viewer import Colors, Legend, LoadedStructure, Residues, Source, Viewer

# What a listener is told has changed.
RESULT, SERIES, COLORS, HIGHLIGHT, MAP_STYLE = "result", "series", "colors", "highlight", "map style"


class Controller:
    """Commands check everything before they change anything."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.listeners: list[Callable[[str], None]] = []
        self.shown: DisplayedResult | None = None
        self.series: DisplayedSeries | None = None
        self.frame: int | None = None  # of the series, if `shown` is one of its frames
        self.coloring = Coloring("none")
        self.highlighted: Highlight | None = None
        self.map_style = MapStyle()

    def compare(
        self,
        mobile: Source,
        target: Source,
        options: Options,
        color: str = "sps",
        transform: bool = True,
        quiet: bool = False,
    ) -> Job[Comparison]:
        """Read both structures now; the job scores, superposes, colours and reports."""
        coloring = Coloring.parse(color)
        if coloring.by in SERIES_MODES:
            raise MeloError(f"color={coloring.by} needs a series of states; use sps, c, segments or none.")
        return self.comparing(self.viewer.read(mobile), self.viewer.read(target), options, coloring, transform, quiet)

    def comparing(
        self, a: LoadedStructure, b: LoadedStructure, options: Options, coloring: Coloring, transform: bool, quiet: bool
    ) -> Job[Comparison]:
        def present(result: Comparison) -> None:
            shown = DisplayedResult(result, replace(a, protein=result.a), replace(b, protein=result.b))
            paint = None if coloring.by == "none" else comparison_colors(shown, coloring)
            with self.viewer.undoable("melo"):
                self._end_highlight()
                self.shown, self.frame = shown, None
                if transform:
                    self.superpose(a, b, result.superposition, shown.residues(result.segments[0].indices))
                self._paint(coloring, paint)
                self.viewer.annotate(shown.attributes())
                segments = {f"melo_{segment.name}": shown.residues(segment.indices) for segment in result.segments}
                self.viewer.name_selections("segments", segments)
            if not quiet:
                self.viewer.show_report(comparison_report(result))
            self.announce(RESULT)

        return Job(lambda: compare(a.protein, b.protein, **options.to_dict()).finish(), present)

    def superpose(self, a: LoadedStructure, b: LoadedStructure, fit: Transform, core: Residues) -> None:
        """Move `a` onto `b`: its whole object or, where both are states of one object, its state alone."""
        if (a.handle, a.state) != (b.handle, b.state):
            self.viewer.move(a.handle, fit, a.state if a.handle == b.handle else None)
            self.viewer.bring_into_view(core)

    def color(self, by: str = "sps", maximum: float | str | None = None, segment: str = "") -> None:
        coloring = Coloring.parse(by, maximum, segment)
        if coloring.by == "none":
            paint = None
        elif coloring.by in SERIES_MODES:
            paint = series_colors(self.required_series(), coloring)
        else:
            paint = comparison_colors(self._required(), coloring)
        with self.viewer.undoable("melo color"):
            self._end_highlight()
            if paint is None:
                self.viewer.restore_colors()
            self._paint(coloring, paint)
        self.announce(COLORS)

    def highlight(self, first: str = "", second: str = "", mark: str = "", axis: bool = False) -> None:
        """Highlight segments, chains or ranges in both structures; with nothing named, end the highlight."""
        if first or second or mark or axis:
            shown = self._required()
            chosen = Highlight.parse(shown.result, first, second, mark, axis)
            sets = {"melo_first": chosen.first, "melo_second": chosen.second}
            with self.viewer.undoable("melo highlight"):
                self.viewer.highlight(chosen.colors(shown))
                self.viewer.draw(chosen.shapes(shown, self.viewer))
                named = {name: shown.residues(pairs) for name, pairs in sets.items() if len(pairs)}
                self.viewer.name_selections("highlight", named)
            self.highlighted = chosen
        else:
            with self.viewer.undoable("melo highlight"):
                self._end_highlight()
        self.announce(HIGHLIGHT)

    def style_map(self, signed: bool | None = None, maximum: float | str | None = None) -> None:
        style = self.map_style
        top = style.maximum if maximum is None else scale_maximum(maximum)
        self.map_style = MapStyle(style.signed if signed is None else signed, top)
        if self.map_style != style:
            self.announce(MAP_STYLE)

    def save(self, folder: Path | str, b_factor: str = "sps") -> Job[list[Path]]:
        from ..export import save_results  # matplotlib is slow to import, and only figures need it

        self.forget_deleted()
        result = None if self.series and not self.shown else self._required().result
        series = self.series.series if self.series else None
        style, c_maximum = self.map_style, self.coloring.c_maximum

        def present(paths: list[Path]) -> None:
            self.viewer.show_report(Report("", f"MELO saved {len(paths)} files in {paths[0].parent.resolve()}", []))

        return Job(
            lambda: save_results(result, folder, b_factor, map_style=style, c_maximum=c_maximum, series=series), present
        )

    def reset(self) -> None:
        """Take our colours, legend, shapes and selections out of the viewer. The result stays at hand."""
        with self.viewer.undoable("melo reset"):
            self.color("none")
            for group in ("segments", "mammoth"):
                self.viewer.name_selections(group, {})

    def forget_deleted(self) -> None:
        """Drop a result once all its objects are gone."""
        if self.shown and not any(self.viewer.name_of(placed.handle) for placed in (self.shown.a, self.shown.b)):
            self.shown = self.frame = self.highlighted = None
            self.viewer.draw([])
            self.viewer.show_legend(None)
            self.announce(RESULT)
        if self.series and not any(map(self.viewer.name_of, self.series.members)):
            self.series = self.frame = None
            self.announce(SERIES)

    def announce(self, change: str) -> None:
        for listener in self.listeners:
            listener(change)

    def required_series(self) -> DisplayedSeries:
        self.forget_deleted()
        if self.series is None:
            raise MeloError("There is no series of states yet; compare states with a reference first.")
        return self.series

    def _required(self) -> DisplayedResult:
        self.forget_deleted()
        if self.shown is None:
            raise MeloError("There is no comparison yet, or its structures are gone; run melo first.")
        return self.shown

    def _paint(self, coloring: Coloring, paint: tuple[Colors, Legend] | None) -> None:
        self.coloring = coloring
        if paint:
            self.viewer.paint(paint[0])
        self.viewer.show_legend(paint[1] if paint else None)

    def _end_highlight(self) -> None:
        self.highlighted = None
        self.viewer.highlight({})
        self.viewer.draw([])
        self.viewer.name_selections("highlight", {})

"""report.html: one file with a result's words, plots and 3D view, which needs no server and sends nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from .. import __version__, palette
from ..base import progress
from ..base.errors import MeloError
from ..base.paths import PathLike
from ..chemistry import ChemistryRow
from ..model.comparison import Comparison
from ..model.findings import Finding
from ..model.ranges import ranges_text
from ..model.ranking import Ranking
from ..model.result import MapStyle, Result
from ..model.series import Series
from ..model.terms import TERMS
from ..plots.figures import comparison_figure
from ..plots.series import series_figures
from ..report import comparison_report, ranking_report, series_report, words
from ..report.document import plain
from ..scores import THRESHOLD
from . import pictures
from .methods import methods
from .scene import Scene, ranked_scene

PAGE_FILE = "report.html"

# The address is the one that its makers' py3Dmol uses. The version is also in package.json, and a test holds
# the hash to that package's file.
LIBRARY_ADDRESS = "https://cdn.jsdelivr.net/npm/3dmol@2.5.5/build/3Dmol-min.js"
LIBRARY_INTEGRITY = "sha384-OsczYbldvrHgslr9fFp/i4GiLSeuw9l+QIlv99ITw8soOwXcoGeflFMLg+CU/X1d"
LARGEST_LIBRARY = 20_000_000  # bytes; it has 0.5 MB, and 5 MB unminified
_LIBRARY_WORDS = ("$3Dmol", "createViewer", "WebGL")

MOST_ROWS = 200  # of a list; the saved table has all
MOST_COMPARISONS, MOST_PAIRS = 4, 4000  # of a series; the first is shown whatever its size
MOST_MODELS = 30  # of a ranking, that can be seen in 3D
_SCRIPTS = ("scene.js", "view.js", "plots.js", "page.js")  # each after those that it imports
_REPORT_TABLES = ("Scores", "Each chain by itself", "Other copies")  # the others have sections of their own


@dataclass(frozen=True)
class Item:
    """One row of a list: its sentence, what a click on it shows, and the row of the result itself."""

    text: str
    target: int | None
    source: Any = None
    color: int | None = None


@dataclass(frozen=True)
class Listing:
    """The first rows of a list of `count`, which `file` has in full."""

    items: list[Item]
    count: int
    file: str


def page_html(
    result: Result,
    series: Series | None = None,
    map_style: MapStyle | None = None,
    c_maximum: float | None = None,
    library: str | None = None,
) -> str:
    """The page of a result, or of a `series` with the comparison of one member first. `library` is embedded."""
    series = result if isinstance(result, Series) else series
    style, scenes, comparisons = map_style or MapStyle(), [], []
    for each in _compared(result, series):
        progress.step("Making the web page")
        scene = Scene(each, series)
        comparisons.append(_comparison(each, scene, style, c_maximum))
        scenes.append(scene.to_dict())
    if isinstance(result, Ranking):
        scenes = [data for entry in result.entries[:MOST_MODELS] if (data := ranked_scene(entry, result.target))]
        template, content = "ranking.html", {"report": ranking_report(result)}
    elif series:
        template, content = "series.html", _series(series)
    else:
        template, content = "comparison.html", {}
    script = "\n".join(re.sub(r"(?m)^import [^;]*;\n", "", _source(name)) for name in _SCRIPTS)
    colors = {"ghost": palette.GHOST, "muted": palette.MUTED, "unpaired": palette.UNPAIRED, "mark": palette.MARK}
    return render(
        template,
        **content,
        comparisons=comparisons,
        data={"scenes": scenes, "colors": colors | {"first": palette.HIGHLIGHTS[0], "second": palette.HIGHLIGHTS[1]}},
        methods=methods(series or result),
        signed=style.signed,
        style=_source("page.css"),
        script=script,
        library=library,
        address=LIBRARY_ADDRESS,
        integrity=LIBRARY_INTEGRITY,
        allowed_scripts=f"{_allowed(script)} {_allowed(library) if library else LIBRARY_ADDRESS}",
    )


def read_library(path: PathLike) -> str:
    """A local 3Dmol.js, as text that can stand within a script element."""
    path, cure = Path(path).expanduser(), f"give a copy of {LIBRARY_ADDRESS}"
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(LARGEST_LIBRARY + 1)
    except OSError as error:
        raise MeloError(f"Cannot read {path} to embed it ({error.strerror}); {cure}.") from None
    if len(text) > LARGEST_LIBRARY or text.lstrip().startswith("<") or not all(map(text.__contains__, _LIBRARY_WORDS)):
        raise MeloError(f"{path} is not 3Dmol.js; {cure}.")
    return re.sub(r"(?i)<(?=/script|!--)", r"\\x3C", text)


def render(template: str, **values: Any) -> str:
    """Fill one of the templates. All values are escaped."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(css=palette.css, score=words.score, plain=plain, unbroken=_unbroken)
    environment.globals.update(TERMS=TERMS, THRESHOLD=THRESHOLD, version=__version__, words=words)
    environment.globals.update(cluster_color=palette.cluster_color)
    return environment


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _unbroken(text: str) -> Markup:
    """A line never ends within a range of residues, or between a number and its unit."""
    parts = re.split(r"(\d+e?-\d+|\d Å|-ln P)", text)
    return Markup().join(Markup('<span class="whole">{}</span>').format(p) if k % 2 else p for k, p in enumerate(parts))


def _allowed(script: str) -> str:
    """How a content security policy names an inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _compared(result: Result, series: Series | None) -> list[Comparison]:
    found = [result] if isinstance(result, Comparison) else []
    for each in series.comparisons if series else ():
        if not found or (len(found) < MOST_COMPARISONS and sum(one.pairs for one in (*found, each)) <= MOST_PAIRS):
            found.append(each)
    return found


def _series(series: Series) -> dict[str, Any]:
    figures = {stem: pictures.figure_address(figure) for stem, figure in series_figures(series).items()}
    return {"series": series, "report": series_report(series), "figures": figures}


def _comparison(result: Comparison, scene: Scene, style: MapStyle, c_maximum: float | None) -> dict[str, Any]:
    colors = dict(zip((each.name for each in result.segments), palette.segment_colors(result.segments), strict=True))

    def listing(name: str, items: Sequence[Item]) -> Listing:
        return Listing(
            list(items), len(getattr(result, name)), "result.json" if name == "local_changes" else f"{name}.csv"
        )

    def chemistry(name: str) -> Listing:
        rows: Sequence[ChemistryRow] = getattr(result, name)[:MOST_ROWS]
        return listing(name, [Item(row.text, scene.add_row(row), row) for row in rows])

    def finding(each: Finding) -> Item:
        ligands = result.ligands if each.kind == "ligand" else ()
        ligand = next((one for one in ligands if one.is_finding and one.indices == tuple(each.indices)), None)
        target = scene.add_row(ligand) if ligand else scene.add_pairs(each.indices, each.text)
        return Item(
            each.text, target, each, colors.get(each.segment or "", palette.CHANGE[-1] if each.is_change else None)
        )

    segments = []
    for each in result.segments[:MOST_ROWS]:
        text = TERMS["Core"] if each.kind == "core" else f"{each.name} {words.motion(each)}."
        residues = ranges_text(result, each.indices, ", ")
        segments.append(Item(residues, scene.add_pairs(each.indices, text), each, colors[each.name]))
    local = []
    for stretch in result.local_changes[:MOST_ROWS]:
        text = f"{ranges_text(result, stretch.indices, ', ')}: {stretch.text}, cᵢ up to {stretch.peak_c:.2f}."
        local.append(Item(text, scene.add_pairs(stretch.indices, text)))
    sites = {site.residue: site for site in result.mutation_sites}
    mutations = [
        Item(site.text, scene.add_row(site))
        if (site := sites.get(each.residue))
        else Item(f"{each.text} at {each.residue}.", scene.add_pairs([each.index], each.text))
        for each in result.mutations[:MOST_ROWS]
    ]
    sequence, overview = pictures.sequence_plots(result, c_maximum)
    return {
        "result": result,
        "findings": listing("findings", [*map(finding, result.findings[:MOST_ROWS])]),
        "segments": listing("segments", segments),
        "local_changes": listing("local_changes", local),
        "mutations": listing("mutations", mutations),
        **{name: chemistry(name) for name in ("ligands", "contacts", "side_chains", "interfaces")},
        "tables": [table for table in comparison_report(result).tables if table.title in _REPORT_TABLES],
        "motion": pictures.figure_address(comparison_figure(result, "motion")),
        "maps": pictures.map_plots(result, style),
        "displacement": pictures.displacement_plots(result),
        "sequence": sequence,
        "overview": overview,
    }

"""report.html: one file with a result's words, plots and 3D view, which needs no server and sends nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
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
from ..model.comparison import Comparison
from ..model.ranges import printed
from ..model.result import FITTED_SCALES, Result, Scales
from ..model.terms import TERMS
from ..report import words
from ..report.document import plain
from ..scores import THRESHOLD
from .downloads import Download
from .pictures import figure_address
from .scene import Scene
from .sections import sections

PAGE_FILE = "report.html"

# The address is the one that its makers' py3Dmol uses. The version is also in package.json, and a test holds
# the hash to that package's file.
LIBRARY_ADDRESS = "https://cdn.jsdelivr.net/npm/3dmol@2.5.5/build/3Dmol-min.js"
LIBRARY_INTEGRITY = "sha384-OsczYbldvrHgslr9fFp/i4GiLSeuw9l+QIlv99ITw8soOwXcoGeflFMLg+CU/X1d"
LARGEST_LIBRARY = 20_000_000  # bytes; it has 0.5 MB, and 5 MB unminified
_LIBRARY_WORDS = ("$3Dmol", "createViewer", "WebGL")

MOST_COMPARISONS, MOST_PAIRS = 4, 4000  # on one page; the first is shown whatever its size
_SCRIPTS = ("scene.js", "view.js", "plots.js", "elements.js", "reading.js", "page.js")
COLORS = {
    "ghost": palette.GHOST,
    "muted": palette.MUTED,
    "unpaired": palette.UNPAIRED,
    "mark": palette.MARK,
    "first": palette.HIGHLIGHTS[0],
    "second": palette.HIGHLIGHTS[1],
    "ligands": palette.LIGANDS,
}


def page_html(
    result: Result,
    scales: Scales = FITTED_SCALES,
    library: str | None = None,
    first: Sequence[Comparison] = (),
    downloads: Sequence[Download] = (),
) -> str:
    """The page of a result. `library` is embedded, and `first` are shown before the result's own comparisons."""
    page = result.page()
    comparisons, scenes = [], []
    for comparison in _as_many_as_fit([*first, *page.comparisons]):
        progress.step("Making the web page")
        scene = Scene(comparison, page.tracks_for(comparison))
        comparisons.append((page.sections or sections)(comparison, scene, scales))
        scenes.append(scene.to_dict())
    figures = result.figures(scales)
    return render(
        page.template,
        result=result,
        report=result.report(),
        figures={stem: figure_address(figures[stem]()) for stem in page.figures},
        comparisons=comparisons,
        data={
            "scenes": [*scenes, *page.scenes],
            "first": len(scenes) if page.scenes and not first else 0,
            "colors": COLORS,
        },
        downloads=downloads,
        # The tables are those of the result's own pair, or of the first that was given.
        offered={each.name for each in downloads if each.data and (result.pair or first)},
        methods=result.methods(),
        signed=scales.map_style.signed,
        **program_text(script_of(_SCRIPTS), library),
        **page.values,
    )


def script_of(names: Sequence[str]) -> str:
    """These modules as one, each after those that it imports."""
    return "\n".join(re.sub(r"(?m)^import [^;]*;\n", "", _source(name)) for name in names)


def program_text(script: str, library: str | None, further_sources: str = "") -> dict[str, Any]:
    """What a template needs to style itself, and to run its scripts and no others."""
    allowed = [_allowed(script), _allowed(library) if library else LIBRARY_ADDRESS, further_sources]
    loading = {"library": library, "address": LIBRARY_ADDRESS, "integrity": LIBRARY_INTEGRITY}
    return loading | {
        "style": _source("page.css"),
        "script": script,
        "allowed_scripts": " ".join(filter(None, allowed)),
    }


def read_library(path: PathLike) -> str:
    """A local 3Dmol.js, as text that can stand within a script element."""
    path, advice = Path(path).expanduser(), f"give a copy of {LIBRARY_ADDRESS}"
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(LARGEST_LIBRARY + 1)
    except OSError as error:
        raise MeloError(f"Cannot read {path} to embed it ({error.strerror}); {advice}.") from None
    is_web_page = text.lstrip().startswith("<")
    if len(text) > LARGEST_LIBRARY or is_web_page or not all(word in text for word in _LIBRARY_WORDS):
        raise MeloError(f"{path} is not 3Dmol.js; {advice}.")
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
    environment.filters.update(css=palette.css, score=words.score, plain=plain, printed=printed, unbroken=_unbroken)
    environment.globals.update(TERMS=TERMS, THRESHOLD=THRESHOLD, version=__version__, words=words)
    environment.globals.update(cluster_color=palette.cluster_color)
    return environment


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _unbroken(text: str) -> Markup:
    """A line never ends within a range of residues, or between a number and its unit."""
    parts = re.split(r"(\d+e?-\d+|\d Å|-ln P)", text)
    span = Markup('<span class="whole">{}</span>')
    # re.split puts what matched at the odd places.
    return Markup().join(span.format(part) if index % 2 else part for index, part in enumerate(parts))


def _allowed(script: str) -> str:
    """How a content security policy names an inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _as_many_as_fit(comparisons: Sequence[Comparison]) -> list[Comparison]:
    shown = list(comparisons[:1])
    for each in comparisons[1:]:
        if len(shown) < MOST_COMPARISONS and each.pairs + sum(other.pairs for other in shown) <= MOST_PAIRS:
            shown.append(each)
    return shown

"""melo matrix: all against all, with clusters and figures."""

from __future__ import annotations

import csv
import math
import os
import warnings
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.errors import MeloError
from ..base.writing import check_file, new_file
from .batch import add_batch_options, score, settings_from, summarise
from .common import Commands, add_command, count, options_from, path, progress_bar

if TYPE_CHECKING:
    from ..batch.sources import Reader, Source
    from ..model.matrix import Grouping

PAIRS, CLUSTERS = "pairs.csv", "clusters.csv"
COLUMNS = ("structure", "cluster", "representative", "mean_melo_within", "file", "model")
CHECK = "check"  # a digest of the whole table, by which a later run knows that nobody has edited it
LISTED_CLUSTERS, LISTED_MEMBERS = 10, 6


def register(commands: Commands) -> None:
    summary = "Compare all against all, cluster and plot. The same command resumes a stopped run."
    parser = add_command(commands, "matrix", summary, _run)
    parser.add_argument("files", metavar="FILE", type=path, nargs="+", help="Files or folders; each model counts")
    parser.add_argument("--out", metavar="DIR", type=path, required=True, help="The folder for tables and figures")
    parser.add_argument("--clusters", metavar="N", type=count, help="The number of clusters (default: from the data)")
    add_batch_options(parser)


def _run(arguments: Namespace) -> int:
    from ..analysis.matrix import arrange, find_clusters
    from ..batch.sources import Inputs, Reader
    from ..batch.table import sole_writer
    from ..plots.matrix import FIGURES
    from ..store.matrix import all_pairs, read_scores

    folder, table, reader, structures = arguments.out, arguments.out / PAIRS, Reader(), Inputs()
    sources = _sources(arguments.files, arguments.clusters, reader)
    inputs = {source.path for source in sources.values()}
    _check_folder(folder, arguments, inputs)
    pairs = all_pairs([structures.of(name, source) for name, source in sources.items()])
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / CLUSTERS):
        tally = score(pairs, table, arguments)
        if tally.failed == tally.total:
            return summarise(tally, table)
        scores, listed = read_scores(table, len(sources)), list(sources.values())
        with progress_bar():
            found = find_clusters(lambda k: reader.read(listed[k]), scores, options_from(arguments), arguments.clusters)
        grouping = arrange(list(sources), scores, found)
        with ExitStack() as files:  # none is put in place until all are whole
            _write_clusters(files.enter_context(new_file(folder / CLUSTERS, inputs)), grouping, sources)
            _write_figures(lambda name: files.enter_context(new_file(folder / name, inputs)), grouping)
            _check_unedited(folder / CLUSTERS)  # again, since the run may have taken hours
    status = summarise(tally, table)
    _print_clusters(grouping)
    print(f"{CLUSTERS} and the figures ({', '.join(FIGURES)}) are in {folder}.")
    return status


def _sources(paths: list[Path], clusters: int | None, reader: Reader) -> dict[str, Source]:
    from ..batch.sources import find_sources

    for each in paths:
        each.stat()  # a mistyped name is better told now than as a failed pair with every other structure
    sources = find_sources(paths, reader)
    if len(sources) < 2:
        raise MeloError("A matrix needs at least two structures; give more files, or one with several models.")
    if clusters and clusters > len(sources):
        raise MeloError(f"{len(sources)} structures cannot form {clusters} clusters; ask for fewer.")
    return sources


def _check_folder(folder: Path, arguments: Namespace, inputs: set[Path]) -> None:
    """Figures with our names are ours to replace only where our table lies beside them."""
    from ..batch.table import as_begun, has_header
    from ..plots.matrix import FIGURES
    from ..plots.style import FORMATS

    figures = [f"{stem}.{suffix}" for stem in FIGURES for suffix in FORMATS]
    for name in (PAIRS, CLUSTERS, *figures):
        check_file(folder / name, inputs)
    _check_unedited(folder / CLUSTERS)
    if not has_header(folder / PAIRS, as_begun(folder / PAIRS, settings_from(arguments))):
        for name in figures:
            if os.path.lexists(folder / name):
                raise MeloError(f"{folder / name} would be overwritten; move it away, or choose another --out.")


def _checked(rows: list[list[str]]) -> list[list[str]]:
    from ..batch.sources import digest

    check = "h" + digest(*map(repr, rows))  # the letter keeps it from reading as a number
    return [[*COLUMNS, CHECK], *([*row, check] for row in rows)]


def _check_unedited(table: Path) -> None:
    if not os.path.lexists(table):
        return
    try:
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            rows = list(csv.reader(stream))
    except csv.Error:
        rows = []
    if len(rows) < 2 or rows != _checked([row[:-1] for row in rows[1:]]):
        raise MeloError(
            f"{table} is not as this release of MELO wrote it, and would be overwritten; "
            "move it away, or choose another --out. Scored pairs are kept."
        )


def _write_clusters(table: Path, grouping: Grouping, sources: dict[str, Source]) -> None:
    from ..report.spreadsheet import cell
    from ..structure.trajectory import printable

    representatives, means = set(grouping.representatives()), grouping.mean_within().tolist()
    cells: dict[str, tuple[object, ...]] = {
        name: (grouping.cluster[row], int(row in representatives), None if math.isnan(mean) else mean)
        for row, (name, mean) in enumerate(zip(grouping.names, means, strict=True))
    }
    cells |= {name: (None, None, None) for name in sources if name not in cells}
    rows = ([name, *values, printable(str(sources[name].path)), sources[name].model] for name, values in cells.items())
    with table.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(_checked([list(map(cell, row)) for row in rows]))


def _write_figures(draft_of: Callable[[str], Path], grouping: Grouping) -> None:
    from ..plots.matrix import FIGURES
    from ..plots.style import FORMATS, write_figure

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names in scripts that the font lacks
        for stem, draw in FIGURES.items():
            figure = draw(grouping)
            for suffix in FORMATS:
                write_figure(figure, draft_of(f"{stem}.{suffix}"))


def _print_clusters(grouping: Grouping) -> None:
    for cluster in range(1, min(grouping.count, LISTED_CLUSTERS) + 1):
        names = [grouping.names[row] for row in grouping.members(cluster)]
        more = f" and {len(names) - LISTED_MEMBERS:,} more" if len(names) > LISTED_MEMBERS else ""
        print(f"Cluster {cluster}: {', '.join(names[:LISTED_MEMBERS])}{more}")
    if grouping.count > LISTED_CLUSTERS:
        print(f"and {grouping.count - LISTED_CLUSTERS:,} more clusters")
    if wrapped := grouping.scores.wrap_artefacts():
        print(
            f"Note: in {wrapped:,} of the pairs the score reaches the threshold only through angles that wrap at "
            "±180° (see vss_unwrapped). The clusters do not depend on it."
        )
    if without := grouping.scores.without_vss():
        print(f"Note: in {without:,} of the pairs a backbone is missing, so the MELO-score is SPS alone.")

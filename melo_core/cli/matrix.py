"""melo matrix: all against all, with clusters and figures."""

import math
import os
import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

from ..batch.columns import Settings
from ..batch.grouping import Grouping, Scores, all_pairs, group, read_scores
from ..batch.locks import sole_writer
from ..batch.pairs import Sides
from ..batch.sources import Reader, Source, find_sources, printable
from ..batch.table import has_header
from ..errors import MeloError
from ..plots.matrix import quadrant_plot, score_map, violin_plots
from ..plots.style import FORMATS, save_figure
from ..report.spreadsheet import write_rows
from . import bulk

PAIRS, CLUSTERS = "pairs.csv", "clusters.csv"
FIGURES = {"score_map": score_map, "quadrants": quadrant_plot, "violins": violin_plots}
LISTED_CLUSTERS, LISTED_MEMBERS = 10, 6


def run(arguments: Namespace) -> int:
    folder, table = arguments.out, arguments.out / PAIRS
    _check_folder(folder, bulk.settings_from(arguments))
    sources = _sources(arguments.files, arguments.clusters)
    sides = Sides()
    pairs = all_pairs([sides.of(name, source) for name, source in sources.items()])
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / CLUSTERS):
        tally = bulk.score(pairs, table, arguments)
        if tally.failed == tally.total:
            return bulk.summarise(tally, table)
        grouping = group(list(sources), read_scores(table, len(sources)), arguments.clusters)
        _write_clusters(folder / CLUSTERS, grouping, sources)
        _write_figures(folder, grouping)
    status = bulk.summarise(tally, table)
    _print_clusters(grouping)
    _print_caveats(grouping.scores)
    print(f"{CLUSTERS} and the figures ({', '.join(FIGURES)}) are in {folder}.")
    return status


def _sources(paths: list[Path], clusters: int | None) -> dict[str, Source]:
    for path in paths:
        path.stat()  # a mistyped name is better told now than as a failed pair with every other structure
    sources = find_sources(paths, Reader())
    if len(sources) < 2:
        raise MeloError("A matrix needs at least two structures; give more files, or one with several models.")
    if clusters and clusters > len(sources):
        raise MeloError(f"{len(sources)} structures cannot form {clusters} clusters; ask for fewer.")
    return sources


def _check_folder(folder: Path, settings: Settings) -> None:
    """Files with our names are ours to replace only where our table lies beside them."""
    if folder.exists() and not folder.is_dir():
        raise MeloError(f"{folder} is a file; give --out a folder.")
    if has_header(folder / PAIRS, settings):
        return
    for name in (CLUSTERS, *(f"{stem}.{suffix}" for stem in FIGURES for suffix in FORMATS)):
        if os.path.lexists(folder / name):
            raise MeloError(f"{folder / name} would be overwritten; move it away, or choose another --out.")


def _write_clusters(path: Path, grouping: Grouping, sources: dict[str, Source]) -> None:
    representatives, means = set(grouping.representatives()), grouping.mean_within().tolist()
    cells: dict[str, tuple[object, ...]] = {
        name: (grouping.cluster[row], int(row in representatives), None if math.isnan(mean) else mean)
        for row, (name, mean) in enumerate(zip(grouping.names, means, strict=True))
    }
    cells |= {name: (None, None, None) for name in sources if name not in cells}
    rows = ([name, *values, printable(str(sources[name].path)), sources[name].model] for name, values in cells.items())
    write_rows(path, [["structure", "cluster", "representative", "mean_melo_within", "file", "model"], *rows])


def _write_figures(folder: Path, grouping: Grouping) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names in scripts that the font lacks
        for stem, draw in FIGURES.items():
            save_figure(draw(grouping), folder / stem)


def _print_clusters(grouping: Grouping) -> None:
    for cluster in range(1, min(grouping.count, LISTED_CLUSTERS) + 1):
        names = [grouping.names[row] for row in grouping.members(cluster)]
        more = f" and {len(names) - LISTED_MEMBERS:,} more" if len(names) > LISTED_MEMBERS else ""
        print(f"Cluster {cluster}: {', '.join(names[:LISTED_MEMBERS])}{more}")
    if grouping.count > LISTED_CLUSTERS:
        print(f"and {grouping.count - LISTED_CLUSTERS:,} more clusters")


def _print_caveats(scores: Scores) -> None:
    if wrapped := scores.wrap_artefacts():
        print(
            f"Note: in {wrapped:,} of the pairs the score reaches the threshold only through angles that wrap at "
            "±180° (see vss_unwrapped). That can split a cluster; --clusters sets their number."
        )
    if without := np.triu(np.isnan(scores.vss) & ~np.isnan(scores.melo)).sum():
        print(f"Note: in {without:,} of the pairs a backbone is missing, so the MELO-score is SPS alone.")

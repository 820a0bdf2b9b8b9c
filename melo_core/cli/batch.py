"""melo batch, and what melo matrix and melo scan share with it: options, interruption and the summary."""

from __future__ import annotations

import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .common import Commands, add_command, add_scoring_options, count, options_from, path, tell

if TYPE_CHECKING:
    from ..batch.rows import Settings
    from ..batch.sources import Input
    from ..batch.table import Tally
    from ..batch.workers import Workers

EXTRA_COLUMNS = {
    "findings": "Whether the structure changed, and the headline that says how",
    "classic": "RMSD, TM-score and lDDT",
    "mammoth": "Matched residues, PSI, Z, P and -ln P",
    "segments": "The number of moving parts, and the largest motion",
}


def register(commands: Commands) -> None:
    parser = add_command(commands, "batch", "Score a list of pairs. The same command resumes a stopped run.", _batch)
    parser.add_argument(
        "pairs", metavar="PAIRS.csv", type=path, help="Columns protein1, protein2 and, if wanted, chain1, chain2"
    )
    parser.add_argument("--structures", metavar="DIR", type=path, required=True, help="The folder of the files")
    parser.add_argument("--out", metavar="RESULTS.csv", type=path, required=True, help="The table to write")
    add_batch_options(parser)


def _batch(arguments: Namespace) -> int:
    from ..base.writing import check_file
    from ..batch.folder import StructureFolder
    from ..batch.pair_list import read_pair_list

    check_file(arguments.out, [arguments.pairs])
    pairs = StructureFolder(arguments.structures, tell).inputs(read_pair_list(arguments.pairs))
    return summarise(score(pairs, arguments.out, arguments), arguments.out)


def add_batch_options(parser: ArgumentParser) -> None:
    """How pairs are scored, which columns the table has, and where the work runs."""
    add_scoring_options(parser, "align", "context", "repair")
    columns = parser.add_argument_group("extra columns, which take longer")
    for name, text in EXTRA_COLUMNS.items():
        columns.add_argument(f"--{name}", action="store_true", help=text)
    add_worker_options(parser)


def add_worker_options(parser: ArgumentParser) -> None:
    where = parser.add_argument_group("where to run").add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=count, help="Local processes (default: one per core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler, as in tcp://HOST:8786")


def settings_from(arguments: Namespace) -> Settings:
    from ..batch.rows import EXTRAS, Settings

    return Settings(options_from(arguments), tuple(name for name in EXTRAS if getattr(arguments, name)))


def score(pairs: Iterable[tuple[Input, Input]], table: Path, arguments: Namespace) -> Tally:
    """Give the table one row for each pair, as the options of `add_batch_options` ask."""
    from ..batch.cluster import ClusterWorkers
    from ..batch.job import run_job
    from ..batch.workers import LocalWorkers

    def start_workers() -> Workers:
        return ClusterWorkers(arguments.scheduler, tell) if arguments.scheduler else LocalWorkers(arguments.jobs)

    with resumable():
        return run_job(pairs, settings_from(arguments), table, start_workers, tell)


@contextmanager
def resumable() -> Iterator[None]:
    """Clean up after a queueing system's SIGTERM as after Ctrl-C, and say how to go on."""
    from ..base.workers import signal_handler

    try:
        with signal_handler(signal.SIGTERM, signal.default_int_handler):
            yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished rows are kept; the same command resumes.") from None


def summarise(tally: Tally, table: Path) -> int:
    """Say what the table now holds, and return the exit status."""
    from ..report.words import counted

    earlier = f" ({tally.resumed:,} from an earlier run)" if tally.resumed else ""
    pairs = counted(tally.total, "pair")
    print(f"{pairs} in {table}{earlier}: {tally.done - tally.failed:,} scored, {tally.failed:,} failed.", flush=True)
    for failure in tally.first_failures:
        tell(f"  {failure}")
    if more := tally.failed - len(tally.first_failures):
        tell(f"  and {more:,} more; see the error column.")
    return 1 if tally.failed else 0

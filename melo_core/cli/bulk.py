"""What melo batch and melo matrix share: their options, their interruption and their summary."""

import signal
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ..batch.cluster import ClusterWorkers
from ..batch.columns import EXTRAS, Settings
from ..batch.job import run_job
from ..batch.local import LocalWorkers
from ..batch.pairs import Side
from ..batch.signals import handled
from ..batch.table import Tally
from ..batch.workers import Workers
from ..options import Options
from ..report.words import counted
from . import console


def settings_from(arguments: Namespace) -> Settings:
    options = Options.parse(arguments.align, arguments.context, repair=arguments.repair)
    return Settings(options, tuple(name for name in EXTRAS if getattr(arguments, name)))


def score(pairs: Iterable[tuple[Side, Side]], table: Path, arguments: Namespace) -> Tally:
    def start_workers() -> Workers:
        if arguments.scheduler:
            return ClusterWorkers(arguments.scheduler, console.tell)
        return LocalWorkers(arguments.jobs)

    try:
        # Clean up after a queueing system's SIGTERM as after Ctrl-C.
        with handled(signal.SIGTERM, signal.default_int_handler):
            return run_job(pairs, settings_from(arguments), table, start_workers)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished rows are kept; the same command resumes.") from None


def summarise(tally: Tally, table: Path) -> int:
    """Say what the table now holds, and return the exit status."""
    earlier = f" ({tally.resumed:,} from an earlier run)" if tally.resumed else ""
    pairs = counted(tally.total, "pair")
    print(f"{pairs} in {table}{earlier}: {tally.done - tally.failed:,} scored, {tally.failed:,} failed.", flush=True)
    for failure in tally.first_failures:
        console.tell(f"  {failure}")
    if more := tally.failed - len(tally.first_failures):
        console.tell(f"  and {more:,} more; see the error column.")
    return 1 if tally.failed else 0

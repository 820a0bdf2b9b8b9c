"""One run: resume the table, hand the pairs that it lacks to workers, and append rows as they finish."""

import os
import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..base.errors import MeloError
from ..base.writing import check_file
from .cache import scratch_beside
from .dispatch import run_all
from .pending import PendingPairs
from .rows import Settings
from .scoring import Scoring
from .sources import Input
from .table import TableChanged, Tally, appending, as_begun, has_header, resume, sole_writer
from .tasks import Item, Work
from .workers import Workers

MOST_TAKEOVERS = 5  # of a table that another program keeps changing

# From a kind of work, its items and their count, to their results in groups as they finish.
Engine = Callable[[Work, Iterable[Item], int], Generator[list[Any], None, None]]


@contextmanager
def engine_for(table: Path, rows: int, start_workers: Callable[[], Workers]) -> Iterator[Engine]:
    """As the sole writer of a table of about so many rows. The workers start when there is first something to do."""
    table.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(table), scratch_beside(table, rows) as scratch, ExitStack() as running:
        workers = cache(lambda: running.enter_context(closing(start_workers())))

        def engine(work: Work, items: Iterable[Item], count: int) -> Generator[list[Any], None, None]:
            try:
                yield from run_all(work, items, count, scratch, workers()) if count else ()
            except GeneratorExit:  # their tasks would end within the next job
                running.close()
                workers.cache_clear()
                raise

        yield engine


def run_job(
    pairs: Iterable[tuple[Input, Input]],
    settings: Settings,
    out: Path,
    start_workers: Callable[[], Workers],
    warn: Callable[[str], None],
) -> Tally:
    """Give the table at `out` one row for each pair."""
    settings = as_begun(out, settings)
    has_header(out, settings)  # refuse at once, not after a long list has been read
    check_file(out)
    table = Path(os.path.realpath(out))  # two names for one table must share its lock
    with pending_pairs(pairs) as pending, engine_for(table, pending.total, start_workers) as engine:
        return fill_table(table, pending, settings, engine, warn)


@contextmanager
def pending_pairs(pairs: Iterable[tuple[Input, Input]]) -> Iterator[PendingPairs]:
    try:
        with closing(PendingPairs(pairs)) as pending:
            yield pending
    except sqlite3.OperationalError as error:
        raise MeloError(f"Cannot keep the list of pairs in the temporary folder ({error}); make room there.") from None


def fill_table(
    table: Path,
    pending: PendingPairs,
    settings: Settings,
    engine: Engine,
    warn: Callable[[str], None],
    *,
    drops_others: bool = False,
) -> Tally:
    """With `drops_others`, rows of other input or of another release go, where they would otherwise be refused."""
    earlier = pending.total
    for _ in range(MOST_TAKEOVERS):
        tally = resume(table, settings, pending, drops_others)
        earlier = tally.resumed = min(earlier, tally.done)  # a later turn also finds the rows of this run
        if tally.done == tally.total:
            return tally
        groups = engine(Scoring(settings), pending, tally.total - tally.done)
        try:
            # disable=None shows the bar on terminals only, and keeps logs clean.
            bar = tqdm(total=tally.total, initial=tally.done, unit="pair", disable=None)
            with closing(groups), appending(table) as append, bar:
                for rows in groups:
                    append(rows)
                    for row in rows:
                        tally.count(row.failure)
                    bar.update(len(rows))
            return tally
        except TableChanged:
            warn(f"Another program has changed {table}; going on from the rows that it now has.")
    raise MeloError(f"Another program keeps changing {table}; close it, and the same command resumes.")

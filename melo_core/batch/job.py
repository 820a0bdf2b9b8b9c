"""One run: resume the table, hand the pairs that it lacks to workers, and append rows as they finish."""

import os
import sqlite3
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..base.errors import MeloError
from ..base.writing import check_file
from .cache import Scratch, scratch_beside
from .pending import PendingPairs
from .rows import ResultRow, Settings
from .scoring import Task
from .sources import Input, Pair
from .table import TableChanged, Tally, appending, has_header, resume, sole_writer
from .workers import Workers

MOST_PAIRS_PER_TASK = 256  # enough that sending a task costs little beside scoring it
MOST_DEATHS = 2  # of workers that had a pair, the last of which had no other
MOST_TAKEOVERS = 5  # of a table that another program keeps changing

_DEADLY = "Workers died on this pair, perhaps for lack of memory. The next run tries it again."


def run_job(
    pairs: Iterable[tuple[Input, Input]],
    settings: Settings,
    out: Path,
    start_workers: Callable[[], Workers],
    warn: Callable[[str], None],
) -> Tally:
    """Give the table at `out` one row for each pair."""
    has_header(out, settings)  # refuse at once, not after a long list has been read
    check_file(out)
    table = Path(os.path.realpath(out))  # two names for one table must share its lock
    try:
        with closing(PendingPairs(pairs)) as pending:
            table.parent.mkdir(parents=True, exist_ok=True)
            with sole_writer(table), scratch_beside(table, pending.total) as scratch:
                earlier = pending.total
                for _ in range(MOST_TAKEOVERS):
                    tally = resume(table, settings, pending)
                    earlier = min(earlier, tally.done)  # a later turn also finds the rows of this run
                    tally.resumed = earlier
                    if tally.done == tally.total:
                        return tally
                    try:
                        with closing(start_workers()) as workers:
                            rows = _score_all(iter(pending), tally.total - tally.done, settings, scratch, workers)
                            _append(table, rows, tally)
                        return tally
                    except TableChanged:
                        warn(f"Another program has changed {out}; going on from the rows that it now has.")
    except sqlite3.OperationalError as error:
        raise MeloError(f"Cannot keep the list of pairs in the temporary folder ({error}); make room there.") from None
    raise MeloError(f"Another program keeps changing {out}; close it, and the same command resumes.")


def _append(table: Path, groups: Iterable[list[ResultRow]], tally: Tally) -> None:
    # disable=None shows the bar on terminals only, and keeps logs clean.
    with appending(table) as append, tqdm(total=tally.total, initial=tally.done, unit="pair", disable=None) as bar:
        for rows in groups:
            append(rows)
            for row in rows:
                tally.count(row.failure)
            bar.update(len(rows))


class _Backlog:
    """The pairs that no worker has now."""

    def __init__(self, pairs: Iterator[Pair]) -> None:
        self._fresh = pairs
        self._returned: deque[Pair] = deque()
        self._suspects: deque[Pair] = deque()  # a worker died while it had them
        self._deaths: Counter[int] = Counter()  # by the pair's number

    def take(self, count: int) -> list[Pair]:
        if self._suspects:  # alone, so that the next death shows which pair is to blame
            return [self._suspects.popleft()]
        taken = [self._returned.popleft() for _ in range(min(count, len(self._returned)))]
        taken.extend(islice(self._fresh, count - len(taken)))
        return taken

    def put_back(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            if pair.number in self._deaths:
                self._suspects.append(pair)
            else:
                self._returned.append(pair)

    def count_death(self, task: Task) -> list[ResultRow]:
        """The row of the task's pair, if it is now clear that this pair kills workers."""
        self._deaths.update(pair.number for pair in task.pairs)
        if len(task.pairs) == 1 and self._deaths[task.pairs[0].number] >= MOST_DEATHS:
            return [task.settings.row(task.pairs[0], {}, _DEADLY, retry=True)]
        return []


def _score_all(
    pairs: Iterator[Pair], count: int, settings: Settings, scratch: Scratch, workers: Workers
) -> Iterator[list[ResultRow]]:
    """Exactly one row for each of the `count` pairs, in groups as they finish."""
    backlog, under_way = _Backlog(pairs), 0
    while count:
        capacity = workers.capacity()
        size = min(MOST_PAIRS_PER_TASK, count // (2 * capacity) + 1)  # smaller towards the end, so none idles
        while under_way < capacity and (chosen := backlog.take(size)):
            workers.submit(Task(settings, scratch, chosen))
            under_way += 1
        if finished := workers.collect():
            task, rows = finished
            if rows is None:
                rows = backlog.count_death(task)
            backlog.put_back(task.pairs[len(rows) :])
            under_way -= 1
            count -= len(rows)
            yield rows

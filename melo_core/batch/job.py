"""One run: resume the table, hand the pairs that it lacks to workers, and append rows as they finish."""

import glob
import os
import shutil
import sqlite3
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..base.errors import MeloError
from ..base.writing import check_file
from .scoring import Scratch, Task
from .sources import Pair, Side
from .table import Row, Settings, TableChanged, Tally, appending, has_header, resume, sole_writer
from .workers import Workers

TILE = 32  # sides; pairs among two such blocks run together, while their structures are in memory
SQLITE_CACHE_KIB = 512
MOST_PAIRS_PER_TASK = 256
MOST_DEATHS = 2  # of workers that had a pair, the last of which had no other
MOST_TAKEOVERS = 5  # of a table that another program keeps changing

MOST_SCRATCH_BYTES = 16 * 2**30
ROW_BYTES = 1024  # a row with every column has about 450
SPARE_BYTES = 256 * 2**20  # for figures, and for workers that store at the same moment

_DEADLY = "Workers died on this pair, perhaps for lack of memory. The next run tries it again."


def run_job(
    pairs: Iterable[tuple[Side, Side]],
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
                    tally = resume(table, settings, pending.mark_done, pending.total)
                    tally.resumed = earlier = min(earlier, tally.done)
                    with suppress(TableChanged):
                        if missing := tally.total - tally.done:
                            with closing(start_workers()) as workers:
                                _append(table, _score_all(iter(pending), missing, settings, scratch, workers), tally)
                        return tally
                    warn(f"Another program has changed {out}; going on from the rows that it now has.")
                    pending.mark_none_done()
    except sqlite3.OperationalError as error:
        raise MeloError(f"Cannot keep the list of pairs in the temporary folder ({error}); make room there.") from None
    raise MeloError(f"Another program keeps changing {out}; close it, and the same command resumes.")


class PendingPairs:
    """Which pairs a job has, and which are done. They are on disk, so that memory is flat in their number."""

    def __init__(self, pairs: Iterable[tuple[Side, Side]]) -> None:
        self._sides: list[Side] = []
        self._places: dict[str, int] = {}
        self._database = sqlite3.connect("")  # a temporary file that SQLite removes, also after a kill
        try:
            self._database.executescript(
                f"PRAGMA cache_size = -{SQLITE_CACHE_KIB}; PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
                "CREATE TABLE pairs (number INTEGER PRIMARY KEY, a INTEGER, b INTEGER, inputs TEXT, done INTEGER);"
            )
            rows = (
                (number, self._place(a), self._place(b), Pair(number, a, b).fingerprint)
                for number, (a, b) in enumerate(pairs, start=1)
            )
            self.total = self._database.executemany("INSERT INTO pairs VALUES (?, ?, ?, ?, 0)", rows).rowcount
        except BaseException:
            self.close()
            raise

    def mark_done(self, fingerprint: str, number: int) -> int | None:
        """Mark a pair with this fingerprint as done, and return its number: `number`, unless the list has shifted."""
        run, mark = self._database.execute, "UPDATE pairs SET done = 1 WHERE number = ? AND inputs = ? AND done = 0"
        if run(mark, (number, fingerprint)).rowcount:
            return number
        run("CREATE INDEX IF NOT EXISTS by_inputs ON pairs (inputs, done)")
        found = run("SELECT number FROM pairs WHERE inputs = ? AND done = 0 LIMIT 1", (fingerprint,)).fetchone()
        return found and self.mark_done(fingerprint, found[0])

    def mark_none_done(self) -> None:
        self._database.execute("UPDATE pairs SET done = 0")

    def __iter__(self) -> Iterator[Pair]:
        order = f"min(a, b) / {TILE}, max(a, b) / {TILE}, number"
        for number, a, b in self._database.execute(f"SELECT number, a, b FROM pairs WHERE done = 0 ORDER BY {order}"):
            yield Pair(number, self._sides[a], self._sides[b])

    def close(self) -> None:
        self._database.close()

    def _place(self, side: Side) -> int:
        if side.fingerprint not in self._places:
            self._places[side.fingerprint] = len(self._sides)
            self._sides.append(side)
        return self._places[side.fingerprint]


@contextmanager
def scratch_beside(table: Path, rows: int) -> Iterator[Scratch]:
    """A folder that may take half of the room that a table of `rows` leaves.

    Call it as the table's sole writer, since it clears away what killed runs have left.
    """
    prefix = f".{table.name}.melo-scratch-"
    for leftover in table.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    # Workers unpickle from it, so it is new and only its owner can write to it. On Windows, mkdtemp would try for
    # hours in a folder that is closed to us.
    folder = table.with_name(prefix + uuid.uuid4().hex[:8])
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    try:
        free = shutil.disk_usage(folder).free
        allowed = min((free - ROW_BYTES * rows - SPARE_BYTES) // 2, MOST_SCRATCH_BYTES)
        yield Scratch(folder, reserve=free - allowed)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _append(table: Path, groups: Iterable[list[Row]], tally: Tally) -> None:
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
        self._suspects: deque[Pair] = deque()
        self._deaths: Counter[int] = Counter()
        self._returned: deque[Pair] = deque()

    def take(self, count: int) -> list[Pair]:
        if self._suspects:  # alone, so that the next death shows which pair is to blame
            return [self._suspects.popleft()]
        again = [self._returned.popleft() for _ in range(min(count, len(self._returned)))]
        return again + list(islice(self._fresh, count - len(again)))

    def settle(self, task: Task, rows: list[Row] | None) -> list[Row]:
        """The rows of a task that has ended. Its other pairs are taken back."""
        if rows is None:
            self._deaths.update(pair.number for pair in task.pairs)
            if len(task.pairs) == 1 and self._deaths[task.pairs[0].number] >= MOST_DEATHS:
                return [task.settings.row(task.pairs[0], {}, _DEADLY, retry=True)]
        for pair in task.pairs[len(rows or []) :]:
            (self._suspects if pair.number in self._deaths else self._returned).append(pair)
        return rows or []


def _score_all(
    pairs: Iterator[Pair], count: int, settings: Settings, scratch: Scratch, workers: Workers
) -> Iterator[list[Row]]:
    """Exactly one row for each of the `count` pairs, in groups as they finish."""
    backlog, under_way = _Backlog(pairs), 0
    while count:
        capacity = workers.capacity()
        size = min(MOST_PAIRS_PER_TASK, count // (2 * capacity) + 1)  # smaller towards the end, so none idles
        while under_way < capacity and (chosen := backlog.take(size)):
            workers.submit(Task(settings, scratch, chosen))
            under_way += 1
        if finished := workers.collect():
            rows = backlog.settle(*finished)
            under_way -= 1
            count -= len(rows)
            yield rows

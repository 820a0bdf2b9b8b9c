"""Hands pairs to workers, a few tasks at a time, and deals with workers that die."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from .columns import Row, Settings
from .pairs import Pair
from .scoring import Task
from .scratch import Scratch
from .workers import Workers

MOST_PAIRS_PER_TASK = 256
MOST_DEATHS = 2  # of workers that had only this pair
_DEADLY = "Workers died on this pair, perhaps for lack of memory. The next run tries it again."


class Backlog:
    """The pairs that no worker has now."""

    def __init__(self, pairs: Iterator[Pair]) -> None:
        self._fresh = pairs
        self.returned: deque[Pair] = deque()
        self.suspects: deque[Pair] = deque()

    def take(self, count: int) -> list[Pair]:
        if self.suspects:  # alone, so that the next death shows which pair is to blame
            return [self.suspects.popleft()]
        again = [self.returned.popleft() for _ in range(min(count, len(self.returned)))]
        return again + list(islice(self._fresh, count - len(again)))


def score_all(
    pairs: Iterator[Pair], count: int, settings: Settings, scratch: Scratch, workers: Workers
) -> Iterator[list[Row]]:
    """Exactly one row for each of the `count` pairs, in groups as they finish."""
    backlog, under_way = Backlog(pairs), 0
    deaths: Counter[int] = Counter()
    while count:
        capacity = workers.capacity()
        size = min(MOST_PAIRS_PER_TASK, count // (2 * capacity) + 1)  # smaller towards the end, so none idles
        while under_way < capacity and (chosen := backlog.take(size)):
            workers.submit(Task(settings, scratch, chosen))
            under_way += 1
        for task, rows in workers.collect():
            under_way -= 1
            if rows is None:
                rows = _after_death(task, backlog, deaths)
            else:
                backlog.returned.extend(task.pairs[len(rows) :])
            count -= len(rows)
            yield rows


def _after_death(task: Task, backlog: Backlog, deaths: Counter[int]) -> list[Row]:
    first = task.pairs[0]
    if len(task.pairs) == 1:
        deaths[first.number] += 1
        if deaths[first.number] >= MOST_DEATHS:
            return [task.settings.row(first, {}, _DEADLY, retry=True)]
    backlog.suspects.extend(task.pairs)
    return []

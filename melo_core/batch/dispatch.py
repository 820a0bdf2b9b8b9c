"""Hands the items of a job to workers, and finds those on which they die."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from .cache import Scratch
from .tasks import Item, Task, Work
from .workers import Workers

MOST_DEATHS = 2  # of workers that had an item, the last of which had no other


class _Backlog:
    """The items that no worker has now."""

    def __init__(self, items: Iterator[Item]) -> None:
        self._fresh = items
        self._returned: deque[Item] = deque()
        self._suspects: deque[Item] = deque()  # a worker died while it had them
        self._deaths: Counter[int] = Counter()  # by the item's number

    def take(self, count: int) -> list[Item]:
        if self._suspects:  # alone, so that the next death shows which item is to blame
            return [self._suspects.popleft()]
        taken = [self._returned.popleft() for _ in range(min(count, len(self._returned)))]
        taken.extend(islice(self._fresh, count - len(taken)))
        return taken

    def put_back(self, items: Iterable[Item]) -> None:
        for item in items:
            if item.number in self._deaths:
                self._suspects.append(item)
            else:
                self._returned.append(item)

    def count_death(self, task: Task) -> list[Any]:
        """The result of the task's item, if it is now clear that this item kills workers."""
        self._deaths.update(item.number for item in task.items)
        if len(task.items) == 1 and self._deaths[task.items[0].number] >= MOST_DEATHS:
            return [task.work.after_deaths(task.items[0])]
        return []


def run_all(work: Work, items: Iterable[Item], count: int, scratch: Scratch, workers: Workers) -> Iterator[list[Any]]:
    """Exactly one result for each of the `count` items, in groups as they finish."""
    backlog, under_way = _Backlog(iter(items)), 0
    while count:
        capacity = workers.capacity()
        size = min(work.most_per_task, count // (2 * capacity) + 1)  # smaller towards the end, so none idles
        while under_way < capacity and (chosen := backlog.take(size)):
            workers.submit(Task(work, scratch, chosen))
            under_way += 1
        if finished := workers.collect():
            task, results = finished
            if results is None:
                results = backlog.count_death(task)
            backlog.put_back(task.items[len(results) :])
            under_way -= 1
            count -= len(results)
            yield results

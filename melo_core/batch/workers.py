"""What a job needs from its workers, wherever they run."""

from typing import Protocol

from .columns import Row
from .scoring import Task

Finished = tuple[Task, list[Row] | None]  # None if the worker died on it


class Workers(Protocol):
    def capacity(self) -> int:
        """How many tasks may be under way at once."""

    def submit(self, task: Task) -> None: ...

    def collect(self) -> list[Finished]:
        """Wait a while for tasks to end."""

    def close(self) -> None: ...

"""Long work, split so that the panel can run the slow part off the GUI thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Job(Generic[Outcome]):
    """`work` changes nothing in the viewer; `present` shows its outcome, on the viewer's thread."""

    work: Callable[[], Outcome]
    present: Callable[[Outcome], None]

    def run(self) -> Outcome:
        """Both steps at once, as a typed command needs."""
        outcome = self.work()
        self.present(outcome)
        return outcome

"""Long work, split so that the panel can run the slow part off the GUI thread."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Outcome = TypeVar("Outcome")

# Set by whoever runs work on another thread: calls a function on the viewer's thread, and waits for it.
relay: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar("relay", default=lambda function: function())


def on_viewer_thread(function: Callable[[], Outcome]) -> Outcome:
    """The only way for a job's work to read from the viewer."""
    return relay.get()(function)


@dataclass(frozen=True)
class Job(Generic[Outcome]):
    """`work` changes nothing in the viewer; `present` shows its outcome, on the viewer's thread."""

    work: Callable[[], Outcome]
    present: Callable[[Outcome], Any]  # returns what the command returns, or a further job

    def run(self) -> Any:
        """All steps at once, as a typed command needs."""
        outcome = self.present(self.work())
        return outcome.run() if isinstance(outcome, Job) else outcome

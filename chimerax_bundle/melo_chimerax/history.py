"""Gathers everything that one command changes into one step of ChimeraX's undo."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from chimerax.core.undo import UndoAction

# Notes how something is now, and returns the function that makes it so again.
Capture = Callable[[], Callable[[], None]]


class Step(UndoAction):
    """Undo and redo are the same: exchange the present state with the one that is held."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._held: dict[Hashable, tuple[Capture, Callable[[], None], Any]] = {}

    def keep(self, subject: Hashable, capture: Capture, structure: Any) -> None:
        if subject not in self._held:
            self._held[subject] = (capture, capture(), structure)

    def undo(self) -> None:
        held, self._held = self._held, {}
        alive = {subject: entry for subject, entry in held.items() if entry[2] is None or not entry[2].deleted}
        for subject, (capture, _, structure) in alive.items():
            self.keep(subject, capture, structure)
        for _, bring_back, _ in reversed(alive.values()):
            bring_back()

    redo = undo


class History:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._step: Step | None = None

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Steps within a step join it. If the command fails, its changes so far are taken back."""
        if self._step is not None:
            yield
            return
        step = self._step = Step(name)
        try:
            yield
        except BaseException:
            self._step = None
            step.undo()
            raise
        self._step = None
        self._session.undo.register(step)

    def keep(self, capture: Capture, structure: Any = None) -> None:
        """Call before changing what `capture` notes. It is dropped once `structure` is closed."""
        if self._step is not None:
            self._step.keep(capture, capture, structure)

    def keep_property(self, owner: Any, name: str, structure: Any = None) -> None:
        def capture() -> Callable[[], None]:
            value = getattr(owner, name)
            return lambda: setattr(owner, name, value)

        if self._step is not None:
            self._step.keep((id(owner), name), capture, structure)

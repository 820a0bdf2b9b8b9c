"""Lets long work tell a front end how far it is, and lets the front end stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Cancelled(Exception):
    """Raised by a listener to stop the work."""


def step(text: str, done: float | None = None) -> None:
    """Announce a step, and the fraction of the whole job that is done where that is known."""
    if listener := _listener.get():
        listener(text, done)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """Send the steps of this thread to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)

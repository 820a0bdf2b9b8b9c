"""A property that is computed at first use."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

Value = TypeVar("Value")


class _Lazy(Generic[Value]):
    """Like `functools.cached_property`, whose lock in Python 3.11 makes the GUI wait for a worker thread."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


if TYPE_CHECKING:  # type checkers let only this stand in for an attribute
    lazy = cached_property
else:
    lazy = _Lazy

"""The one exception that front ends show to users."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Outcome = TypeVar("Outcome")


class MeloError(Exception):
    """A user's mistake. The message is one line that names the cause and what to do."""

    @classmethod
    def raised_by(cls, command: Callable[Parameters, Outcome]) -> Callable[Parameters, Outcome]:
        """Decorate a command so that it raises this subclass, which its host shows without a traceback."""

        @functools.wraps(command)
        def wrapped(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Outcome:
            try:
                return command(*args, **kwargs)
            except MeloError as error:
                raise cls(*error.args) from None

        return wrapped

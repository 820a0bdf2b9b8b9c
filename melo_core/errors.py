"""The one exception that front ends show to users."""


class MeloError(Exception):
    """A user's mistake. The message is one line that names the cause and the cure."""

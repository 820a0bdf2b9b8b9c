"""MELO for PyMOL. Importing this package registers the commands; the science loads at their first use."""

from .commands import (
    mammoth,
    melo,
    melo_color,
    melo_frame,
    melo_highlight,
    melo_panel,
    melo_reset,
    melo_save,
    melo_states,
)
from .register import add_menu_entry, register

__all__ = [
    "mammoth",
    "melo",
    "melo_color",
    "melo_frame",
    "melo_highlight",
    "melo_panel",
    "melo_reset",
    "melo_save",
    "melo_states",
]


def __init_plugin__(app: object = None) -> None:
    """Called by PyMOL's Plugin Manager."""
    add_menu_entry()


register()

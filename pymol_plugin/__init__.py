"""MELO for PyMOL. Importing this package registers the commands; the science loads at their first use."""

from .register import FUNCTIONS, add_menu_entry, register
from .register import results as results

__all__ = [
    "mammoth",
    "melo",
    "melo_color",
    "melo_contrast",
    "melo_demo",
    "melo_figure",
    "melo_frame",
    "melo_highlight",
    "melo_lookup",
    "melo_measure",
    "melo_morph",
    "melo_panel",
    "melo_reset",
    "melo_save",
    "melo_show",
    "melo_site",
    "melo_states",
]
globals().update(FUNCTIONS)


def __init_plugin__(app: object = None) -> None:
    """Called by PyMOL's Plugin Manager."""
    add_menu_entry()


register()

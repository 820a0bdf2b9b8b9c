"""Finds what belongs to a PyMOL instance, without loading the science before it is needed."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .instance import Instance

SESSION_KEY = "melo"


def main_window() -> Any:
    """PyMOL's Qt window, or None when headless. Asking PyMOL itself would import Qt."""
    return getattr(sys.modules.get("pmg_qt.pymol_qt_gui"), "window", None)


def existing_host(cmd: Any) -> "Instance | None":
    # getattr on a pymol2 instance would fall through to the main one.
    return vars(cmd._pymol).get("_melo_instance")


def host_for(cmd: Any) -> "Instance":
    from .instance import Instance

    cmd._pymol._melo_instance = host = existing_host(cmd) or Instance(cmd)
    return host

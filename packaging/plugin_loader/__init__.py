"""MELO: what changed between two protein structures, where, and by how much. Type "help melo"."""

from __future__ import annotations  # an old Python must get as far as the message about its age

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from pymol import CmdException, cmd

from . import requirements

OLDEST_PYTHON = (3, 10)
HERE = Path(__file__).parent
MANIFEST = json.loads((HERE / "manifest.json").read_text(encoding="utf-8"))


def _obstacle() -> str | None:
    if "melo_pymol" in sys.modules:  # a start-up file has loaded an installed MELO
        return None
    if sys.version_info < OLDEST_PYTHON:
        return f"MELO needs a PyMOL with Python 3.10 or later; this one has {sys.version.split()[0]}."
    if requirements.PRIVATE_PACKAGES.is_dir():
        sys.path.insert(0, str(requirements.PRIVATE_PACKAGES))  # first, because the system's copies are too old
    return requirements.obstacle(MANIFEST["requirements"])


def _add_stub_commands(message: str) -> None:
    """MELO's commands, which only say why it cannot run."""

    def refuse(*arguments: Any, **options: Any) -> None:
        raise CmdException(message)

    refuse.__doc__ = message
    for name in MANIFEST["commands"]:
        cmd.extend(name, refuse)
        setattr(cmd, name, refuse)


def _add_stub_menu_entry(message: str) -> None:
    window = getattr(sys.modules.get("pmg_qt.pymol_qt_gui"), "window", None)
    if window is None:
        return
    from pymol.Qt import QtWidgets

    menu, text = window.menudict.get("PluginQt", window.menudict["Plugin"]), MANIFEST["menu_text"]
    if all(action.text() != text for action in menu.actions()):  # reinstalling loads the plugin again
        menu.addAction(text, lambda: QtWidgets.QMessageBox.warning(window, "MELO", message))


def __init_plugin__(app: object = None) -> None:
    if OBSTACLE:
        _add_stub_menu_entry(OBSTACLE)
    else:
        import_module("melo_pymol").__init_plugin__(app)


OBSTACLE = _obstacle()
if OBSTACLE:
    print(f" {OBSTACLE}")
    _add_stub_commands(OBSTACLE)
else:
    # Last, so that an installed MELO is used whole and never mixed with this copy.
    sys.path.append(str(HERE / "lib"))
    import_module("melo_pymol")

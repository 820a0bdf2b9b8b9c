"""Commands and a menu entry that say why MELO cannot run."""

from __future__ import annotations

import sys
from typing import Any

from pymol import CmdException, cmd


def add_commands(names: list[str], message: str) -> None:
    def refuse(*arguments: Any, **options: Any) -> None:
        raise CmdException(message)

    refuse.__doc__ = message
    for name in names:
        cmd.extend(name, refuse)
        setattr(cmd, name, refuse)


def add_menu_entry(text: str, message: str) -> None:
    window = getattr(sys.modules.get("pmg_qt.pymol_qt_gui"), "window", None)
    if window is None:
        return
    from pymol.Qt import QtWidgets

    menu = window.menudict.get("PluginQt", window.menudict["Plugin"])
    if all(action.text() != text for action in menu.actions()):  # reinstalling loads the plugin again
        menu.addAction(text, lambda: QtWidgets.QMessageBox.warning(window, "MELO", message))

"""Tells PyMOL about the commands, their completions, the menu entry and saved sessions."""

from typing import Any

import pymol
from pymol import cmd

from melo_core.options import B_FACTORS, COLORINGS, FIRST_COLORINGS

from . import commands
from .host import SESSION_KEY, existing_host, host_for, main_window

MENU_TEXT = "MELO: compare structures"


def register() -> None:
    selection = cmd.auto_arg[0]["align"]
    colorings = [cmd.Shortcut(list(COLORINGS)), "colouring", ", "]
    segments = [_segment_names, "segment", ", "]
    completions = {
        commands.melo: [
            [*selection[:2], ", "],
            selection,
            [cmd.Shortcut(list(FIRST_COLORINGS)), "colouring", ", "],
        ],
        commands.melo_color: [colorings, segments],
        commands.melo_highlight: [segments, segments],
        commands.melo_save: [None, [cmd.Shortcut(list(B_FACTORS)), "B-factor", ""]],
        commands.melo_states: [[*selection[:2], ", "], selection],
        commands.melo_frame: [],
        commands.melo_reset: [],
        commands.melo_panel: [],
        commands.mammoth: [[*selection[:2], ", "], selection],
    }
    for command, arguments in completions.items():
        cmd.extend(command)
        setattr(cmd, command.__name__, command)
        for position, completion in enumerate(arguments):
            if completion:  # without one, PyMOL completes file names
                cmd.auto_arg[position][command.__name__] = completion
    pymol._session_save_tasks.append(save_melo_state)
    pymol._session_restore_tasks.append(restore_melo_state)
    add_menu_entry()


def add_menu_entry() -> None:
    window = main_window()
    if window is None:
        return
    menu = window.menudict.get("PluginQt", window.menudict["Plugin"])

    def add() -> None:
        if all(action.text() != MENU_TEXT for action in menu.actions()):
            menu.addAction(MENU_TEXT, lambda: commands.melo_panel())

    def add_now_and_after_rebuilds() -> None:
        add()
        menu.aboutToShow.connect(add)  # starting the plugin system empties the menu

    cmd._call_in_gui_thread(add_now_and_after_rebuilds)


def _segment_names() -> Any:
    host = existing_host(cmd)
    shown = host.controller.shown if host else None
    return cmd.Shortcut([segment.name for segment in shown.result.segments] if shown else [])


def save_melo_state(session: dict[str, Any], _self: Any = cmd) -> int:
    if (host := existing_host(_self)) and (record := host.snapshot()):
        session[SESSION_KEY] = record
    return 1


def restore_melo_state(session: dict[str, Any], _self: Any = cmd) -> int:
    if SESSION_KEY in session:
        host_for(_self).restore(session[SESSION_KEY])
    return 1

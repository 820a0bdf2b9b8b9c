"""Tells PyMOL about the commands, their completions, the menu entry and saved sessions. The science is not loaded."""

import inspect
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import TYPE_CHECKING, Any

import pymol
from pymol import CmdException, cmd, exporting

from melo_core import MeloError
from melo_core.session.commands import COMMANDS, REQUIRED, Action, Argument, Command

from .syntax import command_name, help_page, main_window

if TYPE_CHECKING:
    from .instance import Instance

MENU_TEXT = "MELO: compare structures"
SESSION_KEY = "melo"


class CommandError(CmdException, MeloError):
    """PyMOL prints it as one line, and scripts can catch it as either kind."""


def existing_instance(cmd: Any) -> "Instance | None":
    # getattr on a pymol2 instance would fall through to the main one.
    return vars(cmd._pymol).get("_melo_instance")


def instance_for(cmd: Any) -> "Instance":
    from .instance import Instance

    cmd._pymol._melo_instance = instance = existing_instance(cmd) or Instance(cmd)
    add_menu_entry()
    return instance


def results(*, _self: Any = cmd) -> dict[str, Any]:
    """Each result of the session, by name."""
    return instance.controller.results() if (instance := existing_instance(_self)) else {}


def _function(command: Command) -> Callable[..., Any]:
    def function(*arguments: Any, _self: Any = cmd, **options: Any) -> Any:
        try:
            return instance_for(_self).run(Action(command.name, arguments, options))
        except MeloError as error:
            raise CommandError(*error.args) from None

    # PyMOL's parser, and `melo ?`, take the arguments' names from the code of the wrapped function.
    names = (*(each.name for each in command.arguments), "_self")
    code = (lambda: None).__code__.replace(
        co_varnames=names, co_nlocals=len(names), co_argcount=len(names) - 1, co_kwonlyargcount=1
    )
    optional = [each for each in command.arguments if command.alone or each.default is not REQUIRED]
    declared = FunctionType(code, {}, argdefs=tuple(None if a.default is REQUIRED else a.default for a in optional))
    declared.__kwdefaults__ = {"_self": cmd}
    vars(function)["__wrapped__"] = declared
    function.__name__ = function.__qualname__ = command_name(command)
    function.__doc__ = help_page(command)
    return function


FUNCTIONS = {command_name(command): _function(command) for command in COMMANDS.values()}


def register() -> None:
    for command in COMMANDS.values():
        name = command_name(command)
        cmd.extend(name, FUNCTIONS[name])
        setattr(cmd, name, FUNCTIONS[name])
        for completions, argument in zip(cmd.auto_arg, command.arguments, strict=False):
            if words := _completion(argument):  # without one, PyMOL completes file names
                completions[name] = [words, argument.name, "" if argument is command.arguments[-1] else ", "]
    pymol._session_save_tasks.append(save_melo_state)
    pymol._session_restore_tasks.append(restore_melo_state)
    cmd.scene_recall_message = _following_scenes(cmd.scene_recall_message)
    cmd.png = cmd.keyword["png"][0] = exporting.savefunctions["png"] = _with_overlay(cmd.png)
    add_menu_entry()


def _with_overlay(png: Callable[..., Any]) -> Callable[..., Any]:
    """The key and the labels are no part of PyMOL's scene, so they are added to its picture afterwards."""

    @wraps(png)
    def png_with_overlay(filename: Any, *arguments: Any, _self: Any = cmd, **options: Any) -> Any:
        outcome = png(filename, *arguments, _self=_self, **options)
        if filename and (instance := existing_instance(_self)):
            instance.complete_picture(filename)
        return outcome

    vars(png_with_overlay)["__signature__"] = inspect.signature(png)  # `save` passes what this asks for
    return png_with_overlay


def _following_scenes(show_message: Callable[..., Any]) -> Callable[..., Any]:
    """PyMOL announces a recalled scene only by showing its message, even an empty one."""

    @wraps(show_message)
    def show_and_follow(message: Any, *, _self: Any = cmd) -> None:
        show_message(message, _self=_self)
        if instance := existing_instance(_self):
            instance.follow_scene()

    return show_and_follow


def _completion(argument: Argument) -> Any:
    def places() -> Any:
        from melo_core.model.names import easy_to_type

        instance = existing_instance(cmd)
        shown = instance.controller.session.shown if instance else None
        result = shown.comparison if shown else None
        own = [each.name for each in result.segments] + [each.name for each in result.bound_ligands] if result else []
        own += [easy_to_type(each.name) for each in result.regions] if result else []
        return cmd.Shortcut(list(dict.fromkeys([*own, *cmd.get_names("public_selections")])))

    if argument.choices:
        return cmd.Shortcut(list(argument.choices))
    by_kind = {"structure": cmd.auto_arg[0]["align"][0], "residues": places}
    return (by_kind | {"result": lambda: cmd.Shortcut(list(results()))}).get(argument.kind)


def add_menu_entry() -> None:
    window = main_window()
    if window is None:
        return
    menu = window.menudict.get("PluginQt", window.menudict["Plugin"])

    def add() -> None:
        if all(action.text() != MENU_TEXT for action in menu.actions()):
            menu.addAction(MENU_TEXT, lambda: FUNCTIONS["melo_panel"]())

    def add_now_and_after_rebuilds() -> None:
        add()
        if not menu.property("melo"):
            menu.setProperty("melo", True)
            menu.aboutToShow.connect(add)  # starting the plugin system empties the menu

    cmd._call_in_gui_thread(add_now_and_after_rebuilds)


def save_melo_state(session: dict[str, Any], _self: Any = cmd) -> int:
    if (instance := existing_instance(_self)) and (record := instance.snapshot()) is not None:
        session[SESSION_KEY] = record
    return 1


def restore_melo_state(session: dict[str, Any], _self: Any = cmd) -> int:
    if SESSION_KEY in session:
        instance_for(_self).restore(session[SESSION_KEY])
    return 1

"""The command that a user would type for an action in the panel."""

from typing import Any

from chimerax.core.commands import FileNameArg, StringArg

from melo_core.view.viewer import Action


def command_text(action: Action) -> str:
    words = ["melo"] if action.command == "compare" else ["melo", action.command]
    if action.command in ("compare", "states"):
        words.append(" to ".join(action.arguments))  # atom specifiers, which quotes would break
    else:
        words += map((FileNameArg if action.command == "save" else StringArg).unparse, action.arguments)
    return " ".join(words + [f"{keyword} {_value(value)}" for keyword, value in action.options.items()])


def _value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else StringArg.unparse(str(value))

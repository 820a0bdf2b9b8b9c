"""The declared commands in PyMOL's spelling: their names, their help pages, and the line that a user would type."""

import re
import sys
import textwrap
from typing import Any

from melo_core.session.commands import COMMANDS, REQUIRED, Action, Argument, Command

HELP_WIDTH = 78  # characters


def main_window() -> Any:
    """PyMOL's Qt window, or None when headless. Asking PyMOL itself would import Qt."""
    return getattr(sys.modules.get("pmg_qt.pymol_qt_gui"), "window", None)


def command_name(command: Command) -> str:
    return command.words.replace(" ", "_")


def command_text(action: Action) -> str:
    command = COMMANDS[action.command]
    kinds = {each.name: each.kind for each in command.arguments}
    words = [_typed(value, kind) for value, kind in zip(action.arguments, kinds.values(), strict=False)]
    words += [f"{name}={_typed(value, kinds[name])}" for name, value in action.options.items()]
    return f"{command_name(command)} {', '.join(words)}".rstrip()


def unquoted(text: str) -> str:
    return re.sub(r"""^(["'])((?:(?!\1).)*)\1$""", r"\2", text.strip())


def _typed(value: Any, kind: str) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if kind == "structure" or not (kind in ("file", "folder") or re.search(r"[,;=]", text)):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'


def help_page(command: Command) -> str:
    """In the form of PyMOL's own."""
    name = command_name(command)
    required = [each.name for each in command.arguments if each.default is REQUIRED]
    optional = [each.name for each in command.arguments if each.default is not REQUIRED]
    usage = f"{name} {', '.join(required)}{''.join(f' [, {each}' for each in optional)} {']' * len(optional)}"
    others = (command_name(each) for each in COMMANDS.values() if each is not command)
    sections = {
        "DESCRIPTION": [_wrapped(f'"{name}" {command.summary}. {command.description}')],
        "USAGE": [_wrapped(usage.replace(f"{name}  [,", f"{name} ["))],
        "ARGUMENTS": [_argument_help(each) for each in command.arguments],
        "EXAMPLE": ["\n".join(f"    {command_text(each)}" for each in command.examples)],
        "SEE ALSO": [_wrapped(", ".join(others))],
    }
    return "\n" + "\n\n".join(part for title, blocks in sections.items() for part in (title, *blocks)) + "\n"


def _argument_help(argument: Argument) -> str:
    first, *choices = argument.help.split("\n")
    values = "0/1" if argument.kind == "flag" else "" if choices else "|".join(argument.choices)
    has_default = argument.default not in (REQUIRED, None, "")
    default = f" {{default: {_typed(argument.default, argument.kind)}}}" if has_default else ""
    meaning = f"{values}: {first}" if values else first
    line = f"{argument.name} = {meaning}{default}"
    return "\n".join([_wrapped(line), *(_wrapped(each, 8) for each in choices)])


def _wrapped(text: str, indent: int = 4) -> str:
    return textwrap.fill(text, HELP_WIDTH, initial_indent=" " * indent, subsequent_indent=" " * indent)

"""Commands as a ChimeraX user types them. The help pages are built from this too, so it imports no ChimeraX.

ChimeraX's own quoting lets a quotation mark before a semicolon end the command, so it is not used.
"""

import re
from typing import Any

from melo_core.session.commands import COMMANDS, REQUIRED, Action, Argument

_NEEDS_QUOTES = re.compile(r"""[\s;"'\\]|^$""")


def keyword_of(argument: Argument) -> str:
    """The name that ChimeraX's parser knows. "#1 #2" is a single specifier, so "to" must stand between the two."""
    return "to" if argument.place == "to" else argument.name


def typed_keyword(argument: Argument) -> str:
    """chainMap for chain_map."""
    return re.sub(r"_(\w)", lambda found: found[1].upper(), keyword_of(argument))


def command_text(action: Action) -> str:
    """The command for an action."""
    command = COMMANDS[action.command]
    given = dict(zip((each.name for each in command.arguments), action.arguments, strict=False)) | dict(action.options)
    keywords = [typed_keyword(each).lower() for each in command.arguments]
    words, is_in_place = [command.words], True
    for argument in sorted(command.arguments, key=lambda each: ("positional", "to", "keyword").index(each.place)):
        if (value := given.get(argument.name)) is None or value == "":
            is_in_place = False
            continue
        # ChimeraX would take a result named "v" for the keyword "view".
        is_like_keyword = argument.default is not REQUIRED and any(each.startswith(str(value)) for each in keywords)
        is_in_place = is_in_place and argument.place == "positional" and not is_like_keyword
        words += [*([] if is_in_place else [typed_keyword(argument)]), _value(argument, value)]
    return " ".join(words)


def quoted_path(text: str) -> str:
    """A path knows no escapes, so it gets the kind of quotation mark that cannot end it early."""
    return f"'{text}'" if re.search(r'"(\s|;|$)', text) else f'"{text}"'


def _value(argument: Argument, value: Any) -> str:
    text = str(argument.parse(value)).lower() if argument.kind == "flag" else str(value)
    if argument.kind == "structure" or not _NEEDS_QUOTES.search(text):  # quotes would break a specifier
        return text
    if argument.kind in ("file", "folder"):
        return quoted_path(text)
    escaped = text.replace("\\", r"\x5c").replace('"', r"\x22")
    return f'"{escaped}"'

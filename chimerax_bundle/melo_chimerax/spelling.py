"""The command that a user would type for an action in the panel.

ChimeraX's own quoting lets a quotation mark before a semicolon end the command, so it is not used.
"""

import re
from typing import Any

from melo_core.session.viewer import Action

_NEEDS_QUOTES = re.compile(r"""[\s;"'\\]|^$""")


def command_text(action: Action) -> str:
    words = ["melo"] if action.command == "compare" else ["melo", action.command]
    if action.command in ("compare", "states"):
        words.append(" to ".join(action.arguments))  # atom specifiers, which quotes would break
    else:
        words += map(_path if action.command == "save" else _value, action.arguments)
    return " ".join(words + [f"{keyword} {_value(value)}" for keyword, value in action.options.items()])


def _value(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    escaped = text.replace("\\", r"\x5c").replace('"', r"\x22")
    return f'"{escaped}"' if _NEEDS_QUOTES.search(text) else text


def _path(path: str) -> str:
    """A path has no escapes, so it gets the kind of quotation mark that cannot end it early."""
    quote = "'" if re.search(r'"(\s|;|$)', path) else '"'
    return f"{quote}{path}{quote}" if _NEEDS_QUOTES.search(path) else path

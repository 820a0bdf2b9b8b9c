"""Results go to standard output, and everything else to standard error."""

import codecs
import io
import json
import os
import sys
from typing import Any

_SPELLED_OUT = {"Å": "A", "α": "-alpha", "°": " deg", "±": "+/-", "–": "-", "→": "->"}
_ERROR_HANDLER = "melo_spell_out"


def tolerate_any_encoding() -> None:
    """Spell out what the console cannot show, such as the α of Cα on Windows."""
    codecs.register_error(_ERROR_HANDLER, _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    letter = error.object[error.start]
    return _SPELLED_OUT.get(letter, letter.encode("ascii", "backslashreplace").decode()), error.start + 1


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, allow_nan=False))


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def discard_output() -> None:
    """After the reader has gone, keep Python's last flush from failing again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

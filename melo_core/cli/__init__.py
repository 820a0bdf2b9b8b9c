"""The `melo` command: runs one sub-command, and turns each way it can fail into one line and an exit status."""

import codecs
import glob
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence

from .. import __version__
from ..base.errors import MeloError
from . import batch, compare, contrast, install_pymol, matrix, scan, states
from .common import path, tell

# Each has `register(commands)`. Help lists their commands in this order.
MODULES = (compare, states, contrast, scan, batch, matrix, install_pymol)

FAILED = 1
INTERRUPTED, CLOSED_PIPE = 130, 141  # what shells report for SIGINT and SIGPIPE

_SPELLED_OUT = {"Å": "A", "α": "-alpha", "°": " deg", "±": "+/-", "–": "-", "→": "->", "χ": "chi", "²": "^2"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    _tolerate_any_encoding()
    try:
        try:
            arguments = build_parser().parse_args(list(_expand_wildcards(sys.argv[1:] if argv is None else argv)))
            return arguments.run(arguments)
        finally:
            sys.stdout.flush()  # a closed pipe must show here, not while Python shuts down
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails again
        return CLOSED_PIPE
    except MeloError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        return _fail("Out of memory; compare fewer chains at a time.")
    except KeyboardInterrupt as interrupt:
        tell(f"melo: interrupted. {interrupt}".rstrip())
        return INTERRUPTED


def build_parser() -> ArgumentParser:
    """The parser of every command."""
    parser = ArgumentParser(
        prog="melo", description="What changed between two protein structures, where, and by how much."
    )
    parser.add_argument("--version", action="version", version=f"melo {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in MODULES:
        module.register(commands)
    return parser


def _expand_wildcards(words: Sequence[str]) -> Iterator[str]:
    """Do with * and ? what Unix shells do, and those of Windows leave to the program. Brackets are plain text."""
    for before, word in zip(["", *words], words, strict=False):
        matches = []
        is_output = len(before) > 2 and "--out".startswith(before)
        if ("*" in word or "?" in word) and not (is_output or word.startswith("-") or os.path.lexists(word)):
            matches = sorted(glob.glob(str(path(word)).replace("[", "[[]")))  # noqa: PTH207 - Path's needs a root
        yield from [os.path.join(os.curdir, name) if name[0] == "-" else name for name in matches] or [word]  # noqa: PTH118


def _tolerate_any_encoding() -> None:
    """Spell out what the console cannot show, such as the α of Cα on Windows."""
    codecs.register_error("melo_spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="melo_spell_out")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    letter = error.object[error.start]
    return _SPELLED_OUT.get(letter, letter.encode("ascii", "backslashreplace").decode()), error.start + 1


def _fail(message: str) -> int:
    tell("melo: " + " ".join(message.splitlines()))
    return FAILED

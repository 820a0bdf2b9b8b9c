"""Runs one command, and turns each way it can fail into one line and an exit status."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from ..errors import MeloError
from . import console
from .parser import build_parser

FAILED = 1
INTERRUPTED, CLOSED_PIPE = 130, 141  # what shells report for SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    console.tolerate_any_encoding()
    try:
        try:
            return _run(build_parser().parse_args(argv))
        finally:
            sys.stdout.flush()  # a closed pipe must show here, not while Python shuts down
    except BrokenPipeError:
        console.discard_output()
        return CLOSED_PIPE
    except MeloError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        return _fail("Out of memory; compare fewer chains at a time.")
    except KeyboardInterrupt as interrupt:
        console.tell(f"melo: interrupted. {interrupt}".rstrip())
        return INTERRUPTED


def _run(arguments: Namespace) -> int:
    # Each command's module is imported only now, so that --help and usage errors wait for no SciPy.
    module = import_module(f".{arguments.command.replace('-', '_')}", __package__)
    return module.run(arguments)


def _fail(message: str) -> int:
    console.tell("melo: " + " ".join(message.splitlines()))
    return FAILED

"""What the commands share: their options, and output. Results go to standard output, and all else to standard error.

This module and those of the commands import nothing heavy at the top, so that --help waits for no SciPy.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from ..base import progress
from ..base.options import SCORING_OPTIONS, Options
from ..session.commands import COMMANDS, REQUIRED, Argument, InShell

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def add_command(commands: Commands, name: str, summary: str, run: Callable[[Namespace], int]) -> ArgumentParser:
    """Register a command, whose `run` returns the exit status. Its options go on the parser that is returned."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def add_declared(parser: ArgumentParser, command: str, *names: str) -> None:
    """Offer the arguments that a command of the viewers declares for the shell: those that are named, or all."""
    for argument in COMMANDS[command].arguments:
        if argument.shell and (argument.name in names or not names):
            _add_argument(parser, argument, argument.shell)


def _add_argument(parser: ArgumentParser, argument: Argument, shell: InShell) -> None:
    text, flag = (shell.help or argument.help).replace("%", "%%"), "--" + argument.name.replace("_", "-")
    if argument.kind == "flag":
        parser.add_argument(flag, action="store_true", help=text)
        return
    types: dict[str, Callable[[str], Any]] = {
        "structure": path,
        "file": path,
        "folder": path,
        "integer": count,
        "choice": str.lower,
    }
    details: dict[str, Any] = {"type": types.get(argument.kind, str), "metavar": shell.metavar}
    if argument.default is REQUIRED:
        details["nargs"] = "+" if shell.is_repeated else None
        parser.add_argument(argument.name, help=text, **details)
        return
    if argument.default:
        text += f" (default: {argument.default})"
    parser.add_argument(flag, choices=argument.choices or None, default=argument.default or None, help=text, **details)


def add_scoring_options(parser: ArgumentParser, *names: str) -> None:
    """Offer these of `SCORING_OPTIONS`, or all of them."""
    add_declared(parser, "compare", *(names or SCORING_OPTIONS))


def options_from(arguments: Namespace) -> Options:
    """The scoring options that the command offers, checked; the others have their defaults."""
    return Options.parse(**{name: value for name, value in vars(arguments).items() if name in SCORING_OPTIONS})


def add_region(parser: ArgumentParser, owner: str) -> None:
    text = f'Your name for a part of {owner}, as in "lid=A:117-164". Findings use it, and it is measured'
    parser.add_argument("--region", metavar="NAME=RESIDUES", action="append", help=f"{text}. May be repeated")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON instead of the report")


def add_page_options(parser: ArgumentParser) -> None:
    """The options of the web page that --out saves."""
    add_declared(parser, "save", "embed_3dmol")
    run = parser.get_default("run")

    def run_checked(arguments: Namespace) -> int:
        if arguments.embed_3dmol and not arguments.out:
            parser.error("--embed-3dmol is for the page that --out saves; give --out too")
        return run(arguments)

    parser.set_defaults(run=run_checked)


def page_options(arguments: Namespace) -> dict[str, Any]:
    """Those options as keywords of `save_results`."""
    return {"embed_3dmol": arguments.embed_3dmol}


def count(text: str) -> int:
    """The type of an argument that is a whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def path(text: str) -> Path:
    """The type of an argument that names a file or folder."""
    if not text:  # Path("") is the current folder, which an unset shell variable must not stand for
        raise ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, allow_nan=False))


def tell(message: str) -> None:
    """Print what is no result."""
    print(message, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the steps of work that takes over a second, on a terminal only."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, delay=1, miniters=0) as bar:

        def advance(text: str, done: float | None) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(0 if done is None else done - bar.n)

        with progress.reported_to(advance):
            yield

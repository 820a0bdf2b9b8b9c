"""The commands that need no batch: melo compare, demo, morph and mammoth."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from ..base.options import parse_regions
from ..base.writing import check_file, check_folder
from .common import (
    Commands,
    add_command,
    add_declared,
    add_json,
    add_page_options,
    add_region,
    count,
    options_from,
    page_options,
    path,
    print_json,
    progress_bar,
    tell,
)

if TYPE_CHECKING:
    from ..api import Comparison


def register(commands: Commands) -> None:
    parser = add_command(commands, "compare", "Compare two structures.", _compare)
    _add_pair(parser)
    _add_output(parser)

    parser = add_command(commands, "demo", "Compare the built-in example: adenylate kinase, open and closed.", _demo)
    _add_output(parser)

    parser = add_command(commands, "morph", "Write the change from A to B as a series of all-atom models.", _morph)
    _add_pair(parser)
    parser.add_argument("--out", metavar="FILE", type=path, required=True, help="The .pdb or .cif file to write")
    add_declared(parser, "morph")

    parser = add_command(commands, "mammoth", "Rank models by their similarity to a target.", _mammoth)
    add_declared(parser, "mammoth")
    add_json(parser)


def _add_pair(parser: ArgumentParser) -> None:
    add_declared(parser, "compare")
    add_region(parser, "A")
    for side in "ab":
        name = side.upper()
        parser.add_argument(f"--chains-{side}", metavar="A,B", help=f"Chains of {name} (default: all)")
        parser.add_argument(
            f"--model-{side}",
            metavar="N",
            type=count,
            help=f"Model of {name} (default: the first, or all where they form one assembly)",
        )
        parser.add_argument(f"--assembly-{side}", metavar="N", help=f"Build this biological assembly of {name}")


def _add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="Print the full report, with every table")
    add_json(parser)
    parser.add_argument("--out", metavar="DIR", type=path, help="Save a web page, tables, figures and structures there")
    add_declared(parser, "save", "b_factor")
    add_page_options(parser)


def _comparison(arguments: Namespace) -> Comparison:
    from .. import compare, read

    options = options_from(arguments).to_dict()
    a = read(arguments.obj1, arguments.chains_a, arguments.model_a, arguments.assembly_a)
    b = read(arguments.obj2, arguments.chains_b, arguments.model_b, arguments.assembly_b)
    return compare(a, b, **options, regions=parse_regions(arguments.region), mates=arguments.mates)


def _compare(arguments: Namespace) -> int:
    if arguments.out:
        check_folder(arguments.out, [arguments.obj1, arguments.obj2])
    return _deliver(_comparison(arguments), arguments)


def _demo(arguments: Namespace) -> int:
    from .. import compare, read
    from ..examples import ADK_CLOSED, ADK_OPEN

    return _deliver(compare(read(ADK_OPEN), read(ADK_CLOSED)), arguments)


def _deliver(result: Comparison, arguments: Namespace) -> int:
    """Save first, so that a reader who leaves early, such as `head`, costs no file."""
    from ..report import as_text

    saved = []
    if arguments.out:
        from ..export import save_results  # imports matplotlib

        saved = save_results(result, arguments.out, arguments.b_factor, **page_options(arguments))
    if arguments.json:
        print_json(result.to_dict())
    else:
        print(as_text(result.report(full=arguments.full)), flush=True)
    if saved:
        page = next((f" Open {file} first." for file in saved if file.name == "report.html"), "")
        tell(f"Saved {len(saved)} files in {saved[0].parent}.{page}")
    return 0


def _morph(arguments: Namespace) -> int:
    _use_one_thread()
    from ..export.structures import model_format, write_morph

    out, inputs = arguments.out, [arguments.obj1, arguments.obj2]
    model_format(out)  # a wrong name is refused before the work
    check_file(out, inputs)
    with progress_bar():
        result = _comparison(arguments)
        headline = result.headline  # first, so that nothing fails once the file is replaced
        morph = result.morph(arguments.frames)
        out.parent.mkdir(parents=True, exist_ok=True)
        write_morph(morph, out, result.a.header, inputs)
    print(headline)
    tell(f"Saved {morph.frame_count} frames of {len(morph.atoms):,} atoms in {out}.")
    return 0


def _use_one_thread() -> None:
    """On import, NumPy and SciPy reserve 80 MB of address space for each core, and a morph gains nothing by it."""
    if "numpy" not in sys.modules:
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.setdefault(name, "1")


def _mammoth(arguments: Namespace) -> int:
    from .. import read
    from ..api import rank
    from ..batch.sources import Reader, find_sources
    from ..report import as_text

    target, reader = read(arguments.target), Reader()
    models = [(name, partial(reader.read, source)) for name, source in find_sources(arguments.models, reader).items()]
    with progress_bar():
        ranking = rank(target, models)
    if arguments.json:
        print_json(ranking.to_dict())
    else:
        print(as_text(ranking.report()), flush=True)
    if failed := sum(bool(entry.error) for entry in ranking.entries):
        tell(f"melo: {failed} of {len(models)} models could not be ranked.")
    return 1 if failed else 0

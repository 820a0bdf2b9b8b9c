"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from .. import __version__
from ..options import ALIGN_MODES, B_FACTORS, CONTEXTS


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="melo", description="What changed between two protein structures, where, and by how much."
    )
    parser.add_argument("--version", action="version", version=f"melo {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, add_options in (
        ("compare", "Compare two structures.", _compare),
        ("demo", "Compare the built-in example: adenylate kinase, open and closed.", _output),
        ("mammoth", "Rank models by their similarity to a target.", _mammoth),
        ("batch", "Score a list of pairs. The same command resumes a stopped run.", _batch),
        ("matrix", "Compare all against all, cluster and plot. The same command resumes a stopped run.", _matrix),
        ("install-pymol", "Make PyMOL load MELO at every start.", _install_pymol),
    ):
        add_options(commands.add_parser(name, help=summary, description=summary))
    return parser


def _compare(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", type=_path, help="a PDB or mmCIF file, gzipped or not")
    parser.add_argument("b", metavar="B", type=_path, help="the structure that A is compared with and moved onto")
    for side in "ab":
        parser.add_argument(f"--chains-{side}", metavar="A,B", help=f"chains of {side.upper()} (default: all)")
    parser.add_argument("--chain-map", metavar="A:C,B:D", help="chain pairs to score as one complex")
    for side in "ab":
        parser.add_argument(
            f"--model-{side}", metavar="N", type=_count, default=1, help=f"model of {side.upper()} (default: 1)"
        )
    _scoring(parser)
    _output(parser)


def _mammoth(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", type=_path, help="the reference structure")
    parser.add_argument("models", metavar="MODEL", type=_path, nargs="+", help="files, or folders of them")
    _json(parser)


def _batch(parser: ArgumentParser) -> None:
    parser.add_argument(
        "pairs", metavar="PAIRS.csv", type=_path, help="columns protein1, protein2 and, if wanted, chain1, chain2"
    )
    parser.add_argument("--structures", metavar="DIR", type=_path, required=True, help="the folder of the files")
    parser.add_argument("--out", metavar="RESULTS.csv", type=_path, required=True, help="the table to write")
    _bulk(parser)


def _matrix(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", type=_path, nargs="+", help="files or folders; each model is one structure"
    )
    parser.add_argument("--out", metavar="DIR", type=_path, required=True, help="the folder for tables and figures")
    parser.add_argument("--clusters", metavar="N", type=_count, help="the number of clusters (default: found)")
    _bulk(parser)


def _install_pymol(parser: ArgumentParser) -> None:
    parser.add_argument("--undo", action="store_true", help="take MELO out of PyMOL's start-up file again")


def _scoring(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--align",
        choices=ALIGN_MODES,
        default="auto",
        help="how residues pair; auto is by sequence above 30%% identity, else by structure",
    )
    parser.add_argument(
        "--context",
        choices=CONTEXTS,
        default="auto",
        help="whether other chains count for surface and bonds; auto only if both files hold the same ones",
    )
    parser.add_argument("--repair", action="store_true", help="rebuild incomplete side chains first (needs PDBFixer)")


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of the report")


def _output(parser: ArgumentParser) -> None:
    _json(parser)
    parser.add_argument("--out", metavar="DIR", type=_path, help="save tables, figures and structures there")
    parser.add_argument(
        "--b-factor", choices=B_FACTORS, default="sps", help="what saved structures hold as B-factor (default: sps)"
    )


def _bulk(parser: ArgumentParser) -> None:
    _scoring(parser)
    columns = parser.add_argument_group("extra columns")
    columns.add_argument("--classic", action="store_true", help="RMSD, TM-score and lDDT")
    columns.add_argument("--mammoth", action="store_true", help="matched residues, PSI, Z, P and -ln P")
    columns.add_argument("--segments", action="store_true", help="the number of moving parts, and the largest motion")
    where = parser.add_argument_group("where to run").add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=_count, help="local processes (default: one per core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, as in tcp://HOST:8786")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _path(text: str) -> Path:
    if not text:  # Path("") is the current folder, which an unset shell variable must not stand for
        raise ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)

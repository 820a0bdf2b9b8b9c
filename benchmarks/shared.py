"""The reference data in ../shared."""

import csv
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from melo_core import Protein, read

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def structure(name: str) -> Path:
    """The path of an entry: "4ake" stands for structures/4ake.pdb.gz, and a name with a folder for itself."""
    return SHARED / name if "/" in name else SHARED / "structures" / (name if "." in name else f"{name}.pdb.gz")


@cache
def protein(name: str, chains: str | None = None) -> Protein:
    """A reference entry; `chains` is written "A,B"."""
    return read(structure(name), chains=chains)


def table(name: str) -> list[dict[str, str]]:
    with (SHARED / name).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


@cache
def _changes_folder() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    with tarfile.open(SHARED / "changes" / "structures.tar.xz") as archive:
        archive.extractall(folder.name, filter="data")
    return folder


@cache
def changes_protein(name: str) -> Protein:
    """A structure that the tables in changes/ name."""
    return read(Path(_changes_folder().name) / f"{name}.pdb")

"""The reference data in ../shared. A test that asks for it skips where it is absent."""

import csv
from functools import cache
from pathlib import Path

import pytest

import melo_core

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
ABSENT = "the reference data in ../shared is absent"


def shared(name):
    if not SHARED.is_dir():
        pytest.skip(ABSENT)
    return SHARED / name


def structure(name):
    """The path of an entry: '4ake' stands for 4ake.pdb.gz."""
    return shared("structures") / (name if "." in name else f"{name}.pdb.gz")


@cache
def protein(name, chains=None, model=1):
    """A reference entry; `chains` is written 'A,B'."""
    return melo_core.read(structure(name), chains=chains and chains.split(","), model=model)


def report(case, file):
    """A file of one of the cases that were rebuilt after public bug reports."""
    return melo_core.read(shared("reports") / case / file)


def table(name):
    with shared(name).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def cases(find):
    """Parameters that `find` draws from the reference data, or one skipped case without it."""
    return find() if SHARED.is_dir() else [pytest.param(None, marks=pytest.mark.skip(reason=ABSENT))]


def rows(name):
    """One parameter per row of a reference table."""
    return cases(lambda: [pytest.param(row, id="-".join(list(row.values())[:3])) for row in table(name)])

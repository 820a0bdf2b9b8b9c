"""Results whose names and gaps are awkward for files, plots and pages."""

from dataclasses import replace
from functools import cache

import numpy as np

import melo_core
from melo_core.api import rank
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.structure import Protein

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)
ODD_NAMES = ("</script><img src=x onerror=alert(1)>", "\"'><!-- {{ 7*7 }} ${x} &amp; \\ β\u2028")


def without(source, numbers, **changes):
    atoms = replace(source.atoms, **changes)
    return Protein.from_atoms(atoms.take(~np.isin(atoms.number, numbers)), source.name)


def named(source, name, chain="A"):
    return replace(without(source, [], chain=np.full(len(source.atoms), chain)), name=name)


def _refuse():
    raise melo_core.MeloError("<b>it is empty</b>")


@cache
def comparison():
    return melo_core.compare(named(OPEN, "open"), named(CLOSED, "closed"))


@cache
def oddly_named():
    return melo_core.compare(named(OPEN, ODD_NAMES[0], "<b>"), named(CLOSED, ODD_NAMES[1], "'"))


@cache
def series():
    members = [named(OPEN, "open"), named(CLOSED, ODD_NAMES[0]), named(OPEN, "open again"), ("broken", _refuse)]
    return melo_core.compare_states(members, jobs=1)


@cache
def ranking():
    return rank(named(OPEN, "open"), [("bad", _refuse), (ODD_NAMES[0], lambda: CLOSED), ("same", lambda: OPEN)])

"""Public structures that come with MDAnalysisTests, and ways to edit them."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from tests.models import edited

R_STATE = "cases/assembly_as_models/clean_one.pdb.gz"


@cache
def entry(name):
    """The atoms of a file of MDAnalysisTests, found without the slow import of that package."""
    package = find_spec("MDAnalysisTests") or pytest.skip("MDAnalysisTests is not installed")
    return melo_core.read(Path(package.origin).parent / "data" / name).atoms


def position(atoms, number, name, chain="A"):
    return atoms.xyz[(atoms.number == number) & (atoms.name == name) & (atoms.chain == chain)][0]


def turned(atoms, number, bond, names, degrees, chain="A"):
    """Some atoms of one residue turned about the bond between two others."""
    start, end = (position(atoms, number, name, chain) for name in bond)
    turn = Rotation.from_rotvec(np.radians(degrees) * (end - start) / np.linalg.norm(end - start))
    chosen = (atoms.number == number) & (atoms.chain == chain) & np.isin(atoms.name, names)
    return edited(atoms, chosen, xyz=turn.apply(atoms.xyz - end) + end)


def exchanged(atoms, pairs):
    """The atoms with names exchanged as `pairs` says for each residue name: {"ASP": "OD1=OD2"}."""
    names = atoms.name.copy()
    for residue, texts in pairs.items():
        for one, other in (text.split("=") for text in texts.split()):
            for old, new in ((one, other), (other, one)):
                names[(atoms.residue_name == residue) & (atoms.name == old)] = new
    return edited(atoms, name=names)


def summary(contacts):
    return {(row.kind, row.change, *sorted(row.residues)) for row in contacts}

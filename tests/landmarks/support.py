"""Reference structures, and their landmarks by residue number."""

import tarfile
import tempfile
from functools import cache
from pathlib import Path

import melo_core
from melo_core.landmarks import find_landmarks
from tests.reference import shared


@cache
def _folder(collection):
    folder = tempfile.TemporaryDirectory()
    with tarfile.open(shared(f"{collection}/structures.tar.xz")) as archive:
        archive.extractall(folder.name, filter="data")
    return folder


@cache
def entry(name, collection="stories"):
    return melo_core.read(Path(_folder(collection).name) / f"{name}.pdb")


def domains(protein):
    return [domain for chain in protein.chains for domain in find_landmarks(protein, chain)]


def only_domain(protein):
    (domain,) = domains(protein)
    return domain


def numbers(protein):
    """The residue numbers of each landmark."""
    landmarks = only_domain(protein).landmarks
    return {landmark.name: [protein.keys[row].number for row in landmark.residues] for landmark in landmarks}


def states(protein):
    return {state.text for state in only_domain(protein).states}

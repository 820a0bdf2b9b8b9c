"""Whole entries whose files hold different parts of their crystals. The right answers are those of their headers."""

import tarfile
from dataclasses import replace

import numpy as np
import pytest

import melo_core
from melo_core.session.headers import with_header
from melo_core.structure import Protein
from tests.models import built, compared, edited
from tests.reference import protein, shared

ENTRIES = ("1hue", "1huu", "1lmb", "1lrp", "2who", "3gnw", "3q0z", "1hwh", "3hhr", "1anf", "3ehu")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entries")
    with tarfile.open(shared("archive/entries.tar.xz")) as archive:
        archive.extractall(folder, (each for each in archive if each.name[-8:-4] in ENTRIES), filter="data")
    return {file.stem: melo_core.read(file) for file in folder.rglob("*.pdb")}


def both_ways(a, b):
    return melo_core.compare(a, b), melo_core.compare(b, a)


def kinds(result):
    return {finding.kind for finding in result.findings}


@pytest.mark.parametrize(("dimer", "halves"), [("1hue", "1huu"), ("1lmb", "1lrp")])
def test_a_dimer_that_the_crystals_symmetry_completes_has_not_come_apart(entries, dimer, halves):
    for result in both_ways(entries[dimer], entries[halves]):
        assert len(result.chain_map) == 2
        assert result.rmsd < 2 and "interface" not in kinds(result)


@pytest.mark.parametrize("is_one_form", [False, True])
def test_without_assemblies_to_build_as_in_a_viewer_its_subunits_are_scored_one_by_one(entries, is_one_form):
    dimer = replace(entries["1hue"], cell=entries["1huu"].cell if is_one_form else None)
    for result in both_ways(dimer, replace(entries["1huu"], assemblies=())):
        assert (len(result.chain_map), len(result.copies)) == (1, 1)
        assert result.rmsd < 2


def test_a_subunit_that_is_taken_from_its_mates_place_in_one_crystal_form_has_left():
    dimer = protein("1adg").assembly(1)
    atoms = edited(dimer.atoms, dimer.atoms.model == 1, chain="B")
    atoms = replace(atoms, model=np.zeros_like(atoms.model))
    apart = edited(atoms, atoms.chain == "B", xyz=atoms.xyz + np.array([31.0, 17.0, 23.0]))
    result = compared(*(Protein.from_atoms(each, "model", cell=dimer.cell) for each in (atoms, apart)))
    assert "come apart" in result.headline


@pytest.mark.parametrize("other", ["3gnw", "3q0z"])
def test_monomers_with_a_large_crystal_contact_are_independent(entries, other):
    for result in both_ways(entries["2who"], entries[other]):
        assert (len(result.chain_map), len(result.copies)) == (1, 1)
        assert result.rmsd < 2


def test_a_viewer_learns_that_from_the_file_unless_its_chains_have_other_labels(entries):
    def in_viewer(entry, labels="AB"):
        atoms = entries[entry].atoms
        bare = built(edited(atoms, chain=np.where(atoms.chain == "A", *labels)))
        return with_header(bare, entries[entry].header.file, 1)

    assert len(melo_core.compare(in_viewer("2who"), in_viewer("3gnw")).chain_map) == 1
    assert not in_viewer("2who", "BA").header.complexes


def test_a_further_monomer_is_no_missing_subunit(entries):
    result = melo_core.compare(entries["1anf"], entries["3ehu"])
    assert [left.kind for left in result.unpaired if left.chain == "B"] == ["crystal copy"]


def test_an_assembly_that_is_not_the_others_complex_is_not_built(entries):
    """Growth hormone binds one receptor in 1hwh, and two in 3hhr."""
    for result in both_ways(entries["1hwh"], entries["3hhr"]):
        assert "assembly" not in result.name_a + result.name_b
        assert result.headline.startswith("Chain C of 3hhr has no partner.")

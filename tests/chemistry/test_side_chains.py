"""Rotamers, and what changes around a mutation."""

import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_dihedral

import melo_core
from tests.models import adk, clean, compared, edited, moved
from tests.reference import protein

from .support import position, turned

RING = ["CG", "CD1", "CD2", "CE1", "CE2", "CZ"]


def test_a_turned_side_chain_is_the_only_one_listed():
    atoms = adk()
    swung = turned(atoms, 81, ("CA", "CB"), RING, 120)
    (row,) = compared(atoms, moved(swung, turn=(40, 0, 10))).side_chains
    assert (row.residue, row.name, row.buried) == ("A:81", "Phe", True)
    assert ((row.chi_b[0] - row.chi_a[0]) % 360, row.chi_b[1]) == (120, row.chi_a[1])
    assert row.rotamer_b == {"p": "t", "t": "m", "m": "p"}[row.rotamer_a]
    assert row.shift == pytest.approx(np.linalg.norm(swung.xyz - atoms.xyz, axis=1).max(), abs=0.01)


@pytest.mark.parametrize(("bond", "degrees"), [(("CA", "CB"), 30), (("CB", "CG"), 170)])
def test_a_nudge_or_a_ring_flip_is_no_new_rotamer(bond, degrees):
    assert compared(adk(), turned(adk(), 81, bond, RING, degrees)).side_chains == ()


def test_chi_angles_are_biopythons():
    paths = {"Arg": "N CA CB CG CD NE CZ", "Met": "N CA CB CG SD CE", "Ile": "N CA CB CG1 CD1", "Thr": "N CA CB OG1"}
    rows = [row for row in clean().side_chains if row.name in paths]
    assert {row.name for row in rows} >= {"Arg", "Met", "Ile"}
    for row in rows:
        for atoms, found in ((adk(), row.chi_a), (adk("closed"), row.chi_b)):
            path = [Vector(position(atoms, int(row.residue[2:]), name)) for name in paths[row.name].split()]
            expected = [np.degrees(calc_dihedral(*path[start : start + 4])) for start in range(len(path) - 3)]
            assert found == pytest.approx(expected, abs=0.51)


def test_buried_side_chains_come_first():
    buried = [row.buried for row in clean().side_chains]
    assert buried == sorted(buried, reverse=True)
    assert len(set(buried)) == 2


def test_a_mutation_to_alanine_loses_the_side_chains_contacts_and_nothing_else():
    atoms = adk("closed")
    cut = atoms.take((atoms.number != 84) | np.isin(atoms.name, ["N", "CA", "C", "O", "CB"]))
    result = compared(atoms, edited(cut, cut.number == 84, residue_name="ALA"))
    (site,) = result.mutation_sites
    assert (site.residue, site.a, site.b, site.gained, site.turned) == ("A:84", "D", "A", (), ())
    assert any(phrase.startswith("hydrogen bond") for phrase in site.lost)
    assert site.text.startswith("D84A in chain A: the side chain loses")
    assert {end for dash in site.dashes_a for end in dash[:2]} <= set(site.rows_a)
    assert (result.contacts, site.shift) == ((), 0)


def test_a_mutation_that_keeps_the_shape_keeps_the_hydrogen_bonds():
    atoms = adk("closed")
    amide = edited(atoms, atoms.number == 84, residue_name="ASN")
    (site,) = compared(atoms, edited(amide, (amide.number == 84) & (amide.name == "OD2"), name="ND2")).mutation_sites
    assert not any(phrase.startswith("hydrogen bond") for phrase in site.lost)


def test_arg88_swings_onto_the_substrate():
    result = melo_core.compare(protein("4ake", "A"), protein("1ake", "A"))
    row = result.side_chains[0]
    assert (row.residue, row.pocket) == ("A:88", "AP5")
    assert row.shift > 5
    assert ("A:88", "A:215") in [contact.residues for contact in result.contacts[:5]]


def test_d83v_ends_a_helix_of_mef2b():
    sites = melo_core.compare(protein("6byy", "A,B"), protein("6bz1", "A,B")).mutation_sites
    assert {(site.residue, site.a, site.b) for site in sites} == {("A:83", "D", "V"), ("B:83", "D", "V")}
    assert all(site.shift > 3 and site.contacts for site in sites)

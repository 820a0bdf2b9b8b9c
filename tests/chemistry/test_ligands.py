"""Ligands, ions and nucleic acids, and their pockets."""

import json

import numpy as np
import pytest

import melo_core
from melo_core.structure import AtomTable, Cell
from tests.models import adk, built, compared, edited, joined, molecule, moved, only
from tests.reference import protein

from .support import entry, position


def lacking(atoms, *residue_names):
    return atoms.take(~np.isin(atoms.residue_name, residue_names))


def named(result, name):
    (row,) = [row for row in result.ligands if row.name == name]
    return row


def outward(atoms, number, name, before, length):
    """A point `length` beyond an atom, away from the one before it."""
    start, end = (position(atoms, number, atom) for atom in (before, name))
    return end + length * (end - start) / np.linalg.norm(end - start)


def test_a_ligand_of_one_structure_is_a_finding_but_no_change():
    holo = entry("1hvr.pdb")
    result = compared(lacking(holo, "XK2"), holo)
    row = result.ligands[0]
    gaps = np.linalg.norm(holo.xyz[:, None] - holo.xyz[(holo.residue_name == "XK2") & (holo.element != "H")], axis=2)
    near = holo.take((gaps.min(axis=1) <= 4) & (holo.residue_name != "XK2") & (holo.element != "H"))
    assert (row.name, row.kind, row.found_in, row.pocket_change) == ("XK2", "ligand", "b", "unchanged")
    assert set(row.pocket) == {f"{chain}:{number}" for chain, number in zip(near.chain, near.number, strict=True)}
    assert [finding.kind for finding in result.findings] == ["ligand"]
    assert not result.changed
    catalytic = {contact.residues[0] for contact in result.contacts if contact.kind == "hydrogen bond"}
    assert catalytic >= {"A:25", "B:25"}
    assert {(contact.change, contact.distance_a) for contact in result.contacts} == {("gained", None)}
    assert json.loads(json.dumps(row.to_dict()))["in"] == "b"


def test_a_ligand_of_both_moves_by_what_it_was_shifted():
    holo = entry("1hvr.pdb")
    shifted = edited(holo, holo.residue_name == "XK2", xyz=holo.xyz + np.array([0.9, 1.2, 0]))
    row = named(compared(holo, moved(shifted, turn=(0, 70, 0), shift=(5, 5, 5))), "XK2")
    assert (row.found_in, row.is_finding) == ("both", False)
    assert (row.shift, row.shift_in_pocket) == pytest.approx((1.5, 1.5), abs=0.02)


def test_a_ligands_names_order_and_missing_atoms_make_no_change():
    holo = entry("1hvr.pdb")
    rest, ligand = lacking(holo, "XK2"), holo.take(holo.residue_name == "XK2")
    backwards = ligand.take(np.arange(len(ligand))[::-1])
    docked = edited(backwards, residue_name="UNL", name=backwards.element, element="", chain="", number=1)
    for other in (docked, ligand.take(~np.isin(ligand.name, ["O4", "O5"]))):
        result = compared(holo, joined(rest, other))
        assert (named(result, "XK2").found_in, named(result, "XK2").shift, result.contacts) == ("both", 0, ())


def test_another_ligand_in_the_same_place_keeps_the_contacts():
    holo = entry("1hvr.pdb")
    analogue = edited(holo, holo.residue_name == "XK2", residue_name="XK3")
    result = compared(holo, edited(analogue, analogue.name == "C1", element="S"))
    assert [(row.name, row.found_in, row.replaces) for row in result.ligands[:2]] == [
        ("XK2", "a", "XK3"),
        ("XK3", "b", "XK2"),
    ]
    assert result.contacts == ()


def test_the_ligand_of_another_copy_is_not_this_copys():
    crystal = entry("1a28.pdb.gz")  # two receptors, each with its progesterone
    first, second = (built(crystal).select_chains(chain) for chain in "AB")
    (row,) = melo_core.compare(first, second).ligands
    assert (row.name, row.label, row.found_in) == ("STR", "A:1", "both")
    assert row.shift < 1


def test_buffer_comes_last_and_a_short_chain_is_a_peptide():
    crystal = entry("4E43.pdb")
    bare = lacking(crystal.take(crystal.chain != "C"), "DMS", "GOL", "ACT", "BME")
    result = compared(built(crystal).select_chains("AB"), bare)
    assert [row.kind for row in result.ligands[:2]] == ["peptide", "buffer"]
    assert {row.kind for row in result.ligands[1:]} == {"buffer"}
    assert {"A:25", "B:25"} <= set(result.ligands[0].pocket)
    assert {row.residues[1][0] for row in result.contacts} == {"C"}
    assert not any(row.is_finding for row in result.ligands)


@pytest.mark.parametrize(("residue", "atom", "element"), [("ZN", "ZN", "ZN"), ("ZN2", "ZN", ""), ("Zn2+", "Zn2+", "")])
def test_an_ion_is_known_under_the_names_of_force_fields(residue, atom, element):
    finger = entry("5a7u.pdb")
    renamed = edited(finger, finger.name == "ZN", residue_name=residue, name=atom, element=element)
    result = compared(lacking(finger, "ZN"), renamed)
    assert [(row.name, row.kind, row.found_in) for row in result.ligands] == [("ZN", "ion", "b")]
    assert {row.kind for row in result.contacts} == {"metal coordination"}
    assert {row.names[0] for row in result.contacts} == {"Cys", "His"}


def test_solvent_and_caps_are_no_ligands():
    atoms = adk()
    near = outward(atoms, 47, "NZ", "CE", 2.8)
    solvent = [molecule("TIP3", ["OH2", "H1", "H2"], near), molecule("WTR", ["OW", "HW1", "MW"], near, 302)]
    cap = molecule("ACE", ["C"], outward(atoms, 1, "N", "CA", 1.33), 0)
    assert compared(atoms, joined(cap, atoms, *solvent)).ligands == ()
    salt = compared(atoms, joined(atoms, edited(molecule("SOD", ["SOD"], near), element="S")))
    assert [(row.name, row.kind, row.is_finding) for row in salt.ligands] == [("NA", "buffer", False)]


def test_a_residue_without_its_alpha_carbon_is_no_ligand():
    atoms = adk()
    for first in (1, 88):
        is_lost = (atoms.number == first) & (atoms.name == "CA")
        for damaged in (atoms.take(~is_lost), edited(atoms, is_lost, xyz=0.0)):
            assert compared(atoms, damaged).ligands == ()


def test_only_the_most_occupied_location_of_a_ligand_counts():
    holo = entry("1hvr.pdb")
    ligand = holo.take(holo.residue_name == "XK2")
    minor = edited(moved(ligand, shift=(2, 0, 0)), altloc="A", occupancy=0.3)
    row = named(compared(holo, joined(lacking(holo, "XK2"), minor, edited(ligand, altloc="B", occupancy=0.7))), "XK2")
    assert row.shift == 0


def test_a_modified_residue_is_a_finding_and_no_mutation():
    oxidised = entry("1hvr.pdb")
    is_modified = oxidised.residue_name == "CSO"
    reduced = edited(oxidised, is_modified, residue_name="CYS").take(~(is_modified & (oxidised.name == "OD")))
    result = compared(reduced, oxidised)
    assert sorted(row.text for row in result.ligands if row.is_finding) == [
        f"Cys {chain}:67 is modified to CSO in second only." for chain in "AB"
    ]
    assert not result.mutation_sites


@pytest.mark.parametrize("name", ["NAG", "INH"])
def test_an_attached_molecule_without_a_sugar_ring_is_a_ligand(name):
    atoms = adk()
    xyz = [outward(atoms, 190, "ND2", "CG", length) for length in (1.45, 2.95, 4.45)]
    columns = {"chain": ["A"] * 3, "number": [301] * 3, "residue_name": [name] * 3, "name": ["C1", "C2", "C3"]}
    result = compared(atoms, joined(atoms, AtomTable.from_columns(**columns, xyz=xyz)))
    (row,) = result.ligands
    assert (row.kind, row.covalent, row.is_finding) == ("ligand", True, True)
    assert "attached to Asn A:190" in row.text
    assert sum(contact.kind == "covalent bond" for contact in result.contacts) == 1


def test_a_trace_has_a_pocket_but_no_areas():
    holo = entry("1hvr.pdb")
    trace = joined(only(lacking(holo, "XK2"), "CA"), holo.take(holo.residue_name == "XK2"))
    result = compared(only(trace, "CA"), trace)
    row, true = named(result, "XK2"), set(named(compared(holo, holo), "XK2").pocket)
    assert len(true & set(row.pocket)) > 0.6 * max(len(true), len(row.pocket))
    assert row.area_a is None
    assert any("pockets are estimates" in note for note in result.notes)


@pytest.mark.parametrize(
    ("apo", "holo", "lining"),
    [
        ("4ake", "1ake", [13, 31, 36, 88, 92, 123, 156, 167, 200]),
        ("1omp", "1anf", [14, 15, 62, 65, 66, 111, 153, 155, 230, 340]),
    ],
)
def test_the_textbook_pockets_close_between_segments(apo, holo, lining):
    (row,) = melo_core.compare(protein(apo, "A"), protein(holo, "A")).ligands
    assert (row.found_in, row.pocket_change) == ("b", "closes")
    assert {f"A:{number}" for number in lining} <= set(row.pocket)
    assert {"core", "S1"} <= set(row.segments)


def test_calmodulin_gains_four_calcium_ions():
    ligands = melo_core.compare(protein("1cfd"), protein("1cll")).ligands
    assert [(row.name, row.kind) for row in ligands] == [("CA", "ion")] * 4 + [("EOH", "buffer")]


def test_a_dimer_has_its_own_two_strands_of_dna():
    ligands = melo_core.compare(protein("6byy", "A,B"), protein("6bz1", "A,B")).ligands
    assert [(row.name, row.found_in) for row in ligands if row.kind != "buffer"] == [("DNA", "both")] * 2


def test_haem_and_citrate_are_in_both_and_oxygen_in_one():
    myoglobin = melo_core.compare(protein("1mbn"), protein("1mbo"))
    assert [(row.name, row.found_in) for row in myoglobin.ligands[:2]] == [("OXY", "b"), ("HEM", "both")]
    assert myoglobin.contacts[0].residues[0] == "A:64"  # the distal histidine
    assert named(melo_core.compare(protein("1cts"), protein("2cts")), "CIT").kind == "ligand"


def test_each_copy_in_an_assembly_has_its_own_ligand():
    dimer = protein("1cts").assembly(1)
    rows = compared(dimer, protein("2cts").assembly(1)).ligands
    assert sorted((row.label, row.found_in) for row in rows if row.name == "CIT") == [
        ("A.2:438", "both"),
        ("A:438", "both"),
    ]
    rows = compared(edited(dimer.atoms, model=0), dimer).ligands  # as one model, with one label for both copies
    assert [row.found_in for row in rows if row.name == "CIT"] == ["both", "both"]


def test_strands_without_labels_are_told_apart():
    atoms = protein("6byy").atoms
    found = compared(edited(atoms, chain=""), atoms)
    assert [row.found_in for row in found.ligands if row.kind == "nucleic acid"] == ["both"] * 4


def test_the_lesser_amino_acid_of_a_mixed_residue_is_no_ligand():
    assert not compared(protein("1ejg"), protein("1ejg")).ligands


@pytest.mark.parametrize("name", ["1cll", "1mbo"])
@pytest.mark.parametrize("whole_molecules", [False, True])
def test_ligands_wrapped_in_a_periodic_box_are_still_bound(name, whole_molecules):
    original = protein(name)
    xyz = original.atoms.xyz - original.ca.mean(axis=0)
    xyz = xyz + 90 * (original.residue_of_atom < 0)[:, None] if whole_molecules else xyz % 90
    frame = melo_core.Protein.from_atoms(edited(original.atoms, xyz=xyz), "frame", cell=Cell(90, 90, 90))
    found = compared(frame, original)
    assert {(row.found_in, row.shift) for row in found.ligands} == {("both", 0)}
    assert not found.contacts


@pytest.mark.parametrize(("distance", "found_in"), [(3, ["both"]), (6, ["a", "b"])])
def test_an_ion_that_lies_far_from_its_place_is_in_another_site(distance, found_in):
    """Both places lie beside the same residues of adenylate kinase's open cleft."""
    start = outward(adk(), 13, "NZ", "CE", 2.6)
    way = position(adk(), 14, "N") - start
    a, b = (joined(adk(), molecule("CL", ["CL"], start + step * way / np.linalg.norm(way))) for step in (0, distance))
    assert sorted(row.found_in for row in compared(a, b).ligands) == found_in

"""A ligand is a molecule, not a name: the reported cases, and a second input of each kind."""

import re
import tarfile
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.chemistry.molecules import find_molecules
from tests.models import adk, built, compared, edited, joined, molecule, moved
from tests.reference import protein, shared, table

from .support import entry, position, turned


@cache
def reported(name):
    return melo_core.compare(*(melo_core.read(next(shared(f"reports/{name}").glob(f"{side}.*"))) for side in "ab"))


def bound(result):
    return sorted((row.name, row.found_in) for row in result.ligands if row.kind != "buffer")


def findings(result):
    return [finding.summary for finding in result.findings if finding.kind == "ligand"]


def apart(atoms, name):
    """The atoms without a ligand, and its heavy atoms."""
    return atoms.take(atoms.residue_name != name), atoms.take((atoms.residue_name == name) & (atoms.element != "H"))


def protease():
    return apart(entry("1hvr.pdb"), "XK2")


def lacking(ligand, names):
    return ligand.take(~np.isin(ligand.name, names.split()))


def anonymous(ligand, name="UNL"):
    """As a docking program writes it: under another name, with its atoms in another order and numbered anew."""
    ligand = ligand.take(np.random.default_rng(0).permutation(len(ligand)))
    names = [f"{element}{number + 1}" for number, element in enumerate(ligand.element)]
    return edited(ligand, residue_name=name, name=names)


def with_each(rest, first, second):
    return compared(joined(rest, first), joined(rest, second))


# One compound


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("ligand_altloc_numbers", ["GLC"]),
        ("ligand_copies_one_number", ["HEM", "HEM"]),
        ("ligand_predictor_name", ["FK5"]),
        ("ligand_short_code", ["A1AA6"]),
        ("covalent_as_residue", ["PLP"]),
        ("glycam_names", ["NAG"]),
    ],
)
def test_reported_spellings_of_one_compound_make_no_change(case, names):
    result = reported(case)
    assert [(row.name, row.found_in, row.shift) for row in result.ligands] == [(name, "both", 0) for name in names]
    assert (result.findings, result.contacts, result.mutations) == ((), (), ())


@pytest.mark.parametrize("name", ["LIG_B", "UNK", "ABC"])
def test_a_compound_is_itself_under_any_name(name):
    rest, ligand = protease()
    result = with_each(rest, ligand, anonymous(ligand, name))
    (row,) = [row for row in result.ligands if row.kind == "ligand"]
    assert (row.found_in, row.shift, row.other_name, result.findings) == ("both", 0, name, ())


def test_alternate_locations_with_numbers_of_their_own_are_one_molecule():
    rest, ligand = protease()
    minor = edited(moved(ligand, shift=(1.5, 0, 0)), altloc="A", occupancy=0.3, number=900, residue_name="XK3")
    result = with_each(rest, ligand, joined(minor, edited(ligand, altloc="B", occupancy=0.7)))
    assert [(row.name, row.shift) for row in result.ligands if row.kind == "ligand"] == [("XK2", 0)]


def test_copies_with_one_number_are_separate_molecules():
    rest, ions = apart(protein("1cll").atoms, "CA")
    assert bound(with_each(rest, ions, edited(ions, number=900))) == [("CA", "both")] * 4
    rest, ligands = apart(entry("1a28.pdb.gz"), "STR")
    sorted_by_name = edited(ligands, chain="A", number=1).take(np.argsort(ligands.name))
    result = compared(joined(rest, ligands), joined(rest, sorted_by_name), chain_map="A:A B:B")
    assert (bound(result), result.contacts) == ([("STR", "both")] * 2, ())


def test_a_modification_is_the_same_when_written_apart_from_its_residue():
    atoms = entry("1hvr.pdb")
    atoms = atoms.take(atoms.element != "H")
    atoms = edited(atoms, atoms.name == "OD", name="SD", element="S")
    is_added = (atoms.residue_name == "CSO") & (atoms.name == "SD")
    plain = edited(atoms, atoms.residue_name == "CSO", residue_name="CYS").take(~is_added)
    result = compared(atoms, joined(plain, edited(atoms.take(is_added), residue_name="H2S", name="S", number=500)))
    assert (bound(result), result.findings) == ([("CSO", "both"), ("CSO", "both"), ("XK2", "both")], ())


def test_glycans_are_known_under_glycams_names():
    atoms = protein("1igt").atoms
    is_sugar = protein("1igt").residue_of_atom < 0
    renamed = edited(atoms, is_sugar, residue_name="4YB")
    renamed = edited(renamed, (atoms.number == 314) & (atoms.residue_name == "ASN"), residue_name="NLN")
    result = compared(atoms, renamed)
    assert [(row.kind, row.found_in, row.shift) for row in result.ligands] == [("glycan", "both", 0)] * 2
    assert (result.mutations, result.findings) == ((), ())
    assert {row.kind for row in compared(atoms.take(~is_sugar), renamed).ligands} == {"glycan"}


def test_old_haems_with_impossible_bonds_are_still_haems():
    result = melo_core.compare(protein("4hhb", "A,B"), protein("1hho"))
    assert [row.found_in for row in result.ligands if row.name == "HEM"] == ["both", "both"]


def test_copies_that_each_lack_other_atoms_are_one_compound():
    rest, ligand = protease()
    result = with_each(rest, lacking(ligand, "O4"), lacking(ligand, "O1"))
    assert (("XK2", "both") in bound(result), result.findings, result.contacts) == (True, (), ())


# Two compounds


def test_reported_compounds_of_one_name_replace_each_other():
    for case, name in (("ligand_same_name", "LIG"), ("peptide_different", "peptide")):
        result = reported(case)
        assert [(row.name, row.replaces) for row in result.ligands] == [(name, name)] * 2
        assert f"is replaced by a different {name}" in result.headline


def test_a_peptide_with_an_alanine_is_another_and_one_without_a_side_chain_is_not():
    atoms = entry("4E43.pdb")
    number = next(atoms.number[(atoms.chain == "C") & (atoms.name == "CG")].flat)
    is_residue = (atoms.chain == "C") & (atoms.number == number)
    kept = ~is_residue | np.isin(atoms.name, ["N", "CA", "C", "O", "CB"])
    for other, expected in ((atoms, ["both"]), (edited(atoms, is_residue, residue_name="ALA"), ["a", "b"])):
        result = compared(*(built(each).select_chains("AB") for each in (atoms, other.take(kept))))
        assert sorted(row.found_in for row in result.ligands if row.kind == "peptide") == expected


@pytest.mark.parametrize(
    ("names", "left_out", "found_in", "is_doubtful"),
    [
        (("AP5", "AP5"), "(J|[NC].B)$", "both", False),
        (("AP5", "AP4"), "O2F", "a", False),
        (("LIG", "LIG"), "(J|[NC].B)$", "a", True),
        (("LIG", "LIG"), "O2F", "both", True),
    ],
)
def test_a_part_of_a_compound_is_that_compound_only_if_the_files_say_so(names, left_out, found_in, is_doubtful):
    """It is left without the second adenosine, or without one oxygen."""
    atoms = protein("1ake").atoms
    rest, ligand = apart(atoms.take((atoms.chain == "A") & np.isin(atoms.altloc, ["", "A"])), "AP5")
    part = ligand.take([not re.search(left_out, name) for name in ligand.name])
    result = with_each(rest, edited(ligand, residue_name=names[0]), edited(part, residue_name=names[1]))
    row = next(row for row in result.ligands if row.found_in != "b")
    assert (row.found_in, row.is_doubtful) == (found_in, is_doubtful)
    assert row.is_finding == (is_doubtful or found_in == "a")
    assert ("partly resolved" in result.headline) == is_doubtful


def test_atoms_without_occupancy_are_unresolved():
    rest, ligand = protease()
    ligand = anonymous(ligand)
    result = with_each(rest, ligand, edited(ligand, np.arange(len(ligand)) >= 36, occupancy=0))
    assert (("UNL", "both") in bound(result), result.findings) == (True, ())


def test_an_epimer_with_its_own_code_is_another_compound():
    atoms = melo_core.read(shared("reports/ligand_altloc_numbers/a.pdb.gz")).atoms
    rest, glucose = apart(atoms, "GLC")
    centre, *others = (position(glucose, 500, name) for name in ("C4", "C3", "C5", "O4"))
    hydrogen = 3 * centre - np.sum(others, axis=0)
    galactose = edited(glucose, glucose.name == "O4", xyz=centre + 1.43 * hydrogen / np.linalg.norm(hydrogen))
    assert (
        findings(with_each(rest, glucose, edited(galactose, residue_name="GLA")))[0]
        == "GLC is replaced by GLA in second"
    )


@pytest.mark.slow
def test_each_fragment_is_its_own_compound_and_attached_only_if_it_has_a_link(tmp_path):
    with tarfile.open(shared("stories/fragments.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    first = melo_core.read(tmp_path / "x0107.pdb")
    for line in table("stories/fragments.tsv"):
        if line["structure"] != "x0107":
            result = melo_core.compare(first, melo_core.read(tmp_path / f"{line['structure']}.pdb"))
            rows = [row for row in result.bound_ligands if "LIG" in row.name]
            assert {row.found_in for row in rows} == {"a", "b"}, line
            attached = [row.attached_in for row in rows if row.attached == "Cys A:145"]
            assert attached == ["b"] * int(line["link_record"]), line


# What is bound


@pytest.mark.parametrize(("case", "name"), [("ligand_unk", "UNK"), ("ligand_zero_occupancy", "UNL")])
def test_reported_docked_ligands_are_bound(case, name):
    assert bound(reported(case)) == [(name, "b")]
    assert reported(case).contacts


def test_a_docked_ligand_without_a_name_or_occupancies_is_bound():
    rest, ligand = protease()
    docked = edited(ligand, residue_name="UNK", name=ligand.element, occupancy=0)
    assert findings(compared(rest, joined(rest, docked))) == ["UNK is bound only in second"]


def test_a_molecule_on_a_symmetry_axis_is_one_molecule():
    assert [(row.name, row.composition) for row in reported("phosphate_on_axis").ligands] == [("PO4", "O4P")]
    rest, ligand = protease()
    half = edited(ligand, occupancy=0.5)
    result = compared(rest, joined(rest, half, edited(moved(half, shift=(0.3, 0, 0)), chain="B")))
    assert findings(result) == ["XK2 is bound only in second"]


def test_a_clash_is_no_bond():
    rest, ligand = protease()
    (row,) = [row for row in compared(rest, joined(rest, moved(ligand, shift=(4, 0, 0)))).ligands if row.is_finding]
    assert (row.name, row.covalent) == ("XK2", False)
    ring = [position(ligand, 263, name) for name in ("C1", "O1")]
    sulfur = molecule("H2S", ["S", "H"], np.mean(ring, axis=0) + np.array([0, 0, 1.5]))
    assert ("XK2", "both") in bound(with_each(rest, ligand, joined(ligand, sulfur)))


def test_a_strand_is_known_by_its_bonds():
    atoms = protein("6byy").atoms
    strand = atoms.take((atoms.chain == "K") & (atoms.residue_name != "HOH"))
    strand = edited(strand, name=[f"{element}{row}" for row, element in enumerate(strand.element)], residue_name="XYZ")
    (found,) = find_molecules(built(joined(adk(), strand)), np.zeros(0, int), [])
    assert found.kind == "nucleic acid"


def test_a_histidine_that_is_named_neutral_makes_no_salt_bridge():
    kinds = {row.kind for row in reported("neutral_histidine").contacts if row.residues[0] == "A:71"}
    assert "hydrogen bond" in kinds and "salt bridge" not in kinds
    atoms = protein("4hhb").atoms
    for name, expected in (("HIP", True), ("HSD", False)):
        named = edited(atoms, atoms.residue_name == "HIS", residue_name=name)
        swung = turned(named, 146, ("CA", "CB"), ["CG", "ND1", "CD2", "CE1", "NE2"], 180, "B")
        lost = [row.kind for row in compared(named, swung).contacts if row.residues == ("B:94", "B:146")]
        assert (lost == ["salt bridge"], len(lost)) == (expected, 1)


def test_a_compound_that_is_attached_in_one_structure_says_so():
    atoms = melo_core.read(shared("reports/covalent_as_residue/a.pdb.gz")).atoms
    result = compared(atoms, turned(atoms, 258, ("CB", "CG"), ["CD", "CE", "NZ"], 150))
    assert findings(result) == ["PLP is attached to Lys A:258 only in first"]


# Motion


def test_a_reversed_pose_shifts_by_its_least_rmsd():
    result = reported("ligand_flip")
    assert result.ligands[0].shift == pytest.approx(9.6, abs=0.05)
    assert "LIG shifts 9.6 Å in its pocket" in result.headline


def test_a_steroid_turned_end_over_end_shifts_by_what_its_atoms_moved():
    crystal = entry("1a28.pdb.gz")
    rest, ligand = apart(crystal.take(crystal.chain == "A"), "STR")  # progesterone has no symmetry
    centred = ligand.xyz - ligand.xyz.mean(axis=0)
    xyz = Rotation.from_rotvec(np.pi * np.linalg.svd(centred)[2][2]).apply(centred) + ligand.xyz.mean(axis=0)
    (row,) = with_each(rest, ligand, anonymous(edited(ligand, xyz=xyz))).ligands
    assert row.shift == pytest.approx(np.sqrt(np.sum((xyz - ligand.xyz) ** 2) / len(xyz)), abs=0.01)
    assert row.is_finding


def two_places(major, minor):
    return joined(edited(major, altloc="A", occupancy=0.6), edited(minor, altloc="B", occupancy=0.4))


def test_a_ligand_whose_two_places_trade_occupancies_has_not_moved():
    rest, ligand = protease()
    other = moved(ligand, shift=(2.5, 0, 0))
    result = with_each(rest, two_places(ligand, other), two_places(other, ligand))
    assert (("XK2", "both") in bound(result), result.findings, result.contacts) == (True, (), ())
    assert findings(with_each(rest, ligand, other)) == ["XK2 shifts 2.5 Å in its pocket"]


def test_a_side_chain_whose_two_places_trade_occupancies_has_not_turned():
    atoms, tip = adk("closed"), ["CG", "CD", "NE", "CZ", "NH1", "NH2"]
    is_tip = (atoms.number == 167) & np.isin(atoms.name, tip)
    one, two, three = (turned(atoms, 167, ("CA", "CB"), tip, angle).take(is_tip) for angle in (0, 120, 240))
    traded = with_each(atoms.take(~is_tip), two_places(one, two), two_places(two, one))
    assert (traded.side_chains, traded.contacts) == ((), ())
    new = with_each(atoms.take(~is_tip), two_places(one, two), two_places(three, one))
    assert [row.residue for row in new.side_chains] == ["A:167"] and new.contacts


def mef2b():
    atoms = protein("6byy").atoms
    return atoms.take(np.isin(atoms.chain, list("ABKL")) & (atoms.residue_name != "HOH"))


def test_dna_with_one_arm_turned_bends_by_that_angle():
    atoms = mef2b()
    is_arm = (atoms.chain == "K") & (atoms.number >= 10) | (atoms.chain == "L") & (atoms.number <= 8)
    hinge, other = position(atoms, 10, "P", "K"), position(atoms, 9, "P", "L")
    turn = Rotation.from_rotvec(np.radians(40) * (other - hinge) / np.linalg.norm(other - hinge))
    bent = edited(atoms, is_arm, xyz=turn.apply(atoms.xyz - hinge) + hinge)
    result = compared(atoms, edited(moved(bent, turn=(0, 50, 0)), atoms.chain == "K", number=atoms.number + 100))
    rows = [row for row in result.ligands if row.kind == "nucleic acid"]
    assert [row.bend for row in rows] == pytest.approx([40, 40], abs=0.1)
    for row in rows:
        strand = atoms.chain == row.label[0]
        moves = [
            (bent.xyz - atoms.xyz)[strand & (atoms.number == each)].mean(axis=0) for each in set(atoms.number[strand])
        ]
        assert row.largest_shift == pytest.approx(np.linalg.norm(moves, axis=1).max(), abs=0.01)
    assert re.match(r"DNA \S+ bends by 40° and moves up to .* The protein stays as it was", result.headline)


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
def test_strands_stay_whole_and_apart_where_a_bend_tears_them_or_makes_them_clash(axis):
    atoms = mef2b()
    is_arm = (atoms.chain == "K") & (atoms.number >= 10) | (atoms.chain == "L") & (atoms.number <= 8)
    hinge = position(atoms, 9, "N1", "K")
    bent = edited(atoms, is_arm, xyz=moved(moved(atoms, shift=-hinge), turn=60 * np.array(axis), shift=hinge).xyz)
    bends = [row.bend for row in compared(atoms, bent).ligands if row.kind == "nucleic acid"]
    assert bends == pytest.approx([60, 60], abs=0.1)


@pytest.mark.parametrize("name", ["XK2", "DNA"])
def test_a_molecule_that_two_chains_of_one_structure_share_has_not_moved(name):
    atoms = mef2b() if name == "DNA" else entry("1hvr.pdb")
    is_held = np.isin(atoms.chain, ["K", "L"]) if name == "DNA" else atoms.residue_name == name
    off_axis = edited(atoms, is_held, xyz=atoms.xyz + 1.5)  # so that each chain holds it in another way
    one, other = built(off_axis), built(moved(off_axis, shift=(9, 0, 0)))

    def motions(second):
        result = melo_core.compare(one.select_chains("A"), second.select_chains("B"))
        return [text for text in findings(result) if re.match(f"{name} .*(shifts|moves|bends)", text)]

    assert motions(other) and not motions(one)


def test_dna_that_slides_moves_without_bending():
    atoms = mef2b()
    along = position(atoms, 14, "P", "K") - position(atoms, 4, "P", "K")
    slid = edited(atoms, np.isin(atoms.chain, ["K", "L"]), xyz=atoms.xyz + 3.4 * along / np.linalg.norm(along))
    assert sorted(findings(compared(atoms, slid))) == [f"DNA {chain}:2-15 moves up to 3.4 Å" for chain in "KL"]


def test_a_duplex_that_lies_the_other_way_round_on_a_dimer_is_no_finding():
    rows = [
        row for row in melo_core.compare(protein("6byy", "A,B"), protein("6bz1", "A,B")).ligands if row.name == "DNA"
    ]
    assert [(row.is_reversed, row.is_finding) for row in rows] == [(True, False)] * 2

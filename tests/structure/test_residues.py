"""The rules on residues and chains: each variant gives the result of the clean structure."""

import numpy as np
import pytest

from melo_core.structure import Cell, Protein
from tests.models import (
    BACKBONE,
    ZERO,
    adk,
    assert_same_scores,
    built,
    clean,
    compared,
    edited,
    joined,
    labelled,
    molecule,
    moved,
    only,
    part,
    renumbered,
    within,
    without,
)
from tests.reference import protein

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

OPEN = adk()


def renamed(**names):
    atoms = OPEN
    for standard, name in names.items():
        atoms = edited(atoms, atoms.residue_name == standard, residue_name=name)
    return atoms


def with_hydrogens():
    hydrogens = [
        edited(moved(only(OPEN, "CA"), shift=(0.2 * index, 1, 0)), name=name, element="")
        for index, name in enumerate(["HA", "1HB", "HG21", "HN", "DA", "QB"])
    ]
    return joined(OPEN, *hydrogens)


def with_second_location(labels="AB", first=True, **values):
    site = within(OPEN, 40, 44)
    other = edited(moved(OPEN.take(site), shift=(0.7, 0.4, 0)), altloc=labels[1], **values)
    tables = [edited(OPEN, site, altloc=labels[0]), other]
    atoms = joined(*tables if first else tables[::-1])
    return atoms.take(np.argsort(atoms.number, kind="stable"))


def free_amino_acid(number, shift=(0, 0, 45)):
    return edited(moved(part(OPEN, 22, 22), shift=shift), number=number)


def with_insertion_codes():
    codes = np.array(["", "A", "B", "C"])[np.clip(OPEN.number - 100, 0, 3)]
    return edited(OPEN, within(OPEN, 100, 103), number=100, insertion=codes)


VARIANTS = {
    "CHARMM": lambda: edited(renamed(HIS="HSD"), (OPEN.number == 214) & (OPEN.name == "O"), name="OT1"),
    "Amber": lambda: renamed(HIS="HIE", CYS="CYX", GLU="GLH", ASP="ASH", LYS="LYN"),
    "modified": lambda: renamed(MET="MSE", SER="SEP", THR="TPO", TYR="PTR", LYS="MLY", CYS="CSO"),
    "ambiguous and unknown": lambda: renamed(ASN="ASX", GLN="GLX", PHE="UNK", TYR="9ZZ"),
    "lower-case names": lambda: edited(OPEN, residue_name=np.char.lower(OPEN.residue_name)),
    "hydrogens": with_hydrogens,
    "calcium": lambda: joined(OPEN, molecule("CA", ["CA"], OPEN.xyz[-1] + 2)),
    "ligand, water and DNA": lambda: joined(
        molecule("DA", ["P", "C1'", "N9"], (20, 0, 0), number=1, chain="D"),
        OPEN,
        molecule("SAM", ["N", "CA", "C", "O", "SD"], (0, 0, 20)),
        molecule("HOH", ["O"], (0, 20, 0), number=5),
    ),
    "free amino acid": lambda: joined(OPEN, free_amino_acid(301)),
    "free amino acid first": lambda: joined(free_amino_acid(0), OPEN),
    "two free amino acids side by side": lambda: joined(OPEN, free_amino_acid(301), free_amino_acid(302, (0, 5, 45))),
    "free amino acid at the C-terminus": lambda: joined(
        OPEN, edited(moved(part(OPEN, 214, 214), shift=(0, 0, 5)), number=301)
    ),
    "free amino acid as a chain": lambda: joined(OPEN, edited(free_amino_acid(1), chain="L")),
    "caps": lambda: joined(molecule("ACE", ["CH3", "C", "O"], OPEN.xyz[0] + 2, number=0), OPEN),
    "residue listed last": lambda: joined(without(OPEN, (53, 53)), edited(part(OPEN, 53, 53), residue_name="MSE")),
    "alternate locations": with_second_location,
    "alternate locations, B before A": lambda: with_second_location(first=False),
    "alternate locations 1 and 2": lambda: with_second_location("12"),
    "alternate locations blank and B": lambda: with_second_location(["", "B"]),
    "alternate locations without labels": lambda: with_second_location(["", ""]),
    "alternate amino acids": lambda: with_second_location(residue_name="TRP"),
    "only location B": lambda: edited(OPEN, within(OPEN, 40, 44), altloc="B"),
    "insertion codes": with_insertion_codes,
    "negative numbers": lambda: edited(OPEN, number=OPEN.number - 50),
    "restarted numbers": lambda: edited(OPEN, number=(OPEN.number - 1) % 60),
    "falling numbers": lambda: edited(OPEN, number=300 - OPEN.number),
    "insertion codes dropped": lambda: edited(OPEN, within(OPEN, 209, 211), number=209, residue_name="LEU"),
    "fusion numbers": lambda: edited(OPEN, within(OPEN, 100, 150), number=OPEN.number + 1000),
    "blank chain": lambda: edited(OPEN, chain=""),
    "long lower-case chain": lambda: edited(OPEN, chain="heavy"),
    "two segments": lambda: edited(OPEN, chain="", segment=np.where(OPEN.number < 90, "P1", "P2")),
    "partly blank segments": lambda: edited(OPEN, OPEN.number % 7 == 0, segment="PROA"),
    "segment on some atoms": lambda: edited(OPEN, np.isin(OPEN.name, BACKBONE), segment="MAIN"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_score_as_the_clean_structure(variant):
    found = built(VARIANTS[variant]())
    assert (len(found), len(found.chains), len(set(found.labels))) == (214, 1, 214)
    assert_same_scores(compared(found, clean().b), clean())


@pytest.mark.parametrize("variant", ["CHARMM", "Amber", "modified", "lower-case names", "alternate amino acids"])
def test_variant_names_read_as_their_parents(variant):
    assert built(VARIANTS[variant]()).chains[0].sequence == clean().a.chains[0].sequence


def test_labels_are_the_authors():
    assert built(with_insertion_codes()).labels[99:104].tolist() == ["A:100", "A:100A", "A:100B", "A:100C", "A:104"]
    assert built(VARIANTS["restarted numbers"]()).labels[[0, 60, 120]].tolist() == ["A:0", "A:0#2", "A:0#3"]
    assert built(VARIANTS["blank chain"]()).labels[0] == "_:1"


def test_chains_that_differ_in_case_are_two():
    dimer = built(labelled([OPEN, moved(OPEN, shift=(60, 0, 0))], "Aa"))
    assert [chain.name for chain in dimer.select_chains(["a"]).selected_chains] == ["a"]


@pytest.mark.parametrize(("chain", "names"), [("", ("PROA", "PROB")), ("P", ("P.PROA", "P.PROB"))])
def test_segments_name_chains_that_have_no_label_of_their_own(chain, names):
    second = moved(part(OPEN, 1, 100), shift=(60, 0, 0))
    found = built(edited(joined(edited(OPEN, segment="PROA"), edited(second, segment="PROB")), chain=chain))
    assert found.chain_names == names
    assert found.select_chains(["PROB"]).selected.sum() == 100


def test_repeats_of_one_chain_with_an_unresolved_linker_stay_one_chain():
    first = part(OPEN, 1, 100)
    second = edited(moved(first, shift=(30, 0, 0)), number=first.number + 115)
    assert built(joined(first, second)).chain_names == ("A",)


def test_a_lone_residue_between_two_gaps_is_kept():
    assert "A:55" in built(without(OPEN, (50, 54), (56, 60))).labels


@pytest.mark.parametrize(("entry", "residue", "letter"), [("1ejg", "A:22", "P"), ("3jqh.cif.gz", "A:1", "P")])
def test_microheterogeneity_gives_one_residue(entry, residue, letter):
    found = protein(entry)
    assert found.letters[found.labels == residue].tolist() == [letter]
    assert np.all(np.diff(found.sequence_position) == 1)
    assert found.has_backbone.all()


def test_crambin_has_46_residues():
    assert len(protein("1ejg")) == 46


def test_the_bound_lysine_of_1lst_is_a_ligand():
    assert protein("1lst").labels[-1] in ("A:238", "A:239")


def test_a_ca_model_gets_sps_and_mammoth_and_a_reason():
    result = compared(only(OPEN, "CA"), clean().b)
    assert (result.vss, result.vss_unwrapped, result.quadrant) == (None, None, None)
    assert result.melo == result.sps == pytest.approx(clean().sps)
    assert result.mammoth.matched == clean().mammoth.matched
    assert np.isnan(result.c).all()
    assert any("VSS is unavailable" in note and "only Cα" in note for note in result.notes)
    assert result.to_dict()["residues"][0]["c"] is None


def test_a_ca_model_keeps_residues_of_unknown_name():
    assert len(built(only(renamed(TYR="9ZZ"), "CA"))) == 214


def test_a_ca_model_with_its_selenomethionines_listed_last():
    trace = only(renamed(MET="MSE"), "CA")
    found = built(trace.take(np.argsort(trace.residue_name == "MSE", kind="stable")))
    assert found.labels.tolist() == clean().labels_a.tolist()


def test_a_rough_ca_model_keeps_every_residue():
    trace = only(OPEN, "CA")
    noise = np.random.default_rng(0).normal(0, 0.8, trace.xyz.shape)
    result = compared(edited(trace, xyz=trace.xyz + noise), trace)
    assert result.labels_a.tolist() == result.labels_b.tolist() == clean().labels_a.tolist()


def test_missing_atoms_are_counted():
    backbone_only = compared(only(OPEN, *BACKBONE), OPEN)
    side_chains = np.sum(clean().a.letters != "G")
    assert any("backbone-only" in note and f"{side_chains} missing" in note for note in backbone_only.notes)

    trimmed = OPEN.take(~(np.isin(OPEN.number, [13, 23]) & (OPEN.name == "NZ")))
    assert any("2 incomplete side chains" in note for note in compared(trimmed, OPEN).notes)

    no_oxygen = compared(OPEN.take(~((OPEN.number == 60) & (OPEN.name == "O"))), OPEN)
    assert no_oxygen.labels_a[np.isnan(no_oxygen.c)].tolist() == ["A:60"]
    assert any("lacks backbone atoms in 1 residue," in note for note in no_oxygen.notes)


def test_a_residue_range_makes_no_false_surface_or_termini():
    ranged = compared(edited(OPEN, selected=within(OPEN, 30, 120)), clean().b)
    assert ranged.labels_b.tolist() == clean().labels_b[29:120].tolist()
    np.testing.assert_allclose(ranged.c, clean().c[29:120], atol=1e-9)
    np.testing.assert_allclose(ranged.vss_term, clean().vss_term[29:120], atol=1e-9)


def test_selecting_one_atom_selects_its_residue():
    assert_same_scores(compared(edited(OPEN, selected=OPEN.name == "CA"), clean().b), clean())


def test_moved_far_from_the_origin():
    assert compared(moved(OPEN, (10, 80, 30), (9000, -9000, 900)), OPEN).melo < ZERO


@pytest.mark.parametrize("values", [{}, {"residue_name": "TRP"}], ids=["same amino acid", "another"])
@pytest.mark.parametrize(("occupancy", "main"), [(0.1, "B"), (0.5, "A"), (0.9, "A")])
def test_the_most_occupied_location_counts(occupancy, main, values):
    atoms = with_second_location(**values)
    atoms = edited(atoms, atoms.altloc != "", occupancy=np.where(atoms.altloc == "A", occupancy, 1 - occupancy))
    wanted = np.isin(atoms.altloc, ["", main])
    np.testing.assert_array_equal(built(atoms).heavy.xyz, built(atoms.take(wanted)).heavy.xyz)


ORDERS = {
    "atom by atom": lambda atoms, copy: np.lexsort((copy, atoms.name, atoms.number)),
    "residue by residue": lambda atoms, copy: np.lexsort((copy, atoms.number)),
    "side chains last": lambda atoms, copy: np.argsort(~np.isin(atoms.name, BACKBONE), kind="stable"),
    "by atom name": lambda atoms, copy: np.argsort(atoms.name, kind="stable"),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("names", [None, ["CA"]])
def test_copies_under_one_label_in_any_order(order, names):
    second = moved(without(adk("closed"), (1, 2), (50, 55), (120, 124)), shift=(60, 0, 0))
    copies = [without(OPEN, (50, 55)), second.take(second.name != "NZ")]
    copies = [only(copy, *names) for copy in copies] if names else copies
    atoms = joined(*copies)
    found = built(atoms.take(ORDERS[order](atoms, np.repeat([0, 1], list(map(len, copies))))))
    assert found.chain_names == ("A", "A.2")
    np.testing.assert_array_equal(found.heavy.xyz, built(labelled(copies)).heavy.xyz)


@pytest.mark.parametrize("names", [BACKBONE, ["CA"]])
def test_imgt_insertion_codes_sorted_by_number_and_code(names):
    atoms = only(OPEN, *names)
    codes = np.array(["", "A", "B", "C", "B", "A", ""])[np.clip(atoms.number - 111, 0, 6)]
    atoms = edited(atoms, within(atoms, 111, 117), number=111 + (atoms.number > 113), insertion=codes)
    found = built(atoms.take(np.lexsort((atoms.insertion, atoms.number))))
    np.testing.assert_array_equal(found.ca, built(OPEN).ca)


@pytest.mark.parametrize("names", [None, ["CA"]])
@pytest.mark.parametrize("numbers", [[1], [100], [60, 61, 214]])
def test_alpha_carbons_at_the_origin_are_missing(numbers, names):
    atoms = moved(only(OPEN, *names) if names else OPEN, shift=(12, 0, 0))
    found = built(edited(atoms, np.isin(atoms.number, numbers) & (atoms.name == "CA"), xyz=0.0))
    np.testing.assert_array_equal(found.heavy.xyz, built(atoms.take(~np.isin(atoms.number, numbers))).heavy.xyz)
    assert f"A:{numbers[0]}" in found.notes[0]


@pytest.mark.parametrize("atoms", [OPEN, only(OPEN, "CA")])
def test_a_structure_centred_on_an_atom_keeps_it(atoms):
    found = built(moved(atoms, shift=-atoms.xyz[1]))
    assert (len(found.heavy.xyz), found.notes) == (len(built(atoms).heavy.xyz), ())


def test_backbone_beads_stand_for_alpha_carbons():
    beads = only(OPEN, "CA", "CB")
    found = built(edited(beads, name=np.where(beads.name == "CA", "BB", "SC1")))
    np.testing.assert_array_equal(found.heavy.xyz, built(OPEN).ca)
    assert "coarse-grained" in found.notes[0]


def test_hse_is_histidine_or_homoserine_by_its_atoms():
    assert built(renamed(HIS="HSE")).letters[125] == "H"
    homoserine = renamed(HIS="HSE", SER="HSE")
    assert built(homoserine).letters[[29, 125]].tolist() == ["X", "H"]


def test_a_renumbered_pocket_keeps_its_breaks_and_its_lone_residues():
    numbers = [8, 12, 13, 14, 30, 31, 35, 36, 57, 58, 59, 85, 86, 88, 123, 167]
    found = built(renumbered(OPEN.take(np.isin(OPEN.number, numbers))))
    assert len(found) == len(numbers)
    assert (np.diff(found.sequence_position) > 1).tolist() == (np.diff(numbers) > 1).tolist()


def test_a_rough_renumbered_model_keeps_a_long_break():
    trace = renumbered(only(without(OPEN, (121, 140)), "CA"))
    noise = np.random.default_rng(0).normal(0, 0.5, trace.xyz.shape)
    found = built(edited(trace, xyz=trace.xyz + noise))
    assert np.flatnonzero(np.diff(found.sequence_position) > 1).tolist() == [119]


def test_a_pocket_of_lone_residues_keeps_them_all():
    numbers = [13, 31, 36, 57, 58, 88, 123, 156]
    atoms = OPEN.take(np.isin(OPEN.number, numbers))
    assert [key.number for key in built(edited(atoms, atoms.number > 150, chain="B")).keys] == numbers
    assert compared(atoms, OPEN).labels_b.tolist() == [f"A:{number}" for number in numbers]


def test_a_part_that_lies_apart_across_chain_breaks_stays_there():
    apart = edited(OPEN, within(OPEN, 60, 146), xyz=OPEN.xyz + np.array([50, 0, 0]))
    atoms = renumbered(without(apart, (55, 59), (147, 151)))
    np.testing.assert_array_equal(built(atoms).atoms.xyz, atoms.xyz)


def test_a_chain_that_leaves_its_box_within_a_gap_is_made_whole():
    gapped = without(OPEN, (120, 126))
    wrapped = edited(gapped, gapped.number > 126, xyz=gapped.xyz + np.array([0, 80, 0]))
    np.testing.assert_allclose(Protein.from_atoms(wrapped, "frame", cell=Cell(80, 80, 80)).ca, built(gapped).ca)

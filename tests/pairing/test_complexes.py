"""Which chain pairs with which, what counts as one complex, and what counts as context."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.models import (
    ZERO,
    adk,
    assert_same_scores,
    built,
    chains_of,
    compared,
    edited,
    joined,
    labelled,
    moved,
    only,
    part,
    renumbered,
    residue_names,
    ring,
    shell,
    with_sequence,
    without,
)
from tests.reference import ROOT, protein

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRACE = only(adk(), "CA")
SMALL = part(adk(), 1, 110)
CONTEXTS = ["auto", "object", "selection"]


def halves(atoms):
    """Two different proteins with a large interface."""
    return [part(atoms, 1, 100), part(atoms, 104, 214)]


def relabelled(entry, old, new):
    atoms = protein(entry).atoms
    return labelled([chains_of(atoms, label) for label in old], new)


def pairs(result):
    return " ".join(f"{a}:{b}" for a, b in result.chain_map)


def assert_whole_and_unchanged(result, count):
    assert (result.pairs, len(result.copies)) == (count, 0)
    assert result.melo < ZERO


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("order", [(0, 2, 1, 3), (3, 2, 1, 0)])
def test_a_ring_with_its_chains_reordered(order, context):
    subunits = ring(SMALL, 4, 17)
    result = compared(labelled(subunits), labelled([subunits[index] for index in order]), context=context)
    assert_whole_and_unchanged(result, 440)


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.slow
def test_part_of_a_reordered_complex(context):
    a, b = (built(relabelled("4hhb", order, order)).select_chains("AD") for order in ("ABCD", "DBCA"))
    assert compared(a, b, context=context).melo < ZERO


@pytest.mark.parametrize("context", CONTEXTS)
def test_bonds_to_context_chains_do_not_depend_on_their_order(context):
    pieces = labelled([part(adk(), 1, 25), part(adk(), 27, 100), part(adk(), 104, 214)])
    a, b = (built(chains_of(pieces, order)).select_chains("A") for order in ("ABC", "CBA"))
    assert compared(a, b, context=context).melo < ZERO


def test_haemoglobin_with_its_alpha_labels_swapped():
    swapped = relabelled("4hhb", "CBAD", "ABCD")
    assert_whole_and_unchanged(compared(protein("4hhb"), swapped), 574)
    forced = compared(protein("4hhb"), swapped, chain_map="A:A B:B C:C D:D")
    assert forced.sps == pytest.approx(0.77, abs=0.01)


@pytest.mark.parametrize("old", ["BCA", "ACB"])
@pytest.mark.slow
def test_the_spike_relabelled(old):
    result = compared(protein("6vyb"), relabelled("6vyb", old, "ABC"))
    assert result.chain_map == sorted(zip(old, "ABC", strict=True))
    assert result.sps < ZERO


@pytest.mark.slow
def test_a_60_mer_with_shuffled_chains_and_uneven_loops():
    random = np.random.default_rng(0)

    def capsid():
        subunits = shell(only(SMALL, "CA"), 62)
        gaps = random.integers(5, 95, 60)
        frayed = [without(subunits[k], (gaps[k], gaps[k] + k % 9), (0, k % 4)) for k in random.permutation(60)]
        return labelled(frayed, [f"c{index}" for index in range(60)])

    result = compared(capsid(), capsid())
    assert len(result.chain_map) == 60
    assert result.rmsd < 0.001


def test_subunits_that_each_resolve_other_parts():
    subunits = ring(TRACE, 3, 20)
    frayed = [without(atoms, gap) for atoms, gap in zip(subunits, [(1, 70), (150, 214), (80, 140)], strict=True)]
    result = compared(labelled(frayed), labelled([subunits[index] for index in (0, 2, 1)]))
    assert_whole_and_unchanged(result, sum(map(len, frayed)))


@pytest.mark.parametrize("last", [60, 150])
def test_a_complete_copy_goes_before_a_fragment(last):
    """The manual's promise."""
    assert pairs(compared(TRACE, labelled([part(TRACE, 1, last), moved(TRACE, shift=(90, 0, 0))]))) == "A:B"


def test_a_mutant_subunit_does_not_outweigh_geometry():
    subunits = ring(only(SMALL, "CA"), 4, 17)
    mutants = [edited(atoms, np.isin(atoms.number, range(10, 100, 12)), residue_name="TRP") for atoms in subunits]
    result = compared(labelled([*mutants[:2], *subunits[2:]]), labelled([subunits[k] for k in (2, 0, 3, 1)]))
    assert_whole_and_unchanged(result, 440)


def test_part_of_a_ring_finds_its_place():
    subunits = ring(only(SMALL, "CA"), 6, 24)
    result = compared(labelled(subunits[:3]), labelled([subunits[k] for k in (0, 3, 5, 1, 4, 2)]))
    assert_whole_and_unchanged(result, 330)
    assert any("want of a partner" in note for note in result.notes)


def test_packing_is_not_change():
    result = compared(protein("4ake"), protein("1ake"))
    assert (pairs(result), [pairs(copy) for copy in result.copies]) == ("A:A", ["B:B"])
    assert result.sps == pytest.approx(0.71, abs=0.005)
    as_one = compared(protein("4ake"), protein("1ake"), chain_map={"A": "A", "B": "B"})
    assert not as_one.copies
    assert as_one.sps == pytest.approx(0.88, abs=0.005)


def test_6byy_and_6bz1_are_two_dimers():
    result = compared(protein("6byy"), protein("6bz1"))
    assert pairs(result) == "A:A B:B"
    assert [[a for a, _ in copy.chain_map] for copy in result.copies] == [["C", "D"]]


def test_named_chains_pair_in_their_order():
    """Crosswise, 6byy's C and D fit a little better. The score is that of the MELO authors' package."""
    result = compared(protein("6byy", "C,D"), protein("6bz1", "C,D"))
    assert pairs(result) == "C:C D:D"
    assert result.sps == pytest.approx(0.412, abs=0.001)


@pytest.mark.parametrize(("a", "b", "names"), [("6byy", "6bz1", "CD"), ("1tim", "7tim", "AB")])
def test_chains_named_in_opposite_orders_pair_crosswise(a, b, names):
    first, second = names
    result = compared(protein(a, f"{second},{first}"), protein(b, f"{first},{second}"))
    assert result.chain_map == [(first, second), (second, first)]


def test_named_chains_yield_to_a_clearly_better_choice():
    a, b = (built(atoms).select_chains("ABC") for atoms in (protein("4hhb").atoms, relabelled("4hhb", "CBAD", "ABCD")))
    assert pairs(compared(a, b)) == "A:C B:B C:A"


@pytest.mark.parametrize(("a", "b", "count"), [("1tim", "7tim", 2), ("6vxx", "6vyb", 3), ("2vgl", "2xa7", 4)])
@pytest.mark.slow
def test_real_complexes_stay_whole(a, b, count):
    result = compared(protein(a), protein(b))
    assert (len(result.chain_map), result.copies) == (count, ())


def test_each_chain_pair_has_its_own_scores():
    whole = compared(labelled(halves(adk())), labelled(halves(adk("closed"))))
    assert len(whole.chains) == 2
    for row in whole.chains:
        alone = compared(*(side.select_chains([row.a]) for side in (whole.a, whole.b)))
        assert (row.sps, row.rmsd) == pytest.approx((alone.sps, alone.rmsd))
        assert row.vss == pytest.approx(alone.vss, abs=ZERO)


@pytest.mark.parametrize("spacing", [45, 90], ids=["touching", "apart"])
def test_copies_of_a_heterodimer_in_different_packing(spacing):
    def crystal(turn, order):
        chains = [moved(half, np.multiply(turn, k), (spacing * k, 0, 0)) for k in range(3) for half in halves(TRACE)]
        return labelled([chains[index] for index in order])

    result = compared(crystal((70, 0, 0), range(6)), crystal((0, 100, 40), (5, 0, 3, 2, 4, 1)))
    assert [len(copy.chain_map) for copy in (result, *result.copies)] == [2, 2, 2]
    assert max(copy.sps for copy in (result, *result.copies)) < ZERO


@pytest.mark.parametrize("copies", [1, 2])
def test_a_changed_docking_is_a_finding(copies):
    receptor, partner = halves(TRACE)

    def crystal(docked, turn):
        return labelled([moved(half, (turn * k, 0, 0), (0, 120 * k, 0)) for k in range(copies) for half in docked])

    result = compared(crystal([receptor, partner], 0), crystal([receptor, moved(partner, (0, 0, 150), (9, 0, 0))], 90))
    assert (pairs(result), len(result.copies)) == ("A:A B:B", copies - 1)
    assert result.sps > 0.5 > ZERO > max(chain.sps for chain in result.chains)


def test_a_partner_that_moved_to_another_subunit_keeps_the_ring_whole():
    subunits, guest = ring(only(SMALL, "CA"), 3, 14), part(TRACE, 120, 160)
    a, b = (labelled([*subunits, moved(guest, shift=shift)]) for shift in [(30, 0, 0), (0, 0, 30)])
    assert len(compared(a, b).chain_map) == 4


def test_a_chain_against_its_own_extracted_copy():
    ap2, extracted = protein("2vgl", "S"), chains_of(protein("2vgl").atoms, "S")
    by_default = compared(ap2, extracted)
    assert (by_default.context, by_default.melo < ZERO) == ("selection", True)
    assert compared(ap2, extracted, context="object").vss == pytest.approx(0.285, abs=0.015)


@pytest.mark.parametrize(("entry", "chain"), [("4hhb", "C"), ("4ake", "B"), ("6byy", "D"), ("6vyb", "B")])
@pytest.mark.slow
def test_an_extracted_chain_finds_itself_among_identical_chains(entry, chain):
    result = compared(protein(entry), edited(chains_of(protein(entry).atoms, chain), chain="A"))
    assert pairs(result) == f"{chain}:A"
    assert result.melo < ZERO


def test_other_chains_are_context_where_both_structures_hold_them():
    a, b = (built(labelled(halves(adk(state)))).select_chains("A") for state in ("open", "closed"))
    by_default, alone = compared(a, b), compared(a, b, context="selection")
    assert (by_default.context, alone.context) == ("object", "selection")
    assert_same_scores(by_default, compared(a, b, context="object"))
    assert_same_scores(alone, compared(part(adk(), 1, 100), part(adk("closed"), 1, 100)))
    assert abs(by_default.vss - alone.vss) > ZERO


@pytest.mark.parametrize("swap", [False, True])
def test_a_cleaved_chain_pairs_with_the_whole_one(swap):
    sides = [labelled(halves(TRACE)[::-1]), TRACE]
    assert_whole_and_unchanged(compared(*sides[:: -1 if swap else 1]), 211)


@pytest.mark.parametrize("order", [1, -1])
def test_pieces_of_a_chain_score_as_the_chain(order):
    assert_whole_and_unchanged(compared(labelled(halves(adk())[::order]), without(adk(), (101, 103))), 211)
    assert_whole_and_unchanged(compared(without(adk(), (101, 103)), labelled(halves(adk())[::order])), 211)


def test_cleaved_subunits_of_a_ring():
    subunits = ring(TRACE, 3, 20)
    pieces = [half for atoms in subunits for half in halves(atoms)]
    result = compared(labelled([pieces[k] for k in (4, 1, 0, 5, 2, 3)]), labelled(subunits))
    assert_whole_and_unchanged(result, 633)


def test_different_proteins_merged_into_one_chain_in_another_order():
    first, second = halves(TRACE)
    assert_whole_and_unchanged(compared(labelled([first, second]), renumbered(joined(second, first))), 211)


@pytest.mark.parametrize("chain", ["", "A"])
def test_a_ring_merged_into_one_chain(chain):
    subunits = ring(SMALL, 3, 14)
    merged = edited(renumbered(labelled([subunits[k] for k in (0, 2, 1)])), chain=chain)
    assert_whole_and_unchanged(compared(labelled(subunits), merged), 330)


def test_haemoglobin_merged_into_one_chain_stays_one_tetramer():
    whole = protein("4hhb")
    merged = edited(renumbered(whole.atoms.take(whole.residue_of_atom >= 0)), chain="A")
    assert_whole_and_unchanged(compared(merged, whole), 574)


@pytest.mark.slow
def test_the_spike_as_a_simulation_program_writes_it():
    a, b = protein("6vxx"), protein("6vyb")
    stripped = [edited(renumbered(side.atoms.take(side.residue_of_atom >= 0)), chain="") for side in (a, b)]
    assert_same_scores(compared(*stripped), compared(a, b))


@pytest.mark.parametrize("sequence", ["distant", "unknown"])
def test_oligomers_without_a_sequence_match_pair_by_structure(sequence):
    names = np.random.default_rng(0).permutation(residue_names(TRACE)) if sequence == "distant" else ["UNK"] * 214
    subunits = ring(only(SMALL, "CA"), 4, 17)
    result = compared(labelled(subunits), labelled([with_sequence(subunits[k], names) for k in (1, 3, 2, 0)]))
    assert result.alignment == "structure"
    assert_whole_and_unchanged(result, 440)


def test_different_proteins_without_a_sequence_are_not_taken_for_copies():
    first, second = halves(edited(TRACE, residue_name="UNK"))
    assert_whole_and_unchanged(compared(labelled([first, second]), labelled([second, first])), 211)


def test_a_bound_peptide_is_compared_with_its_complex():
    complex_ = [part(TRACE, 1, 200), part(TRACE, 205, 208)]
    assert_whole_and_unchanged(compared(labelled(complex_), labelled(complex_[::-1])), 204)


def test_myoglobin_pairs_with_one_chain_of_haemoglobin():
    result = compared(protein("1mbn"), protein("4hhb"))
    assert (len(result.chain_map), result.alignment, result.unrelated) == (1, "structure", False)


@pytest.mark.parametrize("chain_map", ["A:B B:A", "A:B,B:A", "A : B; B : A", {"A": "B", "B": "A"}, ["A:B", "B:A"]])
def test_a_chain_map_overrides_the_pairing(chain_map):
    trimer = labelled(ring(only(SMALL, "CA"), 3, 14))
    assert pairs(compared(trimer, trimer, chain_map=chain_map)) == "A:B B:A"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
@pytest.mark.slow
def test_20000_residues_fit_in_a_gigabyte():
    script = """
import pathlib, re
from tests.models import adk, compared, labelled, moved
shifts = [(k % 5 * 40, k // 5 % 5 * 45, k // 25 * 45) for k in range(94)]
a, b = (labelled([moved(adk(state), shift=s) for s in shifts], map(str, range(94))) for state in ("open", "closed"))
result = compared(a, b, chain_map=[(k, k) for k in range(94)])
assert result.pairs > 20000 and result.vss and result.sps and result.lddt and result.tm_score
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""
    kilobytes = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True).stdout
    assert int(kilobytes) < 1_000_000


@pytest.mark.parametrize("copies", [12, 25])
@pytest.mark.slow
def test_a_sheet_of_hinged_subunits_pairs_each_with_its_own(copies):
    """The fit of one hinged subunit is tilted, and so misplaces the far side of a large assembly."""
    side = int(np.ceil(np.sqrt(copies)))
    places = np.array(list(np.ndindex(side, side, 1))[:copies]) * (41, 35, 0)
    opened, closed = (only(chains_of(protein(entry).atoms, "A"), "CA") for entry in ("4ake", "1ake"))
    opened = replace(opened, xyz=compared(opened, closed).superposition.apply(opened.xyz))
    names = [f"c{index}" for index in range(copies)]
    result = compared(*(labelled([moved(atoms, shift=place) for place in places], names) for atoms in (opened, closed)))
    assert [pair for part in (result, *result.copies) for pair in part.chain_map if pair[0] != pair[1]] == []


def test_new_labels_do_not_change_which_crystal_copies_pair():
    """6bz1 lists its chains C and D before A and B."""
    atoms = protein("6byy").atoms
    relabelled = labelled([chains_of(atoms, label) for label in "ABCD"], "WXYZ")
    assert_same_scores(compared(relabelled, protein("6bz1")), compared(atoms, protein("6bz1")))

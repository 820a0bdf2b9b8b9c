"""The built-in families, against the residue numbers and states of the literature."""

from dataclasses import replace

import numpy as np
import pytest

from melo_core.landmarks import find_landmarks
from tests.landmarks.support import domains, entry, numbers, only_domain, states
from tests.models import adk, built, edited, joined, moved, only, part, renumbered, within, without
from tests.reference import table

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "collection", "family", "residues"),
    [
        ("1finA", "stories", "protein kinase", {"P-loop": 13, "αC": 51, "hinge": 83, "activation loop": 160}),
        ("2xrwA", "stories", "protein kinase", {"αC": 73, "catalytic loop": 151, "DFG": 170}),
        ("2srcA", "changes", "protein kinase", {"αC": 310, "DFG": 405, "activation loop": 416}),
        ("3sn6R", "changes", "class A GPCR", {"TM3": 131, "ICL2": 139, "ECL2": 191, "TM6": 268, "helix 8": 332}),
        ("1u19A", "stories", "class A GPCR", {"TM1": 55, "TM2": 83, "TM4": 161, "TM5": 215, "ICL3": 237, "TM7": 296}),
        ("5p21A", "stories", "small GTPase", {"P-loop": 12, "switch I": 35, "switch II": 61}),
        ("1e0sA_ca", "stories", "small GTPase", {"P-loop": 26, "switch I": 44, "interswitch": 55, "switch II": 67}),
        ("1tndA_ca", "changes", "Gα", {"P-loop": 42, "switch I": 177, "switch II": 200, "switch III": 232}),
    ],
)
def test_known_residues_lie_in_their_landmarks(name, collection, family, residues):
    protein = entry(name, collection)
    assert only_domain(protein).family == family
    found = numbers(protein)
    for landmark, number in residues.items():
        assert [each for each in found if number in found[each]] == [landmark]


def test_states_agree_with_outside_labels():
    for row in table("stories/states.tsv"):
        if row["group"] in ("CDK2", "rhodopsin"):
            assert states(entry(row["structure"])) >= set(row["state"].replace("alpha", "α").split()), row
    assert "DFG-inter" in states(entry("2wtvA"))
    assert [states(entry(name, "changes")) for name in ("2rh1A", "3sn6R")] == [{"inactive"}, {"active"}]


@pytest.mark.parametrize(
    ("name", "labels", "is_formed"),
    [
        ("4ek3A", ["A:33", "A:51"], False),
        ("1finA", ["A:33", "A:51"], True),
        ("1cmkE_ca", ["E:72", "E:91"], None),
        ("1u19A", ["A:135", "A:247"], True),
        ("3pqrA", ["A:135", "A:247"], False),
    ],
)
def test_key_pairs(name, labels, is_formed):
    (pair,) = only_domain(entry(name)).pairs
    assert (entry(name).labels[list(pair.residues)].tolist(), pair.is_formed) == (labels, is_formed)


def test_a_receptor_without_the_acid_has_no_ionic_lock():
    atoms = entry("1u19A").atoms
    assert only_domain(built(edited(atoms, within(atoms, 247, 247), residue_name="LEU"))).pairs == ()


@pytest.mark.parametrize("name", ["1akyA", "1x88A", "1gajA_ca", "1ko7A", "1g5rA_ca"])
def test_other_proteins_with_a_p_loop_get_no_name(name):
    assert domains(entry(name)) == []


def test_elongation_factor_tu_is_no_small_gtpase():
    assert domains(entry("1exmA", "changes")) == []


def test_a_trace_has_the_names_but_no_state_that_needs_side_chains():
    trace = built(only(entry("1finA").atoms, "CA"))
    assert numbers(trace) == numbers(entry("1finA"))
    assert states(trace) == {"open"}


def test_rebuilt_side_chains_decide_no_state():
    protein = entry("1finA")
    assert states(replace(protein, was_rebuilt=np.ones(len(protein), dtype=bool), memo={})) == {"open"}


def test_unresolved_residues_leave_the_other_names_in_a_renumbered_chain():
    whole = entry("1finA")
    gapped = built(without(whole.atoms, (36, 43), (146, 163)))
    expected = {name: [n for n in found if not 146 <= n <= 163] for name, found in numbers(whole).items()}
    assert numbers(gapped) == expected
    assert states(gapped) == {"αC-in"}
    plain = built(renumbered(gapped.atoms))
    for first, second in zip(only_domain(plain).landmarks, only_domain(gapped).landmarks, strict=True):
        assert first.residues.tolist() == second.residues.tolist()


@pytest.mark.parametrize(("name", "collection"), [("2rh1A", "changes"), ("3sn6R", "changes"), ("3emlA", "stories")])
def test_lysozyme_belongs_to_no_landmark_even_when_renumbered(name, collection):
    protein = entry(name, collection)
    landmarks = only_domain(built(renumbered(protein.atoms))).landmarks
    assert len(landmarks) == 14
    assert max(protein.keys[row].number for landmark in landmarks for row in landmark.residues) < 1000


@pytest.mark.parametrize("length", [30, 214])
def test_an_unknown_fusion_partner_belongs_to_no_landmark(length):
    receptor = entry("1u19A").atoms
    guest = edited(renumbered(moved(part(adk(), 1, length), shift=(150, 0, 0)), 1001), chain="A", segment="")
    fusion = built(joined(part(receptor, 1, 230), guest, part(receptor, 243, 348)))
    found = numbers(fusion)
    assert 215 in found["TM5"] and 247 in found["TM6"]
    assert max(map(max, filter(None, found.values()))) < 1000


def test_two_domains_in_one_chain():
    first, second = part(entry("1finA").atoms, 1, 298), moved(part(entry("5orlA").atoms, 1, 400), shift=(150, 0, 0))
    protein = built(joined(first, renumbered(second, 400)))
    assert [domain.family for domain in find_landmarks(protein, protein.chains[0])] == ["protein kinase"] * 2


def test_the_sequence_alone_is_not_enough():
    atoms = only(entry("5p21A").atoms, "CA")
    other_fold = replace(atoms, xyz=built(adk()).ca[: len(atoms)])
    assert domains(built(other_fold)) == []


def test_a_helix_that_is_out_of_place_is_not_named():
    atoms = entry("1finA").atoms
    found = built(replace(atoms, xyz=atoms.xyz + 15 * within(atoms, 44, 57)[:, None]))
    assert "αC" not in numbers(found) and "DFG" in numbers(found)
    assert only_domain(found).pairs == ()


def test_a_structure_is_annotated_once():
    protein = entry("5p21A")
    assert find_landmarks(protein, protein.chains[0]) is find_landmarks(protein, protein.chains[0])

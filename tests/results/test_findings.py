"""The verdict on changes that are made here, so that the truth is known, and on pairs that others labelled."""

import tarfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.api import rank
from melo_core.model.ranges import find_pairs, ranges_text
from melo_core.report import as_text, ranking_report
from tests.models import (
    adk,
    built,
    centred,
    clean,
    compared,
    edited,
    labelled,
    moved,
    only,
    part,
    refusal,
    within,
    without,
)
from tests.reference import protein, report, shared, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def kinds(result):
    return [finding.kind for finding in result.findings]


def numbers(finding):
    return {int(label.rpartition(":")[2]) for label in finding.residues}


def pushed(atoms, first, last, distance):
    """A stretch moved straight away from the centre."""
    rows = within(atoms, first, last)
    outwards = atoms.xyz[rows].mean(axis=0)
    return edited(atoms, xyz=atoms.xyz + rows[:, None] * distance * outwards / np.linalg.norm(outwards))


def screwed(atoms, angle, slide):
    """The lid, turned about and slid along the line through the Cα atoms of its two hinges."""
    start, end = (atoms.xyz[(atoms.name == "CA") & (atoms.number == hinge)][0] for hinge in (117, 164))
    direction = (end - start) / np.linalg.norm(end - start)
    turned = Rotation.from_rotvec(angle * direction, degrees=True).apply(atoms.xyz - start) + start + slide * direction
    return edited(atoms, xyz=np.where(within(atoms, 118, 163)[:, None], turned, atoms.xyz))


@given(st.integers(20, 170), st.floats(0, 3))
def test_a_turn_is_told_with_its_angle_and_slide(angle, slide):
    result = compared(only(adk(), "CA"), screwed(only(adk(), "CA"), angle, slide))
    assert result.changed and result.findings[0].kind == "turn"
    assert f"turns {angle}° against the rest" in result.headline
    assert abs(result.segments[1].slide) == pytest.approx(slide, abs=0.2)
    assert len(numbers(result.findings[0]) ^ set(range(118, 164))) <= 8


@given(st.integers(0, 999), st.floats(0.05, 0.7))
def test_noise_is_no_change(seed, size):
    trace = only(adk(), "CA")
    result = compared(trace, edited(trace, xyz=np.random.default_rng(seed).normal(trace.xyz, size)))
    assert not result.changed and not result.findings
    assert "unchanged" in result.headline


def test_a_loop_on_a_moving_domain_is_measured_against_that_domain():
    trace = only(adk(), "CA")
    result = compared(trace, screwed(pushed(trace, 140, 145, 7), 60, 0))
    assert kinds(result) == ["turn", "loop"]
    assert numbers(result.findings[1]) == set(range(140, 146))
    assert "7.0 Å" in result.findings[1].text


def test_a_waving_end_is_no_change_but_is_not_hidden():
    trace = only(adk(), "CA")
    result = compared(trace, pushed(trace, 211, 214, 9))
    assert not result.changed
    assert "the largest shift is the C-terminus A:211-214, 9.0 Å" in result.headline


@pytest.mark.parametrize("order", [1, -1])
def test_residues_that_one_structure_resolves_are_named_as_in_the_first(order):
    gapped = without(adk(), (70, 77))
    first, second = (adk(), gapped)[::order]
    result = compared(first, edited(second, number=second.number + 500))
    assert kinds(result) == ["order"] and not result.changed
    assert numbers(result.findings[0]) == set(range(70, 78))
    assert f"A:70-77 is resolved only in {'first' if order == 1 else 'second'}" in result.headline
    assert ranges_text(result, np.arange(result.pairs)) == "A:1-69,78-214"


def test_a_gap_in_both_structures_is_no_finding():
    assert not compared(without(adk(), (70, 77)), without(adk(), (70, 79))).findings


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_mirror_image_is_called_one_also_of_another_conformer(state):
    trace = only(adk(state), "CA")
    result = compared(only(adk(), "CA"), edited(trace, xyz=trace.xyz * [-1, 1, 1]))
    assert kinds(result) == ["mirror"] and result.changed
    assert "mirror image" in result.headline


def test_a_ranking_marks_a_mirror_image_and_no_other_conformer():
    mirror = built(edited(adk(), xyz=-adk().xyz))
    ranking = rank(clean().a, [("closed", lambda: clean().b), ("mirror", lambda: mirror)])
    assert {entry.name: entry.is_mirror_image for entry in ranking.entries} == {"closed": False, "mirror": True}
    assert as_text(ranking_report(ranking)).count("a mirror image") == 1


def test_subunits_that_part_lead_the_headline():
    halves = [part(adk(), 1, 100), part(adk(), 101, 214)]
    apart = labelled([halves[0], moved(halves[1], shift=(70, 0, 0))])
    assert compared(labelled(halves), apart).headline.startswith("Chains A and B come apart")
    assert compared(apart, labelled(halves)).headline.startswith("Chains A and B come together")


def test_the_copy_that_changes_leads():
    def crystal(second):
        return labelled([adk(), moved(adk(second), shift=(120, 0, 0))])

    assert compared(crystal("open"), crystal("open")).chain_map == [("A", "A")]
    result = compared(crystal("open"), crystal("closed"))
    assert result.changed and result.labels_a[0] == "B:1" and not result.copies[0].changed


def test_a_model_without_sequence_is_not_called_another_protein():
    unknown = edited(only(adk(), "N", "CA", "C", "O"), residue_name="UNK")
    assert compared(unknown, adk("closed")).headline.startswith("A:11")


def test_half_a_complex_opens_the_headline_and_the_advice_stands_beneath():
    half = compared(protein("4hhb"), replace(protein("1hho"), cell=None))  # with its cell, a mate would be offered
    assert half.headline.startswith("Chains C and D of 4hhb have no partner. ")
    assert "assembly" not in half.headline
    assert "download the assembly of 1hho" in half.findings[0].text
    assert "assembly" not in compared(protein("4hhb"), protein("4hhb", "A,B")).findings[0].text


def test_mutations_are_named():
    result = compared(adk(), edited(adk(), adk().number == 84, residue_name="VAL"))
    assert result.to_dict()["mutations"] == [{"residue": "A:84", "a": "D", "b": "V"}]
    assert "D84V" in result.headline and not result.changed


def test_a_change_where_a_model_is_unsure_ranks_apart():
    def predicted(atoms, unsure):
        confidence = np.where(within(atoms, *unsure), 45.0, 92.0) + np.sin(atoms.number)
        return edited(atoms, b_factor=confidence.round(2))

    trace = only(adk(), "N", "CA", "C", "O")
    loops = pushed(pushed(trace, 140, 146, 12), 72, 78, 6)
    mixed = compared(predicted(trace, (135, 150)), loops)
    assert [(min(numbers(each)), each.confident) for each in mixed.findings] == [(72, True), (140, False)]
    assert mixed.changed and "140" not in mixed.headline
    doubtful = compared(predicted(trace, (135, 150)), pushed(trace, 140, 146, 12))
    assert not doubtful.changed and "unsure" in doubtful.headline


def test_fit_holds_a_part_still_and_changes_no_score():
    result = compared(adk(), adk("closed"), fit="A:125-155")
    held = find_pairs(result, "A:125-155")
    assert (result.melo, result.vss, result.rmsd) == (clean().melo, clean().vss, clean().rmsd)
    assert result.displacement[held].max() < 1.5 and clean().displacement[held].mean() > 10
    assert set(held) <= set(result.segments[0].indices)
    lid_still = compared(adk(), adk("closed"), fit="S1")
    body = lid_still.segments[lid_still.segment_of[find_pairs(lid_still, "A:100")[0]]]
    assert body.rotation_deg == pytest.approx(clean().segments[1].rotation_deg)
    assert "held still" in result.headline


@pytest.mark.parametrize(
    ("a", "b", "fit"),
    [
        ("4ake", "1ake", "A"),
        ("4ake", "1ake", "A:140-143"),
        ("1aki", "1dpx", "A:46-49"),
        ("1ubq", "1ubi", "A:73-76"),
        ("1omp", "1anf", "A"),
        ("1cfd", "1cll", "A:90-140"),
    ],
)
def test_fit_changes_neither_the_verdict_nor_the_kinds_of_finding(a, b, fit):
    free, fitted = compared(protein(a), protein(b)), compared(protein(a), protein(b), fit=fit)
    assert (fitted.changed, kinds(fitted)) == (free.changed, kinds(free))
    assert free.changed or fitted.headline == free.headline
    for finding in (finding for finding in fitted.findings if finding.segment):
        (segment,) = (segment for segment in fitted.segments[1:] if segment.name == finding.segment)
        assert finding.residues == segment.residues


def test_fit_on_a_copy_that_is_still_does_not_hide_the_one_that_changes():
    a, b = (labelled([adk(), moved(adk(second), shift=(120, 0, 0))]) for second in ("open", "closed"))
    result = compared(a, b, fit="A:125-155")
    assert result.changed
    assert ranges_text(result, result.still) == "B:125-155"


def overlapping_dimers(name):
    if name == "report":
        return report("overlapping_chains", "a.pdb.gz"), report("overlapping_chains", "b.pdb.gz")
    return [labelled([adk(), moved(adk(), turn=(0, 4, 0), shift=(shift, 1, 0))]) for shift in (70, 1)]


@pytest.mark.parametrize("name", ["report", "kinase"])
def test_chains_that_overlap_do_not_refold_or_bond(name):
    result = compared(*overlapping_dimers(name))
    assert "refolding" not in kinds(result)
    assert "hains A and B overlap in" in result.headline
    assert result.vss < 0.05
    assert not result.contacts


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", ["report", "kinase"])
def test_no_more_contacts_are_kept_than_either_structure_has(name, order):
    if name == "report":
        pair = report("interface_kept", "a.pdb.gz"), report("interface_kept", "b.pdb.gz")
    else:
        pair = [labelled([part(adk(), 1, 100), moved(part(adk(), 101, 214), shift=(0, 0, z))]) for z in (0, 8)]
    (finding,) = (finding for finding in compared(*pair[::order]).findings if finding.kind == "interface")
    near = [cdist(*(chain.ca for chain in built(each).chains)) <= 10 for each in pair]
    assert f"of which {np.sum(near[0] & near[1])} are kept" in finding.text


@pytest.mark.parametrize(("fit", "cause"), [("A:5-6", "at least 3"), ("Z:1-50", "Z:1-50"), ("lid", "lid")])
def test_a_bad_fit_is_refused_with_its_cause(fit, cause):
    assert cause in refusal(compared, adk(), adk("closed"), fit=fit)


def test_the_view_looks_along_the_main_hinge():
    view = clean().view
    np.testing.assert_allclose(view @ view.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(view) == pytest.approx(1)
    assert abs(view[2] @ clean().segments[1].axis.direction) == pytest.approx(1)


def test_a_name_keeps_its_case_in_a_sentence():
    first = replace(clean().a, name="adk")
    assert "of adk" in compared(first, edited(adk(), xyz=-adk().xyz)).headline


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [("1lfh", "1lfg", "turns 55°"), ("2oug", "6c6s", "helix to strand"), ("1aki", "1hel", "No large change")],
)
def test_textbook_pairs(a, b, words):
    assert words in compared(protein(a), protein(b)).headline


@pytest.fixture(scope="module")
def labelled_pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    with tarfile.open(shared("changes/structures.tar.xz")) as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    rows = table("changes/pairs.tsv")
    return [(row, melo_core.compare(*(melo_core.read(folder / f"{row[side]}.pdb") for side in "ab"))) for row in rows]


@pytest.mark.slow
def test_a_refolded_stretch_hides_no_turn_of_a_part_that_keeps_its_fold(labelled_pairs):
    """In 3low, half of β2-microglobulin swings out whole. The outside label of the change is 41-99."""
    (result,) = [result for row, result in labelled_pairs if row["b"] == "3lowA"]
    (turn,) = [finding for finding in result.findings if finding.kind == "turn"]
    assert "refolding" in kinds(result) and numbers(turn) <= set(range(41, 100))


@pytest.mark.slow
def test_the_verdict_agrees_with_outside_labels(labelled_pairs):
    def share(label):
        return np.mean([result.changed for row, result in labelled_pairs if row["changed"] == label])

    assert share("1") >= 0.93 and share("0") <= 0.2


@pytest.mark.slow
def test_fold_switches_refold_and_crystal_controls_stay_quiet(labelled_pairs):
    for row, result in labelled_pairs:
        before, after = (np.isin(ss, list("HGI")) + 2 * np.isin(ss, list("EB")) for ss in (result.ss_a, result.ss_b))
        assert "refolding" in kinds(result) or np.mean(before != after) < 0.25, row["a"]
    crystals = [result for row, result in labelled_pairs if row["kind"] in ("same_xray", "same_ncs")]
    assert not any("refolding" in kinds(result) for result in crystals)
    assert np.mean([bool(result.local_changes) for result in crystals]) < 1 / 3


@pytest.mark.slow
def test_the_dfg_flip_is_a_local_change_and_in_the_headline(labelled_pairs):
    (result,) = (result for row, result in labelled_pairs if row["a"] == "5tcoA")
    assert {"A:168", "A:169"} <= set(result.labels_a[result.local_changes[0].indices])
    assert "A:169-171" in result.headline


def test_placeholders_are_no_mutations_in_any_list():
    unknown = edited(adk(), within(adk(), 150, 214), residue_name="ALA")
    unknown = unknown.take(~within(unknown, 150, 214) | np.isin(unknown.name, ["N", "CA", "C", "O", "CB"]))
    result = compared(adk("closed"), edited(unknown, unknown.number == 84, residue_name="VAL"))
    assert [each.residue for each in result.mutations] == [each.residue for each in result.mutation_sites] == ["A:84"]


def test_the_saved_mutations_are_numbered_as_the_highlight_takes_them():
    mutant = edited(adk(), np.isin(adk().number, [22, 84, 119]), residue_name="GLY")
    result = compared(adk(), mutant.take((mutant.residue_name != "GLY") | np.isin(mutant.name, ["N", "CA", "C", "O"])))
    sites = [site.residue for site in result.mutation_sites]
    assert list(result.table("mutations")["residue"]) == sites != [each.residue for each in result.mutations]


@pytest.mark.parametrize("chain_map", [None, "A:A"])
def test_what_is_left_out_is_a_share_of_the_whole_structure(chain_map):
    """Two far copies of adenylate kinase, each beside a lysozyme that the other structure lacks."""
    partner = moved(centred(protein("1aki").atoms.take(protein("1aki").heavy.row)), shift=(45, 0, 0))
    far = (0, 200, 0)
    copies = [adk(), moved(adk(), shift=far)]
    whole = labelled([*copies, partner, moved(partner, shift=far)])
    result = compared(whole, labelled(copies), chain_map=chain_map)
    (finding,) = [each for each in result.findings if "different subunits" in each.text]
    total = 2 * (214 + 129) - 214 * bool(chain_map)  # the map leaves the second copy to the crystal
    assert f"258 residues, {258 / total:.0%} of it" in finding.text

"""Findings in the field's words: on motions that are made here, and on pairs whose story is in the literature."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.model.ranges import find_pairs, ranges_text
from melo_core.report import as_text
from tests.landmarks.support import entry
from tests.models import adk, clean, compared, edited, labelled, moved, only, refusal, within
from tests.reference import protein, shared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def trace():
    return only(adk(), "CA")


def numbers(finding):
    return [int(label.rpartition(":")[2]) for label in finding.residues]


def pushed(atoms, first, last, step):
    return edited(atoms, xyz=atoms.xyz + within(atoms, first, last)[:, None] * np.asarray(step, float))


def outward(atoms, first, last):
    centre = atoms.xyz[within(atoms, first, last)].mean(axis=0)
    return centre / np.linalg.norm(centre)


def story(a, b, collection="stories"):
    return melo_core.compare(entry(a, collection), entry(b, collection))


# Shifts and peaks


def test_a_small_shift_is_listed_and_leaves_the_verdict_alone():
    result = compared(trace(), pushed(trace(), 73, 78, [1.5, 0, 0]))
    (finding,) = result.findings
    assert (result.changed, finding.kind, numbers(finding)) == (False, "shift", list(range(73, 79)))
    assert result.headline.startswith("No large change")
    assert "unchanged" not in result.headline


def test_a_shift_is_listed_beside_a_large_motion():
    result = compared(trace(), pushed(pushed(trace(), 140, 147, [9, 0, 0]), 73, 78, [1.5, 0, 0]))
    assert [(each.kind, numbers(each)[0]) for each in result.findings] == [("loop", 140), ("shift", 73)]


def test_up_to_is_the_true_maximum_even_at_the_end_of_a_chain():
    atoms = trace()
    hinge = atoms.xyz[200]
    swung = Rotation.from_rotvec([70, 0, 0], degrees=True).apply(atoms.xyz - hinge) + hinge
    result = compared(atoms, edited(atoms, within(atoms, 202, 214), xyz=swung))
    finding = result.findings[0]
    farthest = result.displacement[finding.indices].max()
    assert result.displacement[result.labels_a == finding.peak] == farthest
    assert int(finding.peak[2:]) > 210
    assert f"up to {farthest:.0f} Å" in result.headline


def test_a_prediction_is_quoted_where_it_is_confident():
    atoms = only(adk(), "N", "CA", "C", "O")
    confidence = np.where(within(atoms, 146, 148), 40.0, 92.0) + np.sin(atoms.number)
    second = pushed(pushed(atoms, 139, 148, [7, 0, 0]), 146, 148, [0, 9, 0])
    result = compared(edited(atoms, b_factor=confidence.round(2)), second)
    assert 139 <= int(result.findings[0].peak[2:]) <= 145
    assert "up to 7.0 Å" in result.headline


@pytest.mark.parametrize(("sign", "word"), [(1, "outward"), (-1, "inward")])
def test_a_stretch_moves_outward_or_inward(sign, word):
    result = compared(trace(), pushed(trace(), 73, 80, sign * 5 * outward(trace(), 73, 80)))
    assert f"5.0 Å {word}" in result.headline


def test_domains_close_on_a_ligand_and_open_in_the_other_direction():
    assert compared(protein("4ake", "A"), protein("1ake", "A")).headline.endswith("and both close on AP5.")
    assert compared(adk("closed"), adk()).headline.endswith("and both open.")


def test_noise_hardly_changes_an_angle_where_two_parts_are_about_as_large():
    shared("changes")
    result, random = story("3o80A_bb", "3o8mA_bb", "changes"), np.random.default_rng(1)
    first, second = only(result.a.atoms, "CA"), only(result.b.atoms, "CA")
    for _ in range(8):
        noisy = compared(*(edited(atoms, xyz=random.normal(atoms.xyz, 0.05)) for atoms in (first, second)))
        assert noisy.segments[1].rotation_deg == pytest.approx(result.segments[1].rotation_deg, abs=2)


# Flips, registers and swaps


def with_peptide_turned(atoms, residue, degrees):
    """The plane after `residue`, turned about the line through its two Cα atoms."""
    start, end = (atoms.xyz[(atoms.name == "CA") & (atoms.number == number)][0] for number in (residue, residue + 1))
    in_plane = ((atoms.number == residue) & np.isin(atoms.name, ["C", "O"])) | (
        (atoms.number == residue + 1) & (atoms.name == "N")
    )
    turn = Rotation.from_rotvec(degrees * (end - start) / np.linalg.norm(end - start), degrees=True)
    return edited(atoms, in_plane, xyz=turn.apply(atoms.xyz - start) + start)


@pytest.mark.parametrize(("degrees", "count"), [(170, 1), (40, 0)])
def test_a_peptide_flips(degrees, count):
    result = compared(adk(), with_peptide_turned(adk(), 99, degrees))
    assert [each.residues for each in result.findings] == [("A:99", "A:100")] * count
    assert not result.changed
    assert ("Ala99-Gly100 peptide flips" in result.headline) == bool(count)


def test_a_peptide_becomes_cis():
    """The FG loop of the MS2 coat protein has Pro78 trans in chain A, and cis in chain B."""
    texts = [each.text for each in story("2bq5A", "2bq5B").findings]
    assert any("Leu77-Pro78 peptide changes from trans to cis" in text for text in texts)


@pytest.mark.parametrize("offset", [1, -1, 2])
def test_a_strand_that_takes_its_neighbours_places_shifts_its_register(offset):
    atoms, rows = trace(), np.arange(103, 111)
    xyz = atoms.xyz.copy()
    xyz[rows] = atoms.xyz[rows + offset]
    # The loops at both ends take up the slack.
    xyz[[101, 102, 111, 112]] += [0.5, 0.5, 0]
    result = compared(atoms, edited(atoms, xyz=xyz))
    assert result.changed
    assert (result.findings[0].kind, numbers(result.findings[0])) == ("register", list(range(104, 112)))
    assert f"by {['one residue', 'two residues'][abs(offset) - 1]}" in result.headline


def test_a_swap_needs_the_other_chain():
    shared("stories")
    monomer, dimer = entry("1hngA"), melo_core.read(shared("stories/1cdc_dimer.pdb.gz"))
    for result in (compared(monomer, dimer), compared(dimer, monomer)):
        assert (result.findings[0].kind, result.changed) == ("swap", True)
        assert "A:4-45 is swapped into the other subunit" in result.headline
        assert "assembly" not in as_text(result.report(full=False))
    assert story("1hngA", "1cdcA").findings[0].kind == "turn"


# Names


def test_regions_name_findings_and_are_measured_even_if_still():
    result = compared(adk(), adk("closed"), regions={"lid": "A:117-164", "P-loop 1": "A:2-6"})
    assert result.headline.startswith("The lid turns 5")
    assert [each.name for each in result.findings[:2]] == ["lid", None]
    lid, still = result.regions
    assert (lid.moves, still.moves) == (True, False)
    assert lid.rotation_deg == pytest.approx(result.segments[1].rotation_deg, abs=2)
    assert lid.largest_shift == result.displacement[116:164].max()
    assert (result.changed, result.melo) == (clean().changed, clean().melo)


def test_a_loop_does_not_take_the_name_of_the_domain_around_it():
    result = compared(trace(), pushed(trace(), 140, 146, [8, 0, 0]), regions={"lid": "A:110-175"})
    assert result.findings[0].name is None
    assert "A:140-146 of the lid" in result.headline


def test_a_stretch_is_told_part_by_part():
    second = pushed(pushed(trace(), 130, 137, [9, 0, 0]), 138, 145, [0, 6, 0])
    result = compared(trace(), second, regions={"L1": "A:130-137", "L2": "A:138-145"})
    assert [(each.name, each.kind) for each in result.findings] == [("L1", "loop"), ("L2", "loop")]


def test_a_loaded_result_keeps_its_names_and_measures_as_a_new_one():
    result = compared(adk(), adk("closed"), regions={"lid": "A:117-164"})
    loaded = melo_core.Comparison.from_dict(result.to_dict())
    assert loaded.to_dict()["regions"] == result.to_dict()["regions"]
    assert [(each.name, each.peak, each.label) for each in loaded.findings] == [
        (each.name, each.peak, each.label) for each in result.findings
    ]
    assert loaded.measure("A:117-164", "lid").text == result.regions[0].text


@pytest.mark.parametrize(
    ("regions", "words"),
    [
        ({"lid": "A:900-950"}, "Cannot use the region lid=A:900-950"),
        ({"lid": ""}, "no paired residue"),
        ({" ": "A:1-9"}, "needs a name"),
        (["A:1-9"], "write its name and residues"),
        (["lid=A:1-9", "lid =A:20-29"], "Two regions are named"),
    ],
)
def test_bad_regions_are_refused(regions, words):
    assert words in refusal(compared, trace(), trace(), regions=regions)


def test_a_range_never_runs_across_a_fusion():
    atoms = trace()
    number = np.where(
        atoms.number > 140, atoms.number - 20, np.where(atoms.number > 120, atoms.number + 880, atoms.number)
    )
    result = compared(edited(atoms, number=number), edited(only(adk("closed"), "CA"), number=number))
    text = ranges_text(result, np.arange(114, 150))
    assert text == "A:115-120,1001-1020,121-130"
    assert find_pairs(result, text).tolist() == list(range(114, 150))
    assert "1001-1020, 121-" in result.headline


def test_a_blank_chain_prints_as_plain_numbers():
    result = compared(edited(adk(), chain=""), edited(adk("closed"), chain=""))
    assert not re.search(r"_:\d", as_text(result.report()))
    assert result.headline.startswith("The part 11")
    assert find_pairs(result, "_:5-9").tolist() == find_pairs(result, "5-9").tolist() == [4, 5, 6, 7, 8]


# Subunits


def test_a_ring_is_measured_against_its_axis():
    result = compared(*(melo_core.read(shared(f"stories/ring/ring{number}.pdb.gz")) for number in (0, 1)))
    assert result.headline == "All five subunits turn alike by 12° and move 1.5 Å outward."
    assert (result.symmetry.group, len(result.findings)) == ("C5", 1)
    by_chain = [result.displacement[result.pairing.chain == chain].mean() for chain in range(5)]
    assert max(by_chain) - min(by_chain) < 0.2
    assert len(melo_core.Comparison.from_dict(result.to_dict()).tables()["subunits"]().rows) == 5


def test_what_every_subunit_does_is_said_once_and_one_that_differs_is_named():
    def trimer(*subunits):
        shift = trace().xyz.mean(axis=0)
        turns = [(0, 0, 120 * number) for number in range(3)]
        return labelled(
            [moved(moved(each, shift=(19, 0, 0) - shift), turn) for each, turn in zip(subunits, turns, strict=True)]
        )

    changed = pushed(trace(), 140, 151, [7, 0, 7])
    (finding,) = compared(trimer(*[trace()] * 3), trimer(*[changed] * 3)).findings
    assert (finding.subunits, len(finding.residues)) == (3, 36)
    headline = compared(trimer(*[trace()] * 3), trimer(trace(), changed, trace())).headline
    assert headline.endswith("Chain B breaks the C3 symmetry.")


# Known stories


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ("4ek3A", "1finA", ["activation loop", "closed to open", "αC swings up to 9.0 Å inward", "Lys33-Glu51"]),
        ("4q21A", "5p21A", ["Switch II swings up to 10 Å", "switch I shifts up to 5.0 Å", "GDP gives way to the GTP"]),
        ("1a3nB", "1hhoB", ["No large change", "the C-terminus", "3.6 Å at His146"]),
        ("1e0sA_ca", "2a5fA", ["hairpin", "shifts its register by two residues"]),
        ("1ereA_ca", "1errA_ca", ["helix", "up to 23 Å"]),
        ("1u19A", "3pqrA", ["TM5 grows", "TM6 swings", "outward", "inactive to active"]),
        ("2vtoA", "5a14A", ["DFG-in to DFG-out"]),
    ],
)
def test_the_headline_tells_the_story(a, b, words):
    headline = story(a, b).headline
    assert [word for word in words if word not in headline] == []


def test_a_receptor_with_a_fusion_partner():
    shared("changes")
    result = story("2rh1A", "3sn6R", "changes")
    assert result.headline.startswith("TM6 swings up to 14 Å outward at Glu268 (inactive to active)")
    assert (result.findings[0].name, result.findings[0].peak) == ("TM6", "A:268")
    assert [each.name for each in result.findings if each.kind == "turn"] == [None]  # TM1 and helix 8 turn together

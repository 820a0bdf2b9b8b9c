"""The words of the report, and residue ranges as text."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.model.ranges import find_pairs, ranges_text
from melo_core.report import as_html, as_text, comparison_report, console_report, score_lines
from melo_core.report.words import p_value
from melo_core.structure import Protein
from tests.reference import protein

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)
RESULT = melo_core.compare(OPEN, CLOSED)


def text_of(result):
    return " ".join(as_text(comparison_report(result)).split())


def awkwardly_numbered():
    """Two chains with negative numbers, insertion codes and a restart."""
    old = OPEN.atoms.number
    number = np.select([old < 40, old < 45, old < 100, old < 160], [old - 20, 19, old, old], old - 50)
    insertion = np.where((old >= 40) & (old < 45), np.array(list("EDCBA"))[old % 5], "")
    atoms = replace(OPEN.atoms, number=number, insertion=insertion, chain=np.where(old < 100, "a", "B-2 +x"))
    twin = Protein.from_atoms(atoms, "awkward")
    return melo_core.compare(twin, twin)


AWKWARD = awkwardly_numbered()


def test_the_report_says_what_moved():
    lid = RESULT.segments[1]
    first, last = (int(label[2:]) for label in (lid.residues[0], lid.residues[-1]))
    motion = f"turns {lid.rotation_deg:.0f}° and moves {lid.shift:.0f} Å, sliding {abs(lid.slide):.1f} Å along its axis"
    assert f"A:{first}-{last} {motion}; hinges at {first - 1} and {last + 1}" in text_of(RESULT)
    assert "similarity, not change" in text_of(RESULT)


@pytest.mark.parametrize("report", [console_report, comparison_report])
def test_the_scores_stand_right_beside_the_headline(report):
    lines = as_text(report(RESULT)).splitlines()
    assert lines[1] == RESULT.headline
    for text in (f"{RESULT.melo:.3f}", f"VSS {RESULT.vss:.3f}", f"SPS {RESULT.sps:.3f}", "Q2", "significant"):
        assert text in " ".join(lines[2:4])


@pytest.mark.parametrize(("a", "b"), [("4ake", "1ake"), ("1lfh", "1lfg"), ("2oug", "6c6s"), ("4hhb", "1hho")])
def test_the_last_five_lines_of_a_narrow_console_hold_the_headline_and_the_scores(a, b):
    result = melo_core.compare(protein(a), protein(b))
    visible = " ".join(as_text(console_report(result), 70, headline_last=True).splitlines()[-5:])
    assert result.headline in visible
    assert " ".join(score_lines(result)) in visible


def test_an_unfolding_helix_is_listed_with_its_structure_before_and_after():
    result = melo_core.compare(protein("6byy"), protein("6bz1"))
    assert {int(label[2:]) for label in result.labels_a[result.local_changes[0].indices]} <= set(range(80, 91))
    assert "helix to loop" in text_of(result)
    assert "Other copies" in text_of(result)
    assert "D83V" in result.headline


def test_a_fold_switch_is_listed_as_helix_to_strand():
    assert "helix to strand" in text_of(melo_core.compare(protein("2oug"), protein("6c6s")))


def test_a_shared_fold_without_a_shared_sequence_is_not_called_a_change():
    names = np.array(["ALA", "TRP", "SER", "LYS", "ASN"])[np.random.default_rng(0).integers(5, size=215)]
    other = Protein.from_atoms(replace(CLOSED.atoms, residue_name=names[CLOSED.atoms.number]), "other")
    headline = comparison_report(melo_core.compare(OPEN, other)).headline
    assert headline.startswith("Different proteins of similar fold.")


def test_html_escapes_names_and_links_ranges():
    result = melo_core.compare(replace(OPEN, name='<img src="x">'), CLOSED)
    html = as_html(comparison_report(result), lambda link: f'cmd:"{link.pairs[0]}"')
    assert "<img" not in html
    assert f'<a href="cmd:&quot;{result.segments[1].indices[0]}&quot;">' in html
    assert ">A:117-164</a> turns 51°" in html


@given(st.lists(st.tuples(st.integers(0, 213), st.integers(1, 70)), min_size=1, max_size=5))
def test_ranges_read_back_as_the_pairs_that_they_name(stretches):
    pairs = np.unique(np.concatenate([np.arange(start, min(start + size, 214)) for start, size in stretches]))
    assert AWKWARD.pairs == 214
    assert np.array_equal(find_pairs(AWKWARD, ranges_text(AWKWARD, pairs, "+")), pairs)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("3", [3]),
        ("A:3-5, 9", [3, 4, 5, 9]),
        ("5-3", [3, 4, 5]),
        ("212-999", [212, 213, 214]),
        ("A", range(1, 215)),
        ("a: 3 - 5; 9", [3, 4, 5, 9]),
        ("A:3–5", [3, 4, 5]),
    ],
)
def test_ranges_as_people_type_them(text, numbers):
    assert (find_pairs(RESULT, text) + 1).tolist() == list(numbers)


def test_a_p_value_too_small_for_a_float_is_still_printed():
    assert (p_value(np.log(100)), p_value(1000 * np.log(10))) == ("0.01", "1e-1000")

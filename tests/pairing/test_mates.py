"""Half a haemoglobin, whose crystal holds the other half."""

import pytest

import melo_core
from tests.models import moved
from tests.reference import protein


def test_the_mate_is_offered_beneath_a_headline_without_advice():
    result = melo_core.compare(protein("4hhb"), protein("1hho"))
    assert result.headline.startswith("Chains C and D of 4hhb have no partner. What is paired shows no large change; ")
    assert "the largest shift is the C-terminus" in result.headline and "assembly" not in result.headline
    assert "option mates" in result.notes[0]


@pytest.mark.parametrize("entries", [("4hhb", "1hho"), ("1hho", "4hhb")])
def test_with_its_mate_one_dimer_turns_by_the_textbooks_12_to_15_degrees(entries):
    result = melo_core.compare(*map(protein, entries), mates=True)
    assert (result.pairs, result.coverage_a, result.coverage_b) == (574, 1, 1)
    assert 12 <= max(segment.rotation_deg or 0 for segment in result.segments) <= 15


def test_no_mate_is_offered_where_the_crystal_packs_otherwise():
    half = protein("1hho")
    elsewhere = half.with_coordinates(moved(half.atoms, turn=(0, 0, 1.0), shift=(9, 0, 0)).xyz)
    result = melo_core.compare(protein("4hhb"), elsewhere, mates=True)
    assert (result.pairs, "mate" in " ".join(result.notes)) == (287, False)
    assert "download the assembly of 1hho" in " ".join(finding.text for finding in result.findings)

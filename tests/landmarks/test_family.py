"""A user's own family: the example of the manual, and what is said about a bad file."""

import json
import re

import pytest

from melo_core.landmarks.partners import PARTNERS
from tests.landmarks.support import domains, entry, numbers, states
from tests.models import adk, built, refusal
from tests.reference import ROOT, protein

EXAMPLE = re.search(r"```json\n(.*?)```", (ROOT / "docs" / "landmarks.md").read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("MELO_FAMILIES", str(tmp_path))
    return tmp_path / "adk.json"


def test_adenylate_kinase_is_in_no_built_in_family():
    assert domains(built(adk())) == []


def test_the_example_of_the_manual(file):
    file.write_text(EXAMPLE, encoding="utf-8")
    assert numbers(built(adk()))["LID"] == list(range(122, 160))
    assert [states(built(adk(state))) for state in ("open", "closed")] == [{"LID-open"}, {"LID-closed"}]
    assert domains(protein("1ubq")) == []


@pytest.mark.slow
def test_a_fusion_partner_can_be_a_family(file):
    family = {"name": "b562", "reference": PARTNERS["BRIL"], "landmarks": [{"name": "α3", "from": 56, "to": 80}]}
    file.write_text(json.dumps(family), encoding="utf-8")
    assert numbers(entry("256bA")) == {"α3": list(range(56, 81))}


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"name":', "name:", "not valid JSON"),
        ('"landmarks"', '"landmark"', "unknown key 'landmark'"),
        ('"to": 159', '"to": 300', "no residue 300"),
        ('"to": 159', '"to": 100', "ends before it starts"),
        ('"K13"', '"K14"', "residue 14 of the reference is G, not K"),
        ('"landmark": "LID"', '"landmark": "lid"', "no landmark is named 'lid'"),
        ('"above": 25', '"above": "25"', "'above' must be a number"),
        ('{"gap": {"above"', '{"d": {"above"', "'d' is not among the distances"),
        ('"sequences"', '"aligned"', "a capital or a dash for each"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(file, right, wrong, cause):
    file.write_text(EXAMPLE.replace(right, wrong, 1), encoding="utf-8")
    message = refusal(domains, built(adk()))
    assert str(file) in message and cause in message


def test_a_missing_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MELO_FAMILIES", str(tmp_path / "absent"))
    assert "absent, which is not a folder" in refusal(domains, built(adk()))

"""The quick way to score conformers and point mutants gives what `compare` gives."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melo_core
from melo_core.analysis.conformers import LoneChain, conformer_scores
from melo_core.pairing import sequences
from tests.models import adk, built, edited, labelled, moved, only, part, without

FIELDS = ("melo", "vss", "vss_unwrapped", "sps", "pairs", "identity", "coverage_a", "coverage_b")
LETTERS = "".join(built(adk()).letters)


def mutant(atoms, *numbers):
    return edited(atoms, np.isin(atoms.number, numbers), residue_name="TRP")


def quick(a, b, context="auto"):
    return conformer_scores([(LoneChain.of(a), LoneChain.of(b))], context)[0]


DIMER = labelled([adk("closed"), moved(adk("closed"), shift=(30, 0, 0))])
VARIANTS = {
    "conformer": adk("closed"),
    "mutant": mutant(adk("closed"), 2, 90),
    "truncated mutant with a gap": without(part(mutant(adk("closed"), 90), 4, 210), (130, 135)),
    "homologue with a gap": without(mutant(adk("closed"), *range(12, 200, 5), 13, 14, 15), (130, 135)),
    "trace": only(adk("closed"), "CA"),
    "one chain of two": replace(DIMER, selected=DIMER.chain == "B"),
}


@pytest.mark.parametrize("context", ["auto", "selection"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_its_numbers_are_those_of_compare(variant, context):
    a, b = built(adk()), built(VARIANTS[variant])
    found, expected = quick(a, b, context), melo_core.compare(a, b, context=context)
    for name in FIELDS:
        value = getattr(expected, name)
        assert getattr(found, name) == (value and pytest.approx(value, rel=1e-6)), name
    assert (found.context, found.chain_map, found.quadrant) == (expected.context, expected.chain_map, expected.quadrant)


def test_it_declines_where_other_chains_or_a_missing_domain_count():
    one_of_two = built(VARIANTS["one chain of two"])
    assert quick(one_of_two, one_of_two) is None
    assert quick(built(adk()), one_of_two, "object") is None
    assert quick(built(adk()), built(part(adk("closed"), 1, 160))) is None


@settings(max_examples=150)
@given(
    st.lists(st.integers(0, 213), max_size=4),
    st.integers(0, 6),
    st.integers(0, 6),
    st.integers(10, 190),
    st.integers(0, 8),
)
def test_the_short_cut_for_mutants_pairs_as_the_search_does(mutated, start, cut, gap, gap_length):
    letters = ["W" if place in mutated else letter for place, letter in enumerate(LETTERS)]
    letters[gap : gap + gap_length] = "*" * gap_length
    other = "".join(letters[start : len(letters) - cut])
    for found in sequences._with_lone_mismatches(LETTERS, other):
        (searched,) = sequences._on_diagonals(LETTERS, other)
        assert (found.rows_a.tolist(), found.rows_b.tolist()) == (searched.rows_a.tolist(), searched.rows_b.tolist())

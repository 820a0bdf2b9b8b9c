"""Poly-Ala models and pockets pair as the whole structures with their sequences do, also where they have refolded."""

import numpy as np
import pytest

from melo_core.base.options import Options
from melo_core.pairing import pair_proteins
from tests.models import built, edited, part, refusal, renumbered, without
from tests.pairing.constructs import CLOSED, OPEN, pocket, trace


def partners(a, b):
    """The pairs by their coordinates, which neither numbering nor residue names affect."""
    paired = pair_proteins(built(a), built(b), Options())
    (copy,) = paired.copies
    return set(map(tuple, np.hstack([paired.a.ca[copy.index_a], paired.b.ca[copy.index_b]]).tolist()))


def poly_ala(atoms):
    return edited(atoms, residue_name="ALA")


def test_a_poly_ala_model_of_the_fold_switch_of_rfah():
    pytest.importorskip("tmtools")
    helical, barrel = trace("2oug"), trace("6c6s")
    expected = partners(helical, barrel)
    assert partners(poly_ala(helical), barrel) == partners(helical, poly_ala(barrel)) == expected
    found = partners(renumbered(poly_ala(helical)), barrel)
    assert found <= expected
    assert len(found) >= 95  # the domain that keeps its fold


def test_a_poly_ala_model_that_has_refolded_completely_pairs_by_number():
    pytest.importorskip("tmtools")
    native = trace("1ubq")
    other = edited(native, xyz=part(trace("1mbn"), 1, 76).xyz)
    assert partners(poly_ala(other), native) == partners(other, native)


@pytest.mark.parametrize("first", [40, 170])
def test_a_renumbered_poly_ala_model_does_not_slip_at_a_missing_loop(first):
    pytest.importorskip("tmtools")
    gapped = without(OPEN, (first, first + 11))
    found, expected = partners(renumbered(poly_ala(gapped)), CLOSED), partners(gapped, CLOSED)
    assert found <= expected
    assert len(found) >= 0.8 * len(expected)


@pytest.mark.parametrize("entries", [("2oug", "6c6s"), ("1cfd", "1cll")])
@pytest.mark.parametrize("radius", [7, 9])
def test_small_pockets_that_have_refolded(entries, radius):
    a, b = map(trace, entries)
    expected = partners(a, b)
    for centre in sorted(expected)[::6]:
        cut = pocket(a, centre[:3], radius)
        inside = set(map(tuple, cut.xyz.tolist()))
        assert partners(cut, b) <= {pair for pair in expected if pair[:3] in inside}


def test_renumbered_pockets_of_calmodulin_pair_most_of_their_residues():
    """The manual's promise on pockets. Their letters must count, though the gaps spoil the E-value."""
    a, b = trace("1cfd"), trace("1cll")
    expected = partners(a, b)
    cuts = [renumbered(pocket(a, centre[:3], 10)) for centre in sorted(expected)[::10]]
    found = [partners(cut, b) for cut in cuts]
    assert set().union(*found) <= expected
    assert sum(map(len, found)) >= 5 / 6 * sum(map(len, cuts))


def test_a_pocket_of_another_protein_is_refused():
    cut = pocket(trace("1ubq"), trace("1ubq").xyz[25], 10)
    assert "Too few residues" in refusal(partners, cut, OPEN)
